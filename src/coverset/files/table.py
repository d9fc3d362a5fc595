"""A file as named columns of cells, each of which knows the line that it came from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, count, islice
from typing import Any, NoReturn

import numpy as np

from coverset.errors import DataError
from coverset.files import dates, splitting, words
from coverset.files.header import HEAD, Row
from coverset.files.numerals import (
    Numerals,
    likely_mark,
    numeral,
    numerals,
    settled_mark,
)
from coverset.numerics.arrays import Array

LIMIT_NEEDED = (
    "a non-detect needs its limit. Write it as in <0.5, or name a column of limits with "
    "--limit COL."
)


@dataclass(eq=False)
class Table:
    """Columns of text. `notes` gathers what was skipped or assumed on the way."""

    names: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    separator: str = ""
    """Empty for a worksheet or a frame."""
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    """The cells of a row of units under the header."""
    comments: Sequence[Row] = ()
    """The comment lines among and below the rows."""
    whole: "Table | None" = None
    """The table before ``--where`` chose some of its rows."""
    filters: Sequence[int] = ()
    """The columns by which it chose them."""
    _numerals: dict[int, Numerals] = field(default_factory=dict, init=False)
    _keys: dict[int, tuple[list[str], Array]] = field(default_factory=dict, init=False)

    def unfiltered(self, column: int) -> "Table":
        """The table by which to judge what a column is: a few rows may show only one code."""
        return self if self.whole is None or column in self.filters else self.whole

    def only(self, kept: Iterable[bool]) -> "Table":
        """The rows that are `kept`."""
        kept = list(kept)
        columns = [list(compress(column, kept)) for column in self.columns]
        return replace(self, columns=columns, lines=list(compress(self.lines, kept)))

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

    def titled(self, column: int) -> str:
        """A column's header, with its unit if that stands in a row of its own."""
        unit = self.units.get(column, "").strip("()[] ")
        return f"{self.names[column]} ({unit})" if unit else self.names[column]

    def listed(self, columns: Iterable[int]) -> str:
        """The headers of some columns, for a message."""
        names = [repr(self.names[column]) for column in columns]
        return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if names[12:] else "")

    def shown(self, column: int, keys: Iterable[str] | None = None) -> str:
        """The codes of a column, or those with some `keys`, as the file spells them."""
        known, index = self.keys(column)
        chosen = sorted(known if keys is None else keys)
        cells = (self.columns[column][np.argmax(index == known.index(key))] for key in chosen[:8])
        listed = [repr(cell[:40]) if cell else "blanks" for cell in map(words.tidy, cells)]
        return ", ".join(listed) + (" and more" if chosen[8:] else "")

    def facts(self, source: str, used: dict[str, int], claimed: Iterable[int]) -> dict[str, Any]:
        """What was read, as plain values: the column in each role, and the unused ones."""
        taken = {*used.values(), *claimed, *self.filters}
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

    def refuse_uncountable(self, counts: Array, column: int) -> None:
        bad = (counts < 0) | (counts != np.floor(counts))
        self.refuse_any(bad, column, "a count is a whole number, 0 or more.")

    def is_blank(self, column: int) -> bool:
        return not any(map(str.strip, self.columns[column]))

    def head(self, column: int) -> list[str]:
        """The first cells of a column that are not blank."""
        return list(islice(filter(None, map(str.strip, self.columns[column])), HEAD))

    def holds(self, column: int, kind: Callable[[str], Any]) -> bool:
        """Whether at least half of a column's first distinct cells are of a `kind`."""
        cells = set(self.head(column))
        return 0 < len(cells) <= 2 * sum(map(bool, map(kind, cells)))

    def is_dates(self, column: int) -> bool:
        compact = all(map(dates.COMPACT.fullmatch, self.head(column) or [""]))
        return compact or self.holds(column, dates.is_date)

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant as numbers: at least half of its first cells are.

        A non-detect written as a word counts neither way.
        """
        cells = [cell for cell in self.head(column) if not words.is_below(cell.casefold())]
        numbers = sum(bool(numeral(cell) or dates.DURATION.fullmatch(cell)) for cell in cells)
        return 0 < len(cells) <= 2 * numbers

    def keys(self, column: int) -> tuple[list[str], Array]:
        """The distinct cells of a column, as `words.cell_key` gives them, and each row's index."""
        if column not in self._keys:
            self._keys[column] = self.distinct(column, words.cell_key)
        return self._keys[column]

    def among(self, column: int, test: Callable[[str], bool]) -> Array:
        """The rows whose key passes a `test`."""
        keys, index = self.keys(column)
        return np.array(list(map(test, keys)))[index]

    def labels(self, column: int) -> tuple[list[str], Array]:
        """The same for cells that name a group, which keep their spelling and cannot be blank."""
        labels, index = self.distinct(column, words.tidy)
        if "" in labels:
            self.refuse_any(index == labels.index(""), column, "fill it in or remove the row.")
        return labels, index

    def distinct(self, column: int, key: Callable[[str], str]) -> tuple[list[str], Array]:
        """The same under any `key`."""
        cells = self.columns[column]
        keys: dict[str, int] = {}
        spellings: dict[str, int] = defaultdict(count().__next__)
        spelled = np.fromiter(map(spellings.__getitem__, cells), np.intp, len(cells))
        index = np.array([keys.setdefault(key(cell), len(keys)) for cell in spellings], np.intp)
        return list(keys), index[spelled]

    def numerals(self, column: int) -> Numerals:
        """A column as numbers and their censoring signs, with NaN for any other cell."""
        if column not in self._numerals:
            cells, name = self.columns[column], self.names[column]
            if self.holds(column, dates.DURATION.fullmatch):
                self._numerals[column], unit = dates.durations(cells, name)
                self.notes.append(f"The durations in {name!r} were read in {unit}.")
            else:
                self._numerals[column] = numerals(cells, lambda: self._mark(column))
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
        if words.is_below(key):
            return LIMIT_NEEDED
        if dates.is_date(key):
            return "that is not a number. For lives from dates, give --start and --stop."
        if self.holds(column, dates.DURATION.fullmatch):
            return "write it as h:mm:ss, like the other cells."
        if not key or (key in words.MISSING_WORDS and not numeral(cell)):
            return "a finite number is needed. Fill it in or remove the row."
        if numeral(cell):
            return "it is out of range, or its decimal mark differs from that of the other cells."
        if key in words.SUSPENSION_WORDS:
            return "write a suspension as the time that it ran and a plus, as in 500+."
        if row < 3 and not re.search(r"\d", "".join(self.columns[column][: row + 1])):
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
