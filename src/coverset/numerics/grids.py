"""Grids for the trapezoid rule, which converges geometrically on smooth, decaying integrands."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array, Numbers

#: A grid ends where the log of the integrand is this far below its peak.
DEPTH = 36.0
_SCAN = 32


@cache
def unit_grid(count: int) -> Array:
    """`count` even steps from 0 to 1."""
    return np.linspace(0.0, 1.0, count)


def locate(log_f: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """For each row, the span in which ``log_f`` is within `DEPTH` of its peak.

    `low` and `high` are columns with a first guess, which is widened or narrowed as needed.
    """
    for _ in range(40):
        width = high - low
        values = log_f(low + width * unit_grid(_SCAN))
        inside = values > values.max(axis=1, keepdims=True) - DEPTH
        before = inside.argmax(axis=1, keepdims=True)
        after = inside[:, ::-1].argmax(axis=1, keepdims=True)
        step = width / (_SCAN - 1)
        low, high = low + (before - 1) * step, high - (after - 1) * step
        if (before * after).all():
            if (before + after).max() < 0.7 * _SCAN:
                return low, high
        else:
            low, high = low - width * (before == 0), high + width * (after == 0)
            if not (width < 400).all():
                break
    raise AccuracyError(
        "The integral over the scale does not converge. Tied values under a heavy-tailed law "
        "cause this: give more digits, or choose a law with lighter tails."
    )


def log_gamma_span(shape: Numbers, depth: Numbers = DEPTH) -> tuple[Numbers, Numbers]:
    """The span of `locate` for the log of a gamma variable over its `shape`."""
    level = -1 - depth / shape
    x = -np.exp(level)
    return level - special.lambertw(x).real, level - special.lambertw(x, -1).real


def trapezoid(low: Array, high: Array, count: int, focus: Array | None) -> tuple[Array, Numbers]:
    """Nodes between the columns `low` and `high`, and the log of their relative weights.

    Each row of `focus` holds a point and a width. Nodes then crowd within that width of it.
    """
    if focus is None:
        return low + (high - low) * unit_grid(count), 0.0
    point, width = focus[:, :1], focus[:, 1:]
    first, last = np.arcsinh((low - point) / width), np.arcsinh((high - point) / width)
    x = first + (last - first) * unit_grid(count)
    return point + width * np.sinh(x), np.log(np.cosh(x))


def normalised(log_weight: Array) -> tuple[Array, Array]:
    """Weights that sum to 1 along the last axis, and the log of their former sum."""
    top = log_weight.max(axis=-1, keepdims=True)
    weight = np.exp(log_weight - top)
    total = weight.sum(axis=-1, keepdims=True)
    return weight / total, (top + np.log(total))[..., 0]


@cache
def _wave(count: int) -> Array:
    angle = 0.85 * np.pi * np.arange(count)
    return np.exp(1j * angle).view(float).reshape(count, 2)


def roughness(terms: Array) -> Numbers:
    """A bound on the error of the trapezoid sum of `terms` along the last axis.

    The rule's error is the integrand's amplitude at the sampling frequency. This is the amplitude
    at 0.425 of it, so a resolved integrand has an error near the square of this figure. Unlike
    the difference between two rules, it cannot vanish through a lucky phase.
    """
    if terms.shape[-1] == 1:
        return np.zeros(terms.shape[:-1])
    if terms.ndim == 1:
        return math.hypot(*terms.dot(_wave(len(terms))).tolist())
    wave = _wave(terms.shape[-1])
    return abs((terms.dot(wave) if terms.ndim == 2 else terms @ wave).view(complex)[..., 0])
