"""Put what any IRT program returned into the one form that a fit holds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from xarray import DataTree

from ..analysis.score_variance import as_loadings
from ..data.responses import Responses
from ..engine.program import Values
from ..engine.tree import arrays_of, as_dataset
from ..models.families.family import SCALE
from ..models.model import Model
from .modes import mirror_signs

PAPER_HIERARCHY = ("m_b", "s_b", "s_a")


def standard_values(model: Model, raw: Values, items: int) -> Values:
    """`a` by item and dimension, `d`, the extras, `correlation` and any `theta`, by chain and draw.

    A program may have `b` for `d`, one value for all items or all pairs of dimensions, no slope,
    or `L` for `correlation`.
    """
    draws, width = next(iter(raw.values())).shape[:2], len(model.population.dimensions)

    def by_item(values: np.ndarray | float, width: int = 1) -> np.ndarray:
        given = np.reshape(values, (*draws, -1, width)) if np.ndim(values) else values
        return np.broadcast_to(given, (*draws, items, width)).astype(float)

    a = by_item(raw.get("a", 1.0), width)
    d = by_item(raw["d"]) if "d" in raw else -a * by_item(raw["b"])
    values = {"a": a, "d": d[..., 0]}
    values |= {
        parameter.name: by_item(raw[parameter.name])[..., 0] for parameter in model.estimated
    }
    values |= {name: by_item(value)[..., 0] for name, value in model.fixed.items()}
    if model.population.several:
        root = raw.get("L", np.zeros((*draws, width, width)))
        correlation = raw["correlation"] if "correlation" in raw else root @ root.mT
        correlation = correlation[..., None, None] if correlation.ndim == 2 else correlation
        values["correlation"] = np.where(np.eye(width, dtype=bool), 1.0, correlation)
    if "theta" in raw:
        values["theta"] = raw["theta"].reshape(*draws, -1, width)
    return values


def _turned(values: Values) -> Values:
    """Draws with signed slopes, with each dimension pointing the same way in all of them."""
    by_dimension = np.moveaxis(as_loadings(values["a"]), -1, 0)
    signs = np.concatenate([mirror_signs(loadings) for loadings in by_dimension], axis=-1)
    flips = {"a": signs[..., None, :], "theta": signs[..., None, :]}
    flips["correlation"] = signs[..., None] * signs[..., None, :]
    return {name: x * flips.get(name, 1) for name, x in values.items()}


def _repeats(own: np.ndarray, ours: np.ndarray) -> bool:
    """Whether a program's variable has our values, to the digits that CmdStan writes."""
    own, ours = (x.reshape(*x.shape[:2], -1) for x in (own, ours))
    return own.shape[2] in (1, ours.shape[2]) and np.allclose(own, ours, rtol=1e-4, atol=1e-6)


def as_fit_tree(
    model: Model, data: Responses, tree: DataTree, also: Iterable[str] = PAPER_HIERARCHY
) -> DataTree:
    """A posterior over named items, and any abilities in a group of their own.

    Any of the variables in `also` that the program has are kept as they are. One that has a name
    of ours in another sense is kept with `own_` before its name.
    """
    raw, population = arrays_of(tree), model.population
    values = standard_values(model, raw, data.table.shape[1])
    values = _turned(values) if model.signed else values
    theta, length = values.pop("theta", None), model.items(values).discrimination
    length = length.reshape(values["d"].shape)
    dims = dict.fromkeys([*values, "b", "mdisc"], ["item"])
    dims |= {"correlation": ["dimension", "dimension2"], "theta": ["person", "dimension"]}
    coords: dict[str, Any] = {"item": data.table.columns, "person": data.table.index}
    coords |= dict.fromkeys(("dimension", "dimension2"), population.dimensions)
    named = {"a": length, "b": -values["d"] / length} | {n: values[n] for n in sorted(values)[1:]}
    if population.several:
        named |= {"a": values["a"], "mdisc": length}
        dims["a"] = ["item", "dimension"]
    for name in [name for name in also if name in raw and name != "theta"]:
        own = raw[name][..., 0] if raw[name].shape[2:] == (1,) else raw[name]
        if not (name in named and _repeats(own, named[name])):
            named[f"own_{name}" if name in dims else name] = own
    tree["posterior"] = as_dataset(named, coords, dims)
    if theta is not None:
        tree["abilities"] = as_dataset(
            {"theta": theta.astype(np.float32, copy=False)}, coords, dims
        )
    tree.attrs.update(model=model.name, scale=SCALE)
    return tree
