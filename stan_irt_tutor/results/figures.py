"""The plots of an IRT fit: gather the numbers here, and draw them in `plots`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.abilities import INTERVAL
from ..errors import InputError
from ..models.families.family import SCALE
from ..models.items import ItemDraws
from ..models.model import Model
from ..plots import estimates
from .tables import CURVE_ABILITIES, CURVE_DRAWS


def intervals(model: Model, table: pd.DataFrame, ax: Axes | None) -> Figure:
    several = model.population.several
    titles = {"mdisc": "MDISC (1.7 scale)"} if several else {"a": "discrimination, a (1.7 scale)"}
    titles |= {"b": "difficulty, b"} | {p.name: p.title for p in model.estimated}
    return estimates.intervals(table, titles, ax)


def against_prior(model: Model, table: pd.DataFrame, ax: Axes | None) -> Figure:
    if not model.estimated:
        raise InputError(f"This {model.name} does not estimate c, so there is nothing to draw.")
    if model.own_source:
        raise InputError(
            'The prior on c is in your own program. plot("items") shows its posterior.'
        )
    guessing = model.estimated[0]
    prior = model.prior_quantiles(guessing)
    return estimates.against_prior(table, guessing.name, guessing.title, prior, ax)


def person_item_map(
    model: Model, table: pd.DataFrame, people: pd.DataFrame, ax: Axes | None
) -> Figure:
    population, dimensions = model.population, {}
    for name, label in zip(population.dimensions, population.labels("theta"), strict=True):
        own = table["b"] if model.q is None else table["b"][model.q[name] == 1]
        dimensions[name] = people[label], own
    return estimates.person_item_map(dimensions, ax)


def curves(items: ItemDraws, shown: pd.Series, ax: Axes | None) -> Figure:
    """`shown` has the position of each item to draw, by its name."""
    if items.dimensions > 1:
        raise InputError("Item curves need one dimension. See widgets.response_surface().")
    items, theta, bands = items.thinned(CURVE_DRAWS), CURVE_ABILITIES, {}
    for name, j in shown.items():
        logit = SCALE * (items.a[:, j] * theta + items.d[:, [j]])
        right = items.family.probability(
            1, logit, **{n: x[:, [j]] for n, x in items.extras.items()}
        )
        bands[str(name)] = np.quantile(right, (0.5, *INTERVAL), axis=0)
    return estimates.curves(theta, bands, ax)
