"""Groups of rows, and the fits that stand for them in an analysis."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coverset.core.arguments import place
from coverset.core.fit import Fit
from coverset.data.sample import Sample
from coverset.errors import CoversetError
from coverset.files.reading import Reading
from coverset.files.table import Table
from coverset.models.registry import FAMILIES
from coverset.numerics.arrays import Array

#: A group's label in each column that groups the rows. None stands for all the rows.
Group = Mapping[str, str] | None
#: Each group with the indices of its rows.
Groups = Sequence[tuple[Group, Array]]

_POSITIVE = tuple(name for name, entry in FAMILIES.items() if entry.family.log)
_ANY_SIGN = tuple(name for name in FAMILIES if name not in _POSITIVE)
#: How `arguments.place` names a row: of the values, and of any other argument.
_ROW = re.compile(r"(?:data|times|draws)\[(\d+)\] \(row \d+\)")
_OTHER_ROW = re.compile(r"\[(\d+)\] \(row \d+\)")


class Member(NamedTuple):
    """One sample of a fit, which may be a batch."""

    position: int
    """Its place in the output."""
    group: Group
    description: str
    data: dict[str, Any]


class Part(NamedTuple):
    """A fit and the samples that it covers."""

    fit: Any
    members: Sequence[Member]
    families: Mapping[str, Callable[[], Fit]] | None = None
    """For a comparison: what gives the fit of each candidate family, this one's first."""
    brief: bool = False
    """Whether its parameters and its check are left to other parts."""


def alone(fitted: Fit, position: int = 0, group: Group = None) -> Part:
    """The part of a fit that stands for one group, or for all the data."""
    return Part(fitted, [Member(position, group, fitted.description, fitted.facts())])


def group_name(group: Group) -> str:
    """A group as users write it: ``lot=A, oven=2``."""
    return ", ".join(f"{key}={value}" for key, value in (group or {}).items())


def grouped(columns: Mapping[str, tuple[Sequence[str], Array]]) -> Groups:
    """The groups in the order of first appearance. A column is its labels and each row's code."""
    keys = np.array([codes for _, codes in columns.values()])
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
    return [
        ({name: labels[codes[rows[0]]] for name, (labels, codes) in columns.items()}, rows)
        for rows in sorted(np.split(order, starts), key=lambda rows: rows[0])
    ]


def groups_in(table: Table, by: Sequence[Any], rows: Array) -> Groups:
    """The groups that the columns `by` make among some `rows` of a table."""
    if not by:
        return [(None, np.arange(len(rows)))]
    columns = {}
    for column in (table.find(name, "--by") for name in by):
        labels, codes = table.labels(column)
        columns[table.names[column]] = labels, codes[rows]
    return grouped(columns)


@contextmanager
def blaming(group: Group, data: Sample | None = None, rows: Any = None) -> Iterator[None]:
    """Name the group in an error, and put a row of its `rows` in its place among all the `data`."""
    try:
        yield
    except CoversetError as error:
        message = str(error)
        if isinstance(data, Reading):
            lines = np.asarray(data.table.lines)[data.rows[rows]]
            message = _ROW.sub(lambda at: data.place(rows[int(at[1])]), message)
            message = _OTHER_ROW.sub(lambda at: f" on line {lines[int(at[1])]}", message)
        elif data is not None:
            message = _OTHER_ROW.sub(lambda at: place("", (rows[int(at[1])],)), message)
        where = f"In the group '{group_name(group)}': " if group else ""
        raise type(error)(where + message) from None


def with_families(
    part: Part, name: str, refit: Callable[..., Fit], among: Collection[str] = FAMILIES
) -> Part:
    """`part`, a fit of the family `name`, with the other families for the same kind of data."""
    sample = part.fit.sample
    positive = (sample.upper > 0).all() and (sample.lower[sample.suspended] >= 0).all()
    if name in _POSITIVE or (name not in (*_ANY_SIGN, "gev") and name.isidentifier() and positive):
        names: tuple[str, ...] = _POSITIVE
    else:
        names = _ANY_SIGN + _POSITIVE[:2] * bool(positive)
    others = {
        one: partial(refit, dist=one, fixed=None) for one in names if one != name and one in among
    }
    return part._replace(families={name: lambda: part.fit} | others)
