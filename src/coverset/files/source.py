"""A file's bytes, and from them its text or the cells of its worksheet."""

import io
import os
import re
import sys
import zipfile
from typing import IO, Any, TypeAlias

from bs4 import UnicodeDammit

from coverset.errors import DataError

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

MAX_BYTES = 500_000_000
MAX_UNPACKED = 1_000_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?!\s*<v>[^<])')


class Stored(str):
    """A worksheet cell that holds a number, so that its decimal mark is not in doubt."""


def name_of(source: Source) -> str:
    """What to call `source` in messages."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the file"))


def bytes_of(source: Source) -> bytes:
    """The content of a path, of ``"-"`` (standard input) or of a binary file."""
    too_large = DataError(f"The file is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    try:
        if source == "-":
            raw = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif isinstance(source, str | os.PathLike):
            if os.stat(source).st_size > MAX_BYTES:
                raise too_large
            with open(source, "rb") as file:
                raw = file.read(MAX_BYTES + 1)
        else:
            raw = source.read(MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"The file cannot be read: {error.strerror or error}.") from None
    if not isinstance(raw, bytes):
        raise DataError("The file is open as text: give its path, or open it with mode 'rb'.")
    if len(raw) > MAX_BYTES:
        raise too_large
    return raw


def is_workbook(raw: bytes) -> bool:
    """Whether `raw` starts as a zip archive or an old Office file does."""
    return raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def text_of(raw: bytes) -> str:
    """The text of a file."""
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def refuse_wide(columns: int) -> None:
    """Refuse a table past the limit on columns."""
    if columns > MAX_COLUMNS:
        raise DataError(
            f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Put one unit on each row, and delete the columns that are not needed."
        )


def sheets_of(raw: bytes, sheet: str | None) -> dict[str, list[list[str]]]:
    """The rows of the worksheet named `sheet`, or else of every visible one."""
    import python_calamine as calamine

    try:
        _refuse_oversized(zipfile.ZipFile(io.BytesIO(raw)))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if sheet is not None and sheet not in book.sheet_names:
            names = ", ".join(map(repr, book.sheet_names))
            raise DataError(f"There is no sheet {sheet!r}. The workbook has: {names}.")
        visible = calamine.SheetVisibleEnum.Visible
        chosen = (
            [sheet] if sheet else [s.name for s in book.sheets_metadata if s.visible == visible]
        )
        found = {}
        for name in chosen:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                False, preserve_errors=True
            )
            found[name] = [list(map(_cell_text, row)) for row in rows]
        return found
    except DataError:
        raise
    except Exception as error:  # zipfile, zlib and calamine share no base class
        raise DataError(
            f"This is not a readable .xlsx workbook ({error}). It may be damaged, protected by a "
            "password or in another format: save it again as .xlsx or CSV."
        ) from None


def _refuse_oversized(archive: zipfile.ZipFile) -> None:
    """Check sizes before parsing, as the parser fills the whole rectangle that the cells span."""
    archive.getinfo("xl/workbook.xml")
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED:
        raise DataError(
            f"The workbook unpacks to {unpacked // 10**6:,} MB, over the limit of "
            f"{MAX_UNPACKED // 10**6:,} MB. Save the sheet with the data as CSV."
        )
    for member in archive.namelist():
        xml = archive.read(member) if member.endswith(".xml") else b""
        letters, rows = set(), 0
        for cell in _FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        columns = max(map(_column_number, letters), default=0)
        refuse_wide(columns)
        if rows * columns > MAX_CELLS:
            raise DataError(
                f"A sheet spans {rows:,} rows by {columns:,} columns, over the limit of "
                f"{MAX_CELLS:,} cells. Delete the stray cells far from the table."
            )
        if formula := b"</f>" in xml and _UNCOMPUTED.search(xml):
            raise DataError(
                f"Cell {formula[1].decode()} holds a formula with no stored value. Open the "
                "workbook in a spreadsheet program and save it, so that it is computed."
            )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters)))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return Stored(repr(cell).removesuffix(".0"))
    return str(getattr(cell, "value", cell))
