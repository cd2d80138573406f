"""What follows from the workbench's state before any fit: data, or a refusal, and the columns."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..data.datasets import load_dataset
from ..data.layout import find_table
from ..data.limits import NO_LIMIT
from ..data.long import STANDARD, long_columns, widened
from ..data.reading import column_names, read_responses
from ..data.reading_log import ReadingLog
from ..data.responses import Responses
from ..data.sheets import Upload
from ..display import Part
from ..errors import InputError
from .typed_options import BOXES, typed_option
from .workbench_state import State

# The lists that make up long=, which count when the entry "long" is True.
LONG_PARTS = ("person", "item", "score")
_LAYOUT = ("header", "transpose", "sheet", "encoding")


@dataclass(frozen=True)
class Columns:
    """The names to choose from. They differ only if the file has a row for each answer."""

    in_file: list[str] = field(default_factory=list)
    by_person: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Read:
    """The data, with the Python that reads them and what to show of them, or else the error."""

    columns: Columns = field(default_factory=Columns)
    data: Responses | None = None
    python: str = ""
    summary: list[Part] = field(default_factory=list)
    statistics: list[Part] = field(default_factory=list)
    error: Exception | None = None


def as_python(function: str, *arguments: str, **options: Any) -> str:
    """A call as the user would type it, with an upload standing for the file of its name."""
    named = [f"{k}={v.name if isinstance(v, Upload) else v!r}" for k, v in options.items()]
    return f"tutor.{function}({', '.join([*arguments, *named])})"


def read(state: State) -> Read:
    if state.source is None:
        return Read()
    columns = Columns()
    try:
        source, python = _opened(state.source)
        columns = _columns(source, dict(state.entries))
        options = _options(state)
        if isinstance(source, Responses) and not options:
            data = source
        else:
            data = read_responses(source, **options)
            python = as_python("read_responses", python, **options)
        screening = data.screen()
        findings = screening.findings or ["Screening finds nothing that stands out."]
        return Read(columns, data, python, [*data.parts(), *findings], screening.table.parts())
    except Exception as error:
        return Read(columns, error=error)


def _opened(source: Upload | str) -> tuple[Upload | Responses, str]:
    if isinstance(source, Upload):
        return source, repr(source.name)
    return load_dataset(source), as_python("load_dataset", repr(source))


def _options(state: State) -> dict[str, Any]:
    """The arguments for `read_responses`."""
    entries = dict(state.entries)
    options = _meant(entries, sorted(entries.keys() - set(LONG_PARTS)))
    if state.key_file and "key" in options:
        raise InputError(
            f"There are two keys: the file {state.key_file.name!r}, and {entries['key']!r} in the "
            "key box. Remove the file, or empty the box."
        )
    return options | ({"key": state.key_file} if state.key_file else {})


def _meant(entries: dict[str, Any], names: Any) -> dict[str, Any]:
    """These options, where they are given."""
    options = {name: _value(name, entries) for name in names if name in entries}
    return {name: value for name, value in options.items() if value is not None}


def _value(name: str, entries: dict[str, Any]) -> Any:
    content = entries[name]
    if name in BOXES:
        return typed_option(name, content)
    if name == "long" and content:
        if not entries.keys() >= set(LONG_PARTS):
            raise InputError("For long=, choose a column in each list: person, item and score.")
        parts = [entries[part] for part in LONG_PARTS]
        return tuple(names[0] if len(names) == 1 else list(names) for names in parts)
    return list(content) if isinstance(content, tuple) else content


def _columns(source: Upload | Responses, entries: dict[str, Any]) -> Columns:
    """Found without reading any score, so that they are there to settle a refusal."""
    layout = _meant(entries, _LAYOUT)
    layout |= {"labelled": entries.get("id_column") is not False, "limit": NO_LIMIT}
    names = column_names(source, **layout)
    if entries.get("long", set(STANDARD) <= {name.lower() for name in names}):
        with suppress(InputError):  # reading says why
            cells = find_table(source, ReadingLog(), **layout).cells
            if parts := long_columns(cells, _meant(entries, ["long"]).get("long")):
                return Columns(names, list(widened(cells, parts, ReadingLog()).columns))
    return Columns(names, names)
