"""What every fit can do: be diagnosed, saved, exported and reported."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from xarray import DataTree

from ..data.responses import Reading, Responses
from ..display import Shown
from ..files import PathLike
from ..inference.chain_checks import ChainChecks, check_chains
from ..inference.sampling import Sampled
from . import export, report, storage
from .diagnosis import Diagnosis, in_words
from .export import Bundle


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown, ABC):
    """Data, and draws from a model of them.

    Attributes
    ----------
    data
        The responses.
    idata
        The draws, as an ArviZ DataTree.
    """

    data: Responses
    idata: DataTree

    @classmethod
    def _of(cls, data: Responses, sampled: Sampled, *rest: Any) -> Self:
        """A fit that need not check its chains again."""
        fit = cls(data, sampled.tree, *rest)
        vars(fit)["_checks"] = sampled.checks
        return fit

    @property
    def engine(self) -> str:
        """What drew the samples: "cmdstan", "embedded", or "numpy" for Okamoto's algorithms."""
        return str(self.idata.attrs["engine"])

    def diagnose(self) -> Diagnosis:
        """Whether the chains can be trusted (`.ok`), and findings in plain words."""
        return self._diagnosis

    def save(self, path: PathLike) -> Path:
        """Write the fit with its data, for `load_fit`.

        Parameters
        ----------
        path
            A file name that ends in ".nc". The file holds every person's label and answers.
        """
        return storage.write(path, storage.Stored(self.data, *self._stored()))

    def export(self, folder: PathLike) -> Path:
        """Write the model's Stan program, its data and a script that needs only cmdstanpy.

        Parameters
        ----------
        folder
            Where to write them. No file there is replaced by a different one.
        """
        return export.write(folder, self._exported(), self.idata)

    def report(self, path: PathLike, people: bool = True) -> Path:
        """Write one self-contained HTML page about the fit.

        Parameters
        ----------
        path
            A file name that ends in ".html".
        people
            False leaves out each person's results, and every label that could name someone.
        """
        return report.write(path, lambda: self._page(people))

    def _page(self, people: bool = True) -> str:
        shown = self if people else self._anonymous()
        trust = [report.text(*shown.diagnose().parts())]
        data = shown.data
        sections = {
            "Can the results be trusted?": trust,
            "Data": [report.text(data.describe(), *data.notes, *data.screen().table.parts())],
        }
        for heading, parts in self._sections(people).items():
            sections[heading] = sections.get(heading, []) + parts
        sections["Methods"].append(
            report.text(f"Software versions: {self.idata.attrs['versions']}.")
        )
        return report.page(f"{self._title} analysis of {data.name}", sections)

    def _anonymous(self) -> Self:
        """The same fit with people numbered, and without what reading quoted from the file."""
        numbers, tree = pd.RangeIndex(1, len(self.data.table) + 1), self.idata.copy()
        for name, group in self.idata.children.items():
            if "person" in group.coords:
                tree[name] = group.to_dataset().assign_coords(person=numbers)
        reading = Reading(keyed=self.data.reading.keyed, rivals=self.data.reading.rivals)
        table = self.data.table.set_axis(numbers)
        return replace(
            self, data=replace(self.data, table=table, notes=(), reading=reading), idata=tree
        )

    @cached_property
    def _checks(self) -> ChainChecks:
        return check_chains(self.idata)

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return in_words(self._checks, [*self.data.findings(), *self._notes()])

    @property
    def _run(self) -> str:
        """How the draws were made, in a sentence."""
        sizes = self.idata["posterior"].sizes
        by_hand = "proposals" in self.idata.children
        how = "by Metropolis-within-Gibbs in NumPy" if by_hand else f"on the {self.engine} engine"
        return f"{sizes['chain']} chains of {sizes['draw']:,} draws {how}."

    @property
    @abstractmethod
    def _title(self) -> str:
        """The kind of analysis, such as "2PL"."""

    @abstractmethod
    def _notes(self) -> list[str]:
        """What to know about the model, even if the chains are sound."""

    @abstractmethod
    def _sections(self, people: bool) -> dict[str, list[str]]:
        """The report's HTML, by heading. One heading is "Methods"."""

    @abstractmethod
    def _exported(self) -> Bundle: ...

    @abstractmethod
    def _stored(self) -> tuple[DataTree, dict[str, Any]]:
        """The tree to save, and a description from which `load_fit` can rebuild the rest."""
