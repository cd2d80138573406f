"""A fit's log-likelihood for each response or each person, worked out a piece at a time."""

from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..curves import SCALE
from ..display import Table
from ..engine.threads import in_threads
from ..engine.tree import as_dataset
from ..errors import InputError, one_of
from . import psis
from .quadrature import Grid, Ruler, product_grid

if TYPE_CHECKING:
    from xarray import DataTree

    from .fit import IRTFit

UNITS = {
    "response": "one response at a time, given the person's other responses",
    "person": "one person at a time, with ability integrated out",
}
MAX_LOG_LIK_BYTES = 4e9
MAX_NODES = 8000
_PIECE = 100_000  # numbers at a time, so that the work stays in the processor's cache


def _by_response(fit: "IRTFit", digest: Callable[[np.ndarray], Any], width: int) -> np.ndarray:
    """A row for each response in `data.long()`: `digest` of its log-likelihood by draw."""
    draws, y, abilities = fit.item_draws, fit.data.table.to_numpy(), fit.theta
    seen = ~np.isnan(y)
    position, result = seen.cumsum().reshape(y.shape) - 1, np.empty((seen.sum(), width))
    a = np.ascontiguousarray(SCALE * draws.a.transpose(1, 2, 0))  # item, dimension, draw
    d, c = (np.ascontiguousarray(x.T) for x in (SCALE * draws.d, draws.c))

    def fill(people: slice) -> None:
        theta = abilities[:, people].transpose(2, 1, 0).astype(float, order="C")
        for item, answer in product(range(y.shape[1]), (0, 1)):
            if (rows := np.flatnonzero(y[people, item] == answer)).size:
                sign = 1 - 2 * answer
                logit = np.einsum("kps,ks->ps", theta[:, rows], sign * a[item]) + sign * d[item]
                result[position[people, item][rows]] = digest(_log_chance(logit, c[item], answer))

    step = max(1, 2 * _PIECE // len(draws))
    groups = [slice(first, first + step) for first in range(0, len(y), step)]
    in_threads(fill, groups, "Working out log-likelihoods")
    return result


def _log_chance(against: np.ndarray, c: np.ndarray, answer: int) -> np.ndarray:
    """The log chance of an answer, from the log odds against it were there no guessing."""
    chance = np.exp(np.minimum(against, 700, out=against), out=against)
    chance += 1
    np.divide(1 - c, chance, out=chance)
    if answer:
        chance += c
    return np.log(chance, out=chance)


def _accurate_grid(fit: "IRTFit") -> Grid:
    """A grid on which no person's log-likelihood is out by as much as 0.01."""
    items = fit.item_draws.thinned(4)
    if items.dimensions == 1:
        return Ruler(items).grid(min(0.7, 1.5 / abs(fit.item_draws.a).max()))
    spacing = 1.8
    while (grid := product_grid(items, spacing, MAX_NODES)) and (
        finer := product_grid(items, 0.75 * spacing, 8 * MAX_NODES)
    ):
        errors = fit.patterns.marginal(items, grid) - fit.patterns.marginal(items, finer)
        if abs(errors).max() < 0.01:
            return grid
        spacing *= 0.85
    raise InputError(
        f"These {items.dimensions} abilities cannot be integrated out accurately on a grid, so "
        'people cannot be left out. Use unit="response".'
    )


def pointwise(fit: "IRTFit", unit: str) -> Table:
    unit, table, items = one_of("unit", unit, UNITS), fit.data.table, fit.item_draws
    if len(items) < psis.FEWEST_DRAWS:
        raise InputError(f"LOO needs at least {psis.FEWEST_DRAWS} draws. Refit with more draws=.")
    if unit == "response":
        long = fit.data.long()
        result = _by_response(fit, psis.criteria, len(psis.COLUMNS))
        labels = [table.index[long["person"] - 1], table.columns[long["item"] - 1]]
        index = pd.MultiIndex.from_arrays(labels, names=["person", "item"])
    else:
        items = items if items.dimensions == 1 else items.thinned(1000)
        log_lik = fit.patterns.marginal(items, _accurate_grid(fit)).T
        pieces = np.array_split(log_lik, -(-log_lik.size // _PIECE))
        result = np.vstack([psis.criteria(np.ascontiguousarray(p)) for p in pieces if p.size])
        answered = table.notna().any(axis=1).to_numpy()
        result = result[fit.patterns.of_person[answered]]
        index = table.index[answered].rename("person")
    frame = Table(result, index, psis.COLUMNS).captioned(f"Leaving out {UNITS[unit]}.")
    frame.attrs["good_k"] = psis.good_k(len(items))
    return frame


def with_extras(fit: "IRTFit", theta: bool, log_lik: bool) -> "DataTree":
    tree, table = fit.idata.copy(), fit.data.table
    shape = (tree["posterior"].sizes["chain"], tree["posterior"].sizes["draw"])
    if log_lik:
        long = fit.data.long()
        if (size := 8 * len(long) * shape[0] * shape[1]) > MAX_LOG_LIK_BYTES:
            raise InputError(
                f"This log-likelihood would take {size / 1e9:.1f} GB, and the limit is "
                f"{MAX_LOG_LIK_BYTES / 1e9:.0f} GB. fit.loo() and compare() never hold it whole."
            )
        whole = _by_response(fit, np.asarray, shape[0] * shape[1])
        group = as_dataset({"y": whole.T.reshape(*shape, -1)}, dims={"y": ["response"]})
        tree["log_likelihood"] = group
        tree["observed_data"] = long.rename_axis("response").to_xarray()[["y"]]
    if theta:
        draws = fit.theta.astype(float).reshape(*shape, *fit.theta.shape[1:])
        axes = ["chain", "draw", "person", "dimension"]
        variable = (axes[:3], draws[..., 0]) if fit.q is None else (axes, draws)
        posterior = tree["posterior"].to_dataset().assign(theta=variable)
        tree["posterior"] = posterior.assign_coords(person=list(table.index))
    return tree
