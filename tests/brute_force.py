"""The conditional law by dense quadrature, sharing no code and no rule with the library.

Composite Gauss-Legendre rules run over log s and over a = μ/σ. The inner rule stops at the
boundary of the event, so no interpolation is involved.
"""

import numpy as np
from scipy import optimize, stats

LAWS = {
    "weibull": (stats.gumbel_l, True),
    "lognormal": (stats.norm, True),
    "loglogistic": (stats.logistic, True),
    "normal": (stats.norm, False),
    "logistic": (stats.logistic, False),
    "gumbel": (stats.gumbel_r, False),
}
_X, _W = np.polynomial.legendre.leggauss(12)


def rule(edges):
    """Nodes and weights on the panels between `edges`, along the last axis."""
    half = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + half * (1 + _X)
    return nodes.reshape(*edges.shape[:-1], -1), (half * _W).reshape(*edges.shape[:-1], -1)


class BruteForce:
    """`y` is on the working scale: the log of the data, in a log family."""

    def __init__(self, law, y, failed=True, count=1.0, panels=60):
        self.law, self.panels = law, panels
        self.y, self.failed, self.count = np.broadcast_arrays(np.asarray(y, float), failed, count)
        self.origin = np.median(self.y)
        self.y = self.y - self.origin
        low, high = -np.log(np.ptp(self.y)) + np.array([-45.0, 25.0])
        for _ in range(4):
            u = np.linspace(low, high, 101)
            peak = self._inner_span(u)[2]
            keep = np.flatnonzero(peak > peak.max() - 45)
            low, high = u[max(keep[0] - 1, 0)], u[min(keep[-1] + 1, 100)]
        self.span, self.top = (low, high), peak.max()
        self.total = 1.0
        self.total = self.below(lambda s: np.inf + s)

    def log_density(self, u, a):
        total = (self.count[self.failed].sum() - 1) * u[:, None]
        with np.errstate(all="ignore"):
            for y, failed, count in zip(self.y, self.failed, self.count, strict=True):
                z = np.exp(u)[:, None] * y - a
                total = total + count * (self.law.logpdf(z) if failed else self.law.logsf(z))
        return np.nan_to_num(total, nan=-np.inf, neginf=-1e300)

    def _inner_span(self, u):
        low, high = np.exp(u) * self.y.min() - 400, np.exp(u) * self.y.max() + 400
        for _ in range(5):
            a = np.linspace(low, high, 41, axis=1)
            values = self.log_density(u, a)
            inside = values >= values.max(axis=1, keepdims=True) - 42
            step = (high - low) / 40
            low, high = (
                low + step * (inside.argmax(axis=1) - 1),
                high - step * (inside[:, ::-1].argmax(axis=1) - 1),
            )
        return low, high, values.max(axis=1)

    def expect(self, function, limit=None, u_high=np.inf, u_breaks=()):
        """The integral of ``function(s, a)`` over ``a <= limit(s)`` and ``log s <= u_high``."""
        edges = np.union1d(np.linspace(*self.span, self.panels + 1), np.clip(u_breaks, *self.span))
        u, u_weight = rule(np.unique(np.minimum(edges, u_high)))
        low, high, _ = self._inner_span(u)
        if limit is not None:
            high = np.clip(limit(np.exp(u)), low, high)
        a, a_weight = rule(np.linspace(low, high, 25, axis=1))
        with np.errstate(all="ignore"):
            values = np.exp(self.log_density(u, a) - self.top) * function(np.exp(u)[:, None], a)
        return u_weight @ (values * a_weight).sum(axis=1) / self.total

    def below(self, limit, **options):
        return self.expect(lambda s, a: 1.0, limit, **options)

    def scale_cdf(self, sigma):
        return 1 - self.below(None, u_high=-np.log(sigma))

    def linear_cdf(self, value, w):
        """P(μ + wσ <= value). Extra panels crowd where the event's edge crosses the ridge."""
        value = value - self.origin
        u = np.linspace(*self.span, 401)
        low, high, _ = self._inner_span(u)
        edges = np.linspace(low, high, 40)
        gap = np.exp(u) * value - w - edges
        line, at = np.nonzero(np.diff(np.sign(gap)))
        crowd = u[at] + (u[1] - u[0]) * gap[line, at] / (gap[line, at] - gap[line, at + 1])
        return self.below(lambda s: s * value - w, u_breaks=crowd)

    def future_cdf(self, value, of, order):
        def order_cdf(s, a):
            return stats.binom.sf(order - 1, of, self.law.cdf(s * (value - self.origin) - a))

        return self.expect(order_cdf)

    def content_at_least(self, low, high, content):
        """P(the ends hold `content`). Given the midpoint's score, that bounds s from below."""
        middle, half = (low + high) / 2 - self.origin, (high - low) / 2

        @np.errstate(over="ignore")
        def least_u(x):
            def gap(width):
                return self.law.cdf(x + width) - self.law.cdf(x - width) - content

            return np.log(optimize.brentq(gap, 0, 1e4, xtol=1e-13) / half)

        x, x_weight = rule(np.linspace(-12, 12, 49))
        lowest = np.clip([least_u(one) for one in x], *self.span)
        u, u_weight = rule(np.linspace(lowest, self.span[1], 21, axis=1))
        a = np.exp(u) * middle - x[:, None]
        density = np.exp(self.log_density(u.ravel(), a.reshape(-1, 1)) - self.top).reshape(u.shape)
        return x_weight @ (density * u_weight).sum(axis=1) / self.total


def assert_end(cdf, end, probability, tolerance):
    """The value with this `probability` lies within `tolerance` of `end`."""
    assert cdf(end - tolerance) < probability < cdf(end + tolerance)
