"""A user's function of one quantity as a `Link`, if it is monotone over that quantity's range."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coverset.core.support import Support
from coverset.core.transform import IDENTITY, Link
from coverset.numerics.arrays import Array
from coverset.numerics.roots import crossing

Map = Callable[[Array], Array]

_SIZES = np.concatenate([np.logspace(-12, 12, 481), np.logspace(15, 300, 20)])
_LINE = np.concatenate([-_SIZES[::-1], [0.0], _SIZES])
_AROUND = 1 + np.outer([-1, 1], np.logspace(-10, -0.1, 120)).ravel()


@dataclass(frozen=True, eq=False)
class Monotone(Link):
    """A `function` of what the link `inner` gives. Outside its `domain` it stays at its `ends`."""

    function: Map
    domain: tuple[float, float]
    ends: tuple[float, float]
    inner: Link

    @property
    def increasing(self) -> bool:  # type: ignore[override]
        return (self.ends[1] > self.ends[0]) == self.inner.increasing

    def _outer(self, x: Array) -> Array:
        (low, high), (first, last) = self.domain, self.ends
        with np.errstate(all="ignore"):
            return np.where(x <= low, first, np.where(x >= high, last, self.function(x)))

    def forward(self, x: Array) -> Array:
        return self._outer(self.inner.forward(x))

    def inverse(self, value: Array) -> Array:
        support, sign = Support(*self.domain), np.sign(self.ends[1] - self.ends[0])

        def gap(z: Array) -> Array:
            found = self._outer(support.forward(z))
            return sign * np.where(found == value, 0.0, np.clip(found - value, -1e300, 1e300))

        x = support.forward(crossing(gap, np.zeros(np.shape(value)), 1.0, 1e-300))
        below, above = sign * value <= sign * self.ends[0], sign * value >= sign * self.ends[1]
        return self.inner.inverse(np.select([below, above], self.domain, x))

    def log_slope(self, x: Array) -> Array:
        step = 1e-6 * (1 + np.abs(x))
        with np.errstate(all="ignore"):
            slope = np.abs(self.forward(x + step) - self.forward(x - step)) / (2 * step)
            return np.log(np.clip(np.nan_to_num(slope), 1e-300, 1e300))


def monotone(
    function: Map, span: tuple[float, float], estimates: Array, inner: Link = IDENTITY
) -> Monotone | None:
    """`function` as a link, if it only rises or only falls within `span`.

    That is tried at every scale of distance from 0 and from the `estimates` of its argument. It may
    be undefined towards an end, as the log of a mean is, but not flat, as ``max(x, 0)`` is.
    """
    usable = np.sort(estimates[np.isfinite(estimates) & (estimates != 0)])
    centres = usable[[0, len(usable) // 2, -1]] if len(usable) > 3 else usable
    x = _points(*span, centres)
    with np.errstate(all="ignore"):
        y = function(x)
        defined = np.flatnonzero(y == y)
        if len(defined) < 2 or defined[-1] - defined[0] >= len(defined):
            return None
        first, last = defined[[0, -1]]
        kept = y[first : last + 1]
        rise = np.sign(kept[-1] - kept[0]) * np.where(kept[1:] == kept[:-1], 0.0, np.diff(kept))
        size = np.maximum(np.abs(kept[1:]), np.abs(kept[:-1]))
        # Rounding is judged against the function's own size, and its change near the estimates.
        near = y[np.abs(x - centres[0]) < 0.1 * abs(centres[0])] if len(centres) else y[:0]
        noise = 1e-9 * np.ptp(near) if len(near) and np.isfinite(near).all() else 1e-15
        # A step from or to a flat stretch must be small enough to be the floats' doing.
        steep, flat = rise > 1e-9 * size + min(noise, 1e-14), (rise == 0) & (size < np.inf)
        if not rise.max() > 0 or (rise < -1e-13 * np.fmin(size, 1e300) - noise).any():
            return None
        if (steep[1:] & flat[:-1] | steep[:-1] & flat[1:]).any():
            return None
        low = _edge(function, x[first], x[first - 1]) if first else x[0]
        high = _edge(function, x[last], x[last + 1]) if last < len(x) - 1 else x[-1]
        ends = function(np.array([low, high])).tolist() if len(kept) < len(y) else y[[0, -1]]
    return Monotone(function, (low, high), (ends[0], ends[1]), inner)


def _points(low: float, high: float, centres: Array) -> Array:
    """Rising points from `low` to `high`, at every scale of distance from 0, ends and `centres`."""
    marks = [mark for mark in (low, high, *centres) if 0 < abs(mark) < np.inf]
    x = np.sort(np.concatenate([_LINE, *(mark * _AROUND for mark in marks)]))
    return np.concatenate(
        [[low], x[(x > low) & (x < high) & (np.diff(x, append=np.inf) > 0)], [high]]
    )


def _edge(function: Map, inside: float, outside: float) -> float:
    """The last point on the way from `inside` to `outside` at which `function` is defined."""
    for _ in range(12 * bool(np.isfinite(outside))):
        x = np.linspace(inside, outside, 33)
        lost = np.isnan(function(x)).argmax()
        inside, outside = x[lost - 1], x[lost]
    return float(inside)
