"""The column that says which values were observed and which are censored."""

import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

import numpy as np

from coverset.errors import DataError
from coverset.files import looks, words
from coverset.files.header import HEAD
from coverset.files.lives import is_undated
from coverset.files.numerals import ABOVE, BELOW, OBSERVED, numeral
from coverset.files.table import Table
from coverset.files.vocabulary import (
    FLAGS,
    QUALIFIERS,
    WORDS,
    are_initials,
    could_be_initials,
    is_known,
    is_log,
    is_qualifier,
    vocabulary,
)
from coverset.numerics.arrays import Array

Codes = Mapping[str, Sequence[str]]

_SIGNS = {"failed": OBSERVED, "suspended": ABOVE, "detected": OBSERVED, "nondetect": BELOW}
_CODE = re.compile(r"-?\d")
_OPPOSITES = [{"1", "0"}, {"t", "f"}, {"true", "false"}, {"yes", "no"}, {"y", "n"}, {"f", "s"}]
_NONDETECTS = " For values below a limit, give --nondetect CODE instead."
_CONVENTIONS = " For a failure R and lifelines write 1 (R also 2); SAS, SurPyval and reliability 0."


def _rank(table: Table, column: int) -> int:
    """How surely a column is the status: 3 by header, 2 by its words, 1 perhaps, 0 not."""
    table, name = table.unfiltered(column), words.header_key(table.names[column])
    cells = table.columns[column]
    if len(set(cells[:HEAD])) > 12 or table.is_dates(column):
        return 0
    keys = set(table.keys(column)[0])
    filled = keys - {""}
    if table.is_numeric(column) and any(
        numeral(key) and not _CODE.fullmatch(key) for key in filled
    ):
        return 0
    if name in words.FAILED | words.DETECTED:
        return 3
    if name in words.STATUS or {"status", "censor", "censored", "censoring"} & set(name.split()):
        return 2 if filled <= WORDS.keys() else 1
    spelled = any(len(key) > 1 for key in filled & WORDS.keys())
    if filled and filled <= WORDS.keys() and (spelled or ("f" in filled and len(filled) > 1)):
        return 1 if could_be_initials(name, filled) else 2
    if is_qualifier(keys) and not words.is_label(name):
        return 1 + all(key in QUALIFIERS or words.is_below(key) for key in keys)
    flags = filled <= FLAGS and len(filled) > 1 and not words.is_label(name)
    pairs = filled == {"s"} or {"f", "s"} <= filled or filled == {"f", "p"} or keys == {"", "+"}
    phrases = filled & {"pass", "passed", "interval"} or is_log(filled) or are_initials(filled)
    return int(bool(spelled or flags or pairs or phrases))


def status_column(table: Table, free: Sequence[int], codes: Codes) -> int | None:
    """The status among the `free` columns: one that looks it, or else the one with the `codes`."""
    ranks = {column: _rank(table, column) for column in free}
    best = max(ranks.values(), default=0)
    found = [column for column, rank in ranks.items() if rank == best > 0]
    if codes and len(found) != 1:
        others = [
            i for i in free if not words.is_label(table.names[i]) and not _is_values(table, i)
        ]
        found = _holding(table, found or others, codes) or found
    elif len(found) == 1 and not codes:
        found += [i for i, rank in ranks.items() if rank and _contradicts(table, i, found[0])]
    if len(found) > 1:
        raise DataError(
            f"Several columns could be the status: {table.listed(found)}. Choose one with "
            "--status COL, or set them aside with --ignore COL."
        )
    return found[0] if found else None


def _contradicts(table: Table, column: int, status: int) -> bool:
    """Whether a second column, headed as a status, parts rows that the `status` has alike."""
    if column == status or not words.has_word(table.names[column], words.ANY_STATUS):
        return False
    keys, index = table.keys(column)
    plain = len(keys) == 2 and all(map(is_known, keys))
    return plain and not looks.settles(table.keys(status)[1], index)


def _is_values(table: Table, column: int) -> bool:
    cells = table.head(column)
    many = len(set(cells)) > min(12, len(cells) - 1) and len(cells) == len(table.lines[:HEAD])
    return table.is_numeric(column) and (many or words.is_measured(table.names[column]))


def _holding(table: Table, columns: Sequence[int], codes: Codes) -> list[int]:
    wanted = {words.cell_key(code) for given in codes.values() for code in given}
    return [column for column in columns if wanted & set(table.unfiltered(column).keys(column)[0])]


def signs_of(table: Table, roles: Mapping[str, int], codes: Codes, named: bool = False) -> Array:
    """Each row's `OBSERVED`, `ABOVE` or `BELOW`, by the user's codes or by the column's words.

    `named` says that the column is surely the status, so that a blank in it may be a code.
    """
    column = roles["status"]
    if not codes and table.is_dates(column) and words.is_of_failure(table.names[column]):
        table.notes.append(f"A unit with no {table.names[column]!r} was read as a suspension.")
        return np.where(table.among(column, is_undated), ABOVE, OBSERVED)
    keys = table.keys(column)[0]
    known = vocabulary(table, roles, named)
    meaning = _by_codes(table, column, codes, known) if codes else known
    if not (codes or meaning.keys() & set(keys)):
        if all(map(words.is_gap, keys)):
            table.refuse(0, column, "the status is missing. Fill it in, or give --ignore COL.")
        ask(table, column, "looks like a status")
    return coded(table, column, meaning)


def marks_no_failure(label: str) -> bool:
    """Whether a label of a failure mode is missing, or is a word for a suspension."""
    key = words.cell_key(label)
    return words.is_gap(key) or (len(key) > 1 and WORDS.get(key) == ABOVE)


def signs_of_modes(table: Table, column: int) -> Array:
    """Each row's sign from its failure mode, for a table with no status."""
    name, keys = table.names[column], table.keys(column)[0]
    idle = [key for key in keys if marks_no_failure(key)]
    named = [key for key in keys if key not in idle]
    # With no plain mark of a suspension, any of the labels could be one.
    if doubted := list(filter(words.could_mean_survival, named)) or named * (not idle):
        raise DataError(
            f"In column {name!r}, {table.shown(column, doubted)} could be a failure mode or mark a "
            f"suspension. Give --status {name!r} with --suspended CODE for each mark of one"
            + (", such as ''." if "" in idle else "." if idle else ", or --complete if all failed.")
        )
    table.notes.append(
        f"Rows with {table.shown(column, idle)} for a mode were read as suspensions."
    )
    return np.where(table.among(column, idle.__contains__), ABOVE, OBSERVED)


def coded(table: Table, column: int, meaning: Mapping[str, int]) -> Array:
    """Each row's sign, where every code of a column must have a `meaning`."""
    keys, index = table.keys(column)
    for number, key in enumerate(keys):
        if key not in meaning:
            table.refuse_any(index == number, column, _remedy(table, column, key, meaning))
    return np.array([meaning[key] for key in keys], dtype=np.int8)[index]


def _by_codes(table: Table, column: int, codes: Codes, known: dict[str, int]) -> dict[str, int]:
    """The meaning of the codes that the user gave, and what follows for the others."""
    if codes.keys() & {"failed", "suspended"} and codes.keys() & {"detected", "nondetect"}:
        raise DataError("Give --failed for suspensions or --detected for non-detects, not both.")
    keys, name = table.keys(column)[0], table.names[column]
    meaning: dict[str, int] = {}
    for option, given in codes.items():
        for key in (key for code in given for key in _matches(table, column, option, code)):
            if meaning.setdefault(key, _SIGNS[option]) != _SIGNS[option]:
                raise DataError(f"The code {key!r} is given two meanings.")
    (option, *more), others = codes, [key for key in keys if key not in meaning]
    if more or (option == "detected" and is_qualifier(known)):
        return known | meaning
    below = option == "detected" or words.header_key(name) in words.DETECTED
    rest = OBSERVED if _SIGNS[option] else BELOW if below else ABOVE
    # A word that plainly marks a censored row keeps its meaning.
    plain = {key: known[key] for key in others if known.get(key) and key not in FLAGS}
    kept = {key: sign for key, sign in plain.items() if sign != rest and not words.is_gap(key)}
    if option == "failed" and is_qualifier(known):
        kept = {}
    others = [key for key in others if key not in kept]
    if "f" not in keys:
        kept = {key: sign for key, sign in kept.items() if key not in ("c", "s")}
    if len(others) > 1:
        if "-1" in others:
            raise DataError(
                f"Column {name!r} holds {table.shown(column)}, and -1 often marks a value "
                "below a limit. Write such rows as <5, or use lower and upper columns."
            )
        # Beside a code of its own for the other rows, a blank is a status that is missing.
        filled = [key for key in others if not words.is_gap(key)]
        if not is_qualifier(known) and any(
            key in FLAGS or known.get(key) == rest for key in filled
        ):
            others = filled
        kind = {OBSERVED: "observed values", ABOVE: "suspensions", BELOW: "non-detects"}[rest]
        table.notes.append(f"The codes {table.shown(column, others)} were all read as {kind}.")
    return dict.fromkeys(others, rest) | kept | meaning


def _matches(table: Table, column: int, option: str, code: str) -> set[str]:
    """The keys that one of the user's codes stands for."""
    table = table.unfiltered(column)
    keys, wanted = set(table.keys(column)[0]), {words.cell_key(code)}
    for synonyms in ({"1", "true"}, {"0", "false"}, {"", "blank"}):
        wanted |= synonyms if wanted & synonyms and not wanted & keys & {"", "blank"} else set()
    # 1 for a failure, in a column that is 0 throughout, is a test that all units survived.
    if wanted & keys or (len(keys) == 1 and any(keys | {one} in _OPPOSITES for one in wanted)):
        return wanted & keys
    others = [i for i in range(len(table.names)) if i != column and not _is_values(table, i)]
    holders = _holding(table, others, {option: [code]})
    hint = f" If it is in {table.listed(holders[:1])}, name that with --status." if holders else ""
    if len(keys) == 1 and option == "failed":
        hint += f" If no unit failed, give --suspended {min(keys)!r}."
    raise DataError(
        f"--{option} {code!r} matches no row of column {table.names[column]!r}, which holds "
        f"{table.shown(column)}.{hint}"
    )


def _remedy(table: Table, column: int, key: str, meaning: Mapping[str, int]) -> str:
    """What to do about one code that has no meaning among others that have."""
    name = table.names[column]
    code = table.shown(column, [key]) if key else "''"
    if QUALIFIERS.items() <= meaning.items():
        rejected = f"{name}!={key}"
        return (
            f"that qualifier is not known. Give --detected {code} if the value stands, --nondetect "
            f"{code} if it is a limit, or --where {rejected!r} to leave out rejected results."
        )
    sure = words.header_key(name) in words.ANY_STATUS
    aside = "" if sure else f" If the column is no status, give --ignore {name!r}."
    if words.is_gap(key):
        return (
            f"the status is missing. Fill it in. If it is a code of its own, name each of "
            f"{table.shown(column)} with --failed CODE or --suspended CODE, this one as "
            f"{code}.{_NONDETECTS}{aside}"
        )
    counts = " If these are numbers of failures, add a column headed Tested." * key.isdigit()
    return (
        f"that status is not known. Correct it, or give only --failed CODE, for each code of a "
        f"failure among {table.shown(column)}.{_NONDETECTS}{counts}{aside}"
    )


def ask(table: Table, column: int, why: str, otherwise: str = "") -> NoReturn:
    """Ask what the codes of a column mean."""
    name, keys = table.names[column], table.keys(column)[0]
    if keys == ["f"] and words.header_key(name) in words.FAILED:
        raise DataError(
            f"Column {name!r} is all F, which could mean failed or false. Give --failed F if "
            "every unit failed, or --suspended F if none did."
        )
    raise DataError(
        f"Column {name!r} {why}, and holds {table.shown(column)}. If it says which units "
        f"failed, give --status {name!r} with --failed CODE for each code of a failure, or with "
        "--suspended CODE for each of a survivor. For non-detects use --detected CODE or "
        "--nondetect CODE."
        + " The code of a blank is ''." * ("" in keys)
        + _CONVENTIONS * all(map(_CODE.fullmatch, keys))
        + f"{otherwise} If it is no status, give --ignore {name!r}."
    )
