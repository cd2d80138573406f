"""Find out what a user's own program means, and sample it accordingly.

Names prove nothing. A program is the named model only if its log density moves as that model's
does, both when the answers change and when the abilities do. Then whatever is left over depends
on neither, and is a prior on the items.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from xarray import DataTree

from ..data.responses import Responses
from ..engine.explain import StanError
from ..engine.program import OUTPUT_BLOCKS, Evaluation, Program, Values
from ..engine.tree import arrays_of
from ..errors import InputError
from ..models.families.family import SCALE
from ..models.model import Model
from ..models.textbook import textbook_data
from .irt_samplers import TEXTBOOK_TUNING, with_every_ability
from .posterior import standard_values
from .sampling import Request, Sampler

POINTS = 3  # at which the program is probed, each the end of a short chain
AGREEMENT = 1e-3  # in a log density: above rounding over a million responses, below any slip
SAFE_LOGIT = 25.0  # beyond this, 1 - p loses its digits in a program that works with p
TAIL = 4.5  # an ability out where a bound or a truncation would show
SAME_CHANCE = 1e-6  # between two workings of one probability: above rounding, below any slip
_AXES = ("chain", "draw", "person", "item", "response", "dimension", "dimension2")


@dataclass(frozen=True)
class Meaning:
    """Why a program is not the named model, and why its `log_lik` is unusable. Blank if not so."""

    mismatch: str
    log_lik_fault: str


class _Probe:
    """A program with the user's data, at a few points near its posterior."""

    def __init__(self, program: Program, model: Model, data: Responses, seed: int) -> None:
        self.program, self.model, self.rng = program, model, np.random.default_rng(seed)
        self.data = textbook_data(model, data)
        self.parameters = program.parsed.declared("parameters")
        brief: dict[str, Any] = {"chains": POINTS, "warmup": 40, "draws": 1, "max_depth": 4}
        sample = partial(program.sample, self.data, keep=list(self.parameters), seed=seed, **brief)
        try:  # CmdStan's eight digits do not always give back a valid Cholesky factor
            draws = arrays_of(sample(engine="embedded"))
        except StanError:
            draws = arrays_of(sample())
        self.points = [{name: x[k, 0] for name, x in draws.items()} for k in range(POINTS)]
        self.base = self.at(self.points, self.data["y"])

    def at(self, points: list[Values], y: np.ndarray) -> list[Evaluation]:
        return self.program.evaluate(self.data | {"y": y}, points, seed=1)

    def flipped(self, safe: np.ndarray) -> tuple[np.ndarray, list[Evaluation]]:
        """The answers with half of the `safe` ones reversed, and the program on those."""
        y = self.data["y"]
        changed = np.where(safe & (self.rng.random(len(y)) < 0.5), 1 - y, y)
        return changed, self.at(self.points, changed)

    def values(self, found: Evaluation) -> Values:
        raw = {name: np.asarray(x)[None, None] for name, x in found.values.items()}
        return standard_values(self.model, raw, self.data["J"])

    def logits(self, found: Evaluation) -> np.ndarray:
        a, d, theta = (self.values(found)[name][0, 0] for name in ("a", "d", "theta"))
        item, person = self.data["item"] - 1, self.data["person"] - 1
        return SCALE * (np.vecdot(a[item], theta[person]) + d[item])

    def named_density(self, found: Evaluation, y: np.ndarray) -> float:
        """The named model's log density of the answers and the abilities, up to a constant."""
        values, logit = self.values(found), self.logits(found)
        items, family = self.model.items(values), self.model.family
        extras = {name: x[0, self.data["item"] - 1] for name, x in items.extras.items()}
        each = [family.log_probability(k, logit, **extras) for k in range(family.categories)]
        z = np.linalg.solve(items.root[0], values["theta"][0, 0].T)
        return float(np.choose(y, each).sum() - (z**2).sum() / 2)

    def follows(self, base: Evaluation, other: Evaluation, y: np.ndarray) -> bool:
        """Whether the program's density moves between two evaluations as the named model's does."""
        if not other.values:
            return False
        ours = self.named_density(other, y) - self.named_density(base, self.data["y"])
        return bool(abs(other.log_density - base.log_density - ours) < AGREEMENT)


def meaning_of(program: Program, model: Model, data: Responses, seed: int) -> Meaning:
    if taken := [name for name in program.parsed.declared(*OUTPUT_BLOCKS) if name in _AXES]:
        raise InputError(
            f"Your program has a variable `{taken[0]}`, and a fit needs that name for an axis of "
            f"its draws. Call the variable something else, such as `my_{taken[0]}`."
        )
    probe = _Probe(program, model, data, seed)
    mismatch = _other_variables(probe) or _other_likelihood(probe) or _other_abilities(probe)
    return Meaning(mismatch, _log_lik_fault(probe) if mismatch else "")


def _other_variables(probe: _Probe) -> str:
    model, declared = probe.model, probe.program.parsed.declared(*OUTPUT_BLOCKS)
    several = model.population.several
    needed = ["theta", "d" if several or "d" in declared else "b"]
    needed += ["a"] * (not model.family.common_slope) + [p.name for p in model.estimated]
    if lacking := [name for name in needed if name not in declared]:
        blocks = "`parameters`, `transformed parameters` or `generated quantities`"
        return f"it has no `{lacking[0]}` in {blocks}"
    try:
        slopes = np.array([probe.values(found)["a"][0, 0] for found in probe.base])
        probe.named_density(probe.base[0], probe.data["y"])
    except ValueError, IndexError, KeyError, StopIteration:
        return f"its {', '.join(f'`{name}`' for name in needed)} do not have that model's sizes"
    if model.family.common_slope and np.ptp(slopes, axis=1).any():
        return "its items have different slopes"
    if slopes[:, ~model.population.free(probe.data["J"])].any():
        return "it has slopes where the Q-matrix has 0"
    return ""


def _other_likelihood(probe: _Probe) -> str:
    y, found = probe.flipped(abs(np.array([*map(probe.logits, probe.base)])).max(0) < SAFE_LOGIT)
    if all(probe.follows(base, other, y) for base, other in zip(probe.base, found, strict=True)):
        return ""
    reading = ", with its `d` as the intercept" * ("d" in probe.base[0].values)
    return f"its likelihood is not {probe.model.formula()}{reading}"


def _other_abilities(probe: _Probe) -> str:
    """Shuffle the people's own parameters, and send the two most extreme people into the tails."""
    y, start, base = probe.data["y"], probe.points[0], probe.base[0]
    own = {n: start[n] for n, declared in probe.parameters.items() if "P" in declared.sizes}
    shuffled = {name: x / 2 + probe.rng.normal(0, 0.5, x.shape) for name, x in own.items()}
    ends = {n: np.select([x == x.max(), x == x.min()], [TAIL, -TAIL], x) for n, x in own.items()}
    near, far = probe.at([start | shuffled, start | ends], y)
    reach = SCALE * TAIL * abs(probe.values(base)["a"]).sum(axis=-1).max()
    rounded_away = not far.values and reach > SAFE_LOGIT
    if not (near.values and _only_abilities_differ(probe.values(base), probe.values(near))):
        return "its abilities are not standard normal, and independent of its items"
    if probe.follows(base, near, y) and (rounded_away or probe.follows(base, far, y)):
        return ""
    linked = ", correlated only by `L` or `correlation`" * probe.model.population.several
    return f"its abilities are not standard normal{linked}"


def _only_abilities_differ(one: Values, other: Values) -> bool:
    return [name for name in one if not np.allclose(one[name], other[name])] == ["theta"]


def _log_lik_fault(probe: _Probe) -> str:
    """`log_lik` is usable if it has each answer's own log probability under the model block.

    When answers are reversed, its sum must move as the density does. Their probabilities must turn
    into their complements, and the others' must stay.
    """
    each = np.array([found.values.get("log_lik", []) for found in probe.base])
    if each.shape[1:] != probe.data["y"].shape:
        return "it has no `vector[N] log_lik`"
    y, found = probe.flipped((abs(each) > np.exp(-SAFE_LOGIT)).all(axis=0))
    reversed_ = y != probe.data["y"]
    for base, before, other in zip(probe.base, each, found, strict=True):
        after = other.values.get("log_lik", np.nan)
        gap = other.log_density - base.log_density - np.sum(after - before)
        if not (reversed_.any() and abs(gap) < AGREEMENT):
            return "its `log_lik` is not the likelihood in its `model` block"
        expected = np.where(reversed_, -np.expm1(before), np.exp(before))
        if not np.allclose(np.exp(after), expected, rtol=0, atol=SAME_CHANCE):
            return "its `log_lik[n]` is not the log probability of `y[n]` alone"
    return ""


def _by_response(sizes: tuple[str, ...]) -> bool:
    return "N" in sizes or {"P", "J"} <= set(sizes)


def own_sampler(model: Model, data: Responses, request: Request, meaning: Meaning) -> Sampler:
    """`model.own_source` is the program. What it derives for each response is left out."""
    program = Program(str(model.own_source))
    declared = program.parsed.declared(*OUTPUT_BLOCKS)
    sampled = program.parsed.declared("parameters")
    keep = [name for name in declared if name in sampled or not _by_response(declared[name].sizes)]
    if not meaning.mismatch:
        keep = [name for name in keep if name == "theta" or "P" not in declared[name].sizes]
        sampler = with_every_ability(model, data, request, also=keep)
        return replace(sampler, settings={**sampler.settings, "keep": keep})

    keep += [] if meaning.log_lik_fault else ["log_lik"]
    keep += ["y_rep"] if "y_rep" in declared and declared["y_rep"].sizes == ("N",) else []
    axes = {"P": "person", "J": "item", "N": "response"}
    dims = {
        name: [axes.get(size, f"{name}_dim_{k}") for k, size in enumerate(declared[name].sizes)]
        for name in keep
        if len(set(declared[name].sizes)) == len(declared[name].sizes)
    }
    used = {axis for own in dims.values() for axis in own}
    labels: dict[str, Any] = {"person": data.table.index, "item": data.table.columns}
    coords = {axis: list(values) for axis, values in labels.items() if axis in used}
    sample = partial(program.sample, textbook_data(model, data), coords=coords, dims=dims)
    return Sampler(sample, _with_replicates_apart, TEXTBOOK_TUNING | {"keep": keep})


def _with_replicates_apart(tree: DataTree) -> DataTree:
    """Only a 0 or a 1 for each response is a replicate of the data."""
    posterior = tree["posterior"].to_dataset()
    if "y_rep" in posterior and "response" in posterior["y_rep"].dims:
        tree["posterior"], y_rep = posterior.drop_vars("y_rep"), posterior["y_rep"]
        if ((y_rep == 0) | (y_rep == 1)).all():
            tree["posterior_predictive"] = y_rep.astype(np.int8).to_dataset()
    return tree
