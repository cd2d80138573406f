"""The 1PL, 2PL and 3PL: a logistic curve, which may have a floor."""

from typing import Any

import numpy as np

from .family import Family, Parameter

GUESSING = Parameter(
    "c",
    "guessing, c",
    prior=(2, 10),
    typical=(5, 17),
    when_vague="too few people found them hard enough to show their floor. Do not read those "
    "values as findings. Priors(c=0.25) fixes c, if you know the chance rate.",
)


class Logistic(Family):
    """P(right) = c + (1 - c) logistic(logit). A person knows the answer, or else may guess it."""

    has_fast_program = True

    def probability(self, category: int, logit: np.ndarray, **extras: Any) -> np.ndarray:
        c = extras.get("c", 0)
        largest = np.log(np.finfo(logit.dtype).max) - 10  # short of overflow in exp
        against = np.exp(np.minimum(-logit if category else logit, largest))
        against += 1
        unguessed = (1 - c) / against
        return unguessed + c if category and extras else unguessed


ONE_PARAMETER = Logistic(common_slope=True, constants={"c": 0.0})
TWO_PARAMETER = Logistic(constants={"c": 0.0})
THREE_PARAMETER = Logistic((GUESSING,), formula="c + (1 - c) {}", stan="c + (1 - c) .* {}")
