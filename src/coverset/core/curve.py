"""What an engine supplies for a quantity: plausibility curves on a working scale."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from coverset.core.arguments import Side
from coverset.core.guarantee import Guarantee, weakest
from coverset.core.transform import Transform
from coverset.numerics.arrays import Array
from coverset.numerics.parallel import mapped

#: For each side, the ends that are solved for: 0 is the lower end and 1 the upper.
ENDS: dict[Side, tuple[int, ...]] = {"both": (0, 1), "lower": (0,), "upper": (1,)}
#: The side that each becomes under a falling function.
MIRRORED: dict[Side, Side] = {"both": "both", "lower": "upper", "upper": "lower"}


class Solution(NamedTuple):
    """The sets of N curves at one level."""

    pieces: Array
    """Shape (N, pieces, 2), in rising order and padded with NaN."""
    notes: tuple[str, ...] = ()
    simulation_error: float = 0.0
    method: str | None = None
    """Replaces the curve's method where this level or side took another route."""
    guarantee: Guarantee | None = None
    """Replaces the curve's guarantee likewise."""


class Curve(ABC):
    """The mathematics of N quantities of one kind, with no names, shapes or input checks.

    A subclass gives `estimate`, `tails` and `bounds`. One whose sets are not central intervals
    also replaces `plausibility`, `solve` and `supremum`. Curves must pickle, so hold no lambdas.
    """

    guarantee: Guarantee
    method: str
    notes: tuple[str, ...] = ()
    #: The range of the working scale.
    range: tuple[float, float] = (-np.inf, np.inf)
    #: Whether the quantity takes whole values only.
    integer: bool = False
    #: Why an end that was asked for can be infinite. If it is set, such an end gets a note.
    why_open: str = ""

    @abstractmethod
    def estimate(self) -> Array:
        """The point estimates, shape (N,)."""

    @abstractmethod
    def tails(self, values: Array) -> tuple[Array, Array]:
        """The rising and the falling one-sided plausibility of finite `values`, shape (N, V).

        For a confidence distribution C they are C and 1 − C. A lower bound is where the first
        reaches α, and an upper bound where the second falls to α.
        """

    @abstractmethod
    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        """The `ends` (see `ENDS`) that each miss with probability `tail`: (N, len(ends))."""

    def solve(self, alpha: float, side: Side) -> Solution:
        """The sets where the plausibility exceeds `alpha`."""
        ends = ENDS[side]
        bounds = self.bounds(alpha / len(ends), ends)
        return Solution(self.pieces(bounds, side), self.open_notes(bounds))

    def open_notes(self, bounds: Array) -> tuple[str, ...]:
        """The note for `bounds` that were asked for and are infinite."""
        is_open = self.why_open and np.isinf(bounds).any()
        return (f"An end is open: {self.why_open}",) if is_open else ()

    def pieces(self, bounds: Array, side: Side) -> Array:
        """The `bounds` for `side` as one piece each, with the range's end on an unasked side."""
        if side == "both":
            return bounds[:, None]
        pieces = np.empty((len(bounds), 1, 2))
        pieces[:] = self.range
        pieces[:, 0, ENDS[side]] = bounds
        return pieces

    def plausibility(self, values: Array, side: Side) -> Array:
        """The plausibility of `values`, shape (N, V), which may be infinite."""
        return _combined(*self._tails_anywhere(values), side)

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        """The greatest plausibility between `low` and `high`, each of shape (N, V)."""
        return _combined(self._tails_anywhere(high)[0], self._tails_anywhere(low)[1], side)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        finite = np.isfinite(values)
        if finite.all():
            return self.tails(values)
        rising, falling = values > 0, values < 0
        if not finite.any():
            return rising.astype(float), falling.astype(float)
        below, above = self.tails(np.where(finite, values, values[finite][0]))
        return np.where(finite, below, rising), np.where(finite, above, falling)


def _combined(below: Array, above: Array, side: Side) -> Array:
    if side == "both":
        return np.minimum(2 * np.minimum(below, above), 1.0)
    return below if side == "lower" else above


class Certain(Curve):
    """Quantities that are known without error: a fixed parameter, or survival at time 0."""

    guarantee = Guarantee.EXACT
    method = "known without error"

    def __init__(self, values: Array) -> None:
        self._values = values[:, None]

    def estimate(self) -> Array:
        return self._values[:, 0]

    def tails(self, values: Array) -> tuple[Array, Array]:
        # The margin absorbs rounding on the way to the working scale.
        same = np.isclose(values, self._values, rtol=1e-13, atol=1e-13)
        return 1.0 * (same | (values > self._values)), 1.0 * (same | (values < self._values))

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return np.repeat(self._values, len(ends), axis=1)


class Converted(Curve):
    """A curve seen through a monotone `transform`."""

    def __init__(self, curve: Curve, transform: Transform) -> None:
        self.curve, self.transform = curve, transform
        self.guarantee, self.method, self.notes = curve.guarantee, curve.method, curve.notes

    @cached_property
    def range(self) -> tuple[float, float]:  # type: ignore[override]
        ends = self.transform.forward(np.array([self.curve.range], dtype=float))
        return float(ends.min()), float(ends.max())

    def _side(self, side: Side) -> Side:
        return side if self.transform.increasing else MIRRORED[side]

    def _working(self, values: Array) -> Array:
        x = np.clip(self.transform.inverse(values), *self.curve.range)
        if not self.curve.integer:
            return x
        return np.where(np.isclose(x, np.rint(x), rtol=1e-12, atol=1e-9), np.rint(x), x)

    def estimate(self) -> Array:
        return self.transform.forward(self.curve.estimate()[:, None])[:, 0]

    def tails(self, values: Array) -> tuple[Array, Array]:
        rising, falling = self.curve._tails_anywhere(self._working(values))
        return (rising, falling) if self.transform.increasing else (falling, rising)

    def plausibility(self, values: Array, side: Side) -> Array:
        return self.curve.plausibility(self._working(values), self._side(side))

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        a, b = self._working(low), self._working(high)
        return self.curve.supremum(np.minimum(a, b), np.maximum(a, b), self._side(side))

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        own = ends if self.transform.increasing else tuple(1 - end for end in ends)
        return self.transform.forward(self.curve.bounds(tail, own))

    def solve(self, alpha: float, side: Side) -> Solution:
        found = self.curve.solve(alpha, self._side(side))
        ends = self.transform.forward(found.pieces.reshape(len(found.pieces), -1))
        # Sorting leaves the padding last.
        ends = ends if self.transform.increasing else np.sort(ends)
        return found._replace(pieces=ends.reshape(found.pieces.shape))


class Gathered(Curve):
    """Several curves as one. Each part answers for the elements at its `indices`."""

    def __init__(self, parts: Sequence[tuple[Array, Curve]]) -> None:
        self.parts = parts
        self._size = sum(len(indices) for indices, _ in parts)
        curves = [curve for _, curve in parts]
        self.guarantee = weakest(curve.guarantee for curve in curves)
        self.method = next(c.method for c in curves if c.guarantee == self.guarantee)
        self.notes = tuple(dict.fromkeys(note for curve in curves for note in curve.notes))
        self.range = min(c.range[0] for c in curves), max(c.range[1] for c in curves)
        self.integer = curves[0].integer

    def _gather(self, answers: Sequence[Array]) -> Array:
        result = np.empty((self._size, *answers[0].shape[1:]))
        for (indices, _), answer in zip(self.parts, answers, strict=True):
            result[indices] = answer
        return result

    def estimate(self) -> Array:
        return self._gather([curve.estimate() for _, curve in self.parts])

    def tails(self, values: Array) -> tuple[Array, Array]:
        below, above = zip(*(curve.tails(values[at]) for at, curve in self.parts), strict=True)
        return self._gather(below), self._gather(above)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._gather([curve.bounds(tail, ends) for _, curve in self.parts])

    def plausibility(self, values: Array, side: Side) -> Array:
        return self._gather([curve.plausibility(values[at], side) for at, curve in self.parts])

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        return self._gather([curve.supremum(low[at], high[at], side) for at, curve in self.parts])

    def solve(self, alpha: float, side: Side) -> Solution:
        curves = [curve for _, curve in self.parts]
        found = list(mapped(methodcaller("solve", alpha, side), curves, "processes"))
        pieces = np.full((self._size, max(one.pieces.shape[1] for one in found), 2), np.nan)
        labels: dict[Guarantee, str] = {}
        for (indices, curve), one in zip(self.parts, found, strict=True):
            pieces[indices, : one.pieces.shape[1]] = one.pieces
            labels.setdefault(one.guarantee or curve.guarantee, one.method or curve.method)
        notes = tuple(dict.fromkeys(note for one in found for note in one.notes))
        error = max(one.simulation_error for one in found)
        return Solution(pieces, notes, error, labels[weakest(labels)], weakest(labels))
