"""A linear combination of normal means whose variances differ (Banerjee, 1960)."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.guarantee import Guarantee
from coverset.models.normal.engine import Student
from coverset.numerics.arrays import Array
from coverset.numerics.roots import crossing


class Banerjee(Curve):
    """``weights @ means``. The half-width is the root of the sum of each mean's own, squared.

    Whatever the variances are, it covers at least as often as each mean's own interval does.
    """

    guarantee = Guarantee.CONSERVATIVE
    method = "Banerjee's interval for normal means with unequal variances"

    def __init__(self, means: Sequence[Student], weights: Array) -> None:
        centre, error, self._df = np.hstack([(one.center, one.error, one.df) for one in means])[
            ..., 0
        ]
        self._centre, self._error = weights @ centre, weights * error

    def _half_width(self, tail: Array) -> Array:
        each = self._error * special.stdtrit(self._df, tail[..., None])
        return np.sign(0.5 - tail) * np.sqrt(np.vecdot(each, each))

    def estimate(self) -> Array:
        return np.array([self._centre])

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        return self._centre + self._half_width(np.array([[tail]])) * (2 * np.array(ends) - 1)

    def tails(self, values: Array) -> tuple[Array, Array]:
        away = values - self._centre

        def gap(score: Array) -> Array:
            return self._half_width(special.ndtr(-score)) - np.abs(away)

        score = np.sign(away) * np.maximum(
            crossing(gap, 0 * away + 1, 1.0, 1e-12, (0.0, 20.0)), 0.0
        )
        return special.ndtr(score), special.ndtr(-score)
