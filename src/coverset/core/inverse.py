"""The x at which a quantity has a given value, by Fieller's argument.

The plausibility of x is that of the value for the quantity at x, so the set has that quantity's
guarantee. It may be open, or in pieces.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from coverset.core.arguments import Side
from coverset.core.curve import MIRRORED, Curve, Solution
from coverset.core.quantity import Quantity
from coverset.numerics.arrays import Array
from coverset.numerics.roots import bracketed

#: The distances from the estimate that are scanned; fewer where each costs a simulation.
_MANY, _FEW = np.geomspace(1e-3, 1e6, 91), np.array([0.15, 0.5, 2.0, 12.0, 1e3])
#: The same from the middle of the data.
_WITHIN = np.linspace(0.1, 2.0, 20)
_OPEN = "An end is open: the data allow that value however far out one goes on that side."


def _roots(gap: Callable[[Array], Array], x: Array, gaps: Array, tolerance: float) -> Array:
    """Where `gap`, which has the values `gaps` at the rising `x`, changes its sign."""
    at = np.flatnonzero((gaps[1:] > 0) != (gaps[:-1] > 0))
    if not len(at):
        return np.empty(0)
    sign, width = np.where(gaps[at + 1] > 0, 1.0, -1.0), x[at + 1] - x[at]
    low, high = sign * gaps[at], sign * gaps[at + 1]
    return bracketed(lambda t: sign * gap(t), x[at], x[at + 1], low, high, tolerance * width)


class Inverse(Curve):
    """`at` gives the quantity at an array of x. Those within `reach` are scanned.

    The data lie about one `unit` to each side of `middle`. `otherwise` is the estimate if the
    estimated quantity never has the `value`.
    """

    def __init__(
        self,
        at: Callable[[Array], Quantity],
        value: float,
        middle: float,
        unit: float,
        reach: tuple[float, float],
        otherwise: float = np.nan,
    ) -> None:
        self._at, self._value, self._unit, self._reach = at, value, unit, reach
        x = self._around(middle, np.append(_WITHIN, _MANY[::5]))
        with np.errstate(all="ignore"):
            excess = self._excess(x)
            known = ~np.isnan(excess)
            roots = _roots(self._excess, x[known], excess[known], 1e-12)
        # A piece of the set lies around each solution, and may around each nearest miss.
        gaps = np.abs(excess)
        misses = (gaps[1:-1] < np.minimum(gaps[:-2], gaps[2:])) & (
            (excess[:-2] > 0) == (excess[2:] > 0)
        )
        self._marks, self._middle = np.append(roots, x[1:-1][misses]), middle
        # With several solutions, the one nearest to the data is the estimate.
        self._estimate = roots[np.abs(roots - middle).argmin()] if len(roots) else otherwise
        self._centre = self._estimate if len(roots) else middle
        below, above = self._excess(np.clip(self._centre + unit * np.array([-0.1, 0.1]), *reach))
        self._rising = above >= below
        there = at(np.array([self._centre]))
        self.guarantee, self.notes = there.guarantee, there.notes
        self.method = f"the values at which it is plausible, by {there.method}"
        self._scans: dict[Side, Array] = {}

    def _around(self, centre: float, distances: Array) -> Array:
        moves = np.concatenate([-distances, [0.0], distances])
        return np.unique(np.clip(centre + self._unit * moves, *self._reach))

    def _excess(self, x: Array) -> Array:
        return np.clip(np.ravel(self._at(x).estimate) - self._value, -1e300, 1e300)

    @cached_property
    def _error(self) -> float:
        return self._at(np.array([self._centre])).interval().simulation_error

    @cached_property
    def _nodes(self) -> Array:
        marks = np.sort(self._marks)
        between = np.append(marks, (marks[1:] + marks[:-1]) / 2)
        if self._error:
            return np.union1d(self._around(self._centre, _FEW), between)
        return np.union1d(
            self._around(self._centre, _MANY), [*between, *self._around(self._middle, _WITHIN)]
        )

    def _scan(self, side: Side) -> Array:
        if side not in self._scans:
            self._scans[side] = self.plausibility(self._nodes, side)
        return self._scans[side]

    def estimate(self) -> Array:
        return np.array([self._estimate])

    def plausibility(self, values: Array, side: Side) -> Array:
        far = self._centre + self._unit * _MANY[-1] * np.array([-1, 1])
        x = np.clip(values.ravel(), *np.clip(far, *self._reach))
        # A low x is ruled out where a rising quantity is shown to lie below the value.
        found = self._at(x).plausibility(self._value, MIRRORED[side] if self._rising else side)
        return np.reshape(found, values.shape)

    def tails(self, values: Array) -> tuple[Array, Array]:
        return self.plausibility(values, "lower"), self.plausibility(values, "upper")

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        inside = (self._nodes >= low[..., None]) & (self._nodes <= high[..., None])
        ends = np.maximum(self.plausibility(low, side), self.plausibility(high, side))
        return np.maximum(ends, (inside * self._scan(side)).max(axis=-1))

    def solve(self, alpha: float, side: Side) -> Solution:
        def score(p: Array) -> Array:
            return special.ndtri(np.clip(p / 2, 1e-15, 0.5)) - special.ndtri(alpha / 2)

        def gap(x: Array) -> Array:
            return score(self.plausibility(x, side))

        gaps = score(self._scan(side))
        ends = _roots(gap, self._nodes, gaps, 1e-3 if self._error else 1e-11).tolist()
        low, high = bool(gaps[0] > 0), bool(gaps[-1] > 0)
        # With no plausible x the set is empty, unless the value is reached only at infinity.
        none = [self._estimate if np.isinf(self._estimate) else np.nan] * 2
        pieces = np.reshape([-np.inf] * low + ends + [np.inf] * high or none, (1, -1, 2))
        is_open = (low and side != "upper") or (high and side != "lower")
        return Solution(pieces, (_OPEN,) * is_open, self._error)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        each = (self.solve(tail, "upper" if end else "lower").pieces.ravel()[-end] for end in ends)
        return np.array([list(each)])
