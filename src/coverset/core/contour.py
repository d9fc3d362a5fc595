"""What an engine supplies for several parameters together: a plausibility on a working scale."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from coverset.core.guarantee import Guarantee, weakest
from coverset.core.quantity import Quantity
from coverset.core.transform import Transform
from coverset.errors import DataError
from coverset.numerics.arrays import Array
from coverset.numerics.outline import Outline, grid_outline, reach, star_outline


class Contour(ABC):
    """The joint plausibility of d parameters, with no names or input checks.

    Points are the rows of a (K, d) array. A subclass gives `plausibility`, `center` and `axes`,
    and either `transforms` or its own `working` and `values`. Contours must pickle.
    """

    guarantee: Guarantee
    method: str
    notes: tuple[str, ...] = ()
    simulation_error: float = 0.0
    #: Shape (d,): the working point of greatest plausibility.
    center: Array
    #: Shape (d, d): ``center + axes @ z`` is about one standard error away for a unit vector z.
    axes: Array
    #: Whether the plausibility falls along each ray from `center`. If not, a grid is searched.
    star_shaped: bool = True
    #: The relative accuracy to aim at. A simulated plausibility should set about 1e-3.
    tolerance: float = 1e-7
    #: From each working coordinate to its parameter; none if they are the same.
    transforms: Sequence[Transform] = ()

    @abstractmethod
    def plausibility(self, points: Array) -> Array:
        """The plausibility of working points inside the parameter space, shape (K,)."""

    def margin(self, points: Array, alpha: float) -> Array:
        """A function that is positive just where the plausibility exceeds `alpha`."""
        return self.plausibility(points) - alpha

    def working(self, values: Array) -> Array:
        """The working points of parameter values; not finite outside the parameter space."""
        if not self.transforms:
            return values
        pairs = zip(self.transforms, values.T, strict=True)
        return np.column_stack([transform.inverse(column).ravel() for transform, column in pairs])

    def values(self, points: Array) -> Array:
        """The inverse of `working`."""
        if not self.transforms:
            return points
        pairs = zip(self.transforms, points.T, strict=True)
        return np.column_stack([transform.forward(column).ravel() for transform, column in pairs])

    def admits(self, points: Array) -> Array:
        """Whether working points lie in the parameter space."""
        return np.asarray(np.isfinite(self.working(self.values(points))).all(axis=1))

    def seeds(self) -> Array:
        """Working points from which a grid search should find each piece of a region."""
        return self.center[None]

    def placed(self, z: Array) -> Array:
        """The parameter values at `z` standard errors from `center`."""
        with np.errstate(all="ignore"):
            return self.values(self.center + z @ self.axes.T)

    def at(self, values: Array, alpha: float | None = None) -> Array:
        """The plausibility of any parameter values, or with `alpha` their margin."""
        found = np.full(len(values), 0.0 if alpha is None else -1.0)
        with np.errstate(all="ignore"):
            points = self.working(values)
            usable: Array | slice = slice(None)
            if not np.isfinite(points).all():
                usable = np.flatnonzero(np.isfinite(points).all(axis=1))
            if len(points := points[usable]):
                found[usable] = (
                    self.plausibility(points) if alpha is None else self.margin(points, alpha)
                )
        return found

    def outline(self, alpha: float) -> Outline:
        """The boundary and the size of the set where the plausibility exceeds `alpha`."""

        def margin(z: Array) -> Array:
            return self.at(self.placed(z), alpha)

        if len(self.center) > 2:
            raise DataError("Only a region of two parameters has an area and a boundary.")
        if len(self.center) == 1:
            return self._ends(alpha)
        if self.star_shaped:
            return star_outline(margin, self.placed, self.tolerance)
        seeds = np.linalg.solve(self.axes, (self.seeds() - self.center).T).T
        return grid_outline(margin, self.placed, self.tolerance, seeds)

    def _ends(self, alpha: float) -> Outline:
        if self.at(self.placed(np.zeros((1, 1))), alpha)[0] <= 0:
            return Outline(np.empty((0, 1)), 0.0)
        signs = np.array([[-1.0], [1.0]])
        radius = reach(lambda z: self.at(self.placed(z), alpha), signs, np.ones(2), 1e-11)
        ends = self.placed(signs * radius[:, None])
        past = self.placed(signs * radius[:, None] * (1 + 1e-9))
        with np.errstate(all="ignore"):
            # A set that runs to the edge of the parameter space ends there.
            ends = np.sort(np.where(np.isfinite(self.working(past)), ends, past), axis=0)
        return Outline(ends, float(ends[1, 0] - ends[0, 0]))


class Rectangle(Contour):
    """Bonferroni's product of each quantity's own interval. Of one quantity, it is its interval."""

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self._quantities = quantities
        self.guarantee, self.method = weakest(q.guarantee for q in quantities), quantities[0].method
        if len(quantities) > 1:
            self.guarantee = weakest([self.guarantee, Guarantee.CONSERVATIVE])
            self.method = "Bonferroni rectangle"
        self.notes = tuple(dict.fromkeys(note for q in quantities for note in q.notes))
        self.transforms = [quantity.transform for quantity in quantities]
        # Quartiles that the data leave open are replaced by points on the unit scale.
        ends = np.concatenate([quantity.curve.bounds(0.25, (0, 1)) for quantity in quantities])
        ends = np.where(np.isfinite(ends), ends, ends[:, ::-1] + [-2, 2])
        ends = np.where(np.isfinite(ends), ends, [-1, 1])
        self.center, self.axes = ends.mean(axis=1), np.diag(np.ptp(ends, axis=1) / 2)
        self.simulation_error = max(q.interval().simulation_error for q in quantities)

    def plausibility(self, points: Array) -> Array:
        each = []
        for quantity, column in zip(self._quantities, self.values(points).T, strict=True):
            distinct, index = np.unique(column, return_inverse=True)
            each.append(quantity.plausibility(distinct)[index])
        return np.minimum(len(each) * np.min(each, axis=0), 1.0)

    def outline(self, alpha: float) -> Outline:
        level = 1 - alpha / len(self._quantities)
        ends = np.array([tuple(quantity.interval(level)) for quantity in self._quantities])
        size = float(np.prod(ends[:, 1] - ends[:, 0]))
        if len(ends) != 2:
            return Outline(ends.T, size)
        return Outline(np.column_stack([ends[0, [0, 1, 1, 0, 0]], ends[1, [0, 0, 1, 1, 0]]]), size)
