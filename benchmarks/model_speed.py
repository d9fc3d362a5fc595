"""A fit with two intervals in the models that have no exact method, timed against the peers.

python -m benchmarks.model_speed [samples [seed]]
"""

import sys
from functools import partial

import numpy as np
import statsmodels.api as sm
import surpyval
from scipy import special, stats

import coverset as cs
from benchmarks.function_speed import paired


def late(rng):
    entry = rng.uniform(0, 100, rng.integers(25, 60))
    lives = 100 * np.sqrt((entry / 100) ** 2 + rng.exponential(size=len(entry)))
    return np.minimum(lives, entry + 60), lives <= entry + 60, entry


def our_entry(data):
    fit = cs.fit(data[0], "weibull", failed=data[1], entry=data[2])
    return fit["shape"].interval(), fit.quantile(0.1).interval()


def surpyval_entry(data):
    model = surpyval.Weibull.fit(data[0], c=1 - data[1], tl=data[2])
    return model.param_cb("beta"), model.quantile_cb(0.1)


def inverse_gaussian(rng):
    return stats.invgauss.rvs(0.5, scale=100, size=rng.integers(10, 40), random_state=rng)


def our_inverse_gaussian(lives):
    fit = cs.fit(lives, stats.invgauss)
    return fit["mu"].interval(), fit.quantile(0.1).interval()


def surpyval_ratios(lives):
    model = surpyval.InverseGaussian.fit(lives)
    return model.param_cb("mu", method="lr"), model.quantile_cb(0.1, method="lr")


def trials(units, rng):
    matrix = np.column_stack([np.ones(units), rng.normal(size=units)])
    return 1.0 * (rng.random(units) < special.expit(matrix @ [0.3, 1.0])), matrix


def our_logit(data):
    fit = cs.regress(*data, "binomial")
    return fit[0].interval(), fit[1].interval()


def one_fit(data):
    return sm.Logit(*data).fit(disp=0)


def refits(data):
    chance, rng = one_fit(data).predict(), np.random.default_rng(0)
    drawn = 1.0 * (rng.random((999, len(chance))) < chance)
    return [sm.Logit(y, data[1]).fit(disp=0).params for y in drawn]


JOBS = {
    "Weibull with delayed entry, 25 to 60 units": (
        *(late, our_entry, "surpyval, Wald", surpyval_entry, 2),
    ),
    "Inverse Gaussian, 10 to 40 values": (
        *(inverse_gaussian, our_inverse_gaussian),
        *("surpyval, likelihood ratio", surpyval_ratios, 1),
    ),
    "Logit, 30 units": (partial(trials, 30), our_logit, "999 statsmodels refits", refits, 20),
    "Logit, 100,000 rows": (
        partial(trials, 100_000),
        our_logit,
        "one statsmodels fit",
        one_fit,
        1 / 3,
    ),
}

if __name__ == "__main__":
    paired(JOBS, *map(int, sys.argv[1:]))
