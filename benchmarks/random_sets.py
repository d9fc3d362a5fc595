"""Growth, counts and joint regions."""

from functools import partial

import numpy as np
from statsmodels.stats.proportion import proportion_confint
from surpyval.recurrent import CrowAMSAA

import coverset as cs
from benchmarks.harness import Case
from benchmarks.one_sample import surpyval_wald


def growth(times, end):
    fit = cs.power_law(times, end=end)
    return fit["shape"].interval(), fit.mtbf().interval()


def crow_amsaa(times, end, method):
    ages = times if end is None else np.append(times, end)
    model = CrowAMSAA.fit(ages, c=(ages > times[-1]).astype(int))
    return model.param_cb("beta"), model.mtbf_cb(ages[-1], method=method)


def proportion(k, n, method):
    return cs.binomial(k, n, method=method)["p"].interval()


def contour(hours, shape, scale):
    return cs.fit(hours, "weibull").joint().plausibility(shape=shape, scale=scale)


def cases():
    rng = np.random.default_rng(2027)
    for failures, timed in ((25, False), (25, True), (1000, False)):
        times = (rng.exponential(size=failures).cumsum() / 0.4) ** (1 / 0.6)
        end = 1.02 * times[-1] if timed else None
        peers = {
            f"surpyval ({method})": partial(crow_amsaa, times, end, method)
            for method in ("crow", "wald")
        }
        name = f"Power law, {failures:,} failures, stopped at a {'time' if timed else 'failure'}"
        yield Case(name, partial(growth, times, end), peers, 10)

    for k, n in ((3, 10), (29, 99), (300, 1000)):
        peer = {"statsmodels": partial(proportion_confint, k, n, method="binom_test")}
        yield Case(f"Blaker, {k} of {n:,}", partial(proportion, k, n, "blaker"), peer, 10)

    n = rng.integers(1, 1000, 100_000)
    k = rng.binomial(n, rng.random(len(n)))
    peer = {"statsmodels": partial(proportion_confint, k, n, method="beta")}
    yield Case("100,000 central binomial intervals", partial(proportion, k, n, "central"), peer, 1)

    hours = 1000 * rng.weibull(1.7, 25)
    grid = np.meshgrid(np.linspace(0.8, 3, 200), np.linspace(600, 1600, 200))
    peer = {"one surpyval Wald fit": partial(surpyval_wald, hours, np.ones(25, dtype=int))}
    yield Case("Weibull joint contour, 200 × 200", partial(contour, hours, *grid), peer, 1)
