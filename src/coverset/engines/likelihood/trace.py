"""The profile likelihood of one parameter, followed outward from the estimate step by step.

Each fit starts where the last two point, so the search keeps to a narrow or a curved ridge, and to
the part of the parameter space in which the data are possible.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.likelihood import Fitted
from coverset.engines.likelihood.guarded import Guarded, Path
from coverset.engines.likelihood.numerical import NumericalTarget
from coverset.engines.likelihood.whitened import Whitened
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

#: The fall to which a profile is followed while that is easy, and that which it must reach.
#: They are signed roots of 7 and 4.
_FARTHEST, _NEEDED = 24.5, 8.0
#: A step is too long if its start lies this far below the last maximum.
_TOO_LOW = 25.0
_MOST_STEPS, _MOST_FAILURES = 100, 4
#: A profile has levelled off once it changes by this little over a long way.
_LEVEL = 1e-3
#: A ridge is bent where the chord across half a unit of the root falls this far below it.
_BENT = 1.0


def _guesses(known: Array, theta: Array, values: Array) -> Array:
    """Guesses (G, V, q) at the θ for V `values`: polynomials through the nearest `known` ones.

    A far profile often follows the log of the value, so they are taken in that too.
    """
    nearest = np.argsort(np.abs(np.arcsinh(known) - np.arcsinh(values)[:, None]), axis=1)
    guesses = [theta[nearest[:, 0]]]
    for count in range(2, min(len(known), 4) + 1):
        at = nearest[:, :count]
        for nodes in (
            known[at] - values[:, None],
            np.arcsinh(known[at]) - np.arcsinh(values)[:, None],
        ):
            powers = (nodes / np.abs(nodes).max(axis=1, keepdims=True))[..., None] ** np.arange(
                count
            )
            guesses.append(np.linalg.solve(powers, theta[at])[:, 0])
    return np.array(guesses)


class Coordinate(NumericalTarget):
    """Coordinate `axis` of a `likelihood`'s x, less its estimate and in its standard errors.

    `edge` is the side on which that estimate is at the end of its range, or 0. `reach` is the span
    of x that floats can hold, and `lost` gives the message for a failure at a value of x.
    """

    levels_off = False

    def __init__(
        self,
        likelihood: Whitened,
        free: Fitted,
        axis: int,
        edge: float,
        reach: tuple[float, float],
        lost: Callable[[float], str],
    ) -> None:
        self._likelihood, self._free, self._edge, self._lost = likelihood, free, edge, lost
        self._bounded, self.origin = bool(likelihood.bounded[axis]), float(likelihood.centre[axis])
        self.unit = float(np.linalg.norm(likelihood.frame[axis]))
        # Near an end of its range a standard error can be far longer than the profile's features.
        self.widest = 1 / self.unit if self._bounded else np.inf
        self._others = np.arange(len(likelihood.centre)) != axis
        self._normal = likelihood.frame[axis] / self.unit
        self._across = np.linalg.svd(self._normal[:, None])[0][:, 1:]
        self._reach = np.clip((np.array(reach) - self.origin) / self.unit, -1e9, 1e9)

    def value(self, theta: Array) -> Array:
        return theta @ self._normal

    def gradient(self, theta: Array, steps: Array) -> Array:
        return np.broadcast_to(self._normal, theta.shape)

    def point(self, values: Array, u: Array) -> Array:
        return values[:, None] * self._normal + u @ self._across.T

    def rest(self, theta: Array) -> Array:
        return theta @ self._across

    @cached_property
    def _profile(self) -> Path:
        """Both `paths` as one, in rising order."""
        low, high = self.paths
        joined = (np.concatenate([a[:0:-1], b]) for a, b in zip(low[:3], high[:3], strict=True))
        return Path(next(joined), next(joined), next(joined), False)

    @cached_property
    def _straight(self) -> tuple[Array, Array]:
        """The two values between which the ridge is nearly straight, and the best θ at each.

        A far quantile as a parameter, say, is exponential in the others, and as it grows the ridge
        becomes so thin and bent that no search can follow it for a thousand samples.
        """
        known, _, drops, _ = self._profile
        roots = np.maximum.accumulate(np.sign(known) * np.sqrt(2 * np.maximum(drops, 0.0)))
        values = np.unique(np.interp(np.arange(-8, 9) / 2, roots, known))
        theta, heights = self.refit(self._likelihood, values, self._free, None, False)
        chords = self._likelihood.at((theta[1:] + theta[:-1]) / 2)[:, 0]
        bent = chords < np.minimum(heights[1:], heights[:-1]) - _BENT
        if bent.all() or not bent.any():
            return np.array([-np.inf, np.inf]), theta[[0, -1]]
        nearest = np.where(bent, np.inf, np.abs(values[1:] + values[:-1])).argmin()
        run = np.flatnonzero(~bent & (bent.cumsum() == bent.cumsum()[nearest]))
        ends = np.array([run[0], run[-1] + 1])
        return np.where(ends == [0, len(bent)], [-np.inf, np.inf], values[ends]), theta[ends]

    def stand_in(self, value: float) -> tuple[float, Array] | None:
        values, theta = self._straight
        end = int(value > values[1])
        return None if values[0] <= value <= values[1] else (values[end], theta[end])

    def neighbours(self, null: Array) -> Array:
        """Near an end of a nuisance parameter's range, the root's law changes quickly with it.

        Its estimate alone then gives too small a p-value, so each such parameter is also moved
        by half a standard error.
        """
        loose = self._likelihood.levelling & self._others
        if not loose.any():
            return null[None]
        return np.vstack([null, self._likelihood.beside(null, loose, 1 / 8)])

    def estimates(self, free: Fitted, start: Array) -> Array:
        """A search that did not end is still creeping along a ridge, so its way is known."""
        found, way = self.value(free.theta), np.sign(self.value(free.theta - start))
        return np.where(np.isnan(free.value), np.where(way == 0, np.nan, way * 1e300), found)

    def error(self, free: Fitted, steps: Array) -> Array:
        curvature, axes = np.linalg.eigh(free.information[0])
        shares, weak = (self._normal @ axes) ** 2, curvature < 1e-3
        # Where another parameter is not identified, rounding gives this one a trace of its axis.
        counted = ~weak | (shares[weak].sum() > 0.1)
        error = np.sqrt(shares[counted] @ (1 / np.maximum(curvature[counted], 1e-12)))
        flat = any(path.open and path.drops.max() < _LEVEL / 10 for path in self.paths)
        return np.array([np.inf if flat or error > 100 else error])

    @cached_property
    def paths(self) -> tuple[Path, Path]:
        """The profile below and above the estimate."""
        with np.errstate(all="ignore"):
            return self._followed(-1), self._followed(1)

    @cached_property
    def limits(self) -> tuple[float, float]:  # type: ignore[override]
        return float(self.paths[0].values[-1]), float(self.paths[1].values[-1])

    def _followed(self, sign: int) -> Path:
        top, end = self._free.value[0], self._reach[int(sign > 0)]
        values, theta, drops = [0.0], [self._free.theta[0]], [0.0]
        step, longest, failures = 1.0, 2 / self.unit if self._bounded else np.inf, 0
        is_open = sign == self._edge or sign * end <= 0
        hard = False
        for _ in range(_MOST_STEPS):
            stuck = failures == _MOST_FAILURES or step < 1e-4 * (1 + abs(values[-1]))
            if is_open or stuck or drops[-1] > (_NEEDED if hard else _FARTHEST):
                break
            value = np.array([sign * min(abs(values[-1]) + step, abs(end))])
            starts = _guesses(np.array(values), np.array(theta), value)
            heights = self._likelihood.values(self.point(value, self.rest(starts)))
            if top - heights.max() > drops[-1] + _TOO_LOW:
                step, hard = step / 3, True
                continue
            found = self.search(self._likelihood, value, list(starts), False)
            if np.isnan(drop := top - found.value[0]):
                step, failures, hard = step / 4, failures + 1, True
                continue
            if drop < -0.02:
                raise AccuracyError(
                    "The likelihood has a higher peak than the one that was found, or none. Give "
                    "start= near it, or narrow support=. " + self._lost(self._x(value.item()))
                )
            rise = np.sqrt(2 * max(drop, 0.0)) - np.sqrt(2 * max(drops[-1], 0.0))
            values, theta, drops = [*values, value.item()], [*theta, found.theta[0]], [*drops, drop]
            is_open = values[-1] == end or self._levelled(np.abs(values), np.array(drops), sign)
            step = min(step * np.clip(1.2 / max(abs(rise), 1e-9), 0.5, 3.0), longest)
        return Path(np.array(values), np.array(theta), np.array(drops), is_open)

    @cached_property
    def wraps(self) -> bool:
        """Whether the ridge passes through infinity, and returns with the other sign.

        A ratio's does, where its denominator changes sign. So that is tried with each parameter.
        """
        likelihood, flips = self._likelihood, 1 - 2.0 * np.eye(len(self._others))
        flips = np.where(self._others, flips, -1.0)[~likelihood.bounded]
        for path in self.paths:
            if path.open and not self._bounded:
                far = likelihood.working(path.theta[-1])
                with np.errstate(all="ignore"):
                    heights = likelihood.source(np.vstack([far, flips * far])[:, None])
                if heights[1:].max() > heights[0] - 1:
                    return True
        return False

    def refuse_second_peak(self, end: int, bound: float, tail: float) -> None:
        """Raise if the profile rises again beyond a `bound`, nearly to where `tail` accepts it."""
        values, _, drops, _ = self.paths[end]
        nearly = min(special.ndtri(tail) ** 2 / 2 + 1, _NEEDED)
        risen = drops < np.minimum(np.maximum.accumulate(drops) - 0.3, nearly)
        if (risen & (np.abs(values) > abs(bound))).any():
            raise AccuracyError(
                "The likelihood has a second peak that may fit the data too, so the set can be in "
                "pieces. Keep to one with support=, or order the labels of a mixture."
            )

    def _x(self, value: float) -> float:
        return self.origin + self.unit * value

    def _levelled(self, distances: Array, drops: Array, sign: int) -> bool:
        """Whether the profile has hardly changed over 4 bounded units, or a far factor of 20."""
        if sign == -self._edge and drops[-1] < 0.1:
            return False
        last = distances[-1]
        before = last - 4 / self.unit if self._bounded else last / 20 if last > 1e3 else -1.0
        since = np.searchsorted(distances, before, "right") - 1
        return bool(since >= 0 and np.ptp(drops[since:]) < _LEVEL)

    def refit(
        self, likelihood: Any, values: Array, free: Fitted, near: Array | None, rough: bool
    ) -> tuple[Array, Array]:
        if rough:
            return super().refit(likelihood, values, free, near, rough)
        known, theta, drops, _ = self._profile
        found = self.search(likelihood, values, list(_guesses(known, theta, values)), False)
        drop, after = free.value - found.value, np.searchsorted(known, values)
        # Where a fit fails between two close points of the path, those stand in for it.
        gaps = np.abs(np.diff(np.sqrt(2 * np.maximum(drops, 0.0)), prepend=0.0))
        expected = np.interp(values, known, drops)
        loose = (gaps[after.clip(max=len(gaps) - 1)] > 0.25) & (expected < _NEEDED)
        if (failed := np.isnan(drop) & loose).any():
            raise AccuracyError(self._lost(self._x(values[failed][0])))
        drop = np.where(np.isnan(drop), expected, drop)
        return found.theta, free.value - np.where(drop < _LEVEL / 10, 0.0, drop)

    def finished(self, curve: Curve) -> Curve:
        return Guarded(curve, self)

    def refuse_beyond(self, end: int) -> None:
        """Raise if the profile was lost short of the lower (0) or the upper (1) end."""
        path = self.paths[end]
        if not path.open and path.drops[-1] <= _NEEDED:
            raise AccuracyError(self._lost(self._x(path.values[-1])))
