"""Stage 3 of reading: which rows are people, which columns are items, and what labels people.

An *export* is a table with time stamps, e-mail addresses or other records of a sitting. Nobody
chose its columns, so those that are plainly not items are set aside. In any other table
they are left for the user to settle.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from . import vocabulary as known
from .given import Given
from .layout import (
    FEW_VALUES,
    FIRST_COLUMN,
    ROW_NAMES,
    SAMPLE,
    Table,
    holds_labels,
    is_serial,
)
from .limits import check_items
from .reading_log import ReadingLog
from .responses import chosen
from .values import (
    all_numeric,
    each_distinct,
    is_text,
    is_whole,
    literal,
    numbers_in,
    texts_in,
    value_of,
    values_of,
)
from .vocabulary import words

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_TIME = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T,].*)?|.*\d:\d\d.*|"
    r"(\d+ ?(days?|hours?|min\w*|sec\w*)\.? ?)+|(\d{1,3}\.){3}\d{1,3}",  # or an IP address
    re.IGNORECASE,
)
# Marks are headed "Q. 1 /2.00", "Why? [Score]", "Points1" or "Points - Why?", or read "1.00 / 2".
_MARKS_HEADING = re.compile(r".*\d /\d[\d.,]*|.* \[Score\]|Points ?(\d+|- .*)")
_OUT_OF = re.compile(r"(?<=[\d-]) / \d[\d.,]*$")
# Names and IDs come within this many columns of the left edge.
LABEL_COLUMNS = 4
# An item or two may be called "status" or "progress". This many such headings are a system's.
FEWEST_RECORDS = 3
# The longest usual rating scale ends here.
TOP_RATING = 10


@dataclass(frozen=True)
class Roles:
    """The people's cells on the items, and what the rest of the table had to say."""

    answers: pd.DataFrame
    labels: list[str]  # the columns that became the index
    key_row: pd.Series | None
    counts: pd.Series | None
    is_export: bool
    are_marks: bool  # a quiz system gave them, so none is a slip or a code


def find_roles(table: Table, given: Given, log: ReadingLog) -> Roles:
    cells, key_row = _people_and_key(table.cells, given, log)
    keyed = given.key is not False and any(k is not None for k in (given.key, key_row, table.key))
    sample = cells.iloc[:SAMPLE]
    texts = _text_columns(sample, {literal(value) for value in given.recode})
    emails = [name for name in texts if _mostly(texts[name], _EMAIL)]
    times = [name for name in texts if _are_times(name, texts[name], keyed)]
    records = [name for name in cells if known.RECORD.fullmatch(words(name))]
    are_scores = all(name not in texts and sample[name].nunique() > 1 for name in records)
    is_export = bool(emails or times) or (len(records) >= FEWEST_RECORDS and not are_scores)

    named = given.named_columns()
    free = [name for name in cells if name not in named]
    labels = _label_columns(sample, free, emails, times, given.id_column)
    cells = _without_fillers(cells, labels, log)
    index, used = _index(cells, labels, given, is_export, log)

    unwanted, marks = set(labels), list[str]()
    if is_export:
        cells, marks = _with_marks(cells, texts)
        rest = [name for name in free if name not in (*labels, *emails, *times)]
        unwanted |= set(free) - set(marks or _items_of_export(sample[rest], texts, keyed, log))
    candidates = [n for n in cells if n not in unwanted] if given.items is None else given.items
    items = [name for name in candidates if name not in (*given.drop, given.counts, *used)]
    check_items(table.name, len(items))

    left = [name for name in cells if name not in (*items, *used, given.counts)]
    if asked := [name for name in left if name in given.drop or given.items is not None]:
        log.tell(f"Set aside, as asked: {listed(asked)}.")
    if unasked := [name for name in left if name not in asked]:
        log.remark(f"Set aside {listed(unasked, 30)}. To choose the items yourself, pass items=.")
    cells = cells.set_axis(index)
    counts = cells[given.counts] if isinstance(given.counts, str) else None
    are_marks = bool(marks) and set(items) <= set(marks)
    return Roles(cells[items], used, key_row, counts, is_export, are_marks)


# Rows


def _people_and_key(
    cells: pd.DataFrame, given: Given, log: ReadingLog
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Take out the rows labelled as a summary or as the key. The key's row is returned."""
    label = np.full(len(cells), "", dtype=object)
    for texts in _row_labels(cells):
        label = np.where(
            label == "", np.where(_not_people(texts, cells, given, log), texts, ""), label
        )
    is_key = _matching(label, known.KEY_ROW)
    if (summaries := (label != "") & ~is_key).any():
        log.remark(f"Set aside the row {listed(label[summaries])}, which is not a person.")
    keys = cells[is_key].drop_duplicates()
    if len(keys) > 1:
        raise InputError(
            f"Rows {listed(keys.index)} hold different keys. Put each version of the test in a "
            "file of its own, or delete all but one key."
        )
    return cells[label == ""], keys.iloc[0] if len(keys) else None


def _without_fillers(cells: pd.DataFrame, labels: list[str], log: ReadingLog) -> pd.DataFrame:
    """Drop rows such as a line of dashes, which have no label and no answer."""
    if not labels:
        return cells
    is_filler = texts_in(cells[labels[0]]) == ""
    is_filler[is_filler] = values_of(cells[is_filler], ".")[0].isna().all(axis=1)
    if is_filler.any():
        log.remark(f"Set aside row {listed(cells.index[is_filler])}, with no label or answer.")
    return cells[~is_filler]


def _matching(labels: np.ndarray, pattern: re.Pattern[str]) -> np.ndarray:
    def matches(text: str) -> bool:
        return not text[-1:].isdigit() and bool(pattern.fullmatch(words(text)))

    return each_distinct(labels, matches, False)


def _row_labels(cells: pd.DataFrame) -> list[np.ndarray]:
    """Where a row's label can be: the index, a column of names, or its first filled cell."""
    found = [] if pd.api.types.is_integer_dtype(cells.index) else [texts_in(cells.index)]
    if all_numeric(cells):
        return found
    first = np.ones(len(cells), dtype=bool)
    for name, column in cells.iloc[:, :LABEL_COLUMNS].items():
        texts = texts_in(column)
        if _is_label_heading(name):
            found.append(texts)
        elif _has_worded_answers(cells.iloc[:SAMPLE], str(name)):  # of which "Average" may be one
            found.append(np.where(first & pd.Index(texts).str.contains("(?i)key"), texts, ""))
        else:
            found.append(np.where(first, texts, ""))
        first &= texts == ""
    return found


def _has_worded_answers(sample: pd.DataFrame, name: str) -> bool:
    """Whether most of a column is words that recur, in it or in the columns nearby."""
    nearby = Counter(texts_in(sample.iloc[:, : 2 * LABEL_COLUMNS]).ravel())
    recurring = [nearby[text] > 1 and is_text(text) for text in texts_in(sample[name])]
    return sum(recurring) >= len(sample) / 2


def _not_people(
    labels: np.ndarray, cells: pd.DataFrame, given: Given, log: ReadingLog
) -> np.ndarray:
    """Which labels name a summary or the key. Among people's names, "Max" needs more to show it."""
    found = _matching(labels, known.SUMMARY) | _matching(labels, known.KEY_ROW)
    others = [text for text in labels[~found][:SAMPLE] if text]
    are_names = sum(not re.search(r"\d", text) for text in others) > len(others) / 2
    if not are_names or not (doubtful := _matching(labels, known.ALSO_A_NAME)).any():
        return found
    numbers = numbers_in(cells[[name for name in cells if _rank(name) is None]])
    people, extremes = numbers[~found], []
    for k in np.flatnonzero(doubtful):
        row, said = numbers.iloc[k].dropna(), words(labels[k])
        theirs = people[row.index]
        if _has_another_name(cells.iloc[k]):
            found[k] = False
        elif said == "key":
            is_scored = row.size and row.isin([0, 1]).all() and 0 < k < len(cells) - 1
            found[k] = given.key is not False and not is_scored
        elif not _is_beyond(row, theirs):
            found[k] = False
            if said in ("max", "min") and row.size and row.eq(theirs.agg(said)).all():
                extremes.append(k)
    if found.any() or len(extremes) > 1:
        found[extremes] = True
    elif extremes:
        log.remark(
            f"Kept {labels[extremes[0]]!r} as a person, though nobody goes beyond their score on "
            "any item. If that row is a summary, delete it."
        )
    return found


def _has_another_name(row: pd.Series) -> bool:
    """Whether a surname, an address or the like stands beside the label."""
    beside = texts_in(row[[name for name in row.index if _rank(name) is not None]])
    beside = beside[~_matching(beside, known.KEY_ROW) & ~_matching(beside, known.SUMMARY)]
    return any(is_text(text) and words(text) != "answer" for text in beside)


def _is_beyond(row: pd.Series, people: pd.DataFrame) -> bool:
    """Whether most of a row's numbers are unlike anybody's scores."""
    outside = (row > people.max()) | (row < people.min()) | people.isna().all()
    return bool((outside | (is_whole(people) & (row % 1 != 0))).mean() > 0.5)


# Columns


def _text_columns(sample: pd.DataFrame, recoded: Collection[object]) -> dict[str, list[str]]:
    """The filled cells of each column that has more text than numbers."""

    def balance(cell: object) -> int:
        value = value_of(cell)
        if literal(cell) in recoded:
            return -len(sample)  # the user has said that this column holds answers
        return 1 if isinstance(value, str) else -int(value == value)

    if all_numeric(sample):
        return {}
    balances = each_distinct(sample, balance, 0)
    return {
        name: list(texts_in(sample[name])[balances[:, k] != 0])
        for k, name in enumerate(sample.columns)
        if balances[:, k].sum() > 0
    }


def _mostly(texts: list[str], pattern: re.Pattern[str]) -> bool:
    first = texts[:50]
    return sum(bool(pattern.fullmatch(text[:200])) for text in first) > len(first) / 2


def _are_times(name: str, texts: list[str], keyed: bool) -> bool:
    """Whether a column has dates or durations, which are not the options of a question."""
    could_be_options = keyed and len(set(texts)) <= len(texts) / 2
    return _mostly(texts, _TIME) and (
        bool(known.RECORD.fullmatch(words(name))) or not could_be_options
    )


def _with_marks(cells: pd.DataFrame, texts: dict[str, list[str]]) -> tuple[pd.DataFrame, list[str]]:
    """The columns of marks, if a system has marked the answers or given the right ones."""
    cells, marks = cells.copy(deep=False), []
    for name in cells.columns:
        out_of = {m[0] if (m := _OUT_OF.search(text)) else "" for text in texts.get(name, [""])}
        if len(out_of) == 1 and (ending := out_of.pop()):
            cells[name] = each_distinct(cells[name], lambda c: _OUT_OF.sub("", str(c)), "")
            if value_of(ending[3:]) and not known.TOTAL.fullmatch(words(name)):
                marks.append(name)
        elif _MARKS_HEADING.fullmatch(name):
            marks.append(name)
    if len(marks) > 1:
        return cells, marks
    marks = []
    for answer, right in zip(cells.columns, cells.columns[1:], strict=False):
        if (numbered := re.fullmatch(r"(.*?) ?\d+", words(right))) and known.KEY.fullmatch(
            numbered[1]
        ):
            given, wanted = (cells[name].map(value_of, "ignore") for name in (answer, right))
            cells[answer] = (given == wanted).astype(float).mask(given.isna() | wanted.isna())
            marks.append(answer)
    return cells, marks


def _rated(numbers: pd.DataFrame, records: list[str]) -> list[str]:
    """The columns headed as records, such as "Progress", that hold the items' own ratings."""
    own, plain = numbers[records], numbers.drop(columns=records)
    top = plain.max().median() if plain.size else TOP_RATING
    fits = is_whole(own) & (own.nunique() > 2) & (own.max() <= min(top, TOP_RATING))
    return list(own.columns[fits])


def _items_of_export(
    sample: pd.DataFrame, texts: dict[str, list[str]], keyed: bool, log: ReadingLog
) -> list[str]:
    """What is left without records, totals, comments and the odd question answered in words."""
    records = [name for name in sample if known.NOT_ITEM.fullmatch(words(name))]
    rated = _rated(numbers_in(sample), records)
    if rated:
        log.remark(f"Kept {listed(rated)} among the items. To leave a column out, pass drop=.")
    names = [name for name in sample if name in rated or name not in records]
    answers = {name: set(texts[name]) for name in names if name in texts}
    most_options = max(FEW_VALUES, len(sample) / 2) if keyed else FEW_VALUES
    comments = [
        name
        for name, given in answers.items()
        if len(given) > most_options or (not keyed and len(given) == len(texts[name]))
    ]
    worded = [name for name in answers if name not in comments]
    numeric = [name for name in names if name not in answers and texts_in(sample[name]).any()]
    if keyed or len(worded) >= len(numeric):
        return [name for name in names if name not in comments]
    # Three columns with the same words are a scale, which is for the user to score.
    alone = [n for n in worded if sum(bool(answers[n] & answers[other]) for other in worded) < 3]
    return [name for name in names if name not in (*comments, *alone)]


# Labels


def _rank(name: object) -> int | None:
    """How well a heading says that its column labels people. Less is better."""
    kinds = (known.ID, known.EMAIL, known.PERHAPS_ID, known.NAME, known.ROW_NAME)
    return next((k for k, kind in enumerate(kinds) if kind.fullmatch(words(name))), None)


def _is_label_heading(name: object) -> bool:
    """Whether a heading leaves no doubt, as "code" or "first" does."""
    sure = (known.ID, known.EMAIL, known.NAME, known.ROW_NAME)
    return any(kind.fullmatch(words(name)) for kind in sure)


def _label_columns(
    sample: pd.DataFrame, free: list[str], emails: list[str], times: list[str], wish: object
) -> list[str]:
    """The columns that label people, the best first."""
    if wish is False or sample.empty:
        return []
    if wish is not None and wish is not True:
        return chosen("id_column", wish, sample.columns)[:1]
    ranks: dict[str, float] = {}
    for name in free:
        if name in emails:
            ranks[name] = 1
        elif (rank := _rank(name)) is not None:
            varied = sample[name].nunique() > min(2, len(sample) - 1)
            if varied and (_is_label_heading(name) or holds_labels(sample, name)):
                ranks[name] = rank
    first = sample.columns[0]
    is_spoken_for = known.COUNT.fullmatch(words(first)) or known.TOTAL.fullmatch(words(first))
    is_open = first in free and first not in (*emails, *times) and _rank(first) is None
    if is_open and not is_spoken_for and holds_labels(sample):
        ranks[first] = np.inf
    if first in ranks and known.ITEM.fullmatch(words(first)):
        raise InputError(
            f"The first column is called {first!r}, so the rows seem to be items. Pass "
            f"transpose=True, or id_column={first!r} if the rows are people."
        )
    return sorted(ranks, key=lambda name: ranks[name])


def _index(
    cells: pd.DataFrame, labels: list[str], given: Given, is_export: bool, log: ReadingLog
) -> tuple[pd.Index, list[str]]:
    """A label of their own for each person, and the columns that it came from."""
    if not labels:
        if cells.index.has_duplicates:
            raise InputError(
                f"The index has {listed(cells.index[cells.index.duplicated()].unique())} more than "
                "once. Each person needs a label of their own: use .reset_index(drop=True)."
            )
        return cells.index, []
    texts = {name: pd.Series(texts_in(cells[name]), dtype=object) for name in labels}
    options = [([name], texts[name]) for name in labels]
    if len(names := [name for name in labels if known.NAME.fullmatch(words(name))][:2]) == 2:
        options.append((names, (texts[names[0]] + " " + texts[names[1]]).str.strip()))

    def faults(option: tuple[list[str], pd.Series]) -> tuple[bool, bool]:
        filled = option[1][option[1] != ""]
        return len(filled) <= len(cells) / 2, not filled.is_unique

    # Among people who share an ID, different names are no help: that is a slip or a second attempt.
    surest = options[0] if _rank(labels[0]) in (0, 1) and not faults(options[0])[0] else None
    used, found = surest if surest and not is_export else min(options, key=faults)
    where = "the first column" if used[0] in (ROW_NAMES, FIRST_COLUMN) else listed(used)
    sample = [text for text in found[:SAMPLE] if text]
    is_named = given.id_column == used[0] or _is_label_heading(used[0])
    is_number = not any(map(is_text, sample))
    is_plain = not is_number or (is_serial(sample) and len(sample) > FEW_VALUES)
    if is_named or is_plain:
        log.tell(f"People are labelled by {where}.")
    else:
        log.remark(f"People are labelled by {where}. If it is an item, pass id_column=False.")

    if (blank := found == "").any():
        found[blank] = [f"row {row}" for row in cells.index[blank]]
    if (again := found.duplicated()).any():
        first = found[again].iloc[0]
        problem = f"The ID {first!r} appears {(found == first).sum()} times in {where}."
        if not is_export:
            drop = ["item1" if name in (ROW_NAMES, FIRST_COLUMN) else name for name in labels]
            raise InputError(
                f"{problem} Each person needs one row. Correct it, or to number the people instead "
                f"pass id_column=False, drop={[*given.drop, *drop]!r}. If each row is one answer, "
                "name the person, item and score columns with long=."
            )
        log.remark(
            f"{problem} Every row counts as a person, and repeats have their row in their label. "
            "If they are further attempts, export one attempt for each person."
        )
        found[again] += [f" (row {row})" for row in cells.index[again]]
    return pd.Index(found.tolist()), used
