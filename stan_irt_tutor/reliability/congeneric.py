"""The models in which each item has its own location, loading and error."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.responses import Responses
from ..data.screening import leading_signs
from ..engine.program import Values, library
from ..engine.shortcut import shortcut
from ..irt.draws import ItemDraws
from ..irt.integrated import signed_slopes
from ..irt.precision import Components, number_right
from .route import DIGITS, Route

if TYPE_CHECKING:
    from xarray import DataTree


def _oriented(loadings: np.ndarray) -> np.ndarray:
    """A draw and its mirror image fit equally well. Keep the one whose loadings sum above 0."""
    return loadings * np.where(loadings.sum(axis=-1, keepdims=True) < 0, -1, 1)


def latent_reliability(a: np.ndarray) -> np.ndarray:
    """Of the unseen continuous total behind right-wrong items with these slopes (last axis)."""
    loading = a / np.hypot(1, a)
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
        start = {"location": 0 * signs, "loading": 0.6 * signs, "error": 0.8 * abs(signs)}
        found = shortcut(self.program, self.stan_data, start, chains, seed)
        self.settings = found.settings

    def sample(self, **settings: Any) -> "DataTree":
        return self.program.sample(self.stan_data, **settings)

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        loading, error = _oriented(self.sd * raw["loading"]), self.sd * raw["error"]
        shared = loading * loading.sum(axis=-1, keepdims=True)
        location = self.centre + self.sd * raw["location"]
        own = {"location": location, "loading": loading, "error": error}
        return own, Components(loading**2, shared, error**2)


class Binary(Route):
    """The 2PL, with slopes of either sign."""

    def __init__(self, data: Responses, chains: int, seed: int) -> None:
        self.sampler, self.settings = signed_slopes(data.table, chains, seed)

    def sample(self, **settings: Any) -> "DataTree":
        return self.sampler(**settings)

    def quantities(self, raw: Values) -> tuple[Values, Components]:
        a, d = _oriented(raw["a"]), raw["d"]
        own = {"rho_latent": latent_reliability(a), "a": a, "d": d}
        return own, number_right(ItemDraws.of(a, d))
