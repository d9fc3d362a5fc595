"""The five coverage figures of Martin's paper, from as many runs as it used."""

import numpy as np

import coverset as cs

RUNS = 5000
X = np.arange(1.0, 11)


def slope(rng):
    """Section 5.2: exponential lives with mean exp(θx), for θ = 1."""
    return cs.regress(rng.exponential(np.exp(X)), X[:, None], "exponential", method="estimator")[0]


def large_sample(quantity):
    half = 1.959964 / np.sqrt(X @ X)
    return quantity.estimate - half, quantity.estimate + half


rates = {
    "plausibility interval": cs.coverage(cs.Quantity.interval, slope, 1.0, reps=RUNS).rate,
    "large-sample interval": cs.coverage(large_sample, slope, 1.0, reps=RUNS).rate,
}

# Section 5.3: 90% regions for both parameters of 25 standard normal values.
fits = cs.fit(np.random.default_rng(0).normal(size=(RUNS, 25)), "normal", axis=1)
for name, method in (("box", "box"), ("ellipse", "wald"), ("rectangle", "bonferroni")):
    rates[name] = fits.joint(method).region(0.90).contains(mean=0, sd=1).mean()

for name, rate in rates.items():
    print(f"{name}: {rate:.4f}")
