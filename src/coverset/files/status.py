"""The column that says which values were observed and which are censored."""

import re
from collections.abc import Sequence

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.header import HEAD
from coverset.files.numerals import ABOVE, BELOW, OBSERVED, numeral
from coverset.files.table import Table
from coverset.numerics.arrays import Array

_WORDS = dict.fromkeys(words.FAILURE_WORDS, OBSERVED) | dict.fromkeys(words.SUSPENSION_WORDS, ABOVE)
#: A laboratory's qualifier column is blank, or J for an estimate, beside a detected value.
_QUALIFIERS = (
    dict.fromkeys(("", "=", "j", "d", "detect", "detected"), OBSERVED)
    | dict.fromkeys(words.BELOW_WORDS, BELOW)
    | dict.fromkeys((">", "+"), ABOVE)
)
_CODE = re.compile(r"-?\d")
_FLAGS = words.TRUE_WORDS | words.FALSE_WORDS
_CONVENTIONS = "R and lifelines write 1 (R also 2); SAS, SurPyval and reliability write 0."


def _is_qualifier(keys: set[str]) -> bool:
    return keys <= _QUALIFIERS.keys() and any(_QUALIFIERS[key] for key in keys)


def _rank(table: Table, column: int) -> int:
    """How surely a column is the status: 3 by header, 2 by its words, 1 perhaps, 0 not."""
    name = words.header_key(table.names[column])
    cells = table.columns[column]
    if len(set(cells[:HEAD])) > 12:
        return 0
    keys = set(map(words.cell_key, set(cells)))
    filled = keys - {""}
    if table.is_numeric(column) and any(
        numeral(key) and not _CODE.fullmatch(key) for key in filled
    ):
        return 0
    if name in words.FAILED | words.DETECTED:
        return 3
    if name in words.STATUS or {"status", "censor", "censored", "censoring"} & set(name.split()):
        return 2 if filled <= _WORDS.keys() else 1
    spelled = any(len(key) > 1 for key in filled & _WORDS.keys())
    if filled and filled <= _WORDS.keys() and (spelled or ("f" in filled and len(filled) > 1)):
        return 2
    if _is_qualifier(keys):
        return 2
    flags = filled <= _FLAGS and len(filled) > 1 and not words.is_label(name)
    return int(spelled or flags or filled == {"s"} or {"f", "s"} <= filled)


def status_column(table: Table, free: Sequence[int]) -> int | None:
    """The status among the `free` columns, if one of them is or might be a status."""
    ranks = {column: _rank(table, column) for column in free}
    best = max(ranks.values(), default=0)
    found = [column for column, rank in ranks.items() if rank == best > 0]
    if len(found) > 1:
        raise DataError(
            f"Several columns could be the status: {table.listed(found)}. Choose one with "
            "--status COL, or set them aside with --ignore COL."
        )
    return found[0] if found else None


def signs_of(table: Table, column: int, failed: Sequence[str], detected: Sequence[str]) -> Array:
    """Each row's `OBSERVED`, `ABOVE` or `BELOW`, by the user's codes or by the column's words."""
    keys, index = table.keys(column)
    name = words.header_key(table.names[column])
    if not (failed or detected) and _is_qualifier(set(keys)):
        return np.array([_QUALIFIERS[key] for key in keys])[index]
    for number, key in enumerate(keys):
        if not key or key in words.MISSING_WORDS - words.BELOW_WORDS or key.startswith("#"):
            remedy = "the status is missing. Fill it in or remove the row."
            table.refuse_any(index == number, column, remedy)
    if failed or detected:
        meaning = _by_codes(table, column, keys, failed, detected)
    else:
        meaning = _by_words(table, column, keys, name)
    for number, key in enumerate(keys):
        if key not in meaning:
            remedy = "that status is not known. Correct it, or give --failed CODE for each failure."
            table.refuse_any(index == number, column, remedy)
    return np.array([meaning[key] for key in keys])[index]


def _by_codes(
    table: Table, column: int, keys: list[str], failed: Sequence[str], detected: Sequence[str]
) -> dict[str, int]:
    if failed and detected:
        raise DataError("Give --failed for suspensions or --detected for non-detects, not both.")
    option = "--failed" if failed else "--detected"
    codes = {words.cell_key(code) for code in failed or detected}
    for synonyms in ({"1", "true"}, {"0", "false"}):
        codes |= synonyms if codes & synonyms else set()
    # With one status throughout, no failure at all is a likely reading; otherwise a typo is.
    if len(keys) > 1 and not codes & set(keys):
        raise DataError(
            f"{option} {min(codes)} matches no row of column {table.names[column]!r}, which "
            f"holds {_shown(keys)}."
        )
    below = detected or words.header_key(table.names[column]) in words.DETECTED
    if len(others := [key for key in keys if key not in codes]) > 1:
        kind = "non-detects" if below else "suspensions"
        if "-1" in others:
            raise DataError(
                f"Column {table.names[column]!r} holds {_shown(keys)}, and -1 often marks a value "
                "below a limit. Write such rows as <5, or use lower and upper columns."
            )
        table.notes.append(f"The codes {_shown(others)} were all read as {kind}.")
    return {key: OBSERVED if key in codes else BELOW if below else ABOVE for key in keys}


def _by_words(table: Table, column: int, keys: list[str], name: str) -> dict[str, int]:
    header, found = table.names[column], set(keys)
    if name in words.FAILED and found == {"f"}:
        raise DataError(
            f"Column {header!r} is all F, which could mean failed or false. Give --failed F if "
            "every unit failed, or --failed T if none did."
        )
    if name in words.FAILED | words.DETECTED and not found & words.SUSPENSION_WORDS:
        censored = BELOW if name in words.DETECTED else ABOVE
        if "f" in found and not found & words.TRUE_WORDS - {"1"} and censored == ABOVE:
            return _WORDS
        flags = dict.fromkeys(words.TRUE_WORDS, OBSERVED)
        return _WORDS | flags | dict.fromkeys(words.FALSE_WORDS, censored)
    # Under an unknown header, S throughout may as well stand for seconds.
    if found & _WORDS.keys() and "t" not in found and (found != {"s"} or name in words.ANY_STATUS):
        return _WORDS
    raise DataError(
        f"Column {header!r} looks like a status, and holds {_shown(keys)}. Say which code marks a "
        f"failure with --failed CODE: {_CONVENTIONS} For non-detects give --detected CODE, and if "
        "it is no status, --ignore COL."
    )


def _shown(keys: list[str]) -> str:
    return ", ".join(map(repr, sorted(keys)[:8])) + (" and more" if keys[8:] else "")
