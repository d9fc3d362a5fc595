"""Tied values, read as the rounding of a continuous law."""

import numpy as np

from coverset.numerics.arrays import Array

_NEAR = 4
#: Ties matter once they move the statistic this far. Its 5% point is about 0.75.
NEGLIGIBLE = 0.03

ROUNDED = (
    "Tied values were read as rounded and spread over their rounding steps, so that rounding "
    "alone does not fail the test. The intervals take the values as given: to allow for "
    "rounding there too, give each value's step with between()."
)


def neighbours(index: Array, first: Array | int, last: Array | int) -> Array:
    """The indices around each `index` that `step_ends` needs, on a new last axis."""
    around = index[..., None] + np.arange(-_NEAR, _NEAR + 1)
    return np.clip(around, np.expand_dims(first, -1), np.expand_dims(last, -1))


def step_ends(near: Array) -> tuple[Array, Array]:
    """The rounding step of the middle one of the distinct values `near`, in the data's unit.

    A step reaches halfway to the next value, unless that is further than values lie apart on
    both sides. That follows significant figures, and leaves a true point mass unspread.
    """
    gaps = np.diff(near)
    closest = [side.min(axis=-1, where=side > 0, initial=np.inf) for side in np.split(gaps, 2, -1)]
    widest = np.maximum(*(np.where(gap < np.inf, gap, 0.0) for gap in closest))
    below, above = (
        np.where(gap > 0, np.minimum(gap, widest), widest)
        for gap in (gaps[..., _NEAR - 1], gaps[..., _NEAR])
    )
    return near[..., _NEAR] - below / 2, near[..., _NEAR] + above / 2
