"""The priors on item parameters."""

from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from ..errors import InputError, one_of
from .catalogue import MODELS, known

PAPER_BOUND = 3.0  # on ability, either way, and on discrimination
PAPER_GUESSING = 0.5  # the paper's upper bound on c
SIGNED_SLOPES = (0, 1.5)  # the mean and SD of the normal prior on slopes that may be negative
# docs/methods.md has the study behind these.
DEFAULTS: dict[str, Any] = {"a_gamma": (2, 2), "d": (0, 2), "lkj": 2}
_IN_PLACE_OF = {"a": "a_gamma", "b": "d"}

type Pair = tuple[float, float]


@dataclass(frozen=True)
class Priors:
    """Priors on the 1.7 scale. Ability is always standard normal, which fixes the scale.

    Name only the priors that you want to change. One that the model does not have is refused.

    Attributes
    ----------
    a
        The mean and SD of log discrimination: a lognormal prior, in place of the gamma.
    b
        The mean and SD of difficulty, in place of the prior on `d`. For one dimension only. It
        pushes up the slopes of items that are weak and very easy or very hard.
    c
        The two shapes of a beta prior on guessing, or one number at which to fix it.
    d
        The mean and SD of the intercept, which with one dimension is `-a * b`.
    lkj
        The LKJ shape for the correlations: 1 is flat, and more favours small ones.
    a_gamma
        The shape and rate of a gamma prior on discrimination.

    Examples
    --------
    >>> Priors(c=0.25).describe("3pl")
    'theta ~ normal(0, 1); a ~ gamma(2, 2); d ~ normal(0, 2); c = 0.25'
    """

    a: Pair | None = None
    b: Pair | None = None
    c: Pair | float | None = None
    d: Pair | None = None
    lkj: float | None = None
    a_gamma: Pair | None = None

    def __post_init__(self) -> None:
        for name, value in self.given.items():
            object.__setattr__(self, name, _checked(name, value))
        for one, other in _IN_PLACE_OF.items():
            if {one, other} <= self.given.keys():
                raise InputError(
                    f"Priors takes {one}= or {other}=, not both: each replaces the other."
                )

    @property
    def given(self) -> dict[str, Any]:
        """The priors that are set."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}

    def completed(self, model: str) -> Self:
        """Every prior that a model has, with the defaults for those that are not set.

        Parameters
        ----------
        model
            A model's name, such as "3pl".
        """
        has = names_for(model)
        if foreign := [name for name in self.given if name not in has]:
            raise InputError(
                f"Priors({foreign[0]}=) does not apply to the {model}, which takes "
                f"{', '.join(f'{name}=' for name in has)}. Leave it out, or change the model."
            )
        settled = {_IN_PLACE_OF.get(name, name) for name in self.given}
        defaults: dict[str, Any] = DEFAULTS | {
            p.name: p.prior for p in MODELS[known(model)].family.extras
        }
        return replace(self, **{n: x for n, x in defaults.items() if n in has and n not in settled})

    def statements(self) -> dict[str, str]:
        """The right-hand side of a Stan `~` statement, for each variable whose prior is set."""
        return {
            variable: f"{family}({', '.join(f'{x:.12g}' for x in np.ravel(value))})"
            for name, (variable, family) in _STAN.items()
            if (value := getattr(self, name)) is not None and (name != "c" or np.ndim(value))
        }

    def describe(self, model: str) -> str:
        """The priors that a model uses, in one line.

        Parameters
        ----------
        model
            A model's name, such as "3pl".
        """
        whole = self.completed(model)
        stated = whole.statements()
        parts = ["theta ~ normal(0, 1)", *(f"{n} ~ {stated[n]}" for n in "abdc" if n in stated)]
        others = (p for p in MODELS[known(model)].family.extras if p.name not in _STAN)
        parts += [f"{parameter.name} ~ beta{parameter.prior}" for parameter in others]
        if isinstance(whole.c, float):
            parts.append(f"c = {whole.c:g}")
        if whole.lkj:
            parts.append(f"correlations ~ LKJ({whole.lkj:g})")
        return "; ".join(parts)


_STAN = {
    "a": ("a", "lognormal"),
    "a_gamma": ("a", "gamma"),
    "b": ("b", "normal"),
    "c": ("c", "beta"),
    "d": ("d", "normal"),
    "lkj": ("L", "lkj_corr_cholesky"),
}


def names_for(model: str) -> list[str]:
    """The arguments of `Priors` that apply to a model."""
    family, several = MODELS[known(model)]
    extras = [parameter.name for parameter in family.extras if parameter.name in _STAN]
    return ["a", "a_gamma", "d", "lkj" if several else "b", *extras]


def _checked(name: str, value: Any) -> Pair | float:
    """One prior's numbers as plain floats."""
    numbers = list(value) if isinstance(value, tuple | list | np.ndarray) else [value]
    if not all(isinstance(x, Real) and np.isfinite(float(x)) for x in numbers):
        numbers = []
    match name, [float(x) for x in numbers]:
        case "lkj", [shape] if shape > 0:
            return shape
        case "c", [fixed] if 0 <= fixed < 1:
            return fixed
        case "c" | "a_gamma", [first, second] if min(first, second) > 0:
            return first, second
        case "a" | "b" | "d", [mean, sd] if sd > 0:
            return mean, sd
    needed = {
        "lkj": "a positive number",
        "c": "two positive shapes, or one number that is at least 0 and below 1",
        "a_gamma": "a positive shape and a positive rate",
    }.get(name, "a mean and a positive SD")
    raise InputError(f"Priors({name}={value!r}) must be {needed}.")


@dataclass(frozen=True)
class PaperPriors(Priors):
    """Liu and Cai's bounds and hierarchy, which `priors="paper"` selects."""

    a: Pair | None = (0, 0.5)
    c: Pair | float | None = (2, 5)
    d: Pair | None = (0, 2)

    def completed(self, model: str) -> Self:
        return self

    def describe(self, model: str) -> str:
        family, several = MODELS[known(model)]
        pooled = "a ~ lognormal(0, s_a) in [0, 3], s_a ~ half-Cauchy(0, 5)"
        if several:
            items = "a ~ lognormal(0, 0.5) in [0, 3]; d ~ normal(0, 2); uncorrelated dimensions"
        else:
            items = "a = 1" if family.common_slope else pooled
            items += "; b ~ normal(m_b, s_b), m_b ~ Cauchy(0, 5), s_b ~ half-Cauchy(0, 5)"
        guessing = "; c ~ beta(2, 5) in [0, 0.5]" if family.extras else ""
        return f"Liu and Cai's: theta ~ normal(0, 1) in [-3, 3]; {items}{guessing}"


def as_priors(priors: Priors | str | None) -> Priors:
    if isinstance(priors, Priors):
        return priors
    name = one_of("priors", priors or "default", ("default", "paper"))
    return PaperPriors() if name == "paper" else Priors()
