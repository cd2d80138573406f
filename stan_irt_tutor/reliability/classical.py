"""The formulas of classical test theory."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.reading import as_responses
from ..errors import InputError


def cronbach_alpha(data: Any) -> float:
    """Cronbach's alpha, from pairwise covariances if some answers are missing.

    It is NaN if some pair of items is never seen together, or if the total does not vary.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file.

    Examples
    --------
    >>> import stan_irt_tutor as tutor
    >>> round(tutor.cronbach_alpha(tutor.load_dataset("lsat6")), 3)
    0.295
    """
    table = as_responses(data).table
    if table.shape[1] < 2:
        raise InputError("Alpha compares items with each other, so it needs at least 2 of them.")
    return alpha_of(table.cov(min_periods=2))


def alpha_of(covariance: pd.DataFrame | np.ndarray) -> float:
    """Alpha from the items' covariance matrix, whose sum is the variance of the total."""
    matrix = np.asarray(covariance)
    count, total = len(matrix), matrix.sum()
    if count < 2 or not total > 1e-12 * matrix.trace():
        return np.nan
    return float(count / (count - 1) * (1 - matrix.trace() / total))


def length_needed(rho: ArrayLike, items: int, target: float) -> np.ndarray:
    """How many items like these give the reliability `target`, by Spearman and Brown's formula.

    Parameters
    ----------
    rho, items
        The test's reliability and its length now.
    target
        The reliability to reach.

    Examples
    --------
    >>> float(length_needed(rho=0.5, items=10, target=0.75))
    30.0
    """
    rho = np.asarray(rho)
    return items * target / (1 - target) * (1 - rho) / rho
