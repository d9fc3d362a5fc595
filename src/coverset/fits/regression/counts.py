"""The fit of a binomial or a Poisson regression."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core import arguments
from coverset.core.fit import Check
from coverset.core.interval import Call, Printable
from coverset.core.quantity import Quantity
from coverset.core.support import Support
from coverset.core.transform import EXP
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.fits.base import ModelFit
from coverset.fits.regression.coefficients import CoefficientVerbs
from coverset.fits.regression.solving import Solving
from coverset.fits.regression.terms import Points, Terms
from coverset.laws.family import LocationScale
from coverset.laws.standard import Normal
from coverset.models.counts.responses import LINKS, Poisson, Response
from coverset.models.regression.counts import CountRegression
from coverset.models.regression.linear import LinearModel
from coverset.models.regression.new_count import NewCount
from coverset.numerics.arrays import Array

if TYPE_CHECKING:
    from coverset.fits.user_posterior import UserPosterior

COUNTS = ("binomial", "poisson")
#: The design of a count regression is held as that of a line with no spread to estimate.
LINE = LocationScale("link", "link", None, law=Normal())


class CountsAt(Printable):
    """The law of a count at one point or many. Make it with ``at``.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = {"hot": [0, 1], "events": [4, 12]}
    >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
    >>> rates.at(hot=[0, 1]).shape
    (2,)
    """

    def __init__(self, fit: "CountRegressionFit", points: Points) -> None:
        self._fit, self._points = fit, points

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the points, which is () for one."""
        return self._points.shape

    def mean(self) -> Quantity:
        """The probability of an event in one trial, or the rate for one unit of exposure.

        Returns
        -------
        Quantity
            With an element for each point.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> round(rates.at(hot=1).mean().estimate, 6)
        6.0
        """
        call, link = Call("mean"), self._fit.model.response.inverse_link
        return replace(self._fit._combination(call.name, self._points, link), call=call)

    def future(self, of: int = 1, *, exposure: float = 1.0) -> Quantity:
        """A new count: the events in `of` trials, or in `of` periods of `exposure` each.

        Parameters
        ----------
        of
            The number of new trials or periods.
        exposure
            In a Poisson regression, that of one period.

        Returns
        -------
        Quantity
            Its prediction interval has whole numbers as its ends.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> rates.at(hot=1).future().estimate
        6.0
        """
        fit, of, each = (
            self._fit,
            arguments.whole(of, "of"),
            arguments.numbers(exposure, "exposure"),
        )
        if each.ndim or each <= 0 or (each != 1 and fit.model.response.bounded):
            raise DataError("exposure= is one positive number, and only for a Poisson regression.")
        offset, c = fit._standardised("The law at this point", self._points.rows)
        size = of * float(each)
        call = Call("new count", size)
        curve = fit._answers.curve(NewCount(c, offset, size))
        return Quantity(call.name, curve, shape=self.shape, remarks=self._points.notes, call=call)

    def headline(self) -> list[Quantity]:
        """The main quantity at these points.

        Returns
        -------
        list of Quantity
            The probability or the rate.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> [quantity.name for quantity in rates.at(hot=1).headline()]
        ['rate']
        """
        return [self.mean().named("probability" if self._fit.model.response.bounded else "rate")]

    def __getattr__(self, name: str) -> Any:
        if name in ("quantile", "survival", "hazard", "tolerance", "all_of"):
            raise DataError(f"A regression of counts has no {name}: ask for its mean or future.")
        raise AttributeError(name)

    def __repr__(self) -> str:
        return (
            f"The law of the count at {f'{prod(self.shape)} points' if self.shape else 'one point'}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class CountRegressionFit(CoefficientVerbs[Quantity], Solving, ModelFit):
    """A binomial or a Poisson regression. Make it with `coverset.regress`.

    Index it with a term's name for a coefficient, which is on the scale of the link.

    Examples
    --------
    >>> import coverset as cs
    >>> lots = {"hot": [0, 1], "events": [4, 12]}
    >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
    >>> round(np.exp(rates["hot"]).estimate, 6)
    3.0
    """

    model: CountRegression
    linear: LinearModel
    terms: Terms
    link: str

    def at(self, rows: Any = None, /, **covariates: Any) -> CountsAt:
        """The law at one point or many. Intervals hold at each point by itself.

        Parameters
        ----------
        rows
            A frame or a dict of covariates. For a fit from arrays, a row of X or a matrix of rows.
        **covariates
            Or each covariate by name, as in ``at(dose=2)``.

        Returns
        -------
        CountsAt
            Ask it for ``mean`` or ``future``.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> round(rates.at(hot=0).mean().estimate, 6)
        2.0
        """
        return CountsAt(self, self.terms.rows(rows, covariates))

    def ratio(self, point: Any, other: Any) -> Quantity:
        """The rate at `point` over that at `other`; or the odds, or under cloglog the hazard.

        Parameters
        ----------
        point, other
            Each a dict of covariates, a frame, or for a fit from arrays a row of X.

        Returns
        -------
        Quantity
            With an element for each pair of points.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> round(rates.ratio({"hot": 1}, {"hot": 0}).estimate, 6)
        3.0
        """
        if self.link == "probit":
            raise DataError("A probit has no constant ratio: divide two of at(...).mean().")
        return self._combination("ratio", self._difference(point, other), EXP)

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Among fits to the same data, the least is the best."""
        return 2 * (self.linear.rank - self.model.log_likelihood)

    def check(self) -> Check:
        return self.model.check()

    def posterior(self, prior: Any = None) -> "UserPosterior":
        """The posterior of the coefficients. One that is left out of `prior` has a flat prior.

        Parameters
        ----------
        prior
            A mapping from the names of coefficients to SciPy laws.

        Returns
        -------
        UserPosterior
            Index it by name for each marginal.

        Examples
        --------
        >>> import coverset as cs
        >>> lots = {"hot": [0, 1], "events": [4, 12]}
        >>> rates = cs.regress("events ~ hot", lots, "poisson", exposure=2)
        >>> rates.posterior()["hot"].interval().low > 0
        True
        """
        from coverset.engines.posterior.own_model import posterior_of
        from coverset.fits.user_posterior import UserPosterior

        names, chart, model = self._free, self._chart(self.model), self.model
        start = chart.values(model.free.theta * model.regular)[0]
        supports = [Support()] * len(names)
        found = posterior_of(names, supports, self._at_values, prior, start, model.seed)
        return UserPosterior._of(self, found)

    def _at_values(self, values: Array) -> Array:
        return self.model.likelihood.at(self._chart(self.model).working(values))[:, 0]

    def replicate(self, rng: np.random.Generator) -> Self:
        model, linear = self.model, self.linear
        if not model.regular:
            raise DataError("These counts give no finite estimate to draw new data from.")
        y = model.redrawn(rng)
        new = _model(model.response, y, model.size, linear.matrix, linear.fixed, linear.seed)
        return replace(self, model=new, linear=new.linear)

    @property
    def title(self) -> str:
        name = "Poisson" if self.link == "log" else f"Binomial {self.link}"
        return f"{name} regression{f' of {self.terms.formula}' if self.terms.formula else ''}"

    @property
    def description(self) -> str:
        events, size, rows = self.model.y.sum(), self.model.size.sum(), len(self.model.y)
        among = f"an exposure of {size:.15g}" if self.link == "log" else f"{size:,.0f} trials"
        return f"{events:,.0f} events in {among}, on {rows:,} rows"

    def facts(self) -> dict[str, Any]:
        size = float(self.model.size.sum())
        among = {"exposure": size} if self.link == "log" else {"n": int(size)}
        return {"k": int(self.model.y.sum()), **among, "rows": len(self.model.y)}


def _model(
    response: Response, y: Array, size: Array, matrix: Array, fixed: Mapping[int, float], seed: int
) -> CountRegression:
    """The search starts from the line through the η of all the counts together."""
    level = np.full(len(y), response.empirical(y.sum(), size.sum()))
    data = Sample(level, level), Design("complete")
    return CountRegression(response, LinearModel.of(LINE, *data, matrix, fixed, 1.0, seed), y, size)


def count_regression(
    dist: str,
    counts: Any,
    matrix: Array,
    terms: Terms,
    fixed: Mapping[int, float],
    given: Mapping[str, Any],
) -> CountRegressionFit:
    """`given` holds the other keywords of `regress`, with columns in place of their names."""
    binomial = dist == "binomial"
    own, other = ("trials", "exposure") if binomial else ("exposure", "trials")
    if given[other] is not None or not (binomial or given["link"] in (None, "log")):
        raise DataError(f"A {dist} regression takes {own}=, and only a binomial one takes link=.")
    link = arguments.choice(given["link"] or "logit", tuple(LINKS), "link") if binomial else "log"
    y = arguments.counts(counts, "The count")
    size = (arguments.counts if binomial else arguments.numbers)(
        1 if given[own] is None else given[own], own
    )
    if y.shape != (len(matrix),) or size.shape not in ((), y.shape):
        raise DataError(f"The lengths differ: the counts, {own} and the covariates must match.")
    size = np.broadcast_to(size, y.shape).astype(float)
    arguments.refuse(size <= 0, size, own, "it must be positive. Remove a row that has none.")
    if binomial:
        arguments.refuse(y > size, y, "The count", "it exceeds its trials=, which by default is 1.")
    method = arguments.choice(given["method"], CountRegression.methods, "method")
    response = LINKS[link] if binomial else Poisson()
    model = _model(response, y.astype(float), size, matrix, fixed, arguments.seed(given["rng"]))
    return CountRegressionFit(model, method, model.linear, terms, link)
