"""The quantities of a regression of lives or measurements: the law at a point."""

from typing import Any

import numpy as np

from coverset.core.transform import EXP
from coverset.data.design import Design
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.fits.base import Q
from coverset.fits.life_verbs import LifeVerbs
from coverset.fits.population import Place, Population
from coverset.fits.regression.coefficients import CoefficientVerbs
from coverset.laws.family import LocationScale


class RegressionVerbs(CoefficientVerbs[Q], LifeVerbs[Q]):
    """Those of a regression's fit and of its posterior."""

    @property
    def family(self) -> LocationScale:
        return self.linear.family

    @property
    def sample(self) -> Sample:
        return self.linear.sample

    @property
    def design(self) -> Design:
        return self.linear.design

    def at(self, rows: Any = None, /, **covariates: Any) -> Population[Q]:
        """The law at one point or many, with the quantities of a one-sample fit.

        Intervals hold at each point by itself. One far outside the data gets a note.

        Parameters
        ----------
        rows
            A frame or a dict of covariates. For a fit from arrays, a row of X or a matrix of rows.
        **covariates
            Or each covariate by name, as in ``at(kv=20)`` or ``at(kv=[20, 25])``.

        Returns
        -------
        Population
            Ask it for ``quantile``, ``survival``, ``mean``, ``future``, ``tolerance`` or
            ``all_of``.

        Raises
        ------
        DataError
            If a covariate is missing or unknown, or if the design does not determine the law there.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> round(line.at(x=4).mean().estimate, 3)
        9.5
        """
        points, shape, notes = self.terms.rows(rows, covariates)
        shift, c = self._standardised("The law at this point", points)
        spread, known = np.full((1, 1), self.linear.spread), self.linear.known_scale is not None
        return Population(self, Place(self.family, c, shift[None], spread, known, shape), notes)

    def ratio(self, point: Any, other: Any) -> Q:
        """The life at `point` over the life at `other`: the acceleration factor.

        With one spread at all points, it is the same for the mean and for every quantile. It has
        the guarantee of the coefficients.

        Parameters
        ----------
        point, other
            Each a dict of covariates, a frame, or for a fit from arrays a row of X.

        Returns
        -------
        Quantity
            With an element for each pair of points.

        Raises
        ------
        DataError
            If the family is not one of positive values, or if the ratio is not estimable.

        Examples
        --------
        >>> import coverset as cs
        >>> test = {"hot": [0, 0, 1, 1], "hours": [200, 800, 50, 200]}
        >>> life = cs.regress("hours ~ hot", test, "lognormal")
        >>> round(life.ratio({"hot": 0}, {"hot": 1}).estimate, 3)
        4.0
        """
        if not self.family.log:
            raise DataError(
                f"A {self.family.name} regression has no constant ratio of lives: use "
                "contrast(point, other) for their difference, or a family such as 'lognormal'."
            )
        return self._combination("ratio", self._difference(point, other), EXP)
