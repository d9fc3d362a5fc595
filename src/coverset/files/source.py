"""A file's bytes, and from them its text."""

import os
import sys
from collections.abc import Mapping
from datetime import timedelta
from typing import IO, Any, TypeAlias

from coverset.errors import DataError

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

MAX_BYTES = 500_000_000
MAX_UNPACKED = 1_000_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000


class Stored(str):
    """A typed cell that holds a number, so that its decimal mark is not in doubt."""


def cell_text(cell: Any) -> str:
    """A typed cell as the text that a file would hold. A duration is written h:mm:ss."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return Stored(str(cell).removesuffix(".0")) if cell == cell else ""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 6), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if cell is None else str(cell)


def is_frame(source: Any) -> bool:
    """Whether `source` is a pandas or polars frame, or a dict of columns."""
    return isinstance(source, Mapping) or hasattr(source, "collect") or hasattr(source, "columns")


def name_of(source: Any) -> str:
    """What to call `source` in messages."""
    if is_frame(source):
        return "the frame"
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the file"))


def bytes_of(source: Source) -> bytes:
    """The content of a path, of ``"-"`` (standard input) or of a binary file."""
    too_large = DataError(f"The file is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    try:
        if source == "-":
            raw = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif isinstance(source, str | os.PathLike):
            if os.stat(source).st_size > MAX_BYTES:
                raise too_large
            with open(source, "rb") as file:
                raw = file.read(MAX_BYTES + 1)
        elif hasattr(source, "read"):
            raw = source.read(MAX_BYTES + 1)
        else:
            raise DataError(f"Give a path, a file or a data frame, not a {type(source).__name__}.")
    except OSError as error:
        raise DataError(f"The file cannot be read: {error.strerror or error}.") from None
    if not isinstance(raw, bytes):
        raise DataError("The file is open as text: give its path, or open it with mode 'rb'.")
    if len(raw) > MAX_BYTES:
        raise too_large
    return raw


def is_workbook(raw: bytes) -> bool:
    """Whether `raw` starts as a zip archive or an old Office file does."""
    return raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def text_of(raw: bytes) -> str:
    """The text of a file."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def refuse_wide(columns: int) -> None:
    """Refuse a table past the limit on columns."""
    if columns > MAX_COLUMNS:
        raise DataError(
            f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Put one unit on each row, and delete the columns that are not needed."
        )
