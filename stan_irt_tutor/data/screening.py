"""Classical item statistics, and the warning signs to look at before a fit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..blas import one_thread
from ..display import Part, Shown, Table
from ..errors import listed
from .relations import Relations, is_exact, item_rest, standardised
from .scoring import first_cell
from .strays import Verdict, verdicts

MOST_PAIRS = 8  # keeps a finding readable when a whole block of columns was pasted twice
_BACKGROUND = re.compile(
    r"gender|sex|(fe)?male|age|group|class|grade|school|性别|性別", re.IGNORECASE
)


@dataclass(frozen=True, repr=False)
class Screening(Shown):
    """`table` has a row for each item. `findings` is empty if nothing stands out."""

    table: Table
    findings: list[str]

    def parts(self) -> list[Part]:
        return [*(self.findings or ["Nothing stands out."]), *self.table.parts()]


def linked_groups(table: pd.DataFrame) -> list[list[str]]:
    """Sets of items such that nobody answered items from two different sets."""
    from scipy.sparse.csgraph import connected_components

    answered = table.loc[:, table.notna().any()]
    seen = answered.notna().to_numpy(dtype=np.float32)
    count, labels = connected_components(seen.T @ seen > 0, directed=False)
    return [list(answered.columns[labels == label]) for label in range(count)]


@one_thread()
def warning_signs(
    table: pd.DataFrame, keyed: bool = False, rivals: Mapping[str, str] | None = None
) -> list[str]:
    """What a user should know about these data whichever model is fitted.

    `keyed` and `rivals` are those of `Responses.reading`.
    """
    return [
        *_without_spread(table),
        *_odd_values(table),
        *_among_items(table, keyed, rivals or {}),
        *background_columns(table),
        *_among_people(table),
    ]


def _without_spread(table: pd.DataFrame) -> Iterator[str]:
    spread = table.max() - table.min()
    if spread.isna().any():
        yield f"Nobody answered {listed(table.columns[spread.isna()])}."
    if (spread == 0).any():
        yield (
            f"Everyone has the same score on {listed(table.columns[spread == 0])}. A constant "
            "item cannot tell people apart: if it is kept, its estimates rest on the priors."
        )


def _odd_values(table: pd.DataFrame) -> Iterator[str]:
    if (odd := verdicts(table) > Verdict.SOUND).any(axis=None):
        yield (
            f"{first_cell(table, odd)} That is out of line with the other scores, and it was "
            "kept. Check that it is no typing slip, or code for no answer."
        )


def _among_items(table: pd.DataFrame, keyed: bool, rivals: Mapping[str, str]) -> Iterator[str]:
    miskeyed = [item for item in table.columns if item in rivals]
    for item in miskeyed:
        yield (
            f"Probably miskeyed: {item!r}. People who score higher on the other items tend to "
            f"choose {rivals[item]}, which the key marks wrong. Check the key."
        )
    if (standard := standardised(table)).shape[1] < 2:
        return
    relations = Relations(standard)
    copies, backward = relations.copies(), relations.reversed_items()
    yield from _copied(copies)

    explained = {*miskeyed, *(copy for _, copy, _ in copies)}
    if against := [item for item in backward if item not in explained]:
        sign = "People who score higher on the other items score lower here."
        if keyed:
            yield f"Probably miskeyed: {listed(against, 30)}. {sign} Check the key."
        else:
            yield (
                f"Probably reversed or miskeyed: {listed(against, 30)}. {sign} Nothing was "
                f"flipped. Check the key, or read the data with reverse={against!r}."
            )
    explained.update(backward)
    if unrelated := [item for item in relations.unrelated_items() if item not in explained]:
        yield (
            f"Unrelated to the other items: {listed(unrelated, 30)}. A score here says next to "
            "nothing about a person's other scores. It may be unclear, miskeyed or so hard that "
            f"people guess. Check it, or read the data with drop={unrelated!r}."
        )


def _copied(copies: list[tuple[str, str, float]]) -> Iterator[str]:
    if not copies:
        return
    pairs = [
        f"{copy!r} {'' if is_exact(r) else 'nearly '}{'repeats' if r > 0 else 'mirrors'} "
        f"{original!r} (correlation {r:.2f})"
        for original, copy, r in copies
    ]
    yield (
        f"{'; '.join(pairs[:MOST_PAIRS])}{'; and more' if pairs[MOST_PAIRS:] else ''}. An answer "
        "that counts twice inflates slopes and reliability. If a column was pasted twice, or one "
        f"item gives another away, read the data with drop={[copy for _, copy, _ in copies]!r}."
    )


def background_columns(table: pd.DataFrame) -> Iterator[str]:
    """A doubt about columns whose names suggest facts about people."""
    if background := [name for name in table.columns if _BACKGROUND.fullmatch(str(name))]:
        yield (
            f"{listed(background)} is being treated as an item. If it is not one, pass "
            f"drop={background!r}."
        )


def _among_people(table: pd.DataFrame) -> Iterator[str]:
    if (blank := table.isna().all(axis=1)).any():
        yield (
            f"{blank.sum():,} of the people answered nothing ({listed(table.index[blank], 5)}). "
            "They are kept, and add no information."
        )
    if len(groups := linked_groups(table)) > 1:
        yield (
            f"The people fall into {len(groups)} groups that share no item (one answered "
            f"{listed(groups[0], 3)}, another {listed(groups[1], 3)}). Their items are on one "
            "scale only if the groups are equally able, as when booklets are dealt at random."
        )


def screen(table: pd.DataFrame, binary: bool, findings: list[str]) -> Screening:
    statistics = Table(
        {
            "proportion_right" if binary else "mean": table.mean(),
            **({} if binary else {"sd": table.std()}),
            "item_rest": item_rest(table),
            "answered": table.count(),
            "missing": table.isna().mean(),
        }
    ).rename_axis("item")
    caption = "item_rest is the correlation with a person's mean on the other items."
    if binary:
        share = table.mean(axis=1)
        caption += (
            f" Perfect scores: {(share == 1).sum():,}. Zero scores: {(share == 0).sum():,}."
            " Both get finite abilities."
        )
    return Screening(statistics.captioned(caption), findings)
