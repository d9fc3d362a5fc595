"""The values at which hypotheses are tested. They do not depend on the level."""

from typing import NamedTuple

import numpy as np

from coverset.engines.calibrated.hypotheses import UNBOUNDED, Hypotheses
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


def flanks(hypotheses: Hypotheses) -> tuple[Flank | None, Flank | None]:
    """The lower and the upper flank. A side on which the root stays 0 has none."""
    values, roots, theta = _tested(hypotheses, np.concatenate([-_NEAR, [0.0], _NEAR]))
    unbounded = np.abs(roots).max() >= UNBOUNDED
    more = [] if hypotheses.regular or unbounded else [-_CLOSE, _CLOSE]
    for far in np.split(_FAR, [6]):
        for sign, end in ((-1, 0), (1, -1)):
            if (unbounded or -sign * roots[end] < FARTHEST) and values[end] != hypotheses.limits[
                end
            ]:
                more.append(sign * far)
        if more:
            further = _tested(hypotheses, np.concatenate(more))
            order = np.unique(np.append(values, further[0]), return_index=True)[1]
            each = zip((values, roots, theta), further, strict=True)
            (values, roots, theta), more = (np.concatenate(both)[order] for both in each), []
    return _outward(values[::-1], roots[::-1], theta[::-1]), _outward(values, -roots, theta)


def _tested(hypotheses: Hypotheses, offsets: Array) -> tuple[Array, Array, Array]:
    values = np.unique(np.clip(hypotheses.centre + hypotheses.unit * offsets, *hypotheses.limits))
    return values, *hypotheses.observed(values)


def _outward(values: Array, roots: Array, theta: Array) -> Flank | None:
    inner = np.flatnonzero(roots <= FLAT)
    first = inner[-1] if len(inner) else 0
    if first == len(roots) - 1:
        return None
    roots = np.maximum.accumulate(np.maximum(roots[first:], 0.0))
    size = len(roots) if roots[-1] >= UNBOUNDED else np.searchsorted(roots, FARTHEST) + 1
    return Flank(values[first:][:size], roots[:size], theta[first:][:size])
