"""One-sample fits of groups, in batches where that gives the same answers."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coverset.data.design import described, facts
from coverset.data.sample import Sample
from coverset.errors import DataError
from coverset.files.reading import Reading
from coverset.files.request import LABELS
from coverset.fits.groups import Group, Groups, Member, Part, alone, blaming, with_families
from coverset.fits.one_sample import fit_sample
from coverset.fits.sample import SampleFit
from coverset.models.registry import FAMILIES
from coverset.numerics.arrays import Array


@dataclass
class SampleFits:
    """One family, fitted to each group of the `data` by itself."""

    data: Sample
    settings: dict[str, Any]
    """The keywords of `fit`, with ``dist``. Each row's end and labels go to its group."""

    @classmethod
    def of_reading(cls, reading: Reading, settings: dict[str, Any], ended: bool) -> "SampleFits":
        """For a file. `ended` says that the user gave the planned ends that the reading holds."""
        own: dict[str, Any] = {
            "rounding": reading.pooled().rounding(settings.get("rounding", "auto")),
            "end": reading.planned("auto" if ended else settings.get("censoring", "auto")),
        }
        own |= {key: reading.texts(column) for key, column in reading.labels.items()}
        return cls(reading, settings | own)

    def parts(self, groups: Groups, compared: str | None = None, batch: bool = True) -> list[Part]:
        """The fits. `compared` is the family's name, if other families are to go beside it."""
        numbered = [(position, *group) for position, group in enumerate(groups)]
        dist = self.settings["dist"]
        batch &= not self.settings.keys() & {*LABELS, "defective"} and self.data.entry is None
        if compared or not (batch and isinstance(dist, str) and dist.lower() in FAMILIES):
            return [self._single(*one, compared) for one in numbered]
        count, observed = self.data.count, self.data.observed
        alike: dict[Any, list[tuple[int, Group, Array]]] = {}
        for position, group, rows in numbered:
            key = len(rows), count[rows] @ observed[rows], count[rows].sum()
            alike.setdefault(key, []).append((position, group, rows))
        return [part for bucket in alike.values() for part in self._batches(bucket)]

    def with_common_shape(self, groups: Groups) -> list[Part]:
        """The fits, if all the groups have one shape."""
        from coverset.fits.common_shape import common_shape_fits

        with blaming(None, self.data, np.arange(len(self.data.lower))):
            fits = common_shape_fits(self.data, [rows for _, rows in groups], **self.settings)
        return [alone(fit, position, groups[position][0]) for position, fit in enumerate(fits)]

    def _fit(self, rows: Array, **changes: Any) -> Any:
        sample = self.data if rows.shape == self.data.lower.shape else self.data.take(rows)
        end: Any = self.settings.get("end")
        changes["end"] = np.asarray(end)[rows] if np.ndim(end) else end
        settings = self.settings | changes
        settings |= {key: settings[key][rows] for key in LABELS if key in settings}
        if (mode := settings.pop("mode", None)) is None:
            return fit_sample(sample, **settings, axis=1 if sample.batched else None)
        from coverset.fits.mode_data import modes_fit

        return modes_fit(sample.take(slice(None)), mode, **settings)

    def _single(
        self, position: int, group: Group, rows: Array, compared: str | None = None
    ) -> Part:
        with blaming(group, self.data, rows):
            part = alone(self._fit(rows), position, group)
        among = ("normal", "lognormal") if "batch" in self.settings else FAMILIES
        return with_families(part, compared, partial(self._fit, rows), among) if compared else part

    def _batches(self, bucket: list[tuple[int, Group, Array]]) -> list[Part]:
        """A batch is exact only if all its samples are, so halve it until that holds."""
        if len(bucket) == 1:
            return [self._single(*bucket[0])]
        try:
            fitted: SampleFit = self._fit(np.array([rows for _, _, rows in bucket]))
        except DataError:
            return [self._single(*one) for one in bucket]
        if not fitted.design.pivotal:
            half = len(bucket) // 2
            return self._batches(bucket[:half]) + self._batches(bucket[half:])
        members = []
        for index, (position, group, _) in enumerate(bucket):
            about = (fitted.sample.take(index), fitted.design)
            members.append(Member(position, group, described(*about), facts(*about)))
        return [Part(fitted, members)]
