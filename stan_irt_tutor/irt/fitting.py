"""Fit an IRT model."""

from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from ..curves import SCALE
from ..engine.program import new_seed
from ..engine.rerunning import until_sound
from ..engine.settings import checked_options
from ..engine.tree import as_dataset
from ..errors import one_of
from .fit import IRTFit
from .integrated import one_dimension
from .multidimensional import several_dimensions
from .priors import Priors
from .problem import Problem
from .provenance import versions
from .textbook import textbook

if TYPE_CHECKING:
    from xarray import DataTree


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
    fast = one_dimension if problem.q is None else several_dimensions
    sample, suited = (fast if program == "fast" else textbook)(problem, chains, seed)

    run = suited | settings | {"chains": chains, "draws": draws, "engine": engine, "seed": seed}
    fit = until_sound(sample, partial(_as_fit, problem), run, settings)
    fit.idata.attrs.update(
        model=problem.model,
        program=program,
        scale=SCALE,
        versions=versions(fit.engine),
        seconds=monotonic() - started,
    )
    return fit


def _as_fit(problem: Problem, tree: "DataTree") -> IRTFit:
    """Put what any of the programs returned into the one form that a fit has."""
    raw = {str(name): x.to_numpy() for name, x in tree["posterior"].data_vars.items()}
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
