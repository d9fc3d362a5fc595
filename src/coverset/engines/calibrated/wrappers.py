"""Curves that are made from other curves, and the curve of a quantity with no information."""

import numpy as np

from coverset.core.checks import Side
from coverset.core.curve import ENDS, Curve, Solution
from coverset.core.guarantee import Guarantee, weakest
from coverset.engines.calibrated.curve import open_notes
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
        self._estimate, self.reason = estimate, reason

    def estimate(self) -> Array:
        return self._estimate

    def tails(self, values: Array) -> tuple[Array, Array]:
        return np.ones(values.shape), np.ones(values.shape)

    def _tails_anywhere(self, values: Array) -> tuple[Array, Array]:
        return self.tails(values)

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return np.tile(np.where(ends, np.inf, -np.inf), (len(self._estimate), 1))

    def solve(self, alpha: float, side: Side) -> Solution:
        bounds = self.bounds(alpha, ENDS[side])
        return Solution(self.pieces(bounds, side), open_notes(bounds, self.reason))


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
