"""Repairable systems in a reading: which column names them, their failures and their ends."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.reading import Reading
from coverset.files.request import IN_PYTHON
from coverset.files.source import cell_text
from coverset.files.table import Table
from coverset.numerics.arrays import Array, successive


class Histories(NamedTuple):
    """The arguments of `power_law` that a reading holds."""

    failures: Array
    system: Array | None
    end: Any


def headed_system(table: Table, aside: Collection[int]) -> int | None:
    """The first column whose header says that it names the systems."""
    names = enumerate(map(words.header_key, table.names))
    return next((i for i, name in names if name in words.SYSTEM and i not in aside), None)


def system_column(reading: Reading) -> int | None:
    """The column that names the systems. Any other that could is asked about.

    It is known by its header, or by numbered names such as E1, E2, E3 whose ages start afresh.
    """
    table, taken = reading.table, {*reading.roles.values(), *reading.claimed, *reading.ignored}
    found = reading.roles.get("system", headed_system(table, taken))
    if found is not None:
        return found
    columns = [i for i in range(len(table.names)) if i not in taken and _could_name(table, i)]
    for column in columns:
        keys, index = table.keys(column)
        ages, (earlier, later) = reading.lower, successive(index[reading.rows])
        afresh = (ages[later] >= ages[earlier]).all() and (np.diff(ages) < 0).any()
        name = table.names[column]
        if len(columns) == 1 and afresh and looks.are_numbered(keys):
            return column
        raise DataError(
            f"{reading.source}: Column {name!r} holds {table.shown(column)}. If it names the "
            f"systems, give --system {name!r}. If there is one system, give --ignore {name!r}."
            + IN_PYTHON
        )
    return None


def _could_name(table: Table, column: int) -> bool:
    """Whether a column repeats, has no gaps, and is not about the failures or who logged them."""
    name, keys = table.names[column], table.keys(column)[0]
    about = words.has_word(name, words.REMARK | words.PERSON) or words.is_of_failure(name)
    repeats = 1 < len(keys) < len(table.lines) and not any(map(words.is_gap, keys))
    return repeats and not (about or table.is_dates(column))


def says_gaps(reading: Reading) -> bool:
    """Whether the header of the values speaks of times between failures."""
    name = words.header_key(reading.used.get("value", ""))
    return bool(re.search(r"\b(tbf|between|gaps?|inter ?(arrival|failure)|since last)\b", name))


def failures_of(reading: Reading) -> Array:
    """The observation behind each failure, repeated as its count says."""
    return np.flatnonzero(reading.observed).repeat(reading.count[reading.observed].astype(int))


def histories_of(reading: Reading, system: Any, end: Any, gaps: bool | None) -> Histories:
    """The failures and ends in a reading.

    `system` is a column, a name for each observation, or None to find the column. `end` is one age
    for all systems, a column, or a mapping from systems to ages. A suspended row also gives
    the end of its system; with `gaps` it is the time since the last failure.
    """
    if (other := reading.below | reading.bracketed).any():
        raise DataError(f"{reading.place(int(other.argmax()))} is no failure time and no end time.")
    if gaps is None and says_gaps(reading):
        raise DataError(
            f"The header {reading.used['value']!r} speaks of times between failures. Give "
            "gaps=True if they are, or gaps=False if they are ages."
        )
    names = _names(reading, system)
    labels = np.full(len(reading.rows), None) if names is None else names
    failures = failures_of(reading)
    # A row at age 0 marks the start of its system.
    stops = np.flatnonzero(reading.suspended & (reading.lower > 0))
    ages = reading.lower[stops]
    if gaps:
        totals = dict.fromkeys(labels.tolist(), 0.0)
        for row in failures:
            totals[labels[row]] += reading.lower[row]
        ages = ages + [totals[name] for name in labels[stops]]
    stated = list(zip(labels[stops].tolist(), ages.tolist(), strict=True))
    ends = dict(end.items()) if hasattr(end, "items") else {}
    if names is not None and not np.ndim(system):
        ends = {cell_text(name): age for name, age in ends.items()}
    planned = reading.end if end is None or ends else reading.ends(end)
    if planned is not None:
        each = zip(labels.tolist(), planned.tolist(), strict=True)
        stated += [(name, age) for name, age in each if name not in ends]
    for name, age in stated:
        if ends.setdefault(name, age) != age:
            raise DataError(
                f"{'The system' if name is None else f'System {name!r}'} has two ends, "
                f"{ends[name]:.15g} and {age:.15g}. Keep one, or name the column of systems with "
                "system=."
            )
    if names is None:
        return Histories(failures, None, ends.get(None) if set(ends) <= {None} else ends)
    return Histories(failures, names[failures], ends or None)


def _names(reading: Reading, system: Any) -> Array | None:
    if np.ndim(system):
        if len(system) != len(reading.rows):
            raise DataError(
                f"The lengths differ: system has {len(system)} and times has {len(reading.rows)}."
            )
        return np.array(list(system), dtype=object)
    column = system_column(reading) if system is None else reading.table.find(system, "system=")
    if column is None:
        return None
    labels, index = reading.table.labels(column)
    return np.array(labels, dtype=object)[index[reading.rows]]
