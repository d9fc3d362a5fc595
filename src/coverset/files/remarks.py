"""Text that repeats no code, and may yet say which units failed: by its words or by its place."""

import re
from collections.abc import Mapping

import numpy as np

from coverset.errors import DataError
from coverset.files import words
from coverset.files.request import Purpose
from coverset.files.table import Table
from coverset.files.vocabulary import WORDS
from coverset.numerics.arrays import Array


def could_be_outcomes(
    table: Table, column: int, roles: Mapping[str, int], values: Array, purpose: Purpose
) -> bool:
    """Whether a column of text could give each row's outcome. `values` has one for each row."""
    name, (keys, index) = table.names[column], table.keys(column)
    if len(keys) == 1 or words.is_origin(name) or table.is_numeric(column) or purpose == "draws":
        return False
    stems = {key.rstrip("0123456789-_ ") for key in keys}
    if stems <= WORDS.keys() and len({WORDS[stem] for stem in stems}) > 1:
        return True
    if words.is_label(name):
        return False
    filled = ~table.among(column, words.is_gap)
    if 0 < filled.sum() < len(filled):
        noted, others = values[filled], values[~filled]
        lives = "value" not in roles or words.is_life(table.names[roles["value"]])
        if noted.min() >= others.max() or (not lives and noted.max() <= others.min()):
            return True
    if 2 * sum(bool(re.fullmatch(r"\D{3,}", key)) for key in keys) < len(keys):
        return False
    if purpose == "repairs":
        return _ends_the_log(keys[index[values.argmax()]], values)
    if "stop" in roles:
        return True
    # Names stand before the values, and findings after them.
    after = column > roles.get("value", roles.get("upper", column))
    return after and not words.has_word(name, words.REMARK)


def _ends_the_log(text: str, ages: Array) -> bool:
    """Whether the last entry speaks of an end, or stands at a rounder age than any other does."""
    unit = 10 ** np.floor(np.log10(max(ages.max(), 1)))
    rounder = unit > 10 and np.array_equal(ages % unit == 0, ages == ages.max())
    return rounder or bool(re.search(r"\b(end|stop)", text))


def refuse_headings(table: Table) -> None:
    """Ask about a comment line that may head, or speak of, rows that did not fail."""
    headed = table.names[0] == "column 1" and table.lines[0] > 1
    for line, (text,) in table.comments:
        if words.SURVIVAL.search(text.casefold()) or (headed and line < table.lines[-1]):
            raise DataError(
                f"Line {line} is the comment {text[:60]!r}, and nothing else says which rows are "
                "censored. Write a suspension as in 500+, and a non-detect as in <0.5. If no row "
                "is censored, give --complete."
            )


def refuse_fractions(table: Table, column: int) -> None:
    """Ask about cells such as ``1/77``, which could be the failures among the units tested."""
    name = table.names[column]
    found = [re.fullmatch(r"(0|[1-9]\d*) ?(?:/|of) ?(\d{1,3})", c) for c in table.head(column)]
    if all(one and int(one[1]) <= int(one[2]) for one in found) and not words.is_label(name):
        raise DataError(
            f"Column {name!r} holds {table.shown(column)}. If these are the failures among the "
            "units tested, split it into two columns headed Failed and Tested. If not, give "
            f"--ignore {name!r}."
        )
