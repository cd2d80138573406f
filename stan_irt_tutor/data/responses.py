"""The table of responses that every fit starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..display import Part, Shown
from ..errors import InputError, listed, suggestion, whole_number
from .screening import Screening, background_columns, screen, warning_signs

if TYPE_CHECKING:
    from xarray import Dataset


def chosen(argument: str, names: Any, among: Iterable[str]) -> list[str]:
    """One column name or several, each of which must exist."""
    known = list(among)
    wanted = [str(name).strip() for name in ([names] if np.isscalar(names) else names)]
    for name in wanted:
        if name not in known:
            hint = suggestion(name, known) or f" The columns are {listed(known)}."
            raise InputError(f"{argument} names {name!r}, which is not a column.{hint}")
    return list(dict.fromkeys(wanted))


def _rows(persons: Any, labels: pd.Index) -> slice | np.ndarray:
    """The positions of the people that `Responses.select` was asked for."""
    if persons is None or isinstance(persons, int | np.integer):
        return slice(persons if persons is None else whole_number("persons", persons))
    given = pd.Series(persons)
    if not pd.api.types.is_bool_dtype(given):
        rows = labels.astype(str).get_indexer(given.astype(str))
        if (rows < 0).any():
            raise InputError(
                f"persons names {listed(given[rows < 0])}, but nobody has that label. The labels "
                f"start {listed(labels, 3)}."
            )
        return pd.unique(rows)
    if isinstance(persons, pd.Series):  # matched by label, in whatever order
        given = given.reindex(labels)
    if len(given) != len(labels) or given.isna().any():
        raise InputError(
            f"A mask needs True or False for each of the {len(labels):,} people. A Series is "
            "matched by its index; to match by position, pass its .to_numpy()."
        )
    return np.flatnonzero(given)


@dataclass(frozen=True)
class Reading:
    """What reading learnt that the scores no longer show. Every field is plain JSON data.

    Attributes
    ----------
    remarks
        What was guessed or set aside without being asked for, and any doubts.
    keyed
        Whether the scores come from marking chosen options against a key.
    rivals
        For each item where able people favour an option other than the key's, that option.
    accepted
        Items whose far-out values the user has declared real.
    """

    remarks: list[str] = field(default_factory=list)
    keyed: bool = False
    rivals: dict[str, str] = field(default_factory=dict)
    accepted: list[str] = field(default_factory=list)

    def then(self, later: "Reading") -> "Reading":
        """The record of data that were read a second time."""
        return Reading(
            list(dict.fromkeys(self.remarks + later.remarks)),
            self.keyed or later.keyed,
            self.rivals | later.rivals,
            list(dict.fromkeys(self.accepted + later.accepted)),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Shown):
    """People's scores on items.

    Attributes
    ----------
    table
        People by items, with NaN where a response is missing.
    name
        Where the data came from.
    notes
        What was read, and what was set aside.
    q
        The Q-matrix, items by dimensions, if the data came with one.
    truth
        For simulated data, the values that generated them.
    set_aside
        Columns that were left out. A Q-matrix may still have rows for them.
    reading
        What reading guessed or doubted, and whether it used a key.
    """

    table: pd.DataFrame
    name: str = "data"
    notes: tuple[str, ...] = ()
    q: pd.DataFrame | None = None
    truth: "Dataset | None" = None
    set_aside: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)

    @property
    def is_binary(self) -> bool:
        values = self.table.to_numpy()
        return bool(((values == 0) | (values == 1) | np.isnan(values)).all())

    def select(self, items: Sequence[str] | None = None, persons: Any = None) -> "Responses":
        """Keep only some items, or some people, or both.

        Parameters
        ----------
        items
            Their names.
        persons
            A number, for that many from the top; a list of labels; or a mask with True or False
            for each person, such as `data.table.count(axis=1) > 10`.
        """
        columns, rows = self.table.columns, _rows(persons, self.table.index)
        kept = list(columns) if items is None else chosen("items", items, columns)
        return replace(
            self,
            table=self.table[kept].iloc[rows],
            q=None if self.q is None else self.q.loc[kept],
            truth=self.truth and self.truth.sel(item=kept).isel(person=rows),
            set_aside=(*self.set_aside, *columns.difference(kept)),
        )

    def long(self) -> pd.DataFrame:
        """One row for each observed response, with `person` and `item` counted from 1."""
        values = self.table.to_numpy()
        person, item = np.nonzero(~np.isnan(values))
        y = values[person, item].astype(int if self.is_binary else float)
        return pd.DataFrame({"person": person + 1, "item": item + 1, "y": y})

    def stan_data(self) -> dict[str, Any]:
        """The data for a textbook program: `P`, `J`, `N`, `person`, `item` and `y`."""
        long, (people, items) = self.long(), self.table.shape
        return {"P": people, "J": items, "N": len(long)} | {c: long[c].to_numpy() for c in long}

    def screen(self) -> Screening:
        """Item statistics, and anything that deserves a look before fitting."""
        return screen(self.table, self.is_binary, self._warning_signs())

    def findings(self) -> list[str]:
        """All that reading and screening found, which every fit of these data shows."""
        return [*self.reading.remarks, *self._warning_signs()]

    def _warning_signs(self) -> list[str]:
        return warning_signs(self.table, self.reading.keyed, self.reading.rivals)

    def describe(self) -> str:
        """The name, the size and the share missing, in a line."""
        (people, items), missing = self.table.shape, int(self.table.isna().sum().sum())
        kind = "scored 0 or 1" if self.is_binary else "with continuous scores"
        gaps = f"{missing:,} of {people * items:,} responses" if missing else "no response"
        return f"{self.name}: {people:,} people x {items} items {kind}; {gaps} missing."

    def parts(self) -> list[Part]:
        head = self.table.iloc[:5, :12]
        head = head.astype("Int64").astype("string").fillna("") if self.is_binary else head
        items = f"Items: {listed(self.table.columns, 60)}."
        return [self.describe(), items, *self.notes, *background_columns(self.table), head]
