"""A data frame as a `Table`, so that it is read as the same cells in a file would be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.source import cell_text
from coverset.files.table import Table


def table_of(frame: Any) -> Table:
    """The cells of a pandas or polars frame, or of a dict of columns."""
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect().to_dict()
    pairs = list(frame.items()) if isinstance(frame, Mapping) or hasattr(frame, "iloc") else []
    pairs = named_index(frame) + pairs
    columns = [cells_of(values) for _, values in pairs]
    sizes = sorted(set(map(len, columns)))
    if len(sizes) > 1:
        raise DataError(f"The lengths differ: columns have from {sizes[0]} to {sizes[-1]} rows.")
    if not any(sizes):
        raise DataError("It is empty: give a pandas or polars frame, or a dict of columns.")
    names = [words.tidy(str(name)) or f"column {i}" for i, (name, _) in enumerate(pairs, 1)]
    return Table(names, columns, range(1, sizes[0] + 1))


def named_index(frame: Any) -> list[tuple[Any, Any]]:
    """The levels of a pandas index that have names of their own, as columns."""
    names = frame.index.names if hasattr(frame, "iloc") else ()
    own = [(i, name) for i, name in enumerate(names) if name is not None and name not in frame]
    return [(name, frame.index.get_level_values(i)) for i, name in own]


def cells_of(values: Any) -> list[str]:
    """One column as text, with a blank wherever a value is missing."""
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise DataError(f"A column is {values!r}: give one value for each row.")
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    return [
        "" if type(cell).__name__ in ("NAType", "NaTType") else cell_text(cell) for cell in cells
    ]
