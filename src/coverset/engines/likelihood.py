"""Maximum likelihood for many samples at once, free or on a hyperplane of the parameters.

The parameters are θ = (a, s) = (β/σ, 1/σ). A residual ``z = s * y - x @ a`` is linear in them, so
the log-likelihood is concave for a log-concave law, and a hypothesis on σ, on a quantile or on a
survival probability is a hyperplane.
"""

from typing import NamedTuple

import numpy as np

from coverset.core.laws import Law
from coverset.engines.problem import Problem
from coverset.engines.rows import Rows, log_between
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.ascent import ascend

#: Past this s the failures lie on one line with nothing beyond, and the likelihood is unbounded.
STEEPEST = 1e7
_FLAT = 1e-9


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


class Surface:
    """The log-likelihood of B samples in coordinates u, where ``θ = origin + basis @ u``."""

    def __init__(self, law: Law, columns: Array, weight: Array, cuts: Array, shift: Array | None):
        self.law, self.columns, self.weight, self.cuts = law, columns, weight, cuts
        self.shift = shift
        self.failures = weight[:, : cuts[1]].sum(axis=1)

    @classmethod
    def of(cls, law: Law, rows: Rows) -> "Surface":
        """The surface in θ itself. `columns[:, :, i]` turns θ into the residual of row i."""
        parts = [b and (b.y, b.weight, b.x) for b in rows]
        last = rows.bracketed
        parts.append(last and (last.upper, last.weight, last.x))  # type: ignore[arg-type]
        cuts = np.cumsum([0] + [len(part[2]) if part else 0 for part in parts])
        y, weight, x = zip(*filter(None, parts), strict=True)
        columns = np.empty((len(y[0]), x[0].shape[1] + 1, cuts[-1]))
        columns[:, :-1] = -np.concatenate(x).T
        columns[:, -1] = np.concatenate(y, axis=1)
        weights = np.concatenate(weight, axis=1)
        if not weights.all():
            # A padded row gets a harmless residual, so that its zero weight meets no infinity.
            columns *= weights[:, None] > 0
        return cls(law, columns, weights, cuts, None)

    def on(self, origin: Array, basis: Array) -> "Surface":
        """The same likelihood on a plane: `origin` has shape (B, q) and `basis` (B, q, k)."""
        shift = (origin[:, None] @ self.columns)[:, 0]
        return Surface(self.law, basis.mT @ self.columns, self.weight, self.cuts, shift)

    def take(self, index: Array) -> "Surface":
        shift = None if self.shift is None else self.shift[index]
        return Surface(self.law, self.columns[index], self.weight[index], self.cuts, shift)

    def residuals(self, u: Array) -> Array:
        z = (u[:, None] @ self.columns)[:, 0]
        return z if self.shift is None else z + self.shift

    def __call__(self, u: Array) -> tuple[Array, Array, Array]:
        """The value without its ``failures * log(s)``, the gradient and minus the Hessian."""
        law, z, columns = self.law, self.residuals(u), self.columns
        _, observed, suspended, below, lower, _ = self.cuts
        terms = np.empty((3, *z.shape))
        if observed:
            terms[0, :, :observed] = law.logpdf(z[:, :observed])
            terms[1, :, :observed], terms[2, :, :observed] = law.slopes(z[:, :observed])
        for start, stop, slopes in (
            (observed, suspended, law.logsf_slopes),
            (suspended, below, law.logcdf_slopes),
        ):
            if stop > start:
                part = terms[:, :, start:stop]
                part[0], part[1], part[2] = slopes(z[:, start:stop])
        if lower > below:
            z[:, lower:] += self.weight[:, lower:] == 0
            mixed = _interval_terms(law, z[:, below:lower], z[:, lower:], terms[:, :, below:])
        terms *= self.weight
        hessian = (columns * terms[2][:, None]) @ columns.mT
        if lower > below:
            mixed *= self.weight[:, lower:]
            cross = (columns[:, :, below:lower] * mixed[:, None]) @ columns[:, :, lower:].mT
            hessian += cross + cross.mT
        return terms[0].sum(axis=1), (columns @ terms[1][:, :, None])[:, :, 0], -hessian


def _interval_terms(law: Law, low: Array, high: Array, terms: Array) -> Array:
    """Fill in the terms of both ends of intervals, and return the mixed second derivative."""
    size = low.shape[1]
    terms[0, :, :size], terms[0, :, size:] = log_between(law, low, high), 0.0
    ends = np.concatenate([low, high], axis=1)
    first = np.exp(law.logpdf(ends) - np.tile(terms[0, :, :size], 2))
    first[:, :size] *= -1
    terms[1], terms[2] = first, np.where(first == 0, 0.0, first * (law.slopes(ends)[0] - first))
    return -first[:, :size] * first[:, size:]


def climb(surface: Surface, start: Array, s: Array | None, tolerance: float) -> Maximum:
    """The maximum of a surface whose last coordinate is s, or on which s has the value given."""

    def objective(part: Surface, u: Array) -> tuple[Array, Array, Array]:
        value, gradient, information = part(u)
        if s is None and part.cuts[1]:
            slope = part.failures / u[:, -1]
            value += part.failures * np.log(u[:, -1])
            gradient[:, -1] += slope
            information[:, -1, -1] += slope / u[:, -1]
        return value, gradient, information

    u, value, information = ascend(
        objective,
        surface,
        start,
        tolerance,
        concave=surface.law.log_concave,
        ceiling=STEEPEST if s is None else None,
    )
    if s is not None:
        return Maximum(u, s, value + surface.failures * np.log(s), information)
    unbounded = (u[:, -1] >= STEEPEST) & (surface.failures > 0)
    return Maximum(u[:, :-1], u[:, -1], np.where(unbounded, np.inf, value), information)


def maximum(problem: Problem) -> Maximum:
    """The maximum likelihood fit of each sample of a problem."""
    return maximum_of(problem.family.law, problem.rows, problem.known_scale)


def maximum_of(
    law: Law, rows: Rows, known_scale: bool, start: Array | None = None, tolerance: float = 1e-17
) -> Maximum:
    """The maximum likelihood fit of standardised rows. A known σ is 1.

    `start` holds (a, s), shape (B, p + 1) or (p + 1,). The search stops when the log-likelihood
    is within about `tolerance` of its supremum, and then takes one more Newton step.
    """
    size, p = len(rows.blocks[0].y), rows.blocks[0].x.shape[1]
    length = (p + 1) * sum(len(block.x) for block in rows.blocks)
    found = []
    for part in blocks(size, length, 1 << 17):
        surface = Surface.of(law, rows if size == 1 else rows.take(part))
        if start is None:
            theta = _start(surface, known_scale)
        else:
            theta = np.broadcast_to(start, (size, p + 1))[part]
        if known_scale:
            columns = surface.columns
            surface = Surface(law, columns[:, :p], surface.weight, surface.cuts, columns[:, p])
            found.append(climb(surface, theta[:, :p], np.ones(len(theta)), tolerance))
        else:
            found.append(climb(surface, theta, None, tolerance))
    return found[0] if len(found) == 1 else Maximum(*map(np.concatenate, zip(*found, strict=True)))


def _start(surface: Surface, known_scale: bool) -> Array:
    """A point at which no residual is far in a tail, and about the right share has failed."""
    y, weight, cuts = surface.columns[:, -1], surface.weight, surface.cuts
    theta = np.ones(surface.columns.shape[:2])
    if not known_scale:
        theta[:, -1] = np.minimum(1.0, 8 / (np.abs(y).max(axis=1) + 1e-300))
    total = weight.sum(axis=1)
    running = weight[:, cuts[1] : cuts[2]].sum(axis=1)
    centre = theta[:, -1] * (y * weight).sum(axis=1) / total
    level = centre - surface.law.ppf(np.minimum((total - running + 0.5) / (total + 1), 0.5))
    if known_scale and surface.law.log_concave:
        level = np.clip(level, y.max(axis=1) - 30, None)
    # The columns are orthonormal, so their means are the coefficients of a constant.
    means = (surface.columns[:, :-1] @ weight[:, :, None])[:, :, 0]
    theta[:, :-1] = means * (-level / total)[:, None]
    return theta
