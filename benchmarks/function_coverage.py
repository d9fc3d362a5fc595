"""How often each tail of a 95% interval on a function of quantities misses.

python -m benchmarks.function_coverage [runs [pattern]]
"""

import sys
from functools import partial
from math import prod

import numpy as np
from scipy import optimize, stats

import coverset as cs
from benchmarks.tails import Design, study
from coverset.core.transform import Transform
from coverset.engines.functions import methods
from coverset.engines.functions.product import OfParameters


def weibull(shape, b10):
    return stats.weibull_min(shape, scale=b10 / (-np.log(0.9)) ** (1 / shape))


def life_test(law, units, rng, failures=None, end=np.inf):
    """The fit of a test that is stopped at a failure or at a time, as a function of the method."""
    lives = np.sort(law.rvs(units, random_state=rng))
    end = lives[failures - 1] if failures else end
    rule = {"censoring": "type2"} if failures else {"end": end}
    return partial(cs.fit, np.minimum(lives, end), "weibull", failed=lives <= end, **rule)


def b10_ratio(failures=None, share=None):
    laws = weibull(1, 150), weibull(3, 100)

    def draw(rng):
        new, old = (life_test(law, 20, rng, failures, share and law.ppf(share)) for law in laws)
        return lambda method: new(method=method).quantile(0.1) / old(method=method).quantile(0.1)

    return Design(draw, 1.5)


def two_modes(units, end, question, truth=None):
    laws = stats.weibull_min(0.7, scale=900), stats.weibull_min(4, scale=330)

    def survival(t):
        return laws[0].sf(t) * laws[1].sf(t)

    def draw(rng):
        lives = np.array([law.rvs(units, random_state=rng) for law in laws])
        first, families = lives.min(axis=0), {0: "weibull", 1: "weibull"}
        data = {"failed": first <= end, "mode": lives.argmin(axis=0), "end": end}
        return lambda method: question(cs.fit(first.clip(max=end), families, **data, method=method))

    b20 = optimize.brentq(lambda t: survival(t) - 0.8, 1, 1e3)
    return Design(draw, survival(200) if truth is None else b20)


def stress_strength(units):
    stress, strength = stats.norm(100, 10), stats.weibull_min(9, scale=160)

    def draw(rng):
        x, y = (law.rvs(units, random_state=rng) for law in (stress, strength))
        return lambda method: cs.stress_strength(
            cs.fit(x, "normal", method=method), cs.fit(y, "weibull", method=method)
        )

    return Design(draw, stress.expect(strength.sf))


def of_normal(units, function):
    def draw(rng):
        fit = cs.fit(rng.normal(10, 1, units), "normal")
        return lambda method: function(fit.using(method)["mean"], fit.using(method)["sd"])

    return Design(draw, function(10.0, 1.0), False)


def of_two_samples(dist, laws, units, function, truth):
    def draw(rng):
        fits = [
            cs.fit(law.rvs(n, random_state=rng), dist) for law, n in zip(laws, units, strict=True)
        ]
        return lambda method: function(*(fit.using(method) for fit in fits))

    return Design(draw, truth, False)


def structure(kind, size):
    return f"{kind}({', '.join(map(str, range(size)))})"


def reliability(kind, each):
    return prod(each) if kind == "series" else 1 - prod(1 - one for one in each)


def pass_or_fail(kind, expected, units=20):
    """Components with these `expected` failures in their trials."""
    each = [1 - failures / units for failures in expected]

    def draw(rng):
        parts = {i: cs.binomial(rng.binomial(units, p), units)["p"] for i, p in enumerate(each)}
        return partial(under, cs.system(structure(kind, len(each)), parts))

    return Design(draw, reliability(kind, each))


def under(system, method):
    """A count has no ``method="wald"``, so the engine's own large-sample methods are called."""
    if method == "auto":
        return system
    failing = OfParameters.of(system.curve.function.peeled()[1])
    curve = (methods.wald if method == "wald" else methods.likelihood_ratio)(failing)
    return 1 - cs.Quantity("failing", curve, Transform(failing.scale))


def life_tested(kind, expected, units=30):
    """Weibull components that were tested to the time 1, in a system at the time 0.7."""
    laws = [
        stats.weibull_min(shape, scale=(-np.log1p(-failures / units)) ** (-1 / shape))
        for shape, failures in zip(np.resize([1.0, 2.0, 3.0], len(expected)), expected, strict=True)
    ]

    def draw(rng):
        tests = [life_test(law, units, rng, end=1.0) for law in laws]
        return lambda method: cs.system(
            structure(kind, len(laws)),
            {i: test(method=method).survival(0.7) for i, test in enumerate(tests)},
        )

    return Design(draw, reliability(kind, [law.sf(0.7) for law in laws]))


FEW, TEN = [1, 2, 5], [0.5, 0.5, 1, 1, 1, 2, 2, 2, 3, 5]
DESIGNS = {
    "Weibull shape ratio, n = 4 and 10 (exact)": of_two_samples(
        "weibull",
        (weibull(1, 1), weibull(3, 1)),
        (4, 10),
        lambda a, b: a["shape"] / b["shape"],
        1 / 3,
    ),
    "Exponential mean ratio, n = 3 and 8 (exact)": of_two_samples(
        "exponential",
        (stats.expon(scale=2), stats.expon()),
        (3, 8),
        lambda a, b: a["mean"] / b["mean"],
        2,
    ),
    "Two normal means, n = 4 and 10, sd 3 : 1 (conservative)": of_two_samples(
        "normal", (stats.norm(1, 3), stats.norm()), (4, 10), lambda a, b: a["mean"] - b["mean"], 1
    ),
    "Capability index, one limit, n = 10 (exact)": of_normal(10, lambda m, s: (14 - m) / (3 * s)),
    "Capability index, two limits, n = 10": of_normal(
        10, lambda m, s: np.minimum(14 - m, m - 5.5) / (3 * s)
    ),
    "B10 ratio, shapes 1 and 3, 5 failures of 20 each": b10_ratio(failures=5),
    "B10 ratio, shapes 1 and 3, 3 failures of 20 each": b10_ratio(failures=3),
    "B10 ratio, stopped at a time, 5 of 20 expected": b10_ratio(share=0.25),
    "B10 ratio, stopped at a time, 10 of 20 expected": b10_ratio(share=0.5),
    "Two modes, 30 units, reliability": two_modes(30, 300.0, lambda unit: unit.survival(200)),
    "Two modes, 20 units, B20": two_modes(20, 400.0, lambda unit: unit.quantile(0.2), "B20"),
    "Normal stress and Weibull strength, n = 10 each": stress_strength(10),
    "Series of 3, pass or fail, 1, 2 and 5 failures expected": pass_or_fail("series", FEW),
    "Parallel of 3, the same": pass_or_fail("parallel", FEW),
    "Series of 10, pass or fail, 0.5 to 5 failures expected": pass_or_fail("series", TEN),
    "Parallel of 10, the same": pass_or_fail("parallel", TEN, 10),
    "Series of 3, Weibull, 1, 2 and 5 failures expected": life_tested("series", FEW),
    "Parallel of 3, Weibull, the same": life_tested("parallel", FEW),
    "Series of 10, Weibull, 0.5 to 5 failures expected": life_tested("series", TEN),
    "Parallel of 10, Weibull, the same": life_tested("parallel", TEN, 10),
    "Series of 10, Weibull, 10 failures expected of each": life_tested("series", [10] * 10),
}


if __name__ == "__main__":
    study(DESIGNS, *sys.argv[1:])
