"""HPD sets of laws and of draws, and a Weibull posterior."""

from functools import partial

import arviz
import numpy as np
from scipy import stats

import coverset as cs
from benchmarks.harness import Case
from benchmarks.one_sample import stopped, surpyval_wald


def ten_quantiles(law):
    return [law.ppf(0.025) for _ in range(10)]


def credible_b10(hours, failed, prior):
    return cs.fit(hours, "weibull", failed=failed).posterior(prior).quantile(0.1).hpd()


def cases():
    for name, law in (("Beta(2, 8)", stats.beta(2, 8)), ("Gamma(3)", stats.gamma(3))):
        peer = {"ten calls of ppf": partial(ten_quantiles, law)}
        yield Case(f"HPD of {name}", partial(cs.hpd, law), peer, 1)

    rng = np.random.default_rng(2027)
    size = 10**6
    modes = np.where(rng.random(size) < 0.3, rng.normal(-2, 0.5, size), rng.normal(3, 1, size))
    for name, draws in (("normal", rng.normal(size=size)), ("two-mode", modes)):
        peer = {"arviz": partial(arviz.hdi, draws, hdi_prob=0.95, multimodal=True)}
        yield Case(f"HPD of a million {name} draws", partial(cs.hpd, draws), peer, 1)

    gamma, uniform = stats.gamma(9, scale=0.25), stats.uniform(1, 3)
    for failures, prior in ((20, gamma), (8, gamma), (8, uniform)):
        hours, failed = stopped(rng, 20, failures)
        yield Case(
            f"Weibull posterior and B10 HPD, {failures} failures of 20, {prior.dist.name} prior",
            partial(credible_b10, hours, failed, {"shape": prior}),
            {"surpyval": partial(surpyval_wald, hours, failed)},
            4,
        )
