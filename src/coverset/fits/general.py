"""The fit of a family that has no pivots: the GEV, a threshold, a defective share, or SciPy's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from coverset.core import arguments
from coverset.core.curve import Certain
from coverset.core.derived import joined
from coverset.core.fit import Check
from coverset.core.interval import FAMILY_PARAMETER
from coverset.core.inverse import Inverse
from coverset.core.quantity import Quantity
from coverset.core.transform import Capped, Transform
from coverset.data.design import Design, described, facts
from coverset.data.sample import Sample
from coverset.errors import DataError, NotOfferedError
from coverset.fits.ageing import Laws
from coverset.fits.base import call_with
from coverset.fits.derived_law import DerivedLaw
from coverset.fits.life_verbs import RunningUnits
from coverset.fits.numerical import NumericalFit
from coverset.laws.family import Known
from coverset.laws.parametric import Parametric
from coverset.models.lifetimes.general import GeneralModel, Members
from coverset.models.lifetimes.rounding import posterior_notes
from coverset.models.registry import FAMILIES
from coverset.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class GeneralFit(DerivedLaw, RunningUnits[Quantity], NumericalFit):
    """A family with no exact method, fitted to one sample. Make it with `coverset.fit`.

    Examples
    --------
    >>> import coverset as cs
    >>> floods = cs.fit([3.9, 4.2, 3.7, 4.0, 4.6, 3.8, 4.1, 3.95, 4.3, 3.6], "gev")
    >>> floods.parameters
    ('loc', 'scale', 'shape')
    """

    model: GeneralModel

    _parameter_call = FAMILY_PARAMETER

    @property
    def family(self) -> Parametric:
        """The family that was fitted."""
        return self.model.members.family

    @property
    def sample(self) -> Sample:
        """The checked rows."""
        return self.model.sample

    @property
    def design(self) -> Design:
        """The stopping rule, and whether it was declared or inferred."""
        return self.model.design

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.family.parameters)

    @property
    def _fixed(self) -> list[str]:
        return list(self.model.members.known)

    def _parameter(self, name: str) -> Quantity:
        if (value := self.model.members.known.get(name)) is not None:
            return Quantity(name, Certain(np.array([value])), call=FAMILY_PARAMETER)
        found = super()._parameter(name)
        if (most := self.model.ceilings.get(name)) is None:
            return found
        capped = found.transform._replace(link=Capped(found.transform.link, most))
        return replace(found.named(name), transform=capped, call=found.call)

    @property
    def _remarks(self) -> tuple[str, ...]:
        return posterior_notes(self.design)

    @property
    def _laws(self) -> tuple[Laws, list[Any]]:
        return self.model.members.__call__, self._terms

    @property
    def _positive(self) -> bool:
        return self.family.log

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Among fits to the same data, the least is the best."""
        model = self.model
        if rounded := model.design.rounded:
            model = replace(model, sample=rounded.sample, design=rounded.design)
        return float(2 * (len(model.names) - model.log_likelihood))

    def using(self, method: str) -> "GeneralFit":
        arguments.choice(method, self.model.methods, "method")
        if (method == "auto") == (self.method == "auto") or not self.design.infers_rounding:
            return replace(self, method=method)
        given = self.design.rounded[:2] if self.design.rounded else (self.sample, self.design)
        model, (sample, design) = self.model, _as_read(self.family, *given, method)
        if sample is not model.sample:
            model = replace(model, sample=sample, design=design)
        return replace(self, model=model, method=method)

    def check(self) -> Check:
        return self.model.check()

    def headline(self) -> list[Quantity]:
        return [*super().headline(), self.quantile(0.1), self.quantile(0.5), self.future()]

    @property
    def title(self) -> str:
        return f"{self.family.title} fit"

    @property
    def description(self) -> str:
        return described(self.sample, self.design)

    def facts(self) -> dict[str, Any]:
        return facts(self.sample, self.design)


@dataclass(frozen=True, eq=False, repr=False)
class DefectiveFit(GeneralFit):
    """Only a share of the units can fail. Make it with ``fit(..., defective=True)``.

    Its quantities are those of all the units, so a quantile above that share is infinite.

    Examples
    --------
    >>> import coverset as cs
    >>> early = cs.fit([2, 3, 5, 8, 9, 900], "weibull", failed=[1, 1, 1, 1, 1, 0],
    ...                count=[1, 1, 1, 1, 1, 95], defective=True)
    >>> round(early["share"].estimate, 3)
    0.05
    """

    def quantile(self, p: Any) -> Quantity:
        p, link = arguments.probabilities(p, "p"), FAMILIES[self.family.paper].family.link
        if p.max() < self.using("likelihood")["share"].interval(1 - 1e-6, "lower").low:
            return super().quantile(p)
        # Near that share a quantile leaps to infinity, so it is read off the survival's bounds.
        y = link.inverse(self.sample.upper[~self.sample.suspended])
        at, middle, unit = partial(self._survival_at, link), float(np.median(y)), float(np.ptp(y))
        reach = middle - 10 * unit, middle + 10 * unit
        each = [Inverse(at, 1 - share, middle, unit / 2, reach, np.inf) for share in p.flat]
        call = call_with("quantile", p)
        return Quantity(call.name, joined(each), Transform(link), p.shape, self._remarks, call)

    def _survival_at(self, link: Any, y: Array) -> Quantity:
        return self.survival(link.forward(y))

    def _never(self, *_: Any, **__: Any) -> NoReturn:
        """This is not offered where some units never fail."""
        raise NotOfferedError(
            "Some units never fail, so a life has no mean and no upper prediction bound. Ask for "
            "survival(t), or for failures_by(t) among the running units."
        )

    mean = future = _never

    def headline(self) -> list[Quantity]:
        return [self[name] for name in self.parameters]


def _as_read(family: Parametric, sample: Sample, design: Design, method: str) -> tuple[Any, Any]:
    """The data as `method` should see them. The family's paper judges whether rounding matters."""
    paper, kind = FAMILIES[family.paper]
    read = kind.of(paper, sample, design, Known(), 0).under(method).problem
    return read.sample, read.design


def _known(family: Parametric, fixed: Any) -> dict[str, float]:
    if not isinstance(fixed, Mapping | None):
        raise DataError(f"fixed={fixed!r}: give a mapping, such as {{'shape': 2}}.")
    known = {**family.usual, **(fixed or {})}
    for name, given in list(known.items()):
        ends = family.parameters[
            arguments.choice(name, tuple(family.parameters), "the fixed parameter")
        ]
        if given is None:
            del known[name]
            continue
        value = arguments.numbers(given, f"fixed[{name!r}]")
        if value.ndim or not ends.low <= value <= ends.high:
            raise DataError(
                f"fixed[{name!r}] is {given!r}: give one number from {ends.low:g} to {ends.high:g}."
            )
        known[name] = float(value)
    return known


def general_fit(
    family: Parametric, sample: Sample, design: Design, fixed: Any, method: str, seed: int
) -> GeneralFit:
    """The fit of checked data."""
    if sample.batched:
        raise DataError(f"{family.name} is fitted to one sample at a time, and not with axis=.")
    arguments.choice(method, GeneralModel.methods, "method")
    members = Members(family, _known(family, fixed))
    model = GeneralModel(members, *_as_read(family, sample, design, method), seed)
    model.refuse_unfit()
    return (GeneralFit if family.proper else DefectiveFit)(model, method)
