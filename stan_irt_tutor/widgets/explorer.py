"""What every explorer has: labelled controls, a view, a caption and a place for errors."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import ipywidgets as W

from ..display import as_html
from ..errors import InputError
from .canvas import Canvas

WHOLE_LABEL = {"description_width": "initial"}


def slider(label: str, value: float, low: float, high: float, step: float) -> W.Widget:
    kind = W.IntSlider if isinstance(step, int) else W.FloatSlider
    if not low <= value <= high:
        raise InputError(f"{label} must be from {low:g} to {high:g}, not {value!r}.")
    look = {"style": {"description_width": "130px"}, "layout": {"width": "390px"}}
    return kind(value, min=low, max=high, step=step, description=label, **look)


def row(*children: W.Widget) -> W.Box:
    return W.Box(children, layout={"flex_flow": "row wrap", "max_width": "820px"})


class ErrorArea(W.HTML):
    """JupyterLab sends a callback's exception to a log that learners never open."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            text = (
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
            style = "border-left: 4px solid #D55E00; padding-left: 10px; line-height: 1.4"
            self.value = f'<div role="alert" style="{style}">{as_html([text])}</div>'
        else:
            self.value = ""


class Explorer(W.VBox):
    """Calls `draw` with the controls' values whenever one changes. It returns the caption.

    Attributes
    ----------
    controls
        The controls by name. Setting one's `value` does what moving it does.
    view
        The picture, or a piece of HTML.
    """

    def __init__(
        self,
        draw: Callable[..., str],
        view: Canvas | W.HTML,
        controls: Mapping[str, W.Widget],
        arranged: W.Widget | None = None,
    ) -> None:
        self.draw, self.view, self.controls = draw, view, dict(controls)
        self.caption = W.HTML(layout={"max_width": "800px", "min_height": "3em"})
        self.error = ErrorArea()
        super().__init__([arranged or row(*controls.values()), view, self.caption, self.error])
        self._redraw()  # a fault in the first picture raises in the cell
        for control in controls.values():
            if control.has_trait("value"):
                control.observe(self.redraw, "value")

    def _redraw(self) -> None:
        values = {name: c.value for name, c in self.controls.items() if c.has_trait("value")}
        self.text = self.draw(**values)
        self.caption.value = f'<div style="line-height: 1.4">{as_html([self.text])}</div>'

    def redraw(self, _: object = None) -> None:
        with self.error.catching():
            self._redraw()

    def on(self, button: str, action: Callable[[], None]) -> None:
        """Have a button run `action`, and then redraw."""

        def clicked(_: object) -> None:
            with self.error.catching():
                action()
                self._redraw()

        self.controls[button].on_click(clicked)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The live widget, with a still for readers who have no kernel."""
        bundle = super()._repr_mimebundle_(**options) | {"text/plain": self.text}
        if isinstance(self.view, Canvas):
            return dict(bundle | {"image/png": b64encode(self.view.value).decode()})
        return dict(bundle | {"text/html": self.view.value + self.caption.value})
