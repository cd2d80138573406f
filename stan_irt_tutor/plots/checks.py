"""Plots of predictive checks, from tables with `observed`, `expected`, `lower`, `upper` and `z`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis.replicates import worst_items
from .style import BLUE, INK, name_ticks, panels, plain, short

MOST_PANELS = 12


def band(axes: Axes, table: pd.DataFrame) -> None:
    x = table.index.get_level_values(-1).to_numpy()
    limits = table["lower"], table["upper"]
    axes.fill_between(x, *limits, color=BLUE, alpha=0.25, lw=0, label="95% of replicates")
    axes.plot(x, table["expected"], color=BLUE, linewidth=1)
    axes.plot(x, table["observed"], "o", color=INK, markersize=4, label="observed")


def scores(table: pd.DataFrame, ax: Axes | None) -> Figure:
    figure, (axes,) = panels(width=6.5, ax=ax)
    band(axes, table)
    axes.set(xlabel="number right", ylabel="people")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure


def items(table: pd.DataFrame, ax: Axes | None) -> Figure:
    """A panel for each of the items that fit worst, worst first."""
    names = worst_items(table["z"], MOST_PANELS)
    rows = -(-len(names) // 4)
    figure, axes = panels(4, rows, height=1.0 + 1.5 * rows, ax=ax, sharey=True)
    for one, name in zip(axes, names, strict=False):
        band(one, table.loc[name])
        one.set(ylim=(-0.03, 1.03), xticks=table.loc[name].index)
        one.set_title(short(name, 18), fontsize=9, **plain([name]))
    for unused in axes[len(names) :]:
        unused.remove()
    for left in axes[: len(names) : 4]:
        left.set_ylabel("proportion right", fontsize=9)
    for lowest in axes[: len(names)][-4:]:
        lowest.set_xlabel("rest score, low to high", fontsize=9)
    axes[0].legend(frameon=False, fontsize=7)
    return figure


def pairs(table: pd.DataFrame, ax: Axes | None) -> Figure:
    """Red where two items go together more than the model expects, and blue where less."""
    first, second = (table.index.get_level_values(level) for level in (0, 1))
    names = first.append(second).unique()
    z = np.full((len(names), len(names)), np.nan)
    z[names.get_indexer(second), names.get_indexer(first)] = table["z"]
    figure, (axes,) = panels(height=5.6, width=6.8, ax=ax)
    image = axes.imshow(z, cmap="RdBu_r", vmin=-5, vmax=5)
    name_ticks(axes.xaxis, names, 40, rotation=90, fontsize=8)
    name_ticks(axes.yaxis, names, 40, fontsize=8)
    figure.colorbar(image, shrink=0.7, label="observed minus replicated log odds ratio, in SDs")
    return figure
