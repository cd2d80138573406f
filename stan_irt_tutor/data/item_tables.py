"""Read the tables that have a row for each item: answer keys and Q-matrices."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_dict_like, is_list_like

from ..errors import InputError, listed, suggestion
from .layout import without_titles
from .reading_log import ReadingLog
from .sheets import Sheet, Upload, read_sheet
from .values import MISSING_WORDS, cell_text, is_text, value_of, values_of
from .vocabulary import KEY, words

MAX_DIMENSIONS = 20


def read_key(source: Any, items: Sequence[str], set_aside: Sequence[str]) -> pd.Series:
    """The right option for each item, matched by name if the key has names."""
    if isinstance(source, str) and re.fullmatch(r"[\w ,]+", source) and not os.path.isfile(source):
        source = re.split(r"[ ,]+", source.strip()) if re.search("[ ,]", source) else list(source)
    table = _by_item("The key", source, items, set_aside, one_column=True)
    if table.shape[1] != 1:
        raise InputError(
            f"The key has the columns {listed(table.columns)}. It needs one column of right "
            "answers, beside an optional column of item names."
        )
    key = table.iloc[:, 0]
    if key.isna().any():
        raise InputError(f"The key is blank for {listed(key.index[key.isna()])}. Fill it in.")
    return key


def read_q(source: Any, items: Sequence[str], set_aside: Sequence[str] = ()) -> pd.DataFrame:
    """A Q-matrix of 0 and 1, with its rows in the order of `items`."""
    q = _by_item("The Q-matrix", q_from_lists(source), items, set_aside, one_column=False)
    for dimension, column in q.items():
        if (bad := column[column.notna() & ~column.isin([0, 1])]).size:
            raise InputError(
                f"The Q-matrix has {bad.iloc[0]!r} for item {bad.index[0]!r} under "
                f"{dimension!r}. Use 1 where the item measures the dimension, and otherwise 0."
            )
    if q.isna().any(axis=None) and (q == 0).any(axis=None):  # with no 0 at all, blank means 0
        raise InputError(
            f"The Q-matrix has blanks for {listed(q.index[q.isna().any(axis=1)])}. Put 0 or 1 "
            "there."
        )
    q = q.eq(1).astype(int)
    if q.columns.has_duplicates or q.shape[1] > MAX_DIMENSIONS:
        raise InputError(
            f"The Q-matrix has the columns {listed(q.columns)}. It needs one for each dimension, "
            f"at most {MAX_DIMENSIONS}, each with a name of its own."
        )
    if (empty := q.index[~q.any(axis=1)]).size:
        raise InputError(
            f"The Q-matrix row of {listed(empty)} is all 0. Give the item a dimension, or drop it."
        )
    if (empty := q.columns[~q.any()]).size:
        raise InputError(
            f"The Q-matrix column {listed(empty)} is all 0: no item measures it. Delete it."
        )
    return q


def _by_item(
    what: str, source: Any, items: Sequence[str], set_aside: Sequence[str], one_column: bool
) -> pd.DataFrame:
    table = _frame(what, source, [*items, *set_aside], one_column)
    # A key may name "None" or "-" as the right answer.
    table, _ = values_of(
        table.rename(columns=cell_text), spared=MISSING_WORDS - {""} if one_column else ()
    )
    if all(re.fullmatch(r"\d*", name) for name in table.columns):
        table.columns = [f"dim{k}" for k in range(1, table.shape[1] + 1)]
    names = pd.Index(map(cell_text, table.index))
    counted = any(list(names) == [str(k + start) for k in range(len(names))] for start in (0, 1))
    if counted and not set(items) <= set(names):
        if len(table) != len(items):
            raise InputError(
                f"{what} has no item names and {len(table)} rows, but the data have {len(items)} "
                "items. Give it a row for each item, or a first column of item names. If a column "
                "of the data is not an item, leave it out with drop= when reading."
            )
        return table.set_axis(list(items))
    if names.has_duplicates:
        raise InputError(f"{what} has more than one row for {listed(names[names.duplicated()])}.")
    absent = [item for item in items if item not in names]
    extra = [name for name in names if name not in items and name not in set_aside]
    if extra:
        raise InputError(
            f"{what} has a row for {listed(extra)}, but the data have no such item."
            + (suggestion(extra[0], absent) or " Correct the name, or delete the row.")
            + (f" It has no row for {listed(absent)}." if absent else "")
        )
    if absent:
        raise InputError(
            f"{what} has no row for {listed(absent)}. Add it, or pass drop={absent!r} when reading."
        )
    return table.set_axis(names).loc[list(items)]


def _names_first(table: pd.DataFrame, known: list[str]) -> pd.DataFrame:
    """Move a column of item names to the front. Names that are numbers could be anything."""
    named = table.isin([name for name in known if is_text(name) and len(name) > 1]).sum().to_numpy()
    return table.iloc[:, np.argsort(named <= len(table) / 2, kind="stable")]


def _frame(what: str, source: Any, known: list[str], one_column: bool) -> pd.DataFrame:
    """The source as a frame whose index has the item names, or else counts the rows."""
    if isinstance(source, str | os.PathLike | Upload):
        source = read_sheet(source, ReadingLog())
    if isinstance(source, Sheet):
        cells = without_titles(source.cells, ReadingLog()).replace("NA", "")  # R's blank
        across = cells.isin(known).sum(axis=1).max() > cells.isin(known).sum().max() + 1
        cells = _names_first(cells.T if across or len(cells) == 1 else cells, known)
        top = cells.iloc[0]
        if one_column:
            header = top.iloc[0] not in known and is_text(top.iloc[-1]) and len(top.iloc[-1]) > 1
        else:
            header = any(value_of(cell) not in (0, 1) and cell for cell in top.iloc[1:])
        names = list(top) if header else [""] * len(top)
        names = ["", *names[:-1]] if names[0] and not names[-1] else names  # R's write.table
        source = cells.iloc[int(header) :].set_axis(names, axis=1).reset_index(drop=True)
    try:
        mapping = isinstance(source, Mapping) and source.keys() & set(known)
        frame = pd.DataFrame.from_dict(source, orient="index") if mapping else pd.DataFrame(source)
    except TypeError, ValueError:
        raise InputError(f"{what} must be a file, a DataFrame, a dict or a list.") from None
    if frame.empty:
        raise InputError(f"{what} is empty.")
    if one_column and len(frame) == 1:
        frame = frame.T
    frame = _names_first(frame, known)
    if one_column and len(headed := [n for n in frame if KEY.fullmatch(words(n))]) == 1:
        frame = frame.loc[:, : headed[0]]  # after it may come marks or topics
    while frame.shape[1] > 1 and not frame.index.map(cell_text).isin(known).all():
        first = frame.iloc[:, 0].map(cell_text)
        flags = np.mean([value_of(cell) in (0, 1) or not cell or cell == "nan" for cell in first])
        if not one_column and flags > 0.5:
            break
        frame = frame.iloc[:, 1:].set_axis(first.tolist())
        if first.isin(known).any() and not first.str.isdecimal().all():
            break
    return frame


def q_from_lists(source: Any) -> Any:
    """A dict from each dimension to its items' names, as a table. Anything else is unchanged."""
    if not isinstance(source, Mapping) or not source:
        return source
    lists = {name: list(x) for name, x in source.items() if is_list_like(x) and not is_dict_like(x)}
    items = list(dict.fromkeys(item for members in lists.values() for item in members))
    if len(lists) < len(source) or not all(
        isinstance(x, str) and x not in ("0", "1") for x in items
    ):
        return source
    return pd.DataFrame(
        {name: pd.Index(items).isin(own) for name, own in lists.items()}, items, dtype=int
    )
