"""One item's curves, for the lessons. All arguments broadcast against each other."""

import numpy as np
from numpy.typing import ArrayLike

from .families.family import SCALE
from .families.logistic import THREE_PARAMETER


def probability(
    theta: ArrayLike, a: ArrayLike = 1, b: ArrayLike = 0, c: ArrayLike = 0, scale: float = SCALE
) -> np.ndarray:
    """The chance of a right answer: c + (1 - c) logistic(scale * a * (theta - b)).

    Parameters
    ----------
    theta
        Ability.
    a, b, c
        The item's discrimination, difficulty and guessing.
    scale
        1.7, or 1 for parameters from a program that has no such constant.

    Examples
    --------
    >>> float(probability(theta=0.5, a=1.2, b=0.5, c=0.2).round(3))
    0.6
    """
    return THREE_PARAMETER.probability(1, _logit(theta, a, b, scale), c=np.asarray(c))


def information(
    theta: ArrayLike, a: ArrayLike = 1, b: ArrayLike = 0, c: ArrayLike = 0, scale: float = SCALE
) -> np.ndarray:
    """Fisher information about ability in one response.

    Parameters
    ----------
    theta
        Ability.
    a, b, c
        The item's discrimination, difficulty and guessing.
    scale
        1.7, or 1 for parameters from a program that has no such constant.

    Examples
    --------
    >>> float(information(theta=0, a=1, b=0, scale=1).round(6))
    0.25
    """
    about_logit = THREE_PARAMETER.information(_logit(theta, a, b, scale), c=np.asarray(c))
    return (scale * np.asarray(a)) ** 2 * about_logit


def _logit(theta: ArrayLike, a: ArrayLike, b: ArrayLike, scale: float) -> np.ndarray:
    return scale * np.asarray(a, float) * (np.asarray(theta) - np.asarray(b))
