"""Item response and information functions. All arguments broadcast against each other."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

SCALE = 1.7
"""The constant that makes the logistic curve nearly the normal ogive."""


def probability(
    theta: ArrayLike, a: ArrayLike = 1, b: ArrayLike = 0, c: ArrayLike = 0, scale: float = SCALE
) -> np.ndarray:
    """The chance of a right answer: c + (1 - c) logistic(scale * a * (theta - b)).

    Examples
    --------
    >>> float(probability(theta=0.5, a=1.2, b=0.5, c=0.2).round(3))
    0.6
    """
    return with_guessing(scale * np.asarray(a) * (np.asarray(theta) - np.asarray(b)), c)


def information(
    theta: ArrayLike, a: ArrayLike = 1, b: ArrayLike = 0, c: ArrayLike = 0, scale: float = SCALE
) -> np.ndarray:
    """Fisher information about ability in one response.

    Examples
    --------
    >>> float(information(theta=0, a=1, b=0, scale=1))
    0.25
    """
    knows = probability(theta, a, b, 0, scale)
    right = np.maximum(probability(theta, a, b, c, scale), np.finfo(float).tiny)
    return (scale * np.asarray(a) * knows) ** 2 * (1 - knows) * (1 - np.asarray(c)) / right


def with_guessing(logit: ArrayLike, c: ArrayLike) -> np.ndarray:
    """The chance of a right answer, from the log odds of knowing it."""
    floor = np.asarray(c)
    return floor + (1 - floor) * expit(logit)


def log_probabilities(logit: np.ndarray, c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log chances of a right and of a wrong answer, accurate far into the tails."""
    knows = log_expit(logit)
    wrong = np.log1p(-c) + knows - logit
    return (np.log(c + (1 - c) * np.exp(knows)) if c.all() else knows), wrong
