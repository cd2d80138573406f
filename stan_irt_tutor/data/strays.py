"""Find scores that do not belong with the others: typing slips, and codes for "no answer".

Items on a like scale are pooled, so that a small class still shows where its scale ends.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from .relations import leading_signs, rest_scores, standardised
from .values import is_whole

MISSING_CODES = (-9999, -999, -99, -88, -9, -8, 77, 88, 96, 97, 98, 99, 888, 999, 9999)
_USUAL_CODES = (*MISSING_CODES, -1, 9)  # the last two are also everyday scores

# A gap is measured against the spread of the scores inside it, on a log scale so that skewed marks
# and times keep their tails. For normal scores, these are about 7 and 10 SDs from the mean.
ODD_GAP, IMPOSSIBLE_GAP = 0.3, 0.55
# Wide gaps come by chance in a small sample, so both bounds rise by this over the number of scores.
SMALL_SAMPLE = 12
# A tail thins out before it ends. A rating given this often, with nothing next to it, ends a scale.
CLIFF = 20
# No tail piles this many scores on one value beyond a gap, more than on the last value before it.
SPIKE = 5
# Ratings have at most the 11 points of a 0 to 10 scale.
MOST_POINTS = 11
# A whole number from 0 to this can be a poor mark, however well the rest of the class did.
FULL_MARKS = 100
# A scale that runs from -1 to this or more is too lopsided to have been meant.
LOPSIDED_TOP = 4
# If 0 is rarer than this, it may be part of a tail that goes on to -1, and not the scale's floor.
THIN_TAIL = 0.05
# People with a real -1 average at least this many SDs below the mean on the other items.
LOW_SCORERS = 0.5
# Standard errors by which a rating must be out of order. One person's ratings are not independent.
OUT_OF_ORDER = 4


class Verdict(IntEnum):
    SOUND = 0
    ODD = 1  # to be named
    IMPOSSIBLE = 2  # to be refused


@dataclass(frozen=True)
class _Tail:
    """The distinct scores of one scale in rising order, and how often each occurs."""

    values: np.ndarray
    counts: np.ndarray
    anchor: float  # a low score that strays at the other end cannot move
    middle: float

    def gaps(self) -> np.ndarray:
        """The gap above each value but the last, less a usual step. 0 if it sets nothing apart."""
        edge, beyond = self.values[:-1] - self.anchor, self.values[1:] - self.anchor
        steps = np.arange(len(edge))
        is_outer = (self.values[:-1] >= self.middle) & (steps > 0)
        few_beyond = len(edge) - steps <= np.maximum(steps + 1, 0.02 * self.counts.sum())
        with np.errstate(invalid="ignore", divide="ignore"):
            spacing = (self.values[:-1] - self.values[0]) / steps
            unit = np.maximum(self.middle - self.anchor, spacing)
            inside = np.log1p(np.maximum(edge, unit) / unit)
            width = np.log((beyond + unit) / (edge + spacing + unit)) / inside
        return np.where(is_outer & few_beyond, width, 0)

    def ends_ratings(self) -> np.ndarray:
        """Whether each value but the last tops an unbroken run of ratings, with a gap above it."""
        inside = np.flatnonzero(self.values[:-1] >= self.middle)
        ends = np.zeros(len(self.values) - 1, dtype=bool)
        breaks = inside[np.diff(self.values)[inside] != 1]
        if breaks.size and is_whole(self.values[: breaks[0] + 2]) and breaks[0] < MOST_POINTS:
            top = breaks[0]
            ends[top] = top > 0 and self.values[top] - self.values[top - 1] == 1
        return ends


def verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """A `Verdict` for every cell."""
    scores = table.to_numpy(dtype=float)
    found = np.zeros(scores.shape, dtype=np.int8)
    if not ((scores == 0) | (scores == 1) | np.isnan(scores)).all():
        for items in (scales := _scales(table)):
            found[:, items] = _far_out(scores[:, items])
        found = np.maximum(found, _minus_one(table.mask(found > 0)))
        kept = table.mask(found > 0)
        others = _others(kept)
        for items in scales:
            disordered = _out_of_order(kept.to_numpy()[:, items], others[:, items])
            found[:, items] = np.maximum(found[:, items], disordered)
    return pd.DataFrame(found, table.index, table.columns)


def _scales(table: pd.DataFrame) -> list[list[int]]:
    """Positions of the answered items, in groups whose middle halves are alike."""
    quartiles = table.mask(table.isin(MISSING_CODES)).quantile([0.25, 0.75]).T
    low, high = quartiles.fillna(quartiles.median()).fillna(0).to_numpy().T
    whole = is_whole(table.to_numpy())
    width, centre = high - low + whole, (low + high) / 2
    left, groups = table.notna().any().to_numpy(copy=True), []
    for first in np.argsort(width):
        if left[first]:
            alike = left & (width <= 3 * width[first]) & (abs(centre - centre[first]) <= width)
            groups.append(np.flatnonzero(alike).tolist())
            left &= ~alike
    return groups


def _far_out(scores: np.ndarray) -> np.ndarray:
    """Verdicts on the scores of one scale that lie beyond a gap, at either end."""
    high, low = _beyond_a_gap(scores, 1), _beyond_a_gap(scores, -1)
    is_marks = (
        is_whole(2 * scores).all() and np.nanmedian(scores) <= FULL_MARKS
    )  # half marks included
    poor_mark = (scores == 0) | (is_marks & (scores > 0))
    return np.maximum(high, np.where(poor_mark, np.minimum(low, Verdict.ODD), low))


def _beyond_a_gap(scores: np.ndarray, direction: int) -> np.ndarray:
    seen = scores[~np.isnan(scores)]
    plain = seen[~np.isin(seen, MISSING_CODES)]
    anchor, middle = np.quantile(direction * (plain if plain.size else seen), [0.1, 0.5])
    values, counts = np.unique(direction * seen, return_counts=True)
    far_side = np.isin(direction * values, MISSING_CODES) & (values < anchor)
    tail = _Tail(values[~far_side], counts[~far_side], anchor, middle)
    gaps, ends = tail.gaps() - SMALL_SAMPLE / seen.size, tail.ends_ratings()

    found, outward = np.zeros(scores.shape, dtype=np.int8), direction * scores
    for k in np.flatnonzero((gaps > ODD_GAP) | ends):
        beyond, at_edge = outward > tail.values[k], outward == tail.values[k]
        is_code = np.isin(scores, _USUAL_CODES)
        is_rare = tail.counts[k + 1 :].sum() < tail.counts[k] / 2
        is_spike = tail.counts[k + 1] >= max(SPIKE, tail.counts[k]) and tail.values[k + 1] in (
            direction * np.array(_USUAL_CODES)
        )
        odd = (gaps[k] > ODD_GAP) | is_spike | ((tail.counts[k] >= CLIFF) & (is_rare | is_code))
        # A near miss may be sound on an item with a longer scale, so that item's own end counts.
        is_far = gaps[k] > ODD_GAP and tail.counts[k] >= SPIKE
        off_the_scale = ends[k] & is_rare & (is_far | (at_edge.sum(axis=0) >= CLIFF))
        impossible = (gaps[k] > IMPOSSIBLE_GAP) | off_the_scale | (odd & is_code)
        found = np.maximum(found, beyond * np.where(impossible, Verdict.IMPOSSIBLE, odd))
    return found


def _others(table: pd.DataFrame) -> np.ndarray:
    """For each cell, the person's standing on the other items, in the direction of this one."""
    standard = standardised(table)
    if standard.shape[1] < 2:
        return np.full(table.shape, np.nan)
    signs = leading_signs(table)
    rest = standardised(rest_scores(standard * signs)) * signs
    return rest.reindex(columns=table.columns).to_numpy()


def _minus_one(table: pd.DataFrame) -> np.ndarray:
    """Verdicts on -1 where it is the only score below zero."""
    scores = table.to_numpy()
    cells = scores == -1
    if not cells.any() or (scores[~cells] < 0).any():
        return np.zeros(scores.shape, dtype=np.int8)
    points = np.unique(scores[scores >= 0])
    if len(points) < LOPSIDED_TOP - 1 or points.max() < LOPSIDED_TOP - 1:
        return np.zeros(scores.shape, dtype=np.int8)  # as on a -2 to 2 scale with no -2 given
    zeros, others = (scores == 0).sum(), _others(table.mask(cells))[cells]
    low_scorers = np.nansum(others + LOW_SCORERS) < 0
    is_tail = cells.sum() <= zeros < THIN_TAIL * table.count().sum() and low_scorers
    is_short = len(points) <= LOPSIDED_TOP  # perhaps the upper part of a -3 to 3 scale
    if is_short and low_scorers and zeros:
        return np.zeros(scores.shape, dtype=np.int8)
    could_be_meant = is_tail or (is_short and (low_scorers or cells.sum() < SPIKE))
    return cells * np.int8(Verdict.ODD if could_be_meant else Verdict.IMPOSSIBLE)


def _out_of_order(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Verdicts on an end of a rating scale that is no end, such as 6 for "don't know".

    People who give the top rating should score higher on the other items than those who give the
    next one, and likewise at the bottom.
    """
    points = np.unique(scores[~np.isnan(scores)])
    found = np.zeros(scores.shape, dtype=np.int8)
    if not 3 <= len(points) <= MOST_POINTS + 1:
        return found
    for end, neighbour, direction in ((points[0], points[1], -1), (points[-1], points[-2], 1)):
        outer, inner = (others[(scores == x) & ~np.isnan(others)] for x in (end, neighbour))
        if outer.size and inner.size:
            error = np.sqrt(1 / outer.size + 1 / inner.size)
            if direction * (inner.mean() - outer.mean()) > OUT_OF_ORDER * error:
                found[scores == end] = Verdict.IMPOSSIBLE if end in _USUAL_CODES else Verdict.ODD
    return found
