"""Users' files: a file becomes a table of cells, and the table becomes checked observations."""

from coverset.files.reading import Reading, read

__all__ = ["Reading", "read"]
