"""Plots against a covariate or time: regression, life against stress, and reliability growth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from coverset.core.arguments import Side
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.numerics.arrays import Array
from coverset.present.plots import style
from coverset.present.plots.style import COLOURS, FAINT, INK, MAIN
from coverset.present.wording import number, plain


def regression(
    fit: Any, ax: Axes, level: float, side: Side, name: str, against: Any = None, at: Any = None
) -> Axes:
    """The response against one covariate.

    A family on the log scale shows the median and B10 lives with their bounds. Any other shows
    the mean with its bounds, and the prediction band for one new unit.
    """
    base = fit.underlying
    log, (against, point, title) = base.family.log, _section(fit, against, at)
    x, (grid, levels) = base.terms.covariates[against], _grid(base, against, point[against])
    law = fit.at(point | {against: grid})
    curves = (
        {"median": law.quantile(0.5), "B10": law.quantile(0.1)} if log else {"mean": law.mean()}
    )
    curves |= {} if log else {"one new unit": law.future()}
    x, grid = _numbered(ax, x, grid) if levels else (x, grid)
    found = {word: quantity.interval(level, side) for word, quantity in curves.items()}
    drawn = [base.sample.lower, base.sample.upper, *(q.estimate for q in curves.values())]
    drawn += [] if log else [end for interval in found.values() for end in interval]
    ax.set_ylim(*style.limits(np.concatenate(drawn), log, 0.12))
    if log:
        style.logarithmic(ax, "y")
    _observations(ax, x, base.sample)
    for index, (word, quantity) in enumerate(curves.items()):
        _curve(ax, grid, levels, index, word, quantity, found[word], log)
    return style.finish(ax, str(against), name or base.terms.response, title)


def response(
    fit: Any, ax: Axes, level: float, side: Side, name: str, against: Any = None, at: Any = None
) -> Axes:
    """The share or the rate of events against one covariate, with the bounds on the fitted one."""
    against, point, title = _section(fit, against, at)
    x, (grid, levels) = fit.terms.covariates[against], _grid(fit, against, point[against], 19)
    (quantity,) = fit.at(point | {against: grid}).headline()
    found, model = quantity.interval(level, side), fit.model
    x, grid = _numbered(ax, x, grid) if levels else (x, grid)
    places, cell = np.unique(x, return_inverse=True)
    if len(places) > 40:
        # Many distinct values are pooled into twenty bins of about equal size.
        cell = 20 * cell // len(places)
        places = np.bincount(cell, x) / np.bincount(cell)
    seen = np.bincount(cell, model.y) / np.bincount(cell, model.size)
    top = 1.0 if model.response.bounded else 1.5 * max(seen.max(), quantity.estimate.max(), 1e-300)
    ax.set_ylim(-0.04 * top, 1.04 * top)
    ax.plot(places, seen, "o", color=INK, markersize=4, zorder=3, label="data")
    _curve(ax, grid, levels, 0, quantity.name, quantity, found, False)
    return style.finish(ax, str(against), f"{quantity.name} of {name or fit.terms.response}", title)


def _section(fit: Any, against: Any, at: Any) -> tuple[Any, dict[Any, Any], str]:
    """The covariate on the horizontal axis, a point that the curves pass through, and the title."""
    covariates, varying = fit.underlying.terms.covariates, varying_covariates(fit.underlying)
    numeric = [key for key in varying if covariates[key].dtype != object]
    if against is not None and against not in varying:
        raise DataError(f"against={against!r}: give a covariate that varies, one of {varying}.")
    against = (numeric or varying)[0] if against is None else against
    point = {key: _typical(values) for key, values in covariates.items()} | dict(at or {})
    held = (f"{key}={_shown(point[key])}" for key in varying if key != against)
    return against, point, f"Curves at {', '.join(held)}" if len(varying) > 1 else fit.title


def _numbered(ax: Axes, x: Array, levels: Array) -> tuple[Array, Array]:
    """The places of a factor's values `x` and of its `levels`, whose names go on the axis."""
    names, places = levels.tolist(), np.arange(len(levels))
    ax.set_xticks(places, [plain(str(value)) for value in names], parse_math=False)
    return np.array([names.index(value) for value in x.tolist()]), places


def _curve(
    ax: Axes, grid: Array, levels: bool, index: int, word: str, quantity: Any, found: Any, log: bool
) -> None:
    """A quantity with its bounds: a band, or a bar at each of the `levels` of a factor."""
    colour, entry = COLOURS[index], f"{word}, {style.promise(found)}"
    if levels:
        ends = (np.clip(end, *ax.get_ylim()) for end in found)
        ax.vlines(grid + 0.1 * (index + 1), *ends, color=colour, label=entry)
        ax.plot(grid + 0.1 * (index + 1), quantity.estimate, "_", color=colour, markersize=10)
    else:
        style.band(ax, grid, found, log, color=colour, label=entry)
        if word != "one new unit":
            ax.plot(grid, quantity.estimate, style.DASHES[index], color=colour)


def varying_covariates(fit: Any) -> list[Any]:
    return [key for key, values in fit.terms.covariates.items() if (values != values[0]).any()]


def _typical(values: Array) -> Any:
    """The middle one of a covariate's values, which is also a level if it is a factor."""
    return values[0] if values.dtype == object else np.sort(values)[len(values) // 2]


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else number(float(value))


def _grid(fit: Any, against: Any, reach: Any, few: int = 7) -> tuple[Array, bool]:
    """Values of a covariate that take in `reach`, and whether they are the levels of a factor."""
    values = fit.terms.covariates[against]
    if (
        values.dtype == object
        or values.dtype == bool
        or f"C({against}" in (fit.terms.formula or "")
    ):
        return np.array(list(dict.fromkeys(values.tolist())), dtype=values.dtype), True
    low, high = min(values.min(), float(reach)), max(values.max(), float(reach))
    return np.linspace(low, high, style.affordable(fit.headline()[0], 25, few)), False


def _observations(ax: Axes, x: Array, sample: Sample) -> None:
    kinds = (
        (sample.observed, sample.lower, "o", "data"),
        (sample.suspended, sample.lower, "^", "suspended"),
        (sample.below | sample.bracketed, sample.upper, "v", "at most"),
    )
    for chosen, y, marker, word in kinds:
        rows = np.flatnonzero(chosen & (sample.count > 0))
        rows = rows[:: 1 + len(rows) // (4 * style.MOST_POINTS)]
        look: Any = {"color": INK} if word == "data" else {"color": FAINT, "fillstyle": "none"}
        if len(rows):
            ax.plot(x[rows], y[rows], marker, markersize=4, zorder=3, label=word, **look)


def growth(fit: Any, ax: Axes, level: float, side: Side, name: str) -> Axes:
    """Failures so far against time, on log scales, where the power law is a straight line."""
    base = fit.underlying
    times = np.sort(base.data.times)
    # Nelson's mean cumulative function: each failure is shared among the systems still watched.
    watched = len(base.data.ends) - np.searchsorted(np.sort(base.data.ends), times)
    counts, end = np.cumsum(1 / watched), float(np.max(base.data.ends))
    t = np.geomspace(times[0] if len(times) and times[0] < end else end / 10, end, 9)
    quantity = fit.expected_count(t)
    found = quantity.interval(level, side)
    ax.set_xlim(*style.limits(t, True))
    ax.set_ylim(*style.limits([*counts[:1], *counts[-1:], *quantity.estimate], True, 0.2))
    style.logarithmic(ax, "x")
    style.logarithmic(ax, "y")
    kept = style.thinned(len(times))
    ax.plot(times[kept], counts[kept], "o", color=INK, markersize=4, zorder=3, label="failures")
    ax.plot(t, quantity.estimate, color=MAIN, label="fit")
    style.band(ax, t, found, True, color=MAIN, label=style.promise(found))
    each = " per system" if len(base.data.ends) > 1 else ""
    return style.finish(ax, name, f"failures so far{each}", fit.title, "upper left")
