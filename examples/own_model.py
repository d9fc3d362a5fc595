"""A model of your own: the upper limit of a uniform law, from the largest of eight values."""

import numpy as np

import coverset as cs

SIZE = 8


def limit(largest):
    """The largest value is the limit times U**(1/8), for a uniform U."""
    return cs.infer(largest, support=(0, np.inf), cdf=lambda t, top: np.minimum(t / top, 1) ** SIZE)


found = limit(9.3)
print(found.interval(0.95))
print("the limit is below 15:", found.assess(0, 15))

study = cs.coverage(limit, lambda rng: rng.uniform(0, 10, SIZE).max(), 10, reps=400)
print(study)
