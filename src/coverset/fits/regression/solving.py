"""`solve`: the covariate at which a regression's quantity has a given value."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.inverse import Inverse
from coverset.core.quantity import Quantity
from coverset.core.support import Support
from coverset.core.transform import Transform
from coverset.errors import DataError
from coverset.fits.regression.frames import unknown
from coverset.fits.regression.terms import Terms
from coverset.numerics.arrays import Array


class Solving:
    """For the fit of any regression."""

    terms: Terms
    at: Callable[..., Any]

    def solve(
        self, name: Any, question: Callable[[Any], Quantity], value: float, /, **others: Any
    ) -> Quantity:
        """The value of one covariate at which a quantity equals `value`.

        This gives an LD50, the flaw size that is found 90% of the time, a shelf life, the x behind
        a new reading, or the highest stress that meets a life. A covariate's value is in the set if
        `value` is plausible there (Fieller), so the set has the quantity's own guarantee. Where the
        data hardly show the covariate's effect, it is open or in pieces.

        Parameters
        ----------
        name
            The covariate to solve for.
        question
            A function from the law at a point to one quantity, as ``lambda at: at.quantile(0.1)``.
        value
            What that quantity is to be.
        **others
            The values of the other covariates.

        Returns
        -------
        Quantity
            With several solutions, its estimate is the one nearest to the data; with none, NaN.

        Raises
        ------
        DataError
            If `name` is no numeric covariate that varies, or `question` gives no single quantity.

        Examples
        --------
        >>> import coverset as cs
        >>> line = cs.regress("y ~ x", {"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
        >>> round(line.solve("x", lambda at: at.mean(), 9.5).estimate, 6)
        4.0
        """
        terms, wanted = self.terms, arguments.numbers(value, "value")
        name = next((one for one in terms.covariates if name in (one, terms.header(one))), name)
        if name not in terms.covariates:
            raise DataError(unknown(name, terms.covariates, "covariate"))
        seen = terms.covariates[name]
        if seen.dtype.kind not in "fiu" or not np.ptp(seen) or name in others or wanted.ndim:
            raise DataError(f"solve needs one value, and {name!r} must be a number that varies.")
        first = self.at(others | {name: seen[0]})
        asked = question(first) if callable(question) else None
        if not isinstance(asked, Quantity) or asked.shape:
            raise DataError(
                "question must be a function from the law at one point to a single quantity, as "
                "in lambda at: at.quantile(0.1)."
            )
        least, most = (end.item() for end in asked._range())
        if not least < wanted < most:
            raise DataError(f"value={value!r}: {asked.name} lies between {least:g} and {most:g}.")
        support = Support(*(_end(terms, others, name, seen, side) for side in (-1, 1)))
        low, high = support.inverse(np.array([seen.min(), seen.max()], dtype=float))
        middle, unit = (low + high) / 2, (high - low) / 2
        # On a log scale, a million units from the data would overflow.
        far = 25.0 if np.isfinite([support.low, support.high]).any() else np.inf
        at = partial(self._asked, name, question, others, support)
        curve = Inverse(at, float(wanted), middle, unit, (low - far, high + far))
        label = f"{name} at which {asked.name} is {float(wanted):.15g}"
        return Quantity(label, curve, Transform(support))

    def _asked(self, name: Any, question: Any, others: Any, support: Support, x: Array) -> Quantity:
        return question(self.at(others | {name: support.forward(x)}))


def _end(terms: Terms, others: dict[Any, Any], name: Any, seen: Array, side: int) -> float:
    """How far to one `side` the terms have a value, as a log has down to 0."""

    def defined(x: float) -> bool:
        try:
            terms.rows(others | {name: x}, {})
        except DataError:
            return False
        return True

    inside, span = float(seen.max() if side > 0 else seen.min()), float(np.ptp(seen))
    if defined(outside := inside + side * 1e6 * span):
        return side * np.inf
    if side * inside < 0 and defined(-side * 1e-200) and not defined(0.0):
        return 0.0
    for _ in range(45):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if defined(middle) else (inside, middle)
    # An end that the data reach, such as 0 under a root, must lie just beyond them.
    return inside if inside not in seen else outside
