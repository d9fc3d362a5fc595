"""Plots, each drawn on a matplotlib axis."""

from coverset.present.plots.choice import plot

__all__ = ["plot"]
