"""What a cell means: a number, a missing value, or a piece of text."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ..errors import InputError

_MISSING = {"", ".", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "<NA>"}
_TRUTH = {"TRUE": 1.0, "FALSE": 0.0}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(E[+-]?\d+)?")
_WITH_COMMA = re.compile(r"[+-]?[\d. ']*,[\d,.]+(E[+-]?\d+)?")


def value_of(cell: object, decimal: str | None = None) -> float | str:
    """A float, NaN if missing, or else the text in upper case."""
    if isinstance(cell, int | float | np.number | np.bool_):
        return float(cell)
    text = unicodedata.normalize("NFKC", str(cell)).strip().upper().replace("\u2212", "-")
    if text in _MISSING:
        return np.nan
    if decimal:
        number = re.sub(r"[. ']" if decimal == "," else r"[, ']", "", text).replace(",", ".")
    else:
        number = text.replace(",", ".")
    return float(number) if _NUMBER.fullmatch(number) else _TRUTH.get(text, text)


def is_text(cell: object) -> bool:
    return isinstance(value_of(cell), str)


def values_of(cells: pd.DataFrame, decimal: str | None = None) -> pd.DataFrame:
    """`value_of` for a whole table, working out each distinct cell once."""
    if all(pd.api.types.is_numeric_dtype(kind) for kind in cells.dtypes):
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        return pd.DataFrame(numbers, cells.index, cells.columns)
    codes, distinct = pd.factorize(cells.to_numpy(dtype=object).ravel())
    decimal = decimal or _decimal_mark([cell for cell in distinct if isinstance(cell, str)])
    values = [*(value_of(cell, decimal) for cell in distinct), np.nan]
    kind = object if any(isinstance(value, str) for value in values) else float
    grid = np.array(values, dtype=kind)[codes].reshape(cells.shape)
    return pd.DataFrame(grid, cells.index, cells.columns, dtype=kind)


def _decimal_mark(texts: list[str]) -> str | None:
    commas = [text for text in texts if _WITH_COMMA.fullmatch(text)]
    if not commas:
        return None
    grouped = r"[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d+)?"
    points = [text for text in texts if "." in text and _NUMBER.fullmatch(text)]
    could_be_point = all(re.fullmatch(grouped % (",", r"\."), text) for text in commas)
    could_be_comma = all(re.fullmatch(grouped % (r"\.", ","), text) for text in points) and all(
        re.fullmatch(r"[^,]*,[^,.]*", text) for text in commas
    )
    if could_be_point == could_be_comma:
        raise InputError(
            f"The comma in {commas[0]!r} could be a decimal mark or a separator. Say which mark "
            'the file uses for decimals, with decimal="," or decimal=".".'
        )
    return "," if could_be_comma else "."


def shown(value: object) -> str:
    """A value as the user would type it in an option."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else repr(value)
