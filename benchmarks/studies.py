"""Audits beside a peer's fits, and a long study on one core and on two."""

from functools import partial
from operator import methodcaller

import numpy as np

import coverset as cs
from benchmarks.harness import Case
from benchmarks.one_sample import stopped, surpyval_wald


def cases():
    hours, failed = stopped(np.random.default_rng(2027), 20, 5)

    def audit(**options):
        fit = cs.fit(hours, "weibull", failed=failed, censoring="type2")
        return cs.audit(fit, methodcaller("quantile", 0.1), methods=["auto"], **options)

    fifty = {"50 surpyval Wald fits": lambda: [surpyval_wald(hours, failed) for _ in range(50)]}
    yield Case("Audit of B10, 10,000 runs", partial(audit, reps=10_000), fifty, 1)

    long = partial(audit, reps=150_000)
    one_core = {"one core": partial(long, n_jobs=1)}
    yield Case("Audit of B10, 150,000 runs on two cores", partial(long, n_jobs=2), one_core, 1.7)
