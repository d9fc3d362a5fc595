"""The conditional law of ``(log s, A)`` in a regression, where ``A = c @ β / σ``.

The other coefficients are integrated out at a few Chebyshev nodes, by a rule centred on their
best values there. The log of the result is smooth, so it is then interpolated. Nodes and rule are
refined until the log-density is right to `TOLERANCE`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from coverset.engines.conditional.ridge import DEEPEST, SHALLOWEST, UNRESOLVED, Ridge, Section
from coverset.errors import AccuracyError
from coverset.numerics import chebyshev, cubature
from coverset.numerics.arrays import Array, blocks
from coverset.numerics.grids import normalised, unit_grid

#: An error e in the log-density moves a bound by about e standard deviations, and a 95% interval
#: spans four of those. So this keeps a bound within 1e-3 of the width, with a fourfold margin.
TOLERANCE = 1e-3
_MOST_NODES = 140
_MOST_TERMS = 4e9
_SIDES = np.array([-1.0, 1.0])


class Marginal(NamedTuple):
    """Values at the K nodes of a section. ``A = s * slope + peak + width * sinh(x)``."""

    slope: float
    frame: Array
    """Shape (K, 4): the peak, the log of the width, and the first and the last x."""
    log_density: Array
    """Shape (K, J): at Chebyshev nodes in x, and less the term ``df * log s``."""
    simulation_error: float
    """The standard error that random points leave in the log-density."""


@cache
def even_interpolation(points: int, count: int) -> Array:
    """The matrix from `count` Chebyshev nodes to an even grid, transposed."""
    return chebyshev.interpolation(unit_grid(points), count).T


def marginal(ridge: Ridge, c: Array, seed: int) -> Marginal:
    """The law along `c`, a vector of length 1."""
    failures, p = ridge.failures, len(c)
    basis = np.linalg.svd(c[None])[2][1:].T
    outer, inner = ridge.count, 9 if failures > 300 * p else 13 if failures > 7 * p else 21
    level = 0 if failures > 100 * p else 1
    # Under a power tail, the error of a bound is that of the tail probability itself.
    tolerance = TOLERANCE * min(1.0, (ridge.df or 4.0) / 4) * (1.0 if p > 1 else 1e-3)
    line, grid = _Line(ridge, ridge.section(outer), c, basis), None
    while max(outer, inner) < _MOST_NODES:
        grid = grid or line.grid(inner)
        estimates, random = _integrated(ridge, grid, basis, level, seed)
        estimates += grid.log_slope[..., None]
        if random:
            log_density = normalised(estimates)[1]
            scatter = np.expm1(estimates - log_density[..., None] + np.log(estimates.shape[2]))
            errors = np.moveaxis(scatter, 2, 0) / np.sqrt(estimates.shape[2] - 1)
        else:
            log_density = estimates[..., -1]
            errors = (log_density - estimates[..., 0])[None]
        by_rule, by_outer, by_inner = _errors(ridge, line.frame, log_density, errors)
        if max(by_rule, by_outer, by_inner) <= tolerance:
            return Marginal(line.slope, line.frame, log_density, by_rule if random else 0.0)
        # A rough rule also makes the values rough, so the worse fault is mended first.
        worst = max(tolerance, by_rule / 3)
        if by_outer > worst:
            outer = (3 * outer - 1) // 2
            line, grid = _Line(ridge, ridge.section(outer), c, basis), None
        if by_inner > worst:
            inner, grid = (3 * inner - 1) // 2, None
        if grid:
            level += int(np.clip(np.log2(by_rule / tolerance) + 1, 1, 4)) if random else 1
    raise AccuracyError(UNRESOLVED)


class _Grid(NamedTuple):
    """At each of K × J nodes, the summit over the other coefficients."""

    s: Array
    a: Array
    value: Array
    curvature: Array
    log_slope: Array
    """Shape (K, J): the log of the derivative of A."""


class _Line:
    """How far A reaches on each side of the ridge, and the path of the other coefficients."""

    def __init__(self, ridge: Ridge, section: Section, c: Array, basis: Array) -> None:
        self._likelihood, self._section, self._basis = ridge.likelihood, section, basis
        sd = np.sqrt(section.covariance @ c @ c)[:, None]
        tangent = section.covariance @ c / sd
        # The first try moves no residual so far that its term could overflow.
        multiple = min(9.5, 14 / np.abs(tangent @ ridge.likelihood.x.T).max())
        moves = multiple * tangent[:, None] * _SIDES[:, None]
        moves = self._ends(moves, section.log_mass[:, None] - np.log(sd))
        reach = moves @ c
        self._paths = moves / reach[..., None]
        width = sd * min(6.0, 1 + ridge.width)
        self.slope = float(ridge.beta @ c)
        peak = section.mode @ c - self.slope * section.s
        self.frame = np.concatenate(
            [peak[:, None], np.log(width), np.arcsinh(reach / width)], axis=1
        )

    def _summits(self, moves: Array, tolerance: float) -> tuple[Array, Array, Array, Array]:
        s = self._section.s.repeat(moves.shape[1])
        start = (self._section.mode[:, None] + moves).reshape(len(s), -1)
        return s, *self._likelihood.summits(start, s, self._basis, tolerance)

    def _ends(self, moves: Array, top: Array) -> Array:
        """Moves from the ridge, shape (K, 2, p), to where the density is negligible."""
        likelihood, mode = self._likelihood, self._section.mode[:, None]
        for _ in range(40):
            s, a, value, curvature = self._summits(moves, 1e-4)
            moves = a.reshape(moves.shape) - mode
            depth = top - (value - 0.5 * np.linalg.slogdet(curvature)[1]).reshape(-1, 2)
            if ((depth > SHALLOWEST) & (depth < DEEPEST)).all():
                return moves
            # Newton's step in the logs of the depth and the move, with a smooth limit on it.
            nearer = likelihood.total(
                likelihood.residuals((mode + 0.99 * moves).reshape(a.shape), s)
            )
            at = likelihood.total(likelihood.residuals(a, s))
            depth = np.hypot(depth, 1.0)
            power = np.hypot(100 * (nearer - at).reshape(-1, 2) / depth, 0.3)
            moves = moves * np.exp(1.5 * np.tanh(np.log(38 / depth) / power / 1.5))[..., None]
        raise AccuracyError(UNRESOLVED)

    def grid(self, count: int) -> _Grid:
        width, first, last = np.exp(self.frame[:, 1:2]), self.frame[:, 2:3], self.frame[:, 3:]
        x = first + (last - first) * chebyshev.nodes(count)
        paths = np.where(x[..., None] < 0, self._paths[:, :1], self._paths[:, 1:])
        found = self._summits((width * np.sinh(x))[..., None] * paths, 1e-3)
        return _Grid(*found, np.log(width * (last - first) * np.cosh(x)))


def _integrated(
    ridge: Ridge, grid: _Grid, basis: Array, level: int, seed: int
) -> tuple[Array, bool]:
    """Estimates of the log of the integral over `basis`, (K, J, E), and whether they are random."""
    likelihood, k = ridge.likelihood, basis.shape[1]
    if not k:
        return grid.value.reshape(*grid.log_slope.shape, 1).copy(), False
    rows = len(likelihood.y)
    if level > (8 if k <= cubature.MOST_PRODUCT else 14):
        raise AccuracyError(UNRESOLVED)
    rule = cubature.rule(k, level, ridge.width, seed)
    count = len(rule.log_weight)
    if level > 2 and len(grid.s) * count * rows > _MOST_TERMS:
        raise AccuracyError(UNRESOLVED)
    # A residual is linear in (1, point), so one matrix product gives a block of them.
    points = np.vstack([rule.points, np.ones(count)])
    lower = np.linalg.cholesky(grid.curvature)
    steps, x = -np.linalg.inv(lower).mT, likelihood.x @ basis
    sums = np.zeros((len(grid.s), rule.groups.shape[1]))
    for nodes in blocks(len(grid.s), rows * count, 1 << 15):
        z = likelihood.residuals(grid.a[nodes], grid.s[nodes])
        linear = np.concatenate([(x @ steps[nodes]).swapaxes(0, 1), z[..., None]], axis=2)
        for part in blocks(count, rows, 1 << 15):
            residuals = (linear.reshape(-1, k + 1) @ points[:, part]).reshape(rows, -1)
            values = likelihood.total(residuals).reshape(z.shape[1], -1) - grid.value[nodes, None]
            sums[nodes] += np.exp(values + rule.log_weight[part]) @ rule.groups[part]
    log_volume = grid.value - np.log(lower.diagonal(axis1=1, axis2=2)).sum(axis=1)
    estimates = np.log(np.maximum(sums, 1e-300)) + log_volume[:, None]
    return estimates.reshape(*grid.log_slope.shape, -1), rule.random


def _errors(
    ridge: Ridge, frame: Array, log_density: Array, by_rule: Array
) -> tuple[float, float, float]:
    """The errors of the rule and of the two interpolations, as root mean squares over the law.

    The weights are the square root of the density, so that the tails count too. A constant error
    cancels when the density is normalised.
    """
    outer, inner = log_density.shape
    log_s = np.zeros(1) if ridge.axis is None else np.linspace(*ridge.axis[:2], 32)
    left, right = ridge.interpolation(np.exp(log_s), outer), even_interpolation(32, inner)
    remainder = chebyshev.remainder(outer) if outer > 1 else np.zeros((1, 1))
    fields = [log_density, remainder @ log_density, log_density @ chebyshev.remainder(inner).T]
    fields = (left @ np.concatenate([fields, by_rule]) @ right).reshape(
        3 + len(by_rule), len(left), -1
    )
    weight = normalised(0.5 * (fields[0] + ridge.df * log_s[:, None]).ravel())[0]
    errors = fields[1:].reshape(-1, len(weight))
    squares = (errors - (errors @ weight)[:, None]) ** 2 @ weight
    # The frame is interpolated too. Its peak counts in standard deviations.
    drift = left @ remainder @ frame
    drift[:, 0] *= 4 * np.exp(-left @ frame[:, 1])
    squares[0] += weight.reshape(len(left), -1).sum(axis=1) @ np.vecdot(drift, drift)
    found = np.nan_to_num(np.sqrt([squares[2:].mean(), squares[0], squares[1]]), nan=1e9)
    return found[0], found[1], found[2]
