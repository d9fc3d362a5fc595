"""Functions of quantities, fits included, timed against their peers.

    python -m benchmarks.function_speed [samples [seed]]

Both sides are timed once on each fresh sample. A ratio is the median of those on the same sample.
"""

import sys
import warnings
from functools import partial

import numpy as np
import surpyval
from scipy import stats

import coverset as cs
from benchmarks.harness import duration
from benchmarks.own_speed import seconds


def two_tests(least, most, rng):
    """Two samples of 20, each stopped at a time by which `least` to `most` units have failed."""
    tests = []
    for shape in (1.0, 3.0):
        lives, failures = np.sort(100 * rng.weibull(shape, 20)), rng.integers(least, most + 1)
        end = rng.uniform(*lives[failures - 1 : failures + 1])
        tests.append((np.minimum(lives, end), lives <= end))
    return tests


def b10_ratio(tests):
    new, old = (cs.fit(hours, "weibull", failed=failed) for hours, failed in tests)
    return (new.quantile(0.1) / old.quantile(0.1)).interval()


def surpyval_b10s(method, tests):
    models = (surpyval.Weibull.fit(hours, c=1 - failed) for hours, failed in tests)
    return [model.quantile_cb(0.1, method=method) for model in models]


def two_samples(rng):
    return [rng.normal(10, sd, rng.integers(5, 30)) for sd in (1, 3)]


def difference(samples):
    return (cs.fit(samples[0], "normal")["mean"] - cs.fit(samples[1], "normal")["mean"]).interval()


def welch(samples):
    return stats.ttest_ind(*samples, equal_var=False).confidence_interval()


def counts(rng):
    return [partial(cs.binomial, k, 40) for k in rng.integers(36, 40, 30)]


def life_tests(rng):
    return [
        partial(cs.fit, np.minimum(lives, 1.0), "weibull", failed=lives <= 1)
        for lives in 1.5 * rng.weibull(2, (30, 40))
    ]


def series(size, fits):
    made = (fit() for fit in fits[:size])
    parts = [one["p"] if one.parameters == ("p",) else one.survival(0.3) for one in made]
    names = ", ".join(map(str, range(size)))
    return cs.system(f"series({names})", dict(enumerate(parts))).interval()


#: Each job: how its data are drawn, our call, the peer and its call, and the ratio to reach.
JOBS = {
    "B10 ratio, 5 to 15 failures of 20 each (r\\*)": (
        *(partial(two_tests, 5, 15), b10_ratio),
        *("two surpyval Wald fits", partial(surpyval_b10s, "wald"), 1),
    ),
    "B10 ratio, 2 to 4 failures of 20 each (calibrated)": (
        *(partial(two_tests, 2, 4), b10_ratio),
        *("two surpyval likelihood ratios", partial(surpyval_b10s, "lr"), 4),
    ),
    "Two normal means": (two_samples, difference, "SciPy's Welch interval", welch, 1),
    "A series of 30, pass or fail": (counts, partial(series, 30), "of 3", partial(series, 3), 0.1),
    "A series of 30, Weibull": (life_tests, partial(series, 30), "of 3", partial(series, 3), 0.1),
}


def paired(jobs, samples=21, seed=2027):
    warnings.simplefilter("ignore")  # The peers warn freely.
    rng = np.random.default_rng(seed)
    print("| Job | coverset | Against | Its time | Ratio | Target |\n|---|--:|---|--:|--:|---|")
    for name, (draw, ours, peer, theirs, target) in jobs.items():
        each = [draw(rng) for _ in range(samples + 1)]
        # The first sample loads the modules.
        own, other = np.transpose([(seconds(ours, one), seconds(theirs, one)) for one in each][1:])
        ratio = np.median(other / own)
        verdict = f"{target:.3g}× {'met' if ratio >= target else '**missed**'}"
        times = f"{duration(np.median(own))} | {peer} | {duration(np.median(other))}"
        print(f"| {name} | {times} | {ratio:.3g}× | {verdict} |", flush=True)


if __name__ == "__main__":
    paired(JOBS, *map(int, sys.argv[1:]))
