"""What all plots share: colours, labels that stay text, and readable axes."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from coverset.core.interval import Interval, percent
from coverset.numerics.arrays import Array
from coverset.present.wording import plain

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MAIN, INK, FAINT = COLOURS[0], "#222222", "#777777"
MARKERS = "os^Dv"
DASHES = ("-", "--", "-.", ":")
BAND: dict[str, Any] = {"alpha": 0.18, "linewidth": 0}
#: The most points that a plot draws.
MOST_POINTS = 500


def finish(ax: Axes, x: str, y: str, title: str = "", where: str = "best") -> Axes:
    """Label the axes and add the legend. No label is taken for mathematics."""
    ax.set_xlabel(_short(x), parse_math=False)
    ax.set_ylabel(_short(y), parse_math=False)
    ax.set_title(_short(title), parse_math=False, loc="left")
    ax.grid(alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        legend = ax.legend(handles, list(map(_short, labels)), loc=where, fontsize="small")  # type: ignore[call-overload]
        for text in legend.get_texts():
            text.set_parse_math(False)
    return ax


def _short(text: str) -> str:
    return plain(text if len(text) <= 60 else text[:59] + "…")


def logarithmic(ax: Axes, which: str) -> None:
    """Put the ``"x"`` or ``"y"`` axis on a log scale with plain numbers. Set its limits first."""
    axis = getattr(ax, f"{which}axis")
    low, high = getattr(ax, f"get_{which}lim")()
    ax.set(**{f"{which}scale": "log"})
    decades = np.log10(high) - np.log10(low)
    if decades < 0.8:
        axis.set_major_locator(ticker.MaxNLocator(5))
    elif decades < 2.7:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:.7g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def limits(values: Any, log: bool = False, margin: float = 0.05) -> tuple[float, float]:
    """A range round the finite `values`."""
    values = np.asarray(values, dtype=float)
    usable = values[np.isfinite(values) & ((values > 0) | (not log))]
    working = np.log(usable) if log else usable
    low, high = (working.min(), working.max()) if working.size else (0.0, 1.0)
    room = margin * (high - low) if high > low else 0.5 * (1 if log else abs(low) or 1)
    ends = np.array([low - room, high + room])
    return tuple((np.exp(np.clip(ends, -690, 690)) if log else ends).tolist())


def thinned(size: int) -> Array:
    """Indices of at most `MOST_POINTS` of `size` sorted points, with all of those in the tails."""
    if size <= MOST_POINTS:
        return np.arange(size)
    half = np.geomspace(1, size / 2, MOST_POINTS // 4).astype(int) - 1
    even = np.linspace(0, size - 1, MOST_POINTS // 2).astype(int)
    return np.unique(np.concatenate([half, even, size - 1 - half]))


def affordable(quantity: Any, many: int, few: int) -> int:
    """How many points a curve of such quantities gets: `few` if each costs a simulation."""
    return few if quantity.interval().simulation_error else many


def promise(found: Interval, what: str = "bounds") -> str:
    """A legend's entry for a set: ``95% bounds (exact)``."""
    side = "" if found.side == "both" else f"{found.side} "
    return f"{percent(found.level)} {side}{what} ({found.guarantee})"


def band(ax: Axes, x: Array, found: Interval, log: bool, **style: Any) -> None:
    """Shade between the ends of `found`. An open end runs off the axes, whose limits are set."""
    low, high = limits(ax.get_ylim(), log, margin=3)
    ax.fill_between(
        x, np.clip(found.low, low, high), np.clip(found.high, low, high), **BAND | style
    )
