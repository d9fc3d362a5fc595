"""`read`: the observations in a user's file or frame."""

from collections.abc import Sequence
from typing import Any

from coverset.errors import DataError
from coverset.files.assembly import reading_of
from coverset.files.layout import table_of
from coverset.files.reading import Reading, naming
from coverset.files.request import IN_PYTHON, Column, Request
from coverset.files.source import name_of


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
    readout: str | None = None,
    lower: Column | None = None,
    upper: Column | None = None,
    limit: Column | None = None,
    start: Any = None,
    stop: Column | None = None,
    as_of: Any = None,
    date_order: str | None = None,
    end: float | str | None = None,
    system: Column | None = None,
    mode: Column | None = None,
    entry: Column | None = None,
    batch: Column | None = None,
    by: Column | Sequence[Column] = (),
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
    readout
        Says that `status` holds the number found failed among the `count` units of each row:
        ``"separate"`` for different units in each row, and for the same units inspected again
        ``"new"`` (failures since the last row) or ``"cumulative"``.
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
    mode
        The column of failure modes. With no status column, a row with no mode is a suspension.
        Give the same name to ``fit(..., mode=)``.
    entry
        The column of ages at which the units came under watch. One headed ``entry`` needs no name.
    batch
        The column of batches, for a random batch effect.
    by
        The columns that name groups. Give the same to ``fit(..., by=)``.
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
        hint = IN_PYTHON if " --" in str(error) else ""
        if " --by" in str(error):
            hint += " Give by= to fit() too. For a covariate, use ignore=."
        raise DataError(f"{error}{hint}") from None
