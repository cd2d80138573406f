"""Compare statistics of the real answers with those of answers replicated from a model."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..blas import one_thread
from ..engine.progress import Bar
from ..models.items import ItemDraws, evenly
from .abilities import INTERVAL

MOST_PAIRED_ITEMS = 80  # a longer test has its pairs checked among evenly spaced items


class Summaries:
    """The statistics that are compared. Real and replicated tables go through the same ones."""

    def __init__(self, table: np.ndarray) -> None:
        self.seen = np.asfortranarray(~np.isnan(table), np.float32)  # as replicates are laid out
        self.right = np.asfortranarray(np.nan_to_num(table), np.float32)
        self.others = np.maximum(self.seen.sum(axis=1) - 1, 1)
        share = (self.right.sum(axis=1) - 0.5) / self.others
        bins = int(np.clip(len(table) // 100, 3, 6))
        self.cuts = np.unique(np.quantile(share, np.arange(1, bins) / bins).round(4))
        self.paired = evenly(table.shape[1], MOST_PAIRED_ITEMS)
        self.pairs = np.triu_indices(len(self.paired), 1)
        self.paired_seen = self.seen[:, self.paired]
        self.together = self.paired_seen.T @ self.paired_seen

    def __call__(self, right: np.ndarray) -> dict[str, np.ndarray]:
        score = right.sum(axis=1)
        return {
            "scores": np.bincount(score.astype(int), minlength=right.shape[1] + 1).astype(float),
            "items": self._by_rest_score(right, score),
            "pairs": self._log_odds_ratios(right[:, self.paired]),
        }

    def _by_rest_score(self, right: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Each item's proportion right among people with a like share of the other items right."""
        bins = np.eye(len(self.cuts) + 1, dtype=np.float32)
        if_right, if_wrong = (
            bins[np.searchsorted(self.cuts, (score - k) / self.others)] for k in (1, 0)
        )
        hits, misses = right.T @ if_right, (self.seen - right).T @ if_wrong
        return np.where(hits + misses > 0, hits / np.maximum(hits + misses, 1), np.nan)

    def _log_odds_ratios(self, right: np.ndarray) -> np.ndarray:
        both = right.T @ right
        first = right.T @ self.paired_seen - both
        neither = self.together - both - first - first.T
        ratio = (both + 0.5) * (neither + 0.5) / ((first + 0.5) * (first.T + 0.5))
        return np.where(self.together > 0, np.log(ratio), np.nan)[self.pairs]


def from_population(items: ItemDraws, people: int, count: int, seed: int) -> Iterator[np.ndarray]:
    """Tables of answers by new people, each from another draw of the items."""
    items, rng = items.thinned(count), np.random.default_rng(seed)
    for k in range(count):
        z = items.z_at(rng.random((people, items.dimensions))).astype(np.float32)
        uniform = rng.random((items.d.shape[1], people), dtype=np.float32)
        yield items.responses(k % len(items), z, uniform).T


@one_thread()
def summarised(
    summarise: Summaries, tables: Iterable[np.ndarray], count: int
) -> dict[str, np.ndarray]:
    """Each statistic, with a first row for the real data and then one for each replicate."""
    results = [summarise(summarise.right)]
    with Bar("Replicating the data") as bar:
        for k, table in enumerate(tables):
            results.append(summarise(table * summarise.seen))
            bar.update(k / count)
    return {name: np.array([one[name].ravel() for one in results], float) for name in results[0]}


def worst_items(z: pd.Series, most: int) -> pd.Index:
    """The items whose statistics lie furthest from the replicates', worst first."""
    return (z**2).groupby("item").mean().nlargest(most).index


def compared(values: np.ndarray, counts: bool) -> tuple[dict[str, np.ndarray], float]:
    """Rank the data (the first row) among all rows by their summed squared distance."""
    mean = np.nanmean(values, axis=0)
    values = np.where(np.isnan(values), mean, values)
    # A score that is almost never reached would otherwise turn one person into a huge z.
    z = (values - mean) / np.sqrt(values.var(axis=0) + (1 if counts else 1e-12))
    oddness = (z**2).sum(axis=1)
    lower, upper = np.quantile(values[1:], INTERVAL, axis=0)
    columns = {"observed": values[0], "expected": mean, "lower": lower, "upper": upper, "z": z[0]}
    return columns, float((oddness >= oddness[0]).mean())
