"""A costly smooth function of two variables at many points, from a Chebyshev patch."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from coverset.numerics.arrays import Array, blocks

_NODES = chebyshev.chebpts1(40)
_TO_TERMS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))


def patched(
    function: Callable[[Array, Array], Array], x: Array, y: Array, tolerance: float
) -> Array:
    """``function(x, y)`` within `tolerance`: interpolated where that is cheaper, else direct."""
    if len(x) < 4 * len(_NODES) ** 2 or not np.ptp(x) * np.ptp(y) > 0:
        return function(x, y)
    (x_mid, x_half), (y_mid, y_half) = (((v.max() + v.min()) / 2, np.ptp(v) / 2) for v in (x, y))
    grid = np.meshgrid(x_mid + x_half * _NODES, y_mid + y_half * _NODES, indexing="ij")
    values = function(grid[0].ravel(), grid[1].ravel()).reshape(grid[0].shape)
    terms = _TO_TERMS @ values @ _TO_TERMS.T
    needed = np.argwhere(~(np.abs(terms) < tolerance / 20))
    rows, columns = needed.max(axis=0, initial=0)
    if max(rows, columns) >= len(_NODES) - 3:
        return function(x, y)
    found = np.empty(len(x))
    for part in blocks(len(x), 16):
        across = chebyshev.chebvander((x[part] - x_mid) / x_half, rows).T
        down = chebyshev.chebvander((y[part] - y_mid) / y_half, columns).T
        found[part] = (terms[: rows + 1, : columns + 1].T @ across * down).sum(axis=0)
    return found
