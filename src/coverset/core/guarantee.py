"""The promise that a result carries."""

from collections.abc import Iterable
from enum import StrEnum


class Guarantee(StrEnum):
    """What a result's level means, if the model and the stated design are right."""

    EXACT = "exact"
    """Coverage equals the level at every sample size."""
    CONSERVATIVE = "conservative"
    """Coverage is at least the level at every sample size."""
    APPROXIMATE = "approximate"
    """There is no finite-sample proof."""
    POSTERIOR = "posterior"
    """Posterior probability under the stated prior, which is not coverage."""


def weakest(guarantees: Iterable[Guarantee]) -> Guarantee:
    """The guarantee that all of several results can claim."""
    return max(guarantees, key=list(Guarantee).index)
