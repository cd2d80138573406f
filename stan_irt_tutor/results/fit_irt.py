"""Fit an IRT model."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, overload

from ..data.reading import as_responses
from ..data.responses import Responses
from ..engine.program import Program, new_seed
from ..errors import InputError
from ..files import PathLike
from ..inference import irt_samplers
from ..inference.own_program import meaning_of, own_sampler
from ..inference.sampling import Request, until_sound
from ..models.model import Model
from ..models.priors import Priors
from .irt_fit import IRTFit
from .program_fit import ProgramFit

_SAMPLERS = {"fast": irt_samplers.fast, "textbook": irt_samplers.textbook}


@overload
def fit_irt(
    data: Any,
    model: str = "2pl",
    *,
    q: Any = None,
    priors: Priors | str | None = None,
    engine: str | None = None,
    program: Literal["fast", "textbook"] = "fast",
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    **settings: Any,
) -> IRTFit: ...
@overload
def fit_irt(
    data: Any,
    model: str = "2pl",
    *,
    q: Any = None,
    priors: Priors | str | None = None,
    engine: str | None = None,
    program: str | PathLike | Program,
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    **settings: Any,
) -> IRTFit | ProgramFit: ...
def fit_irt(
    data: Any,
    model: str = "2pl",
    *,
    q: Any = None,
    priors: Priors | str | None = None,
    engine: str | None = None,
    program: str | PathLike | Program = "fast",
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    **settings: Any,
) -> IRTFit | ProgramFit:
    """Fit an item response model to right-wrong data.

    If the chains fail their checks, they are made longer, or run again with smaller steps, at
    most three times. The result says whether they then pass.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file. Missing responses are left out.
    model
        "1pl", "2pl" or "3pl", or "m2pl" or "m3pl" for several abilities.
    q
        For several abilities, the Q-matrix: a dict from dimensions to lists of items, a DataFrame
        indexed by item, an array or a file. Defaults to the data's own.
    priors
        A `Priors`, or "paper" for Liu and Cai's.
    engine
        "cmdstan" or "embedded". By default, CmdStan if the program is already built.
    program
        "fast", or "textbook" for the program that the lessons show. The posterior is the same.
        Or your own: a `Program`, Stan text or a `.stan` file, which takes `data.stan_data()`, and
        with several abilities `D` and `Q`.
    chains, draws
        The number of chains, and of draws kept from each.
    seed
        The same seed and engine give the same draws.
    **settings
        `warmup`, `adapt_delta`, `max_depth` or `thin`.

    Returns
    -------
    IRTFit
        Also for your own program, if it has the named model's likelihood and abilities.
    ProgramFit
        If your program is another model.

    Examples
    --------
    >>> import stan_irt_tutor as tutor
    >>> fit = tutor.fit_irt(tutor.load_dataset("lsat6"), "2pl", seed=1)
    >>> fit.diagnose().ok
    True
    """
    request = Request(new_seed(seed), chains, draws, engine, settings)
    responses = as_responses(data, scores="binary")
    definition = Model.for_data(responses, model, priors, q)
    if not (isinstance(program, str) and program.lower() in _SAMPLERS):
        if priors is not None:
            raise InputError("priors= does not apply to your own program, which has its own.")
        return _fit_own(_as_program(program), definition, responses, request)
    sampled = until_sound(_SAMPLERS[program.lower()](definition, responses, request), request)
    sampled.tree.attrs["program"] = (
        program.lower() if definition.family.has_fast_program else "textbook"
    )
    return IRTFit._of(responses, sampled, definition)


def _as_program(program: Any) -> Program:
    if isinstance(program, Program):
        return program
    if isinstance(program, str) and "{" in program:
        return Program(program)
    if isinstance(program, str | Path) and Path(program).expanduser().is_file():
        return Program.from_file(Path(program).expanduser())
    raise InputError(
        f"program={str(program)[:80]!r} is not 'fast', 'textbook', a Program, Stan text or a file."
    )


def _fit_own(
    program: Program, named: Model, data: Responses, request: Request
) -> IRTFit | ProgramFit:
    model = replace(named, own_source=program.source)
    meaning = meaning_of(program, model, data, request.seed)
    sampled = until_sound(own_sampler(model, data, request, meaning), request)
    sampled.tree.attrs["program"] = "own"
    if meaning.mismatch:
        return ProgramFit._of(data, sampled, model, meaning)
    return IRTFit._of(data, sampled, model)
