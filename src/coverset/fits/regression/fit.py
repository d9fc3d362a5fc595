"""The fit of a regression."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core import arguments, questions
from coverset.core.curve import Solution
from coverset.core.fit import Check
from coverset.core.guarantee import Guarantee, weakest
from coverset.core.interval import Interval
from coverset.core.joint import Joint
from coverset.core.quantity import Quantity
from coverset.data.design import described, facts
from coverset.errors import DataError
from coverset.fits.base import ModelFit
from coverset.fits.regression.solving import Solving
from coverset.fits.regression.terms import Terms
from coverset.fits.regression.verbs import RegressionVerbs
from coverset.models.lifetimes import rounding
from coverset.models.lifetimes.simulate import redrawn
from coverset.models.location_scale.model import LocationScaleModel
from coverset.models.regression.linear import LinearModel
from coverset.models.regression.saturated import NO_FREEDOM, Saturated
from coverset.numerics.arrays import Array

if TYPE_CHECKING:
    from coverset.fits.posteriors import RegressionPosterior

METHODS = (*LocationScaleModel.methods, "estimator")


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(RegressionVerbs[Quantity], Solving, ModelFit):
    """A fitted regression. Make it with `coverset.regress`.

    Index it with a term's name or a column's number for a coefficient. In a family on the log
    scale, coefficients are on that scale.

    Examples
    --------
    >>> import coverset as cs
    >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
    >>> round(line["x"].estimate, 3)
    2.2
    """

    model: LocationScaleModel
    linear: LinearModel
    terms: Terms
    _model_class: type[LocationScaleModel]

    @classmethod
    def _of(
        cls, kind: type[LocationScaleModel], linear: LinearModel, terms: Terms, method: str
    ) -> Self:
        arguments.choice(method, METHODS, "method")
        if linear.saturated:
            model: LocationScaleModel = Saturated(linear.problem)
        else:
            data = linear.sample, linear.design, linear.get_problem
            if read := rounding.read_for(method, *data, lambda problem: kind(problem).maximum):
                linear = replace(linear, sample=read[0], design=read[1])
            model = kind.of_regression(linear, method)
        if method not in model.methods:
            raise DataError(
                "method='estimator' is for complete exponential data with one coefficient, as in "
                "'y ~ 0 + x'. Leave method= out for this model."
            )
        return cls(model, method, linear, terms, kind)

    @property
    def _remarks(self) -> tuple[str, ...]:
        return self.terms.notes + (self.design.notes if self.method == "auto" else ())

    def band(
        self,
        rows: Any = None,
        /,
        level: float = 0.95,
        *,
        quantile: float | None = None,
        **covariates: Any,
    ) -> Interval:
        """Intervals at many points that all hold together, with confidence `level`.

        They bound the fitted line: the mean of a normal model, or the scale of a Weibull. Where the
        model has no band of its own, they follow from Bonferroni's inequality.

        Parameters
        ----------
        rows
            The points, as in `at`. By default they are the data's own.
        level
            The confidence, strictly between 0 and 1.
        quantile
            Bound this quantile in place of the line.
        **covariates
            Or each covariate by name.

        Returns
        -------
        Interval
            Its ends are arrays, with an element for each point.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> band, alone = line.band(x=[0, 3]), line.at(x=[0, 3]).mean().interval()
        >>> bool((band.low < alone.low).all())
        True
        """
        if isinstance(rows, float) and 0 < rows < 1 and len(self.terms.names) > 1:
            rows, level = None, rows
        if rows is None and not covariates:
            rows = self.terms.covariates
        at, level, w, name = self.at(rows, **covariates), arguments.probability(level), 0.0, "band"
        if quantile is not None:
            quantile = arguments.probability(quantile, "quantile")
            w, name = float(self.family.law.ppf(quantile)), f"band of quantile({quantile:.15g})"
        c, point = np.unique(at._place.c, axis=0, return_inverse=True)
        found = self._band(c, w, level)
        return at._interval(found._replace(pieces=found.pieces[point]), level).named(name)

    def _band(self, c: Array, w: float, level: float) -> Solution:
        engine = None if self.method in ("wald", "likelihood") else self.model.engine
        if found := engine and engine.band(c, w, level):
            return found
        curve = self._answers.curve(questions.Quantile(c, np.full(len(c), w)))
        found = curve.solve((1 - level) / len(c), "both")
        return found._replace(
            notes=curve.notes + found.notes,
            method=f"Bonferroni over {len(c):,} points; {found.method or curve.method}",
            guarantee=weakest([found.guarantee or curve.guarantee, Guarantee.CONSERVATIVE]),
        )

    def joint(self, method: str = "auto") -> Joint:
        """The coefficients and the spread together.

        Parameters
        ----------
        method
            ``"auto"`` for the region with the strongest guarantee, ``"box"`` for one from
            independent pivots, ``"wald"`` for the large-sample ellipsoid, or ``"bonferroni"`` for
            the rectangle of the parameters' own intervals.

        Returns
        -------
        Joint
            It gives a `region` at any level, and the plausibility of any point.

        Raises
        ------
        DataError
            If a coefficient is not estimable, if no degree of freedom is left, or if the model has
            no region of that kind.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> line.joint().parameters
        ('Intercept', 'x', 'sd')
        """
        if self.linear.saturated:
            raise DataError(NO_FREEDOM)
        return super().joint(method)

    def check(self) -> Check:
        """Test that the residuals follow the family, and that the cells share one spread.

        One p-value covers both. A guarantee holds only if the model does.

        Returns
        -------
        Check
            The statistic and its p-value.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> 0 < line.check().pvalue <= 1
        True
        """
        return self.model.checked()

    def posterior(self, prior: Any = None) -> "RegressionPosterior":
        """The posterior of the coefficients and the spread, with the verbs of this fit.

        A parameter that is left out gets the invariant prior: it is flat in a location, and in the
        log of a scale or a shape.

        Parameters
        ----------
        prior
            A mapping from the names of parameters to continuous SciPy laws, which are taken as
            independent.

        Returns
        -------
        RegressionPosterior
            Its sets hold their level of posterior probability, which is not coverage.

        Raises
        ------
        DataError
            If the prior names no free parameter, or if the posterior is improper.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> round(line.posterior().at(x=4).mean().estimate, 3)
        9.5
        """
        from coverset.fits.posteriors import RegressionPosterior

        return RegressionPosterior._of(self, self, prior)

    def using(self, method: str) -> Self:
        return self._of(self._model_class, self.linear, self.terms, method)

    def replicate(self, rng: np.random.Generator) -> Self:
        linear = self.linear
        sample, design, old = redrawn(linear.problem, self.model.maximum, rng)
        known = linear.fixed, linear.known_scale
        new = LinearModel.of(self.family, sample, design, linear.matrix[old], *known, linear.seed)
        return self._of(self._model_class, new, self.terms.take(old), self.method)

    @property
    def title(self) -> str:
        name, formula = self.family.name, self.terms.formula
        return f"{name[0].upper()}{name[1:]} regression{f' of {formula}' if formula else ''}"

    @property
    def description(self) -> str:
        line = described(self.sample, self.design)
        design = self.design.rounded.design if self.design.rounded else self.design
        if design.kind != "type2":
            return line
        counted, _, *rest = line.split("; ")
        source = "declared" if design.declared else "inferred"
        return "; ".join([counted, f"cells stopped at failures of their own ({source})", *rest])

    def facts(self) -> dict[str, Any]:
        return facts(self.sample, self.design)
