"""What the codes of a status mean, where their words or their header leave no doubt."""

import re
from collections.abc import Collection, Mapping

from coverset.files import dates, words
from coverset.files.lives import is_undated
from coverset.files.numerals import ABOVE, BELOW, OBSERVED
from coverset.files.table import Table

WORDS = dict.fromkeys(words.FAILURE_WORDS, OBSERVED) | dict.fromkeys(words.SUSPENSION_WORDS, ABOVE)
#: A laboratory's qualifier column is blank, or J for an estimate, beside a detected value.
QUALIFIERS = dict.fromkeys(("", "=", "j", "d", "detect", "detected"), OBSERVED) | {">": ABOVE}
_SIDES = {"left": BELOW, "interval": OBSERVED, "right": ABOVE, "exact": OBSERVED}
#: In a log of repairs, a system's start and end are times at which it did not fail.
_LOG = {"start": ABOVE, "repair": OBSERVED, "repaired": OBSERVED, "end": ABOVE}
FLAGS = words.TRUE_WORDS | words.FALSE_WORDS


def _says_censored(name: str) -> bool:
    """Whether a header names the units that did not fail, as ``Censored?`` does."""
    said = re.fullmatch(
        r"(is |right )?(censored|suspen(ded|sion)|running|survived)", words.header_key(name)
    )
    return bool(said)


def is_qualifier(keys: Collection[str]) -> bool:
    return ">" in keys or any(map(words.is_below, keys))


def is_known(key: str) -> bool:
    """Whether a code commonly says how a unit fared."""
    return key in WORDS or key in FLAGS or key in QUALIFIERS or words.is_below(key)


def are_initials(keys: Collection[str]) -> bool:
    """Whether the codes could be those of left, interval, right and exact."""
    return "i" in keys and len(keys) > 1 and set(keys) <= set("lirfe")


def could_be_initials(name: str, keys: Collection[str]) -> bool:
    """Whether single letters stand under a header such as ``operator`` or ``lot``."""
    return words.identifies(name) and all(len(key) < 2 for key in keys)


def is_log(keys: Collection[str]) -> bool:
    """Whether the codes are those of a log of repairs."""
    return "end" in keys and set(keys) <= _LOG.keys() | words.FAILURE_WORDS


def vocabulary(table: Table, roles: Mapping[str, int], named: bool) -> dict[str, int]:
    """What the codes of the status mean without asking, given its header and that of the values."""
    column = roles["status"]
    header, found = table.names[column], set(table.unfiltered(column).keys(column)[0])
    name, value = words.header_key(header), roles.get("value")
    lives = (
        value is None
        or words.is_life(table.names[value])
        or table.holds(value, dates.DURATION.fullmatch)
    )
    # Beside lives, U is as likely to be "up" or "unfailed".
    if is_qualifier(found - {"u"} if lives else found):
        return QUALIFIERS | dict.fromkeys(filter(words.is_below, found), BELOW)
    if is_log(found):
        return WORDS | _LOG
    # Alone, left and right may be the sides of a vehicle.
    sided = "lower" in roles or "cens" in name or "exact" in found
    if found & _SIDES.keys() and (sided or ("right" in found and found & words.FAILURE_WORDS)):
        sides = _SIDES if "lower" in roles else {k: v for k, v in _SIDES.items() if k != "interval"}
        return WORDS | sides
    if "lower" in roles and are_initials(found):
        return WORDS | {word[0]: sign for word, sign in _SIDES.items()}
    marks = {"", "x"} == found
    if name in words.FAILED | words.DETECTED and not found & (
        words.SUSPENSION_WORDS | words.PASS_WORDS
    ):
        censored = BELOW if name in words.DETECTED else ABOVE
        if found == {"f"} and censored == ABOVE:
            return {}
        if "f" in found and not found & words.TRUE_WORDS - {"1"} and censored == ABOVE:
            return WORDS
        return WORDS | _flags(OBSERVED, censored, marks)
    # A number under "censored" follows either convention, and so does a yes beside concentrations.
    if _says_censored(header) and (lives or "censored" not in name):
        if marks or (found <= FLAGS - {"0", "1"} and found != {"f"}):
            return _flags(ABOVE, OBSERVED, marks)
    elif named and words.is_of_failure(header):
        idle = set(filter(is_undated, found))
        if idle and not found & (words.PASS_WORDS | words.FALSE_WORDS - {"f"}):
            return dict.fromkeys(found, OBSERVED) | dict.fromkeys(idle, ABOVE)
    if found == {"", "+"} and "cens" in name:
        return {"": OBSERVED, "+": ABOVE}
    # A strength or a concentration that passes its limit was observed all the same.
    passes = found & words.PASS_WORDS if found & (words.FAILURE_WORDS | {"pass", "passed"}) else ()
    if passes and not lives:
        return {}
    # Under an unknown header, S throughout may as well stand for seconds.
    if "t" in found or (found == {"s"} and name not in words.ANY_STATUS):
        return {}
    if not named and could_be_initials(header, found):
        return {}
    return WORDS | dict.fromkeys(passes, ABOVE)


def _flags(true: int, false: int, marks: bool) -> dict[str, int]:
    if marks:
        return {"x": true, "": false}
    return dict.fromkeys(words.TRUE_WORDS, true) | dict.fromkeys(words.FALSE_WORDS, false)
