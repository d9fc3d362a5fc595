"""The real quantities of a location-scale model, and fits that hold one of them fixed.

In θ = (a, s) = (β/σ, 1/σ), a value of σ, of a quantile or of a survival probability is a plane. A
value of the mean of a log family is a curved surface.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from coverset.core.likelihood import PRECISE, ROUGH, Fitted, Likelihood
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.lifetimes.targets import LifeTarget
from coverset.numerics.arrays import Array, rows_at
from coverset.numerics.ascent import ascend, solved

#: The information below which a direction counts as flat, when a start is chosen.
_PULL = 0.01


class Plane(NamedTuple):
    """Likelihoods at ``θ = origin + basis @ u``, with `origin` (N, q) and `basis` (N, q, k)."""

    likelihood: Likelihood
    origin: Array
    basis: Array

    def take(self, index: Array) -> "Plane":
        return Plane(
            self.likelihood.take(index), rows_at(self.origin, index), rows_at(self.basis, index)
        )

    def point(self, u: Array) -> Array:
        if len(self.basis) == 1:
            return (self.basis[0] @ u.T + self.origin.T).T
        return self.origin + (self.basis @ u[:, :, None])[:, :, 0]

    def along(self, gradient: Array, information: Array) -> tuple[Array, Array]:
        """A gradient and an information matrix in θ, turned into those in u."""
        basis = self.basis
        if len(basis) > 1:
            return (gradient[:, None] @ basis)[:, 0], basis.mT @ information @ basis
        size, free = basis.shape[1:]
        half = (basis[0].T @ information.T.reshape(size, -1)).reshape(free, size, len(information))
        return (basis[0].T @ gradient.T).T, (basis[0].T @ half).T

    def __call__(self, u: Array) -> tuple[Array, Array, Array]:
        value, gradient, information = self.likelihood(self.point(u))
        return value, *self.along(gradient, information)

    def better(self, one: Array, other: Array, ceiling: float | None) -> Array:
        """For each plane, `other` if it is in range and more likely than `one`, and else `one`."""
        likelier = self(other)[0] > self(one)[0]
        if ceiling is not None:
            likelier &= (other[:, -1] > 0) & (other[:, -1] < 0.01 * ceiling)
        return np.where(likelier[:, None], other, one)

    def nearest(self, free: Fitted, plain: Array, firm: Array) -> Array:
        """The best u for the quadratic at the `free` fit, drawn to `plain` with weights `firm`."""
        pull = (free.information * (free.theta - self.origin)[:, None]).sum(axis=2)
        gradient, information = self.along(pull, free.information)
        gradient, information = gradient + firm * plain, information + np.diag(firm)
        return solved(np.broadcast_to(information, (*gradient.shape, gradient.shape[1])), gradient)


class Constrained(LifeTarget):
    """A quantity that is linear in a, with the design row `c`."""

    def parts(self, theta: Array) -> tuple[Array, Array]:
        """``c @ a`` and s."""
        a, s = self.model.split(theta)
        return (a * self.c).sum(axis=1), s

    def frame(self) -> tuple[Array, Array]:
        """A vector with ``c @ a = 1``, (N, p), and a basis of ``c @ a = 0``, (N, p, p − 1)."""
        c = self.c
        across = (
            np.linalg.svd(c[:, :, None])[0][:, :, 1:]
            if c.shape[1] > 1
            else np.empty((len(c), 1, 0))
        )
        return c / (c * c).sum(axis=1, keepdims=True), across


class _Flat(Constrained):
    """A quantity whose values are planes. If `_keeps_s`, the last coordinate of u is s."""

    _keeps_s = True

    @abstractmethod
    def _plane(self, values: Array) -> tuple[Array, Array]:
        """The origin and the basis. The columns of the basis are orthogonal."""

    def reaches(
        self, likelihood: Likelihood, value: float, free: Fitted, null: Array, goal: Array
    ) -> Array:
        return self.refit(likelihood, np.array([value]), free, null, True, goal)[1] > goal

    def refit(
        self,
        likelihood: Likelihood,
        values: Array,
        free: Fitted,
        near: Array | None,
        rough: bool,
        goal: Array | None = None,
    ) -> tuple[Array, Array]:
        plane = Plane(likelihood, *self._plane(values))
        size = max(len(values), len(free.value))
        ceiling = self.model.ceiling if self._keeps_s else None
        with np.errstate(all="ignore"):
            warm = None if near is None else self._coordinates(plane, near)
            plain = warm[0] if rough and warm is not None else np.zeros(plane.basis.shape[2])
            # The information on s goes as 1/s², so a small one does not mark a flat direction.
            firm = _PULL * (np.arange(len(plain)) < len(plain) - (ceiling is not None))
            start = np.array(
                np.broadcast_to(plane.nearest(free, plain, firm), (size, plane.basis.shape[2])),
                order="F",
            )
            peaked = (np.abs(free.value) > 10 * ROUGH) & (free.value < np.inf)
            start[~(peaked & (np.abs(start) < 1e6).all(axis=1))] = plain
            if ceiling is not None:
                least = plain[-1] or 0.1 / np.abs(plane.basis[:, :, -1]).sum(axis=1)
                start[:, -1] = np.where(start[:, -1] > 0, start[:, -1], least)
            if warm is not None and not rough:
                start = plane.better(start, np.broadcast_to(warm, start.shape), ceiling)
        u, value, _ = ascend(
            Plane.__call__,
            plane,
            start,
            ROUGH if rough else PRECISE,
            concave=self.model.problem.law.log_concave and not self.model.problem.delayed,
            ceiling=ceiling,
            strict=not rough,
            goal=goal,
        )
        return plane.point(u), value

    @staticmethod
    def _coordinates(plane: Plane, theta: Array) -> Array:
        """The u of the point of each plane that is nearest to one `theta`."""
        basis = plane.basis
        return ((theta - plane.origin)[:, None] @ basis)[:, 0] / (basis * basis).sum(axis=1)

    def curve(self, value: float, null: Array, moves: Array) -> Array:
        plane = Plane(self.model.likelihood, *self._plane(np.array([value])))
        u = self._coordinates(plane, null)[0]
        if self._keeps_s and self.model.ceiling is not None:
            return plane.point((u if self.model.failures else 1.0) * np.exp(moves)[:, None])
        return plane.point(u + moves[:, None])


class LogScale(_Flat):
    """log σ."""

    _keeps_s = False
    limits = (-15.0, 25.0)
    # This root is nearly a pivot, and its bounds move little with the simulation error.
    effort = 0.65

    def __init__(self, model: Lifetimes) -> None:
        super().__init__(model, np.zeros((1, model.problem.p)), np.zeros(1))

    def value(self, theta: Array) -> Array:
        return -np.log(theta[:, -1])

    def atom(self, values: Array) -> Array | None:
        # With a free location, every σ explains an empty outcome equally well.
        return (
            None if self.model.problem.one_cell and self.model.problem.p else super().atom(values)
        )

    def _plane(self, values: Array) -> tuple[Array, Array]:
        axes = np.eye(self.c.shape[1] + 1)
        return np.exp(-values)[:, None] * axes[-1], axes[None, :, :-1]


class _Pencil(_Flat):
    def __init__(self, model: Lifetimes, c: Array, level: Array) -> None:
        super().__init__(model, c, level)
        longest = float(np.linalg.norm(c, axis=1).max())
        if c.size and not 0.1 < longest < 10:
            # A coefficient has the unit of its covariate.
            self.size = longest
        if c.shape[1] > 1:
            # By here a regression's likelihood has levelled off or is negligible. Further out,
            # the fit of the other coefficients has no digits left.
            self.limits = (-2e3 * longest, 2e3 * longest)

    def _through(self, y: Array, w: Array) -> tuple[Array, Array]:
        """The plane ``c @ β + wσ = y``, which is ``c @ a + w = s * y``."""
        along, across = self.frame()
        if self.model.ceiling is None:
            return along * (y - w)[:, None], across
        p = along.shape[1]
        basis = np.zeros((max(len(along), len(y)), p + 1, p))
        basis[:, :p, :-1], basis[:, :p, -1], basis[:, p, -1] = across, along * y[:, None], 1.0
        origin = np.zeros((max(len(along), len(w)), p + 1))
        origin[:, :p] = -along * w[:, None]
        return origin, basis


class Linear(_Pencil):
    """``c @ β + wσ``, where `level` holds w."""

    def __init__(self, model: Lifetimes, c: Array, w: Array) -> None:
        super().__init__(model, c, w)
        self.anchor = model.last * self.size
        # A quantile's bounds move fastest with the simulation error, the more so if few units fail.
        self.effort = 1.3 if 3 * model.failures > model.problem.sample.count.sum() else 2.0

    def value(self, theta: Array) -> Array:
        location, s = self.parts(theta)
        return (location + self.level) / s

    def _plane(self, values: Array) -> tuple[Array, Array]:
        return self._through(values, self.level)


class Standardised(_Pencil):
    """``(y − c @ β) / σ``, where `level` holds y."""

    def value(self, theta: Array) -> Array:
        location, s = self.parts(theta)
        return s * self.level - location

    def _plane(self, values: Array) -> tuple[Array, Array]:
        return self._through(self.level, values)
