import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from posterior_consistency.cosine import peaks


def densities(balls, theta):
    """f_theta at the centres of the balls, by mpmath."""
    centres = [mpmath.ldexp(*map(int, ball.mid().man_exp())) for ball in balls]
    return [(1 + mpmath.cos(theta * x)) / (1 + mpmath.sinc(theta)) for x in centres]


def assert_is_a_peak(balls, delta):
    peak = peaks.find(balls, delta)
    with mpmath.workprec(2 * peaks.BITS):
        values = densities(balls, peak.theta)
        assert min(values) > 2 - delta
        height = float(mpmath.fprod(values) / 2 ** len(balls))
    assert float(peak.height) == pytest.approx(height, rel=1e-14)
    return peak


@pytest.mark.parametrize("n", [10, 20, 40])
def test_a_peak_lies_within_the_pigeonhole_bound(n):
    balls = peaks.extend(np.random.default_rng(n).random(n), rng=1)
    cells = int(2 * np.pi / np.arccos(0.9)) + 1
    assert 2**n < assert_is_a_peak(balls, 0.1).theta < cells**n


@settings(max_examples=40, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.floats(1e-6, 1))
def test_any_data_have_a_peak(x, delta):
    assert_is_a_peak(peaks.extend(x, rng=0), delta)


@given(st.floats(0, 1))
def test_extending_keeps_the_observation(value):
    (ball,) = peaks.extend([value], rng=0)
    assert float(ball) == pytest.approx(value, abs=2**-47)
    assert 0 < ball < 1
    assert 0 < ball.rad() < arb(2) ** -peaks.BITS


def test_extending_removes_the_alias_of_floats():
    x = np.random.default_rng(0).random(500)
    with ctx.workprec(200):
        turns = [ball * 2**53 for ball in peaks.extend(x, rng=1)]
        phases = [float(turn - turn.floor()) for turn in turns]
    assert stats.kstest(phases, "uniform").pvalue > 1e-3


def test_a_seed_fixes_the_peak_and_the_precision_is_restored():
    before = ctx.prec
    found = [peaks.find(peaks.extend([0.2, 0.5], rng=3), 1e-4).theta for _ in range(2)]
    assert found[0] == found[1]
    assert ctx.prec == before


@pytest.mark.parametrize("x", [[], [1.5], [np.nan], np.eye(2), np.zeros(100_001)])
def test_extend_refuses_bad_data(x):
    with pytest.raises(ValueError, match="x"):
        peaks.extend(x)


@pytest.mark.parametrize(
    ("x", "delta", "error", "words"),
    [
        ([0.5], 0.1, TypeError, "extend"),
        (np.array([0.5]), 0.1, TypeError, "extend"),
        ([], 0.1, ValueError, "length of x"),
        ([arb(0.5)] * 61, 0.1, ValueError, "limit of 60"),
        ([arb(2)], 0.1, ValueError, r"x\[0\]"),
        ([arb(0.5, 1e-16)], 0.1, ValueError, "1024 bits"),
        ([arb(0.5)], 0, ValueError, "delta"),
    ],
)
def test_find_refuses_bad_input(x, delta, error, words):
    with pytest.raises(error, match=words):
        peaks.find(x, delta)
