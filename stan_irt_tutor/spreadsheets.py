"""A table as a CSV file or an Excel workbook in which every name stays text."""

import csv
import io
import re
from collections.abc import Iterator
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's own limits
_WIDEST = 40  # characters; one long cell must not push the other columns off the screen
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?)"
)
_CONVERTED = re.compile(
    "|".join(
        [
            r"[=+\-@].*",  # a formula
            r"(?![1-9]\d{0,10}$|0$)[$€£(]?[.,]?\d[\d.,:/ \-]*(e[+-]?\d+|%|\)|[ap]m)?",  # a number
            rf"(\d+[-/. ]*)?{_MONTH}[-/., ]*\d[\d\-/., ]*|\d+[-/. ]*{_MONTH}",  # a date
            r"true|false|#[a-z/0]+[!?]?",
        ]
    ),
    re.IGNORECASE | re.DOTALL,
)

type Cell = str | bool | int | float | None


def as_csv(table: pd.DataFrame) -> str:
    """CSV with a byte-order mark. Text that Excel would run or convert gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_STRINGS).writerows(
        [f"'{x}" if isinstance(x, str) and _CONVERTED.fullmatch(x.strip()) else x for x in row]
        for row in _rows(table)
    )
    return "\ufeff" + text.getvalue()


def as_workbook(table: pd.DataFrame, caption: str = "") -> bytes:
    """An .xlsx file with the table on its first sheet, and any caption on a second."""
    import xlsxwriter

    rows, content = list(_rows(table)), io.BytesIO()
    _check_size(rows)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, as_text = book.add_worksheet("Table"), book.add_format({"num_format": "@"})
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                _write_cell(sheet, down, across, cell, as_text)
        for across, column in enumerate(zip(*rows, strict=True)):
            longest = max((len(cell) for cell in column if isinstance(cell, str)), default=0)
            sheet.set_column(across, across, min(max(longest + 2, 10), _WIDEST))
        sheet.freeze_panes(table.columns.nlevels, table.index.nlevels)
        if caption:
            _write_cell(book.add_worksheet("Caption"), 0, 0, caption, as_text)
    return content.getvalue()


def _rows(table: pd.DataFrame) -> Iterator[list[Cell]]:
    """A heading row for each level of the columns, then each row's labels and values."""
    *upper, last = (table.columns.get_level_values(k) for k in range(table.columns.nlevels))
    for level in upper:
        yield [_cell(x) for x in (*[None] * (table.index.nlevels - 1), level.name, *level)]
    yield [_cell(x) for x in (*table.index.names, *last)]
    for label, *values in table.itertuples(name=None):
        labels = label if isinstance(table.index, pd.MultiIndex) else [label]
        yield [_cell(x) for x in (*labels, *values)]


def _cell(value: Any) -> Cell:
    if pd.isna(value) is True:
        return None
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    return value if isinstance(value, int | float) else str(value)


def _check_size(rows: list[list[Cell]]) -> None:
    """The library would cut whatever is too large, without a word."""
    longest = max((len(x) for row in rows for x in row if isinstance(x, str)), default=0)
    for what, size, most in [
        ("rows", len(rows), MOST_ROWS),
        ("columns", len(rows[0]), MOST_COLUMNS),
        ("characters in one cell", longest, MOST_CHARACTERS),
    ]:
        if size > most:
            raise InputError(
                f"This table has {size:,} {what}, and Excel holds {most:,}. Save it as .csv."
            )


def _write_cell(sheet: Any, down: int, across: int, cell: Cell, as_text: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(down, across, cell)
    elif isinstance(cell, Real) and isfinite(cell):
        sheet.write_number(down, across, cell)
    elif isinstance(cell, str) and cell.startswith("<r>"):  # else it would be taken for markup
        sheet.write_rich_string(down, across, cell[:1], as_text, cell[1:], as_text)
    elif cell is not None:
        sheet.write_string(down, across, str(cell), as_text)
