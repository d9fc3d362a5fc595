"""A family's law at many values of its parameters, and the laws that are made from several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coverset.laws.family import Distribution
from coverset.laws.parametric import LawOfValues
from coverset.numerics.arrays import Array, Numbers

_STEPS = np.linspace(-3.6, 3.6, 81)
#: A trapezoid rule for a law of about unit spread, whose nodes reach far into both tails.
_NODES, _WIDTHS = 2 * np.sinh(_STEPS), np.cosh(_STEPS)
#: The survival curve is integrated piece by piece, between each law's values at these hazards.
_SHARES = -np.expm1(-np.array([1e-6, 1e-4, 3e-3, 0.03, 0.15, 0.5, 1.2, 2.5, 5, 10, 20, 36]))
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(4)
#: Newton's method on the log of a sum of hazards needs about four steps, except beside a limit.
_MOST_STEPS = 12


class Laws(NamedTuple):
    """Laws of a `family`: ``steepness * (x - centre)`` is standard for a value or its log."""

    family: Distribution
    centre: Array
    steepness: Array

    @classmethod
    def of(cls, family: Distribution, location: Numbers, log_spread: Numbers) -> "Laws":
        """At parameters of the values or their logs, which broadcast against any argument."""
        s = family.steepness(np.asarray(log_spread))
        return cls(family, np.asarray(location) + family.centre(s), s)

    def residual(self, x: Array, log: bool) -> Array:
        """`log` says whether `x` holds the logs of the values."""
        own = x if log == self.family.log else np.exp(x) if log else self.family.working(x)
        return self.steepness * (own - self.centre)

    def at_residual(self, z: Array, log: bool) -> Array:
        """The inverse of `residual`."""
        x = self.centre + z / self.steepness
        return x if log == self.family.log else np.log(np.maximum(x, 0.0)) if log else np.exp(x)

    def quantile(self, p: Numbers, log: bool) -> Array:
        return self.at_residual(self.family.standard(self.steepness).ppf(p), log)

    def at_hazard(self, hazard: Array, log: bool) -> Array:
        """The x by which the cumulative hazard has reached `hazard`."""
        law = self.family.standard(self.steepness)
        z = np.asarray(law.ppf(-np.expm1(-hazard)))
        if (hazard > 5).any():
            z = np.where(hazard > 5, law.isf(np.exp(-hazard)), z)
        return self.at_residual(z, log)

    def log_tails(self, x: Array, log: bool) -> tuple[Array, Array]:
        """The logs of the shares below and above `x`."""
        return self.family.standard(self.steepness).log_tails(self.residual(x, log))

    def log_survival(self, x: Array, log: bool) -> Array:
        return self.family.standard(self.steepness).logsf(self.residual(x, log))

    def hazards(self, x: Array, log: bool) -> tuple[Array, Array]:
        """The cumulative hazard at `x`, and its slope. `log` must be set in a log family."""
        law, z = self.family.standard(self.steepness), self.residual(x, log)
        total, slope, _ = law.logsf_slopes(z)
        return -total, np.nan_to_num(
            -slope * self.steepness * (np.exp(x) if log != self.family.log else 1)
        )


class InUnits(LawOfValues):
    """`Laws` as functions of the values."""

    def __init__(self, laws: Laws) -> None:
        self._laws, self._standard = laws, laws.family.standard(laws.steepness)

    @classmethod
    def of(cls, family: Distribution, location: Numbers, log_spread: Numbers) -> "InUnits":
        return cls(Laws.of(family, location, log_spread))

    def logpdf(self, z: Array) -> Array:
        laws = self._laws
        found = self._standard.logpdf(laws.residual(z, False)) + np.log(laws.steepness)
        return found - np.log(z) if laws.family.log else found

    def logcdf(self, z: Array) -> Array:
        return self._standard.logcdf(self._laws.residual(z, False))

    def logsf(self, z: Array) -> Array:
        return self._laws.log_survival(z, False)

    def hazard(self, x: Array) -> Array:
        laws = self._laws
        found = -self._standard.logsf_slopes(laws.residual(x, False))[1] * laws.steepness
        return found / x if laws.family.log else found

    def at_hazard(self, hazard: Array) -> Array:
        return self._laws.at_hazard(hazard, False)


def share_below(values: Laws, limits: Laws, over_limits: bool, stride: int = 1) -> Array:
    """The chance that one of the `values` is below an independent one of the `limits`.

    The parameters need a last axis of length 1. The integral is over the density of the `limits`,
    or else of the `values`, on every `stride`-th node.
    """
    inner, outer = (values, limits) if over_limits else (limits, values)
    nodes = _NODES[::stride]
    weights = _WIDTHS[::stride] * np.exp(outer.family.standard(outer.steepness).logpdf(nodes))
    tails = inner.log_tails(outer.at_residual(nodes, outer.family.log), outer.family.log)
    return (weights * np.exp(tails[not over_limits])).sum(axis=-1) / weights.sum(axis=-1)


class Least(NamedTuple):
    """The law of the least of independent lives, one from each of some `laws`."""

    laws: Sequence[Laws]

    @property
    def log(self) -> bool:
        """Whether x is the log of a life. A life below 0 then counts as 0."""
        return any(one.family.log for one in self.laws)

    def hazards(self, x: Array) -> Array:
        """Each law's cumulative hazard and its slope, shape (laws, 2, ...)."""
        return np.array([np.broadcast_arrays(*one.hazards(x, self.log)) for one in self.laws])

    def at_hazard(self, total: Array) -> Array:
        """The x by which the cumulative hazards add up to `total`."""
        # There no law has more than the total, and some law has more than this share.
        low, high = (self._first_at(share) for share in (total / (len(self.laws) + 1), total))
        x = high
        for _ in range(_MOST_STEPS):
            hazard, slope = self.hazards(x).sum(axis=0)
            excess = np.log(hazard / total)
            low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
            x = np.where(np.abs(excess) > 1e-13, x - excess * hazard / slope, x)
            x = np.where((x >= low) & (x <= high), x, (np.maximum(low, high - 30) + high) / 2)
            if not (np.abs(excess) > 1e-6).any():
                break
        return x

    def _first_at(self, hazard: Array) -> Array:
        """The least x at which one of the laws has this cumulative `hazard`."""
        each = (one.at_hazard(hazard, self.log) for one in self.laws)
        return np.fmin.reduce(np.broadcast_arrays(*each))

    def mean(self) -> Array:
        """The mean life. The parameters need a last axis of length 1."""
        each = np.broadcast_arrays(*(one.quantile(_SHARES, self.log) for one in self.laws))
        top = np.fmin.reduce(each)[..., -1:]
        ladder = top - self.log * np.array([1.0, 3.0, 8.0, 20.0])
        edges = np.sort(
            np.clip(np.concatenate([*each, ladder], -1), top - 200 if self.log else None, top)
        )
        half = np.diff(edges) / 2
        x = (edges[..., :-1, None] + half[..., None] * (1 + _POINTS)).reshape(*half.shape[:-1], -1)
        log_survival = sum(one.log_survival(x, self.log) for one in self.laws)
        pieces = half * (np.exp(log_survival + self.log * x).reshape(*half.shape, -1) @ _WEIGHTS)
        total = pieces.sum(axis=-1) + (np.exp(edges[..., 0]) if self.log else edges[..., 0])
        # If the curve is still heavy where it ends, its area has no bound.
        last = np.exp(top + sum(one.log_survival(top, self.log) for one in self.laws))[..., 0]
        return np.where(self.log & (last > 1e-2 * total), np.inf, total)


class FirstFailure(LawOfValues):
    """`Least` as functions of the values."""

    def __init__(self, families: Sequence[Distribution], *parameters: Array) -> None:
        """Each family has two `parameters`, as in `Laws.of`."""
        laws = list(map(Laws.of, families, parameters[::2], parameters[1::2]))
        self._least, self._each = Least(laws), list(map(InUnits, laws))

    def logpdf(self, z: Array) -> Array:
        return np.log(self.hazard(z)) + self.logsf(z)

    def logsf(self, z: Array) -> Array:
        return np.asarray(sum(one.logsf(z) for one in self._each))

    def hazard(self, x: Array) -> Array:
        return np.asarray(sum(one.hazard(x) for one in self._each))

    def at_hazard(self, hazard: Array) -> Array:
        x = self._least.at_hazard(hazard)
        return np.exp(x) if self._least.log else x

    def mean_beyond(self, age: Array | None) -> Array:
        return self._least.mean() if age is None else super().mean_beyond(age)
