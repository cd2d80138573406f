"""Okamoto's two models, in which all items are alike: fitted in Stan or by his algorithms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaln, log_ndtr, ndtr, ndtri, owens_t

from ..data.responses import Responses
from ..engine.program import Values, library
from ..engine.shortcut import shortcut
from ..engine.tree import as_dataset
from ..irt.precision import Components
from .metropolis import Algorithm1, Algorithm2
from .route import DIGITS, Route

if TYPE_CHECKING:
    from xarray import DataTree


def _alike(true: np.ndarray, error: np.ndarray, items: int) -> Components:
    each = (x[..., None] for x in (true, items * true, error))
    return Components(*(np.broadcast_to(x, (*true.shape, items)) for x in each))


def threshold_components(c: ArrayLike, s_E: ArrayLike, items: int) -> Components:
    """Model 2's variances for the 0/1 scores, in closed form through Owen's T function."""
    c, s_E = np.broadcast_arrays(c, s_E)
    cut = c / np.sqrt(1 + s_E**2)
    error = 2 * owens_t(cut, s_E / np.sqrt(2 + s_E**2))  # the mean of p (1 - p) over people
    return _alike(ndtr(cut) * ndtr(-cut) - error, error, items)


def latent_reliability(s_E: ArrayLike, items: ArrayLike) -> np.ndarray:
    """Okamoto's coefficient for model 2, which describes the unseen continuous total."""
    return 1 / (1 + np.asarray(s_E) ** 2 / np.asarray(items))


def number_right_reliability(c: ArrayLike, s_E: ArrayLike, items: int) -> np.ndarray:
    """The reliability of the number-right score under Okamoto's model 2.

    Examples
    --------
    >>> float(number_right_reliability(c=0, s_E=2, items=20).round(4))
    0.7462
    """
    return threshold_components(c, s_E, items).rho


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


class Parallel(Route):
    """Continuous scores are sampled with mean 0 and SD 1, and put back afterwards."""

    centre: float
    sd: float

    def __init__(self, data: Responses) -> None:
        table, self.binary = data.table.dropna(how="all"), data.is_binary
        self.centre, self.sd = (
            (0, 1) if self.binary else (np.nanmean(table), np.nanstd(table, ddof=1))
        )
        self.data = replace(data, table=(table - self.centre) / self.sd)
        self.names = ["c", "s_E"] if self.binary else ["mu", "s_T", "s_E"]
        self.kind = "binary" if self.binary else "continuous"

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        items, s_E = self.data.table.shape[1], raw["s_E"] * self.sd
        if self.binary:
            own = {"rho_latent": latent_reliability(s_E, items), "c": raw["c"], "s_E": s_E}
            return own, threshold_components(raw["c"], s_E, items)
        own = {"mu": self.centre + self.sd * raw["mu"], "s_T": self.sd * raw["s_T"], "s_E": s_E}
        return own, _alike(own["s_T"] ** 2, s_E**2, items)


class Fast(Parallel):
    """The true scores integrated out."""

    draws = 2500  # they cost next to nothing, and steady the ends of the HPD interval

    def __init__(self, data: Responses, chains: int, seed: int) -> None:
        super().__init__(data)
        self.program, table = library("fast", f"parallel_{self.kind}"), self.data.table
        self.stan_data = (_binary_data if self.binary else _continuous_data)(table)
        cut = -ndtri(np.nanmean(table)) if self.binary else 0
        start = {"cut": cut, "s_E": 1.5} if self.binary else {"mu": 0, "s_T": 0.6, "s_E": 0.8}
        arrays = {name: np.array(value, float) for name, value in start.items()}
        self.settings = shortcut(self.program, self.stan_data, [arrays], chains, seed).settings

    def sample(self, **settings: Any) -> "DataTree":
        return self.program.sample(self.stan_data, keep=self.names, **settings)


class Textbook(Parallel):
    """A parameter for each person."""

    def sample(self, **settings: Any) -> "DataTree":
        data = self.data.stan_data()
        data["y"] = data["y"].round(DIGITS)
        # From Stan's own starts, a small s_E rounds some chances to exactly 0 or 1.
        rng, people = np.random.default_rng(settings["seed"]), data["P"]
        inits = [
            {
                name: rng.uniform(1, 2) if name[0] == "s" else rng.uniform(-1, 1)
                for name in self.names
            }
            | {"T": rng.uniform(-1, 1, people)}
            for _ in range(settings["chains"])
        ]
        program = library("textbook", f"reliability_{self.kind}")
        return program.sample(data, keep=self.names, inits=inits, **settings)


class Metropolis(Parallel):
    """Okamoto's algorithm 1 or 2, by default with his 10,000 sweeps, 1,000 of them burn-in."""

    draws = 9000

    def __init__(self, data: Responses, widths: Mapping[str, float] | None) -> None:
        super().__init__(data)
        self.original, self.widths = data, widths
        self.centre, self.sd = 0, 1  # the algorithms work on the user's own scale

    def sample(self, **settings: Any) -> "DataTree":
        import xarray as xr

        algorithm = Algorithm2 if self.binary else Algorithm1
        sampler = algorithm(self.original, settings["chains"], settings["seed"], self.widths)
        sampler.burn_in(settings.get("warmup", 1000))
        draws, rates = sampler.run(settings["draws"], settings.get("thin", 1))
        proposals = pd.DataFrame({"width": sampler.widths, "acceptance_rate": rates})
        tree = xr.DataTree.from_dict(
            {
                "posterior": as_dataset(draws),
                "proposals": proposals.rename_axis("unknown").to_xarray(),
            }
        )
        tree.attrs.update(engine="numpy", seed=settings["seed"])
        return tree
