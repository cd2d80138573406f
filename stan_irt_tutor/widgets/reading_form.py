"""The workbench's first step: choose data, and settle any question about reading them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as W

from ..data.datasets import DATASETS
from ..data.sheets import Upload
from .controls import FilePicker, offer, set_visible
from .explorer import WHOLE_LABEL, row
from .typed_options import BOXES
from .workbench_data import LONG_PARTS, Columns
from .workbench_state import State

type Edit = Callable[[State], State]

_LOOK = {"style": {"description_width": "80px"}, "layout": {"width": "260px"}}
_WIDE = _LOOK | {"layout": {"width": "392px"}}  # an export's headings are whole questions
# Several times the most items that can be read. A file with a column for each person may have
# 50,000, and a browser would have to draw them all in each of nine lists.
MOST_LISTED = 5000
_HINT = "In these lists, Ctrl-click (⌘-click on a Mac) adds a column or takes it off again."
# Each control is named after the option of read_responses that the error messages mention.
# The choice "" leaves the option out.
_CHOICES: dict[str, dict[str, Any]] = {
    "blank": {"missing": "", "wrong": "wrong"},
    "scores": {"auto": "", "binary": "binary", "continuous": "continuous"},
    "header": {"auto": "", "True": True, "False": False},
    "transpose": {"False": "", "True": True},
    "decimal": {"auto": "", ".": ".", ",": ","},
    "long": {"auto": "", "choose the columns": True, "False": False},
}
_ONE_COLUMN = ("id_column", "counts")
_SEVERAL_COLUMNS = ("items", "drop", "reverse", "accept")


def _labelled(names: list[str], chosen: tuple[str, ...]) -> dict[str, str]:
    """Names as messages quote them. A chosen one stays listed, to be undone, if its column goes."""
    return {repr(name): name for name in (*names[:MOST_LISTED], *chosen)}


class ReadingForm(W.VBox):
    """Keeps nothing: it sends each of the user's edits to `change`, and shows the state it gets."""

    def __init__(self, change: Callable[[Edit], None]) -> None:
        self.upload = FilePicker("responses", lambda file: change(lambda s: s.with_source(file)))
        self.key_file = FilePicker("a key", lambda key: change(lambda s: replace(s, key_file=key)))
        examples = ["", *DATASETS]
        self.example = W.Dropdown(options=examples, description="or an example", style=WHOLE_LABEL)
        self.example.observe(lambda to: change(lambda s: s.with_source(to.new or None)), "value")

        boxes = [
            W.Text(
                description=name,
                placeholder=f"e.g. {box.example}",
                continuous_update=False,
                **_LOOK,
            )
            for name, box in BOXES.items()
        ]
        menus = [
            W.Dropdown(options=_CHOICES.get(name, ()), description=name, **_LOOK)
            for name in (*_ONE_COLUMN, *_CHOICES)
        ]
        parts = [W.SelectMultiple(description=name, **_LOOK) for name in LONG_PARTS]
        lists = [W.SelectMultiple(description=name, **_WIDE) for name in _SEVERAL_COLUMNS]
        self.options = {c.description: c for c in (*boxes, *menus, *parts, *lists)}
        for control in self.options.values():
            control.observe(
                lambda to: change(lambda s: s.with_entry(to.owner.description, to.new)), "value"
            )

        self.hint, self.long_parts = W.Label(), row(*parts)
        panel = W.VBox([row(*boxes, *menus), self.hint, self.long_parts, row(*lists)])
        self.more = W.Accordion([panel], titles=["Reading options"])
        super().__init__([row(self.upload, self.example), self.key_file, self.more])

    def show(self, state: State, columns: Columns) -> None:
        entries = dict(state.entries)
        self.upload.show(state.source if isinstance(state.source, Upload) else None)
        self.example.value = state.source if isinstance(state.source, str) else ""
        self.key_file.show(state.key_file)
        for name in (*BOXES, *_CHOICES):
            self.options[name].value = entries.get(name, "")
        for name in _ONE_COLUMN:
            chosen = entries.get(name, "")
            names = _labelled(columns.by_person, (chosen,) if chosen else ())
            offer(self.options[name], {"auto": "", "False": False} | names, chosen)
        for name in (*LONG_PARTS, *_SEVERAL_COLUMNS):
            chosen = entries.get(name, ())
            among = columns.in_file if name in LONG_PARTS else columns.by_person
            offer(self.options[name], _labelled(among, chosen), chosen)
        set_visible(self.long_parts, entries.get("long"))
        is_cut = max(len(columns.in_file), len(columns.by_person)) > MOST_LISTED
        self.hint.value = _HINT + (f" They hold the first {MOST_LISTED:,}." if is_cut else "")
