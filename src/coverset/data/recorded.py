"""A sample that came from a file or a frame, and so knows more than its rows."""

from abc import ABC, abstractmethod
from typing import Any, Self

from coverset.data.sample import Sample


class Recorded(Sample, ABC):
    """What the fits ask of a `coverset.Reading`. They can tell one without loading the reader."""

    @property
    @abstractmethod
    def batches(self) -> Any: ...

    @abstractmethod
    def ended(self, end: Any) -> Self: ...

    @abstractmethod
    def pooled(self) -> Self: ...

    @abstractmethod
    def planned(self, censoring: str) -> Any: ...

    @abstractmethod
    def rounding(self, asked: str) -> str: ...
