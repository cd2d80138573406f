"""Pareto-smoothed importance sampling and WAIC, for many observations at once.

The method is that of Vehtari, Simpson, Gelman, Yao and Gabry (2024), with Zhang and Stephens's
(2009) fit of the tail. ArviZ has no WAIC, and smooths one observation at a time.
"""

import numpy as np

COLUMNS = ("elpd_loo", "p_loo", "pareto_k", "elpd_waic", "p_waic")
FEWEST_DRAWS = 25


def good_k(draws: int) -> float:
    """The Pareto k above which an estimate is unreliable."""
    return float(min(1 - 1 / np.log10(draws), 0.7))


def criteria(log_lik: np.ndarray) -> np.ndarray:
    """`COLUMNS` for each row of a log-likelihood that is observations by draws."""
    draws = log_lik.shape[1]
    lowest = log_lik.min(axis=1, keepdims=True)
    centred = log_lik - lowest
    total = centred.sum(axis=1)
    p_waic = (np.einsum("ij,ij->i", centred, centred) - total**2 / draws) / (draws - 1)
    likelihood = np.exp(np.minimum(centred, 690, out=centred), out=centred)
    lppd = np.log(likelihood.mean(axis=1))

    # The weights are 1 / likelihood, so the heavy tail is the smallest likelihoods.
    size = int(np.ceil(min(0.2 * draws, 3 * np.sqrt(draws))))
    likelihood.partition(size, axis=1)
    tail = np.sort(likelihood[:, :size], axis=1)[:, ::-1]
    weights = np.reciprocal(likelihood, out=likelihood)
    smoothed, k = _smoothed(1 / tail, weights[:, [size]])
    weighted = draws - size + (smoothed * tail).sum(axis=1)
    elpd = np.log(weighted / (weights[:, size:].sum(axis=1) + smoothed.sum(axis=1)))
    shift = lowest[:, 0]
    return np.column_stack([elpd + shift, lppd - elpd, k, lppd + shift - p_waic, p_waic])


def _smoothed(tail: np.ndarray, cutoff: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Replace each ascending row of weights by quantiles of a generalised Pareto fitted to it."""
    excess, size = tail - cutoff, tail.shape[1]
    points = 30 + int(np.sqrt(size))
    with np.errstate(all="ignore"):
        steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
        rate = 1 / excess[:, [-1]] + steps / (3 * excess[:, [int(size / 4 + 0.5) - 1]])
        terms = -rate[:, :, None] * excess[:, None, :]
        shapes = np.log1p(terms, out=terms).mean(axis=2)
        profile = size * (np.log(-rate / shapes) - shapes - 1)
        belief = np.exp(profile - profile.max(axis=1, keepdims=True))
        best = (belief * rate).sum(axis=1, keepdims=True) / belief.sum(axis=1, keepdims=True)
        shape = np.log1p(-best * excess).mean(axis=1, keepdims=True)
        k = (size * shape + 5) / (size + 10)  # a weak prior at 0.5
        levels = np.log1p(-(np.arange(size) + 0.5) / size)
        smoothed = np.minimum(cutoff - shape / best * np.expm1(-k * levels) / k, 1)
    # A tail of equal weights has no shape to fit, and needs no smoothing.
    k = np.where(np.isfinite(k), k, np.where(excess[:, [-1]] < 1e-6, 0, np.inf))
    return np.where(np.isfinite(smoothed), smoothed, tail), k[:, 0]
