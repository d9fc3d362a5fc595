import math

import numpy as np
import pytest

import coverset as cs
from coverset.core.contour import Contour

RADIUS = np.log(20)


class Given(Contour):
    guarantee, method = cs.Guarantee.EXACT, "a test"
    center, axes = np.zeros(2), np.eye(2)

    def __init__(self, distance, star_shaped):
        self.distance, self.star_shaped = distance, star_shaped

    def plausibility(self, points):
        return np.exp(-self.distance(*points.T))


def joint(distance=np.hypot, star_shaped=True):
    return cs.Joint(("x", "y"), Given(distance, star_shaped))


@pytest.mark.parametrize("star_shaped", [True, False])
@pytest.mark.parametrize(
    ("distance", "area"),
    [
        (np.hypot, np.pi * RADIUS**2),
        (lambda x, y: np.maximum(abs(x + y), 3 * abs(y)), 4 / 3 * RADIUS**2),
        (lambda x, y: np.hypot(10 * (x - y), (x + y) / 30), 1.5 * np.pi * RADIUS**2),
        (lambda x, y: abs(x - 0.37 * y), np.inf),
        (lambda x, y: 5 + np.hypot(x, y), 0),
    ],
    ids=["disc", "corners", "needle", "strip", "empty"],
)
def test_areas(distance, area, star_shaped):
    region = joint(distance, star_shaped).region()
    assert region.area == pytest.approx(area, rel=1e-6)
    edge = region.boundary[~np.isnan(region.boundary[:, 0])]
    np.testing.assert_allclose(distance(*edge.T), RADIUS, rtol=0.02 if area == np.inf else 1e-7)


@pytest.mark.parametrize(
    ("distance", "area"),
    [
        (lambda x, y: np.minimum(np.hypot(x, y), np.hypot(x - 20, 2 * y)), 1.5 * np.pi * RADIUS**2),
        (lambda x, y: abs(np.hypot(x, y) - 5), 20 * np.pi * RADIUS),
    ],
    ids=["pieces", "hole"],
)
def test_regions_with_two_loops(distance, area):
    region = joint(distance, False).region()
    assert region.area == pytest.approx(area, rel=1e-6)
    assert np.isnan(region.boundary[:, 0]).sum() == 1


@pytest.mark.parametrize("star_shaped", [True, False])
@pytest.mark.parametrize(
    ("predicate", "belief", "plausibility"),
    [
        (lambda x, y: x + y > 2, 0, np.exp(-np.sqrt(2))),
        (lambda y: y < 3, 1 - np.exp(-3), 1),
        (lambda x, **_: abs(x - 1) < 1e-3, 0, np.exp(-0.999)),
        (lambda a, b: a * a + 4 * b * b < 4, 1 - np.exp(-1), 1),
        (lambda y, x: x > 3 and math.fabs(y) > 4, 0, np.exp(-5)),
        (lambda x: x * x < 0, 0, 0),
    ],
)
def test_assess(predicate, belief, plausibility, star_shaped):
    found = joint(star_shaped=star_shaped).assess(predicate)
    assert found == pytest.approx((belief, plausibility), rel=1e-5)


def test_spellings_of_a_point():
    both = joint()
    spellings = both.plausibility(y=4, x=3), both.plausibility(3, 4), both.plausibility([3, 4])
    assert spellings == pytest.approx([np.exp(-5)] * 3)
    assert both.plausibility(x=[[1], [2]], y=[0, 1, 2]).shape == (2, 3)
    assert (1, 1) in both.region()
    assert {"x": 9, "y": 0} not in both.region()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda both: both.plausibility(x=1), "each of x, y"),
        (lambda both: both.plausibility(x=1, y=2, z=3), "each of x, y"),
        (lambda both: both.plausibility(1, 2, x=3), "each of x, y"),
        (lambda both: both.plausibility(x=[1, 2], y=[1, 2, 3]), "broadcast"),
        (lambda both: both.plausibility(x=np.nan, y=1), "missing"),
        (lambda both: both.region(95), "0.95"),
        (lambda both: both.assess((0, 1)), "function"),
        (lambda both: both.assess(lambda x, z: x > z), "use x, y"),
        (lambda both: both.assess(lambda x, y: x + y), "True or False"),
        (lambda both: both.assess(lambda x: x == 1), "interior"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cs.DataError, match=message):
        call(joint())
