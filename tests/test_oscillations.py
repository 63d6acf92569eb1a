import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posterior_consistency import oscillations

UNIT = np.linspace(0, 1, 4001)


@given(st.integers(1, 300))
def test_whole_waves(k):
    def wave(x):
        return 1 + np.cos(2 * np.pi * k * x)

    assert oscillations.count(wave, np.ones_like, UNIT) == k + 1
    assert oscillations.count(np.ones_like, wave, UNIT) == k
    troughs = (np.arange(k)[:, None] + [0.25, 0.75]) / k
    found = oscillations.intervals(np.ones_like, wave, UNIT)
    np.testing.assert_allclose(found, troughs, atol=1e-11)


def test_two_normals_cross_where_the_quadratic_vanishes():
    x = np.linspace(-30, 30, 100)
    narrow, wide = stats.norm(0, 1).pdf, stats.norm(0, 2).pdf
    root = np.sqrt(8 * np.log(2) / 3)
    found = oscillations.intervals(wide, narrow, x)
    np.testing.assert_allclose(found, [[-30, -root], [root, 30]], atol=1e-11)
    assert oscillations.count(narrow, wide, x) == 1


def test_jumps_poles_and_constants():
    found = oscillations.intervals(stats.uniform(0.1, 1 / 3).pdf, lambda x: 1, UNIT)
    np.testing.assert_allclose(found, [[0.1, 0.1 + 1 / 3]])
    assert oscillations.count(stats.beta(0.5, 0.5).pdf, np.ones_like, UNIT) == 2


def test_rounding_is_not_an_oscillation():
    def one(x):
        return np.sin(9 * x) ** 2 + np.cos(9 * x) ** 2

    assert oscillations.count(one, np.ones_like, UNIT) == 0
    assert oscillations.intervals(one, np.ones_like, UNIT).shape == (0, 2)


@pytest.mark.parametrize("function", [oscillations.count, oscillations.intervals])
@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"f": 1.0}, TypeError, "f must be a function"),
        ({"f": stats.poisson(2)}, ValueError, "f is discrete"),
        ({"g": lambda x: x - 0.5}, ValueError, r"g\(x\)\[0\] is -0.5"),
        ({"g": lambda x: np.sqrt(x - 1)}, ValueError, "NaN"),
        ({"f": lambda x: x[:3]}, TypeError, "one value for each point"),
        ({"f": math.exp}, TypeError, "f must map an array"),
        ({"x": UNIT[::-1]}, ValueError, "increasing"),
        ({"x": [0.5]}, ValueError, "two or more"),
        ({"x": [0, np.inf]}, ValueError, "infinite"),
    ],
)
def test_bad_input(function, change, error, message):
    with pytest.raises(error, match=message):
        function(**{"f": np.ones_like, "g": np.ones_like, "x": UNIT} | change)


@pytest.mark.parametrize("reduce", [np.sum, np.mean, np.max, np.min, np.prod])
def test_a_density_that_reduces_its_argument_is_not_taken_for_a_constant(reduce):
    def wave(x):
        return reduce(1 + np.sin(10 * np.pi * x))

    with pytest.raises(ValueError, match="np.vectorize"):
        oscillations.count(wave, np.ones_like, UNIT)
    assert oscillations.count(np.vectorize(wave), np.ones_like, UNIT) == 5


def test_distributions_of_each_style():
    x, root = np.linspace(-9, 9, 100), np.sqrt(8 * np.log(2) / 3)
    found = oscillations.intervals(stats.Normal(), stats.norm(0, 2), x)
    np.testing.assert_allclose(found, [[-root, root]], atol=1e-11)
    humps = stats.Mixture([stats.Normal(mu=mu, sigma=0.3) for mu in (-3, 0, 3)])
    assert oscillations.count(humps, stats.uniform(-9, 18), x) == 3
