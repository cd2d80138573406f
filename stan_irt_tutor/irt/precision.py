"""How the variance of the number-right score divides between ability and chance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ..engine.threads import one_thread
from .draws import ItemDraws
from .quadrature import Grid, Ruler


@dataclass(frozen=True)
class Components:
    """What reliability needs to know of each item, by draw and item."""

    true: np.ndarray  # the variance of the item's true score
    shared: np.ndarray  # its covariance with the true total
    error: np.ndarray  # its error variance

    @property
    def rho(self) -> np.ndarray:
        true = self.shared.sum(axis=-1)
        return true / (true + self.error.sum(axis=-1))

    @property
    def sem(self) -> np.ndarray:
        """The standard error of measurement of the total."""
        return np.sqrt(self.error.sum(axis=-1))

    @property
    def correlations(self) -> np.ndarray:
        """Of each item's score with its true score: how closely it follows ability."""
        return np.sqrt(self.true / (self.true + self.error))

    @property
    def rho_if_dropped(self) -> np.ndarray:
        true = self.shared.sum(axis=-1, keepdims=True) - 2 * self.shared + self.true
        return true / (true + self.error.sum(axis=-1, keepdims=True) - self.error)

    @classmethod
    def of_chances(cls, chances: np.ndarray, weights: np.ndarray) -> "Components":
        """From each item's chance of a right answer at each node (the last axis) of a grid."""
        mean = chances @ weights
        spread = chances - mean[..., None]
        true = spread**2 @ weights
        shared = spread @ (spread.sum(axis=-2) * weights)[..., None]
        return cls(true, shared[..., 0], mean * (1 - mean) - true)


def _population(items: ItemDraws) -> Grid:
    if items.dimensions == 1:
        return Ruler(items).grid(min(0.7, 1.5 / abs(items.a).max()))
    from scipy.stats import qmc

    tail = ndtr(-items.bound)
    shares = qmc.Sobol(items.dimensions, rng=0).random(1024)
    return Grid(ndtri(tail + (1 - 2 * tail) * shares), np.full(1024, 1 / 1024))


@one_thread()
def number_right(items: ItemDraws) -> Components:
    grid = _population(items)
    each = [
        Components.of_chances(items.chances(k, grid.nodes), grid.weights) for k in range(len(items))
    ]
    return Components(
        *(np.array([getattr(one, part) for one in each]) for part in ("true", "shared", "error"))
    )
