"""Where a table starts and ends: its titles, header and units, and the remarks below it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from coverset.errors import DataError
from coverset.files import dates, words
from coverset.files.numerals import numeral

#: How many rows are looked at to find the separator and the header.
HEAD = 200

_DAMAGED = re.compile(
    r"#[A-Z/0]+[!?]?|(approx|about|circa|ca|~)\W*\d.*|[<>]?[\d.,]{2,} ?\S{1,6}|\D[\d.,]{3,}", re.I
)


class Row(NamedTuple):
    """The cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(words.tidy, self.cells) if cell]


class Start(NamedTuple):
    """The header, if there is one, and the line of the first row of data."""

    header: Row | None
    line: int
    units: Row | None = None
    """A row of units under the header."""


def has_number(row: Row) -> bool:
    """Whether `row` holds a number, a date or a duration."""
    cells = map(str.strip, row.cells)
    return any(numeral(c) or dates.is_date(c) or dates.DURATION.fullmatch(c) for c in cells)


def _is_data(row: Row) -> bool:
    """Whether `row` holds a number, or a cell that was meant as one."""
    return has_number(row) or any(
        _DAMAGED.fullmatch(cell) or _is_unstated(cell.casefold()) for cell in row.filled
    )


def _is_unstated(key: str) -> bool:
    below = words.is_below(key) and len(key) > 1 and not words.is_known_header(key)
    return below or key in words.MISSING_WORDS


def _is_units(row: Row) -> bool:
    """Whether `row` gives units. A lone ``-`` or ``S`` is rather a gap or a status."""
    filled = row.filled
    named = any(
        words.header_key(cell) not in ("", "s") or "[" in cell or "(" in cell for cell in filled
    )
    return (
        all(map(words.is_unit, filled))
        and (named or (len(row.cells) > 1 and "-" in filled))
        and not has_number(row)
    )


def _score(row: Row) -> int:
    return sum(map(words.is_known_header, row.filled))


def start_of(rows: Sequence[Row], header: int | None = None) -> Start:
    """Find the header among `rows`, none of them empty, or take the one on line `header`.

    In doubt the earlier row wins. A true header then fails as data, with a message, whereas a
    row of data taken for the header would be lost.
    """
    if header is None:
        index = _header_index(rows)
    else:
        index = next((i for i, row in enumerate(rows) if row.line == header), None)
        if index is None and header != 0:
            raise DataError(f"--header is {header}, but that line is empty or too far down.")
    if index is None:
        first = next((row for row in rows if _is_data(row)), rows[0])
        return Start(None, rows[0].line if header == 0 else first.line)
    after = list(rows[index + 1 : index + 3])
    units = after.pop(0) if after and _is_units(after[0]) else None
    if not after:
        raise DataError("The file has a header but no rows of data.")
    return Start(rows[index], after[0].line, units)


def remarks_of(rows: Sequence[Row]) -> Sequence[Row]:
    """Those of a table's last `rows` that are remarks, such as ``Checked by: QA``.

    They hold no number and repeat no cell of the rows above. The first has a colon or an equals
    sign, or is a phrase after an empty row. In doubt a row stays, and fails as data.
    """
    start = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        if not row.filled or _is_data(row) or _recurs(row, rows[:index]):
            break
        opening, apart = row.filled[0], rows[index - 1].line < row.line - 1
        if re.match(r"\D+[:=]", opening) or (apart and re.match(r"\D+ [^\W\d]{2}", opening)):
            start = index
    return rows[start:]


def _header_index(rows: Sequence[Row]) -> int | None:
    widths = Counter(len(row.filled) for row in rows if has_number(row))
    width = widths.most_common(1)[0][0] if widths else max(len(row.filled) for row in rows)
    best, numbers = None, 0
    for index, row in enumerate(rows):
        filled = row.filled
        headed = _score(row) > 1 or (
            len(filled) > 1 < len(filled[0]) and words.is_measured(filled[0])
        )
        if _is_data(row) and not (headed and not has_number(row)):
            # Rows such as "Temperature,85" may be details above the table; others end the search.
            numbers += 1
            if _is_data(Row(0, filled[:1])) or numbers > 10:
                break
            continue
        unnamed_index = not words.tidy(row.cells[0])
        if len(filled) < max(width - 1, min(width, 2) - unnamed_index):
            continue
        if best is None:
            displaces = not numbers or _score(row) > 0 or rows[index - 1].line < row.line - 1
        else:
            displaces = _displaces(row, rows[best], rows[index - 1], width)
            displaces = displaces and (_score(row) > 1 or not _recurs(row, rows[index + 1 :]))
        if displaces:
            best = index
    return best


def _recurs(row: Row, later: Sequence[Row]) -> bool:
    """Whether a cell of `row` is found again further down its column, as a status would be."""
    pairs = (pair for other in later for pair in zip(row.cells, other.cells, strict=False))
    return any(one == other and one.strip() for one, other in pairs)


def _displaces(row: Row, earlier: Row, previous: Row, width: int) -> bool:
    """Whether `row` is a better header than an `earlier` candidate."""
    if _is_units(row) and previous is earlier and _score(earlier):
        return False
    if _score(row) != _score(earlier):
        return _score(row) > _score(earlier)
    if row.filled == earlier.filled:
        return False
    if previous.line < row.line - 1:
        return not _score(row) or previous is earlier
    single = width == 1 == len(earlier.filled) and previous is earlier and not _score(row)
    return single or (len(earlier.filled) < width <= len(row.filled) and previous is earlier)
