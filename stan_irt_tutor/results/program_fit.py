"""A fit of the user's own program, where that is not one of the library's models."""

from dataclasses import dataclass
from html import escape
from typing import Any, NoReturn

import numpy as np
from xarray import DataTree

from ..analysis import likelihood
from ..display import Part, Table
from ..engine.tree import arrays_of
from ..errors import InputError, whole_number
from ..inference.own_program import Meaning
from ..models.items import evenly
from ..models.model import Model
from ..models.textbook import textbook_data
from . import report, storage, tables
from .export import Bundle
from .fit import Fit
from .predictive_check import PredictiveCheck, against_replicates

_NEED_THE_MODEL = ("items", "persons", "correlations", "information", "plot", "theta", "item_draws")


@dataclass(frozen=True, eq=False, repr=False)
class ProgramFit(Fit):
    """The result of `fit_irt(program=)` for a program that is another model than the one named.

    Nothing here is worked out from the named model. LOO comes from the program's `log_lik`, and
    the predictive check from its `y_rep`.

    Attributes
    ----------
    data
        The responses.
    idata
        An ArviZ DataTree with the program's variables, over `item` and `person` where their
        sizes are `J` and `P`.
    named
        The model that was named, with the program's text.
    meaning
        Why the program is not that model, and anything wrong with its `log_lik`.
    """

    named: Model
    meaning: Meaning

    @property
    def model(self) -> str:
        """What `compare` calls it."""
        return "own program"

    def summary(self) -> Table:
        """The medians and 95% intervals of every variable that has a value for each item."""
        posterior = self.idata["posterior"]
        columns: dict[str, np.ndarray] = {}
        for name, draws in arrays_of(self.idata).items():
            if posterior[name].dims[2:] == ("item",):
                columns |= tables.with_interval(name, draws.reshape(-1, draws.shape[-1]))
        table = Table(columns, self.data.table.columns.rename("item"))
        return table.captioned("Posterior medians and 95% intervals, as your program defines them.")

    def loo(self, unit: str = "response") -> Table:
        """PSIS-LOO and WAIC for each response, from the program's `log_lik`. See `compare`.

        Parameters
        ----------
        unit
            Only "response" can be left out.
        """
        if fault := self.meaning.log_lik_fault:
            raise InputError(
                f"This program cannot be compared, because {fault}. In `generated quantities`, "
                "set log_lik[n] to the log probability of y[n], just as the model gives it."
            )
        draws = self.idata["log_likelihood"]["log_lik"].to_numpy()
        log_lik = draws.reshape(-1, draws.shape[-1]).T
        if (unit := tables.checked_unit(unit, log_lik.shape[1])) != "response":
            self._refuse('unit="person"')
        index = tables.response_index(self.data.table)
        return tables.loo_table(likelihood.criteria(log_lik), index, unit, log_lik.shape[1])

    def predictive_check(self, replicates: int = 500) -> PredictiveCheck:
        """Compare the data with the program's `y_rep`: scores, items and pairs of items.

        Parameters
        ----------
        replicates
            How many of its draws to use, from 100 to 10,000.
        """
        if "posterior_predictive" not in self.idata.children:
            raise InputError(
                "A predictive check needs replicates. In `generated quantities`, declare "
                "`array[N] int y_rep`, and draw y_rep[n] from the model's distribution for y[n]."
            )
        draws, table = self.idata["posterior_predictive"]["y_rep"].to_numpy(), self.data.table
        draws = draws.reshape(-1, draws.shape[-1])
        used = draws[evenly(len(draws), whole_number("replicates", replicates, 100, 10_000))]
        seen = table.notna().to_numpy()
        place = seen.cumsum().reshape(seen.shape) - 1  # a missing cell is masked out later
        return against_replicates(table, (y[place].astype(np.float32) for y in used), len(used))

    def to_arviz(self) -> DataTree:
        """`idata`, which already has the abilities and any `log_lik`."""
        return self.idata.copy()

    def __getattr__(self, name: str) -> Any:
        if name not in _NEED_THE_MODEL:
            raise AttributeError(f"A fit of your own program has no {name!r}.")
        self._refuse(f"`{name}`")

    def _refuse(self, what: str) -> NoReturn:
        raise InputError(
            f"{what} is worked out from the {self.named.name}, and your program is another model: "
            f"{self.meaning.mismatch}. Its draws are in fit.idata, and fit.summary() has the "
            "items'. For anything else, add it to `generated quantities`."
        )

    def parts(self) -> list[Part]:
        opening = (
            f"Your program, fitted to {self.data.describe()} It is not the "
            f"{self.named.name.upper()}: {self.meaning.mismatch}."
        )
        summary = [] if (table := self.summary()).empty else table.parts()
        return [opening, *summary, self._run, *self.diagnose().parts()]

    @property
    def _title(self) -> str:
        return "Your program's"

    def _notes(self) -> list[str]:
        fault = self.meaning.log_lik_fault
        return [f"It cannot be compared with other fits, because {fault}."] if fault else []

    def _stored(self) -> tuple[DataTree, dict[str, Any]]:
        about = {"model": storage.described(self.named), "meaning": vars(self.meaning)}
        return self.idata, {"kind": "program"} | about

    def _exported(self) -> Bundle:
        model, data = self.named, self.data
        source, dimensions = str(model.own_source), model.population.dimensions
        return Bundle("It is your own.", source, textbook_data(model, data), data, dimensions)

    def _sections(self, people: bool) -> dict[str, list[str]]:
        sections = {"Items": [report.text(*self.summary().parts())]}
        if "posterior_predictive" in self.idata.children:
            sections["Predictive checks"] = self.predictive_check()._section()
        program = f"<pre>{escape(str(self.named.own_source))}</pre>"
        return sections | {"Methods": [report.text(report.sampling(self.idata)), program]}
