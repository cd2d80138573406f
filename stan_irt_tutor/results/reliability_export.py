"""The Stan program, data and starting values that repeat a reliability fit."""

from dataclasses import replace

import numpy as np
from xarray import DataTree

from ..analysis.quadrature import population_grid
from ..data.responses import Responses
from ..engine.program import library
from ..engine.tree import arrays_of
from ..errors import InputError
from ..inference.parallel import standardised, textbook_starts
from ..models.exported_stan import with_rho
from ..models.model import Model
from ..models.reliability import ReliabilityModel
from ..models.textbook import textbook_data, textbook_point, textbook_program
from .export import Bundle


def _rough_factors(data: Responses, loadings: np.ndarray) -> np.ndarray:
    """A start for each person that points the same way as the loadings (items by dimensions)."""
    table = data.table
    weighted = ((table - table.mean()) / table.std()).fillna(0).to_numpy() @ loadings
    return weighted / weighted.std(axis=0)


def irt_bundle(model: Model, data: Responses, idata: DataTree) -> Bundle:
    """Signed slopes have mirror images, so their chains start where ours ended."""
    if model.own_source:
        raise InputError("This comes from your own program. Export that fit, with .fit.export().")
    posterior, starts = arrays_of(idata), []
    for chain in range(len(posterior["rho"])) if model.signed else ():
        draw = {name: draws[chain, -1] for name, draws in posterior.items()}
        theta = _rough_factors(data, draw["a"].reshape(len(draw["d"]), -1))
        starts.append(textbook_point(model, draw, theta))
    grid = population_grid(model.items(posterior))
    nodes = {"M": len(grid.weights), "node": grid.nodes, "weight": grid.weights}
    source = with_rho(textbook_program(model).parsed, model)
    about = f"It is the {model.name.upper()}, and rho is the reliability of the number right."
    dimensions = model.population.dimensions
    return Bundle(about, source, textbook_data(model, data) | nodes, data, dimensions, starts)


def own_bundle(model: ReliabilityModel, data: Responses, idata: DataTree) -> Bundle:
    source, chains = library("textbook", model.textbook).source, idata["posterior"].sizes["chain"]
    if model.alike:
        # Okamoto's bounds follow the scores' units, so only the starts need them.
        (_, centre, sd), seed = standardised(data), int(idata.attrs["seed"])
        starts = [
            {name: sd * x + centre * (name in ("mu", "T")) for name, x in start.items()}
            for start in textbook_starts(data, len(data.table), chains, seed)
        ]
        return Bundle(model.description, source, data.stan_data(), data, starts=starts)
    table, unit = data.table, data.table.std(ddof=0).to_numpy()
    stan_data = replace(data, table=(table - table.mean()) / unit).stan_data() | {"unit": unit}
    loadings, errors = (arrays_of(idata)[name][:, -1] / unit for name in ("loading", "error"))
    starts = [
        {
            "location": 0 * unit,
            "loading": loading,
            "error": error,
            "F": _rough_factors(data, loading),
        }
        for loading, error in zip(loadings, errors, strict=True)
    ]
    return Bundle(model.description, source, stan_data, data, starts=starts)
