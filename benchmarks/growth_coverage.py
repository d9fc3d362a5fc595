"""How often each tail of the power law's approximate predictions misses, as Markdown.

    python -m benchmarks.growth_coverage [--runs 2000]

A run is judged by the plausibility at what then happened. Every run counts: an open end covers.
"""

import argparse

import numpy as np

import coverset as cs
from benchmarks.coverage_table import misses

SHAPE = 0.6
#: The failures drawn for each system, which reach well past every horizon.
DRAWN = 200
#: For each system, a whole number of failures to stop at, or else the count expected by its end.
DESIGNS = {
    "One system, stopped at a time; 3 failures expected": [3.0],
    "One system, stopped at a time; 20 failures expected": [20.0],
    "Three systems, stopped at their own times; 7 failures expected": [1.0, 2.0, 4.0],
    "One stopped at its 3rd failure, and one at a time with 4 expected": [3, 4.0],
    "One system, stopped at its 5th failure": [5],
}


def predictions(stops, rng):
    """The approximate predictions from one data set, each with what then happened."""
    ages = rng.standard_exponential((len(stops), DRAWN)).cumsum(axis=1) ** (1 / SHAPE)
    ends = np.array(
        [
            row[stop - 1] if isinstance(stop, int) else stop ** (1 / SHAPE)
            for row, stop in zip(ages, stops, strict=True)
        ]
    )
    seen, horizon = ages <= ends[:, None], 2 * ends.max()
    fit = cs.power_law(ages[seen], system=seen.nonzero()[0], end=dict(enumerate(ends)))
    oldest = ages[ends.argmax(), ~seen[ends.argmax()]]
    return (
        (fit.future(), oldest[0]),
        (fit.next_failure(order=3), np.sort(ages[~seen])[2]),
        (fit.failures_by(horizon), (ages[~seen] <= horizon).sum()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print(
        f"Percent of {runs:,} runs with the outcome below / above the 95% interval, "
        f"at a shape of {SHAPE}.\n"
    )
    print("| Design | `future()` | `next_failure(order=3)` | `failures_by` twice the latest end |")
    print("|---|---|---|---|")
    for design, stops in DESIGNS.items():
        rng, total = np.random.default_rng(2027), np.zeros((3, 2))
        for _ in range(runs):
            found = predictions(stops, rng)
            total += [misses(quantity, outcome) for quantity, outcome in found]
        cells = (
            f"{below:.1f} / {above:.1f}" + " (exact)" * (quantity.guarantee == "exact")
            for (below, above), (quantity, _) in zip(100 * total / runs, found, strict=True)
        )
        print(f"| {design} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
