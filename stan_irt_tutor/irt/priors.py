"""The priors on item parameters."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..errors import InputError, one_of

PAPER_BOUND = 3.0  # on ability, either way, and on discrimination


@dataclass(frozen=True)
class Priors:
    """Priors on the 1.7 scale. Ability is always standard normal, which fixes the scale.

    Attributes
    ----------
    a
        The mean and SD of log discrimination.
    b
        The mean and SD of difficulty, in the models with one dimension.
    c
        The two shapes of a beta prior on guessing, or one number at which to fix it.
    d
        The mean and SD of the intercept, in the models with several dimensions.
    lkj
        The LKJ shape for the correlations: 1 is flat, and more favours small ones.

    Examples
    --------
    >>> Priors(c=0.25).describe("3pl")
    'theta ~ normal(0, 1); a ~ lognormal(-0.2, 0.6); b ~ normal(0, 2); c = 0.25'
    """

    a: tuple[float, float] = (-0.2, 0.6)
    b: tuple[float, float] = (0, 2)
    c: tuple[float, float] | float = (2, 10)
    d: tuple[float, float] = (0, 2)
    lkj: float = 2

    def __post_init__(self) -> None:
        for name in "abcd":
            value = getattr(self, name)
            if name == "c" and isinstance(value, Real):
                valid, needed = 0 <= float(value) < 1, "at least 0 and below 1"
            else:
                pair = np.shape(value) == (2,) and all(isinstance(x, Real) for x in value)
                valid = pair and np.isfinite(value).all() and min(value[name != "c" :]) > 0
                needed = "two positive shapes" if name == "c" else "a mean and a positive SD"
            if not valid:
                raise InputError(f"Priors({name}={value!r}) must be {needed}.")
            plain = tuple(map(float, value)) if np.ndim(value) else float(value)
            object.__setattr__(self, name, plain)
        if not (isinstance(self.lkj, Real) and 0 < self.lkj < np.inf):
            raise InputError(f"Priors(lkj={self.lkj!r}) must be a positive number.")

    @property
    def bound(self) -> float:
        """How far from 0 an ability may lie."""
        return np.inf

    def statements(self) -> dict[str, str]:
        """Each prior as the right-hand side of a Stan `~` statement."""
        families = {"a": "lognormal", "b": "normal", "c": "beta", "d": "normal"}
        pairs = {name: getattr(self, name) for name in families}
        return {
            name: f"{families[name]}({pair[0]:.12g}, {pair[1]:.12g})"
            for name, pair in pairs.items()
            if isinstance(pair, tuple)
        } | {"L": f"lkj_corr_cholesky({self.lkj:.12g})"}

    def describe(self, model: str) -> str:
        """The priors that a model uses, in one line."""
        stated, several = self.statements(), model.startswith("m")
        parts = [
            "theta ~ normal(0, 1)",
            *(f"{n} ~ {stated[n]}" for n in ("ad" if several else "ab")),
        ]
        if model.endswith("3pl"):
            parts.append(f"c ~ {stated['c']}" if "c" in stated else f"c = {self.c:g}")
        if several:
            parts.append(f"correlations ~ LKJ({self.lkj:g})")
        return "; ".join(parts)


@dataclass(frozen=True)
class PaperPriors(Priors):
    """Liu and Cai's bounds and hierarchy, which `priors="paper"` selects."""

    a: tuple[float, float] = (0, 0.5)
    c: tuple[float, float] | float = (2, 5)

    @property
    def bound(self) -> float:
        return PAPER_BOUND

    def describe(self, model: str) -> str:
        slopes = {"1pl": "a = 1", "2pl": "a ~ lognormal(0, s_a) in [0, 3], s_a ~ half-Cauchy(0, 5)"}
        if model.startswith("m"):
            items = "a ~ lognormal(0, 0.5) in [0, 3]; d ~ normal(0, 2); uncorrelated dimensions"
        else:
            items = slopes.get(model, slopes["2pl"]) + (
                "; b ~ normal(m_b, s_b), m_b ~ Cauchy(0, 5), s_b ~ half-Cauchy(0, 5)"
            )
        guessing = "; c ~ beta(2, 5) in [0, 0.5]" if model.endswith("3pl") else ""
        return f"Liu and Cai's: theta ~ normal(0, 1) in [-3, 3]; {items}{guessing}"


def as_priors(priors: Priors | str | None) -> Priors:
    if isinstance(priors, Priors):
        return priors
    name = one_of("priors", priors or "default", ("default", "paper"))
    return PaperPriors() if name == "paper" else Priors()
