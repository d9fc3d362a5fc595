"""Which column is which: the values or their ends, the status and the counts."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from coverset.errors import DataError
from coverset.files import dates, looks, words
from coverset.files.header import HEAD
from coverset.files.lives import is_literal, is_undated
from coverset.files.numerals import numeral
from coverset.files.owners import could_be_of_another
from coverset.files.readout import declared_roles, readout_roles, refuse_numbers_failed
from coverset.files.request import Request
from coverset.files.status import status_column
from coverset.files.table import Table
from coverset.numerics.arrays import Array

#: From a role (value, status, count, lower, upper, failures, signs, limit, ...) to its column.
Roles = dict[str, int]

INFINITE = {"*", "inf", "+inf", "infinity", "∞"}


def roles_of(table: Table, request: Request, aside: Collection[int], groups: Array) -> Roles:
    """Complete the roles that the user has given, from the columns not set `aside`."""
    given = {
        role: table.find(name, f"--{role}")
        for role, name in request.named.items()
        if not (role == "start" and is_literal(name))
    }
    roles = dict(given)
    if len(set(given.values())) < len(given):
        raise DataError(f"One column is named for two of {', '.join(f'--{r}' for r in given)}.")

    def free() -> list[int]:
        return [i for i in range(len(table.names)) if i not in aside and i not in roles.values()]

    if ("lower" in roles) != ("upper" in roles) or ("lower" in roles and "value" in roles):
        raise DataError("Give --lower and --upper together, and then no --value.")
    dated = bool(request.named.keys() & {"start", "stop"}) or request.as_of is not None
    if dated and roles.keys() & {"value", "lower"}:
        raise DataError("--start, --stop and --as-of give lives from dates, in place of values.")
    if request.readout is not None:
        if request.codes:
            raise DataError("--readout takes numbers of failures, and no status codes.")
        roles = declared_roles(roles, request.readout)
        return roles if "value" in roles else roles | {"value": _value(table, free())}
    if request.purpose == "sample" and not (dated or request.codes or roles.keys() - {"value"}):
        readout = readout_roles(table, [*free(), *roles.values()], groups)
        if readout and roles.items() <= readout.items():
            return readout
    if not (dated or "entry" in roles) and request.purpose == "sample":
        entries = [
            i for i in _headed(table, [*free(), *request.claimed], words.ENTRY) if _is_age(table, i)
        ]
        roles |= {"entry": entries[0]} if entries else {}
    if not (dated or roles.keys() & {"value", "lower"}):
        roles |= _ends(table, free()) or ({} if "status" in roles else _lists(table, free()))
    has_values = dated or bool(roles.keys() & {"value", "lower", "failures"})
    if "count" not in roles and "failures" not in roles:
        counts = [
            i for i in _headed(table, free(), words.COUNT) if "hz" not in table.names[i].lower()
        ]
        counts += [i for i in _headed(table, free(), words.UNIT_COUNT) if _is_count(table, i)]
        if counts and (has_values or len(free()) > 1):
            roles["count"] = counts[0]
    if "count" in roles and request.purpose == "sample" and not request.codes:
        named = [roles["status"]] if "status" in roles else free()
        refuse_numbers_failed(table, roles["count"], named)
    if not roles.keys() & {"status", "failures"} and (has_values or len(free()) > 1):
        value = roles.get("value")
        own = [i for i in free() if value is None or not could_be_of_another(table, i, value)]
        status = status_column(table, own, request.codes)
        roles |= {} if status is None else {"status": status}
    if dated or (not has_values and _are_lives_dated(table, free())):
        roles |= _dates(table, free(), roles, request)
    elif not has_values:
        roles["value"] = _value(table, free())
        _refuse_doubtful_times(table, roles["value"], free(), request)
    if "value" in roles:
        twins = [i for i in free() if _is_signed_twin(table, i, roles["value"])]
        roles |= {"signs": twins[0]} if twins else {}
        roles |= {} if "status" in roles else _failure_dates(table, free())
    if "lower" in roles and "lower" not in given and (others := _measurements(table, free())):
        raise DataError(
            f"Columns {table.listed([roles['lower'], roles['upper']])} could be the ends of "
            f"intervals, or limits beside the values in {table.listed(others)}. Give --lower and "
            "--upper, or --value COL."
        )
    return roles


def _is_age(table: Table, column: int) -> bool:
    """A column headed ``entry`` may also just number the rows."""
    counting = list(table.head(column)[:3]) == ["1", "2", "3"]
    return _has_numbers(table, column) and not (counting or looks.is_index(table, column))


def _is_count(table: Table, column: int) -> bool:
    counts = looks.whole_numbers(table, column)
    return counts is not None and not looks.is_index(table, column)


def _failure_dates(table: Table, free: Sequence[int]) -> Roles:
    """A date of failure that some units lack is their status."""
    found = [i for i in free if words.is_of_failure(table.names[i]) and table.is_dates(i)]
    cells = table.columns[found[0]][:HEAD] if len(found) == 1 else []
    lacking = any(is_undated(cell) or not dates.is_date(cell) for cell in cells)
    return {"status": found[0]} if lacking else {}


def _are_lives_dated(table: Table, free: Sequence[int]) -> bool:
    """Whether two columns of dates are all that could give lives."""
    dated = [column for column in free if table.is_dates(column)]
    others = [i for i in _measurements(table, free) if not looks.is_time_of_day(table, i)]
    # Beside the dates of failures, a time with a name of its own may be that of the repair.
    ended = any(_is_stop(table.names[column]) for column in dated)
    if len(dated) < 2 or any(
        words.is_measured(table.names[i]) if ended else _is_headed_as_values(table, i)
        for i in others
    ):
        return False
    if others:
        raise DataError(
            f"The values could be in {table.listed(others)}, or be the days between two of "
            f"{table.listed(dated)}. Give --value COL, or --start COL --stop COL."
        )
    return True


def _refuse_doubtful_times(table: Table, value: int, free: Sequence[int], request: Request) -> None:
    """Ask where the only numbers could be counts of failures, or a detail of dated repairs."""
    name, key = table.names[value], words.header_key(table.names[value])
    if words.is_life(key) or words.is_measured(name) or not free:
        return
    counted = key in words.FAILURE_LIST | words.COUNT
    if counted and (counts := looks.whole_numbers(table, value)) is not None and counts.min() < 10:
        raise DataError(
            f"Column {name!r} could count the failures of each period, and a fit needs the time of "
            f"each failure on a row of its own. If it holds times, give --value {name!r}."
        )
    if request.purpose == "repairs" and (dated := [i for i in free if table.is_dates(i)]):
        raise DataError(
            f"Column {name!r} may not hold the ages at failure. If it does, give --value {name!r}. "
            f"For the days since a start, give --start DATE --stop {table.listed(dated[:1])}."
        )


def _is_headed_as_values(table: Table, column: int) -> bool:
    name = table.names[column]
    return words.is_measured(name) or words.is_life(name)


def _dates(table: Table, free: Sequence[int], roles: Roles, request: Request) -> Roles:
    """The columns of the start and stop dates, where the user has not named them."""
    wanted = [role for role in ("start", "stop") if role not in request.named]
    found = [column for column in free if table.is_dates(column)]
    if len(found) < len(wanted):
        found += [i for i in free if table.is_blank(i) and _is_stop(table.names[i])]
    if len(wanted) == len(found) == 2:
        found.sort(key=lambda i: (_is_stop(table.names[i]), "" in table.columns[i][:HEAD]))
        if not ("status" in roles or request.as_of is not None or _is_stop(table.names[found[1]])):
            found.append(found[1])
    if wanted and len(found) != len(wanted):
        there = f"The dates are in {table.listed(dict.fromkeys(found))}. "
        there = there if found else "No column was found to hold dates, such as 2024-03-31. "
        raise DataError(
            f"{there}For lives from dates, name each unit's start with --start COL and its "
            "failure or removal with --stop COL."
        )
    return dict(zip(wanted, found, strict=False))


def _is_stop(name: str) -> bool:
    return words.is_of_failure(name) or bool(re.search("remov|replac|return", name.lower()))


def _headed(table: Table, columns: Iterable[int], names: Collection[str]) -> list[int]:
    return [i for i in columns if words.header_key(table.names[i]) in names]


def _ends(table: Table, free: Sequence[int]) -> Roles:
    lower, upper = _headed(table, free, words.LOWER), _headed(table, free, words.UPPER | words.END)
    if lower and upper and not table.is_dates(upper[0]):
        return {"lower": lower[0], "upper": upper[0]}
    start = [i for i in _headed(table, free, words.START) if _has_numbers(table, i)]
    if not (start and upper):
        return _open_pair(table, free)
    if any("*" in table.keys(i)[0] for i in (start[0], upper[0])):
        return {"lower": start[0], "upper": upper[0]}
    first, last = table.names[start[0]], table.names[upper[0]]
    raise DataError(
        f"Columns {first!r} and {last!r} could be the ends of intervals, or delayed entry as R "
        f"writes it. For intervals give --lower {first!r} --upper {last!r}. For delayed entry "
        f"give --entry {first!r}."
    )


def _open_pair(table: Table, free: Sequence[int]) -> Roles:
    """Numbers, and beside them numbers no smaller or infinite, under any headers."""
    for lower, upper in pairwise(free):
        keys = {cell.casefold() for cell in table.head(upper)}
        if keys & INFINITE and lower in _measurements(table, [lower]):
            low, high = (table.numerals(column).values for column in (lower, upper))
            if (
                keys > keys & INFINITE
                and all(map(numeral, keys - INFINITE))
                and not (low > high).any()
            ):
                return {"lower": lower, "upper": upper}
    return {}


def _has_numbers(table: Table, column: int) -> bool:
    return not table.is_dates(column) and (table.is_numeric(column) or "*" in table.head(column))


def _lists(table: Table, free: Sequence[int]) -> Roles:
    """Failure times and suspension times in a column each."""
    failures, suspensions = (
        [i for i in _headed(table, free, names) if table.is_numeric(i) or table.is_blank(i)]
        for names in (words.FAILURE_LIST, words.SUSPENSION_LIST)
    )
    if not (failures and suspensions):
        return {}
    pair = [failures[0], suspensions[0]]
    if not _measurements(table, [i for i in free if i not in pair]):
        return {"failures": pair[0], "suspensions": pair[1]}
    if all(set(table.keys(i)[0]) <= {"0", "1"} for i in pair) and _complementary(table, *pair):
        return {}
    raise DataError(
        f"Columns {table.listed(pair)} could be lists of times, or counts beside another column "
        "of times. Lay the table out as time, status and count."
    )


def _complementary(table: Table, one: int, other: int) -> bool:
    return bool((table.numbers(one) + table.numbers(other) == 1).all())


def _measurements(table: Table, free: Sequence[int]) -> list[int]:
    """The columns of numbers that do not just identify the rows."""
    flags = [i for i in _headed(table, free, words.ANY_STATUS) if len(set(table.columns[i])) < 4]
    numeric = [i for i in free if table.is_numeric(i) and i not in flags and not table.is_dates(i)]
    return [
        i for i in numeric if not words.is_label(table.names[i]) and not looks.is_index(table, i)
    ]


def _is_signed_twin(table: Table, column: int, value: int) -> bool:
    """Whether `column` repeats the values with their signs: ``<5`` beside ``5``."""
    cells = table.columns[column]
    if not table.is_numeric(column) or not any(sign in "".join(cells) for sign in "<>+"):
        return False
    twin = table.numerals(column)
    return bool(twin.signs.any()) and np.array_equal(twin.values, table.numerals(value).values)


def _value(table: Table, free: Sequence[int]) -> int:
    """The one column that could hold the values, with no rival that could not be read."""
    free = [i for i in free if not words.is_beside_values(table.names[i])] or free
    found = _measurements(table, free)
    found = [column for column in found if not _is_year(table, column)] or found
    # A time of day is no rival to values with a usual header, or to any beside a date.
    others = [column for column in found if not looks.is_time_of_day(table, column)]
    logged = any(map(table.is_dates, free)) and not all(looks.is_serial(table, i) for i in others)
    if logged or any(_is_headed_as_values(table, column) for column in others):
        found = others
    if not found:
        # A damaged column is still the one to report on, in preference to one of row numbers.
        if len(table.names) > 1:
            free = [i for i in free if not words.is_label(table.names[i])]
        named = [i for i in free if words.is_measured(table.names[i])]
        numeric = [i for i in free if table.is_numeric(i) and not table.is_dates(i)]
        blank = [i for i in free if table.is_blank(i) or looks.has_units_in_cells(table, i)]
        found = list(free) if len(free) == 1 else named or blank[:1] or numeric
    elif not any(_is_headed_as_values(table, column) for column in found):
        found += [i for i in free if i not in found and _is_rival(table, i)]
    if len(found) == 2:
        found = [a for a, b in (found, found[::-1]) if _is_signed_twin(table, b, a)][:1] or found
    if len(found) > 1:
        raise DataError(_several(table, found))
    dated = [column for column in free if table.is_dates(column) and column not in found]
    if found and dated and table.is_numeric(found[0]):
        serial = looks.is_serial(table, found[0]) and not _is_headed_as_values(table, found[0])
        if serial or looks.is_time_of_day(table, found[0]):
            raise DataError(
                f"Column {table.listed(found)} may not hold lives. If it does, give --value "
                f"{table.listed(found)}. For the days up to a date in {table.listed(dated)}, give "
                "--start COL or DATE, and --stop COL."
            )
    if not found:
        everything = table.listed(range(len(table.names)))
        raise DataError(
            f"No column holds the values. The file has: {everything}. Give --value COL, or for "
            "lives from dates --start and --stop."
        )
    return found[0]


def _is_year(table: Table, column: int) -> bool:
    """Whether a column holds calendar years, as beside annual maxima."""
    headed = words.header_key(table.names[column]) == "year"
    return headed and all(re.fullmatch(r"(18|19|20)\d\d", cell) for cell in table.head(column))


def _is_rival(table: Table, column: int) -> bool:
    """Whether a column was meant to hold values, though they cannot be read as numbers."""
    cells = table.head(column)
    damaged = all(cell[0].isdigit() for cell in cells) and not table.is_dates(column)
    headed = words.is_measured(table.names[column]) and damaged and not table.is_numeric(column)
    return headed or looks.has_units_in_cells(table, column)


def _several(table: Table, found: Sequence[int]) -> str:
    """The question when several columns hold numbers."""
    ragged = [column for column in found if "" in table.columns[column]]
    blanks = [table.columns[column].count("") for column in ragged]
    if len(ragged) > 1 and set(np.diff(blanks)) in ({1}, {-1}) and len(found) > 3:
        return (
            f"Columns {table.listed(ragged)} form a triangle, as returns by month of shipment "
            "do, and hold no lives. Lay the table out as lower, upper and count, with a row for "
            "the units of each shipment that are still in use."
        )
    message = (
        f"Several columns could hold the values: {table.listed(found)}. Say which with "
        "--value COL, and name any groups with --by COL."
    )
    days = [i for i in found if all(re.fullmatch(r"[34]\d{4}", c) for c in table.head(i))]
    if len(days) > 1 and any(_is_stop(table.names[column]) for column in days):
        return (
            f"Columns {table.listed(days)} look like a spreadsheet's numbers for dates. Format "
            "them as dates and save the file again, or else give --value COL."
        )
    years = [i for i in found if all(re.fullmatch(r"(19|20)\d\d", c) for c in table.head(i))]
    if len(years) > 1:
        return f"{message} If {table.listed(years)} are years, add a column of their difference."
    if table.names[0] == "column 1":
        return f"{message} If they are all one list, put one value on each line."
    if len(found) == 2 and words.header_key(table.names[found[0]]) not in words.START:
        with suppress(DataError):
            low, high = (table.numerals(column).values for column in found)
            if not ((low > high).any() or any(_is_headed_as_values(table, i) for i in found)):
                message += " If they are the ends of intervals, give --lower and --upper."
        message += " If they are two lists, head them failures and suspensions." * bool(ragged)
    return message
