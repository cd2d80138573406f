"""How much data can be read. Each limit is checked before the work that it guards against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from ..errors import InputError
from .values import cell_text, is_text
from .vocabulary import COUNT, NOT_ITEM, PERHAPS_ID, words

# Reading takes seconds at these sizes, and fitting takes hours.
MAX_BYTES = 50_000_000
MAX_CELLS = 10_000_000
MAX_ITEMS = 1000
# A table with this many columns has too many items, whatever names and dates are among them.
MAX_COLUMNS = MAX_ITEMS + 50
# Titles and headers lie within this many rows of the top.
TOP_ROWS = 20


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. Analyse "
            "a random sample of the people."
        )


def check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has about {cells:,} cells, and the limit is {MAX_CELLS:,}. Analyse a random "
            "sample of the people, or delete stray cells far outside the table."
        )


def check_items(name: str, count: int, most: int = MAX_ITEMS) -> None:
    if count > most:
        raise InputError(
            f"{name} has too many items: the limit is {MAX_ITEMS:,}. If people and items are the "
            "wrong way round, pass transpose=True, or leave it out if you passed it. Otherwise "
            "choose some with items=."
        )


@dataclass(frozen=True)
class ItemLimit:
    """Refuses too many items from a table's first cells, so that the rest need not be read."""

    left_out: int | None = 0  # columns that the options name; None if they choose the items
    in_rows: bool = False

    def check(self, name: str, rows: Iterable[Sequence[Any]]) -> None:
        if self.left_out is None:
            return
        enough = 2 * MAX_COLUMNS + self.left_out
        if self.in_rows:
            lines = [row[:TOP_ROWS] for row in islice(rows, enough)]
        else:
            top = [row[:enough] for row in islice(rows, TOP_ROWS)]
            lines = list(zip_longest(*top, fillvalue=""))
        if len(lines) <= MAX_ITEMS:
            return
        columns = [texts for line in lines if (texts := [cell_text(c) for c in line if c != ""])]
        check_items(name, len(columns) - self.left_out, MAX_COLUMNS)
        items = [_is_surely_item(texts, k == 0) for k, texts in enumerate(columns)]
        check_items(name, sum(items) - self.left_out)

    def check_table(self, name: str, table: pd.DataFrame) -> None:
        corner = table.iloc[:TOP_ROWS, : 2 * MAX_COLUMNS + (self.left_out or 0)]
        self.check(name, [list(corner.columns), *corner.to_numpy(dtype=object).tolist()])


NO_LIMIT = ItemLimit(None)


def _is_surely_item(texts: list[str], is_first: bool) -> bool:
    """Whether a column's heading and first cells rule out a label, a record or a comment."""
    heading, *cells = texts
    if any(kind.fullmatch(words(heading)) for kind in (NOT_ITEM, PERHAPS_ID, COUNT)):
        return False
    may_label = is_first and len(set(cells)) > len(cells) / 2
    return not may_label and not any(len(cell) > 1 and is_text(cell) for cell in cells)
