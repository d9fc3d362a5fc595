"""Confidence, credible and prediction sets that keep their promise on small samples.

A model gives a fit, a fit gives quantities, and every quantity answers the same questions.
The public names are listed in ``__init__.pyi`` and are imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
