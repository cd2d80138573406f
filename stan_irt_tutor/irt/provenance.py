"""The software that made a result."""

from functools import cache
from importlib.metadata import version

from ..engine import toolchain


@cache
def versions(engine: str) -> str:
    packages = [
        "stan-irt-tutor",
        "cmdstanpy" if engine == "cmdstan" else "stanli",
        "arviz",
        "numpy",
    ]
    named = [f"{package} {version(package)}" for package in packages]
    if engine == "cmdstan" and (found := toolchain.candidates()):
        named.insert(1, "CmdStan " + ".".join(map(str, found[0].version)))
    return ", ".join(named)
