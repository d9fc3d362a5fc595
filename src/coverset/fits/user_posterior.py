"""The posterior of a fit of the user's own model."""

from dataclasses import dataclass
from typing import Any, Self

from coverset.core.fit import Fit
from coverset.engines.posterior.own_posterior import Posterior
from coverset.fits.refitted import Refitted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UserPosterior(Refitted, Posterior):
    """A `Posterior` that knows its `fit`, so that `coverset.audit` can draw new data for it.

    Examples
    --------
    >>> import coverset as cs
    >>> own = cs.model(
    ...     lambda mean, y: -((y - mean) ** 2) / 2,
    ...     lambda mean, rng: rng.normal(mean, 1, 2),
    ...     [1.0, 3.0],
    ...     support=(None, None),
    ... )
    >>> own.posterior().underlying is own
    True
    """

    fit: Fit
    _given: Any

    @classmethod
    def _of(cls, fit: Fit, found: Posterior) -> Self:
        return cls(**vars(found), fit=fit, _given=found.prior)
