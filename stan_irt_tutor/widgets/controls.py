"""Controls that show a value which is kept elsewhere."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as W

from ..data.sheets import Upload
from ..display import as_html


def offer(control: W.Widget, choices: Mapping[str, Any], chosen: Any) -> None:
    """Set a list's labelled choices and its selection, in one message to the browser."""
    with control.hold_sync():
        if control.options != (options := tuple(choices.items())):
            control.options = options
        control.value = chosen


def set_visible(widget: W.Widget, visible: object) -> None:
    widget.layout.display = None if visible else "none"


class FilePicker(W.HBox):
    """An upload button, the file's name and a button to remove it.

    It calls `picked` with each new file, and with None to have it removed.
    """

    def __init__(self, what: str, picked: Callable[[Upload | None], None]) -> None:
        self.button = W.FileUpload(description=f"Upload {what}", layout={"width": "auto"})
        self.name = W.HTML()
        self.remove = W.Button(description="Remove", layout={"width": "auto"})
        super().__init__([self.button, self.name, self.remove], layout={"flex_flow": "row wrap"})

        def uploaded(change: Any) -> None:
            for file in change.new:
                picked(Upload(file["name"], bytes(file["content"])))

        self.button.observe(uploaded, "value")
        self.remove.on_click(lambda _: picked(None))

    def show(self, file: Upload | None, remark: str = "") -> None:
        self.name.value = as_html([file.name + remark], tag="span") if file else ""
        set_visible(self.remove, file)
        if not file:
            self.button.value = ()
