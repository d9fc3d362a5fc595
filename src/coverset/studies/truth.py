"""The true value of a quantity, in data drawn from a fitted model."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from coverset.core.interval import OUTCOMES
from coverset.core.quantity import Quantity
from coverset.errors import DataError
from coverset.fits.predictions import Predictions
from coverset.numerics.arrays import Array

_AT_THE_LATEST_END = ("mtbf", "intensity", "expected_count")


class _TrueLaw:
    """Stands in for a fit in the `size` runs of `replica`, and answers with their truths.

    A future value is a fresh draw, and a repairable system's "now" is that of the replica.
    """

    def __init__(self, fit: Any, replica: Any, size: int, rng: np.random.Generator) -> None:
        self._fit, self._replica, self._size, self._rng = fit, replica, size, rng

    def __getattr__(self, name: str) -> Any:
        verb = getattr(self._fit, name)
        if name in _AT_THE_LATEST_END:
            return lambda t=None: verb(self._replica.data.latest if t is None else t)
        return verb

    def __getitem__(self, name: Any) -> Quantity:
        return self._fit[name]

    def at(self, *point: Any, **covariates: Any) -> "_TrueLaw":
        return _TrueLaw(self._fit.at(*point, **covariates), self._replica, self._size, self._rng)

    def future(self, *arguments: Any, **options: Any) -> Quantity:
        if not isinstance(self._fit, Predictions):
            return self._fit.future(*arguments, **options)
        return self._order_statistic(*arguments, **options)

    def _order_statistic(self, of: int = 1, order: int = 1) -> Quantity:
        return self._fit.quantile(self._rng.beta(order, of - order + 1, self._size))


def true_model(fit: Any) -> Any:
    """The fit whose estimates are the truth.

    Data are drawn at the maximum of the likelihood, which the usual normal sd is not.
    """
    with suppress(DataError):
        return fit.using("likelihood")
    return fit


def true_values(
    model: Any, replica: Any, pick: Callable[[Any], Quantity], size: int, rng: np.random.Generator
) -> Array:
    """What ``pick`` asks for in each of the `size` runs of `replica`, under `true_model`."""
    quantity = pick(_TrueLaw(model, replica, size, rng))
    if quantity.call and quantity.call.verb in OUTCOMES:
        raise DataError(
            f"The true {quantity.name} must be drawn with the data, which audit cannot do. Study "
            "it with coverage() and a simulator that gives (data, truth)."
        )
    return np.broadcast_to(quantity.estimate, size)
