"""The cells of an .xlsx workbook, within limits on its size."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import fromstring

from coverset.errors import DataError
from coverset.files import source

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
#: A formula's cell, its other attributes and its stored value.
_FORMULA = re.compile(rb'<c r="(\w+)"([^>]*)><f(?:[^<>]*/>|[^<]*</f>)\s*(?:<v>([^<]*))?')
_SIGNED = re.compile(r'[<>≤≥]|[0#]["\\ ]*\+')


def sheets_of(raw: bytes, sheet: str | None) -> dict[str, list[list[str]]]:
    """The rows of the worksheet named `sheet`, or else of every visible one."""
    import python_calamine as calamine

    with _readable():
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
            found[name] = [[source.cell_text(getattr(c, "value", c)) for c in row] for row in rows]
        return found


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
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
    if unpacked > source.MAX_UNPACKED:
        raise DataError(
            f"The workbook unpacks to {unpacked // 10**6:,} MB, over the limit of "
            f"{source.MAX_UNPACKED // 10**6:,} MB. Save the sheet with the data as CSV."
        )
    for member in archive.namelist():
        xml = archive.read(member) if member.endswith(".xml") else b""
        letters, rows = set(), 0
        for cell in _FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        columns = max(map(_column_number, letters), default=0)
        source.refuse_wide(columns)
        if rows * columns > source.MAX_CELLS:
            raise DataError(
                f"A sheet spans {rows:,} rows by {columns:,} columns, over the limit of "
                f"{source.MAX_CELLS:,} cells. Delete the stray cells far from the table."
            )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters)))


def refuse_misleading(raw: bytes, sheet: str) -> None:
    """Refuse a `sheet` whose stored values are not those that a spreadsheet program shows."""
    with _readable():
        archive = zipfile.ZipFile(io.BytesIO(raw))
        book = archive.read("xl/workbook.xml")
        xml = archive.read(_member(archive, book, sheet))
        styles = _signed_styles(archive)
    _refuse_uncomputed(book, xml)
    signed = rf'<c r="(\w+)"(?![^>]* t="s")[^>]* s="(?:{"|".join(styles)})"[^>]*(?<!/)><[fv]'
    if styles and (cell := re.search(signed.encode(), xml)):
        raise DataError(
            f"The number format of cell {cell[1].decode()} adds a sign that its value lacks. Type "
            "the sign into such cells, as in <0.5 or 500+, or save the sheet as CSV."
        )


def _signed_styles(archive: zipfile.ZipFile) -> list[str]:
    """The numbers of the cell styles that show ``<`` or ``>``, or ``+`` after the digits."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = fromstring(archive.read("xl/styles.xml"))
    signed = {
        one.get("numFmtId")
        for one in styles.iterfind("{*}numFmts/{*}numFmt")
        if _SIGNED.search(re.sub(r"\[.*?\]", "", one.get("formatCode", "")))
    }
    each = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [str(number) for number, style in each if style.get("numFmtId") in signed]


def _refuse_uncomputed(book: bytes, xml: bytes) -> None:
    """Refuse formulas that no spreadsheet program has computed.

    A library that writes formulas stores no value, or else 0 in all of them together with a
    request to compute them on loading.
    """
    formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
    empty = [place for place, kind, value in formulas if not value and b't="str"' not in kind]
    if re.search(rb'fullCalcOnLoad="(1|true)"', book) and {f[2] for f in formulas} <= {b"0", b""}:
        empty = [place for place, _, _ in formulas]
    if empty:
        raise DataError(
            f"Cell {empty[0].decode()} holds a formula with no computed value. Open the workbook "
            "in a spreadsheet program, recalculate it and save it."
        )


def _member(archive: zipfile.ZipFile, book: bytes, sheet: str) -> str:
    """The file of the archive that holds a sheet."""
    entry = next(e for e in fromstring(book).iterfind(".//{*}sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
