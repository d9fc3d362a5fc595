"""The joint plausibility of the several parameters of a user's model."""

import numpy as np

from coverset.core.contour import Contour
from coverset.core.guarantee import weakest
from coverset.core.random_set import RandomSet
from coverset.engines.association.curve import simulation_error
from coverset.engines.association.statistic import Statistic
from coverset.engines.association.survey import Line, checked, refuse_atom_anywhere
from coverset.errors import AccuracyError
from coverset.numerics.arrays import Array
from coverset.numerics.outline import Outline, scattered_outline

#: Within this many standard errors of the centre, the user's function must not fail.
_NEAR = 8.0


class InferredContour(Contour):
    """The greatest contour of `random_set` among the u that could have given the data."""

    def __init__(self, statistic: Statistic, random_set: RandomSet) -> None:
        self._statistic, self._set, self._support = statistic, random_set, statistic.support
        self.guarantee = weakest([statistic.guarantee, random_set.guarantee])
        self.method = f"{random_set.name}, from the user's {statistic.method}"
        self.simulation_error = simulation_error(statistic, random_set, 0.05)
        # A grid of simulations would take minutes, so their boundary is sought along rays.
        self.star_shaped = bool(statistic.draws)
        self.tolerance = 2e-3 if statistic.draws else 1e-5 if random_set.tabulated else 1e-7
        point = self._support.start()
        statistic.verify(point[None], False)
        self._locate(point)

    def working(self, values: Array) -> Array:
        return self._support.working(values)

    def values(self, points: Array) -> Array:
        return self._support.values(points)

    def _locate(self, point: Array) -> None:
        """Find a centre and axes from the normal scores of u."""
        statistic, pilot = self._statistic, self._statistic.pilot()
        steps = np.ones(len(point))
        for _ in range(12):
            before = point.copy()
            for index in range(len(point)):
                point[index], steps[index] = self._line_search(point, index)
            if (np.abs(self.working(point) - self.working(before)) <= 0.2 * steps).all():
                break
        z = checked(statistic, point[None], pilot.scores(point[None]))[0]
        statistic.verify(point[None], True)
        center = self.working(point)
        for _ in range(40):
            ends = [
                pilot.scores(self.values(center + side * np.diag(steps))) for side in (-0.3, 0.3)
            ]
            slopes = np.nan_to_num(ends[1] - ends[0]).T / 0.6
            information = slopes.T @ slopes + 0.01 * np.eye(len(point))
            # Gauss–Newton steps follow a ridge, along which line searches crawl.
            move = steps * np.linalg.solve(information, slopes.T @ z)
            tried = center - np.array([[1.0], [0.3], [0.1]]) * move
            scores = pilot.scores(self.values(tried))
            best = np.nan_to_num(np.vecdot(scores, scores), nan=np.inf).argmin()
            if not scores[best] @ scores[best] < z @ z - 0.01 or z @ z < len(z) - len(point):
                break
            center, z = tried[best], scores[best]
        if len(z) <= len(point) and np.abs(z).max() > (2 if pilot.draws else 6):
            for index in range(len(point)):
                refuse_atom_anywhere(statistic, Line(statistic, point, index), index)
            raise AccuracyError("No parameters that fit t were found. Check t, or narrow support=.")
        values, vectors = np.linalg.eigh(information)
        self.center, self.axes = center, steps[:, None] * vectors / np.sqrt(values)

    def _line_search(self, point: Array, index: int) -> tuple[float, float]:
        """A good value of one parameter, and the working distance that moves the scores by 1."""
        nodes, z = Line(self._statistic, point, index).nearest()
        theta = np.tile(point, (len(nodes), 1))
        theta[:, index] = nodes
        x = self.working(theta)[:, index]
        usable = np.isfinite(x) & ~np.isnan(z).any(axis=1)
        if not usable.any():
            raise self._statistic.failure(point)
        nodes, x, z = nodes[usable], x[usable], z[usable]
        loss = np.vecdot(z, z)
        # The best may lie at infinity, so the nearest value that is about as good is taken.
        good = loss <= loss.min() + 0.05 + max(z.shape[1] - len(point), 0)
        best = np.where(good, np.abs(x - self.working(point)[index]), np.inf).argmin()
        moved = np.linalg.norm(z - z[best], axis=1) > 1
        return nodes[best], np.abs(x[moved] - x[best]).min() if moved.any() else 1.0

    def _visits(self) -> Array:
        """The centre, and each other place that fits on a line through it along a parameter."""
        middle, found = self.values(self.center[None])[0], [self.center[None]]
        for index in range(len(middle)):
            line = Line(self._statistic, middle, index)
            nodes, z = line.everywhere()
            others = nodes[line.visits(z)]
            if len(others) > 1:
                others = np.delete(others, np.abs(others - middle[index]).argmin())
                found.append(self.working(line.points(others)))
        points = np.concatenate(found)
        return points[np.isfinite(points).all(axis=1)]

    def outline(self, alpha: float) -> Outline:
        seeds = self._visits() if len(self.center) == 2 else self.center[None]
        seeds = seeds[self.at(self.values(seeds), alpha) > 0]
        if len(seeds) < 2:
            return super().outline(alpha)
        if self.star_shaped:
            raise AccuracyError(
                "The region is in pieces, which a simulator is too slow to outline. Use contains() "
                "or plausibility(), or narrow support= to one piece."
            )
        places = np.linalg.solve(self.axes, (seeds - self.center).T).T
        return scattered_outline(
            lambda z: self.at(self.placed(z), alpha), self.placed, self.tolerance, places
        )

    def plausibility(self, points: Array) -> Array:
        theta = self.values(points)
        found = self._statistic.plausibility(theta, self._set)
        far = np.abs(np.linalg.solve(self.axes, (points - self.center).T)).max(axis=0) > _NEAR
        return checked(self._statistic, theta, np.where(np.isnan(found) & far, 0.0, found))
