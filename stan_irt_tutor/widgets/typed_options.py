"""What the workbench's text boxes mean. Each takes plain text, or Python pasted from a message."""

import ast
import re
from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

from ..data.values import value_of
from ..errors import InputError


def _python(text: str) -> Any:
    """The value that the text spells in Python, or None. Nothing is run."""
    try:
        value = ast.literal_eval(text)
    except SyntaxError, ValueError, TypeError, MemoryError, RecursionError:
        return None
    return value if _is_plain(value) else None


def _is_plain(value: Any) -> bool:
    """Whether it holds only numbers and strings. A bare None or ... is meant as a word."""
    if isinstance(value, dict):
        return all(map(_is_plain, value.items()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))


def _word(text: str) -> str:
    return quoted if isinstance(quoted := _python(text), str) else text


def _code(text: str) -> Any:
    value = value_of(text)
    if isinstance(value, str) or not isfinite(value):
        return text
    return int(value) if value.is_integer() else value


def _parts(text: str) -> list[list[str]]:
    """Plain text such as "a: 1, b: 2" as [["a", "1"], ["b", "2"]]. Empty if that is a guess."""
    text = text[1:-1] if text[0] + text[-1] in ("[]", "{}") else text
    if re.search(r"""[][{}"]|(?<!\w)'|'(?!\w)""", text):
        return []
    parts = [part for part in re.split("[,;]", text) if part.strip()]
    return [[side.strip() for side in re.split("[:=]", part)] for part in parts]


def _missing(text: str) -> list[Any]:
    if codes := _python(f"[{text}]"):
        return [c for code in codes for c in (code if isinstance(code, list | tuple) else [code])]
    parts = _parts(text)
    if {len(part) for part in parts} == {1}:
        return [_code(code) for (code,) in parts]
    if {len(part) for part in parts} == {2}:
        return [{item: _code(code)} for item, code in parts]
    raise InputError(
        f"missing is {text!r}. Write codes for every item as -9, 99, codes for one item as "
        "{'q3': [55, 66]}, and both as -9, {'q3': 55}."
    )


def _recode(text: str) -> dict[Any, Any]:
    if isinstance(changes := _python(text) or _python(f"{{{text}}}"), dict):
        return changes
    parts = _parts(text)
    if {len(part) for part in parts} != {2}:
        raise InputError(
            f"recode is {text!r}. Write each change as old: new, as in 1: 0, 2: 1, or with every "
            "word in quotes, as in 'No, never': 0, 'Yes': 1."
        )
    return {_code(old): _code(new) for old, new in parts}


def _key(text: str) -> Any:
    if text.lower() == "false":
        return False
    return key if isinstance(key := _python(text), str | list | dict) else text


class Box(NamedTuple):
    example: str
    meaning: Callable[[str], Any]


BOXES = {
    "missing": Box("-9, 99 or {'q3': 55}", _missing),
    "recode": Box("1: 0, 2: 1", _recode),
    "key": Box("B, D, A, C", _key),
    "sheet": Box("Sheet1", _word),
    "encoding": Box("cp1251", _word),
}


def typed_option(name: str, text: str) -> Any:
    """The option's value, or None for a blank box. The text may start with `name=`."""
    text = text.strip().removeprefix(f"{name}=").strip()
    return BOXES[name].meaning(text) if text else None
