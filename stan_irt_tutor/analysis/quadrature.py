"""Integrate ability out of the likelihood, on a grid that follows the test."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..blas import one_thread
from ..models.curves import information
from ..models.families.family import SCALE
from ..models.items import ItemDraws

REACH = 6.0  # the prior puts 2e-9 of ability beyond this
EXACT = 0.4  # a spacing, in posterior SDs, at which the error is far below any that matters
FINE = 0.7  # a spacing that is still ample for one person's likelihood, or for a variance
ACROSS_A_STEP = 1.5  # divided by the steepest slope, the spacing that resolves that item's rise
GENTLEST_RISE = 0.8  # the slope to which a steeper item is spread out on the ruler
LEGENDRE = 1.4  # times the nodes, since Gauss-Legendre's are sparser in the middle
RADIUS = 5.5  # of a grid over several abilities; with 3 of them, 1e-6 of people lie beyond
TYPICAL_VARIANCE = 0.2  # of an answer, p (1 - p), for a rough measure of precision
SOBOL_POINTS = 1024  # a power of two, as Sobol's sequence needs


class Grid(NamedTuple):
    nodes: np.ndarray  # node, dimension
    weights: np.ndarray  # by node, summing to 1; or such a row for each pattern


@dataclass(frozen=True)
class Patterns:
    """The distinct rows of a response table, arranged for one matrix product."""

    design: np.ndarray  # 1 for each item in each category above 0, then for each group answered
    group: np.ndarray  # group by item; the same people answered a group's items
    count: np.ndarray
    of_person: np.ndarray

    @classmethod
    def of(cls, scores: ArrayLike, categories: int = 2) -> "Patterns":
        coded = np.nan_to_num(np.asarray(scores), nan=-1).astype(np.int8)
        rows, of_person = _distinct(coded)
        seen, of_item = _distinct((rows >= 0).T.astype(np.int8))
        design = np.hstack([*(rows == k for k in range(1, categories)), seen.T]).astype(float)
        return cls(design, np.eye(len(seen))[of_item].T, np.bincount(of_person), of_person)

    def table(self, items: ItemDraws, draw: int, nodes: np.ndarray) -> np.ndarray:
        """The matrix that `design` multiplies to give log-likelihoods, patterns by nodes."""
        lowest, *others = np.log(items.probabilities(draw, nodes))
        return np.vstack([*(category - lowest for category in others), self.group @ lowest])

    @one_thread()
    def marginal(self, items: ItemDraws, grid: Grid) -> np.ndarray:
        """The log-likelihood with ability integrated out, draws by patterns."""
        result = np.empty((len(items), len(self.count)))
        for draw in range(len(items)):
            joint = self.design @ self.table(items, draw, grid.nodes)
            highest = joint.max(axis=1)  # taken out, so that a long test cannot underflow
            joint -= highest[:, None]
            result[draw] = highest + np.log(np.vecdot(np.exp(joint, out=joint), grid.weights))
        return result

    def error(self, items: ItemDraws, grid: Grid, exact: np.ndarray) -> float:
        """How much the grid's error in the total log-likelihood varies between draws.

        No posterior mean can move by more than about this many posterior SDs.
        """
        return float(((self.marginal(items, grid) - exact) @ self.count).std())


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[first], inverse


class Ruler:
    """Measures one ability in posterior SDs, so that nodes crowd where the test is precise."""

    def __init__(self, items: ItemDraws) -> None:
        self.bounded = items.bound < REACH
        reach = min(items.bound, REACH)
        self.theta = np.linspace(-reach, reach, 2401)
        slopes = items.a[..., 0]
        slopes = slopes * np.where(slopes @ slopes[0] < 0, -1, 1)[:, None]  # undo mirror images
        a, d = np.median(slopes, axis=0), np.median(items.d, axis=0)
        # Each item's information, widened so that the ruler is smooth beside a steep item.
        gentle = np.clip(abs(a), 1e-6, GENTLEST_RISE)
        widened = information(self.theta[:, None], gentle, -d / np.where(a, a, 1)) * abs(a) / gentle
        self.density = np.sqrt(1 + widened.sum(axis=1))
        steps = np.diff(self.theta) * (self.density[1:] + self.density[:-1]) / 2
        self.distance = np.r_[0, steps.cumsum()]

    def _at(self, share: np.ndarray) -> np.ndarray:
        return np.interp(share * self.distance[-1], self.distance, self.theta)

    def _count(self, spacing: float) -> int:
        return int(np.ceil(self.distance[-1] / spacing))

    def edges(self, spacing: float) -> np.ndarray:
        """The ends of cells that are `spacing` posterior SDs wide."""
        return self._at(np.linspace(0, 1, self._count(spacing) + 1))

    def grid(self, spacing: float) -> Grid:
        """Equal steps on the ruler, or Gauss-Legendre steps if the prior stops short."""
        if self.bounded:
            places, weights = np.polynomial.legendre.leggauss(self._count(spacing / LEGENDRE))
            places = (places + 1) / 2
        else:
            count = self._count(spacing)
            places, weights = (np.arange(count) + 0.5) / count, np.ones(count)
        nodes = self._at(places)
        weights = weights * np.exp(-(nodes**2) / 2) / np.interp(nodes, self.theta, self.density)
        return Grid(nodes[:, None], weights / weights.sum())


def population_grid(items: ItemDraws) -> Grid:
    """Abilities that stand for the population: a grid for one, and Sobol points for several."""
    if items.dimensions == 1:
        return Ruler(items).grid(min(FINE, ACROSS_A_STEP / abs(items.a).max()))
    from scipy.stats import qmc

    shares = qmc.Sobol(items.dimensions, rng=0).random(SOBOL_POINTS)
    return Grid(items.z_at(shares), np.full(SOBOL_POINTS, 1 / SOBOL_POINTS))


def product_grid(items: ItemDraws, spacing: float, most: int) -> Grid | None:
    """A grid over several uncorrelated abilities, or None if it needs over `most` nodes."""
    slopes = SCALE * (items.a @ items.root).mean(axis=0)
    precision = np.eye(items.dimensions) + TYPICAL_VARIANCE * slopes.T @ slopes
    bounded = items.bound < REACH
    sizes, axes = (
        (np.diag(precision), np.eye(len(precision))) if bounded else np.linalg.eigh(precision)
    )
    reach = items.bound if bounded else RADIUS
    counts = np.ceil(2 * reach * np.sqrt(sizes) / spacing * (LEGENDRE if bounded else 1)).astype(
        int
    )
    if counts.prod(dtype=float) > 4 * most:
        return None
    rules = [
        np.polynomial.legendre.leggauss(n)
        if bounded
        else ((np.arange(n) + 0.5) * 2 / n - 1, np.ones(n))
        for n in counts
    ]
    nodes = reach * np.stack(np.meshgrid(*(r[0] for r in rules), indexing="ij"), -1).reshape(
        -1, len(counts)
    )
    radius = (nodes**2).sum(axis=1)
    weights = reduce(np.multiply.outer, (r[1] for r in rules)).ravel() * np.exp(-radius / 2)
    kept = radius < RADIUS**2
    return (
        Grid(nodes[kept] @ axes.T, weights[kept] / weights[kept].sum())
        if kept.sum() <= most
        else None
    )
