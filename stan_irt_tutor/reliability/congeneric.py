"""The models in which each item has its own location, loading and error."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.relations import leading_signs
from ..data.responses import Responses
from ..engine.program import Values, library
from ..engine.shortcut import shortcut
from ..irt import modes
from ..irt.draws import ItemDraws
from ..irt.integrated import one_dimension
from ..irt.precision import Components, number_right
from ..irt.priors import Priors
from ..irt.problem import Problem
from .route import DIGITS, Route

if TYPE_CHECKING:
    from xarray import DataTree


def latent_reliability(a: np.ndarray) -> np.ndarray:
    """Of the unseen continuous total behind right-wrong items with these slopes (last axis)."""
    loading = modes.as_loadings(a)
    true = loading.sum(axis=-1) ** 2
    return true / (true + (1 - loading**2).sum(axis=-1))


def compressed(scores: np.ndarray) -> dict[str, Any]:
    """For each pattern of missing answers, a few rows with the same sums of products as all."""
    seen = ~np.isnan(scores)
    patterns, of_person, people = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    filled = np.column_stack([np.ones(len(scores)), np.nan_to_num(scores)])
    groups = np.split(filled[np.argsort(of_person, kind="stable")], people.cumsum()[:-1])
    blocks = [np.linalg.qr(group, mode="r") for group in groups]
    rows, sizes = np.vstack(blocks).round(DIGITS), np.array([len(block) for block in blocks])
    count = np.zeros(len(rows))
    count[sizes.cumsum() - sizes] = people
    return {
        "J": scores.shape[1],
        "R": len(rows),
        "x": rows[:, 1:],
        "ones": rows[:, 0],
        "seen": patterns.repeat(sizes, axis=0),
        "count": count,
        "answers": seen.sum(axis=0),
    }


class Continuous(Route):
    """One common factor, whose reliability is McDonald's omega."""

    def __init__(self, data: Responses, chains: int, seed: int) -> None:
        table = data.table.dropna(how="all")
        self.centre, self.sd = table.mean().to_numpy(), table.std(ddof=0).to_numpy()
        self.program = library("fast", "congeneric")
        self.stan_data = compressed((table.to_numpy() - self.centre) / self.sd)
        signs = leading_signs(table).to_numpy()
        guesses = [0.6 * signs, *(x.clip(-0.85, 0.85) for x in modes.group_loadings(table, True))]
        starts = [
            {"location": 0 * x, "loading": x, "error": np.sqrt(1 - x**2)}
            for x in np.round(guesses, DIGITS)
        ]
        found = shortcut(self.program, self.stan_data, starts, chains, seed)
        self.settings, self.items = found.settings, table.columns
        self.modes = [(mass, mode["loading"]) for mass, mode in found.modes]

    def sample(self, **settings: Any) -> "DataTree":
        tree = self.program.sample(self.stan_data, **settings)
        loadings = tree["posterior"]["loading"].to_numpy()
        tree.attrs |= modes.recorded(modes.splits(self.items, self.modes, loadings))
        return tree

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        loading = self.sd * raw["loading"] * modes.mirror_signs(raw["loading"])
        error, location = self.sd * raw["error"], self.centre + self.sd * raw["location"]
        shared = loading * loading.sum(axis=-1, keepdims=True)
        own = {"location": location, "loading": loading, "error": error}
        return own, Components(loading**2, shared, error**2)


class Binary(Route):
    """The 2PL, with slopes of either sign."""

    def __init__(self, data: Responses, chains: int, seed: int) -> None:
        problem = Problem(data, "2pl", Priors().completed("2pl"), None, signed=True)
        self.sampler, self.settings = one_dimension(problem, chains, seed)

    def sample(self, **settings: Any) -> "DataTree":
        return self.sampler(**settings)

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        a, d = raw["a"] * modes.mirror_signs(modes.as_loadings(raw["a"])), raw["d"]
        own = {"rho_latent": latent_reliability(a), "a": a, "d": d}
        return own, number_right(ItemDraws.of(a, d))
