"""The workbench's first step: choose data, and settle any question about reading them."""

import re
from collections.abc import Callable
from math import isnan
from typing import Any

import ipywidgets as W

from ..data.datasets import DATASETS, load_dataset
from ..data.reading import read_responses
from ..data.responses import Responses
from ..data.sheets import Upload
from ..data.values import value_of
from ..errors import InputError
from .explorer import WHOLE_LABEL, row

_LOOK = {"style": {"description_width": "80px"}, "layout": {"width": "260px"}}


class FilePicker(W.FileUpload):
    def __init__(self, description: str) -> None:
        super().__init__(description=description, layout={"width": "auto"})

    @property
    def file(self) -> Upload | None:
        return (
            Upload(self.value[0]["name"], bytes(self.value[0]["content"])) if self.value else None
        )


def as_python(function: str, *arguments: str, **options: Any) -> str:
    """A call as the user would type it, with an upload standing for the file of its name."""
    named = [f"{k}={v.name if isinstance(v, Upload) else v!r}" for k, v in options.items()]
    return f"tutor.{function}({', '.join([*arguments, *named])})"


def _names(text: str) -> list[str]:
    return [name for part in re.split(r"[,;]", text) if (name := part.strip(" '\"[]"))]


def _typed(text: str) -> Any:
    value = value_of(text)
    if isinstance(value, str) or isnan(value):
        return text
    return int(value) if value.is_integer() else value


def _pairs(text: str) -> dict[Any, Any]:
    pairs = [
        [side.strip(" '\"") for side in re.split("[:=]", part)] for part in _names(text.strip("{}"))
    ]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"recode is {text!r}. Write each change as old: new, as in 1: 0, 2: 1.")
    return {_typed(old): _typed(new) for old, new in pairs}


# Each box is named after the option of read_responses that the error messages mention.
_BOXES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "missing": ("-9, 99", lambda text: [_typed(code) for code in _names(text)]),
    "recode": ("1: 0, 2: 1", _pairs),
    "key": ("B, D, A, C", str.strip),
    "drop": ("total, gender", _names),
    "accept": ("q3", _names),
    "reverse": ("q3, q7", _names),
    "id_column": ("student", lambda text: False if text.lower() == "false" else text),
    "sheet": ("Sheet1", str.strip),
    "encoding": ("cp1251", str.strip),
}
_LISTS: dict[str, dict[str, Any]] = {
    "blank": {"missing": None, "wrong": "wrong"},
    "scores": {"auto": None, "binary": "binary", "continuous": "continuous"},
    "header": {"auto": None, "True": True, "False": False},
    "transpose": {"False": None, "True": True},
    "decimal": {"auto": None, ".": ".", ",": ","},
}


class ReadingForm(W.VBox):
    """Calls `changed` whenever `read` would give something new."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.changed, self.busy = changed, False
        self.upload, self.key_file = FilePicker("Upload responses"), FilePicker("Upload a key")
        examples = {"": None} | {name: name for name in DATASETS}
        self.example = W.Dropdown(options=examples, description="or an example", style=WHOLE_LABEL)
        self.options = {
            name: W.Text(
                description=name, placeholder=f"e.g. {hint}", continuous_update=False, **_LOOK
            )
            for name, (hint, _) in _BOXES.items()
        } | {
            name: W.Dropdown(options=choices, description=name, **_LOOK)
            for name, choices in _LISTS.items()
        }
        self.more = W.Accordion(
            [row(*self.options.values(), self.key_file)], titles=["Reading options"]
        )
        super().__init__([row(self.upload, self.example), self.more])
        for control in (self.upload, self.example, self.key_file, *self.options.values()):
            control.observe(self._changed, "value")

    def _changed(self, change: Any) -> None:
        if self.busy:
            return
        if change.owner in (self.upload, self.example):
            self.busy = True  # while clearing one file's answers, which must not reach the next
            self.key_file.value = ()
            if change.owner is self.upload:
                self.example.index = 0
            else:
                self.upload.value = ()
            for name in _BOXES:
                self.options[name].value = ""
            for name in _LISTS:
                self.options[name].index = 0
            self.busy = False
        self.changed()

    def read(self) -> tuple[Responses, str] | None:
        """The data and the Python that reads them, or None if none are chosen yet."""
        given = {name: control.value for name, control in self.options.items()}
        options: dict[str, Any] = {
            name: _BOXES[name][1](value.strip()) if name in _BOXES else value
            for name, value in given.items()
            if value is not None and value != ""
        } | ({"key": self.key_file.file} if self.key_file.file else {})
        if file := self.upload.file:
            code = as_python("read_responses", repr(file.name), **options)
            return read_responses(file, **options), code
        if not self.example.value:
            return None
        data = load_dataset(self.example.value)
        code = as_python("load_dataset", repr(self.example.value))
        if not options:
            return data, code
        return read_responses(data, **options), as_python("read_responses", code, **options)
