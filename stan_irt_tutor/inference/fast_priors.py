"""The data through which both fast IRT programs learn the priors."""

from typing import Any

from ..models.model import Model
from ..models.priors import SIGNED_SLOPES


def fast_priors(model: Model, items: int) -> dict[str, Any]:
    priors, guessing = model.priors, bool(model.estimated)
    slopes = [SIGNED_SLOPES if model.signed else None, priors.a_gamma, priors.a]
    family = next(k for k, pair in enumerate(slopes) if pair)  # in the order of slopes_lpdf
    return {
        "C": items * guessing,
        "c_fixed": model.fixed.get("c", 0.0),
        "c_prior": priors.c if guessing else (1, 1),
        "paper": int(model.paper),
        "a_family": family,
        "a_prior": slopes[family],
        "on_b": int(priors.b is not None),
        "d_prior": priors.b or priors.d,
        "lkj": priors.lkj or 1,
    }
