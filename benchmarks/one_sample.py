"""A fit with its shape and B10 intervals: ours exact, the peers' approximate."""

from functools import partial

import numpy as np
import predictr
import surpyval
import toleranceinterval
from reliability.Fitters import Fit_Weibull_2P

import coverset as cs
from benchmarks.harness import Case


def stopped(rng, units, failures, batch=()):
    """Weibull lives from tests stopped at a failure, and which units failed."""
    hours = np.sort(1000 * rng.weibull(1.7, (*batch, units)))
    return np.minimum(hours, hours[..., failures - 1, None]), np.arange(units) < failures


def ours(hours, failed=None, dist="weibull", **options):
    fit = cs.fit(hours, dist, failed=failed, **options)
    shape = fit["sigma" if dist == "lognormal" else "shape"]
    return shape.interval(), fit.quantile(0.1).interval()


def surpyval_wald(hours, failed, dist=surpyval.Weibull):
    model = dist.fit(hours, c=1 - failed)
    return model.param_cb(model.parameter_names[1]), model.quantile_cb(0.1)


def predictr_wald(failures, suspensions):
    predictr.Analysis(df=failures, ds=suspensions or None, bounds="fb", cl=0.95).mle()


def reliability_wald(failures, suspensions):
    quiet = {"show_probability_plot": False, "print_results": False}
    return Fit_Weibull_2P(failures, suspensions or None, quantiles=[0.1], **quiet)


def peers(hours, failed):
    lists = hours[failed].tolist(), hours[~failed].tolist()
    return {
        "predictr": partial(predictr_wald, *lists),
        "surpyval": partial(surpyval_wald, hours, failed),
        "reliability": partial(reliability_wald, *lists),
    }


def cases():
    rng = np.random.default_rng(2027)
    for units, failures, target in ((10, 10, 2), (20, 8, 2), (1000, 1000, 8), (10**5, 10**5, 8)):
        hours, failed = stopped(rng, units, failures)
        size = f"n = {units:,}" if failures == units else f"{failures} failures of {units}"
        ours_call = partial(ours, hours, None if failures == units else failed)
        yield Case(f"Weibull, {size}", ours_call, peers(hours, failed), target)

    batch = 1000 * rng.weibull(1.7, (10_000, 20))
    loop = {"a loop of single fits": lambda: [ours(sample) for sample in batch]}
    yield Case("Weibull, a batch of 10,000 samples of 20", partial(ours, batch, axis=1), loop, 4)

    hours, failed = stopped(rng, 20, 8)
    for name, dist in (("lognormal", surpyval.LogNormal), ("loglogistic", surpyval.LogLogistic)):
        peer = {"surpyval": partial(surpyval_wald, hours, failed, dist)}
        yield Case(f"{name.title()}, 8 failures of 20", partial(ours, hours, failed, name), peer, 5)

    values = rng.normal(size=20)
    factor = partial(toleranceinterval.twoside.normal, values, 0.95, 0.95, method="exact")
    yield Case(
        "Two-sided normal tolerance interval, n = 20",
        lambda: cs.fit(values, "normal").tolerance(0.95, 0.95),
        {"toleranceinterval": factor},
        5,
    )

    huge = 1000 * rng.weibull(1.7, 10**7)
    tenths = {"ten fits of a million": lambda: [ours(part) for part in huge.reshape(10, -1)]}
    yield Case("Weibull, n = 10,000,000", partial(ours, huge), tenths, 1 / 1.5)
