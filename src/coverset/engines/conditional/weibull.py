"""The exact engine of the Weibull and the exponential."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from coverset.core.checks import Side
from coverset.core.curve import Curve, Solution
from coverset.engines.conditional.averaged import probits, require_reachable
from coverset.engines.conditional.curves import Linear
from coverset.engines.conditional.engine import OneCellEngine
from coverset.engines.conditional.scale import LogScale
from coverset.engines.conditional.weibull_direct import Bound, FirstRule
from coverset.engines.conditional.weibull_law import WeibullLaw
from coverset.engines.engine import by_sample
from coverset.engines.rows import Rows
from coverset.numerics.arrays import Array, Numbers, blocks
from coverset.numerics.parallel import mapped


class WeibullEngine(OneCellEngine):
    """The shape and the quantiles try `FirstRule` before the refining search."""

    many = 500
    law: WeibullLaw

    def law_of(self, rows: Rows) -> WeibullLaw:
        assert rows.observed is not None
        y, weight = rows.observed.y, rows.observed.weight
        total = np.vecdot(y, weight)
        if rows.suspended is not None:
            y = np.concatenate([y, rows.suspended.y], axis=1)
            weight = np.concatenate([weight, rows.suspended.weight], axis=1)
        return WeibullLaw(np.rint(rows.failures), total, y, weight, self.problem.known_scale)

    @property
    def _direct(self) -> bool:
        return self.law.span is not None and isinstance(self.law.marginal.failures, float)

    def scale(self) -> Curve:
        return _DirectScale(self) if self._direct else super().scale()

    def linear(self, c: Array, w: Array) -> Curve:
        return _DirectLinear(self, c, w) if self._direct else super().linear(c, w)

    @cached_property
    def _rule(self) -> FirstRule:
        return FirstRule(self.law, None)

    @np.errstate(all="ignore")
    def attempt(
        self, size: int, ends: int, bounds: Callable[[FirstRule, Numbers], list[Bound]]
    ) -> tuple[Array, list[int]]:
        """The `bounds` of `size` elements, and the indices of those that failed their test."""
        if size == 1:
            try:
                found = bounds(self._rule, (0, 0))
            except (ZeroDivisionError, OverflowError):  # Floats raise where arrays give NaN.
                return np.empty((1, ends)), [0]
            return np.array([[v for v, _ in found]]), [] if found[0][1] and found[-1][1] else [0]

        @np.errstate(all="ignore")
        def block(part: slice) -> list[Array]:
            index = np.arange(part.start, part.stop)
            found = bounds(FirstRule(self.law, index // (size // self.size)), index)
            return [np.hstack(v) for v in zip(*found, strict=True)]

        parts = mapped(block, blocks(size, 4 * self.law.count), "threads")
        values, passed = (np.concatenate(v) for v in zip(*parts, strict=True))
        return values, np.flatnonzero(~passed.all(axis=1)).tolist()


class _DirectScale(LogScale):
    def __init__(self, engine: WeibullEngine) -> None:
        super().__init__(engine.law, engine._scale_estimate)
        self._engine = engine

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        require_reachable(tail)
        values, left = self._engine.attempt(
            self._law.size, len(ends), lambda rule, _: rule.log_scale(tail, ends)
        )
        if left:
            values[left] = self.search(np.array(left), probits(tail, ends, len(left)))
        return values


class _DirectLinear(Linear):
    def __init__(self, engine: WeibullEngine, c: Array, w: Array) -> None:
        super().__init__(
            engine.law, by_sample(w, engine.size), partial(engine._linear_estimate, c, w)
        )
        self._engine = engine

    def bounds(self, tail: float, ends: tuple[int, ...]) -> Array:
        require_reachable(tail)
        values, left = self._engine.attempt(
            self.size, len(ends), lambda rule, index: rule.linear(self._w[index], tail, ends)
        )
        if left:
            values[left] = self.quantiles(probits(tail, ends, len(left)), np.array(left)).values
        return values

    def solve(self, alpha: float, side: Side) -> Solution:
        return Curve.solve(self, alpha, side)
