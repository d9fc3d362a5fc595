"""The data with their ``by=`` and ``mode=``, as a sample and its groups."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.data.sample import checked_sample
from coverset.errors import DataError
from coverset.files.assembly import reading_of
from coverset.files.layout import table_of
from coverset.files.numerals import ABOVE, OBSERVED
from coverset.files.reading import Reading, naming
from coverset.files.request import LABELS, Request, several
from coverset.files.selection import refuse_deciding
from coverset.files.source import cell_text, is_frame, name_of
from coverset.fits.comparison import GroupFits
from coverset.fits.given import refuse_beside_scipy, unpacked
from coverset.fits.group_samples import SampleFits
from coverset.fits.groups import Groups, grouped, groups_in
from coverset.numerics.arrays import Array


def samples_of(data: Any, by: Any, settings: dict[str, Any]) -> tuple[SampleFits, Groups]:
    """From a file, a frame, a reading or values, with the keywords of `fit` as `settings`."""
    failed, count, end, entry = (settings.pop(k, None) for k in ("failed", "count", "end", "entry"))
    labels = {key: given for key in LABELS if (given := settings.pop(key, None)) is not None}
    if isinstance(data, str | os.PathLike | Reading) or is_frame(data):
        if failed is not None or count is not None:
            raise DataError("A table has its own status and counts: name them in read().")
        columns = {key: one for key, one in labels.items() if isinstance(one, str | int)}
        reading, names = _reading(data, by, end, entry, columns)
        fits, size = SampleFits.of_reading(reading, settings, end is not None), len(reading.rows)
        fits.settings |= {
            k: _for_each_row(v, k, size) for k, v in labels.items() if k not in columns
        }
        named = names or by is None
        return fits, groups_in(reading.table, names, reading.rows) if named else _labelled(by, size)
    if hasattr(data, "num_censored"):
        refuse_beside_scipy(by=by, entry=entry, **labels)
    data, failed, end = unpacked(data, failed, count, end, "auto")
    sample = checked_sample(data, failed=failed, count=count, entry=entry)
    size = len(sample.lower)
    if np.ndim(end) and np.shape(end) != (size,):
        raise DataError(f"The lengths differ: end has {np.size(end)} entries and data has {size}.")
    groups = [(None, np.arange(size))] if by is None else _labelled(by, size)
    rows = {key: _for_each_row(given, key, size) for key, given in labels.items()}
    return SampleFits(sample, settings | rows | {"end": end}), groups


def _reading(
    data: Any, by: Any, end: Any, entry: Any, columns: dict[str, Any]
) -> tuple[Reading, list[Any]]:
    """A table or a reading with its `columns` of labels, and the columns that `by` names."""
    names, is_read = several(by), isinstance(data, Reading)
    labelled = is_read and np.shape(by) == data.lower.shape and len(names) > len(data.table.names)
    if labelled or not all(isinstance(name, str | int) for name in names):
        if not is_read:
            raise DataError("With a table, by= is a column's name or a list of such names.")
        names = []
    if not is_read:
        request = Request.of(columns | {"by": names, "end": end, "entry": entry})
        with naming(data):
            return reading_of(table_of(data, request), name_of(data), request), names
    reading = _claiming(data if end is None else data.ended(end), names)
    if entry is not None:
        reading = replace(
            reading, entry=reading[entry] if isinstance(entry, str) else np.array(entry)
        )
    found = {key: reading.table.find(name, f"{key}=") for key, name in columns.items()}
    settings = [column for column in reading.settings if column not in found.values()]
    kept = {key: column for key, column in reading.labels.items() if key != "mode"}
    return replace(reading, labels=kept | found, settings=settings), names


def labelled_fit(data: Any, by: Any, common_shape: bool, settings: dict[str, Any]) -> Any:
    """What `fit` gives with ``by=`` or ``mode=``. `settings` are its other keywords."""
    fits, groups = samples_of(data, by, settings)
    parts = fits.with_common_shape(groups) if common_shape else fits.parts(groups, batch=False)
    if by is None:
        return parts[0].fit
    # A label stays what the user gave, such as a number. Those of a table are its text.
    own = (
        None
        if isinstance(by, Mapping) or "group" not in (groups[0][0] or ())
        else np.asarray(by, dtype=object)
    )
    labels = []
    for group, rows in groups:
        texts = tuple((group or {}).values())
        labels.append(
            own[rows[0]] if own is not None and own.ndim else texts if texts[1:] else texts[0]
        )
    return GroupFits(dict(zip(labels, parts, strict=True)))


def _for_each_row(given: Any, name: str, size: int) -> Array:
    values = np.asarray(given, dtype=object)
    if values.shape != (size,):
        raise DataError(
            f"{name}= needs a label for each of the {size} rows. It can name a column only if the "
            "data are a file, a frame or a reading."
        )
    return values


def _claiming(reading: Reading, by: Sequence[Any]) -> Reading:
    """`reading` with the columns `by` as its groups, which must not say who failed."""
    table = reading.table
    columns = [table.find(name, "by=") for name in by]
    if columns and "tested" in reading.roles:
        raise DataError(
            "This table of inspections was read as one sample. Pass the file itself, or read each "
            "group with where=."
        )
    marked = len(reading.rows) == len(table.lines) and reading.suspended.any()
    signs = np.where(reading.suspended, ABOVE, OBSERVED) if marked else None
    for column in set(columns) - set(reading.ignored):
        refuse_deciding(table, column, signs, "by=")
    settings = [column for column in reading.settings if column not in columns]
    return replace(reading, claimed=[*reading.claimed, *columns], settings=settings)


def _labelled(by: Any, size: int) -> Groups:
    """The groups of a label for each row, or of a mapping from names to such labels."""
    columns = {}
    for name, given in (by if isinstance(by, Mapping) else {"group": by}).items():
        values = _for_each_row(given, "by", size)
        texts = np.array([cell_text(value) for value in values])
        arguments.refuse(texts == "", values, "by", "give the row a label, or remove it.")
        labels, codes = np.unique(texts, return_inverse=True)
        columns[str(name)] = labels.tolist(), codes
    return grouped(columns) if columns else [(None, np.arange(size))]
