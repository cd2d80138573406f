"""The `stan-irt-tutor` command."""

import argparse
import io
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from ..data.sheets import MAX_BYTES
from ..engine import cache
from ..engine.toolchain import CmdStanUnavailable, forced_engine
from ..errors import InputError, suggestion
from . import installation, lessons

FOLDER = "stan-irt-lessons"
_LOW_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 15
_COMMANDS = ("setup", "doctor", "copy", "fresh")
_USAGE = f"""
  stan-irt-tutor [FOLDER]           copy the lessons to FOLDER ({FOLDER}), and open them
  stan-irt-tutor setup [--shared]   install CmdStan and build the lessons' programs
  stan-irt-tutor doctor             check each part, and print the fix
  stan-irt-tutor copy [FOLDER]      copy the lessons, and open nothing
  stan-irt-tutor fresh NN [FOLDER]  put an untouched copy of lesson NN beside your own"""


def _parser(command: str) -> argparse.ArgumentParser:
    others = "Other options, such as --no-browser, go to JupyterLab."
    parser = argparse.ArgumentParser(
        "stan-irt-tutor", _USAGE, epilog=None if command else others, allow_abbrev=False
    )
    if command == "setup":
        parser.add_argument("--shared", action="store_true", help="for every user of this Python")
    if command == "fresh":
        parser.add_argument("lesson", metavar="NN")
    if command in ("", "copy", "fresh"):
        parser.add_argument("folder", metavar="FOLDER", nargs="?")
    if not command:
        parser.add_argument("--port", type=int, help="for JupyterLab")
        parser.add_argument("--no-setup", action="store_true", help="do not start setup")
    return parser


def _start_setup() -> None:
    log = cache.own() / "setup.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        command = [sys.executable, "-P", "-m", "stan_irt_tutor", "setup"]
        started = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    with suppress(psutil.Error):
        setup = psutil.Process(started.pid)
        for process in (setup, *setup.children()):  # on Windows, a launcher and then Python
            process.nice(_LOW_PRIORITY)  # the learner's own fits come first
    print(
        "Setting up CmdStan in the background: a 210 MB download if you have none, then a few "
        f"minutes of compiling. You need not wait for it. Its log is {log}",
        flush=True,
    )


def launch(folder: Path, jupyter_options: list[str], setup: bool) -> None:
    from jupyterlab.labapp import LabApp

    first = lessons.copy_lessons(folder.expanduser().resolve())
    print(f"Your lessons are in {first.parent}", flush=True)
    if setup and forced_engine() != "embedded" and installation.unbuilt():
        _start_setup()
    # The kernel is whichever `python` comes first, so put ours there.
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", "")]
    )
    os.chdir(first.parent)
    LabApp.launch_instance(
        [
            f"--LabApp.default_url=/lab/tree/{first.name}",
            # A file given to the workbench arrives as one message, by default of 10 MB at most.
            f"--ServerApp.tornado_settings={{'websocket_max_message_size': {4 * MAX_BYTES}}}",
            "--allow-root",  # containers often have no other user
            *jupyter_options,
        ]
    )


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows log's code page lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    given = list(sys.argv[1:] if arguments is None else arguments)
    command = given.pop(0) if given and given[0] in _COMMANDS else ""
    parser = _parser(command)
    try:
        if not command:
            asked, others = parser.parse_known_args(given)
            folder = Path(asked.folder or FOLDER)
            if not folder.exists() and (near := suggestion(asked.folder, _COMMANDS, 0.8)):
                raise InputError(
                    f"{asked.folder!r} is not a command.{near} For a folder, use its full path."
                )
            if asked.port:
                others.append(f"--port={asked.port}")
            launch(folder, others, not asked.no_setup)
            return 0
        asked = parser.parse_args(given)
        if command == "doctor":
            return 0 if installation.doctor() else 1
        if command == "setup":
            installation.setup(asked.shared)
        elif command == "copy":
            print(
                f"Your lessons are in {lessons.copy_lessons(Path(asked.folder or FOLDER)).parent}"
            )
        else:
            default = FOLDER if Path(FOLDER).is_dir() else "."
            print(f"Wrote {lessons.fresh_copy(asked.lesson, Path(asked.folder or default))}")
    except (InputError, CmdStanUnavailable, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
