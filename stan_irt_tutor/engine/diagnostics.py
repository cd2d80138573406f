"""Decide whether chains can be trusted, and say in plain words what to try if not."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..display import Part, Shown, Table
from ..errors import InputError, counted, listed, suggestion
from . import mixing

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
    history
        What was wrong with each earlier run, if the fit took more than one.
    too_short
        Whether longer chains might cure the problems.
    """

    problems: tuple[str, ...]
    notes: tuple[str, ...]
    table: Table
    divergences: int | None
    history: tuple[str, ...] = ()
    too_short: bool = False

    @property
    def ok(self) -> bool:
        """True if the chains passed every check."""
        return not self.problems

    @property
    def findings(self) -> list[str]:
        return [*self.problems, *self.history, *self.notes]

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

    if "posterior" not in getattr(idata, "children", ()):
        raise InputError(
            "diagnose takes an ArviZ DataTree, such as the result of sample() or of "
            "az.from_cmdstanpy(fit). For a result of fit_irt, call its own .diagnose()."
        )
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
    transitions = chains * length
    if divergences is not None and "divergences" in idata.attrs:  # counted before thinning
        divergences = int(idata.attrs["divergences"])
        transitions *= int(idata.attrs["thin"])

    problems = []
    if not labels:
        problems.append("No chain moved at all. Check the starting values and the step size.")
    if chains < 2:
        problems.append("One chain cannot show whether it is stuck. Run four, with chains=4.")
    with np.errstate(all="ignore"):
        cause = _lasting_cause(labels, draws, table["ess_bulk"].to_numpy())
    slow = _slow_mixing(table, chains, cause)
    problems += slow
    if divergences:
        problems.append(
            f"{divergences:,} of {transitions:,} transitions diverged, so part of the "
            "posterior may have been missed. Try adapt_delta=0.99. If they remain, use tighter "
            "priors or a simpler model."
        )
    notes = []
    if "reached_max_treedepth" in statistics and statistics["reached_max_treedepth"].mean() > 0.01:
        notes.append(
            "Trajectories were often cut short at the maximum tree depth. That wastes time, and "
            "often means that the data do not pin down some combination of parameters."
        )
    history = tuple(map(_earlier_run, json.loads(idata.attrs.get("history", "[]"))))
    too_short = bool(slow) and not cause
    return Diagnosis(tuple(problems), tuple(notes), table, divergences, history, too_short)


def _lasting_cause(labels: list[str], draws: np.ndarray, ess: np.ndarray) -> str:
    """A fault of the model that the draws show, and that no longer run would cure."""
    suspects = mixing.stuck(draws, ess)
    if suspects.size and mixing.sit_apart(draws[suspects[0]]):
        return (
            "Each chain has settled in a place of its own, so the model has more than one "
            "solution, and longer chains will not help. Look for signs or labels that can be "
            "swapped, and constrain them."
        )
    if pair := mixing.ridge(draws[suspects]):
        first, second = (labels[suspects[k]] for k in pair)
        return (
            f"{first!r} and {second!r} wander together while a combination of them holds still, "
            "so the model does not fix its scale, and longer chains will not help. Fix the origin "
            "and the unit, as theta ~ normal(0, 1) does."
        )
    return ""


def _slow_mixing(table: pd.DataFrame, chains: int, cause: str) -> list[str]:
    """The failures of R-hat and ESS, and then what to do about them."""
    faults = []
    if chains > 1 and (apart := table["r_hat"][~(table["r_hat"] < MAX_RHAT)]).size:
        faults.append(
            f"The chains disagree about {listed(apart.sort_values().index[::-1], 4)}: R-hat "
            f"should be under {MAX_RHAT}."
        )
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1, skipna=False)
    if (few := ess[~(ess >= MIN_ESS)]).size:
        faults.append(
            f"There are too few effective draws of {listed(few.sort_values().index, 4)}: the "
            f"intervals need {MIN_ESS}."
        )
    advice = cause or (
        "Run longer chains with draws=. If the ESS does not grow with them, the fault is in the "
        "model: check that it fixes its scale and its signs."
    )
    return [" ".join([*faults, advice])] if faults else []


def _earlier_run(run: dict) -> str:
    """One entry of the history that `until_sound` keeps, in words."""
    found = (
        f"An earlier run, with adapt_delta={run['adapt_delta']:g}, had "
        f"{counted(run['divergences'], 'divergence')}, R-hat up to {run['r_hat']:.3f} and an ESS "
        f"as low as {run['ess']:,.0f}."
    )
    fate = "It was replaced by one with smaller steps." if run["replaced"] else "It was extended."
    return f"{found} {fate}"


def quantities(idata: "DataTree", names: Sequence[str] | None) -> tuple[list[str], np.ndarray]:
    """A label for each quantity that varies, and their draws by quantity, chain and draw."""
    posterior = idata["posterior"].dataset
    shape = (posterior.sizes["chain"], posterior.sizes["draw"])
    labels, columns = [], []
    for name in [names] if isinstance(names, str) else names or map(str, posterior.data_vars):
        if name not in posterior:
            raise InputError(f"The posterior has no {name!r}.{suggestion(name, posterior)}")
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
