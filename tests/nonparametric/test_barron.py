import itertools
import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from posterior_consistency.nonparametric import barron


def uniform(n, seed=0):
    return np.random.default_rng(seed).random(n)


def cells_of(x, level):
    return {int(Fraction(point) * 2 * level**2) for point in x}


def log_term(x, level):
    """One term of S, from rational cells and 40-digit binomial coefficients."""
    half, k = level**2, len(cells_of(x, level))
    if k > half:
        return -math.inf
    with mp.workdps(40):
        chance = mp.binomial(2 * half - k, half) / mp.binomial(2 * half, half)
        return float(mp.log(6 / mp.pi**2 / half * 2 ** len(x) * chance))


@pytest.mark.parametrize("level", [1, 2, 3])
def test_every_step_density_of_a_level(level):
    x = [0.05, 0.07, 0.3, 0.45]
    halves = list(itertools.combinations(range(2 * level**2), level**2))
    likelihoods = [16 * cells_of(x, level).issubset(half) for half in halves]
    post = barron.posterior(x)
    term = np.exp(post.level_log_pmf(level) + post.log_steps)
    assert term == pytest.approx(6 / (np.pi * level) ** 2 * np.mean(likelihoods))


@settings(max_examples=25, deadline=None)
@given(
    st.integers(1, 400), st.integers(0, 999), st.lists(st.integers(1, 600), min_size=1)
)
def test_levels_match_rational_arithmetic(n, seed, levels):
    x = uniform(n, seed)
    post = barron.posterior(x)
    expected = [log_term(x, level) for level in levels]
    found = post.level_log_pmf(levels) + post.log_steps
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11)


def test_a_point_on_an_edge_belongs_to_the_cell_on_its_right():
    x = [0.25, 0.26, 0.49, 0.5]
    post = barron.posterior(x)
    assert post.level_log_pmf(2) + post.log_steps == pytest.approx(log_term(x, 2))


def test_a_large_sample_matches_rational_arithmetic():
    x, levels = uniform(100_000), [250, 400, 30_000, 10**9]
    post = barron.posterior(x)
    found = post.level_log_pmf(levels) + post.log_steps
    np.testing.assert_allclose(found, [log_term(x, N) for N in levels], rtol=1e-10)


@pytest.mark.parametrize(
    "x",
    [uniform(20), np.repeat(uniform(7), 3), np.arange(1, 64) / 64, uniform(30) / 2],
    ids=["uniform", "ties", "lattice", "half"],
)
def test_the_sum_over_levels_matches_a_direct_sum(x):
    last = 100_000
    half = np.arange(1.0, last + 1) ** 2
    cells = np.floor(2 * half[:, None] * np.sort(x))
    occupied = 1 + np.count_nonzero(np.diff(cells), axis=1)
    terms = 2.0 ** len(x) / half
    for i in range(len(x)):
        terms *= np.where(i < occupied, (half - i) / np.maximum(2 * half - i, 1), 1)
    tail = 2.0 ** (len(x) - occupied[-1]) * special.polygamma(1, last + 1)
    total = terms.sum() + tail
    post = barron.posterior(x)
    assert post.log_steps == pytest.approx(np.log(6 / np.pi**2 * total), abs=1e-9)
    for q in [0.01, 0.3, 0.5, 0.9, 0.999]:
        assert post.level_quantile(q) == 1 + np.searchsorted(terms.cumsum(), q * total)


def test_one_observation_says_nothing_about_the_level():
    post = barron.posterior([0.3])
    assert post.log_steps == pytest.approx(0, abs=1e-13)
    assert post.level_quantile(1 - 2.0**-30) == pytest.approx(6 / np.pi**2 * 2**30)


@pytest.mark.parametrize("n", [1, 20, 5000])
@pytest.mark.parametrize("shift", [-3, 0, 0.5, 3])
def test_the_smooth_half_matches_mpmath(n, shift):
    x = special.ndtr(special.ndtri(uniform(n)) + shift)
    total = special.ndtri(x).sum()

    def exponent(t):
        return -1 / t - n * t + (2 * t) ** 0.5 * total

    t = np.geomspace(1e-5, 1, 100_000)
    peak = exponent(t).max()
    edges = np.linspace(*t[exponent(t) > peak - 60][[0, -1]] ** 0.5, 6) ** 2
    area = mp.quad(lambda t: mp.exp(exponent(t) - peak), edges)
    expected = peak + mp.log(area / mp.expint(2, 1))
    assert barron.posterior(x).log_smooth == pytest.approx(float(expected), abs=1e-9)


@settings(max_examples=25, deadline=None)
@given(st.integers(1, 3000), st.integers(0, 999), st.floats(0.5, 2))
def test_the_bounds_of_the_proof_and_order_invariance(n, seed, power):
    x = uniform(n, seed) ** power
    original, post = x.copy(), barron.posterior(x)
    assert post.log_steps >= np.log(9 / (2 * np.pi**2 * n))
    ceiling = special.ndtri(x).sum() ** 2 / n - np.sqrt(2 * n)
    assert post.log_smooth <= ceiling - np.log(special.expn(2, 1))
    total = np.logaddexp(post.log_steps, post.log_smooth)
    assert post.log_prob_smooth == pytest.approx(post.log_smooth - total, abs=1e-9)
    assert barron.posterior(x[::-1]).log_steps == post.log_steps
    np.testing.assert_array_equal(x, original)


@settings(max_examples=25, deadline=None)
@given(st.integers(1, 40), st.integers(0, 999), st.floats(0.01, 0.8))
def test_a_draw_at_any_quantile_is_a_density_that_covers_the_data(n, seed, q):
    x = uniform(n, seed)
    post = barron.posterior(x)
    level = post.level_quantile(q)
    cdf = np.append(0, np.exp(post.level_log_pmf(np.arange(1, level + 1))).cumsum())
    assert cdf[-2] < q <= cdf[-1]
    heights = post.sample_step(level, seed)
    assert heights.mean() == 1
    assert (heights[list(cells_of(x, level))] == 2).all()


def test_data_from_a_step_density_find_their_level():
    rng = np.random.default_rng(1)
    chosen = rng.choice(50, 25, replace=False)
    x = (rng.choice(chosen, 2000) + rng.random(2000)) / 50
    post = barron.posterior(x)
    assert post.level_log_pmf(5) == pytest.approx(0, abs=1e-9)
    assert set(np.flatnonzero(post.sample_step(5, rng=0))) == set(chosen)


def test_draws_cover_the_data_and_share_the_rest_evenly():
    post, rng = barron.posterior([0.1, 0.6]), np.random.default_rng(0)
    draws = np.array([post.sample_step(2, rng) for _ in range(3000)])
    assert (draws.mean(axis=1) == 1).all()
    assert (draws[:, [0, 4]] == 2).all()
    error = np.sqrt(8 / 9 / 3000)
    np.testing.assert_allclose(
        np.delete(draws, [0, 4], 1).mean(0), 2 / 3, atol=4 * error
    )


@pytest.mark.parametrize(
    "x, error, message",
    [
        ([], ValueError, "length of x"),
        ([0.0, 0.5], ValueError, "strictly between"),
        ([0.5, 1.5], ValueError, r"x\[1\] is 1.5"),
        ([np.nan], ValueError, "NaN"),
        (np.full((2, 2), 0.5), ValueError, "one sample"),
        (["a"], TypeError, "real numbers"),
        (np.broadcast_to(0.5, 10**7 + 1), ValueError, "past the limit"),
        (0.5 + uniform(100_000) * 1e-9, ValueError, "tightly packed"),
    ],
)
def test_bad_data(x, error, message):
    with pytest.raises(error, match=message):
        barron.posterior(x)


@pytest.mark.parametrize(
    "method, argument, message",
    [
        ("level_log_pmf", 0, "level is 0"),
        ("level_log_pmf", [2.5], "whole numbers"),
        ("level_quantile", 1, "strictly between"),
        ("sample_step", 1, "ruled out"),
        ("sample_step", 10**6, "past the limit"),
    ],
)
def test_bad_questions(method, argument, message):
    with pytest.raises(ValueError, match=message):
        getattr(barron.posterior([0.1, 0.6]), method)(argument)
