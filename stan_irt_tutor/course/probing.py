"""Choose the points at which two Stan programs are compared."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.explain import run_error
from ..engine.inputs import as_json
from ..engine.process import JobFailed, JobLost, call
from ..engine.program import Data, Program, Values
from ..engine.source import split

SPREAD_POINTS = 24  # with every parameter moved at once
EXCURSIONS = (-16, -6, -3.5, -2, 2, 3.5, 6, 16)  # of one element, on Stan's unconstrained scale
_ELEMENTS = 4  # of each parameter that make excursions


def without_rescaling(program: Program) -> Program:
    """`offset` and `multiplier` change how Stan explores a posterior, and not the posterior."""
    source, changes = program.parsed, {}
    for declared in source.declared("parameters").values():
        if re.match(r"(offset|multiplier)\b", split(declared.constraints)[0]):
            bare = re.sub(
                rf"<\s*{re.escape(declared.constraints)}\s*>", " ", source[declared.statement]
            )
            changes[declared.statement] = bare
    return Program(source.edited(changes.items()), program.name) if changes else program


class Space:
    """A program's parameters alone: what turns unconstrained numbers into their values."""

    def __init__(self, program: Program, data: Data, timeout: float) -> None:
        self.source, self.timeout = program.parsed, timeout
        self.declared = self.source.declared("parameters")
        words = set(
            re.findall(r"\w+", " ".join(self.source[d.statement] for d in self.declared.values()))
        )
        needs = words & {*self.source.declared("transformed data"), *self.source.functions}
        blocks = ["data", "parameters", *(["functions", "transformed data"] if needs else [])]
        self.job: dict[str, Any] = {
            "source": self.source.only(*blocks),
            "data": as_json(self.source, data, timeout),
        }
        self.size = int(self._call("dimension")) if self.declared else 0

    def _call(self, job: str, **arguments: Any) -> Any:
        try:
            return call(job, timeout=self.timeout, **self.job, **arguments)
        except (JobFailed, JobLost) as error:
            raise run_error(self.source, str(error)) from None

    def at(self, points: np.ndarray) -> list[Values]:
        found = self._call("constrain", points=points) if self.size else [{} for _ in points]
        empty = dict.fromkeys(self.declared, np.empty(0))  # the engine omits those of size zero
        return [empty | values for values in found]

    def outline(self) -> Values:
        """Each parameter at three places. Other bounds, or another size, give other values."""
        found = self.at(np.outer([-1.0, 0.5, 2.0], np.ones(self.size)))
        return {name: np.array([values[name] for values in found]) for name in found[0]}


@dataclass(frozen=True)
class Probes:
    """Points in the reference's support. `moved` names what differs from the first point."""

    points: list[Values]
    moved: list[str | None]  # None if every parameter does
    far: np.ndarray  # True for an excursion


def probes(space: Space) -> Probes:
    rng = np.random.default_rng(0)  # the same answer always gets the same verdict
    base = rng.uniform(-0.5, 0.5, space.size)
    free = [base, *rng.uniform(-1, 1, (SPREAD_POINTS, space.size))]
    moved: list[str | None] = [None] * len(free)
    far = [False] * len(free)
    for name, places in _places(space, base).items():
        for _ in range(3):
            free.append(base.copy())
            free[-1][places] = rng.uniform(-1, 1, len(places))
        for place in {places[0], places[-1], *rng.choice(places, _ELEMENTS - 2)}:
            for distance in EXCURSIONS:
                free.append(base.copy())
                free[-1][place] = distance
        far += [False] * 3 + [True] * (len(free) - len(far) - 3)
        moved += [name] * (len(free) - len(moved))
    return Probes(space.at(np.array(free)), moved, np.array(far))


def _places(space: Space, base: np.ndarray) -> dict[str, np.ndarray]:
    """Where each parameter lies in the unconstrained vector, which is in declaration order."""
    values, places, start = space.at(base[None])[0], {}, 0
    for name, declared in space.declared.items():
        if values[name].size and (count := _freedom(declared.kind, values[name].shape)):
            places[name], start = np.arange(start, start + count), start + count
    return places


def _freedom(kind: str, shape: tuple[int, ...]) -> int:
    """How many unconstrained numbers a parameter takes."""
    size = int(np.prod(shape))
    if kind in ("simplex", "sum_to_zero_vector"):
        return size // shape[-1] * (shape[-1] - 1)
    if len(shape) < 2:
        return size
    rows, columns = shape[-2:]
    each = {
        "cholesky_factor_corr": rows * (rows - 1) // 2,
        "corr_matrix": rows * (rows - 1) // 2,
        "cov_matrix": rows * (rows + 1) // 2,
        "cholesky_factor_cov": columns * (columns + 1) // 2 + (rows - columns) * columns,
        "row_stochastic_matrix": rows * (columns - 1),
        "column_stochastic_matrix": (rows - 1) * columns,
        "sum_to_zero_matrix": (rows - 1) * (columns - 1),
    }
    return size // (rows * columns) * each.get(kind, rows * columns)
