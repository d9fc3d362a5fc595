"""A document as the versioned JSON and as CSV."""

import csv
import io
import json
from collections.abc import Iterable
from math import isfinite
from typing import Any

from coverset.present.contents import Entry, Result
from coverset.present.document import Document
from coverset.present.wording import plain

FORMAT = 1

_ALWAYS = ("data", "results")
_UNSTORED = ("calls", "pictures")
_OPTIONAL = ("mass", "group", "at", "alternative", "versus", "relation")


def own_version() -> str:
    from importlib.metadata import version

    return version("coverset")


def _finite(value: Any) -> Any:
    """`value` with null for every number that JSON cannot hold."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, Result):
        return _entry(value)
    return [_finite(item) for item in value] if isinstance(value, list | tuple) else value


def _entry(result: Result) -> Entry:
    pieces = _finite(result.pieces)
    entry = {
        "quantity": result.quantity,
        "estimate": result.estimate,
        "low": pieces[0][0] if pieces else None,
        "high": pieces[-1][1] if pieces else None,
    }
    entry |= vars(result) | {"pieces": pieces}
    del entry["call"]
    return {key: value for key, value in entry.items() if value is not None or key not in _OPTIONAL}


def json_of(document: Document) -> str:
    """One JSON object, with each result on a line of its own."""
    stored = {key: value for key, value in vars(document).items() if key not in _UNSTORED}
    parts = {key: value for key, value in stored.items() if value or key in _ALWAYS}
    parts = {"format": FORMAT, "version": document.version or own_version()} | parts
    dumps = json.JSONEncoder(allow_nan=False).encode
    lines = []
    for key, value in _finite(parts).items():
        if value and isinstance(value, list):
            lines.append(f' "{key}": [\n  ' + ",\n  ".join(map(dumps, value)) + "\n ]")
        else:
            lines.append(f' "{key}": {dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def csv_of(document: Document) -> str:
    """A row for each result, with its design and fit check. Text cannot act as a formula."""
    rows = document.audit or [*_rows(document)]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, keys))
    writer.writerows([_cell(row.get(key)) for key in keys] for row in rows)
    return text.getvalue()


def _rows(document: Document) -> Iterable[Entry]:
    groups = {tuple(group["group"].values()): group for group in document.groups}
    whole: Entry = {"data": document.data, "check": document.check}
    results = [*document.results, *document.compared, *document.comparisons]
    optional = [key for key in _OPTIONAL if any(vars(result)[key] for result in results)]
    for result in results:
        about = whole | groups.get(tuple((result.group or {}).values()), {})
        check = None if result.alternative or result.versus else about["check"]
        row = {key: vars(result)[key] for key in optional if key != "group"} | {
            "quantity": result.quantity,
            "estimate": result.estimate,
            "low": result.low,
            "high": result.high,
            "level": result.level,
            "side": result.side,
            "guarantee": result.guarantee,
            "method": result.method,
            "simulation_error": result.simulation_error,
            "pieces": " ".join(f"[{low!r} {high!r}]" for low, high in result.pieces),
            "design": about["data"].get("design"),
            "check_pvalue": check["pvalue"] if check else None,
            "notes": " ".join(result.notes),
        }
        yield _grouped(result.group, row)
    for entry in (*document.evidence, *document.regions):
        row = {key: value for key, value in entry.items() if key != "group"}
        yield _grouped(entry.get("group"), row)


def _grouped(group: Any, row: Entry) -> Entry:
    return {f"group {k}" if k in row else k: v for k, v in (group or {}).items()} | row


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    if isinstance(value, float):
        # A spreadsheet would take -inf for a formula, so an open end is blank, as null is in JSON.
        return value if isfinite(value) else None
    if not isinstance(value, str):
        return value
    text = plain(value)
    is_number = text[1:].replace(".", "", 1).isdecimal() and text[:1] == "-"
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number else text
