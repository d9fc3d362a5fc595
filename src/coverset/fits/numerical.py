"""The fit of a model that is known by its log-likelihood's values."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core.functions import Estimated
from coverset.core.quantity import Quantity
from coverset.fits.base import ModelFit
from coverset.models.numerical import NumericalModel

if TYPE_CHECKING:
    from coverset.fits.user_posterior import UserPosterior


@dataclass(frozen=True, eq=False, repr=False)
class NumericalFit(ModelFit):
    """It has a posterior of its parameters, and can be drawn again."""

    model: NumericalModel

    @cached_property
    def _terms(self) -> list[Quantity]:
        """The unknown parameters as terms of a formula, which needs none of their own profiles."""
        found = []
        for question, transform in map(self.model.parameter, self.model.names):
            assert question is not None
            curve = Estimated(partial(self._answers.curve, question), np.zeros(1))
            found.append(
                Quantity("", curve, transform, (), self._remarks, None, self._origin(question))
            )
        return found

    def posterior(self, prior: Any = None) -> "UserPosterior":
        """The posterior of the parameters, by quadrature, or above three by importance sampling.

        Parameters
        ----------
        prior
            As in `coverset.posterior`: usually a mapping from names to SciPy laws. A parameter
            that is left out has a flat prior on its own scale.

        Returns
        -------
        UserPosterior
            Index it by name for each marginal. Its sets hold their level of posterior probability,
            which is not coverage.

        Raises
        ------
        DataError
            If the posterior is improper.

        Examples
        --------
        >>> import coverset as cs
        >>> own = cs.model(
        ...     lambda mean, y: -((y - mean) ** 2) / 2,
        ...     lambda mean, rng: rng.normal(mean, 1, 4),
        ...     [0.5, 1.5, 2.5, 3.5],
        ...     support={"mean": (-np.inf, np.inf)},
        ... )
        >>> own.posterior()["mean"].interval()
        mean: [1.02, 2.98] (95%, posterior; adaptive quadrature)
        """
        from coverset.engines.posterior.own_model import posterior_of
        from coverset.fits.user_posterior import UserPosterior

        model = self.model
        found = posterior_of(
            model.names, model.supports, model.at_values, prior, model.inner, model.seed
        )
        return UserPosterior._of(self, found)

    def replicate(self, rng: np.random.Generator) -> Self:
        return replace(self, model=self.model.redrawn(rng))
