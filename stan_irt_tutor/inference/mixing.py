"""Why chains mix badly, where the draws show it. Arrays are by quantity, chain and draw."""

from itertools import combinations

import numpy as np

STUCK = 0.025  # an ESS under this share of the draws is too low to blame on a short run
FEWEST_DRAWS = 400  # with fewer, any run looks stuck
MUCH_BETTER = 10  # times the ESS, once the cause of the trouble is taken out
_SUSPECTS = 8  # quantities that are tried in pairs
_BATCHES = 10  # in each chain


def _ess(draws: np.ndarray) -> np.ndarray:
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.ess(draws))


def stuck(draws: np.ndarray, ess: np.ndarray) -> np.ndarray:
    """The positions of a few of the quantities that hardly mix at all, worst first."""
    total = draws.shape[1] * draws.shape[2]
    worst = np.argsort(ess)[:_SUSPECTS]
    return worst[(ess[worst] < STUCK * total) & (total >= FEWEST_DRAWS)]


def sit_apart(draws: np.ndarray) -> bool:
    """Whether, for one quantity, each chain mixes well around a place of its own."""
    centred = draws - np.median(draws, axis=1, keepdims=True)
    return bool(_ess(centred) > max(MUCH_BETTER * _ess(draws), 4 * STUCK * draws.size))


def ridge(draws: np.ndarray) -> tuple[int, int] | None:
    """Two quantities that wander while some weighted sum of them, or of their logs, holds still.

    That is the mark of an origin or a unit that the model does not fix.
    """
    forms = [draws, np.log(abs(draws).clip(1e-300))]
    for pair in combinations(range(len(draws)), 2):
        for x, y in (form[list(pair)] for form in forms):
            slope, level = np.polyfit(x.ravel(), y.ravel(), 1)
            rest = y - slope * x - level
            # With nothing left over, one is just a function of the other.
            if rest.std() > 1e-4 * y.std() and _ess(rest) > MUCH_BETTER * _ess(y):
                return pair
    return None


def slowest(draws: np.ndarray, count: int) -> np.ndarray:
    """The positions of the quantities that seem to mix worst, by a test that is quick for many.

    Stretches of a chain that mixes well have nearly the same mean, and nearly the same spread.
    """
    length = draws.shape[2] // _BATCHES
    if len(draws) <= count or not length:
        return np.arange(len(draws))[:count]
    scores = []
    for quantity in draws:
        values = quantity[:, : length * _BATCHES].reshape(-1, length).astype(float)
        both = np.array([values, abs(values - values.mean())])
        scores.append((both.mean(axis=2).var(axis=1) / both.var(axis=(1, 2)).clip(1e-300)).max())
    return np.sort(np.argsort(scores)[-count:])  # NaN sorts last, so it is kept
