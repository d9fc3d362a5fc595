"""The methods that serve any model, from its likelihood. Each is a `Method`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coverset.core.curve import Curve
from coverset.core.derived import Open
from coverset.core.likelihood import Event
from coverset.core.model import Ask, Model
from coverset.core.questions import Outcome, Question
from coverset.engines.likelihood.calibration import Calibrated
from coverset.engines.likelihood.large_sample import SignedRoot, Wald, correction
from coverset.engines.likelihood.prediction import Forecast, Predicted
from coverset.engines.likelihood.profile import Functional, Profile

PLAIN = "likelihood ratio against chi-square, which is right only in large samples"
CORRECTED = "likelihood ratio with a higher-order correction (r*), which has no finite-sample proof"
NO_ESTIMATE = "The likelihood has no single peak, so the estimate is one of many that fit as well."


def no_bound(model: Model, question: Question, _: Ask) -> Curve | None:
    """Open ends, for data that bound nothing."""
    if not model.uninformed:
        return None
    return rooted(model, question, lambda root: Open(root.estimate, model.why_open))


def corrected_root(model: Model, question: Question, _: Ask) -> Curve | None:
    """r* against the normal law, for a function of the parameters in a large enough sample."""
    if isinstance(question, Outcome) or not (model.nearly_normal or model.large):
        return None
    profile = profile_of(model, question)
    shift = correction(profile)
    if shift is None:
        return None
    return _finished(SignedRoot(profile, CORRECTED, model.why_open, shift), profile)


def calibrated(model: Model, question: Question, _: Ask) -> Curve | None:
    """The signed root against its own simulated law, unless the sample is too large."""
    if model.large:
        return None

    def curve(root: Profile | Forecast) -> Curve:
        hypotheses = Functional(root) if isinstance(root, Profile) else Predicted(root)
        return Calibrated(hypotheses, model.seed)

    return rooted(model, question, curve)


def likelihood_ratio(model: Model, question: Question, _: Ask) -> Curve:
    """The signed root against the normal law. It never declines."""
    return rooted(model, question, partial(SignedRoot, method=PLAIN, why_open=model.why_open))


def wald(model: Model, question: Question, _: Ask) -> Curve | None:
    """The estimate give or take standard errors, for a function of the parameters."""
    if isinstance(question, Outcome):
        return None
    profile = profile_of(model, question)
    return _noted(Wald(profile, model.why_open), profile)


def profile_of(model: Model, question: Question) -> Profile:
    """The profile likelihood of a question, at each of its points in each sample."""
    owner = np.arange(len(model.free.value)).repeat(question.points)
    return Profile(model, model.target(question), owner)


def rooted(model: Model, question: Question, curve: Callable[[Profile | Forecast], Curve]) -> Curve:
    """The answer that a `curve` of the signed root gives. An outcome must be a single one."""
    if not isinstance(question, Outcome):
        profile = profile_of(model, question)
        return _finished(curve(profile), profile)

    def predict(event: Event) -> Curve:
        return curve(Forecast(model, event))

    return model.event(question).answered(predict)


def _finished(curve: Curve, profile: Profile) -> Curve:
    return profile.target.finished(_noted(curve, profile))


def _noted(curve: Curve, profile: Profile) -> Curve:
    vague = np.isinf(profile.error) & np.isfinite(profile.estimate)
    if (vague & ~profile.unbounded).any():
        curve.notes = (NO_ESTIMATE,)
    return curve
