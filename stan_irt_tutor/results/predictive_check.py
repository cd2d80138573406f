"""Posterior predictive checks: do data from the fitted model look like the real data?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..analysis import replicates
from ..display import Part, Shown, Table
from ..errors import listed, one_of
from . import report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FALSE_ALARMS = 0.05  # shared among the three checks
_CHECKS = {
    "scores": "the distribution of total scores",
    "items": "the items' proportions right by rest score",
    "pairs": "the odds ratios between items",
}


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
        """What the checks found, in words."""
        rate = f"A true model is flagged at most about {FALSE_ALARMS:.0%} of the time."
        if self.ok:
            return (
                f"The checks find no misfit. {rate} Passing does not show that the model is true."
            )
        missed = " or ".join(_CHECKS[name] for name in self._failed)
        worst = ""
        if "items" in self._failed:
            items = replicates.worst_items(self.items["z"], 3)
            worst += f" The worst items are {listed(items)}."
        if "pairs" in self._failed:
            pairs = self.pairs["z"].abs().nlargest(3).index
            worst += f" The worst pairs are {listed(f'{j} with {k}' for j, k in pairs)}."
        return f"The model does not reproduce {missed}.{worst} {rate}"

    def _section(self) -> list[str]:
        """For a report."""
        pictures = (report.image(self.plot(k), f"Observed and replicated {k}") for k in _CHECKS)
        return [report.text(*self.parts()), *pictures]

    def parts(self) -> list[Part]:
        return [self.verdict, self.p_values.to_frame("p_value")]

    def plot(self, kind: str = "scores", *, ax: "Axes | None" = None) -> "Figure":
        """Draw one of the checks.

        Parameters
        ----------
        kind
            "scores", "items" or "pairs".
        ax
            Where to draw. A plot with several panels divides this space among them.
        """
        from ..plots import checks

        kind = one_of("kind", kind, _CHECKS)
        return getattr(checks, kind)(getattr(self, kind), ax)


def against_replicates(
    table: pd.DataFrame, tables: Iterable[np.ndarray], count: int
) -> PredictiveCheck:
    """Check the real `table` against `count` replicated ones."""
    summarise, names = replicates.Summaries(table.to_numpy()), table.columns
    bins, paired = range(1, len(summarise.cuts) + 2), names[summarise.paired]
    labels = {
        "scores": pd.RangeIndex(len(names) + 1, name="score"),
        "items": pd.MultiIndex.from_product([names, bins], names=["item", "rest_score_bin"]),
        "pairs": pd.MultiIndex.from_arrays(
            [paired[k] for k in summarise.pairs], names=["item", "other"]
        ),
    }
    found, p_values = {}, {}
    for name, values in replicates.summarised(summarise, tables, count).items():
        usable = ~np.isnan(values[0]) & (np.isnan(values).mean(axis=0) < 0.5)
        columns, p_values[name] = replicates.compared(values[:, usable], counts=name == "scores")
        found[name] = Table(columns, labels[name][usable])
    return PredictiveCheck(pd.Series(p_values).rename_axis("check"), **found)
