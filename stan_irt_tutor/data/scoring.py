"""Stage 4 of reading: values become scores. Where that takes a guess, say what to pass instead."""

import re
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed
from .given import Given, listed_codes
from .reading_log import ReadingLog
from .strays import MISSING_CODES, Verdict, verdicts
from .values import MISSING_WORDS, literal, numbers_in, shown, value_of
from .vocabulary import SCALES

_BROKEN_FORMULA = re.compile(r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|ERR:\d+")


def recoded(values: pd.DataFrame, given: Given) -> pd.DataFrame:
    """Apply the user's missing codes and recodes, all at once."""
    if not (codes := listed_codes(given.missing)) and not given.recode:
        return values
    before = values.to_numpy(dtype=object)
    after = before.copy()
    for old, new in given.recode.items():
        after[before == literal(old)] = value_of(new)
    for code in codes:
        if not isinstance(code, Mapping):
            after[before == literal(code)] = np.nan
            continue
        for name, own in code.items():
            if str(name) not in values.columns:
                raise InputError(
                    f"missing names {name!r}, which is not among the items: "
                    f"{listed(values.columns)}."
                )
            k = values.columns.get_loc(str(name))
            for each in listed_codes(own):
                after[before[:, k] == literal(each), k] = np.nan
    return pd.DataFrame(after, values.index, values.columns, dtype=object)


def _first(values: pd.DataFrame, bad: pd.DataFrame) -> tuple[str, Any]:
    """The column and the value of the first bad cell."""
    column = values.columns[bad.any().argmax()]
    return column, values[column][bad[column]].iloc[0]


def first_cell(values: pd.DataFrame, bad: pd.DataFrame) -> str:
    """A sentence that places the first bad cell. The index's name says what its labels count."""
    column, value = _first(values, bad)
    rows = values.index[values[column] == value].tolist()
    where = f"{'first at ' if rows[1:] else ''}{values.index.name or 'person'} {rows[0]!r}"
    others = [name for name in values.columns[bad.any()] if name != column]
    elsewhere = f", and there are such values in {listed(others, 5)}" if others else ""
    return (
        f"Column {column!r} has the value {shown(value)} in {counted(len(rows), 'row')} "
        f"({where}){elsewhere}."
    )


def _refuse(values: pd.DataFrame, bad: pd.DataFrame, advice: str) -> NoReturn:
    raise InputError(f"{first_cell(values, bad)} {advice}")


def words_in(values: pd.DataFrame) -> list[str]:
    if not (values.dtypes == "object").any():
        return []
    return [value for value in pd.unique(values.to_numpy().ravel()) if isinstance(value, str)]


def check_formulas(values: pd.DataFrame, given: Given) -> None:
    if broken := [text for text in words_in(values) if _BROKEN_FORMULA.fullmatch(text)]:
        advice = "That is a spreadsheet formula that failed. Mend it, or to count it as no answer"
        _refuse(values, values.isin(broken), f"{advice}, pass {given.also_missing(*broken)}.")


def _unlike_options(numbers: pd.DataFrame) -> pd.DataFrame:
    """Cells with a usual code for "missing" that lies well outside the other answers."""
    coded = numbers.isin(MISSING_CODES)
    rest = numbers.mask(coded)
    if (rest.isin([*range(8), -1, 9]) | rest.isna()).all(axis=None):
        return coded | numbers.isin([-1, 9])
    gap = np.maximum(numbers - rest.max(), rest.min() - numbers)
    return coded & (gap > 0.5 * (rest.max() - rest.min()))


def by_key(values: pd.DataFrame, key: pd.Series, given: Given, log: ReadingLog) -> pd.DataFrame:
    """1 where the option chosen is the key's. A blank stays missing."""
    right = values.eq(key)
    # That "NA" is one item's answer does not make it an answer to the others.
    values = values.mask(values.isin(MISSING_WORDS - {"NONE"}) & ~right)
    numbers = numbers_in(values)
    if (coded := _unlike_options(numbers) & ~right).any(axis=None):
        _, value = _first(values, coded)
        _refuse(
            values,
            coded,
            "That is not like the options. If it means no answer, pass "
            f"{given.also_missing(value)}. If it is a wrong answer, pass "
            f"{given.also_recode({value: 'wrong'})}.",
        )
    if not right.any(axis=None):
        raise InputError(
            f"No answer matches the key, which has {listed(map(shown, key.unique()))}. If the "
            "file is already scored, leave out key=."
        )
    log.tell("Scored against the key.")
    if signs := [t for t in words_in(values) if not re.search(r"\w", t) and t not in set(key)]:
        log.remark(
            f"Scored {listed(signs)} as wrong. If it means no answer, pass "
            f"{given.also_missing(*signs)}."
        )
    return right.astype(float).mask(values.isna())


def as_numbers(values: pd.DataFrame, given: Given) -> pd.DataFrame:
    texts = words_in(values)
    numbers = numbers_in(values) if texts else values.astype(float)
    if not (bad := values.notna() & ~np.isfinite(numbers)).any(axis=None):
        return numbers
    column, value = _first(values, bad)
    scoring = (
        "If these are options chosen, pass key=. If they are words for scores, give each of "
        f"{listed(texts or [value])} its score, as in recode={{'yes': 1, 'no': 0}}."
    )
    for scale in (scale.upper().split("|") for scale in SCALES if not given.recode):
        if len(texts) > 1 and set(texts) <= set(scale):
            scores = {word.capitalize(): k for k, word in enumerate(sorted(texts, key=scale.index))}
            scoring = f"To score these words in order, pass {given.also_recode(scores)}."
    _refuse(
        values,
        bad,
        f"That is not a score. {scoring} If it means no answer, pass {given.also_missing(value)}. "
        f"If the column is not an item, pass {given.also_drop(column)}.",
    )


def right_or_wrong(marks: pd.DataFrame, log: ReadingLog) -> pd.DataFrame:
    """A quiz's marks as 0 and 1, if every question gave all its marks or none."""
    top = marks.max()
    if (top == 1)[top > 0].all() or not (marks.eq(top) | marks.eq(0) | marks.isna()).all(axis=None):
        return marks
    log.remark(
        "Every question gave all its marks or none, so full marks were scored 1. To keep the "
        'marks, pass scores="continuous".'
    )
    return marks.gt(0).astype(float).mask(marks.isna())


def check_scores(numbers: pd.DataFrame, scores: str, given: Given, accepted: list[str]) -> None:
    if scores == "binary" or (scores == "auto" and _look_binary(numbers)):
        check_binary(numbers, given)
    else:
        _check_belonging(numbers, given, accepted)


def check_binary(numbers: pd.DataFrame, given: Given) -> None:
    """Refuse anything but 0, 1 and missing, and name the likeliest fix."""
    if not (bad := numbers.notna() & ~numbers.isin([0, 1])).any(axis=None):
        return
    coded = numbers.isin([*MISSING_CODES, 9])
    only_1_and_2 = (numbers.isin([1, 2]) | numbers.isna() | coded).all(axis=None)
    if only_1_and_2 and (numbers == 2).any(axis=None):
        _refuse(
            numbers,
            numbers == 2,
            "The items seem to be coded 1 and 2. If 2 is right and 1 is wrong, pass "
            f"{given.also_recode({1: 0, 2: 1})}; if the reverse, {given.also_recode({2: 0})}.",
        )
    column, value = _first(numbers, bad)
    may_count = bad.any().sum() == 1 and numbers[column].nunique() > 3
    counting = f"If it counts the people who gave each pattern, pass counts={column!r}. "
    _refuse(
        numbers,
        bad,
        f"Right-wrong items must be 0 or 1. {counting if may_count else ''}"
        "If it means no answer, pass "
        f"{given.also_missing(value)}. To count it as right or wrong, pass "
        f"{given.also_recode({value: 1})} or {given.also_recode({value: 0})}. If the column is not "
        f"an item, pass {given.also_drop(column)}. If these are options chosen, pass key=. For "
        'ratings or marks, which suit fit_reliability but not fit_irt, pass scores="continuous".',
    )


def _look_binary(numbers: pd.DataFrame) -> bool:
    """Whether these seem meant as right-wrong items, whatever else has crept in."""
    plain = numbers.mask(numbers.isin([*MISSING_CODES, 9]))
    binary = plain.isin([0, 1]) | plain.isna()
    strays = set(pd.unique(plain.to_numpy()[~binary.to_numpy()]))
    mostly = binary.all().mean() > 0.5 or (~binary).sum().sum() < 0.1 * plain.count().sum()
    one_and_two = strays == {2} and not (plain == 0).any(axis=None)
    return bool(mostly or one_and_two or (len(strays) == 1 and strays != {2}))


def _check_belonging(numbers: pd.DataFrame, given: Given, accepted: list[str]) -> None:
    """Refuse scores that cannot belong. Each fix covers all of them, and the options so far."""
    bad = pd.DataFrame(False, numbers.index, numbers.columns)
    checked = ~numbers.columns.isin(accepted)
    # One stray can hide a smaller one, so look again without those found.
    while (more := (verdicts(numbers.mask(bad)) == Verdict.IMPOSSIBLE) & checked).any(axis=None):
        bad |= more
    if not bad.any(axis=None):
        return
    column, _ = _first(numbers, bad)
    sound = numbers.mask(bad)
    usual = sound[column].dropna()
    span = f", which run from {usual.min():g} to {usual.max():g}" if usual.size else ""
    raise InputError(
        f"{first_cell(numbers, bad)} That does not belong with the other scores{span}. If it is a "
        "typing slip, correct it. To count it as no answer, give read_responses "
        f"{given.also_missing(*_blanking(numbers, bad))}. If it is a real score, give it "
        f"accept={[*accepted, *numbers.columns[bad.any()]]!r}."
    )


def _blanking(numbers: pd.DataFrame, bad: pd.DataFrame) -> list[Any]:
    """Missing codes that blank the bad cells, and no sound cell of another item."""
    strays = np.unique(numbers.to_numpy()[bad.to_numpy()]).tolist()
    if not numbers.mask(bad).isin(strays).any(axis=None):
        return strays
    columns = numbers.columns[bad.any()]
    return [{name: numbers[name][bad[name]].unique().tolist() for name in columns}]
