"""What a user should know about a fit's items, even when its chains are sound."""

from typing import TYPE_CHECKING

import numpy as np

from ..errors import listed
from .precision import number_right
from .problem import weak_dimensions

if TYPE_CHECKING:
    from .fit import IRTFit

# An item is named if it has one chance in four of correlating less than this with ability. Unlike a
# slope, that correlation has the same sampling error at every difficulty, and allows for guessing.
USELESS, DOUBT = 0.15, 0.25
MOSTLY_PRIOR = 0.75  # the data cut the prior's SD by less than a quarter


def prior_guessing(fit: "IRTFit") -> np.ndarray:
    """Evenly spaced quantiles of the prior on c."""
    from scipy.special import betainc, betaincinv

    shapes = fit.priors.c
    assert isinstance(shapes, tuple)
    top = betainc(*shapes, 0.5) if fit.problem.paper else 1.0
    return betaincinv(*shapes, top * (np.arange(2000) + 0.5) / 2000)


def useless_items(fit: "IRTFit") -> list[str]:
    """Items whose scores the data do not show to be tied to ability."""
    correlation = number_right(fit.item_draws.thinned(200)).correlations
    return list(fit.data.table.columns[np.quantile(correlation, DOUBT, axis=0) < USELESS])


def item_notes(fit: "IRTFit") -> list[str]:
    draws, names = fit.item_draws, fit.data.table.columns
    notes = fit.data.findings() + ([] if fit.q is None else weak_dimensions(fit.q))
    if useless := useless_items(fit):
        notes.append(
            f"May be useless: {listed(useless, 30)}. The data do not show that a right answer "
            "here goes with ability, so the slope is mostly prior and the difficulty means "
            "little. Slopes must be positive, so a reversed or miskeyed item looks like this "
            "too, as does one that is far too easy or too hard for these people."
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
