"""A quantile's interval from every continuous SciPy family with at most three free parameters.

    python -m benchmarks.scipy_sweep [seed [pattern]]

Each gets 30 values at SciPy's example shapes. Any exception but a refusal ends the run.
"""

import re
import sys
import time
from collections import defaultdict

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

import coverset as cs


def families():
    """Each family by name, with its example shapes."""
    for name, shapes in dict(reversed(distcont)).items():
        family = getattr(stats, name)
        ends = np.isfinite(family.support(*shapes)).sum()
        if len(shapes) + 2 - ends <= 3:
            yield name, family, shapes


def main(seed=0, pattern=""):
    times, held, refused = {}, 0, defaultdict(list)
    for name, family, shapes in sorted(families(), key=lambda one: one[0]):
        if not re.search(pattern, name):
            continue
        values = family.rvs(*shapes, size=30, random_state=np.random.default_rng(int(seed)))
        start = time.perf_counter()
        try:
            found = cs.fit(values, family).quantile(0.1).interval()
            held += family.ppf(0.1, *shapes) in found
        except cs.CoversetError as error:
            found = re.sub(rf"\b{name}\b", "…", str(error))
            refused[found].append(name)
        times[name] = time.perf_counter() - start
        print(f"{name} {times[name]:.1f} s: {str(found)[:70]}", file=sys.stderr, flush=True)
    answered, slowest = len(times) - sum(map(len, refused.values())), max(times, key=times.get)
    print(f"{len(times)} families, {answered} answered, {held} holding the truth.")
    print(f"The slowest is {slowest}, at {times[slowest]:.1f} s.")
    for reason, names in refused.items():
        print(f"- {reason} ({', '.join(names)})")


if __name__ == "__main__":
    main(*sys.argv[1:])
