"""Find a CmdStan that can compile, or install conda-forge's along with its compiler."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import one_of
from . import cache
from .process import OWN_CONSOLE, JobFailed, JobLost, call
from .progress import Bar

ENGINES = ("cmdstan", "embedded")
ENGINE_VARIABLE = "STAN_IRT_TUTOR_ENGINE"
OLDEST = (2, 37)  # what cmdstanpy 2 needs
INSTALLED = "2.39"
CHECK_SECONDS = 120  # a second's work, but a virus scanner may first read the whole compiler
EXE = ".exe" if sys.platform == "win32" else ""
_IN_PREFIX = Path("Library/bin/cmdstan" if sys.platform == "win32" else "bin/cmdstan")


class CmdStanUnavailable(RuntimeError):
    """CmdStan could not be found, installed or made to compile."""

    def _render_traceback_(self) -> list[str]:
        return [f"CmdStanUnavailable: {self}"]


def apple_advice() -> str:
    """On macOS, the sentence that comes first when the compiler fails. Elsewhere, nothing."""
    if sys.platform != "darwin":
        return ""
    return "Any compiler on macOS needs Apple's tools, so first run `xcode-select --install`. "


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan folder, with the make and the compiler that go with it."""

    home: Path

    @property
    def version(self) -> tuple[int, ...]:
        makefile = self.home / "makefile"
        text = makefile.read_text(encoding="utf-8") if makefile.is_file() else ""
        found = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", text)
        return tuple(map(int, found.groups())) if found else ()

    @property
    def release(self) -> str:
        return ".".join(map(str, self.version))

    @cached_property
    def environment(self) -> dict[str, str]:
        """The variables to set. A conda build gets those of its activation scripts."""
        prefix = Path(*self.home.parts[: -len(_IN_PREFIX.parts)])
        activated = _activated(prefix) if (prefix / "conda-meta").is_dir() else {}
        return activated | {"CMDSTAN": str(self.home)}

    @cached_property
    def faults(self) -> dict[str, str]:
        """What is wrong with CmdStan, make and the compiler. Empty if all three work."""
        if self.version < OLDEST or not (self.home / "bin" / f"stanc{EXE}").is_file():
            return {"CmdStan": f"{self.home} is not a built CmdStan 2.37 or later"}
        try:
            variables, faults = os.environ | self.environment, {}
        except subprocess.SubprocessError:
            return {"compiler": "its conda environment could not be activated"}
        make = variables.get("MAKE", "make")
        if not shutil.which(make, path=variables.get("PATH")):
            faults["make"] = f"{make} is not on PATH"
        compiler = variables.get("CXX", "clang++" if sys.platform == "darwin" else "g++")
        trial = f"{compiler} -std=c++17 -fsyntax-only -x c++ -"
        try:
            _run(trial, shell=True, input=b"#include <optional>\n", env=variables)
        except subprocess.SubprocessError:
            faults["compiler"] = f"{compiler} is missing or cannot compile C++17"
        return faults


def _run(command: str | list[str], input: bytes = b"", **options: Any) -> bytes:
    """A command's output. It goes to a file, because a stray child could hold a pipe open."""
    with tempfile.TemporaryFile() as output:
        options |= {"stdout": output, "stderr": subprocess.DEVNULL, "creationflags": OWN_CONSOLE}
        subprocess.run(command, input=input, timeout=CHECK_SECONDS, check=True, **options)
        output.seek(0)
        return output.read()


def _activated(prefix: Path) -> dict[str, str]:
    from rattler import shell

    windows = sys.platform == "win32"
    kind = shell.Shell.cmd_exe if windows else shell.Shell.bash
    # The script adds the PATH that it finds. Unless given another, rattler writes ours in as well.
    start = shell.ActivationVariables(current_path=[prefix / "bin"])
    script = shell.activate(prefix, start, kind).script
    python = '"%_PYTHON%"' if windows else '"$_PYTHON"'  # so that its path needs no quoting
    report = f'{python} -ISc "import json, os; print(json.dumps(dict(os.environ)))"'
    command = ["cmd", "/d", "/c", r".\activate.bat"] if windows else ["bash", "activate.bat"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "activate.bat").write_text(f"{script}\n{report}\n", encoding="utf-8")
        output = _run(command, cwd=folder, env=os.environ | {"_PYTHON": sys.executable})
    after = json.loads(output.splitlines()[-1])
    after["PATH"] = os.pathsep.join(dict.fromkeys(after["PATH"].split(os.pathsep)))
    ignored = ("CONDA_", "_", "SHLVL", "PWD", "OLDPWD")
    return {k: v for k, v in after.items() if os.environ.get(k) != v and not k.startswith(ignored)}


_known: dict[Path, Toolchain] = {}


def _at(home: Path) -> Toolchain:
    return _known.setdefault(home, Toolchain(home))


def _prefix(root: Path) -> Path:
    return root / f"cmdstan-{INSTALLED}"


def candidates() -> list[Toolchain]:
    """Every CmdStan on this machine, the user's own first."""
    downloaded = [Toolchain(home) for home in Path.home().glob(".cmdstan/cmdstan-*")]
    ours = [_prefix(root) for root in (cache.shared(), cache.own())]
    homes = [
        *([Path(os.environ["CMDSTAN"])] if os.environ.get("CMDSTAN") else []),
        *(found.home for found in sorted(downloaded, key=lambda found: found.version)[::-1]),
        Path(sys.prefix) / _IN_PREFIX,
        *(prefix / _IN_PREFIX for prefix in ours if (prefix / "complete").is_file()),
    ]
    return [_at(home) for home in dict.fromkeys(h.resolve() for h in homes) if home.is_dir()]


def find() -> Toolchain | None:
    """The first CmdStan that is new enough and can compile."""
    return next((found for found in candidates() if not found.faults), None)


def ours() -> Toolchain:
    """Our own CmdStan, which may not be installed yet."""
    return _at(_prefix(cache.own()) / _IN_PREFIX)


def install() -> Toolchain:
    """Install our own CmdStan into the cache, unless it is there."""
    prefix = _prefix(cache.own())
    with Bar("Installing CmdStan (210 MB, once)", expected=90) as bar, cache.locked(prefix, bar):
        if not (prefix / "complete").is_file():
            try:
                call("install", bar=bar, spec=f"cmdstan {INSTALLED}.*", prefix=str(prefix))
            except (JobFailed, JobLost) as error:
                raise CmdStanUnavailable(
                    "CmdStan is not installed, and fetching it from conda-forge failed. Run "
                    "`stan-irt-tutor setup` once you are online, or set CMDSTAN to a CmdStan 2.37 "
                    'or later. Meanwhile engine="embedded" needs no download.\n'
                    f"The cause: {error}"
                ) from None
            (prefix / "complete").touch()
    if faults := ours().faults:
        raise CmdStanUnavailable(
            f"CmdStan cannot compile: {'; '.join(faults.values())}. {apple_advice()}Run "
            f"`stan-irt-tutor setup`, and if that fails too, delete {prefix} and run it again. "
            'Meanwhile engine="embedded" needs no compiler.'
        )
    return ours()


def forced_engine() -> str | None:
    """The engine that the environment asks for, if any."""
    asked = os.environ.get(ENGINE_VARIABLE)
    return one_of(ENGINE_VARIABLE, asked, ENGINES) if asked else None


def use_cmdstan(required: bool = True) -> bool:
    """Make plain cmdstanpy work in this process, installing CmdStan first if need be.

    Parameters
    ----------
    required
        If there is no CmdStan and none can be fetched, True raises `CmdStanUnavailable`. False
        prints why and returns False, as it also does under `STAN_IRT_TUTOR_ENGINE=embedded`.
    """
    if not required and forced_engine() == "embedded":
        print(f"Going on without CmdStan, because {ENGINE_VARIABLE} is 'embedded'.")
        return False
    try:
        os.environ.update((find() or install()).environment)
    except CmdStanUnavailable as error:
        if required:
            raise
        print(f"Going on without CmdStan. {error}")
        return False
    return True
