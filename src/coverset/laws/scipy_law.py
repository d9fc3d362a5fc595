"""A user's SciPy distribution, and its use as the standard law of a location-scale family."""

from typing import Any

import numpy as np

from coverset.errors import DataError
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, Numbers

#: The methods that SciPy's new-style laws spell differently from its frozen ones.
_NEW_STYLE = {"ppf": "icdf", "isf": "iccdf", "logsf": "logccdf"}


class ScipyAdapter:
    """A frozen or new-style SciPy law, under the frozen laws' names for its methods."""

    def __init__(self, source: Any, incomplete: str) -> None:
        """`incomplete` is the error for a family, such as ``stats.t``, that lacks a parameter."""
        if callable(source):
            try:
                source = source()
            except (TypeError, ValueError):
                raise DataError(incomplete) from None
        self.source, self._frozen = source, hasattr(source, "ppf")

    def _call(self, method: str, x: Numbers) -> Numbers:
        return getattr(self.source, method if self._frozen else _NEW_STYLE.get(method, method))(x)

    def __str__(self) -> str:
        source = self.source
        if hasattr(source, "components"):
            return f"a mixture of {len(source.components)} laws"
        if not hasattr(source, "dist"):
            return " ".join(str(source).split())
        given = [*map(str, source.args), *(f"{k}={v}" for k, v in source.kwds.items())]
        return f"{source.dist.name}({', '.join(given)})"


def has_corner(law: Law) -> bool:
    """Whether the log density of one `law` has a corner, away from its far tails."""
    # The points follow the law's own spread, however heavy its tails are.
    low, first, middle, third, high = np.asarray(law.ppf(np.array([0.02, 0.25, 0.5, 0.75, 0.98])))
    ends = np.arcsinh((np.array([low, high]) - middle) / (third - first))
    z = middle + (third - first) * np.sinh(np.linspace(ends[0], ends[1], 2001))
    coarse, fine = (np.abs(np.diff(law.logpdf(z[::step]), 4)) for step in (2, 1))
    # Halving the step divides a fourth difference by 16, but only by 2 to 4 at a corner.
    inside = 20 < fine.argmax() < len(fine) - 20
    return not np.isfinite(fine.max()) or bool(inside and fine.max() > max(coarse.max() / 5, 1e-8))


class ScipyLaw(ScipyAdapter, Law):
    """A frozen or new-style SciPy law that is smooth and positive on the whole line."""

    def __init__(self, source: Any) -> None:
        super().__init__(source, "Give the SciPy law its shape, as in stats.t(5).")
        source = self.source
        if hasattr(source, "pmf") and not hasattr(source, "pdf"):
            raise DataError("The SciPy law is discrete. For counts use binomial() or poisson().")
        if np.shape(source.support()) != (2,) or tuple(source.support()) != (-np.inf, np.inf):
            raise DataError(
                f"The SciPy law has support {np.asarray(source.support()).tolist()}, and a "
                "location-scale fit needs one law on the whole line. For positive values name a "
                "family, such as 'weibull', or give a SciPy family with no brackets."
            )
        self.width = float(self.isf(0.25) - self.ppf(0.25))
        with np.errstate(all="ignore"):
            self.mean = float(source.mean())
            self.log_concave = self._inspect()

    @property
    def name(self) -> str:
        return str(self)

    def _inspect(self) -> bool:
        """Refuse a corner in the density, and tell whether the density is log-concave."""
        if has_corner(self):
            raise DataError(f"The density of {self.name} has a corner: give a smooth law.")
        far = np.geomspace(1e-12, 0.5, 200)
        z = np.concatenate([self.ppf(far), self.isf(far)])
        return bool((self.slopes(z[np.isfinite(z)])[1] < 1e-6 / self.width**2).all())

    def logpdf(self, z: Array) -> Array:
        return self.source.logpdf(z)

    def ppf(self, p: Numbers) -> Numbers:
        return self._call("ppf", p)

    def isf(self, p: Numbers) -> Numbers:
        return self._call("isf", p)

    def logcdf(self, z: Array) -> Array:
        return self.source.logcdf(z)

    def logsf(self, z: Array) -> Array:
        return self._call("logsf", z)
