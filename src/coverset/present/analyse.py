"""`analyse`: what ``coverset fit`` prints, with its groups and comparisons, from Python."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from coverset.core import arguments
from coverset.core.arguments import SIDES, Side
from coverset.core.interval import Interval
from coverset.core.quantity import Quantity
from coverset.errors import DataError
from coverset.files.reading import Reading
from coverset.files.request import several
from coverset.fits.group_data import samples_of
from coverset.models.registry import name_of
from coverset.present.analysis import Analysis, Verb, asking
from coverset.present.comparison import compared
from coverset.present.document import Document

_OF_FIT = (
    "failed",
    "count",
    "fixed",
    "censoring",
    "end",
    "schedule",
    "rounding",
    "method",
    "rng",
    "mode",
    "entry",
    "defective",
    "batch",
)


def analyse(
    data: Any,
    dist: Any,
    *,
    by: Any = None,
    reference: Any = None,
    compare: bool = False,
    quantities: Verb | Sequence[Verb] = (),
    level: float = 0.95,
    side: Side = "both",
    label: str | None = None,
    **options: Any,
) -> Document:
    """Fit a family to one sample or to each group, and gather what ``coverset fit`` prints.

    Each group is fitted by itself, with the guarantees of `fit`. An interval has its level by
    itself: it allows neither for the number of groups nor for a family chosen by the comparison.

    Parameters
    ----------
    data
        Anything that `fit` takes for one sample, or a file or a frame, which is read as by `read`.
    dist
        The family, as in `fit`.
    by
        With a file, a frame or a reading, the name of a column or a list of names. With values, a
        label for each row, or a mapping from names to such labels.
    reference
        The label of a group, beside which each other group is set as by ``coverset compare``.
    compare
        Also answer by Wald's method and the likelihood ratio, and under the other families for the
        same kind of data, each with its test of fit.
    quantities
        Functions from a fit to a quantity or an interval, to show beside the main ones.
    level, side
        Those of the quantities' intervals.
    label
        The name of the values, as in `report`. By default it is their header.
    **options
        The keywords of `fit`, except ``axis`` and ``common_shape``.

    Returns
    -------
    Document
        Print it, or give it to `save` or `report`.

    Raises
    ------
    DataError
        As `fit` and `read` do, with the name of the group; or if `by` says which units failed.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = cs.analyse([1, 2, 6, 4, 5, 9], "normal", by={"lot": list("AAABBB")})
    >>> [(one.group, round(one.estimate, 3)) for one in lots.results if one.quantity == "mean"]
    [({'lot': 'A'}, 3.0), ({'lot': 'B'}, 6.0)]
    """
    level, side = arguments.probability(level), arguments.choice(side, SIDES, "side")
    for keyword in options:
        arguments.choice(keyword, _OF_FIT, "A further keyword")
    verbs = [quantities] if callable(quantities) else several(quantities)
    fits, groups = samples_of(data, by, {"dist": dist} | options)
    family = None
    if compare and not isinstance(dist, Mapping):
        family = dist.lower() if isinstance(dist, str) else name_of(dist)
    parts = fits.parts(groups, family, batch=reference is None)
    reading = fits.data if isinstance(fits.data, Reading) else None
    questions = partial(asking, [partial(_checked, verb) for verb in verbs])
    analysis = Analysis(questions, level, side, compare=compare)
    file = None if reading is None else reading.facts()
    label = label or (file["columns"].get("value") if file else None)
    document = analysis.document(parts, label, file)
    return document if reference is None else compared(document, analysis, parts, reference, label)


def _checked(verb: Any, fit: Any) -> Quantity | Interval:
    answer = verb(fit) if callable(verb) else None
    if not isinstance(answer, Quantity | Interval):
        raise DataError(
            "Each of quantities= must be a function from a fit to a quantity or an interval, as "
            "in lambda fit: fit.survival(500)."
        )
    return answer
