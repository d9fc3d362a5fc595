"""Choosing and grouping rows, which must not depend on how the units fared."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.numerals import ABOVE
from coverset.files.request import several
from coverset.files.source import cell_text
from coverset.files.table import Table
from coverset.files.vocabulary import WORDS
from coverset.numerics.arrays import Array


def selected(table: Table, where: Any) -> Table:
    """The rows that meet every condition. Several values for one column are alternatives."""
    wanted: dict[tuple[int, bool], set[str]] = {}
    conditions = _conditions(where)
    for name, negated, value in conditions:
        column, key = table.find(name, "--where"), words.cell_key(value)
        if key not in table.keys(column)[0]:
            raise DataError(
                f"--where {value!r} matches no row of column {table.names[column]!r}, which holds "
                f"{table.shown(column)}."
            )
        wanted.setdefault((column, negated), set()).add(key)
    if not wanted:
        return table
    for column, negated in wanted:
        _refuse_blanks(table, column, wanted, negated=negated)
    each = [table.among(i, keys.__contains__) != negated for (i, negated), keys in wanted.items()]
    kept = np.all(each, axis=0)
    said = ", ".join(f"{name}{'!' * negated}={value}" for name, negated, value in conditions)
    if not kept.any():
        raise DataError(f"No row meets all of --where {said}.")
    table.notes.append(f"Rows with {said}: {int(kept.sum()):,} of {len(kept):,}.")
    return replace(table.only(kept.tolist()), whole=table, filters=[i for i, _ in wanted])


def _refuse_blanks(
    table: Table, column: int, wanted: Mapping[tuple[int, bool], set[str]], *, negated: bool
) -> None:
    """Refuse blanks that no condition names: under a merged cell they belong to its group."""
    name = table.names[column]
    named = any("" in keys for (i, _), keys in wanted.items() if i == column)
    if not named and (not negated or words.identifies(name)):
        remedy = f"fill it in, or leave out all such rows with a further --where {name + '!='!r}."
        table.refuse_any(table.among(column, "".__eq__), column, remedy)


def _conditions(where: Any) -> list[tuple[str, bool, str]]:
    if isinstance(where, Mapping):
        return [
            (k, False, cell_text(v)) for k, given in where.items() for v in several(given) or [""]
        ]
    found = []
    for text in several(where):
        if not (parts := isinstance(text, str) and re.fullmatch(r"(.+?)(!?)==?(.*)", text, re.S)):
            raise DataError(f"--where takes COL=VALUE or COL!=VALUE, and has {str(text)[:60]!r}.")
        found.append((parts[1].strip(), bool(parts[2]), parts[3].strip()))
    return found


def group_index(table: Table, columns: Sequence[int]) -> Array:
    """For each row, the number of its group."""
    index = np.zeros(len(table.lines), dtype=np.intp)
    for column in columns:
        labels, own = table.distinct(column, words.tidy)
        index = np.unique(index * len(labels) + own, return_inverse=True)[1]
    return index


def refuse_deciding(table: Table, column: int, signs: Array | None, option: str) -> None:
    """Refuse to split the rows by a column that says who failed, or of what.

    A unit that did not fail of one mode is a suspension in that mode's fit, and a split would
    drop it. `signs` are those of the status, if there is one.
    """
    name, (keys, index) = table.names[column], table.keys(column)
    idle = [key for key in keys if words.is_gap(key) or (len(key) > 1 and WORDS.get(key))]
    of_failure = words.is_of_failure(name)
    if signs is not None and (suspended := signs == ABOVE).any():
        stress = table.is_numeric(column) and max(map(len, keys)) > 1
        settled = words.is_label(name) or words.has_word(name, words.ORIGIN | words.VARIANT)
        tags = settled or looks.are_tags(keys)
        apart = looks.settles(index, suspended) and not suspended.all()
        spare = np.isin(keys, idle)[index]
        deciding = apart and (of_failure or not (stress or tags))
        deciding = deciding or bool(spare.any() and suspended[spare].all() and not tags)
        failures = np.flatnonzero(~suspended)
    else:
        header = words.header_key(name)
        said = header in words.FAILED | words.DETECTED or header in words.STATUS - {"state"}
        spelled = {"f", "s"} == set(keys) or any(map(words.is_below, set(keys) - {"u"}))
        spelled = spelled or any(key in WORDS for key in keys if len(key) > 1)
        deciding = of_failure or spelled or (signs is None and said)
        failures = np.flatnonzero(~np.isin(keys, idle)[index])
    if deciding and len(keys) > 1:
        codes = {keys[code] for code in np.unique(index[failures])}
        raise DataError(
            f"Column {name!r} decides which units failed, so {option} would drop units that "
            f"count as suspensions. Leave it out. For all its failure modes give --mode {name!r}, "
            f"and for one --status {name!r} "
            f"--failed CODE, where CODE is one of {table.shown(column, codes)}. If the column "
            f"was settled before any unit failed, add --ignore {name!r}."
        )
