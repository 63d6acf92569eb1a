import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from posterior_consistency import cosine
from tests.cosine.oracles import direct_log_likelihood, mp_density


def test_against_mpmath():
    x, theta = cosine.sample(20, 70, rng=0), np.linspace(0, 1e4, 1000)
    with mp.workdps(30):
        densities = map(mp_density, theta[::37])
        expected = [float(sum(mp.log(f(point)) for point in x)) for f in densities]
    assert_allclose(cosine.log_likelihood(x, theta)[::37], expected, atol=1e-8, rtol=0)


@given(st.integers(0, 300), st.floats(0, 1e3), st.floats(0, 1e3), st.integers(1, 2000))
def test_any_even_grid_matches_the_direct_sum(n, first, last, size):
    x, theta = cosine.sample(3, n, rng=n), np.linspace(first, last, size)
    expected = direct_log_likelihood(x, theta)
    assert_allclose(cosine.log_likelihood(x, theta), expected, atol=1e-6, rtol=0)


def test_a_large_grid_matches_the_direct_sum():
    x, theta = cosine.sample(3, 1000, rng=0), np.linspace(0, 500, 600_001)
    expected = direct_log_likelihood(x, theta[::601])
    assert_allclose(cosine.log_likelihood(x, theta)[::601], expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("n", "from_zero"),
    [(100, np.linspace(-1e-3, 1e-3, 1000)), (3, 1e-3 + 0.37 * np.arange(-8, 92))],
)
def test_observations_that_vanish_together(n, from_zero):
    x, theta = np.full(n, 0.5), 2 * np.pi + from_zero
    expected = direct_log_likelihood(x, theta)
    assert_allclose(cosine.log_likelihood(x, theta), expected, rtol=1e-9)


def test_a_grid_that_is_not_quite_even_is_taken_as_given():
    x, theta = cosine.sample(3, 50, rng=0), np.linspace(0, 10, 40_000)
    theta[30_000] += 1e-9
    expected = direct_log_likelihood(x, theta[30_000])
    assert_allclose(cosine.log_likelihood(x, theta)[30_000], expected, rtol=1e-13)


def test_shapes_order_and_inputs():
    x, theta = cosine.sample(3, 20, rng=0), np.linspace(0, 9, 120).reshape(4, 30)
    x.flags.writeable = theta.flags.writeable = False
    table = cosine.log_likelihood(x, theta)
    assert table.shape == (4, 30)
    assert_array_equal(cosine.log_likelihood(x[::-1, None], theta), table)
    assert cosine.log_likelihood(list(x), 9) == pytest.approx(table[-1, -1])
    assert cosine.log_likelihood(x, []).shape == (0,)


@pytest.mark.parametrize(("n", "size"), [(100_000, 300), (100, 10**6)])
def test_memory_does_not_follow_n_times_the_grid(n, size):
    x, theta = cosine.sample(3, n, rng=0), np.linspace(0, 100, size)
    tracemalloc.start()
    cosine.log_likelihood(x, theta)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize(
    ("x", "theta", "message"),
    [
        ([0.5, 1.5], 1, r"x\[1\] is 1.5, outside \[0, 1\]"),
        ([np.nan], 1, r"x\[0\] is NaN"),
        (np.zeros((2, 2)), 1, "x must be one sample"),
        ([0.5], -1, "theta is -1"),
        (
            np.zeros(10**6),
            np.linspace(0, 1, 10**6),
            r"theta .* limit of 100,000,000,000",
        ),
        (
            np.zeros(10**6),
            np.geomspace(1, 2, 10**4),
            r"theta .* limit of 1,000,000,000$",
        ),
    ],
)
def test_bad_input(x, theta, message):
    with pytest.raises(ValueError, match=message):
        cosine.log_likelihood(x, theta)
