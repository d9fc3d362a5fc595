"""Competing failure modes: a unit fails of whichever comes first."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, Self

import numpy as np
from scipy import special

from coverset.core import arguments
from coverset.core.derived import both_ends
from coverset.core.fit import Check, Fit
from coverset.core.guarantee import Guarantee, weakest
from coverset.core.interval import Call, Interval
from coverset.core.quantity import Quantity, combined, user_pieces
from coverset.data.censoring_estimate import plan_of
from coverset.data.design import Design, described, facts
from coverset.data.sample import Sample
from coverset.errors import DataError, NotOfferedError
from coverset.files.source import cell_text
from coverset.fits.base import call_with, checked_times
from coverset.fits.origins import normal_score
from coverset.fits.predictions import Predictions, future_call
from coverset.fits.sample import SampleFit
from coverset.laws.fitted import Least, Placed
from coverset.models.lifetimes.competing import Competing
from coverset.models.lifetimes.simulate import sample_of
from coverset.numerics.arrays import Array
from coverset.numerics.incomplete import beta_quantile


def _least(laws: Sequence[Placed], parameters: Sequence[Array]) -> Least:
    pairs = zip(laws, parameters[::2], parameters[1::2], strict=True)
    return Least([law.at(location, spread) for law, location, spread in pairs])


def _quantile(laws: Sequence[Placed], p: Array, *parameters: Array) -> Array:
    law = _least(laws, parameters)
    x = law.at_hazard(-np.log1p(-np.clip(p, 1e-300, 1 - 1e-16)))
    return np.exp(x) if law.log else x


def _mean(laws: Sequence[Placed], *parameters: Array) -> Array:
    return _least(laws, [one[..., None] for one in np.broadcast_arrays(*parameters)]).mean()


def _order_statistic(of: int, order: int, laws: Sequence[Placed], z: Array, *rest: Array) -> Array:
    """The `order`-th of `of` lives, when its normal score is `z`."""
    if order == 1:
        return _quantile(laws, -np.expm1(special.log_ndtr(-z) / of), *rest)
    return _quantile(laws, beta_quantile(order, of - order + 1, special.ndtr(z)), *rest)


def _product(*shares: Array) -> Array:
    return np.prod(np.broadcast_arrays(*shares), axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class ModesFit(Predictions, Fit):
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

    def _of_laws(self, call: Call, function: Callable[..., Array], *first: Any) -> Quantity:
        """A `function` of the modes' laws, of the terms `first`, and of each mode's parameters."""
        laws, parameters = zip(*(one._law for one in self.modes.values()), strict=True)
        span = (0.0 if any(law.family.log for law in laws) else -np.inf, np.inf)
        terms = [*first, *(one for pair in parameters for one in pair)]
        return replace(combined(partial(function, laws), terms, call.name, span), call=call)

    def quantile(self, p: Any) -> Quantity:
        """The life by which a share `p` of the units has failed of any mode.

        Parameters
        ----------
        p
            A share strictly between 0 and 1, or an array of them.

        Returns
        -------
        Quantity
            With an element for each `p`.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.quantile(0.5).estimate, 2)  # 50 log 2
        34.66
        """
        p = arguments.probabilities(p, "p")
        return (
            self._only.quantile(p)
            if self._only
            else self._of_laws(call_with("quantile", p), _quantile, p)
        )

    def survival(self, t: Any) -> Quantity:
        """The probability of outlasting `t` in every mode: the product of their reliabilities.

        Parameters
        ----------
        t
            A time, or an array of them.

        Returns
        -------
        Quantity
            With an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.survival(50).estimate, 4)  # 1 / e
        0.3679
        """
        if self._only:
            return self._only.survival(t)
        call = call_with("survival", checked_times(t, finite=False))
        each = [one.survival(t) for one in self.modes.values()]
        return replace(combined(_product, each, call.name, (0.0, 1.0)), call=call)

    def mean(self) -> Quantity:
        """The mean life of the whole unit.

        Returns
        -------
        Quantity
            It rests on each mode's law far beyond the data.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.mean().estimate, 2)
        50.0
        """
        return self._only.mean() if self._only else self._of_laws(Call("mean"), _mean)

    def future(self, of: int = 1, order: int = 1) -> Quantity:
        """The `order`-th shortest life among `of` new units; by default that of one.

        Parameters
        ----------
        of
            The number of new units.
        order
            The rank among them: 1 is the first to fail.

        Returns
        -------
        Quantity
            Its `interval` is a prediction interval.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.future(of=2).estimate, 2)  # 25 log 2
        17.33
        """
        of, order, call = future_call(of, order)
        if self._only:
            return self._only.future(of, order)
        found = self._of_laws(call, partial(_order_statistic, of, order), normal_score())
        return replace(found, formula=None)

    def _two_sided_tolerance(self, content: float, level: float) -> Interval:
        return self._pair(self.quantile((1 - content) / 2), self.quantile((1 + content) / 2), level)

    def _two_sided_all_of(self, of: int, level: float) -> Interval:
        return self._pair(self.future(of, 1), self.future(of, of), level)

    def _pair(self, low: Quantity, high: Quantity, level: float) -> Interval:
        pieces, notes, error, method, guarantee = both_ends(low.curve, high.curve, level)
        assert method is not None
        assert guarantee is not None
        ends = user_pieces(pieces, low.transform, ())
        return Interval(ends, level, guarantee, method, notes=notes, simulation_error=error)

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
