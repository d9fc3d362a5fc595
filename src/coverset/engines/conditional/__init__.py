"""Exact inference by conditioning the pivots on the ancillaries."""
