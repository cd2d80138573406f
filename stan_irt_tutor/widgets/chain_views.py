"""The explorer of any fit's chains."""

from functools import cache

import ipywidgets as W
import numpy as np
from matplotlib.collections import LineCollection
from xarray import DataTree

from ..errors import InputError
from ..inference.chain_checks import check_chains, quantities
from ..plots import checks
from ..plots.style import COLOURS
from ..results.fit import Fit
from ..results.irt_fit import IRTFit
from .canvas import Canvas
from .explorer import WHOLE_LABEL, Explorer, slider

BINS = 20
TRACE_POINTS = 250  # of each chain; the panel has no pixels for more


def chains(fit: Fit | DataTree) -> Explorer:
    """Trace, rank and density plots of each quantity. An IRT fit adds the item against the data.

    Parameters
    ----------
    fit
        Any of our fits, or an ArviZ DataTree.
    """
    idata = fit.idata if isinstance(fit, Fit) else fit
    if "posterior" not in getattr(idata, "children", ()):
        raise InputError("chains takes a fit, or an ArviZ DataTree with a posterior.")
    found = {str(name): quantities(idata, [str(name)]) for name in idata["posterior"].data_vars}
    found = {name: pair for name, pair in found.items() if pair[0]}
    if not found:
        raise InputError("Nothing in this posterior varies, so there are no chains to draw.")
    items = fit.predictive_check(200).items if isinstance(fit, IRTFit) else None
    widths = [1.7, 1, 1] if items is None else [1.7, 1, 1, 1]
    about = "Trace, rank and density of each chain"
    canvas = Canvas(about, len(widths), height=2.7, width=9.5, width_ratios=widths)
    trace, ranks, density, *against = canvas.axes
    count, length = next(iter(found.values()))[1].shape[1:]
    colours = [COLOURS[k % len(COLOURS)] for k in range(count)]
    trace.set(xlabel="draw", ylabel="value", xlim=(0, length), ylim=(-1000, 1000))
    ranks.set(xlabel="rank among all draws", ylabel="chain's share", xlim=(0, 1), ylim=(0, 1))
    ranks.set_xticks([0, 1], ["low", "high"])
    density.set(xlabel="value", ylabel="density", yticks=[], ylim=(0, 1.05))
    for axes in against if items is not None else ():
        groups = items.index.levels[1]  # type: ignore[union-attr]
        axes.set(xlabel="rest score, low to high", ylabel="proportion right", ylim=(0, 1.03))
        axes.set(xlim=(groups[0] - 0.3, groups[-1] + 0.3), xticks=groups)
    canvas.figure.draw_without_rendering()  # lay out for wide tick labels, once
    canvas.figure.set_layout_engine("none")
    table = cache(lambda name: check_chains(idata, [name]).table)

    def show(variable: str) -> None:
        """One scale for all of a variable's elements, so that the axes hold still."""
        labels, draws = found[variable]
        limits = np.array([draws.min(), draws.max()])
        trace.set_ylim(*(limits + np.ptp(limits) * np.array([-0.05, 0.05]) + [-1e-9, 1e-9]))
        density.set_xlim(trace.get_ylim())
        canvas.refresh()
        element.max = len(labels)

    def draw(variable: str, element: int) -> str:
        label, draws = found[variable][0][element - 1], found[variable][1][element - 1]
        order = draws.ravel().argsort().argsort().reshape(draws.shape) * BINS // draws.size
        shares = np.array([np.bincount(own, minlength=BINS) for own in order]) * BINS / draws.size
        edges = np.linspace(draws.min(), draws.max(), BINS + 1)
        heights = np.array([np.histogram(own, edges)[0] for own in draws])
        at = np.arange(0, length, -(-length // TRACE_POINTS))
        lines = {
            trace: (at, draws[:, at]),
            ranks: ((np.arange(BINS) + 0.5) / BINS, shares),
            density: ((edges[1:] + edges[:-1]) / 2, heights / heights.max()),
        }
        item = _item_of(idata, variable, label) if items is not None else None
        with canvas.frame():
            for axes, (x, y) in lines.items():
                paths = list(np.stack(np.broadcast_arrays(x, y), axis=-1))
                axes.add_collection(
                    LineCollection(paths, colors=colours, linewidth=0.5 if axes is trace else 1.2)
                )
            if items is not None and item in items.index:
                checks.band(against[0], items.loc[item])
        row = table(variable).iloc[element - 1]
        band = " On the right, the dots are the data and the band is the model's 95% range."
        return (
            f"{label}: R-hat {row['r_hat']:.3f}, bulk ESS {row['ess_bulk']:,.0f}, tail ESS "
            f"{row['ess_tail']:,.0f}. Each colour is a chain.{band if item else ''}"
        )

    variable = W.Dropdown(options=list(found), description="variable", style=WHOLE_LABEL)
    element = slider("element", 1, 1, 1, 1)
    show(variable.value)
    variable.observe(lambda change: show(change.new), "value")
    return Explorer(draw, canvas, {"variable": variable, "element": element})


def _item_of(idata: DataTree, variable: str, label: str) -> str | None:
    values = idata["posterior"][variable]
    names = [str(name) for name in values["item"].to_numpy()] if "item" in values.dims else []
    fitting = [
        n for n in names if label == f"{variable}[{n}]" or label.startswith(f"{variable}[{n}, ")
    ]
    return max(fitting, key=len, default=None)
