"""Find the table in a grid of cells: titles above it, its header, and its ID column."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from .responses import chosen
from .sheets import cell_text
from .values import is_text, value_of

_WHO = "person|student|pupil|subject|participant|respondent|examinee|candidate|case|user|first|last"
_ID_NAME = re.compile(
    rf"(({_WHO})[ _.-]?)?(id|name|no\.?|nr|number|code)|{_WHO}|.*[ _.-]id|id[ _.-].*|rownames?|"
    r"index|e-?mail|unnamed: 0|学号|考号|编号|姓名|(学籍|受験|出席)?番号|氏名|名前|",
    re.IGNORECASE,
)
ITEM_COLUMN = re.compile(r"^(items?|questions?)$", re.IGNORECASE)
_SUMMARY_ROW = re.compile(
    r"(totals?|sum|mean|average|(answer )?key|合计|合計|平均):?", re.IGNORECASE
)


def without_titles(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop leading and trailing rows of prose that are much narrower than the table."""
    filled = (cells != "").to_numpy()
    stray = 0.02 * len(cells) + (1 if len(cells) > 3 else 0)  # cells that do not make a column
    width = int((filled.sum(axis=0) > stray).sum())
    scores = {cell for cell, n in Counter(cells.to_numpy()[:500].ravel()).items() if n > 1}

    def is_prose(row: int) -> bool:
        texts = list(cells.iloc[row][filled[row]])
        narrow = filled[row].nonzero()[0].max() + 1 < width - 1 or len(texts) == 1 < width
        lone_id = len(texts) == 1 and re.fullmatch(r"[\w-]+", texts[0]) and row >= first + 1
        return narrow and is_text(texts[0]) and not scores.intersection(texts) and not lone_id

    first, last = 0, len(cells) - 1
    while first < min(last, 20) and is_prose(first):
        first += 1
    while last > max(first, len(cells) - 20) and is_prose(last) and _is_sentence(cells.iloc[last]):
        last -= 1
    for row in [*range(first), *range(last + 1, len(cells))]:
        notes.append(
            f"Set aside row {cells.index[row]}: {' '.join(cells.iloc[row]).strip()[:60]!r}."
        )
    return cells.iloc[first : last + 1].loc[:, filled[first : last + 1].any(axis=0)]


def _is_sentence(row: pd.Series) -> bool:
    """Tell a footnote from a last person who has a name and no answers."""
    return bool(re.search(r"^#|[:：]|\S+ \S+ \S+ \S+|^\W", " ".join(row).strip()))


def has_header(cells: pd.DataFrame) -> bool:
    """Whether the first row holds names. The first column may hold IDs, so it has no say."""
    sample = cells.iloc[:500, min(1, cells.shape[1] - 1) :]
    top = [value_of(cell) for cell in sample.iloc[0] if cell]
    below = {value_of(cell) for cell in set(sample.iloc[1:].to_numpy().ravel())}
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


def with_names(cells: pd.DataFrame, header: bool | None, notes: list[str]) -> pd.DataFrame:
    """The rows of people, under their column names. With no header every name is blank."""
    cells = without_titles(cells, notes)
    if not (has_header(cells) if header is None else header):
        notes.append("The file has no header, so the items are named item1, item2, and so on.")
        return cells.set_axis([""] * cells.shape[1], axis=1)
    names, body = list(cells.iloc[0]), cells.iloc[1:]
    if (
        names[0]
        and not names[-1]
        and (body.iloc[:, -1] != "").mean() > 0.5
        and _labels(body.iloc[:, 0])
    ):
        names = ["", *names[:-1]]  # R's write.table leaves out the name of the row names
    for position, name in enumerate(names[1:], 1):
        if not name:
            row = (body.iloc[:, position] != "").idxmax()
            raise InputError(
                f"Column {cells.columns[position]} has no name, but row {row} has "
                f"{body.iloc[:, position][row]!r} in it. Name the column, or mend that row."
            )
    return body.set_axis(names, axis=1)


def _labels(column: pd.Series, others_are_coarse: bool = True) -> bool:
    """Whether the values alone show that a column holds labels, not scores."""
    texts = [cell_text(cell) for cell in column.dropna()[:2000] if cell != ""]
    if len(texts) < 3 or len(set(texts)) < 0.9 * len(texts):
        return False
    if all(len(text) > 1 and is_text(text) for text in texts):
        return True
    if not all(text.isdecimal() for text in texts):
        return False
    padded = any(re.match(r"0\d", text) for text in texts)
    counts_up = (np.diff([float(text) for text in texts]) == 1).all()
    return bool(padded or counts_up or (others_are_coarse and len(texts) > 9))


def labelled_by(name: object) -> str:
    return f"People are labelled by {repr(name) if name else 'the first column'}."


def with_people(
    table: pd.DataFrame, id_column: str | bool | None, items: list[str], notes: list[str]
) -> pd.DataFrame:
    """Move the ID column into the index, and name any columns that have no name."""
    names = list(table.columns)
    if id_column is None or id_column is True:
        coarse = table.shape[1] > 1 and table.iloc[:500, 1:].nunique().median() <= 9
        found = [
            k
            for k, name in enumerate(names)
            if name not in items
            and (
                (k == 0 and _labels(table.iloc[:, 0], coarse))
                or (
                    _ID_NAME.fullmatch(name)
                    and (name or any(names))
                    and table.iloc[:, k].nunique() > min(2, len(table) - 1)
                )
            )
        ]
    else:
        found = (
            [] if id_column is False else [names.index(chosen("id_column", id_column, names)[0])]
        )
    if found and ITEM_COLUMN.fullmatch(names[found[0]]) and not id_column:
        raise InputError(
            f"The first column is called {names[found[0]]!r}, so the rows seem to be items. Pass "
            f"transpose=True, or id_column={names[found[0]]!r} if the rows are people."
        )
    kept = table.iloc[:, [k for k in range(len(names)) if k not in found]]
    kept = kept.set_axis([name or f"item{k}" for k, name in enumerate(kept.columns, 1)], axis=1)
    if not found:
        return kept
    column = names[found[0]] or "the first column"
    labels = pd.Series(
        [cell_text(c) if pd.notna(c) else "" for c in table.iloc[:, found[0]]], table.index
    )
    notes.append(labelled_by(names[found[0]]))
    if found[1:]:
        notes.append(f"Set aside {listed(names[k] for k in found[1:])}, which also label people.")
    if (summary := labels.str.fullmatch(_SUMMARY_ROW.pattern, case=False)).any():
        notes.append(f"Set aside the row {listed(labels[summary])}, which is not a person.")
        kept, labels = kept[~summary.to_numpy()], labels[~summary.to_numpy()]
    labels = labels.where(labels != "", [f"row {row}" for row in labels.index])
    if (repeated := labels[labels.duplicated()]).size:
        raise InputError(
            f"The ID {repeated.iloc[0]!r} appears {(labels == repeated.iloc[0]).sum()} times in "
            f"{column!r}. Each person needs one row. Correct it, or to number the people instead "
            f"pass id_column=False, drop={[names[k] or 'item1' for k in found]!r}."
        )
    return kept.set_axis(pd.Index(labels.tolist()), axis=0)
