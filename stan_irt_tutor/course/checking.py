"""Decide whether two Stan programs define the same posterior."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.explain import StanError
from ..engine.program import OUTPUT_BLOCKS, Data, Program
from ..engine.source import NAME, Declaration
from ..errors import InputError
from .comparing import Comparison, compare
from .density import Density
from .locating import DRAWS_EACH, WALKERS, locate
from .outputs import Outputs, results
from .probing import without_rescaling
from .recentring import Recentring, recentring
from .tails import NEGLIGIBLE, Probes, around

MOST_NUMBERS = 500  # in the parameters; time and memory grow with the square of this
_FEW = 4  # points, for a test that does not need the whole posterior
_MAPPING = 1e-5  # rounding in a log density from a change of variables that is found numerically
_PLAINLY = 0.1  # a difference in log density that no rounding explains
_TRIED_WITH_OTHER_DATA = 32  # points, to tell the prior from the likelihood

type Stan = str | Path | Program


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of `check_stan`.

    Attributes
    ----------
    status
        "right", "wrong", "error" if the answer does not run, or "renamed" if its parameters are
        renamed or reparameterised, so that the two posteriors cannot be compared.
    message
        Where the difference lies.
    """

    status: str
    message: str

    @property
    def passed(self) -> bool:
        return self.status == "right"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self.message)}</pre>'


def check_stan(
    answer: Stan,
    reference: Stan,
    data: Data | Sequence[Data] | None = None,
    *,
    values: Sequence[str] = (),
    timeout: float = 10,
) -> Verdict:
    """Check that two programs define the same posterior, however each is written.

    Their parameters must have the same bounds, and their log densities must differ by a constant,
    to within 1e-6, wherever either posterior lies and far into each element's tails. Results
    that both have must agree too, unless they are random: generated quantities, and transformed
    parameters that the reference's model does not use.

    Parameters
    ----------
    answer, reference
        Stan text, a `Program` or a `Path`. A fault in the answer gives a verdict, and a fault in
        the reference raises.
    data
        The data for both. A few people and items are enough. Give a list of data sets whose
        sizes differ to catch a size that is typed as a number, or swapped with another.
    values
        Transformed parameters or generated quantities that the answer must have, and get right.
    timeout
        Seconds after which a program is taken to be in an endless loop.

    Examples
    --------
    >>> reference = "parameters { real x; } model { x ~ normal(0, 2); }"
    >>> check_stan("parameters { real x; } model { target += -x^2 / 8; }", reference).passed
    True
    >>> check_stan("parameters { real x; } model { x ~ normal(0, 4); }", reference).passed
    False
    """
    return Reference(reference, {} if data is None else data, values, timeout).judge(answer)


def _program(stan: Stan) -> Program:
    made = Program.from_file(stan) if isinstance(stan, Path) else stan
    return without_rescaling(made if isinstance(made, Program) else Program(made))


def _named(names: Iterable[str]) -> str:
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} and {last}" if most else last


def _type(declared: Declaration) -> str:
    return declared.kind + (f"<{declared.constraints}>" if declared.constraints else "")


class Reference:
    """A program that answers are judged against. It keeps what it has worked out."""

    def __init__(
        self,
        stan: Stan,
        data: Data | Sequence[Data],
        values: Sequence[str] = (),
        timeout: float = 10,
    ) -> None:
        program, required = _program(stan), [values] if isinstance(values, str) else list(values)
        given: Sequence[Any] = (
            data if isinstance(data, Sequence) and not isinstance(data, str) else [data]
        )
        self.cases = [_Case(Density(program, one, timeout), required) for one in given or [{}]]

    def judge(self, answer: Stan) -> Verdict:
        first, *others = self.cases
        found = first.judge(answer)
        for case in others if found.status in ("right", "renamed") else ():
            if (later := case.judge(answer)).status in ("wrong", "error"):
                message = (
                    f"Your program suits one data set, but not another{case.sizes}. Look for a "
                    f"size that is typed as a number, or swapped with another. {later.message}"
                )
                return replace(later, message=message)
        return found

    def confuses(self, answer: Stan, mistake: Stan) -> bool:
        """True if the answer means the same as a known mistake, on the first data set."""
        case = self.cases[0]
        try:
            wrong, yours = case.read(mistake), case.read(answer)
            if case.tells_apart(wrong, yours):  # which saves locating most mistakes' posteriors
                return False
            return _Case(wrong, case.required).judge(answer).passed
        except StanError:
            return False


class _Case:
    """The reference with one data set. A fault in it raises here, and not while judging."""

    def __init__(self, density: Density, required: list[str]) -> None:
        self.density, self.space, self.required = density, density.space, required
        self.source = density.program.parsed
        if self.space.size > MOST_NUMBERS:
            raise InputError(
                f"These data give the parameters {self.space.size:,} elements, and check_stan "
                f"probes at most {MOST_NUMBERS}. A few people and items are enough, as from "
                "`responses.select(persons=10).stan_data()`."
            )
        self.bulk = locate(density)
        self.probes = around(density, self.bulk)
        self.heights = density(self.probes.points)
        if unknown := [name for name in required if name not in self.outputs.fixed]:
            raise InputError(
                f"values names {_named(unknown)}: the reference has no such fixed value."
            )

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.density, self.bulk, self.probes, self.heights)

    @property
    def sizes(self) -> str:
        declared = self.source.declared("data").values()
        counts = [d.name for d in declared if d.kind == "int" and not d.sizes]
        listed = ", ".join(f"{name} = {self.density.data[name]}" for name in counts)
        return f" with {listed}" if listed else ""

    def read(self, stan: Stan) -> Density:
        return Density(_program(stan), self.density.data, self.density.timeout)

    def tells_apart(self, one: Density, other: Density) -> bool:
        """True if two programs plainly differ over the bulk of the reference's posterior."""
        if one.space.shapes != other.space.shapes:
            return True
        if not one.space.matches(self.space) or not other.space.matches(self.space):
            return False
        ours, theirs = (x.ordered_like(self.density)(self.bulk.draws) for x in (one, other))
        both = np.isfinite(ours) & np.isfinite(theirs)
        return bool(both.any() and np.ptp(ours[both] - theirs[both]) > _PLAINLY)

    def judge(self, stan: Stan) -> Verdict:
        try:
            answer = self.read(stan)
            for differ in (self._other_names, self._other_sizes):
                if (found := differ(answer)) is not None:
                    return found
            return self._judge_posterior(answer.ordered_like(self.density))
        except StanError as error:
            return Verdict("error", f"Your program does not run: {error}")

    def _judge_posterior(self, answer: Density) -> Verdict:
        if fault := self._other_bounds(answer) or self._other_density(answer):
            recentred = self._recentred(answer)
            return Verdict("wrong", fault) if recentred is None else recentred
        if fault := self._other_values(answer):
            return Verdict("wrong", f"The posterior is right, but {fault}.")
        return Verdict("right", "Your program defines the same posterior as the reference.")

    def _other_names(self, answer: Density) -> Verdict | None:
        lacking = [name for name in self.space.declared if name not in answer.space.declared]
        extra = [name for name in answer.space.declared if name not in self.space.declared]
        derived = set(lacking) & set(answer.program.parsed.declared(*OUTPUT_BLOCKS))
        if lacking and extra:
            how = "reparameterised" if derived else "renamed or reparameterised"
            message = (
                f"Your program may be right, but its parameters are {how}: it samples "
                f"{_named(extra)} where the reference samples {_named(lacking)}. Use the "
                "reference's parameters, and the two can be compared."
            )
            return Verdict("renamed", message)
        if lacking or extra:
            has = f"no parameter {_named(lacking)}" if lacking else f"the extra {_named(extra)}"
            return Verdict("wrong", f"Your `parameters` block has {has}.")
        return None

    def _other_sizes(self, answer: Density) -> Verdict | None:
        for name, ours in self.space.shapes.items():
            if (theirs := answer.space.shapes[name]) != ours:
                sizes = f"`{name}` has size {theirs}, and {ours} in the reference."
                if np.prod(theirs) != np.prod(ours):
                    return Verdict("wrong", f"Your {sizes}")
                message = f"Your program may be right, but {sizes} Lay it out alike."
                return Verdict("renamed", message)
            if answer.space.places[name].size != self.space.places[name].size:
                return Verdict("wrong", self._bounds_differ(answer, name))
        return None

    def _other_bounds(self, answer: Density, rescaled: Container[str] = ()) -> str:
        """Other bounds turn the same unconstrained numbers into other values."""
        points = np.random.default_rng(0).uniform(-2, 2, (_FEW, self.space.size))
        both = self.density.parameters(points), answer.parameters(points)
        for name in (name for name in self.space.declared if name not in rescaled):
            ours, theirs = (np.array([at[name] for at in values]) for values in both)
            if not np.allclose(theirs, ours, rtol=1e-10, atol=1e-12 * abs(ours).max(initial=0)):
                return self._bounds_differ(answer, name)
        return ""

    def _bounds_differ(self, answer: Density, name: str) -> str:
        return (
            f"The bounds of `{name}` differ. You declare `{_type(answer.space.declared[name])}`, "
            f"and the reference declares `{_type(self.space.declared[name])}`."
        )

    def _other_density(self, answer: Density) -> str:
        stuck = answer.failure_to_start()
        found = compare(self.density, answer, self.bulk, self.probes, self.heights)
        if stuck and np.isinf(found.theirs).all():
            raise stuck
        if not found.differs.any():
            return ""
        if np.isfinite(found.theirs[0]) and np.isfinite(found.gaps[found.differs]).any():
            where = _at_fault(found, found.differs)
            part = self._part(answer, found)
            return f"The posterior differs from the reference's in {where}. {part}".strip()
        # If the answer rejects the base, the parameter at fault is the one that leads back in.
        turns = found.differs if np.isfinite(found.theirs[0]) else np.isfinite(found.theirs)
        return (
            f"The two programs do not allow the same values of {_at_fault(found, turns)}. Look for "
            "a truncation, a `reject`, a prior with a narrower range, or a probability that can "
            "leave 0 to 1."
        )

    def _part(self, answer: Density, found: Comparison) -> str:
        """A difference that stays the same when the responses change is not in the likelihood."""
        model = self.source.code_of("model")
        variates = re.findall(rf"({NAME})\s*(?:\[[^~|;]*\])?\)?\s*(?:~|\|(?!\|))", model)
        observed = [n for n in dict.fromkeys(variates) if n in self.source.declared("data")]
        arrays = {name: np.asarray(self.density.data[name], float) for name in observed}
        changed = {
            name: x.min() + x.max() - x for name, x in arrays.items() if x.size and np.ptp(x)
        }
        if not changed:
            return ""
        faults = np.flatnonzero(found.differs & np.isfinite(found.gaps))
        tried = [0, *faults[:_TRIED_WITH_OTHER_DATA]]
        data, points = {**self.density.data, **changed}, found.probes.points[tried]
        try:
            ours, theirs = (
                Density(one.program, data, one.timeout).ordered_like(self.density)(points)
                for one in (self.density, answer)
            )
        except StanError:
            return ""
        again = Comparison(Probes.of(points, ours[0]), ours, theirs, found.noise)
        both = np.isfinite(ours) & np.isfinite(theirs)
        if not both[0]:
            return ""
        shift, allowed = again.gaps - found.gaps[tried], again.tolerance + found.tolerance[tried]
        if (abs(shift) <= 10 * allowed)[both & (again.fall <= NEGLIGIBLE)].all():
            return f"The difference does not depend on {_named(changed)}, so look at the priors."
        return f"The difference depends on {_named(changed)}, so look at the likelihood."

    def _other_values(self, answer: Density, change: Recentring | None = None) -> str:
        declared = answer.program.parsed.declared(*OUTPUT_BLOCKS)
        if absent := [name for name in self.required if name not in declared]:
            blocks = "`transformed parameters` or `generated quantities`"
            return f"there is no {_named(absent)} in {blocks}"
        shared = [name for name in results(self.source) if name in declared]
        if not (names := [*self.required, *shared]):
            return ""
        points = self.outputs.points
        return self.outputs.fault(answer, change(points)[0] if change else points, names)

    def _recentred(self, answer: Density) -> Verdict | None:
        """The verdict on the reference's own model with some parameters on another scale."""
        few, probes = self.bulk.draws[:: DRAWS_EACH * WALKERS // _FEW], self.probes
        try:
            change = recentring(self.density, answer, few)
            if change is None or self._other_bounds(answer, change.priors):
                return None
            for points in (few, np.vstack([self.bulk.draws, probes.points[probes.end]])):
                moved, jacobian = change(points)
                ours, theirs = self.density(points), answer(moved) + jacobian
                theirs[np.isnan(theirs)] = -np.inf  # the point has no counterpart
                if Comparison(Probes.of(points, ours[0]), ours, theirs, _MAPPING).differs.any():
                    return None
            if fault := self._other_values(answer, change):
                return Verdict("wrong", f"The model is right, though reparameterised, but {fault}.")
        except np.linalg.LinAlgError:
            return None
        names = _named(change.priors)
        message = (
            f"Your program is the reference's model, but reparameterised: it shifts or rescales "
            f"{names}, as between a centred and a non-centred form, so the draws under that name "
            "mean something else. Use the reference's form, and the two can be compared."
        )
        return Verdict("renamed", message)


def _at_fault(found: Comparison, marked: np.ndarray) -> str:
    """The parameters that give these points when moved alone, or else whose tails hold them."""
    for among in (marked & found.probes.alone, marked):
        if names := [name for name in dict.fromkeys(found.probes.name[among]) if name]:
            return _named(names)
    return "the parameters"
