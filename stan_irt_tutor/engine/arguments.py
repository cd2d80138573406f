"""Check the names and sizes in the arguments of `Program.sample`, so that none is ignored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError, listed, suggestion
from .settings import Settings
from .source import Declaration

type Shape = tuple[int | None, ...]  # None for a size that only Stan can work out

_CMDSTANPY_WORDS = {"iter_sampling": "draws", "iter_warmup": "warmup", "max_treedepth": "max_depth"}


def checked_settings(settings: Mapping[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    for name in settings:
        if name not in known:
            close = suggestion(_CMDSTANPY_WORDS.get(name, name), known)
            raise InputError(
                f"sample() has no setting {name}=.{close} The settings are {listed(known, 20)}."
            )
    return Settings(**settings)


def checked_keep(keep: str | Iterable[str] | None, outputs: Collection[str]) -> list[str]:
    """The variables to return. One name needs no list around it."""
    if keep is None:
        return list(outputs)
    names = [keep] if isinstance(keep, str) or not isinstance(keep, Iterable) else list(keep)
    if not names:
        raise InputError(f"keep= is empty. Leave it out, or name some of {listed(outputs, 20)}.")
    _check_known("keep", names, outputs, "a variable that the program returns")
    return names


def shapes_of(declared: Mapping[str, Declaration], data: object) -> dict[str, Shape]:
    """Each variable's sizes, where they are plain numbers or the names of data."""

    def size(expression: str) -> int | None:
        if expression.isdigit():
            return int(expression)
        given = data.get(expression) if isinstance(data, Mapping) else None
        return int(given) if isinstance(given, Integral) else None

    return {name: tuple(map(size, d.sizes)) for name, d in declared.items()}


def check_inits(inits: Any, parameters: Mapping[str, Shape]) -> None:
    if inits is None:
        return
    for start in inits if isinstance(inits, list | tuple) else [inits]:
        _check_dict("inits", start, "{name: value}, or a list with one for each chain")
        _check_known("inits", start, parameters, "declared in the parameters block")
        for name, value in start.items():
            if isinstance(value, tuple):
                continue  # a Stan tuple's parts have sizes of their own
            given, declared = _shape(name, value), parameters[name]
            if np.size(value) and not _fits(given, declared):
                sizes = str(declared).replace("None", "any")
                raise InputError(f"inits gives {name!r} size {given}, but it has size {sizes}.")


def check_labels(coords: Any, dims: Any, shapes: Mapping[str, Shape]) -> None:
    """`dims` names every axis of a variable, and `coords` labels every place along an axis."""
    coords, dims = ({} if given is None else given for given in (coords, dims))
    _check_dict("coords", coords, "{axis: labels}")
    _check_dict("dims", dims, "{variable: [axis, ...]}")
    _check_known("dims", dims, shapes, "a variable that the program returns")
    lengths = _axis_lengths(dims, shapes)
    _check_known("coords", coords, lengths, "an axis named in dims=")
    for axis, labels in coords.items():
        if isinstance(labels, str) or not isinstance(labels, Collection):
            raise InputError(f"coords gives {axis!r} {labels!r}. Give it a list of labels.")
        if lengths[axis] not in (None, len(labels)):
            raise InputError(
                f"coords has {len(labels)} labels for {axis!r}, which has {lengths[axis]} places."
            )


def _axis_lengths(
    dims: Mapping[str, Sequence[str]], shapes: Mapping[str, Shape]
) -> dict[str, int | None]:
    lengths: dict[str, int | None] = {}
    for name, shape in shapes.items():
        axes = dims.get(name, [f"{name}_dim_{k}" for k in range(len(shape))])
        if not isinstance(axes, list | tuple) or not len(shape) == len(axes) == len(set(axes)):
            raise InputError(
                f"dims gives {name!r} {axes!r}. Give it a list of {len(shape)} different names, "
                "one for each index."
            )
        for axis, length in zip(axes, shape, strict=True):
            if axis in ("chain", "draw", *shapes):
                raise InputError(f"dims calls an axis {axis!r}, which is taken. Use another name.")
            if len({lengths.get(axis), length} - {None}) > 1:
                raise InputError(
                    f"dims uses {axis!r} for sizes {lengths[axis]} and {length}. Give the axis of "
                    f"{name!r} a name of its own."
                )
            lengths[axis] = lengths.get(axis) if length is None else length
    return lengths


def _shape(name: str, value: Any) -> tuple[int, ...]:
    try:
        return np.shape(value)
    except ValueError:
        raise InputError(f"inits gives {name!r} rows of different lengths.") from None


def _fits(given: tuple[int, ...], declared: Shape) -> bool:
    return len(given) == len(declared) and all(
        size in (None, actual) for actual, size in zip(given, declared, strict=True)
    )


def _check_dict(argument: str, value: object, form: str) -> None:
    if not isinstance(value, Mapping):
        raise InputError(f"{argument}= must be a dict {form}, not {type(value).__name__}.")


def _check_known(argument: str, names: Iterable[Any], known: Collection[str], what: str) -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            options = f"Use {listed(known, 20)}." if known else f"Leave {argument}= out."
            raise InputError(
                f"{argument}= names {name!r}, which is not {what}.{suggestion(name, known)} "
                + options
            )
