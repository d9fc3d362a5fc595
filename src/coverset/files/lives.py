"""Lives from dates: the days from each unit's start to its failure, removal or the as-of date."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coverset.errors import DataError
from coverset.files import dates, words
from coverset.files.numerals import ABOVE, OBSERVED
from coverset.files.piles import pile
from coverset.files.request import Request
from coverset.files.table import Table
from coverset.numerics.arrays import Array

_DAY = 86_400
#: 1901 and 2100, in seconds since 1970. Databases write dates beyond them in place of a blank.
_PLAUSIBLE = (-2_177_452_800, 4_070_908_800)
_PLACEHOLDER = re.compile(r"\b(000[01]|1899|1900|2099|9999)\b")
_CENTURY = " A year of two digits is read as 1969 to 2068: write any other in full."
_EARLY = "it is before the unit's start. Correct it, or name the columns with --start and --stop."


def is_literal(given: Any) -> bool:
    """Whether a ``start`` option is one date for all units, and no column."""
    return dates.is_date(str(given).strip())


def lives_of(
    table: Table, roles: Mapping[str, int], stated: Array | None, request: Request
) -> tuple[Array, Array, Array | None]:
    """Each row's lower and upper end in days, and its planned end if an as-of date gives one.

    Without a status, a unit with a stop date failed. The as-of date is the planned end of every
    unit only if none left the record before it unfailed.
    """
    dated = [roles[r] for r in ("start", "stop", "status") if r in roles]
    dated = [column for column in dated if column != roles.get("status") or table.is_dates(column)]
    moments = _moments(table, dated, request.date_order)
    if "start" in roles:
        start = moments[roles["start"]]
        table.refuse_any(np.isnan(start), roles["start"], "every unit needs the date of its start.")
    else:
        start = np.full(len(table.lines), _one_date(request.named["start"], "--start", request))
    column, stop = roles["stop"], moments[roles["stop"]]
    if roles.get("status") in moments:
        stop = np.fmin(stop, moments[roles["status"]])
    running = np.isnan(stop)
    suspended = running if stated is None else stated == ABOVE
    if stated is not None:
        table.refuse_any(~suspended & (stated != OBSERVED), roles["status"], "dates need F or S.")
        table.refuse_any(running & ~suspended, column, "this unit failed, so it needs its date.")
    if (reverse := stop < start).any():
        short = any(not re.search(r"\d{4}", table.columns[i][reverse.argmax()]) for i in dated)
        table.refuse_any(reverse, column, _EARLY + _CENTURY * short)
    remedy = "a failure on the day of the start has a life of 0. Add the time of day to both."
    table.refuse_any((stop == start) & ~suspended, column, remedy)
    planned = None
    if request.as_of is None:
        remedy = "if the unit is still running, give the date of the record with --as-of DATE."
        table.refuse_any(running, column, remedy)
        unmarked = stated is None and not request.complete
        if unmarked and pile(stop, np.ones(len(stop)), stop.max(), rounded=False):
            remedy = (
                "many units share this last date. If they were still running, leave it blank and "
                "give it as --as-of. If all failed, give --complete."
            )
            table.refuse_any(stop == stop.max(), column, remedy)
    else:
        as_of = _one_date(request.as_of, "--as-of", request)
        for role, late in (("stop", stop > as_of), ("start", start > as_of)):
            remedy = "it is after the --as-of date. Correct it, or give the record's true date."
            table.refuse_any(late, roles.get(role, column), remedy)
        stop = np.where(running, as_of, stop)
        if early := int((suspended & (stop < as_of)).sum()):
            table.notes.append(
                f"Rows removed unfailed before the as-of date: {early:,}. So that date is not "
                "every unit's planned end."
            )
        else:
            planned = (as_of - start) / _DAY
    origin = repr(table.names[roles["start"]]) if "start" in roles else request.named["start"]
    meaning = "; a unit with a date there failed" if stated is None else ""
    table.notes.append(f"Lives are the days from {origin} to {table.names[column]!r}{meaning}.")
    days = (stop - start) / _DAY
    return days, np.where(suspended, np.inf, days), planned


def is_undated(key: str) -> bool:
    """Whether a cell of a column of dates says that there is none yet."""
    if _PLACEHOLDER.search(key) and dates.is_date(key):
        return True
    return words.is_gap(key) or key == "nat" or key in words.SUSPENSION_WORDS


def _moments(table: Table, columns: Sequence[int], order: str | None) -> dict[int, Array]:
    """Columns of dates as seconds, with NaN for none. All of them settle the order together."""
    # Days repeat, so each is read once. With a time of day, nearly every cell is new.
    timed = [column for column in columns if ":" in "".join(table.head(column))]
    plain = {column: dates.iso_seconds(table.columns[column]) for column in timed}
    found = {column: seconds for column, seconds in plain.items() if seconds is not None}
    others = {i: table.distinct(i, str.strip) for i in columns if i not in found}
    order = dates.order_of([cell for cells, _ in others.values() for cell in cells], order)
    for column, (cells, index) in others.items():
        seconds = dates.seconds_of(cells, order)
        wrong = np.isnan(seconds)
        wrong[wrong] = [not is_undated(words.cell_key(cells[i])) for i in np.flatnonzero(wrong)]
        table.refuse_any(wrong[index], column, "that is not a date. Write it as in 2024-03-31.")
        found[column] = seconds[index]
    for column, seconds in found.items():
        far = (seconds < _PLAUSIBLE[0]) | (seconds >= _PLAUSIBLE[1])
        table.refuse_any(far, column, "if it stands for no date, leave the cell blank.")
    return found


def _one_date(given: Any, option: str, request: Request) -> float:
    text = [str(given).strip()]
    try:
        found = dates.seconds_of(text, dates.order_of(text, request.date_order))[0]
    except DataError:
        found = np.nan
    if np.isnan(found):
        raise DataError(f"{option} is {text[0]!r}: give a date, year first, as in 2024-03-31.")
    return float(found)
