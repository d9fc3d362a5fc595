"""`read`: the observations in a user's file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverset.core.interval import Printable
from coverset.core.sample import Sample
from coverset.errors import DataError
from coverset.files.numerals import ABOVE, BELOW, OBSERVED
from coverset.files.roles import Roles, roles_of, unstated
from coverset.files.source import Source, name_of
from coverset.files.status import signs_of
from coverset.files.table import Table, table_of
from coverset.numerics.arrays import Array

Column = str | int
_ROLES = ("value", "lower", "upper", "failures", "suspensions", "signs", "limit", "status", "count")
_OPEN = {
    "lower": ("", "*", "-inf", "-infinity", "na"),
    "upper": ("", "*", "inf", "+inf", "infinity", "∞", "na"),
}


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

    def facts(self) -> dict[str, Any]:
        """What was read, as plain values, for the ``file`` entry of the JSON format."""
        roles = {role: self.roles[role] for role in _ROLES if role in self.roles}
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
        ends: dict[str, Any] = {"lower": some.lower, "upper": some.upper, "repeats": some.repeats}
        return replace(self, **ends, rows=self.rows[members])

    def place(self, index: int) -> str:
        """Where in the file an observation stands."""
        listed = "suspensions" if self.suspended[index] else "failures"
        role = next(role for role in ("value", "upper", listed) if role in self.roles)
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
        observed, censored = (int(self.units(rows)) for rows in (self.observed, ~self.observed))
        return f"{self.source}: {observed} observed, {censored} censored ({columns}{unused}){notes}"


def read(
    path: Source,
    *,
    value: Column | None = None,
    status: Column | None = None,
    failed: Any = None,
    detected: Any = None,
    count: Column | None = None,
    lower: Column | None = None,
    upper: Column | None = None,
    ignore: Column | Sequence[Column] = (),
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
) -> Reading:
    """Read observations from CSV, TSV, plain text or an .xlsx workbook.

    The layout is worked out from the file. Where two readings are likely, the error names the
    option that settles it. Columns go by header, or by number from 1.

    Parameters
    ----------
    path
        A path, ``"-"`` for standard input, or a file opened in binary mode.
    value, status, count
        The columns of the values, of their status, and of the units that each row stands for.
    failed, detected
        The status code, or codes, of an observed value. Other rows are suspensions with
        `failed`, and non-detects with `detected`.
    lower, upper
        The columns of the ends of interval-censored rows.
    ignore
        Columns that are no status, count or value, whatever they look like.
    sheet, header, decimal
        The worksheet's name; the line of the header, or 0 for none; ``"point"`` or ``"comma"``.

    Examples
    --------
    >>> import io
    >>> import coverset as cs
    >>> data = cs.read(io.BytesIO(b"Life [h];State\\n152,5;F\\n288,25;F\\n341,5;F\\n400;S"))
    >>> data.used
    {'value': 'Life [h]', 'status': 'State'}
    >>> cs.fit(data, "weibull").description
    '3 failed, 1 suspended; stopped at 400 (inferred)'
    """
    named = {"value": value, "status": status, "count": count, "lower": lower, "upper": upper}
    try:
        with naming(path):
            table = table_of(
                path, sheet=sheet, header=header, decimal=decimal, by_position=status is not None
            )
            ignored = [table.find(name, "--ignore") for name in _several(ignore)]
            codes = [[str(code) for code in _several(given)] for given in (failed, detected)]
            return reading_of(table, name_of(path), named, *codes, ignored=ignored)
    except DataError as error:
        hint = " In Python, each --option is a keyword of read()." if " --" in str(error) else ""
        raise DataError(f"{error}{hint}") from None


def _several(given: Any) -> list[Any]:
    return (
        [] if given is None else list(given) if isinstance(given, list | tuple | set) else [given]
    )


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name before any error from reading it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name_of(source)}: {error}") from None


def reading_of(
    table: Table,
    source: str,
    named: dict[str, Any],
    failed: Sequence[str] = (),
    detected: Sequence[str] = (),
    *,
    ignored: Collection[int] = (),
    claimed: Collection[int] = (),
) -> Reading:
    """The observations in a table. `claimed` columns serve the caller, as groups or covariates."""
    given = {role: table.find(n, f"--{role}") for role, n in named.items() if n is not None}
    roles = roles_of(table, given, {*ignored, *claimed})
    if (failed or detected) and "status" not in roles:
        raise DataError("No column looks like a status for that code. Name it with --status COL.")
    stated = signs_of(table, roles["status"], failed, detected) if "status" in roles else None
    rows = np.arange(len(table.lines))
    if "failures" in roles:
        if "count" in roles:
            raise DataError("--count cannot go with separate columns of failures and suspensions.")
        rows, lower, upper = _from_lists(table, roles)
    elif "lower" in roles:
        lower, upper = _from_ends(table, roles, stated)
    else:
        lower, upper = _from_values(table, roles, stated)
    repeats = None
    if "count" in roles:
        repeats = table.numbers(roles["count"])
        bad = (repeats < 0) | (repeats != np.floor(repeats))
        table.refuse_any(bad, roles["count"], "a count is a whole number, 0 or more.")
    return Reading(
        lower,
        lower if upper is lower or (lower == upper).all() else upper,
        repeats,
        source=source,
        table=table,
        roles=roles,
        rows=rows,
        claimed=claimed,
    )


def _from_values(table: Table, roles: Roles, stated: Array | None) -> tuple[Array, Array]:
    bare = unstated(table, roles) if "limit" in roles else None
    values = table.numbers(roles["value"], spared=bare, signs=True)
    signed = roles.get("signs", roles["value"])
    signs = table.numerals(signed).signs
    if bare is not None:
        values = np.where(bare, table.numbers(roles["limit"], spared=~bare), values)
        signs = np.where(bare, BELOW, signs)
    if stated is not None:
        clash = (signs != OBSERVED) & (signs != stated)
        status = table.names[roles["status"]]
        table.refuse_any(clash, signed, f"its sign disagrees with column {status!r}. Correct one.")
        signs = stated
    if not signs.any():
        return values, values
    return np.where(signs == BELOW, -np.inf, values), np.where(signs == ABOVE, np.inf, values)


def _from_ends(table: Table, roles: Roles, stated: Array | None) -> tuple[Array, Array]:
    ends = []
    for role, infinity in (("lower", -np.inf), ("upper", np.inf)):
        keys, index = table.keys(roles[role])
        is_open = np.isin(keys, _OPEN[role])[index]
        ends.append(np.where(is_open, infinity, table.numbers(roles[role], spared=is_open)))
    lower, upper = ends
    remedy = "both ends of this row are open. Fill one in or remove the row."
    table.refuse_any(np.isinf(lower) & np.isinf(upper), roles["lower"], remedy)
    table.refuse_any(lower > upper, roles["lower"], "it exceeds the upper end of its row.")
    if stated is not None:
        # A suspension's time may stand in either column, or in both.
        suspended = (stated == ABOVE) & ((lower == upper) | (lower <= 0) | (upper == np.inf))
        clash = (suspended != (stated != OBSERVED)) | ((upper == np.inf) & ~suspended)
        table.refuse_any(clash, roles["status"], "it disagrees with the ends of its row.")
        lower = np.where(suspended & (upper < np.inf), upper, lower)
        upper = np.where(suspended, np.inf, upper)
    if not ((lower < 0) & (lower > -np.inf) | (upper < 0)).any():
        lower = np.where((lower == 0) & (upper > 0) & (upper < np.inf), -np.inf, lower)
    return lower, upper


def _from_lists(table: Table, roles: Roles) -> tuple[Array, Array, Array]:
    rows, values = [], []
    for role in ("failures", "suspensions"):
        column = roles[role]
        blank = np.array([not cell.strip() for cell in table.columns[column]])
        values.append(table.numbers(column, spared=blank, signs=role == "suspensions")[~blank])
        table.refuse_any(table.numerals(column).signs == BELOW, column, "it is no suspension.")
        rows.append(np.flatnonzero(~blank))
    upper = np.concatenate([values[0], np.full(len(values[1]), np.inf)])
    return np.concatenate(rows), np.concatenate(values), upper
