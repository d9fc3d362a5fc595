"""The Weibull family with a threshold, an age before which no unit fails.

With a shape below 1 the likelihood has no bound as the threshold nears the first failure. So the
shape stays above 1. The threshold is at least 0, where the family is the plain Weibull.
"""

from collections.abc import Mapping

import numpy as np

from coverset.core.support import Support
from coverset.laws.parametric import POSITIVE, LawOfValues, Parametric
from coverset.numerics.arrays import Array


class _Laws(LawOfValues):
    def __init__(self, shape: Array, scale: Array, threshold: Array) -> None:
        self.shape, self.scale, self.threshold = shape, scale, threshold

    def _log_age(self, x: Array) -> Array:
        return np.log(np.maximum(x - self.threshold, 0.0) / self.scale)

    def logpdf(self, z: Array) -> Array:
        y = self._log_age(z)
        found = np.log(self.shape / self.scale) + (self.shape - 1) * y - np.exp(self.shape * y)
        return np.fmax(found, -np.inf)

    def logsf(self, z: Array) -> Array:
        return -np.exp(self.shape * self._log_age(z))

    def at_hazard(self, hazard: Array) -> Array:
        return self.threshold + self.scale * hazard ** (1 / self.shape)


class Threshold(Parametric):
    name, title, log, paper = "weibull3", "Three-parameter Weibull", True, "weibull"
    parameters = {"shape": Support(1.0, np.inf), "scale": POSITIVE, "threshold": POSITIVE}  # noqa: RUF012
    no_peak = (
        "The data favour a shape of 1 or less with the threshold at the first failure, where no "
        "method here holds. Fit 'weibull' or 'lognormal', or declare the threshold with fixed=."
    )

    def law(self, *parameters: Array) -> LawOfValues:
        return _Laws(*parameters)

    def starts(self, values: Array) -> Mapping[str, list[float]]:
        first, middle = values[0], float(np.median(values))
        gaps = np.minimum((middle - first) * np.array([0.1, 0.5, 2.0]), 0.9 * first)
        scales = np.append(middle - first + gaps, [middle, 3 * values[-1]])
        return {"shape": [1.5, 2.5, 5.0], "scale": list(scales), "threshold": list(first - gaps)}

    def ceilings(self, values: Array) -> Mapping[str, float]:
        return {"threshold": values[0]}
