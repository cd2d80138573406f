"""A figure in an Image widget, on which only the moving parts are drawn again."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import ipywidgets as W
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from traitlets import Unicode

from ..plots.style import panels


class Canvas(W.Image):
    """Set up `axes` with labels and limits, and then plot on them inside `frame()`."""

    description = Unicode().tag(sync=True)  # without one, a tooltip breaks the browser's view

    def __init__(self, description: str, columns: int = 2, rows: int = 1, **size: Any) -> None:
        self.figure, self.axes = panels(columns, rows, **size)
        self._agg: Any = FigureCanvasAgg(self.figure)
        self._background = None
        width, _ = self._agg.get_width_height()
        shape = {"width": f"{width}px", "max_width": "100%"}
        super().__init__(format="png", tooltip=description, layout=shape)

    def key(self, axes: Axes, entries: dict[str, dict[str, Any]], **place: Any) -> None:
        """A legend for lines that are yet to be drawn, from their labels and styles."""
        handles = [axes.plot([], [], **style)[0] for style in entries.values()]
        axes.legend(handles, entries, frameon=False, fontsize=9, **place)

    def refresh(self) -> None:
        """Call this after changing labels or limits."""
        self._background = None

    @contextmanager
    def frame(self) -> Iterator[list[Axes]]:
        """Whatever is plotted in this block makes the next picture, and is then removed."""
        if self._background is None:
            for axes in self.axes:
                axes.set_autoscale_on(False)
            self._agg.draw()
            self.figure.set_layout_engine("none")  # so that the axes never shift
            self._background = self._agg.copy_from_bbox(self.figure.bbox)
        before = {artist for axes in self.axes for artist in axes.get_children()}

        def added() -> list[Any]:
            return [a for axes in self.axes for a in axes.get_children() if a not in before]

        try:
            yield self.axes
            self._agg.restore_region(self._background)
            for artist in sorted(added(), key=lambda artist: artist.zorder):
                self.figure.draw_artist(artist)
        finally:
            for artist in added():
                artist.remove()
        png, picture = BytesIO(), Image.fromarray(np.asarray(self._agg.buffer_rgba()))
        picture.convert("RGB").save(png, "png", compress_level=1)
        self.value = png.getvalue()
