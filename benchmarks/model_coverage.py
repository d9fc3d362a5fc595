"""How often each tail misses in the models that have no exact method, on two designs each.

python -m benchmarks.model_coverage [runs [pattern]]
"""

import sys
from functools import cache, partial
from operator import itemgetter, methodcaller

import numpy as np
from scipy import special, stats

import coverset as cs
from benchmarks.tails import Design, study

B10 = methodcaller("quantile", 0.1)


def design(draw, pick, truth):
    """`draw(rng)` gives a call that makes a fit, of which `pick` gives a quantity."""

    def drawn(rng):
        fit = cache(draw(rng))
        return lambda method: pick(fit().using(method))

    return Design(drawn, truth)


def sample(law, units, dist, end=np.inf, **options):
    def draw(rng):
        lives = law.rvs(units, random_state=rng)
        return partial(cs.fit, np.minimum(lives, end), dist, failed=lives <= end, **options)

    return draw


def entered(scales, entry, watch, rng):
    """Weibull lives of shape 2 that had lasted until their `entry`, and which then failed."""
    lives = scales * np.sqrt((entry / scales) ** 2 + rng.exponential(size=len(entry)))
    return np.minimum(lives, entry + watch), lives <= entry + watch


def late(units, oldest, watch):
    def draw(rng):
        entry = rng.uniform(0, oldest, units)
        hours, failed = entered(100.0, entry, watch, rng)
        return partial(cs.fit, hours, "weibull", failed=failed, entry=entry)

    return draw


def late_regression(rng):
    x, entry = np.repeat([0.0, 1.0], 10), rng.uniform(0, 50, 20)
    hours, failed = entered(100 * np.exp(-0.5 * x), entry, 80.0, rng)
    matrix = np.column_stack([np.ones(20), x])
    return partial(cs.regress, hours, matrix, "weibull", failed=failed, entry=entry)


def weak(units, share, end):
    def draw(rng):
        lives = np.where(rng.random(units) < share, 100 * rng.weibull(1.5, units), np.inf)
        data = {"failed": lives <= end, "end": end, "defective": True}
        return partial(cs.fit, np.minimum(lives, end), "weibull", **data)

    return draw


def doses(trials, rng):
    x = np.arange(6.0)
    data = {"dead": rng.binomial(trials, special.expit(x - 2.5)), "dose": x}
    return partial(cs.regress, "dead ~ dose", data, "binomial", trials=trials)


def flaws(rng):
    x = np.linspace(-2, 2, 30)
    found = rng.random(30) < special.ndtr(x)
    return partial(cs.regress, found, np.column_stack([0 * x + 1, x]), "binomial", link="probit")


def events(x, rate, rng):
    matrix = np.column_stack([0 * x + 1, x])
    return partial(cs.regress, rng.poisson(rate * np.exp(0.5 * x)), matrix, "poisson")


def batches(sizes, between, rng):
    batch = np.arange(len(sizes)).repeat(sizes)
    values = rng.normal(rng.normal(100, between, len(sizes))[batch], 1)
    return partial(cs.fit, values, "normal", batch=batch)


def at(x, fit):
    return fit.at([1.0, x]).mean()


WEIBULL_B10 = stats.weibull_min(2, scale=100).ppf(0.1)
GEV, LIGHT = stats.genextreme(-0.1, 10, 2), stats.genextreme(0.1, 10, 2)
INVERSE = stats.invgauss(0.5, scale=100)
STEEP, GENTLE = stats.weibull_min(3, 100, 100), stats.weibull_min(2, 50, 100)
PLAIN, Z10 = stats.weibull_min(2, scale=100), stats.norm.ppf(0.1)
DESIGNS = {
    "Delayed entry, 25 units, about 15 failures: B10": design(late(25, 100, 60), B10, WEIBULL_B10),
    "Delayed entry, 15 units, about 6 failures: shape": design(
        late(15, 120, 35), itemgetter("shape"), 2
    ),
    "Delayed entry, two cells of 10: slope": design(late_regression, itemgetter(1), -0.5),
    "Logit, six doses of 5: LD90": design(
        partial(doses, 5), lambda fit: fit.solve("dose", lambda at: at.mean(), 0.9), 2.5 + np.log(9)
    ),
    "Probit, 30 single trials: a probability of 0.9": design(flaws, partial(at, -Z10), 0.9),
    "Poisson, five counts of 1 to 7: slope": design(
        partial(events, np.arange(5.0), 1.0), itemgetter(1), 0.5
    ),
    "Poisson, eight counts of 0.5 to 1.4: a rate beyond them": design(
        partial(events, np.linspace(0, 2, 8), 0.5), partial(at, 3.0), 0.5 * np.exp(1.5)
    ),
    "Three batches of 6, equal variances: 10% quantile": design(
        partial(batches, [6, 6, 6], 1.0), B10, 100 + Z10 * 2**0.5
    ),
    "Batches of 2, 3, 5, 8 and 12, between 2 × within: mean": design(
        partial(batches, [2, 3, 5, 8, 12], 2.0), itemgetter("mean"), 100
    ),
    "Three batches of 3, between 5 × within: between": design(
        partial(batches, [3, 3, 3], 5.0), itemgetter("between"), 5
    ),
    "Defective share 0.2 of 100: share": design(weak(100, 0.2, 250.0), itemgetter("share"), 0.2),
    "Defective share 0.4 of 40: reliability": design(
        weak(40, 0.4, 200.0), methodcaller("survival", 100), 0.6 + 0.4 / np.e
    ),
    "GEV, shape 0.1, n = 25: 100-year level": design(
        sample(GEV, 25, "gev"), methodcaller("quantile", 0.99), GEV.ppf(0.99)
    ),
    "GEV, shape −0.1, n = 30: shape": design(sample(LIGHT, 30, "gev"), itemgetter("shape"), -0.1),
    "Threshold, shape 3, n = 30: B10": design(sample(STEEP, 30, "weibull3"), B10, STEEP.ppf(0.1)),
    "Threshold, shape 3, n = 40: threshold": design(
        sample(STEEP, 40, "weibull3"), itemgetter("threshold"), 100
    ),
    "Threshold, shape 2, 40 units, 30 failures: threshold": design(
        sample(GENTLE, 40, "weibull3", GENTLE.ppf(0.75)), itemgetter("threshold"), 50
    ),
    "SciPy's inverse Gaussian, n = 10: B10": design(
        sample(INVERSE, 10, stats.invgauss), B10, INVERSE.ppf(0.1)
    ),
    "SciPy's Nakagami, 20 units, 12 failures: median": design(
        sample(stats.nakagami(2), 20, stats.nakagami, stats.nakagami(2).ppf(0.6)),
        methodcaller("quantile", 0.5),
        stats.nakagami(2).median(),
    ),
    "Weibull, n = 8: hazard": design(
        sample(PLAIN, 8, "weibull"), methodcaller("hazard", 100), 0.02
    ),
    "Weibull, 20 units, 8 failures: reliability given an age": design(
        sample(PLAIN, 20, "weibull", PLAIN.ppf(0.4)),
        methodcaller("survival", 80, given=50),
        PLAIN.sf(80) / PLAIN.sf(50),
    ),
}

if __name__ == "__main__":
    study(DESIGNS, *sys.argv[1:])
