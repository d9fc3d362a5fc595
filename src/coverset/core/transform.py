"""Monotone maps from an engine's working scale to the scale that users read."""

import math
import sys
from typing import NamedTuple

import numpy as np

from coverset.numerics.arrays import Array, Numbers

_LOG_LARGEST = math.log(sys.float_info.max)


class Link:
    """A monotone function and its inverse. This one is the identity."""

    increasing = True

    def forward(self, x: Array) -> Array:
        return x

    def forward_one(self, x: float) -> float:
        """`forward` of one number."""
        return self.forward(np.array([x])).item()

    def inverse(self, value: Array) -> Array:
        return value

    def log_slope(self, x: Array) -> Array:
        """The log of the absolute derivative of `forward`."""
        return np.zeros_like(x)


class Exp(Link):
    """From a log scale."""

    @np.errstate(over="ignore", under="ignore")
    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def forward_one(self, x: float) -> float:
        return math.inf if x > _LOG_LARGEST else math.exp(x)

    @np.errstate(divide="ignore")
    def inverse(self, value: Array) -> Array:
        return np.log(np.maximum(value, 0.0))

    def log_slope(self, x: Array) -> Array:
        return x


class Log(Link):
    """To a log scale."""

    def forward(self, x: Array) -> Array:
        return EXP.inverse(x)

    def inverse(self, value: Array) -> Array:
        return EXP.forward(value)


class Capped(Link):
    """A rising `link` whose values go no higher than `most`."""

    def __init__(self, link: Link, most: float) -> None:
        self._link, self._most = link, most

    def forward(self, x: Array) -> Array:
        return np.minimum(self._link.forward(x), self._most)

    def inverse(self, value: Array) -> Array:
        return self._link.inverse(value)


IDENTITY, EXP, LOG = Link(), Exp(), Log()


class Transform(NamedTuple):
    """The map ``link(shift + stretch * x)`` on arrays of shape (N, V).

    `shift` and `stretch` are numbers, or columns of shape (N, 1). `stretch` has one sign.
    """

    link: Link = IDENTITY
    shift: Numbers = 0.0
    stretch: Numbers = 1.0

    @property
    def increasing(self) -> bool:
        first = (
            self.stretch if isinstance(self.stretch, float) else np.asarray(self.stretch).item(0)
        )
        return (first > 0) == self.link.increasing

    def forward(self, x: Array) -> Array:
        return self.link.forward(self.shift + self.stretch * x)

    def inverse(self, value: Array) -> Array:
        return (self.link.inverse(value) - self.shift) / self.stretch

    def log_slope(self, x: Array) -> Array:
        """The log of the absolute derivative of `forward`."""
        return self.link.log_slope(self.shift + self.stretch * x) + np.log(np.abs(self.stretch))
