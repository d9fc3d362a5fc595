"""Any function of two counts, by enumerating their outcomes (Buehler, 1957).

For a lower bound, the outcomes are ranked by their likelihood-ratio bound. A pair of parameters is
plausible as far as it gives a chance to the outcomes that rank as high as the data. The bound is
the least value of the function among the plausible pairs, which is a supremum over the nuisance
parameter. Any fixed ranking gives a valid bound, and this one gives a short one.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.formula import Function
from coverset.core.guarantee import Guarantee
from coverset.errors import AccuracyError
from coverset.models.counts.experiment import Count
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.roots import crossing

#: Parameters are sought within this signed root of the estimates. A true one lies further out with
#: a chance below `_OUTSIDE`, which is added to each p-value (Berger and Boos).
_REACH, _OUTSIDE = 6.5, 4 * np.exp(-(6.5**2) / 2)
#: Counts are grouped into cells of at least a count, and about this share of a standard deviation.
_CELL = 0.125
#: The signed root of the bounds that rank the outcomes, and the directions in which it is spent.
_RANKING, _ANGLES = 1.96, np.linspace(0, 2 * np.pi, 32, endpoint=False)
_SIDE = np.linspace(0.0, 1.0, 97)


def _at_roots(count: Count, k: Array, roots: Array) -> Array:
    """The parameter at each of R signed `roots` from the estimate of each of K counts: (K, R)."""
    with np.errstate(all="ignore"):
        best = np.clip(count.best(k), -750, 750)[:, None]
        top = count.log_likelihood(k[:, None], best)

        def gap(theta: Array) -> Array:
            drop = np.maximum(top - count.log_likelihood(k[:, None], theta), 0.0)
            return np.sign(theta - best) * np.sqrt(2 * drop) - roots

        error = 1 / np.sqrt(count.slopes(k[:, None], best)[1].clip(0) + 0.5)
        start = np.clip(best, -30 if count.most < np.inf else -3, 30) + error * roots
        return count.value(crossing(gap, start, error, 1e-7 * error, (-700.0, 700.0)))


class _Axis:
    """The cells of one `count` that matter, and its parameter along a line from 0 to 1."""

    def __init__(self, count: Count) -> None:
        self.count, most = count, count.most
        self._ends = self._steadied(
            _at_roots(count, np.array([count.k]), np.array([-_REACH, _REACH]))[0] * self._units
        )
        # The cells are equal steps on the scale that steadies the variance, whatever the data are.
        middle = self._steadied(np.array(count.k))
        steps = np.arange(-2.2 * _REACH, 2.2 * _REACH, _CELL) + _CELL * np.round(middle / _CELL)
        self._last = np.unique(np.append(np.floor(self._mean(steps)), most))
        first = np.append(self._last[0], self._last[:-1] + 1)
        self.typical = np.where(self._last < np.inf, (first + self._last) / 2, first)
        self.seen = int(np.searchsorted(self._last, count.k))

    @property
    def _units(self) -> float:
        """The mean count for a unit of the parameter."""
        return self.count.most if self.count.most < np.inf else 1.0

    def _steadied(self, mean: Array) -> Array:
        most = self.count.most
        if most == np.inf:
            return 2 * np.sqrt(mean)
        return 2 * np.sqrt(most) * np.arcsin(np.sqrt(np.minimum(mean / most, 1.0)))

    def _mean(self, steadied: Array) -> Array:
        most, steadied = self.count.most, np.maximum(steadied, 0.0)
        if most == np.inf:
            return steadied**2 / 4
        return most * np.sin(np.minimum(steadied / (2 * np.sqrt(most)), np.pi / 2)) ** 2

    def value(self, shares: Array) -> Array:
        return self._mean(self._ends[0] + shares * (self._ends[1] - self._ends[0])) / self._units

    def chances(self, shares: Array) -> Array:
        """Of each cell, shape (V, cells)."""
        below = self.count.at_most(self._last[:-1], self.value(shares)[:, None])
        return np.diff(below, prepend=0.0, append=1.0)


class Enumerated(Curve):
    """A `function` of the parameters of two `counts`."""

    guarantee = Guarantee.CONSERVATIVE
    method = "every outcome of the two counts, with the worst case over the nuisance parameter"
    why_open = "a count is at the end of its range, so the data allow any value on that side."

    def __init__(self, counts: Sequence[Count], function: Function) -> None:
        self._function, self.range = function, function.range
        self._axes = _Axis(counts[0]), _Axis(counts[1])

    def estimate(self) -> Array:
        found = self._function.at(
            [axis.count.value(axis.count.free.theta[0]) for axis in self._axes]
        )
        return found if found == found else self._values(np.array(0.5), np.array(0.5))[None]

    @cached_property
    def _as_extreme(self) -> Array:
        """For the lower and the upper bound, the outcomes that rank as far out as the data."""
        first, second = self._axes
        across = _at_roots(first.count, first.typical, _RANKING * np.cos(_ANGLES).round(12))
        along = _at_roots(second.count, second.typical, _RANKING * np.sin(_ANGLES).round(12))
        ranks = np.empty((2, len(across), len(along)))
        for part in blocks(len(across), along.size):
            values = self._function.at(np.broadcast_arrays(across[part, None], along))
            ranks[:, part] = np.fmin.reduce(values, axis=2), -np.fmax.reduce(values, axis=2)
        seen = ranks[:, first.seen, second.seen, None, None]
        return ~(ranks < seen - 1e-9 * np.abs(np.nan_to_num(seen)))

    def _values(self, x: Array, y: Array) -> Array:
        pair = self._axes[0].value(x), self._axes[1].value(y)
        return self._function.at(np.broadcast_arrays(*pair))

    @cached_property
    def _spread(self) -> float:
        """The function's interquartile range over the box."""
        values = self._values(_SIDE[1::4, None], _SIDE[2::4])
        return float(np.ptp(np.percentile(values[np.isfinite(values)], [25, 75]))) or np.inf

    def _best(self, end: int, pick: Callable[[Array, Array], tuple[Array, Array]]) -> float:
        """The greatest of one surface where another is positive, on ever finer grids.

        `pick` makes those two from the p-values' normal scores and ψ, negated for a lower end.
        """

        def on(x: Array, y: Array, steepest: float = np.inf) -> tuple[Array, Array, Array]:
            chance = self._axes[0].chances(x) @ self._as_extreme[end] @ self._axes[1].chances(y).T
            score = special.ndtri(np.clip(chance + _OUTSIDE, 0.0, 1 - 1e-16))
            psi = _raised((2 * end - 1) * self._values(x[:, None], y), steepest)
            return _edge_heights(*pick(score, psi), x, y)

        heights, x, y = on(_SIDE, _SIDE)
        found = heights.max(initial=-np.inf)
        for tried in range(3):
            if not -np.inf < heights.max(initial=-np.inf) < np.inf:
                break
            at, top = (x[heights.argmax()], y[heights.argmax()]), -np.inf
            heights = np.where(np.hypot(x - at[0], y - at[1]) < 0.03, -np.inf, heights)
            for width in 0.03 * 8.0 ** -np.arange(4):
                across, along = (np.clip(one + width * (2 * _SIDE[::4] - 1), 0, 1) for one in at)
                near = on(across, along, self._spread if width < 1e-4 else np.inf)
                if len(near[0]):
                    best = near[0].argmax()
                    at, top = (near[1][best], near[2][best]), near[0][best]
            found = top if not tried and top > -np.inf else max(found, top)
        return found

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        if tail < 100 * _OUTSIDE:
            raise AccuracyError(
                f"The level is too extreme: keep each tail above {100 * _OUTSIDE:.1g}."
            )
        least = special.ndtri(tail)
        each = [self._best(end, lambda score, psi: (psi, score - least)) for end in ends]
        signs = 2 * np.array([ends]) - 1
        return np.clip(signs * np.fmax(each, signs * self.estimate()), *self.range)

    def tails(self, values: Array) -> tuple[Array, Array]:
        @cache
        def tail(end: int, value: float) -> float:
            limit = (2 * end - 1) * value
            if limit <= (2 * end - 1) * self.estimate().item():
                return 1.0
            with np.errstate(invalid="ignore"):
                best = self._best(
                    end,
                    lambda score, psi: (score, np.where(psi == limit, 0.0, psi - limit) + 1e-300),
                )
            return max(special.ndtr(best), _OUTSIDE)

        return np.vectorize(tail)(0, values), np.vectorize(tail)(1, values)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)


@np.errstate(all="ignore")
def _raised(values: Array, steepest: float) -> Array:
    """`values` on a grid, with each crest raised by what may lie between the nodes.

    A crest that falls away by more than `steepest` in one step is a pole.
    """
    found = values.copy()
    for raised, line in ((found, values), (found.T, values.T)):
        before, after = line[1:-1] - line[:-2], line[1:-1] - line[2:]
        step = np.where((before > 0) & (after >= 0), np.maximum(before, after), 0.0)
        raised[1:-1] += np.where(step > steepest, np.inf, step)
    return found


@np.errstate(all="ignore")
def _edge_heights(height: Array, margin: Array, x: Array, y: Array) -> tuple[Array, Array, Array]:
    """`height` with its places, on a grid's nodes where `margin` > 0, and where that ends."""
    fields = np.array(np.broadcast_arrays(height, x[:, None], y))
    inside, found = margin > 0, [fields[:, margin > 0]]
    for a, b in ((np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])):
        cut = inside[a] != inside[b]
        share = margin[a][cut] / (margin[a][cut] - margin[b][cut])
        first, second = fields[:, *a][:, cut], fields[:, *b][:, cut]
        between = first + share * (second - first)
        found.append(between[:, np.isfinite(between[0])])
    every = np.hstack(found)
    return tuple(every[:, ~np.isnan(every[0])])
