"""The two figures of Martin's paper on random sets and exact confidence regions, on new data."""

import matplotlib.pyplot as plt
import numpy as np

import coverset as cs

rng = np.random.default_rng(1)

# Figure 1: exponential lives with mean exp(θx) and θ = 1. Brackets mark the large-sample interval.
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for ax, size in zip(axes, (10, 20), strict=True):
    x = np.arange(1.0, size + 1)
    y = rng.exponential(np.exp(x))
    slope = cs.regress(y, x[:, None], "exponential", method="estimator")[0]
    cs.plot(slope, ax=ax)
    half = 1.96 / np.sqrt(x @ x)
    for end, mark in ((slope.estimate - half, "$($"), (slope.estimate + half, "$)$")):
        ax.plot(end, 0.05, marker=mark, markersize=14, color="black")
    ax.set(title=f"n = {size}", xlabel="θ")
    print(f"n = {size}:", slope.interval())
figure.savefig("figure_1.png")

# Figure 2: three 90% regions for the mean and the variance of 25 standard normal values.
fit = cs.fit(rng.normal(size=25), "normal")
figure, ax = plt.subplots(layout="constrained")
for method, style in (("box", "-"), ("wald", "--"), ("bonferroni", ":")):
    region = fit.joint(method).region(0.90)
    mean, sd = region.boundary.T
    ax.plot(mean, sd**2, style, color="black", label=f"{method} ({region.guarantee})")
ax.plot(0, 1, "*", markersize=10, label="truth")
ax.plot(fit["mean"].estimate, fit["sd"].estimate ** 2 * 24 / 25, "x", label="maximum likelihood")
ax.set(xlabel="μ", ylabel="σ²")
figure.legend(loc="outside upper center", ncols=3)
figure.savefig("figure_2.png")
