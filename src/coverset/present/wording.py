"""Results in the words of their users, and users' text made safe to show."""

from math import inf, isfinite, log10

from scipy import special

from coverset.core.interval import FAMILY_PARAMETER, PARAMETER, Call, percent
from coverset.data.design import ordinal
from coverset.fits.groups import group_name
from coverset.present.contents import HPD, POOR_FIT, Contents, Entry, Result

_IF = "if the model and design are right, the coverage"
_MEANINGS = {
    "exact": f"{_IF} equals the level at every sample size",
    "conservative": f"{_IF} is at least the level at every sample size",
    "approximate": "there is no proof that the coverage reaches the level in a sample of this size",
    "posterior": "the level is a probability under the stated prior, which is not coverage",
}
_OF_SETS = {
    "exact": "the set holds the stated probability under this law",
    "approximate": "the set was estimated from draws, and holds the level on average",
}

_PHRASES = {
    "survival": "reliability at {}",
    "failures_by": "failures by {}",
    "all_of": "all of {} new units",
    "hazard": "hazard at {}",
    "new count": "new count out of {}",
    "mtbf": "MTBF at {}",
    "intensity": "intensity at {}",
    "expected_count": "expected failures by {}",
}
#: For concentrations, strengths and the like.
_MEASURED_PHRASES = _PHRASES | {"survival": "share above {}", "all_of": "all of {} new values"}
#: The verbs and the families' parameters in the unit of the values, and verbs whose argument is.
_IN_UNITS = {"quantile", "future", "mean", "tolerance", "all_of", "next_failure"}
_PARAMETERS_IN_UNITS = {"mean", "sd", "scale", "threshold"}
_AT_UNITS = {"survival", "failures_by", "hazard"}


def plain(text: str) -> str:
    """`text` with control characters spelled out, so that they cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float | None, digits: int = 5) -> str:
    """A number at a readable precision, without an exponent up to a billion."""
    if value is None or value != value:
        return "-"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def digits_of(result: Result) -> int:
    """Significant digits that tell the ends apart, from each other and from a reliability of 1."""
    low, high = result.low, result.high
    gaps = [high - low, *(1 - end for end in (low, high) if result.verb == "survival")]
    gap = min((gap for gap in gaps if 0 < gap < inf), default=inf)
    return min(max(int(log10(max(abs(low) / gap, 1)) + 3), 5), 15) if isfinite(low) else 5


def label(name: str, call: Call | None, measurements: bool = False) -> str:
    """A quantity as users say it: ``quantile(0.1)`` of lives is ``B10``. Others keep their name."""
    thing = "value" if measurements else "unit"
    phrases = _MEASURED_PHRASES if measurements else _PHRASES
    match call:
        case Call("mean", given=float(age)):
            return f"mean remaining {'' if measurements else 'life '}after {age:.15g}"
        case Call(verb, float(value), given=float(age)):
            return f"{phrases[verb].format(f'{value:.15g}')}, given {age:.15g}"
        case Call("mean"):
            return "mean"
        case Call("quantile", 0.5):
            return "median"
        case Call("quantile", float(p)):
            early_life = p < 0.5 and not measurements
            return f"B{percent(p)[:-1]}" if early_life else f"{percent(p)} quantile"
        case Call("tolerance", float(content)):
            return f"{percent(content)} of all {thing}s"
        case Call("future", of=int(of), order=int(order)):
            return f"{ordinal(order)} of {of} new {thing}s"
        case Call("future", order=1) | Call("next_failure", order=None | 1, further=False):
            return "next failure"
        case Call("future", order=int(order)):
            return f"{ordinal(order)} next failure"
        case Call("future", None, of=None):
            return f"next {thing}"
        case Call(verb, float(value), further=False) if verb in phrases and isfinite(value):
            return phrases[verb].format(f"{value:.15g}")
    return name


def label_of(result: Result, document: Contents) -> str:
    """The `label` of one of a document's results."""
    return label(result.quantity, result.call, document.measurements)


def _named(result: Result, document: Contents) -> str:
    """The same with its relation, if it is a comparison: ``B10 ratio``."""
    return f"{label_of(result, document)} {result.relation or ''}".rstrip()


def _subject(result: Result, name: str, measurements: bool) -> tuple[str, str]:
    """The subject and the verb of a sentence on the result that is labelled `name`."""
    match result.call:
        case Call("quantile", float(p)) if p < 0.5 and not measurements:
            return f"{name} (the value that {percent(p)} of units fall below)", "lies"
        case Call("tolerance"):
            return f"at least {name}", "lie"
        case Call("all_of"):
            return name, "lie"
        case Call("future" | "next_failure"):
            return f"the {name}", "will lie"
        case Call("failures_by" | "expected_count"):
            return f"the number of {name}", "lies"
    if result.call == FAMILY_PARAMETER and name == "p":
        return "the proportion p", "lies"
    is_symbol = result.call == PARAMETER or name in ("mu", "sigma")
    return f"the parameter {name}" if is_symbol else f"the {name}", "lies"


def sentence(result: Result, measurements: bool = False, unit: str = "") -> str:
    """A result as one sentence for a reader who is no statistician."""
    name = label(result.quantity, result.call, measurements)
    name += f" {unit}" if unit and result.verb in _AT_UNITS and name != result.quantity else ""
    measured = result.call == FAMILY_PARAMETER and name in _PARAMETERS_IN_UNITS
    unit = f" {unit}" if unit and (measured or result.verb in _IN_UNITS) else ""
    subject, lies = _subject(result, name, measurements)
    if result.fixed:
        return f"T{subject[1:]} was assumed to be {number(result.estimate)}{unit}, not estimated."
    basis = "probability" if result.guarantee == "posterior" else "confidence"
    start = f"With {percent(result.level)} {basis}"
    start += f", at {result.at}" if result.at else ""
    digits = digits_of(result)
    ends = [[number(end, digits) + unit for end in piece] for piece in result.pieces]
    if not ends:
        return f"{start}, no value of {subject} agrees with the data."
    if len(ends) == 1 and (result.side == "lower" or result.high == inf):
        where = f"at or above {ends[0][0]}" if result.low > -inf else "anywhere"
    elif len(ends) == 1 and (result.side == "upper" or result.low == -inf):
        where = f"at or below {ends[0][1]}"
    else:
        where = " or ".join(f"between {low} and {high}" for low, high in ends)
    best = "" if result.estimate is None else f"; the estimate is {number(result.estimate, digits)}"
    return f"{start}, {subject} {lies} {where}{best and best + unit}."


def meanings(document: Contents) -> dict[str, str]:
    """What each guarantee in a document means."""
    known = _OF_SETS if document.model == HPD else _MEANINGS
    shown = (
        one.guarantee
        for one in (*document.results, *document.compared, *document.comparisons)
        if not one.fixed
    )
    return {name: known[name] for name in shown if name in known}


def methods(document: Contents) -> list[str]:
    """How the results were computed, and what error simulation left."""
    uses: dict[str, dict[str, None]] = {}
    results = [*document.results, *document.comparisons]
    for result in results:
        if not result.fixed:
            uses.setdefault(result.method, {})[_named(result, document)] = None
    found = [
        f"({_some(list(names), ', ')}) {method}" if len(uses) > 1 else method
        for method, names in uses.items()
    ][:8]
    if error := max((result.simulation_error for result in results), default=0):
        found.append(f"simulation leaves a standard error of up to {error:.2g} in a miss rate")
    return found


def pvalue_of(check: Entry | None) -> str:
    """A check's p-value, or nothing if the data allowed no test."""
    return number(check["pvalue"], 2) if check and not check["method"].startswith("No test") else ""


def check_line(check: Entry) -> str:
    """A fit check in a line."""
    if not pvalue_of(check):
        return "none is possible on these data"
    return f"p = {pvalue_of(check)} ({check['method']}; {check['guarantee']})"


def warning_of(document: Contents) -> str:
    """The warning for a model that fits badly, or nothing."""
    checks = [(group["group"], group["check"]) for group in document.groups if group["check"]]
    poor = [group_name(group) for group, check in checks if check["poor_fit"]]
    # Among many groups some are flagged by chance. Warn of too many, or of one that is extreme.
    if (
        poor
        and min(
            special.bdtrc(len(poor) - 1, len(checks), POOR_FIT),
            len(checks) * min(check["pvalue"] for _, check in checks),
        )
        < POOR_FIT
    ):
        return (
            f"The model fits badly in {len(poor):,} of {len(checks):,} groups "
            f"({_some(poor, '; ')}). A guarantee holds only if the model does."
        )
    if document.check and document.check["poor_fit"]:
        return (
            f"The model fits these data badly (p = {number(document.check['pvalue'], 2)}). A "
            "guarantee holds only if the model does, so look at the plot and try another model."
        )
    return ""


def file_line(file: Entry) -> str:
    """Which file was read, which columns were used and which were not."""
    used = ", ".join(f"{role} '{name}'" for role, name in file["columns"].items())
    unused = ", ".join(f"'{name}'" for name in file["unused"])
    return f"{file['name']}: {used}" + (f"; unused columns: {unused}" if unused else "")


def footnotes(document: Contents) -> list[str]:
    """Each distinct note once, after the results that it is about unless it is about all."""
    about: dict[str, list[Result]] = {}
    for result in (*document.results, *document.comparisons):
        for note in result.notes:
            about.setdefault(note, []).append(result)
    lines = []
    for note, results in about.items():
        names = dict.fromkeys(_named(result, document) for result in results)
        groups = dict.fromkeys(group_name(result.group) for result in results)
        scope = [_some(list(groups), "; ")] if len(groups) < len(document.groups) else []
        if len(names) < len({result.quantity for result in document.results}) or results[0].versus:
            scope.append(_some(list(names), ", "))
        lines.append(f"({': '.join(scope)}) {note}" if scope else note)
    others = [*document.evidence, *document.regions, *document.groups]
    others += filter(None, [document.check, *(group.get("check") for group in document.groups)])
    notes = (note for entry in others for note in entry.get("notes", ()) if note not in about)
    return list(dict.fromkeys([*lines, *notes, *document.notes]))


def _some(names: list[str], separator: str) -> str:
    return separator.join(names[:6]) + (f" and {len(names) - 6:,} more" if names[6:] else "")
