"""A document as titled tables of text, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from coverset.core.interval import percent
from coverset.present.document import Document, Entry, Result
from coverset.present.wording import digits_of, label, number

#: Columns of figures, which are set flush right.
FIGURES = frozenset(("estimate", "low", "high", "belief", "plausibility", "area", "fit p", "holds"))


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def _grid(title: str, rows: Sequence[tuple[Any, Entry]]) -> Grid:
    """Rows of (group, cells) as a table, without the columns that are empty throughout."""
    names = list(dict.fromkeys(name for group, _ in rows for name in group or ()))
    keys = [key for key in rows[0][1] if any(cells[key] for _, cells in rows)]
    body = [
        [(group or {}).get(name, "") for name in names] + [cells[key] or "" for key in keys]
        for group, cells in rows
    ]
    return Grid(title, names + keys, body)


def _results(title: str, results: Sequence[Result], model: str, own: str = "") -> Grid:
    named = cache(lambda quantity: label(quantity, model))
    mixed = len({(result.level, result.side) for result in results}) > 1
    rows = []
    for result in results:
        digits = digits_of(result)
        pieces = (f"{number(a, digits)} to {number(b, digits)}" for a, b in result.pieces)
        cells = {
            "at": result.at,
            "quantity": named(result.quantity),
            "by": result.alternative or own,
            "estimate": "" if result.estimate is None else number(result.estimate, digits),
            "low": number(result.low, digits),
            "high": number(result.high, digits),
            "level": _level(result) if mixed else "",
            "guarantee": result.guarantee,
            "pieces": "" if len(result.pieces) == 1 else ", ".join(pieces) or "empty",
            "holds": result.mass and number(result.mass),
        }
        rows.append((result.group, cells))
    return _grid(title if mixed else f"{title}: {_level(results[0])}", rows)


def _level(result: Result) -> str:
    side = "two-sided" if result.side == "both" else f"{result.side} bounds"
    return f"{percent(result.level)}, {side}"


def _beside(document: Document, alternatives: set[str]) -> list[Result]:
    """Each of our results followed by the same one from each of the `alternatives`."""
    others: dict[Any, list[Result]] = {}

    def key(result: Result) -> Any:
        return (*(result.group or {}).values(), result.at, result.quantity)

    for result in document.compared:
        if result.alternative in alternatives:
            others.setdefault(key(result), []).append(result)
    shared = (result for result in document.results if key(result) in others)
    return [one for result in shared for one in (result, *others[key(result)])]


def grids_of(document: Document) -> Iterator[Grid]:
    """Every table that a document has."""
    if document.results:
        yield _results("Results", document.results, document.model)
    families = {entry["family"] for entry in document.families}
    methods = {str(result.alternative) for result in document.compared} - families
    if rows := _beside(document, methods):
        yield _results("Beside other methods", rows, document.model, "coverset")
    if rows := _beside(document, families):
        yield _results(
            "Beside other families", rows, document.model, document.families[0]["family"]
        )
    for title, entries, cells in (
        ("Fit of each family (a small p speaks against it)", document.families, _family),
        ("Evidence (a plausibility is a p-value)", document.evidence, _evidence),
        ("Joint regions", document.regions, _region),
        ("Groups", document.groups, _group),
        ("Simulated coverage", document.audit, _audited),
    ):
        if entries:
            yield _grid(title, [(entry.get("group"), cells(entry)) for entry in entries])


def _fit(check: Entry | None) -> Entry:
    pvalue = number(check["pvalue"], 2) if check else ""
    return {"fit p": pvalue, "verdict": "fits badly" if check and check["poor_fit"] else ""}


def _family(entry: Entry) -> Entry:
    return {"family": entry["family"]} | _fit(entry["check"])


def _group(entry: Entry) -> Entry:
    return {"data": entry.get("description")} | _fit(entry["check"])


def _evidence(entry: Entry) -> Entry:
    figures = {
        key: number(entry[key], 4) if key in entry else "" for key in ("belief", "plausibility")
    }
    return (
        {"at": entry.get("at"), "assertion": entry["assertion"]}
        | figures
        | {"guarantee": entry["guarantee"]}
    )


def _region(entry: Entry) -> Entry:
    return {
        "parameters": ", ".join(entry["parameters"]),
        "level": percent(entry["level"]),
        "area": "unbounded" if entry["area"] in (None, float("inf")) else number(entry["area"]),
        "guarantee": entry["guarantee"],
        "method": entry["method"],
    }


def _audited(entry: Entry) -> Entry:
    return {
        key: value if isinstance(value, str) else number(value, 4) for key, value in entry.items()
    }
