import io

import pytest

import coverset as cs


@pytest.fixture
def read():
    """Read text as a file."""
    return lambda text, **options: cs.read(io.BytesIO(text.encode()), **options)


@pytest.fixture
def units():
    """A reading as the sorted (lower, upper) of each of its units."""

    def listed(reading):
        count = reading.count.astype(int)
        return sorted(zip(reading.lower.repeat(count), reading.upper.repeat(count), strict=True))

    return listed
