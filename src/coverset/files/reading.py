"""`read`: the observations in a user's file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverset.core import checks
from coverset.core.interval import Printable
from coverset.core.sample import Sample
from coverset.errors import DataError
from coverset.files import words
from coverset.files.accounting import Account
from coverset.files.layout import table_of
from coverset.files.lives import lives_of
from coverset.files.numerals import ABOVE, OBSERVED
from coverset.files.readout import MOST_READOUTS, inspections
from coverset.files.request import Column, Request
from coverset.files.roles import Roles, roles_of
from coverset.files.rows import from_ends, from_lists, from_values, limit_role
from coverset.files.selection import group_index, refuse_deciding
from coverset.files.source import name_of
from coverset.files.status import signs_of
from coverset.files.table import Table
from coverset.files.vocabulary import is_known, is_log
from coverset.numerics.arrays import Array

_ROLES = ("value", "lower", "upper", "failures", "suspensions", "start", "stop", "signs", "limit")
_ROLES_BESIDE = ("status", "count", "tested", "found", "system")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reading(Printable, Sample):
    """The observations in a file, ready for `coverset.fit`. Make it with `read`.

    Index it with a header to get any column, as numbers or else as text.
    """

    source: str
    table: Table
    roles: Roles
    rows: Array
    """The row of the table that each observation came from."""
    claimed: Collection[int]
    """The columns that serve as groups or covariates."""
    ignored: Collection[int]
    end: Array | None
    """The planned end of each observation, from ``end`` or from the as-of date."""
    settings: Sequence[int] = ()
    """Unused columns of a few numbers, such as stresses. A regression may yet explain them."""

    def facts(self) -> dict[str, Any]:
        """What was read, as plain values, for the ``file`` entry of the JSON format."""
        roles = {role: self.roles[role] for role in _ROLES + _ROLES_BESIDE if role in self.roles}
        return self.table.facts(self.source, roles, self.claimed)

    @property
    def used(self) -> dict[str, str]:
        """The header of the column in each role, such as ``{"value": "hours"}``."""
        return self.facts()["columns"]

    @property
    def unused(self) -> tuple[str, ...]:
        """The headers of the columns that played no part."""
        return tuple(self.facts()["unused"])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed in reading."""
        return tuple(self.facts()["notes"])

    def __getitem__(self, name: Column) -> Array:
        return self.column(self.table.find(name, "this name"))

    def column(self, column: int) -> Array:
        """A column of the table, with an entry for each observation."""
        if self.table.is_numeric(column):
            return self.table.numbers(column)[self.rows]
        labels, index = self.table.labels(column)
        return np.array(labels, dtype=object)[index[self.rows]]

    def part(self, members: Array) -> "Reading":
        """Some of the observations."""
        some = self.take(members)
        own: dict[str, Any] = {"lower": some.lower, "upper": some.upper, "repeats": some.repeats}
        end = None if self.end is None else self.end[members]
        return replace(self, **own, rows=self.rows[members], end=end)

    def ends(self, end: Any) -> Array:
        """An end for each observation, from one number, one for each, or a column."""
        if isinstance(end, str):
            planned = self.table.numbers(self.table.find(end, "--end"))[self.rows]
        else:
            planned = checks.numbers(end, "end", finite=False)
        if planned.shape not in ((), self.lower.shape):
            rows = len(self.lower)
            raise DataError(
                f"The lengths differ: end has {planned.size} entries and data has {rows}."
            )
        return np.broadcast_to(planned, self.lower.shape)

    def ended(self, end: Any) -> "Reading":
        """With planned ends. Where nothing else marks a suspension, a value at its end is one."""
        planned = self.ends(end)
        upper, reached = self.upper, self.lower == planned
        if self.complete and not self.roles.keys() & {"status", "failures"} and reached.any():
            upper = np.where(reached, np.inf, self.lower)
            self.table.notes.append("A value at its planned end was read as a suspension.")
        return replace(self, upper=upper, end=planned)

    def pooled(self) -> "Reading":
        """As one sample, which asks about `settings`."""
        for column in self.settings:
            name = self.table.names[column]
            raise DataError(
                f"{self.source}: Column {name!r} is unexplained, and holds "
                f"{self.table.shown(column)}. If these are stresses or groups, fit a regression, "
                f"or choose with --by {name!r} or --where {name + '=VALUE'!r}. If they say which "
                f"units failed, give --status {name!r} --failed CODE. If the rows are one sample, "
                f"give --ignore {name!r}."
            )
        return self

    def planned(self, censoring: str) -> Array | None:
        """The ``end=`` of a fit of lives under a `censoring` rule."""
        if "status" in self.roles and is_log(self.table.keys(self.roles["status"])[0]):
            raise DataError(
                f"{self.source} is a log of repairs, whose times are not the lives of separate "
                "units. Fit it with 'coverset growth' or power_law()."
            )
        return self.end if censoring in ("auto", "type1") else None

    def place(self, index: int) -> str:
        """Where in the file an observation stands."""
        listed = "suspensions" if self.suspended[index] else "failures"
        role = next(role for role in ("value", "upper", "stop", listed) if role in self.roles)
        return self.table.place(self.rows[index], self.roles[role])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if not self.complete:
            row = int(np.argmin(self.observed))
            raise DataError(f"{self.place(row)} is censored, and only observed values serve here.")
        counts = 1 if self.repeats is None else self.repeats.astype(int)
        return np.asarray(self.lower.repeat(counts), dtype=dtype)

    def __repr__(self) -> str:
        columns = ", ".join(f"{role} {name!r}" for role, name in self.used.items())
        unused = f"; unused: {', '.join(map(repr, self.unused))}" if self.unused else ""
        notes = "".join(f"\n  Note: {note}" for note in self.notes)
        return f"{self.source}: {self.counted()} ({columns}{unused}){notes}"


def read(
    path: Any,
    *,
    value: Column | None = None,
    status: Column | None = None,
    failed: Any = None,
    suspended: Any = None,
    detected: Any = None,
    nondetect: Any = None,
    count: Column | None = None,
    lower: Column | None = None,
    upper: Column | None = None,
    limit: Column | None = None,
    start: Any = None,
    stop: Column | None = None,
    as_of: Any = None,
    date_order: str | None = None,
    end: float | str | None = None,
    system: Column | None = None,
    where: Any = None,
    ignore: Column | Sequence[Column] = (),
    complete: bool = False,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    separator: str | None = None,
) -> Reading:
    """Read observations from CSV, TSV, plain text, an .xlsx workbook or a data frame.

    The layout is worked out from the file. Every column is used, shown to be harmless, or asked
    about in an error that names the option which settles it. Columns go by header, or by number
    from 1.

    Parameters
    ----------
    path
        A path, ``"-"`` for standard input, a file opened in binary mode, a pandas or polars frame,
        or a dict of columns.
    value, status, count
        The columns of the values, of their status, and of the units that each row stands for.
    failed, suspended
        The status code, or codes, of a failure or of a suspension. The other rows are of the other
        kind. ``""`` is the code of a blank.
    detected, nondetect
        The same for detected values and non-detects.
    lower, upper
        The columns of the ends of interval-censored rows.
    limit
        The column of limits, for non-detects that give no number.
    start, stop, as_of
        For lives in days: the column of start dates (or one date), the column of failure or
        removal dates, and the date to which units with none have run.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, where the dates leave it open.
    end
        The planned end, or its column. With no status, a value at its end is a suspension.
    system
        The column that names each row's system, for `power_law`.
    where
        The rows to keep: ``{"lot": "A"}``, ``{"lot": ["A", "B"]}``, ``"lot=A"`` or ``"lot!=C"``.
    ignore
        Columns that are no status, count or value, whatever they look like.
    complete
        Declares that no row is censored, whatever the other columns or the ties suggest.
    sheet, header, decimal, separator
        The worksheet's name; the line of the header, or 0 for none; ``"point"`` or ``"comma"``;
        the character between cells.

    Returns
    -------
    Reading
        The data for `fit`, `regress` and `power_law`.

    Examples
    --------
    >>> import io
    >>> import coverset as cs
    >>> data = cs.read(io.BytesIO(b"Life [h];State\\n152,5;F\\n288,25;F\\n341,5;F\\n400;S"))
    >>> data.used
    {'value': 'Life [h]', 'status': 'State'}
    >>> cs.fit(data, "weibull").description
    '3 failed, 1 suspended; stopped at 400 (inferred)'
    >>> pumps = {"installed": ["2024-01-01", "2024-03-01"], "failed on": ["2024-02-10", None]}
    >>> cs.read(pumps, as_of="2024-06-30").lower
    array([ 40., 121.])
    """
    request = Request.of(locals())
    try:
        with naming(path):
            return reading_of(table_of(path, request), name_of(path), request)
    except DataError as error:
        hint = " In Python, each --option is a keyword of read()." if " --" in str(error) else ""
        if " --by" in str(error):
            hint += " In place of --by, use where= for one group, or ignore= for a covariate."
        raise DataError(f"{error}{hint}") from None


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the file's name before any error from reading it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name_of(source)}: {error}") from None


def reading_of(table: Table, source: str, request: Request) -> Reading:
    """The observations in a table, once every column is accounted for."""
    by = [table.find(name, "--by") for name in request.by]
    ignored = [table.find(name, "--ignore") for name in request.ignore]
    claimed = [*request.claimed, *by]
    if isinstance(request.end, str):
        claimed.append(table.find(request.end, "--end"))
    aside = {*ignored, *claimed, *(i for i in table.filters if len(table.keys(i)[0]) == 1)}
    for column in set(by) - set(ignored):
        if words.header_key(table.names[column]) in words.FAILED | words.DETECTED:
            refuse_deciding(table, column, None, "--by")
    groups = group_index(table, by)
    # A readout table lists each cell of a regression in turn.
    cells = [*by, *request.claimed]
    tests = group_index(table, cells) if len(table.lines) <= MOST_READOUTS else groups
    roles = roles_of(table, request, aside, tests)
    if request.codes and "status" not in roles:
        raise DataError("No column holds that status code. Check it, and give --status COL.")

    def unused() -> list[int]:
        return [i for i in range(len(table.names)) if i not in aside and i not in roles.values()]

    stated = _stated(table, roles, request)
    roles |= limit_role(table, roles, stated, unused()) if "value" in roles else {}
    rows, lower, upper, repeats, end = _observations(table, roles, stated, request, tests)
    reading = Reading(
        lower,
        lower if upper is lower or (lower == upper).all() else upper,
        repeats,
        source=source,
        table=table,
        roles=roles,
        rows=rows,
        claimed=claimed,
        ignored=ignored,
        end=end,
    )
    for column in set(by) - set(ignored):
        marked = stated is None and len(rows) == len(groups) and reading.suspended.any()
        signs = np.where(reading.suspended, ABOVE, OBSERVED) if marked else stated
        refuse_deciding(table, column, signs, "--by")
    for column in set(table.filters) - set(ignored):
        _refuse_deciding_filter(table, column, roles, request)
    account = Account(table, roles, reading, groups, request)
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
        return *inspections(table, roles, groups), None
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
