"""Find the key: the one that was passed, or else the file's own row or sheet."""

from typing import Any

import pandas as pd

from ..errors import InputError
from .given import Given
from .item_tables import read_key
from .layout import SAMPLE, Table
from .reading_log import ReadingLog
from .roles import Roles
from .scoring import words_in
from .values import texts_in, values_of


def find_key(table: Table, roles: Roles, given: Given, log: ReadingLog) -> pd.Series | None:
    """The right option for each item, or None if the cells are to be read as scores."""
    answers, row = roles.answers, roles.key_row
    others = [name for name in table.cells if name not in answers]
    if answers.empty:
        return None
    if given.key is not None:
        if row is not None:
            log.remark(f"Set aside the key in row {row.name}, because key= was passed.")
        return None if given.key is False else _matched(given.key, answers, others)
    if row is not None:
        texts = zip(answers, texts_in(row[answers.columns]), strict=True)
        key = {name: text for name, text in texts if text}
        return _if_it_fits(key, f"row {row.name}", answers[list(key)], others, log)
    if table.key:
        return _if_it_fits(table.key, f"the sheet {table.key.name!r}", answers, others, log)
    return None


def _matched(key: Any, answers: pd.DataFrame, others: list[str]) -> pd.Series:
    """The key for these items. It may leave out those that nobody answered."""
    try:
        return read_key(key, list(answers), others)
    except InputError:
        is_empty = values_of(answers, ".")[0].isna().all()
        if not is_empty.any():
            raise
        return read_key(key, [*answers.columns[~is_empty]], [*others, *answers.columns[is_empty]])


def _if_it_fits(
    source: Any, where: str, answers: pd.DataFrame, others: list[str], log: ReadingLog
) -> pd.Series | None:
    """A file may keep its key after it has been scored, and a "Key" sheet may be a legend."""
    if answers.empty:  # a row labelled as the key, with nothing in it
        return None
    try:
        key = _matched(source, answers, others)
    except InputError as error:
        problem = str(error)
    else:
        values, _ = values_of(answers[key.index].iloc[:SAMPLE], ".", set(key))
        is_binary = (values.isin([0, 1]) | values.isna()).all(axis=None)
        if values.eq(key).any().mean() > 0.5 and (key.isin([0, 1]).all() or not is_binary):
            log.remark(f"Took the key from {where}. To do without it, pass key=False.")
            return key
        problem = "The cells do not hold its options."
    if words_in(values_of(answers.iloc[:SAMPLE], ".")[0]):
        raise InputError(
            f"Cannot use the key in {where}. {problem} To do without it, pass key=False."
        )
    log.remark(f"Did not use the key in {where}. {problem}")
    return None
