"""Whether times are recorded finely enough to tell a stop at a failure from a chance tie."""

import math

import numpy as np

from coverset.numerics.arrays import Array

#: Type II is inferred only if a time-stopped test would look like it at most this often.
_CHANCE_TIE = 0.05
#: More ties than this share of the failures show coarse recording, whatever the digits say.
_MOST_TIED = 0.1
#: The failures, counted back from the last, that show the pace of failures at the stop.
_LATEST = 32


def finely_recorded(failures: Array, tied: Array | None) -> bool:
    """Whether in each sample a failure in the same recording step as a planned stop is rare.

    Each row of `failures` holds a sample's failure times in order, padded in front with
    ``-inf``. `tied` counts each sample's further failures that share a row.
    """
    rows = failures[:, -_LATEST:].tolist()
    if tied is None:
        return all(map(_fine, rows))
    shares = tied / (tied + np.isfinite(failures).sum(axis=1))
    return bool((shares <= _MOST_TIED).all()) and all(map(_fine, rows))


def _fine(padded: list[float]) -> bool:
    """That chance is about the step over the mean gap between failures.

    The step is the largest length that divides every time, in any unit: Euclid's algorithm.
    """
    times = padded[padded.count(-math.inf) :]
    if len(times) < 2 or len(times) - len(set(times)) > _MOST_TIED * len(times):
        return False
    coarse = _CHANCE_TIE * (times[-1] - times[0]) / (len(times) - 1)
    step = 0.0
    for time in times:
        rest = abs(time)
        while rest > 1e-6 * coarse:
            step, rest = rest, abs(math.remainder(step, rest))
            if step <= coarse:
                return True
    return False
