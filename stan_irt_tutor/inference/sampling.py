"""The one way in which every model is sampled: run, check, and run again if that would help."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from time import monotonic
from typing import Any, NamedTuple

from xarray import DataTree, concat

from ..engine.inputs import dump
from ..engine.settings import Settings
from ..engine.versions import versions
from ..errors import one_of
from .chain_checks import MIN_ESS, ChainChecks, EarlierRun, check_chains
from .modes import Split

MOST_RUNS = 4  # by then the chains are eight times as long, and the fault is in the model
DIGITS = 6  # standardised data are rounded, so that a change of units gives the very same draws
TUNING = ("warmup", "adapt_delta", "max_depth", "thin")
_ADAPT_DELTAS = (0.95, 0.99)


@dataclass(frozen=True)
class Request:
    """How the user wants a model sampled. `asked` has any of `TUNING`, which then stay fixed."""

    seed: int
    chains: int = Settings.chains
    draws: int | None = None  # by default, as many as suit the sampler
    engine: str | None = None
    asked: Mapping[str, Any] = field(default_factory=dict)
    started: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        for name in self.asked:
            one_of("option", name, TUNING)
        Settings(self.chains, 1 if self.draws is None else self.draws, **self.asked)


@dataclass(frozen=True)
class Sampler:
    """One model, made ready for one data set."""

    sample: Callable[..., DataTree]  # takes the settings of `Program.sample`
    finish: Callable[[DataTree], DataTree]  # puts draws into the form that a fit holds
    settings: Mapping[str, Any] = field(default_factory=dict)  # that suit this sampler


class Sampled(NamedTuple):
    tree: DataTree
    checks: ChainChecks


def until_sound(sampler: Sampler, request: Request) -> Sampled:
    """Sample, with a few more runs if the chains fail their checks.

    Divergences start afresh with smaller steps. Slow mixing doubles the chains' length, and keeps
    every other draw. The tree's `history` records what was wrong with each earlier run.
    """
    run = {name: getattr(Settings, name) for name in (*TUNING, "draws")}
    run |= {**sampler.settings, **request.asked, "seed": request.seed, "engine": request.engine}
    run |= {"chains": request.chains, "draws": request.draws or run["draws"]}
    enough = run["chains"] > 1 and run["chains"] * run["draws"] >= 5 * MIN_ESS
    raw, joined = sampler.sample(**run), 1
    history: list[dict[str, Any]] = []
    for attempt in range(1, MOST_RUNS + 1):
        raw.attrs |= {name: run[name] for name in TUNING}
        raw.attrs.update(runs=joined, history=dump(history), asked=dump(request.asked))
        checks = check_chains(tree := sampler.finish(raw.copy()))
        slow = checks.too_short and "thin" not in request.asked
        smaller = [x for x in _ADAPT_DELTAS if x > run["adapt_delta"]]
        afresh = bool(checks.divergences and smaller and "adapt_delta" not in request.asked)
        if not (slow or afresh) or not enough or attempt == MOST_RUNS:
            break
        worst = checks.table["r_hat"].max(), checks.table[["ess_bulk", "ess_tail"]].min(axis=None)
        earlier = EarlierRun(run["adapt_delta"], checks.divergences or 0, *worst, afresh)
        history.append(earlier._asdict())
        thin = run["thin"] * (2 if slow else 1)
        if afresh:
            run |= {"adapt_delta": smaller[0], "thin": thin}
            raw, joined = sampler.sample(**run), 1
        else:
            more = sampler.sample(**run | {"seed": (run["seed"] + attempt) % 2**32})
            raw, joined = _joined(raw, more), joined + 1
            run["thin"] = thin
    tree.attrs.update(versions=versions(tree.attrs), seconds=monotonic() - request.started)
    return Sampled(tree, checks)


def with_splits(tree: DataTree, splits: Sequence[Split]) -> DataTree:
    """Record in a tree the groups of items that its modes disagree about."""
    tree.attrs["splits"] = dump([asdict(split) for split in splits])
    return tree


def _joined(first: DataTree, second: DataTree) -> DataTree:
    """Every other draw of two runs, end to end. Split R-hat then compares one with the other."""
    tree = first.copy()
    for name, group in first.children.items():
        if "draw" in group.dims:
            both = concat([group.dataset, second.children[name].dataset], "draw")
            kept = both.isel(draw=slice(None, None, 2)).assign_coords(draw=group["draw"]).copy(True)
            if "diverging" in kept:  # thinning must not hide one
                kept["diverging"].values |= both["diverging"].values[:, 1::2]
            tree[name] = kept
    if "divergences" in tree.attrs:
        tree.attrs["divergences"] += second.attrs["divergences"]
    return tree
