"""From a command's file and options to observations, their groups and their design."""

import gc
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from coverset.cli import parsing
from coverset.cli.options import Options
from coverset.cli.phrases import with_lines
from coverset.errors import CoversetError
from coverset.files.assembly import reading_of
from coverset.files.layout import table_of
from coverset.files.reading import Reading, naming
from coverset.files.request import Purpose, Request
from coverset.files.source import name_of
from coverset.files.table import Table
from coverset.numerics.arrays import Array
from coverset.present.wording import group_name

Group = dict[str, str] | None


def request_from(options: Options, **others: Any) -> Request:
    """What the options say about the file."""
    end = options.end or None
    if isinstance(end, str) and parsing.is_figure(end):
        end = float(end)
    return Request.of(options, end=end, **others)


def table_from(options: Options) -> Table:
    with naming(options.file):
        table = table_of(options.file, request_from(options))
    if len(table.lines) > 100_000:
        # Each later collection of garbage would visit every cell.
        gc.freeze()
    return table


def observations(
    options: Options, table: Table, claimed: Collection[int] = (), purpose: Purpose = "sample"
) -> Reading:
    """The observations in `table`. The command has a use of its own for `claimed` columns."""
    with naming(options.file):
        request = request_from(options, claimed=claimed, purpose=purpose)
        return reading_of(table, name_of(options.file), request)


def groups_of(options: Options, table: Table, rows: Array) -> list[tuple[Group, Array]]:
    """Each group of ``--by`` with its places among `rows`, in the order of first appearance."""
    if not options.by:
        return [(None, np.arange(len(rows)))]
    with naming(options.file):
        columns = [table.find(name, "--by") for name in options.by]
        labels, codes = zip(*map(table.labels, columns), strict=True)
    keys = np.array(codes)[:, rows]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
    found: list[tuple[Group, Array]] = []
    for members in sorted(np.split(order, starts), key=lambda members: members[0]):
        named = zip(columns, labels, keys[:, members[0]], strict=True)
        found.append(({table.names[column]: words[k] for column, words, k in named}, members))
    return found


@contextmanager
def blaming(group: Group, reading: Callable[[], Reading] | None = None) -> Iterator[None]:
    """Name the group in an error, and count its rows as the group's own `reading` does."""
    try:
        yield
    except CoversetError as error:
        message = with_lines(str(error), reading()) if reading else str(error)
        where = f"In the group '{group_name(group)}': " if group else ""
        raise type(error)(where + message) from None


def design_from(options: Options) -> dict[str, Any]:
    """The keywords that `fit` and `regress` share, except for an ``end`` that is a column."""
    dist = options.dist
    times = options.schedule and options.schedule.split(",")
    return {
        "dist": parsing.law(dist, "--dist") if "(" in dist else dist,
        "censoring": options.censoring,
        "rounding": options.rounding,
        "fixed": parsing.figures_by_name(options.fixed, "--fixed") or None,
        "schedule": times and [parsing.figure(time, "--schedule") for time in times],
        "method": options.method or "auto",
        "rng": options.seed,
    }


def part_of(ends: Any, members: Array) -> Any:
    """The `ends` of some observations."""
    return ends[members] if np.ndim(ends) else ends


def file_entry(options: Options, table: Table, used: dict[str, int]) -> dict[str, Any]:
    """What was read, for a command that takes its columns straight from the table."""
    grouping = [table.find(name, "--by") for name in options.by]
    return table.facts(name_of(options.file), used, grouping)
