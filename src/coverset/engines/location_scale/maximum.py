"""Maximum likelihood for many location-scale samples at once."""

from typing import NamedTuple

import numpy as np

from coverset.data.blocks import Rows
from coverset.data.standardised import Problem
from coverset.engines.location_scale.likelihood import Surface
from coverset.laws.standard import Law
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.ascent import ascend

#: Past this s the failures lie on one line with nothing beyond, and the likelihood is unbounded.
STEEPEST = 1e7
_FLAT = 1e-9
#: More observed values than this are condensed, in bins of at most this many σ.
_MANY, _BIN = 5000, 0.1


class Maximum(NamedTuple):
    """The maxima of B likelihoods. Where one is only a limit, the point is far along the way."""

    a: Array
    """Shape (B, p): β/σ."""
    s: Array
    """Shape (B,): 1/σ."""
    value: Array
    """Shape (B,): the supremum of the log-likelihood, ``inf`` if it is unbounded."""
    information: Array
    """Shape (B, q, q): minus the Hessian in (a, s), or in a alone where σ is known."""

    @property
    def theta(self) -> Array:
        """(a, s) as one array of shape (B, p + 1)."""
        return np.concatenate([self.a, self.s[:, None]], axis=1)

    @property
    def attained(self) -> Array:
        """Whether one finite point has the greatest likelihood, so that an estimate exists."""
        curved = np.linalg.eigvalsh(self.information)[:, 0] > _FLAT / np.maximum(self.s, 1) ** 2
        return curved & (self.s > _FLAT) & (self.value < np.inf)


def maximum(problem: Problem) -> Maximum:
    """The maximum likelihood fit of each sample of a problem."""
    return fitted_rows(problem)[1]


def fitted_rows(problem: Problem, rows: Rows | None = None) -> tuple[Rows, Maximum]:
    """Rows with the likelihood of a problem's, or of some other `rows` of it, and their fit.

    Thousands of values of one law are condensed to a few weighted ones, in bins that are narrow
    against σ. With so many, every σ worth a test is near the estimate.
    """
    law, rows = problem.law, rows or problem.rows
    samples, values = (1, 0) if rows.observed is None else rows.observed.y.shape
    if samples > 1 or values <= _MANY or not problem.one_cell or problem.delayed:
        return rows, maximum_of(law, rows, problem.known_scale)
    width = _BIN / 3
    while True:
        few = rows.condensed(width)
        found = maximum_of(law, few, problem.known_scale)
        if width * found.s[0] <= _BIN:
            return few, found
        width = _BIN / found.s[0] / 2


def maximum_of(
    law: Law, rows: Rows, known_scale: bool, start: Array | None = None, tolerance: float = 1e-17
) -> Maximum:
    """The maximum likelihood fit of standardised rows. A known σ is 1.

    `start` holds (a, s), shape (B, p + 1) or (p + 1,). The search stops when the log-likelihood
    is within about `tolerance` of its supremum, and then takes one more Newton step.
    """
    size, p = len(rows.blocks[0].y), rows.blocks[0].x.shape[1]
    found = []
    for part in blocks(size, sum(len(block.x) for block in rows.blocks)):
        some = rows if size == 1 else rows.take(part)
        if start is None:
            theta = _start(law, some, known_scale)
        else:
            theta = np.broadcast_to(start, (size, p + 1))[part]
        surface = Surface.of(law, some, known_scale)
        found.append(climb(surface, theta[:, : p + (not known_scale)], tolerance))
    theta, value, information = (np.concatenate(column) for column in zip(*found, strict=True))
    return Maximum(theta[:, :p], np.ones(size) if known_scale else theta[:, p], value, information)


def climb(
    surface: Surface, start: Array, tolerance: float, *, strict: bool = True
) -> tuple[Array, Array, Array]:
    """The best θ, the supremum and the information. See `ascend` for `strict`."""
    ceiling = None if surface.known_scale else STEEPEST
    theta, value, information = ascend(
        Surface.__call__,
        surface,
        start,
        tolerance,
        concave=surface.concave,
        ceiling=ceiling,
        strict=strict,
    )
    if ceiling is not None:
        # Far from the origin, rounding stalls the climb before s reaches the ceiling.
        stalled = np.isnan(value) & (np.abs(theta).max(axis=1) > 0.01 * ceiling)
        value = np.where(
            ((theta[:, -1] >= ceiling) | stalled) & (surface.observed > 0), np.inf, value
        )
    return theta, value, information


def _start(law: Law, rows: Rows, known_scale: bool) -> Array:
    """A point at which no residual is far in a tail, and about the right share has failed."""
    y = np.concatenate([block.y for block in rows.blocks], axis=1)
    weight = np.concatenate([block.weight for block in rows.blocks], axis=1)
    total = np.maximum(weight.sum(axis=1), 1.0)
    failed = total if rows.suspended is None else total - rows.suspended.weight.sum(axis=1)
    s = np.ones(len(y)) if known_scale else 8 / np.maximum(np.abs(y).max(axis=1), 8.0)
    level = s * np.vecdot(y, weight) / total
    level -= law.ppf(np.minimum((failed + 0.5) / (total + 1), 0.5))
    if known_scale and law.log_concave:
        level = np.maximum(level, y.max(axis=1) - 12)
    # The columns are orthonormal, so their means are the coefficients of a constant.
    means = weight @ np.concatenate([block.x for block in rows.blocks])
    return np.concatenate([means * (level / total)[:, None], s[:, None]], axis=1)
