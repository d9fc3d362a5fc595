"""Fixtures and settings that all tests share."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def shared():
    """The folder of reference material beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public data sets in ../shared are not part of the repository")
    return SHARED


@pytest.fixture
def dataset(shared):
    """Load a public data set by name, as a data frame."""
    return lambda name: pd.read_csv(shared / "data" / f"{name}.csv")
