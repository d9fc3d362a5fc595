"""`plot`: the right picture for each kind of result."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from coverset.core import arguments
from coverset.core.arguments import SIDES, Side
from coverset.core.fit import Fit
from coverset.core.interval import Interval
from coverset.core.joint import Joint, Region
from coverset.core.quantity import Quantity
from coverset.engines.posterior.quantity import PosteriorQuantity
from coverset.errors import DataError
from coverset.fits.base import Sampled
from coverset.fits.power_law import PowerLawFit
from coverset.fits.predictions import Predictions
from coverset.fits.regression.counts import CountRegressionFit
from coverset.fits.regression.fit import RegressionFit
from coverset.present.plots import life, sets, trends
from coverset.studies.audit_result import Audit
from coverset.studies.result import Study


def kinds_of(thing: Fit | Quantity) -> tuple[str, ...]:
    """The plots that a fit or a quantity has, the default first."""
    if isinstance(thing, Quantity):
        if thing.shape:
            raise DataError(f"{thing.name} has shape {thing.shape}: plot one quantity at a time.")
        return ("density",) if isinstance(thing, PosteriorQuantity) else ("plausibility",)
    base = thing.underlying
    if isinstance(base, RegressionFit):
        return ("regression", "residuals") if trends.varying_covariates(base) else ("residuals",)
    if isinstance(thing, CountRegressionFit) and trends.varying_covariates(base):
        return ("response",)
    if isinstance(base, PowerLawFit):
        return ("growth",)
    if not (isinstance(base, Sampled) and isinstance(thing, Predictions)):
        return kinds_of(thing[thing.parameters[0]])
    if base.sample.batched:
        raise DataError("This fit is a batch: fit one of its samples to plot it.")
    return ("probability", "survival") if life.has_paper(thing) else ("survival",)


def plot(
    thing: Any,
    ax: Axes | None = None,
    *,
    kind: str | None = None,
    level: float = 0.95,
    side: Side = "both",
    label: str | None = None,
    against: Any = None,
    at: Mapping[Any, Any] | None = None,
    support: tuple[float, float] | None = None,
) -> Axes:
    """Draw a result on a matplotlib axis, and return the axis. Bands are pointwise.

    Parameters
    ----------
    thing
        A quantity, for its plausibility curve. A posterior quantity, a SciPy law, a log-density
        or draws, for the density with its highest-density set. A joint, a region or a list of
        them. A fit or a posterior. Groups, or any mapping from names to fits, for one probability
        plot of them all. A coverage study or an audit, for its calibration plot.
    ax
        By default, that of a new pyplot figure.
    kind
        For one sample ``"probability"`` (the default) or ``"survival"``; for a regression
        ``"regression"`` (the default; life against stress in a log family) or ``"residuals"``;
        for a regression of counts ``"response"``.
    level, side
        Those of the bounds.
    label
        The name of the values, such as ``"hours"``.
    against, at
        In a regression, the covariate on the horizontal axis, and a point that the curves pass
        through. By default the other covariates are held at their middle values.
    support
        The range of a log-density.

    Returns
    -------
    matplotlib.axes.Axes
        The axis. Nothing is shown or saved.

    Raises
    ------
    DataError
        If the thing has no plot of that `kind`, or is a batch, an array or several variables.

    Examples
    --------
    >>> import coverset as cs
    >>> from matplotlib.figure import Figure
    >>> life = cs.fit([312, 487, 604, 688, 791], "weibull")
    >>> plot(life, Figure().subplots(), label="hours").get_xlabel()
    'hours'
    """
    level, side = arguments.probability(level), arguments.choice(side, SIDES, "side")
    several = list(thing) if isinstance(thing, list | tuple) and thing else [thing]
    draw: Any
    if isinstance(thing, Fit | Quantity):
        kinds = kinds_of(thing)
        kind = kinds[0] if kind is None else arguments.choice(kind, kinds, "kind")
        if isinstance(thing, Fit) and kind in ("plausibility", "density"):
            thing = thing[thing.parameters[0]]
        drawers: dict[str, tuple[Any, str]] = {
            "plausibility": (sets.plausibility, ""),
            "density": (sets.posterior, ""),
            "probability": (life.probability, "value"),
            "survival": (life.survival, ""),
            "residuals": (life.residuals, ""),
            "regression": (partial(trends.regression, against=against, at=at), ""),
            "response": (partial(trends.response, against=against, at=at), ""),
            "growth": (trends.growth, "time"),
        }
        drawer, name = drawers[kind]
        draw = partial(drawer, thing, level=level, side=side, name=label or name)
    elif (
        isinstance(thing, Mapping) and thing and all(isinstance(one, Fit) for one in thing.values())
    ):
        arguments.choice(kind or "probability", ["probability"], "kind")
        draw = partial(life.groups, thing, level=level, side=side, name=label or "value")
    elif all(isinstance(one, Joint | Region) for one in several):
        found = [one.region(level) if isinstance(one, Joint) else one for one in several]
        draw = partial(sets.regions, found)
    elif isinstance(thing, Audit | Study):
        draw = partial(sets.calibration, thing)
    elif isinstance(thing, Interval | str):
        raise DataError(f"A {type(thing).__name__} has no curve: plot the fit, quantity or law.")
    else:
        draw = partial(
            sets.highest_density, thing, level=level, name=label or "value", support=support
        )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").subplots()
    return draw(ax)
