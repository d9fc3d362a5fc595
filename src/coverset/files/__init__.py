"""Users' files: a file becomes a table of cells, and the table becomes checked observations."""

from coverset.files.call import read
from coverset.files.reading import Reading

__all__ = ["Reading", "read"]
