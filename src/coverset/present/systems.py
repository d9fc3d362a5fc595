"""A system's reliability beside the results of its components."""

from collections.abc import Sequence
from dataclasses import replace

from coverset.errors import DataError
from coverset.fits.base import call_with, checked_times
from coverset.fits.groups import Part
from coverset.fits.system import names_in, parsed, system
from coverset.present.analysis import Analysis
from coverset.present.document import Document
from coverset.present.wording import sentence


def check_system(expression: str, times: Sequence[float], by: Sequence[str]) -> None:
    """Refuse a system that cannot be answered, before any work is done."""
    parsed(expression)
    if len(by) != 1 or not times:
        raise DataError("--system needs one --by COL that names the components, and --at T.")


def with_system(
    document: Document,
    analysis: Analysis,
    parts: Sequence[Part],
    expression: str,
    times: Sequence[float],
) -> Document:
    """`document` with the system's reliability at `times` first. Its `parts` are the components."""
    ((column, _),) = (parts[0].members[0].group or {}).items()
    fits = {(part.members[0].group or {})[column]: analysis.subject(part.fit) for part in parts}
    results, used = [], set(names_in(parsed(expression)))
    for t in times:
        call = call_with("survival", checked_times(t, finite=False))
        found = system(expression, {name: fit.survival(t) for name, fit in fits.items()})
        whole = {column: "the system" if "system" in fits else "system"}
        results += analysis.results(replace(found, name=call.name, call=call), [whole])
    notes = [f"The system is {expression.strip()}. Its units are taken to fail independently."]
    if unused := [name for name in fits if name not in used]:
        notes.append(f"These components are not in the system: {', '.join(unused)}.")
    verdict = [f"The system. {sentence(one, unit=document.unit)}" for one in results]
    return replace(
        document, results=results + document.results, verdict=verdict, notes=document.notes + notes
    )
