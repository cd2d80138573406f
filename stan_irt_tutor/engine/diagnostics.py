"""Decide whether chains can be trusted, and say in plain words what to try if not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..display import Part, Shown, Table
from ..errors import counted, listed

if TYPE_CHECKING:
    from xarray import DataTree

MAX_RHAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True, repr=False)
class Diagnosis(Shown):
    """The verdict on a fit.

    Attributes
    ----------
    problems
        Reasons not to trust the draws, each with what to try.
    notes
        Things to know about the model or the data that are no fault of the chains.
    table
        R-hat and the bulk and tail effective sample sizes of each quantity.
    divergences
        The number of divergent transitions, or None for a sampler that has no such thing.
    """

    problems: tuple[str, ...]
    notes: tuple[str, ...]
    table: Table
    divergences: int | None

    @property
    def ok(self) -> bool:
        """True if the chains passed every check."""
        return not self.problems

    @property
    def findings(self) -> list[str]:
        return [*self.problems, *self.notes]

    @property
    def verdict(self) -> str:
        figures = [
            *([f"largest R-hat {r:.3f}"] if np.isfinite(r := self.table["r_hat"].max()) else []),
            *(
                f"smallest {kind} ESS {ess:,.0f}"
                for kind in ("bulk", "tail")
                if np.isfinite(ess := self.table[f"ess_{kind}"].min())
            ),
            *([] if self.divergences is None else [counted(self.divergences, "divergence")]),
        ]
        opening = "The chains pass every check" if self.ok else "Do not trust these chains yet"
        return f"{opening}: {', '.join(figures)}." if figures else f"{opening}."

    def parts(self) -> list[Part]:
        return [self.verdict, *self.findings]


def diagnose(idata: "DataTree", var_names: Sequence[str] | None = None) -> Diagnosis:
    """Check any fit: several chains, R-hat under 1.01, ESS of 400 or more, no divergences.

    Quantities that are the same in every draw, such as a slope fixed at 0, are left out.

    Parameters
    ----------
    idata
        An ArviZ DataTree with a `posterior` group.
    var_names
        The variables to check. By default, all.
    """
    from arviz_stats.base import array_stats

    labels, draws = quantities(idata, var_names)
    _, chains, length = draws.shape
    table = Table(np.nan, labels, ["r_hat", "ess_bulk", "ess_tail"])
    if labels and length >= 4:
        with np.errstate(all="ignore"):
            table["r_hat"] = array_stats.rhat(draws) if chains > 1 else np.nan
            table["ess_bulk"] = array_stats.ess(draws)
            table["ess_tail"] = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    recorded = idata["sample_stats"].data_vars if "sample_stats" in idata.children else {}
    # az.from_cmdstanpy leaves a saved warm-up at the front of the statistics.
    statistics = {
        name: recorded[name][:, -length:]
        for name in ("diverging", "reached_max_treedepth")
        if name in recorded
    }
    divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else None

    problems = []
    if not labels:
        problems.append("No chain moved at all. Check the starting values and the step size.")
    if chains < 2:
        problems.append("One chain cannot show whether it is stuck. Run four, with chains=4.")
    elif (apart := table["r_hat"][~(table["r_hat"] < MAX_RHAT)]).size:
        problems.append(
            f"The chains disagree about {listed(apart.sort_values().index[::-1], 4)}: R-hat "
            f"should be under {MAX_RHAT}. Look at the traces. If the chains wander slowly, run "
            "longer ones with draws=. If they sit apart, the model has more than one solution: "
            "fix its scale and its signs."
        )
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1, skipna=False)
    if (few := ess[~(ess >= MIN_ESS)]).size:
        problems.append(
            f"There are too few effective draws of {listed(few.sort_values().index, 4)}: the "
            f"intervals need {MIN_ESS}. Run longer chains with draws=."
        )
    if divergences:
        problems.append(
            f"{divergences:,} of {chains * length:,} transitions diverged, so part of the "
            "posterior may have been missed. Try adapt_delta=0.99. If they remain, use tighter "
            "priors or a simpler model."
        )
    notes = []
    if "reached_max_treedepth" in statistics and statistics["reached_max_treedepth"].mean() > 0.01:
        notes.append(
            "Trajectories were often cut short at the maximum tree depth. That wastes time, and "
            "often means that the data do not pin down some combination of parameters."
        )
    return Diagnosis(tuple(problems), tuple(notes), table, divergences)


def quantities(idata: "DataTree", names: Sequence[str] | None) -> tuple[list[str], np.ndarray]:
    """A label for each quantity that varies, and their draws by quantity, chain and draw."""
    posterior = idata["posterior"].dataset
    shape = (posterior.sizes["chain"], posterior.sizes["draw"])
    labels, columns = [], []
    for name in names or map(str, posterior.data_vars):
        variable = posterior[name].transpose(..., "chain", "draw")
        values, axes = variable.to_numpy(), [variable[d].to_numpy() for d in variable.dims[:-2]]
        for index in np.ndindex(values.shape[:-2]):
            if (
                np.ptp(values[index].astype(float)) > 1e-12 * abs(values[index]).max()
                or np.isnan(values[index]).any()
            ):
                place = ", ".join(str(axis[k]) for axis, k in zip(axes, index, strict=True))
                labels.append(f"{name}[{place}]" if place else name)
                columns.append(values[index])
    return labels, np.array(columns, dtype=float).reshape(len(columns), *shape)
