"""The Windows builds of Python and of every dependency, run under Wine on the embedded engine."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import rattler
from support import ROOT

pytestmark = pytest.mark.full
VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
ONLY_ON_WINDOWS = ["colorama", "tzdata"]  # pip reads a dependency's markers for the host
STEP_SECONDS = 400  # several times what any step takes; only a hang gets this far
SYSTEM = "c:\\windows\\system32\\"  # Wine's own services
# In a virtual environment, python.exe is a launcher with the real Python for its child.
MAKE_VENV = """
import _winapi, venv
del _winapi.CopyFile2  # which Wine 8 lacks
venv.create("C:/My Python", system_site_packages=True)
"""


def run(*command, **options):
    """Output is captured, because Python under Wine cannot start with a file for its stdout."""
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "errors": "replace"}
    ran = subprocess.run(command, timeout=STEP_SECONDS, **pipes, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def install_python(prefix, downloads):
    async def fetch():
        ten = rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
        records = await rattler.solve(
            ["conda-forge"],
            [f"python {VERSION}.* *_cp{VERSION.replace('.', '')}"],
            platforms=["win-64", "noarch"],
            virtual_packages=[rattler.GenericVirtualPackage(*ten)],
        )
        await rattler.install(
            records, prefix, downloads, platform=rattler.Subdir("win-64"), show_progress=False
        )

    asyncio.run(fetch())
    (prefix / "DLLs" / "_wmi.pyd").unlink()  # it aborts under Wine, and Python can do without


def install_packages(site):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
    wheels = ["--platform=win_amd64", f"--python-version={VERSION}", "--only-binary=:all:"]
    run(*pip, *wheels, "--no-warn-conflicts", *project["dependencies"], *ONLY_ON_WINDOWS)
    run(*pip, "--no-deps", ROOT)


def running_in(prefix):
    """The command lines of the programs in one Wine prefix, apart from Wine's own."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("WINEPREFIX") == prefix and "wineserver" not in process.name():
                found.append(" ".join(process.cmdline()))
    assert found, "Wine's services must show, or nothing else would"
    return [line for line in found if not line.lower().startswith(SYSTEM)]


@pytest.fixture
def wine(tmp_path):
    """The environment of a new Windows, whose user has spaces, brackets and kanji in the name."""
    if not shutil.which("wine"):
        assert not os.environ.get("CI"), "CI must have Wine: see .ci/run"
        pytest.skip("needs Wine. On Debian: apt-get install wine wine64")
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "USER": "山田 太郎 (2)",
        "LC_ALL": "C.UTF-8",
        "WINEPREFIX": str(tmp_path / "wine"),
        "WINEDEBUG": "-all",
        # No debugger to wait for, nothing to download, and the C library that NumPy needs.
        "WINEDLLOVERRIDES": "winedbg.exe,mscoree,mshtml=d;ucrtbase=n,b",
    }
    (tmp_path / "wine").mkdir()
    try:
        # Wine's services start here and stay, or they would inherit a later command's pipes.
        for command in (["wineserver", f"-p{STEP_SECONDS}"], ["wine", "winecfg", "-v", "win10"]):
            subprocess.run(command, env=variables, check=True, timeout=STEP_SECONDS)
        yield variables
    finally:
        subprocess.run(["wineserver", "--kill"], env=variables, timeout=60)  # this prefix only


def test_a_learners_session_runs_and_exits_with_no_process_left(wine, tmp_path):
    drive = tmp_path / "wine" / "drive_c"
    install_python(drive / "python", tmp_path / "downloads")
    install_packages(drive / "python" / "Lib" / "site-packages")
    run("wine", r"C:\python\python.exe", "-c", MAKE_VENV, env=wine)
    folder = drive / "My Course (2)" / "日本語"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("session.py"), folder)

    run("wine", r"C:\My Python\Scripts\python.exe", "session.py", cwd=folder, env=wine)
    assert running_in(wine["WINEPREFIX"]) == []
    assert list(drive.glob("ProgramData/stan-*")) == []  # the workers' scratch folders
    assert json.loads((folder / "done.json").read_bytes()) == {"platform": "win32"}
