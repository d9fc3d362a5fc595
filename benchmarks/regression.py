"""Least squares with a prediction interval, and exact Weibull regression beside Wald fits."""

from functools import partial

import lifelines
import numpy as np
import pandas as pd
import statsmodels.api as sm
import surpyval

import coverset as cs
from benchmarks.harness import Case


def least_squares(y, x, point):
    return cs.regress(y, x).at(point).future().interval()


def statsmodels_ols(y, x, point, method):
    return sm.OLS(y, x).fit(method=method).get_prediction(point).conf_int(obs=True)


def weibull(hours, stress):
    fit = cs.regress(hours, np.column_stack([np.ones(len(stress)), stress]), "weibull")
    return fit[1].interval(), fit.at([1, -0.5]).quantile(0.1).interval()


def weibull_formula(frame):
    fit = cs.regress("hours ~ stress", frame, "weibull")
    return fit["stress"].interval(), fit.at(stress=-0.5).quantile(0.1).interval()


def surpyval_wald(hours, stress):
    model = surpyval.WeibullAFT.fit(x=hours, Z=stress[:, None])
    return model.param_cb(model.parameter_names[-1]), model.quantile_cb(0.1, [-0.5])


def surpyval_frame(frame):
    model = surpyval.WeibullAFT.fit_from_df(frame, x_col="hours", formula="stress")
    point = pd.DataFrame({"stress": [-0.5]})
    return model.param_cb(model.parameter_names[-1]), model.quantile_cb(0.1, point)


def lifelines_wald(frame):
    model = lifelines.WeibullAFTFitter().fit(frame, "hours")
    point = pd.DataFrame({"stress": [-0.5]})
    return model.confidence_intervals_, model.predict_percentile(point, p=0.9)


def cases():
    rng = np.random.default_rng(2027)
    for n, p, target in ((30, 3, 1), (100_000, 20, 2)):
        x = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
        data = x @ rng.normal(size=p) + rng.normal(size=n), x, x[0] + 0.1
        peers = {f"statsmodels ({m})": partial(statsmodels_ols, *data, m) for m in ("pinv", "qr")}
        name = f"Least squares and a prediction, n = {n:,}, {p} columns"
        yield Case(name, partial(least_squares, *data), peers, target)
    stress = np.repeat([0.0, 0.3, 0.6, 1.0], 10)
    hours = np.exp(6 - 2 * stress) * rng.weibull(1.7, 40)
    frame = pd.DataFrame({"hours": hours, "stress": stress})
    name, other = "Weibull regression, n = 40", {"lifelines": partial(lifelines_wald, frame)}
    peers = other | {"surpyval": partial(surpyval_wald, hours, stress)}
    yield Case(f"{name}, from arrays", partial(weibull, hours, stress), peers, 10)
    peers = other | {"surpyval": partial(surpyval_frame, frame)}
    yield Case(f"{name}, from a formula", partial(weibull_formula, frame), peers, 10)
