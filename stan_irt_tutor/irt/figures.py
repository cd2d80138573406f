"""The plots of a fit: gather the numbers here, and draw them in `plots`."""

from typing import TYPE_CHECKING

import numpy as np

from ..curves import probability
from ..errors import InputError, one_of
from .notes import prior_guessing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .fit import IRTFit

KINDS = ("items", "curves", "information", "map", "guessing")


def plot(fit: "IRTFit", kind: str) -> "Figure":
    from ..plots import estimates

    kind, items = one_of("kind", kind, KINDS), fit.items()
    if kind == "items":
        names = ["a" if fit.q is None else "mdisc", "b"]
        if fit.problem.estimates_guessing:
            names.append("c")
        return estimates.intervals(items, names)
    if kind == "guessing":
        if not fit.problem.estimates_guessing:
            raise InputError(f"This {fit.model} does not estimate c, so there is nothing to draw.")
        return estimates.against_prior(items, "c", prior_guessing(fit))
    if kind == "information":
        return estimates.information(fit.information())
    if kind == "map":
        people = fit.persons()
        if fit.q is None:
            return estimates.person_item_map({"": (people["theta"], items["b"])})
        return estimates.person_item_map(
            {name: (people[f"theta_{name}"], items["b"][used == 1]) for name, used in fit.q.items()}
        )
    if fit.q is not None:
        raise InputError("Item curves need one dimension. See widgets.response_surface().")
    theta = np.linspace(-4, 4, 161)
    chances = probability(theta[:, None], items["a"], items["b"], items.get("c", 0))
    return estimates.curves(theta, chances, list(items.index))
