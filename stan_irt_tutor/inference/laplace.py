"""Skip most of warm-up by starting from the posterior's mode and curvature."""

from dataclasses import dataclass
from typing import Any

from ..engine.inputs import as_json
from ..engine.process import call
from ..engine.program import Data, Program, Values
from ..engine.progress import Bar

SHORT_WARMUP = 75  # under 150 iterations Stan tunes the step size and keeps our metric
START_SPREAD = 2.0  # chains start twice as far out as the posterior reaches, so R-hat has teeth
_PROBES = 12  # draws, enough to see how a grid's error varies
_ROUNDS = 4  # of averaging the curvature; more change little


@dataclass(frozen=True)
class Approximation:
    """Sampler settings from a normal approximation, and a few of its draws to plan with."""

    settings: dict[str, Any]
    draws: list[Values]
    far_draws: list[Values]  # as far out as the chains start
    modes: list[tuple[float, Values]]  # each with the log of its mass, best first


def approximate(
    program: Program, data: Data, starts: list[Values], chains: int, seed: int, skewed: bool = False
) -> Approximation:
    """Find the best mode that the starts lead to. If there is none, settle for a full warm-up.

    The curvature at the mode of a `skewed` posterior, such as a hierarchy's, is not typical of it.
    It is then averaged over the posterior's bulk, which costs a few thousand gradients.
    """
    spreads = [START_SPREAD] * (chains + _PROBES) + [1.0] * _PROBES
    job: dict[str, Any] = {"source": program.source, "data": as_json(program.parsed, data)}
    job["rounds"] = _ROUNDS * skewed
    with Bar("Finding the mode", expected=10) as bar:
        found = call("laplace", bar=bar, starts=starts, spreads=spreads, seed=seed, **job)
    if found is None:
        # Dealing the starts among the chains at least lets R-hat see a second solution.
        apart = [starts[chain % len(starts)] for chain in range(chains)] if starts[1:] else None
        return Approximation({"adapt_delta": 0.9, "inits": apart}, [], [], [])
    covariance, draws, modes = found
    # A parameter of size zero is absent from the draws.
    inits = [{name: draw.get(name, x) for name, x in starts[0].items()} for draw in draws[:chains]]
    settings = {"warmup": SHORT_WARMUP, "inv_metric": covariance, "inits": inits, "step_size": 0.3}
    return Approximation(settings, draws[-_PROBES:], draws[:-_PROBES], modes)
