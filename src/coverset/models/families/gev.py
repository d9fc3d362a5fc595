"""The generalised extreme value family: ``F(x) = exp(-(1 + ξz) ** (-1/ξ))``, z = (x − μ)/σ.

A positive shape ξ is a heavy upper tail. Below −1 the likelihood has no bound, so ξ stays above it.
"""

from collections.abc import Mapping

import numpy as np
from scipy import special

from coverset.core.support import Support
from coverset.laws.parametric import LINE, POSITIVE, LawOfValues, Parametric
from coverset.numerics.arrays import Array


class _Laws(LawOfValues):
    def __init__(self, loc: Array, scale: Array, shape: Array) -> None:
        self.loc, self.scale, self.shape = loc, scale, np.where(shape == 0, 1e-100, shape)

    def _reduced(self, x: Array) -> Array:
        """``-log(-log F)``, which is infinite beyond the end of the range."""
        return np.log1p(np.maximum(self.shape / self.scale * (x - self.loc), -1.0)) / self.shape

    def logpdf(self, z: Array) -> Array:
        y = self._reduced(z)
        return np.fmax(-(1 + self.shape) * y - np.exp(-y) - np.log(self.scale), -np.inf)

    def logcdf(self, z: Array) -> Array:
        return -np.exp(-self._reduced(z))

    def logsf(self, z: Array) -> Array:
        return np.log(-np.expm1(self.logcdf(z)))

    def at_hazard(self, hazard: Array) -> Array:
        log_cdf = np.where(hazard > 1, np.log1p(-np.exp(-hazard)), np.log(-np.expm1(-hazard)))
        y = -np.log(-log_cdf)
        return self.loc + self.scale * y * special.exprel(self.shape * y)


class Gev(Parametric):
    name, title, log, paper = "gev", "GEV", False, "gumbel"
    parameters = {"loc": LINE, "scale": POSITIVE, "shape": Support(-1.0, np.inf)}  # noqa: RUF012
    no_peak = "The values crowd against their largest, as no GEV law with a shape above -1 does."

    def law(self, *parameters: Array) -> LawOfValues:
        return _Laws(*parameters)

    def starts(self, values: Array) -> Mapping[str, list[float]]:
        low, middle, high = np.quantile(values, [0.1, 0.37, 0.8])
        spread = (high - low) / 2.3
        return {"loc": [middle], "scale": [spread, 3 * spread], "shape": [-0.3, 0.01, 0.3]}
