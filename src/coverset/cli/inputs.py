"""From a command's file and options to observations, their groups and their design."""

import gc
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from coverset.cli import parsing
from coverset.cli.options import Options
from coverset.errors import DataError
from coverset.files.assembly import reading_of
from coverset.files.layout import table_of
from coverset.files.reading import Reading, naming
from coverset.files.request import Purpose, Request
from coverset.files.source import name_of
from coverset.files.table import Table
from coverset.fits.group_samples import SampleFits
from coverset.fits.groups import Groups, groups_in
from coverset.models.registry import FAMILIES, GENERAL, NONPARAMETRIC
from coverset.numerics.arrays import Array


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


def groups_of(options: Options, table: Table, rows: Array) -> Groups:
    """Each group of ``--by`` with its places among `rows`, in the order of first appearance."""
    with naming(options.file):
        return groups_in(table, options.by, rows)


def _family(text: str, option: str) -> Any:
    if "(" in text:
        return parsing.law(text, option)
    if text.lower() in (*FAMILIES, *GENERAL, NONPARAMETRIC, "binomial", "poisson"):
        return text
    from scipy import stats

    found = getattr(stats, text, None)
    return found if isinstance(found, stats.rv_continuous) else text


def families_of_modes(options: Options, usual: Any) -> dict[str, Any]:
    """The families of ``--mode-dist`` by mode. Any other mode has the `usual` one."""
    if not options.mode:
        raise DataError("--mode-dist needs --mode COL.")
    given = (text.partition("=") for text in options.mode_dist)
    return defaultdict(
        lambda: usual,
        {mode.strip(): _family(name.strip(), "--mode-dist") for mode, _, name in given},
    )


def design_from(options: Options) -> dict[str, Any]:
    """The keywords that `fit` and `regress` share, except for an ``end`` that is a column."""
    times = options.schedule and options.schedule.split(",")
    return {
        "dist": _family(options.dist, "--dist"),
        "censoring": options.censoring,
        "rounding": options.rounding,
        "fixed": parsing.figures_by_name(options.fixed, "--fixed") or None,
        "schedule": times and [parsing.figure(time, "--schedule") for time in times],
        "method": options.method,
        "rng": options.seed,
    }


def samples(options: Options) -> tuple[Reading, SampleFits]:
    """The observations in the file, and the family that the options fit to them."""
    reading = observations(options, table_from(options))
    settings = design_from(options) | ({"defective": True} if options.defective else {})
    return reading, SampleFits.of_reading(reading, settings, bool(options.end))


def file_entry(options: Options, table: Table, used: dict[str, int]) -> dict[str, Any]:
    """What was read, for a command that takes its columns straight from the table."""
    grouping = [table.find(name, "--by") for name in options.by]
    return table.facts(name_of(options.file), used, grouping)
