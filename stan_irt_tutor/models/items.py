"""Draws of a test's items, as plain arrays. Every analysis starts from these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from .families.family import SCALE, Family


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indices below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@dataclass(frozen=True)
class ItemDraws:
    """Items of one family, with abilities theta = root @ z for uncorrelated standard normal z."""

    family: Family
    a: np.ndarray  # draw, item, dimension
    d: np.ndarray  # draw, item
    root: np.ndarray  # draw, dimension, dimension
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # each by draw and item
    bound: float = np.inf  # on each z

    def __len__(self) -> int:
        return len(self.d)

    @property
    def dimensions(self) -> int:
        return self.a.shape[2]

    @property
    def discrimination(self) -> np.ndarray:
        """The slope, or with several abilities MDISC, by draw and item."""
        return self.a[..., 0] if self.dimensions == 1 else np.linalg.norm(self.a, axis=2)

    def thinned(self, most: int) -> Self:
        return self.taken(evenly(len(self), most))

    def taken(self, draws: np.ndarray) -> Self:
        extras = {name: values[draws] for name, values in self.extras.items()}
        return replace(self, a=self.a[draws], d=self.d[draws], root=self.root[draws], extras=extras)

    def z_at(self, shares: np.ndarray) -> np.ndarray:
        """The quantiles of z."""
        tail = ndtr(-self.bound)
        return ndtri(tail + (1 - 2 * tail) * shares)

    def _curves(self, draw: int, z: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The logits, items by rows of `z`, and the extras to go with them, as precise as `z`."""
        slopes = (SCALE * self.a[draw] @ self.root[draw]).astype(z.dtype)
        logit = slopes @ z.T + (SCALE * self.d[draw, :, None]).astype(z.dtype)
        return logit, {name: x[draw, :, None].astype(z.dtype) for name, x in self.extras.items()}

    def probabilities(self, draw: int, z: np.ndarray) -> np.ndarray:
        """By category, item and row of `z`."""
        logit, extras = self._curves(draw, z)
        categories = range(self.family.categories)
        return np.array([self.family.probability(k, logit, **extras) for k in categories])

    def information(self, draw: int, z: np.ndarray) -> np.ndarray:
        """About a lone ability, by item and row of `z`."""
        logit, extras = self._curves(draw, z)
        return (SCALE * self.a[draw]) ** 2 * self.family.information(logit, **extras)

    def responses(self, draw: int, z: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Simulated scores, from uniform random numbers. Both are by item and row of `z`."""
        logit, extras = self._curves(draw, z)
        return self.family.respond(logit, uniform, **extras)
