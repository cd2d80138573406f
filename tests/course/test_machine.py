import os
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


def test_make_says_what_is_missing_when_no_python_is_new_enough(tmp_path):
    script = ROOT / "scripts" / "find_python.sh"
    ran = subprocess.run(
        ["/bin/sh", script], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert ran.returncode == 1
    assert "Python 3.12 or later" in ran.stderr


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
