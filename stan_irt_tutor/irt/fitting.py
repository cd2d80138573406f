"""Fit an IRT model."""

from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from ..curves import SCALE
from ..data.relations import item_rest
from ..engine.program import new_seed
from ..engine.rerunning import until_sound
from ..engine.settings import checked_options
from ..engine.tree import as_dataset
from ..errors import one_of
from .fit import IRTFit
from .integrated import Sampler, one_dimension
from .modes import as_loadings, group_loadings, mirror_signs
from .multidimensional import several_dimensions
from .priors import Priors
from .problem import Problem
from .provenance import versions
from .textbook import textbook, textbook_starts

if TYPE_CHECKING:
    from xarray import DataTree

CLEARLY = 4  # standard errors; this far above 0, the bound on a slope has no say


def fit_irt(
    data: Any,
    model: str = "2pl",
    *,
    q: Any = None,
    priors: Priors | str | None = None,
    engine: str | None = None,
    program: str = "fast",
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    **settings: Any,
) -> IRTFit:
    """Fit an item response model to right-wrong data.

    If the chains fail their checks, they are made longer, or run again with smaller steps, at
    most three times. The result says whether they then pass.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file. Missing responses are left out.
    model
        "1pl", "2pl" or "3pl", or "m2pl" or "m3pl" for several abilities.
    q
        For several abilities, the Q-matrix: a DataFrame indexed by item, an array or a file.
        Defaults to the data's own.
    priors
        A `Priors`, or "paper" for Liu and Cai's.
    engine
        "cmdstan" or "embedded". By default, CmdStan if the program is already built.
    program
        "fast", or "textbook" for the program that the lessons show. The posterior is the same.
    chains, draws
        The number of chains, and of draws kept from each.
    seed
        The same seed and engine give the same draws.
    **settings
        `warmup`, `adapt_delta`, `max_depth` or `thin`.

    Examples
    --------
    >>> import stan_irt_tutor as tutor
    >>> fit = tutor.fit_irt(tutor.load_dataset("lsat6"), "2pl", seed=1)
    >>> fit.diagnose().ok
    True
    """
    started, seed = monotonic(), new_seed(seed)
    program = one_of("program", program, ("fast", "textbook"))
    checked_options(settings, chains, draws)
    problem = Problem.checked(data, model, priors, q)
    run = {"chains": chains, "draws": draws, "engine": engine, "seed": seed}
    fit = fitted(problem, program, run, settings)
    fit.idata.attrs["seconds"] = monotonic() - started
    return fit


def fitted(problem: Problem, program: str, run: dict[str, Any], asked: dict[str, Any]) -> IRTFit:
    """Sample until the chains pass. `run` has the chains, the draws, the engine and the seed."""
    prepare = _fast if program == "fast" else _textbook
    sample, suited = prepare(problem, run["chains"], run["seed"])
    fit = until_sound(sample, partial(_as_fit, problem), suited | asked | run, asked)
    about = fit.idata.attrs
    about.update(model=problem.model, program=program, scale=SCALE, versions=versions(about))
    return fit


def _fast(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    return (one_dimension if problem.q is None else several_dimensions)(problem, chains, seed)


def _textbook(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """Stan's random starts can all lead to a minor mode, so start from the fast program's draws."""
    sample, suited = textbook(problem)
    if problem.model == "1pl" or not group_loadings(problem.data.table, signed=False):
        return sample, suited
    pilot = fitted(problem, "fast", {"chains": chains, "draws": 100, "seed": seed}, {})
    splits = pilot.idata.attrs.get("splits", "[]")

    def with_splits(**settings: Any) -> "DataTree":
        tree = sample(**settings)
        tree.attrs["splits"] = splits
        return tree

    return with_splits, suited | {"inits": textbook_starts(pilot)}


def with_signed_slopes(fit: IRTFit, seed: int | None = None) -> IRTFit:
    """The fit itself if every item clearly goes with the rest, or else one with signed slopes.

    A slope that must be positive cannot be 0 or below. So it makes a weak or reversed item seem
    to add to the total's true variance, and the total seem more reliable than it is.
    """
    table, about = fit.data.table, fit.idata.attrs
    if fit.model == "1pl" or (item_rest(table) * np.sqrt(table.count()) > CLEARLY).all():
        return fit
    priors = fit.priors
    if fit.problem.paper and fit.q is None:  # its hierarchy is for positive slopes
        priors = Priors(c=priors.c if fit.problem.estimates_guessing else None)
    elif priors.b:  # and so is a prior on difficulty
        priors = replace(priors, b=None)
    problem = replace(fit.problem, priors=priors.completed(fit.model), signed=True)
    run = {"chains": 4, "draws": 1000, "seed": int(about["seed"]) if seed is None else seed}
    return fitted(problem, "fast", run, {})


def _turned(raw: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Draws with signed slopes, with each dimension pointing the same way in all of them."""
    a = raw["a"].reshape(*raw["d"].shape, -1)
    signs = np.concat([mirror_signs(as_loadings(x)) for x in np.moveaxis(a, -1, 0)], axis=-1)
    turned = {"a": (a * signs[..., None, :]).reshape(raw["a"].shape)}
    if "correlation" in raw:
        turned["correlation"] = raw["correlation"] * signs[..., None] * signs[..., None, :]
        turned["theta"] = raw["theta"] * signs[..., None, :]
    return raw | turned


def _as_fit(problem: Problem, tree: "DataTree") -> IRTFit:
    """Put what any of the programs returned into the one form that a fit has."""
    raw = {str(name): x.to_numpy() for name, x in tree["posterior"].data_vars.items()}
    raw = _turned(raw) if problem.signed else raw
    shape = raw["d" if "d" in raw else "b"].shape
    coords: dict[str, Any] = {"item": problem.data.table.columns}
    dims = dict.fromkeys(("a", "b", "c", "d", "mdisc"), ["item"])
    extra: dict[str, np.ndarray]
    if problem.q is None:
        a = np.broadcast_to(raw.get("a", np.ones(shape)).reshape(*shape[:2], -1), shape).copy()
        length, extra = a, {n: raw[n].reshape(shape[:2]) for n in ("m_b", "s_b", "s_a") if n in raw}
    else:
        a, width = raw["a"].astype(float), problem.q.shape[1]
        length = np.linalg.norm(a, axis=-1)
        correlation = raw.get("correlation", np.zeros((*shape[:2], width, width)))
        extra = {"mdisc": length, "correlation": np.where(np.eye(width), 1, correlation)}
        coords |= dict.fromkeys(("dimension", "dimension2"), problem.q.columns)
        dims |= {"a": ["item", "dimension"], "correlation": ["dimension", "dimension2"]}
    d = raw["d"] if "d" in raw else -a * raw["b"]
    c = raw["c"] if problem.estimates_guessing else np.full(shape, problem.fixed_guessing)
    tree["posterior"] = as_dataset({"a": a, "b": -d / length, "c": c, "d": d} | extra, coords, dims)
    theta = raw.get("theta")
    if theta is not None:
        theta = theta.reshape(shape[0] * shape[1], theta.shape[2], -1).astype(
            np.float32, copy=False
        )
    return IRTFit(problem, tree, theta)
