"""The error for a mistake in what the user gave us, and checks of plain arguments."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """A mistake in the input. The message names the place, the value and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would be all library frames.
        return [f"{type(self).__name__}: {self}"]


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote values for a message, cutting a long list short."""
    texts = [repr(str(value)) for value in values]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def suggestion(name: object, known: Iterable[object], closeness: float = 0.6) -> str:
    """Return " Did you mean ...?" if a known name is close to this one."""
    close = get_close_matches(str(name), [str(option) for option in known], 1, closeness)
    return f" Did you mean {close[0]!r}?" if close else ""


def one_of(argument: str, value: object, options: Collection[str]) -> str:
    """Return the option that `value` names, in any letter case."""
    if not isinstance(value, str) or value.lower() not in options:
        raise InputError(f"{argument}={value!r} is not known. Use one of {listed(options, 20)}.")
    return value.lower()


def whole_number(argument: str, value: object, least: int = 1, most: int = 2**31 - 1) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{argument}={value!r} must be a whole number from {least} to {most:,}.")
    return int(value)
