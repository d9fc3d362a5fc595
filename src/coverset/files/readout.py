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


def readout_roles(table: Table, free: Sequence[int], groups: Array) -> dict[str, int]:
    """The columns of a readout table, known by its arithmetic; none for any other table.

    The times rise, and each inspection starts with the units that the last one left. Where fewer
    go on, because some were withdrawn, the headers must bear that out.
    """
    numeric = [i for i in free if len(table.lines) <= MOST_READOUTS and table.is_numeric(i)]
    counts = [column for column in numeric if looks.whole_numbers(table, column) is not None]
    headed = [
        [column for column in numeric if words.header_key(table.names[column]) in names]
        for names in (words.TESTED, _FOUND)
    ]
    if all(headed) and len(numeric) > 2:
        counts = [headed[0][0], headed[1][0]]
        for column in numeric:
            if column in counts or words.is_life(table.names[column]):
                table.numbers(column)
    for tested, found in permutations(counts if len(numeric) > 2 and len(counts) < 9 else (), 2):
        name = words.header_key(table.names[tested])
        named = tested in headed[0] and found in headed[1]
        # A Kaplan-Meier table has the same arithmetic, and exact times.
        if "risk" in name or (not named and (words.is_label(name) or looks.is_index(table, found))):
            continue
        units, failed = table.numerals(tested).values, table.numerals(found).values
        if not named and ((failed > units).any() or units[-1] == 1):
            continue
        earlier, later = _steps(groups)
        withdrawn = units[earlier] - failed[earlier] - units[later]
        exact = (
            not withdrawn.any() and failed[earlier].any() and len(later) > (found not in headed[1])
        )
        times = [
            column
            for column in numeric
            if column not in (tested, found)
            and not (words.is_label(table.names[column]) or looks.is_index(table, column))
            and (
                table.numerals(column).values[later] > table.numerals(column).values[earlier]
            ).all()
        ]
        times = [column for column in times if words.is_life(table.names[column])] or times
        if len(times) == 1 and (exact or (named and (withdrawn >= 0).all())):
            return {"value": times[0], "tested": tested, "found": found}
        if named:
            raise DataError(
                f"Columns {table.listed([tested, found])} look like a readout table, but the "
                "times do not rise, or an inspection starts with more units than the last one "
                "left. Split several tests with --by COL, give each inspection's own units and "
                "new failures, or lay the table out as lower, upper and count."
            )
    return {}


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
