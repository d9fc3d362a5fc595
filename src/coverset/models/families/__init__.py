"""Families with three parameters or more, or from SciPy. Each is mathematics only."""
