"""A program's log density and variables, at many unconstrained points at a time."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from ..engine.explain import StanError
from ..engine.job import Job
from ..engine.program import Data, Program, Values, prepare
from .probing import Space

_BATCH = 250  # points in one job, so that a timeout means an endless loop and not much work
# Stan's sampler gives up on a flat density, or one that underflows near zero. Both can be probed.
_SAMPLER_FAULTS = ("initialization failed", "Posterior is improper")


class Density:
    """A program with its data. Its points are rows of numbers on Stan's unconstrained scale."""

    def __init__(self, program: Program, data: Data, timeout: float) -> None:
        self.program, self.data, self.timeout = program, data, timeout
        self.space = Space(program, data, timeout)
        self.order = np.arange(self.space.size)  # the column that holds each of its own numbers

    def ordered_like(self, other: "Density") -> Self:
        """The same density, taking points as the other does. Their parameters must match."""
        made = copy(self)
        made.order = np.empty_like(self.order)
        for name, places in self.space.places.items():
            made.order[places] = other.space.places[name]
        return made

    def with_slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density, which is -inf where the program rejects a point, and its gradient."""
        rows = np.zeros((len(points), 1 + self.space.size))
        for start in range(0, len(points) if self.space.size else 0, _BATCH):
            batch = slice(start, start + _BATCH)
            rows[batch] = self._job.run("densities", points=points[batch][:, self.order])
        heights = np.where(np.isfinite(rows[:, 0]), rows[:, 0], -np.inf)
        return heights, rows[:, 1:][:, np.argsort(self.order)]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.with_slopes(points)[0]

    def parameters(self, points: np.ndarray) -> list[Values]:
        return self.space.at(points[:, self.order])

    def variables(self, points: np.ndarray, seed: int = 1) -> tuple[Values, np.ndarray]:
        """Every variable, one row a point, and which points have values. The others are NaN."""
        heights, slopes = self.with_slopes(points)
        allowed = np.isfinite(heights) & np.isfinite(slopes).all(axis=1)
        table: Values = {}
        for start in range(0, allowed.sum(), _BATCH):
            rows = np.flatnonzero(allowed)[start : start + _BATCH]
            for name, values in self._variables(points[rows], seed).items():
                table.setdefault(name, np.full((len(points), *values.shape[1:]), np.nan))
                table[name][rows] = values
        return table, allowed

    def _variables(self, points: np.ndarray, seed: int) -> Values:
        if self._job.engine == "embedded":
            return dict(self._job.run("variables", points=points[:, self.order], seed=seed))
        evaluated = self._job.run("evaluate", points=self.parameters(points), seed=seed)
        found = [at for *_, at in evaluated]
        return {
            name: np.array([at.get(name, value * np.nan) for at in found])
            for name, value in next(filter(None, found), {}).items()
        }

    def failure_to_start(self) -> StanError | None:
        """Stan's error if its sampler cannot start. Any other fault in the program raises."""
        return self._prepared[1]

    @property
    def _job(self) -> Job:
        return self._prepared[0]

    @cached_property
    def _prepared(self) -> tuple[Job, StanError | None]:
        try:
            return prepare(self.program, self.data, timeout=self.timeout), None
        except StanError as error:
            if not any(phrase in str(error) for phrase in _SAMPLER_FAULTS):
                raise
            data = self.space.job.arguments["data"]
            return Job.embedded(self.program.parsed, data, self.timeout), error
