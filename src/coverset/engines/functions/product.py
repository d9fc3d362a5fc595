"""Independent experiments as one, and a function of all their parameters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from coverset.core.experiment import Experiment
from coverset.core.formula import Function
from coverset.core.likelihood import Fitted, Likelihood
from coverset.core.support import Support
from coverset.core.transform import Transform
from coverset.numerics.arrays import Array, blocks, distinct

#: The samples from which r* takes its covariances.
_DRAWS = 800


class Factors(NamedTuple):
    """The product of some likelihoods. Each takes the columns of θ at its place."""

    each: Sequence[Likelihood]
    places: Sequence[slice]

    def __call__(self, theta: Array) -> tuple[Array, Array, Array]:
        value, gradient = np.zeros(len(theta)), np.empty(theta.shape)
        information = np.zeros((*theta.shape, theta.shape[1]))
        for likelihood, at in zip(*self, strict=True):
            own, gradient[:, at], information[:, at, at] = likelihood(theta[:, at])
            value += own
        return value, gradient, information

    def at(self, points: Array) -> Array:
        return np.sum([one.at(points[:, at]) for one, at in zip(*self, strict=True)], axis=0)

    def take(self, index: Array) -> "Factors":
        return Factors([one.take(index) for one in self.each], self.places)


class Product(Experiment):
    """Its θ is those of its `parts`, side by side. Parts that are `linked` are drawn together."""

    def __init__(self, parts: Sequence[Experiment]) -> None:
        self.parts, self.seed = parts, max(part.seed for part in parts)
        self.bounded_parts = [part.bounded() for part in parts]
        sizes = (part.free.theta.shape[1] for part in parts)
        self.places = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]

    @cached_property
    def likelihood(self) -> Factors:
        return Factors([part.likelihood for part in self.bounded_parts], self.places)

    @cached_property
    def free(self) -> Fitted:
        theta, values, information = zip(*(part.free for part in self.bounded_parts), strict=True)
        whole = linalg.block_diag(*(one[0] for one in information))
        return Fitted(np.hstack(theta), np.sum(values, axis=0), whole[None])

    @cached_property
    def tops(self) -> Array:
        """The maximum of each factor, shape (1, k)."""
        return np.column_stack([part.free.value for part in self.bounded_parts])

    def simulate(self, theta: Array, rng: np.random.Generator) -> Factors:
        given = {part: theta[:, at] for part, at in zip(self.parts, self.places, strict=True)}
        drawn: dict[Experiment, Likelihood] = {}
        for part in self.parts:
            if part.linked is None:
                drawn[part] = part.simulate(given[part], rng)
            elif part not in drawn:
                members = {one: own for one, own in given.items() if one.linked is part.linked}
                drawn |= zip(members, part.linked.simulate(members, rng), strict=True)
        return Factors([drawn[part] for part in self.parts], self.places)

    def fit(self, likelihood: Any, start: Array) -> Fitted:
        """Its `value` has a column for each factor. One with no bound keeps its `start`."""
        each = zip(self.parts, likelihood.each, self.places, strict=True)
        found = [part.fit(own, start[:, at]) for part, own, at in each]
        theta = np.hstack(
            [np.where(one.value[:, None] < np.inf, one.theta, np.nan) for one in found]
        )
        tops = np.column_stack([one.value for one in found])
        return Fitted(np.where(np.isnan(theta), start, theta), tops, np.empty((len(start), 0, 0)))

    @cached_property
    def length(self) -> int:
        return sum(part.length for part in self.parts)

    @cached_property
    def width(self) -> int:
        """That of the widest part, since each is simulated and fitted by itself."""
        return max(part.width for part in self.parts)

    @property
    def empty(self) -> bool:
        return all(part.empty for part in self.parts)

    @property
    def uninformed(self) -> bool:
        return any(part.uninformed and part.free.value[0] < np.inf for part in self.parts)

    @property
    def regular(self) -> bool:
        """A part with one parameter has no nuisance of its own that could change along the way."""
        return all(part.regular or part.free.theta.size == 1 for part in self.parts)

    @property
    def ample(self) -> bool:
        return all(part.ample for part in self.parts)

    @property
    def large(self) -> bool:
        return all(part.large for part in self.parts)

    @property
    def why_open(self) -> str:
        weak = [part for part in self.parts if not (part.regular and part.attained[0])]
        return f"in one of the fits, {weak[0].why_open}" if weak else super().why_open

    def steps(self, theta: Array, least: Any = 0.0) -> Array:
        """Longer than a part's own, as a user's function may have few digits to spare."""
        each = zip(self.parts, self.places, strict=True)
        return 10 * np.hstack([part.steps(theta[:, at], least) for part, at in each])

    @cached_property
    def _drawn(self) -> list[Likelihood | None]:
        """Samples of each part at its estimate, unless it is large."""
        rng = np.random.default_rng(self.seed)
        return [
            None if part.large else part.simulate(part.free.theta.repeat(_DRAWS, axis=0), rng)
            for part in self.parts
        ]

    def terms(self, points: Array) -> tuple[Array, Array] | None:
        """Those of simulated samples, whose covariances serve r* better than a few units' do."""
        found = []
        for part, drawn, at in zip(self.parts, self._drawn, self.places, strict=True):
            each: tuple[Array, Array] | None
            own, back = distinct(*points[:, at].T)
            if drawn is not None:
                values = drawn.at(own)
                each = values - values.mean(axis=1, keepdims=True), np.full(_DRAWS, 1 / _DRAWS)
            elif not (each := part.terms(own)):
                return None
            found.append((each[0][back], each[1]))
        terms, weights = zip(*found, strict=True)
        return np.hstack(terms), np.hstack(weights)


class Reader(NamedTuple):
    """How one variable is read off the θ of a `part`."""

    part: int
    value: Callable[[Array], Array]
    transform: Transform

    def __call__(self, theta: Array) -> Array:
        """With that part's θ on the last axis."""
        working = self.value(theta.reshape(-1, theta.shape[-1]))
        return self.transform.forward(working).reshape(theta.shape[:-1])


@dataclass(frozen=True, eq=False)
class OfParameters:
    """A `function` of quantities as a function ψ of the θ of a `product`.

    Where the function's range has ends, ψ is its log or its logit.
    """

    function: Function
    product: Product
    readers: Sequence[Reader]

    @classmethod
    def of(cls, function: Function, rounding: int = 0) -> "OfParameters":
        """With every fit's data under the same way of `rounding`, where that is unknown."""
        parts: dict[Any, tuple[int, Experiment]] = {}
        readers = []
        for variable in function.variables:
            origin = variable.origin
            assert origin is not None
            ways = origin.experiments
            number, part = parts.setdefault(origin.key[0], (len(parts), ways[rounding % len(ways)]))
            readers.append(Reader(number, origin.value(part), variable.transform))
        return cls(function, Product([part for _, part in parts.values()]), readers)

    @cached_property
    def scale(self) -> Support:
        """From ψ to the function's value."""
        return Support(*self.function.range)

    def of_variables(self, variables: Iterable[Array]) -> Array:
        return self.scale.inverse(self.function(*variables))

    def unscaled(self, theta: Array) -> Array:
        """The function's own value, with θ on the last axis."""
        places = self.product.places
        with np.errstate(all="ignore"):
            return self.function(*(read(theta[..., places[read.part]]) for read in self.readers))

    def __call__(self, theta: Array) -> Array:
        return self.scale.inverse(self.unscaled(theta))

    def variables(self, points: Sequence[Array]) -> list[Array]:
        """Each variable at the `points` of its own part, which have shape (K, B, q)."""
        return [read(points[read.part]) for read in self.readers]

    def one_at_a_time(self, variables: Sequence[Array]) -> Array:
        """ψ as each part in turn takes its K points, with the others at their first: (k, K, B)."""
        shape = len(self.product.parts), *variables[0].shape
        found = np.empty(shape)
        for some in blocks(shape[2], shape[0] * shape[1] * len(variables), 1 << 20):
            spread = np.empty((len(variables), *shape[:2], some.stop - some.start))
            for row, values, read in zip(spread, variables, self.readers, strict=True):
                row[:], row[read.part] = values[0, some], values[:, some]
            found[..., some] = self.of_variables(spread)
        return found

    def gradient(self, theta: Array, steps: Array) -> Array:
        """The derivatives at rows of θ, by central differences over `steps`."""
        places = self.product.places
        size = max(at.stop - at.start for at in places)
        moves = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])[:, None]
        points = [theta[:, at] + moves[..., : at.stop - at.start] * steps[:, at] for at in places]
        with np.errstate(all="ignore"):
            found = self.one_at_a_time(self.variables(points))
            changes = found[:, 1 : size + 1] - found[:, size + 1 :]
        each = (change[: at.stop - at.start] for change, at in zip(changes, places, strict=True))
        return np.vstack(list(each)).T / (2 * steps)
