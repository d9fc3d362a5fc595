"""The order in which methods are tried for a function of several quantities.

It runs from the strongest guarantee to the weakest, and the first that does not decline answers.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from coverset.core.curve import Converted, Curve
from coverset.core.derived import Hull
from coverset.core.formula import Function
from coverset.core.functions import mapped
from coverset.core.guarantee import Guarantee
from coverset.core.model import Model
from coverset.core.monotone import monotone
from coverset.core.transform import IDENTITY, Transform
from coverset.engines.functions import methods
from coverset.engines.functions.pivots import Convolved
from coverset.engines.functions.product import OfParameters
from coverset.errors import DataError
from coverset.fits.routes import Route
from coverset.models.counts.pairs import of_two_counts
from coverset.models.normal.banerjee import Banerjee
from coverset.models.normal.engine import Student
from coverset.numerics.single_index import on_line, scattered, single_index


def answer(function: Function) -> Curve:
    """The curve of a function whose variables all have an origin."""
    method = _method(function)
    for own in (one_question, linear_combination, two_counts):
        if (found := own(function, method)) is not None:
            return found
    ways = max(len(one.origin.experiments) for one in function.variables if one.origin)
    each = [_by_likelihood(OfParameters.of(function, way), method) for way in range(ways)]
    for alone in _sparse_alone(function) if method == "auto" else ():
        if np.isinf(alone.curve.bounds(0.49, (0, 1))).all():
            return alone
        each.append(alone)
    return Hull(each) if each[1:] else each[0]


def _sparse_alone(function: Function) -> Iterator[Converted]:
    """Each quantity of sparse data under its own bounds, with the others at their estimates.

    Those bounds come from closed forms, which allow for flat laws that a search can miss.
    """
    origins = [one.origin for one in function.variables if one.origin]
    sources = Counter(origin.key[0] for origin in origins)
    for index, origin in enumerate(origins):
        if origin.data.sparse and sources[origin.key[0]] == 1:
            one, alone = function.variables[index], partial(function.along, index)
            inner, *placing = one.transform
            if link := monotone(alone, one.range, one.estimates, inner):
                yield Converted(one.curve, Transform(link, *placing))


def _method(function: Function) -> str:
    given = {one.origin.method for one in function.variables if one.origin} - {None}
    if len(given) > 1:
        listed = " and ".join(sorted(map(repr, given)))
        raise DataError(f"These quantities come from fits with method={listed}: use one for all.")
    return given.pop() or "auto" if given else "auto"


def _sources(function: Function) -> int:
    """The number of fits that the variables come from."""
    return len({one.origin.key[0] for one in function.variables if one.origin})


def one_question(function: Function, method: str) -> Curve | None:
    """All the quantities come from one model, which finds the function among its own questions."""
    origin = function.variables[0].origin
    if origin is None or _sources(function) > 1 or not isinstance(model := origin.data, Model):
        return None
    found = model.reduced(OfParameters.of(function).unscaled)
    return found and mapped(Route(model, method).curve(found[0]), found[1], function.range)


def linear_combination(function: Function, method: str) -> Curve | None:
    """It rests on a weighted sum of independent pivots, or of normal means."""
    curves = [variable.curve for variable in function.variables]
    if any(curve.guarantee != Guarantee.EXACT for curve in curves):
        return None
    means = [curve for curve in curves if isinstance(curve, Student)]
    pivots = all(one.origin and one.origin.is_pivot for one in function.variables)
    if not (pivots or len(means) == len(curves)) or _sources(function) < len(curves):
        return None
    total = partial(Convolved, curves) if pivots else partial(Banerjee, means)
    if (terms := function.linear()) is not None and terms[1:].all():
        unit = np.abs(terms[1:]).max()
        return Converted(total(terms[1:] / unit), Transform(IDENTITY, terms[0], unit))
    centre = np.concatenate([curve.estimate() for curve in curves])
    # The form must hold as far out as a mean of very few values can be.
    reach = (
        np.ones((len(curves), 1))
        if pivots
        else np.vstack([one.bounds(1e-4, (1,)) for one in means]) - centre[:, None]
    )
    tried = centre[:, None] + scattered(len(curves)) * np.maximum(reach / 15, 1.0)
    found = single_index(function.at, centre, tried)
    if found is None or not found[0].all():
        return None
    weights, way = found
    line = partial(on_line, function.at, centre - weights @ centre * way, way)
    return mapped(total(weights), line, function.range)


def two_counts(function: Function, method: str) -> Curve | None:
    """The quantities are the parameters of two counts."""
    return of_two_counts(function)


_ORDER: dict[str, tuple[Callable[[OfParameters], Curve | None], ...]] = {
    "auto": (
        methods.no_bound,
        methods.nothing_recorded,
        methods.corrected_root,
        methods.calibrated,
        methods.likelihood_ratio,
    ),
    "wald": (methods.wald,),
    "likelihood": (methods.likelihood_ratio,),
}


def _by_likelihood(psi: OfParameters, method: str) -> Curve:
    for one in _ORDER.get(method, _ORDER["auto"]):
        if (found := one(psi)) is not None:
            return Converted(found, Transform(psi.scale))
    raise AssertionError("The last method never declines.")
