"""What the values are, which decides the words for the results: lives or other measurements."""

import re

from coverset.core.fit import Fit
from coverset.files import words
from coverset.fits.base import OfFamily, Sampled

_OF_OTHERS = {"concentration", "conc", "strength", "stress", "load", "force", "voltage", "weight"}
_OF_OTHERS |= {"mass", "length", "diameter", "thickness", "hardness", "pressure", "measurement"}


def unit_of(name: str | None) -> str:
    """The unit in a header such as ``Time (h)`` or ``mg/L``, if it is a known one."""
    bracketed = re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$", name or "")
    unit = (bracketed[1] if bracketed else name or "").strip()
    # A bare letter is as likely to name a variable.
    return unit if words.header_key(unit) in words.UNITS and (bracketed or unit[1:]) else ""


def are_measurements(fit: Fit, name: str | None) -> bool:
    """Whether a fit's values are no lives, by their `name`, their censoring or else the family."""
    fit = fit.underlying
    if not isinstance(fit, Sampled):
        return False
    unit, said = words.header_key(unit_of(name)), set(words.header_key(name or "").split())
    if unit:
        return unit not in words.LIFE_UNITS
    if said & (words.LIVES | _OF_OTHERS | {"hours", "cycles", "days"}):
        return said.isdisjoint(words.LIVES) and not said.isdisjoint(_OF_OTHERS)
    if fit.sample.suspended.any() or fit.sample.bracketed.any():
        return False
    any_sign = isinstance(fit, OfFamily) and not fit.family.log
    return bool(fit.sample.below.any() or any_sign)
