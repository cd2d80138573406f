"""Plots of reliability."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import ABILITY, BLUE, INK, ORANGE, legend_above, panels


def posterior(draws: pd.DataFrame, summary: pd.DataFrame, alpha: float, ax: Axes | None) -> Figure:
    """A histogram of each column of `draws`, over its HPD interval, with a line at alpha."""
    figure, (axes,) = panels(height=2.7, width=6.5, ax=ax)
    for (name, row), colour in zip(summary.iterrows(), (BLUE, ORANGE), strict=False):
        label = f"{name}: {row['describes']}"
        axes.hist(
            draws[name],
            40,
            density=True,
            histtype="stepfilled",
            color=colour,
            alpha=0.5,
            label=label,
        )
        axes.plot([row["hpd_lower"], row["hpd_upper"]], [0, 0], color=colour, lw=5, clip_on=False)
    if np.isfinite(alpha):
        axes.axvline(alpha, color=INK, linestyle="--", label="alpha")
    axes.set(
        xlabel="reliability (the bar is the 95% HPD interval)",
        ylabel="posterior density",
        yticks=[],
    )
    legend_above(axes, 3, fontsize=8)
    return figure


def along_scale(table: pd.DataFrame, overall: float, ax: Axes | None) -> Figure:
    figure, (axes,) = panels(width=6.5, ax=ax)
    theta = table.index.to_numpy()
    axes.fill_between(theta, table["rho_lower"], table["rho_upper"], color=BLUE, alpha=0.2, lw=0)
    axes.plot(theta, table["rho"], color=BLUE, label="at each ability, 95% interval")
    axes.axhline(overall, color=INK, linestyle="--", label="number-right score, overall")
    axes.set(xlabel=ABILITY, ylabel="reliability", ylim=(0, 1))
    legend_above(axes)
    return figure
