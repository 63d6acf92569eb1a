import math
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posterior_consistency.nonparametric import HistogramPrior

DYADIC = 2 ** np.arange(51)
HEAVY = HistogramPrior(DYADIC, log_weights=-np.log(DYADIC))
samples = st.lists(st.floats(0, 1), min_size=1, max_size=12, unique=True)


@mpmath.workdps(60)
def log_bayes_factor(x, k, a):
    """From the Dirichlet integral, with exact binning."""
    counts = Counter(min(math.floor(Fraction(point) * k), k - 1) for point in x)
    a, n = mpmath.mpf(a), len(x)
    rising = mpmath.fsum(
        repeats * mpmath.log(mpmath.rf(a, size))
        for size, repeats in Counter(counts.values()).items()
    )
    return float(n * mpmath.log(k) + rising - mpmath.log(mpmath.rf(k * a, n)))


@pytest.mark.parametrize("a", [1e-6, 0.5, 1, 49, 50, 1e6])
def test_bayes_factors_agree_with_mpmath(a):
    x = np.random.default_rng(1).beta(0.3, 2, 400)
    bins = [1, 2, 3, 7, 50, 51, 64, 1000, 10**6 + 3, 2**35, 2**50]
    found = HistogramPrior(bins, concentration=a).posterior(x).log_bayes_factors
    expected = [log_bayes_factor(x, k, a) for k in bins]
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-11)


@given(samples, st.floats(0, 1), st.sampled_from([0.3, 1, 80]))
def test_the_mean_density_is_a_ratio_of_evidences(x, new, a):
    prior = HistogramPrior([1, 3, 8, 2**40], [0.1, 0.2, 0.3, 0.4], concentration=a)
    before, after = prior.posterior(x), prior.posterior([*x, new])
    ratio = math.exp(after.log_evidence - before.log_evidence)
    assert before.density(new) == pytest.approx(ratio, rel=1e-10)


@given(samples)
def test_weights_follow_bayes_rule_in_any_order(x):
    weights = np.array([0.5, 0, 0.3, 0.2])
    joint = weights * np.exp([log_bayes_factor(x, k, 1) for k in (1, 2, 4, 64)])
    posterior = HistogramPrior([1, 2, 4, 64], weights).posterior(x[::-1])
    np.testing.assert_allclose(np.exp(posterior.log_weights), joint / joint.sum())
    assert posterior.log_evidence == pytest.approx(math.log(joint.sum()))
    assert math.exp(posterior.log_tail(4)) == pytest.approx(joint[3] / joint.sum())
    assert posterior.density((np.arange(64) + 0.5) / 64).mean() == pytest.approx(1)


def test_a_point_on_an_edge_belongs_to_the_bin_on_its_right():
    edges = np.arange(101) / 100  # 0.29 * 100 falls short of 29
    posterior = HistogramPrior([100]).posterior(edges)
    expected = np.append(np.full(99, 2), [3, 3]) * 100 / 201
    np.testing.assert_allclose(posterior.density(edges), expected)
    below = np.nextafter(edges[1:], 0)
    np.testing.assert_allclose(posterior.density(below), expected[:-1])


def test_a_point_just_below_an_edge_belongs_to_the_bin_on_its_left():
    left = np.arange(0, 100, 2)
    posterior = HistogramPrior([100]).posterior((left + 0.5) / 100)
    just_below = np.nextafter((left + 1) / 100, 0)  # times 100, some round up
    np.testing.assert_allclose(posterior.density(just_below), 2 * 100 / 150)


def test_a_million_observations():
    n = 10**6
    x = np.random.default_rng(2).random(n)
    posterior = HEAVY.posterior(x)
    heads = np.sum(x < 0.5)
    two_bins = mpmath.log(mpmath.beta(heads + 1, n - heads + 1) * mpmath.mpf(2) ** n)
    error = 1e-15 * n * math.log(n)
    assert posterior.log_bayes_factors[1] == pytest.approx(float(two_bins), abs=error)
    pairs = n * (n - 1) / 2
    assert posterior.log_bayes_factors[-1] == pytest.approx(-pairs / 2**50, abs=error)


def test_tails_far_below_underflow():
    prior = HistogramPrior(DYADIC, log_weights=-DYADIC)
    total = sum(math.exp(-k) for k in DYADIC.tolist())
    assert prior.log_tail(20_000) == pytest.approx(-32_768 - math.log(total), rel=1e-14)
    assert (prior.log_tail(0), prior.log_tail(2**50)) == (0, -np.inf)
    assert prior.log_tail(np.inf) == -np.inf


def test_draws_follow_the_mixture_of_beta_marginals():
    x, at, bins = [0.05, 0.1, 0.15, 0.6], [0.12, 0.7, 0.13], [2, 5, 2**45]
    posterior = HistogramPrior(bins, concentration=0.7).posterior(x)
    draws = posterior.sample(at, 20_000, rng=0)
    for column, counts in [(0, [3, 3, 0]), (1, [1, 1, 0])]:
        shapes = np.array(counts) + 0.7

        def cdf(t, shapes=shapes):
            rest = 4 + 0.7 * np.array(bins) - shapes
            parts = stats.beta.cdf(t[:, None] / bins, shapes, rest)
            return parts @ np.exp(posterior.log_weights)

        assert stats.kstest(draws[:, column], cdf).pvalue > 1e-4
    same_bin = np.mean(draws[:, 0] == draws[:, 2])
    assert same_bin == pytest.approx(1 - math.exp(posterior.log_tail(5)), abs=0.01)


@given(samples, st.integers(0, 3))
def test_each_draw_is_a_density_and_repeats_with_its_seed(x, size):
    posterior = HistogramPrior([1, 2, 8]).posterior(x)
    grid = ((np.arange(8) + 0.5) / 8).reshape(2, 4)
    draws = posterior.sample(grid, size, rng=5)
    np.testing.assert_allclose(draws.mean(axis=(1, 2)), np.ones(size))
    np.testing.assert_array_equal(draws, posterior.sample(grid, size, rng=5))


@pytest.mark.parametrize("prior", [HEAVY, HistogramPrior(range(1, 100))])
def test_refuses_to_fit_rounding_and_accepts_the_remedy(prior):
    random = np.random.default_rng(3)
    x = random.beta(3, 3, 5000)
    with pytest.raises(ValueError, match="x has ties.*rounding"):
        prior.posterior(x.round(2))
    spread = abs(x.round(2) + random.uniform(-0.005, 0.005, len(x)))
    assert 0.5 <= prior.posterior(spread).mode / prior.posterior(x).mode <= 2


def test_refuses_to_fit_single_precision():
    x = np.random.default_rng(4).random(50_000).astype(np.float32)
    with pytest.raises(ValueError, match="x has ties"):
        HEAVY.posterior(x)


def test_refuses_ties_that_arithmetic_has_blurred():
    first, second = np.random.default_rng(0).integers(0, 50, (2, 1000)) / 100
    with pytest.raises(ValueError, match="x has ties"):
        HEAVY.posterior(first + second)


def test_accepts_ties_that_do_no_harm():
    x = np.random.default_rng(5).beta(3, 3, 300)
    prior = HistogramPrior([1, 2, 4, 8, 16, 32])
    assert prior.posterior(x.round(3)).mode == prior.posterior(x).mode


def test_takes_any_container_and_leaves_it_alone():
    x = np.array([1.0, 0.25, 0.0])
    expected = HEAVY.posterior(x)
    assert x.tolist() == [1, 0.25, 0]
    for form in (x.tolist(), x[:, None], x.astype(np.float32), pd.Series(x)):
        assert HEAVY.posterior(form).log_evidence == expected.log_evidence
    assert repr(expected).startswith("HistogramPosterior(n=3, most probable: 1 bins")
    assert repr(HEAVY).startswith("HistogramPrior(51 sizes from 1 to 1,125")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HistogramPrior([]), "bins must be a strictly increasing"),
        (lambda: HistogramPrior([2, 2]), "bins must be a strictly increasing"),
        (lambda: HistogramPrior([0, 1]), r"bins\[0\] is 0"),
        (lambda: HistogramPrior([2**51]), r"bins\[0\]"),
        (lambda: HistogramPrior([1.5]), "bins must hold whole numbers"),
        (lambda: HistogramPrior(range(1, 10**12)), "past the limit"),
        (lambda: HistogramPrior(range(1, 10**5)), "size of bins"),
        (lambda: HistogramPrior([1, 2], [1, 1]), "weights is not a distribution"),
        (lambda: HistogramPrior([1], concentration=0), "concentration is 0"),
        (lambda: HEAVY.log_tail(np.nan), "max_bins is NaN"),
        (lambda: HEAVY.posterior([0.5, 1.2]), r"x\[1\] is 1.2, outside \[0, 1\]"),
        (lambda: HEAVY.posterior([np.nan]), r"x\[0\] is NaN"),
        (lambda: HEAVY.posterior([]), "length of x"),
        (lambda: HEAVY.posterior(np.eye(2)), "x must be one sample"),
        (lambda: HEAVY.posterior(np.broadcast_to(0.5, 10**11)), "size of x"),
        (lambda: HistogramPrior(range(10**6, 1_009_999)).posterior([0] * 10**6), "sum"),
        (lambda: HEAVY.posterior([0.5]).density(-1), "x is -1"),
        (lambda: HEAVY.posterior([0.5]).sample([0, 1], 1e9), "past the limit"),
        (lambda: HEAVY.posterior([0.5]).sample(0.5, -1), "size must be at least"),
    ],
)
def test_refuses(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(samples, samples)
def test_the_density_at_many_points_is_that_at_each(x, at):
    posterior = HEAVY.posterior(x[:1])
    expected = [[posterior.density(point) for point in at + x]] * 2
    np.testing.assert_allclose(posterior.density([at + x] * 2), expected)


def test_an_improbable_model_still_counts_in_the_density():
    prior = HistogramPrior([1, 2], log_weights=[0, -20])
    excess = prior.posterior([0.1]).density(0.1) - 1
    assert excess == pytest.approx(math.exp(-20) / 3, rel=1e-5, abs=0)
