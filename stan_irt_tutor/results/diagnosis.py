"""Put the checks on a fit into plain words, with what to try. No other module does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from xarray import DataTree

from ..analysis import cautions
from ..display import Part, Shown, Table
from ..engine.program import Values
from ..errors import InputError, counted, listed
from ..inference.chain_checks import MAX_RHAT, MIN_ESS, ChainChecks, EarlierRun, check_chains
from ..models.items import ItemDraws
from ..models.model import Model
from ..models.population import weak_dimensions
from ..models.reliability import UNIFORM_REACH, ReliabilityModel


@dataclass(frozen=True, repr=False)
class Diagnosis(Shown):
    """The verdict on a fit.

    Attributes
    ----------
    problems
        Reasons not to trust the draws, each with what to try.
    notes
        Things to know about the model or the data that are no fault of the chains.
    history
        What was wrong with each earlier run, if the fit took more than one.
    table
        R-hat and the bulk and tail effective sample sizes of each quantity.
    divergences
        The number of divergent transitions, or None for a sampler that has no such thing.
    """

    problems: tuple[str, ...]
    notes: tuple[str, ...]
    history: tuple[str, ...]
    table: Table
    divergences: int | None

    @property
    def ok(self) -> bool:
        """True if the chains passed every check."""
        return not self.problems

    @property
    def findings(self) -> list[str]:
        """The problems, the history and the notes."""
        return [*self.problems, *self.history, *self.notes]

    @property
    def verdict(self) -> str:
        """One sentence, with the worst figures."""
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


def diagnose(idata: DataTree, var_names: Sequence[str] | None = None) -> Diagnosis:
    """Check any fit: several chains, R-hat under 1.01, ESS of 400 or more, no divergences.

    Quantities that are the same in every draw, such as a slope fixed at 0, are left out.

    Parameters
    ----------
    idata
        An ArviZ DataTree with a `posterior` group.
    var_names
        The variables to check. By default, all.
    """
    if "posterior" not in getattr(idata, "children", ()):
        raise InputError(
            "diagnose takes an ArviZ DataTree, such as the result of sample() or of "
            "az.from_cmdstanpy(fit). For a result of fit_irt, call its own .diagnose()."
        )
    return in_words(check_chains(idata, var_names))


def in_words(checks: ChainChecks, notes: Sequence[str] = ()) -> Diagnosis:
    history = tuple(map(_earlier_run, checks.history))
    notes = (*_about_chains(checks), *notes)
    return Diagnosis(tuple(_problems(checks)), notes, history, checks.table, checks.divergences)


def _problems(checks: ChainChecks) -> Iterator[str]:
    if checks.table.empty:
        yield "No chain moved at all. Check the starting values and the step size."
    if checks.chains < 2:
        yield "One chain cannot show whether it is stuck. Run four, with chains=4."
    if symptoms := list(_slow_mixing(checks)):
        yield " ".join([*symptoms, _cure(checks)])
    if checks.divergences:
        yield (
            f"{checks.divergences:,} of {checks.transitions:,} transitions diverged, so part of "
            "the posterior may have been missed. Try adapt_delta=0.99. If they remain, use "
            "tighter priors or a simpler model."
        )
    if not all(split.settled for split in checks.splits):
        yield (
            "The posterior has another solution, which follows the other group of items and may "
            "fit as well or better. The chains never went there, and longer ones will not."
        )


def _slow_mixing(checks: ChainChecks) -> Iterator[str]:
    if (names := checks.disagreeing).size:
        yield f"The chains disagree about {listed(names, 4)}: R-hat should be under {MAX_RHAT}."
    if (names := checks.scarce).size:
        yield (
            f"There are too few effective draws of {listed(names, 4)}: the intervals need "
            f"{MIN_ESS}."
        )


def _cure(checks: ChainChecks) -> str:
    if checks.apart:
        return (
            "Each chain has settled in a place of its own, so the model has more than one "
            "solution, and longer chains will not help. Look for signs or labels that can be "
            "swapped, and constrain them."
        )
    if checks.ridge:
        return (
            f"{' and '.join(map(repr, checks.ridge))} wander together while a combination of them "
            "holds still, so the model does not fix its scale, and longer chains will not help. "
            "Fix the origin and the unit, as theta ~ normal(0, 1) does."
        )
    return (
        "Run longer chains with draws=. If the ESS does not grow with them, the fault is in the "
        "model: check that it fixes its scale and its signs."
    )


def _earlier_run(run: EarlierRun) -> str:
    fate = "It was replaced by one with smaller steps." if run.replaced else "It was extended."
    return (
        f"An earlier run, with adapt_delta={run.adapt_delta:g}, had "
        f"{counted(run.divergences, 'divergence')}, R-hat up to {run.r_hat:.3f} and an ESS as low "
        f"as {run.ess:,.0f}. {fate}"
    )


def _about_chains(checks: ChainChecks) -> Iterator[str]:
    for split in checks.splits:
        yield (
            "The items fall into two groups that one ability cannot serve: "
            f"{listed(split.followed)} against {listed(split.left_out)}. These draws follow the "
            "first group, so the second only looks weak. Unless one group is reversed, give each "
            "a dimension of its own, or analyse them apart."
        )
    if checks.cut_short:
        yield (
            "Trajectories were often cut short at the maximum tree depth. That wastes time, and "
            "often means that the data do not pin down some combination of parameters."
        )


def about_items(model: Model, items: ItemDraws, names: pd.Index) -> Iterator[str]:
    """Notes on an IRT fit."""
    yield from [] if model.q is None else weak_dimensions(model.q)
    if (useless := names[cautions.useless(items)]).size:
        yield (
            f"May be useless: {listed(useless, 30)}. The data do not show that a right answer "
            "here goes with ability, so the slope is mostly prior and the difficulty means "
            "little. Where slopes must be positive, a reversed or miskeyed item looks like this "
            "too. So does one that is far too easy or too hard for these people."
        )
    for parameter in [] if model.own_source else model.estimated:
        name, prior = parameter.name, model.prior_quantiles(parameter)
        if (vague := names[cautions.mostly_prior(items.extras[name], prior)]).size:
            yield (
                f"{name} is mostly prior for {vague.size} of {names.size} items "
                f"({listed(vague, 4)}): {parameter.when_vague}"
            )


def about_scores(model: ReliabilityModel, posterior: Values, table: pd.DataFrame) -> Iterator[str]:
    """Notes on a reliability fit."""
    if "loading" in posterior:
        means = (posterior[name].mean(axis=(0, 1)) for name in ("loading", "error"))
        if misfit := cautions.one_factor_misfit(table, *means):
            yield (
                "One factor does not account for these items' correlations, which it misses by "
                f"about {misfit:.2f}. Omega counts the rest as error, and may understate "
                "reliability. Analyse each group of like items by itself."
            )
    if model.alike and cautions.items_differ(table):
        yield (
            "These items differ in mean or spread, and the parallel model counts the differences "
            'as error. Use model="congeneric".'
        )
    for name in ("s_E", "c") if model.alike and "c" in posterior else ():
        if share := cautions.near_bound(posterior[name]):
            yield (
                f"{share:.1%} of the draws of {name} are near the prior's bound of "
                f"{UNIFORM_REACH:g}, so the answer depends on where that bound was put."
            )
