"""Output files, written whole or not at all."""

import os
import shutil
from pathlib import Path
from typing import TypeAlias

from coverset.errors import DataError

Target: TypeAlias = str | os.PathLike[str]

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def refuse_data_file(path: Target) -> None:
    """Refuse to put a page or JSON in place of what looks like the user's data."""
    if Path(path).suffix.lower() in _DATA_SUFFIXES and Path(path).exists():
        raise DataError(f"{os.fspath(path)} looks like a data file, and is not overwritten.")


def write_whole(path: Target, text: str) -> None:
    """Write `text` beside `path` and then move it into place, so that no part is ever seen."""
    content = text.encode("utf-8", "replace")
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe must be written to, not replaced.
            Path(path).write_bytes(content)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".coverset-{os.urandom(6).hex()}.part")
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"{os.fspath(path)} cannot be written: {error.strerror}.") from None
