"""Tables with a row for each answer: recognise one, and turn it into people by items."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from .limits import check_size
from .reading_log import ReadingLog
from .responses import chosen
from .values import texts_in
from .vocabulary import COUNT, ID, ITEM, NAME, RESPONSE, words

STANDARD = ("id", "item", "resp")  # the Item Response Warehouse's headings
# People and items lie within a table this narrow, or else have such headings or come first.
NARROW, FIRST = 6, 3
# Two columns of scores would share a pair of values this often by chance. If they next to never
# do, they are people and items. Chance does that about once in 3,000.
CHANCE_REPEATS = 8
# Every row of a long table names its person and its item, but for the odd slip.
FILLED = 0.9


def long_columns(
    cells: pd.DataFrame, long: Any, left_out: Sequence[str] = ()
) -> Sequence[Any] | None:
    """The person, item and score columns, or None for a table with a row for each person."""
    if long is False:
        return None
    if long is not None:
        if not isinstance(long, tuple | list) or len(long) != 3:
            raise InputError(
                f"long={long!r} must name the person, item and score columns, as in "
                f"long={STANDARD!r}. The columns are {listed(cells.columns)}."
            )
        return long
    by_lower_case = {name.lower(): name for name in cells.columns}
    if set(STANDARD) <= set(by_lower_case):
        return [by_lower_case[name] for name in STANDARD]
    if guess := _suspected(cells.drop(columns=list(left_out), errors="ignore")):
        raise InputError(
            f"This table seems to have a row for each answer, with people in {guess[0]!r}, items "
            f"in {guess[1]!r} and scores in {guess[2]!r}. If so, pass long={guess!r}. If each row "
            "is a person, pass long=False."
        )
    return None


def _suspected(cells: pd.DataFrame) -> tuple[str, str, str] | None:
    said = {name: words(name) for name in cells.columns}
    items = [name for name in said if ITEM.fullmatch(said[name])]
    people = [name for name in said if ID.fullmatch(said[name]) or NAME.fullmatch(said[name])]
    if len(said) < 3 or (len(said) == 3 and COUNT.fullmatch([*said.values()][-1])):
        return None  # too narrow, or the patterns of two items
    first = cells.columns if len(said) <= NARROW else cells.columns[:FIRST]
    candidates = dict.fromkeys([*people[:NARROW], *items[:NARROW], *first])
    # Two items that different people answered share no pair of values either, but have blanks.
    names = [n for n in candidates if (cells[n].notna() & (cells[n] != "")).mean() > FILLED]
    codes = {name: pd.factorize(cells[name], use_na_sentinel=False)[0] for name in names}
    distinct = {name: len(np.bincount(codes[name])) for name in names}
    recurring = [name for name in names if 1 < distinct[name] <= len(cells) / 1.5]
    for pair in combinations(recurring, 2):
        person, item = sorted(pair, key=lambda n: (n in items, n not in people, -distinct[n]))
        if (item in items and person in people) or _crossed(codes[person], codes[item]):
            after = max(map(list(said).index, pair)) + 1
            rest = [name for name in [*said][after:] + [*said][:after] if name not in pair]
            score = min(rest, key=lambda name: not RESPONSE.fullmatch(said[name]))
            return person, item, score
    return None


def _crossed(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two columns repeat a pair of values far less often than chance would have it."""

    def alike(codes: np.ndarray) -> float:
        counts = np.unique_counts(codes).counts.astype(float)
        return float((counts * (counts - 1) / 2).sum())

    rows, sizes = len(first), (first.max() + 1, second.max() + 1)
    if sizes[0] * sizes[1] < rows / 2:
        return False
    repeats = alike(first * sizes[1] + second)
    expected = alike(first) * alike(second) / (rows * (rows - 1) / 2)
    # A small table shows itself by having every pair once, with one column in sorted runs.
    in_runs = any((np.diff(codes) >= 0).all() for codes in (first, second))
    complete = not repeats and rows == sizes[0] * sizes[1] > 6 and in_runs
    return bool(complete or expected >= CHANCE_REPEATS * (1 + repeats))


def widened(cells: pd.DataFrame, columns: Sequence[Any], log: ReadingLog) -> pd.DataFrame:
    """People by items, each in order of first appearance. Several columns may name either."""
    person, item, score = (chosen("long", names, cells.columns) for names in columns)
    used = [*person, *item, *score]
    if len(set(used)) < len(used) or len(score) != 1 or not person or not item:
        raise InputError(f"long={columns!r} must name different columns, one of them for scores.")
    (rows, people), (at, items) = (pd.factorize(_labels(cells, names)) for names in (person, item))
    check_size("The table of people by items", len(people) * len(items))
    others = [name for name in cells.columns if name not in used]
    if (again := pd.Index(rows * len(items) + at).duplicated()).any():
        k = int(again.argmax())
        apart = [name for name in others if not cells.duplicated([*person, *item, name]).any()]
        fix = "Delete the rows that should not count."
        if apart:
            by = min(apart, key=lambda name: cells[name].nunique())
            fix = (
                f"They differ in {by!r}. Keep the rows of one {by!r}, or to count a person anew "
                f"for each, pass long={([*person, by], columns[1], columns[2])!r}."
            )
        raise InputError(
            f"Person {people[rows[k]]!r} has more than one answer to item {items[at[k]]!r}, as in "
            f"row {cells.index[k]}. {fix}"
        )
    log.tell(f"Read a row for each answer, with people labelled by {listed(person)}.")
    if others:
        log.remark(f"Set aside {listed(others, 30)}.")
    grid = np.full((len(people), len(items)), None, dtype=object)
    grid[rows, at] = cells[score[0]].to_numpy(dtype=object)
    return pd.DataFrame(grid, people.tolist(), items.tolist(), dtype=object)


def _labels(cells: pd.DataFrame, names: list[str]) -> np.ndarray:
    parts = [texts_in(cells[name]) for name in names]
    for name, texts in zip(names, parts, strict=True):
        if (blank := texts == "").any():
            raise InputError(
                f"Column {name!r} is blank in row {cells.index[blank.argmax()]}. Every answer "
                "needs a person and an item: fill it in, or delete the row."
            )
    return sum((" " + part for part in parts[1:]), start=parts[0])
