"""The tables that summarise an IRT fit."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..analysis import psis
from ..analysis.abilities import INTERVAL
from ..display import Table
from ..errors import InputError, one_of
from ..models.families.family import SCALE
from ..models.items import ItemDraws
from ..models.model import Model

CURVE_DRAWS = 400  # enough to place a curve's 95% band
CURVE_ABILITIES = np.linspace(-4, 4, 81)  # all but 1 person in 15,000 lie within these
UNITS = {
    "response": "one response at a time, given the person's other responses",
    "person": "one person at a time, with ability integrated out",
}


def with_interval(name: str, draws: np.ndarray) -> dict[str, np.ndarray]:
    """The median and central 95% interval over the first axis, as three columns."""
    quantiles = np.quantile(draws, (0.5, *INTERVAL), axis=0)
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), quantiles, strict=True))


def item_table(model: Model, items: ItemDraws, names: pd.Index, scale: float) -> Table:
    if not isinstance(scale, int | float) or not 0 < scale < np.inf:
        raise InputError(f"scale={scale!r} must be a positive number, usually 1.7 or 1.")
    factor, length = SCALE / scale, items.discrimination
    slopes = np.moveaxis(factor * items.a, -1, 0)
    draws = dict(zip(model.population.labels("a"), slopes, strict=True))
    draws |= {"mdisc": factor * length} if model.population.several else {}
    draws |= {"b": -items.d / length, **items.extras, "d": factor * items.d}
    columns = {k: x for name, each in draws.items() for k, x in with_interval(name, each).items()}
    return Table(columns, names.rename("item")).captioned(
        f"Posterior medians and 95% intervals, on the {scale:g} scale: {model.formula(scale)}."
    )


def person_table(scores: pd.DataFrame, labels: list[str], summaries: list[np.ndarray]) -> Table:
    """`summaries` has each dimension's means, SDs and intervals, as four columns."""
    columns = {"score": scores.sum(axis=1).astype(int), "answered": scores.count(axis=1)}
    for label, summary in zip(labels, summaries, strict=True):
        names = (label + end for end in ("", "_sd", "_lower", "_upper"))
        columns |= dict(zip(names, summary.T, strict=True))
    table = Table(columns, scores.index).rename_axis("person")
    return table.captioned(
        "Posterior means, SDs and 95% intervals. In the population, ability has mean 0 and SD 1."
    )


def correlation_table(items: ItemDraws, names: pd.Index) -> Table:
    first, second = np.triu_indices(len(names), 1)
    draws = (items.root @ items.root.mT)[:, first, second]
    pairs = [f"{names[i]}, {names[k]}" for i, k in zip(first, second, strict=True)]
    table = Table(with_interval("correlation", draws), pairs).rename_axis("dimensions")
    if not np.ptp(draws, axis=0).any():
        return table.captioned("The model fixes these correlations, so they are not estimates.")
    return table.captioned("Correlations between abilities: posterior medians and 95% intervals.")


def information_table(
    items: ItemDraws, item_names: Iterable[str], theta: ArrayLike | None
) -> Table:
    if items.dimensions > 1:
        raise InputError("Information curves need a model with one dimension.")
    points = CURVE_ABILITIES if theta is None else np.atleast_1d(np.asarray(theta, float))
    items = items.thinned(CURVE_DRAWS)
    by_item, totals = np.zeros((len(points), items.d.shape[1])), np.empty((len(items), len(points)))
    for draw in range(len(items)):
        each = items.information(draw, points[:, None])
        by_item, totals[draw] = by_item + each.T / len(items), each.sum(axis=0)
    test = by_item.sum(axis=1)
    whole = np.column_stack([test, *np.quantile(totals, INTERVAL, axis=0), 1 / np.sqrt(test)])
    names = ["test", "test_lower", "test_upper", "se"]
    labels = [f"{item} (item)" if item in names else item for item in item_names]
    table = Table(np.hstack([whole, by_item]), points, names + labels).rename_axis("theta")
    return table.captioned(
        "Posterior mean information of the test, with its 95% interval, and of each item. "
        "se is 1 / sqrt(test), the standard error of an ability estimated without a prior."
    )


def loo_table(criteria: np.ndarray, index: pd.Index, unit: str, draws: int) -> Table:
    table = Table(criteria, index, psis.COLUMNS).captioned(f"Leaving out {UNITS[unit]}.")
    table.attrs["good_k"] = psis.good_k(draws)
    return table


def checked_unit(unit: str, draws: int) -> str:
    if draws < psis.FEWEST_DRAWS:
        raise InputError(f"LOO needs at least {psis.FEWEST_DRAWS} draws. Refit with more draws=.")
    return one_of("unit", unit, UNITS)


def response_index(scores: pd.DataFrame) -> pd.MultiIndex:
    """The person and the item of each observed response."""
    person, item = np.nonzero(scores.notna().to_numpy())
    labels = [scores.index[person], scores.columns[item]]
    return pd.MultiIndex.from_arrays(labels, names=["person", "item"])
