"""Highest-density sets of laws, densities and draws."""

from coverset.engines.density_sets.one_variable import hpd
from coverset.engines.density_sets.regions import hpd_region

__all__ = ["hpd", "hpd_region"]
