"""The log-likelihood of each response or each person, worked out a piece at a time."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError
from ..models.families.family import SCALE
from ..models.items import ItemDraws
from . import psis
from .quadrature import Grid, Patterns, population_grid, product_grid
from .threads import in_threads

MAX_NODES = 8000  # beyond this, integrating several abilities out takes minutes
GRID_ERROR = 0.01  # the most by which any person's log-likelihood may be out
_PIECE = 100_000  # numbers at a time, so that the work stays in the processor's cache


def by_response(
    y: np.ndarray,
    items: ItemDraws,
    abilities: np.ndarray,
    digest: Callable[[np.ndarray], Any],
) -> np.ndarray:
    """A row for each observed cell of `y`, in order: `digest` of its log-likelihood by draw."""
    seen = ~np.isnan(y)
    width = digest(-np.linspace(1, 2, len(items))[None]).shape[1]
    position, result = seen.cumsum().reshape(y.shape) - 1, np.empty((seen.sum(), width))
    a = np.ascontiguousarray(SCALE * items.a.transpose(1, 2, 0))  # item, dimension, draw
    d = np.ascontiguousarray(SCALE * items.d.T)
    extras = {name: np.ascontiguousarray(values.T) for name, values in items.extras.items()}

    def fill(people: slice) -> None:
        theta = abilities[:, people].transpose(2, 1, 0).astype(float, order="C")
        for item, category in product(range(y.shape[1]), range(items.family.categories)):
            if (rows := np.flatnonzero(y[people, item] == category)).size:
                logit = np.einsum("kps,ks->ps", theta[:, rows], a[item]) + d[item]
                own = {name: values[item] for name, values in extras.items()}
                log_lik = items.family.log_probability(category, logit, **own)
                result[position[people, item][rows]] = digest(log_lik)

    step = max(1, 2 * _PIECE // len(items))
    groups = [slice(first, first + step) for first in range(0, len(y), step)]
    in_threads(fill, groups, "Working out log-likelihoods")
    return result


def by_pattern(patterns: Patterns, items: ItemDraws) -> np.ndarray:
    """With ability integrated out, patterns by draws."""
    grid = population_grid(items) if items.dimensions == 1 else _checked_grid(patterns, items)
    return patterns.marginal(items, grid).T


def criteria(log_lik: np.ndarray) -> np.ndarray:
    """`psis.criteria` for a whole log-likelihood, observations by draws."""
    pieces = np.array_split(log_lik, max(1, log_lik.size // (2 * _PIECE)))
    return np.vstack([psis.criteria(np.ascontiguousarray(p, float)) for p in pieces if p.size])


def _checked_grid(patterns: Patterns, items: ItemDraws) -> Grid:
    """A grid over several abilities that agrees with a finer one."""
    few, spacing = items.thinned(4), 1.8
    while (grid := product_grid(few, spacing, MAX_NODES)) and (
        finer := product_grid(few, 0.75 * spacing, 8 * MAX_NODES)
    ):
        if abs(patterns.marginal(few, grid) - patterns.marginal(few, finer)).max() < GRID_ERROR:
            return grid
        spacing *= 0.85
    raise InputError(
        f"These {items.dimensions} abilities cannot be integrated out accurately on a grid, so "
        'people cannot be left out. Use unit="response".'
    )
