"""A 95% credible set is not a 95% confidence set: its coverage depends on the truth."""

from scipy import stats

import coverset as cs

PRIOR = stats.norm(3, 1)


def credible(x):
    return cs.fit(x, "normal", fixed={"sd": 2}).posterior({"mean": PRIOR})["mean"].hpd()


def sample(mean):
    return lambda rng: rng.normal(mean, 2, size=5)


def drawn_from_the_prior(rng):
    mean = rng.normal(3, 1)
    return sample(mean)(rng), mean


rates = {mean: cs.coverage(credible, sample(mean), mean, reps=600).rate for mean in (3, 5, 7)}
rates["drawn from the prior"] = cs.coverage(credible, drawn_from_the_prior, reps=600).rate
for mean, rate in rates.items():
    print(f"true mean {mean}: the 95% credible set covers {rate:.3f}")
