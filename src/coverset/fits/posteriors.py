"""The posteriors of fitted models: the same verbs, under another method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np

from coverset.core.chart import Chart
from coverset.core.fit import Check, Fit
from coverset.core.interval import FAMILY_PARAMETER, Call
from coverset.core.joint import Joint, Region
from coverset.core.quantity import Assessment
from coverset.engines.hpd.functions import UserFunction
from coverset.engines.posterior.engine import Bayes, proper
from coverset.engines.posterior.from_conditional import CONJUGATE
from coverset.engines.posterior.joint_law import JointLaw
from coverset.engines.posterior.priors import checked_priors, spelled
from coverset.engines.posterior.quadrature import Quadrature
from coverset.engines.posterior.quantity import PosteriorCurve, PosteriorQuantity
from coverset.engines.posterior.regions import ChartedContour
from coverset.engines.posterior.transformed import Image
from coverset.errors import DataError
from coverset.fits.base import ModelVerbs
from coverset.fits.life_verbs import SampleVerbs
from coverset.fits.refitted import Refitted
from coverset.fits.regression.terms import Terms
from coverset.fits.regression.verbs import RegressionVerbs
from coverset.fits.repairs import RepairVerbs
from coverset.models.counts.posterior import CountLaws
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.lifetimes.priors import regression_laws, sample_laws
from coverset.models.lifetimes.rounding import posterior_notes
from coverset.models.power_law.model import PowerLaw
from coverset.models.power_law.posterior import PowerLawLaws
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array, Numbers, finished


@dataclass(frozen=True, eq=False, repr=False)
class FitPosterior(Refitted, Fit):
    """The posterior of a `fit` under a `prior`. Its quantities also answer ``hpd``."""

    fit: Fit
    prior: str
    """The prior in words."""
    _given: Any = field(kw_only=True)
    """The ``prior=`` argument, which is needed to analyse new data in the same way."""

    @property
    def parameters(self) -> tuple[Any, ...]:
        return self.fit.parameters

    def __getitem__(self, name: Any) -> PosteriorQuantity:
        return cast(PosteriorQuantity, super().__getitem__(name))

    @property
    def title(self) -> str:
        return f"{self.fit.title}, posterior"

    @property
    def description(self) -> str:
        return f"{self.fit.description}; {self.prior}"

    def check(self) -> Check:
        """The fit's own test of the model. It does not test the prior.

        Returns
        -------
        Check
            That of the fit from which this posterior came.

        Examples
        --------
        >>> import coverset as cs
        >>> life = cs.fit([312, 487, 604, 688, 791], "weibull")
        >>> life.posterior().check().pvalue == life.check().pvalue
        True
        """
        return self.fit.check()

    def facts(self) -> dict[str, Any]:
        return self.fit.facts() | {"prior": self.prior}


def _charted(holds: UserFunction, chart: Chart, theta: Array) -> Array:
    return holds.truth(chart.values(theta))


@dataclass(frozen=True, eq=False, repr=False)
class ModelPosterior(ModelVerbs[PosteriorQuantity], FitPosterior):
    """The posterior of a `model`, which also answers questions about several parameters."""

    _bayes: Bayes

    _kind = PosteriorQuantity

    @property
    def _answers(self) -> Bayes:
        return self._bayes

    def _joint_laws(self) -> list[tuple[JointLaw, Chart]]:
        """Each sample's law, with the map from it to the unknown parameters."""
        each = zip(self._bayes.samples, self.model.samples or [self.model], strict=True)
        return [(laws.joint, laws.chart(self._chart(model))) for laws, model in each]

    def probability(self, predicate: Callable[..., Any]) -> Numbers:
        """The posterior probability of an assertion about the parameters.

        Parameters
        ----------
        predicate
            A function of the unknown parameters, by name, that gives True or False.

        Returns
        -------
        float or ndarray
            One probability, or one for each sample of a batch.

        Examples
        --------
        >>> import coverset as cs
        >>> post = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal").posterior()
        >>> round(post.probability(lambda mean, sd: mean > 0), 2)
        0.5
        """
        with proper():
            holds = UserFunction(predicate, self._free, "The predicate")
            found = [
                law.probability(partial(_charted, holds, chart))
                for law, chart in self._joint_laws()
            ]
        return finished(np.array(found), self._batch)

    def assess(self, predicate: Callable[..., Any]) -> Assessment:
        """The `probability` of an assertion, which is both its belief and its plausibility.

        Parameters
        ----------
        predicate
            A function of the unknown parameters, by name, that gives True or False.

        Returns
        -------
        Assessment
            The pair ``belief, plausibility``, which are equal.

        Examples
        --------
        >>> import coverset as cs
        >>> post = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal").posterior()
        >>> round(post.assess(lambda mean, sd: mean > 0).belief, 2)
        0.5
        """
        found = self.probability(predicate)
        return Assessment(found, found)

    @cached_property
    def _joint(self) -> Joint:
        with proper():
            contours = tuple(ChartedContour(*law) for law in self._joint_laws())
        return Joint(self._free, contours if self._batch else contours[0])

    def joint(self) -> Joint:
        """The unknown parameters together. Its regions are those of highest posterior density.

        Returns
        -------
        Joint
            It gives a `region` at any level, and the plausibility of any point.

        Examples
        --------
        >>> import coverset as cs
        >>> post = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal").posterior()
        >>> post.joint().parameters
        ('mean', 'sd')
        """
        return self._joint

    def hpd(self, level: float = 0.95) -> Region:
        """The smallest region of the unknown parameters that holds `level` of the posterior.

        Parameters
        ----------
        level
            The posterior probability, strictly between 0 and 1.

        Returns
        -------
        Region
            The points of highest posterior density, on the parameters' own scales.

        Examples
        --------
        >>> import coverset as cs
        >>> post = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal").posterior()
        >>> (0.0, 1.8) in post.hpd(0.9)
        True
        """
        return self._joint.region(level)


@dataclass(frozen=True, eq=False, repr=False)
class SamplePosterior(SampleVerbs[PosteriorQuantity], ModelPosterior):
    """The posterior of one sample, or of each in a batch. Make it with ``fit.posterior``.

    Examples
    --------
    >>> import coverset as cs
    >>> post = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal").posterior()
    >>> round(post["mean"].interval().high, 3)  # 3.1824 * sqrt(10 / 3) / 2
    2.905
    """

    model: Lifetimes

    @classmethod
    def _of(cls, fit: Fit, model: Lifetimes, prior: Any) -> Self:
        free = [name for name in model.names if model.parameter(name).question is not None]
        laws, each = checked_priors(prior, free, model.names), []
        for index, one in enumerate(model.samples or [model]):
            try:
                each.append(sample_laws(one, laws))
            except DataError as error:
                raise DataError(f"In sample {index}: " * bool(model.samples) + str(error)) from None
        words = spelled(laws, free, "invariant")
        return cls(fit, words, Bayes(each, words), model, _given=prior)

    @property
    def _remarks(self) -> tuple[str, ...]:
        return posterior_notes(self.design)


@dataclass(frozen=True, eq=False, repr=False)
class RegressionPosterior(RegressionVerbs[PosteriorQuantity], ModelPosterior):
    """The posterior of a regression. Make it with ``fit.posterior``.

    Examples
    --------
    >>> import coverset as cs
    >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
    >>> round(line.posterior()["x"].estimate, 3)
    2.2
    """

    model: Lifetimes
    linear: LinearModel
    terms: Terms

    @classmethod
    def _of(cls, fit: Fit, verbs: RegressionVerbs[Any], prior: Any) -> Self:
        if isinstance(prior, Mapping):
            prior = {verbs._key(name): law for name, law in prior.items()}
        laws = checked_priors(prior, verbs._free, verbs.parameters)
        if lost := [name for name in verbs.inestimable if name in laws]:
            raise DataError(
                f"The design does not determine {lost[0]!r}, which has a prior: drop a "
                "redundant term."
            )
        model, linear, terms = verbs.model, verbs.linear, verbs.terms
        words = spelled(laws, verbs._free, "invariant")
        bayes = Bayes([regression_laws(model, linear, terms.names, laws)], words)
        return cls(fit, words, bayes, model, linear, terms, _given=prior)

    @property
    def _remarks(self) -> tuple[str, ...]:
        return self.terms.notes + posterior_notes(self.design)


@dataclass(frozen=True, eq=False, repr=False)
class PowerLawPosterior(RepairVerbs[PosteriorQuantity], ModelPosterior):
    """The posterior of a power-law fit. Make it with ``fit.posterior``.

    Examples
    --------
    >>> import coverset as cs
    >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
    >>> print(growth.posterior().mtbf().guarantee)
    posterior
    """

    model: PowerLaw

    @classmethod
    def _of(cls, fit: Fit, model: PowerLaw, prior: Any) -> Self:
        laws = checked_priors(prior, model.names)
        with proper([name for name in model.names if name not in laws]):
            found = PowerLawLaws(model.process, laws.get("shape"), laws.get("lambda"))
        words = spelled(laws, model.names, "invariant")
        return cls(fit, words, Bayes([found], words), model, _given=prior)


@dataclass(frozen=True, eq=False, repr=False)
class CountPosterior(FitPosterior):
    """The posterior of a fit of counts. Make it with ``fit.posterior``.

    Examples
    --------
    >>> import coverset as cs
    >>> round(cs.binomial(5, 10).posterior()["p"].estimate, 3)
    0.5
    """

    _counts: Array
    """The `CountLaws` of each count."""
    _curve: PosteriorCurve
    _ahead: Callable[..., tuple[Call, Array]]
    """From the arguments of `future`: its call, and the new trials or exposure."""

    @classmethod
    def _of(
        cls, fit: Fit, kind: type[CountLaws], columns: Any, ahead: Callable[..., Any], prior: Any
    ) -> Self:
        laws = checked_priors(prior, fit.parameters)
        law, words = laws.get(fit.parameters[0]), spelled(laws, fit.parameters, "Jeffreys'")
        counts = np.vectorize(partial(kind, prior=law), otypes=[object])(*columns)
        with proper():
            closed = [(count, count.conjugate()) for count in counts.flat]
            found = [one or Image(count.joint.coordinate(0), count.link) for count, one in closed]
        notes = dict.fromkeys(
            note for count, one in closed if not one for note in count.joint.notes
        )
        method = CONJUGATE if all(one for _, one in closed) else Quadrature.method
        curve = PosteriorCurve(found, f"{method}; {words}", tuple(notes))
        return cls(fit, words, counts, curve, ahead, _given=prior)

    def _parameter(self, name: str) -> PosteriorQuantity:
        return PosteriorQuantity(name, self._curve, shape=self._counts.shape, call=FAMILY_PARAMETER)

    def future(self, *args: Any, **keywords: Any) -> PosteriorQuantity:
        """A new count, under the posterior predictive law.

        Parameters
        ----------
        *args, **keywords
            Those of the fit's `future`: the new trials, or the new exposure.

        Returns
        -------
        PosteriorQuantity
            Its sets hold at least their level of predictive probability.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.binomial(5, 10).posterior().future(of=4).estimate
        2.0
        """
        call, size = self._ahead(*args, **keywords)
        each = np.broadcast(self._counts, size)
        with proper():
            laws = [count.future(one) for count, one in each]
        curve = PosteriorCurve(laws, f"{Quadrature.method}; {self.prior}")
        return PosteriorQuantity(call.name, curve, shape=each.shape, call=call)
