"""The library's messages in the terms of the command line."""

import re
from typing import Any

from coverset.files.request import IN_PYTHON

_KEYWORD = re.compile(
    r"(?<![\w'-])(censoring|rounding|end|fixed|method|level|side|schedule|support|dist|system|prior)="
    r"(?:'([^']*)'|\{'(\w+)': ([^}]*)\}|([\w-]+(?:\.\d+)?))?"
)
_ROW = re.compile(r"(?:data|times|draws)\[(\d+)\] \(row \d+\)")
_OTHER_ROW = re.compile(r"\[(\d+)\] \(row \d+\)")


def _option(found: re.Match[str]) -> str:
    keyword, word, name, value, figure = found.groups()
    return f"--{keyword} {f'{name}={value}' if name else word or figure or ''}".rstrip()


def with_lines(message: str, reading: Any) -> str:
    """`message` with the file's lines in place of the row numbers of a `reading`."""
    lines, rows = reading.table.lines, reading.rows
    message = _ROW.sub(lambda found: reading.place(int(found[1])), message)
    return _OTHER_ROW.sub(lambda found: f" on line {lines[rows[int(found[1])]]}", message)


def for_commands(message: str) -> str:
    """`message` with options in place of keywords."""
    message = message.replace("future(of=..., order=...)", "--future K/M")
    message = message.partition(IN_PYTHON)[0]
    message = message.replace("gaps=True", "--gaps").replace("gaps=False", "--no-gaps")
    message = re.sub(r"^p=(?=\S+ must lie)", "--quantile ", message).replace("stats.t(5)", "'t(5)'")
    return _KEYWORD.sub(_option, message).replace(
        "with between()", "in columns headed lower and upper"
    )
