"""Roots of many increasing functions at once."""

from collections.abc import Callable

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array, Numbers, every, some

_MAX_STEPS = 300
_EPSILON = 4 * np.finfo(float).eps
_NO_ROOT = "A root search did not converge. Check the data for extreme values, or lower the level."


def newton(
    function: Callable[[Array], tuple[Array, Array]],
    start: Array,
    step: Numbers,
    tolerance: Numbers,
) -> Array:
    """Solve ``function(x) = 0`` elementwise, for increasing functions that return their slope.

    Steps are at most `step` (doubling while the limit binds), and give way to bisection when they
    leave the bracket found so far or stop shrinking. The search ends once every step is within
    `tolerance`. That last step is taken, so the error is of the order of its square.
    """
    x = start
    low: Numbers = -np.inf
    high: Numbers = np.inf
    last: Numbers = np.inf
    with np.errstate(all="ignore"):
        for _ in range(_MAX_STEPS):
            value, slope = function(x)
            move = value / slope
            # A slope that has overflowed gives a step of 0, which must not pass for convergence.
            size = np.abs(move) + 0 * slope
            done, target = size <= tolerance, x - move
            if every(done):
                return target
            if some(np.isnan(value)):
                break
            above = value > 0
            low, high = np.where(above, low, x), np.where(above, x, high)
            trusted = (size <= np.minimum(step, last)) & (target > low) & (target < high)
            if not every(trusted | done):
                closed = high - low < np.inf
                stuck = (value == 0) | (high - low <= 1e-6 * tolerance + _EPSILON * np.abs(x))
                fallback = np.where(closed, 0.5 * (low + high), x - np.sign(value) * step)
                target = np.where(trusted | done, target, np.where(stuck, x, fallback))
                step, done = np.where(trusted | closed, step, 2 * step), done | stuck
                if every(done):
                    return target
            # An element that is done waits, so that it does not depend on the others.
            x, last = np.where(done, x, target), 0.7 * np.abs(target - x)
    raise AccuracyError(_NO_ROOT)


def crossing(
    function: Callable[[Array], Array],
    start: Array,
    step: Numbers,
    tolerance: Numbers,
    limits: tuple[Numbers, Numbers] = (-1e300, 1e300),
) -> Array:
    """Find where increasing functions cross zero, elementwise and without derivatives.

    The search walks out from `start` in growing steps, then closes in by Chandrupatla's rule, so
    it also finds jumps. A function that keeps its sign up to one of the `limits` gives an
    infinite root on that side.
    """
    with np.errstate(all="ignore"):
        near = np.asarray(start, dtype=float)
        f_near = function(near)
        direction = np.where(f_near > 0, -1.0, 1.0)
        far, f_far = near, f_near
        searching = np.ones(f_near.shape, dtype=bool)
        missing = ~searching
        growth = 2.0
        while searching.any():
            near, f_near = np.where(searching, far, near), np.where(searching, f_far, f_near)
            far = np.where(searching, np.clip(far + direction * step, *limits), far)
            f_far = function(far)
            if np.isnan(f_far).any():
                raise AccuracyError(_NO_ROOT)
            searching = (f_far > 0) == (direction < 0)
            missing = searching & (far == np.where(direction < 0, limits[0], limits[1]))
            searching &= ~missing
            step, growth = step * growth, growth * 1.5
        near = np.where(missing, far, near)
        root = bracketed(function, near, far, f_near, f_far, tolerance)
    return np.where(missing, direction * np.inf, root)


def interpolated(
    function: Callable[[Array], Array], start: Array, reach: Array, tolerance: Array
) -> Array | None:
    """The roots of smooth increasing functions within about `reach` of `start`, in a few calls.

    Each call takes several points on a further last axis, which suits a function whose cost is
    mostly overhead. The inverse is interpolated through them. If that does not settle, it is None.
    """
    with np.errstate(all="ignore"):
        for _ in range(4):
            x = start[..., None] + reach[..., None] * np.array([-1.0, -0.45, 0.0, 0.45, 1.0])
            y = function(x)
            if not (np.diff(y) > 0).all():
                return None
            # Neville's scheme, for the value of x at y = 0.
            for order in range(1, 5):
                left, right, before = y[..., :-order], y[..., order:], x
                x = (right * x[..., :-1] - left * x[..., 1:]) / (right - left)
            start, error = x[..., 0], np.abs(before[..., 1] - before[..., 0])
            if (error < tolerance).all():
                return start
            if not (error < reach).all():
                return None
            reach = np.clip(3 * error, 1e-3 * reach, reach)
    return None


def bracketed(
    function: Callable[[Array], Array],
    a: Array,
    b: Array,
    f_a: Array,
    f_b: Array,
    tolerance: Numbers,
) -> Array:
    """Close in on a sign change between `a` and `b`, elementwise (Chandrupatla's rule)."""
    with np.errstate(all="ignore"):
        share = np.clip(np.nan_to_num(f_a / (f_a - f_b), nan=0.5), 0.05, 0.95)
        for _ in range(4 * _MAX_STEPS):
            best = np.where(np.abs(f_a) < np.abs(f_b), a, b)
            margin = (0.5 * tolerance + _EPSILON * np.abs(best)) / np.abs(b - a)
            done = ~(margin < 0.5)
            if done.all():
                return best
            x = np.where(done, a, a + np.clip(share, margin, 1 - margin) * (b - a))
            f_x = function(x)
            if np.isnan(f_x).any():
                break
            same = ((f_x > 0) == (f_a > 0)) | done
            c, f_c = np.where(same, a, b), np.where(same, f_a, f_b)
            b, f_b = np.where(same, b, a), np.where(same, f_b, f_a)
            a, f_a = x, f_x
            xi, phi = (a - b) / (c - b), (f_a - f_b) / (f_c - f_b)
            fitted = f_a / (f_b - f_a) * f_c / (f_b - f_c)
            fitted += (c - a) / (b - a) * f_a / (f_c - f_a) * f_b / (f_c - f_b)
            share = np.where((phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi), fitted, 0.5)
    raise AccuracyError(_NO_ROOT)
