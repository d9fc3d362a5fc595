"""What a posterior needs so that `coverset.audit` can draw new data for it."""

from typing import Any

import numpy as np

from coverset.core.fit import Fit


class Refitted:
    """The posterior of a `fit`. New data are drawn as for that fit, and get the same prior."""

    fit: Fit
    _given: Any
    """The ``prior=`` argument."""

    @property
    def underlying(self) -> Fit:
        return self.fit

    def _of_another(self, fit: Fit) -> Fit:
        return fit.posterior(self._given)

    def replicate(self, rng: np.random.Generator) -> Fit:
        return self._of_another(self.fit.replicate(rng))
