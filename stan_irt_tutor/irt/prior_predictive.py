"""What a prior on the items says about tests, before there are any data."""

import numpy as np
from scipy.special import betaincinv, ndtr

from ..curves import probability
from .priors import Priors


class PriorPredictive:
    """Tests drawn from a prior. Every prior gets the same random numbers, so changes are smooth."""

    def __init__(self, tests: int = 12, items: int = 20) -> None:
        self.tests, self.items = tests, items
        self.normal = np.random.default_rng(0).normal(size=(3, tests, items))

    def parameters(self, priors: Priors) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """a, b and c, by test and item."""
        a = np.exp(priors.a[0] + priors.a[1] * self.normal[0])
        b = priors.b[0] + priors.b[1] * self.normal[1]
        if isinstance(priors.c, tuple):
            return a, b, betaincinv(*priors.c, ndtr(self.normal[2]))
        return a, b, np.full(a.shape, priors.c)

    def scores(self, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        """The share of people with each number right, by test, adding one item at a time."""
        theta = np.linspace(-4.5, 4.5, 61)
        shares = np.zeros((self.items + 1, self.tests, len(theta)))
        shares[0] = np.exp(-(theta**2) / 2) / np.exp(-(theta**2) / 2).sum()
        for chance in probability(theta, a.T[..., None], b.T[..., None], c.T[..., None]):
            moving = shares[:-1] * chance
            shares[:-1] -= moving
            shares[1:] += moving
        return shares.sum(axis=2).T
