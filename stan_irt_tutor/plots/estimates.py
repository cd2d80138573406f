"""Plots of estimates: items, information, people and model comparisons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import (
    ABILITY,
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    legend_above,
    name_ticks,
    panels,
    plain,
    short,
)

FAR = 8.0  # a useless item's difficulty can be in the hundreds, and would squash all the others


def _height(rows: int) -> float:
    return 1.3 + 0.19 * min(rows, 60)


def _forest(axes: Axes, table: pd.DataFrame, name: str, title: str) -> None:
    rows = np.arange(len(table))
    axes.hlines(rows, table[f"{name}_lower"], table[f"{name}_upper"], color=BLUE, linewidth=1.2)
    axes.plot(
        table[name], rows, "o", color=BLUE, markersize=4, label="posterior median, 95% interval"
    )
    axes.set(xlabel=title, ylim=(len(table) - 0.4, -0.6))
    if name == "b":
        axes.set_xlim(*np.clip(axes.get_xlim(), -FAR, FAR))
        for marker, side in (("<", -1), (">", 1)):
            # An unclipped line with no points would claim the figure's corner, and squash the rest.
            if (beyond := rows[side * table[name] > FAR]).size:
                axes.plot(np.full(beyond.size, side * FAR), beyond, marker, c=BLUE, clip_on=False)
    axes.grid(axis="x", alpha=0.25)


def intervals(table: pd.DataFrame, titles: Mapping[str, str], ax: Axes | None) -> Figure:
    """One panel for each title, from its column and those that end in `_lower` and `_upper`."""
    figure, axes = panels(len(titles), height=_height(len(table)), ax=ax, sharey=True)
    for one, (name, title) in zip(axes, titles.items(), strict=True):
        _forest(one, table, name, title)
    name_ticks(axes[0].yaxis, table.index, fontsize=9)
    axes[0].set_title("Medians and 95% intervals", fontsize=10, loc="left")
    return figure


def against_prior(
    table: pd.DataFrame, name: str, title: str, prior: np.ndarray, ax: Axes | None
) -> Figure:
    """Each row's interval over a band that shows the prior's."""
    figure, (axes,) = panels(height=_height(len(table)) + 0.3, width=6.5, ax=ax)
    lower, middle, upper = np.quantile(prior, (0.025, 0.5, 0.975))
    axes.axvspan(
        lower, upper, color=ORANGE, alpha=0.2, linewidth=0, label="prior median, 95% interval"
    )
    axes.axvline(middle, color=ORANGE)
    _forest(axes, table, name, title)
    name_ticks(axes.yaxis, table.index, fontsize=9)
    legend_above(axes, fontsize=9)
    return figure


def curves(theta: np.ndarray, bands: Mapping[str, np.ndarray], ax: Axes | None) -> Figure:
    """Each item's median curve, in its 95% band. A few get a colour each, and a legend."""
    figure, (axes,) = panels(height=3.6, width=7, ax=ax)
    lines = [line for line in axes.lines if line.get_gid() == "item curve"]  # from earlier calls
    few = len(lines) + len(bands) <= len(COLOURS)
    for name, (median, lower, upper) in bands.items():
        colour, width = (COLOURS[len(lines)], 1.5) if few else (BLUE, 0.8)
        axes.fill_between(theta, lower, upper, color=colour, alpha=0.18 if few else 0.05, lw=0)
        lines += axes.plot(theta, median, c=colour, lw=width, label=short(name), gid="item curve")
    if few:
        names = [str(line.get_label()) for line in lines]
        outside: dict[str, Any] = {} if ax else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        for text in axes.legend(lines, names, frameon=False, **outside).get_texts():
            text.set(**plain(names))
    axes.set(xlabel=ABILITY, ylabel="chance of a right answer", ylim=(0, 1))
    axes.set_title("Medians and 95% intervals", fontsize=10, loc="left")
    return figure


def information(table: pd.DataFrame, items: np.ndarray, ax: Axes | None) -> Figure:
    """Test information with its interval and these items' shares, and the standard error."""
    figure, (left, right) = panels(2, ax=ax)
    theta = table.index.to_numpy()
    lines = left.plot(theta, table.iloc[:, 4 + items].to_numpy(), color=GREY, linewidth=0.7)
    lines[0].set_label("each item")
    left.fill_between(
        theta, table["test_lower"], table["test_upper"], color=BLUE, alpha=0.2, linewidth=0
    )
    left.plot(theta, table["test"], color=BLUE, label="test, 95% interval")
    left.set(xlabel=ABILITY, ylabel="information", ylim=(0, 1.3 * table["test_upper"].max()))
    left.legend(frameon=False, fontsize=9, loc="upper left")
    right.plot(theta, table["se"], color=BLUE)
    right.set(
        xlabel=ABILITY,
        ylabel="standard error of ability",
        ylim=(0, max(1.5, 2 * table["se"].min())),
    )
    return figure


def person_item_map(
    dimensions: Mapping[str, tuple[pd.Series, pd.Series]], ax: Axes | None
) -> Figure:
    """For each dimension, a histogram of abilities beside the items at their difficulties."""
    most = max(len(items) for _, items in dimensions.values())
    height = float(np.clip(0.17 * most, 3.4, 7)) * len(dimensions)
    figure, axes = panels(
        2, len(dimensions), height=height, width=7, ax=ax, sharey=True, width_ratios=[3, 2]
    )
    everything = np.concatenate([np.r_[people, items] for people, items in dimensions.values()])
    everything = everything.clip(-FAR, FAR)
    low, high = everything.min() - 0.3, everything.max() + 0.3
    for k, (name, (people, items)) in enumerate(dimensions.items()):
        left, right = axes[2 * k : 2 * k + 2]
        left.hist(
            people,
            bins=list(np.arange(low, high, 0.25)),
            orientation="horizontal",
            color=BLUE,
            rwidth=0.9,
        )
        left.set(xlabel="people", ylim=(low, high))
        left.set_ylabel(f"{short(name)} ability and difficulty".strip(), **plain([name]))
        left.invert_xaxis()
        ordered = items.sort_values().clip(-FAR, FAR)
        for marker, which in (
            ("o", abs(ordered) < FAR),
            ("v", ordered == -FAR),
            ("^", ordered == FAR),
        ):
            right.plot(np.zeros(which.sum()), ordered[which], marker, color=ORANGE, markersize=4)
        right.set(xlabel="items", xlim=(-0.05, 1), xticks=[])
        if len(ordered) <= 40:
            places = np.linspace(low, high, len(ordered) + 2)[1:-1]
            for (item, b), place in zip(ordered.items(), places, strict=True):
                right.plot([0, 0.3], [b, place], color=GREY, linewidth=0.5)
                right.text(0.32, place, short(item), va="center", fontsize=8, **plain([item]))
    return figure


def differences(table: pd.DataFrame, ax: Axes | None) -> Figure:
    """Each model's `elpd_diff`, with twice `se_diff` either way."""
    figure, (axes,) = panels(height=1.1 + 0.4 * len(table), width=6.5, ax=ax)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.errorbar(
        table["elpd_diff"], range(len(table)), xerr=2 * table["se_diff"], fmt="o", color=BLUE
    )
    axes.set(
        xlabel="ELPD minus the best model's, \u00b1 2 standard errors",
        ylim=(len(table) - 0.5, -0.5),
    )
    name_ticks(axes.yaxis, table.index)
    return figure
