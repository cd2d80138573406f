"""What a user should know about a fit's items, even when its chains are sound."""

from typing import TYPE_CHECKING

import numpy as np

from ..data.screening import warning_signs
from ..errors import listed
from .problem import weak_dimensions

if TYPE_CHECKING:
    from .fit import IRTFit

FLAT_SLOPE = 0.2  # on the 1.7 scale; an item-ability correlation of about 0.2
MOSTLY_PRIOR = 0.75  # the data cut the prior's SD by less than a quarter


def prior_guessing(fit: "IRTFit") -> np.ndarray:
    """Evenly spaced quantiles of the prior on c."""
    from scipy.special import betainc, betaincinv

    shapes = fit.priors.c
    assert isinstance(shapes, tuple)
    top = betainc(*shapes, 0.5) if fit.problem.paper else 1.0
    return betaincinv(*shapes, top * (np.arange(2000) + 0.5) / 2000)


def item_notes(fit: "IRTFit") -> list[str]:
    draws, names = fit.item_draws, fit.data.table.columns
    notes = warning_signs(fit.data.table) + ([] if fit.q is None else weak_dimensions(fit.q))
    if (flat := names[np.median(np.linalg.norm(draws.a, axis=2), axis=0) < FLAT_SLOPE]).size:
        notes.append(
            f"The slope of {listed(flat)} is piled up near 0. The model allows only positive "
            "slopes, so a reversed, miskeyed or useless item looks like this, and its difficulty "
            "means little. Check the item, then reverse or drop it."
        )
    if fit.problem.estimates_guessing:
        vague = names[draws.c.std(axis=0) > MOSTLY_PRIOR * prior_guessing(fit).std()]
        if vague.size:
            notes.append(
                f"c is mostly prior for {vague.size} of {names.size} items ({listed(vague, 4)}): "
                "too few people found them hard enough to show their floor. Do not read those "
                "values as findings. Priors(c=0.25) fixes c, if you know the chance rate."
            )
    return notes
