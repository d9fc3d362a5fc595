"""The quantities of a posterior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.core.arguments import Side
from coverset.core.curve import Curve, Gathered, Solution
from coverset.core.guarantee import Guarantee
from coverset.core.interval import Interval
from coverset.core.quantity import Assessment, Quantity, disjoint_pieces, user_pieces
from coverset.core.transform import EXP, Transform
from coverset.engines.conditional.draws import require_resolved
from coverset.engines.hpd.functions import UserFunction
from coverset.engines.hpd.univariate import Discrete, Univariate, check_tail
from coverset.engines.posterior.transformed import evaluated
from coverset.numerics.arrays import Array, Numbers, finished
from coverset.numerics.roots import bracketed


class PosteriorCurve(Curve):
    """N posterior laws. Their intervals have equal tails."""

    guarantee = Guarantee.POSTERIOR

    def __init__(
        self, laws: Sequence[Univariate], method: str, notes: tuple[str, ...] = ()
    ) -> None:
        self.laws, self.method, self.notes = laws, method, notes
        self.range = min(law.range[0] for law in laws), max(law.range[1] for law in laws)

    def estimate(self) -> Array:
        return self.bounds(0.5, (0,))[:, 0]

    def tails(self, values: Array) -> tuple[Array, Array]:
        pairs = list(zip(self.laws, values, strict=True))
        below = np.array([evaluated(law, x)[0] for law, x in pairs])
        return below, 1 - np.array([strictly_below(law, x) for law, x in pairs])

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        check_tail(tail)
        shares = np.array([1 - tail if end else tail for end in ends])
        with np.errstate(all="ignore"):
            return np.array([law.quantile(shares) for law in self.laws])

    def solve(self, alpha: float, side: Side) -> Solution:
        # The miss rate is that of both tails together.
        error = max(law.simulation_error for law in self.laws) * 2 * np.sqrt(alpha * (1 - alpha))
        if error:
            require_resolved(alpha)
        return super().solve(alpha, side)._replace(simulation_error=float(error))


def strictly_below(law: Univariate, x: Array) -> Array:
    """The probability of a value less than each `x`."""
    return law.below(x) if isinstance(law, Discrete) else evaluated(law, x)[0]


def _laws(curve: Curve) -> list[Univariate]:
    """The law of each element. Those that are not a posterior's are known without error."""
    if isinstance(curve, PosteriorCurve):
        return list(curve.laws)
    if isinstance(curve, Gathered):
        found = {i: law for at, part in curve.parts for i, law in zip(at, _laws(part), strict=True)}
        return [found[i] for i in range(len(found))]
    return [Discrete(np.array([value]), np.ones(1)) for value in curve.estimate()]


@dataclass(frozen=True, repr=False, eq=False)
class PosteriorQuantity(Quantity):
    """A quantity under a posterior. Its `interval` has equal tails; its `estimate` is the median.

    A posterior gives it, as in ``post["shape"]``; its fields are those of `Quantity`. Its sets hold
    their level of posterior probability, which is not coverage.

    Examples
    --------
    >>> import coverset as cs
    >>> from scipy import stats
    >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
    >>> low, high = p.hpd(0.95)
    >>> low, round(high, 4), round(p.probability(0, 0.1), 4)
    (0.0, 0.2058, 0.7458)
    """

    @property
    def simulation_error(self) -> float:
        """The standard error of a `cdf` or `probability` near one half; 0 without simulation."""
        return max(law.simulation_error for law in _laws(self.curve))

    def _through(self, transform: Transform, **labels: Any) -> "PosteriorQuantity":
        return replace(self, transform=transform, call=None, **labels)

    def laws(self) -> list[tuple[Univariate, Transform]]:
        """The law of each element on its working scale, with the map to its values. Internal."""
        link, *placing = self.transform
        laws = _laws(self.curve)
        shift, stretch = (np.broadcast_to(np.ravel(v), len(laws)).tolist() for v in placing)
        return [(law, Transform(link, shift[i], stretch[i])) for i, law in enumerate(laws)]

    def hpd(self, level: float = 0.95) -> Interval:
        """The shortest set that holds `level` of the posterior, on the quantity's own scale.

        It is where the density is highest, so it can be in pieces.

        Parameters
        ----------
        level
            The posterior probability of the set.

        Returns
        -------
        Interval
            Its ``cut`` is the density at its edge. For a discrete quantity that is a probability,
            and ``mass`` is the level reached.

        Raises
        ------
        AccuracyError
            If the level is nearer to 1 than the integral or the simulation resolves.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
        >>> found = p.hpd(0.95)
        >>> round(found.high, 4), round(found.cut, 4)
        (0.2058, 0.8185)
        """
        level, elements = arguments.probability(level), self.laws()
        with np.errstate(all="ignore"):
            found = [law.highest(level, transform.log_slope) for law, transform in elements]
        pieces = np.full((len(found), max(len(one.pieces) for one in found), 2), np.nan)
        for row, one in zip(pieces, found, strict=True):
            # A falling transform reverses the row, and the padding must still come last.
            start = 0 if self.transform.increasing else len(row) - len(one.pieces)
            row[start : start + len(one.pieces)] = one.pieces
        error = max(law.simulation_error for law, _ in elements) * 2 * np.sqrt(level * (1 - level))
        masses = [one.mass for one in found if one.mass is not None]
        cuts = [EXP.forward_one(one.log_cut) for one in found if one.log_cut is not None]
        return Interval(
            user_pieces(pieces, self.transform, self.shape),
            level,
            self.guarantee,
            f"highest density; {self.method}",
            quantity=self.name,
            notes=self.notes + tuple(dict.fromkeys(note for one in found for note in one.notes)),
            simulation_error=float(error),
            mass=min(masses) if len(masses) == len(found) else None,
            cut=finished(np.array(cuts), self.shape) if len(cuts) == len(found) else None,
        )

    def pdf(self, values: Any) -> Numbers:
        """The posterior density at `values`, or for a discrete quantity their probability.

        Parameters
        ----------
        values
            A number or an array, on the quantity's own scale.

        Returns
        -------
        float or ndarray
            The density at each; 0 outside the quantity's range.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
        >>> round(p.pdf(0.1), 4)
        3.6716
        """
        points, shape = self._aligned(values)
        heights = []
        with np.errstate(all="ignore"):
            for (law, transform), row in zip(self.laws(), points, strict=True):
                x = transform.inverse(row)
                height = evaluated(law, x)[1]
                if not isinstance(law, Discrete):
                    height = np.where(height > -np.inf, height - transform.log_slope(x), -np.inf)
                heights.append(height)
            return finished(np.exp(heights), shape)

    def cdf(self, values: Any) -> Numbers:
        """The posterior probability of a value at or below each of `values`.

        Parameters
        ----------
        values
            A number or an array, on the quantity's own scale.

        Returns
        -------
        float or ndarray
            The distribution function at each.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
        >>> round(p.cdf(0.1), 4)
        0.7458
        """
        points, shape = self._aligned(values)
        return finished(self._below(points, closed=True), shape)

    def _below(self, points: Array, *, closed: bool) -> Array:
        found = []
        for (law, transform), row in zip(self.laws(), points, strict=True):
            x, rising = transform.inverse(row), transform.increasing
            share = evaluated(law, x)[0] if closed == rising else strictly_below(law, x)
            found.append(share if rising else 1 - share)
        return np.array(found)

    def probability(self, *assertion: Any) -> Numbers:
        """The posterior probability of an interval, a union of intervals or a predicate.

        Parameters
        ----------
        *assertion
            The two ends of a closed interval; a list of such pairs; or a function of the value
            that returns True or False.

        Returns
        -------
        float or ndarray
            The probability, for each element of the quantity.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
        >>> round(p.probability(0.1, 1), 4), round(p.probability(lambda value: value > 0.1), 4)
        (0.2542, 0.2542)
        """
        if len(assertion) == 1 and callable(assertion[0]):
            holds = UserFunction(assertion[0], ["value"], "The predicate")
            return finished(np.array([_share(*each, holds) for each in self.laws()]), self.shape)
        inside = disjoint_pieces(assertion)
        low, high = (np.tile(end, (len(self.laws()), 1)) for end in inside.T)
        held = self._below(high, closed=True) - self._below(low, closed=False)
        return finished(np.clip(held.sum(axis=1), 0.0, 1.0), self.shape)

    def assess(self, *assertion: Any, side: Side = "both") -> Assessment:
        """The `probability` of an assertion, in the form in which other quantities weigh one.

        Parameters
        ----------
        *assertion
            As for `probability`.
        side
            It has no effect on a posterior.

        Returns
        -------
        Assessment
            Its belief and its plausibility are both the posterior probability.

        Examples
        --------
        >>> import coverset as cs
        >>> from scipy import stats
        >>> p = cs.binomial(0, 12).posterior(stats.beta(1, 1))["p"]
        >>> round(p.assess(0, 0.1).belief, 4)
        0.7458
        """
        found = self.probability(*assertion)
        return Assessment(found, found)


def _share(law: Univariate, transform: Transform, holds: UserFunction) -> float:
    """The probability of the values for which a predicate `holds`."""

    def sign(x: Array) -> Array:
        return np.where(holds.truth(transform.forward(x)[:, None]), 1.0, -1.0)

    with np.errstate(all="ignore"):
        x = law.points()
    if isinstance(law, Discrete):
        return float(law.mass[sign(x) > 0].sum())
    x = np.interp(np.arange(32 * len(x) - 31) / 32, np.arange(len(x)), x)
    state = sign(x)
    at = np.flatnonzero(state[1:] != state[:-1])
    edges = bracketed(sign, x[at], x[at + 1], state[at], state[at + 1], 1e-11 * (x[at + 1] - x[at]))
    return float(np.clip((state[-1] > 0) + evaluated(law, edges)[0] @ state[at], 0.0, 1.0))
