"""Examples 7.11 and 7.12 of Shao's lecture on credible and prediction sets, on made-up data."""

from scipy import stats

import coverset as cs

# 7.11: a normal mean with a known sd. Under a flat prior the HPD set is the usual interval.
fit = cs.fit([4.1, 5.3, 3.8, 6.0, 4.9], "normal", fixed={"sd": 2})
informed = fit.posterior({"mean": stats.norm(3, 1)})["mean"].hpd()
flat = fit.posterior()["mean"].hpd()
print(informed, flat, fit["mean"].interval(), sep="\n")

# 7.12: a linear model. The prediction interval is always the longer one.
data = {"dose": [1, 2, 3, 4, 5, 6], "response": [2.9, 5.2, 6.8, 9.3, 10.7, 13.4]}
at_seven = cs.regress("response ~ dose", data).at(dose=7)
mean, future = at_seven.mean().interval(), at_seven.future().interval()
print(mean, future, sep="\n")
