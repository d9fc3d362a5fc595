"""Highest-density sets of laws, densities and draws."""

from coverset.engines.density_sets.one_variable import hpd

__all__ = ["hpd"]
