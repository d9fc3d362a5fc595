"""The fit of a family to one sample, or to a batch."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core.fit import Check
from coverset.core.joint import Joint
from coverset.core.quantity import Quantity
from coverset.core.variance import with_variance
from coverset.data.design import described, facts
from coverset.data.resizing import resized
from coverset.errors import DataError
from coverset.fits.base import ModelFit
from coverset.fits.life_verbs import SampleVerbs
from coverset.laws.family import Known
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.lifetimes.simulate import redrawn, stacked

if TYPE_CHECKING:
    from coverset.fits.posteriors import SamplePosterior


@dataclass(frozen=True, eq=False, repr=False)
class SampleFit(SampleVerbs[Quantity], ModelFit):
    """A family fitted to one sample or a batch. Make it with `coverset.fit`.

    Examples
    --------
    >>> import coverset as cs
    >>> life = cs.fit([312, 487, 604, 688, 791], "weibull")
    >>> life.parameters
    ('shape', 'scale')
    """

    model: Lifetimes

    @property
    def _remarks(self) -> tuple[str, ...]:
        return self.design.notes if self.method == "auto" else ()

    def joint(self, method: str = "auto", *, variance: bool = False) -> Joint:
        """Both parameters together.

        The default region is exact for complete and Type-II data from a location-scale family.

        Parameters
        ----------
        method
            ``"auto"`` for the region with the strongest guarantee, ``"box"`` for one from
            independent pivots, ``"wald"`` for the large-sample ellipsoid, or ``"bonferroni"`` for
            the rectangle of the parameters' own intervals.
        variance
            In a normal or lognormal fit, use the variance in place of the standard deviation.

        Returns
        -------
        Joint
            It gives a `region` at any level, and the plausibility of any point.

        Raises
        ------
        DataError
            If the family or the design has no region of that kind.

        Examples
        --------
        >>> import coverset as cs
        >>> cs.fit([4.1, 5.3, 3.8], "normal").joint(variance=True).parameters
        ('mean', 'variance')
        """
        found = super().joint(method)
        if variance and self.family.scale not in ("sd", "sigma"):
            raise DataError("variance=True is for the normal and the lognormal family.")
        return with_variance(found, self.parameters[-1]) if variance else found

    def check(self) -> Check:
        return self.model.checked()

    def posterior(self, prior: Any = None) -> "SamplePosterior":
        """The posterior of the parameters, with the verbs of this fit.

        A parameter that is left out gets the invariant prior: it is flat in a location, and in the
        log of a scale or a shape.

        Parameters
        ----------
        prior
            A mapping from the names of parameters to continuous SciPy laws, which are taken as
            independent.

        Returns
        -------
        SamplePosterior
            Its sets hold their level of posterior probability, which is not coverage.

        Raises
        ------
        DataError
            If the prior names no free parameter, or if the posterior is improper.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> known = cs.fit([-1.0, 1.0, -2.0, 2.0], "normal", fixed={"sd": 2})
        >>> post = known.posterior({"mean": stats.norm(0, 1)})
        >>> round(post["mean"].interval().high, 3)  # 1.96 / sqrt(2)
        1.386
        """
        from coverset.fits.posteriors import SamplePosterior

        return SamplePosterior._of(self, self.model, prior)

    def replicate(
        self, rng: np.random.Generator, *, batch: int | None = None, units: int | None = None
    ) -> Self:
        """A fit to new data, drawn from the fitted model under the same design.

        Parameters
        ----------
        rng
            The NumPy generator that draws the data.
        batch
            Draw this many samples, and fit them as a batch.
        units
            Another number of units. A test stopped at failures keeps its share of failures.

        Returns
        -------
        SampleFit
            Under the same method.

        Examples
        --------
        >>> import coverset as cs
        >>> import numpy as np
        >>> life = cs.fit([312, 487, 604, 688, 791], "weibull")
        >>> life.replicate(np.random.default_rng(0), batch=3)["shape"].shape
        (3,)
        """
        model, problem = self.model, self.model.problem
        if model.samples:
            each = [redrawn(one.problem, one.maximum, rng)[:2] for one in model.samples]
            sample, design = stacked(each, self.design)
        else:
            like = None if units is None else resized(self.sample, self.design, units)
            sample, design, _ = redrawn(problem, model.maximum, rng, batch, like)
        known = Known(
            None if problem.p else problem.offset.item(0),
            problem.spread.item(0) if problem.known_scale else None,
        )
        new = model.of(self.family, sample, design, known, model.seed)
        return replace(self, model=new.under(self.method))

    def at_sample(self, index: int) -> Self:
        """The fit of one sample of a batch.

        Parameters
        ----------
        index
            The place of the sample in the batch, from 0.

        Returns
        -------
        SampleFit
            It answers as a fit of that sample alone.

        Examples
        --------
        >>> import coverset as cs
        >>> batch = cs.fit([[1.0, 2.0, 6.0], [4.0, 5.0, 9.0]], "normal", axis=1)
        >>> round(batch.at_sample(1)["mean"].estimate, 3)
        6.0
        """
        return replace(self, model=self.model.samples[index])

    @property
    def title(self) -> str:
        return f"{self.family.name[0].upper()}{self.family.name[1:]} fit"

    @property
    def description(self) -> str:
        return described(self.sample, self.design)

    def facts(self) -> dict[str, Any]:
        return facts(self.sample, self.design)
