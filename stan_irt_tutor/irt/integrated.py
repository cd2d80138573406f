"""Sample a program that integrates one ability out, choosing and checking its grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.relations import leading_signs
from ..engine.program import Values, library
from ..engine.shortcut import shortcut
from . import modes
from .blocks import NEGLIGIBLE, Blocks
from .draws import ItemDraws
from .precision import number_right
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

    def __init__(self, problem: Problem, chains: int, seed: int) -> None:
        table, self.bound = problem.data.table, problem.priors.bound
        self.program, self.items = library("fast", "irt"), table.columns
        slopes, ease = rough_items(table)
        free = (0 if problem.paper else 1) if problem.model == "1pl" else len(ease)
        starts = _starts(problem, slopes, ease, free)
        none = np.zeros((2, size := len(starts[0]["raw"])))
        self.data = problem.fast_priors() | {"A": free, "along": none, "stretch": none.T}
        self.patterns = Patterns.of(table)
        skewed = problem.paper or (problem.estimates_guessing and size <= MOST_DENSE)
        floor = 0.1 if problem.estimates_guessing else problem.fixed_guessing
        rough = ItemDraws.of(slopes, ease * np.hypot(1, slopes) / 1.7, floor, self.bound)
        self.blocks = Blocks.suited_to(self.patterns, rough, Ruler(rough).grid(0.8), negligible=0)
        found = shortcut(self.program, self.stan_data(), starts, chains, seed, skewed)
        self.modes = [(mass, self._loadings(self._items(mode))[0]) for mass, mode in found.modes]
        if found.draws:
            near, far = (
                self._items({name: np.array([draw[name] for draw in draws]) for name in "acd"})
                for draws in (found.draws, found.far_draws)
            )
            first, grid = self.blocks.grid, self._coarsest(near, TOLERANCE / 2.5)
            self.blocks = Blocks.suited_to(self.patterns, far, grid)
            if len(grid.nodes) > len(first.nodes):  # the mode was found on a poor grid
                best = {name: found.modes[0][1].get(name, x) for name, x in starts[0].items()}
                found = shortcut(self.program, self.stan_data(), [best], chains, seed, skewed)
        self.settings: dict[str, Any] = found.settings | {
            "keep": ["a", "c", "d", "m_b", "s_b", "s_a"]
        }
        if found.draws and size > MOST_DENSE:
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
            items, many = items.thinned(40), items.thinned(400)
            error = self.patterns.error(items, self.blocks.windowed, self._exact(items))
            if error < TOLERANCE:
                tree.attrs.update(nodes=len(self.blocks.grid.nodes), grid_error=error)
                if self.modes[1:]:
                    found = modes.splits(self.items, self.modes, self._loadings(many))
                    tree.attrs |= modes.recorded(found)
                return tree
            grid = self._coarsest(items, TOLERANCE / 10)
            self.blocks = Blocks.suited_to(self.patterns, items, grid, NEGLIGIBLE / 1000)
        raise RuntimeError('No grid integrated ability accurately. Use program="textbook".')

    def stan_data(self) -> dict[str, Any]:
        return self.data | self.blocks.stan_data()

    def _items(self, values: dict[Any, np.ndarray]) -> ItemDraws:
        return ItemDraws.of(values["a"], values["d"], values.get("c", 0.0), self.bound)

    def _loadings(self, items: ItemDraws) -> np.ndarray:
        """Correlations with ability. A slope would mislead, where guessing explains an item."""
        return np.sign(items.a[..., 0]) * number_right(items).correlations

    def _exact(self, items: ItemDraws) -> np.ndarray:
        spacing = min(EXACT, 1 / abs(items.a).max())  # a very steep item is a step to resolve
        return self.patterns.marginal(items, Ruler(items).grid(spacing))

    def _coarsest(self, items: ItemDraws, tolerance: float) -> Grid:
        ruler, exact = Ruler(items), self._exact(items)
        grids = map(ruler.grid, _SPACINGS)
        good = (grid for grid in grids if self.patterns.error(items, grid, exact) < tolerance)
        return next(good, None) or ruler.grid(_SPACINGS[-1] / 2)


def _starts(problem: Problem, slopes: np.ndarray, ease: np.ndarray, free: int) -> list[Values]:
    """One start that takes the items as a whole, and one for each group that they fall into."""
    table, paper = problem.data.table, problem.paper
    groups = modes.group_loadings(table, problem.signed) if free > 1 else []
    others = [modes.as_slopes(loadings) for loadings in groups]
    if problem.signed:
        signs = leading_signs(table).reindex(table.columns, fill_value=1).to_numpy()
        a_raw = [abs(slopes).clip(0.3) * signs, *others]
    else:
        a_raw = [np.log(slopes.clip(0.3))[:free], *(np.log(a.clip(0.1)) for a in others)]
    c_raw = np.full(len(ease) * problem.estimates_guessing, -0.8 if paper else -1.2)
    rest = {
        "none": np.empty((len(ease), 0)),
        "m_b": np.zeros(int(paper)),
        "s_b": np.ones(int(paper)),
        "s_a": np.full(int(paper and free > 0), 0.4),
    }
    return [{"raw": np.r_[first, ease, c_raw]} | rest for first in a_raw]


def one_dimension(problem: Problem, chains: int, seed: int) -> tuple[Sampler, dict[str, Any]]:
    """The fast sampler for the 1PL, 2PL or 3PL, and the settings that suit it."""
    sampler = IntegratedSampler(problem, chains, seed)
    return sampler, sampler.settings
