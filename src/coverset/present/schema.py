"""The type of each field of the stored format, and the check of a file against them.

A form is a type; a tuple of alternatives; a list that holds the form of its items; or a mapping
from keys to forms. A key that ends in ``?`` may be absent, and ``*`` stands for any key. Keys that
are not listed are passed over, since a later release may add some.
"""

import json
from types import NoneType
from typing import Any

_NUMBER = int, float
#: Null stands for a number that JSON cannot hold.
_FIGURE = int, float, NoneType
_TEXT_OR_NULL = str, NoneType
_GROUP = {"*": str}
_LABELS = {"notes?": [str], "group?": (_GROUP, NoneType), "at?": _TEXT_OR_NULL}
_METHOD = _LABELS | {"method": str, "guarantee": str, "simulation_error?": _NUMBER}
_CHECK = _METHOD | {"statistic?": _FIGURE, "pvalue": _FIGURE, "poor_fit": bool}, NoneType
_DATA = {"design?": _TEXT_OR_NULL}
_ASKED = {"quantity": str, "level": _NUMBER, "side": str}
_RESULT = {
    **_METHOD,
    **_ASKED,
    **dict.fromkeys(["estimate", "low?", "high?", "mass?"], _FIGURE),
    "pieces": [[_FIGURE]],
    **dict.fromkeys(["alternative?", "versus?", "relation?"], _TEXT_OR_NULL),
}
_EVIDENCE = {
    **_LABELS,
    **dict.fromkeys(["quantity?", "assertion", "guarantee"], str),
    **dict.fromkeys(["belief?", "plausibility?"], _FIGURE),
}
_AUDIT = {
    **_METHOD,
    **_ASKED,
    **dict.fromkeys(["rate", "rate_low", "rate_high", "below", "above", "failures"], _NUMBER),
    **dict.fromkeys(["size", "width"], _FIGURE),
    "guarantee": _TEXT_OR_NULL,
    "reps": _NUMBER,
}
DOCUMENT = {
    **dict.fromkeys(["model?", "description?", "unit?"], str),
    **dict.fromkeys(["version?", "command?"], _TEXT_OR_NULL),
    "results?": [_RESULT],
    "compared?": [_RESULT],
    "comparisons?": [_RESULT],
    "verdict?": [str],
    "data": _DATA,
    "check?": _CHECK,
    "notes?": [str],
    "measurements?": bool,
    "file?": ({"name": str, "columns": {"*": str}, "unused": [str], "notes": [str]}, NoneType),
    "groups?": [_LABELS | {"group": _GROUP, "check": _CHECK, "data?": _DATA, "description?": str}],
    "evidence?": [_EVIDENCE],
    "regions?": [_METHOD | {"parameters": [str], "level": _NUMBER, "area": _FIGURE}],
    "families?": [_LABELS | {"family": str, "check": _CHECK, "aic?": _NUMBER}],
    "audit?": [_AUDIT],
}
_WORDS = {
    int: "a number",
    float: "a number",
    str: "text",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NoneType: "null",
}


def validate(value: Any, form: Any, place: str = "") -> None:
    """Raise `ValueError` for the first part of `value` that does not have its `form`."""
    choices = form if isinstance(form, tuple) else (form,)
    kinds = {one if isinstance(one, type) else type(one): one for one in choices}
    if type(value) not in kinds:
        wanted = " or ".join(dict.fromkeys(_WORDS[kind] for kind in kinds))
        raise ValueError(f"{place or 'it'} is {json.dumps(value)[:40]}, and must be {wanted}")
    chosen = kinds[type(value)]
    if isinstance(chosen, list):
        for index, item in enumerate(value):
            validate(item, chosen[0], f"{place}[{index}]")
    elif isinstance(chosen, dict):
        for key, part in chosen.items():
            for name in value if key == "*" else [key.rstrip("?")]:
                inner = f"{place}.{name}".lstrip(".")
                if name in value:
                    validate(value[name], part, inner)
                elif not key.endswith("?"):
                    raise ValueError(f"{inner} is missing")
