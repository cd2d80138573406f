"""How the variance of a total score divides between truth and error, under each model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, owens_t

from ..blas import one_thread
from ..models.items import ItemDraws
from .quadrature import population_grid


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


@one_thread()
def of_items(items: ItemDraws) -> Components:
    """Under an IRT model."""
    grid, scores = population_grid(items), np.arange(items.family.categories)
    true, shared, error = np.empty((3, *items.d.shape))
    for draw in range(len(items)):
        probabilities = items.probabilities(draw, grid.nodes)
        overall = probabilities @ grid.weights  # category by item
        spread = probabilities.transpose(1, 2, 0) @ scores - (scores @ overall)[:, None]
        true[draw] = spread**2 @ grid.weights
        shared[draw] = spread @ (spread.sum(axis=0) * grid.weights)
        error[draw] = scores**2 @ overall - (scores @ overall) ** 2 - true[draw]
    return Components(true, shared, error)


def of_loadings(loading: np.ndarray, error: np.ndarray) -> Components:
    """Under one common factor, from each item's loading and error SD."""
    return Components(loading**2, loading * loading.sum(axis=-1, keepdims=True), error**2)


def of_like_items(true: np.ndarray, error: np.ndarray, items: int) -> Components:
    """For items that all have this true and this error variance."""
    each = (x[..., None] for x in (true, items * true, error))
    return Components(*(np.broadcast_to(x, (*true.shape, items)) for x in each))


def of_threshold(c: ArrayLike, s_E: ArrayLike, items: int) -> Components:
    """Under Okamoto's model 2, in closed form through Owen's T function."""
    c, s_E = np.broadcast_arrays(c, s_E)
    cut = c / np.sqrt(1 + s_E**2)
    error = 2 * owens_t(cut, s_E / np.sqrt(2 + s_E**2))  # the mean of p (1 - p) over people
    return of_like_items(ndtr(cut) * ndtr(-cut) - error, error, items)


def hpd(draws: np.ndarray) -> np.ndarray:
    """The shortest interval with 95% of the draws along the last axis, as a new last axis."""
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.hdi(draws, prob=0.95))


def as_loadings(slopes: np.ndarray) -> np.ndarray:
    """Slopes on the 1.7 scale, as correlations of ability with what lies behind each answer."""
    return slopes / np.hypot(1, slopes)


def latent_reliability(slopes: np.ndarray) -> np.ndarray:
    """Of the unseen continuous total behind right-wrong items with these slopes (last axis)."""
    loading = as_loadings(slopes)
    return of_loadings(loading, np.sqrt(1 - loading**2)).rho
