"""A few weighted points that stand for many in the sum of any smooth function."""

import numpy as np

from coverset.numerics.arrays import Array, blocks

_NODES = 0.5 * np.cos(np.pi * (np.arange(6) + 0.5) / 6)
_FROM_MOMENTS = np.linalg.inv(np.vander(_NODES, increasing=True))
_BINS = 2048


def condensed(x: Array, weight: Array, width: float) -> tuple[Array, Array]:
    """Points and weights with the same sums as `x` for quintics on each bin of `width`.

    For a function f the error is at most ``max |f⁽⁶⁾| * width**6 / 1.4e6`` a unit of weight.
    Some weights are negative. Points in thin bins, or over a thousand bins from 0, stay as given.
    """
    moments = np.zeros((len(_NODES), _BINS + 1))
    filled = np.zeros(_BINS + 1)
    bins = np.empty(len(x), dtype=np.int16)
    for part in blocks(len(x)):
        position = np.clip(x[part] / width + _BINS // 2, 0, _BINS)
        nearest = np.rint(position)
        position -= nearest
        bins[part] = index = nearest.astype(np.intp)
        filled += np.bincount(index, minlength=_BINS + 1)
        power = weight[part]
        for row in moments:
            row += np.bincount(index, power, _BINS + 1)
            power = power * position
    dense = filled > len(_NODES)
    dense[[0, -1]] = False
    kept = np.flatnonzero(~dense[bins])
    nodes = (np.flatnonzero(dense)[:, None] - _BINS // 2 + _NODES) * width
    weights = moments[:, dense].T @ _FROM_MOMENTS
    return np.concatenate([nodes.ravel(), x[kept]]), np.concatenate([weights.ravel(), weight[kept]])
