"""Likelihood-ratio intervals by SciPy's general searches, as an oracle."""

import numpy as np
from scipy import optimize, stats


def greatest(function, start):
    options = {"xatol": 1e-9, "fatol": 1e-11, "maxiter": 4000}
    with np.errstate(all="ignore"):
        found = optimize.minimize(
            lambda x: -np.fmax(function(*x), -1e12), start, method="Nelder-Mead", options=options
        )
    return found.x, -found.fun


def assert_profiled(quantity, log_likelihood, start):
    """The `quantity` is the first argument of `log_likelihood`, whose peak lies near `start`."""
    best, top = greatest(log_likelihood, start)
    np.testing.assert_allclose(quantity.estimate, best[0], rtol=1e-4)
    for end in quantity.interval():
        rest = best[1:]
        for value in np.linspace(best[0], end, 5)[1:]:
            rest, height = greatest(lambda *x, at=value: log_likelihood(at, *x), rest)
        np.testing.assert_allclose(2 * (top - height), stats.chi2.ppf(0.95, 1), rtol=1e-3)
    return top
