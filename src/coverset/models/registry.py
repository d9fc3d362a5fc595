"""Every family that ``dist=`` names, with its model. A new family is one more entry."""

from typing import Any, NamedTuple

import numpy as np

from coverset.errors import DataError
from coverset.laws.family import Distribution, LocationScale
from coverset.laws.parametric import Parametric
from coverset.laws.scipy_law import ScipyLaw
from coverset.laws.standard import Logistic, Mirrored, Normal, SmallestExtreme
from coverset.models.families.defective import Defective
from coverset.models.families.from_scipy import FromScipy
from coverset.models.families.gev import Gev
from coverset.models.families.threshold import Threshold
from coverset.models.gamma.model import Gamma, GammaModel
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.location_scale.model import LocationScaleModel
from coverset.models.normal.model import NormalModel
from coverset.models.weibull.model import WeibullModel


class Entry(NamedTuple):
    """A family, and the model that holds its exact methods. `Lifetimes` serves one with none."""

    family: Distribution
    model: type[Lifetimes]


_POSITIVE: dict[str, Any] = {"log": True, "natural": True}
_ENTRIES: list[tuple[Distribution, type[Lifetimes]]] = [
    (LocationScale("weibull", "scale", "shape", law=SmallestExtreme(), **_POSITIVE), WeibullModel),
    (LocationScale("lognormal", "mu", "sigma", law=Normal(), log=True), NormalModel),
    (
        LocationScale("loglogistic", "scale", "shape", law=Logistic(), **_POSITIVE),
        LocationScaleModel,
    ),
    (LocationScale("exponential", "mean", None, law=SmallestExtreme(), **_POSITIVE), WeibullModel),
    (LocationScale("normal", "mean", "sd", law=Normal()), NormalModel),
    (LocationScale("logistic", "loc", "scale", law=Logistic()), LocationScaleModel),
    (LocationScale("gumbel", "loc", "scale", law=Mirrored(SmallestExtreme())), LocationScaleModel),
    (Gamma("gamma", "scale", "shape", **_POSITIVE), GammaModel),
]
FAMILIES = {family.name: Entry(family, model) for family, model in _ENTRIES}
#: Those that a regression can take.
LOCATION_SCALE = [
    name for name, entry in FAMILIES.items() if isinstance(entry.family, LocationScale)
]
#: The families with no pivots, which `GeneralModel` serves.
GENERAL: dict[str, Parametric] = {family.name: family for family in (Gev(), Threshold())}
#: The name for no family at all.
NONPARAMETRIC = "nonparametric"


def entry_of(dist: Any) -> Entry:
    """The family that a ``dist`` argument names."""
    if isinstance(dist, str) and dist.lower() in FAMILIES:
        return FAMILIES[dist.lower()]
    if hasattr(dist, "support") and hasattr(dist, "logcdf"):
        law = ScipyLaw(dist)
        return Entry(LocationScale(law.name, "loc", "scale", law=law), LocationScaleModel)
    names = ", ".join(map(repr, (*FAMILIES, *GENERAL, NONPARAMETRIC)))
    raise DataError(
        f"dist={dist!r} is not one of {names}, nor a SciPy family, or a law such as stats.t(5)."
    )


def model_of(dist: Any, defective: bool = False, fixed: Any = None) -> Entry | Parametric | None:
    """What serves a ``dist`` argument of one sample. None stands for no family at all."""
    name = dist.lower() if isinstance(dist, str) else None
    if defective and name not in FAMILIES:
        raise DataError(f"defective=True needs one of {', '.join(map(repr, FAMILIES))} as dist.")
    if name in FAMILIES:
        return Defective(FAMILIES[name].family) if defective else FAMILIES[name]
    if name == NONPARAMETRIC or name in GENERAL:
        return GENERAL.get(name)
    is_family = hasattr(dist, "shapes") and hasattr(dist, "pdf")
    if is_family and (dist.shapes or (dist.a, dist.b) != (-np.inf, np.inf)):
        return FromScipy(dist, fixed)
    return entry_of(dist)


def name_of(dist: Any) -> str:
    """What the family of a ``dist`` argument is called."""
    found = model_of(dist)
    return found.family.name if isinstance(found, Entry) else found.name if found else NONPARAMETRIC
