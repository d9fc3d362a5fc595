"""Answers that go no further than the part of a profile likelihood that could be followed."""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from coverset.core.arguments import Side
from coverset.core.curve import ENDS, Curve, Solution
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

#: A sound simulation leaves far less error than this in a miss rate.
_WORST_ERROR = 0.1
_WRAPS = (
    "Both ends are open: values far out fit the data with either sign, as for a ratio whose "
    "denominator could be 0. Some values between them may not fit."
)


class Path(NamedTuple):
    """Tested values that run outward from 0, the best θ at each, and their fall from the top."""

    values: Array
    theta: Array
    drops: Array
    open: bool
    """Whether the profile stays as it is beyond the last value, to the end of the range."""


class Traced(Protocol):
    """A parameter whose profile was followed. `Coordinate` describes these members."""

    @property
    def paths(self) -> tuple[Path, Path]: ...
    @property
    def limits(self) -> tuple[float, float]: ...
    @property
    def wraps(self) -> bool: ...
    def refuse_beyond(self, end: int) -> None: ...
    def refuse_second_peak(self, end: int, bound: float, tail: float) -> None: ...


class Guarded(Curve):
    """A `curve` that gives no answer for which it would need more of the profile than is known.

    Where the profile `wraps`, the set is two rays, and this gives their hull.
    """

    def __init__(self, curve: Curve, target: Traced) -> None:
        self._curve, self._target = curve, target
        self.guarantee, self.method, self.notes = curve.guarantee, curve.method, curve.notes

    def estimate(self) -> Array:
        return self._curve.estimate()

    @cached_property
    def _floor(self) -> float:
        """The least p-value: that at infinity, if the ridge returns from there."""
        if not self._target.wraps:
            return 0.0
        below, above = self._curve.tails(np.array([self._target.limits]))
        return max(below[0, 0], above[0, 1])

    def _checked(self, bounds: Array, tail: float, ends: tuple[int, ...]) -> Array:
        if self._floor > tail:
            return np.where(ends, np.inf, -np.inf)
        for end, bound in zip(ends, bounds, strict=True):
            if np.isinf(bound) and not self._target.paths[end].open:
                self._target.refuse_beyond(end)
            if not self._target.wraps:
                self._target.refuse_second_peak(end, bound, tail)
        return bounds

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._checked(self._curve.bounds(tail, ends)[0], tail, ends)[None]

    def solve(self, alpha: float, side: Side) -> Solution:
        found, ends = self._curve.solve(alpha, side), ENDS[side]
        if found.simulation_error > _WORST_ERROR:
            raise AccuracyError(
                "The simulated p-values are too erratic to give this interval. Check that "
                "log_likelihood keeps its digits at extreme parameters, or narrow support=."
            )
        own = found.pieces[0, 0, list(ends)]
        if ((bounds := self._checked(own, alpha / len(ends), ends)) == own).all():
            return found
        return found._replace(pieces=self.pieces(bounds[None], side), notes=(_WRAPS,))

    def tails(self, values: Array) -> tuple[Array, Array]:
        """Beyond a profile's last value, its plausibility there is an upper limit."""
        low, high = self._target.limits
        found = np.array(self._curve.tails(np.clip(values, low - 1e-9, high + 1e-9)))
        for end, beyond in enumerate((values < low, values > high)):
            if not self._target.paths[end].open:
                if (found[end][beyond] > 1e-3).any():
                    self._target.refuse_beyond(end)
                found[end][beyond & np.isinf(values)] = 0.0
        return np.maximum(found[0], self._floor), np.maximum(found[1], self._floor)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)
