"""`save` and `load`: the versioned JSON format, which every later release must keep opening."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields, replace
from math import inf
from pathlib import Path
from typing import Any

from coverset.core.arguments import Side
from coverset.core.interval import FAMILY_PARAMETER, PARAMETER, Call
from coverset.errors import DataError
from coverset.present.contents import HPD, Contents, Entry, Result
from coverset.present.document import Document
from coverset.present.document_of import document_of
from coverset.present.formats import FORMAT, json_of
from coverset.present.schema import DOCUMENT, validate
from coverset.present.writing import Target, refuse_data_file, write_whole

_LISTS = "results", "compared", "comparisons"
#: The name of a quantity that a verb gave. That of an array has no brackets.
_CALL = re.compile(
    r"(?P<verb>quantile|survival|mean(?=\()|future|tolerance|all_of|next_failure|failures_by|mtbf"
    r"|intensity|expected_count|hazard|new count)"
    r"(?P<brackets>\((?P<value>-?(?:inf|\d+\.?\d*(?:e[+-]\d+)?))?"
    r"(?:of=(?P<of>\d{1,18}))?(?:, )?(?:order=(?P<order>\d{1,18}))?(?P<further>further=True)?"
    r"(?:given=(?P<given>-?\d+\.?\d*(?:e[+-]\d+)?))?\))?"
)


def save(
    thing: Any,
    path: Target,
    *,
    quantities: Iterable[Any] = (),
    level: float = 0.95,
    side: Side = "both",
) -> None:
    """Store results as versioned JSON, the format that the commands print with ``--json``.

    Parameters
    ----------
    thing
        A fit, whose main quantities and fit check are stored; or quantities and intervals, one
        or a list; or an audit; or a `Document` from `analyse` or `load`.
    path
        The file, which is written whole or not at all.
    quantities
        Further quantities or intervals to store.
    level, side
        Those of the quantities' intervals.

    Returns
    -------
    None
        The file is the result.

    Raises
    ------
    DataError
        If `path` cannot be written, or is an existing data file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import coverset as cs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cs.save(cs.fit([120, 310], "weibull"), pathlib.Path(folder, "life.json"))
    ...     shape = cs.load(pathlib.Path(folder, "life.json"))["shape"]
    >>> round(shape.high, 4), shape.guarantee
    (4.6039, 'exact')
    """
    refuse_data_file(path)
    write_whole(path, json_of(document_of(thing, quantities, level, side)))


def load(path: Target) -> Document:
    """Open results stored by `save` or by a command's ``--json``, in this release or an earlier.

    Infinite ends come back as ``inf``. Entries that this release does not know are passed over,
    and one of the wrong type is an error.

    Parameters
    ----------
    path
        The JSON file.

    Returns
    -------
    Document
        It prints, saves and reports, but has no plots and answers no new questions.

    Raises
    ------
    DataError
        If the file cannot be read, is not coverset's JSON, or is in a later format.

    Examples
    --------
    >>> import coverset as cs
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cs.save(cs.binomial(3, 10), pathlib.Path(folder, "lot.json"))
    ...     cs.load(pathlib.Path(folder, "lot.json"))["p"].estimate
    0.3
    """
    try:
        stored = json.loads(Path(path).read_bytes())
        validate(stored, {"format": int})
        if stored["format"] != FORMAT:
            raise DataError(
                f"{path} is in format {stored['format']!r}, and this release reads format "
                f"{FORMAT}. Upgrade coverset."
            )
        validate(stored, DOCUMENT)
        results = {key: list(map(_result, stored.get(key, []))) for key in _LISTS}
        stored = {"model": "Results", "description": ""} | stored | results
        return _with_calls(_made(Document, stored))
    except DataError:
        raise
    except (OSError, ValueError, RecursionError) as error:
        raise DataError(f"{path} cannot be opened as coverset's JSON: {error}.") from None


def _made(kind: Any, entry: Entry) -> Any:
    # The fields that play no part in a comparison are those that are not stored.
    return kind(**{f.name: entry[f.name] for f in fields(kind) if f.compare and f.name in entry})


def _result(entry: Entry) -> Result:
    if any(len(piece) != 2 for piece in entry["pieces"]):
        raise ValueError(f"each of the pieces of {entry['quantity']!r} must have two ends")
    pieces = tuple(
        (-inf if low is None else low, inf if high is None else high)
        for low, high in entry["pieces"]
    )
    return _made(Result, entry | {"pieces": pieces, "notes": tuple(entry.get("notes", ()))})


def _with_calls(document: Document) -> Document:
    def called(results: list[Result]) -> list[Result]:
        return [replace(one, call=call_of(one.quantity, document)) for one in results]

    names = (entry["quantity"] for entry in document.audit)
    calls = {name: call for name in names if (call := call_of(name, document))}
    lists: Entry = {key: called(getattr(document, key)) for key in _LISTS}
    return replace(document, **lists, calls=calls)


def call_of(name: str, document: Contents) -> Call | None:
    """The call behind a stored name. Format 1 holds no more, so here alone is a name parsed."""
    found = _CALL.fullmatch(name)
    if document.model == HPD:
        return None
    if document.own_model and name.isidentifier():
        return PARAMETER
    if not found:
        own = name.isidentifier() and " regression" not in document.model
        return FAMILY_PARAMETER if own else None
    if not found["brackets"]:
        return Call(found["verb"], ())
    of, order = (int(found[key]) if found[key] else None for key in ("of", "order"))
    if "systems" in document.data and found["verb"] == "future":
        order = order or 1
    value, given = (float(found[key]) if found[key] else None for key in ("value", "given"))
    return Call(found["verb"], value, of, order, bool(found["further"]), given)
