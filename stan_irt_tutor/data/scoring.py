"""Turn cell values into scores. Where that would take a guess, say what to pass instead."""

import re
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed
from .strays import MISSING_CODES, Verdict, verdicts
from .values import shown, value_of

_TOTAL = re.compile(r".*(total|sum|score|mean|average|总分|合计|合計|得点).*", re.IGNORECASE)


def _missing_codes(missing: Any) -> list[Any]:
    """`missing=` as a list, of codes for every column and of dicts from a column to its codes."""
    if missing is None:
        return []
    return [missing] if np.isscalar(missing) or isinstance(missing, Mapping) else list(missing)


def recoded(values: pd.DataFrame, missing: Any, recode: Mapping[Any, Any] | None) -> pd.DataFrame:
    """Apply the user's missing codes and recodes, all at once."""
    if recode is not None and not isinstance(recode, Mapping):
        raise InputError(f"recode={recode!r} must be a dict, such as {{1: 0, 2: 1}}.")
    if not (codes := _missing_codes(missing)) and not recode:
        return values
    before = values.to_numpy(dtype=object)
    after = before.copy()
    for old, new in (recode or {}).items():
        after[before == value_of(old)] = value_of(new)
    for code in codes:
        if not isinstance(code, Mapping):
            after[before == value_of(code)] = np.nan
            continue
        for name, own in code.items():
            if str(name) not in values.columns:
                raise InputError(
                    f"missing names {name!r}, which is not among the items: "
                    f"{listed(values.columns)}."
                )
            k = values.columns.get_loc(str(name))
            for each in _missing_codes(own):
                after[before[:, k] == value_of(each), k] = np.nan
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


def refuse(values: pd.DataFrame, bad: pd.DataFrame, problem: str, fix: str) -> NoReturn:
    """Raise about the first bad cell. `fix` may mention {value} and {column}."""
    column, value = _first(values, bad)
    fix = fix.replace("{value}", shown(value)).replace("{column}", repr(column))
    raise InputError(f"{first_cell(values, bad)} {problem} {fix}")


def _unlike_options(numbers: pd.DataFrame) -> pd.DataFrame:
    """Cells with a usual code for "missing" that lies well outside the other answers."""
    coded = numbers.isin(MISSING_CODES)
    rest = numbers.mask(coded)
    if (rest.isin([*range(8), -1, 9]) | rest.isna()).all(axis=None):
        return coded | numbers.isin([-1, 9])
    gap = np.maximum(numbers - rest.max(), rest.min() - numbers)
    return coded & (gap > 0.5 * (rest.max() - rest.min()))


def by_key(values: pd.DataFrame, key: pd.Series) -> pd.DataFrame:
    """1 where the option chosen is the key's. A blank stays missing."""
    numbers = values.apply(pd.to_numeric, errors="coerce")
    if (coded := _unlike_options(numbers) & values.ne(key)).any(axis=None):
        fix = "If it means no answer, pass missing={value}. If it is a wrong answer, pass "
        refuse(values, coded, "That is not like the options.", fix + "recode={{value}: 'wrong'}.")
    right = values.eq(key)
    if not right.any(axis=None):
        raise InputError(
            f"No answer matches the key, which has {listed(map(shown, key.unique()))}. If the "
            "file is already scored, leave out key=."
        )
    return right.astype(float).mask(values.isna())


def as_numbers(values: pd.DataFrame) -> pd.DataFrame:
    try:
        numbers = values.astype(float)
    except ValueError:
        numbers = values.apply(pd.to_numeric, errors="coerce")
    if (bad := values.notna() & ~np.isfinite(numbers)).any(axis=None):
        fix = (
            "If these are options chosen, pass key=. If they are words for scores, pass recode=, "
            "as in recode={'yes': 1, 'no': 0}. If it means no answer, pass missing={value}. If "
            "the column is not an item, pass drop={column}."
        )
        refuse(values, bad, "That is not a score.", fix)
    return numbers


def check_no_total(numbers: pd.DataFrame) -> None:
    """Refuse a column that adds up, or averages, the others."""
    filled, whole = numbers.fillna(0), numbers.sum(axis=1)
    if numbers.shape[1] < 3 or len(numbers) < 5:
        return
    others = (numbers.count(axis=1) - 1).clip(lower=1)
    for column in numbers.columns[numbers.max() > numbers.min()]:
        own, rest = filled[column], whole - filled[column]
        is_sum = (
            own.max() > numbers.max().median()
            and np.isclose(own, rest, rtol=1e-9, atol=0).mean() > 0.9
        )
        if is_sum or (
            _TOTAL.fullmatch(column) and (own - rest / others).abs().max() < 0.03 * own.std()
        ):
            raise InputError(
                f"Column {column!r}, with values such as {shown(own.max())}, is the "
                f"{'total' if is_sum else 'mean'} of the others and not an item. Pass "
                f"drop={column!r}."
            )


def check_binary(numbers: pd.DataFrame) -> None:
    """Refuse anything but 0, 1 and missing, and name the likeliest fix."""
    if not (bad := numbers.notna() & ~numbers.isin([0, 1])).any(axis=None):
        return
    coded = numbers.isin([*MISSING_CODES, 9])
    only_1_and_2 = (numbers.isin([1, 2]) | numbers.isna() | coded).all(axis=None)
    if only_1_and_2 and (numbers == 2).any(axis=None):
        fix = (
            "If 2 is right and 1 is wrong, pass recode={1: 0, 2: 1}; if the reverse, recode={2: 0}."
        )
        refuse(numbers, numbers == 2, "The items seem to be coded 1 and 2.", fix)
    fix = (
        "If it means no answer, pass missing={value}. To count it as right or wrong, pass "
        "recode={{value}: 1} or recode={{value}: 0}. If the column is not an item, pass "
        "drop={column}. If these are options chosen, pass key=. For ratings or marks, which suit "
        'fit_reliability but not fit_irt, pass scores="continuous".'
    )
    refuse(numbers, bad, "Right-wrong items must be 0 or 1.", fix)


def look_binary(numbers: pd.DataFrame) -> bool:
    """Whether these seem meant as right-wrong items, whatever else has crept in."""
    plain = numbers.mask(numbers.isin([*MISSING_CODES, 9]))
    binary = plain.isin([0, 1]) | plain.isna()
    strays = set(pd.unique(plain.to_numpy()[~binary.to_numpy()]))
    mostly = binary.all().mean() > 0.5 or (~binary).sum().sum() < 0.1 * plain.count().sum()
    one_and_two = strays == {2} and not (plain == 0).any(axis=None)
    return bool(mostly or one_and_two or (len(strays) == 1 and strays != {2}))


def check_belonging(numbers: pd.DataFrame, missing: Any, accepted: list[str]) -> None:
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
        f"missing={_missing_option(numbers, bad, missing)}. If it is a real score, give it "
        f"accept={[*accepted, *numbers.columns[bad.any()]]!r}."
    )


def _missing_option(numbers: pd.DataFrame, bad: pd.DataFrame, missing: Any) -> str:
    """What to type for `missing=` to blank the bad cells, and no sound cell of another item."""
    strays = np.unique(numbers.to_numpy()[bad.to_numpy()]).tolist()
    added: list[Any] = strays
    if numbers.mask(bad).isin(strays).any(axis=None):
        columns = numbers.columns[bad.any()]
        added = [{name: numbers[name][bad[name]].unique().tolist() for name in columns}]
    codes = [*_missing_codes(missing), *added]
    return _typed(codes)


def _typed(option: Any) -> str:
    if isinstance(option, Mapping):
        return "{" + ", ".join(f"{name!r}: {_typed(own)}" for name, own in option.items()) + "}"
    if np.isscalar(option):
        return shown(option.item() if isinstance(option, np.generic) else option)
    texts = [_typed(code) for code in option]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
