"""Text as rows of cells: which separator it uses, and the split itself."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from coverset.errors import DataError
from coverset.files import dates, words
from coverset.files.header import HEAD, Row, has_number
from coverset.files.numerals import numeral
from coverset.files.source import MAX_COLUMNS, refuse_wide

#: The separator of a file with one column. It is a control character, so no cell holds it.
NONE = "\x1f"
SPACES = " "

_RULES = ("\n#", "```", "---", "===")


def lines_of(text: str) -> str:
    """`text` with one kind of line end, and none at its end."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\n\x1a")


def head_of(text: str) -> str:
    """The first lines of `text`, without counting empty ones."""
    return "".join(line[0] for line in islice(re.finditer(r".+\n*|\n+", text), HEAD))


def rows_of(text: str, separator: str, first: int = 1, *, whole: bool = True) -> Iterator[Row]:
    """The rows that are not empty, comments or rules. `text` starts on line `first`."""
    if separator == SPACES:
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text).replace("\t", " ")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=whole)
    line = first
    try:
        for cells in reader:
            if "".join(cells).strip() and not _is_decoration(cells, separator):
                yield Row(line, cells)
            line = first + reader.line_num
    except csv.Error as error:
        if whole:
            raise DataError(
                f"Line {line} cannot be split into cells ({error}). Look for a stray quote."
            ) from None


def _is_decoration(cells: list[str], separator: str) -> bool:
    """Whether a row is a comment, a code fence, Excel's ``sep=`` or a rule under the header."""
    first = cells[0].lstrip()
    if first[:1] == "#":
        # A spreadsheet error, a unit called "#A3" and a column headed "#" are not comments.
        names = first.strip() == "#" and all(map(words.is_known_header, cells[1:2] or [""]))
        remark = re.match(r"#+(\s|$)|#[a-zA-Z][a-z]", first) and first.strip().count("#") < 4
        marks = first.strip() == "#" and any(map(numeral, cells[1:]))
        return bool(remark) and not ((names or marks) and separator != SPACES)
    if first[:1] in ("", "`", "s", "-", "=", ":", "+"):
        return bool(re.fullmatch(r"```\w*|sep=.?|[-=:+| ]*(---|===)[-=:+| ]*", "".join(cells)))
    return False


def named_separator(name: str | None) -> str | None:
    """The separator that a ``separator`` option names."""
    names = {
        "comma": ",",
        "semicolon": ";",
        "tab": "\t",
        "\\t": "\t",
        "space": SPACES,
        "none": NONE,
    }
    found = None if name is None else names.get(str(name).lower(), str(name))
    if found is not None and (len(found) != 1 or found.isalnum() or found in '"\r\n'):
        raise DataError(
            f"--separator is {name!r}: give one character such as ';', or tab, space or none."
        )
    return found


def separator_of(head: str, decimal: str | None, by_position: bool) -> str:
    """The separator under which the first rows make a table.

    `by_position` says that the user named a status column, so that there must be two.
    """
    lines = [line.strip() for line in head.split("\n") if re.search(r"\d", line)]
    if 2 * sum(map(dates.is_date, lines)) > len(lines):
        return NONE
    for separator in ("\t", ";", "|", ",", SPACES):
        if separator != SPACES and head.count(separator) > MAX_COLUMNS:
            widest = max(line.count(separator) for line in head.split("\n"))
            refuse_wide(widest + 1 if "\n" in head else 0)
        rows = list(rows_of(head, separator, whole=False))
        data = [row for row in rows if re.search(r"\d", "".join(row.cells))] or rows
        widths = Counter(len(row.cells) for row in data)
        if 2 * widths[1] >= len(data) and not _has_named_columns(rows, separator):
            continue
        if separator in ";|\t" and _is_inside_cells(head, separator):
            continue
        if separator == "," and _is_spaced(head, rows):
            continue
        if separator in (",", SPACES) and _is_one_number(
            head, rows, separator, decimal, by_position
        ):
            return NONE
        return separator
    return NONE


def _is_inside_cells(head: str, separator: str) -> bool:
    """Whether commas part the header and every row alike, and the header has no `separator`."""
    rows = list(rows_of(head, ",", whole=False))
    first = next((i for i, row in enumerate(rows) if has_number(row)), 0)
    if not first or separator in "".join(rows[first - 1].cells):
        return False
    # In "12,5;F" the comma is a decimal mark, and digits stand against the true separator.
    cells = (cell for row in rows[first:] for cell in row.cells)
    torn = any(re.match(rf"\s*\d+\+?[{separator}]", cell) for cell in cells)
    return not torn and {len(row.cells) for row in rows[first - 1 :]} == {
        len(rows[first].cells)
    } != {1}


def _has_named_columns(rows: list[Row], separator: str) -> bool:
    """Whether a header names several columns, though most rows stop after the first."""
    names = next((row.filled for row in rows if len(row.cells) > 1), [])
    known = [name for name in names if words.is_known_header(name)]
    return separator != SPACES and not all(map(words.is_unit, known[1:]))


def _is_spaced(head: str, rows: list[Row]) -> bool:
    """Whether spaces part the columns and every comma is inside a number, as in ``12,5 F``."""
    spaced = [row for row in rows_of(head, SPACES, whole=False) if has_number(row)]
    parted = {row.line for row in spaced if len(row.cells) > 1}
    if not spaced or any(has_number(row) and row.line not in parted for row in rows):
        return False
    names = [row.cells for row in rows if row.line < spaced[0].line][-1:]
    commas = [cell for row in spaced for cell in row.cells if "," in cell]
    inside = bool(commas) and all(numeral(cell) and cell[-1] != "," for cell in commas)
    return inside and not any(len(cells) > 1 for cells in names)


def _is_one_number(
    head: str, rows: list[Row], separator: str, decimal: str | None, by_position: bool
) -> bool:
    """Whether each line is one number with the `separator` inside it, as ``152,5`` is."""
    lines = {row.line: row.cells[0].strip() for row in rows_of(head, NONE, whole=False)}
    data = [row for row in rows if has_number(row)]
    whole = [row for row in data if numeral(lines.get(row.line, ""))]
    if not data or 2 * len(whole) <= len(data) or by_position:
        return False
    above = [row for row in rows if row.line < whole[0].line]
    names = above[-1].filled if above else []
    if len(above) > 1 and all(map(words.is_unit, names)) and len(above[-2].filled) > 1:
        names = above[-2].filled
    width = max(len(row.cells) for row in whole)
    if width == 1:
        return False
    if len(names) == width or (above and len(above[-1].cells) == width):
        # "Time, h" is one header; "unit,hours" is two.
        spaced = separator == SPACES or ", " in lines.get(above[-1].line, "")
        spaced_data = separator == "," and any(", " in lines[row.line] for row in whole)
        unit = len(names) == 2 and words.is_unit(names[1]) and not words.is_label(names[0])
        return spaced and unit and not spaced_data
    if separator == SPACES:
        return bool(above) or any(len(row.cells) == 1 or "," in row.cells[-1] for row in whole)
    if decimal is None and all(row.cells[1:] in (["0"], ["1"]) for row in whole):
        raise DataError(
            f"Every row is like {lines[whole[0].line]!r}, and no header names two columns. That "
            "could be a value and a status, or a number with a decimal comma. Add a header such "
            "as 'hours,failed', or give --status 2 --failed 1, or give --decimal comma."
        )
    grouped = all(len(cell.split(".")[0]) >= 3 for row in whole for cell in row.cells[1:])
    return decimal != "." or grouped


def columns_of(body: str, separator: str, width: int) -> list[list[str]] | None:
    """The columns of a plain, full rectangle of text in one split; None for any other text."""
    # The search for one character is many times faster, and mostly settles it.
    ruled = any(mark[-1] in body and mark in body for mark in _RULES)
    if separator == SPACES or body.startswith("#") or ruled:
        return None
    if '"' in body:
        # Quotes can simply go where none of them guards a separator, a line end or another quote.
        parts = body.split('"')
        guarded = "".join(parts[1::2])
        if len(parts) % 2 == 0 or separator in guarded or "\n" in guarded or "" in parts[2:-1:2]:
            return None
        body = "".join(parts)
    if width == 1:
        cells = body.split("\n")
        columns = [cells] if separator not in body else []
    else:
        cells = body.replace("\n", separator).split(separator)
        # Less the cells' own text, every line of a rectangle is the same.
        line = f"{separator * (width - 1)}\n".encode()
        skeleton = body.encode().translate(None, bytes(set(range(256)) - set(line)))
        regular = len(cells) % width == 0 and skeleton + b"\n" == line * (len(cells) // width)
        columns = [cells[column::width] for column in range(width)] if regular else []
    # A column with no blank shows that no row is empty.
    return columns if any(all(map(str.strip, column)) for column in columns) else None
