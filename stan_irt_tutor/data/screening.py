"""Classical item statistics, and the warning signs to look at before a fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..display import Part, Shown, Table
from ..errors import listed


@dataclass(frozen=True, repr=False)
class Screening(Shown):
    """`table` has a row for each item. `findings` is empty if nothing stands out."""

    table: Table
    findings: list[str]

    def parts(self) -> list[Part]:
        return [*(self.findings or ["Nothing stands out."]), *self.table.parts()]


def item_rest(table: pd.DataFrame) -> pd.Series:
    """Each item's correlation with the mean of the other items that a person answered."""
    centred = (table - table.mean()).to_numpy()
    seen, filled = ~np.isnan(centred), np.nan_to_num(centred)
    others = seen.sum(axis=1, keepdims=True) - 1
    usable = seen & (others > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        rest = np.where(usable, (filled.sum(axis=1, keepdims=True) - filled) / others, 0)
        x, y = ((v - (v * usable).sum(0) / usable.sum(0)) * usable for v in (filled, rest))
        r = (x * y).sum(0) / np.sqrt((x * x).sum(0) * (y * y).sum(0))
    return pd.Series(r, table.columns).where(table.max() > table.min())


def _standardised(table: pd.DataFrame) -> pd.DataFrame:
    return ((table - table.mean()) / table.std()).loc[:, table.max() > table.min()]


def leading_signs(table: pd.DataFrame) -> pd.Series:
    """1 or -1 for each item that varies: its sign on the first principal component."""
    filled = _standardised(table).fillna(0)
    direction = np.linalg.eigh(filled.to_numpy().T @ filled.to_numpy())[1][:, -1]
    signs = np.where(direction < 0, -1.0, 1.0)
    return pd.Series(signs * np.sign(signs.sum() or direction.sum() or 1), filled.columns)


def reversed_items(table: pd.DataFrame) -> list[str]:
    """Items that run against the others by more than chance would explain.

    The others are weighted by the first principal component, because in a short test one reversed
    item can drag the plain item-rest correlations of the sound ones below zero too.
    """
    standard = _standardised(table)
    if standard.shape[1] < 2:
        return []
    if ((signs := leading_signs(table)) > 0).all():
        return []
    clear = item_rest(standard * signs) * np.sqrt(standard.count()) > 1.64
    return list(standard.columns[(signs < 0) & clear])


def linked_groups(table: pd.DataFrame) -> list[list[str]]:
    """Sets of items such that nobody answered items from two different sets."""
    from scipy.sparse.csgraph import connected_components

    answered = table.loc[:, table.notna().any()]
    seen = answered.notna().to_numpy(dtype=np.float32)
    count, labels = connected_components(seen.T @ seen > 0, directed=False)
    return [list(answered.columns[labels == label]) for label in range(count)]


def warning_signs(table: pd.DataFrame) -> list[str]:
    """What a user should know about these data whichever model is fitted."""
    findings, spread = [], table.max() - table.min()
    if spread.isna().any():
        findings.append(f"Nobody answered {listed(table.columns[spread.isna()])}.")
    if (spread == 0).any():
        findings.append(
            f"Everyone has the same score on {listed(table.columns[spread == 0])}. A constant "
            "item cannot tell people apart: if it is kept, its estimates rest on the priors."
        )
    if against := reversed_items(table):
        findings.append(
            f"Probably reversed or miskeyed: {listed(against, 30)}. People who score higher on "
            "the other items score lower here. Nothing was flipped. Check the key, or read the "
            f"data with reverse={against!r}."
        )
    if (blank := table.isna().all(axis=1)).any():
        findings.append(
            f"{blank.sum():,} of the people answered nothing ({listed(table.index[blank], 5)}). "
            "They are kept, and add no information."
        )
    if len(groups := linked_groups(table)) > 1:
        findings.append(
            f"The people fall into {len(groups)} groups that share no item (one answered "
            f"{listed(groups[0], 3)}, another {listed(groups[1], 3)}). Their items are on one "
            "scale only if the groups are equally able, as when booklets are dealt at random."
        )
    return findings


def screen(table: pd.DataFrame, binary: bool) -> Screening:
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
    return Screening(statistics.captioned(caption), warning_signs(table))
