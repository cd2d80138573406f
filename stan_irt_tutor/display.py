"""How results show themselves, as HTML in a notebook and as text elsewhere."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from textwrap import fill

import pandas as pd

from .files import PathLike, checked_suffix, write_bytes, write_text
from .spreadsheets import as_csv, as_workbook

type Part = str | pd.DataFrame


def _number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.1f}"
    return f"{value:.3f}" if value == 0 or abs(value) >= 5e-4 else f"{value:.1e}"


def as_html(parts: Iterable[Part], max_rows: int | None = 40, tag: str = "p") -> str:
    """Paragraphs and tables, with every user's text escaped and kept from MathJax."""
    pieces = [
        f"<{tag}>{escape(part)}</{tag}>"
        if isinstance(part, str)
        else part.to_html(float_format=_number, na_rep="", border=0, max_rows=max_rows)
        for part in parts
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def as_text(parts: Iterable[Part]) -> str:
    return "\n".join(
        fill(part, 100)
        if isinstance(part, str)
        else part.to_string(float_format=_number, max_rows=40, line_width=120)
        for part in parts
    )


class Shown:
    """A result that displays as the paragraphs and tables from `parts`."""

    def parts(self) -> list[Part]:
        """The paragraphs and tables that it shows, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.parts())

    def _repr_html_(self) -> str:
        return as_html(self.parts())


class Table(pd.DataFrame):
    """A DataFrame that shows `attrs["caption"]` under itself, and can be saved for Excel."""

    @property
    def _constructor(self) -> type["Table"]:
        return type(self)

    def captioned(self, caption: str) -> "Table":
        """This table, with a line of text under it.

        Parameters
        ----------
        caption
            That text.
        """
        self.attrs["caption"] = caption
        return self

    def parts(self) -> list[Part]:
        return [self, *filter(None, [self.attrs.get("caption")])]

    def __repr__(self) -> str:
        return as_text(self.parts())

    def _repr_html_(self) -> str:
        return as_html(self.parts())

    def as_csv(self) -> str:
        """CSV with a byte-order mark, in which no name can turn into a formula or a date."""
        return as_csv(self)

    def save(self, path: PathLike) -> Path:
        """Write a `.csv` file or an `.xlsx` workbook, in which Excel keeps every name as text.

        Parameters
        ----------
        path
            A file name that ends in ".csv" or ".xlsx".
        """
        what = "A table is saved as .csv or .xlsx"
        if checked_suffix(path, what, (".csv", ".txt", ".xlsx")) == ".xlsx":
            return write_bytes(path, as_workbook(self, self.attrs.get("caption", "")))
        return write_text(path, self.as_csv())
