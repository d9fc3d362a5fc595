"""The quantities of a regression: coefficients and their contrasts."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from coverset.core import questions
from coverset.core.chart import Chart
from coverset.core.curve import Certain
from coverset.core.derived import split
from coverset.core.interval import shown
from coverset.core.model import Model
from coverset.core.quantity import Quantity
from coverset.core.transform import IDENTITY, Link, Transform
from coverset.errors import DataError
from coverset.fits.base import ModelVerbs, Q
from coverset.fits.regression.frames import unknown
from coverset.fits.regression.terms import Points, Terms, design_rows
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array


def column_of(terms: Terms, name: Any) -> int | None:
    """The column that a name or a number stands for. Spaces in a term do not matter."""
    if name in terms.names:
        return terms.names.index(name)
    if isinstance(name, int | np.integer) and -len(terms.names) <= name < len(terms.names):
        return int(name) % len(terms.names)
    squeezed = [str(one).replace(" ", "") for one in terms.names]
    wanted = name.replace(" ", "") if isinstance(name, str) else None
    return squeezed.index(wanted) if wanted and squeezed.count(wanted) == 1 else None


class CoefficientVerbs(ModelVerbs[Q]):
    """Those of any regression, whatever its response."""

    linear: LinearModel
    terms: Terms

    @property
    def parameters(self) -> tuple[Any, ...]:
        scale = self.linear.family.scale
        return self.terms.names if scale is None else (*self.terms.names, scale)

    @cached_property
    def inestimable(self) -> tuple[Any, ...]:
        """The coefficients that the design cannot tell apart from others."""
        outside = self.linear.inestimable(np.eye(len(self.terms.names)))
        return tuple(name for name, lost in zip(self.terms.names, outside, strict=True) if lost)

    def _parameter(self, name: Any) -> Q:
        if name == self.linear.family.scale:
            transform = self.linear.family.scale_transform(self.linear.spread)
            if self.linear.known_scale is not None:
                return self._kind(name, Certain(np.zeros(1)), transform)
            curve, origin = self._answers.curve(shape := questions.Shape()), self._origin(shape)
            return self._kind(name, curve, transform, (), self._remarks, None, origin)
        row = np.zeros((1, len(self.terms.names)))
        row[0, self.terms.names.index(name)] = 1.0
        label = name if isinstance(name, str) else f"coefficient[{name}]"
        return self._combination(label, Points(row, ()))

    def _standardised(self, what: str, rows: Array) -> tuple[Array, Array]:
        """`LinearModel.standardised`, for rows that the design can answer for."""
        outside = self.linear.inestimable(rows)
        if outside.any():
            place = f" (point {int(outside.argmax()) + 1})" if len(rows) > 1 else ""
            raise DataError(
                f"{what}{place} is not estimable: the design has rank {self.linear.rank}, and does "
                f"not determine {', '.join(map(repr, self.inestimable))} one by one. Ask for a "
                "point or a contrast in the row space of the design, or drop a redundant term."
            )
        return self.linear.standardised(rows)

    def _combination(self, name: str, points: Points, link: Link = IDENTITY) -> Q:
        shift, c = self._standardised(name, points.rows)
        question = questions.Location(c, np.zeros(len(c)))
        curve = split(
            np.count_nonzero(c, axis=1) > 0,
            lambda at: self._answers.curve(question.take(at)),
            lambda at: Certain(np.zeros(len(at))),
            1,
        )
        transform = Transform(link, shift[:, None], self.linear.spread)
        remarks, origin = self._remarks + points.notes, self._origin(question)
        return self._kind(name, curve, transform, points.shape, remarks, None, origin)

    def contrast(self, weights: Any = None, other: Any = None, /, **named: float) -> Q:
        """A linear combination of the coefficients, with their guarantee.

        Parameters
        ----------
        weights
            A weight for each coefficient, a matrix of such rows, or a mapping from names to
            weights. With `other`, a point.
        other
            A second point. The contrast is then the location at the first less that at the second.
        **named
            Or the weights by name.

        Returns
        -------
        Quantity
            On the log scale in a log family.

        Raises
        ------
        DataError
            If a name is no coefficient, or if the contrast is not estimable.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> round(line.contrast({"x": 3}, {"x": 1}).estimate, 3)
        4.4
        """
        if other is not None:
            return self._combination("contrast", self._difference(weights, other))
        weights = named if weights is None else weights
        if not isinstance(weights, Mapping):
            rows = design_rows(weights, len(self.terms.names), "weights")
            return self._combination("contrast", Points(*rows))
        if not weights or (named and weights is not named):
            raise DataError("Give the weights once: as a list, as a mapping or by name.")
        row = np.zeros((1, len(self.terms.names)))
        for name, weight in weights.items():
            if (index := column_of(self.terms, name)) is None:
                raise DataError(unknown(name, self.terms.names, "coefficient"))
            row[0, index] += design_rows(weight, 1, f"weights[{name!r}]")[0].item()
        return self._combination("contrast", Points(row, ()))

    def _difference(self, point: Any, other: Any) -> Points:
        first, second = (self.terms.rows(one, {}) for one in (point, other))
        sizes = len(first.rows), len(second.rows)
        if min(sizes) > 1 and first.shape != second.shape:
            raise DataError(f"There are {sizes[0]} points against {sizes[1]}: pair them up.")
        shape = np.broadcast_shapes(first.shape, second.shape)
        return Points(first.rows - second.rows, shape, first.notes + second.notes)

    def _needs_a_point(self, *_: Any, **__: Any) -> NoReturn:
        """In a regression this depends on the covariates: ask it of ``at(...)``."""
        raise DataError("In a regression this depends on the covariates: ask it of at(...).")

    quantile = survival = hazard = mean = future = tolerance = all_of = _needs_a_point

    def headline(self) -> list[Quantity]:
        return [self._parameter(name) for name in self.parameters if name not in self.inestimable]

    def _key(self, name: Any) -> Any:
        index = column_of(self.terms, name)
        return name if index is None else self.terms.names[index]

    @property
    def _fixed(self) -> list[Any]:
        scale = self.linear.family.scale if self.linear.known_scale is not None else None
        return [*(self.terms.names[index] for index in self.linear.fixed), *filter(None, [scale])]

    def _chart(self, model: Model) -> Chart:
        if self.inestimable:
            names = ", ".join(map(repr, self.inestimable))
            raise DataError(
                f"{names} are not estimable, so there is no region: drop a redundant term."
            )
        linear = self.linear
        rows = np.delete(np.eye(len(self.terms.names)), list(linear.fixed), axis=0)
        origins, matrix = linear.standardised(rows)
        transforms = [Transform(shift=origin, stretch=linear.spread) for origin in origins.tolist()]
        if linear.known_scale is None:
            matrix = np.block([[np.zeros((len(matrix), 1)), matrix], [np.eye(1, len(matrix) + 1)]])
            transforms.append(self.linear.family.scale_transform(linear.spread))
        return Chart(matrix, transforms)

    def _estimates(self) -> str:
        found = dict.fromkeys(self.inestimable, "not estimable")
        lines = (
            f"\n  {n}: {found.get(n) or shown(self._parameter(n).estimate)}"
            for n in self.parameters
        )
        return "".join(lines) + "".join(f"\n  Note: {note}" for note in self.terms.notes)
