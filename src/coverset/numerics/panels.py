"""A costly smooth function on the whole line, as polynomials on panels."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from coverset.numerics.arrays import Array

_NODES = chebyshev.chebpts1(16)
_PANELS = 16
#: The panels are even in ``asinh(t / 3)`` between ±3, so about 1 wide near 0, and reach ±30.
_WARP = 3.0
_REACH = _WARP * np.sinh(_WARP)


class Panels:
    """A `function` that varies on the unit scale near 0, and has the two `slopes` far from it."""

    def __init__(self, function: Callable[[Array], Array], slopes: tuple[float, float]) -> None:
        position = np.arange(_PANELS) + (_NODES[:, None] + 1) / 2
        values = function(_WARP * np.sinh(_WARP * (2 * position / _PANELS - 1)))
        self._terms = np.linalg.solve(polynomial.polyvander(_NODES, len(_NODES) - 1), values)
        self._slopes = slopes

    def __call__(self, t: Array) -> Array:
        within = np.fmin(np.fmax(t, -_REACH), _REACH)
        position = (np.arcsinh(within / _WARP) / _WARP + 1) * (_PANELS / 2)
        panel = np.minimum(position.astype(np.intp), _PANELS - 1)
        x = 2 * (position - panel) - 1
        total = self._terms[-1].take(panel)
        for term in self._terms[-2::-1]:
            total *= x
            total += term.take(panel)
        return total + (t - within) * np.where(t < 0, *self._slopes)
