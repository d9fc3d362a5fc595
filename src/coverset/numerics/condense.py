"""A few weighted points that stand for many in the sum of any smooth function."""

import numpy as np

from coverset.numerics.arrays import Array, blocks

_NODES = 0.5 * np.cos(np.pi * (np.arange(6) + 0.5) / 6)
_FROM_MOMENTS = np.linalg.inv(np.vander(_NODES, increasing=True))
_REACH = 1024


def condensed(x: Array, weight: Array, width: float) -> tuple[Array, Array]:
    """Points and weights with the same sums as `x` for quintics on each bin of `width`.

    For a function f the error is at most ``max |f⁽⁶⁾| * width**6 / 1.4e6`` a unit of weight.
    Some weights are negative. Points in thin bins, or over a thousand bins from 0, stay as given.
    """
    # The two end bins collect whatever lies out of reach, and are never condensed.
    first = max(round(x.min() / width) - 1, -_REACH)
    size = max(min(round(x.max() / width) + 1, _REACH) - first, 0) + 1
    moments, filled = np.zeros((len(_NODES), size)), np.zeros(size)
    bins = np.empty(len(x), dtype=np.int16)
    for part in blocks(len(x)):
        position = np.minimum(np.maximum(x[part] / width - first, 0.0), size - 1.0)
        nearest = np.rint(position)
        position -= nearest
        bins[part] = index = nearest.astype(np.intp)
        filled += np.bincount(index, minlength=size)
        power = weight[part]
        for row in moments:
            row += np.bincount(index, power, size)
            power = power * position
    dense = filled > len(_NODES)
    dense[0] = dense[-1] = False
    kept = (~dense.take(bins)).nonzero()[0]
    nodes = (dense.nonzero()[0][:, None] + first + _NODES) * width
    weights = moments[:, dense].T @ _FROM_MOMENTS
    return np.concatenate([nodes.ravel(), x[kept]]), np.concatenate([weights.ravel(), weight[kept]])
