"""What every item family provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

SCALE = 1.7
"""The constant that makes the logistic curve nearly the normal ogive."""

_STEP = 1e-4  # of a central difference in the logit, whose error is then about 1e-9


@dataclass(frozen=True)
class Parameter:
    """A probability that each item has, beside its slope and its intercept."""

    name: str  # in Stan, in tables and in Priors
    title: str  # on a plot's axis
    prior: tuple[float, float]  # the shapes of its default beta prior
    typical: tuple[float, float]  # the shapes that `simulate` draws it from
    when_vague: str = "do not read those values as findings."  # advice, where it is mostly prior


@dataclass(frozen=True)
class Family(ABC):
    """How an answer depends on the logit, 1.7 (a . theta + d), and on any extra parameters.

    Attributes
    ----------
    extras
        The items' parameters other than `a` and `d`.
    common_slope
        Whether all items share one slope.
    constants
        Values that stand in for a richer family's parameters, so that posteriors look alike.
    formula
        The probability of a right answer for people to read, with {} for the logistic curve.
    stan
        The same as a Stan vector, with {} for the curve.
    """

    extras: tuple[Parameter, ...] = ()
    common_slope: bool = False
    constants: Mapping[str, float] = field(default_factory=dict)
    formula: str = "{}"
    stan: str = "{}"

    categories: ClassVar[int] = 2
    has_fast_program: ClassVar[bool] = False  # without one, its textbook program is sampled

    @abstractmethod
    def probability(self, category: int, logit: np.ndarray, **extras: Any) -> np.ndarray:
        """Of one category, in the logit's own precision, and accurate even where it is tiny."""

    def log_probability(self, category: int, logit: np.ndarray, **extras: Any) -> np.ndarray:
        return np.log(self.probability(category, logit, **extras))

    def information(self, logit: np.ndarray, **extras: Any) -> np.ndarray:
        """Fisher information about the logit: each category's slope squared, over its height."""
        total = np.zeros(())
        for category in range(self.categories):
            below, above = (
                self.probability(category, logit + s, **extras) for s in (-_STEP, _STEP)
            )
            total = total + (above - below) ** 2 / (above + below) / (2 * _STEP**2)
        return total

    def respond(self, logit: np.ndarray, uniform: np.ndarray, **extras: Any) -> np.ndarray:
        """The categories that these uniform random numbers fall in."""
        scores, at_least = np.zeros_like(uniform), np.zeros((), uniform.dtype)
        for category in range(self.categories - 1, 0, -1):
            at_least = at_least + self.probability(category, logit, **extras)
            scores += uniform < at_least
        return scores
