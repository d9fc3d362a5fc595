"""The likelihood of a regression of counts, and the test of its fit."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from coverset.core.fit import Check
from coverset.core.guarantee import Guarantee
from coverset.core.likelihood import PRECISE, ROUGH, Fitted
from coverset.models.counts.responses import Response
from coverset.numerics.arrays import Array, blocks, rows_at
from coverset.numerics.ascent import FIRM, ascend

_CHECKED = 2000
_OVERDISPERSED = (
    "The counts vary about {:.2g} times as much as the model allows, so its intervals are too "
    "narrow. Add the covariate that is missing, or write a negative binomial model for model()."
)


class Counts(NamedTuple):
    """The log-likelihoods of B samples of counts `y`, shape (B, R), out of `size` each."""

    response: Response
    y: Array
    size: Array
    x: Array
    offset: Array

    def eta(self, theta: Array) -> Array:
        return self.offset + theta @ self.x.T

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        term, slope, bend = self.response.slopes(self.eta(theta), self.y, self.size)
        # A step along a level direction can land so far out that rounding breaks a constraint.
        value = np.where(np.abs(theta).max(axis=1) < 1e7, term.sum(axis=1), -np.inf)
        return value, slope @ self.x, -(self.x.T * bend[:, None]) @ self.x

    def at(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            event, rest = np.maximum(self.response.terms(self.eta(points)), -1e300)
            return event @ self.y.T + rest @ self.response.rest(self.y, self.size).T

    def take(self, index: Array) -> Self:
        return self._replace(y=rows_at(self.y, index))

    def drawn(self, theta: Array, rng: np.random.Generator) -> Self:
        """New counts under each row of `theta`."""
        return self._replace(y=self.response.draw(self.eta(theta), self.size, rng))

    def maximum(self, start: Array, rough: bool) -> Fitted:
        # A simulated sample may start far out along a level direction, where a step is noise.
        search = partial(ascend, strict=False, damping=FIRM) if rough else ascend
        return Fitted(*search(Counts.__call__, self, start, ROUGH if rough else PRECISE))


def dispersion(rows: Counts, theta: Array, seed: int) -> Check:
    """Pearson's statistic, which grows with overdispersion and with a wrong formula."""
    rng, found = np.random.default_rng(seed), []
    runs = int(np.clip(2e6 // len(rows.size), 99, _CHECKED))
    for part in blocks(runs, len(rows.size) * theta.size):
        start = theta.repeat(part.stop - part.start, axis=0)
        new = rows.drawn(start, rng)
        found.append(_pearson(new, new.maximum(start, True).theta))
    seen = _pearson(rows, theta).item()
    pvalue = float(1 + np.sum(~(np.concatenate(found) < seen - 1e-9))) / (1 + runs)
    method = "Pearson's test of dispersion, by parametric bootstrap"
    error = (pvalue * (1 - pvalue) / runs) ** 0.5
    notes = (_OVERDISPERSED.format(seen / (len(rows.size) - theta.size)),) * (pvalue < 0.05)
    return Check(seen, pvalue, method, Guarantee.APPROXIMATE, error, notes)


@np.errstate(all="ignore")
def _pearson(counts: Counts, theta: Array) -> Array:
    mean, variance = counts.response.moments(counts.eta(theta), counts.size)
    return ((counts.y - mean) ** 2 / (variance + 1e-9)).sum(axis=1)
