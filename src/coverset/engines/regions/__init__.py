"""Joint regions of a location and a scale."""
