"""From a table to a `Reading`: roles, then rows, then an account of the other columns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.accounting import Account
from coverset.files.lives import lives_of
from coverset.files.numerals import ABOVE, OBSERVED
from coverset.files.reading import Reading
from coverset.files.readout import MOST_READOUTS, inspections
from coverset.files.request import LABELS, Request
from coverset.files.roles import Roles, roles_of
from coverset.files.rows import from_ends, from_lists, from_values, limit_role
from coverset.files.selection import group_index, refuse_deciding
from coverset.files.status import signs_of, signs_of_modes
from coverset.files.table import Table
from coverset.files.vocabulary import is_known
from coverset.numerics.arrays import Array


def reading_of(table: Table, source: str, request: Request) -> Reading:
    """The observations in a table, once every column is accounted for."""
    by = [table.find(name, "--by") for name in request.by]
    ignored = [table.find(name, "--ignore") for name in request.ignore]
    claimed = [*request.claimed, *by]
    if isinstance(request.end, str):
        claimed.append(table.find(request.end, "--end"))
    named = {key: name for key in LABELS if (name := getattr(request, key)) is not None}
    labels = {key: table.find(name, f"--{key}") for key, name in named.items()}
    aside = {
        *labels.values(),
        *ignored,
        *claimed,
        *(i for i in table.filters if len(table.keys(i)[0]) == 1),
    }
    for column in set(by) - set(ignored):
        if words.header_key(table.names[column]) in words.FAILED | words.DETECTED:
            refuse_deciding(table, column, None, "--by")
    groups = group_index(table, by)
    # A readout table lists each cell of a regression in turn.
    parted = request.claimed and len(table.lines) <= MOST_READOUTS
    cells = group_index(table, [*by, *request.claimed]) if parted else groups
    roles = roles_of(table, request, aside, cells)
    if request.codes and "status" not in roles:
        raise DataError("No column holds that status code. Check it, and give --status COL.")

    def unused() -> list[int]:
        return [i for i in range(len(table.names)) if i not in aside and i not in roles.values()]

    stated = _stated(table, roles, request)
    if (mode := labels.get("mode")) is not None and not roles.keys() & {
        "status",
        "failures",
        "lower",
        "tested",
    }:
        stated = None if request.complete else signs_of_modes(table, mode)
        roles |= {} if stated is None else {"status": mode}
    roles |= limit_role(table, roles, stated, unused()) if "value" in roles else {}
    rows, lower, upper, repeats, end = _observations(table, roles, stated, request, cells)
    reading = Reading(
        lower,
        lower if upper is lower or (lower == upper).all() else upper,
        repeats,
        table.numbers(roles["entry"])[rows] if "entry" in roles else None,
        source=source,
        table=table,
        roles=roles,
        rows=rows,
        claimed=claimed,
        ignored=ignored,
        end=end,
        labels=labels,
    )
    for column in set(by) - set(ignored):
        marked = stated is None and len(rows) == len(groups) and reading.suspended.any()
        signs = np.where(reading.suspended, ABOVE, OBSERVED) if marked else stated
        refuse_deciding(table, column, signs, "--by")
    for column in set(table.filters) - set(ignored):
        _refuse_deciding_filter(table, column, roles, request)
    account = Account(table, roles, reading, groups, cells, request)
    account.settle(unused())
    reading = replace(reading, settings=account.settings(unused()))
    if request.end is not None and request.purpose == "sample":
        reading = reading.ended(request.end)
    if request.complete and not reading.complete:
        place = reading.place(int(np.argmin(reading.observed)))
        raise DataError(f"{place} is censored: leave out --complete.")
    return reading


def _stated(table: Table, roles: Roles, request: Request) -> Array | None:
    if "status" not in roles:
        return None
    return signs_of(table, roles, request.codes, named="status" in request.named)


def _refuse_deciding_filter(table: Table, column: int, roles: Roles, request: Request) -> None:
    """Judge a column of ``--where`` by all the rows, since those it drops show what it decides."""
    whole, signs = replace(table.whole or table, notes=[]), None
    dropped = set(whole.keys(column)[0]) - set(table.keys(column)[0])
    if column == roles.get("status") and not any(map(is_known, dropped)):
        return
    with suppress(DataError):
        signs = _stated(whole, roles, request)
    refuse_deciding(whole, column, signs, "--where")


def _observations(
    table: Table, roles: Roles, stated: Array | None, request: Request, groups: Array
) -> tuple[Array, Array, Array, Array | None, Array | None]:
    """Each observation's row in the table, its lower and upper end, count and planned end."""
    if "tested" in roles:
        return *inspections(table, roles, groups, request.readout), None
    if "failures" in roles:
        if "count" in roles:
            raise DataError("--count cannot go with separate columns of failures and suspensions.")
        return *from_lists(table, roles), None, None
    repeats = end = None
    if "stop" in roles:
        lower, upper, end = lives_of(table, roles, stated, request)
    else:
        lower, upper = (from_ends if "lower" in roles else from_values)(table, roles, stated)
    if "count" in roles:
        repeats = table.numbers(roles["count"])
        table.refuse_uncountable(repeats, roles["count"])
    return np.arange(len(table.lines)), lower, upper, repeats, end
