"""The values that a function takes on its variables' own confidence sets."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from coverset.core.arguments import Side
from coverset.core.curve import ENDS, Curve, Solution
from coverset.core.formula import Span
from coverset.core.guarantee import Guarantee, weakest
from coverset.numerics.arrays import Array
from coverset.numerics.extent import greatest
from coverset.numerics.roots import crossing


class Image(Curve):
    """A `function` of k rows of working values, one for each of the `curves`.

    Each of those has a two-sided set that misses with probability α/k, so all hold together
    whatever their dependence (Bonferroni). The interval is the hull of the function on that box.
    """

    def __init__(
        self, curves: Sequence[Curve], function: Callable[[Array], Array], span: Span
    ) -> None:
        self._curves, self._function, self.range = curves, function, span
        self.guarantee = weakest([Guarantee.CONSERVATIVE, *(one.guarantee for one in curves)])
        self.method = (
            "the function's values on a Bonferroni box of each quantity's own interval"
            if len(curves) > 1
            else f"the function's values on the two-sided interval by {curves[0].method}"
        )
        self.notes = tuple(dict.fromkeys(note for curve in curves for note in curve.notes))
        self._hulls: dict[float, Solution] = {}

    def estimate(self) -> Array:
        return self._function(np.array([curve.estimate() for curve in self._curves]))

    def _hull(self, alpha: float) -> Solution:
        if alpha not in self._hulls:
            each = [curve.solve(alpha / len(self._curves), "both") for curve in self._curves]
            low = np.array([np.fmin.reduce(one.pieces, axis=None) for one in each])
            high = np.array([np.fmax.reduce(one.pieces, axis=None) for one in each])
            ends = (
                -greatest(lambda x: -self._function(x), low, high),
                greatest(self._function, low, high),
            )
            self._hulls[alpha] = Solution(
                np.clip([[ends]], *self.range),
                tuple(dict.fromkeys(note for one in each for note in one.notes)),
                max(one.simulation_error for one in each),
                guarantee=weakest(
                    [self.guarantee, *(one.guarantee or self.guarantee for one in each)]
                ),
            )
        return self._hulls[alpha]

    def solve(self, alpha: float, side: Side) -> Solution:
        found = self._hull(alpha)
        return found._replace(pieces=self.pieces(found.pieces[:, 0, ENDS[side]], side))

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._hull(tail).pieces[:, 0, ends]

    def tails(self, values: Array) -> tuple[Array, Array]:
        def level(end: int) -> Array:
            def left_out(scores: Array) -> Array:
                each = [self.bounds(tail, (end,)).item() for tail in special.ndtr(scores).flat]
                bounds = np.reshape(each, scores.shape)
                return np.where(bounds >= values if end else bounds <= values, -1.0, 1.0)

            return special.ndtr(crossing(left_out, np.zeros(values.shape), 1.0, 1e-6, (-5.5, 5.0)))

        return level(0), level(1)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def plausibility(self, values: Array, side: Side) -> Array:
        return self.supremum(values, values, side)

    def supremum(self, low: Array, high: Array, side: Side) -> Array:
        each = self.tails(high)[0], self.tails(low)[1]
        return np.min([each[end] for end in ENDS[side]], axis=0)
