"""Read responses from a file, a DataFrame or an array.

There are four stages: cells (`sheets`), the table among them (`layout`, `long`), the role of each
row and column (`roles`, `arithmetic`), and scores (`keys`, `scoring`, `doubts`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..blas import one_thread
from ..errors import InputError, counted, listed, one_of
from . import arithmetic, doubts, scoring
from .given import Given
from .keys import find_key
from .layout import Table, find_table
from .limits import MAX_ITEMS as MAX_ITEMS
from .limits import NO_LIMIT, ItemLimit, check_items
from .long import long_columns, widened
from .reading_log import ReadingLog
from .relations import favoured_options
from .responses import Reading, Responses, chosen
from .roles import Roles, find_roles
from .values import shown, values_of


@one_thread()
def read_responses(
    source: Any,
    *,
    items: Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    id_column: str | bool | None = None,
    long: Sequence[Any] | bool | None = None,
    counts: str | bool | None = None,
    missing: Any = None,
    key: Any = None,
    recode: Mapping[Any, Any] | None = None,
    reverse: str | Sequence[str] = (),
    accept: str | Sequence[str] = (),
    blank: str = "missing",
    scores: str = "auto",
    header: bool | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Responses:
    """Read a table with a row for each person and a column for each item.

    Parameters
    ----------
    source
        A CSV, TSV, Excel, .ods or SPSS file, a DataFrame or an array. It may be the export of a
        quiz or survey system.
    items, drop
        The columns to keep, or to leave out.
    id_column
        The column that labels people. An obvious one is found; False turns that off.
    long
        The person, item and score columns of a table with a row for each answer. The headings
        `id`, `item` and `resp` need no option. False says that each row is a person.
    counts
        The column that counts the people who gave each pattern. False says that there is none.
    missing
        One code or several, such as -9, that mean "no answer", as blank, `NA` and `.` do.
        A dict, such as `{"q3": 55}`, gives codes for single items, alone or in the list.
    key
        The right options, if the cells hold the options chosen: a file, a dict, a Series, a list
        or a string such as "BDAC". A key in the file itself is found; False turns that off.
    recode
        Values to replace, such as `{1: 0, 2: 1}`.
    reverse
        Items whose scoring runs the other way. Items scored by a key cannot be reversed.
    accept
        Items whose scores are real, though they look like typing slips, codes or a total.
    blank
        "missing", or "wrong" to score a missing answer 0.
    scores
        "binary", "continuous", or "auto" to tell from the values.
    header
        Whether a file's first row has names. By default this is told from the values.
    transpose
        True if the rows are items.
    sheet, encoding, decimal
        The workbook's sheet, the text encoding and the decimal mark, where the default is wrong.

    Raises
    ------
    InputError
        Where reading on would take a guess. The message names the option that settles it.

    Examples
    --------
    >>> read_responses([["A", "B"], ["A", "C"], ["D", None]], key="AC").table
       item1  item2
    0    1.0    0.0
    1    1.0    1.0
    2    0.0    NaN
    """
    blank = one_of("blank", blank, ("missing", "wrong"))
    scores = one_of("scores", scores, ("auto", "binary", "continuous"))
    decimal = decimal and one_of("decimal", decimal, (".", ","))
    if recode is not None and not isinstance(recode, Mapping):
        raise InputError(f"recode={recode!r} must be a dict, such as {{1: 0, 2: 1}}.")
    again = source if isinstance(source, Responses) and not transpose else None
    earlier, log = again.reading if again else Reading(), ReadingLog()

    # The table
    check_items("items=", 0 if items is None else len(items))
    drop = [str(name).strip() for name in ([drop] if np.isscalar(drop) else drop)]
    left_out = len(drop) + isinstance(id_column, str) + isinstance(counts, str)
    table = find_table(
        source,
        log,
        header=header,
        transpose=transpose,
        sheet=sheet,
        encoding=encoding,
        labelled=id_column is not False,
        limit=ItemLimit(left_out) if items is None else NO_LIMIT,
    )
    _check_names(table.cells)
    if long is None and again:
        long = False
    if columns := long_columns(table.cells, long, drop):
        if isinstance(id_column, str) and id_column != columns[0]:
            raise InputError(f"People are labelled by {columns[0]!r}. Leave out id_column=.")
        table = Table(table.name, widened(table.cells, columns, log), key=table.key)
        id_column = False

    # Roles
    names = table.cells.columns
    given = Given(
        items=None if items is None else chosen("items", items, names),
        drop=chosen("drop", drop, names),
        id_column=id_column,
        counts=chosen("counts", counts, names)[0] if isinstance(counts, str) else counts,
        key=key,
        missing=missing,
        recode=recode or {},
    )
    roles = find_roles(table, given, log)

    # Scores
    right = find_key(table, roles, given, log)
    values = _values(table.name, roles.answers, right, decimal, given, log)
    rivals = {}
    if right is not None:
        options, values = values, scoring.by_key(values, right[values.columns], given, log)
        rivals = {item: shown(x) for item, x in favoured_options(options, values).items()}
    accepted = chosen("accept", accept, values.columns)
    numbers = scoring.as_numbers(values, given)
    numbers = _without_totals(numbers, roles, given, earlier.accepted + accepted, log)
    numbers = _a_row_each(numbers, roles, given, log)
    if roles.are_marks and scores != "continuous":
        numbers = scoring.right_or_wrong(numbers, log)
    if scores == "binary" or not roles.are_marks:
        scoring.check_scores(numbers, scores, given, earlier.accepted + accepted)
    if not again:
        if scores == "auto" and not recode and not roles.are_marks:
            doubts.about_options(numbers, log)
        doubts.about_columns(numbers, given, log)
        doubts.about_top_row(numbers, log)
    numbers = _numbered(numbers, table, log)

    reading = earlier.then(Reading(log.remarks, right is not None, rivals, accepted))
    numbers = _reversed(numbers, chosen("reverse", reverse, numbers.columns), reading, log)
    if blank == "wrong":
        log.tell(f"Scored {numbers.isna().sum().sum():,} missing answers 0, as asked.")
        numbers = numbers.fillna(0)
    told = tuple(log.everything)
    if again:  # it keeps its name and its Q-matrix
        kept = again.select(list(numbers))
        return replace(kept, table=numbers, notes=again.notes + told, reading=reading)
    set_aside = tuple(name for name in names if name not in numbers and name not in roles.labels)
    return Responses(numbers, table.name, told, set_aside=set_aside, reading=reading)


def column_names(source: Any, **layout_options: Any) -> list[str]:
    """The names that `items=`, `drop=`, `id_column=` and `long=` can take, even for refused data.

    The options are `header`, `transpose`, `sheet` and `encoding`. The list is empty if no table
    can be found, and `read_responses` then says why.
    """
    layout_options.setdefault("limit", ItemLimit())
    try:
        return list(dict.fromkeys(find_table(source, ReadingLog(), **layout_options).cells.columns))
    except InputError:
        return []


def as_responses(data: Any, scores: str = "auto") -> Responses:
    """Whatever a fit was given, as Responses."""
    if not isinstance(data, Responses):
        return read_responses(data, scores=scores)
    if scores == "binary":
        scoring.check_binary(data.table, Given())
    return data


def _check_names(cells: pd.DataFrame) -> None:
    if (repeated := cells.columns[cells.columns.duplicated()]).size:
        raise InputError(
            f"More than one column is called {listed(repeated.unique())}. Rename them in the "
            "source, so that items= and drop= can tell them apart."
        )


def _values(
    name: str,
    answers: pd.DataFrame,
    key: pd.Series | None,
    decimal: str | None,
    given: Given,
    log: ReadingLog,
) -> pd.DataFrame:
    """What the cells mean, without empty columns or rows of sums."""
    spared = given.named_values() | set(() if key is None else key)
    values, doubtful = values_of(answers, decimal, spared)
    for word, times in doubtful.items():
        log.remark(
            f"Read {word!r} as no answer in {counted(times, 'cell')}. To score it 0, pass "
            f"{given.also_recode({word: 0})}."
        )
    sums = arithmetic.summary_rows(values)
    values = scoring.recoded(values, given)
    if given.missing is not None:  # the sums may have left the codes out
        sums |= arithmetic.summary_rows(values)
    if sums.any():
        log.remark(
            f"Set aside {values.index.name or 'the row'} {listed(values.index[sums])}, which sums "
            "up the others and is not a person."
        )
        values = values[~sums]
    if (empty := values.isna().all()).all():
        raise InputError(
            f"{name} has no responses. It needs a row for each person and a column for each item."
        )
    if empty.any():
        log.remark(f"Set aside {listed(values.columns[empty])}, which nobody answered.")
    values = values.loc[:, ~empty]
    if key is not None and (unkeyed := [item for item in values if item not in key]):
        log.remark(f"Set aside {listed(unkeyed)}, for which the key has no answer.")
        values = values.drop(columns=unkeyed)
    scoring.check_formulas(values, given)
    return values


def _without_totals(
    numbers: pd.DataFrame, roles: Roles, given: Given, accepted: list[str], log: ReadingLog
) -> pd.DataFrame:
    if not (totals := [n for n in arithmetic.total_columns(numbers) if n not in accepted]):
        return numbers
    if not roles.is_export or given.items is not None:
        are = "are totals or means" if totals[1:] else "is a total or mean"
        raise InputError(
            f"{listed(totals)}, with values such as {shown(numbers[totals[0]].max())}, {are} of "
            f"other columns, which would count twice. Pass {given.also_drop(*totals)}. If that is "
            f"a coincidence, pass accept={[*accepted, *totals]!r}."
        )
    log.remark(f"Set aside {listed(totals)}, as a total or mean of other columns.")
    return numbers.drop(columns=totals)


def _a_row_each(numbers: pd.DataFrame, roles: Roles, given: Given, log: ReadingLog) -> pd.DataFrame:
    """Repeat each pattern of answers for everyone who gave it, if a column counts them."""
    if roles.counts is not None:
        return arithmetic.expanded(numbers, roles.counts.loc[numbers.index], log)
    if given.counts is False or not (name := arithmetic.count_column(numbers, bool(roles.labels))):
        return numbers
    log.remark(
        f"Took {name!r} as the number of people who gave each pattern of answers. If it is not, "
        "pass counts=False."
    )
    return arithmetic.expanded(numbers.drop(columns=name), numbers[name], log)


def _numbered(numbers: pd.DataFrame, table: Table, log: ReadingLog) -> pd.DataFrame:
    """Number a file's people from 0, if they have no labels. Rows that were left out count."""
    if table.positions is None or (line := numbers.index.name) is None:
        return numbers
    positions = table.positions[numbers.index].to_numpy()
    if positions[-1] == len(positions) - 1:
        return numbers.reset_index(drop=True)
    log.remark(
        f"Some {line}s are blank or are not people. They keep their numbers, so the last person, "
        f"in {line} {numbers.index[-1]} of the file, is number {positions[-1]}."
    )
    return numbers.set_axis(positions)


def _reversed(
    numbers: pd.DataFrame, items: list[str], reading: Reading, log: ReadingLog
) -> pd.DataFrame:
    if not items:
        return numbers
    if reading.keyed:
        hints = [
            f" On {item!r}, people who score higher tend to choose {reading.rivals[item]}."
            for item in items
            if item in reading.rivals
        ]
        raise InputError(
            f"reverse= names {listed(items)}, but these data are scored by a key, so reversing "
            f"would mark every wrong option right. Correct the key, or pass drop={items!r}."
            + "".join(hints)
        )
    ends = 1 if Responses(numbers).is_binary else numbers.min(axis=None) + numbers.max(axis=None)
    log.tell(f"Reversed {listed(items, 30)}: a score x became {ends:g} - x.")
    flipped = numbers.copy()
    flipped[items] = ends - numbers[items]
    return flipped
