"""A reliability estimate, and all that follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.responses import Responses
from ..display import Part, Shown, Table, as_html
from ..engine.diagnostics import Diagnosis, diagnose
from ..errors import InputError, one_of
from ..irt.draws import ItemDraws
from ..irt.fit import IRTFit
from ..irt.modes import with_splits
from ..irt.precision import Components
from ..irt.tables import information_table
from . import wording
from .classical import alpha_of, length_needed

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree


def hpd(draws: np.ndarray) -> np.ndarray:
    """The shortest interval with 95% of the draws along the last axis, as a new last axis."""
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.hdi(draws, prob=0.95))


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Shown):
    """The result of `fit_reliability`.

    Attributes
    ----------
    idata
        An ArviZ DataTree. Its posterior has `rho`, the reliability of the total score, `sem`, its
        standard error of measurement, and the model's parameters. For right-wrong items with no
        guessing there is also `rho_latent`, for the unseen continuous total.
    """

    data: Responses
    model: str
    method: str
    idata: "DataTree"
    components: Components
    cutoff: float
    target: float
    fit: IRTFit | None = None
    source: IRTFit | None = None  # of the draws: `fit`, or its model with signed slopes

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
    def engine(self) -> str:
        return str(self.idata.attrs["engine"])

    @property
    def acceptance(self) -> Table:
        """For `method="metropolis"`, each unknown's proposal width and acceptance rate."""
        if self.method != "metropolis":
            raise InputError('Only method="metropolis" has proposals to accept.')
        return Table(self.idata["proposals"].to_dataset().to_dataframe())

    def probability_above(self, cutoff: float) -> float:
        """The posterior probability that `rho` exceeds a cut-off."""
        return float((self._draws("rho") > cutoff).mean())

    def items_needed(self, target: float | None = None) -> int:
        """How many items like these would reach a reliability: the posterior median, rounded up."""
        target = self.target if target is None else target
        if not 0 < target < 1:
            raise InputError(f"target={target!r} must be a reliability, between 0 and 1.")
        rho = max(np.median(self._draws("rho")), 1e-6)
        return int(np.ceil(length_needed(rho, self.data.table.shape[1], target)))

    def summary(self) -> Table:
        """Each coefficient's posterior mean and 95% HPD interval, and the score it describes."""
        rows = {}
        for name, score in wording.scores(self).items():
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
        draws = self.components.rho_if_dropped.reshape(-1, len(names))
        lower, upper = hpd(np.ascontiguousarray(draws.T)).T
        others = ~np.eye(len(names), dtype=bool)
        alphas = [alpha_of(self._covariance[kept][:, kept]) for kept in others]
        columns = {"rho": draws.mean(axis=0), "hpd_lower": lower, "hpd_upper": upper}
        table = Table(columns | {"change": columns["rho"] - self.rho, "alpha": alphas}, names)
        return table.captioned("The reliability of the total with each item dropped.")

    def along_scale(self, theta: ArrayLike | None = None) -> Table:
        """Reliability at each ability: I / (I + 1), where I is the test's information there."""
        posterior = self.idata["posterior"]
        if self.fit is None and "a" not in posterior:
            raise InputError(
                "Reliability along the scale needs an IRT fit, or the congeneric model for "
                "right-wrong items."
            )
        draws = (
            self.fit.item_draws
            if self.fit
            else ItemDraws.of(posterior["a"].to_numpy(), posterior["d"].to_numpy())
        )
        test = information_table(draws, self.data.table.columns, theta).iloc[:, :3]
        table = Table(test / (test + 1)).set_axis(["rho", "rho_lower", "rho_upper"], axis=1)
        return table.captioned("I / (I + 1), from the test's information I, with a 95% interval.")

    def of_abilities(self) -> Table:
        """For an IRT fit, the reliability of the estimated abilities, on each dimension."""
        if self.fit is None:
            raise InputError("Abilities come from an IRT fit: use fit_reliability(fit_irt(...)).")
        people = self.fit.persons().query("answered > 0")
        names = ["theta"] if self.fit.q is None else [f"theta_{name}" for name in self.fit.q]
        spread = people[names].var(ddof=0)
        error = (people[[f"{name}_sd" for name in names]] ** 2).mean().to_numpy()
        return Table({"reliability": spread / (spread + error)}).captioned(
            "Of the abilities in fit.persons(): their variance, over that plus their mean "
            "posterior variance."
        )

    def diagnose(self) -> Diagnosis:
        """Whether the chains can be trusted (`.ok`), and findings in plain words."""
        if self.fit and self.source is self.fit:
            return self.fit.diagnose()
        names = [str(name) for name in self.idata["posterior"].data_vars if name != "sem"]
        chains = with_splits(diagnose(self.idata, names), self.idata.attrs)
        if self.fit:  # its abilities and information are shown too, so its chains count
            own = self.fit.diagnose()
            problems = (*(f"In the IRT fit: {text}" for text in own.problems), *chains.problems)
            return replace(chains, problems=problems, notes=own.notes)
        return replace(
            chains, notes=(*chains.notes, *self.data.findings(), *wording.cautions(self))
        )

    def plot(self, kind: str = "posterior") -> "Figure":
        """Draw the "posterior" of each coefficient, or reliability along the "scale"."""
        from ..plots import reliability

        if one_of("kind", kind, ("posterior", "scale")) == "scale":
            return reliability.along_scale(self.along_scale(), self.rho)
        summary = self.summary()
        draws = pd.DataFrame({name: self._draws(name) for name in summary.index})
        return reliability.posterior(draws, summary, self.alpha)

    def parts(self) -> list[Part]:
        return [
            f"Reliability of {self.data.describe()}",
            self.summary(),
            *wording.account(self),
            *(self.of_abilities().parts() if self.fit else []),
            *([self.acceptance] if self.method == "metropolis" else []),
            *self.diagnose().parts(),
            *self.if_dropped().parts()[::-1],
        ]

    def _repr_html_(self) -> str:
        from ..plots.style import as_image

        *text, caption, dropped = self.parts()
        return (
            as_html(text)
            + as_image(self.plot(), "The posterior of reliability, beside alpha")
            + f"<details><summary>{caption}</summary>{as_html([dropped], None)}</details>"
        )
