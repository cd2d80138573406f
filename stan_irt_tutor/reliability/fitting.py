"""Estimate the reliability of a total score."""

from collections.abc import Mapping
from numbers import Real
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.reading import as_responses
from ..data.responses import Responses
from ..engine.program import Values, new_seed
from ..engine.rerunning import until_sound
from ..engine.settings import Settings, checked_options
from ..engine.tree import as_dataset
from ..errors import InputError, listed, one_of
from ..irt.fit import IRTFit
from ..irt.fitting import with_signed_slopes
from ..irt.precision import Components, number_right
from . import congeneric, parallel
from .result import Reliability
from .route import Route

if TYPE_CHECKING:
    from xarray import DataTree

FEWEST_PEOPLE = 5


def fit_reliability(
    data: Any,
    model: str | None = None,
    *,
    method: str = "nuts",
    cutoff: float = 0.8,
    target: float = 0.9,
    widths: Mapping[str, float] | None = None,
    engine: str | None = None,
    program: str = "fast",
    chains: int | None = None,
    draws: int | None = None,
    seed: int | None = None,
    **settings: Any,
) -> Reliability:
    """Estimate the reliability of the total score, with its uncertainty.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file, with right-wrong or continuous scores. Ratings
        count as continuous. Or the result of `fit_irt`. Its draws are used if every item clearly
        goes with the rest. Otherwise its model is fitted again with slopes of either sign, because
        positive slopes overstate what weak and reversed items add.
    model
        "congeneric", the default, gives each item its own location, loading and error. "parallel"
        is Okamoto's model 1 or 2, in which all items are alike.
    method
        "nuts", or "metropolis" for Okamoto's algorithms, which selects the parallel model.
    cutoff, target
        The result gives the probability that reliability exceeds `cutoff`, and the number of
        items that would reach `target`.
    widths
        For "metropolis", proposal SDs such as `{"s_E": 0.2}`. The rest are tuned during burn-in.
    engine, program, chains, draws, seed, **settings
        As in `fit_irt`. Only the parallel model has a "textbook" program.

    Examples
    --------
    >>> import stan_irt_tutor as tutor
    >>> tests = tutor.load_dataset("holzinger_swineford")
    >>> verbal = tests.select(["paragraph", "sentence", "word_meaning"])
    >>> round(tutor.fit_reliability(verbal, seed=1).rho, 2)
    0.87
    """
    started = monotonic()
    for name, value in {"cutoff": cutoff, "target": target}.items():
        if not (isinstance(value, Real) and 0 < value < 1):
            raise InputError(f"{name}={value!r} must be a reliability, between 0 and 1.")
    method = one_of("method", method, ("nuts", "metropolis"))
    program = one_of("program", program, ("fast", "textbook"))
    if isinstance(data, IRTFit):
        options = {"model": model, "widths": widths, "engine": engine, "chains": chains}
        options |= {"method": None if method == "nuts" else method, "draws": draws}
        options |= {"program": None if program == "fast" else program} | settings
        _refuse(options, "an IRT fit, which is already sampled. To fit anew, pass fit.data")
        return _of_fit(data, cutoff, target, seed if seed is None else new_seed(seed))
    if method == "metropolis":
        options = {name: settings.get(name) for name in ("adapt_delta", "max_depth")}
        options |= {"engine": engine, "program": None if program == "fast" else program}
        _refuse(options, 'method="metropolis", which runs in NumPy. Leave it out')
    seed, chains = new_seed(seed), Settings.chains if chains is None else chains
    default = "parallel" if method == "metropolis" else "congeneric"
    model = one_of("model", model or default, ("congeneric", "parallel"))
    if model == "congeneric" and (method == "metropolis" or program == "textbook"):
        asked = 'method="metropolis"' if method == "metropolis" else 'program="textbook"'
        raise InputError(f'{asked} exists only for model="parallel".')
    if widths and method == "nuts":
        raise InputError('widths= is for method="metropolis". NUTS tunes its own steps.')
    checked_options(settings, chains, 1 if draws is None else draws)
    responses = as_responses(data)
    _check_enough(responses.table, model, responses.is_binary)
    route = _route(responses, model, method, program, widths, chains, seed)

    def finish(tree: "DataTree") -> Reliability:
        raw = {str(name): x.to_numpy() for name, x in tree["posterior"].data_vars.items()}
        own, components = route.quantities(raw)
        _fill(tree, responses, own, components)
        return Reliability(responses, model, method, tree, components, cutoff, target)

    run = {"chains": chains, "draws": draws or route.draws, "engine": engine, "seed": seed}
    result = until_sound(route.sample, finish, route.settings | settings | run, settings)
    result.idata.attrs["seconds"] = monotonic() - started
    return result


def _refuse(options: Mapping[str, Any], where: str) -> None:
    """Raise if any of these options was given."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}= does not apply to {where}.")


def _route(
    data: Responses,
    model: str,
    method: str,
    program: str,
    widths: Mapping[str, float] | None,
    chains: int,
    seed: int,
) -> Route:
    if model == "congeneric":
        return (congeneric.Binary if data.is_binary else congeneric.Continuous)(data, chains, seed)
    if method == "metropolis":
        return parallel.Metropolis(data, widths)
    return parallel.Fast(data, chains, seed) if program == "fast" else parallel.Textbook(data)


def _fill(tree: "DataTree", data: Responses, own: Values, components: Components) -> None:
    """Make the posterior hold the coefficients first, and then the model's own parameters."""
    shape = [tree["posterior"].sizes[axis] for axis in ("chain", "draw")]
    rho, sem = components.rho.reshape(shape), components.sem.reshape(shape)
    dims = {name: ["item"] for name, values in own.items() if values.ndim == 3}
    coords = {"item": data.table.columns}
    tree["posterior"] = as_dataset({"rho": rho} | own | {"sem": sem}, coords, dims)


def _of_fit(fit: IRTFit, cutoff: float, target: float, seed: int | None) -> Reliability:
    source = fit.for_reliability if seed is None else with_signed_slopes(fit, seed)
    tree, components = source.idata.copy(), number_right(source.item_draws)
    own = {}
    if fit.model in ("1pl", "2pl"):
        own["rho_latent"] = congeneric.latent_reliability(tree["posterior"]["a"].to_numpy())
    _fill(tree, fit.data, own, components)
    return Reliability(fit.data, fit.model, "nuts", tree, components, cutoff, target, fit, source)


def _check_enough(table: pd.DataFrame, model: str, binary: bool) -> None:
    items, people = table.shape[1], int((table.count(axis=1) > 1).sum())
    if items < (3 if model == "congeneric" else 2):
        fix = ' With 2, use model="parallel", which takes them to be alike.' if items == 2 else ""
        raise InputError(
            f"The {model} model needs at least {3 if model == 'congeneric' else 2} items, and "
            f"these data have {items}.{fix}"
        )
    if people < FEWEST_PEOPLE:
        raise InputError(
            f"Reliability needs at least {FEWEST_PEOPLE} people with two or more answers each, "
            f"and these data have {people}."
        )
    if constant := list(table.columns[~(table.max() > table.min())]):
        raise InputError(
            f"Everyone has the same score on {listed(constant)}. A constant item adds nothing to "
            f"the total's variance: read the data with drop={constant!r}."
        )
    if binary:
        return
    if not (table.max(axis=1) > table.min(axis=1)).any():
        raise InputError("Each person has the same score on every item, so there is no error.")
    if model == "congeneric":
        enough = max(FEWEST_PEOPLE, int(table.count().min()) // 2)
        copies = np.triu(table.corr(min_periods=enough).abs() > 1 - 1e-9, 1)
        if copies.any():
            first, second = table.columns[np.argwhere(copies)[0]]
            raise InputError(
                f"{first!r} and {second!r} correlate perfectly, so one is a copy of the other and "
                f"their errors are not independent. Read the data with drop={second!r}."
            )
