"""A fitted IRT model: the one object through which users reach everything about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..curves import SCALE
from ..data.responses import Responses
from ..display import Part, Shown, Table
from ..engine.diagnostics import Diagnosis, diagnose
from ..engine.mixing import slowest
from ..files import PathLike
from . import export, figures, likelihood, predictive, report, storage, tables
from .abilities import draw_abilities
from .draws import ItemDraws
from .modes import with_splits
from .notes import item_notes
from .priors import Priors
from .problem import Problem
from .quadrature import Patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

CHECKED_ABILITIES = 100  # all are screened, and this many get the full, slower checks


@dataclass(frozen=True, eq=False, repr=False)
class IRTFit(Shown):
    """The result of `fit_irt`.

    Attributes
    ----------
    idata
        An ArviZ DataTree. Its posterior has `a`, `b`, `c` and `d` over `item`, on the 1.7 scale.
        With several abilities `a` is also over `dimension`, and there are `mdisc` and
        `correlation`.
    """

    problem: Problem
    idata: "DataTree"
    sampled_theta: np.ndarray | None  # draw, person, dimension; None if integrated out

    @property
    def data(self) -> Responses:
        return self.problem.data

    @property
    def model(self) -> str:
        return self.problem.model

    @property
    def priors(self) -> Priors:
        return self.problem.priors

    @property
    def q(self) -> pd.DataFrame | None:
        return self.problem.q

    @property
    def engine(self) -> str:
        return str(self.idata.attrs["engine"])

    @property
    def item_draws(self) -> ItemDraws:
        return ItemDraws.from_posterior(self.idata["posterior"].dataset, self.priors.bound)

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns.of(self.data.table)

    @cached_property
    def theta(self) -> np.ndarray:
        """Draws of ability, by draw (all chains in turn), person and dimension."""
        if self.sampled_theta is not None:
            return self.sampled_theta
        return draw_abilities(self.patterns, self.item_draws, int(self.idata.attrs["seed"]))

    def items(self, scale: float = SCALE) -> Table:
        """Each item's parameters with 95% intervals. `scale=1` matches programs with no 1.7."""
        return tables.item_table(self, scale)

    def persons(self) -> Table:
        """Each person's number right, and ability with its SD and 95% interval."""
        return tables.person_table(self)

    def correlations(self) -> Table:
        """The correlations between dimensions, with 95% intervals."""
        return tables.correlation_table(self)

    def information(self, theta: ArrayLike | None = None) -> Table:
        """Test information, the standard error and each item's information, along ability."""
        return tables.information_table(self.item_draws, self.data.table.columns, theta)

    def diagnose(self) -> Diagnosis:
        """Whether the chains can be trusted (`.ok`), and findings in plain words."""
        return self._diagnosis

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        chains = with_splits(diagnose(self._with_slowest_abilities()), self.idata.attrs)
        return replace(chains, notes=(*chains.notes, *item_notes(self)))

    def _with_slowest_abilities(self) -> "DataTree":
        """`idata`, with the sampled abilities that are likeliest to fail the checks."""
        if self.sampled_theta is None:
            return self.idata
        tree, people = self.idata.copy(), self.data.table.index
        names = people if self.q is None else [f"{p}, {k}" for p in people for k in self.q.columns]
        sizes = tree["posterior"].sizes
        theta = self.sampled_theta.reshape(sizes["chain"], sizes["draw"], -1)
        worst = slowest(theta.transpose(2, 0, 1), CHECKED_ABILITIES)
        posterior = tree["posterior"].to_dataset()
        posterior["theta"] = (("chain", "draw", "ability"), theta[..., worst])
        tree["posterior"] = posterior.assign_coords(ability=[str(names[k]) for k in worst])
        return tree

    @cached_property
    def for_reliability(self) -> "IRTFit":
        """The fit from which the total's reliability follows. See `fit_reliability`."""
        from .fitting import with_signed_slopes

        return with_signed_slopes(self)

    def loo(self, unit: str = "response") -> Table:
        """PSIS-LOO and WAIC for each response, or for each person. See `compare`."""
        return likelihood.pointwise(self, unit)

    def predictive_check(self, replicates: int = 500, seed: int = 0) -> predictive.PredictiveCheck:
        """Compare the data with replicates from the model: scores, items and pairs of items."""
        return predictive.check(self, replicates, seed)

    def plot(self, kind: str = "items") -> "Figure":
        """Draw "items", "curves", "information", "map" (people and items) or "guessing"."""
        return figures.plot(self, kind)

    def to_arviz(self, theta: bool = False, log_lik: bool = False) -> "DataTree":
        """`idata` with its large extras: abilities, and each response's log-likelihood."""
        return likelihood.with_extras(self, theta, log_lik)

    def export(self, folder: PathLike) -> Path:
        """Write the textbook program, its data and a script that needs only cmdstanpy."""
        return export.write_folder(self, folder)

    def report(self, path: PathLike) -> Path:
        """Write one self-contained HTML page about the fit."""
        return report.write(self, path)

    def save(self, path: PathLike) -> Path:
        """Write the fit and its data to a netCDF file, for `load_fit`."""
        return storage.write(path, self.problem, self.idata, self.sampled_theta)

    def parts(self) -> list[Part]:
        sizes, items = self.idata["posterior"].sizes, self.items()
        shown = items if self.q is None else items.filter(regex=r"(?<!_lower)(?<!_upper)$")
        return [
            f"{self.model.upper()} fitted to {self.data.describe()}",
            shown.drop(columns=["d", "d_lower", "d_upper"]) if self.q is None else shown,
            items.attrs["caption"]
            if self.q is None
            else f"Posterior medians, on the 1.7 scale: {tables.formula(self)}.",
            *([self.correlations()] if self.q is not None and not self.problem.paper else []),
            f"Priors: {self.priors.describe(self.model)}.",
            f"{sizes['chain']} chains of {sizes['draw']:,} draws on the {self.engine} engine.",
            *self.diagnose().parts(),
        ]


def load_fit(path: PathLike) -> IRTFit:
    """Read a fit that `IRTFit.save` wrote. It can do all that a new one can."""
    return IRTFit(*storage.read(path))
