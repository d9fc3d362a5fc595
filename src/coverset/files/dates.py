"""Cells as dates and durations."""

import re
from collections.abc import Sequence

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.numerals import ABOVE, OBSERVED, Numerals
from coverset.numerics.arrays import Array

ORDERS = ("dmy", "mdy", "ymd")

_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:\d{4}|\d\d)"
COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}", re.I)
#: Three numbers whose order is open, and the time of day.
_OPEN = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2({_YEAR})({_TIME})", re.I)
_SPELLED = re.compile(
    rf"(?:\d\d?\.?[- /]?{_MONTH}[- /]?|{_MONTH} \d\d?(?:st|nd|rd|th)?,? ){_YEAR}{_TIME}", re.I
)
DURATION = re.compile(r"(>)?(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(\+)?")
_HOURS_IN = {"days": 24.0, "minutes": 1 / 60, "min": 1 / 60, "seconds": 1 / 3600}


def is_date(cell: str) -> bool:
    """Whether `cell` is written as a date, with or without a time of day."""
    return bool(_YEAR_FIRST.fullmatch(cell) or _OPEN.fullmatch(cell) or _SPELLED.fullmatch(cell))


def durations(cells: Sequence[str], header: str) -> tuple[Numerals, str]:
    """A column of h:mm:ss, and its unit: hours, unless the `header` names another.

    Two fields may be h:mm or mm:ss. They are read in the unit of the first, and never beside three.
    """
    found = [DURATION.fullmatch(cell.strip()) for cell in cells]
    full = any(one and one[5] for one in found)
    said = re.findall(r"[a-z]+", words.cell_key(header)) if ":" not in header else []
    unit = next((word for word in said if word in _HOURS_IN and full), "hours")
    values, signs = np.full(len(cells), np.nan), np.full(len(cells), OBSERVED, dtype=np.int8)
    for row, one in enumerate(found):
        if one and bool(one[5]) == full:
            days, hours, minutes, seconds = (
                float((f or "0").replace(",", ".")) for f in one.groups()[1:5]
            )
            values[row] = (24 * days + hours + minutes / 60 + seconds / 3600) / _HOURS_IN.get(
                unit, 1
            )
            signs[row] = ABOVE if one[1] or one[6] else OBSERVED
    return Numerals(values, signs), unit if full else "the unit before the colon"


def order_of(cells: Sequence[str], given: str | None) -> str:
    """The order of day, month and year: as `given`, or the only one that all the `cells` allow."""
    if given is not None:
        if given not in ORDERS:
            raise DataError(f"--date-order is {given!r}: give dmy, mdy or ymd.")
        return given
    found = [one for cell in cells if not cell[:4].isdigit() and (one := _OPEN.fullmatch(cell))]
    orders = ORDERS if all(len(one[4]) == 2 and one[2] == "-" for one in found) else ORDERS[:2]
    against = {order: next((f[0] for f in found if not _allows(f, order)), "") for order in orders}
    allowed = [order for order in orders if not against[order]]
    if not allowed:
        raise DataError(
            f"The dates follow no one order: {against['dmy']!r} is not day first, and "
            f"{against['mdy']!r} is not month first. Correct them."
        )
    for one in found:
        if len({_year_first(one, order) for order in allowed}) > 1:
            options = " or ".join(f"--date-order {order}" for order in allowed)
            raise DataError(f"No date settles which is the day in {one[0]!r}. Give {options}.")
    return allowed[0]


def _fields(found: re.Match[str], order: str) -> list[int]:
    return [int(found[(1, 3, 4)[order.index(letter)]]) for letter in "ymd"]


def _allows(found: re.Match[str], order: str) -> bool:
    _, month, day = _fields(found, order)
    return 1 <= month <= 12 and 1 <= day <= 31


def _year_first(found: re.Match[str], order: str) -> str:
    year, month, day = _fields(found, order)
    # Two-digit years follow POSIX: 69 is 1969, and 68 is 2068.
    year += 0 if year > 99 else 1900 if year > 68 else 2000
    return f"{year}-{month:02}-{day:02}{found[5]}"


def seconds_of(cells: Sequence[str], order: str) -> Array:
    """Dates as seconds since 1970, with NaN for any other cell."""

    def parsed(texts: Sequence[str], form: str) -> Array:
        import pandas as pd

        dates = pd.to_datetime(
            pd.Index(texts, dtype=object), format=form, errors="coerce", utc=True
        )
        return _seconds(dates.tz_localize(None).to_numpy().astype("M8[ms]"))

    # The parser would take a bare year or month for its first day, and "today" for today.
    texts = [
        cell if len(cell) > 7 and cell[:4].isdigit() else _rewritten(cell, order) for cell in cells
    ]
    if (found := iso_seconds(texts)) is not None:
        return found
    found = parsed(texts, "ISO8601")
    if others := [row for row in np.flatnonzero(np.isnan(found)) if _is_for_words(texts[row])]:
        found[others] = parsed([texts[row] for row in others], "mixed")
    return found


def iso_seconds(cells: Sequence[str]) -> Array | None:
    """The same for cells that are all blank or like 2024-03-31 [23:59:59]; else None.

    NumPy reads these in less time than it takes to import pandas.
    """
    width = len(next(filter(None, cells), ""))
    if width not in (10, 19):
        return None
    filled, text = np.fromiter(cells, bool, len(cells)), "".join(cells)
    marks = {4: "-", 7: "-"} | ({13: ":", 16: ":"} if width == 19 else {})
    count, seconds = np.count_nonzero(filled), np.full(len(cells), np.nan)
    if len(text) != width * count or any(text[at::width] != marks[at] * count for at in marks):
        return None
    try:
        seconds[filled] = _seconds(np.frombuffer(text.encode("ascii"), f"S{width}").astype("M8[s]"))
    except ValueError:
        return None
    return seconds


def _seconds(moments: Array) -> Array:
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _rewritten(cell: str, order: str) -> str:
    found = _OPEN.fullmatch(cell)
    return _year_first(found, order) if found else cell if is_date(cell) else ""


def _is_for_words(text: str) -> bool:
    """Whether a date needs the free parser, and gives it no room to swap the day and the month."""
    if _YEAR_FIRST.fullmatch(text):
        return int(re.split(r"\D", text)[1]) <= 12
    return bool(_SPELLED.fullmatch(text))
