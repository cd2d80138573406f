"""The look that every plot shares, and safe handling of users' text."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from html import escape
from io import BytesIO
from typing import Any, cast

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from ..errors import InputError

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#999999", "#222222"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK)
ABILITY = "ability, \u03b8"


class Picture(Figure):
    """A figure that shows itself in a notebook, though pyplot never hears of it."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def as_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def as_image(figure: Figure, description: str) -> str:
    """An HTML image that needs no other file."""
    source = f"data:image/png;base64,{b64encode(as_png(figure)).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def panels(
    columns: int = 1,
    rows: int = 1,
    height: float = 3.2,
    width: float = 8.0,
    ax: Axes | None = None,
    sharey: bool = False,
    **grid: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes in reading order. They start with any `ax`, and share its space."""
    if ax is None:
        ax = Picture(figsize=(width, height), dpi=100, layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax= takes one matplotlib Axes, not a {type(ax).__name__}.")
    axes = [ax]
    if rows * columns > 1:
        if (space := ax.get_subplotspec()) is None:
            raise InputError("This plot has several panels, so ax= must come from subplots().")
        divided = space.subgridspec(rows, columns, **grid)
        first, *cells = (divided[place] for place in range(rows * columns))
        ax.set_subplotspec(first)
        axes += [ax.figure.add_subplot(cell, sharey=ax if sharey else None) for cell in cells]
    for place, one in enumerate(axes):
        one.spines[["top", "right"]].set_visible(False)
        one.set_prop_cycle(color=COLOURS)
        one.tick_params(labelleft=not (sharey and place % columns))
    return cast(Figure, ax.get_figure(root=True)), axes


def legend_above(axes: Axes, columns: int = 2, **style: Any) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, frameon=False, **style)


def plain(texts: Iterable[object]) -> dict[str, Any]:
    """Text properties under which these texts draw as typed, in any script we have a font for."""
    rare = {character for text in texts for character in str(text) if ord(character) > 0x24F}
    families = dict.fromkeys(["DejaVu Sans", *filter(None, map(_family_with, sorted(rare)))])
    return {"parse_math": False, "fontfamily": list(families)}


def short(name: object, most: int = 24) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= most else text[: most - 1] + "\u2026"


def name_ticks(axis: Axis, names: Iterable[object], most: int = 60, **style: Any) -> None:
    """Put users' names at 0, 1, 2, ... along an axis, skipping some if there are too many."""
    labels = [short(name) for name in names]
    step = -(-len(labels) // most)
    axis.set_ticks(range(0, len(labels), step), labels[::step], **plain(labels), **style)


@cache
def _fonts() -> list[tuple[str, FT2Font]]:
    # matplotlib's own list is cached on disk, and misses fonts installed since.
    paths = sorted(
        font_manager.findSystemFonts(), key=lambda p: ("Regular" not in p, "Sans" not in p, p)
    )
    fonts = []
    for path in [font_manager.findfont("DejaVu Sans"), *paths]:
        try:
            fonts.append((path, FT2Font(path)))
        except OSError, RuntimeError:
            continue  # not a font that matplotlib can draw with
    return [(path, font) for path, font in fonts if font.scalable]


@cache
def _family_with(character: str) -> str | None:
    for path, font in _fonts():
        if font.get_char_index(ord(character)):
            if font.family_name not in font_manager.fontManager.get_font_names():
                font_manager.fontManager.addfont(path)
            return font.family_name
    return None
