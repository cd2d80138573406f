"""Check a program's data against its declarations, and write them as JSON.

The embedded engine would accept an array of the wrong shape and scramble it.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError, suggestion
from . import loops
from .explain import run_error
from .limits import Stalled
from .process import JobFailed, call
from .progress import Bar
from .source import Declaration, Source, names_in


def as_json(source: Source, data: Mapping[str, Any] | None, timeout: float | None = None) -> str:
    """The declared variables as JSON. Whole numbers stored as floats are taken for `int`."""
    data = {} if data is None else data
    if not isinstance(data, Mapping):
        raise InputError(f"data must be a dict from names to values, not {type(data).__name__}.")
    declared = source.declared("data")
    values = {name: _value(source, declaration, data) for name, declaration in declared.items()}
    if all(isinstance(value, np.ndarray) for value in values.values()):
        for name, shape in _declared_shapes(source, values, timeout).items():
            given = values[name].shape
            if given != shape and (values[name].size or np.prod(shape)):
                hint = " Transpose it." if given[::-1] == shape else ""
                message = f"`{name}` is declared with size {shape}, but has size {given}.{hint}"
                raise run_error(source, message, declared[name].statement)
    return dump(values)


def dump(values: object) -> str:
    """As JSON, with any NumPy arrays and numbers in it."""
    return json.dumps(values, default=lambda array: array.tolist())


def _value(source: Source, declaration: Declaration, data: Mapping[str, Any]) -> Any:
    name, where = declaration.name, declaration.statement
    if name not in data:
        message = f"The program declares `{name}`, but the data have no such entry."
        raise run_error(source, message + suggestion(name, data), where)
    if declaration.kind == "tuple" or declaration.kind.startswith("complex"):
        from stanio import dump_stan_json  # these run only on CmdStan, which checks them itself

        return json.loads(dump_stan_json({name: data[name]}))[name]
    try:
        value = np.asarray(data[name], dtype=float)
    except TypeError, ValueError:
        message = f"`{name}` must be a number or a rectangular array of numbers."
        raise run_error(source, message, where) from None
    if declaration.kind != "int":
        return value
    if (odd := value[~np.isfinite(value) | (value != value.round())]).size:
        fix = " Leave missing responses out." if np.isnan(odd[0]) else ""
        raise run_error(source, f"`{name}` holds the non-integer {odd[0]:g}.{fix}", where)
    return value.astype(np.int64)


def _declared_shapes(
    source: Source, values: Mapping[str, np.ndarray], timeout: float | None
) -> dict[str, tuple[int, ...]]:
    declared = source.declared("data")
    shapes = {}
    known = {name: int(v) for name, v in values.items() if not v.ndim and v.dtype == np.int64}
    for name, declaration in declared.items():
        for size in declaration.sizes:
            if size not in known:
                known[size] = (
                    int(size) if size.isdigit() else _evaluate(source, size, values, timeout)
                )
        shapes[name] = tuple(known[size] for size in declaration.sizes)
    return shapes


def _evaluate(
    source: Source, size: str, values: Mapping[str, np.ndarray], timeout: float | None
) -> int:
    """Have Stan work out a size such as `N * J`, from just the variables that it mentions."""
    used = {name: value for name, value in values.items() if name in names_in(size)}
    lines = [
        (f"array{list(v.shape)} " if v.ndim else "")
        + f"{'int' if v.dtype == np.int64 else 'real'} {n};"
        for n, v in used.items()
    ]
    text = source.only("functions")
    text += f"data {{ {' '.join(lines)} }} generated quantities {{ int size_ = {size}; }}"
    job: dict[str, Any] = {"source": text, "data": dump(used), "timeout": timeout}
    allowance = loops.preparing(source, job["data"])
    try:
        with Bar("Working out the sizes", expected=loops.ENDLESS_SECONDS) as bar:
            return int(call("rehearse", bar=bar, allowance=allowance, **job)["size_"])
    except JobFailed as error:
        raise run_error(source, f"Cannot work out the size `{size}`: {error}") from None
    except Stalled as used_up:
        message = f"Cannot work out the size `{size}` in {used_up}. Look for an endless loop."
        raise run_error(source, message) from None
