"""A linear combination of independent pivots, by convolving their laws."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from coverset.core.curve import Curve
from coverset.core.scored import Scored
from coverset.numerics.arrays import Array
from coverset.numerics.fourier_cdf import Periodic

#: The cells across each law, and the probability that is left out on each side.
_CELLS, _LEFT_OUT = 512, 2e-10


class Convolved(Scored):
    """``weights @ x``, where each of the `curves` is the law of one estimate's error about x.

    The errors are independent and their laws are known, so the law of the sum is exact too.
    """

    method = "independent pivots, whose laws are convolved"

    def __init__(self, curves: Sequence[Curve], weights: Array) -> None:
        ends = np.vstack([curve.bounds(_LEFT_OUT, (0, 1)) for curve in curves])
        ends += 0.2 * np.diff(ends) * [-1, 1]
        spans = np.sort(weights[:, None] * ends)
        self._low, self._width = spans[:, 0].sum(), np.diff(spans).sum()
        nodes = 2 * int(np.ceil(_CELLS * self._width / np.diff(spans).max() / 2))
        period = self._width * nodes / (nodes - 1)
        frequency = 2 * np.pi * np.arange(nodes // 2 + 1) / period
        spectrum = np.ones(len(frequency), dtype=complex)
        for curve, weight, (low, high), span in zip(curves, weights, ends, spans, strict=True):
            mass = np.diff(curve.tails(np.linspace(low, high, _CELLS + 1)[None])[0][0])
            turn = frequency * (span[1] - span[0]) / _CELLS
            series = np.polyval(mass[:: -int(np.sign(weight))], np.exp(-1j * turn))
            # Dividing by the transform of a cell undoes the grouping into cells (Sheppard).
            spectrum *= series * np.exp(-0.5j * turn) / np.sinc(turn / (2 * np.pi))
        self._law = Periodic(np.fft.irfft(spectrum / spectrum[0], nodes))
        estimate = weights @ [curve.estimate().item() for curve in curves]
        super().__init__(np.array([estimate]), np.array([self._width / 25]))

    def score(self, values: Array) -> Array:
        below = self._law.cdf((values[0] - self._low) / self._width)[0]
        return special.ndtri(np.clip(below, 1e-300, 1 - 1e-16))[None]
