"""An IRT model: an item family, a population and priors, checked against each other."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from ..data.item_tables import read_q
from ..data.responses import Responses
from ..errors import InputError
from .catalogue import MODELS, known
from .families.family import SCALE, Family, Parameter
from .items import ItemDraws
from .population import Population, check_identified
from .priors import PAPER_BOUND, PAPER_GUESSING, SIGNED_SLOPES, PaperPriors, Priors, as_priors


@dataclass(frozen=True, eq=False)
class Model:
    """What is to be fitted.

    Attributes
    ----------
    name
        The model's key in `MODELS`.
    priors
        All of its priors.
    q
        The Q-matrix, if it has several abilities.
    signed
        Whether slopes may be negative, under `SIGNED_SLOPES` in place of their prior.
    own_source
        The text of the user's program, if that was sampled. Its priors replace `priors`.
    """

    name: str
    priors: Priors
    q: pd.DataFrame | None = None
    signed: bool = False
    own_source: str | None = None

    @classmethod
    def for_data(
        cls, data: Responses, name: str, priors: Priors | str | None = None, q: Any = None
    ) -> Self:
        """The model that a user asked for, or an error if it cannot be fitted to these data."""
        model = cls(known(name), as_priors(priors).completed(known(name)))
        people, items = (int(data.table.notna().any(axis=axis).sum()) for axis in (1, 0))
        if min(people, items) < 2:
            raise InputError(
                "An IRT model needs answers from at least 2 people to at least 2 items, and "
                f"these data have {people} and {items}."
            )
        if not MODELS[model.name].several:
            if q is not None:
                raise InputError(
                    f'The {model.name} has one dimension and takes no q. Use "m2pl" or "m3pl".'
                )
            return model
        if (q := data.q if q is None else q) is None:
            raise InputError(
                f"The {model.name} needs q=, a table with a row for each item, a column for each "
                "dimension, and 1 where the item measures the dimension."
            )
        model = replace(model, q=read_q(q, list(data.table.columns), data.set_aside))
        check_identified(model.q, model.population.correlated)
        return model

    @property
    def family(self) -> Family:
        return MODELS[self.name].family

    @property
    def paper(self) -> bool:
        """Whether it has Liu and Cai's bounds and hierarchy."""
        return isinstance(self.priors, PaperPriors)

    @property
    def population(self) -> Population:
        return Population(self.q, False, PAPER_BOUND) if self.paper else Population(self.q)

    @property
    def fixed(self) -> dict[str, float]:
        """The item parameters that are set to one number."""
        given = {p.name: getattr(self.priors, p.name, None) for p in self.family.extras}
        return {**self.family.constants, **{n: x for n, x in given.items() if isinstance(x, float)}}

    @property
    def estimated(self) -> list[Parameter]:
        """The family's extra parameters that are not fixed."""
        return [parameter for parameter in self.family.extras if parameter.name not in self.fixed]

    def prior_quantiles(self, parameter: Parameter) -> np.ndarray:
        """Evenly spaced quantiles of an estimated extra parameter's prior."""
        shapes = getattr(self.priors, parameter.name, parameter.prior)
        top = betainc(*shapes, PAPER_GUESSING) if self.paper else 1.0
        return betaincinv(*shapes, top * (np.arange(2000) + 0.5) / 2000)

    def with_signed_slopes(self) -> Self:
        """The same model with slopes of either sign, less any prior that needs them positive."""
        priors = self.priors
        if self.paper and self.q is None:
            priors = Priors(c=priors.c if self.estimated else None)
        priors = replace(priors, b=None).completed(self.name)
        return replace(self, priors=priors, signed=True, own_source=None)

    def items(self, values: Mapping[Any, Any]) -> ItemDraws:
        """From arrays of `a`, `d`, any extras and `correlation`, whose draws may be in chains."""
        d = np.asarray(values["d"])
        flat, width = d.reshape(-1, d.shape[-1]), len(self.population.dimensions)
        a = np.reshape(np.asarray(values["a"]), (*flat.shape, width))
        correlation = np.asarray(values["correlation"]) if width > 1 else np.ones(len(flat))
        root = np.linalg.cholesky(correlation.reshape(-1, width, width))
        extras = {
            p.name: np.asarray(values[p.name]).reshape(flat.shape) for p in self.family.extras
        }
        return ItemDraws(self.family, a, flat, root, extras, self.population.bound)

    def formula(self, scale: float = SCALE) -> str:
        inner = "a (theta - b)" if self.q is None else "(a . theta + d)"
        curve = f"logistic({scale:g} {inner})" if scale != 1 else f"logistic({inner})"
        return f"P(right) = {self.family.formula.format(curve)}"

    def describe_priors(self) -> str:
        if self.own_source:
            return "those of your own program"
        if self.signed:
            return f"a ~ normal{SIGNED_SLOPES}; d ~ {self.priors.statements()['d']}"
        return self.priors.describe(self.name)
