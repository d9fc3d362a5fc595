"""Posteriors, by quadrature and closed forms."""

from coverset.engines.bayes.own_model import posterior

__all__ = ["posterior"]
