"""Newton's ascent of many functions at once."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, Self, TypeVar

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array

#: In one step the positive coordinate keeps at least this share of its value.
_KEPT = 0.1
#: It gains at most this many times its value. Along a flat ridge, a full step could land so far
#: out that searches which start from there have no slope to follow.
_GROWTH = 10.0
#: A search that creeps towards a limit ends once its gain is this small.
_SETTLED = 1e-5
#: The same for the last steps of a damped search, which moves a signed root of 2 by 0.001.
_CREEPING = 2e-3
#: The damping of a second search, after one that failed. Along a direction that is flat to within
#: rounding, Newton's undamped step is noise, and can be large enough to lose every digit.
FIRM = 1e-7
#: A curvature counts as at least this when it is damped.
_FLATTEST = 1e-4
NOT_FOUND = "A likelihood's maximum was not found. Check the data for extreme values."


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
    strict: bool = True,
    goal: Array | None = None,
    damping: float = 0.0,
) -> tuple[Array, Array, Array]:
    """Maximise B functions from `start`, shape (B, k): the points, the values and the curvatures.

    `objective` gives the values, the gradients and minus the Hessians. A search ends when the gain
    that Newton's step predicts is below `tolerance`, so it also ends on the way to a limit. With a
    `ceiling` the last coordinate stays positive, and a search that takes it that high ends there.
    A search that fails raises, or without `strict` gives the value NaN. With a `goal` for each
    function, a search ends once it has passed the goal or is settling well short of it.
    `damping` is Marquardt's: the share by which the diagonal of each curvature is raised.
    """
    with np.errstate(all="ignore"):
        # Column order keeps the samples contiguous, which is what the array operations run along.
        u, given = np.asfortranarray(start), data
        value, gradient, curvature = objective(data, u)
        if not u.shape[1]:
            return u, value, curvature
        found = [np.array(u), np.full(len(u), np.nan), np.array(curvature)]
        index, stride = np.arange(len(u)), np.ones(len(u))
        for count in range(most := 500 if strict else 60):
            positive = curvature if concave else _made_positive(curvature)
            if damping:
                positive = positive + damping * np.eye(u.shape[1]) * (positive + _FLATTEST)
            step = _step(gradient, positive, u, ceiling)
            gain = (step * gradient).sum(axis=1)
            noise = 1e-13 * (1 + np.abs(value))
            enough = tolerance if count < 50 else max(tolerance, _SETTLED)
            if damping and count > 400:
                enough = _CREEPING
            going = (gain > enough + 1e-7 * noise) & (stride * gain > 1e-9 * noise)
            if ceiling is not None:
                going &= u[:, -1] < ceiling
            if goal is not None:
                short = goal[index] - value
                settling = (gain < 5) & (ceiling is None or step[:, -1] < 0.5 * u[:, -1])
                going &= (short > 0) & ((short < 3 * gain) | ~settling)
            left = going.nonzero()[0]
            # Setting finished searches aside costs a copy, so wait until a fair share has ended.
            if len(left) <= 0.75 * len(u) or count == most - 1:
                last = (gain <= tolerance + noise) & (np.abs(step) < 0.1 + 0.1 * np.abs(u)).all(
                    axis=1
                )
                best = np.where(last[:, None], u + step, u), value + 0.5 * gain * last, curvature
                if len(u) == len(found[0]):
                    found = list(best)
                else:
                    for whole, part in zip(found, best, strict=True):
                        whole[index] = part
                if not len(left):
                    break
                state = index, stride, u, value, gradient, curvature, step, gain, noise, going
                index, stride, u, value, gradient, curvature, step, gain, noise, going = (
                    part.T.take(left, axis=-1).T for part in state
                )
                found[1][index] = np.nan
                data = data.take(left)
            if ceiling is not None:
                stride = np.minimum(stride, _GROWTH * u[:, -1] / np.maximum(step[:, -1], 1e-300))
            trial = u + stride[:, None] * step
            if ceiling is not None:
                np.maximum(trial[:, -1], _KEPT * u[:, -1], out=trial[:, -1])
            new = objective(data, trial)
            rise = new[0] - value
            better = going & (rise >= -noise) & np.isfinite(new[2][:, 0, 0])
            # A rise well above Newton's forecast marks an exponential slope: lengthen the stride.
            onward = np.where(rise > 0.62 * gain + noise, np.maximum(2 * stride, 1.0), 1.0)
            # A step that promises next to nothing, and gains nothing, has met the rounding error.
            alive = (rise > noise) | (gain > 1e4 * noise) | (stride > 1)
            onward *= alive
            if better.all():
                u, (value, gradient, curvature), stride = trial, new, onward
                continue
            reach = 20 * (1 + np.abs(u).max(axis=1)) / np.abs(step).max(axis=1)
            shorter = np.minimum(0.25 * stride, np.minimum(reach, 1.0)) * alive
            stride = np.where(better, onward, np.where(going, shorter, stride))
            u, value = np.where(better[:, None], trial, u), np.where(better, new[0], value)
            gradient = np.where(better[:, None], new[1], gradient)
            curvature = np.where(better[:, None, None], new[2], curvature)
    if strict and len(failed := np.flatnonzero(np.isnan(found[1]))):
        if damping:
            raise AccuracyError(NOT_FOUND)
        search = partial(ascend, concave=concave, ceiling=ceiling, damping=FIRM)
        again = search(objective, given.take(failed), start[failed], tolerance)
        for whole, part in zip(found, again, strict=True):
            whole[failed] = part
    return found[0], found[1], found[2]


def _step(gradient: Array, curvature: Array, u: Array, ceiling: float | None) -> Array:
    step = solved(curvature, gradient)
    if ceiling is not None:
        floor = (_KEPT - 1) * u[:, -1]
        low = (step[:, -1] < floor).nonzero()[0]
        if len(low):
            # The best step of the quadratic model that keeps the last coordinate positive.
            step[low, -1] = floor[low]
            rest = gradient[low, :-1] - curvature[low, :-1, -1] * floor[low, None]
            step[low, :-1] = solved(curvature[low, :-1, :-1], rest)
    return step


def solved(matrix: Array, vector: Array) -> Array:
    """Solve B positive semidefinite systems. A slight ridge keeps a singular one finite."""
    size, ridge, least = vector.shape[1], 1 + 1e-14, 1e-100
    if size <= 1:
        return vector / (np.abs(matrix[:, :size, :size].sum(axis=1)) + least)
    if size == 2:
        first, mixed = np.abs(matrix[:, 0, 0]) * ridge + least, matrix[:, 0, 1]
        ratio = mixed / first
        answer = np.empty((len(ratio), 2), order="F")
        pivot = np.abs(matrix[:, 1, 1] * ridge - ratio * mixed) + least
        answer[:, 1] = (vector[:, 1] - ratio * vector[:, 0]) / pivot
        answer[:, 0] = vector[:, 0] / first - ratio * answer[:, 1]
        return answer
    lift = 1e-14 * np.abs(np.diagonal(matrix, axis1=1, axis2=2)) + least
    lifted = np.nan_to_num(matrix + lift[:, None] * np.eye(size))
    try:
        return np.linalg.solve(lifted, vector[:, :, None])[:, :, 0]
    except np.linalg.LinAlgError:
        return np.matvec(np.linalg.pinv(lifted), vector)


def _made_positive(matrix: Array) -> Array:
    """B symmetric matrices with the signs of their eigenvalues dropped."""
    if matrix.shape[1] == 1:
        return np.abs(matrix)
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix))
    return (vectors * np.abs(values)[:, None]) @ vectors.mT


def eigen(matrix: Array) -> tuple[Array, Array]:
    """``np.linalg.eigh`` in any order, and far faster on many matrices of one or two rows."""
    if matrix.shape[-1] == 1:
        return matrix[..., 0], np.ones(matrix.shape)
    if matrix.shape[-1] > 2:
        return np.linalg.eigh(np.nan_to_num(matrix))
    a, b, c = matrix[..., 0, 0], matrix[..., 0, 1], matrix[..., 1, 1]
    angle = 0.5 * np.arctan2(2 * b, a - c)
    cos, sin = np.cos(angle), np.sin(angle)
    values, vectors = np.empty(matrix.shape[:-1]), np.empty(matrix.shape)
    values[..., 0] = a * cos**2 + 2 * b * cos * sin + c * sin**2
    values[..., 1] = a * sin**2 - 2 * b * cos * sin + c * cos**2
    vectors[..., 0, 0] = vectors[..., 1, 1] = cos
    vectors[..., 1, 0], vectors[..., 0, 1] = sin, -sin
    return values, vectors
