"""Plots of reliability."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import ABILITY, BLUE, INK, ORANGE, panels


def posterior(draws: pd.DataFrame, summary: pd.DataFrame, alpha: float) -> Figure:
    """A histogram of each column of `draws`, over its HPD interval, with a line at alpha."""
    figure, (axes,) = panels(height=2.7, width=6.5)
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
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8.5)
    return figure


def along_scale(table: pd.DataFrame, overall: float) -> Figure:
    figure, (axes,) = panels(width=6.5)
    theta = table.index.to_numpy()
    axes.fill_between(theta, table["rho_lower"], table["rho_upper"], color=BLUE, alpha=0.2, lw=0)
    axes.plot(theta, table["rho"], color=BLUE, label="at each ability, 95% interval")
    axes.axhline(overall, color=INK, linestyle="--", label="number-right score, overall")
    axes.set(xlabel=ABILITY, ylabel="reliability", ylim=(0, 1))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
