"""Second-order expansions of a product's log-likelihood and of a function ψ, part by part.

Arrays have the shape (B, k, q): B searches, k parts, and the q parameters of the largest part. A
positive last parameter moves by scaling its whole part, which follows the likelihood's ridge.

Second derivatives between parts would cost k² values. They are left out, after ψ is put on the
scale ``log(1 + κΔψ) / κ`` on which they vanish for any sum, product or ratio of the parts.
"""

from typing import NamedTuple

import numpy as np

from coverset.engines.functions.product import Factors, OfParameters, Product
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.differences import quadratic, stencil

_STEP = 0.005
#: The weight in κ of the curvature within a part. It decides where one part alone matters.
_OWN = 0.01


class Expansion(NamedTuple):
    """At B points θ. ψ has been given the sign that makes the search an ascent."""

    theta: Array
    drop: Array
    """The fall of the log-likelihood from its maximum."""
    score: Array
    information: Array
    value: Array
    """ψ."""
    unit: Array
    """The unit of Δψ."""
    kappa: Array
    slope: Array
    bend: Array
    """Minus the Hessian of ψ within each part, on its new scale."""

    def take(self, index: Array) -> "Expansion":
        return Expansion(*(part[index] for part in self))

    def rise(self, value: Numbers) -> Array:
        """How far each `value` of ψ lies above that here, on the new scale."""
        return _rescaled((value - self.value) / self.unit, self.kappa)

    def reached(self, rise: Array) -> Array:
        """The inverse of `rise`."""
        return self.value + self.unit * np.expm1(self.kappa * rise) / self.kappa


def _rescaled(change: Array, kappa: Array) -> Array:
    return np.log1p(np.maximum(kappa * change, -1.0)) / kappa


def moved(product: Product, part: int, theta: Array, moves: Array) -> Array:
    """One part's `theta` after `moves`, which may have further columns."""
    moves = moves[..., : theta.shape[-1]]
    if product.parts[part].ceiling is None:
        return theta + moves
    found = theta * (1 + moves[..., -1:])
    found[..., :-1] += moves[..., :-1]
    return found


def expansion(
    psi: OfParameters, data: Factors, tops: Array, theta: Array, sign: Array
) -> Expansion:
    """`tops` holds each factor's maximum. A part whose maximum is infinite is held where it is."""
    product, size = psi.product, max(at.stop - at.start for at in data.places)
    shape, moves = (len(theta), len(data.each), size), _STEP * stencil(size, False)[:, None]
    values, score, information = np.empty(shape[:2]), np.zeros(shape), np.zeros((*shape, size))
    points = []
    for part, (likelihood, at) in enumerate(zip(*data, strict=True)):
        own, count = theta[:, at], at.stop - at.start
        values[:, part], gradient, curvature = likelihood(own)
        if product.parts[part].ceiling is not None:
            gradient, curvature = _along_ridge(own, gradient, curvature)
        score[:, part, :count], information[:, part, :count, :count] = gradient, curvature
        points.append(moved(product, part, own, moves))
    free = np.broadcast_to(tops < np.inf, shape[:2])
    score[~free], information[~free] = 0.0, 0.0
    sound = np.isfinite(score.sum(axis=(1, 2)) + information.sum(axis=(1, 2, 3)))
    drop = np.where(sound, np.where(free, tops - values, 0.0).sum(axis=1), np.inf)
    score[~sound], information[~sound] = 0.0, 0.0
    return Expansion(
        theta, drop, score, information, *_of_function(psi, points, sign, free.T, size)
    )


def _along_ridge(theta: Array, gradient: Array, curvature: Array) -> tuple[Array, Array]:
    """The derivatives with θ itself for the last axis."""
    gradient, curvature = gradient.copy(), curvature.copy()
    gradient[:, -1] = np.vecdot(gradient, theta)
    curvature[:, -1] = curvature[:, :, -1] = pulled = (curvature * theta[:, None]).sum(axis=2)
    curvature[:, -1, -1] = np.vecdot(pulled, theta)
    return gradient, curvature


def _of_function(
    psi: OfParameters, points: list[Array], sign: Array, free: Array, size: int
) -> tuple[Array, Array, Array, Array, Array]:
    """The last five fields of an `Expansion`, from each part's stencil of `points`."""
    variables = psi.variables(points)
    found = sign * psi.one_at_a_time(variables)
    value, columns = found[0, 0], np.arange(found.shape[2])
    changes = found - value
    changes[~(np.isfinite(changes) & free[:, None])] = 0.0
    unit = np.abs(changes).max(axis=(0, 1)) / _STEP
    unit = np.where(unit > 0, unit, np.inf)
    changes /= unit
    # Every part takes its best step at once. What that adds to their sum gives κ.
    best = changes[:, : 2 * size + 1].argmax(axis=1)
    parts = np.arange(len(best))[:, None]
    up = changes[parts, best, columns]
    down = changes[parts, np.where(best > 0, (best + size - 1) % (2 * size) + 1, 0), columns]
    taken = (x[best[read.part], columns] for x, read in zip(variables, psi.readers, strict=True))
    total, squares = up.sum(axis=0), (up**2).sum(axis=0)
    excess = (sign * psi.of_variables(taken) - value) / unit - total
    own = ((up - down) ** 2).sum(axis=0) / 4
    kappa = (excess + _OWN * (up + down).sum(axis=0)) / ((total**2 - squares) / 2 + _OWN * own)
    # Where ψ has few digits left, as a reliability near 1 has, second differences are noise.
    own_value, slope = psi.scale.forward(sign * value), np.exp(psi.scale.log_slope(sign * value))
    clear = unit * slope > 1e-9 * np.abs(own_value)
    kappa = np.clip(
        np.where(clear & (np.abs(kappa) > 1e-12), kappa, 1e-12), -0.5 / _STEP, 0.5 / _STEP
    )
    scaled = _rescaled(changes, kappa).transpose(1, 2, 0)
    slope, bend = quadratic(scaled.reshape(len(scaled), -1), size)
    shape = len(value), len(best), size
    bend = bend.reshape(*shape, size) * (clear / _STEP**2)[:, None, None, None]
    return value, unit, kappa, slope.reshape(shape) / _STEP, bend
