"""Sample a program that integrates one ability out, choosing and checking its grid."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from xarray import DataTree

from ..analysis.quadrature import EXACT, Grid, Patterns, Ruler
from ..analysis.score_variance import of_items
from ..data.relations import leading_signs
from ..data.responses import Responses
from ..engine.program import Values, library
from ..engine.tree import arrays_of
from ..models.families.family import SCALE
from ..models.items import ItemDraws
from ..models.model import Model
from . import modes
from .fast_priors import fast_priors
from .laplace import approximate
from .pattern_batches import NEGLIGIBLE, Batches
from .posterior import PAPER_HIERARCHY, as_fit_tree
from .sampling import Request, Sampler, with_splits

TOLERANCE = 0.05  # see Patterns.error; Monte Carlo error alone is about 0.02
MOST_DENSE = 200  # parameters; beyond this a dense metric costs more than the likelihood
PLANNED = TOLERANCE / 2.5  # a grid is planned on approximate draws, so it needs a margin
REPLANNED = TOLERANCE / 10  # and a wider one, once a run has been lost
_SPACINGS = 1.6 * 0.88 ** np.arange(14)


class IntegratedSampler:
    """Call it with sampler settings to get draws on a grid that was fine enough for them."""

    def __init__(self, model: Model, table: pd.DataFrame, chains: int, seed: int) -> None:
        self.model, self.program, self.names = model, library("fast", "irt"), table.columns
        slopes, ease = modes.rough_items(table)
        free = int(not model.paper) if model.family.common_slope else len(ease)
        starts = _starts(model, table, slopes, ease, free)
        none = np.zeros((2, size := len(starts[0]["raw"])))
        self.data = fast_priors(model, len(ease)) | {"A": free, "along": none, "stretch": none.T}
        self.patterns = Patterns.of(table)
        floor = np.full(len(ease), model.fixed.get("c", 0.1))
        rough = model.items({"a": slopes, "d": ease * np.hypot(1, slopes) / SCALE, "c": floor})
        self.batches = Batches.suited_to(self.patterns, rough, Ruler(rough).grid(0.8), negligible=0)

        skewed = model.paper or bool(model.estimated and size <= MOST_DENSE)
        found = approximate(self.program, self.stan_data(), starts, chains, seed, skewed)
        self.modes = [(mass, _loadings(model.items(mode))[0]) for mass, mode in found.modes]
        if found.draws:
            near, far = (
                model.items({name: np.array([draw[name] for draw in draws]) for name in "acd"})
                for draws in (found.draws, found.far_draws)
            )
            first, grid = self.batches.grid, self._coarsest(near, PLANNED)
            self.batches = Batches.suited_to(self.patterns, far, grid)
            if len(grid.nodes) > len(first.nodes):  # the mode was found on a poor grid
                best = {name: found.modes[0][1].get(name, x) for name, x in starts[0].items()}
                found = approximate(self.program, self.stan_data(), [best], chains, seed, skewed)
        self.settings: dict[str, Any] = found.settings | {"keep": [*"acd", *PAPER_HIERARCHY]}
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

    def __call__(self, **settings: Any) -> DataTree:
        for _ in range(3):
            tree = self.program.sample(self.stan_data(), **settings)
            items = self.model.items(arrays_of(tree))
            few = items.thinned(40)
            error = self.patterns.error(few, self.batches.windowed, self._exact(few))
            if error < TOLERANCE:
                tree.attrs.update(nodes=len(self.batches.grid.nodes), grid_error=error)
                return with_splits(tree, self.splits(items))
            grid = self._coarsest(few, REPLANNED)
            self.batches = Batches.suited_to(self.patterns, few, grid, NEGLIGIBLE / 1000)
        raise RuntimeError('No grid integrated ability accurately. Use program="textbook".')

    def stan_data(self) -> dict[str, Any]:
        return self.data | self.batches.stan_data()

    def splits(self, items: ItemDraws) -> list[modes.Split]:
        """How the modes that were found differ from the one that these draws are in."""
        draws = _loadings(items.thinned(400)) if self.modes[1:] else None
        return modes.splits(self.names, self.modes, draws)

    def _exact(self, items: ItemDraws) -> np.ndarray:
        spacing = min(EXACT, 1 / abs(items.a).max())  # a very steep item is a step to resolve
        return self.patterns.marginal(items, Ruler(items).grid(spacing))

    def _coarsest(self, items: ItemDraws, tolerance: float) -> Grid:
        ruler, exact = Ruler(items), self._exact(items)
        grids = map(ruler.grid, _SPACINGS)
        good = (grid for grid in grids if self.patterns.error(items, grid, exact) < tolerance)
        return next(good, None) or ruler.grid(_SPACINGS[-1] / 2)


def _loadings(items: ItemDraws) -> np.ndarray:
    """Correlations with ability. A slope would mislead, where guessing explains an item."""
    return np.sign(items.a[..., 0]) * of_items(items).correlations


def _starts(
    model: Model, table: pd.DataFrame, slopes: np.ndarray, ease: np.ndarray, free: int
) -> list[Values]:
    """One start that takes the items as a whole, and one for each group that they fall into."""
    paper = model.paper
    groups = modes.group_loadings(table, model.signed) if free > 1 else []
    others = [modes.as_slopes(loadings) for loadings in groups]
    if model.signed:
        signs = leading_signs(table).reindex(table.columns, fill_value=1).to_numpy()
        a_raw = [abs(slopes).clip(0.3) * signs, *others]
    else:
        a_raw = [np.log(slopes.clip(0.3))[:free], *(np.log(a.clip(0.1)) for a in others)]
    c_raw = np.full(len(ease) * len(model.estimated), -0.8 if paper else -1.2)
    rest = {
        "none": np.empty((len(ease), 0)),
        "m_b": np.zeros(int(paper)),
        "s_b": np.ones(int(paper)),
        "s_a": np.full(int(paper and free > 0), 0.4),
    }
    return [{"raw": np.r_[first, ease, c_raw]} | rest for first in a_raw]


def one_ability(model: Model, data: Responses, request: Request) -> Sampler:
    sample = IntegratedSampler(model, data.table, request.chains, request.seed)
    return Sampler(sample, partial(as_fit_tree, model, data), sample.settings)
