"""Set up the fast program for the M2PL and M3PL."""

from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag, helmert

from ..engine.program import Values, library
from .integrated import Sampler
from .problem import Problem, rough_items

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


def several_dimensions(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The fast sampler, and the settings that suit it."""
    data, rng = fast_data(problem), np.random.default_rng(seed)
    slopes, ease = rough_items(problem.data.table)
    people, width = data["P"], 1 if problem.paper else data["D"]
    shares = data["of_item"].T @ (slopes.clip(0.3) / data["of_item"].sum(axis=1))
    slope_variance, ease_variance = 1 / (3 + people / 20), 1 / (1 + people / 6)

    def start() -> Values:
        correlation = np.where(np.eye(width), 1, rng.uniform(0.2, 0.7))
        return {
            "a_raw": rng.normal(data["contrasts"].T @ np.log(shares), 2 * slope_variance**0.5),
            "ease": rng.normal(ease, 2 * ease_variance**0.5),
            "c_raw": rng.normal(-1, 0.3, data["C"]),
            "L": np.linalg.cholesky(correlation),
            "z": rng.normal(size=(people, data["D"])),
        }

    variances = np.repeat(
        [slope_variance, ease_variance, 0.1, slope_variance / 2, 1],
        [data["K"], data["J"], data["C"], width * (width - 1) // 2, people * data["D"]],
    )
    return partial(library("fast", "mirt").sample, data), {
        "warmup": WARMUP,
        "inits": [start() for _ in range(chains)],
        "inv_metric": variances,
        "step_size": 0.1,
        "keep": ["a", "c", "d", "correlation", "theta"],
    }
