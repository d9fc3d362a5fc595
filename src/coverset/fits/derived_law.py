"""The quantities of a law that has no pivots: each is a function of the parameters."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from coverset.core import arguments
from coverset.core.curve import Converted
from coverset.core.derived import both_ends
from coverset.core.formula import Span
from coverset.core.interval import Call, Interval
from coverset.core.quantity import Quantity, user_pieces
from coverset.core.transform import Transform
from coverset.fits.ageing import Ageing, Laws
from coverset.fits.base import call_with, checked_times
from coverset.fits.origins import normal_score
from coverset.fits.predictions import Predictions, future_call
from coverset.numerics.arrays import Array
from coverset.numerics.incomplete import beta_quantile


def _quantile(laws: Laws, p: Array, *parameters: Array) -> Array:
    return laws(*parameters).ppf(np.clip(p, 1e-300, 1 - 1e-16))


def _mean(laws: Laws, *parameters: Array) -> Array:
    return laws(*(one[..., None] for one in np.broadcast_arrays(*parameters))).mean_beyond(None)


def _order_statistic(of: int, order: int, laws: Laws, z: Array, *parameters: Array) -> Array:
    """The `order`-th of `of` lives, when its normal score is `z`."""
    if order == 1:
        return _quantile(laws, -np.expm1(special.log_ndtr(-z) / of), *parameters)
    return _quantile(laws, beta_quantile(order, of - order + 1, special.ndtr(z)), *parameters)


class DerivedLaw(Ageing, Predictions):
    """Their bounds are those of `coverset.derive`, and so are approximate."""

    @property
    def _span(self) -> Span:
        return 0.0 if self._positive else -np.inf, np.inf

    def quantile(self, p: Any) -> Quantity:
        """The value below which a share `p` of the units lies: ``quantile(0.1)`` is the B10 life.

        Parameters
        ----------
        p
            A share strictly between 0 and 1, or an array of them.

        Returns
        -------
        Quantity
            With an element for each `p`.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.quantile(0.5).estimate, 2)  # 50 log 2
        34.66
        """
        p = arguments.probabilities(p, "p")
        return self._of_law(call_with("quantile", p), _quantile, [p], self._span)

    def survival(self, t: Any, *, given: Any = None) -> Quantity:
        """The probability of exceeding `t`: the reliability at time `t`.

        Parameters
        ----------
        t
            A time or a value, or an array of them.
        given
            An age that the unit has already reached. `t` is still an age, and no further time.

        Returns
        -------
        Quantity
            With an element for each `t`.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.survival(50).estimate, 4)  # 1 / e
        0.3679
        """
        t = checked_times(t)
        arguments.refuse((t < 0) & self._positive, t, "t", "a time cannot be negative.")
        return self._survival_given(t, -np.inf if given is None else self._age(given))

    def mean(self, *, given: Any = None) -> Quantity:
        """The mean. It rests on the law far beyond the data.

        Parameters
        ----------
        given
            An age that the unit has already reached, for its mean remaining life.

        Returns
        -------
        Quantity
            On the scale of the values.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.mean().estimate, 2)
        50.0
        """
        if given is not None:
            return self._mean_given(self._age(given))
        return self._of_law(Call("mean"), _mean, [], self._span)

    def future(self, of: int = 1, order: int = 1) -> Quantity:
        """The `order`-th smallest of `of` new units; by default one new unit.

        Parameters
        ----------
        of
            The number of new units.
        order
            The rank among them: 1 is the first to fail.

        Returns
        -------
        Quantity
            Its `interval` is a prediction interval.

        Examples
        --------
        >>> import coverset as cs
        >>> unit = cs.fit([10, 30, 60, 100], "exponential", mode=["seal", "seal", "gear", "seal"])
        >>> round(unit.future(of=2).estimate, 2)  # 25 log 2
        17.33
        """
        of, order, call = future_call(of, order)
        function = partial(_order_statistic, of, order)
        return replace(self._of_law(call, function, [normal_score()], self._span), formula=None)

    def _two_sided_tolerance(self, content: float, level: float) -> Interval:
        return self._pair(self.quantile((1 - content) / 2), self.quantile((1 + content) / 2), level)

    def _two_sided_all_of(self, of: int, level: float) -> Interval:
        return self._pair(self.future(of, 1), self.future(of, of), level)

    def _pair(self, low: Quantity, high: Quantity, level: float) -> Interval:
        lower, upper = (Converted(one.curve, one.transform) for one in (low, high))
        pieces, notes, error, method, guarantee = both_ends(lower, upper, level)
        assert method is not None
        assert guarantee is not None
        ends = user_pieces(pieces, Transform(), ())
        return Interval(ends, level, guarantee, method, notes=notes, simulation_error=error)
