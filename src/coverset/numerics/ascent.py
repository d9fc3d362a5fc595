"""Newton's ascent of many functions at once."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

_MAX_STEPS = 400
#: In one step the positive coordinate keeps at least this share of its value.
_KEPT = 0.1


class Batch(Protocol):
    """The data of B functions."""

    def take(self, index: Array) -> Self: ...


Data = TypeVar("Data", bound=Batch)


def ascend(
    objective: Callable[[Data, Array], tuple[Array, Array, Array]],
    data: Data,
    start: Array,
    tolerance: float,
    *,
    concave: bool = True,
    ceiling: float | None = None,
) -> tuple[Array, Array, Array]:
    """Maximise B functions from `start`, shape (B, k): the points, the values and the curvatures.

    `objective` gives the values, the gradients and minus the Hessians. A search ends when the gain
    that Newton's step predicts is below `tolerance`, so it also ends on the way to a limit. With a
    `ceiling` the last coordinate stays positive, and a search that takes it that high ends there.
    """
    with np.errstate(all="ignore"):
        u = start
        value, gradient, curvature = objective(data, u)
        if not u.shape[1]:
            return u, value, curvature
        found = np.empty(u.shape), np.empty(value.shape), np.empty(curvature.shape)
        index, stride = np.arange(len(u)), np.ones(len(u))
        for _ in range(_MAX_STEPS):
            step = _step(gradient, curvature if concave else _made_positive(curvature), u, ceiling)
            gain = np.vecdot(step, gradient)
            noise = 1e-13 * (1 + np.abs(value))
            done = (gain <= tolerance + 1e-7 * noise) | (stride * gain < 1e-9 * noise)
            if ceiling is not None:
                done |= u[:, -1] >= ceiling
            finished = np.count_nonzero(done)
            if finished:
                near = (gain <= tolerance)[:, None] & (np.abs(step) < 0.1 + 0.1 * np.abs(u))
                last = near.all(axis=1)
                answers = u + step * last[:, None], value + 0.5 * gain * last, curvature
                if finished == len(found[0]):
                    return answers
                for whole, part in zip(found, answers, strict=True):
                    whole[index[done]] = part[done]
                if finished == len(u):
                    return found
                left = np.flatnonzero(~done)
                state = index, stride, u, value, gradient, curvature, step, gain, noise
                index, stride, u, value, gradient, curvature, step, gain, noise = (
                    part[left] for part in state
                )
                data = data.take(left)
            trial = u + stride[:, None] * step
            if ceiling is not None:
                trial[:, -1] = np.maximum(trial[:, -1], _KEPT * u[:, -1])
            new = objective(data, trial)
            rise = new[0] - value
            better = (rise >= -noise) & np.isfinite(new[2][:, 0, 0])
            # A rise well above Newton's forecast marks an exponential slope: lengthen the stride.
            onward = np.where(rise > 0.62 * gain + noise, 2 * np.maximum(stride, 0.5), 1.0)
            if better.all():
                u, (value, gradient, curvature), stride = trial, new, onward
                continue
            reach = 20 * (1 + np.abs(u).max(axis=1)) / np.abs(step).max(axis=1)
            stride = np.where(better, onward, np.minimum(0.25 * stride, np.minimum(reach, 1.0)))
            u, value = np.where(better[:, None], trial, u), np.where(better, new[0], value)
            gradient = np.where(better[:, None], new[1], gradient)
            curvature = np.where(better[:, None, None], new[2], curvature)
    raise AccuracyError("A likelihood's maximum was not found. Check the data for extreme values.")


def _step(gradient: Array, curvature: Array, u: Array, ceiling: float | None) -> Array:
    step = solved(curvature, gradient)
    if ceiling is not None:
        floor = (_KEPT - 1) * u[:, -1]
        low = step[:, -1] < floor
        if low.any():
            # The best step of the quadratic model that keeps the last coordinate positive.
            step[low, -1] = floor[low]
            rest = gradient[low, :-1] - curvature[low, :-1, -1] * floor[low, None]
            step[low, :-1] = solved(curvature[low, :-1, :-1], rest)
    return step


def solved(matrix: Array, vector: Array) -> Array:
    """Solve B positive semidefinite systems. A slight ridge keeps a singular one finite."""
    size, ridge, least = vector.shape[1], 1 + 1e-14, 1e-100
    if size == 1:
        return vector / (np.abs(matrix[:, 0]) + least)
    if size == 2:
        first, mixed = np.abs(matrix[:, 0, 0]) * ridge + least, matrix[:, 0, 1]
        ratio, last = mixed / first, np.abs(matrix[:, 1, 1])
        answer = np.empty(vector.shape)
        pivot = np.abs(last * ridge - ratio * mixed) + least
        answer[:, 1] = (vector[:, 1] - ratio * vector[:, 0]) / pivot
        answer[:, 0] = vector[:, 0] / first - ratio * answer[:, 1]
        return answer
    lift = 1e-14 * np.abs(np.trace(matrix, axis1=1, axis2=2)) + least
    return np.linalg.solve(matrix + lift[:, None, None] * np.eye(size), vector[:, :, None])[:, :, 0]


def _made_positive(matrix: Array) -> Array:
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix))
    return (vectors * np.abs(values)[:, None]) @ vectors.mT
