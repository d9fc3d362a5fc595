"""Groups that share one shape, or one spread: a regression on the group, seen group by group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np

from coverset.core import questions
from coverset.core.fit import Check, Fit
from coverset.core.interval import FAMILY_PARAMETER
from coverset.core.quantity import Quantity
from coverset.data.design import facts
from coverset.data.sample import Sample
from coverset.errors import DataError, NotOfferedError
from coverset.fits.base import Answers
from coverset.fits.population import LawVerbs, Place
from coverset.fits.regression import regress
from coverset.fits.regression.fit import RegressionFit
from coverset.laws.family import Distribution
from coverset.models.registry import LOCATION_SCALE
from coverset.numerics.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class CommonShapeFit(LawVerbs[Quantity], Fit):
    """One group's law, with a shape that all the groups share. See ``fit(..., common_shape=True)``.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = cs.fit([1, 3, 10, 16], "normal", by=list("AABB"), common_shape=True)
    >>> round(lots["A"]["mean"].estimate, 3), round(lots["A"]["sd"].estimate ** 2, 3)
    (2.0, 10.0)
    """

    regression: RegressionFit
    """All the groups, with a coefficient for each."""
    row: Array
    """This group's row of the design."""
    sample: Sample
    """This group's rows."""

    _kind = Quantity

    @property
    def family(self) -> Distribution:
        """The family that was fitted."""
        return self.regression.family

    @cached_property
    def _place(self) -> Place:
        return self.regression.at(self.row)._place._replace(sample=self.sample)

    @property
    def _answers(self) -> Answers:
        return self.regression._answers

    @property
    def _remarks(self) -> tuple[str, ...]:
        return (f"All the groups are assumed to have one {self.family.scale}.",)

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.family.parameters

    def _parameter(self, name: str) -> Quantity:
        place = self._place
        if name == self.family.scale:
            return replace(self.regression[name], remarks=self._remarks, call=FAMILY_PARAMETER)
        transform = self.family.location_transform(place.shift.item(), place.spread.item())
        question = questions.Location(place.c, np.zeros(1))
        found = self._quantity(
            FAMILY_PARAMETER, self._answers.curve(question), transform, (), (), question
        )
        return replace(found, name=name)

    def headline(self) -> list[Quantity]:
        return [*super().headline(), self.quantile(0.1), self.quantile(0.5), self.future()]

    def _of_all_groups(self, *_: Any, **__: Any) -> NoReturn:
        """This is not offered for one of several groups that share a shape."""
        raise NotOfferedError("With a common shape, running units are not forecast group by group.")

    next_failure = failures_by = _of_all_groups

    @property
    def alternatives(self) -> tuple[str, ...]:
        return self.regression.alternatives

    def using(self, method: str) -> Self:
        return replace(self, regression=self.regression.using(method))

    @property
    def aic(self) -> float:
        """Akaike's information criterion, of all the groups together."""
        return float(self.regression.aic)

    def check(self) -> Check:
        return self.regression.check()

    @property
    def title(self) -> str:
        return f"{self.family.name.capitalize()} fit with a common {self.family.scale}"

    @property
    def description(self) -> str:
        return self.sample.counted()

    def facts(self) -> dict[str, Any]:
        design = self.regression.design
        kind = design.rounded.design if design.rounded else design
        return facts(self.sample, kind)


def common_shape_fits(
    sample: Sample, groups: Sequence[Array], dist: Any, **options: Any
) -> list[CommonShapeFit]:
    """A fit for each of `groups`, which hold rows. `options` are the other keywords of `fit`."""
    if isinstance(dist, str) and (
        dist.lower() not in LOCATION_SCALE or dist.lower() == "exponential"
    ):
        raise DataError(
            f"A common shape needs a location-scale family with a free shape, and dist={dist!r} "
            "is none."
        )
    if options.keys() & {"mode", "batch", "defective"} or options.get("fixed"):
        raise DataError("A common shape cannot go with fixed=, mode=, batch= or defective=.")
    design = np.zeros((len(sample.lower), len(groups)))
    for column, rows in zip(design.T, groups, strict=True):
        column[rows] = 1.0
    plain = sample.take(slice(None))
    found = regress(plain, design, dist, **options)
    return [CommonShapeFit(found, design[rows[0]], plain.take(rows)) for rows in groups]
