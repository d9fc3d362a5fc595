"""The library's messages in the terms of the command line."""

import re

from coverset.files.request import IN_PYTHON

_KEYWORD = re.compile(
    r"(?<![\w'-])(censoring|rounding|end|fixed|method|level|side|schedule|support|dist|system|prior|mode)="
    r"(?:'([^']*)'|\{'(\w+)': ([^}]*)\}|([\w-]+(?:\.\d+)?))?"
)


def _option(found: re.Match[str]) -> str:
    keyword, word, name, value, figure = found.groups()
    return f"--{keyword} {f'{name}={value}' if name else word or figure or ''}".rstrip()


def for_commands(message: str) -> str:
    """`message` with options in place of keywords."""
    message = message.replace("future(of=..., order=...)", "--future K/M")
    message = message.partition(IN_PYTHON)[0]
    message = message.replace("gaps=True", "--gaps").replace("gaps=False", "--no-gaps")
    message = re.sub(r"^p=(?=\S+ must lie)", "--quantile ", message).replace("stats.t(5)", "'t(5)'")
    return _KEYWORD.sub(_option, message).replace(
        "with between()", "in columns headed lower and upper"
    )
