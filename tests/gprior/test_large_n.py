import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from posterior_consistency import gprior
from posterior_consistency.gprior import large_n

MIXTURES = [gprior.HyperG(), gprior.ZellnerSiow()]
PRIORS = [gprior.FixedG(5), gprior.EmpiricalBayes(), *MIXTURES]


def regression_with(data):
    """X, y and the prior mean that have these statistics, when beta0 = 0."""
    ties = data.counts.astype(int)
    X = math.sqrt(data.n) * np.eye(data.n, data.p)
    y = X @ np.repeat(data.errors, ties)
    y[-1] = math.sqrt(data.residual)
    return X, y, np.repeat(data.offsets, ties)


def on_a_grid(data, prior, eps, log_g, log_variance):
    """Prior times likelihood times the conditional tail, summed over a fine grid."""
    n, p = data.n, data.p
    g, variance = np.exp(log_g)[:, None], np.exp(log_variance)
    if isinstance(prior, gprior.HyperG):
        log_prior = -prior.c / 2 * np.log1p(g)
    else:
        log_prior = stats.invgamma.logpdf(g, 0.5, scale=n / 2)
    squares = data.residual + data.explained / (1 + g)
    log_joint = log_prior + np.log(g) - p / 2 * np.log1p(g)
    log_joint = log_joint - n / 2 * log_variance - squares / (2 * variance)
    sd = np.sqrt(g / (1 + g) * variance / n)
    log_inside, log_sum = 0.0, -np.inf
    for ties, offset, error in zip(data.counts, data.offsets, data.errors, strict=True):
        mean = (g * error + offset) / (1 + g)
        log_tail = np.logaddexp(
            special.log_ndtr((mean - eps) / sd), special.log_ndtr((-mean - eps) / sd)
        )
        log_sum = np.logaddexp(log_sum, log_tail + math.log(ties))
        log_inside += ties * np.log1p(-np.exp(log_tail).clip(max=1 - 1e-16))
    direct = np.log(-np.expm1(np.minimum(log_inside, -1e-300)))
    log_outside = np.where(log_sum < -40, log_sum, direct)
    return special.logsumexp(log_joint + log_outside) - special.logsumexp(log_joint)


@pytest.mark.parametrize("prior", PRIORS, ids=repr)
@pytest.mark.parametrize("eps", [0.5, 1.2])
def test_agrees_with_a_fit_to_the_full_data(prior, eps):
    data = large_n.draw(60, 20, [(1, 1.0), (3, -0.3)], rng=1)
    X, y, prior_mean = regression_with(data)
    post = gprior.fit(X, y, prior, prior_mean=prior_mean, intercept=False)
    assert data.bias(prior) == pytest.approx(np.abs(post.coef).max(), rel=1e-8)
    sampled = post.prob_outside(np.zeros(20), eps, rng=0)
    exact = math.exp(data.log_prob_outside(prior, eps))
    assert abs(exact - sampled.value) < 4 * sampled.error + 1e-4 * exact


@pytest.mark.parametrize("prior", MIXTURES, ids=repr)
@pytest.mark.parametrize(
    "n, p, offset, eps",
    [
        (10, 1, [(1, 2.0)], 0.7),
        (10, 8, [], 0.4),
        (12, 3, [(1, -30.0)], 9.0),
        (200, 12, [], 0.02),
        (200, 12, [(1, 1.0)], 0.98),
        (400, 12, [(1, 1.0), (2, -0.6)], 3.0),
    ],
)
def test_agrees_with_a_grid_over_g_and_the_variance(prior, n, p, offset, eps):
    data = large_n.draw(n, p, offset, rng=2)
    log_variance = np.arange(-5, 10, 0.7 / math.sqrt(n))
    expected = on_a_grid(data, prior, eps, np.arange(-18, 34, 0.15), log_variance)
    assert data.log_prob_outside(prior, eps) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("prior", MIXTURES, ids=repr)
@pytest.mark.parametrize("eps", [0.35, 0.5])
def test_tail_comes_from_g_far_out_in_its_own_posterior(prior, eps):
    data = large_n.draw(4000, 2000, [(1, 1.0)], rng=3)
    grid = np.arange(-0.5, 2.4, 0.02), np.arange(-0.55, 0.4, 0.015)
    expected = on_a_grid(data, prior, eps, *grid)
    assert data.log_prob_outside(prior, eps) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n", [10, 1000, 10**6, 10**9])
@pytest.mark.parametrize("sds", [0.3, 3, 25])
def test_one_regressor_has_a_student_tail(n, sds):
    data, g = large_n.draw(n, 1, [(1, 2 / math.sqrt(n))], rng=4), 3.0
    mean = (g * data.errors[0] + data.offsets[0]) / (1 + g)
    scale = math.sqrt(g / (1 + g) * (data.residual + data.explained / (1 + g))) / n
    law, eps = stats.t(n, mean, scale), sds * scale
    expected = math.log(law.sf(eps) + law.cdf(-eps))
    found = data.log_prob_outside(gprior.FixedG(g), eps)
    assert found == pytest.approx(expected, abs=1e-4)


def test_sums_of_squares_have_their_laws():
    n, p, random = 10**9, 5 * 10**8, np.random.default_rng(5)
    draws = [large_n.draw(n, p, [(10**8, 1e-4)], rng=random) for _ in range(600)]
    explained = stats.norm(p + 1e9, math.sqrt(2 * p + 4e9))  # skewness is 1e-4
    assert stats.kstest([d.explained for d in draws], explained.cdf).pvalue > 1e-3
    assert stats.kstest([d.residual for d in draws], "chi2", [n - p]).pvalue > 1e-3


def test_degrees_of_freedom_are_right_to_the_unit():
    random = np.random.default_rng(0)
    residuals = [large_n.draw(10, 8, rng=random).residual for _ in range(400)]
    assert np.mean(residuals) == pytest.approx(2, abs=0.4)  # four standard errors
    tied = (large_n._normal_sample(301, random) for _ in range(20_000))
    squares = [ties @ values**2 for ties, values in tied]
    assert np.mean(squares) == pytest.approx(301, abs=0.52)  # three


@pytest.mark.parametrize("p", [301, 5 * 10**8])
def test_largest_error_has_its_law(p):
    n, random = 2 * p, np.random.default_rng(6)
    draws = [large_n.draw(n, p, rng=random) for _ in range(800)]
    largest = np.array([np.abs(d.errors).max() for d in draws]) * math.sqrt(n)
    uniform = np.exp(p * np.log1p(-2 * stats.norm.sf(largest)))
    assert stats.kstest(uniform, "uniform").pvalue > 1e-3


def test_ties_barely_move_the_probability():
    n, p = 400_000, 200_000
    sample = np.sort(np.random.default_rng(7).standard_normal(p)) / math.sqrt(n)
    ties = large_n.draw(n, p, rng=0).counts
    ranks = np.cumsum(ties) - (ties - 1) / 2
    tied = np.interp(ranks, np.arange(1, p + 1), sample)
    full, short = (
        large_n.DataSet(n, p, p, n - p, counts, 0 * errors, errors)
        for counts, errors in [(np.ones(p), sample), (ties, tied)]
    )
    for eps in np.array([6.5, 7, 10]) / math.sqrt(n):
        expected = full.log_prob_outside(gprior.FixedG(n), eps)
        found = short.log_prob_outside(gprior.FixedG(n), eps)
        assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "prior, limit",
    [(PRIORS[0], 1 / 6), (PRIORS[1], 1 / 3), (PRIORS[2], 1 / 3), (PRIORS[3], 0.144548)],
)
def test_posterior_gathers_at_the_limiting_bias(prior, limit):
    data = large_n.draw(10**9, 5 * 10**8, [(1, 1.0)], rng=8)
    assert data.bias(prior) == pytest.approx(limit, abs=2e-4)
    assert data.log_prob_outside(prior, limit - 1e-3) > -1e-4
    assert data.log_prob_outside(prior, limit + 1e-3) < -100


def test_zero_g_puts_the_posterior_on_the_prior_mean():
    ones = np.ones(1)
    data = large_n.DataSet(20, 1, 0.2, 19.0, ones, 0.3 * ones, 0.2 * ones)
    assert data.bias(gprior.EmpiricalBayes()) == pytest.approx(0.3)
    assert data.log_prob_outside(gprior.EmpiricalBayes(), 0.29) == 0
    assert data.log_prob_outside(gprior.EmpiricalBayes(), 0.31) == -math.inf


@given(
    log_n=st.floats(1, 9),
    share=st.floats(0, 1),
    wrong=st.floats(0, 1),
    log_value=st.floats(-8, 49),
    log_eps=st.floats(-8, 8),
    prior=st.sampled_from(PRIORS),
)
def test_probability_falls_with_eps_and_ignores_sign(
    log_n, share, wrong, log_value, log_eps, prior
):
    n = int(10**log_n)
    p, eps = max(1, int((n - 1) ** share)), 10**log_eps
    data = large_n.draw(n, p, [(int(p**wrong), 10**log_value)], rng=n)
    assert data.counts.sum() == p
    near, far = (data.log_prob_outside(prior, e) for e in (eps, 1.5 * eps))
    assert far - 1e-4 <= near <= 0
    mirror = large_n.DataSet(
        n, p, data.explained, data.residual, data.counts, -data.offsets, -data.errors
    )
    assert mirror.log_prob_outside(prior, eps) == pytest.approx(near, abs=1e-4)
    assert mirror.bias(prior) == data.bias(prior)


@pytest.mark.parametrize(
    "arguments, error, cause",
    [
        ((9, 1), ValueError, "n must be at least 10"),
        ((1e10, 1), ValueError, "n is .* past the limit"),
        ((50, 50), ValueError, "p must be below n"),
        ((50, 2.5), ValueError, "p must be a whole number"),
        ((50, 5, [1.0, 2.0]), TypeError, "offset must list"),
        ((50, 5, [(6, 1.0)]), ValueError, "more than p"),
        ((50, 5, [(-1, 1.0)]), ValueError, r"count in offset\[0\]"),
        ((50, 5, [(1, math.nan)]), ValueError, r"value in offset\[0\] is NaN"),
        ((50, 40, [(1, 1.0)] * 21), ValueError, "groups in offset"),
    ],
)
def test_bad_draws_are_refused(arguments, error, cause):
    with pytest.raises(error, match=cause):
        large_n.draw(*arguments)


def test_bad_questions_are_refused():
    data = large_n.draw(50, 1, rng=0)
    with pytest.raises(ValueError, match="eps"):
        data.log_prob_outside(gprior.HyperG(), 0)
    with pytest.raises(TypeError, match="prior"):
        data.bias("hyper-g")
    with pytest.raises(ValueError, match=r"\bc\b"):
        data.log_prob_outside(gprior.HyperG(1), 0.1)


@pytest.mark.parametrize(
    "n, p, prior, eps",
    [
        (10**9, 5 * 10**8, gprior.HyperG(), 1),  # the mass is a broad hump at a tiny g
        (50, 1, gprior.HyperG(1.01), 0.1),  # and here a tail that is barely integrable
    ],
)
def test_the_average_over_g_against_a_plain_grid(n, p, prior, eps):
    data = large_n.draw(n, p, [(1, 1.0)], rng=1)
    law = gprior.g_posterior(
        n, p, data.explained, data.residual, prior, intercept=False
    )
    g, step = np.exp(np.arange(-70, 40, 0.2)), 0.2
    given = np.array([data.log_prob_outside(gprior.FixedG(each), eps) for each in g])
    terms = given + law.log_density(g) + np.log(g * step)
    beyond = -np.expm1(law.log_cdf(g[-1] * np.exp(step / 2)))
    rest = given[-1] + np.log(beyond) if beyond else -np.inf
    expected = np.logaddexp.reduce([*terms, rest])
    assert data.log_prob_outside(prior, eps) == pytest.approx(expected, abs=1e-4)
