"""Put reliability into a tree of draws, whichever model they came from."""

from dataclasses import replace

import numpy as np
import pandas as pd
from xarray import DataTree

from ..analysis.score_variance import Components, latent_reliability, of_items
from ..data.relations import item_rest
from ..data.responses import Responses
from ..engine.program import Values
from ..engine.tree import arrays_of, as_dataset
from ..models.model import Model
from .irt_samplers import fast
from .sampling import Request, Sampler

CLEARLY = 4  # standard errors; this far above 0, the bound on a slope has no say


def with_coefficients(
    tree: DataTree, items: pd.Index, own: Values, components: Components
) -> DataTree:
    """A posterior of `rho`, the model's `own` parameters and `sem`, and a group `if_dropped`."""
    shape = [tree["posterior"].sizes[axis] for axis in ("chain", "draw")]
    dims = {name: ["item", "dimension"][: x.ndim - 2] for name, x in own.items()}
    dims["correlation"] = ["dimension", "dimension2"]
    named = {"rho": components.rho.reshape(shape), **own, "sem": components.sem.reshape(shape)}
    dropped = {"rho": components.rho_if_dropped.reshape(*shape, -1)}
    tree["posterior"] = as_dataset(named, {"item": items}, dims)
    tree["if_dropped"] = as_dataset(dropped, {"item": items}, {"rho": ["item"]})
    return tree


def of_irt_tree(model: Model, tree: DataTree) -> DataTree:
    """The same, from an IRT fit's tree."""
    values, tree = arrays_of(tree), tree.drop_nodes("abilities", errors="ignore")
    names = ["a", "d", *(parameter.name for parameter in model.family.extras), "correlation"]
    own = {name: values[name] for name in names if name in values}
    if not (model.family.extras or model.population.several):
        own = {"rho_latent": latent_reliability(values["a"])} | own
    items = tree["posterior"].indexes["item"]
    return with_coefficients(tree, items, own, of_items(model.items(values)))


def irt_reliability(model: Model, data: Responses, request: Request) -> Sampler:
    sampler = fast(model, data, request)
    return replace(sampler, finish=lambda tree: of_irt_tree(model, sampler.finish(tree)))


def needs_signed_slopes(model: Model, table: pd.DataFrame) -> bool:
    """Whether items that do not clearly go with the rest could move reliability enough to matter.

    A slope that must be positive cannot be 0 or below. So it makes a weak or reversed item seem
    to add to the total's true variance, and the total seem more reliable than it is. Each
    standard error by which one of J slopes is pushed up moves reliability by about 1 / sqrt(J) of
    its own, and a slope is pushed by about a third of what it falls short of `CLEARLY`, or more if
    it is reversed.
    """
    z = (item_rest(table) * np.sqrt(table.count())).fillna(0)
    shortfall = (CLEARLY - z).clip(lower=0).sum()
    return bool(shortfall > np.sqrt(len(z))) and not model.family.common_slope
