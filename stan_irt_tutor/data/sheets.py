"""Turn a text or Excel file into a grid of text cells. Knows nothing of what they mean."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from ..errors import InputError, counted, listed
from ..files import PathLike

MAX_BYTES = 50_000_000
MAX_CELLS = 10_000_000
EXCEL = (".xlsx", ".xlsm", ".xls")
_ENCODINGS = ["utf_16", "cp1252", "gb18030", "cp932"]


@dataclass(frozen=True)
class Upload:
    """A file that exists only in memory."""

    name: str
    content: bytes


type File = PathLike | Upload


def check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has about {cells:,} cells, and the limit is {MAX_CELLS:,}. Analyse a random "
            "sample of the people, or delete stray cells far outside the table."
        )


def read_cells(
    file: File, notes: list[str], encoding: str | None = None, sheet: str | int | None = None
) -> pd.DataFrame:
    """The file's trimmed cells without blank rows or columns, labelled by their numbers from 1."""
    name, content = _content(file)
    if name.lower().endswith(EXCEL):
        rows = _excel_rows(name, content, sheet, notes)
    else:
        rows = _text_rows(name, _decoded(name, content, encoding, notes))
    width = max(map(len, rows), default=0)
    check_size(name, len(rows) * width)
    raw = np.array([row + [""] * (width - len(row)) for row in rows], object)
    raw = raw.reshape(len(rows), width)
    codes, distinct = pd.factorize(raw.ravel())
    texts = np.array([*map(cell_text, distinct), ""], dtype=object)[codes].reshape(raw.shape)
    cells = pd.DataFrame(texts, range(1, len(raw) + 1), range(1, raw.shape[1] + 1), dtype=object)
    filled = texts != ""
    if not filled.any():
        raise InputError(f"{name} is empty.")
    used = np.flatnonzero(filled.any(axis=1))
    if skipped := int(used[-1] - used[0]) + 1 - len(used):
        notes.append(f"Skipped {counted(skipped, 'blank row')}.")
    return cells.loc[filled.any(axis=1), filled.any(axis=0)]


def cell_text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if whole else str(value)).strip().strip("\ufeff\u200b\x1a").strip()


def _content(file: File) -> tuple[str, bytes]:
    if isinstance(file, Upload):
        name, size = file.name, len(file.content)
    elif (path := Path(file).expanduser()).is_file():
        name, size = path.name, path.stat().st_size
    else:
        raise InputError(f"There is no file {str(file)!r}. Check the name and the working folder.")
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. Analyse "
            "a random sample of the people."
        )
    return name, file.content if isinstance(file, Upload) else path.read_bytes()


def _decoded(name: str, content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {name} with encoding={encoding!r}: {error}.") from None
    with suppress(UnicodeError):  # valid UTF-8 is never left to a guess
        if "\0" not in (text := content.decode()):
            return text
    best = from_bytes(content, cp_isolation=_ENCODINGS).best()
    if best is None or "\0" in str(best):
        raise InputError(
            f"{name} is not text in an encoding that we recognise. Save it as CSV UTF-8 or as "
            ".xlsx, or name its encoding with encoding=."
        )
    notes.append(f"Read as {best.encoding} text. If names look wrong, set encoding=.")
    return str(best)


def _text_rows(name: str, text: str) -> list[list[str]]:
    text = text.lstrip("\ufeff")
    unquoted = re.sub(r'"[^"]*"', "q", text[:200_000])
    lines = [line for line in unquoted.splitlines()[:200] if line.strip()]
    # Commas come after tabs and semicolons, because in such files they are decimal marks.
    common = (d for d in "\t;,| " if sum(d in line for line in lines) > len(lines) / 2)
    delimiter = next(common, ",")
    check_size(name, text.count(delimiter) + max(text.count("\n"), text.count("\r")))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return list(reader)
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. Is a quote open?") from None


def _excel_rows(name: str, content: bytes, sheet: str | int | None, notes: list[str]) -> list:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_workbook(name, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if sheet is None:
            sheet = next(
                (n for n in names if book.get_sheet_by_name(n, load_merged_cells=False).height),
                names[0],
            )
        elif isinstance(sheet, int) and 0 <= sheet < len(names):
            sheet = names[sheet]
        if sheet not in names:
            raise InputError(f"{name} has no sheet={sheet!r}. Its sheets are {listed(names)}.")
        rows = book.get_sheet_by_name(str(sheet), load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {name} as Excel ({error}). Save it again.") from None
    if len(names) > 1:
        notes.append(f"Read the sheet {sheet!r} of {listed(names)}. sheet= picks another.")
    return rows


def _check_workbook(name: str, book: zipfile.ZipFile) -> None:
    """Refuse a huge sheet from its stated size, before it is unpacked."""
    check_size(name, sum(part.file_size for part in book.infolist()) // 50)
    for part in book.namelist():
        if part.startswith("xl/worksheets/") and part.endswith(".xml"):
            with book.open(part) as xml:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', xml.read(4096))
            if corner:
                width = sum((c - 64) * 26**k for k, c in enumerate(reversed(corner[1])))
                check_size(name, width * int(corner[2]))
