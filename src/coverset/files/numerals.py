"""Cells as numbers: decimal marks, digit groups, and the signs that mark censoring."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from coverset.errors import DataError
from coverset.files.source import Stored
from coverset.files.words import tidy
from coverset.numerics.arrays import Array

BELOW, OBSERVED, ABOVE = -1, 0, 1

_DIGITS = r"[+-]?(?:\d{1,3}(?:[ '’.,]\d{3})+(?:[.,]\d*)?|\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_NUMERAL = re.compile(rf"(?:(?:ND ?(?=<))?([<>≤≥])=? ?)?({_DIGITS}) ?(\+)?(?:(?<= )(UJ?|J))?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_OTHER = {".": ",", ",": "."}


class Numerals(NamedTuple):
    """A column of numbers. `values` is NaN where a cell holds none."""

    values: Array
    signs: Array
    """`BELOW` for ``<5`` or ``5 U``, `ABOVE` for ``>5`` or ``5+``, and otherwise `OBSERVED`."""


def numeral(cell: str) -> re.Match[str] | None:
    """The sign before, digits, sign after and laboratory's qualifier, if `cell` is a number."""
    if not cell.isascii() or "\0" in cell:
        # Only the full-width forms are folded: NFKC would also turn 10³ into 103.
        wide = re.sub("[！-～]", lambda found: unicodedata.normalize("NFKC", found[0]), cell)
        cell = tidy(wide).replace("−", "-")
    return _NUMERAL.fullmatch(cell.strip())


def _digits(cells: Iterable[str]) -> Iterable[str]:
    typed = (numeral(cell) for cell in cells if not isinstance(cell, Stored))
    return (found[2] for found in typed if found)


def settled_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, from the first of `cells` that can be read in only one way."""
    for digits in _digits(cell for cell in cells if not cell.isdigit()):
        marks = [char for char in digits if char in _OTHER]
        if marks and not _EITHER.fullmatch(digits):
            return _OTHER[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]
    return None


def likely_mark(cells: Sequence[str], separator: str) -> tuple[str | None, str]:
    """The decimal mark where no cell settles it, or None if in doubt; and a cell like ``1,250``.

    The mark that goes with the separator is taken as decimal unless the column looks grouped in
    thousands: every such cell ends in 0, or that reading brings the values closer together.
    """
    digits = list(_digits(cells))
    marked = [text for text in digits if _EITHER.fullmatch(text)]
    whole = [int(text) for text in digits if text.isdigit() and len(text) < 20 and int(text)]
    if not marked:
        return ".", ""
    mark = marked[0][-4]
    if (mark == "." and separator == ",") or max(whole, default=0) >= 1000:
        return mark, ""
    if mark != ("," if separator == ";" else ".") or all(text[-1] == "0" for text in marked):
        return None, marked[0]
    grouped = np.abs([float(text[:-4] + text[-3:]) for text in marked])
    spread = [np.ptp(np.log(np.append(grouped / unit, whole))) for unit in (1, 1000)]
    return (None if spread[0] < spread[1] - 1e-9 else mark), marked[0]


def numerals(cells: Sequence[str], mark_of: Callable[[], str]) -> Numerals:
    """Read a column. `mark_of` gives the decimal mark, and is asked only if a cell has one."""
    text = "\n".join(cells)
    mark = mark_of() if "." in text or "," in text else "."
    signs = np.zeros(len(cells), dtype=np.int8)
    if _OTHER[mark] not in text and "_" not in text:
        try:
            plain = cells if mark == "." else text.replace(",", ".").split("\n")
            values = np.array(plain, dtype=float)
            if len(values) == len(cells):
                return Numerals(np.where(np.isfinite(values), values, np.nan), signs)
        except ValueError:
            pass
    pattern = re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[ '’{_OTHER[mark]}]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE].*)?"
    )
    ungrouped = str.maketrans({mark: "."} | dict.fromkeys(f" '’{_OTHER[mark]}"))
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if isinstance(cell, Stored):
            values[row] = float(cell)
        elif cell.replace(mark, "", 1).isdecimal():
            values[row] = float(cell.replace(",", "."))
        elif (found := numeral(cell)) and pattern.fullmatch(found[2]):
            below = found[1] in ("<", "≤") or found[4] in ("U", "UJ")
            if not (below and (found[3] or found[1] in (">", "≥"))):
                values[row] = float(found[2].translate(ungrouped))
                signs[row] = BELOW if below else ABOVE if found[1] or found[3] else OBSERVED
    return Numerals(np.where(np.isfinite(values), values, np.nan), signs)


def checked_mark(decimal: str | None) -> str | None:
    """The mark that a ``decimal`` option names."""
    marks = {None: None, "point": ".", ".": ".", "comma": ",", ",": ","}
    if decimal not in marks:
        raise DataError(f"--decimal is {decimal!r}: give 'point' or 'comma'.")
    return marks[decimal]
