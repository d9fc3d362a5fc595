"""How often each tail of a 95% interval misses on rounded data, as Markdown.

python -m benchmarks.rounded_coverage [--runs 2000]
"""

import argparse

import numpy as np
from scipy import stats

import coverset as cs
from benchmarks.coverage_table import misses

WEIBULL = stats.weibull_min(2.5, scale=6)


def measurements(rng, units):
    """Normal, to the nearest sd"""
    # The mean falls anywhere on the grid.
    mean = 50 + rng.random()
    return np.round(rng.normal(mean, 1, units)), {
        "mean": (lambda fit: fit["mean"], mean),
        "sd": (lambda fit: fit["sd"], 1.0),
        "10% quantile": (lambda fit: fit.quantile(0.1), stats.norm.ppf(0.1, mean)),
    }


def lives(rng, units):
    """Weibull(2.5, 6), up to a whole year"""
    return np.ceil(WEIBULL.rvs(units, random_state=rng)), {
        "shape": (lambda fit: fit["shape"], 2.5),
        "scale": (lambda fit: fit["scale"], 6.0),
        "B10": (lambda fit: fit.quantile(0.1), WEIBULL.ppf(0.1)),
    }


def miss_counts(study, dist, rounding, units, runs):
    """For each quantity, the runs with the truth below and above. An error misses in both."""
    rng, totals = np.random.default_rng([2027, units]), {}
    for _ in range(runs):
        values, quantities = study(rng, units)
        try:
            fit = cs.fit(values, dist, rounding=rounding)
            missed = {name: misses(get(fit), truth) for name, (get, truth) in quantities.items()}
        except cs.CoversetError:
            missed = dict.fromkeys(quantities, np.ones(2))
        totals = {name: totals.get(name, 0) + 1 * missed[name] for name in quantities}
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print(f"Percent of {runs:,} runs with the truth below / above the 95% interval.\n")
    print('| Data | n | Quantity | `rounding="none"` | Default |\n|---|--:|---|---|---|')
    for study, dist in ((measurements, "normal"), (lives, "weibull")):
        for units in (30, 100, 1000):
            each = [miss_counts(study, dist, way, units, runs) for way in ("none", "auto")]
            for name in each[0]:
                rates = (" / ".join(f"{100 * n / runs:.1f}" for n in one[name]) for one in each)
                print(f"| {study.__doc__} | {units:,} | {name} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
