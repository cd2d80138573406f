"""Read responses from a file, a DataFrame or an array."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed, one_of
from . import scoring
from .item_tables import read_key
from .layout import ITEM_COLUMN, labelled_by, with_names, with_people, without_titles
from .relations import favoured_options
from .responses import Reading, Responses, chosen
from .sheets import Upload, cell_text, check_size, read_cells
from .values import shown, values_of

MAX_ITEMS = 1000


def read_responses(
    source: Any,
    *,
    items: Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    id_column: str | bool | None = None,
    missing: Any = None,
    key: Any = None,
    recode: Mapping[Any, Any] | None = None,
    reverse: str | Sequence[str] = (),
    accept: str | Sequence[str] = (),
    blank: str = "missing",
    scores: str = "auto",
    header: bool | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Responses:
    """Read a table with a row for each person and a column for each item.

    Parameters
    ----------
    source
        A CSV, TSV or Excel file, a DataFrame or an array.
    items, drop
        The columns to keep, or to leave out.
    id_column
        The column that labels people. An obvious one is found; False turns that off.
    missing
        One code or several, such as -9, that mean "no answer". Blank, `NA` and `.` always do.
        A dict, such as `{"q3": 55}`, gives codes for single items, alone or in the list.
    key
        The right options, if the cells hold the options chosen: a file, a dict, a Series, a list
        or a string such as "BDAC".
    recode
        Values to replace, such as `{1: 0, 2: 1}`.
    reverse
        Items whose scoring runs the other way. Items scored by a key cannot be reversed.
    accept
        Items whose far-out scores are real, and not typing slips or codes.
    blank
        "missing", or "wrong" to score a missing answer 0.
    scores
        "binary", "continuous", or "auto" to tell from the values.
    header
        Whether a file's first row has names. By default this is told from the values.
    transpose
        True if the rows are items.
    sheet, encoding, decimal
        The Excel sheet, the text encoding and the decimal mark, where the default is wrong.

    Raises
    ------
    InputError
        Where reading on would take a guess. The message names the option that settles it.

    Examples
    --------
    >>> read_responses([["A", "B"], ["A", "C"], ["D", None]], key="AC").table
       item1  item2
    0    1.0    0.0
    1    1.0    1.0
    2    0.0    NaN
    """
    blank = one_of("blank", blank, ("missing", "wrong"))
    scores = one_of("scores", scores, ("auto", "binary", "continuous"))
    decimal = decimal and one_of("decimal", decimal, (".", ","))
    notes: list[str] = []
    if isinstance(source, str | os.PathLike | Upload):
        name = source.name if isinstance(source, Upload) else Path(source).name
        cells = read_cells(source, notes, encoding, sheet)
        if transpose:
            cells = without_titles(cells, notes).T
            cells.iloc[0, 0] = ITEM_COLUMN.sub("id", cells.iloc[0, 0])  # it now heads the people
        table = with_names(cells, header, notes)
        numbered = True
    else:
        name, table, numbered = "data", _as_frame(source, transpose), False
    if (repeated := table.columns[table.columns.duplicated() & (table.columns != "")]).size:
        raise InputError(
            f"More than one column is called {listed(repeated.unique())}. Rename them in the "
            "source, so that items= and drop= can tell them apart."
        )
    rows = table.index
    wanted = [] if items is None else [str(item) for item in np.atleast_1d(items)]
    remarks = notes.copy()
    table = with_people(table, id_column, wanted, notes)
    remarks += [note for note in notes[len(remarks) :] if note != labelled_by(id_column)]
    if unlabelled := numbered and table.index.equals(rows):
        table = table.rename_axis("column" if transpose else "row")  # of the file, for messages

    kept = list(table.columns) if items is None else chosen("items", items, table.columns)
    dropped = chosen("drop", drop, table.columns)
    kept = [column for column in kept if column not in dropped]
    if left_out := [column for column in table.columns if column not in kept]:
        notes.append(f"Set aside, as asked: {listed(left_out)}.")
    if len(kept) > MAX_ITEMS:
        raise InputError(
            f"{name} has {len(kept):,} items, and the limit is {MAX_ITEMS:,}. If its rows are "
            "the items, pass transpose=True."
        )
    values = scoring.recoded(values_of(table[kept], decimal), missing, recode)
    if values.empty or values.isna().all(axis=None):
        raise InputError(
            f"{name} has no responses. It needs a row for each person and a column for each item."
        )
    empty = list(values.columns[values.isna().all()])

    earlier = source.reading if isinstance(source, Responses) and not transpose else Reading()
    rivals = {}
    if key is not None:
        named = [column for column in kept if column not in empty]
        try:
            right = read_key(key, kept, left_out)
        except InputError:
            if not empty:
                raise
            right = read_key(key, named, left_out + empty)
        options, values = values, scoring.by_key(values[named], right[named])
        rivals = {item: shown(x) for item, x in favoured_options(options, values).items()}
        notes.append("Scored against the key.")
    if empty:
        notes.append(f"Set aside {listed(empty)}, which nobody answered.")
        remarks.append(notes[-1])
    numbers = scoring.as_numbers(values.drop(columns=empty, errors="ignore"))
    scoring.check_no_total(numbers)
    accepted = chosen("accept", accept, numbers.columns)
    if scores == "binary" or (scores == "auto" and scoring.look_binary(numbers)):
        scoring.check_binary(numbers)
    else:
        scoring.check_belonging(numbers, missing, earlier.accepted + accepted)
    reading = earlier.then(Reading(remarks + _doubts(numbers), key is not None, rivals, accepted))
    numbers = _reversed(numbers, chosen("reverse", reverse, numbers.columns), reading, notes)
    if blank == "wrong":
        notes.append(f"Scored {numbers.isna().sum().sum():,} missing answers 0, as asked.")
        numbers = numbers.fillna(0)
    if unlabelled:
        numbers = numbers.reset_index(drop=True)
    read = Responses(
        numbers, name, (*notes, *_doubts(numbers)), set_aside=(*left_out, *empty), reading=reading
    )
    if isinstance(source, Responses) and not transpose:  # it keeps its name and its Q-matrix
        kept_items = source.select(list(numbers))
        return replace(kept_items, table=numbers, notes=source.notes + read.notes, reading=reading)
    return read


def as_responses(data: Any, scores: str = "auto") -> Responses:
    """Whatever a fit was given, as Responses."""
    if not isinstance(data, Responses):
        return read_responses(data, scores=scores)
    if scores == "binary":
        scoring.check_binary(data.table)
    return data


def _as_frame(source: Any, transpose: bool) -> pd.DataFrame:
    if isinstance(source, Responses):
        source = source.table
    if isinstance(source, Mapping):
        source = pd.DataFrame(source)
    if not isinstance(source, pd.DataFrame):
        array = source if isinstance(source, np.ndarray) else np.array(source, dtype=object)
        if array.ndim != 2:
            raise InputError(
                "Responses must be a file, a DataFrame, or a rectangular array of people by "
                f"items. This {type(source).__name__} has {array.ndim} dimensions."
            )
        check_size("The array", array.size)
        source = pd.DataFrame(array)
    check_size("The table", source.size)
    frame = source.T if transpose else source
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    index = frame.index if pd.api.types.is_integer_dtype(frame.index) else frame.index.map(str)
    if index.has_duplicates:
        raise InputError(
            f"The index has {listed(index[index.duplicated()].unique())} more than once. Each "
            "person needs a label of their own: use .reset_index(drop=True)."
        )
    names = ["" if unnamed else cell_text(name) for name in frame.columns]
    return pd.DataFrame(frame).set_axis(names, axis=1).set_axis(index.rename(None))


def _reversed(
    numbers: pd.DataFrame, items: list[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    if not items:
        return numbers
    if reading.keyed:
        hints = [
            f" On {item!r}, people who score higher tend to choose {reading.rivals[item]}."
            for item in items
            if item in reading.rivals
        ]
        raise InputError(
            f"reverse= names {listed(items)}, but these data are scored by a key, so reversing "
            f"would mark every wrong option right. Correct the key, or pass drop={items!r}."
            + "".join(hints)
        )
    ends = 1 if Responses(numbers).is_binary else numbers.min(axis=None) + numbers.max(axis=None)
    notes.append(f"Reversed {listed(items, 30)}: a score x became {ends:g} - x.")
    flipped = numbers.copy()
    flipped[items] = ends - numbers[items]
    return flipped


def _doubts(numbers: pd.DataFrame) -> list[str]:
    """Things that the values cannot settle, but that the user can at a glance."""
    if numbers.shape[1] > len(numbers):
        return ["There are more items than people. If the rows are items, pass transpose=True."]
    return []
