"""Set up the fast program for the M2PL and M3PL."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert
from xarray import DataTree

from ..data.responses import Responses
from ..engine.program import Values, library
from ..models.model import Model
from ..models.priors import Priors
from . import modes
from .fast_priors import fast_priors
from .one_ability import IntegratedSampler
from .posterior import as_fit_tree
from .sampling import Request, Sampler, with_splits

WARMUP = 250  # the starting metric is near enough that two adaptation windows finish the job


def fast_data(model: Model, table: pd.DataFrame) -> dict[str, Any]:
    q = model.population.free(table.shape[1])
    item, dimension = np.nonzero(q)
    return fast_priors(model, len(q)) | {
        "P": len(table),
        "J": len(q),
        "D": q.shape[1],
        "K": len(item),
        "signed": np.nan_to_num(2 * table.to_numpy() - 1),
        "of_item": np.eye(len(q))[item].T,
        "of_dimension": np.eye(q.shape[1])[dimension],
        "contrasts": block_diag(*(helmert(n, full=True).T for n in q.sum(axis=1))),
    }


def search_dimensions(
    model: Model, table: pd.DataFrame, seed: int
) -> tuple[pd.Series, list[modes.Split]]:
    """Where a dimension's own items fall into groups: their slopes at the best mode, and how."""
    q, slopes = model.population.free(table.shape[1]), pd.Series(np.nan, table.columns)
    alone = Model("2pl", Priors().completed("2pl"), signed=model.signed)
    found: list[modes.Split] = []
    for own in (q & (q.sum(axis=1, keepdims=True) == 1)).T:
        if own.sum() > 3 and modes.group_loadings(part := table.loc[:, own], model.signed):
            each = IntegratedSampler(alone, part, 1, seed).modes
            if splits := modes.splits(part.columns, each, None):
                slopes[own], found = modes.as_slopes(each[0][1]), found + splits
    return slopes, found


def several_abilities(model: Model, responses: Responses, request: Request) -> Sampler:
    data, rng = fast_data(model, responses.table), np.random.default_rng(request.seed)
    slopes, ease = modes.rough_items(responses.table)
    people, width = data["P"], data["D"] if model.population.correlated else 1
    searched, splits = search_dimensions(model, responses.table, request.seed)
    slopes = np.where(searched.isna(), slopes, searched)
    slopes = slopes if model.signed else slopes.clip(0.1 if splits else 0.3)
    shares = data["of_item"].T @ (slopes / data["of_item"].sum(axis=1))
    a_raw = data["contrasts"].T @ (shares if model.signed else np.log(shares))
    slope_variance, ease_variance = 1 / (3 + people / 20), 1 / (1 + people / 6)

    def start() -> Values:
        correlation = np.where(np.eye(width), 1, rng.uniform(0.2, 0.7))
        return {
            "a_raw": rng.normal(a_raw, 2 * slope_variance**0.5),
            "ease": rng.normal(ease, 2 * ease_variance**0.5),
            "c_raw": rng.normal(-1, 0.3, data["C"]),
            "L": np.linalg.cholesky(correlation),
            "z": rng.normal(size=(people, data["D"])),
        }

    variances = np.repeat(
        [slope_variance, ease_variance, 0.1, slope_variance / 2, 1],
        [data["K"], data["J"], data["C"], width * (width - 1) // 2, people * data["D"]],
    )

    def sample(**settings: Any) -> DataTree:
        return with_splits(library("fast", "mirt").sample(data, **settings), splits)

    settings = {
        "warmup": WARMUP,
        "inits": [start() for _ in range(request.chains)],
        "inv_metric": variances,
        "step_size": 0.1,
        "keep": ["a", "c", "d", "correlation", "theta"],
    }
    return Sampler(sample, partial(as_fit_tree, model, responses), settings)
