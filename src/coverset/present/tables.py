"""A document as titled tables of text, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple

from coverset.core.interval import Call, percent
from coverset.present.contents import Contents, Entry, Result
from coverset.present.wording import digits_of, label, number, pvalue_of

#: Columns of figures, which are set flush right.
FIGURES = {"estimate", "low", "high", "holds", "belief", "plausibility", "area", "fit p"}
FIGURES |= {"units", "coverage", "too high", "too low", "width", "failed runs", "AIC", "above best"}
_FAMILIES = "Fit of each family (the least AIC is best, and a small p speaks against one)"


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


def _results(title: str, results: Sequence[Result], document: Contents, own: str = "") -> Grid:
    named = cache(partial(label, measurements=document.measurements))
    mixed = len({(result.level, result.side) for result in results}) > 1
    rows = []
    for result in results:
        digits = digits_of(result)
        pieces = (f"{number(a, digits)} to {number(b, digits)}" for a, b in result.pieces)
        cells = {
            "at": result.at,
            "quantity": named(result.quantity, result.call),
            "as": result.relation,
            "by": result.alternative or own,
            "estimate": "" if result.estimate is None else number(result.estimate, digits),
            "low": number(result.low, digits),
            "high": number(result.high, digits),
            "level": _level(result.level, result.side) if mixed else "",
            "guarantee": result.guarantee,
            "pieces": "" if len(result.pieces) == 1 else ", ".join(pieces) or "empty",
            "holds": result.mass and number(result.mass),
        }
        if result.fixed:
            cells |= {"low": "", "high": "", "guarantee": "assumed"}
        rows.append((result.group, cells))
    return _grid(title if mixed else f"{title}: {_level(results[0].level, results[0].side)}", rows)


def _level(level: float, side: str) -> str:
    return f"{percent(level)}, {'two-sided' if side == 'both' else f'{side} bounds'}"


def _beside(document: Contents, alternatives: set[str]) -> list[Result]:
    """Each of our results followed by the same one from each of the `alternatives`."""
    others: dict[Any, list[Result]] = {}

    def key(result: Result) -> Any:
        return (*(result.group or {}).values(), result.at, result.quantity)

    for result in document.compared:
        if result.alternative in alternatives:
            others.setdefault(key(result), []).append(result)
    shared = (result for result in document.results if key(result) in others)
    return [one for result in shared for one in (result, *others[key(result)])]


def grids_of(document: Contents) -> Iterator[Grid]:
    """Every table that a document has."""
    if document.results:
        yield _results("Results", document.results, document)
    if document.comparisons:
        yield _results(f"Beside {document.comparisons[0].versus}", document.comparisons, document)
    families = {entry["family"] for entry in document.families}
    methods = {str(result.alternative) for result in document.compared} - families
    if rows := _beside(document, methods):
        yield _results("Beside other methods", rows, document, "coverset")
    if rows := _beside(document, families):
        yield _results("Beside other families", rows, document, document.families[0]["family"])
    checked = any(group.get("check") for group in document.groups)
    for title, entries, cells in (
        (_FAMILIES, _by_aic(document.families), partial(_family, document)),
        ("Evidence", document.evidence, _evidence),
        ("Joint regions", document.regions, _region),
        ("Groups" + " (chance alone flags 1 in 20)" * checked, document.groups, _group),
    ):
        if entries:
            yield _grid(title, [(entry.get("group"), cells(entry)) for entry in entries])
    if document.audit:
        first = document.audit[0]
        title = f"Coverage in {first['reps']:,} runs: {_level(first['level'], first['side'])}"
        yield _grid(title, [(None, _audited(entry, document)) for entry in document.audit])


def _fit(check: Entry | None) -> Entry:
    return {
        "fit p": pvalue_of(check),
        "verdict": "fits badly" if check and check["poor_fit"] else "",
    }


def _by_aic(families: list[Entry]) -> list[Entry]:
    """Each group's families from the best to the worst, with their AIC less that of the best."""
    groups: dict[str, list[Entry]] = {}
    for entry in families:
        groups.setdefault(str(entry.get("group")), []).append(entry)
    each = [sorted(group, key=lambda entry: entry.get("aic", inf)) for group in groups.values()]
    return [one | {"best": group[0].get("aic")} for group in each for one in group]


def _family(document: Contents, entry: Entry) -> Entry:
    early = Call("quantile", 0.1)
    bounds = label(early.name, early, document.measurements)
    cells = {"family": entry["family"], "AIC": "", "above best": "", bounds: ""}
    if "aic" in entry:
        cells |= {"AIC": f"{entry['aic']:.1f}", "above best": f"{entry['aic'] - entry['best']:.1f}"}
    own = None if entry["family"] == document.families[0]["family"] else entry["family"]
    for one in (*document.results, *document.compared):
        here = (one.alternative, one.group, one.at) == (own, entry.get("group"), None)
        if here and one.call == early:
            cells[bounds] = f"{number(one.low, 4)} to {number(one.high, 4)}"
    return cells | _fit(entry["check"])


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
        "area": "unbounded" if entry["area"] in (None, inf) else number(entry["area"]),
        "guarantee": entry["guarantee"],
        "method": entry["method"],
    }


def _audited(entry: Entry, document: Contents) -> Entry:
    name = entry["quantity"]
    return {
        "quantity": label(name, document.calls.get(name), document.measurements),
        "units": str(entry["size"] or "as is"),
        "method": "coverset" if entry["method"] == "auto" else entry["method"],
        "guarantee": entry["guarantee"],
        "coverage": f"{entry['rate']:.1%}",
        "its range": f"{entry['rate_low']:.1%} to {entry['rate_high']:.1%}",
        "too high": f"{entry['below']:.1%}",
        "too low": f"{entry['above']:.1%}",
        "width": number(inf if entry["width"] is None else entry["width"], 4),
        "failed runs": f"{entry['failures']:g}" if entry["failures"] else "",
    }
