import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from posterior_consistency import cosine
from posterior_consistency.cosine._distances import _integrate
from posterior_consistency.distances import squared_root_gap
from tests.cosine.oracles import REFERENCE, mp_distances

METRICS = cosine.hellinger, cosine.l1, cosine.kl
thetas = st.floats(0, 300)


def distances(a, b):
    return [metric(a, b) for metric in METRICS]


@pytest.mark.parametrize("row", REFERENCE["distances"], ids=lambda row: str(row[:2]))
def test_reference_values(row):
    a, b, *expected = row
    assert_allclose([*distances(a, b), cosine.kl(b, a)], expected, rtol=1e-9)


@settings(max_examples=8)
@given(st.floats(0.5, 25), st.floats(-7, 1))
@example(np.pi, -7)  # a zero enters at x = 1
@example(4.493409457909064, -6)  # Z is stationary
@example(0.9999999, -6)  # either side of a change of formula
def test_against_mpmath(a, exponent):
    b = a + 10**exponent
    assert_allclose(distances(a, b), mp_distances(a, b), rtol=1e-9)


def test_many_periods_give_what_one_does():
    one, many = 2 * np.pi, 2 * np.pi * 1591
    closed_forms = [(2 - 4 * 2**0.5 / np.pi) ** 0.5, 2 / np.pi, np.log(2)]
    assert_allclose(distances(0, many), closed_forms, rtol=1e-9)
    expected = mp_distances(2 * one, 3 * one)
    assert_allclose(distances(2 * many, 3 * many), expected, rtol=1e-9)


@pytest.mark.parametrize("a", [1e-3, 2.0, 700.0, 1e4])
def test_neighbouring_floats_are_as_far_apart_as_fisher_information_says(a):
    # The information is the variance of -x tan(a x / 2), the score but for a constant.
    roots, weights = np.polynomial.legendre.leggauss(8)
    x = ((np.arange(10_000)[:, None] + (1 + roots) / 2) / 10_000).ravel()
    mass = np.tile(weights, 10_000) * np.cos(a * x / 2) ** 2
    information = np.cov(x * np.tan(a * x / 2), aweights=mass, bias=True)
    step = np.spacing(a)
    assert_allclose(cosine.kl(a, a + step), information * step**2 / 2, rtol=1e-9)
    assert_allclose(cosine.hellinger(a, a + step), information**0.5 * step / 2, 1e-9)


@given(st.floats(0, 2e3), st.floats(-1.2, 2))
@example(99_000.0, -0.9)  # many terms, and the most cancellation
def test_the_closed_form_for_hellinger_agrees_with_quadrature(a, exponent):
    b = a + 10**exponent
    square = _integrate(squared_root_gap, np.array(a), np.array(b))
    assert_allclose(cosine.hellinger(a, b), square**0.5, rtol=5e-9)


def test_l1_sees_crossings_that_nearly_touch():
    # The largest gap between two cdfs on a fine partition, summed, is the distance.
    x = np.linspace(0, 1, 2_000_001)
    for a, b in [(100, 300.001), (200.3, 7.1), (150, 171)]:
        expected = np.abs(np.diff(cosine.cdf(x, a) - cosine.cdf(x, b))).sum()
        assert_allclose(cosine.l1(a, b), expected, rtol=1e-8)


@given(thetas, thetas, thetas)
def test_inequalities(a, b, c):
    h, l1, kl = distances(a, b)
    slack = 1 + 1e-9
    assert h**2 <= l1 * slack <= 2 * h * slack**2 + 1e-140
    assert max(h**2, l1**2 / 2) <= kl * slack + 1e-280
    assert h <= 0.42346023 * abs(a - b)
    assert h == pytest.approx(cosine.hellinger(b, a), rel=1e-9, abs=1e-140)
    assert l1 <= (cosine.l1(a, c) + cosine.l1(c, b)) * slack + 1e-280


@pytest.mark.parametrize("metric", METRICS)
def test_broadcasting(metric):
    a, b = np.array([[0], [3.0], [1e4]]), np.array([0, 3.0, 20, 9e3, 1e4])
    expected = [[metric(left, right) for right in b] for left in a[:, 0]]
    table = metric(a, b)
    assert_allclose(table, expected, rtol=1e-12)
    assert_array_equal(table == 0, a == b)
    assert metric([], 1).shape == (0,)
    assert isinstance(metric(1, 2), float)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (-1, 1, "a is -1"),
        (1, [1, np.nan], r"b\[1\] is NaN"),
        (1, 1e9, "b is .* outside"),
        ([1, 2], [1, 2, 3], "do not broadcast"),
        (np.ones((10**5, 1)), np.ones(10**5), "limit"),
    ],
)
def test_bad_input(metric, a, b, message):
    with pytest.raises(ValueError, match=message):
        metric(a, b)
