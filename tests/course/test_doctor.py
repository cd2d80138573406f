import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

from stan_irt_tutor.course import cli
from stan_irt_tutor.engine import cache, toolchain


def test_doctor_names_the_fix_on_a_bare_machine(monkeypatch, capsys):
    monkeypatch.setattr(toolchain, "candidates", list)
    assert cli.main(["doctor"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[1:7]] == ["ok"] * 2 + ["FIX"] * 4
    assert all("stan-irt-tutor setup" in line for line in lines[3:7])


def test_a_users_cmdstan_is_checked_part_by_part(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / f"stanc{toolchain.EXE}").touch()
    (tmp_path / "makefile").write_bytes(b"CMDSTAN_VERSION := 2.30.0")
    assert list(toolchain.Toolchain(tmp_path).faults) == ["CmdStan"]
    (tmp_path / "makefile").write_bytes(b"CMDSTAN_VERSION := 2.38.0")
    monkeypatch.setenv("MAKE", "no-such-make")
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert list(toolchain.Toolchain(tmp_path).faults) == ["make", "compiler"]


def test_a_cache_under_an_awkward_name_moves_to_where_make_can_work(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "My Course (2)" / "日本語"))
    assert cache.suits_make(cache.own())
    cache.own().rmdir()


VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()


def command(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    path.chmod(0o755)


def find_python(tmp_path):
    """Run the search where `python3` is a newer Python, and only the test's commands exist."""
    newer = "import sys; sys.version_info = (3, 99); exec(sys.argv[-1])"
    command(tmp_path / "python3", f'exec "{sys.executable}" -c "{newer}" "$@"')
    script = ROOT / "scripts" / "find_python.sh"
    return subprocess.run(
        ["/bin/sh", script], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )


def test_make_says_what_is_missing_when_the_only_python_is_another_version(tmp_path):
    ran = find_python(tmp_path)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert f"needs Python {VERSION} " in ran.stderr


def test_make_finds_a_python_that_pyenv_has_not_selected(tmp_path):
    command(tmp_path / "pyenv", f'echo "{tmp_path}"')
    command(tmp_path / f"python{VERSION}", "exit 127")
    command(tmp_path / f"versions/{VERSION}.2/bin/python", f'exec "{sys.executable}" "$@"')
    assert find_python(tmp_path).stdout.strip() == sys.executable


def test_make_falls_back_on_uv(tmp_path):
    command(tmp_path / "uv", 'echo "$@"')
    ran = find_python(tmp_path)
    assert ran.stderr.split() == ["python", "install", "--no-bin", VERSION]
    assert ran.stdout.startswith("python find") and ran.stdout.split()[-1] == VERSION


@pytest.mark.parametrize("made_by", ["3.12", VERSION])
def test_make_rebuilds_only_an_environment_from_another_python(tmp_path, made_by):
    for name in ("Makefile", ".python-version", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    command(tmp_path / f".venv/bin/python{made_by}", "")
    (tmp_path / ".venv/ready").touch()
    plan = subprocess.check_output(["make", "--dry-run", "setup"], cwd=tmp_path, text=True)
    assert ("venv --clear .venv" in plan) == ("pip install" in plan) == (made_by != VERSION)


@pytest.mark.slow
def test_two_processes_build_one_program_in_an_empty_cache(tmp_path):
    tools = toolchain.find() or toolchain.install()
    code = (
        "import stan_irt_tutor as t; p = t.Program('parameters { real x; } model { x ~ "
        "std_normal(); }')\n"
        "print(float(p.sample(engine='cmdstan', draws=10, seed=1).posterior['x'].sum()))"
    )
    variables = os.environ | {cache.VARIABLE: str(tmp_path), "CMDSTAN": str(tools.home)}
    both = [
        subprocess.Popen([sys.executable, "-c", code], env=variables, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    first, second = (process.communicate()[0] for process in both)
    assert float(first) == float(second)
    assert len(list(tmp_path.glob(f"programs/*/model{toolchain.EXE}"))) == 1


@pytest.mark.full
def test_setup_and_then_doctor(capsys):
    assert cli.main(["setup"]) == 0
    assert cli.main(["doctor"]) == 0
    assert "FIX" not in capsys.readouterr().out


def test_the_launcher_starts_setup_in_the_background_and_says_so(
    tmp_path, monkeypatch, capsys, any_engine
):
    started, opened = [], []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", opened.extend)
    monkeypatch.setattr(toolchain, "candidates", list)
    real = subprocess.Popen

    def only_its_help(command, **options):
        started.append(real([*command, "--help"], **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", only_its_help)
    assert cli.main([]) == 0
    assert (started[0].wait(), started[0].args[-2]) == (0, "setup")
    assert "in the background" in capsys.readouterr().out
    assert "--LabApp.default_url=/lab/tree/00_start_here.ipynb" in opened
    assert (tmp_path / cli.FOLDER / "00_start_here.ipynb").is_file()
