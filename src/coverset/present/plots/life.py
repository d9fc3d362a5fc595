"""Plots of one sample: the probability plot and the survival band."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from coverset.core.arguments import Side
from coverset.core.interval import percent
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.fits.base import OfFamily
from coverset.fits.general import DefectiveFit
from coverset.fits.modes import ModesFit
from coverset.laws.family import LocationScale
from coverset.laws.parametric import Parametric
from coverset.models.nonparametric.positions import positions, steps
from coverset.models.registry import FAMILIES
from coverset.numerics.arrays import Array
from coverset.present.plots import style
from coverset.present.plots.style import BAND, COLOURS, FAINT, INK, MAIN, MARKERS
from coverset.present.subject import are_measurements

_TAIL = np.array([1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01])
#: Marks on the probability axis, in the order in which they get room.
_MARKS = np.array([0.1, 0.5, 0.9, *_TAIL[::-1], *(1 - _TAIL[::-1]), 0.05, 0.02, 0.2, 0.3, 0.7])


class Series(NamedTuple):
    """One fit on a probability plot, with what is drawn of it beside its line."""

    name: str
    fit: Any
    points: bool = True
    band: bool = True


def has_paper(fit: Any) -> bool:
    """Whether the fit has a family, on whose paper it is a straight line."""
    return isinstance(fit.underlying, OfFamily | ModesFit)


def _paper(fit: Any) -> tuple[Callable[[Array], Array], bool]:
    """The height of a probability on the family's paper, and whether values go on a log scale."""
    base = fit.underlying
    if isinstance(base.family, Parametric):
        paper = FAMILIES[base.family.paper].family
        return paper.scores.ppf, paper.log
    # A family with a shape has no one paper, so this is that of the fitted shape.
    law = base.family.scores
    if not isinstance(base.family, LocationScale):
        law = base.family.standard(base.model.maximum.s[0])
    return law.ppf, base.family.log


def _recorded(sample: Sample) -> Array:
    return np.concatenate([sample.lower, sample.upper])[np.tile(sample.count > 0, 2)]


def _quantiles(
    one: Series, least: float, most: float, level: float, side: Side
) -> tuple[Array, Any, Any]:
    """Probabilities from `least` to `most`, their quantiles, and the bounds if they are drawn."""
    size = style.affordable(one.fit.quantile(0.1), 25, 7) if one.band else 25
    ends = np.log(-np.log1p(-np.array([least, most])))
    p = -np.expm1(-np.exp(np.linspace(ends[0], ends[1], size)))
    quantity = one.fit.quantile(p)
    return p, quantity.estimate, quantity.interval(level, side) if one.band else None


def _censoring_marks(ax: Axes, sample: Sample) -> None:
    """Mark suspensions along the top of the axes and detection limits along the bottom."""
    kinds = (
        (sample.suspended, sample.lower, ">", 0.975, "suspended"),
        (sample.below, sample.upper, "<", 0.025, "below a limit"),
    )
    for rows, ends, marker, height, word in kinds:
        if units := int(sample.units(rows)):
            values = np.unique(ends[rows & (sample.count > 0)])
            values = values[style.thinned(len(values))]
            settings: Any = {
                "color": FAINT,
                "fillstyle": "none",
                "transform": ax.get_xaxis_transform(),
            }
            ax.plot(
                values, np.full(len(values), height), marker, label=f"{units:,} {word}", **settings
            )


def _probability_axis(
    ax: Axes, height: Callable[[Array], Array], least: float, most: float
) -> None:
    bottom, top = height(np.array([least, most]))
    kept: dict[float, str] = {}
    for p, y in zip(_MARKS, height(_MARKS), strict=True):
        if bottom <= y <= top and all(abs(y - other) > (top - bottom) / 16 for other in kept):
            kept[y] = percent(round(p, 9))
    ax.set_yticks(list(kept), list(kept.values()))
    ax.set_ylim(bottom, top)


def _span(shares: Array) -> tuple[float, float]:
    return min(shares.min(initial=1) / 2, 0.008), max((1 + shares.max(initial=0)) / 2, 0.92)


def probability(fit: Any, ax: Axes, level: float, side: Side, name: str) -> Axes:
    """The data on the family's paper, with the fitted line and pointwise bounds on quantiles."""
    if isinstance(fit, DefectiveFit):
        return _levelling(fit, ax, level, side, name)
    if not isinstance(fit, ModesFit):
        return _on_paper([Series("", fit)], fit, ax, level, side, name)
    modes = [Series(str(label), one, band=False) for label, one in fit.modes.items()]
    return _on_paper(
        [Series("all modes", fit, points=False), *modes], modes[0].fit, ax, level, side, name
    )


def _levelling(fit: DefectiveFit, ax: Axes, level: float, side: Side, name: str) -> Axes:
    """A curve that levels off has no late quantiles, so its bounds are on the share failed."""
    (height, log), (values, shares) = _paper(fit), positions(fit.sample)
    ax.set_xlim(*(shown := style.limits(_recorded(fit.sample), log, 0.05)))
    if log:
        style.logarithmic(ax, "x")
    t, fine = ((np.geomspace if log else np.linspace)(*shown, size) for size in (7, 100))
    found = (1 - fit.survival(t)).interval(level, side)
    span = shares.min(initial=0.5) / 2, min(3 * shares.max(initial=0.0), 0.999)
    ax.plot(values, height(shares), "o", color=INK, markersize=4, zorder=3, label="data")
    _censoring_marks(ax, fit.sample)
    line, low, high = (
        height(np.clip(p, 1e-12, 1 - 1e-12)) for p in (1 - fit.survival(fine).estimate, *found)
    )
    ax.plot(fine, line, color=MAIN, label="fit")
    ax.fill_between(t, low, high, color=MAIN, label=style.promise(found), **BAND)
    _probability_axis(ax, height, *span)
    return style.finish(ax, name, "share failed", fit.title, "lower right")


def groups(fits: Mapping[Any, Any], ax: Axes, level: float, side: Side, name: str) -> Axes:
    """The same for several fits, on the paper of the first."""
    each = [Series(str(label), fit) for label, fit in fits.items()]
    if not all(
        isinstance(one.fit.underlying, OfFamily) and not one.fit.underlying.sample.batched
        for one in each
    ):
        raise DataError("Only fits of a family to one sample each share a probability plot.")
    return _on_paper(each, each[0].fit, ax, level, side, name)


def _on_paper(
    each: list[Series], paper: Any, ax: Axes, level: float, side: Side, name: str
) -> Axes:
    (height, log), samples = _paper(paper), [one.fit.underlying.sample for one in each]
    marks = list(map(positions, samples))
    least, most = _span(np.concatenate([shares for _, shares in marks]))
    lines = [_quantiles(one, least, most, level, side) for one in each]
    recorded = np.concatenate(list(map(_recorded, samples)))
    reach, fitted = (
        style.limits(recorded, log, margin=2),
        [line[1] for one, line in zip(each, lines, strict=True) if one.band],
    )
    shown = style.limits(
        [*style.limits(recorded, log, 0), *np.clip(np.concatenate(fitted), *reach)], log, 0.12
    )
    ax.set_xlim(*shown)
    if log:
        style.logarithmic(ax, "x")
    far, alone = style.limits(shown, log, margin=3), len(each) == 1
    for number, (one, (values, shares), (p, estimate, found)) in enumerate(
        zip(each, marks, lines, strict=True)
    ):
        colour, kept = COLOURS[number % len(COLOURS)], style.thinned(len(values) * one.points)
        dots: Any = {"color": INK, "label": "data"} if alone else {"color": colour}
        ax.plot(
            values[kept],
            height(shares[kept]),
            MARKERS[number % len(MARKERS)],
            markersize=4,
            zorder=3,
            **dots,
        )
        if alone:
            _censoring_marks(ax, samples[0])
        # A legend leaves out a label that starts with an underscore.
        label = f" {one.name}" if one.name.startswith("_") else one.name or "fit"
        ax.plot(np.clip(estimate, *far), height(p), color=colour, label=label)
        if found:
            low, high = np.clip(found.low, *far), np.clip(found.high, *far)
            ax.fill_betweenx(height(p), low, high, color=colour, label=style.promise(found), **BAND)
    _probability_axis(ax, height, least, most)
    share = "share failed" if any(one.suspended.any() for one in samples) else "share below"
    corner = "upper left" if samples[0].below.any() else "lower right" if alone else "best"
    return style.finish(ax, name, share, each[0].fit.title, corner)


def residuals(fit: Any, ax: Axes, level: float, side: Side, name: str) -> Axes:
    """The standardised residuals of a regression on the family's paper."""
    fit = fit.underlying
    sample, family = fit.sample, fit.family
    law, point = family.law, fit.at(fit.terms.covariates)
    # Two quantiles give the location and the spread at every row, whatever the family.
    middle, upper = (family.working(point.quantile(p).estimate) for p in (0.5, 0.9))
    # A cell with no failure has no finite location, and its units have no residuals.
    rows = np.flatnonzero(np.isfinite(middle) & np.isfinite(upper) & (upper > middle))
    if not len(rows):
        return style.finish(ax, "standardised residual", "share below", "No residuals")
    middle, sample = middle[rows], sample.take(rows)
    spread = (upper[rows] - middle) / (law.ppf(0.9) - law.ppf(0.5))
    ends = [
        (family.working(end) - middle) / spread + law.ppf(0.5)
        for end in (sample.lower, sample.upper)
    ]
    entry = sample.entry
    if entry is not None:
        entry = (family.working(entry) - middle) / spread + law.ppf(0.5)
    scaled = Sample(ends[0], ends[1], sample.repeats, entry)
    values, shares = positions(scaled)
    kept, span = style.thinned(len(values)), _span(shares)
    ax.plot(values[kept], law.ppf(shares[kept]), "o", color=INK, markersize=4, label="residuals")
    _censoring_marks(ax, scaled)
    ax.plot(law.ppf(np.array(span)), law.ppf(np.array(span)), color=MAIN, label=family.name)
    _probability_axis(ax, law.ppf, *span)
    return style.finish(ax, "standardised residual", "share below", "Residuals", "lower right")


def survival(fit: Any, ax: Axes, level: float, side: Side, name: str) -> Axes:
    """The survival curve with pointwise bounds, beside the estimate that needs no model."""
    sample = fit.underlying.sample
    first, last = style.limits(_recorded(sample), margin=0)
    start = first - 0.25 * (last - first) if first < 0 or first > 0.7 * last else 0.0
    stop = last + 0.25 * (last - start) * has_paper(fit)
    values, _, after = steps(sample)
    kept = style.thinned(len(values))
    corners = np.concatenate([[start], values[kept], [last]])
    heights = 1 - np.concatenate([[0.0], after[kept], after[-1:] if len(after) else [0.0]])
    ax.step(corners, heights, where="post", color=INK, linewidth=1, label="data")
    _censoring_marks(ax, sample)
    if has_paper(fit):
        t = np.linspace(start, stop, style.affordable(fit.survival(last), 60, 9))
        fine = np.linspace(start, stop, 100)
        ax.plot(fine, fit.survival(fine).estimate, color=MAIN, label="fit")
    else:
        t = np.unique(np.append(sample.lower[np.isfinite(sample.lower)], corners))
        t = t[style.thinned(len(t))]
    found = fit.survival(t).interval(level, side)
    step: Any = None if has_paper(fit) else "post"
    ax.fill_between(
        t, found.low, found.high, step=step, color=MAIN, label=style.promise(found), **BAND
    )
    ax.set(xlim=(start, stop), ylim=(-0.05, 1.06))
    if are_measurements(fit, name):
        return style.finish(ax, name or "value", "share above", fit.title)
    return style.finish(ax, name or "time", "share surviving", fit.title)
