"""Set up the fast program for the M2PL and M3PL."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg import block_diag, helmert

from ..data.responses import Responses
from ..engine.program import Values, library
from . import modes
from .integrated import IntegratedSampler, Sampler
from .priors import Priors
from .problem import Problem, rough_items

if TYPE_CHECKING:
    from xarray import DataTree

WARMUP = 250  # the starting metric is near enough that two adaptation windows finish the job


def fast_data(problem: Problem) -> dict[str, Any]:
    assert problem.q is not None
    q, table = problem.q.to_numpy(), problem.data.table
    item, dimension = np.nonzero(q)
    return problem.fast_priors() | {
        "P": len(table),
        "J": len(q),
        "D": q.shape[1],
        "K": len(item),
        "signed": np.nan_to_num(2 * table.to_numpy() - 1),
        "of_item": np.eye(len(q))[item].T,
        "of_dimension": np.eye(q.shape[1])[dimension],
        "contrasts": block_diag(*(helmert(n, full=True).T for n in q.sum(axis=1))),
    }


def _searched(problem: Problem, slopes: np.ndarray, seed: int) -> list[modes.Split]:
    """Where a dimension's own items fall into groups, set `slopes` to those of the best mode."""
    assert problem.q is not None
    q = problem.q.to_numpy(dtype=bool)
    found: list[modes.Split] = []
    for own in (q & (q.sum(axis=1, keepdims=True) == 1)).T:
        table = problem.data.table.loc[:, own]
        if own.sum() > 3 and modes.group_loadings(table, problem.signed):
            alone = Problem(
                Responses(table), "2pl", Priors().completed("2pl"), None, problem.signed
            )
            each = IntegratedSampler(alone, 1, seed).modes
            if split := modes.splits(table.columns, each, None):
                slopes[own], found = modes.as_slopes(each[0][1]), found + split
    return found


def several_dimensions(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The fast sampler, and the settings that suit it."""
    data, rng = fast_data(problem), np.random.default_rng(seed)
    slopes, ease = rough_items(problem.data.table)
    people, width = data["P"], 1 if problem.paper else data["D"]
    found = _searched(problem, slopes, seed)
    slopes = slopes if problem.signed else slopes.clip(0.1 if found else 0.3)
    shares = data["of_item"].T @ (slopes / data["of_item"].sum(axis=1))
    a_raw = data["contrasts"].T @ (shares if problem.signed else np.log(shares))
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

    def sample(**settings: Any) -> "DataTree":
        tree = library("fast", "mirt").sample(data, **settings)
        tree.attrs |= modes.recorded(found)
        return tree

    return sample, {
        "warmup": WARMUP,
        "inits": [start() for _ in range(chains)],
        "inv_metric": variances,
        "step_size": 0.1,
        "keep": ["a", "c", "d", "correlation", "theta"],
    }
