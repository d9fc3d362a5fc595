"""The definition of an HPD set, checked on one of SciPy's laws by SciPy's own functions."""

import warnings

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

import coverset as cs

#: Each continuous law with the shapes of its documented example.
EXAMPLES = [(name, tuple(shapes)) for name, shapes in distcont]


def faults(name, shapes, level=0.95):
    """The error of the mass, and the share by which a density outside beats one inside."""
    law = getattr(stats, name)(*shapes)
    found = cs.hpd(law, level)
    ends = np.array(found.pieces)
    with warnings.catch_warnings(action="ignore"):
        mass = np.diff(law.cdf(ends)).sum()
        low, high = (-np.pi, np.pi) if name == "vonmises" else law.support()
        width = found.high - found.low
        near = ends.reshape(-1, 1) + width * np.outer([-1, 1], np.geomspace(1e-7, 3, 25)).ravel()
        x = np.append(near, np.linspace(found.low, found.high, 300)[1:-1])
        x = x[(x > low) & (x < high)]
        density, inside = law.pdf(x), found.contains(x)
    return abs(mass - level), max(density[~inside].max(initial=0) / density[inside].min() - 1, 0)
