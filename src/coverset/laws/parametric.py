"""Families with any number of parameters, whose laws are given in the data's own unit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from coverset.core.support import Support
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, Numbers

LINE, POSITIVE = Support(), Support(0.0, np.inf)

_STEPS = np.arange(-3.3, 6.5, 0.16)
#: A double-exponential rule for an integral against ``exp(-h)`` over the cumulative hazard h.
_HAZARDS = np.exp(_STEPS - np.exp(-_STEPS))
_WEIGHTS = 0.16 * _HAZARDS * (1 + np.exp(-_STEPS)) * np.exp(-_HAZARDS)


class LawOfValues(Law):
    """Laws of the values themselves. Their parameters are arrays that broadcast against x."""

    width, log_concave = 0.0, False

    @abstractmethod
    def logsf(self, z: Array) -> Array: ...

    @abstractmethod
    def at_hazard(self, hazard: Array) -> Array:
        """The value by which the cumulative hazard has reached `hazard`."""

    def logcdf(self, z: Array) -> Array:
        return np.log(-np.expm1(self.logsf(z)))

    def ppf(self, p: Numbers) -> Array:
        return self.at_hazard(-np.log1p(-np.asarray(p)))

    def isf(self, p: Numbers) -> Array:
        return self.at_hazard(-np.log(np.asarray(p)))

    def hazard(self, x: Array) -> Array:
        """It is infinite beyond the end of the range."""
        lasting = self.logsf(x)
        return np.where(lasting == -np.inf, np.inf, np.exp(self.logpdf(x) - lasting))

    def mean_beyond(self, age: Array | None) -> Array:
        """The mean, or the mean of what is left after `age`. All need a last axis of length 1."""
        start, used = (0.0, 0.0) if age is None else (age, -self.logsf(age))
        terms = _WEIGHTS * (self.at_hazard(used + _HAZARDS) - start)
        known = np.isfinite(terms)
        last, terms = known.cumsum(-1).argmax(-1), np.where(known, terms, 0.0)
        # If the terms are still heavy where they end, their sum has no bound.
        edges = np.take_along_axis(terms, np.stack([0 * last, last], axis=-1), -1)
        heavy = np.abs(edges) > 1e-3 * np.abs(terms).sum(-1, keepdims=True)
        found = terms.sum(-1) + np.where(heavy, edges * np.inf, 0.0).sum(-1)
        if age is None:
            return np.where(known.any(axis=-1), found, np.inf)
        # At an age that hardly any unit reaches, the hazard changes little in the life left.
        lost = (_HAZARDS[last] < 15) & ((np.asarray(used)[..., 0] > 10) | ~known.any(axis=-1))
        return np.where(lost, 1 / self.hazard(age)[..., 0], found)


class Parametric(ABC):
    """A family. It needs `law` and `starts`; censoring and all inference are written for it."""

    name: str
    parameters: Mapping[str, Support]
    #: Whether the values are positive.
    log: bool
    #: The location-scale family on whose paper it is drawn, and by which rounding is judged.
    paper: str
    #: Whether r* may serve: the range of the values does not move with the parameters.
    regular: bool = False
    #: Whether every unit fails in the end.
    proper: bool = True
    #: What to say if the likelihood has no smooth maximum.
    no_peak: str = "Try a family with fewer parameters, or declare one with fixed=."

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def usual(self) -> Mapping[str, float]:
        """The parameters that are known unless ``fixed=`` says otherwise."""
        return {}

    @abstractmethod
    def law(self, *parameters: Array) -> LawOfValues: ...

    @abstractmethod
    def starts(self, values: Array) -> Mapping[str, list[float]]:
        """Candidates for each parameter, from the rising `values` of the failures."""

    def ceilings(self, values: Array) -> Mapping[str, float]:
        """The parameters that the failures at these `values` bound from above for certain."""
        return {}

    def refuse(self, known: Mapping[str, float], estimate: Array | None) -> None:  # noqa: B027
        """Raise if the methods do not hold with these `known` parameters, or at the `estimate`."""
