"""What a cell means: a number, a missing value, or a piece of text."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

# Words for "no answer". docs/reading.md lists them. The second kind is reported when it is met.
MISSING = frozenset({"", ".", "NA", "N/A", "NAN", "NULL", "<NA>"})
PROBABLY_MISSING = frozenset(
    {"-", "--", "–", "—", "#N/A", "NONE", "NOT YET GRADED", "REQUIRES GRADING"}
)
MISSING_WORDS = MISSING | PROBABLY_MISSING
_TRUTH = {"TRUE": 1.0, "FALSE": 0.0}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(E[+-]?\d+)?")
_WITH_COMMA = re.compile(r"[+-]?[\d. ']*,[\d,.]+(E[+-]?\d+)?")


def cell_text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if whole else str(value)).strip().strip("\ufeff\u200b\x1a").strip()


def literal(cell: object, decimal: str | None = None) -> float | str:
    """A float, or else the text in upper case."""
    if isinstance(cell, int | float | np.number | np.bool_):
        return float(cell)
    text = unicodedata.normalize("NFKC", str(cell)).strip().upper().replace("\u2212", "-")
    number = text
    if decimal:  # the other mark separates thousands, but only before three digits
        other = "." if decimal == "," else ","
        number = re.sub(rf"[{other} '](?=\d{{3}}(?!\d))", "", text)
    number = number.replace(",", ".")
    return float(number) if _NUMBER.fullmatch(number) else _TRUTH.get(text, text)


def value_of(cell: object, decimal: str | None = None) -> float | str:
    """As `literal`, but NaN for a word that means missing."""
    value = literal(cell, decimal)
    return np.nan if value in MISSING_WORDS else value


def is_text(cell: object) -> bool:
    return isinstance(value_of(cell), str)


def each_distinct(cells: Any, convert: Callable[[Any], Any], blank: Any) -> np.ndarray:
    """Convert an array of cells, working out each distinct one once. None and NaN give `blank`."""
    cells = np.asarray(cells, dtype=object)
    codes, distinct = pd.factorize(cells.ravel())
    converted = np.array([*map(convert, distinct), blank], object if blank == "" else type(blank))
    return converted[codes].reshape(cells.shape)


def texts_in(cells: pd.DataFrame | pd.Series | pd.Index) -> np.ndarray:
    return each_distinct(cells, cell_text, "")


def all_numeric(cells: pd.DataFrame) -> bool:
    return all(pd.api.types.is_numeric_dtype(kind) for kind in cells.dtypes)


def numbers_in(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells as numbers, with NaN for everything else."""

    def number(cell: object) -> float:
        return value if isinstance(value := literal(cell), float) else np.nan

    if all_numeric(cells):
        return values_of(cells)[0]
    return pd.DataFrame(each_distinct(cells, number, np.nan), cells.index, cells.columns)


def values_of(
    cells: pd.DataFrame, decimal: str | None = None, spared: Collection[object] = ()
) -> tuple[pd.DataFrame, dict[str, int]]:
    """`value_of` for a whole table, and how often each `PROBABLY_MISSING` word became NaN.

    Words in `spared` stay as text. So does "None" among other words, where it is an answer.
    """
    if all_numeric(cells):
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        return pd.DataFrame(numbers, cells.index, cells.columns), {}
    codes, distinct = pd.factorize(cells.to_numpy(dtype=object).ravel())
    decimal = decimal or _decimal_mark([cell for cell in distinct if isinstance(cell, str)])
    values = [literal(cell, decimal) for cell in distinct]
    texts = {value for value in values if isinstance(value, str)}
    among_words = any(len(text) > 1 for text in texts - MISSING_WORDS)
    missing = MISSING_WORDS - {*spared, *(["NONE"] if among_words else [])}
    doubtful = {
        str(distinct[k]): int((codes == k).sum())
        for k, value in enumerate(values)
        if value in PROBABLY_MISSING and value in missing
    }
    kind = object if texts - missing else float
    values = [np.nan if value in missing else value for value in values]
    grid = np.array([*values, np.nan], dtype=kind)[codes].reshape(cells.shape)
    return pd.DataFrame(grid, cells.index, cells.columns, dtype=kind), doubtful


def is_whole(numbers: Any) -> Any:
    """Whether each column has only whole numbers and blanks."""
    return (np.isnan(numbers) | (numbers == np.round(numbers))).all(axis=0)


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
