"""The greatest value of a peaked function on a set that is known only by a membership test."""

import numpy as np

from coverset.numerics.arrays import Array
from coverset.numerics.outline import Map

_RADII = np.concatenate([np.linspace(0.02, 8, 240), np.geomspace(8.3, 1e12, 80)])


def supremum(function: Map, member: Map, hints: Array, tolerance: float, falls: bool) -> float:
    """The supremum of a `function` that is at most 1, and peaks near 0 with a width near 1.

    The rows of `hints` are tried too, and the answer is 0 if no member is found. `falls` says that
    the function falls along every ray from the origin, so that a ray's first member is its best.
    """
    size = hints.shape[1]
    rng, origin = np.random.default_rng(0), np.zeros((1, size))
    holds_origin = bool(member(origin)[0])
    if holds_origin and (top := float(function(origin)[0])) > 1 - 1e-12:
        return min(top, 1.0)
    directions = np.concatenate([np.eye(size), -np.eye(size), rng.normal(size=(64 * size, size))])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    # Staggered radii let some ray land in a band that is narrower than their step.
    radii = _RADII + 0.033 * rng.random((len(directions), 1))
    cloud = directions[:, None] * radii[..., None]
    inside = member(cloud.reshape(-1, size)).reshape(radii.shape)
    if falls:
        inside &= (inside.cumsum(axis=1) == 1) & (not holds_origin)
    points = np.concatenate([cloud[inside], hints[member(hints)], origin[: int(holds_origin)]])
    if not len(points):
        return 0.0
    best, value, width = points[0], -np.inf, 0.5
    count = 8 * size if tolerance > 1e-5 else 48 * size
    while width > tolerance:
        if not holds_origin:
            nearer = _pulled_in(points, member) if len(points) < 4096 else points[:0]
            points = nearer if falls else np.concatenate([points, nearer])
        values = function(points)
        first = np.lexsort((np.linalg.norm(points, axis=1), -values))[0]
        gain = values[first] - value
        if gain > 0:
            best, value = points[first], float(values[first])
        width *= 0.9 if gain > 1e-2 * width * value else 0.5
        points, scale = best[None], width * max(float(np.linalg.norm(best)), 1.0)
        # A thin set needs many tries, and membership is cheap beside the function.
        for tries in (count, 8 * count, 64 * count):
            if len(points) <= count // 4:
                near = best + scale * rng.normal(size=(tries, size))
                points = np.concatenate([points, near[member(near)][:count]])
    return value


def _pulled_in(points: Array, member: Map) -> Array:
    """Members on the edge of the set, between each of `points` and the origin."""
    low, high = np.zeros((len(points), 1)), np.ones((len(points), 1))
    for _ in range(30):
        middle = (low + high) / 2
        inside = member(middle * points)[:, None]
        low, high = np.where(inside, low, middle), np.where(inside, middle, high)
    return high * points
