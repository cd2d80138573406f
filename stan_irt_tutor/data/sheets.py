"""Stage 1 of reading: a file becomes a grid of text cells, whatever they mean."""

import csv
import io
import re
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..files import PathLike, existing_file
from .limits import MAX_BYTES as MAX_BYTES
from .limits import MAX_COLUMNS, NO_LIMIT, ItemLimit, check_bytes
from .limits import check_size as check_size
from .reading_log import ReadingLog
from .values import cell_text, each_distinct, is_text
from .vocabulary import ITEM, KEY, words

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods are zip files; then .xls
_SPSS_STARTS = (b"$FL2", b"$FL3")
# A longer list makes more mistakes, because a few headings are little to go on.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "big5", "cp932"]
# Answers run together at the end of a line, perhaps in blocks.
_STRING = re.compile(r"(?<=\S) +([01A-F.]{4,}+(?: [01A-F.]++){0,250}+) *\r?$", re.MULTILINE)
# A key has names and answers, and perhaps marks, for each item.
KEY_WIDTH = 3
# A workbook's XML spends about this much on a cell.
BYTES_A_CELL = 50
# This much of a sheet holds its first rows, however wide, and takes a moment to read.
FIRST_BYTES = 8_000_000
_SHEET_PART = re.compile(r"xl/worksheets/[^/]*\.xml|content\.xml")
_SHEET_ENDS = {
    b"</row>": b"</sheetData></worksheet>",
    b"</table:table-row>": b"</table:table></office:spreadsheet></office:body>"
    b"</office:document-content>",
}


@dataclass(frozen=True)
class Upload:
    """A file that exists only in memory."""

    name: str
    content: bytes


type File = PathLike | Upload


@dataclass(frozen=True)
class Sheet:
    """Trimmed cells without blank rows or columns, labelled by their numbers from 1."""

    name: str
    cells: pd.DataFrame
    empty_lines: tuple[int, ...] = ()  # of a text file: not even a separator
    header: bool | None = None  # where the format says
    key: "Sheet | None" = None  # another sheet of the workbook


def read_sheet(
    file: File,
    log: ReadingLog,
    encoding: str | None = None,
    sheet: str | int | None = None,
    limit: ItemLimit = NO_LIMIT,
) -> Sheet:
    """The cells of a file, whose kind is told from its content and not from its name."""
    name, content = _content(file)
    if content.startswith(_WORKBOOK_STARTS):
        found = _workbook_sheet(name, content, sheet, limit, log)
    elif content.startswith(_SPSS_STARTS):
        found = _spss_sheet(name, content, limit, log)
    else:
        found = _text_sheet(name, _decoded(name, content, encoding, log), limit)
    if found.cells.empty:
        raise InputError(f"{name} is empty.")
    return found


def _content(file: File) -> tuple[str, bytes]:
    if isinstance(file, Upload):
        check_bytes(file.name, len(file.content))
        return file.name, file.content
    path = existing_file(file)
    try:
        check_bytes(path.name, path.stat().st_size)
        return path.name, path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot open {path.name} ({error.strerror}). If Excel or another program has it "
            "open, close it there. Otherwise check that you are allowed to read it."
        ) from None


def _grid(name: str, rows: list[list[Any]]) -> pd.DataFrame:
    width = max(map(len, rows), default=0)
    check_size(name, len(rows) * width)
    padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    texts = each_distinct(np.array(padded, object).reshape(len(rows), width), cell_text, "")
    cells = pd.DataFrame(texts, range(1, len(rows) + 1), range(1, width + 1), dtype=object)
    filled = texts.astype(bool)
    return cells.loc[filled.any(axis=1), filled.any(axis=0)]


# Text


def _decoded(name: str, content: bytes, encoding: str | None, log: ReadingLog) -> str:
    import chardet

    # Lines of plain digits are alike in these encodings, and would drown the few that differ.
    telling = b"\n".join(line for line in content.splitlines() if not line.isascii())
    used = encoding or chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = content.decode(used or "utf-8")
    except (LookupError, UnicodeError) as error:
        problem = f"as {used} ({error})" if encoding else "in an encoding that we recognise"
        raise _not_text(name, problem) from None
    if "\0" in text:
        raise _not_text(name, "in an encoding that we recognise")
    if not encoding and used and not used.lower().startswith("utf"):
        examples = re.findall(r"[A-Za-z]*[^\0-\x7f]+\w*", telling[:2000].decode(used, "ignore"))
        log.remark(
            f"Read as {used} text, which gives {listed(examples[:3])}. If that looks wrong, pass "
            'encoding="cp1252" (Western), "gb18030" or "big5" (Chinese), "cp932" (Japanese) or '
            "another."
        )
    return text.lstrip("\ufeff")


def _not_text(name: str, problem: str) -> InputError:
    return InputError(
        f"{name} is not text {problem}. Save it as CSV UTF-8 or as .xlsx, or name its encoding, "
        'as in encoding="cp1251" or encoding="utf-16-le".'
    )


def _text_sheet(name: str, text: str, limit: ItemLimit) -> Sheet:
    if re.match(r"\s*<(!doctype|html|table|\?xml)", text, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML. Open it in Excel, and save it as .xlsx.")
    delimiter = _delimiter(text)
    if delimiter == " " and _has_spaced_strings(text):
        text = _STRING.sub(lambda found: "\t" + found[1].replace(" ", ""), text)
        delimiter = "\t"
    check_size(name, text.count(delimiter) + max(text.count("\n"), text.count("\r")))
    lines = io.StringIO(text + "\n", newline=None)
    rows: list[list[str]] = []
    try:
        limit.check(name, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        lines.seek(0)
        rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell of over 100 kB
        raise _open_quote(name, len(rows) + 1) from None
    if '"' in text:
        _check_quotes(name, rows, delimiter)
    empty = tuple(number for number, row in enumerate(rows, 1) if not row)
    return Sheet(name, _grid(name, rows), empty)


def _delimiter(text: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "q", text[:200_000])
    lines = [line for line in unquoted.splitlines()[:200] if line.strip()]
    # Commas come after tabs and semicolons, because in such files they are decimal marks.
    common = (d for d in "\t;,| " if sum(d in line for line in lines) > len(lines) / 2)
    return next(common, ",")


def _has_spaced_strings(text: str) -> bool:
    """Whether lines end in strings of answers, with spaces inside the names or the strings."""
    lines = text[:20_000].splitlines()[:100]
    strings = [found[1] for line in lines if (found := _STRING.search(line))]
    are_strings = sum("." not in string for string in strings) > len(lines) / 2  # not decimals
    return are_strings and any(len(line.split()) > 2 for line in lines)


def _check_quotes(name: str, rows: list[list[str]], delimiter: str) -> None:
    """Refuse a cell that has swallowed rows. A comment may have line breaks of its own."""
    width = max(Counter(len(row) for row in rows if row).most_common(1)[0][0], len(rows[0]))
    for number, row in enumerate(rows, 1):
        if "\n" in (whole := delimiter.join(row)):
            counts = [line.count(delimiter) + 1 for line in whole.split("\n") if line]
            cut_short = len(row) < width <= max(counts, default=0)
            if cut_short or (len(counts) > 1 and min(counts) >= width):
                raise _open_quote(name, number)


def _open_quote(name: str, row: int) -> InputError:
    return InputError(
        f'{name}, row {row}: a quote (") is opened and not closed, so what follows it would '
        "become one cell. Close the quote or delete it."
    )


# Workbooks


def _workbook_sheet(
    name: str, content: bytes, wanted: str | int | None, limit: ItemLimit, log: ReadingLog
) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def load(page: Any) -> Sheet:
        rows = page.to_python(skip_empty_area=False, preserve_errors=True)
        cells = [[getattr(cell, "value", cell) for cell in row] for row in rows]
        return Sheet(page.name, _grid(name, cells))

    try:
        if start := _start_of_workbook(name, content):
            with suppress(CalamineError):  # cut in a bad place, which says nothing of the whole
                _worksheets(name, CalamineWorkbook.from_filelike(start), wanted, limit)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {page.name: load(page) for page in _worksheets(name, book, wanted, limit)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {name} as a workbook ({error}). Save it again, without any stray cells "
            "far outside the table."
        ) from None

    titles = list(sheets)
    keys = [sheet for sheet in sheets.values() if _is_key(sheet)]
    if wanted is None:
        hidden = [s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible]
        title = min(
            titles, key=lambda title: _drawbacks(sheets[title], title in hidden), default=""
        )
    else:
        title = dict(enumerate(titles)).get(wanted, "") if isinstance(wanted, int) else wanted
    if title not in sheets:
        raise InputError(f"{name} has no sheet={wanted!r}. Its sheets are {listed(titles)}.")
    if wanted is None and sum(not sheet.cells.empty for sheet in sheets.values()) > 1:
        log.remark(f"Read the sheet {title!r} of {listed(titles)}. sheet= picks another.")
    elif len(titles) > 1:
        log.tell(f"Read the sheet {title!r}.")
    return replace(sheets[title], name=name, key=next((k for k in keys if k.name != title), None))


def _drawbacks(sheet: Sheet, hidden: bool) -> tuple[bool, ...]:
    """Reasons that a sheet is not the one with the responses, the gravest first."""
    return sheet.cells.empty, _is_key(sheet), _is_cover(sheet.cells), hidden


def _is_cover(cells: pd.DataFrame) -> bool:
    """Responses have several rows, and two columns of numbers or of answers that recur."""

    def has_answers(column: pd.Series) -> bool:
        filled = column[column != ""]
        answers = int((filled.duplicated(keep=False) | ~filled.map(is_text).astype(bool)).sum())
        return answers >= max(2, len(filled) / 2)

    columns = sum(has_answers(column) for _, column in cells.iloc[:100, :100].items())
    return columns < 2 or len(cells) <= KEY_WIDTH


def _is_key(sheet: Sheet) -> bool:
    if sheet.cells.empty:
        return False
    corner = sheet.cells.iloc[:KEY_WIDTH, :KEY_WIDTH].to_numpy().ravel()
    headings = corner if min(sheet.cells.shape) <= KEY_WIDTH else []
    is_listing = sheet.cells.shape[1] == 2 and ITEM.fullmatch(words(corner[0]))
    if is_listing and words(corner[1]) in ("answer", "answers"):
        return True
    return any(KEY.fullmatch(words(text)) for text in (sheet.name, *headings))


def _start_of_workbook(name: str, content: bytes) -> IO[bytes] | None:
    """A large .xlsx or .ods with only its first rows, from which it can be refused quickly."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return None
    book = zipfile.ZipFile(io.BytesIO(content))
    size = sum(part.file_size for part in book.infolist())
    check_size(name, size // BYTES_A_CELL)
    if size <= FIRST_BYTES:
        return None
    with zipfile.ZipFile(start := io.BytesIO(), "w") as copy:
        for part in book.namelist():
            with book.open(part) as xml:
                is_sheet = _SHEET_PART.fullmatch(part)
                copy.writestr(part, _first_rows(name, xml) if is_sheet else xml.read())
    start.seek(0)
    return start


def _first_rows(name: str, sheet: IO[bytes]) -> bytes:
    """The start of a sheet's XML, closed after its last whole row."""
    xml = sheet.read(FIRST_BYTES)
    if corner := re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', xml):
        width = sum((c - 64) * 26**k for k, c in enumerate(reversed(corner[1])))
        check_size(name, width * int(corner[2]))
    for row_end, closing in _SHEET_ENDS.items():
        if len(xml) == FIRST_BYTES and row_end in xml:
            return xml[: xml.rindex(row_end)] + row_end + closing
    return xml


def _worksheets(name: str, book: Any, wanted: str | int | None, limit: ItemLimit) -> list[Any]:
    """The sheets with cells. The one that is wanted, or else the largest, must be within limits."""
    from python_calamine import SheetTypeEnum

    titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    pages = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    check_size(name, max((page.total_height * page.total_width for page in pages), default=0))
    if likely := [p for k, p in enumerate(pages) if p.height and wanted in (None, k, p.name)]:
        limit.check(name, max(likely, key=lambda page: page.height * page.width).iter_rows())
    return pages


# SPSS


def _spss_sheet(name: str, content: bytes, limit: ItemLimit, log: ReadingLog) -> Sheet:
    from pyreadstat import PyreadstatError, ReadstatError, read_sav

    try:
        _, about = read_sav(io.BytesIO(content), metadataonly=True, user_missing=True)
        check_size(name, (about.number_rows or 0) * len(about.column_names))
        first, _ = read_sav(io.BytesIO(content), row_limit=MAX_COLUMNS + 1 if limit.in_rows else 5)
        limit.check(name, [about.column_names, *first.to_numpy(dtype=object).tolist()])
        frame, _ = read_sav(io.BytesIO(content))
    except (PyreadstatError, ReadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as SPSS data ({error}). Save it again.") from None
    if about.missing_ranges:
        log.tell(f"Used the file's own missing codes for {listed(about.missing_ranges)}.")
    rows = [list(frame.columns), *frame.to_numpy(dtype=object).tolist()]
    return Sheet(name, _grid(name, rows), header=True)
