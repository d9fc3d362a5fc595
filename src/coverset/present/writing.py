"""Output files, written whole or not at all."""

import os
import shutil
import stat
from pathlib import Path
from typing import TypeAlias

from coverset.errors import DataError

Target: TypeAlias = str | os.PathLike[str]

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def refuse_data_file(path: Target) -> None:
    """Refuse to put a page or JSON in place of what looks like the user's data."""
    if Path(path).suffix.lower() in _DATA_SUFFIXES and os.path.exists(path):
        raise DataError(f"{os.fspath(path)} looks like a data file, and is not overwritten.")


def write_whole(path: Target, text: str) -> None:
    """Write `text` beside `path` and then move it into place, so that no part is ever seen.

    Only a regular file is replaced. A device, a pipe or an open stream is written to as it stands.
    """
    content = text.encode("utf-8", "replace")
    try:
        if (stream := _stream(path)) is not None:
            with open(stream, "ab", closefd=not isinstance(stream, int)) as file:
                file.write(content)
            return
        target = Path(os.path.realpath(path))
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


def _stream(path: Target) -> int | Target | None:
    """What to append to, unless `path` is a regular file or is free."""
    try:
        regular = stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return None
    # A name such as /dev/stdout leads to a descriptor, and the file behind that is the caller's.
    link = Path(path)
    while (folder := os.path.realpath(link.parent)) != os.path.realpath("/dev/fd"):
        if not link.is_symlink():
            return None if regular else path
        if Path(folder).match("/proc/*/fd"):
            return path
        link = Path(folder, link.readlink())
    return int(link.name) if link.name.isdecimal() else path
