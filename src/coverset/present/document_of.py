"""The document of anything that users hand to `save` or `report`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from coverset.core.arguments import Side
from coverset.core.fit import Fit
from coverset.core.quantity import Quantity
from coverset.fits.comparison import GroupFits
from coverset.fits.groups import alone
from coverset.present.analysis import Analysis
from coverset.present.comparison import compared
from coverset.present.document import Document
from coverset.studies.audit_result import Audit


def document_of(
    thing: Any,
    extra: Iterable[Any] = (),
    level: float = 0.95,
    side: Side = "both",
    name: str | None = None,
) -> Document:
    """The document of a fit with its main and `extra` quantities, or of quantities alone."""
    if isinstance(thing, Document):
        return thing
    if isinstance(thing, Audit):
        return _of_audit(thing)
    if isinstance(thing, GroupFits):
        analysis, parts = Analysis(level=level, side=side), list(thing._parts.values())
        document = analysis.document(parts, name)
        own = [result for one in extra for result in analysis.results(one)]
        document = replace(document, results=own + document.results)
        return compared(document, analysis, parts, None, name) if len(parts) > 1 else document

    def pictures() -> list[Any]:
        from coverset.present.pictures import pictures_of

        return pictures_of(thing, level, side, name)

    analysis = Analysis(level=level, side=side, extra=extra)
    if isinstance(thing, Fit):
        document = analysis.document([alone(thing)], name)
    else:
        items = [*(thing if isinstance(thing, list | tuple) else [thing]), *extra]
        document = Document("Results", "", {}, [r for one in items for r in analysis.results(one)])
    # A batch or an array has no plot.
    indexed = any("index" in (one.group or ()) for one in document.results)
    drawn = isinstance(thing, Fit | Quantity) and not indexed
    return replace(document, pictures=pictures if drawn else tuple)


def _of_audit(audit: Audit) -> Document:
    def pictures() -> list[Any]:
        from coverset.present.pictures import picture

        return [picture("calibration", audit)]

    records = [record | {"side": audit.side} for record in audit.records()]
    notes = [
        "The data were simulated from the fitted model. 'Too high' is the share of runs whose "
        "interval lay above the truth, and 'too low' below it. The width is the median; for one "
        "bound it is the distance from the truth."
    ]
    errors = dict.fromkeys(filter(None, (row.study.first_error for row in audit.rows)))
    notes += [f"A failed run counts as a miss. The first: {error}" for error in errors]
    about: dict[str, Any] = {"audit": records, "calls": audit.calls, "pictures": pictures}
    return Document("Coverage audit", audit.design, {}, [], notes=notes, **about)
