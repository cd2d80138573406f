"""Posterior predictive checks: do data from the fitted model look like the real data?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ..curves import SCALE
from ..display import Part, Shown, Table
from ..engine.progress import Bar
from ..engine.threads import one_thread
from ..errors import listed, one_of, whole_number
from .draws import ItemDraws, evenly

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .fit import IRTFit

FALSE_ALARMS = 0.05
MOST_PAIRED_ITEMS = 80  # a longer test has its pairs checked among evenly spaced items
_CHECKS = {
    "scores": "the distribution of total scores",
    "items": "the items' proportions right by rest score",
    "pairs": "the odds ratios between items",
}


class Summaries:
    """The statistics that are compared. Real and replicated tables go through the same ones."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.seen = table.notna().to_numpy(dtype=np.float32)
        self.right = table.fillna(0).to_numpy(dtype=np.float32)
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


@dataclass(frozen=True, repr=False)
class PredictiveCheck(Shown):
    """The data beside replicates from the model.

    Attributes
    ----------
    p_values
        For "scores", "items" and "pairs": the share of replicates at least as odd as the data.
    scores, items, pairs
        Each statistic's observed value, its mean and 95% range over the replicates, and `z`, the
        distance between them in SDs of the replicates.
    """

    p_values: pd.Series
    scores: Table
    items: Table
    pairs: Table

    @property
    def ok(self) -> bool:
        """False if any of the three checks flags the model."""
        return not self._failed

    @property
    def _failed(self) -> list[str]:
        return list(self.p_values.index[self.p_values < FALSE_ALARMS / len(self.p_values)])

    @property
    def verdict(self) -> str:
        rate = f"A true model is flagged at most about {FALSE_ALARMS:.0%} of the time."
        if self.ok:
            return (
                f"The checks find no misfit. {rate} Passing does not show that the model is true."
            )
        missed = " or ".join(_CHECKS[name] for name in self._failed)
        worst = ""
        if "items" in self._failed:
            misfit = (self.items["z"] ** 2).groupby("item").mean().nlargest(3)
            worst += f" The worst items are {listed(misfit.index)}."
        if "pairs" in self._failed:
            pairs = self.pairs["z"].abs().nlargest(3).index
            worst += f" The worst pairs are {listed(f'{j} with {k}' for j, k in pairs)}."
        return f"The model does not reproduce {missed}.{worst} {rate}"

    def parts(self) -> list[Part]:
        return [self.verdict, self.p_values.to_frame("p_value")]

    def plot(self, kind: str = "scores") -> "Figure":
        """Draw the check of "scores", "items" or "pairs"."""
        from ..plots import checks

        kind = one_of("kind", kind, _CHECKS)
        return getattr(checks, kind)(getattr(self, kind))


def replicate(
    items: ItemDraws, draw: int, seen: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Responses of new people from the population, with the same cells missing."""
    tail = ndtr(-items.bound)
    z = ndtri(rng.uniform(tail, 1 - tail, (len(seen), items.dimensions)))
    slopes = -SCALE * items.a[draw] @ items.root[draw]
    z, slopes, d, c = (x.astype(np.float32) for x in (z, slopes, items.d[draw], items.c[draw]))
    against = z @ slopes.T - SCALE * d
    chance = c + (1 - c) / (1 + np.exp(np.minimum(against, 80)))
    return (rng.random(seen.shape, dtype=np.float32) < chance) * seen


@one_thread()
def check(fit: "IRTFit", replicates: int, seed: int) -> PredictiveCheck:
    whole_number("replicates", replicates, 100, 10_000)
    items, rng = fit.item_draws.thinned(replicates), np.random.default_rng(seed)
    summarise, names = Summaries(fit.data.table), fit.data.table.columns
    results = [summarise(summarise.right)]
    with Bar("Replicating the data") as bar:
        for k in range(replicates):
            results.append(summarise(replicate(items, k % len(items), summarise.seen, rng)))
            bar.update(k / replicates)

    paired = names[summarise.paired]
    labels = {
        "scores": pd.RangeIndex(len(names) + 1, name="score"),
        "items": pd.MultiIndex.from_product(
            [names, range(1, len(summarise.cuts) + 2)], names=["item", "rest_score_bin"]
        ),
        "pairs": pd.MultiIndex.from_arrays(
            [paired[k] for k in summarise.pairs], names=["item", "other"]
        ),
    }
    tables, p_values = {}, {}
    for name, index in labels.items():
        values = np.array([result[name].ravel() for result in results], dtype=float)
        usable = ~np.isnan(values[0]) & (np.isnan(values).mean(axis=0) < 0.5)
        tables[name], p_values[name] = _compared(values[:, usable], index[usable], name == "scores")
    return PredictiveCheck(pd.Series(p_values).rename_axis("check"), **tables)


def _compared(values: np.ndarray, index: pd.Index, counts: bool) -> tuple[Table, float]:
    """Rank the data (the first row) among all rows by their summed squared distance."""
    mean = np.nanmean(values, axis=0)
    values = np.where(np.isnan(values), mean, values)
    # A score that is almost never reached would otherwise turn one person into a huge z.
    z = (values - mean) / np.sqrt(values.var(axis=0) + (1 if counts else 1e-12))
    oddness = (z**2).sum(axis=1)
    lower, upper = np.quantile(values[1:], (0.025, 0.975), axis=0)
    columns = {"observed": values[0], "expected": mean, "lower": lower, "upper": upper, "z": z[0]}
    return Table(columns, index), float((oddness >= oddness[0]).mean())
