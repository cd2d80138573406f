"""Signs that a model or its priors do not suit the data, even when the chains are sound."""

import numpy as np
import pandas as pd

from ..models.items import ItemDraws
from ..models.reliability import UNIFORM_REACH
from .score_variance import of_items

# An item is named if it has one chance in four of correlating less than this with ability. Unlike a
# slope, that correlation has the same sampling error at every difficulty, and allows for guessing.
USELESS, DOUBT = 0.15, 0.25
MOSTLY_PRIOR = 0.75  # the data cut the prior's SD by less than a quarter
MISFIT = 0.07  # in a correlation, beyond chance; about what a usual fit index allows
CHANCE_MISFIT = 1.5  # over n; by chance a residual's variance is up to 1 / n
CHANCE_MEANS, CHANCE_SPREADS = 4, 8  # multiples of sampling error that like items seldom reach
FEWEST_PAIRED = 10  # people, for the correlation of two items to count
MEANS_DIFFER = 0.02  # of an item's variance, beyond chance; less hardly lowers reliability
SPREADS_DIFFER = 0.7  # in log variance, beyond chance: a factor of two
NEAR_BOUND, OFTEN = 0.8, 0.005  # of the prior's reach, and of the draws


def useless(items: ItemDraws) -> np.ndarray:
    """True for each item whose score the data do not show to be tied to ability."""
    return np.quantile(of_items(items.thinned(200)).correlations, DOUBT, axis=0) < USELESS


def mostly_prior(draws: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """True for each item (last axis) whose posterior is nearly as wide as the prior."""
    return draws.std(axis=0) > MOSTLY_PRIOR * prior.std()


def one_factor_misfit(table: pd.DataFrame, loading: np.ndarray, error: np.ndarray) -> float | None:
    """By how much one factor misses the items' correlations, if that is enough to matter."""
    standard, seen = loading / np.hypot(loading, error), table.notna().to_numpy(dtype=float)
    pairs = np.triu(together := seen.T @ seen, 1) > FEWEST_PAIRED
    residuals = (table.corr().to_numpy() - np.outer(standard, standard))[pairs]
    excess = np.nansum(residuals**2 - CHANCE_MISFIT / together[pairs]) / max(pairs.sum(), 1)
    return float(excess**0.5) if excess >= MISFIT**2 else None


def items_differ(table: pd.DataFrame) -> bool:
    """Whether the items' means or spreads differ by more than the parallel model can overlook."""
    variances, answers = table.var(), table.count()
    between = table.mean().var() - CHANCE_MEANS * (variances / answers).mean()
    ratio = np.log(variances.max() / variances.min()) - CHANCE_SPREADS / np.sqrt(answers.min())
    return bool(between > MEANS_DIFFER * variances.mean() or ratio > SPREADS_DIFFER)


def near_bound(draws: np.ndarray) -> float | None:
    """The share of draws near the end of Okamoto's uniform prior, if that is enough to matter."""
    share = float((abs(draws) > NEAR_BOUND * UNIFORM_REACH).mean())
    return share if share > OFTEN else None
