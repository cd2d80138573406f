"""Compare what two programs derive from their parameters."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..engine.program import Values
from ..engine.source import NAME, Source, names_in
from .comparing import TOLERANCE, slack
from .density import Density
from .locating import Bulk, numbers_in
from .tails import NEGLIGIBLE, Probes, bracket, landmarks

_RELATIVE = 1e-10  # rounding as a share of a value, which matters if it hardly varies
_FLOOR = 1e-14  # and as a share of the parameters, which matters if it should be zero
_OTHER_POINTS = 100  # between the bulk and the ends of the tails
_STEPS = 60  # the most thresholds that are tracked down
_HALVINGS = 16  # each to within this many halvings of its distance from the base


def results(source: Source) -> list[str]:
    """The variables that are there only to be reported. Any other is a step, free to differ."""
    used, assigned = names_in(source.code_of("model")), _assignments(source)
    while more := {n for name, value in assigned if name in used for n in names_in(value)} - used:
        used |= more
    derived = [name for name in source.declared("transformed parameters") if name not in used]
    return [*derived, *source.declared("generated quantities")]


def _assignments(source: Source) -> list[tuple[str, str]]:
    """Each variable that is assigned, with the expression."""
    assigned = [(d.name, d.value) for d in source.declarations]
    for span in source.statements:
        if found := re.match(rf"({NAME})\s*(?:\[.*?\])*\s*[-+*/.]*=(.*)", source[span], re.DOTALL):
            assigned.append((found[1], found[2]))
    return assigned


def _drawn_at_random(source: Source) -> set[str]:
    """The variables that are assigned from an `_rng` function, or from one that is."""
    assigned = _assignments(source)
    random = {name for name, value in assigned if re.search(r"_rng\s*\(", value)}
    while more := {name for name, value in assigned if names_in(value) & random} - random:
        random |= more
    return random


class Outputs:
    """The reference's variables that are not random, over its posterior and at its thresholds."""

    def __init__(self, density: Density, bulk: Bulk, probes: Probes, heights: np.ndarray) -> None:
        self.density, self.bulk = density, bulk
        fall = probes.level - heights
        others = np.flatnonzero((fall <= NEGLIGIBLE) & (probes.name != "") & ~probes.end)
        others = np.random.default_rng(0).permutation(others)[:_OTHER_POINTS]
        chosen = [*range(len(bulk.draws)), *np.flatnonzero(probes.end), *others]
        marks = landmarks(density, bulk, numbers_in(density))
        mark_fall = marks.level - density(marks.points)
        near = np.flatnonzero(mark_fall <= NEGLIGIBLE)
        near = np.random.default_rng(0).permutation(near)[:_OTHER_POINTS]
        self.points = np.vstack([probes.points[chosen], marks.points[near]])
        self.fall = np.concatenate([fall[chosen], mark_fall[near]])
        self.fixed = self._fixed()
        self._add_thresholds()

    def _fixed(self) -> Values:
        source = self.density.program.parsed
        seeds = (3, 2, 1) if "_rng" in source.code else (1,)
        *others, table = (self.density.variables(self.points, seed)[0] for seed in seeds)
        return {
            name: table[name]
            for name in table.keys() - _drawn_at_random(source)
            if all(np.array_equal(table[name], other[name], equal_nan=True) for other in others)
        }

    def _add_thresholds(self) -> None:
        """Add a point on each side of each place where a discrete variable changes."""
        if not (steps := self._steps()):
            return

        def arrived(points: np.ndarray) -> list[bool]:
            found = self.density.variables(points)[0]
            return [
                name in found and found[name][k].flat[at] == self.fixed[name][row].flat[at]
                for k, (name, at, row) in enumerate(steps)
            ]

        base, ends = self.points[0], self.points[[row for *_, row in steps]]
        points = np.vstack(bracket(base, ends - base, arrived, _HALVINGS))
        self.points = np.vstack([self.points, points])
        self.fall = np.concatenate([self.fall, self.bulk.heights[0] - self.density(points)])
        table = self.density.variables(self.points)[0]
        self.fixed = {name: table[name] for name in self.fixed}

    def _steps(self) -> list[tuple[str, int, int]]:
        """A variable, an element and a point, for each level of each element with few levels."""
        steps = []
        for name in sorted(self.fixed.keys() - self.density.space.declared.keys()):
            for element, values in enumerate(self.fixed[name].reshape(len(self.points), -1).T):
                levels = np.unique(values[np.isfinite(values)])
                if len(levels) > len(np.unique(self.bulk.draws, axis=0)) / 2:
                    continue
                for level in levels[levels != values[0]]:
                    rows = np.flatnonzero(values == level)  # which may lie on either side
                    ways = self.points[rows] - self.points[0]
                    opposite = rows[(ways @ ways[0]).argmin()]
                    steps += [(name, element, int(row)) for row in sorted({rows[0], opposite})]
        return [steps[k] for k in np.random.default_rng(0).permutation(len(steps))[:_STEPS]]

    @cached_property
    def _floor(self) -> np.ndarray:
        names = [name for name in self.density.space.declared if name in self.fixed]
        rows = (abs(self.fixed[name]).reshape(len(self.points), -1).sum(axis=1) for name in names)
        return _FLOOR * sum(rows, np.zeros(len(self.points)))

    def fault(self, answer: Density, points: np.ndarray, names: Sequence[str]) -> str:
        """What is wrong with the first variable that differs. `points` stand for our own."""
        table, allowed = answer.variables(points)
        judged = allowed & (self.fall <= NEGLIGIBLE)
        for name in (name for name in names if name in self.fixed):
            ours, yours = self.fixed[name], table.get(name, np.empty((len(points), 0)))
            if yours.shape != ours.shape:
                return f"`{name}` has size {yours.shape[1:]}, and should have {ours.shape[1:]}"
            with np.errstate(invalid="ignore"):
                errors = np.where(yours == ours, 0, abs(yours - ours)).T
            agree = errors <= self._tolerance(ours)
            if (off := (~agree & judged & ~np.isnan(ours).T).T).any():
                at = tuple(np.argwhere(off)[0])
                element = name + (str([int(k) + 1 for k in at[1:]]) if at[1:] else "")
                digits = next(
                    n for n in range(5, 18) if f"{yours[at]:.{n}g}" != f"{ours[at]:.{n}g}"
                )
                return (
                    f"`{name}` is not: at one point `{element}` is {yours[at]:.{digits}g}, and "
                    f"should be {ours[at]:.{digits}g}"
                )
        return ""

    def _tolerance(self, values: np.ndarray) -> np.ndarray:
        """Mostly a share of each element's posterior spread. The points are the last axis."""
        sizes = np.nan_to_num(values, posinf=0, neginf=0).T
        low, high = np.quantile(sizes[..., : len(self.bulk.draws)], [0.25, 0.75], -1, keepdims=True)
        usual = TOLERANCE * (high - low) + _RELATIVE * abs(sizes) + self._floor
        return np.asarray(usual * slack(self.fall))
