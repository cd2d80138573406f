"""Okamoto's two models, in which all items are alike: fitted in Stan or by his algorithms."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, log_ndtr, ndtr, ndtri
from xarray import DataTree

from ..analysis.score_variance import of_like_items, of_threshold
from ..data.responses import Responses
from ..engine.program import Values, library
from ..engine.tree import arrays_of, as_dataset
from ..reliability.metropolis import Algorithm1, Algorithm2
from ..reliability.threshold import latent_reliability
from .coefficients import with_coefficients
from .laplace import approximate
from .sampling import DIGITS, Request, Sampler

FAST_DRAWS = 2500  # they cost next to nothing, and steady the ends of the HPD interval
SWEEPS = 9000  # Okamoto's 10,000, less his 1,000 of burn-in


def _continuous_data(table: pd.DataFrame) -> dict[str, Any]:
    """Sums of squares, with people grouped by how many items they answered."""
    scores = table.to_numpy()
    means = np.nanmean(scores, axis=1)
    answers, group, people = np.unique(table.count(axis=1), return_inverse=True, return_counts=True)
    centre = np.bincount(group, means) / people
    sums = {
        "centre": centre,
        "between": np.bincount(group, (means - centre[group]) ** 2),
        "within": np.nansum((scores - means[:, None]) ** 2),
    }
    rounded = {name: value.round(DIGITS) for name, value in sums.items()}
    return {"G": len(answers), "answers": answers, "people": people} | rounded


def _binary_data(table: pd.DataFrame) -> dict[str, Any]:
    """The chance of each pair of (answered, right) at each node of u = (T - c) / s_E."""
    base = table.shape[1] + 1
    codes = table.count(axis=1) * base + table.sum(axis=1).astype(int)
    pairs, count = np.unique(codes, return_counts=True)
    n, right = np.divmod(pairs[:, None], base)
    step = 1.2 / np.sqrt(100 + 0.64 * n.max())  # resolves s_E = 10, and the longest test
    u = np.arange(-7, 7, step)
    ways = gammaln(n + 1) - gammaln(right + 1) - gammaln(n - right + 1)
    chance = np.exp(ways + right * log_ndtr(u) + (n - right) * log_ndtr(-u))
    # Perfect and zero scores stay likely beyond the grid. That part has a closed form.
    chance -= (right == n) * ndtr(u) + (right == 0) * ndtr(-u)
    return {
        "R": len(count),
        "Q": len(u),
        "count": count,
        "node": u,
        "table": np.where(abs(chance) < 1e-200, 0, chance) * step / np.sqrt(2 * np.pi),
        "all_right": (right == n)[:, 0],
        "all_wrong": (right == 0)[:, 0],
    }


def _finish(data: Responses, centre: float, sd: float, tree: DataTree) -> DataTree:
    """From draws for scores that had `centre` taken off, and were divided by `sd`."""
    raw, items = arrays_of(tree), data.table.columns
    s_E = sd * raw["s_E"]
    if data.is_binary:
        own = {"rho_latent": latent_reliability(s_E, len(items)), "c": raw["c"], "s_E": s_E}
        return with_coefficients(tree, items, own, of_threshold(raw["c"], s_E, len(items)))
    own = {"mu": centre + sd * raw["mu"], "s_T": sd * raw["s_T"], "s_E": s_E}
    return with_coefficients(tree, items, own, of_like_items(own["s_T"] ** 2, s_E**2, len(items)))


def standardised(data: Responses) -> tuple[pd.DataFrame, float, float]:
    """Continuous scores are sampled with mean 0 and SD 1. Also returns their own mean and SD."""
    table = data.table.dropna(how="all")
    centre, sd = (0, 1) if data.is_binary else (np.nanmean(table), np.nanstd(table, ddof=1))
    return (table - centre) / sd, centre, sd


def _names(data: Responses) -> list[str]:
    return ["c", "s_E"] if data.is_binary else ["mu", "s_T", "s_E"]


def fast_data(table: pd.DataFrame, binary: bool) -> dict[str, Any]:
    """For the fast program, from a `standardised` table."""
    return _binary_data(table) if binary else _continuous_data(table)


def fast(data: Responses, request: Request) -> Sampler:
    """The true scores integrated out."""
    table, centre, sd = standardised(data)
    stan_data = fast_data(table, data.is_binary)
    if data.is_binary:
        name, start = "parallel_binary", {"cut": -ndtri(np.nanmean(table)), "s_E": 1.5}
    else:
        name, start = "parallel_continuous", {"mu": 0.0, "s_T": 0.6, "s_E": 0.8}
    program, starts = library("fast", name), [{n: np.array(x) for n, x in start.items()}]
    found = approximate(program, stan_data, starts, request.chains, request.seed)
    settings = found.settings | {"keep": _names(data), "draws": FAST_DRAWS}
    return Sampler(partial(program.sample, stan_data), partial(_finish, data, centre, sd), settings)


def textbook_starts(data: Responses, people: int, chains: int, seed: int) -> list[Values]:
    """From Stan's own starts, a small s_E rounds some chances to exactly 0 or 1."""
    rng = np.random.default_rng(seed)
    return [
        {
            n: np.array(rng.uniform(1, 2) if n[0] == "s" else rng.uniform(-1, 1))
            for n in _names(data)
        }
        | {"T": rng.uniform(-1, 1, people)}
        for _ in range(chains)
    ]


def textbook(name: str, data: Responses, request: Request) -> Sampler:
    """A parameter for each person."""
    table, centre, sd = standardised(data)
    stan_data = replace(data, table=table.round(DIGITS)).stan_data()
    starts = textbook_starts(data, len(table), request.chains, request.seed)
    sample = partial(library("textbook", name).sample, stan_data)
    return Sampler(
        sample, partial(_finish, data, centre, sd), {"keep": _names(data), "inits": starts}
    )


def metropolis(data: Responses, widths: Mapping[str, float] | None) -> Sampler:
    """Okamoto's algorithm 1 or 2, which work on the user's own scale."""

    def sample(**settings: Any) -> DataTree:
        algorithm = Algorithm2 if data.is_binary else Algorithm1
        chains = algorithm(data, settings["chains"], settings["seed"], widths)
        chains.burn_in(settings["warmup"])
        draws, rates = chains.run(settings["draws"], settings["thin"])
        proposals = pd.DataFrame({"width": chains.widths, "acceptance_rate": rates})
        groups = {"posterior": as_dataset(draws)}
        tree = DataTree.from_dict(
            groups | {"proposals": proposals.rename_axis("unknown").to_xarray()}
        )
        tree.attrs.update(engine="numpy", seed=settings["seed"])
        return tree

    return Sampler(sample, partial(_finish, data, 0, 1), {"draws": SWEEPS})
