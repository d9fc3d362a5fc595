"""What the cells of a column look like, whatever its header and their language."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from coverset.files import dates, words
from coverset.files.header import HEAD
from coverset.files.table import Table
from coverset.numerics.arrays import Array


def is_index(table: Table, column: int) -> bool:
    """Whether a column counts the rows, from 0 or 1."""
    table = table.whole or table
    cells = [words.cell_key(cell) for cell in table.columns[column][:50]]
    counts = any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))
    # Further to the right, a short run of 1, 2, 3 may be chance.
    return (
        counts
        and len(cells) > (4 if column else 2)
        and not words.is_known_header(table.names[column])
    )


def is_serial(table: Table, column: int) -> bool:
    """Whether a column looks like asset numbers: long, of one length, and not rounded."""
    cells = table.head(column)
    digits = all(map(str.isdecimal, cells)) and {len(cell) for cell in cells} == {len(cells[0])}
    return digits and len(cells[0]) > 3 and any(cell[-1] != "0" for cell in cells)


def is_time_of_day(table: Table, column: int) -> bool:
    """Whether a column's h:mm could be read from a clock."""
    found = [dates.DURATION.fullmatch(cell) for cell in table.head(column)]
    return all(one and not one[2] and int(one[3]) < 24 for one in found)


def has_units_in_cells(table: Table, column: int) -> bool:
    """Whether a column holds numbers with a word after them, such as ``120 h``."""
    found = [re.fullmatch(r"[\d.,]+( ?)([^\W\d]+)", cell) for cell in table.head(column)]
    return bool(found) and all(one and (one[1] or words.is_unit(one[2])) for one in found)


def is_varied(table: Table, column: int) -> bool:
    """Whether a long column has no blanks and hardly repeats. It spares a look at every cell."""
    cells = table.columns[column]
    spread = cells[:: max(len(cells) // HEAD, 1)]
    return len(cells) > HEAD and len(set(spread)) > 0.99 * len(spread) and "" not in cells


def are_units(keys: Collection[str]) -> bool:
    """Whether most are units of measurement. A single letter is as likely to be a code."""
    return 2 * sum(len(key) > 1 and words.header_key(key) in words.UNITS for key in keys) > len(
        keys
    )


def are_tags(keys: Collection[str]) -> bool:
    """Whether all are letters, or all have numbers in them, as ``Well 4`` does."""
    letters = all(re.fullmatch("[a-z]", key) for key in keys)
    return letters or all(re.search(r"\d", key) for key in keys)


def are_numbered(keys: Collection[str]) -> bool:
    """Whether three or more share a stem and are numbered from 1 up, as ``E1``, ``E2``, ``E7``."""
    found = [re.fullmatch(r"(\D+)0*[1-9]\d*", key) for key in keys]
    return len(keys) > 2 and all(found) and len({one[1] for one in found if one}) == 1


def is_prose(rows: Mapping[str, int]) -> bool:
    """Whether cells, each with the `rows` that hold it, were written freely and are no codes."""
    phrases = [key for key in rows if " " in key]
    if any(re.search(r"\w[;,.] \w", key) for key in phrases) or len(phrases) > 3:
        return True
    once = all(count == 1 or key == "ok" for key, count in rows.items())
    return once and bool(phrases)


def whole_numbers(table: Table, column: int) -> Array | None:
    """A column's values, if all are whole numbers from 0 up."""
    if not all(re.fullmatch(r"\d+([.,]0)?", cell) for cell in table.head(column) or [""]):
        return None
    found = table.numerals(column).values
    return found if (found == np.floor(found)).all() else None


def settles(one: Array, other: Array) -> bool:
    """Whether rows that share a value of the index `one` also share that of `other`."""
    first = np.zeros(one.max() + 1, dtype=other.dtype)
    first[one] = other
    return bool((first[one] == other).all())
