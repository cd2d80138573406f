"""Sample one common factor for continuous scores, whose reliability is McDonald's omega."""

from functools import partial
from typing import Any

import numpy as np
from xarray import DataTree

from ..analysis.score_variance import of_loadings
from ..data.relations import leading_signs
from ..data.responses import Responses
from ..engine.program import library
from ..engine.tree import arrays_of
from . import modes
from .coefficients import with_coefficients
from .laplace import approximate
from .sampling import DIGITS, Request, Sampler, with_splits


def compressed(scores: np.ndarray) -> dict[str, Any]:
    """For each pattern of missing answers, a few rows with the same sums of products as all."""
    seen = ~np.isnan(scores)
    patterns, of_person, people = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    filled = np.column_stack([np.ones(len(scores)), np.nan_to_num(scores)])
    groups = np.split(filled[np.argsort(of_person, kind="stable")], people.cumsum()[:-1])
    blocks = [np.linalg.qr(group, mode="r") for group in groups]
    rows, sizes = np.vstack(blocks).round(DIGITS), np.array([len(block) for block in blocks])
    count = np.zeros(len(rows))
    count[sizes.cumsum() - sizes] = people
    return {
        "J": scores.shape[1],
        "R": len(rows),
        "x": rows[:, 1:],
        "ones": rows[:, 0],
        "seen": patterns.repeat(sizes, axis=0),
        "count": count,
        "answers": seen.sum(axis=0),
    }


def congeneric(data: Responses, request: Request) -> Sampler:
    """Each item is sampled with mean 0 and SD 1, and put back afterwards."""
    table, program = data.table.dropna(how="all"), library("fast", "congeneric")
    centre, sd = table.mean().to_numpy(), table.std(ddof=0).to_numpy()
    stan_data = compressed((table.to_numpy() - centre) / sd)
    most = modes.STARTING_LOADING
    groups = [loadings.clip(-most, most) for loadings in modes.group_loadings(table, signed=True)]
    starts = [
        {"location": 0 * loading, "loading": loading, "error": np.sqrt(1 - loading**2)}
        for loading in np.round([0.6 * leading_signs(table).to_numpy(), *groups], DIGITS)
    ]
    found = approximate(program, stan_data, starts, request.chains, request.seed)
    rivals = [(mass, mode["loading"]) for mass, mode in found.modes]

    def finish(tree: DataTree) -> DataTree:
        raw = arrays_of(tree)
        loading, error = sd * raw["loading"] * modes.mirror_signs(raw["loading"]), sd * raw["error"]
        own = {"location": centre + sd * raw["location"], "loading": loading, "error": error}
        tree = with_splits(tree, modes.splits(table.columns, rivals, raw["loading"]))
        return with_coefficients(tree, table.columns, own, of_loadings(loading, error))

    return Sampler(partial(program.sample, stan_data), finish, found.settings)
