"""The pictures of a report, with their captions."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from coverset.core.arguments import Side
from coverset.core.fit import Fit
from coverset.core.interval import Call
from coverset.present import wording
from coverset.present.plots.choice import kinds_of, plot
from coverset.present.subject import are_measurements

#: The most groups, or parameters of a user's model, that get a picture.
MOST_GROUPS = 12

CAPTIONS = {
    "probability": "Probability plot. If the model is right, the points follow the line.",
    "groups": "Probability plot of each group. Lines of one slope have the same shape.",
    "survival": "The share of units that survive. The bounds hold at each time by itself.",
    "exceedance": "The share above each value. The bounds hold at each value by itself.",
    "regression": "The data and the fitted model. The bounds hold at each point by itself.",
    "response": "The counts and the fitted model. The bounds hold at each point by itself.",
    "residuals": "Residuals. If the model is right, the points follow the line.",
    "growth": "Failures so far. If the power law is right, the points follow the line.",
    "plausibility": "How plausible each value of {} is. The interval is the part above the dots.",
    "density": "The density of {}. The shaded set holds its most probable values.",
    "regions": "The values of the two parameters that agree with the data together.",
    "calibration": "Coverage against level. A method keeps its promise on or above the diagonal.",
}

# Text stays text in the SVG, so the browser draws scripts that matplotlib's font lacks.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "coverset",
    "text.usetex": False,
    "font.size": 10.5,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Picture(NamedTuple):
    caption: str
    draw: Callable[[Any], Any]
    """A function of an axis."""
    group: str = ""

    def address(self) -> str:
        """The picture as a ``data:`` address."""
        svg = io.BytesIO()
        with rc_context(_SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=(5.2, 3.9), layout="constrained")
            self.draw(figure.subplots())
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def picture(kind: str, thing: Any, subject: str = "", /, **settings: Any) -> Picture:
    """A plot of `thing`, under the caption of its `kind`."""
    return Picture(CAPTIONS[kind].format(subject), partial(plot, thing, **settings))


def pictures_of(
    thing: Any,
    level: float,
    side: Side,
    label: str | None = None,
    joints: Sequence[Any] = (),
    at: Any = None,
    mean: bool = False,
) -> list[Picture]:
    """Every plot of a fit, the curve of its main quantity, and `joints` of two parameters.

    `label` names the values. With `mean`, the main quantity of measurements is their mean.
    """
    kinds = [kind for kind in kinds_of(thing) if kind not in ("plausibility", "density")]
    settings = {"level": level, "side": side, "label": label, "at": at}
    measured = isinstance(thing, Fit) and are_measurements(thing, label)
    captions = {"survival": "exceedance"} if measured else {}
    found = [picture(captions.get(kind, kind), thing, kind=kind, **settings) for kind in kinds]
    main = thing.headline()[:MOST_GROUPS] if isinstance(thing, Fit) else [thing]
    if mean and measured:
        main = [thing.mean()]
    elif kinds:
        usual = Call("quantile", 0.5 if measured else 0.1)
        main = [one for one in main if one.call and (one.call == usual or one.call.verb == "mtbf")]
    for one in main:
        shown = wording.label(one.name, one.call, measured)
        subject = f"the {shown}" if shown in ("mean", "median") else shown
        found.append(picture(kinds_of(one)[0], one, subject, level=level, side=side, label=shown))
    if flat := [joint for joint in joints if len(joint.parameters) == 2]:
        found.append(picture("regions", flat, level=level))
    return found
