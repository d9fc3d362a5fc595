"""Field data: a fit with its calibrated shape and B10 intervals, beside uncalibrated ones."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import surpyval

import coverset as cs
from benchmarks.harness import Case

CAGE = Path(__file__).resolve().parents[2] / "shared" / "data" / "bearing_cage.csv"


def ours(hours, failed, count=None, **options):
    fit = cs.fit(hours, "weibull", failed=failed, count=count, **options)
    return fit["shape"].interval(), fit.quantile(0.1).interval()


def surpyval_ratio(hours, failed, count=None):
    model = surpyval.Weibull.fit(hours, c=1 - failed, n=count)
    return model.param_cb("beta", method="lr"), model.quantile_cb(0.1, method="lr")


def against_surpyval(name, *data):
    peer = {"surpyval, likelihood ratio": partial(surpyval_ratio, *data)}
    return Case(name, partial(ours, *data), peer, 4)


def fleet(units, rng):
    """Fifty failures among `units` in 100 age groups, and the age of each row's group."""
    ages = np.linspace(20, 2000, 100)
    group = rng.choice(100, 50, p=ages**2 / (ages**2).sum())
    hours = np.append(ages[group] * rng.random(50) ** 0.5, ages)
    count = np.append(np.ones(50), units // 100 - np.bincount(group, minlength=100))
    return (hours, np.arange(150) < 50, count), np.append(ages[group], ages)


def cases():
    rng = np.random.default_rng(2027)
    life = 1000 * rng.weibull(1.7, 20)
    for name, end in (
        ("stopped at a time", 800.0),
        ("randomly censored", rng.uniform(0, 2000, 20)),
    ):
        yield against_surpyval(f"Weibull, 20 units {name}", np.minimum(life, end), life < end)
    if CAGE.exists():
        cage = pd.read_csv(CAGE)
        columns = (cage[name].to_numpy() for name in ("hours", "failed", "count"))
        yield against_surpyval("Weibull, bearing cage (1,703 units, 6 failures)", *columns)

    (small, ends), (large, _) = (fleet(units, np.random.default_rng(1)) for units in (1000, 10**6))
    for name, options in (("inferred ends", {}), ("planned ends", {"end": ends})):
        peer = {"a fleet of a thousand": partial(ours, *small, **options)}
        yield Case(f"A fleet of a million, {name}", partial(ours, *large, **options), peer, 1 / 3)
