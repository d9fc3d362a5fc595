"""The user's model as a `Model`. Its θ is in standard errors from the estimate."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from coverset.core.support import Support
from coverset.engines.likelihood.agreement import disagreement
from coverset.engines.likelihood.whitened import Whitened
from coverset.errors import DataError
from coverset.models.numerical import NumericalModel
from coverset.models.user.data import DataSets, arrays_in
from coverset.models.user.functions import Functions, LogLikelihoods
from coverset.numerics.arrays import Array

_SAME_MODEL = (
    "Check that log_likelihood returns a log, and that both use the same law, parameters and "
    "design: a variance is no sd."
)
#: Thousands of simulated data sets are held at once, which limits their size.
_MOST_SIMULATED = 20_000


@dataclass(eq=False)
class UserModel(NumericalModel):
    """Some `data` under the user's `functions`. `start` has a value, or NaN, for each parameter."""

    functions: Functions
    data: Any
    start: Array
    seed: int

    @property
    def names(self) -> tuple[str, ...]:
        return self.functions.space.names

    @property
    def supports(self) -> tuple[Support, ...]:
        return self.functions.space.supports

    @cached_property
    def length(self) -> int:
        return max(sum(array.size for array in arrays_in(self.data)), 1)

    @property
    def large(self) -> bool:
        """Many values can still hold little information, as when few of them are events."""
        if not super().large or self.likelihood.quadratic:
            return super().large
        if self.length > _MOST_SIMULATED:
            raise DataError(
                f"The likelihood is too far from normal for a large-sample method, and "
                f"{self.length:,} values are too many to simulate. Give the data as counts or "
                "other summaries, or accept method='likelihood'."
            )
        return False

    @cached_property
    def source(self) -> LogLikelihoods:
        """The log-likelihood of the data, on the working scales."""
        return LogLikelihoods(self.functions, DataSets.of([self.data]), self.length)

    def impossible(self, values: Array) -> str:
        return (
            f"No maximum was found, and {self._trouble(values)}. Mend log_likelihood, or give "
            "start= at which it is finite."
        )

    no_peak = (
        "The likelihood has no smooth maximum within support=: it grows without bound, or is "
        "greatest where it jumps to 0. Check that it is the log and not its negative, and "
        "has every term that depends on the parameters. Else narrow support=, or give start=."
    )
    advice = (
        "Check that log_likelihood is smooth, and not NaN, around there, and that support= holds "
        "only values at which the model is defined."
    )

    def at_values(self, values: Array) -> Array:
        return self.source.at_values(values[:, None])[:, 0]

    def _trouble(self, values: Array) -> str:
        """What the log-likelihood does at a point."""
        functions = self.functions
        functions.trouble = ""
        total = functions.terms(values, self.data).sum()
        shown = f"is {total:.6g} at {functions.spelled(values)}".replace("nan", "NaN")
        return f"log_likelihood {functions.trouble or shown}"

    def candidates(self) -> list[Array]:
        """Working values for each parameter to start from: its own, or the data's typical sizes."""
        sizes = [0.1, 1.0]
        for array in arrays_in(self.data):
            if array.dtype.kind in "fiub" and array.size:
                table = np.atleast_2d(array.astype(float))
                table = table.T if table.ndim == 2 and len(table) > table.shape[1] else table
                for row in table[:4]:
                    middle, spread = float(np.median(row)), float(row.std())
                    sizes += [middle, row.max() + spread, spread, spread**2]
                    sizes += [1 / abs(size) for size in (middle, spread) if size]
        found = []
        for support, start in zip(self.supports, self.start, strict=True):
            ends = [end for end in (support.low, support.high) if np.isfinite(end)]
            values = np.array([*sizes, -0.1, -1.0]) + np.array([0.0, *ends])[:, None]
            with np.errstate(all="ignore"):
                x = np.append(support.inverse(values.ravel()), [0.0])
            x = np.unique(x[np.isfinite(x)])
            found.append(x if np.isnan(start) else support.inverse(np.array([start])))
        return found

    def simulate(self, theta: Array, rng: np.random.Generator) -> Whitened:
        values = self.functions.space.values(self.likelihood.working(theta))
        source = replace(self.source, sets=self.functions.drawn(values, rng))
        return replace(self.likelihood, source=source)

    def terms(self, points: Array) -> tuple[Array, Array] | None:
        values = self.functions.space.values(self.likelihood.working(points))
        terms = np.array([self.functions.terms(row, self.data).ravel() for row in values])
        # Their covariances need many terms for each pair of parameters.
        enough = terms.shape[1] >= 10 * len(self.names) ** 2
        return (terms, np.ones(terms.shape[1])) if enough else None

    def redrawn(self, rng: np.random.Generator) -> Self:
        """The model of new data, drawn at the estimate."""
        (data,) = self.functions.drawn(self.estimate[None], rng).each
        return replace(self, data=data, start=self.inner)

    def refuse_mismatch(self) -> None:
        """Raise if the simulator does not give data like these, from the likelihood's law."""
        points = self.estimate[None].repeat(8, axis=0)
        sets, again = (self.functions.drawn(points, np.random.default_rng(0)) for _ in range(2))
        sizes = {sum(array.size for array in arrays_in(one)) for one in sets.each}
        own = self.source.sets.shapes
        reordered = sets.shapes and own and len(own) == len(sets.shapes) and own != sets.shapes
        if reordered or (sets.stacked and sizes != {self.length}):
            raise DataError(
                f"simulate gives data of shape {_spelled(sets.shapes)}, and data has shape "
                f"{_spelled(own)}. It must repeat the design that gave the data."
            )
        first, second = (
            replace(self.likelihood, source=replace(self.source, sets=one)) for one in (sets, again)
        )
        if not np.array_equal(first.at(self.free.theta), second.at(self.free.theta)):
            raise DataError(
                "simulate gave two answers for one seed: it must take its random numbers from the "
                "generator that it is passed, as in stats.norm.rvs(random_state=rng)."
            )
        if found := disagreement(self, np.random.default_rng([self.seed, 1])):
            frame = self.likelihood.frame
            name = self.names[int((frame[:, found.axis] ** 2 / (frame**2).sum(axis=1)).argmax())]
            raise DataError(
                f"simulate and log_likelihood disagree near the estimate, most plainly about "
                f"{name!r}: {found.finding}. {_SAME_MODEL}"
            )


def _spelled(shapes: tuple[tuple[int, ...], ...] | None) -> str:
    return " and ".join(map(str, shapes or ["of its own"]))
