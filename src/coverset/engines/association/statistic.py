"""A user's statistic, as the auxiliary values u that could have given it under each parameter."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from coverset.core.guarantee import Guarantee
from coverset.core.random_set import RandomSet
from coverset.core.user_function import UserFunction, plain
from coverset.engines.association.support import Support
from coverset.errors import DataError
from coverset.numerics.arrays import Array
from coverset.numerics.roots import bracketed

#: The normal score of the last u below 1.
_EDGE = 8.2
_ATOM = "t has a probability of its own, so the statistic is discrete: give discrete=True."


class Statistic(ABC):
    """The observed `t`, shape (m,), with its law. `step` is 0 unless it is discrete.

    Parameters are the rows of a (K, d) array. Where the user's function fails, answers are NaN.
    """

    method: str
    #: The number of draws behind each probability; 0 if none.
    draws = 0
    #: The parameter values a decade at which a search can afford to start.
    density = 6

    def __init__(self, t: Array, step: float, support: Support) -> None:
        self.t, self.step, self.support, self.dim = t, step, support, len(t)

    @property
    def guarantee(self) -> Guarantee:
        return Guarantee.CONSERVATIVE if self.step or self.draws else Guarantee.EXACT

    @abstractmethod
    def span_at(self, t: Array, theta: Array) -> tuple[Array, Array]:
        """The least and the greatest u that give each row of `t`, both of shape (K, dim)."""

    @abstractmethod
    def failure(self, theta: Array) -> DataError:
        """The error for one parameter at which the answer is NaN."""

    @abstractmethod
    def verify(self, theta: Array, strict: bool) -> None:
        """Refuse a function that is not what it must be at these parameters.

        Unless `strict`, they may be far from the data, and NaN is let pass.
        """

    def excuse(self, theta: Array) -> None:
        """Refuse NaN at these far parameters, unless an overflow could explain it."""
        return

    def refuse_atom(self, theta: Array) -> None:
        """Refuse a continuous statistic whose t has a probability at any of these parameters."""
        return

    def span(self, theta: Array) -> tuple[Array, Array]:
        """`span_at` the observed value."""
        return self.span_at(np.tile(self.t, (len(theta), 1)), theta)

    def scores(self, theta: Array) -> Array:
        """The normal scores of u, cut off where they can no longer be told apart."""
        low, high = self.span(theta)
        least = 20 / self.draws if self.draws else 1e-12
        return special.ndtri(np.clip((low + high) / 2, least, 1 - least))

    def plausibility(self, theta: Array, random_set: RandomSet) -> Array:
        low, high = self.span(theta)
        found, usable = np.full(len(theta), np.nan), ~np.isnan(low + high).any(axis=1)
        if usable.any():
            found[usable] = random_set.supremum(low[usable], high[usable])
        return found

    @property
    def deepest(self) -> int:
        """The number of draws behind the smallest probabilities."""
        return self.draws

    def rising(self, theta: Array) -> int:
        """1 if u rises with a statistic of one component at this parameter, and −1 if it falls."""
        return 1

    def pilot(self) -> "Statistic":
        """A cheap stand-in, good enough to find the plausible parameters."""
        return self

    def resolving(self, alpha: float) -> "Statistic":
        """The same statistic, with enough draws for a plausibility of `alpha`."""
        return self


class Distribution(Statistic):
    """``cdf(t, theta)``. A vector `t` has one value for each component, or one for a pivot."""

    method = "distribution function"
    density = 48

    def __init__(self, cdf: Callable[..., Any], t: Array, step: float, support: Support) -> None:
        super().__init__(t, step, support)
        self._cdf = UserFunction(cdf, "cdf", self.dim, [plain, support.passed])
        if self.dim > 1 and not step:
            with np.errstate(all="ignore"):
                self.dim = 1 if np.size(cdf(t, support.passed(support.start()))) == 1 else self.dim
            self._cdf = UserFunction(cdf, "cdf", self.dim, self._cdf.forms)

    def _at_most(self, t: Array, theta: Array) -> Array:
        found = self._cdf(t, theta)
        if not (self.step % 1 or (self.step and (self.t % 1).any())):
            return found
        # A fraction can round to just below its jump: 0.29 * 100 is less than 29.
        return np.fmax(found, self._cdf(t + 1e-13 * (np.abs(t) + self.step), theta))

    def span_at(self, t: Array, theta: Array) -> tuple[Array, Array]:
        high = self._at_most(t, theta)
        bad = ((high < -1e-9) | (high > 1 + 1e-9)).any(axis=1, keepdims=True)
        high = np.where(bad, np.nan, np.clip(high, 0.0, 1.0))
        if not self.step:
            return high, high
        low = self._at_most(t - self.step, theta)
        # SciPy's special functions of counts are NaN below 0.
        return np.clip(np.where(np.isnan(low) & (t < self.step), 0.0, low), 0.0, high), high

    def failure(self, theta: Array) -> DataError:
        value = self._cdf(self.t[None], theta[None])[0]
        if np.isnan(value).any():
            return self._cdf.failure(self.t, theta)
        return DataError(
            f"cdf returned {plain(value)} at theta = {plain(theta)}: a probability lies between 0 "
            "and 1. Mend it, or narrow support=."
        )

    def excuse(self, theta: Array) -> None:
        finite = np.isfinite(self._cdf(np.tile(self.t, (len(theta), 1)), theta)).all(axis=1)
        if finite.any():
            raise self.failure(theta[finite][np.abs(theta[finite]).sum(axis=1).argmin()])

    def verify(self, theta: Array, strict: bool) -> None:
        if self.dim != len(self.t):
            return
        # The probes keep the sign of t, since a formula often holds on one side of 0 alone.
        reach = np.concatenate([[0.0], np.geomspace(1e-4, 3, 40)])[:, None]
        for point in theta:
            for index in range(min(self.dim, 8)):
                value, size = self.t[index], abs(self.t[index]) or 1.0
                steps = self.step * np.arange(41.0)[:, None]
                up = steps if self.step else size * (reach if value >= 0 else reach / (1 + reach))
                down = abs(value) * (reach / (1 + reach) if value > 0 else reach)
                down = np.where(steps <= abs(value), steps, np.nan) if self.step else down
                for sign, moves in ((1, up), (-1, down[~np.isnan(down[:, 0])])):
                    t = self.t + sign * moves * (np.arange(self.dim) == index)
                    self._require_rising(t, point, index, sign)
        if strict:
            self.refuse_atom(theta)

    def refuse_atom(self, theta: Array) -> None:
        if self.step or self.dim != len(self.t):
            return
        t = np.tile(self.t, (len(theta), 1))
        if (self._cdf(t, theta) - self._cdf(np.nextafter(t, -np.inf), theta) > 1e-3).any():
            raise DataError(f"cdf jumps at t, and so {_ATOM}")

    def _require_rising(self, t: Array, theta: Array, index: int, sign: int) -> None:
        u = self._cdf(t, np.tile(theta, (len(t), 1)))[:, index]
        # Once the probability has run out, a formula need no longer hold.
        left = np.logical_and.accumulate((1 - u if sign > 0 else u) > 0.01)
        wrong = (sign * np.diff(u) < -1e-7) & left[1:] & (u[1:] >= 0) & (u[1:] <= 1)
        if wrong.any():
            raise DataError(
                f"cdf is not monotone in t: at theta = {plain(theta)} it falls near t = "
                f"{t[wrong.argmax(), index]:.6g}. It must give P(T <= t), which cannot decrease."
            )


class Association(Statistic):
    """``t = association(u, theta)``, with each component of t monotone in its own one of u."""

    method = "association"

    def __init__(self, link: Callable[..., Any], t: Array, step: float, support: Support) -> None:
        super().__init__(t, step, support)
        probes = np.vstack([np.full(self.dim, 0.4), 0.4 + 0.5 * np.eye(self.dim)])
        start = np.tile(support.start(), (len(probes), 1))
        for form in (plain, np.asarray):
            self._link = UserFunction(link, "association", self.dim, [form, support.passed])
            try:
                self._link(probes, start)
            except IndexError:
                continue
            break
        else:
            raise DataError(
                f"association indexes past u, which has as many components as t ({self.dim}), or "
                "past theta. For a statistic of many random numbers, use simulate=."
            )
        # What `verify` learns: whether components share a u, and which way each moves with it.
        self._tangled, self._direction = False, np.ones(self.dim)

    def _solved(self, z: Array, t: Array, theta: Array, part: slice, ties: int) -> Array:
        """The scores `z` with those in `part` solved for. `ties` picks an end of a flat."""
        failed = np.zeros(len(z), dtype=bool)

        def excess(scores: Array) -> Array:
            z[:, part] = scores
            found = self._link(special.ndtr(z), theta)[:, part] - t[:, part]
            failed[np.isnan(found).any(axis=1)] = True
            return np.where(np.isnan(found), 0.0, found)

        def gap(found: Array) -> Array:
            if not self.step:
                return direction * found
            return np.where(np.abs(found) < 1e-6 * self.step, -ties, direction * np.sign(found))

        a, b = (np.full(z[:, part].shape, end) for end in (-_EDGE, _EDGE))
        first, last = excess(a), excess(b)
        direction = np.where(last == first, self._direction[part], np.where(last > first, 1, -1))
        first, last = gap(first), gap(last)
        a, b = np.where(last <= 0, b, a), np.where(first > 0, a, b)
        z[:, part] = bracketed(lambda x: gap(excess(x)), a, b, first, last, 1e-11)
        return np.where(failed[:, None], np.nan, z)

    def _u(self, t: Array, theta: Array, ties: int) -> Array:
        z = np.zeros(t.shape)
        if not self._tangled:
            z = self._solved(z, t, theta, slice(None), ties)
        for sweep in range(self._tangled * (self.dim + 1)):
            before = z.copy()
            for index in range(self.dim):
                z = self._solved(z, t, theta, slice(index, index + 1), ties)
            if not (np.abs(z - before) > 1e-7).any():
                break
            if sweep == self.dim:
                raise DataError(
                    "association cannot be solved for u. Write it so that each component of t "
                    "depends only on its own component of u and on earlier ones, or use simulate=."
                )
        return np.where(np.abs(z) >= _EDGE, z > 0, special.ndtr(z))

    def span_at(self, t: Array, theta: Array) -> tuple[Array, Array]:
        high = self._u(t, theta, 1)
        return (self._u(t, theta, -1) if self.step else high), high

    def rising(self, theta: Array) -> int:
        low, high = self._link(np.array([[1e-9], [1 - 1e-9]]), np.array([theta, theta]))[:, 0]
        return 1 if high >= low else -1

    def _lines(self) -> Array:
        """For each component, points along it through the cube: shape (dim, V, dim)."""
        u = np.union1d(special.ndtr(np.linspace(-_EDGE, _EDGE, 42)), np.linspace(0.01, 0.99, 99))
        return np.where(np.eye(self.dim, dtype=bool)[:, None], u[:, None], 0.4)

    def failure(self, theta: Array) -> DataError:
        u = self._lines().reshape(-1, self.dim)
        bad = np.isnan(self._link(u, np.tile(theta, (len(u), 1)))).any(axis=1)
        return self._link.failure(u[bad.argmax()], theta)

    def verify(self, theta: Array, strict: bool) -> None:
        for point in theta:
            for index, u in enumerate(self._lines()):
                found = self._link(u, np.tile(point, (len(u), 1)))
                if np.isnan(found).any():
                    if strict:
                        raise self.failure(point)
                    continue
                self._tangled |= bool((np.delete(found != found[0], index, axis=1)).any())
                own = found[np.isfinite(found[:, index]), index]
                moves, noise = np.diff(own), 1e-9 * np.abs(own[1:])
                if moves.any():
                    self._direction[index] = np.sign(own[-1] - own[0])
                flat = strict and not self.step and not moves.any()
                if flat or ((moves > noise).any() and (moves < -noise).any()):
                    which = "u" if self.dim == 1 else f"u[{index}]"
                    raise DataError(
                        f"association is not monotone in {which} at theta = {plain(point)}. Write "
                        "it with a quantile function, or use simulate=."
                    )
                if strict and not self.step and (own[20:-20] == self.t[index]).sum() > 1:
                    raise DataError(f"association is flat in u, and so {_ATOM}")
        if self._tangled and self.step:
            raise DataError("Discrete components that share a u need simulate=.")
