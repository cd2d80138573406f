"""Choose the program that samples an IRT model: a fast one, or one with every ability in it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from xarray import DataTree

from ..analysis.abilities import draw_abilities
from ..analysis.quadrature import Patterns
from ..data.responses import Responses
from ..engine.program import Values
from ..engine.tree import arrays_of
from ..models.model import Model
from ..models.textbook import textbook_data, textbook_point, textbook_program
from .modes import Split, group_loadings
from .one_ability import IntegratedSampler, one_ability
from .posterior import PAPER_HIERARCHY, as_fit_tree, standard_values
from .sampling import Request, Sampler, until_sound, with_splits
from .several_abilities import search_dimensions, several_abilities

TEXTBOOK_TUNING = {"adapt_delta": 0.9}  # at 0.8, a weak item's slope often makes it diverge


def fast(model: Model, data: Responses, request: Request) -> Sampler:
    if not model.family.has_fast_program:
        return textbook(model, data, request)
    return (several_abilities if model.population.several else one_ability)(model, data, request)


def textbook(model: Model, data: Responses, request: Request) -> Sampler:
    """Stan's random starts can all lead to a minor mode. If there is one, start in the best."""
    sampler = with_every_ability(model, data, request)
    if not _may_have_modes(model, data):
        return sampler
    brief = Request(request.seed, request.chains, draws=20)
    pilot = until_sound(fast(model, data, brief), brief).tree
    return replace(sampler, settings={**sampler.settings, "inits": last_draws(model, data, pilot)})


def with_every_ability(
    model: Model, data: Responses, request: Request, also: Iterable[str] = PAPER_HIERARCHY
) -> Sampler:
    """The textbook program, or the user's own. See `as_fit_tree` for `also`."""
    splits = _search(model, data, request.seed)

    def finish(tree: DataTree) -> DataTree:
        finished = as_fit_tree(model, data, tree, also)
        return with_splits(finished, splits(finished))

    sample = partial(textbook_program(model).sample, textbook_data(model, data))
    return Sampler(sample, finish, TEXTBOOK_TUNING)


def _may_have_modes(model: Model, data: Responses) -> bool:
    searchable = model.family.has_fast_program and not model.family.common_slope
    return searchable and bool(group_loadings(data.table, model.signed))


def _search(model: Model, data: Responses, seed: int) -> Callable[[DataTree], list[Split]]:
    """Find the modes. The result says how they differ from a finished tree's draws."""
    if not _may_have_modes(model, data):
        return lambda _: []
    if model.population.several:
        _, found = search_dimensions(model, data.table, seed)
        return lambda _: found
    searched = IntegratedSampler(model, data.table, 1, seed)
    return lambda tree: searched.splits(model.items(arrays_of(tree)))


def last_draws(model: Model, data: Responses, tree: DataTree) -> list[Values]:
    """The last draw of each of a fit's chains, as values of the textbook program's parameters."""
    last = {name: draws[:, -1:] for name, draws in arrays_of(tree).items()}
    if "abilities" in tree.children:
        theta = tree["abilities"]["theta"].to_numpy()[:, -1]
    else:
        items = model.items(standard_values(model, last, data.table.shape[1]))
        theta = draw_abilities(Patterns.of(data.table), items, seed=0)
    return [
        textbook_point(model, {name: x[chain, 0] for name, x in last.items()}, abilities)
        for chain, abilities in enumerate(np.asarray(theta, float))
    ]
