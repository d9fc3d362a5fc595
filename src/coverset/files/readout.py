"""Readout tables: at each inspection, the units on test and how many of them had failed."""

import re
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import NoReturn

import numpy as np

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.table import Table
from coverset.numerics.arrays import Array, successive

#: Longer tables are taken as lists of units, which spares them the search.
MOST_READOUTS = 10_000
_FOUND = words.FAILURE_LIST | {"rejects", "number failed", "units failed"}
_UNITS = words.COUNT | words.PERHAPS_COUNT
_KINDS = ("separate", "new", "cumulative")


def readout_roles(table: Table, free: Sequence[int], groups: Array) -> dict[str, int]:
    """The columns of a readout table, known by its arithmetic; none for any other table.

    The times rise, and each inspection starts with the units that the last one left. Where fewer
    go on, because some were withdrawn, the headers and some other step must bear that out.
    """
    numeric = [i for i in free if len(table.lines) <= MOST_READOUTS and table.is_numeric(i)]
    if not 2 < len(numeric) < 12:
        return {}
    keys = {column: words.header_key(table.names[column]) for column in numeric}
    totals = [i for i in numeric if _is_cumulative(table, i, groups)]
    failures = [i for i in numeric if keys[i] in _FOUND or i in totals]
    named = [(i, j) for i in keys for j in failures if keys[i] in words.TESTED]
    counts = [column for column in numeric if looks.whole_numbers(table, column) is not None]
    for tested, found in named or permutations(counts, 2):
        if not (named or _are_inspections(table, tested, found, groups)):
            continue
        times = [i for i in numeric if i not in (tested, found) and _could_be_times(table, i)]
        times = [column for column in times if words.is_life(table.names[column])] or times
        earlier, later = successive(groups)
        rising = [i for i in times if (table.numbers(i)[later] > table.numbers(i)[earlier]).all()]
        withdrawn, failed = _withdrawn(table, tested, found, groups), table.numbers(found)
        if len(rising) == 1 and (withdrawn >= 0).all():
            settled = not withdrawn.any() or failed[earlier][withdrawn == 0].any()
            flags = keys[tested] in words.COUNT and failed.max() == 1
            if flags or found in totals or not settled:
                _ask(table, tested, found)
            return {"value": rising[0], "tested": tested, "found": found}
        if named:
            _ask(table, tested, found)
    return {}


def declared_roles(roles: Mapping[str, int], kind: str) -> dict[str, int]:
    """The `roles` where the user says that the table is a readout of some `kind`."""
    if kind not in _KINDS:
        raise DataError(f"--readout is {kind!r}: give separate, new or cumulative.")
    if roles.keys() - {"value"} != {"count", "status"}:
        raise DataError(
            "--readout takes the units tested from --count COL and the number failed from "
            "--status COL. Give both, and no other column but --value."
        )
    return {{"count": "tested", "status": "found"}.get(r, r): i for r, i in roles.items()}


def refuse_numbers_failed(table: Table, count: int, columns: Sequence[int]) -> None:
    """Ask about any of the `columns` that could be the number failed among each row's `count`.

    A 0 or 1 is taken as the status of the whole row where some row has only a few units.
    """
    for column in columns:
        name = table.names[column]
        headed = words.header_key(name) in _FOUND
        if not (headed or words.is_of_failure(name)) or words.is_life(name):
            continue
        failed, units = (looks.whole_numbers(table, i) for i in (column, count))
        if failed is None or units is None or (failed > units).any():
            continue
        if (units.min() >= 5 and (len(units) > 1 or failed.any())) or (headed and failed.max() > 1):
            _ask(table, count, column)


def _ask(table: Table, tested: int, found: int) -> NoReturn:
    units, failed = table.names[tested], table.names[found]
    flags = " If 1 says that a whole row failed, give --failed 1 in place of --readout."
    raise DataError(
        f"Column {failed!r} could be the number failed among {units!r}, and the numbers do not "
        f"settle how. Give --count {units!r} --status {failed!r}, with --readout separate if each "
        "row has its own units. If the same units were inspected again, give --readout new for "
        "failures since the last row or --readout cumulative for totals, and --by COL for "
        "several tests." + flags * bool(table.numbers(found).max() == 1)
    )


def _is_cumulative(table: Table, column: int, groups: Array) -> bool:
    """Whether a header speaks of a running total of failures, and the numbers never fall."""
    key, (earlier, later) = words.header_key(table.names[column]), successive(groups)
    if not re.search(r"\b(cum|total|to date|so far)", key) or words.is_life(key):
        return False
    failed = looks.whole_numbers(table, column)
    if failed is None or (words.has_word(key, words.TESTED | _UNITS) and "fail" not in key):
        return False
    return bool((failed[later] >= failed[earlier]).all())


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
    units, (earlier, later) = table.numbers(tested), successive(groups)
    return units[earlier] - table.numbers(found)[earlier] - units[later]


def inspections(
    table: Table, roles: Mapping[str, int], groups: Array, kind: str | None
) -> tuple[Array, Array, Array, Array]:
    """The rows, ends and counts of the failures, and of the units that go no further."""
    times, units, failed = (table.numbers(roles[role]) for role in ("value", "tested", "found"))
    for role, counts in (("tested", units), ("found", failed)):
        table.refuse_uncountable(counts, roles[role])
    table.refuse_any(failed > units, roles["found"], "it exceeds the units on test.")
    remedy = "these units failed before the test began, and have no life. Remove the row."
    table.refuse_any((times <= 0) & (failed > 0), roles["value"], remedy)
    earlier, later = successive(np.arange(len(times)) if kind == "separate" else groups)
    if kind in ("new", "cumulative"):
        units, failed = _on_test(units, failed, earlier, later, cumulative=kind == "cumulative")
        wrong = (failed < 0) | (failed > units)
        wrong[later] |= times[later] <= times[earlier]
        wrong[later] |= units[later] > (units - failed)[earlier]
        remedy = "this row cannot follow the one before it. Split several tests with --by COL."
        table.refuse_any(wrong, roles["value"], remedy)
    last, left = np.full(len(times), -np.inf), units - failed
    last[later] = np.where(times[earlier] > 0, times[earlier], -np.inf)
    left[earlier] -= units[later]
    since = "at some time up to its own" if kind == "separate" else "since the inspection before"
    table.notes.append(f"A readout table: each row's failures came {since}.")
    count = np.concatenate([failed, left])
    rows, upper = np.tile(np.arange(len(times)), 2), np.append(times, np.full(len(times), np.inf))
    kept = count > 0
    return rows[kept], np.append(last, times)[kept], upper[kept], count[kept]


def _on_test(
    units: Array, failed: Array, earlier: Array, later: Array, *, cumulative: bool
) -> tuple[Array, Array]:
    """Each inspection's own units and new failures. Constant `units` are those at the start."""
    before = np.zeros(len(units))
    for one, following in zip(earlier, later, strict=True):
        before[following] = failed[one] + (0 if cumulative else before[one])
    constant = (units[earlier] == units[later]).all()
    return units - before * constant, failed - before * cumulative
