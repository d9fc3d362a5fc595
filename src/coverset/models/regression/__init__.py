"""Regression and accelerated life tests."""

from coverset.models.regression.call import regress
from coverset.models.regression.fit import RegressionFit

__all__ = ["RegressionFit", "regress"]
