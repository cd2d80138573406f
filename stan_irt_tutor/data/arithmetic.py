"""Rows and columns that only their numbers give away: sums, means and counts of people."""

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from .layout import FEW_VALUES, are_patterns
from .limits import check_size
from .reading_log import ReadingLog
from .strays import MISSING_CODES
from .values import is_whole, numbers_in, shown
from .vocabulary import COUNT, PERHAPS_TOTAL, words

# With fewer people or columns, sums agree by chance.
FEWEST_PEOPLE, FEWEST_COLUMNS = 5, 3
# A sum must hold in this share of its cells. The rest allows for marks changed by hand.
AGREEING = 0.9
# Rounding moves a mean or a percentage by less than this share of a standard deviation.
ROUNDING = 0.15
# Summaries lie within this many rows of the bottom, or in the top row.
LAST_ROWS = 5
# The sum of two like items has at least 1.4 times their standard deviation.
WIDER = 1.3
# Enough to settle a sum, and few enough to take no time.
SAMPLE_ROWS, MOST_TOTALS = 300, 20


def summary_rows(values: pd.DataFrame) -> np.ndarray:
    """Which rows hold the sums, means or spreads of the people."""
    found = np.zeros(len(values), dtype=bool)
    if len(values) <= FEWEST_PEOPLE or values.shape[1] < 2:
        return found
    edge = numbers_in(values.iloc[[0, *range(-LAST_ROWS, 0)]]).to_numpy()
    # A summary has a fraction or a large number. Most tables are cleared by this alone.
    if not (np.nan_to_num(edge) % 1).any() and not (np.abs(edge) > 1).any():
        return found
    numbers = numbers_in(values).to_numpy()
    numbers = np.where(np.isin(numbers, [c for c in MISSING_CODES if c < 0]), np.nan, numbers)
    for k in range(max(FEWEST_PEOPLE, len(numbers) - LAST_ROWS), len(numbers)):
        if _summarises(numbers[k], numbers[:k]):
            counts = np.isfinite(numbers[:k]).sum(axis=0)
            found[k:] = [(r == counts).all() or _summarises(r, numbers[:k]) for r in numbers[k:]]
            break
    found[0] = _summarises(numbers[0], numbers[1:][~found[1:]])
    return found


def _summarises(row: np.ndarray, people: np.ndarray) -> bool:
    filled = ~np.isnan(row)
    if filled.sum() < 2:
        return False
    row, sums = row[filled], np.nansum(people, axis=0)[filled]
    sample = pd.DataFrame(people[:SAMPLE_ROWS, filled])
    if sample.isna().all(axis=None):  # numbers under columns of letters, and not one code
        return len(set(row)) >= FEWEST_COLUMNS and not np.isfinite(people).any()
    if np.isclose(row, sums).mean() >= AGREEING:
        return bool((row > sample.max()).mean() >= 0.5)  # more than a person could score
    if len(row) < FEWEST_COLUMNS:
        return False
    table = pd.DataFrame(people[:, filled])
    if (sample.max() <= 1).all() and (row > 1).any():  # perhaps the percentages right
        return bool((abs(row - 100 * table.mean()) <= _half_unit(row) + 1e-9).mean() >= AGREEING)
    if is_whole(row):
        return False
    slack = np.minimum(_half_unit(row), ROUNDING * sample.std().fillna(0).to_numpy()) + 1e-9
    with_blanks_as_0 = sums / len(people)
    statistics = (table.mean(), with_blanks_as_0, table.std(), table.std(ddof=0), table.var())
    return any((abs(row - each) <= slack).mean() >= AGREEING for each in statistics)


def _half_unit(numbers: np.ndarray) -> float:
    """The most that rounding can have moved these numbers."""
    places = next((k for k in range(6) if np.allclose(numbers, numbers.round(k), 0, 1e-9)), 6)
    return 0.5 * 10.0**-places


def total_columns(numbers: pd.DataFrame) -> list[str]:
    """The columns that are a sum, a mean or a percentage of some of the others."""
    if numbers.shape[1] < FEWEST_COLUMNS or len(numbers) < FEWEST_PEOPLE:
        return []
    sample = numbers.iloc[:: max(1, len(numbers) // SAMPLE_ROWS)].dropna(how="all")
    spread, whole = sample.std(), is_whole(sample)
    named = pd.Series([bool(PERHAPS_TOTAL.fullmatch(words(n))) for n in sample], sample.columns)
    stands_out = (spread > WIDER * spread.quantile(0.25)) | (~whole & (whole.mean() >= 0.5))
    suspects = sample.columns[(named | stands_out) & (sample.nunique() > 2)]
    found: list[str] = []
    for name in sorted(suspects, key=lambda n: (not named[n], -spread[n]))[:MOST_TOTALS]:
        rows = sample[sample[name].notna()]
        for parts in (rows.drop(columns=suspects), rows.drop(columns=[name, *found])):
            if _adds_up(rows[name], parts, named[name]) or _adds_up(
                rows[name], _likeliest_parts(rows[name], parts), named[name]
            ):
                found.append(name)
                break
    return [name for name in numbers.columns if name in found]


def _likeliest_parts(total: pd.Series, columns: pd.DataFrame) -> pd.DataFrame:
    from scipy.optimize import nnls

    if columns.empty:
        return columns
    weights, _ = nnls(columns.fillna(0), total, maxiter=100 * columns.shape[1])
    return columns.loc[:, weights > weights.max() / 2]


def _adds_up(total: pd.Series, parts: pd.DataFrame, named: bool) -> bool:
    """Whether `total` is the parts' sum or mean.

    It may be on any scale if it is named as a total, or has fractions where the parts have none.
    """
    if parts.shape[1] < 2 or len(total) < FEWEST_PEOPLE:
        return False
    slack = min(_half_unit(total.to_numpy()), ROUNDING * total.std()) + 1e-9
    sums, means = parts.sum(axis=1), parts.mean(axis=1)
    guesses = [sums, means, 100 * means, 100 * sums / parts.shape[1]]
    if named or (is_whole(parts).all() and not is_whole(total)):
        guesses += [x * total.sum() / x.sum() for x in (sums, means) if x.sum()]
        slack *= 1.5  # the scale is itself estimated from rounded numbers
    is_copy = parts.eq(total, axis=0).mean().max() >= AGREEING
    return not is_copy and any(((total - x).abs() <= slack).mean() > AGREEING for x in guesses)


def count_column(numbers: pd.DataFrame, are_labelled: bool) -> str | None:
    """The column that says how many people gave each pattern of answers, if there is one."""
    tops = numbers.max().sort_values()
    if len(tops) < FEWEST_COLUMNS or not tops.iloc[-2] <= min(FEW_VALUES, tops.iloc[-1] - 1):
        return None
    name = tops.index[-1]
    counts, patterns = numbers[name], numbers.drop(columns=name)
    if not (is_whole(counts) and (counts >= 0).all()):
        return None
    is_named = COUNT.fullmatch(words(name))
    # Rows with labels are more likely people, and a weight may be a person's own.
    if is_named and not (are_labelled or words(name) == "weight" or patterns.duplicated().any()):
        return name
    if (is_named and tops.iloc[-2] <= 1) or (are_patterns(patterns) and counts.nunique() > 3):
        raise InputError(
            f"Column {name!r}, with values such as {shown(counts.max())}, seems to count the "
            f"people who gave each pattern of answers. If so, pass counts={name!r}. If not, pass "
            "counts=False."
        )
    return None


def expanded(numbers: pd.DataFrame, counts: pd.Series, log: ReadingLog) -> pd.DataFrame:
    """A row for each person, labelled by their pattern's row and their number within it."""
    times = numbers_in(counts.to_frame()).iloc[:, 0]
    if (bad := counts[~((times >= 0) & (times % 1 == 0))]).size:
        raise InputError(
            f"Column {counts.name!r} has {listed(bad[:1])} in row {bad.index[0]}. A count of "
            "people must be a whole number, 0 or more."
        )
    check_size("With a row for each person, the table", int(times.sum()) * numbers.shape[1])
    prefix = f"{numbers.index.name} " if numbers.index.name else ""
    labels = [f"{prefix}{row} #{k + 1}" for row, n in times.items() for k in range(int(n))]
    log.tell(f"{len(numbers):,} patterns of answers stand for {len(labels):,} people.")
    return numbers.iloc[np.repeat(range(len(numbers)), times.astype(int))].set_axis(labels)
