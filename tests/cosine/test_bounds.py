"""The posterior drops what these bounds call negligible, so they must never be low."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posterior_consistency import cosine
from posterior_consistency._core.panels import Panels
from posterior_consistency.cosine._integrate import bounds
from posterior_consistency.cosine._integrate.data import Data
from tests.cosine.oracles import direct_log_likelihood

cases = given(
    n=st.sampled_from([1, 2, 5, 40, 300]),
    start=st.sampled_from([0, 8, 200, 5000, 10**6]),
    offset=st.floats(0, 8),
    decimals=st.sampled_from([None, None, 1, 2, 4]),
    seed=st.integers(0, 1000),
)


def setting(n, start, offset, decimals, seed):
    """Data from a theta in [start, start + 8], and the likelihood on a fine grid."""
    x, resolution = cosine.sample(start + offset, n, rng=seed), 0
    if decimals:
        x, resolution = x.round(decimals), 10.0**-decimals
    theta = start + (np.arange(512) + 0.5) / 64
    return Data(x, resolution), direct_log_likelihood(x, theta, resolution)


@cases
def test_every_bound_lies_above_the_likelihood(n, start, offset, decimals, seed):
    data, logs = setting(n, start, offset, decimals, seed)
    assert logs.max() <= bounds.by_crests(data, start)
    assert (
        logs.reshape(16, -1).max(axis=1) <= bounds.by_fourier(data, start, 16)
    ).all()
    for count in (1, 8, 32, 256):
        panels = Panels.between(np.linspace(start, start + 8, count + 1))
        highest = logs.reshape(count, -1).max(axis=1)
        assert (highest <= bounds.by_tangent(data, panels)).all()


@pytest.mark.parametrize(("start", "resolution"), [(5000, 0), (0, 0.01), (0, 0.1)])
@pytest.mark.parametrize("point", [0.1, 0.93])
def test_tied_data_leave_the_bounds_no_slack_to_hide_in(point, start, resolution):
    x, theta = np.full(50, point), start + (np.arange(56 * 64) + 0.5) / 64
    data = Data(x, resolution)
    highest = direct_log_likelihood(x, theta, resolution).reshape(112, -1).max(axis=1)
    assert (highest <= bounds.by_fourier(data, start, 112)).all()
    panels = Panels.between(start + np.arange(113) / 2)
    assert (highest <= bounds.by_tangent(data, panels)).all()


def test_the_bounds_are_tight_enough_to_prune():
    data, logs = setting(1000, 200, 4, None, 0)
    panels = Panels.between(np.linspace(200, 208, 257))
    assert bounds.by_tangent(data, panels).max() < logs.max() + 1
    assert bounds.by_fourier(data, 1000, 2000).max() < -200


def test_fourier_sums_are_within_their_allowance():
    theta = 1e5 + bounds.FOURIER_STEP * np.arange(1025)
    for frequency in np.linspace(0, 5, 23):
        sums = bounds._cosine_sums(np.array([frequency]), np.ones(1), theta)
        assert np.abs(sums - np.cos(frequency * theta)).max() < 1e-3


@given(st.floats(0, np.pi))
def test_fouriers_bound_covers_the_majorant_between_its_nodes(phase):
    # Opposite phases cancel the slopes, so any curvature can sit midway between nodes.
    x = np.repeat(2 * np.pi * 790 + np.array([phase, -phase]), 25) / 5000.25
    theta = 5000 + np.arange(8 * 64) / 64
    majorant = np.polynomial.Chebyshev(bounds._MAJORANT)(np.cos(np.outer(theta, x)))
    sums = majorant.sum(axis=1) - x.size * np.log1p(np.sin(theta) / theta)
    highest = sums.reshape(16, -1).max(axis=1)
    assert (highest <= bounds.by_fourier(Data(x, 0), 5000, 16)).all()
