import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, ndtr, softmax

from posterior_consistency import gprior
from posterior_consistency.gprior import EmpiricalBayes, FixedG, HyperG, ZellnerSiow
from posterior_consistency.gprior._prob_outside.box import Box, draw_beyond, log_tail
from posterior_consistency.gprior._prob_outside.genz import Genz
from posterior_consistency.gprior._prob_outside.plackett import Plackett
from posterior_consistency.gprior._prob_outside.union import UnionSampler
from tests.gprior.oracles import (
    BASE_X,
    BASE_Y,
    PRIORS,
    ExactG,
    mp,
    one_factor_log_outside,
    one_factor_regression,
    random_regression,
    regressions,
)


def one_factor_case(n, p, correlation, prior, widths):
    """A posterior, a box some standard deviations wide, and the exact log chance."""
    X, y = one_factor_regression(n, p, correlation, estimate=1.0)
    posterior = gprior.fit(X, y, prior, intercept=False)
    eps = widths * posterior.coef_sd[0] + 1 - posterior.coef[0]
    return posterior, eps, one_factor_log_outside(n, p, correlation, 1.0, prior, 1, eps)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(
    ("n", "p", "correlation", "widths"),
    [(40, 10, 0, 0.3), (40, 10, 0.9, 2), (60, 30, 0.5, 4), (100, 5, 0.99, 7.5)],
)
def test_within_one_per_cent_by_default(prior, n, p, correlation, widths):
    posterior, eps, log_truth = one_factor_case(n, p, correlation, prior, widths)
    found = posterior.prob_outside(1, eps, rng=0)
    assert found.value == pytest.approx(math.exp(log_truth), rel=0.01, abs=0)
    assert found.error <= 0.0025 * found.value
    assert abs(found.log_value - log_truth) < 4 * found.relative_error


@pytest.mark.parametrize(
    ("correlation", "prior", "widths", "rtol"),
    [
        (0.9, FixedG(8), 0.5, 0.01),
        (0.5, HyperG(), 3, 0.01),
        (0.9, ZellnerSiow(), 9, 0.01),
        (0.1, FixedG(8), 2, 5e-4),
    ],
)
def test_the_standard_error_is_honest(correlation, prior, widths, rtol):
    posterior, eps, log_truth = one_factor_case(40, 10, correlation, prior, widths)
    runs = [posterior.prob_outside(1, eps, rng=seed, rtol=rtol) for seed in range(150)]
    z = np.array([(run.value - math.exp(log_truth)) / run.error for run in runs])
    assert np.mean(np.abs(z) < 1.96) >= 0.89  # 95%, less 3.4 binomial errors
    assert 0.8 < z.std() < 1.2
    assert abs(z.mean()) < 0.3


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(("correlation", "widths"), [(0, 2), (0.05, 2), (0.3, 3)])
def test_four_digits_where_slopes_are_nearly_independent(prior, correlation, widths):
    posterior, eps, log_truth = one_factor_case(60, 8, correlation, prior, widths)
    found = posterior.prob_outside(1, eps, rng=0, rtol=1e-4)
    assert abs(found.log_value - log_truth) < 4 * found.relative_error <= 4e-4


def lopsided_box(dof, loadings, width):
    """Unequal faces at two nodes, correlations of both signs, and the exact chance."""
    p, own = len(loadings), np.sqrt(1 - np.square(loadings))
    distances = width + np.random.default_rng(0).uniform(-1, 1, (2, 2 * p))
    distances[1, 0], distances[1, p] = -0.2, 4  # a centre outside the box
    correlation = np.outer(loadings, loadings) + np.diag(own**2)
    root = np.linalg.cholesky(correlation[::-1, ::-1])[::-1, ::-1]
    x = np.linspace(-60 / dof - 10 / dof**0.5, 7 / dof**0.5, 250)
    factor, weights = np.arange(-7, 7, min(own) / 2), np.array([0.9, 0.1])
    reach = np.exp(x / 2)[:, None, None, None] * distances[:, None]
    mean = np.outer(factor, loadings)
    each = ndtr((reach[..., :p] - mean) / own) - ndtr((-reach[..., p:] - mean) / own)
    inside = each.prod(axis=-1) @ softmax(-(factor**2) / 2) @ weights
    truth = 1 - softmax(dof / 2 * (x - np.exp(x))) @ inside
    return Box(dof, distances, np.log(weights), root), truth


@pytest.mark.parametrize(
    ("dof", "loadings", "width"),
    [
        (1, [0.5, -0.6, 0.7, 0.1], 3),
        (6, [0.9, -0.9, 0.8, 0.7, -0.3, 0], 1.5),
        (30, [0.999, -0.999, 0.9], 2),
        (1e4, np.linspace(-0.5, 0.8, 12), 2.5),
    ],
)
def test_each_method_is_unbiased(dof, loadings, width):
    box, truth = lopsided_box(dof, loadings, width)
    random = np.random.default_rng(0)
    faces, pairs = UnionSampler(box, random), Plackett(box, random)
    for means in (
        faces.hits(2000),
        faces.reciprocal_counts(2000) * math.exp(faces.log_expected_count),
        pairs.scores(2000) * math.exp(pairs.log_unit),
    ):
        assert abs(means.mean() - truth) < 4 * means.std() / math.sqrt(means.size)


@pytest.mark.parametrize(
    ("dof", "loadings", "width"),
    [
        (30, [0.9, -0.9, 0.8, 0.7, -0.3, 0], 1.5),
        (30, np.zeros(4), 1.2),
        (400, np.linspace(-0.3, 0.3, 20), 2),
    ],
)
def test_genz_is_unbiased_and_its_spread_is_its_error(dof, loadings, width):
    box, truth = lopsided_box(dof, loadings, width)
    assert Genz.suits(box)
    z = []
    for seed in range(150):
        genz = Genz(box, np.random.default_rng(seed))
        means = genz.scores(64) * math.exp(genz.log_unit)
        z.append((means.mean() - truth) / (means.std(ddof=1) / 8))
    assert 0.8 < np.std(z) < 1.2
    assert abs(np.mean(z)) < 0.3


def test_controls_that_repeat_each_other_add_no_bias():
    posterior, eps, log_truth = one_factor_case(10_000, 2, 0.5, FixedG(8), 0.56)
    for seed in range(20):
        found = posterior.prob_outside(1, eps, rng=seed, rtol=1e-4)
        assert abs(found.log_value - log_truth) < 4 * found.relative_error


def test_five_digits_for_a_box_that_is_usually_left():
    posterior, eps, log_truth = one_factor_case(400, 50, 0.02, FixedG(400), 2.0)
    found = posterior.prob_outside(1, eps, rng=0, rtol=1e-5)
    assert found.value > 0.8
    assert abs(found.log_value - log_truth) < 4 * found.relative_error <= 4e-5


def test_hundreds_of_correlated_slopes():
    posterior, eps, log_truth = one_factor_case(400, 300, 0.5, FixedG(1e4), 3.5)
    found = posterior.prob_outside(1, eps, rng=0, rtol=0.01)
    assert abs(found.log_value - log_truth) < 4 * found.relative_error


def test_an_unseen_overlap_is_allowed_for():
    posterior, eps, log_truth = one_factor_case(400, 2, 0, FixedG(1e6), 4.5)
    for seed in range(20):
        found = posterior.prob_outside(1, eps, rng=seed)
        assert abs(found.log_value - log_truth) < 3 * found.relative_error


@pytest.mark.parametrize("prior", PRIORS)
def test_a_general_design_against_plain_draws(prior):
    X, y = random_regression(14, 4, seed=3)
    X[:, 1] += 20 * X[:, 0]
    posterior = gprior.fit(X, y, prior, prior_mean=[1, 0, -1, 2])
    center = posterior.coef + np.array([1, -1, 0, 0]) * posterior.coef_sd
    errors = np.abs(posterior.sample(200_000, rng=1).coef - center).max(axis=1)
    for share in (0.9, 0.1):
        found = posterior.prob_outside(center, np.quantile(errors, 1 - share), rng=0)
        assert abs(found.value - share) < 4 * math.hypot(found.error, 0.3 / 447)


@pytest.mark.parametrize("prior", [HyperG(), ZellnerSiow()])
@pytest.mark.parametrize("eps", [3, 10, 25])
def test_an_event_that_needs_a_remote_g(prior, eps):
    # One slope of 30 among nulls. It can miss by 25 only by being shrunk to nothing.
    n, p = 402, 2
    X, y = np.eye(n, p), np.append([30, 0], np.ones(n - p))
    t = np.arange(-20, 30, 0.02)
    law = ExactG(n, p, 900, n - p, prior, intercept=False)
    log_g, s = np.array([law.log_joint(x) for x in t], float), 1 / (1 + np.exp(-t))
    scale = np.sqrt(s * (n - p + 900 * (1 - s)) / n)
    gaps = np.array([eps + 30 * (1 - s), eps - 30 * (1 - s), eps + 0 * s, eps + 0 * s])
    union = logsumexp(log_g + logsumexp(log_tail(n, gaps / scale), axis=0))
    found = gprior.fit(X, y, prior, intercept=False).prob_outside([30, 0], eps, rng=0)
    assert found.log_value == pytest.approx(union - logsumexp(log_g), abs=0.01)


def test_a_probability_below_the_smallest_double():
    posterior = gprior.fit(*random_regression(5000, 1, seed=0), FixedG(100))
    found = posterior.prob_outside(posterior.coef, 200 * posterior.coef_sd[0], rng=0)
    x = 200 * math.sqrt(4999 / 4997)
    exact = mp.betainc(4999 / 2, 0.5, 0, 4999 / (4999 + mp.mpf(x) ** 2), True)
    assert found.log_value == pytest.approx(float(mp.log(exact)), abs=1e-8)
    assert repr(found).startswith("Probability(exp(-5")


def test_a_barely_proper_posterior_keeps_all_its_mass():
    posterior = gprior.fit(BASE_X[:, 0], BASE_Y, HyperG(1.001))
    high = posterior.interval(0.8).high[0]
    assert float(posterior.prob_outside(-1e3, 1e3 + high, rng=0)) == pytest.approx(0.1)


def test_a_point_mass_is_inside_or_outside():
    posterior = gprior.fit([1, 2, 3, 4], [1, -1, -1, 1], EmpiricalBayes())
    assert posterior.prob_outside(1, 0.5) == gprior.Probability(0, 0)
    assert repr(posterior.prob_outside(1, 2)) == "Probability(0 ± 0)"


@given(regressions(), st.sampled_from(PRIORS), st.floats(-8, 8), st.floats(0.01, 3))
def test_a_wider_box_is_left_less_often(data, prior, log_eps, gap):
    posterior = gprior.fit(*data, prior)
    narrow, wide = (
        posterior.prob_outside(posterior.ols, math.exp(x), rng=0, rtol=0.02)
        for x in (log_eps, log_eps + gap)
    )
    assert 0 <= wide.value <= 1
    slack = 5 * math.hypot(narrow.relative_error, wide.relative_error)
    assert wide.log_value <= narrow.log_value + slack


@pytest.mark.parametrize("dof", [0.5, 3, 400, 1e5])
def test_log_tail(dof):
    for x in (0.5, 29.0, 31.0, 1e3, 1e100):
        area = mp.betainc(dof / 2, 0.5, 0, dof / (dof + mp.mpf(x) ** 2), True)
        assert log_tail(dof, np.array([x])) == pytest.approx(
            float(mp.log(area / 2)), 1e-11
        )


@pytest.mark.parametrize("dof", [0.5, 5, 1e4])
@pytest.mark.parametrize("bound", [-1, 0.5, 1, 50])
def test_draws_beyond_a_bound(dof, bound):
    bounds = np.full(20_000, float(bound))
    draws = draw_beyond(dof, bounds, np.random.default_rng(0))
    levels = np.exp(log_tail(dof, draws) - log_tail(dof, bounds))
    assert stats.kstest(levels, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"center": [0, 0, 0]}, "center must be one number or 2"),
        ({"center": math.nan}, "center is NaN"),
        ({"eps": 0}, "eps must be positive"),
        ({"eps": 1e308}, "eps is past the limit"),
        ({"rtol": 0}, "rtol is 0"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        gprior.fit(BASE_X, BASE_Y).prob_outside(**{"center": 0, "eps": 1} | change)


def test_an_accuracy_out_of_reach_is_refused():
    posterior, eps, _ = one_factor_case(40, 10, 0.9, FixedG(8), 2)
    with pytest.raises(ValueError, match=r"rtol = 1e-06 needs .* draws"):
        posterior.prob_outside(1, eps, rng=0, rtol=1e-6)
