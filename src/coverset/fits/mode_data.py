"""The ``mode=`` of `coverset.fit`: from labelled failures to a fit for each mode."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from coverset.core import arguments
from coverset.data.design import Design, design_of
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.files.source import cell_text
from coverset.files.status import marks_no_failure
from coverset.files.words import label_key
from coverset.fits.modes import ModesFit, with_failures
from coverset.fits.one_sample import fit_sample
from coverset.fits.sample import SampleFit
from coverset.models.lifetimes.competing import Competing
from coverset.numerics.arrays import Array


def modes_fit(sample: Sample, mode: Array, dist: Any, **options: Any) -> ModesFit:
    """`mode` has a label for each row, and `options` are the other keywords of `fit`."""
    if sample.entry is not None:
        raise DataError("Failure modes cannot go with delayed entry: fit each mode by itself.")
    remedy = "failure modes need each failure's own time, and no non-detects or intervals."
    arguments.refuse(sample.below | sample.bracketed, sample.upper, "data", remedy)
    failed = sample.observed & (sample.count > 0)
    texts = {label: cell_text(label) for label in mode[failed]}
    idle = [label in texts and marks_no_failure(texts[label]) for label in mode]
    remedy = "this failure has no mode. Give it one, such as 'other', or mark it as a suspension."
    arguments.refuse(failed & idle, mode, "mode", remedy)
    labels = list(dict.fromkeys([*texts, *(dist if isinstance(dist, Mapping) else ())]))
    _refuse_twins(labels, len(texts))
    if not labels:
        raise DataError("No unit has failed, so there are no modes to tell apart: leave out mode=.")
    given = (
        options.pop(key, default)
        for key, default in (("censoring", "auto"), ("end", None), ("schedule", None))
    )
    design = design_of(sample, *given)
    return _fitted(dist, sample, design, np.where(failed, mode, np.array(None)), labels, **options)


def _refuse_twins(labels: Sequence[Any], seen: int) -> None:
    """Refuse two spellings of one mode. The labels after the first `seen` have no failure."""
    keys = [label_key(cell_text(label)) for label in labels]
    for index, key in enumerate(keys):
        # A label that was typed beside the data may also have one letter wrong.
        near = index >= seen and len(key) > 3 and not any(map(str.isdigit, key))
        if twins := get_close_matches(key, keys[: min(index, seen)], 1, 0.75 if near else 1.0):
            raise DataError(
                f"The modes {labels[keys.index(twins[0])]!r} and {labels[index]!r} look like one. "
                "Spell them alike, or give them names that differ more."
            )


def _fitted(
    dist: Any, sample: Sample, design: Design, causes: Array, labels: Sequence[Any], **options: Any
) -> ModesFit:
    fixed, modes = _known(options.get("fixed"), labels), {}
    for label in labels:
        own = np.array([cause == label for cause in causes])
        # A mode is censored by the others' failures, at times that no one planned.
        rule: dict[str, Any] = {"censoring": "random"}
        if len(labels) == 1 and design.kind != "random":
            end = (
                design.end.item() if design.end is not None and design.end.size == 1 else design.end
            )
            rule = {"censoring": "type2" if end is None else "auto", "end": end}
        try:
            family = dist[label] if isinstance(dist, Mapping) else dist
            rule["fixed"] = fixed[label]
            found = fit_sample(with_failures(sample, own), family, **options | rule)
        except KeyError:
            raise DataError(f"dist= has no family for the mode {label!r}.") from None
        except DataError as error:
            raise DataError(f"In the mode {label!r}: {error}") from None
        if not isinstance(found, SampleFit):
            raise DataError("Failure modes need a family with two parameters, such as 'weibull'.")
        modes[label] = found
    models = [one.model for one in modes.values()]
    if not any(model.problem.design.rounded or model.large for model in models):
        together = Competing(models, sample, design)
        for model in models:
            model.linked = together
    return ModesFit(modes, sample, design, causes, partial(_fitted, dist, **options))


def _known(fixed: Any, labels: Sequence[Any]) -> dict[Any, dict[str, Any]]:
    """Each mode's ``fixed=``. A key is a parameter of all modes, ``"wear: shape"``, or a mode."""
    if not isinstance(fixed, Mapping | None):
        raise DataError(f"fixed={fixed!r}: give a mapping, such as {{'wear: shape': 3}}.")
    each: dict[Any, dict[str, Any]] = {label: {} for label in labels}
    for key, value in sorted((fixed or {}).items(), key=lambda item: ":" in str(item[0])):
        mode, _, name = (
            (cell_text(key), "", "") if isinstance(value, Mapping) else str(key).rpartition(":")
        )
        chosen = [label for label in labels if mode.strip() in ("", cell_text(label))]
        if not chosen:
            raise DataError(f"fixed= names the mode {mode!r}, and the modes are {list(labels)}.")
        for label in chosen:
            each[label] |= value if isinstance(value, Mapping) else {name.strip(): value}
    return each
