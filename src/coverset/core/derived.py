"""Curves that are made from other curves, and the curve of a quantity with no information."""

from collections.abc import Callable, Sequence

import numpy as np

from coverset.core.arguments import Side
from coverset.core.curve import Certain, Curve, Gathered, Solution
from coverset.core.guarantee import Guarantee, weakest
from coverset.numerics.arrays import Array


class Whole(Curve):
    """A count from 0 to `most`, from a curve on the reals. A count k stands for k ± ½."""

    integer = True

    def __init__(self, curve: Curve, estimate: float, most: float) -> None:
        self.curve, self._estimate, self.range = curve, estimate, (0.0, most)
        self.guarantee, self.method, self.notes = curve.guarantee, curve.method, curve.notes

    def estimate(self) -> Array:
        return np.array([self._estimate])

    def tails(self, values: Array) -> tuple[Array, Array]:
        down, up = np.floor(values), np.ceil(values)
        below, above = down < self._estimate, up > self._estimate
        # Counts on the other side are asked at the estimate, which needs no simulation.
        asked = np.where(below, down + 0.5, np.where(above, up - 0.5, self.curve.estimate()))
        rising, falling = self.curve.tails(np.clip(asked, *self.range))
        return np.where(below, rising, 1.0), np.where(above, falling, 1.0)

    def _rounded(self, bounds: Array, ends: tuple[int, ...]) -> Array:
        lower = np.minimum(np.floor(bounds + 0.5), self._estimate)
        upper = np.maximum(np.ceil(bounds - 0.5), self._estimate)
        return np.clip(np.where(ends, upper, lower), *self.range) + 0.0

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._rounded(self.curve.bounds(tail, ends), ends)

    def solve(self, alpha: float, side: Side) -> Solution:
        found = self.curve.solve(alpha, side)
        return found._replace(pieces=self._rounded(found.pieces, (0, 1)), notes=())


class Open(Curve):
    """Quantities that the data do not bound, for the `reason` given."""

    guarantee = Guarantee.CONSERVATIVE
    method = "no bound: the model is not identified"

    def __init__(self, estimate: Array, reason: str) -> None:
        self._estimate, self.why_open = estimate, reason

    def estimate(self) -> Array:
        return self._estimate

    def tails(self, values: Array) -> tuple[Array, Array]:
        return np.ones(values.shape), np.ones(values.shape)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return np.tile(np.where(ends, np.inf, -np.inf), (len(self._estimate), 1))


class Hull(Curve):
    """The least intervals that hold those of several curves. The first gives the estimate."""

    def __init__(self, curves: list[Curve]) -> None:
        self.curves, first = curves, curves[0]
        self.guarantee = weakest(curve.guarantee for curve in curves)
        self.method = next(c.method for c in curves if c.guarantee == self.guarantee)
        self.notes, self.range, self.integer = first.notes, first.range, first.integer

    def estimate(self) -> Array:
        return self.curves[0].estimate()

    def tails(self, values: Array) -> tuple[Array, Array]:
        each = np.array([curve._tails_anywhere(values) for curve in self.curves])
        # A curve with a narrower range says nothing of the values beyond it.
        inside = [(values >= one.range[0], values <= one.range[1]) for one in self.curves]
        rising, falling = (each * inside).max(axis=0)
        return rising, falling

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        each = np.array([curve.bounds(tail, ends) for curve in self.curves])
        return np.where(ends, each.max(axis=0), each.min(axis=0))

    def solve(self, alpha: float, side: Side) -> Solution:
        found = [curve.solve(alpha, side) for curve in self.curves]
        each = np.array([one.pieces for one in found])
        pieces = np.where([False, True], each.max(axis=0), each.min(axis=0))
        labelled = [one for one in found if one.guarantee] or found[:1]
        first = max(labelled, key=lambda one: one.guarantee == Guarantee.APPROXIMATE)
        guarantee = weakest([self.guarantee, first.guarantee or self.guarantee])
        return _merged(pieces, found)._replace(method=first.method, guarantee=guarantee)


class _Element(Curve):
    """One of the `size` elements of a `curve`."""

    def __init__(self, curve: Curve, index: int, size: int) -> None:
        self._curve, self._one, self._size = curve, slice(index, index + 1), size
        self.guarantee, self.method, self.notes = curve.guarantee, curve.method, curve.notes
        self.range, self.integer = curve.range, curve.integer

    def _for_all(self, values: Array) -> Array:
        return values.repeat(self._size, axis=0)

    def estimate(self) -> Array:
        return self._curve.estimate()[self._one]

    def tails(self, values: Array) -> tuple[Array, Array]:
        rising, falling = self._curve._tails_anywhere(self._for_all(values))
        return rising[self._one], falling[self._one]

    def plausibility(self, values: Array, side: Side) -> Array:
        return self._curve.plausibility(self._for_all(values), side)[self._one]

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        return self._curve.supremum(self._for_all(low), self._for_all(high), side)[self._one]

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._curve.bounds(tail, ends)[self._one]

    def solve(self, alpha: float, side: Side) -> Solution:
        found = self._curve.solve(alpha, side)
        return found._replace(pieces=found.pieces[self._one])


def element_of(curve: Curve, index: int, size: int) -> Curve:
    """One of the `size` elements of a `curve`."""
    if isinstance(curve, Gathered):
        places, part = next(part for part in curve.parts if index in part[0])
        return element_of(part, places.tolist().index(index), len(places))
    if isinstance(curve, Certain):
        return Certain(curve.estimate()[index, None])
    return curve if size == 1 else _Element(curve, index, size)


def joined(curves: Sequence[Curve]) -> Curve:
    """Curves of equal size as one, in their order."""
    if len(curves) == 1:
        return curves[0]
    places = np.arange(len(curves) * len(curves[0].estimate())).reshape(len(curves), -1)
    return Gathered(list(zip(places, curves, strict=True)))


def stacked(found: list[Solution]) -> Solution:
    """Solutions that each name their method and guarantee as one, in their order."""
    methods = {one.guarantee: one.method for one in found if one.guarantee}
    whole = _merged(np.concatenate([one.pieces for one in found]), found)
    return whole._replace(method=methods[weakest(methods)], guarantee=weakest(methods))


def _merged(pieces: Array, found: list[Solution]) -> Solution:
    notes = tuple(dict.fromkeys(note for one in found for note in one.notes))
    return Solution(pieces, notes, max(one.simulation_error for one in found))


def both_ends(low: Curve, high: Curve, level: float) -> Solution:
    """A lower bound on one curve and an upper bound on another that hold together (Bonferroni)."""
    lower, upper = low.solve((1 - level) / 2, "lower"), high.solve((1 - level) / 2, "upper")
    labels = [
        Guarantee.CONSERVATIVE,
        lower.guarantee or low.guarantee,
        upper.guarantee or high.guarantee,
    ]
    return Solution(
        np.stack([lower.pieces[:, :1, 0], upper.pieces[:, :1, 1]], axis=2),
        tuple(dict.fromkeys(low.notes + high.notes + lower.notes + upper.notes)),
        float(np.hypot(lower.simulation_error, upper.simulation_error)),
        f"two one-sided bounds that share the miss rate, each by {lower.method or low.method}",
        weakest(labels),
    )


def split(
    chosen: Array, first: Callable[[Array], Curve], second: Callable[[Array], Curve], samples: int
) -> Curve:
    """The curve `first` at the `chosen` points of each sample, and `second` at the others.

    Each is a function of the indices of its points, and is called only if it has some.
    """
    places = [np.flatnonzero(chosen), np.flatnonzero(~chosen)]
    parts = [(at, curve(at)) for at, curve in zip(places, (first, second), strict=True) if len(at)]
    if len(parts) == 1:
        return parts[0][1]
    # The first part names the method, and a known value has none to speak of.
    parts.sort(key=lambda part: isinstance(part[1], Certain))
    start = len(chosen) * np.arange(samples)[:, None]
    return Gathered([((start + at).ravel(), curve) for at, curve in parts])
