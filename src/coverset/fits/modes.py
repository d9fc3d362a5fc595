"""Competing failure modes: a unit fails of whichever comes first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, Self

import numpy as np

from coverset.core.fit import Check, Fit
from coverset.core.guarantee import Guarantee, weakest
from coverset.core.quantity import Quantity, combined
from coverset.data.censoring_estimate import plan_of
from coverset.data.design import Design, described, facts
from coverset.data.sample import Sample
from coverset.errors import DataError, NotOfferedError
from coverset.files.source import cell_text
from coverset.fits.ageing import Laws
from coverset.fits.derived_law import DerivedLaw
from coverset.fits.sample import SampleFit
from coverset.laws.fitted import FirstFailure
from coverset.models.lifetimes.competing import Competing
from coverset.models.lifetimes.simulate import sample_of
from coverset.numerics.arrays import Array


def _product(*shares: Array) -> Array:
    return np.prod(np.broadcast_arrays(*shares), axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class ModesFit(DerivedLaw, Fit):
    """Units with independent, competing failure modes. Make it with ``fit(..., mode=labels)``.

    Its quantities are those of the whole unit, and are approximate. Index it by ``"wear: shape"``
    for a parameter of the mode ``"wear"``.

    Attributes
    ----------
    modes
        The fit of each mode by its label, with the other modes' failures as suspensions.

    Examples
    --------
    >>> import coverset as cs
    >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
    >>> round(unit.modes["gear"]["mean"].estimate), round(unit.mean().estimate)
    (200, 50)
    """

    modes: Mapping[Any, SampleFit]
    sample: Sample
    """Every unit, as failed if one of `modes` ended its life."""
    design: Design
    causes: Array
    """The label of each row's mode, or None."""
    _refit: Callable[..., "ModesFit"]
    """From a sample, its design and its causes to the fit of all the modes."""

    def without(self, *labels: Any) -> "ModesFit":
        """The unit with some modes designed out.

        It assumes that the change brings no new mode, and leaves the others as they are.

        Parameters
        ----------
        *labels
            The modes to leave out.

        Returns
        -------
        ModesFit
            It shares its parameters with this fit, so a ratio of their quantities is the gain.

        Raises
        ------
        DataError
            If there is no such mode, or none is left.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.without("seal").mean().estimate)
        200
        """
        for label in labels:
            if label not in self.modes:
                raise DataError(f"There is no mode {label!r}. This fit has: {list(self.modes)}.")
        kept = {label: one for label, one in self.modes.items() if label not in labels}
        if not kept:
            raise DataError("With every mode designed out the unit never fails: keep one.")
        sample = with_failures(self.sample, np.array([cause in kept for cause in self.causes]))
        design = Design("random") if labels else self.design
        return replace(self, modes=kept, sample=sample, design=design)

    @property
    def _only(self) -> SampleFit | None:
        return next(iter(self.modes.values())) if len(self.modes) == 1 else None

    @property
    def _laws(self) -> tuple[Laws, list[Any]]:
        each = self.modes.values()
        terms = [term for one in each for term in one._terms]
        return partial(FirstFailure, [one.family for one in each]), terms

    @property
    def _positive(self) -> bool:
        return any(one.family.log for one in self.modes.values())

    def quantile(self, p: Any) -> Quantity:
        return self._only.quantile(p) if self._only else super().quantile(p)

    def survival(self, t: Any, *, given: Any = None) -> Quantity:
        if self._only:
            return self._only.survival(t, given=given)
        each = [one.survival(t, given=given) for one in self.modes.values()]
        return replace(combined(_product, each, each[0].name, (0.0, 1.0)), call=each[0].call)

    def mean(self, *, given: Any = None) -> Quantity:
        return self._only.mean(given=given) if self._only else super().mean(given=given)

    def future(self, of: int = 1, order: int = 1) -> Quantity:
        return self._only.future(of, order) if self._only else super().future(of, order)

    @property
    def aic(self) -> float:
        """Akaike's information criterion: the sum of the modes' own."""
        return float(sum(one.aic for one in self.modes.values()))

    def _for_each_mode(self, *_: Any, **__: Any) -> NoReturn:
        """This is not offered for the whole unit."""
        raise NotOfferedError(
            "With failure modes, forecast the running units from each mode's fit."
        )

    next_failure = failures_by = _for_each_mode

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(
            f"{cell_text(label)}: {name}" for label, one in self.modes.items() for name in one
        )

    def _parameter(self, name: str) -> Quantity:
        each = [one[own] for one in self.modes.values() for own in one]
        return each[self.parameters.index(name)].named(name)

    def headline(self) -> list[Quantity]:
        return [*map(self._parameter, self.parameters), self.quantile(0.1), self.quantile(0.5)]

    @property
    def alternatives(self) -> tuple[str, ...]:
        return next(iter(self.modes.values())).alternatives

    def using(self, method: str) -> Self:
        modes = {label: one.using(method) for label, one in self.modes.items()}
        return replace(self, modes=modes, _refit=partial(self._refit, method=method))

    def check(self) -> Check:
        """Test each mode's family, and give the least p-value times the number of modes.

        That the modes are independent cannot be tested from such data.

        Returns
        -------
        Check
            With the statistic of the mode that fits worst.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> unit.check().pvalue > 0.05
        True
        """
        each = {label: one.check() for label, one in self.modes.items()}
        label, worst = min(each.items(), key=lambda item: item[1].pvalue)
        return replace(
            worst,
            pvalue=min(len(each) * worst.pvalue, 1.0),
            method=f"{worst.method}, of the mode {label} and allowing for {len(each)} modes",
            guarantee=weakest([Guarantee.CONSERVATIVE, *(one.guarantee for one in each.values())]),
        )

    def replicate(self, rng: np.random.Generator) -> "ModesFit":
        models = [one.model for one in self.modes.values()]
        if not all(model.attained[0] for model in models):
            raise DataError("A mode has too few failures for an estimate to draw new data from.")
        with np.errstate(all="ignore"):
            plan = plan_of(self.sample, self.design)
            rows, cause = Competing(models, self.sample, self.design).units({}, 1, rng, plan)
        sample = sample_of(rows, any(model.problem.family.log for model in models))
        causes = np.full(len(sample.lower), None)
        causes[: cause.size] = [list(self.modes)[number] for number in cause[0]]
        # A new row no longer knows the end that was planned for its unit alone.
        own_ends = self.design.end is not None and self.design.end.size > 1
        design = Design("random") if own_ends else self.design
        return self._refit(sample, design, causes, labels=list(self.modes))

    @property
    def title(self) -> str:
        names = dict.fromkeys(one.title.removesuffix(" fit") for one in self.modes.values())
        return f"{' and '.join(names).capitalize()} fit of competing failure modes"

    @property
    def description(self) -> str:
        counts = (
            f"{cell_text(label)} {one.facts()['failed']:,}" for label, one in self.modes.items()
        )
        return f"{described(self.sample, self.design)}; failures by mode: {', '.join(counts)}"

    def facts(self) -> dict[str, Any]:
        return facts(self.sample, self.design) | {"modes": len(self.modes)}


def with_failures(sample: Sample, own: Array) -> Sample:
    """`sample` with every row that is not marked as its `own` taken as a suspension."""
    return Sample(sample.lower, np.where(own, sample.upper, np.inf), sample.repeats).take(
        slice(None)
    )
