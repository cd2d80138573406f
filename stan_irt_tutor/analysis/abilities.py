"""Abilities for a fit that integrated them out, from each person's conditional posterior."""

from collections.abc import Callable, Iterator

import numpy as np

from ..blas import one_thread
from ..engine.progress import Bar
from ..models.items import ItemDraws
from .quadrature import Patterns, Ruler
from .threads import in_threads

CELL = 0.25  # in posterior SDs; spreading a draw evenly over its cell adds 0.3% to the SD
SUMMARY_DRAWS = 200  # the items' uncertainty is a small part of a person's, so these suffice
INTERVAL = (0.025, 0.975)
_BLOCK = 2048  # patterns at a time, so that the work stays in the processor's cache


def _conditionals(
    patterns: Patterns, items: ItemDraws, edges: np.ndarray
) -> Callable[[int], Iterator[tuple[slice, np.ndarray]]]:
    """For a draw, each block of patterns with its unnormalised mass by cell and pattern."""
    nodes = (edges[1:, None] + edges[:-1, None]) / 2
    prior = (np.log(np.diff(edges))[:, None] - nodes**2 / 2).astype(np.float32)
    design = np.ascontiguousarray(patterns.design.T, dtype=np.float32)

    def at(draw: int) -> Iterator[tuple[slice, np.ndarray]]:
        table = patterns.table(items, draw, nodes).T.astype(np.float32)
        for first in range(0, design.shape[1], _BLOCK):
            block = slice(first, first + _BLOCK)
            mass = table @ design[:, block]
            mass += prior
            mass -= mass.max(axis=0)
            # Clipping avoids subnormal numbers, which are very slow.
            yield block, np.exp(np.maximum(mass, -40, out=mass), out=mass)

    return at


def _inverse(mass: np.ndarray, edges: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """The quantile of each column of `mass`, taking it as spread evenly within each cell."""
    below = np.tri(len(mass), dtype=mass.dtype) @ mass  # a cumulative sum, but quicker
    target, columns = (share * below[-1]).astype(mass.dtype), np.arange(mass.shape[1])
    cell = (below[:-1] < target).sum(axis=0, dtype=np.int16)
    inside = 1 - (below[cell, columns] - target) / mass[cell, columns]
    return edges[cell] + inside.clip(0, 1) * np.diff(edges)[cell]


def draw_abilities(patterns: Patterns, items: ItemDraws, seed: int) -> np.ndarray:
    """One continuous draw of every ability for each draw of the items: draws by people by 1."""
    edges = Ruler(items).edges(CELL)
    conditionals = _conditionals(patterns, items, edges)
    theta = np.empty((len(items), len(patterns.of_person)), np.float32)
    blocks = patterns.of_person // _BLOCK
    members = [np.flatnonzero(blocks == block) for block in range(blocks.max() + 1)]

    def fill(draws: range) -> None:
        # Each piece takes up one stream at its own place, so threads do not change the result.
        rng = np.random.Generator(np.random.PCG64([seed, 1]).advance(draws.start * theta.shape[1]))
        for draw in draws:
            for block, mass in conditionals(draw):
                people = members[block.start // _BLOCK]
                own = mass.take(patterns.of_person[people] - block.start, axis=1)
                theta[draw, people] = _inverse(own, edges, rng.random(len(people)))

    pieces = [range(len(items))[first : first + 40] for first in range(0, len(items), 40)]
    in_threads(fill, pieces, "Working out abilities")
    return theta[..., None]


@one_thread()
def summarise_abilities(patterns: Patterns, items: ItemDraws) -> np.ndarray:
    """Each person's mean, SD and 95% interval, from the average of their conditionals."""
    edges = Ruler(items).edges(CELL)
    total = np.zeros((len(edges) - 1, len(patterns.count)))
    items = items.thinned(SUMMARY_DRAWS)
    conditionals = _conditionals(patterns, items, edges)
    with Bar("Working out abilities") as bar:
        for draw in range(len(items)):
            for block, mass in conditionals(draw):
                total[:, block] += mass / mass.sum(axis=0)
            bar.update(draw / len(items))
    total /= total.sum(axis=0)
    nodes = (edges[1:] + edges[:-1]) / 2
    mean = nodes @ total
    limits = [_inverse(total, edges, share) for share in INTERVAL]
    return np.column_stack([mean, np.sqrt(nodes**2 @ total - mean**2), *limits])[patterns.of_person]


def summarise_sampled(theta: np.ndarray) -> np.ndarray:
    """The same four columns, from draws by people."""
    theta = np.ascontiguousarray(theta.T)
    limits = np.quantile(theta, INTERVAL, axis=1)
    return np.column_stack([theta.mean(axis=1, dtype=float), theta.std(axis=1), *limits])
