"""Explorers of a Stan program's blocks, and of the long form of its data."""

from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as W
import numpy as np
import pandas as pd

from ..data.reading import as_responses
from ..display import as_html
from ..engine.program import Program, library
from ..engine.source import BLOCKS
from .explorer import WHOLE_LABEL, Explorer, slider

_WHEN = {
    "functions": "defines functions. It runs nothing until another block calls one.",
    "data": "is read once, before sampling. Its bounds check the data.",
    "transformed data": "runs once, just after the data are read.",
    "parameters": "declares what is sampled. Its bounds limit the prior.",
    "transformed parameters": "runs at every step of the sampler. Its variables are saved.",
    "model": "runs at every step of the sampler, and adds up the log density. Nothing in it is "
    "saved.",
    "generated quantities": "runs once for each draw. It is saved, and cannot alter the posterior.",
}
_MARK = "background: #F0E442; color: black"


def _side_by_side(*pieces: str) -> str:
    style = "display: flex; flex-wrap: wrap; gap: 24px; align-items: flex-start; line-height: 1.35"
    spaced = "<style>.stan-irt-view :is(td, th) { padding: 1px 9px; text-align: right }</style>"
    classes = "stan-irt-view tex2jax_ignore mathjax_ignore"
    return f'{spaced}<div class="{classes}" style="{style}">{"".join(pieces)}</div>'


def blocks(program: str | Path | Program | None = None) -> Explorer:
    """Pick a block of any Stan program, and see when it runs and what it declares.

    Parameters
    ----------
    program
        Stan text, a path or a `Program`. By default, an example.
    """
    given = Program.from_file(program) if isinstance(program, Path) else program
    made = Program(given) if isinstance(given, str) else given or library("textbook", "3pl")
    source, view = made.parsed, W.HTML()

    def draw(block: str) -> str:
        span, text = source.blocks.get(block), source.text
        start, end = (span.start, span.end) if span else (0, 0)
        marked = f'<mark style="{_MARK}">{escape(text[start:end])}</mark>'
        code = escape(text[:start]).lstrip("\n") + marked + escape(text[end:])
        rows = [(name, "function", "", "") for name in source.functions if block == "functions"]
        rows += [
            (name, d.kind, " x ".join(d.sizes), d.constraints)
            for name, d in source.declared(block).items()
        ]
        table = pd.DataFrame(rows, columns=["name", "type", "size", "bounds"]).set_index("name")
        declared = as_html([table.rename_axis(None) if rows else "No variables."], None)
        view.value = (
            _side_by_side(declared) + f'<pre style="margin: 8px 0; line-height: 1.3">{code}</pre>'
        )
        return f"The {block} block {_WHEN[block]}" + ("" if span else " This program has none.")

    first = "parameters" if "parameters" in source.blocks else next(iter(source.blocks))
    choice = W.ToggleButtons(
        options=BLOCKS,
        value=first,
        description="block",
        style={"button_width": "auto"} | WHOLE_LABEL,
    )
    explorer = Explorer(draw, view, {"block": choice})
    explorer.children = (choice, explorer.caption, view, explorer.error)  # a program can be long
    return explorer


def _grid(head: list[Any], body: list[list[Any]], marked: np.ndarray) -> str:
    rows = ["".join(f"<th>{escape(str(name))}</th>" for name in head)]
    for cells, marks in zip(body, marked, strict=True):
        each = zip(cells, marks, strict=True)
        rows.append(
            "".join(f'<td style="{_MARK * bool(m)}">{escape(str(x))}</td>' for x, m in each)
        )
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def wide_to_long(data: Any = None) -> Explorer:
    """Follow one response from the table to the long form. Shows up to 4 people and 3 items.

    Parameters
    ----------
    data
        Responses, a DataFrame, an array or a file. By default, an example.
    """
    example = [[1, 0, 1], [0, None, 1], [1, 1, 1], [None, 0, 0]]
    whole = as_responses(example if data is None else data)
    shown, view = whole.select(list(whole.table.columns[:3]), persons=4), W.HTML()
    table, long = shown.table, shown.long()

    def draw(n: int, order: str) -> str:
        rows = long.sort_values(order, kind="stable").to_numpy()
        person, item = rows[n - 1, :2].astype(int)
        cells = [
            [p, *("" if np.isnan(y) else f"{y:g}" for y in ys)]
            for p, ys in enumerate(table.to_numpy(), 1)
        ]
        here = np.zeros((len(table), table.shape[1] + 1), bool)
        here[person - 1, item] = True
        numbered = [[k, *(f"{x:g}" for x in one)] for k, one in enumerate(rows, 1)]
        this = np.arange(len(rows))[:, None] + np.zeros(4) == n - 1
        view.value = _side_by_side(
            _grid(["person", *table.columns], cells, here),
            _grid(["n", *long.columns], numbered, this),
        )
        return (
            f"person[{n}] = {person}, item[{n}] = {item} and y[{n}] = {rows[n - 1, 2]:g}. The "
            f"table has {table.size} cells, and N = {len(rows)}: a missing answer has no row."
        )

    orders = {"row by row": "person", "column by column": "item"}
    controls = {
        "n": slider("response, n", 1, 1, len(long), 1),
        "order": W.Dropdown(options=orders, description="stack", style=WHOLE_LABEL),
    }
    return Explorer(draw, view, controls)
