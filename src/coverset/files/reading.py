"""`Reading`: the observations in a user's file, each of which knows its row."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.interval import Printable
from coverset.data.design import UNBIASED
from coverset.data.recorded import Recorded
from coverset.errors import DataError
from coverset.files.batches import is_batch, refuse_differing
from coverset.files.request import IN_PYTHON, Column
from coverset.files.roles import Roles
from coverset.files.selection import group_index
from coverset.files.source import name_of
from coverset.files.table import Table
from coverset.files.vocabulary import is_log
from coverset.files.words import tidy
from coverset.numerics.arrays import Array

_ROLES = ("value", "lower", "upper", "failures", "suspensions", "start", "stop", "signs", "limit")
_ROLES_BESIDE = ("status", "count", "tested", "found", "system", "entry")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reading(Printable, Recorded):
    """The observations in a file, ready for `coverset.fit`. Make it with `read`.

    Index it with a header to get any column, as numbers or else as text.

    Examples
    --------
    >>> import coverset as cs
    >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
    >>> data.used, data["hours"].tolist()
    ({'value': 'hours', 'status': 'status'}, [31.0, 48.0, 60.0])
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
    labels: Roles = field(default_factory=dict)
    """The columns of failure modes and of batches, if they were named."""

    @property
    def batches(self) -> Array | None:
        """Each observation's batch, if a column of them was named."""
        return self.texts(self.labels["batch"]) if "batch" in self.labels else None

    def texts(self, column: int) -> Array:
        """A column as text, with an entry for each observation.

        Parameters
        ----------
        column
            Its place, from 0.

        Returns
        -------
        ndarray
            Of strings, which are empty where a cell is blank.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.read({"hours": [31, 48], "status": ["F", "S"]}).texts(0).tolist()
        ['31', '48']
        """
        labels, codes = self.table.distinct(column, tidy)
        return np.array(labels, dtype=object)[codes[self.rows]]

    def facts(self) -> dict[str, Any]:
        """What was read, as plain values, for the ``file`` entry of the JSON format.

        Returns
        -------
        dict
            The file's name, the column in each role, the unused columns and the notes.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.facts()["unused"]
        []
        """
        roles = {role: self.roles[role] for role in _ROLES + _ROLES_BESIDE if role in self.roles}
        return self.table.facts(self.source, roles | self.labels, self.claimed)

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
        """A column of the table, with an entry for each observation.

        Parameters
        ----------
        column
            Its place, from 0. To go by header, index the reading.

        Returns
        -------
        ndarray
            Numbers, or else text.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.column(1).tolist()
        ['F', 'F', 'S']
        """
        if self.table.is_numeric(column):
            return self.table.numbers(column)[self.rows]
        labels, index = self.table.labels(column)
        return np.array(labels, dtype=object)[index[self.rows]]

    def part(self, members: Array) -> "Reading":
        """Some of the observations.

        Parameters
        ----------
        members
            Their indices, or True for each one to keep.

        Returns
        -------
        Reading
            Each observation still knows its row in the file.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.part(data.observed).lower.tolist()
        [31.0, 48.0]
        """
        some = self.take(members)
        own: dict[str, Any] = {"lower": some.lower, "upper": some.upper, "repeats": some.repeats}
        end = None if self.end is None else self.end[members]
        return replace(self, **own, entry=some.entry, rows=self.rows[members], end=end)

    def ends(self, end: Any) -> Array:
        """An end for each observation, from one number, one for each, or a column.

        Parameters
        ----------
        end
            One number, a number for each observation, or the header of a column.

        Returns
        -------
        ndarray
            The planned end of each observation.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.ends(60).tolist()
        [60.0, 60.0, 60.0]
        """
        if isinstance(end, str):
            planned = self.table.numbers(self.table.find(end, "--end"))[self.rows]
        else:
            planned = arguments.numbers(end, "end", finite=False)
        if planned.shape not in ((), self.lower.shape):
            rows = len(self.lower)
            raise DataError(
                f"The lengths differ: end has {planned.size} entries and data has {rows}."
            )
        return np.broadcast_to(planned, self.lower.shape)

    def ended(self, end: Any) -> "Reading":
        """With planned ends. Where nothing else marks a suspension, a value at its end is one.

        Parameters
        ----------
        end
            One number, a number for each observation, or the header of a column.

        Returns
        -------
        Reading
            A copy that holds those ends.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.read({"hours": [31, 48, 60]}).ended(60).counted()
        '2 failed, 1 suspended'
        """
        planned = self.ends(end)
        upper, reached = self.upper, self.lower == planned
        if self.complete and not self.roles.keys() & {"status", "failures"} and reached.any():
            upper = np.where(reached, np.inf, self.lower)
            self.table.notes.append("A value at its planned end was read as a suspension.")
        return replace(self, upper=upper, end=planned)

    def pooled(self) -> "Reading":
        """As one sample, which asks about `settings`.

        Returns
        -------
        Reading
            This reading.

        Raises
        ------
        DataError
            If an unused column may hold stresses or groups, which one sample would mix.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.pooled() is data
        True
        """
        for column in self.settings:
            name = self.table.names[column]
            raise DataError(
                f"{self.source}: Column {name!r} is unexplained, and holds "
                f"{self.table.shown(column)}. If these are stresses or groups, fit a regression, "
                f"or choose with --by {name!r} or --where {name + '=VALUE'!r}. If they say which "
                f"units failed, give --status {name!r} --failed CODE. If the rows are one sample, "
                f"give --ignore {name!r}.{IN_PYTHON}"
            )
        taken = {*self.roles.values(), *self.labels.values(), *self.claimed, *self.ignored}
        for column, name in enumerate(self.table.names):
            if column not in taken and is_batch(name) and "batch" not in self.labels:
                refuse_differing(self.source, name, self, self._cells(column))
        return self

    def _cells(self, column: int) -> tuple[Array, Array]:
        """Each observation's group, and its label in a `column`, as numbers."""
        groups, labels = group_index(self.table, list(self.claimed)), self.table.keys(column)[1]
        return groups[self.rows], labels[self.rows]

    def planned(self, censoring: str) -> Any:
        """The ``end=`` of a fit of lives under a `censoring` rule.

        Parameters
        ----------
        censoring
            The ``censoring=`` of the fit.

        Returns
        -------
        float, ndarray or None
            One planned end for all, one for each observation, or None if there is none.

        Raises
        ------
        DataError
            If the file is a log of repairs, and not of separate units.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> float(data.ended(60).planned("auto"))
        60.0
        """
        if "status" in self.roles and is_log(self.table.keys(self.roles["status"])[0]):
            raise DataError(
                f"{self.source} is a log of repairs, whose times are not the lives of separate "
                "units. Fit it with 'coverset growth' or power_law()."
            )
        # The as-of date yields to a declared rule.
        if self.end is None or ("stop" in self.roles and censoring not in ("auto", "type1")):
            return None
        return self.end[0] if (self.end == self.end[0]).all() else self.end

    def rounding(self, asked: str) -> str:
        """The ``rounding=`` of a fit. The days between two dates are off by as much either way.

        Parameters
        ----------
        asked
            The ``rounding=`` that the user gave.

        Returns
        -------
        str
            The same, unless it was left open and the lives come from dates.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> data.rounding("up")
        'up'
        """
        return UNBIASED if asked == "auto" and "stop" in self.roles else asked

    def place(self, index: int) -> str:
        """Where in the file an observation stands.

        Parameters
        ----------
        index
            The observation's place in this reading, from 0.

        Returns
        -------
        str
            Its line or row and its column, as the start of a message.

        Examples
        --------
        >>> import coverset as cs
        >>> data = cs.read({"hours": [31, 48, 60], "status": ["F", "F", "S"]})
        >>> "column 'hours'" in data.place(0)
        True
        """
        listed = "suspensions" if self.suspended[index] else "failures"
        role = next(role for role in ("value", "upper", "stop", listed) if role in self.roles)
        return self.table.place(self.rows[index], self.roles[role])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.entry is not None:
            raise DataError(
                f"{self.source} has delayed entry, which only fit and regress allow for."
            )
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


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the file's name before any error from reading it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name_of(source)}: {error}") from None
