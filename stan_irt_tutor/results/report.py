"""The frame of a report: one self-contained HTML page."""

from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from xarray import DataTree

from ..display import Part, as_html
from ..files import PathLike, checked_suffix, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
div { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 2px 9px; text-align: right; border-bottom: 1px solid #ddd }
img { max-width: 100%; display: block; margin: 1rem 0 }
"""


def write(path: PathLike, make_page: Callable[[], str]) -> Path:
    """The page is made only once the name is known to suit it."""
    checked_suffix(path, "A report is an HTML page, which a browser can print", (".html", ".htm"))
    return write_text(path, make_page())


def text(*parts: Part) -> str:
    return as_html(parts, max_rows=None)


def image(figure: "Figure", description: str) -> str:
    from ..plots.style import as_image

    return as_image(figure, description)


def folded(title: str, *parts: Part) -> str:
    return f"<details><summary>{escape(title)}</summary>{text(*parts)}</details>"


def sampling(idata: DataTree) -> str:
    """How a fit was sampled, in sentences for a paper's methods."""
    about, sizes = idata.attrs, idata["posterior"].sizes
    sampler = f"Stan's No-U-Turn sampler on the {about['engine']} engine"
    if "proposals" in idata.children:
        sampler = "Okamoto's Metropolis-within-Gibbs sampler"
    runs = about.get("runs", 1)
    joined = f" Each chain joins {runs} runs, each with its own warm-up." if runs > 1 else ""
    thinned = f", one in every {about['thin']}," if about["thin"] > 1 else ""
    return (
        f"We ran {sizes['chain']} chains of {sampler} with seed {about['seed']}, keeping "
        f"{sizes['draw']:,} draws from each{thinned} after {about['warmup']:,} of warm-up.{joined}"
    )


def page(title: str, sections: Mapping[str, list[str]]) -> str:
    body = "".join(f"<h2>{heading}</h2>{''.join(parts)}" for heading, parts in sections.items())
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>"
        f"<body><h1>{escape(title)}</h1>{body}</body></html>"
    )
