"""Coverage of each gamma quantity on complete samples: ``python -m benchmarks.gamma_coverage``.

The exact intervals are judged by the plausibility of the truth. A calibrated interval on the scale
of the data is the sample mean times a function of the dispersion, log(mean) − mean(log). That
function is computed on a grid and interpolated, so each cell can have many runs. Survival is judged
likewise, by the times at which the value 0.9 is plausible.
"""

import numpy as np
from scipy import optimize, special, stats

import coverset as cs

SIZES, SHAPES = (5, 10, 20), (0.5, 2.0, 10.0)
RUNS, EXACT_RUNS, JOINT_RUNS = 200_000, 10_000, 1_000
GRID = 12
TAIL = 0.025


def plausible_times(fit):
    """The times at which survival may be 0.9, sought among three near each bound on B10."""
    b10, powers, ends = fit.quantile(0.1), np.array([0.85, 1.05, 1.4]), []
    for bound, side in zip(b10.interval(), ("lower", "upper"), strict=True):
        ratio = max(bound, 1e-80) / b10.estimate
        survival = fit.survival(b10.estimate * ratio**powers)
        scores = np.maximum.accumulate(-special.ndtri(survival.plausibility(0.9, side)))
        ends.append(b10.estimate * ratio ** np.interp(-special.ndtri(TAIL), scores, powers))
    return cs.Interval((tuple(ends),), 0.95, survival.guarantee, survival.method)


INTERVALS = {
    "quantile(0.1)": lambda fit: fit.quantile(0.1).interval(),
    "survival, at 0.9": plausible_times,
    "quantile(0.95)": lambda fit: fit.quantile(0.95).interval(),
    "future()": lambda fit: fit.future().interval(),
    "tolerance(0.9)": lambda fit: fit.tolerance(0.9),
    "all_of(5)": lambda fit: fit.all_of(5),
}


def dispersion(x):
    return np.log(x.mean(axis=-1)) - np.log(x).mean(axis=-1)


def with_dispersion(n, wanted):
    """A sample with the mean 1."""
    logs = -np.log(np.arange(n, 0, -1) / (n + 0.5))
    power = optimize.brentq(lambda c: dispersion(logs**c) - wanted, 1e-6, 100, xtol=1e-14)
    return logs**power / np.mean(logs**power)


def interpolated(n, samples):
    """For each of `INTERVALS`: its guarantee, and its two ends in each array of `samples`."""
    found = [np.log(dispersion(x)) for x in samples]
    grid = np.linspace(*np.quantile(found, [3e-4, 1 - 3e-4]), GRID)
    fits = [cs.fit(with_dispersion(n, value), "gamma") for value in np.exp(grid)]
    for name, interval in INTERVALS.items():
        each = [interval(fit) for fit in fits]
        # On the log scale an end is nearly proportional to the root of the dispersion, or more.
        ends = np.log(np.clip([tuple(one) for one in each], 1e-300, 1e300)).T
        ends = np.arcsinh(ends / np.exp(grid / 2))
        yield (
            name,
            each[0].guarantee,
            [
                [
                    x.mean(axis=1) * np.exp(np.sinh(np.interp(t, grid, end)) * np.exp(t / 2))
                    for end in ends
                ]
                for x, t in zip(samples, found, strict=True)
            ],
        )


def misses(name, law, low, high):
    """How often the truth is below and above the interval, or else outside it."""
    below, above = law.cdf(low), law.sf(high)
    if name == "future()":
        return below.mean(), above.mean()
    if name == "tolerance(0.9)":
        return (np.mean(below + above > 0.1),)
    if name == "all_of(5)":
        return (1 - np.mean((1 - below - above) ** 5),)
    p = 0.95 if name == "quantile(0.95)" else 0.1
    return np.mean(below > p), np.mean(above > 1 - p)


def rejected(quantity, truth):
    return [np.mean(quantity.plausibility(truth, side) <= TAIL) for side in ("lower", "upper")]


def cells(n, rng):
    """(quantity, guarantee, runs, miss rates), for each of `SHAPES` in turn."""
    samples = [rng.gamma(shape, size=(RUNS, n)) for shape in SHAPES]
    for shape, x in zip(SHAPES, samples, strict=True):
        fit = cs.fit(x[:EXACT_RUNS], "gamma", axis=1)
        for quantity, truth in ((fit["shape"], shape), (fit["scale"], 1.0), (fit.mean(), shape)):
            yield quantity.name, quantity.guarantee, EXACT_RUNS, rejected(quantity, truth)
        joint = cs.fit(x[:JOINT_RUNS], "gamma", axis=1).joint()
        outside = np.mean(joint.plausibility(shape=shape, scale=1.0) <= 2 * TAIL)
        yield "joint()", joint.guarantee, JOINT_RUNS, [outside]
    for name, guarantee, ends in interpolated(n, samples):
        for shape, (low, high) in zip(SHAPES, ends, strict=True):
            yield name, guarantee, RUNS, misses(name, stats.gamma(shape), low, high)


def main():
    rng, rows = np.random.default_rng(2027), {}
    for n in SIZES:
        for name, guarantee, runs, rates in cells(n, rng):
            cell = " / ".join(f"{100 * rate:.1f}" for rate in rates)
            rows.setdefault((name, str(guarantee), f"{runs:,}"), []).append(cell)
    header = [f"n={n}, shape {shape:g}" for n in SIZES for shape in SHAPES]
    table = [["Quantity", "Guarantee", "Runs", *header], ["---"] * (3 + len(header))]
    print("Misses of 95% sets, in percent: truth below / above (2.5 each), or outside (5).\n")
    for row in table + [[*key, *figures] for key, figures in rows.items()]:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
