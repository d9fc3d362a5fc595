"""Which column is which: the values or their ends, the status and the counts."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.status import status_column
from coverset.files.table import Table
from coverset.numerics.arrays import Array

#: From a role (value, status, count, lower, upper, failures, signs, limit, ...) to its column.
Roles = dict[str, int]


def roles_of(table: Table, given: Roles, aside: Collection[int]) -> Roles:
    """Complete the roles that the user has `given`, from the columns not set `aside`."""
    roles = dict(given)
    if len(set(given.values())) < len(given):
        raise DataError(f"One column is named for two of {', '.join(f'--{r}' for r in given)}.")

    def free() -> list[int]:
        return [i for i in range(len(table.names)) if i not in aside and i not in roles.values()]

    if ("lower" in roles) != ("upper" in roles) or ("lower" in roles and "value" in roles):
        raise DataError("Give --lower and --upper together, and then no --value.")
    if not roles.keys() & {"value", "lower"}:
        roles |= _ends(table, free()) or ({} if "status" in roles else _lists(table, free()))
    has_values = bool(roles.keys() & {"value", "lower", "failures"})
    if "count" not in roles and "failures" not in roles:
        counts = [
            i for i in _headed(table, free(), words.COUNT) if "hz" not in table.names[i].lower()
        ]
        if counts and (has_values or len(free()) > 1):
            roles["count"] = counts[0]
    if not roles.keys() & {"status", "failures"} and (has_values or len(free()) > 1):
        status = status_column(table, free())
        roles |= {} if status is None else {"status": status}
    if not has_values:
        roles["value"] = _value(table, free())
    if "value" in roles:
        twins = [i for i in free() if _is_signed_twin(table, i, roles["value"])]
        roles |= {"signs": twins[0]} if twins else {}
        roles |= _limit(table, roles, free())
    if "lower" in roles and "lower" not in given and (others := _measurements(table, free())):
        raise DataError(
            f"Columns {table.listed([roles['lower'], roles['upper']])} could be the ends of "
            f"intervals, or limits beside the values in {table.listed(others)}. Give --lower and "
            "--upper, or --value COL."
        )
    _refuse_unexplained(table, roles, free())
    return roles


def _headed(table: Table, columns: Iterable[int], names: Collection[str]) -> list[int]:
    return [i for i in columns if words.header_key(table.names[i]) in names]


def _ends(table: Table, free: Sequence[int]) -> Roles:
    lower, upper = _headed(table, free, words.LOWER), _headed(table, free, words.UPPER | words.END)
    if lower and upper:
        return {"lower": lower[0], "upper": upper[0]}
    start = [i for i in _headed(table, free, words.START) if _has_numbers(table, i)]
    if not (start and upper):
        return {}
    if any("*" in table.keys(i)[0] for i in (start[0], upper[0])):
        return {"lower": start[0], "upper": upper[0]}
    first, last = table.names[start[0]], table.names[upper[0]]
    raise DataError(
        f"Columns {first!r} and {last!r} could be the ends of intervals, or delayed entry as R "
        f"writes it. For intervals give --lower {first!r} --upper {last!r}. Delayed entry (left "
        "truncation) is not supported."
    )


def unstated(table: Table, roles: Roles) -> Array:
    """The rows that are marked as non-detects and give no number."""
    keys, index = table.keys(roles["value"])
    found = np.isin(keys, list(words.BELOW_WORDS))[index]
    if "status" in roles and "" in keys:
        codes, rows = table.keys(roles["status"])
        found |= (index == keys.index("")) & np.isin(codes, list(words.BELOW_WORDS))[rows]
    return found


def _limit(table: Table, roles: Roles, free: Sequence[int]) -> Roles:
    """The column of limits, if some non-detect has none of its own."""
    limits = _headed(table, free, words.LIMIT)
    if not (limits and unstated(table, roles).any()):
        return {}
    if len(limits) > 1:
        raise DataError(
            f"Several columns could hold the limits of the non-detects: {table.listed(limits)}. "
            "Set all but one aside with --ignore COL."
        )
    return {"limit": limits[0]}


def _has_numbers(table: Table, column: int) -> bool:
    return table.is_numeric(column) or "*" in table.keys(column)[0]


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
        "of times. Lay the table out as time, status and count, or use --ignore COL."
    )


def _complementary(table: Table, one: int, other: int) -> bool:
    return bool((table.numbers(one) + table.numbers(other) == 1).all())


def _is_row_number(table: Table, column: int) -> bool:
    cells = [words.cell_key(cell) for cell in table.columns[column][:50]]
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _measurements(table: Table, free: Sequence[int]) -> list[int]:
    """The columns of numbers that do not just identify the rows."""
    flags = [i for i in _headed(table, free, words.ANY_STATUS) if len(set(table.columns[i])) < 4]
    numeric = [i for i in free if table.is_numeric(i) and i not in flags]
    return [i for i in numeric if not words.is_label(table.names[i]) and not _is_index(table, i)]


def _is_index(table: Table, column: int) -> bool:
    name = table.names[column]
    return (
        not words.is_known_header(name) and len(table.lines) > 2 and _is_row_number(table, column)
    )


def _is_signed_twin(table: Table, column: int, value: int) -> bool:
    """Whether `column` repeats the values with their signs: ``<5`` beside ``5``."""
    cells = table.columns[column]
    if not table.is_numeric(column) or not any(sign in "".join(cells) for sign in "<>+"):
        return False
    twin = table.numerals(column)
    return bool(twin.signs.any()) and np.array_equal(twin.values, table.numerals(value).values)


def _value(table: Table, free: Sequence[int]) -> int:
    free = [i for i in free if not words.is_beside_values(table.names[i])] or free
    found = _measurements(table, free)
    if not found:
        # A damaged column is still the one to report on, in preference to one of row numbers.
        named = [i for i in free if words.is_measured(table.names[i])]
        unlabelled = [i for i in free if table.is_numeric(i) and not words.is_label(table.names[i])]
        blank = [i for i in free if table.is_blank(i)]
        found = list(free) if len(free) == 1 else named or blank[:1] or unlabelled
    elif not any(words.is_measured(table.names[i]) for i in found):
        found += [i for i in free if words.is_measured(table.names[i]) and table.is_blank(i)]
    if len(found) == 2:
        found = [a for a, b in (found, found[::-1]) if _is_signed_twin(table, b, a)][:1] or found
    if len(found) == 1:
        return found[0]
    if not found:
        everything = table.listed(range(len(table.names)))
        raise DataError(
            f"No column holds the values. The file has: {everything}. Give --value COL."
        )
    raise DataError(
        f"Several columns could hold the values: {table.listed(found)}. Say which with "
        "--value COL, and name any others with --by, --count or --status."
    )


def _refuse_unexplained(table: Table, roles: Roles, unused: Sequence[int]) -> None:
    """Ask about an unused column that would change the answer if it meant what it seems to."""
    for column in unused:
        name = table.names[column]
        if words.header_key(name) in words.ANALYTE and len(table.keys(column)[0]) > 1:
            raise DataError(
                f"Column {name!r} names several substances. Fit each with --by {name!r}, or pool "
                f"them with --ignore {name!r}."
            )
        if not table.is_numeric(column):
            cells = table.columns[column]
            units = set(map(words.header_key, set(cells))) if words.is_unit(cells[0]) else set()
            if len(units) > 1 and units <= words.UNITS:
                raise DataError(
                    f"Column {name!r} holds several units: {', '.join(sorted(units))}. Convert "
                    f"the values to one unit, or give --ignore {name!r}."
                )
            continue
        key = words.header_key(name)
        if key in words.START and "value" in roles and set(table.keys(column)[0]) != {"0"}:
            raise DataError(
                f"Column {name!r} could mean delayed entry, which is not supported, or the start "
                f"of an interval. Give --lower and --upper, or --ignore {name!r}."
            )
        if key in words.PERHAPS_COUNT | words.COUNT and "count" not in roles:
            keys = table.keys(column)[0]
            repeats = len(keys) < len(table.lines) and keys != ["1"]
            if all(map(str.isdigit, keys)) and repeats and "hz" not in name.lower():
                raise DataError(
                    f"Column {name!r} could count the units in each row. Give --count {name!r} "
                    f"if it does, and --ignore {name!r} if not."
                )
