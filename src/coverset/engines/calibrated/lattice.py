"""The values at which hypotheses are tested. They do not depend on the level."""

from typing import NamedTuple

import numpy as np

from coverset.engines.calibrated.hypotheses import Hypotheses
from coverset.numerics.arrays import Array

#: A root below this is 0 but for rounding, and one above `FARTHEST` is beyond any level.
FLAT, FARTHEST = 1e-5, 12.0
#: Distances from the centre, in standard errors. The far ones are used if the root grows slowly.
_NEAR = np.append([0.01, 0.1], np.sinh(0.25 * np.arange(1, 15)))
_FAR = _NEAR[-1] * 2 ** np.cumsum(np.linspace(0.5, 2.5, 18))
#: Where the likelihood has no peak, the root can jump at the centre.
_CLOSE = np.array([1e-9, 1e-6, 1e-3])


class Flank(NamedTuple):
    """The tested values on one side of the estimate, running outward from a root of 0."""

    values: Array
    roots: Array
    """Their size, without the sign."""
    theta: Array
    """The best parameters under each."""

    def nodes(self, spacing: float, least: int) -> tuple[Array, Array]:
        """The values and rough roots of `least` or more nodes a cell, `spacing` apart in the root."""
        steps = np.diff(np.minimum(self.roots, FARTHEST))
        counts = np.maximum(np.ceil(steps / spacing), least)
        places = np.append(0, np.cumsum(counts))
        every = np.arange(places[-1] + 1)
        return np.interp(every, places, self.values), np.interp(every, places, self.roots)


def flanks(hypotheses: Hypotheses) -> tuple[Flank | None, Flank | None]:
    """The lower and the upper flank. A side on which the root stays 0 has none."""

    def tested(offsets: Array) -> tuple[Array, Array, Array]:
        values = np.clip(hypotheses.centre + hypotheses.unit * offsets, *hypotheses.limits)
        values = np.unique(values)
        return values, *hypotheses.observed(values)

    near = _NEAR if hypotheses.regular else np.append(_CLOSE, _NEAR)
    values, roots, theta = tested(np.concatenate([-near, [0.0], near]))
    far = [
        sign * _FAR
        for sign, end in ((-1, 0), (1, -1))
        if -sign * roots[end] < FARTHEST and values[end] != hypotheses.limits[end]
    ]
    if far or not hypotheses.regular:
        further = tested(np.concatenate(far if hypotheses.regular else [-_FAR, _FAR]))
        values, order = np.unique(np.append(values, further[0]), return_index=True)
        roots, theta = np.append(roots, further[1])[order], np.vstack([theta, further[2]])[order]
    lower = _outward(Flank(values[::-1], roots[::-1], theta[::-1]), hypotheses.regular)
    return lower, _outward(Flank(values, -roots, theta), hypotheses.regular)


def _outward(whole: Flank, regular: bool) -> Flank | None:
    inner = np.flatnonzero(whole.roots <= FLAT)
    first = inner[-1] if len(inner) else 0
    if first == len(whole.roots) - 1:
        return None
    roots = np.maximum.accumulate(np.maximum(whole.roots[first:], 0.0))
    stop = first + np.searchsorted(roots, FARTHEST) + 1 if regular else len(whole.roots)
    return Flank(whole.values[first:stop], roots[: stop - first], whole.theta[first:stop])
