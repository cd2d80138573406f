"""The two reliabilities of Okamoto's model 2, in which an answer is right above a threshold."""

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.score_variance import of_threshold


def latent_reliability(s_E: ArrayLike, items: ArrayLike) -> np.ndarray:
    """Okamoto's coefficient, which describes the unseen continuous total."""
    return 1 / (1 + np.asarray(s_E) ** 2 / np.asarray(items))


def number_right_reliability(c: ArrayLike, s_E: ArrayLike, items: int) -> np.ndarray:
    """The reliability of the number-right score under Okamoto's model 2.

    Parameters
    ----------
    c, s_E
        The threshold, and the SD of the errors.
    items
        The length of the test.

    Examples
    --------
    >>> float(number_right_reliability(c=0, s_E=2, items=20).round(4))
    0.7462
    """
    return of_threshold(c, s_E, items).rho
