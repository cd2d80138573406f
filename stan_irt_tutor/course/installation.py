"""Prepare a machine for the course, and check it."""

import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from time import monotonic

from ..engine import cache, toolchain
from ..engine.program import Program, library
from ..errors import InputError

# In the order in which the lessons need them. The embedded engine stands in meanwhile.
PROGRAMS = [
    ("textbook", "3pl"),
    ("fast", "irt"),
    ("textbook", "m2pl"),
    ("fast", "mirt"),
    ("textbook", "reliability_continuous"),
    ("fast", "parallel_continuous"),
    ("fast", "congeneric"),
    ("textbook", "reliability_binary"),
    ("fast", "parallel_binary"),
]


def unbuilt() -> list[Program]:
    programs = (library(kind, name) for kind, name in PROGRAMS)
    return [program for program in programs if not program.build.find()]


def setup(shared: bool = False) -> None:
    """Install CmdStan if there is none, and build the lessons' programs."""
    if shared:
        if not cache.suits_make(cache.shared()):
            raise InputError(
                f"CmdStan cannot build under {sys.prefix}. Use a path with no spaces or brackets."
            )
        os.environ[cache.VARIABLE] = str(cache.shared())
        os.environ["CMDSTAN"] = str(toolchain.ours().home)  # not one that only we can read
        os.umask(0o022)
    tools = toolchain.install() if shared else toolchain.find() or toolchain.install()
    print(f"CmdStan {tools.release} is in {tools.home}", flush=True)
    for kind, name in PROGRAMS:
        started = monotonic()
        library(kind, name).build.make()
        print(f"{kind}/{name} is built ({monotonic() - started:.0f} s)", flush=True)
    print("Ready.")


def _jupyter() -> str:
    from jupyter_core.paths import jupyter_path

    for extension in ("@jupyter-widgets/jupyterlab-manager", "cmdstanjupyter"):
        if not any(os.path.isdir(place) for place in jupyter_path("labextensions", extension)):
            raise RuntimeError(
                f"{extension} is missing. Reinstall stan-irt-tutor where JupyterLab is."
            )
    return f"JupyterLab {version('jupyterlab')}, with widgets and Stan colours"


def _embedded() -> str:
    Program("parameters { real x; } model { x ~ std_normal(); }").sample(
        engine="embedded", draws=10
    )
    return f"stanli {version('stanli')} samples"


def _part(part: str) -> Callable[[], str]:
    fixes = {
        "CmdStan": "Run `stan-irt-tutor setup`.",
        "make": "`stan-irt-tutor setup` brings its own.",
        "compiler": f"{toolchain.apple_advice()}`stan-irt-tutor setup` brings its own.",
    }

    def check() -> str:
        tools = toolchain.find() or next(iter(toolchain.candidates()), None)
        if tools is None:
            raise RuntimeError(f"not installed yet. {fixes[part]}")
        if fault := tools.faults.get(part) or tools.faults.get("CmdStan"):
            raise RuntimeError(f"{fault}. {fixes[part]}")
        return f"{tools.release} in {tools.home}" if part == "CmdStan" else "works"

    return check


def _programs() -> str:
    if missing := unbuilt():
        raise RuntimeError(
            f"{len(missing)} of {len(PROGRAMS)} are not built. Run `stan-irt-tutor setup`."
        )
    coin = {"P": 1, "J": 1, "N": 1, "person": [1], "item": [1], "y": [1]}
    library("textbook", "3pl").sample(coin, engine="cmdstan", chains=1, draws=10)
    return f"all {len(PROGRAMS)} are built, and CmdStan samples"


def doctor() -> bool:
    """Print the state of each part, with the fix for any that fails. True if all work."""
    checks = {
        "Jupyter": _jupyter,
        "embedded engine": _embedded,
        **{part: _part(part) for part in ("CmdStan", "make", "compiler")},
        "programs": _programs,
    }
    print(f"stan-irt-tutor {version('stan-irt-tutor')} on Python {sys.version.split()[0]}")
    failed = []
    for name, check in checks.items():
        try:
            print(f"ok    {name}: {check()}")
        except Exception as error:
            print(f"FIX   {name}: {error}")
            failed.append(name)
    if failed and not {"Jupyter", "embedded engine"} & set(failed):
        print("You can take every lesson meanwhile, on the embedded engine.")
    return not failed
