"""Tail misses of the exact one-sample bounds: ``python -m benchmarks.exact_coverage``."""

import numpy as np
from scipy import stats

import coverset as cs

#: For each design, the units withdrawn at each failure.
DESIGNS = {
    "n = 3": [0] * 3,
    "n = 10": [0] * 10,
    "5 of 20": [0, 0, 0, 0, 15],
    "progressive, 6 of 15": [3, 0, 4, 0, 0, 2],
}
#: Each family's law with μ = 0 and σ = 1, and its runs.
FAMILIES = {
    "weibull": (stats.expon, 40_000),
    "exponential": (stats.expon, 40_000),
    "lognormal": (stats.lognorm(1), 3000),
    "loglogistic": (stats.fisk(1), 3000),
    "normal": (stats.norm, 3000),
    "logistic": (stats.logistic, 3000),
    "gumbel": (stats.gumbel_r, 3000),
    "t(5)": (stats.t(5), 1000),
}


def stopped_at_failures(law, withdrawn, runs, rng):
    """A batch of life tests, and the arguments of `fit` that go with it."""
    withdrawn = np.array(withdrawn)
    at_risk = np.cumsum((withdrawn + 1)[::-1])[::-1]
    # Between failures, the cumulative hazard grows by an exponential over the number at risk.
    times = law.isf(np.exp(-np.cumsum(rng.exponential(size=(runs, len(at_risk))) / at_risk, 1)))
    count = np.append(np.ones(len(at_risk)), withdrawn[withdrawn > 0])
    rows = {"failed": np.arange(len(count)) < len(at_risk), "count": count, "censoring": "type2"}
    return np.hstack([times, times[:, withdrawn > 0]]), rows | {"axis": 1}


def life_tests(name, withdrawn, rng):
    law, runs = FAMILIES[name]
    data, rows = stopped_at_failures(law, withdrawn, runs, rng)
    return cs.fit(data, law if name == "t(5)" else name, **rows)


def misses(quantity, truth):
    low, high = quantity.interval()
    return f"{100 * np.mean(truth < low):.1f} / {100 * np.mean(truth > high):.1f}"


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"| Family | Runs | {' | '.join(DESIGNS)} |\n|---|--:|{'---|' * len(DESIGNS)}")
    for name, (law, runs) in FAMILIES.items():
        cells = []
        for withdrawn in DESIGNS.values():
            fit = life_tests(name, withdrawn, rng)
            parameter = fit[fit.family.scale or "mean"]
            cells.append(f"{misses(fit.quantile(0.1), law.ppf(0.1))}; {misses(parameter, 1)}")
        print(f"| {name} | {runs:,} | {' | '.join(cells)} |", flush=True)

    print("\n| Weibull B10, 5 of 20 | Covers | Truth below | Truth above |\n|---|--:|--:|--:|")
    fit, truth = life_tests("weibull", DESIGNS["5 of 20"], rng), stats.expon.ppf(0.1)
    for method in ("auto", "likelihood", "wald"):
        low, high = fit.using(method).quantile(0.1).interval()
        below, above = 100 * np.mean(truth < low), 100 * np.mean(truth > high)
        print(f"| {method} | {100 - below - above:.1f} | {below:.1f} | {above:.1f} |")
