"""Posterior draws of the items, as plain arrays in the form that every model shares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..curves import SCALE, log_probabilities, with_guessing

if TYPE_CHECKING:
    from xarray import Dataset


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indices below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@dataclass(frozen=True)
class ItemDraws:
    """P(right) = c + (1 - c) logistic(1.7 (a . theta + d)), with theta = root @ z."""

    a: np.ndarray  # draw, item, dimension
    d: np.ndarray  # draw, item
    c: np.ndarray  # draw, item
    root: np.ndarray  # draw, dimension, dimension
    bound: float = np.inf  # on each standard normal z

    @classmethod
    def of(
        cls, a: np.ndarray, d: np.ndarray, c: np.ndarray | float = 0.0, bound: float = np.inf
    ) -> "ItemDraws":
        """Draws for one dimension, from arrays whose last axis is the item."""
        d = d.reshape(-1, d.shape[-1])
        floor = np.broadcast_to(c, a.shape).reshape(d.shape)
        return cls(a.reshape(*d.shape, 1), d, floor, np.ones((len(d), 1, 1)), bound)

    @classmethod
    def from_posterior(cls, posterior: "Dataset", bound: float) -> "ItemDraws":
        def flat(name: str) -> np.ndarray:
            return posterior[name].to_numpy().reshape(-1, *posterior[name].shape[2:])

        if "dimension" not in posterior.dims:
            return cls.of(flat("a"), flat("d"), flat("c"), bound)
        return cls(flat("a"), flat("d"), flat("c"), np.linalg.cholesky(flat("correlation")), bound)

    def __len__(self) -> int:
        return len(self.d)

    @property
    def dimensions(self) -> int:
        return self.a.shape[2]

    def thinned(self, most: int) -> "ItemDraws":
        at = evenly(len(self), most)
        return ItemDraws(self.a[at], self.d[at], self.c[at], self.root[at], self.bound)

    def logits(self, draw: int, z: np.ndarray) -> np.ndarray:
        """The log odds of knowing each item at each row of `z`: items by points."""
        return SCALE * (self.a[draw] @ self.root[draw] @ z.T + self.d[draw, :, None])

    def chances(self, draw: int, z: np.ndarray) -> np.ndarray:
        return with_guessing(self.logits(draw, z), self.c[draw, :, None])

    def log_chances(self, draw: int, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log chances of a right and of a wrong answer, items by points."""
        return log_probabilities(self.logits(draw, z), self.c[draw, :, None])
