"""Stage 2 of reading: find the table among the cells, and give every column a name."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from .limits import NO_LIMIT, TOP_ROWS, ItemLimit, check_items, check_size
from .reading_log import ReadingLog
from .responses import Responses
from .sheets import Sheet, Upload, read_sheet
from .values import all_numeric, cell_text, is_text, numbers_in, texts_in, value_of
from .vocabulary import COUNT, ID, ITEM, KEY, words

# What a column holds is judged from this many rows, so that a long file takes no longer.
SAMPLE = 500
# Labels are at least this distinct. The rest allows for a slip, which is then refused by name.
DISTINCT = 0.9
# Ratings and options have at most this many values.
FEW_VALUES = 9
# Three right-wrong items give this many patterns.
FEWEST_PATTERNS = 8
# Names for a first column of labels that has none, with a header and without.
ROW_NAMES, FIRST_COLUMN = "row name", "first column"
# Answers run together: 0 and 1, or letters, or more digits than a score would have.
_DECIMAL = re.compile(r"[01]+\.[01]{1,2}|0\.0*1?0*|1\.0+")
_BITS_OR_LETTERS = re.compile(r"[01.*? -]{3,}|[A-F.*? -]{3,}|[a-f.*? -]{5,}")
_DIGITS = re.compile(r"[\d*? -]{5,}")


@dataclass(frozen=True)
class Table:
    """Named columns. A file's rows are labelled by their numbers in it."""

    name: str
    cells: pd.DataFrame
    positions: pd.Series | None = None  # of a file's rows, counted from 0 below the header
    key: Sheet | None = None


def find_table(
    source: Any,
    log: ReadingLog,
    *,
    header: bool | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    labelled: bool = True,
    limit: ItemLimit = NO_LIMIT,
) -> Table:
    """The table in a file or in memory.

    `labelled` is whether a nameless first column may label people.
    """
    if not isinstance(source, str | os.PathLike | Upload):
        cells = _as_frame(source, transpose)
        limit.check_table("The table", cells)
        return Table("data", _without_more_headers(_named(cells, labelled), log))

    found = read_sheet(source, log, encoding, sheet, replace(limit, in_rows=transpose))
    cells = without_titles(found.cells, log)
    if transpose:
        cells = cells.T
        if ITEM.fullmatch(words(cells.iloc[0, 0])):
            cells.iloc[0, 0] = "id"  # it now heads the people
    cells, header = _with_strings_split(cells, found.header if header is None else header, log)
    if cells.shape[1] == 1 and cells.iloc[:SAMPLE, 0].str.fullmatch(r"\D+\d{6,}").all():
        raise InputError(
            f"{found.name} has rows such as {cells.iloc[0, 0]!r}, in which nothing shows where the "
            "label ends and the answers begin. Put a space between them, as in S001 10110."
        )
    header = _has_header(cells) if header is None else header
    rows = cells.index.to_numpy()
    counted = rows - np.searchsorted(() if transpose else found.empty_lines, rows)
    positions = pd.Series(counted - counted[0] - header, rows)
    if header:
        cells = _below_header(cells)
    else:
        log.remark("The file has no header, so the items are named item1, item2, and so on.")
        cells = cells.set_axis([""] * cells.shape[1], axis=1)
    cells = _named(cells, labelled).rename_axis("column" if transpose else "row")
    return Table(found.name, _without_more_headers(cells, log), positions, found.key)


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
        source = pd.DataFrame(array, copy=False)
    check_size("The table", source.size)
    frame = source.T if transpose else source
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    index = frame.index if pd.api.types.is_integer_dtype(frame.index) else frame.index.map(str)
    names = ["" if unnamed else cell_text(name) for name in frame.columns]
    return pd.DataFrame(frame).set_axis(names, axis=1).set_axis(index.rename(None))


def without_titles(cells: pd.DataFrame, log: ReadingLog) -> pd.DataFrame:
    """Drop leading and trailing rows of prose that are much narrower than the table."""
    filled = cells.to_numpy().astype(bool)
    stray = 0.02 * len(cells) + (1 if len(cells) > 3 else 0)  # cells that do not make a column
    width = int((filled.sum(axis=0) > stray).sum())
    scores = {cell for cell, n in Counter(cells.to_numpy()[:SAMPLE].ravel()).items() if n > 1}

    def is_prose(row: int) -> bool:
        texts = list(cells.iloc[row][filled[row]])
        narrow = filled[row].nonzero()[0].max() + 1 < width - 1 or len(texts) == 1 < width
        lone_id = len(texts) == 1 and re.fullmatch(r"[\w-]+", texts[0]) and row >= first + 1
        return narrow and is_text(texts[0]) and not scores.intersection(texts) and not lone_id

    first, last = 0, len(cells) - 1
    while first < min(last, TOP_ROWS) and is_prose(first):
        first += 1
    while (
        last > max(first, len(cells) - TOP_ROWS)
        and is_prose(last)
        and _is_sentence(cells.iloc[last])
    ):
        last -= 1
    for row in [*range(first), *range(last + 1, len(cells))]:
        log.remark(f"Set aside row {cells.index[row]}: {' '.join(cells.iloc[row]).strip()[:60]!r}.")
    return cells.iloc[first : last + 1].loc[:, filled[first : last + 1].any(axis=0)]


def _is_sentence(row: pd.Series) -> bool:
    """Tell a footnote from a last person who has a name and no answers."""
    return bool(re.search(r"^#|[:：]|\S+ \S+ \S+ \S+|^\W", " ".join(row).strip()))


def _has_header(cells: pd.DataFrame) -> bool:
    """Whether the first row holds names. The first column may hold IDs, so it has no say."""
    sample = cells.iloc[:SAMPLE, min(1, cells.shape[1] - 1) :]
    top = [value_of(cell) for cell in sample.iloc[0] if cell]
    start = 2 if len(sample) > TOP_ROWS / 2 else 1  # a second header may repeat the first
    below = {value_of(cell) for cell in set(sample.iloc[start:].to_numpy().ravel())}
    foreign = [value not in below for value in top]
    if any(isinstance(value, str) for value in top) and np.mean(foreign) >= 0.5:
        return True
    # Items may be named 1, 2, 3, ... or A, B, C, ...
    order = [ord(v) if isinstance(v, str) and len(v) == 1 else v for v in top]
    if len(top) < 2 or any(isinstance(v, str) for v in order) or len(set(top)) < len(top):
        return False
    if {v for v in below if not isinstance(v, str) and v == v} <= {0, 1} and sum(foreign) > 1:
        return True
    if not (np.diff(np.array(order)) == 1).all() or top[0] not in (0, 1, 2, "A", "B"):
        return False
    if any(foreign) or len(top) < 3:
        return any(foreign)
    raise InputError(
        f"Row {cells.index[0]} ({listed(cells.iloc[0])}) could be item names or a person's "
        "answers. Say which with header=True or header=False."
    )


def _with_strings_split(
    cells: pd.DataFrame, header: bool | None, log: ReadingLog
) -> tuple[pd.DataFrame, bool | None]:
    """Give each answer of a string such as 10110 its own column. Also says if there is a header.

    The string stands alone, or after a label or two, or before a count of people.
    """
    is_pair = cells.shape[1] == 2 and cells.iloc[1:SAMPLE, 0].str.fullmatch("[01]{3,}").all()
    at = cells.shape[1] - 1 - bool(is_pair or COUNT.fullmatch(words(cells.iloc[0, -1])))
    if not 0 <= at <= 2 or len(cells) < 3:
        return cells, header
    strings, before = cells.iloc[:, at], list(cells.iloc[1:SAMPLE, 0])
    is_label = ID.fullmatch(words(cells.iloc[0, 0])) or is_text(before[0]) or is_serial(before)
    after_label = at == 0 or (at == 1 and is_label)

    def is_string(text: str) -> bool:
        fits = _BITS_OR_LETTERS.fullmatch(text) or (after_label and _DIGITS.fullmatch(text))
        return bool(fits) and not _DECIMAL.fullmatch(text)

    sample = [text for text in strings.iloc[1:SAMPLE] if text]
    if sum(map(is_string, sample)) <= len(sample) / 2:  # some may have a 9 for "no answer"
        return cells, header
    if header is None:
        top = strings.iloc[0]
        header = not is_string(top) and (is_text(top) or len(top) != len(sample[0]))
    body = strings.iloc[int(header) :]
    length = int(body[body != ""].str.len().mode().max())
    if (uneven := body[~body.str.len().isin([0, length])]).size:
        raise InputError(
            f"Row {uneven.index[0]} has the answers {uneven.iloc[0]!r}, but most rows have "
            f"{length}. Write a dot for each missing answer. If a spreadsheet has dropped leading "
            "zeros, read the original file."
        )
    check_items("A row", length)
    check_size("The table", length * len(body))
    names = [[f"item{k}" for k in range(1, length + 1)]] if header else []
    split = pd.DataFrame(names + [list(text.ljust(length)) for text in body], cells.index)
    log.tell(f"Split each string of answers into {length} items.")
    parts = [cells.iloc[:, :at], split.replace(" ", "").astype(object), cells.iloc[:, at + 1 :]]
    whole = pd.concat(parts, axis=1)
    return whole.set_axis(range(1, whole.shape[1] + 1), axis=1), header


def _below_header(cells: pd.DataFrame) -> pd.DataFrame:
    names, body = list(cells.iloc[0]), cells.iloc[1:]
    one_short = names[0] and not names[-1] and (body.iloc[:, -1] != "").mean() > 0.5
    if one_short and holds_labels(body):
        names = ["", *names[:-1]]  # R's write.table leaves out the name of the row names
    for k, name in enumerate(names[1:], 1):
        if not name:
            row = (body.iloc[:, k] != "").idxmax()
            raise InputError(
                f"Column {cells.columns[k]} has no name, but row {row} has "
                f"{body.iloc[:, k][row]!r} in it. Name the column, or mend that row."
            )
    return body.set_axis(_with_marks_named(names, body), axis=1)


def _with_marks_named(names: list[str], body: pd.DataFrame) -> list[str]:
    """Name each column that is headed only by the marks for the question on its left."""
    marks = [k for k, name in enumerate(names) if name and not is_text(name)]
    if len(marks) < 2 or not all(k > 1 and is_text(names[k - 1]) for k in marks):
        return names
    recur = len({names[k] for k in marks}) < len(marks)
    if not recur and not any(is_text(x) for k in marks for x in body.iloc[:SAMPLE, k - 1]):
        return names
    kind = {k: "Score" if value_of(names[k]) else "Not scored" for k in marks}
    return [f"{names[k - 1]} [{kind[k]}]" if k in kind else name for k, name in enumerate(names)]


def _named(cells: pd.DataFrame, labelled: bool) -> pd.DataFrame:
    """Name the columns that have no name."""
    names, first = list(cells.columns), []
    if labelled and names and not names[0]:
        if any(names) and cells.iloc[:SAMPLE, 0].nunique() > min(2, len(cells) - 1):
            first = [ROW_NAMES]
        elif holds_labels(cells):
            first = [FIRST_COLUMN]
    rest = [name or f"item{k}" for k, name in enumerate(names[len(first) :], 1)]
    return cells.set_axis(first + rest, axis=1)


def holds_labels(cells: pd.DataFrame, heading: str | None = None) -> bool:
    """Whether the first column's values show that it holds labels, not scores.

    Less will do for a column whose `heading`, such as "code", suggests as much.
    """
    sample = cells.iloc[:SAMPLE]
    at = list(cells.columns).index(heading) if heading else 0
    texts = [text for text in texts_in(sample.iloc[:, at]) if text]
    worded = [text for text in texts if is_text(text)]
    if heading and len(worded) >= len(texts) / 2:
        return len(set(texts)) >= len(texts) / 2
    if len(texts) < (1 if heading else 3) or len(set(texts)) < DISTINCT * len(texts):
        return False
    if not all(text.isdecimal() for text in texts):
        answers = set(texts_in(sample.iloc[:, at + 1 :]).ravel())
        are_answers = len(answers.intersection(texts)) > len(texts) / 2
        return worded == texts and min(map(len, texts)) > 1 and not are_answers
    own = pd.Series(texts).astype(float)
    if is_serial(texts) or (heading and own.is_unique and own.is_monotonic_increasing):
        return True
    others = numbers_in(sample.iloc[:, np.arange(sample.shape[1]) != at])
    if are_patterns(others.dropna(axis=1, how="all")):  # so it counts people
        return False
    is_apart = not others.min(axis=None) <= own.median() <= others.max(axis=None)
    if heading:
        return is_apart or is_serial(sorted(texts, key=float))
    return bool(is_apart and others.nunique().median() <= FEW_VALUES < len(texts))


def are_patterns(numbers: pd.DataFrame) -> bool:
    """People would repeat a pattern of answers long before they had shown half of them all."""
    possible = numbers.nunique().astype(float).prod()
    return len(numbers) >= max(FEWEST_PATTERNS, possible / 2) and not numbers.duplicated().any()


def is_serial(texts: list[str]) -> bool:
    """Whether whole numbers have leading zeros, or count up one by one."""
    if not all(text.isdecimal() for text in texts):
        return False
    padded = any(re.match(r"0\d", text) for text in texts)
    return padded or bool((np.diff([float(text) for text in texts]) == 1).all())


def _without_more_headers(cells: pd.DataFrame, log: ReadingLog) -> pd.DataFrame:
    """Drop the rows under the header that describe the columns, such as each question's text."""
    while len(cells) > 2 and not all_numeric(cells) and _is_heading(cells):
        texts = [text for text in texts_in(cells.iloc[0]) if text]
        log.remark(f"Set aside row {cells.index[0]}, a further header: {texts[-1][:60]!r}.")
        cells = cells.iloc[1:]
    return cells


def _is_heading(cells: pd.DataFrame) -> bool:
    """Whether the first row has varied text, mostly not found below, some of it over numbers."""
    top = texts_in(cells.iloc[0])
    texts = [text for text in top if text]
    if len(set(texts)) < max(2, len(top) / 2) or KEY.fullmatch(words(texts[0])):
        return False
    if np.mean([len(text) > 1 and is_text(text) for text in texts]) < DISTINCT:
        return False
    below = [set(texts_in(cells.iloc[1:SAMPLE, k])) for k in np.flatnonzero(top)]
    if np.mean([text in seen for text, seen in zip(texts, below, strict=True)]) > 0.25:
        return False
    # One more header may lie below, so a column of numbers may have one text.
    numeric = [
        sum(map(is_text, seen)) <= 1 and not all(map(is_text, seen - {""})) for seen in below
    ]
    return sum(numeric) > 1 or (any(numeric) and len(cells) > FEW_VALUES)
