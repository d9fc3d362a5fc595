"""Martin's construction for a user's own model."""

from coverset.engines.association.call import infer

__all__ = ["infer"]
