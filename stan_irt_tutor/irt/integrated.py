"""Sample a program that integrates one ability out, choosing and checking its grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.responses import Responses
from ..data.screening import leading_signs
from ..engine.program import Values, library
from ..engine.shortcut import shortcut
from .blocks import NEGLIGIBLE, Blocks
from .draws import ItemDraws
from .priors import Priors
from .problem import Problem, rough_items
from .quadrature import EXACT, Grid, Patterns, Ruler

if TYPE_CHECKING:
    from xarray import DataTree

TOLERANCE = 0.05  # see Patterns.error; Monte Carlo error alone is about 0.02
MOST_DENSE = 200  # parameters; beyond this a dense metric costs more than the likelihood
_SPACINGS = 1.6 * 0.88 ** np.arange(14)

type Sampler = Callable[..., DataTree]


class IntegratedSampler:
    """Call it with sampler settings to get draws on a grid that was fine enough for them."""

    def __init__(
        self,
        table: pd.DataFrame,
        data: dict[str, Any],
        start: Values,
        chains: int,
        seed: int,
        bound: float = np.inf,
    ) -> None:
        self.program, self.bound = library("fast", "irt"), bound
        none = np.zeros((2, len(start["raw"])))
        self.data = data | {"along": none, "stretch": none.T}
        self.patterns, skewed = Patterns.of(table), bool(data["paper"])
        slopes, ease = rough_items(table)
        floor = np.where(data["C"], 0.1, data["c_fixed"])
        rough = ItemDraws.of(slopes, ease * np.hypot(1, slopes) / 1.7, floor, bound)
        self.blocks = Blocks.suited_to(self.patterns, rough, Ruler(rough).grid(0.8), negligible=0)
        found = shortcut(self.program, self.stan_data(), start, chains, seed, skewed)
        if found.draws:
            near, far = (
                self._items({name: np.array([draw[name] for draw in draws]) for name in "acd"})
                for draws in (found.draws, found.far_draws)
            )
            first, grid = self.blocks.grid, self._coarsest(near, TOLERANCE / 2.5)
            self.blocks = Blocks.suited_to(self.patterns, far, grid)
            if len(grid.nodes) > len(first.nodes):  # the mode was found on a poor grid
                found = shortcut(self.program, self.stan_data(), start, chains, seed, skewed)
        self.settings = found.settings
        if found.draws and len(start["raw"]) > MOST_DENSE:
            self._use_diagonal_metric()

    def _use_diagonal_metric(self) -> None:
        """Have the program stretch two directions, which leaves its parameters nearly independent.

        They are the origin and the unit of ability, which only its prior fixes.
        """
        covariance, inits = self.settings["inv_metric"], self.settings["inits"]
        variances, size = 1 / np.diag(np.linalg.inv(covariance)), len(inits[0]["raw"])
        sd = np.sqrt(variances[:size])
        widths, axes = np.linalg.eigh(covariance[:size, :size] / np.outer(sd, sd))
        widths, axes = np.sqrt(widths[-2:]), axes[:, -2:]
        along, out = axes.T / sd, sd[:, None] * axes
        self.data |= {"along": along, "stretch": out * (widths - 1)}
        for init in inits:
            init["raw"] = init["raw"] + out * (1 / widths - 1) @ (along @ init["raw"])
        self.settings["inv_metric"] = variances

    def __call__(self, **settings: Any) -> "DataTree":
        for _ in range(3):
            tree = self.program.sample(self.stan_data(), **settings)
            items = self._items({n: x.to_numpy() for n, x in tree["posterior"].data_vars.items()})
            items = items.thinned(40)
            error = self.patterns.error(items, self.blocks.windowed, self._exact(items))
            if error < TOLERANCE:
                tree.attrs.update(nodes=len(self.blocks.grid.nodes), grid_error=error)
                return tree
            grid = self._coarsest(items, TOLERANCE / 10)
            self.blocks = Blocks.suited_to(self.patterns, items, grid, NEGLIGIBLE / 1000)
        raise RuntimeError('No grid integrated ability accurately. Use program="textbook".')

    def stan_data(self) -> dict[str, Any]:
        return self.data | self.blocks.stan_data()

    def _items(self, values: dict[Any, np.ndarray]) -> ItemDraws:
        return ItemDraws.of(values["a"], values["d"], values.get("c", 0.0), self.bound)

    def _exact(self, items: ItemDraws) -> np.ndarray:
        spacing = min(EXACT, 1 / abs(items.a).max())  # a very steep item is a step to resolve
        return self.patterns.marginal(items, Ruler(items).grid(spacing))

    def _coarsest(self, items: ItemDraws, tolerance: float) -> Grid:
        ruler, exact = Ruler(items), self._exact(items)
        grids = map(ruler.grid, _SPACINGS)
        good = (grid for grid in grids if self.patterns.error(items, grid, exact) < tolerance)
        return next(good, None) or ruler.grid(_SPACINGS[-1] / 2)


def _start(a_raw: np.ndarray, ease: np.ndarray, data: dict[str, Any]) -> Values:
    paper = data["paper"]
    return {
        "raw": np.r_[a_raw, ease, np.full(data["C"], -0.8 if paper else -1.2)],
        "none": np.empty((len(ease), 0)),
        "m_b": np.zeros(paper),
        "s_b": np.ones(paper),
        "s_a": np.full(paper * (len(a_raw) > 0), 0.4),
    }


def one_dimension(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The fast sampler for the 1PL, 2PL or 3PL, and the settings that suit it."""
    table = problem.data.table
    slopes, ease = rough_items(table)
    free = (0 if problem.paper else 1) if problem.model == "1pl" else len(ease)
    data = problem.fast_priors() | {"A": free, "either_sign": 0}
    start = _start(np.log(slopes.clip(0.3))[:free], ease, data)
    sampler = IntegratedSampler(table, data, start, chains, seed, problem.priors.bound)
    return sampler, sampler.settings | {"keep": ["a", "c", "d", "m_b", "s_b", "s_a"]}


def signed_slopes(table: pd.DataFrame, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The same for a 2PL whose slopes may be negative, with a normal prior on them."""
    slopes, ease = rough_items(table)
    data = Problem(Responses(table), "2pl", Priors(), None).fast_priors()
    data |= {"A": len(ease), "either_sign": 1, "a_prior": (0, 1.5)}
    start = _start(abs(slopes).clip(0.3) * leading_signs(table).to_numpy(), ease, data)
    sampler = IntegratedSampler(table, data, start, chains, seed)
    return sampler, sampler.settings | {"keep": ["a", "d"]}
