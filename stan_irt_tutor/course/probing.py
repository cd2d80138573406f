"""The space in which a program is probed: its parameters, on Stan's unconstrained scale."""

import re
from functools import cached_property

import numpy as np

from ..engine.inputs import as_json
from ..engine.job import Job
from ..engine.program import Data, Program, Values
from ..engine.source import split

REACH = 1e12  # no unbounded parameter is probed further from zero
LOG_REACH = 50.0  # nor a bounded one, whose unconstrained number is a logarithm: 1e-21 to 1e21
_UNBOUNDED = ("real", "vector", "row_vector", "matrix", "sum_to_zero_vector", "sum_to_zero_matrix")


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
        self.source = program.parsed
        self.declared = self.source.declared("parameters")
        words = set(
            re.findall(r"\w+", " ".join(self.source[d.statement] for d in self.declared.values()))
        )
        needs = words & {*self.source.declared("transformed data"), *self.source.functions}
        blocks = ["data", "parameters", *(["functions", "transformed data"] if needs else [])]
        given = {"source": self.source.only(*blocks), "data": as_json(self.source, data, timeout)}
        self.job = Job(self.source, "embedded", given, timeout)
        self.size = int(self.job.run("dimension")) if self.declared else 0

    def at(self, points: np.ndarray) -> list[Values]:
        found = self.job.run("variables", points=points, seed=1) if points.size else {}
        empty = dict.fromkeys(self.declared, np.empty(0))  # the engine omits those of size zero
        return [empty | {name: x[k] for name, x in found.items()} for k in range(len(points))]

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        somewhere = self.at(np.full((1, self.size), 0.5))[0]
        return {name: somewhere[name].shape for name in self.declared}

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        """Where each parameter's numbers lie in a point, row by row whatever its type."""
        places, start = {}, 0
        for name, shape in self.shapes.items():
            kind = self.declared[name].kind
            own = np.arange(start, start + (_freedom(kind, shape) if all(shape) else 0))
            if kind == "matrix" and own.size:  # which Stan stores column by column
                own = own.reshape(*shape[:-2], shape[-1], shape[-2]).swapaxes(-1, -2).ravel()
            places[name], start = own, start + own.size
        return places

    def matches(self, other: "Space") -> bool:
        """True if each parameter takes as many numbers here as there."""
        counts = [{name: own.size for name, own in s.places.items()} for s in (self, other)]
        return counts[0] == counts[1]

    @cached_property
    def names(self) -> np.ndarray:
        """The parameter that each number of a point belongs to."""
        return np.repeat(list(self.places), [own.size for own in self.places.values()] or 0)

    @cached_property
    def reach(self) -> np.ndarray:
        """How far from zero each number of a point may go."""
        declared = (self.declared[name] for name in self.names)
        return np.array(
            [REACH if d.kind in _UNBOUNDED and not d.constraints else LOG_REACH for d in declared]
        )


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
