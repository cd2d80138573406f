"""A reliability estimate, and all that follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from xarray import DataTree

from ..analysis.score_variance import hpd
from ..display import Part, Table, as_html
from ..engine.tree import arrays_of
from ..errors import InputError, one_of
from ..models.reliability import ReliabilityModel
from ..reliability.classical import alpha_of, length_needed
from . import report, storage
from .diagnosis import Diagnosis, about_scores, in_words
from .export import Bundle
from .fit import Fit
from .irt_fit import IRTFit
from .reliability_export import irt_bundle, own_bundle
from .tables import information_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def checked_reliability(argument: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 < value < 1):
        raise InputError(f"{argument}={value!r} must be a reliability, between 0 and 1.")
    return float(value)


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Fit):
    """The result of `fit_reliability`.

    Attributes
    ----------
    data
        The responses.
    idata
        An ArviZ DataTree. Its posterior has `rho`, the reliability of the total score, `sem`, its
        standard error of measurement, and the model's parameters. For right-wrong items with no
        guessing there is also `rho_latent`, for the unseen continuous total.
    definition
        The model, and its priors.
    cutoff, target
        As given to `fit_reliability`.
    fit
        The IRT fit that it came from, if any.
    """

    definition: ReliabilityModel
    cutoff: float
    target: float
    fit: IRTFit | None = None

    @property
    def model(self) -> str:
        """The model's name."""
        return self.definition.name

    @property
    def method(self) -> str:
        """How it was sampled: "nuts" or "metropolis"."""
        return "metropolis" if "proposals" in self.idata.children else "nuts"

    def _draws(self, name: str) -> np.ndarray:
        return self.idata["posterior"][name].to_numpy().ravel()

    @cached_property
    def _covariance(self) -> np.ndarray:
        return self.data.table.cov(min_periods=2).to_numpy()

    @property
    def alpha(self) -> float:
        """Cronbach's alpha, or NaN if it is unavailable."""
        return alpha_of(self._covariance)

    @property
    def rho(self) -> float:
        """The posterior mean of the total score's reliability."""
        return float(self._draws("rho").mean())

    @property
    def sem(self) -> float:
        """The posterior mean of the total's standard error of measurement, in its own points."""
        return float(self._draws("sem").mean())

    @property
    def acceptance(self) -> Table:
        """For `method="metropolis"`, each unknown's proposal width and acceptance rate."""
        if self.method != "metropolis":
            raise InputError('Only method="metropolis" has proposals to accept.')
        return Table(self.idata["proposals"].to_dataset().to_dataframe())

    def probability_above(self, cutoff: float) -> float:
        """The posterior probability that `rho` exceeds a cut-off.

        Parameters
        ----------
        cutoff
            A reliability, such as 0.8.
        """
        return float((self._draws("rho") > cutoff).mean())

    def items_needed(self, target: float | None = None) -> int:
        """How many items like these would reach a reliability: the posterior median, rounded up.

        Parameters
        ----------
        target
            That reliability. By default, the one given to `fit_reliability`.
        """
        target = self.target if target is None else checked_reliability("target", target)
        rho = max(np.median(self._draws("rho")), 1e-6)
        return int(np.ceil(length_needed(rho, self.data.table.shape[1], target)))

    def summary(self) -> Table:
        """Each coefficient's posterior mean and 95% HPD interval, and the score it describes."""
        scores = {"rho": "the number-right score" if self.data.is_binary else "the total score"}
        if "rho_latent" in self.idata["posterior"]:
            scores["rho_latent"] = "the unseen continuous total"
        rows = {}
        for name, score in scores.items():
            draws = self._draws(name)
            lower, upper = hpd(draws)
            rows[name] = {
                "describes": score,
                "mean": draws.mean(),
                "hpd_lower": lower,
                "hpd_upper": upper,
                f"P(> {self.cutoff:g})": (draws > self.cutoff).mean(),
            }
        return Table(list(rows.values()), list(rows))

    def if_dropped(self) -> Table:
        """The reliability of the total without each item."""
        names = self.data.table.columns.rename("item")
        draws = self.idata["if_dropped"]["rho"].to_numpy().reshape(-1, len(names))
        lower, upper = hpd(np.ascontiguousarray(draws.T)).T
        others = ~np.eye(len(names), dtype=bool)
        alphas = [alpha_of(self._covariance[kept][:, kept]) for kept in others]
        columns = {"rho": draws.mean(axis=0), "hpd_lower": lower, "hpd_upper": upper}
        table = Table(columns | {"change": columns["rho"] - self.rho, "alpha": alphas}, names)
        return table.captioned("The reliability of the total with each item dropped.")

    def along_scale(self, theta: ArrayLike | None = None) -> Table:
        """Reliability at each ability: I / (I + 1), where I is the test's information there.

        Parameters
        ----------
        theta
            The abilities. By default, from -4 to 4.
        """
        if self.definition.irt is None:
            raise InputError(
                "Reliability along the scale needs an IRT fit, or the congeneric model for "
                "right-wrong items."
            )
        draws = (
            self.fit.item_draws if self.fit else self.definition.irt.items(arrays_of(self.idata))
        )
        test = information_table(draws, self.data.table.columns, theta).iloc[:, :3]
        table = Table(test / (test + 1)).set_axis(["rho", "rho_lower", "rho_upper"], axis=1)
        return table.captioned("I / (I + 1), from the test's information I, with a 95% interval.")

    def of_abilities(self) -> Table:
        """For an IRT fit, the reliability of the estimated abilities, on each dimension."""
        if self.fit is None:
            raise InputError("Abilities come from an IRT fit: use fit_reliability(fit_irt(...)).")
        people = self.fit.persons().query("answered > 0")
        names = self.fit.definition.population.labels("theta")
        spread = people[names].var(ddof=0)
        error = (people[[f"{name}_sd" for name in names]] ** 2).mean().to_numpy()
        return Table({"reliability": spread / (spread + error)}).captioned(
            "Of the abilities in fit.persons(): their variance, over that plus their mean "
            "posterior variance."
        )

    def plot(self, kind: str = "posterior", *, ax: "Axes | None" = None) -> "Figure":
        """Draw the result.

        Parameters
        ----------
        kind
            The "posterior" of each coefficient, or reliability along the "scale".
        ax
            Where to draw.
        """
        from ..plots import reliability

        if one_of("kind", kind, ("posterior", "scale")) == "scale":
            return reliability.along_scale(self.along_scale(), self.rho, ax)
        summary = self.summary()
        draws = pd.DataFrame({name: self._draws(name) for name in summary.index})
        return reliability.posterior(draws, summary, self.alpha, ax)

    def parts(self) -> list[Part]:
        return [
            f"Reliability of {self.data.describe()}",
            *self._results(),
            f"{self._meaning()} {self._run}",
            *self.diagnose().parts(),
            *self.if_dropped().parts()[::-1],
        ]

    def _repr_html_(self) -> str:
        *text, caption, dropped = self.parts()
        return as_html(text) + self._picture() + report.folded(str(caption), dropped)

    def _picture(self) -> str:
        return report.image(self.plot(), "The posterior of reliability, beside alpha")

    def _results(self) -> list[Part]:
        alpha = f"Cronbach's alpha is {self.alpha:.3f}."
        if np.isnan(self.alpha):
            alpha = (
                "Cronbach's alpha is unavailable: some items were never answered together, or the "
                "total does not vary."
            )
        elif self.alpha < 0:
            alpha += " It is negative because the items' covariances sum below 0, as when some are "
            alpha += "reversed."
        figures = (
            f"{alpha} The standard error of measurement is {self.sem:.3g} points. A reliability of "
            f"{self.target:g} takes about {self.items_needed():,} items like these "
            f"{self.data.table.shape[1]}."
        )
        abilities = self.of_abilities().parts() if self.fit else []
        proposals = [self.acceptance] if self.method == "metropolis" else []
        return [self.summary(), figures, *abilities, *proposals]

    def _meaning(self) -> str:
        table = self.data.table
        meaning = "rho is the variance of the true total, over that plus the error variance."
        if table.isna().any(axis=None):
            meaning += (
                " It describes a complete test, and assumes that answers are missing at random."
            )
        if not self.data.is_binary and (table.fillna(0) % 1 == 0).all(axis=None):
            meaning += " Ratings and whole-number marks are treated as continuous."
        return f"{meaning} {self.definition.description}"

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        if self.fit is None:
            return super()._diagnosis
        of_fit, irt = self.fit.diagnose(), self.definition.irt
        if not (irt and irt.signed):
            return of_fit
        # The first fit's abilities and information are shown too, so its chains also count.
        own = in_words(self._checks)
        problems = (*(f"In the IRT fit: {text}" for text in of_fit.problems), *own.problems)
        return replace(own, problems=problems, notes=of_fit.notes)

    def _anonymous(self) -> Self:
        return replace(super()._anonymous(), fit=self.fit and self.fit._anonymous())

    @property
    def _title(self) -> str:
        return "Reliability"

    def _notes(self) -> list[str]:
        return list(about_scores(self.definition, arrays_of(self.idata), self.data.table))

    def _sections(self, people: bool) -> dict[str, list[str]]:
        return {
            "Reliability": [report.text(*self._results()), self._picture()],
            "Items": [report.text(*self.if_dropped().parts())],
            "Methods": [report.text(f"{self._meaning()} {report.sampling(self.idata)}")],
        }

    def _exported(self) -> Bundle:
        if irt := self.definition.irt:
            return irt_bundle(irt, self.data, self.idata)
        return own_bundle(self.definition, self.data, self.idata)

    def _stored(self) -> tuple[DataTree, dict[str, Any]]:
        goals = {"cutoff": self.cutoff, "target": self.target}
        about = {"kind": "reliability", "model": self.model} | goals
        if not (self.fit and self.definition.irt):
            return self.idata, about
        tree = self.idata.copy()
        tree["fit"] = self.fit.idata.copy()
        models = {"model": self.definition.irt, "fit": self.fit.definition}
        return tree, about | {key: storage.described(model) for key, model in models.items()}
