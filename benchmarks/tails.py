"""How often each tail of a 95% interval misses, under Wald's method, the likelihood ratio and ours.

A run that raises is a miss in both tails. A calibrated or r* interval always holds the likelihood
ratio's interval at the level `NEAR`, so a run whose truth lies in that is counted as covered. Every
hundredth run computes its whole interval all the same.
"""

import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import joblib
import numpy as np
from scipy import stats

import coverset as cs
from coverset.engines.likelihood.calibration import LEAST_REACH

METHODS = ("wald", "likelihood", "auto")
NEAR = 1 - 2 * stats.norm.sf(LEAST_REACH * stats.norm.isf(0.025))


class Design(NamedTuple):
    """`draw(rng)` gives a function from a ``method=`` to the quantity, whose value is `truth`."""

    draw: Callable
    truth: float
    calibrated: bool = True


def outside(quantity, truth):
    """Whether the truth lies below the 95% interval, and whether above."""
    found = quantity.interval()
    missed, below = truth not in found, truth < found.low
    return missed and below, missed and not below


def sides(quantity, truth):
    """The same from the plausibility of the truth, which needs the simulations of one side only."""
    missed, below = quantity.plausibility(truth) <= 0.05, truth < quantity.estimate
    return missed and below, missed and not below


def misses(name, design, run):
    """For each method: whether the truth lay below, above, and whether there was an error."""
    found = np.zeros((len(METHODS), 3))
    quantity = design.draw(np.random.default_rng([zlib.crc32(name.encode()), run]))
    near = False
    for method, row in zip(METHODS, found, strict=True):
        try:
            one = quantity(method)
            if method == "likelihood":
                near = design.truth in one.interval(NEAR)
            if method == "auto" and run % 100 == 0:
                row[:2] = outside(one, design.truth)
            elif method == "wald" or not (near and (method == "likelihood" or design.calibrated)):
                judge = sides if method == "auto" and "simulation" in one.method else outside
                row[:2] = judge(one, design.truth)
        except cs.CoversetError as error:
            row[:] = 1
            print(name, run, method, error, file=sys.stderr)
    return found


def study(designs, runs=2000, pattern=""):
    print("| Design | Wald | Likelihood ratio | Ours | Errors |\n|---|--:|--:|--:|--:|")
    with joblib.Parallel(-1) as parallel:
        for name in filter(partial(re.search, pattern), designs):
            one = joblib.delayed(partial(misses, name, designs[name]))
            found = np.sum(parallel(map(one, range(int(runs)))), axis=0)
            shares = 100 * found / int(runs)
            cells = [f"{low:.1f} / {high:.1f}" for low, high, _ in shares]
            print(f"| {name} | {' | '.join(cells)} | {found[-1, 2]:.0f} |", flush=True)
