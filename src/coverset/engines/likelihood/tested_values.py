"""The values at which hypotheses are tested. They do not depend on the level."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coverset.engines.likelihood.hypotheses import UNBOUNDED, Hypotheses
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array
from coverset.numerics.ascent import NOT_FOUND

#: A root below this is 0 but for rounding, and one above `FARTHEST` is beyond any level.
FLAT, FARTHEST = 1e-5, 12.0
#: Distances from the centre, in standard errors. The far ones are used if the root grows slowly.
_NEAR = np.append([0.01, 0.1], np.sinh(0.25 * np.arange(1, 15)))
_FAR = _NEAR[-1] * 2 ** np.cumsum(np.linspace(0.5, 2.5, 18))
#: Where the likelihood has no peak, the root can jump at the centre.
_CLOSE = np.array([1e-9, 1e-6, 1e-3])
_MOST_SPLITS = 4


class Branch(NamedTuple):
    """The tested values on one side of the estimate, running outward from a root of 0."""

    values: Array
    roots: Array
    """Their size, without the sign."""
    theta: Callable[[int], Array]
    """The best parameters under the value with this number."""

    def nodes(self, spacing: float, least: int, *, integer: bool) -> tuple[Array, Array]:
        """Nodes `spacing` apart in the root, `least` or more a cell: their values and roots."""
        steps = np.diff(np.minimum(self.roots, FARTHEST)) * (self.roots[1:] < UNBOUNDED)
        places = np.append(0, np.cumsum(np.maximum(np.ceil(steps / spacing), least)))
        every = np.arange(places[-1] + 1)
        values, roots = np.interp(every, places, self.values), np.interp(every, places, self.roots)
        if not integer:
            return values, roots
        sign = np.sign(values[-1] - values[0])
        outward = sign * values
        halves = np.unique(np.floor(outward) + 0.5)
        halves = np.append(outward[0], halves[(halves > outward[0]) & (halves < outward[-1] + 0.5)])
        return sign * halves, np.interp(halves, outward, roots)


def branches(hypotheses: Hypotheses) -> tuple[Branch | None, Branch | None]:
    """The lower and the upper branch. A side on which the root stays 0 has none."""
    middle = _tested(hypotheses, np.zeros(1), None)
    parts = [middle, *_walk(hypotheses, middle, -1), *_walk(hypotheses, middle, 1)]
    values, roots, theta = whole = _in_order(parts)
    for _ in range(_MOST_SPLITS):
        # Beyond a level stretch, the root can pass every level within one step of the walk.
        sizes = np.sort(np.abs([roots[1:], roots[:-1]]), axis=0)
        steep = np.flatnonzero((sizes[0] < 1) & (sizes[1] > FARTHEST) & (sizes[1] < UNBOUNDED))
        if not len(steep):
            break
        inside = np.linspace(values[steep[0]], values[steep[0] + 1], 10)[1:-1]
        found = _tested(hypotheses, (inside - hypotheses.centre) / hypotheses.unit, theta[steep[0]])
        values, roots, theta = whole = _in_order([whole, found])
    return _outward(values[::-1], roots[::-1], theta[::-1]), _outward(values, -roots, theta)


class _Stride(NamedTuple):
    """Values in the order of the walk, their signed roots, and the best parameters under each."""

    values: Array
    roots: Array
    theta: Array


def _in_order(parts: list[_Stride]) -> _Stride:
    values, roots, theta = (np.concatenate(column) for column in zip(*parts, strict=True))
    values, order = np.unique(values, return_index=True)
    return _Stride(values, roots[order], theta[order])


def _walk(hypotheses: Hypotheses, last: _Stride, sign: int) -> Iterator[_Stride]:
    """Test values ever further from the centre, each fit starting from the last, while needed.

    The walk ends where the root is beyond any level, at the limit of the values, or where the
    likelihood has levelled off on its way to an infinite estimate.
    """
    near = _NEAR if hypotheses.regular else np.append(_CLOSE, _NEAR)
    strides, limit = [near, *np.split(_FAR, [6])], hypotheses.limits[sign > 0]
    while strides:
        offsets = strides.pop(0)
        try:
            last = _tested(hypotheses, sign * offsets, last.theta[-1])
        except AccuracyError:
            # The fit that failed may lie beyond the end of the walk, or need a nearer start.
            if len(offsets) == 1:
                raise
            strides[:0] = np.array_split(offsets, 2)
            continue
        yield last
        root = -sign * last.roots[-1]
        level = hypotheses.estimate == sign * np.inf and abs(root) <= FLAT
        if level or FARTHEST <= root < UNBOUNDED or last.values[-1] == limit:
            return


def _tested(hypotheses: Hypotheses, offsets: Array, start: Array | None) -> _Stride:
    values = np.clip(hypotheses.centre + hypotheses.unit * offsets, *hypotheses.limits)
    values = values[np.append(True, np.diff(values) != 0)]
    roots, theta = hypotheses.observed(values, start)
    if np.isnan(roots).any():
        raise AccuracyError(NOT_FOUND)
    return _Stride(values, roots, theta)


def _outward(values: Array, roots: Array, theta: Array) -> Branch | None:
    inner = np.flatnonzero(roots <= FLAT)
    first = inner[-1] if len(inner) else 0
    if first == len(roots) - 1:
        return None
    roots = np.maximum.accumulate(np.maximum(roots[first:], 0.0))
    size = len(roots) if roots[-1] >= UNBOUNDED else np.searchsorted(roots, FARTHEST) + 1
    return Branch(values[first:][:size], roots[:size], theta[first:].__getitem__)
