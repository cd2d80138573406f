"""What a prior on the items says about tests, before there are any data."""

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtr

from .curves import probability
from .priors import Pair, Priors


class PriorPredictive:
    """Tests drawn from a prior. Every prior gets the same random numbers, so changes are smooth."""

    def __init__(self, tests: int = 12, items: int = 20) -> None:
        self.tests, self.items = tests, items
        self.normal = np.random.default_rng(0).normal(size=(3, tests, items))

    def parameters(self, priors: Priors) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """a, b and c, by test and item."""
        priors = priors.completed("3pl")
        if priors.a_gamma:
            a = gammaincinv(priors.a_gamma[0], ndtr(self.normal[0])) / priors.a_gamma[1]
        else:
            a = np.exp(self._shifted(priors.a, 0))
        b = self._shifted(priors.b, 1) if priors.b else -self._shifted(priors.d, 1) / a
        if isinstance(priors.c, tuple):
            return a, b, betaincinv(*priors.c, ndtr(self.normal[2]))
        return a, b, np.full(a.shape, priors.c)

    def _shifted(self, mean_and_sd: Pair | None, row: int) -> np.ndarray:
        assert mean_and_sd is not None
        return mean_and_sd[0] + mean_and_sd[1] * self.normal[row]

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
