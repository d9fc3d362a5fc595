"""The log-likelihoods of many location-scale samples, with their derivatives.

The parameters are θ = (a, s) = (β/σ, 1/σ), or a alone where σ is known. A residual
``z = s * y - x @ a`` is linear in them, so the function is concave for a log-concave law. Arrays
hold the samples on their last axis, which makes the sums over a few rows fast.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from coverset.data.blocks import NARROW, Rows, log_reached, log_within
from coverset.laws.standard import Law, SmallestExtreme
from coverset.numerics.arrays import Array

_OBSERVED, _SUSPENDED, _BELOW, _BRACKETED, _ENTERED = range(5)
#: The least log-likelihood of a row. It keeps a zero weight from meeting an infinity.
_FLOOR = -1e30
Term = Callable[..., Array]


class _Shared(NamedTuple):
    """Rows with the same y in every sample."""

    columns: Array
    """Shape (R, p + 1): the derivatives of the residuals."""

    def take(self, index: Array) -> Self:
        return self

    def residuals(self, theta: Array) -> Array:
        return self.columns @ theta

    def gradient(self, slope: Array) -> Array:
        return self.columns.T @ slope

    def gram(self, other: Self, bend: Array) -> Array:
        return _gram(self.columns, other.columns, bend)

    @staticmethod
    def sums(term: Term, ends: Sequence["_Shared"], weight: Array, points: Array) -> Array:
        """The weighted sum of a `term` of the `ends` in every sample at K `points`: (K, B)."""
        return np.fmax(term(*(end.residuals(points) for end in ends)), _FLOOR).T @ weight


class _Varying(NamedTuple):
    """Rows with a y for each sample."""

    y: Array
    minus_x: Array

    def take(self, index: Array) -> "_Varying":
        return _Varying(self.y.take(index, axis=1), self.minus_x)

    def residuals(self, theta: Array) -> Array:
        theta = theta.astype(self.y.dtype, copy=False)
        z, x = self.y * theta[-1], self.minus_x
        z += x[0, 0] * theta[0] if x.shape[1] == 1 and (x == x[0]).all() else x @ theta[:-1]
        return z

    def gradient(self, slope: Array) -> Array:
        return np.concatenate([self.minus_x.T @ slope, _dot(self.y, slope)[None]])

    def gram(self, other: Self, bend: Array) -> Array:
        x, times_y = self.minus_x, bend * self.y
        found = np.empty((x.shape[1] + 1, x.shape[1] + 1, bend.shape[1]))
        found[:-1, :-1], found[-1, -1] = _gram(x, other.minus_x, bend), _dot(times_y, other.y)
        found[-1, :-1] = other.minus_x.T @ times_y
        found[:-1, -1] = found[-1, :-1] if other is self else x.T @ (bend * other.y)
        return found

    @staticmethod
    def sums(term: Term, ends: Sequence["_Varying"], weight: Array, points: Array) -> Array:
        """As `_Shared.sums`."""
        found = np.empty((points.shape[1], weight.shape[1]))
        for row, point in zip(found, points.T[:, :, None], strict=True):
            terms = term(*(end.residuals(point) for end in ends))
            row[:] = _dot(terms, weight)
            if np.isnan(row.sum()):
                row[:] = _dot(np.fmax(terms, _FLOOR), weight)
        return found


def _dot(left: Array, right: Array) -> Array:
    return np.einsum("rb,rb->b", left, right)


def _gram(left: Array, right: Array, bend: Array) -> Array:
    """The sum over the rows of ``bend * outer(left, right)``, shape (q, q, B)."""
    rows, size = left.shape
    if bend.shape[1] <= size:
        return ((left.T * bend.T[:, None]) @ right).transpose(1, 2, 0)
    outer = (left[:, :, None] * right[:, None]).reshape(rows, size * size)
    return (outer.T @ bend).reshape(size, size, bend.shape[1])


class _Part(NamedTuple):
    """The rows of one kind: weights (R, B), and y, or an interval's lower end and width."""

    kind: int
    weight: Array
    ends: tuple[Any, ...]
    """All `_Shared`, or all `_Varying`."""


@lru_cache(maxsize=16)
def _reach(law: Law) -> tuple[float, float]:
    """The residuals beyond which the log density is below −10⁷, and soon loses all its digits."""
    z = np.outer([-1, 1], 2 ** np.arange(0, 80, 0.5))
    with np.errstate(all="ignore"):
        sound = law.logpdf(z) > -1e7
    return z[0, sound[0].sum() - 1], z[1, sound[1].sum() - 1]


class Surface:
    """The likelihoods of B samples. Beyond a law's `_reach`, each term goes on as a parabola."""

    def __init__(self, law: Law, parts: list[_Part], known_scale: bool) -> None:
        self.law, self.parts, self.known_scale = law, parts, known_scale
        self.size = parts[0].weight.shape[1]
        self.concave = law.log_concave and parts[-1].kind != _ENTERED
        self._has_values = parts[0].kind == _OBSERVED
        self.observed = parts[0].weight.sum(axis=0) * self._has_values

    @classmethod
    def of(cls, law: Law, rows: Rows, known_scale: bool) -> "Surface":
        parts = []
        for kind, block in enumerate(rows):
            if block is None:
                continue
            given = [(block.y, -block.x)]
            if block.upper is not None:
                given.append((block.upper - block.y, 0 * block.x))
            ends: tuple[_Shared, ...] | tuple[_Varying, ...]
            if len(block.y) == 1 or not block.y.strides[0]:
                ends = tuple(_Shared(np.concatenate([x, y[:1].T], axis=1)) for y, x in given)
            else:
                ends = tuple(_Varying(np.ascontiguousarray(y.T), x) for y, x in given)
            parts.append(_Part(kind, np.ascontiguousarray(block.weight.T, dtype=float), ends))
        return cls(law, parts, known_scale)

    def take(self, index: Array) -> "Surface":
        if self.size == 1:
            return self
        parts = [
            _Part(kind, weight.take(index, axis=1), tuple(end.take(index) for end in ends))
            for kind, weight, ends in self.parts
        ]
        taken = Surface(self.law, parts, self.known_scale)
        # The few fits that outlast the rest are the ill-conditioned ones.
        return taken if len(index) > 250 else taken.cast(np.float64)

    def cast(self, kind: type[np.floating]) -> "Surface":
        """The same with the observed values of a batch held in another precision.

        Single precision is about three times as fast, and serves rough fits of modest samples.
        """
        first, weight, (end, *_) = self.parts[0]
        if first != _OBSERVED or not isinstance(end, _Varying) or weight.dtype == kind:
            return self
        ends = (_Varying(end.y.astype(kind), end.minus_x.astype(kind)),)
        return Surface(
            self.law, [_Part(first, weight.astype(kind), ends), *self.parts[1:]], self.known_scale
        )

    @property
    def failures(self) -> Array:
        """The units of each sample that were not suspended."""
        sums = (
            part.weight.sum(axis=0)
            for part in self.parts
            if part.kind not in (_SUSPENDED, _ENTERED)
        )
        return sum(sums, np.zeros(self.size))

    def _full(self, theta: Array) -> Array:
        return np.concatenate([theta.T, np.ones((1, len(theta)))]) if self.known_scale else theta.T

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        """At one θ for each sample: the values, the gradients and minus the Hessians."""
        full, size = self._full(theta), theta.shape[1]
        value, gradient = np.zeros(len(theta)), np.zeros(full.shape)
        hessian = np.zeros((len(full), *full.shape))
        for kind, weight, ends in self.parts:
            term, slopes, bends = self._slopes(kind, [end.residuals(full) for end in ends])
            value += _dot(term, weight)
            for end, slope, bend in zip(ends, slopes, bends, strict=False):
                gradient += end.gradient(slope * weight)
                hessian -= end.gram(end, bend * weight)
            if kind == _BRACKETED:
                mixed = ends[0].gram(ends[1], bends[2] * weight)
                hessian -= mixed + mixed.transpose(1, 0, 2)
        if self._has_values and not self.known_scale:
            s = full[-1]
            pull = self.observed / s
            value += self.observed * np.log(s)
            gradient[-1] += pull
            hessian[-1, -1] += pull / s
        elif not self.known_scale:
            # Censored rows at one time say nothing of s, and its Newton step would be noise.
            hessian[-1, -1] += 1e-12 / full[-1] ** 2
        return value, gradient[:size].T, hessian[:size, :size].T

    def _slopes(self, kind: int, z: list[Array]) -> tuple[Array, list[Array], list[Array]]:
        """The terms of some rows, and their first and second derivatives in each of `z`.

        Intervals have a lower end and a width, and their mixed derivative comes last.
        """
        law, (least, most), low, excess = self.law, _reach(self.law), z[0], None
        high = low + z[1] if kind == _BRACKETED else low
        if low.max() > most or high.min() < least:
            excess = np.maximum(low - most, 0.0) + np.minimum(high - least, 0.0)
            low = low - excess
        if kind == _OBSERVED:
            slope, bend = law.slopes(low)
            term = low + bend if isinstance(law, SmallestExtreme) else law.logpdf(low)
            slopes, bends = [slope], [bend]
        elif kind == _BRACKETED:
            term, slopes, bends = self._interval_slopes(low, z[1])
        else:
            term, slope, bend = (law.logcdf_slopes if kind == _BELOW else law.logsf_slopes)(low)
            slopes, bends = [slope], [bend]
        if excess is not None:
            term = term + excess * (slopes[0] + 0.5 * excess * bends[0])
            slopes[0] = slopes[0] + excess * bends[0]
            slopes[1:] = [slope + np.minimum(excess, 0.0) * bends[0] for slope in slopes[1:]]
        return term, slopes, bends

    def _interval_slopes(self, low: Array, width: Array) -> tuple[Array, list[Array], list[Array]]:
        law, term = self.law, log_within(self.law, low, width)
        ends = np.stack([low, low + width])
        out, into = np.exp(law.logpdf(ends) - term)
        steep, curved = law.slopes(np.clip(ends, *_reach(law)))
        slope = into - out
        bend, mixed = into * steep[1] - out * steep[0] - slope**2, into * (steep[1] - slope)
        narrow = width * (1 + np.abs(steep[0])) < NARROW
        if narrow.any():
            slope = np.where(narrow, steep.mean(axis=0), slope)
            bend, mixed = np.where(narrow, curved[0], bend), np.where(narrow, curved[0] / 2, mixed)
        far = term < -1e3
        if far.any():
            # There the differences above have no digits left, and the nearer end alone counts.
            bend = np.where(far, np.where(low > 0, *curved), bend)
            mixed = np.where(far, np.where(low > 0, 0.0, bend), mixed)
        return term, [slope, into], [bend, into * (steep[1] - into), mixed]

    def _term(self, kind: int) -> Term:
        law = self.law
        within, reached = partial(log_within, law), partial(log_reached, law)
        return (law.logpdf, law.logsf, law.logcdf, within, reached)[kind]

    def terms(self, points: Array) -> Array:
        """For one sample: one unit's term in each row at K `points`, (K, R)."""
        full = self._full(points)
        terms = [
            self._term(kind)(*(end.residuals(full) for end in ends)) for kind, _, ends in self.parts
        ]
        terms[0] = terms[0] + self._has_values * np.log(full[-1])
        return np.concatenate(terms).T

    def at(self, points: Array) -> Array:
        """The value for every sample at each of K `points`, shape (K, B)."""
        full = self._full(points)
        with np.errstate(all="ignore"):
            total = np.log(full[-1])[:, None] * self.observed
            for kind, weight, ends in self.parts:
                total += type(ends[0]).sums(self._term(kind), ends, weight, full)
        return total
