"""Estimate the reliability of a total score."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..data.reading import as_responses
from ..data.responses import Responses
from ..engine.program import new_seed
from ..engine.settings import Settings
from ..errors import InputError, listed, one_of
from ..inference import parallel
from ..inference.coefficients import irt_reliability
from ..inference.congeneric import congeneric
from ..inference.sampling import Request, Sampler, until_sound
from ..models.reliability import ReliabilityModel, from_irt, reliability_model
from .irt_fit import IRTFit
from .program_fit import ProgramFit
from .reliability import Reliability, checked_reliability

FEWEST_PEOPLE = 5  # with fewer, the answer is the prior's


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
        count as continuous. Or the result of `fit_irt`. Its draws are used if the items clearly
        go together. Otherwise its model is fitted again with slopes of either sign, because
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
    goals = checked_reliability("cutoff", cutoff), checked_reliability("target", target)
    method = one_of("method", method, ("nuts", "metropolis"))
    program = one_of("program", program, ("fast", "textbook"))
    by_hand = method == "metropolis"
    of_stan = {"engine": engine, "program": None if program == "fast" else program}
    if isinstance(data, ProgramFit):
        data._refuse("Reliability")
    if isinstance(data, IRTFit):
        options: dict[str, Any] = {"model": model, "method": method if by_hand else None}
        options |= {"widths": widths} | of_stan | {"chains": chains, "draws": draws} | settings
        _refuse(options, "an IRT fit, which is already sampled. To fit anew, pass fit.data")
        irt, tree = data._usual_reliability if seed is None else data._reliability(new_seed(seed))
        return Reliability(data.data, tree, from_irt(irt), *goals, data)
    if by_hand:
        options = of_stan | {name: settings.get(name) for name in ("adapt_delta", "max_depth")}
        _refuse(options, 'method="metropolis", which runs in NumPy. Leave it out')
    elif widths:
        raise InputError('widths= is for method="metropolis". NUTS tunes its own steps.')

    chains = Settings.chains if chains is None else chains
    request = Request(new_seed(seed), chains, draws, engine, settings)
    responses = as_responses(data)
    chosen = reliability_model(
        model or ("parallel" if by_hand else "congeneric"), responses.is_binary
    )
    if not chosen.alike and (by_hand or program == "textbook"):
        asked = 'method="metropolis"' if by_hand else 'program="textbook"'
        raise InputError(f'{asked} exists only for model="parallel".')
    _check_enough(responses, chosen)
    if by_hand:
        sampler = parallel.metropolis(responses, widths)
    else:
        sampler = _sampler(chosen, responses, program, request)
    sampled = until_sound(sampler, request)
    sampled.tree.attrs["program"] = program
    return Reliability._of(responses, sampled, chosen, *goals)


def _refuse(options: Mapping[str, Any], where: str) -> None:
    """Raise if any of these options was given."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}= does not apply to {where}.")


def _sampler(model: ReliabilityModel, data: Responses, program: str, request: Request) -> Sampler:
    if model.irt:
        return irt_reliability(model.irt, data, request)
    if not model.alike:
        return congeneric(data, request)
    if program == "fast":
        return parallel.fast(data, request)
    return parallel.textbook(model.textbook, data, request)


def _check_enough(data: Responses, model: ReliabilityModel) -> None:
    table = data.table
    items, people = table.shape[1], int((table.count(axis=1) > 1).sum())
    if items < model.fewest_items:
        fix = ' With 2, use model="parallel", which takes them to be alike.' if items == 2 else ""
        raise InputError(
            f"The {model.name} model needs at least {model.fewest_items} items, and these data "
            f"have {items}.{fix}"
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
    if data.is_binary:
        return
    if not (table.max(axis=1) > table.min(axis=1)).any():
        raise InputError("Each person has the same score on every item, so there is no error.")
    if not model.alike:
        enough = max(FEWEST_PEOPLE, int(table.count().min()) // 2)
        copies = np.triu(table.corr(min_periods=enough).abs() > 1 - 1e-9, 1)
        if copies.any():
            first, second = table.columns[np.argwhere(copies)[0]]
            raise InputError(
                f"{first!r} and {second!r} correlate perfectly, so one is a copy of the other and "
                f"their errors are not independent. Read the data with drop={second!r}."
            )
