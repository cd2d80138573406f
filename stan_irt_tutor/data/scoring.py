"""Turn cell values into scores. Where that would take a guess, say what to pass instead."""

import re
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listed
from .values import shown, value_of

MISSING_CODES = (-9999, -999, -99, -88, -9, -8, 77, 88, 96, 97, 98, 99, 888, 999, 9999)
_TOTAL = re.compile(r".*(total|sum|score|mean|average|总分|合计|合計|得点).*", re.IGNORECASE)


def recoded(values: pd.DataFrame, missing: Any, recode: Mapping[Any, Any] | None) -> pd.DataFrame:
    """Apply the user's missing codes and recodes, all at once."""
    if recode is not None and not isinstance(recode, Mapping):
        raise InputError(f"recode={recode!r} must be a dict, such as {{1: 0, 2: 1}}.")
    codes = [] if missing is None else [missing] if np.isscalar(missing) else missing
    changes = {value_of(old): value_of(new) for old, new in (recode or {}).items()}
    changes |= dict.fromkeys(map(value_of, codes), np.nan)
    if not changes:
        return values
    before = values.to_numpy(dtype=object)
    after = before.copy()
    for old, new in changes.items():
        after[before == old] = new
    return pd.DataFrame(after, values.index, values.columns, dtype=object)


def refuse(values: pd.DataFrame, bad: pd.DataFrame, problem: str, fix: str) -> NoReturn:
    """Raise about the first bad cell. `fix` may mention {value} and {column}."""
    column = values.columns[bad.any().argmax()]
    value = values[column][bad[column]].iloc[0]
    count, others = (values[column] == value).sum(), bad.any().sum() - 1
    elsewhere = f", and {others} other column{' has' if others == 1 else 's have'} such values"
    fix = fix.replace("{value}", shown(value)).replace("{column}", repr(column))
    raise InputError(
        f"Column {column!r} has the value {shown(value)} in {counted(count, 'row')}"
        f"{elsewhere if others else ''}. {problem} {fix}"
    )


def _suspected_codes(numbers: pd.DataFrame) -> pd.DataFrame:
    """Cells with a usual code for "missing" that lies well outside the other values."""
    coded = numbers.isin(MISSING_CODES)
    rest = numbers.mask(coded)
    if (rest.isin(range(8)) | rest.isna() | (rest == 9)).all(axis=None):
        return coded | (numbers == 9)
    gap = np.maximum(numbers - rest.max(), rest.min() - numbers)
    return coded & (gap > 0.5 * (rest.max() - rest.min()))


def by_key(values: pd.DataFrame, key: pd.Series) -> pd.DataFrame:
    """1 where the option chosen is the key's. A blank stays missing."""
    numbers = values.apply(pd.to_numeric, errors="coerce")
    if (coded := _suspected_codes(numbers) & values.ne(key)).any(axis=None):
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


def check_kind(numbers: pd.DataFrame) -> None:
    """Hold data that look like right-wrong items to that, and other data to having no codes."""
    plain = numbers.mask(numbers.isin([*MISSING_CODES, 9]))
    binary = plain.isin([0, 1]) | plain.isna()
    strays = set(pd.unique(plain.to_numpy()[~binary.to_numpy()]))
    mostly = binary.all().mean() > 0.5 or (~binary).sum().sum() < 0.1 * plain.count().sum()
    one_and_two = strays == {2} and not (plain == 0).any(axis=None)
    if mostly or one_and_two or (len(strays) == 1 and strays != {2}):
        check_binary(numbers)
    elif (coded := _suspected_codes(numbers)).any(axis=None):
        fix = (
            "If it means no answer, pass missing={value}. If it is a score, pass "
            'scores="continuous".'
        )
        refuse(numbers, coded, "That is far from the other scores.", fix)
