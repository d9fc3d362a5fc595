"""The curve of a function of quantities, as far as it can be found with no likelihood."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from coverset.core.arguments import Side
from coverset.core.curve import Certain, Converted, Curve, Solution
from coverset.core.formula import Function, Span
from coverset.core.guarantee import Guarantee
from coverset.core.image import Image
from coverset.core.monotone import Map, monotone
from coverset.core.transform import Transform
from coverset.errors import DataError
from coverset.numerics.arrays import Array


def mapped(curve: Curve, function: Map, span: Span) -> Curve:
    """A `function`, with values in `span`, of the working value of one `curve`."""
    if link := monotone(function, curve.range, curve.estimate()):
        return Converted(curve, Transform(link))
    return Image([curve], partial(_of_first, function), span)


def _of_first(function: Map, rows: Array) -> Array:
    return function(rows[0])


def curve_of(function: Function) -> Curve:
    """A monotone map keeps a guarantee. Several variables go to the methods for functions."""
    variables = function.variables
    if not variables:
        return Certain(np.atleast_1d(function()))
    if len(variables) == 1:
        curve, (inner, *placing) = variables[0].curve, variables[0].transform
        if link := monotone(function, variables[0].range, variables[0].estimates, inner):
            return Converted(curve, Transform(link, *placing))
        if variables[0].apart:
            raise DataError(variables[0].apart)
    elif (parts := function.peeled()) and (
        link := monotone(parts[0], parts[1].range, parts[1].estimate)
    ):
        # This also keeps the digits of a probability that the last step takes from 1.
        return Converted(curve_of(parts[1]), Transform(link))
    elif variables[0].origin and all(variable.origin for variable in variables):
        return variables[0].origin.answer(function)
    return Image([variable.curve for variable in variables], function.at, function.range)


class Deferred(Curve):
    """A curve that is made when it is first needed, as the inner terms of a formula never are."""

    def __init__(self, make: Callable[[], Curve]) -> None:
        self._make = make

    @cached_property
    def curve(self) -> Curve:
        return self._make()

    @cached_property
    def guarantee(self) -> Guarantee:  # type: ignore[override]
        return self.curve.guarantee

    @cached_property
    def method(self) -> str:  # type: ignore[override]
        return self.curve.method

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.curve.notes

    def estimate(self) -> Array:
        return self.curve.estimate()

    def tails(self, values: Array) -> tuple[Array, Array]:
        return self.curve._tails_anywhere(values)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self.curve.bounds(tail, ends)

    def solve(self, alpha: float, side: Side) -> Solution:
        return self.curve.solve(alpha, side)

    def plausibility(self, values: Array, side: Side) -> Array:
        return self.curve.plausibility(values, side)

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        return self.curve.supremum(low, high, side)


class Estimated(Deferred):
    """An approximate curve whose estimate is known without making it."""

    guarantee = Guarantee.APPROXIMATE

    def __init__(self, make: Callable[[], Curve], estimate: Array) -> None:
        self._make, self._estimate = make, estimate

    def estimate(self) -> Array:
        return self._estimate


class Derived(Deferred):
    """One element of a formula. Its estimate is the function of its variables' estimates."""

    def __init__(self, element: Callable[[], Function]) -> None:
        self._element = element

    @cached_property
    def function(self) -> Function:
        return self._element()

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.function)

    @cached_property
    def range(self) -> Span:  # type: ignore[override]
        return self.function.range

    def estimate(self) -> Array:
        found, each = self.function.estimate, (one.estimates for one in self.function.variables)
        # An infinite estimate stands for a limit, which the search for a maximum can follow.
        limit = np.isnan(found).any() and not np.isfinite(list(each)).all()
        return self.curve.estimate() if limit else found
