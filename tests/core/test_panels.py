import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from posterior_consistency._core.panels import Panels, chunks, integrate, split_at_roots

UNIT = Panels.between(np.array([0.0, 1.0]))


@given(st.floats(0.01, 0.99))
def test_a_kink_or_a_jump_anywhere(c):
    kink, _ = integrate(lambda x, _: np.abs(x - c), UNIT)
    jump, _ = integrate(lambda x, _: 1.0 * (x > c), UNIT)
    assert_allclose([*kink, *jump], [(c**2 + (1 - c) ** 2) / 2, 1 - c], rtol=1e-8)


def test_singularities_at_an_edge():
    assert_allclose(integrate(lambda x, _: -np.log(x), UNIT)[0], 1, rtol=1e-10)
    assert_allclose(integrate(lambda x, _: x**-0.5, UNIT)[0], 2, rtol=1e-8)


def test_each_case_has_its_own_relative_accuracy():
    rates, scales = np.array([1.0, 50, 3000]), np.array([1, 1e-100, 1e-200])
    panels = Panels.between(np.tile([1.0, 0.0, 0.3], 3), np.repeat(np.arange(3), 3))
    value, _ = integrate(lambda x, k: scales[k] * np.sin(rates[k] * x) ** 2, panels)
    assert_allclose(value, scales * (0.5 - np.sin(2 * rates) / (4 * rates)), 1e-9)


def test_noise_stops_with_an_honest_error():
    random = np.random.default_rng(0)
    value, error = integrate(lambda x, _: random.random(x.shape), UNIT)
    assert 0 < abs(value - 0.5) < error


@given(st.floats(0.01, 0.98), st.floats(1e-4, 0.01))
def test_two_roots_close_together_are_both_found(root, gap):
    panels = split_at_roots(lambda x, _: (x - root) * (x - root - gap), UNIT)
    for target in (root, root + gap):
        assert np.abs(panels.low - target).min() < 1e-5
    assert_array_equal(panels.low[1:], panels.high[:-1])
    assert panels.width.sum() == pytest.approx(1)


@given(st.integers(0, 1000), st.integers(0, 200))
def test_chunks_cover_every_row_once(count, width):
    rows = [row for part in chunks(count, width, 100) for row in range(count)[part]]
    assert rows == list(range(count))
