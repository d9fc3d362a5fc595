"""A file as named columns of cells, each of which knows the line that it came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NoReturn

import numpy as np

from coverset.errors import DataError
from coverset.files import source as sources
from coverset.files import splitting, words
from coverset.files.header import HEAD, Row, Start, has_number, remarks_of, start_of
from coverset.files.numerals import (
    Numerals,
    checked_mark,
    likely_mark,
    numeral,
    numerals,
    settled_mark,
)
from coverset.numerics.arrays import Array


@dataclass(eq=False)
class Table:
    """Columns of text. `notes` gathers what was skipped or assumed on the way."""

    names: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    separator: str = ""
    """Empty for a worksheet."""
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    _numerals: dict[int, Numerals] = field(default_factory=dict)

    def find(self, name: str | int, option: str) -> int:
        """The column that an `option` names: by its header, with or without the unit, or number."""
        wanted = words.tidy(str(name))
        for key in (str, words.cell_key, words.header_key):
            found = [i for i, header in enumerate(self.names) if key(header) == key(wanted) != ""]
            if len(found) == 1:
                return found[0]
            if found:
                places = " and ".join(str(i + 1) for i in found)
                raise DataError(f"Columns {places} are both {name!r}: give {option} the number.")
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        everything = self.listed(range(len(self.names)))
        raise DataError(f"There is no column {name!r} for {option}. The file has: {everything}.")

    def listed(self, columns: Iterable[int]) -> str:
        """The headers of some columns, for a message."""
        names = [repr(self.names[column]) for column in columns]
        return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if names[12:] else "")

    def facts(self, source: str, used: dict[str, int], claimed: Iterable[int]) -> dict[str, Any]:
        """What was read, as plain values: the column in each role, and the unused ones."""
        taken = {*used.values(), *claimed}
        return {
            "name": source,
            "columns": {role: self.names[column] for role, column in used.items()},
            "unused": [name for column, name in enumerate(self.names) if column not in taken],
            "notes": list(dict.fromkeys(self.notes)),
        }

    def place(self, row: int, column: int) -> str:
        """Where a cell is, as the user's editor or spreadsheet counts."""
        kind = "Line" if self.separator else "Row"
        return f"{kind} {self.lines[row]}, column {self.names[column]!r},"

    def refuse(self, row: int, column: int, remedy: str) -> NoReturn:
        """Raise with the place and the content of a cell."""
        cell = self.columns[column][row].strip()
        shown = repr(cell[:60] + "…" * (len(cell) > 60)) if cell else "blank"
        raise DataError(f"{self.place(row, column)} is {shown}: {remedy}")

    def refuse_any(self, bad: Array, column: int, remedy: str) -> None:
        """Raise for the first cell of `column` where `bad` holds."""
        if bad.any():
            self.refuse(int(bad.argmax()), column, remedy)

    def is_blank(self, column: int) -> bool:
        return not any(map(str.strip, self.columns[column]))

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant as numbers: at least half of its first cells are.

        A non-detect written as a word counts neither way.
        """
        cells = list(islice(filter(str.strip, self.columns[column]), HEAD))
        cells = [cell for cell in cells if cell.strip().casefold() not in words.BELOW_WORDS]
        return 0 < len(cells) <= 2 * sum(map(bool, map(numeral, cells)))

    def keys(self, column: int) -> tuple[list[str], Array]:
        """The distinct cells of a column, as `words.cell_key` gives them, and each row's index."""
        return self._distinct(column, words.cell_key)

    def labels(self, column: int) -> tuple[list[str], Array]:
        """The same for cells that name a group, which keep their spelling and cannot be blank."""
        labels, index = self._distinct(column, words.tidy)
        if "" in labels:
            self.refuse_any(index == labels.index(""), column, "fill it in or remove the row.")
        return labels, index

    def _distinct(self, column: int, key: Callable[[str], str]) -> tuple[list[str], Array]:
        cells = self.columns[column]
        keys: dict[str, int] = {}
        index = {cell: keys.setdefault(key(cell), len(keys)) for cell in dict.fromkeys(cells)}
        return list(keys), np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))

    def numerals(self, column: int) -> Numerals:
        """A column as numbers and their censoring signs, with NaN for any other cell."""
        if column not in self._numerals:
            self._numerals[column] = numerals(self.columns[column], lambda: self._mark(column))
        return self._numerals[column]

    def numbers(self, column: int, *, spared: Array | None = None, signs: bool = False) -> Array:
        """A column that must hold a number in every row that is not `spared`."""
        found = self.numerals(column)
        bad = np.isnan(found.values) if spared is None else np.isnan(found.values) & ~spared
        if bad.any():
            row = int(bad.argmax())
            self.refuse(row, column, self._remedy(row, column))
        if not signs:
            self.refuse_any(found.signs != 0, column, "this column cannot hold a censored value.")
        return found.values

    def _remedy(self, row: int, column: int) -> str:
        cell = self.columns[column][row]
        key = words.cell_key(cell)
        if key in words.BELOW_WORDS:
            return "write a non-detect with its limit, as in <0.5, or add a column headed RL."
        if not key or (key in words.MISSING_WORDS and not numeral(cell)):
            return "a finite number is needed. Fill it in or remove the row."
        if numeral(cell):
            return "it is out of range, or its decimal mark differs from that of the other cells."
        if row < 3 and not any(char.isdigit() for char in key):
            return f"that is not a number. If it is the header, give --header {self.lines[row]}."
        return "that is not a number. Correct it, and keep units and remarks out of this column."

    def _mark(self, column: int) -> str:
        """The decimal mark: as given, as this column or another settles it, or the likely one."""
        cells = self.columns[column]
        others = (self.columns[i][:HEAD] for i in range(len(self.names)) if self.is_numeric(i))
        mark = self.decimal or settled_mark(chain(cells[:HEAD], *others))
        if mark is None and self.separator == "," and not any("," in cell for cell in cells):
            return "."
        if mark := mark or settled_mark(cells):
            if mark == "," and self.separator == splitting.NONE and not self.decimal:
                self.notes.append("The commas were read as decimal marks, not as separators.")
            return mark
        mark, example = likely_mark(cells, self.separator)
        if mark is None:
            row = next(row for row, cell in enumerate(cells) if example[-4:] in cell)
            self.refuse(
                row,
                column,
                "nothing in the file settles whether that mark is decimal or separates "
                "thousands. Give --decimal point or --decimal comma.",
            )
        if example:
            self.notes.append(f"The mark in {example} was read as decimal; --decimal changes that.")
        return mark


def table_of(
    source: sources.Source,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    by_position: bool = False,
) -> Table:
    """Read a file as far as its cells."""
    raw, mark = sources.bytes_of(source), checked_mark(decimal)
    if sources.is_workbook(raw):
        table = _from_workbook(raw, sheet, header)
    elif sheet is not None:
        raise DataError("--sheet is for .xlsx workbooks, and this file is text.")
    else:
        table = _from_text(splitting.lines_of(sources.text_of(raw)), header, mark, by_position)
    table.decimal = mark
    _drop_remarks(table)
    _drop_totals(table)
    if table.lines and (skipped := table.lines[-1] - table.lines[0] + 1 - len(table.lines)) > 0:
        table.notes.append(f"Lines inside the table that start no row of data: {skipped:,}.")
    return table


def _from_workbook(raw: bytes, sheet: str | None, header: int | None) -> Table:
    sheets = {
        name: [Row(i, cells) for i, cells in enumerate(rows, 1) if "".join(cells).strip()]
        for name, rows in sources.sheets_of(raw, sheet).items()
    }
    filled = [name for name, rows in sheets.items() if sum(map(has_number, rows[:HEAD])) > 1]
    if len(filled) > 1:
        names = ", ".join(map(repr, filled))
        raise DataError(f"Several sheets hold numbers: {names}. Choose one with --sheet NAME.")
    name = filled[0] if filled else max(sheets, key=lambda name: len(sheets[name]), default="")
    rows = sheets.get(name, [])
    start = _start(rows[:HEAD], header)
    table = _assembled(rows, start, *_transposed(r for r in rows if r.line >= start.line), "")
    if len(sheets) > 1:
        table.notes.append(f"Sheet {name!r} was read.")
    return table


def _from_text(text: str, header: int | None, mark: str | None, by_position: bool) -> Table:
    first_lines = splitting.head_of(text)
    separator = splitting.separator_of(first_lines, mark, by_position)
    head = list(splitting.rows_of(first_lines, separator, whole=False))
    start = _start(head, header)
    body = text.split("\n", start.line - 1)[-1]
    width = len(next(row for row in head if row.line == start.line).cells)
    columns = splitting.columns_of(body, separator, width)
    lines: Sequence[int]
    if columns is None:
        columns, lines = _transposed(splitting.rows_of(body, separator, start.line))
    else:
        lines = range(start.line, start.line + len(columns[0]))
    return _assembled(head, start, columns, lines, separator)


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
    if not names and len(lines) == 1 and all(numeral(c[0]) for c in columns if c[0].strip()):
        # A single line of numbers is a list of values.
        columns = [[column[0] for column in columns if column[0].strip()]]
        lines = [lines[0]] * len(columns[0])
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
    top = start.header.line if start.header else start.line
    if start.header and len(kept) == 1:
        between = set(range(top + 1, start.line)) - {row.line for row in head}
        table.notes += (
            [f"Line {min(between)}, under the header, holds no value."] if between else []
        )
    if titles := [row for row in head[:HEAD] if row.line < top]:
        table.notes.append(f"Above the table: {_quoted(titles)}")
    return table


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
