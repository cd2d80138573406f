"""Bayesian item response theory and reliability with Stan: the library behind the course.

Names are imported on first use, so that `import stan_irt_tutor` is immediate.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ["InputError"],
    "curves": ["probability", "information"],
    "data.responses": ["Responses"],
    "data.reading": ["read_responses"],
    "data.datasets": ["load_dataset", "dataset_file"],
    "data.simulation": ["simulate"],
    "engine.explain": ["StanError"],
    "engine.toolchain": ["CmdStanUnavailable", "use_cmdstan"],
    "engine.program": ["Program", "textbook", "stan_file"],
    "engine.diagnostics": ["diagnose"],
    "irt.priors": ["Priors"],
    "irt.fitting": ["fit_irt"],
    "irt.fit": ["IRTFit", "load_fit"],
    "irt.comparison": ["compare"],
    "reliability.classical": ["cronbach_alpha"],
    "reliability.fitting": ["fit_reliability"],
    "course.checking": ["check_stan"],
    "course.exercises": ["exercises", "progress"],
    "course.magic": ["load_ipython_extension"],
}
_PACKAGES = ["reliability", "widgets", "course"]
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = [*_MODULE_OF, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f".{name}", __name__)
    if name in _MODULE_OF:
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("stan-irt-tutor")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
