"""The tables that summarise a fit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..curves import SCALE, information
from ..display import Table
from ..errors import InputError
from .abilities import summarise_abilities
from .draws import ItemDraws

if TYPE_CHECKING:
    from .fit import IRTFit

INTERVAL = (0.025, 0.975)


def with_interval(name: str, draws: np.ndarray) -> dict[str, np.ndarray]:
    """The median and central 95% interval over the first axis, as three columns."""
    quantiles = np.quantile(draws, (0.5, *INTERVAL), axis=0)
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), quantiles, strict=True))


def formula(fit: "IRTFit", scale: float = SCALE) -> str:
    inner = "a (theta - b)" if fit.q is None else "(a . theta + d)"
    curve = f"logistic({scale:g} {inner})" if scale != 1 else f"logistic({inner})"
    floor = "c + (1 - c) " if fit.model.endswith("3pl") else ""
    return f"P(right) = {floor}{curve}"


def item_table(fit: "IRTFit", scale: float) -> Table:
    if not isinstance(scale, int | float) or not 0 < scale < np.inf:
        raise InputError(f"scale={scale!r} must be a positive number, usually 1.7 or 1.")
    draws, factor = fit.item_draws, SCALE / scale
    length = draws.a[..., 0] if fit.q is None else np.linalg.norm(draws.a, axis=2)
    if fit.q is None:
        columns = {"a": factor * length}
    else:
        columns = {f"a_{name}": factor * draws.a[..., k] for k, name in enumerate(fit.q.columns)}
        columns["mdisc"] = factor * length
    columns |= {"b": -draws.d / length, "c": draws.c, "d": factor * draws.d}
    if not fit.model.endswith("3pl"):
        del columns["c"]
    table = Table({}, fit.data.table.columns.rename("item"))
    for name, values in columns.items():
        table = table.assign(**with_interval(name, values))
    return table.captioned(
        f"Posterior medians and 95% intervals, on the {scale:g} scale: {formula(fit, scale)}."
    )


def person_table(fit: "IRTFit") -> Table:
    responses = fit.data.table
    columns = {"score": responses.sum(axis=1).astype(int), "answered": responses.count(axis=1)}
    names = ["theta"] if fit.q is None else [f"theta_{name}" for name in fit.q.columns]
    for k, name in enumerate(names):
        if fit.sampled_theta is None:
            summary = summarise_abilities(fit.patterns, fit.item_draws).T
        else:
            theta = np.ascontiguousarray(fit.sampled_theta[..., k].T)
            limits = np.quantile(theta, INTERVAL, axis=1)
            summary = np.vstack([theta.mean(axis=1, dtype=float), theta.std(axis=1), *limits])
        columns |= {
            name + end: x for end, x in zip(("", "_sd", "_lower", "_upper"), summary, strict=True)
        }
    table = Table(columns, responses.index).rename_axis("person")
    return table.captioned(
        "Posterior means, SDs and 95% intervals. In the population, ability has mean 0 and SD 1."
    )


def correlation_table(fit: "IRTFit") -> Table:
    if fit.q is None:
        raise InputError(f"The {fit.model} has one dimension, so it has no correlations.")
    first, second = np.triu_indices(fit.q.shape[1], 1)
    root, names = fit.item_draws.root, fit.q.columns
    draws = (root @ root.swapaxes(1, 2))[:, first, second]
    pairs = [f"{names[i]}, {names[k]}" for i, k in zip(first, second, strict=True)]
    return (
        Table(with_interval("correlation", draws), pairs)
        .rename_axis("dimensions")
        .captioned("Correlations between abilities: posterior medians and 95% intervals.")
    )


def information_table(
    draws: ItemDraws, item_names: Iterable[str], theta: ArrayLike | None
) -> Table:
    if draws.dimensions > 1:
        raise InputError("Information curves need a model with one dimension: 1pl, 2pl or 3pl.")
    points = np.linspace(-4, 4, 81) if theta is None else np.atleast_1d(np.asarray(theta, float))
    draws = draws.thinned(400)
    a = draws.a[..., 0]
    by_item, totals = np.empty((len(points), a.shape[1])), np.empty((len(draws), len(points)))
    for k, point in enumerate(points):
        each = information(point, a, -draws.d / a, draws.c)
        by_item[k], totals[:, k] = each.mean(axis=0), each.sum(axis=1)
    lower, upper = np.quantile(totals, INTERVAL, axis=0)
    test = by_item.sum(axis=1)
    whole = np.column_stack([test, lower, upper, 1 / np.sqrt(test)])
    names = ["test", "test_lower", "test_upper", "se"]
    items = [f"{item} (item)" if item in names else item for item in item_names]
    table = Table(np.hstack([whole, by_item]), points, names + items).rename_axis("theta")
    return table.captioned(
        "Posterior mean information of the test, with its 95% interval, and of each item. "
        "se is 1 / sqrt(test), the standard error of an ability estimated without a prior."
    )
