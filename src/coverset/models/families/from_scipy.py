"""Any continuous SciPy family, under its own names for its parameters."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from coverset.core.support import Support
from coverset.errors import DataError
from coverset.laws.parametric import LINE, POSITIVE, LawOfValues, Parametric
from coverset.laws.scipy_law import has_corner
from coverset.numerics.arrays import Array, Numbers

_SHAPES = np.outer([1, -1], [0.1, 0.3, 0.5, 0.7, 1.5, 3.0, 7.0, 20.0]).ravel()
#: Beyond this cumulative hazard, many of SciPy's quantiles are slow or wrong.
_FARTHEST = 28.0
#: Their quantiles are searches too, though in compiled code.
_SLOW = ("ncf", "nct", "ncx2")


class _Laws(LawOfValues):
    def __init__(self, family: Any, parameters: tuple[Array, ...]) -> None:
        self._family, self._parameters = family, parameters

    def _call(self, method: str, x: Numbers) -> Array:
        # Searches try extreme parameters, at which SciPy's own searches warn and give up.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return getattr(self._family, method)(x, *self._parameters)

    def logpdf(self, z: Array) -> Array:
        return self._call("logpdf", z)

    def logcdf(self, z: Array) -> Array:
        return self._call("logcdf", z)

    def logsf(self, z: Array) -> Array:
        return self._call("logsf", z)

    def ppf(self, p: Numbers) -> Array:
        return self._call("ppf", p)

    def at_hazard(self, hazard: Array) -> Array:
        early = self.ppf(np.where(hazard < 1, -np.expm1(-np.maximum(hazard, 1e-12)), np.nan))
        late = np.where((hazard >= 1) & (hazard < _FARTHEST), np.exp(-hazard), np.nan)
        return np.where(hazard < 1, early, self._call("isf", late))


class FromScipy(Parametric):
    """Where the range has a lower end `loc` is known, and where it has two `scale` is too."""

    def __init__(self, family: Any, fixed: Any = None) -> None:
        self._family, self.name = family, family.name
        # SciPy offers no public account of a shape's range.
        self._shapes = family._shape_info()
        shapes = {one.name: Support(*one.endpoints) for one in self._shapes}
        self.parameters = shapes | {"loc": LINE, "scale": POSITIVE}
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            ends = np.reshape(family.support(*np.meshgrid(*[_SHAPES] * len(shapes))), (2, -1))
        ends = ends[:, ~np.isnan(ends[0])]
        closed = np.asarray(np.isfinite(ends).all(axis=1))
        self._usual = dict([("loc", 0.0), ("scale", 1.0)][: closed.sum()])
        known = self._usual | (dict(fixed) if isinstance(fixed, Mapping) else {})
        known = {name: value for name, value in known.items() if value is not None}
        at_loc = "scale" in known or not ends[closed].any()
        still = (ends == ends[:, :1]).all() and at_loc and known.keys() >= self._usual.keys()
        self.regular = bool(still)
        self.log = bool(closed[0] and ends[0].min() >= 0 and np.array_equal(known.get("loc", 1), 0))
        self.paper = "lognormal" if self.log else "normal"

    @property
    def usual(self) -> Mapping[str, float]:
        return self._usual

    def law(self, *parameters: Array) -> LawOfValues:
        return _Laws(self._family, parameters)

    def starts(self, values: Array) -> Mapping[str, list[float]]:
        middle, spread = float(np.median(values)), float(values.std()) or 1.0
        sizes = np.outer([spread, abs(middle) or spread], [0.03, 0.2, 1.0, 3.0, 20.0]).ravel()
        shapes = {one.name: list(_SHAPES) for one in self._shapes}
        places = [middle, values[0] - spread, values[-1] + spread]
        return shapes | {"loc": places, "scale": list(sizes)}

    def refuse(self, known: Mapping[str, float], estimate: Array | None) -> None:
        from scipy.stats import rv_continuous

        kind = type(self._family)
        if kind._ppf is rv_continuous._ppf or self.name in _SLOW:
            raise DataError(
                f"SciPy finds each quantile of {self.name} by a search of its own, which is too "
                "slow for the simulations. Write the model with a faster simulator for model()."
            )
        if self.name == "powernorm" and "c" not in known:
            raise DataError(
                "The c of powernorm trades off against loc and scale out to where SciPy's "
                "quantiles have no digits left: give c with fixed=."
            )
        if whole := [one.name for one in self._shapes if one.integrality and one.name not in known]:
            raise DataError(f"{whole[0]!r} of {self.name} is a whole number: give it with fixed=.")
        if estimate is not None and has_corner(self.law(*estimate)):
            raise DataError(
                f"The fitted {self.name} density has a corner, where the methods here do not hold."
            )
        if estimate is not None and self._ends_abruptly(known, estimate):
            raise DataError(f"{self.no_peak} Declare that parameter with fixed=.")

    @property
    def no_peak(self) -> str:  # type: ignore[override]
        if self.regular:
            return Parametric.no_peak
        return f"The range of {self.name} ends at a parameter, where the methods here do not hold."

    def _ends_abruptly(self, known: Mapping[str, float], estimate: Array) -> bool:
        """Whether an end moves, and the share within ε of it falls no faster than ε²."""
        free = np.array([name not in known for name in self.parameters])
        ends = np.array(self._family.support(*estimate))
        nearby = self._family.support(*(estimate * (1 + 1e-6 * np.diag(free))).T)
        law, shares = self.law(*estimate), np.array([1e-6, 1e-4])
        for end, moved, near in zip(ends, nearby, (law.ppf(shares), law.isf(shares)), strict=True):
            gaps = np.abs(near - end)
            if np.isfinite(end) and np.nanmax(np.abs(moved - end)) > 0 and gaps[1] >= 10 * gaps[0]:
                return True
        return False
