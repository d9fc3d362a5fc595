"""From a file to a `Table`: its separator or sheet, its header, and the rows that are no data."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from coverset.errors import DataError
from coverset.files import frames, splitting, words
from coverset.files import source as sources
from coverset.files.header import HEAD, Row, Start, has_number, remarks_of, start_of
from coverset.files.numerals import checked_mark, numeral, numerals
from coverset.files.request import Request
from coverset.files.selection import selected
from coverset.files.table import Table


def table_of(source: Any, request: Request) -> Table:
    """Read a file or a frame as far as its cells, and keep the rows that are asked for."""
    mark = checked_mark(request.decimal)
    if sources.is_frame(source):
        if request.sheet or request.separator or request.header is not None:
            raise DataError("--sheet, --header and --separator are for files, not for a frame.")
        table = frames.table_of(source)
    else:
        table = _from_file(sources.bytes_of(source), request, mark)
    table.decimal = mark
    return selected(table, request.where)


def _from_file(raw: bytes, request: Request, mark: str | None) -> Table:
    if sources.is_workbook(raw):
        if request.separator:
            raise DataError("--separator is for text, and this file is a workbook.")
        table = _from_workbook(raw, request.sheet, request.header)
    elif request.sheet is not None:
        raise DataError("--sheet is for .xlsx workbooks, and this file is text.")
    else:
        table = _from_text(splitting.lines_of(sources.text_of(raw)), request, mark)
    _drop_remarks(table)
    _drop_totals(table)
    if table.lines and (skipped := table.lines[-1] - table.lines[0] + 1 - len(table.lines)) > 0:
        table.notes.append(f"Lines inside the table that start no row of data: {skipped:,}.")
    return table


def _from_workbook(raw: bytes, sheet: str | None, header: int | None) -> Table:
    from coverset.files import workbook

    sheets = {
        name: [Row(i, cells) for i, cells in enumerate(rows, 1) if "".join(cells).strip()]
        for name, rows in workbook.sheets_of(raw, sheet).items()
    }
    filled = [name for name, rows in sheets.items() if sum(map(has_number, rows[:HEAD])) > 1]
    if len(filled) > 1:
        names = ", ".join(map(repr, filled))
        raise DataError(f"Several sheets hold numbers: {names}. Choose one with --sheet NAME.")
    name = filled[0] if filled else max(sheets, key=lambda name: len(sheets[name]), default="")
    if name:
        workbook.refuse_misleading(raw, name)
    rows = sheets.get(name, [])
    start = _start(rows[:HEAD], header)
    table = _assembled(rows, start, *_transposed(r for r in rows if r.line >= start.line), "")
    if len(sheets) > 1:
        table.notes.append(f"Sheet {name!r} was read.")
    return table


def _from_text(text: str, request: Request, mark: str | None) -> Table:
    first_lines = splitting.head_of(text)
    separator = splitting.named_separator(request.separator) or splitting.separator_of(
        first_lines, mark, by_position="status" in request.named
    )
    head = list(splitting.rows_of(first_lines, separator, whole=False))
    start = _start(head, request.header)
    body = text.split("\n", start.line - 1)[-1]
    width = len(next(row for row in head if row.line == start.line).cells)
    columns = splitting.columns_of(body, separator, width)
    lines: Sequence[int]
    if columns is None:
        columns, lines = _transposed(splitting.rows_of(body, separator, start.line))
    else:
        lines = range(start.line, start.line + len(columns[0]))
    if separator == splitting.SPACES and len(head) == 1 and _is_sentence(head[0]):
        raise DataError("The file has a line of text but no rows of data.")
    table = _assembled(head, start, columns, lines, separator)
    if "lp__" in table.names:
        return _after_warm_up(table, text)
    if isinstance(lines, list) and "#" in body:
        rows, numbered = set(lines), enumerate(body.split("\n"), start.line)
        table.comments = [
            Row(line, [words.tidy(said)])
            for line, said in numbered
            if line not in rows and re.match(r"\s*#+\s*[^\W\d]", said)
        ]
        table.notes += [f"Comments: {_quoted(table.comments)}"] if table.comments else []
    return table


def _is_sentence(row: Row) -> bool:
    """Whether a line has more words than a label, and a status for each number."""
    return len(row.cells) > 2 * sum(bool(numeral(cell)) for cell in row.cells) + 1


def _after_warm_up(table: Table, text: str) -> Table:
    """Stan's draws without those of the warm-up, which its comments mark or count."""
    settings = dict(re.findall(r"(?m)^#\s*(\w+) ?= ?(\w+)", text))
    kept = np.array(table.columns[table.names.index("lp__")]) != "lp__"
    draws, marks = kept.sum(), [one.start() for one in re.finditer("# Adaptation terminated", text)]
    for mark in marks:
        # Each chain's warm-up runs from the comment before it.
        ends = (text.rfind("#", 0, mark) + 1, mark)
        kept[slice(*(bisect(table.lines, text.count("\n", 0, at)) for at in ends))] = False
    if not marks and settings.get("save_warmup") in ("1", "true"):
        counts = (settings.get("num_warmup", ""), settings.get("thin", "1"))
        if not (all(map(str.isdecimal, counts)) and kept.all()):
            raise DataError("Stan's warm-up was saved, and nothing marks its end: delete its rows.")
        kept[: -(-int(counts[0]) // max(int(counts[1]), 1))] = False
    if not kept.any():
        raise DataError("The file holds Stan's warm-up, and no draws after it.")
    if skipped := draws - kept.sum():
        table.notes.append(f"The {skipped:,} draws of Stan's warm-up were left out.")
    return table.only(kept.tolist())


def _start(head: list[Row], header: int | None) -> Start:
    if not head:
        raise DataError("The file is empty: it has no rows of data.")
    return start_of(head, header)


def _transposed(rows: Iterable[Row]) -> tuple[list[list[str]], list[int]]:
    """Rows as columns, with short rows padded."""
    columns: list[list[str]] = []
    lines: list[int] = []
    for line, cells in rows:
        if len(cells) != len(columns):
            sources.refuse_wide(len(cells) if lines else 0)
            columns += [[""] * len(lines) for _ in cells[len(columns) :]]
            cells = cells + [""] * (len(columns) - len(cells))
        for column, cell in zip(columns, cells, strict=True):
            column.append(cell)
        lines.append(line)
    return columns, lines


def _assembled(
    head: list[Row], start: Start, columns: list[list[str]], lines: Sequence[int], separator: str
) -> Table:
    names = [words.tidy(cell) for cell in start.header.cells] if start.header else []
    if not names and _is_list(columns):
        rows = zip(lines, zip(*columns, strict=True), strict=True)
        cells = [(line, cell) for line, row in rows for cell in row if cell.strip()]
        columns, lines = [[cell for _, cell in cells]], [line for line, _ in cells]
    sources.refuse_wide(len(columns))
    if len(columns) == len(names) + 1 > 2 and columns[0][:3] == ["1", "2", "3"]:
        names.insert(0, "")  # R's write.table gives its row names no header.
    columns += [[""] * len(lines) for _ in names[len(columns) :]]
    for column in columns[len(names) :] if names else ():
        if row := next((i for i, cell in enumerate(column, 1) if cell.strip()), 0):
            raise DataError(
                f"Line {lines[row - 1]} has more cells than the header, which has {len(names)}. "
                "If a number holds a comma, quote it or separate the columns with ';'."
            )
    names += [""] * (len(columns) - len(names))
    kept = [i for i, column in enumerate(columns) if names[i] or any(map(str.strip, column))]
    table = Table(
        [names[i] or f"column {place}" for place, i in enumerate(kept, 1)],
        [columns[i] for i in kept],
        lines,
        separator,
    )
    units = start.units.cells if start.units else []
    table.units = {place: units[i] for place, i in enumerate(kept) if i < len(units)}
    top = start.header.line if start.header else start.line
    if start.header and len(kept) == 1:
        between = set(range(top + 1, start.line)) - {row.line for row in head}
        table.notes += (
            [f"Line {min(between)}, under the header, holds no value."] if between else []
        )
    if titles := [row for row in head[:HEAD] if row.line < top]:
        table.notes.append(f"Above the table: {_quoted(titles)}")
    return table


def _is_list(columns: list[list[str]]) -> bool:
    """Whether the cells are one list of numbers, on a single line or wrapped over several.

    The lines of a wrapped list hold three or more numbers and leave no gaps. They rise from first
    to last, or differ in length with a separator before each break.
    """
    if len(columns) < 2 or len(columns[0]) > HEAD:
        return False
    sources.refuse_wide(len(columns) if len(columns[0]) > 1 else 0)
    rows = [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]
    filled = [list(filter(None, row)) for row in rows]
    cells = [numeral(cell) for row in filled for cell in row]
    if not all(cells):
        return False
    if len(rows) == 1:
        return True
    widths = [len(row) for row in filled]
    if widths[0] < 3 or any(
        row[:n] != own for row, n, own in zip(rows, widths, filled, strict=True)
    ):
        return False
    values = numerals([cell for row in filled for cell in row], lambda: ".").values
    continued = len(set(widths)) > 1 and max(widths) < len(columns)
    return continued or bool((values[1:] >= values[:-1]).all())


def _quoted(rows: Iterable[Row]) -> str:
    return " / ".join(", ".join(row.filled).replace(":,", ":") for row in rows)[:200]


def _drop_remarks(table: Table) -> None:
    """Take signatures and legends off the foot of the table, and quote them."""
    first = max(len(table.lines) - HEAD, 0)
    foot = [
        Row(table.lines[i], [column[i] for column in table.columns])
        for i in range(first, len(table.lines))
    ]
    if remarks := remarks_of(foot):
        table.notes.append(f"Below the table: {_quoted(remarks)}")
        table.lines = table.lines[: -len(remarks)]
        for column in table.columns:
            del column[-len(remarks) :]


def _drop_totals(table: Table) -> None:
    """Take rows labelled as totals or means off the foot of the table, and say so."""
    while len(table.lines) > 1:
        labels = (
            column[-1]
            for column in table.columns
            if words.header_key(column[-1]) in words.TOTAL_WORDS and column.count(column[-1]) == 1
        )
        if (label := next(labels, None)) is None:
            return
        table.notes.append(f"The {label.strip()!r} row, line {table.lines[-1]}, was left out.")
        table.lines = table.lines[:-1]
        for column in table.columns:
            column.pop()
