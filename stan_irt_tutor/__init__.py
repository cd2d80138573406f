"""Bayesian item response theory and reliability with Stan: the library behind the course.

Names are imported on first use, so that `import stan_irt_tutor` is immediate. `__init__.pyi` lists
them, both for that and for editors.
"""

from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("stan-irt-tutor")
    return _load(name)
