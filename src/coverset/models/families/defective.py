"""A population in which only a share of the units can fail: ``F(x) = share * G(x)``."""

from collections.abc import Mapping

import numpy as np

from coverset.core.support import Support
from coverset.laws.family import Distribution
from coverset.laws.fitted import InUnits
from coverset.laws.parametric import LINE, POSITIVE, LawOfValues, Parametric
from coverset.numerics.arrays import Array


class _Laws(LawOfValues):
    def __init__(self, weak: LawOfValues, share: Array) -> None:
        self.weak, self.share = weak, share

    def logpdf(self, z: Array) -> Array:
        return np.fmax(self.weak.logpdf(z), -np.inf) + np.log(self.share)

    def logcdf(self, z: Array) -> Array:
        return self.weak.logcdf(z) + np.log(self.share)

    def logsf(self, z: Array) -> Array:
        weak = self.weak.logsf(z)
        late = np.log(1 - self.share + self.share * np.exp(weak))
        return np.where(weak > -1, np.log1p(self.share * np.expm1(weak)), late)

    def at_hazard(self, hazard: Array) -> Array:
        return self.weak.ppf(np.minimum(-np.expm1(-hazard) / self.share, 1.0))


class Defective(Parametric):
    """The units that can fail follow the family `weak`, whose parameters keep their names."""

    proper = False

    def __init__(self, weak: Distribution) -> None:
        self._weak, self.name, self.log = weak, f"defective {weak.name}", weak.log
        self.paper = "weibull" if weak.log else "normal"
        anywhere = None if weak.natural else weak.location
        own = {name: LINE if name == anywhere else POSITIVE for name in weak.parameters}
        self.parameters = own | {"share": Support(0.0, 1.0)}

    @property
    def title(self) -> str:
        return f"Defective {self._weak.name.replace('weibull', 'Weibull')}"

    def law(self, *parameters: Array) -> LawOfValues:
        weak, given = self._weak, dict(zip(self.parameters, parameters, strict=True))
        location = weak.location_transform(0.0, 1.0).inverse(given[weak.location])
        u = weak.scale_transform(1.0).inverse(given[weak.scale]) if weak.scale else 0.0
        return _Laws(InUnits.of(weak, location, u), given["share"])

    def starts(self, values: Array) -> Mapping[str, list[float]]:
        weak, y = self._weak, self._weak.working(values)
        spread = float(y.std()) or 1.0
        locations = weak.location_transform(y.mean(), spread).forward(np.array([0.0, 1.0, 3.0]))
        found = {weak.location: list(locations), "share": [1e-5, 1e-3, 0.01, 0.1, 0.3, 0.6, 0.9]}
        if weak.scale:
            found[weak.scale] = list(weak.scale_transform(spread).forward(np.array([-0.3, 0.4])))
        return found
