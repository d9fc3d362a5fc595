"""The miss rates of the approximate results that the main coverage table leaves out, as Markdown.

python -m benchmarks.coverage_others [--runs 1000]
"""

import argparse

import numpy as np
from scipy import special

import coverset as cs
from benchmarks.coverage_table import SURELY_INSIDE, misses


def regression(rng):
    """Four stresses with ten units each, all stopped at one time: about 16 failures."""
    x = np.repeat([0.0, 1, 2, 3], 10)
    life = np.exp(-0.8 * x) * rng.weibull(2, 40)
    frame = {"x": x, "hours": np.minimum(life, 0.2), "failed": life < 0.2}
    fit = cs.regress("hours ~ x", frame, "weibull", failed="failed", end=0.2)
    return fit, {
        "slope": (lambda f: f["x"], -0.8),
        "shape": (lambda f: f["shape"], 2.0),
        "B10, extrapolated": (
            lambda f: f.at(x=-1).quantile(0.1),
            np.exp(0.8) * (-np.log(0.9)) ** 0.5,
        ),
    }


def stopped_at_failures(rng):
    """Five failures of twenty, Type II."""
    life = np.sort(rng.weibull(1.5, 20))
    failed = np.arange(20) < 5
    fit = cs.fit(np.minimum(life, life[4]), "weibull", failed=failed, censoring="type2")
    return fit, {"mean": (lambda f: f.mean(), special.gamma(1 + 1 / 1.5))}


def stopped_at_a_time(rng):
    """Fifty units stopped at a time: five expected failures."""
    life, end = rng.weibull(1.5, 50), (-np.log(0.9)) ** (1 / 1.5)
    running = life[life >= end]
    return cs.fit(np.minimum(life, end), "weibull", failed=life < end, end=end), {
        "a new unit": (lambda f: f.future(), rng.weibull(1.5)),
        "next failure": (lambda f: f.next_failure(), running.min()),
        "failures by twice the end": (lambda f: f.failures_by(2 * end), (running < 2 * end).sum()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(f"Percent of {runs:,} Weibull runs with the truth below / above the 95% interval.\n")
    print("| Design | Quantity | Likelihood ratio | coverset |\n|---|---|---|---|")
    for study in (regression, stopped_at_failures, stopped_at_a_time):
        rng, totals = np.random.default_rng(2027), {}
        for _ in range(runs):
            fit, quantities = study(rng)
            plain = fit.using("likelihood")
            for name, (get, truth) in quantities.items():
                total, ratio = totals.setdefault(name, np.zeros((2, 2))), get(plain)
                if ratio.plausibility(truth) < SURELY_INSIDE:
                    total += misses(ratio, truth), misses(get(fit), truth)
        for name, total in totals.items():
            rates = (f"{below:.1f} / {above:.1f}" for below, above in 100 * total / runs)
            print(f"| {study.__doc__[:-1]} | {name} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
