"""The boundary and the area of a set in the plane, given as where a function is positive.

Points are rows, in units in which the set has a size near 1. `place` maps them to the coordinates
in which the boundary and the area are wanted.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array
from coverset.numerics.roots import crossing

Map: TypeAlias = Callable[[Array], Array]

#: A set that reaches this far counts as unbounded.
FAR = 1e7
#: The boundary of an unbounded set is traced this far.
_SHOWN = 15.0
_MOST_VERTICES, _MOST_HALVINGS = 20_000, 40
_GRID = 97


class Outline(NamedTuple):
    """A boundary, with a row of NaN between its parts, and the area that it encloses."""

    boundary: Array
    area: float


def reach(margin: Map, directions: Array, start: Array, tolerance: float) -> Array:
    """How far the set extends from the origin along unit `directions`; ``inf`` past `FAR`."""

    def outside(log_radius: Array) -> Array:
        return -margin(np.exp(log_radius)[:, None] * directions)

    return np.exp(crossing(outside, np.log(start), 0.05, tolerance, (-40.0, np.log(FAR))))


def star_outline(margin: Map, place: Map, tolerance: float) -> Outline:
    """The outline of a set that holds the segment from the origin to each of its points."""
    if margin(np.zeros((1, 2)))[0] <= 0:
        return Outline(np.empty((0, 2)), 0.0)
    precision = tolerance if tolerance > 1e-5 else 1e-10

    def along(directions: Array, start: Array) -> Array:
        radius = reach(margin, directions, start, precision)[:, None]
        points = np.minimum(radius, FAR) * directions
        # The set may also be cut off by the edge of a chart, on which `place` is infinite.
        past = place(points * (1 + 4 * precision))
        closed = (radius < FAR) & np.isfinite(past).all(axis=1, keepdims=True)
        return np.where(closed, points, np.nan)

    def between(first: Array, second: Array) -> Array:
        radii = np.hypot(*first.T), np.hypot(*second.T)
        middle = first / radii[0][:, None] + second / radii[1][:, None]
        return along(middle / np.hypot(*middle.T)[:, None], np.sqrt(radii[0] * radii[1]))

    def ring(count: int) -> Array:
        angle = 2 * np.pi * np.arange(count) / count
        points = along(np.column_stack([np.cos(angle), np.sin(angle)]), np.full(count, 2.0))
        return np.concatenate([points, points[:1]])

    loop, area = _refined(ring(16), between, place, tolerance)
    if np.isfinite(area):
        return Outline(place(loop), abs(area))
    points = ring(48 if tolerance > 1e-5 else 256)
    return Outline(place(np.where(np.hypot(*points.T)[:, None] < _SHOWN, points, np.nan)), np.inf)


def grid_outline(margin: Map, place: Map, tolerance: float, seeds: Array) -> Outline:
    """The outline of any set: in pieces, or with holes. `seeds` are points that may lie in it.

    A piece smaller than a hundredth of the whole set's extent can be missed.
    """
    points = np.concatenate([_square(np.sinh(np.linspace(-8, 8, _GRID))), seeds])
    inside, unit = points[margin(points) > 0], _square(np.linspace(-1, 1, _GRID))
    if not len(inside):
        return Outline(np.empty((0, 2)), 0.0)
    edge, growth = np.abs(unit).max(axis=1) == 1, 1.3
    while True:
        center, frame = _frame(inside)
        if np.abs(frame).max() > FAR or np.abs(place(inside)).max() > 1e100:
            lines = _lines(_SHOWN * unit, margin(_SHOWN * unit))
            return Outline(_joined([place(line) for line in lines]), np.inf)
        points = center + growth * unit @ frame
        values = margin(points)
        if not (values[edge] > 0).any():
            break
        inside, growth = np.concatenate([inside, points[values > 0]]), 2.0

    def onto(start: Array, normal: Array) -> Array:
        """The boundary point on each outward `normal`, within its length of `start`."""
        shift = crossing(
            lambda x: -margin(start + x[:, None] * normal), 0 * start[:, 0], 0.02, 1e-9, (-1, 1)
        )
        return start + np.where(np.isfinite(shift), shift, 0.0)[:, None] * normal

    def between(first: Array, second: Array) -> Array:
        return onto((first + second) / 2, 2 * _turned(second - first) @ stretch)

    # Normals are taken on the grid, where a thin set is round.
    stretch = frame.T @ frame / np.linalg.det(frame)
    cell, loops, total = 2 * growth / _GRID * np.sqrt(np.linalg.det(frame)), [], 0.0
    for line in _lines(points, np.sign(values) - 0.5 * (values == 0)):
        normal = _turned(np.roll(line[:-1], -1, axis=0) - np.roll(line[:-1], 1, axis=0)) @ stretch
        length = np.hypot(*(normal @ np.linalg.inv(frame)).T) * np.sqrt(np.linalg.det(frame))
        loop = onto(line[:-1], 1.5 * cell * normal / length[:, None])
        loop, area = _refined(np.concatenate([loop, loop[:1]]), between, place, tolerance)
        loops.append(place(loop))
        total += area
    return Outline(_joined(loops), abs(total))


def scattered_outline(margin: Map, place: Map, tolerance: float, seeds: Array) -> Outline:
    """The outline of a set whose pieces may be tiny and far apart, with one of `seeds` in each."""

    def about(seed: Array) -> Outline:
        def own(z: Array) -> Array:
            distances = np.linalg.norm(z[:, None] + seed - seeds, axis=2).min(axis=1)
            return np.where(
                np.linalg.norm(z, axis=1) <= distances * (1 + 1e-9), margin(z + seed), -1.0
            )

        return grid_outline(own, lambda z: place(z + seed), tolerance, np.zeros((1, 2)))

    boundaries, areas = zip(*map(about, seeds), strict=True)
    return Outline(_joined(list(boundaries)), sum(areas))


def _square(ticks: Array) -> Array:
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def _turned(vectors: Array) -> Array:
    """A quarter turn clockwise, which points out of a loop that runs anticlockwise."""
    return vectors[:, ::-1] * [1, -1]


def _frame(points: Array) -> tuple[Array, Array]:
    """The centre and the half sides (rows) of a box about `points`, on their principal axes."""
    mean = points.mean(axis=0)
    first = np.linalg.eigh((points - mean).T @ (points - mean))[1][:, 1]
    axes = np.array([first, [-first[1], first[0]]])
    turned = (points - mean) @ axes.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    return mean + (low + high) / 2 @ axes, ((high - low) / 2 + 0.1)[:, None] * axes


def _lines(points: Array, values: Array) -> list[Array]:
    """The zero lines of `values` on a square grid, each with the set on its left."""
    import contourpy

    x, y, z = (v.reshape(_GRID, _GRID) for v in (*points.T, np.clip(values, -1, 1)))
    return [np.asarray(line) for line in contourpy.contour_generator(x, y, z).lines(0.0)]


def _joined(parts: list[Array]) -> Array:
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap, *(rows for part in parts for rows in (part, gap))])[1:-1]


def _signed_area(first: Array, second: Array) -> Array:
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def _refined(
    loop: Array, between: Callable[[Array, Array], Array], place: Map, tolerance: float
) -> tuple[Array, float]:
    """Halve the edges of a closed loop until none adds `tolerance` of the signed area."""
    rough, bulge, depth = np.arange(len(loop) - 1), 0.0, 0
    with np.errstate(all="ignore"):
        while np.isfinite(placed := place(loop)).all():
            placed = placed - placed.mean(axis=0)
            area = float(_signed_area(placed[:-1], placed[1:]).sum())
            if not len(rough):
                return loop, area + bulge
            if len(loop) > _MOST_VERTICES:
                raise AccuracyError("The boundary of the region is too ragged to trace.")
            first, second = loop[rough], loop[rough + 1]
            middle = between(first, second)
            start = place(first)
            gain = _signed_area(place(middle) - start, place(second) - start)
            # An edge that halving has not mended by now is a true step in the boundary.
            depth += 1
            fine = ~(np.abs(gain) > tolerance * abs(area)) | (depth > _MOST_HALVINGS)
            # Archimedes: a parabolic segment is a third larger than its inscribed triangle.
            bulge += float(gain[fine].sum()) / 3
            loop = np.insert(loop, rough + 1, middle, axis=0)
            split = (rough + np.arange(len(rough)))[~fine]
            rough = np.column_stack([split, split + 1]).ravel()
    return loop, np.inf
