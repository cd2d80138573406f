"""Real installs, outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.full
RUN_LESSON_00 = """
import pathlib, nbclient, nbformat
from stan_irt_tutor.course.lessons import copy_lessons
first = copy_lessons(pathlib.Path.home() / "My Course (2)" / "日本語")
notebook = nbformat.read(first, 4)
nbclient.execute(notebook, cwd=first.parent)
print(nbformat.writes(notebook))
"""


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def as_user(folder, prefix, number):
    """Options that run a command in a home of its own, and as another user if we are root."""
    home = folder / f"home{number}"
    home.mkdir()
    options = {
        "cwd": home,
        "env": {"HOME": str(home), "PATH": f"{prefix}/bin:/usr/bin:/bin", "LANG": "C.UTF-8"},
    }
    if os.geteuid():
        return options
    os.chown(home, 60_000 + number, 60_000 + number)
    return options | {"user": 60_000 + number, "group": 60_000 + number, "extra_groups": []}


@pytest.fixture
def folder():
    """Every user can read this, unlike pytest's own folders."""
    with tempfile.TemporaryDirectory() as made:
        os.chmod(made, 0o755)
        yield Path(made)


def environment(folder):
    """A new Python with nothing installed. It is a copy, because ours may be in a private home."""
    skipped = shutil.ignore_patterns("site-packages", "test", "__pycache__")
    base = Path(sys.base_prefix)
    if base != Path("/usr"):
        for part in ("bin", "lib"):
            shutil.copytree(base / part, folder / "python" / part, ignore=skipped, symlinks=True)
        base = folder / "python"
    run(base / "bin" / "python{}.{}".format(*sys.version_info), "-m", "venv", folder / "env")
    return folder / "env"


def test_an_install_from_a_git_url_runs_lesson_00(folder):
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    options = as_user(folder, folder / "env", 1)
    assert "The chains pass every check" in run(
        "python", "-c", RUN_LESSON_00, env=options["env"], cwd=folder
    )


def test_a_class_shares_one_read_only_install_from_a_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    prefix = environment(folder)
    run(prefix / "bin/pip", "install", *folder.glob("*.whl"))
    run(prefix / "bin/stan-irt-tutor", "--help")
    users = [as_user(folder, prefix, number) for number in range(3)]
    for user in users:
        user["env"]["LD_LIBRARY_PATH"] = str(folder / "python" / "lib")
    assert "on the embedded engine" in run("python", "-c", RUN_LESSON_00, **users[0])

    # The command itself, cut down to one program to save minutes of compiling.
    setup = (
        "from stan_irt_tutor.course import cli, installation as i; i.PROGRAMS[:] = [('textbook', "
        "'3pl')]\n"
        "raise SystemExit(cli.main(['setup', '--shared']))"
    )
    run(prefix / "bin/python", "-c", setup, cwd=folder)
    run("chmod", "-R", "a-w", prefix)
    fit = (
        "import stan_irt_tutor as t, cmdstanpy; data = t.simulate('3pl', 30, 4, seed=1)\n"
        "t.use_cmdstan(); model = cmdstanpy.CmdStanModel(stan_file=t.stan_file('3pl'))\n"
        "model.sample(data.stan_data(), show_progress=False)\n"
        "print(model.exe_file, t.fit_irt(data, '3pl', program='textbook', draws=100).engine)"
    )
    together = [
        subprocess.Popen(["python", "-c", fit], stdout=subprocess.PIPE, text=True, **u)
        for u in users
    ]
    for process in together:
        executable, engine = process.communicate()[0].split()
        assert (Path(executable).is_relative_to(prefix), engine) == (True, "cmdstan")
    assert not list(folder.glob("home*/.cache/stan_irt_tutor/*"))
    run("chmod", "-R", "u+w", prefix)
