"""Arrange draws as an ArviZ DataTree."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .settings import Settings

if TYPE_CHECKING:
    from xarray import Dataset, DataTree

_STATISTICS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}


def as_dataset(
    draws: Mapping[str, np.ndarray],
    coords: Mapping[str, Any] | None = None,
    dims: Mapping[str, Sequence[str]] | None = None,
) -> "Dataset":
    """One group of a tree, from arrays whose first two axes are chain and draw."""
    import xarray as xr

    def axes(name: str, rank: int) -> list[str]:
        own = (dims or {}).get(name, [f"{name}_dim_{k}" for k in range(rank - 2)])
        return ["chain", "draw", *own]

    group = xr.Dataset({name: (axes(name, x.ndim), x) for name, x in draws.items()})
    labels = {axis: (coords or {}).get(str(axis), range(n)) for axis, n in group.sizes.items()}
    return group.assign_coords({axis: list(values) for axis, values in labels.items()})


def arrays_of(tree: "DataTree") -> dict[str, np.ndarray]:
    """Each variable of the posterior, with chain and draw as its first two axes."""
    return {str(name): x.to_numpy() for name, x in tree["posterior"].data_vars.items()}


def as_tree(
    draws: Mapping[str, np.ndarray],
    statistics: Mapping[str, np.ndarray],
    run: Settings,
    coords: Mapping[str, Any] | None,
    dims: Mapping[str, Sequence[str]] | None,
) -> "DataTree":
    """What either engine returned, with the warm-up and `log_lik` in groups of their own."""
    import xarray as xr

    named: dict[str, np.ndarray] = {
        new: statistics[old].astype(kind)
        for old, (new, kind) in _STATISTICS.items()
        if old in statistics
    }
    if "tree_depth" in named:
        named["reached_max_treedepth"] = named["tree_depth"] >= run.max_depth
    groups = {
        "posterior": {name: x for name, x in draws.items() if name != "log_lik" and x.size},
        "log_likelihood": {name: x for name, x in draws.items() if name == "log_lik"},
        "sample_stats": named,
    }
    parts = {"": slice(-run.draws, None)}
    if run.save_warmup:
        parts["warmup_"] = slice(None, -run.draws)
    return xr.DataTree.from_dict(
        {
            prefix + group: as_dataset({n: x[:, part] for n, x in arrays.items()}, coords, dims)
            for group, arrays in groups.items()
            for prefix, part in parts.items()
            if arrays
        }
    )
