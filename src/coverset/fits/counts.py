"""`binomial` and `poisson`: one count, or an array of them."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from coverset.core import arguments
from coverset.core.curve import Curve
from coverset.core.experiment import Experiment
from coverset.core.fit import Fit
from coverset.core.interval import FAMILY_PARAMETER, Call, shown
from coverset.core.quantity import Quantity
from coverset.core.transform import Transform
from coverset.errors import DataError, NotOfferedError
from coverset.fits.base import call_with
from coverset.fits.origins import Direct
from coverset.models.counts.central import (
    LARGEST,
    FutureEvents,
    FutureSuccesses,
    Proportion,
    Signal,
)
from coverset.models.counts.experiment import Arrivals, Trials
from coverset.numerics.arrays import Array

if TYPE_CHECKING:
    from coverset.fits.posteriors import CountPosterior

METHODS = ("auto", "central", "blaker", "unified")


@dataclass(frozen=True, eq=False, repr=False)
class CountFit(Fit):
    """What the two fits of counts share. Their arrays are read-only and have one shape."""

    method: str
    k: Array

    @property
    def _default(self) -> str:
        return "central"

    @property
    def alternatives(self) -> tuple[str, ...]:
        return tuple(name for name in METHODS if name not in ("auto", self.method))

    def using(self, method: str) -> Self:
        arguments.choice(method, METHODS, "method")
        return replace(self, method=self._default if method == "auto" else method)

    @abstractmethod
    def _curve(self, at: slice) -> Curve:
        """That of the parameter, for some of the counts."""

    @abstractmethod
    def _experiment(self, index: int) -> Experiment:
        """One of the counts."""

    def _element(self, index: int) -> tuple[Curve, Experiment]:
        return self._curve(slice(index, index + 1)), self._experiment(index)

    def _quantity(self, name: str, transform: Transform) -> Quantity:
        curve, origin = self._curve(slice(None)), Direct(self._element, self.k)
        return Quantity(name, curve, transform, self.k.shape, (), FAMILY_PARAMETER, origin)

    def check(self) -> NoReturn:
        """Refuse: each count has a parameter of its own, so no count can speak against the law."""
        raise NotOfferedError(
            "One count cannot test its own law, so a fit of counts has no check()."
        )

    def _plain(self, **arrays: Array) -> dict[str, Any]:
        return {name: array.tolist() for name, array in arrays.items()}


@dataclass(frozen=True, eq=False, repr=False)
class BinomialFit(CountFit):
    """`k` successes in `n` trials. Make it with `coverset.binomial`.

    Examples
    --------
    >>> import coverset as cs
    >>> cs.binomial(3, 10)["p"].estimate
    0.3
    """

    n: Array

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("p",)

    def _parameter(self, name: str) -> Quantity:
        return self._quantity(name, Transform())

    def _curve(self, at: slice) -> Curve:
        central = Proportion(self.k.ravel()[at], self.n.ravel()[at])
        if self.method == "central":
            return central
        from coverset.models.counts.ordered import binomial_sets

        return binomial_sets(self.method, central)

    def _experiment(self, index: int) -> Experiment:
        return Trials(self.k.item(index), self.n.item(index))

    def future(self, of: int = 1) -> Quantity:
        """The number of successes in `of` new trials. Its intervals are conservative.

        Given the total of the old and new successes, the new count is hypergeometric whatever p is.

        Parameters
        ----------
        of
            The number of new trials, which have the same p.

        Returns
        -------
        Quantity
            A future count, with an element for each count in the fit.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.binomial(0, 10).future(of=5).interval().low
        0.0
        """
        call, trials = self._ahead(of)
        curve = FutureSuccesses(self.k.ravel(), self.n.ravel(), int(trials))
        return Quantity(call.name, curve, shape=self.k.shape, call=call)

    def _ahead(self, of: int = 1) -> tuple[Call, Array]:
        of = arguments.whole(of, "of")
        return Call("future", of=of), np.array(float(of))

    def posterior(self, prior: Any = None) -> "CountPosterior":
        """The posterior of p. It is a beta law under a beta prior.

        Parameters
        ----------
        prior
            A continuous SciPy law, or a mapping from the parameter's name to one. The default is
            Jeffreys' prior.

        Returns
        -------
        CountPosterior
            Its sets hold their level of posterior probability, which is not coverage.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> round(cs.binomial(5, 10).posterior(stats.beta(1, 1))["p"].estimate, 3)
        0.5
        """
        from coverset.fits.posteriors import CountPosterior
        from coverset.models.counts.posterior import Successes

        return CountPosterior._of(self, Successes, (self.k, self.n, 0.0), self._ahead, prior)

    def replicate(self, rng: np.random.Generator) -> "BinomialFit":
        k = rng.binomial(self.n.astype(np.int64), self.k / self.n)
        return binomial(k, self.n, method=self.method)

    @property
    def title(self) -> str:
        return "Binomial fit"

    @property
    def description(self) -> str:
        return f"{shown(self.k, 15)} of {shown(self.n, 15)}"

    def facts(self) -> dict[str, Any]:
        return self._plain(k=self.k.astype(np.int64), n=self.n.astype(np.int64))


@dataclass(frozen=True, eq=False, repr=False)
class PoissonFit(CountFit):
    """`k` events with mean ``rate * exposure + background``. Make it with `coverset.poisson`.

    Examples
    --------
    >>> import coverset as cs
    >>> cs.poisson(6, 4)["rate"].estimate
    1.5
    """

    exposure: Array
    background: Array

    @property
    def _default(self) -> str:
        return "unified" if self.background.any() else "central"

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("rate",)

    def _parameter(self, name: str) -> Quantity:
        return self._quantity(name, Transform(stretch=1 / self.exposure.reshape(-1, 1)))

    def _curve(self, at: slice) -> Curve:
        signal = Signal(self.k.ravel()[at], self.background.ravel()[at], self.method == "unified")
        if self.method == "central":
            return signal
        from coverset.models.counts.ordered import poisson_sets

        return poisson_sets(self.method, signal)

    def _experiment(self, index: int) -> Experiment:
        return Arrivals(self.k.item(index), self.background.item(index))

    def future(self, exposure: Any = 1.0, *, of: int = 1) -> Quantity:
        """The count in `of` new periods of `exposure` each. Its intervals are conservative.

        The count includes any background, which is taken to grow with the exposure.

        Parameters
        ----------
        exposure
            The time or amount in each new period. An array broadcasts against the counts.
        of
            The number of periods.

        Returns
        -------
        Quantity
            A future count. Given the total of both counts it is binomial, whatever the rate is.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.poisson(0, 100).future(50).interval().low
        0.0
        """
        call, new = self._ahead(exposure, of=of)
        curve = FutureEvents(
            np.broadcast_to(self.k, new.shape).ravel(), (new / self.exposure).ravel()
        )
        return Quantity(call.name, curve, shape=new.shape, call=call)

    def _ahead(self, exposure: Any = 1.0, *, of: int = 1) -> tuple[Call, Array]:
        further = _positive(exposure, "exposure") * arguments.whole(of, "of")
        return call_with("future", further), _together(
            k=self.k, observed=self.exposure, exposure=further
        )[2]

    def posterior(self, prior: Any = None) -> "CountPosterior":
        """The posterior of the rate. With no background, it is a gamma law under a gamma prior.

        Parameters
        ----------
        prior
            A continuous SciPy law, or a mapping from the parameter's name to one. The default is
            Jeffreys' prior.

        Returns
        -------
        CountPosterior
            Its sets hold their level of posterior probability, which is not coverage.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> round(cs.poisson(0).posterior(stats.expon())["rate"].estimate, 4)  # log(2) / 2
        0.3466
        """
        from coverset.fits.posteriors import CountPosterior
        from coverset.models.counts.posterior import Events

        columns = self.k, self.exposure, self.background
        return CountPosterior._of(self, Events, columns, self._ahead, prior)

    def replicate(self, rng: np.random.Generator) -> "PoissonFit":
        k = rng.poisson(np.maximum(self.k, self.background))
        return poisson(k, self.exposure, background=self.background, method=self.method)

    @property
    def title(self) -> str:
        return "Poisson fit"

    @property
    def description(self) -> str:
        over = f", over a background of {shown(self.background)}" if self.background.any() else ""
        return f"{shown(self.k, 15)} counted in an exposure of {shown(self.exposure, 15)}{over}"

    def facts(self) -> dict[str, Any]:
        k = self.k.astype(np.int64)
        return self._plain(k=k, exposure=self.exposure, background=self.background)


def binomial(k: Any, n: Any, *, method: str = "auto") -> BinomialFit:
    """Bound the probability ``"p"`` from `k` successes in `n` independent trials.

    Every method is conservative: coverage is at least the level for every n and p.

    Parameters
    ----------
    k, n
        Whole numbers, or arrays of them that broadcast. Each element has its own p.
    method
        ``"central"`` (Clopper–Pearson, the default) holds each tail to half of α. ``"blaker"``
        and ``"unified"`` (likelihood ordering) hold only their sum, are shorter and can have gaps.

    Returns
    -------
    BinomialFit
        Index it by ``"p"``, or ask for a ``future`` count or the ``posterior``.

    Raises
    ------
    DataError
        If a count is not a whole number from 0 to n, or if the shapes do not broadcast.

    Examples
    --------
    >>> low, high = binomial(3, 10, method="blaker")["p"].interval()
    >>> round(low, 4), round(high, 4)
    (0.0873, 0.6194)
    """
    trials = _count(n, "n")
    arguments.refuse(trials == 0, trials, "n", "there must be at least one trial.")
    successes, trials = _together(k=_count(k, "k"), n=trials)
    arguments.refuse(successes > trials, successes, "k", "successes cannot exceed the trials, n.")
    return BinomialFit(method, successes, trials).using(method)


def poisson(k: Any, exposure: Any = 1, *, background: Any = 0, method: str = "auto") -> PoissonFit:
    """Bound the ``"rate"`` of a Poisson count with the mean ``rate * exposure + background``.

    Every method is conservative: coverage is at least the level for every rate.

    Parameters
    ----------
    k, exposure, background
        The count; the time or amount observed; and the known expected count from other causes.
        Arrays broadcast, and each element has its own rate.
    method
        ``"central"`` (Garwood), ``"blaker"`` or ``"unified"`` (Feldman and Cousins). The default
        is central, or unified where there is a background, since that set is never empty.

    Returns
    -------
    PoissonFit
        Index it by ``"rate"``, or ask for a ``future`` count or the ``posterior``.

    Raises
    ------
    DataError
        If a count is not a whole number from 0 up, or if an exposure is not positive.

    Examples
    --------
    >>> low, high = poisson(6, background=3)["rate"].interval(0.90)
    >>> round(low, 3), round(high, 3)
    (0.152, 8.469)
    """
    expected = arguments.numbers(background, "background")
    bad = (expected < 0) | (expected > LARGEST)
    arguments.refuse(bad, expected, "background", f"give an expected count from 0 to {LARGEST:g}.")
    given = {"k": _count(k, "k"), "exposure": _positive(exposure, "exposure")}
    return PoissonFit(method, *_together(**given, background=expected)).using(method)


def _count(values: Any, name: str) -> Array:
    array = arguments.counts(values, name)
    arguments.refuse(array > LARGEST, array, name, f"a count can be at most {LARGEST:g}.")
    return array


def _positive(values: Any, name: str) -> Array:
    array = arguments.numbers(values, name)
    arguments.refuse(array <= 0, array, name, "give a positive number.")
    return array


def _together(**arrays: Array) -> list[Array]:
    """The arguments as read-only arrays of one shape."""
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise DataError(f"The lengths differ: {shapes}.") from None
    if 0 in shape:
        raise DataError("The counts are empty: give at least one.")
    return [np.broadcast_to(array, shape) for array in arrays.values()]
