import dataclasses
import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from posterior_consistency import cosine
from posterior_consistency.cosine._integrate import branch_and_bound
from tests.cosine.oracles import BruteForce, LogTail

INF = np.inf
X, PRIOR = cosine.sample(8, 12, rng=0), stats.expon(scale=10)


@functools.cache
def example():
    """A posterior with several peaks."""
    return cosine.posterior(X, PRIOR)


@functools.cache
def truth():
    return BruteForce(X, PRIOR, np.arange(1200) / 2)


@pytest.mark.parametrize(
    "prior",
    [
        stats.expon(scale=10),
        stats.gamma(0.3),
        stats.pareto(4),
        stats.lognorm(1),
        stats.weibull_min(0.3),
        stats.trapezoid(0.2, 0.7, 5, 30),
    ],
    ids=lambda prior: prior.dist.name,
)
def test_with_no_data_the_posterior_is_the_prior(prior):
    post, q = cosine.posterior([], prior), np.array([0.001, 0.3, 0.9, 1 - 1e-6])
    assert post.log_evidence == pytest.approx(0, abs=1e-10)
    assert_allclose(post.mean(), prior.mean(), rtol=1e-8)
    assert_allclose(prior.cdf(post.quantile(q)), q, rtol=0, atol=1e-9)
    assert_allclose(post.mass(20, INF), prior.sf(20), rtol=1e-8)


def test_tails_far_past_the_range_keep_their_relative_accuracy():
    post = cosine.posterior([], stats.expon())
    assert post.log_mass(1e5, INF) == pytest.approx(-1e5, rel=0, abs=1e-8)
    assert post.mass(1e12, INF) == 0
    assert post.log_mass(0, 1e-200) == pytest.approx(np.log(1e-200), rel=0, abs=1e-8)


@pytest.mark.parametrize(
    ("low", "high", "edges"),
    [
        (21, INF, np.linspace(21, 22, 200)),
        (0, 19, np.linspace(0, 19, 1500)),
        (100, 110, np.linspace(100, 110, 1500)),  # nothing but narrow peaks
    ],
)
def test_tiny_masses_keep_their_relative_accuracy(low, high, edges):
    x = cosine.sample(20, 1000, rng=0)
    post = cosine.posterior(x, PRIOR)
    expected = BruteForce(x, PRIOR, edges).log_evidence - post.log_evidence
    assert expected < -40
    assert post.log_mass(low, high) == pytest.approx(expected, rel=0, abs=1e-8)
    assert_allclose(post.mass(low, high), np.exp(expected), rtol=1e-8)


@settings(max_examples=25)
@given(st.lists(st.floats(-5, 500), min_size=3, max_size=3).map(sorted))
def test_masses_add_up(points):
    a, b, c = points
    parts = example().mass(a, b), example().mass(b, c)
    assert all(0 <= part <= 1 for part in parts)
    assert_allclose(sum(parts), example().mass(a, c), rtol=1e-9, atol=1e-300)


@settings(max_examples=25)
@given(st.floats(0, 1))
def test_quantile_inverts_mass(q):
    assert example().mass(0, example().quantile(q)) == pytest.approx(q, abs=1e-9)


@settings(max_examples=15)
@given(st.floats(0, 40), st.integers(1, 80), st.floats(0, 1), st.integers(0, 99))
def test_density_predictive_and_draws_follow_bayes_rule(theta, n, new, seed):
    x = cosine.sample(theta, n, rng=seed)
    old, updated = (
        cosine.posterior(data, PRIOR, resolution=0) for data in (x, np.append(x, new))
    )
    predictive, draws = old.predictive(new), old.sample(5, rng=seed)
    assert_allclose(predictive, np.exp(updated.log_evidence - old.log_evidence), 1e-8)
    expected = old.density(draws) * cosine.density(new, draws) / predictive
    assert_allclose(updated.density(draws), expected, rtol=1e-8)


def test_quantiles_of_an_array():
    theta = example().quantile([[0.9, 0], [1, 0.1]])
    expected = [[example().quantile(0.9), 0], [INF, example().quantile(0.1)]]
    assert_allclose(theta, expected, rtol=1e-10)


def test_density_is_the_derivative_of_mass():
    for theta in (0.5, 8.0, 40.0):
        slope = example().mass(theta - 1e-5, theta + 1e-5) / 2e-5
        assert_allclose(example().density(theta), slope, rtol=1e-7)
    assert_array_equal(example().density([[-1.0]]), [[0]])


def test_draws_match_the_exact_distribution():
    draws = example().sample(20_000, rng=0)
    edges = [0, 2, 7, 7.5, 8, 8.5, 9, 15, 600]
    expected = np.histogram(truth().theta, edges, weights=truth().weights)[0]
    counts = np.histogram(draws, edges)[0]
    assert stats.chisquare(counts, expected * draws.size).pvalue > 1e-4
    assert abs(draws.mean() - truth().mean) < 4 * stats.sem(draws)
    assert_array_equal(example().sample(5, rng=1), example().sample(5, rng=1))


def test_draws_follow_the_conditioned_prior():
    prior = LogTail(a=0)(1.0)
    draws = cosine.posterior([], prior, upper=50).sample(5000, rng=0)
    assert stats.kstest(draws, lambda t: prior.cdf(t) / prior.cdf(50)).pvalue > 1e-4


def test_predictive_averages_the_densities():
    x = np.linspace(-0.1, 1.1, 25)
    expected = truth().weights @ cosine.density(x, truth().theta[:, None])
    assert_allclose(example().predictive(x), expected, rtol=1e-9)


def test_a_conditioned_predictive_integrates_to_one():
    post = cosine.posterior(X, stats.lomax(0.3), upper=50)
    roots, weights = np.polynomial.legendre.leggauss(60)
    assert post.predictive((1 + roots) / 2) @ weights / 2 == pytest.approx(1, abs=1e-9)


def test_it_is_frozen_and_says_what_it_covers():
    with pytest.raises(dataclasses.FrozenInstanceError):
        example().log_evidence = 0
    assert "posterior mass at most" in repr(example())
    heavy = repr(cosine.posterior(cosine.sample(8, 99, rng=0), stats.halfcauchy()))
    assert "[0, 16384]" in heavy
    assert "prior mass 3.9e-05, posterior mass left out" in heavy


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("mass", (2, 1), "low is 2, above high"),
        ("log_mass", (np.nan, 1), "low is NaN"),
        ("quantile", (1.5,), "q is 1.5"),
        ("sample", (-1,), "size"),
        ("sample", (1e9,), "size .* limit"),
        ("density", (np.nan,), "theta is NaN"),
        ("density", (-1e300,), "theta is"),
        ("predictive", (np.nan,), "x is NaN"),
        ("predictive", (np.broadcast_to(0.5, 10**7),), "size of x .* limit"),
    ],
)
def test_bad_input(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(example(), method)(*arguments)


def test_a_search_past_the_limit_on_work_is_refused(monkeypatch):
    post = cosine.posterior(cosine.sample(3, 1000, rng=0), stats.uniform(0, 1e4))
    monkeypatch.setattr(branch_and_bound, "_MAX_WORK", 1e6)
    with pytest.raises(ValueError, match="limit on work"):
        post.log_mass(100, 1e4)
