"""Readout tables: at each inspection, the units on test and how many of them had failed."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.table import Table
from coverset.numerics.arrays import Array

#: Longer tables are taken as lists of units, which spares them the search.
MOST_READOUTS = 10_000
_FOUND = words.FAILURE_LIST | {"rejects", "number failed", "units failed"}
_UNITS = words.COUNT | words.PERHAPS_COUNT


def readout_roles(table: Table, free: Sequence[int], groups: Array) -> dict[str, int]:
    """The columns of a readout table, known by its arithmetic; none for any other table.

    The times rise, and each inspection starts with the units that the last one left. Where fewer
    go on, because some were withdrawn, the headers must bear that out.
    """
    numeric = [i for i in free if len(table.lines) <= MOST_READOUTS and table.is_numeric(i)]
    if not 2 < len(numeric) < 12:
        return {}
    keys = {column: words.header_key(table.names[column]) for column in numeric}
    named = [(i, j) for i in keys for j in keys if keys[i] in words.TESTED and keys[j] in _FOUND]
    counts = [column for column in numeric if looks.whole_numbers(table, column) is not None]
    for tested, found in named or permutations(counts, 2):
        if not (named or _are_inspections(table, tested, found, groups)):
            continue
        times = [i for i in numeric if i not in (tested, found) and _could_be_times(table, i)]
        times = [column for column in times if words.is_life(table.names[column])] or times
        earlier, later = _steps(groups)
        rising = [i for i in times if (table.numbers(i)[later] > table.numbers(i)[earlier]).all()]
        if len(rising) == 1 and (_withdrawn(table, tested, found, groups) >= 0).all():
            if keys[tested] in words.COUNT and table.numbers(found).max() == 1:
                raise DataError(
                    f"Column {table.names[tested]!r} could count the units of each row, or those "
                    f"on test at each inspection. Give --count {table.names[tested]!r} for the "
                    "first, and for a readout table head it Tested."
                )
            return {"value": rising[0], "tested": tested, "found": found}
        if named:
            raise DataError(
                f"Columns {table.listed([tested, found])} look like a readout table, but the "
                "times do not rise, or an inspection starts with more units than the last one "
                "left. Split several tests with --by COL, give each inspection's own units and "
                "new failures, or lay the table out as lower, upper and count."
            )
    return {}


def _could_be_times(table: Table, column: int) -> bool:
    name = table.names[column]
    if words.is_life(name):
        return True
    gaps = np.isnan(table.numerals(column).values).any()
    return not (gaps or words.is_label(name) or looks.is_index(table, column))


def _are_inspections(table: Table, tested: int, found: int, groups: Array) -> bool:
    """Whether two columns of whole numbers add up as units on test and their failures do."""
    units, failed = table.numbers(tested), table.numbers(found)
    name, headed = table.names[tested], words.header_key(table.names[found]) in _FOUND
    # A Kaplan-Meier table has the same arithmetic, and exact times.
    if "risk" in name.lower() or words.is_label(name) or units[-1] == 1 or (failed > units).any():
        return False
    withdrawn = _withdrawn(table, tested, found, groups)
    if withdrawn.any():
        return headed and failed.max() > 1 and bool((withdrawn >= 0).all())
    # A constant beside a status of 0, 0, 1 adds up by chance.
    telling = failed[:-1].any() or failed.max() > 1
    telling = telling or (headed and failed.any() and words.header_key(name) in _UNITS)
    return bool(telling) and len(withdrawn) > (not headed)


def _withdrawn(table: Table, tested: int, found: int, groups: Array) -> Array:
    """The units that passed an inspection and did not go on to the next."""
    units, (earlier, later) = table.numbers(tested), _steps(groups)
    return units[earlier] - table.numbers(found)[earlier] - units[later]


def _steps(groups: Array) -> tuple[Array, Array]:
    """The pairs of rows that follow each other within a group."""
    order = np.argsort(groups, kind="stable")
    same = groups[order][1:] == groups[order][:-1]
    return order[:-1][same], order[1:][same]


def inspections(
    table: Table, roles: Mapping[str, int], groups: Array
) -> tuple[Array, Array, Array, Array]:
    """The rows, ends and counts of the failures, and of the units that go no further."""
    times, units, failed = (table.numbers(roles[role]) for role in ("value", "tested", "found"))
    for role, counts in (("tested", units), ("found", failed)):
        table.refuse_uncountable(counts, roles[role])
    table.refuse_any(failed > units, roles["found"], "it exceeds the units on test.")
    remedy = "these units failed before the test began, and have no life. Remove the row."
    table.refuse_any((times <= 0) & (failed > 0), roles["value"], remedy)
    earlier, later = _steps(groups)
    last, left = np.full(len(times), -np.inf), units - failed
    last[later] = np.where(times[earlier] > 0, times[earlier], -np.inf)
    left[earlier] -= units[later]
    table.notes.append("A readout table: each row's failures came since the inspection before.")
    count = np.concatenate([failed, left])
    rows, upper = np.tile(np.arange(len(times)), 2), np.append(times, np.full(len(times), np.inf))
    kept = count > 0
    return rows[kept], np.append(last, times)[kept], upper[kept], count[kept]
