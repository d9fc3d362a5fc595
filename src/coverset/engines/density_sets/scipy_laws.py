"""SciPy's distributions, frozen or new-style, behind one set of names."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np

from coverset.core.transform import Transform
from coverset.engines.density_sets.closed import TOWARD_END, Beta, Gamma, Gaussian
from coverset.engines.density_sets.univariate import Discrete, Univariate
from coverset.errors import AccuracyError, DataError
from coverset.numerics.arrays import Array, Numbers
from coverset.numerics.level_sets import merged

_CLOSED = {"beta": Beta, "gamma": Gamma, "norm": Gaussian}
_MOST_VALUES = 1 << 24


def is_law(source: Any) -> bool:
    """Whether `source` is one of SciPy's laws of one variable."""
    return hasattr(source, "support") and hasattr(source, "cdf")


class Distribution:
    """One SciPy law of one variable, with all its parameters given."""

    def __init__(self, source: Any, name: str = "The law") -> None:
        if callable(source):
            try:
                source = source()
            except (TypeError, ValueError):
                raise DataError(f"{name} lacks its parameters: write stats.gamma(3).") from None
        self.source, self._frozen = source, hasattr(source, "ppf")
        kinds = [kind.__name__ for kind in type(source).__mro__]
        self.discrete = not hasattr(source, "pdf") or "DiscreteDistribution" in kinds
        self._generator = getattr(source, "dist", None)
        with np.errstate(all="ignore"):
            low, high = source.support()
        if np.ndim(low) or np.ndim(high):
            raise DataError(f"{name} has an array of parameters: give one law at a time.")
        if not low <= high:
            raise DataError(f"{name}, {self}, has an invalid parameter: correct it.")
        self.range = float(low), float(high)

    @cached_property
    def family(self) -> str | None:
        """SciPy's name for the family, if it is one of SciPy's own."""
        if type(self.source).__name__ in ("Normal", "StandardNormal"):
            return "norm"
        own = type(self._generator).__module__.startswith("scipy.")
        return self._generator.name if own else None

    @cached_property
    def settings(self) -> tuple[tuple[float, ...], float, float]:
        """The shapes, the location and the scale of a law that has a `family`."""
        if not self._frozen:
            return (), float(self.source.mean()), float(self.source.standard_deviation())
        names = [*(self._generator.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = {"loc": 0, "scale": 1} | dict(zip(names, self.source.args, strict=False))
        *shapes, loc, scale = (float((given | self.source.kwds)[name]) for name in names)
        return tuple(shapes), loc, scale

    def log_density(self, x: Array) -> Array:
        return self._call("logpmf" if self.discrete else "logpdf", x)

    def cdf(self, x: Array) -> Array:
        return self._call("cdf", x)

    def quantile(self, p: Numbers) -> Numbers:
        return self._call("ppf" if self._frozen else "icdf", p)

    def _call(self, method: str, x: Numbers) -> Numbers:
        # Far in a tail, laws warn of overflow and slow integrals. The results are checked instead.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return getattr(self.source, method)(x)

    @property
    def listed(self) -> Array | None:
        """The values of a law that was made from a list of them."""
        if not hasattr(self._generator, "xk"):
            return None
        return self._generator.xk + (self.range[0] - self._generator.xk[0])

    def univariate(self) -> tuple[Univariate, Transform]:
        """The law on a working scale, and the map from that to its values."""
        if self.discrete:
            return _Summed(self), Transform()
        if self.family is None:
            return _Surveyed(self), Transform()
        shapes, loc, scale = self.settings
        place = Transform(shift=loc, stretch=scale)
        if self.family in _CLOSED:
            return _CLOSED[self.family](*shapes), place
        # At its standard place a law loses no digits to a far location or an extreme scale.
        standard = self if (loc, scale) == (0, 1) else Distribution(self._generator(*shapes))
        law = _Surveyed(standard)
        if self.family == "vonmises":
            # SciPy repeats this law round the circle for ever. One turn holds all its mass.
            law.range = -np.pi, np.pi
        return law, place

    def __str__(self) -> str:
        if hasattr(self.source, "components"):
            return f"a mixture of {len(self.source.components)} laws"
        if self._generator is None:
            return " ".join(str(self.source).split())
        given = [*map(str, self.source.args), *(f"{k}={v}" for k, v in self.source.kwds.items())]
        return f"{self._generator.name}({', '.join(given)})"


class _Surveyed(Univariate):
    """Any continuous law. Its mass in each cell of a grid shows what the density there hides."""

    def __init__(self, law: Distribution) -> None:
        self._law, self.range = law, law.range

    def at(self, x: Array) -> tuple[Array, Array]:
        return self._law.cdf(x), self._law.log_density(x)

    def points(self) -> Array:
        return self.grid[0]

    def _survey(self, x: Array) -> Array:
        x = x[(x > self.range[0]) & (x < self.range[1])]
        found = np.array([x, *self.at(x)])
        return found[:, ~np.isnan(found).any(axis=0)]

    @cached_property
    def grid(self) -> Array:
        with np.errstate(all="ignore"):
            grid = self._cover()
            for _ in range(60):
                width, mass, rise = np.diff(grid)
                if mass.min() < -2e-7 or len(mass) > 200_000:
                    break
                # The mass that a cell would hold if the log-density were straight across it.
                fall = np.clip(np.nan_to_num(np.abs(rise), nan=1e3), 1e-9, 1e3)
                top = np.exp(np.maximum(grid[2, 1:], grid[2, :-1]))
                misfit = np.abs(mass + width * top * np.expm1(-fall) / fall)
                wrong = (mass > 0.02) | ~(misfit < 1e-6) & (np.maximum(mass, top * width) > 1e-6)
                wrong &= width > 1e-15 * np.abs(grid[0, 1:]) + 1e-300
                if not wrong.any():
                    return grid
                x = grid[0, :-1][wrong, None] + width[wrong, None] * np.array([0.25, 0.5, 0.75])
                size, grid = len(grid[0]), merged(grid, self._survey(x.ravel()))
                if len(grid[0]) == size:
                    break
            else:
                return grid
        raise AccuracyError(
            f"The density and the distribution function of {self._law} disagree by more than 1e-6, "
            "so its HPD set cannot be trusted. Pass its logpdf and support=, or draws from it."
        )

    def _cover(self) -> Array:
        """A grid from the quartiles out to where the mass ends."""
        first, middle, last = self._law.quantile(np.array([0.25, 0.5, 0.75]))
        scale = (last - first) / 2 or 1e-300
        grid = self._survey(middle + scale * np.sinh(np.linspace(-2.5, 2.5, 101)))
        if not grid.size:
            raise AccuracyError(f"SciPy gives no quartiles or no density for {self._law}.")
        for side, end in zip((0, -1), self.range, strict=True):
            steps = np.geomspace(1.0, 2.0, 9)[1:]
            while 1e-9 < abs(grid[1, side] + side):
                size = len(grid[0])
                grid = merged(grid, self._survey(middle + (grid[0, side] - middle) * steps))
                if len(grid[0]) == size:
                    break
                steps = steps ** (1.3 if steps[-1] < 1e3 else 1)
            if np.isfinite(end):
                shares = np.append(np.linspace(0.9, 0.2, 8), TOWARD_END)
                grid = merged(grid, self._survey(end + (grid[0, side] - end) * shares))
        return grid


class _Summed(Discrete):
    """A discrete law, on enough of its values to hold any set that floats can tell."""

    def __init__(self, law: Distribution) -> None:
        self._law = law
        self._list(0.95)

    def _list(self, level: float) -> None:
        law = self._law
        if (values := law.listed) is not None:
            super().__init__(values.astype(float), np.exp(law.log_density(values)))
            return
        middle, reach = float(law.quantile(0.5)), 32
        while reach < _MOST_VALUES:
            values = np.arange(
                max(middle - reach, law.range[0]), min(middle + reach, law.range[1]) + 1
            )
            mass = np.exp(law.log_density(values))
            super().__init__(values, mass)
            ordered = np.sort(mass)[::-1]
            cut = ordered[ordered.cumsum()[:-1].searchsorted(level)]
            rims = [mass[side] for side in (0, -1) if values[side] != law.range[side]]
            # No value outside can belong if all of them together, or a falling tail, are too light.
            rest = 1 - mass.sum()
            if not rims or (rest < 1 - level and (rest < cut or max(rims) < cut / 4)):
                return
            reach *= 4
        raise AccuracyError(f"The HPD set of {law} has too many values to list: lower the level.")

    def highest(self, level: float, transform: Transform | None = None) -> Any:
        self._list(level)
        return super().highest(level)
