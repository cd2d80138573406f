"""The software that made a result."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any


def versions(about: Mapping[Any, Any]) -> str:
    """Name the software behind the tree that has these attributes."""
    if about["engine"] == "cmdstan":
        engine = [f"CmdStan {about['cmdstan']}", _named("cmdstanpy")]
    else:
        engine = [_named("stanli")] if about["engine"] == "embedded" else []
    return ", ".join([_named("stan-irt-tutor"), *engine, _named("arviz"), _named("numpy")])


@cache
def _named(package: str) -> str:
    return f"{package} {version(package)}"
