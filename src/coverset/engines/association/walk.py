"""Steps outward over the support for a simulator, which can be costly far from the data."""

from collections.abc import Callable
from time import thread_time

import numpy as np

from coverset.numerics.arrays import Array

#: A walk goes on for this many steps after the data have become impossible.
_OVERRUN = 5
#: Past this, sums of simulated counts overflow.
_FARTHEST = 1e15
#: A step is too costly if it takes this many seconds, and this many times as long as usual.
_SLOW, _SLOWER = 0.05, 30


class Walk:
    """The normal `scores` of u on a growing stretch of `nodes` about `start`.

    The data are impossible where a score reaches `limit`.
    """

    def __init__(
        self, scores: Callable[[Array], Array], nodes: Array, start: float, limit: float
    ) -> None:
        self._scores, self._nodes, self._limit = scores, nodes, limit
        first = int(np.abs(nodes - start).argmin())
        self._ends, self._idle, self._seconds = [first, first], [0, 0], [0.0]
        self._z = {first: self._timed(first)}
        #: The values at which the law was near the data, or had just passed them.
        self._met = [nodes[first]] if (np.abs(self._z[first]) < limit).any() else []

    @property
    def span(self) -> tuple[float, float]:
        return float(self._nodes[self._ends[0]]), float(self._nodes[self._ends[1]])

    def seen(self) -> tuple[Array, Array]:
        """The nodes so far, and their scores."""
        order = sorted(self._z)
        return self._nodes[order], np.array([self._z[index] for index in order])

    def _timed(self, index: int) -> Array:
        began = thread_time()
        z = self._scores(self._nodes[index, None])[0]
        self._seconds.append(thread_time() - began)
        return z

    def _room(self, end: int) -> bool:
        return self._ends[end] != (len(self._nodes) - 1) * end

    def _lost(self, end: int) -> bool:
        """Whether the data have been met, and then left well behind at this end."""
        return bool(self._met) and self._idle[end] >= _OVERRUN

    def _step(self, end: int) -> None:
        before, index = self._z[self._ends[end]], self._ends[end] + 2 * end - 1
        now = self._z[index] = self._timed(index)
        moved = (np.abs(now - before) > 1e-6).any()
        lost = not (np.abs(now) < self._limit).all() and not moved
        self._ends[end], self._idle[end] = index, self._idle[end] + 1 if lost else 0
        if moved or (np.abs(now) < self._limit).any():
            self._met.append(self._nodes[index])

    def past_the_data(self) -> None:
        """Go both ways until the data are lost."""
        while going := [end for end in (0, 1) if self._room(end) and not self._lost(end)]:
            for end in going:
                self._step(end)

    def to_the_ends(self, low: float, high: float) -> bool:
        """Go on toward the ends of the support. False if the simulator's cost forbids that."""
        budget, whole = max(_SLOW, _SLOWER * float(np.median(self._seconds))), True
        for end, edge in enumerate((low, high)):
            while self._room(end) and not self._far_enough(end, edge):
                try:
                    self._step(end)
                    # A slow step is timed again, since a pause can have other causes.
                    if self._seconds[-1] > budget:
                        self._timed(self._ends[end])
                except MemoryError:
                    self._seconds.append(np.inf)
                if self._seconds[-1] > budget:
                    whole = False
                    break
        return whole

    def _far_enough(self, end: int, edge: float) -> bool:
        """Whether the data are long lost, and further steps would only test the arithmetic."""
        here, met = self.span[end], np.array(self._met)
        if not self._lost(end):
            return False
        if np.isfinite(edge):
            return bool(abs(here - edge) < 1e-9 * np.abs(met - edge).min())
        return bool(here * np.sign(edge) >= max(_FARTHEST, 1e3 * np.abs(met).max()))
