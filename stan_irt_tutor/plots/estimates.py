"""Plots of estimates: items, information, people and model comparisons."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import ABILITY, BLUE, GREY, INK, ORANGE, name_ticks, panels, plain, short

_TITLES = {
    "a": "discrimination, a (1.7 scale)",
    "mdisc": "MDISC (1.7 scale)",
    "b": "difficulty, b",
    "c": "guessing, c",
}


def _height(rows: int) -> float:
    return 1.3 + 0.19 * min(rows, 60)


def _forest(axes: Axes, table: pd.DataFrame, name: str) -> None:
    rows = np.arange(len(table))
    axes.hlines(rows, table[f"{name}_lower"], table[f"{name}_upper"], color=BLUE, linewidth=1.2)
    axes.plot(
        table[name], rows, "o", color=BLUE, markersize=4, label="posterior median, 95% interval"
    )
    axes.set(xlabel=_TITLES.get(name, name), ylim=(len(table) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.25)


def intervals(table: pd.DataFrame, names: Sequence[str]) -> Figure:
    """One panel for each name, from its column and those that end in `_lower` and `_upper`."""
    figure, axes = panels(len(names), height=_height(len(table)), sharey=True)
    for one, name in zip(axes, names, strict=True):
        _forest(one, table, name)
    name_ticks(axes[0].yaxis, table.index, fontsize=9)
    figure.suptitle("Posterior medians and 95% intervals", fontsize=11)
    return figure


def against_prior(table: pd.DataFrame, name: str, prior: np.ndarray) -> Figure:
    """Each row's interval over a band that shows the prior's."""
    figure, (axes,) = panels(height=_height(len(table)) + 0.3, width=6.5)
    lower, middle, upper = np.quantile(prior, (0.025, 0.5, 0.975))
    axes.axvspan(
        lower, upper, color=ORANGE, alpha=0.2, linewidth=0, label="prior median, 95% interval"
    )
    axes.axvline(middle, color=ORANGE)
    _forest(axes, table, name)
    name_ticks(axes.yaxis, table.index, fontsize=9)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def curves(theta: np.ndarray, chances: np.ndarray, names: Sequence[str]) -> Figure:
    """One curve for each column of `chances`. A few are named in a legend."""
    figure, (axes,) = panels(height=3.6, width=7)
    if len(names) > 7:
        axes.plot(theta, chances, color=BLUE, alpha=0.5, linewidth=1)
    else:
        legend = figure.legend(
            axes.plot(theta, chances), map(short, names), loc="outside right upper", frameon=False
        )
        for text in legend.get_texts():
            text.set(**plain(names))
    axes.set(xlabel=ABILITY, ylabel="chance of a right answer", ylim=(0, 1))
    return figure


def information(table: pd.DataFrame) -> Figure:
    """Test information with its interval and its items' shares, and the standard error."""
    figure, (left, right) = panels(2)
    theta = table.index.to_numpy()
    lines = left.plot(theta, table.iloc[:, 4:].to_numpy(), color=GREY, linewidth=0.7)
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


def person_item_map(dimensions: Mapping[str, tuple[pd.Series, pd.Series]]) -> Figure:
    """For each dimension, a histogram of abilities beside the items at their difficulties."""
    most = max(len(items) for _, items in dimensions.values())
    height = float(np.clip(0.17 * most, 3.4, 7)) * len(dimensions)
    figure, axes = panels(
        2, len(dimensions), height=height, width=7, sharey=True, width_ratios=[3, 2]
    )
    everything = np.concatenate([np.r_[people, items] for people, items in dimensions.values()])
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
        ordered = items.sort_values()
        right.plot(np.zeros(len(ordered)), ordered, "o", color=ORANGE, markersize=4)
        right.set(xlabel="items", xlim=(-0.05, 1), xticks=[])
        if len(ordered) <= 40:
            places = np.linspace(low, high, len(ordered) + 2)[1:-1]
            for (item, b), place in zip(ordered.items(), places, strict=True):
                right.plot([0, 0.3], [b, place], color=GREY, linewidth=0.5)
                right.text(0.32, place, short(item), va="center", fontsize=8, **plain([item]))
    return figure


def differences(table: pd.DataFrame) -> Figure:
    """Each model's `elpd_diff`, with twice `se_diff` either way."""
    figure, (axes,) = panels(height=1.1 + 0.4 * len(table), width=6.5)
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
