import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, roots_jacobi

from posterior_consistency import cosine
from posterior_consistency.cosine._integrate import branch_and_bound
from tests.cosine.oracles import REFERENCE, BruteForce, LogTail, direct_log_likelihood

INF, HALF_CAUCHY = np.inf, stats.halfcauchy()


def assert_agree(post, truth, rtol=1e-9):
    assert post.log_evidence == pytest.approx(truth.log_evidence, rel=0, abs=rtol)
    assert_allclose(post.mean(), truth.mean, rtol=rtol)


@pytest.mark.parametrize("case", REFERENCE["samples"], ids=lambda c: c["theta_star"])
def test_reference_values(case):
    truth = case["theta_star"]
    for family, scale, *expected in case["posteriors"]:
        post = cosine.posterior(case["x"], getattr(stats, family)(scale=scale))
        outside = post.mass(-INF, truth - 0.5) + post.mass(truth + 0.5, INF)
        assert_allclose([post.log_evidence, post.mean(), outside], expected, 1e-10)


@settings(max_examples=20)
@given(st.floats(0, 50), st.integers(1, 150), st.integers(0, 49), st.integers(0, 99))
def test_against_brute_force(theta, n, cut, seed):
    x, prior = cosine.sample(theta, n, rng=seed), stats.truncexpon(5, scale=10)
    post = cosine.posterior(x, prior)
    truth = BruteForce(x, prior, np.arange(401) / 8)
    assert_agree(post, truth)
    for span in (cut, cut + 0.125), (cut, INF), (0, cut + 1):
        assert post.log_mass(*span) == pytest.approx(truth.log_mass(*span), abs=1e-9)


def graded(point, low, high):
    steps = 2.0 ** -np.arange(0, 200, 1.0)
    return np.clip(np.concatenate([point - steps, point + steps]), low, high)


HISTOGRAM = [1, 0, 3, 2], [0, 1.1, 2.3, 3.0001, 9]
SPIKE = [stats.Uniform(a=0, b=10), stats.Uniform(a=2.7, b=2.70001)]


@pytest.mark.parametrize(
    ("prior", "low", "high", "edges"),
    [
        (stats.uniform(2.9, 0.35), 2.9, 3.25, []),
        (stats.expon(2.95, 0.5), 2.95, 60, []),
        (stats.gamma(0.3), 0, 80, graded(0, 0, 80)),
        (stats.lognorm(0.5), 0, 200, graded(0, 0, 200)),
        (stats.triang(0.31, 0, 10), 0, 10, [3.1]),
        (stats.rv_histogram(HISTOGRAM, density=False), 0, 9, HISTOGRAM[1]),
        (stats.Mixture(SPIKE, weights=[0.9, 0.1]), 0, 10, [2.7, 2.70001]),
        (stats.norm(3.3, 1e-6), 3.3 - 1e-5, 3.3 + 1e-5, []),
        (stats.expon(scale=1e-20), 0, 1e-18, []),
        (stats.norm(1e6, 1), 1e6 - 15, 1e6 + 15, []),
    ],
    ids=[
        "bounded",
        "shifted",
        "pole",
        "flat",
        "kink",
        "jumps",
        "spike",
        "narrow",
        "tiny",
        "distant",
    ],
)
def test_awkward_priors(prior, low, high, edges):
    x = cosine.sample(3, 30, rng=0)
    with np.errstate(divide="ignore"):
        truth = BruteForce(x, prior, np.append(np.linspace(low, high, 600), edges))
    assert_agree(cosine.posterior(x, prior), truth, rtol=1e-8)


def test_poles_away_from_zero():
    # Gauss-Jacobi nodes carry the poles of a beta prior in their weights.
    x, (roots, weights) = cosine.sample(3, 20, rng=0), roots_jacobi(60, -0.5, -0.8)
    logs = direct_log_likelihood(x, 3 + roots) + np.log(weights / weights.sum())
    post = cosine.posterior(x, stats.beta(0.2, 0.5, loc=2, scale=2))
    assert post.log_evidence == pytest.approx(logsumexp(logs), rel=0, abs=1e-8)


def test_a_prior_given_by_its_density_alone():
    class Decay(stats.rv_continuous):
        def _pdf(self, t):
            return np.exp(-t)

    x = cosine.sample(3, 20, rng=0)
    truth = BruteForce(x, stats.expon(), np.linspace(0, 60, 300))
    assert_agree(cosine.posterior(x, Decay(a=0)), truth)


def test_a_hundred_thousand_observations():
    x, prior = cosine.sample(20, 100_000, rng=0), stats.halfcauchy()
    post = cosine.posterior(x, prior)
    truth = BruteForce(x, prior, np.linspace(19.95, 20.05, 17))
    assert post.log_evidence == pytest.approx(truth.log_evidence, rel=0, abs=1e-8)


@pytest.mark.parametrize(
    ("theta", "n", "prior"),
    [
        (5000, 2000, stats.expon(scale=10)),
        (1000, 4000, stats.gamma(3)),  # its sf underflows before the truth
        (50_000, 2000, stats.expon(scale=100)),
        (10_000, 200, stats.halfcauchy()),
        (50_000, 200, stats.halfcauchy(scale=100)),
        (300_000, 300, stats.uniform(0, 1e9)),
        (
            10_000,
            2000,
            stats.truncnorm(-30, 30, 30_000, 1000),
        ),  # below the prior's bulk
        # Past the first range, where the data look uniform and theta = 0 fits them.
        (30_000, 200, stats.halfcauchy()),
        (200_001, 1000, stats.lognorm(2)),
        (1_200_000, 190, stats.lomax(0.3)),
        # The end of the first range cuts through the peak.
        (16_384, 3000, stats.halfcauchy()),
        (16_385, 3000, stats.halfcauchy()),
    ],
)
def test_a_truth_far_in_the_tail_is_found(theta, n, prior):
    x = cosine.sample(theta, n, rng=0)
    truth = BruteForce(x, prior, np.linspace(theta - 3, theta + 3, 120))
    post = cosine.posterior(x, prior)
    assert post.log_evidence == pytest.approx(truth.log_evidence, rel=0, abs=1e-8)


@pytest.mark.parametrize(("n", "decimals"), [(100, 20), (1000, 5)])
def test_a_far_peak_is_weighed_against_the_uniform_fit(n, decimals):
    x, prior = cosine.sample(30_000, n, rng=1).round(decimals), stats.halfcauchy()
    post = cosine.posterior(x, prior)
    spans = np.linspace(0, 4, 50), np.linspace(29_996, 30_004, 100)
    near, far = (BruteForce(x, prior, s, post.resolution).log_evidence for s in spans)
    odds = post.log_mass(29_996, 30_004) - post.log_mass(0, 4)
    assert odds == pytest.approx(far - near, abs=1e-8)
    assert post.quantile(0.5) == pytest.approx(30_000, abs=1)


def test_a_far_wave_that_rounding_has_damped_is_found():
    x = cosine.sample(45_000, 1200, rng=0).round(4)
    assert cosine.posterior(x, stats.halfcauchy()).mass(44_998, 45_002) > 0.99


@pytest.mark.parametrize(
    ("theta", "n", "prior"),
    [
        (2e7, 300, stats.uniform(0, 3e7)),
        (2e7, 100, stats.norm(2e7, 3e5)),
        (5e8, 1000, stats.loguniform(1, 1e9)),
        # These two samples cannot be told apart within the range.
        (0, 1000, stats.halfcauchy()),
        (2e7, 1000, stats.halfcauchy()),
        (3, 4, stats.halfcauchy()),
        (3, 2000, stats.pareto(1, scale=50)),
        (0, 5000, LogTail(a=0)(0.25)),
    ],
)
def test_a_tail_that_could_matter_is_refused_before_a_long_search(
    theta, n, prior, monkeypatch
):
    steps, by_fourier = [], branch_and_bound.by_fourier
    monkeypatch.setattr(
        branch_and_bound, "by_fourier", lambda *a: steps.append(a[2]) or by_fourier(*a)
    )
    with pytest.raises(ValueError, match=r"prior's tail .* upper="):
        cosine.posterior(cosine.sample(theta, n, rng=0), prior)
    assert sum(steps) * branch_and_bound.FOURIER_STEP < 20_000


@pytest.mark.parametrize(("theta", "prior"), [(0, stats.lomax(3)), (20, HALF_CAUCHY)])
def test_a_mass_that_the_tail_could_outweigh_is_refused(theta, prior):
    x = cosine.sample(theta, 1000, rng=0)
    post, truth = cosine.posterior(x, prior), BruteForce(x, prior, np.arange(801) / 32)
    assert post.log_evidence == pytest.approx(truth.log_evidence, rel=0, abs=1e-8)
    assert_allclose(post.mass(theta + 0.25, INF), 1 - post.mass(0, theta + 0.25), 1e-6)
    assert post.log_mass(23, 25) == pytest.approx(truth.log_mass(23, 25), abs=1e-8)
    for low in 23, 1e5, 1e12:
        with pytest.raises(ValueError, match=r"this mass may depend .* upper="):
            post.log_mass(low, INF)


@pytest.mark.parametrize(("theta", "n"), [(20, 30), (3, 50)])
def test_the_stated_accuracy_holds_on_barely_clear_data(theta, n):
    x = cosine.sample(theta, n, rng=0)
    post = cosine.posterior(x, HALF_CAUCHY)
    truth = BruteForce(x, HALF_CAUCHY, np.arange(0, 2 * post.upper, 2))
    assert 0 < post.mass_outside <= 1e-6
    assert post.log_evidence == pytest.approx(truth.log_evidence, rel=0, abs=1e-6)


def test_a_mean_or_a_quantile_that_rests_on_the_tail_is_refused():
    post = cosine.posterior([], stats.lomax(1.88))
    assert_allclose(post.mass_outside, stats.lomax(1.88).sf(post.upper), rtol=1e-7)
    assert_allclose(post.quantile(0.999), stats.lomax(1.88).ppf(0.999), rtol=1e-4)
    with pytest.raises(ValueError, match=r"the mean may depend .* upper="):
        post.mean()
    with pytest.raises(ValueError, match=r"quantile .* upper="):
        post.quantile(1 - 1e-9)


@pytest.mark.parametrize(
    ("theta", "n", "prior"),
    [(0, 1000, HALF_CAUCHY), (3, 4, LogTail(a=0)(0.5)), (3, 30, stats.norm(2e7, 3e5))],
)
def test_upper_conditions_on_the_range(theta, n, prior):
    x = cosine.sample(theta, n, rng=0)
    post = cosine.posterior(x, prior, upper=12)
    truth = BruteForce(x, prior, np.linspace(0, 12, 1201))
    assert_agree(post, truth)
    assert post.log_mass(3, INF) == pytest.approx(truth.log_mass(3, 12), abs=1e-8)
    assert post.mass(12, INF) == post.density(12.5) == post.mass_outside == 0
    assert post.quantile(1) == 12
    assert "by conditioning" in repr(post)


@pytest.mark.parametrize(
    ("theta", "n", "weight", "spike"),
    [
        (333.3, 100, 3e-11, stats.Normal(mu=333.3, sigma=0.1)),
        (333.3, 500, 1e-40, stats.Normal(mu=333.3, sigma=1e-5)),
        (333.3, 500, 1e-40, stats.Uniform(a=333.3, b=333.3001)),
        (5e5, 150, 3e-11, stats.Normal(mu=5e5, sigma=0.001)),
    ],
)
def test_a_light_spike_of_a_mixture_is_found(theta, n, weight, spike):
    x = cosine.sample(theta, n, rng=0)
    prior = stats.Mixture(
        [stats.Uniform(a=0, b=50), spike], weights=[1 - weight, weight]
    )
    around = np.linspace(spike.icdf(1e-30), spike.iccdf(1e-30), 60)
    truth = BruteForce(x, prior, np.append(np.linspace(0, 50, 400), around))
    assert truth.mean == pytest.approx(theta, abs=1)
    assert_agree(cosine.posterior(x, prior), truth, rtol=1e-8)


def test_a_wave_at_a_spike_past_the_limit_is_refused():
    parts = [stats.Uniform(a=0, b=50), stats.Normal(mu=2e7, sigma=0.01)]
    prior = stats.Mixture(parts, weights=[1 - 3e-11, 3e-11])
    with pytest.raises(ValueError, match="upper="):
        cosine.posterior(cosine.sample(2e7, 150, rng=0), prior)


def test_a_light_spike_that_only_the_cdf_shows_is_found():
    class Spiked(stats.rv_continuous):
        def _pdf(self, t):
            return (1 - 3e-11) * np.exp(-t) + 3e-11 * stats.norm.pdf(t, 333.3, 0.001)

        def _cdf(self, t):
            return (3e-11 - 1) * np.expm1(-t) + 3e-11 * stats.norm.cdf(t, 333.3, 0.001)

    x, prior = cosine.sample(333.3, 300, rng=0), Spiked(a=0)
    truth = BruteForce(x, prior, np.linspace(333.29, 333.31, 40))
    assert_agree(cosine.posterior(x, prior), truth, rtol=1e-8)


@pytest.mark.parametrize(
    ("theta", "n", "counts", "edges"),
    [
        (20, 30, [1, 0, 5, 0, 1], [0, 5, 19, 19.001, 30, 40]),
        (20, 300, [1, 0, 1e-12, 0, 1], [0, 5, 20.1, 20.101, 30, 40]),
        # A flat density, but for mass moved from a narrow gap to a narrow spike.
        (20, 30, [19, 0, 1.299, 0.002, 19.699], [0, 19, 19.001, 20.3, 20.301, 40]),
        (20, 30, np.arange(3000) % 7, np.linspace(0, 30, 3001)),
    ],
    ids=["spike", "light", "cancelling", "many"],
)
def test_each_bin_of_a_histogram_gets_its_mass(theta, n, counts, edges):
    x = cosine.sample(theta, n, rng=0)
    prior = stats.rv_histogram((counts, edges), density=False)
    post = cosine.posterior(x, prior)
    truth = BruteForce(x, prior, np.append(edges, np.arange(0, edges[-1], 0.125)))
    assert_agree(post, truth)
    for span in (0, edges[3]), (edges[3], INF), edges[1:3], edges[2:4]:
        assert_allclose(post.mass(*span), np.exp(truth.log_mass(*span)), rtol=1e-9)


@pytest.mark.parametrize(("mu", "sigma"), [(20, 0.01), (20, 1e-5), (777, 0.01)])
def test_a_narrow_prior_whose_cdf_is_a_failing_quadrature(mu, sigma):
    x = cosine.sample(20, 30, rng=0)
    prior = stats.truncate(stats.Normal(mu=mu, sigma=sigma), lb=0)
    truth = BruteForce(x, stats.norm(mu, sigma), mu + sigma * np.arange(-12, 13))
    assert_agree(cosine.posterior(x, prior), truth, rtol=1e-8)


def test_a_spike_that_neither_density_nor_cdf_reveals_is_refused():
    class Hidden(stats.rv_continuous):
        def _pdf(self, t):
            return (1 - 1e-6) / 10 + 1e-6 * stats.norm.pdf(t, 3.3, 1e-7)

    with pytest.raises(ValueError, match="spike that its cdf does not show"):
        cosine.posterior([0.123456789], Hidden(a=0, b=10))


def test_a_long_range_that_nothing_fits_is_refused_early(monkeypatch):
    x, examined = cosine.sample(3, 10_000, rng=0), []
    bound = branch_and_bound.by_tangent

    def counted(data, panels):
        examined.append(len(panels))
        return bound(data, panels)

    monkeypatch.setattr(branch_and_bound, "by_tangent", counted)
    with pytest.raises(ValueError, match="no theta there fits x"):
        cosine.posterior(x, stats.uniform(100, 200_000))
    assert 0 < sum(examined) < 20_000  # the limit itself allows 400,000


def test_the_stated_bound_covers_the_mass_outside():
    x, prior = cosine.sample(3, 4, rng=0), stats.expon(scale=10)
    post = cosine.posterior(x, prior, upper=60)
    outside = BruteForce(x, prior, np.arange(600)).log_mass(60, INF)
    assert outside < post.log_outside_bound < 0
    assert (post.lower, post.upper) == (0, 60)
    assert post.prior_outside == pytest.approx(np.exp(-6), rel=1e-10)
    assert cosine.posterior(x, prior).log_outside_bound < np.log(1e-11)


@pytest.mark.parametrize(
    "prior", [stats.halfcauchy(), stats.pareto(1), stats.lomax(0.3), LogTail(a=0)(0.5)]
)
def test_a_prior_with_no_mean_gives_a_posterior_with_none(prior):
    post = cosine.posterior(cosine.sample(3, 3000, rng=0), prior)
    assert post.mean() == INF
    assert post.prior_outside == pytest.approx(1 - prior.cdf(post.upper), rel=1e-9)
    assert post.mass(0, INF) == pytest.approx(1, abs=1e-12)
    assert post.mass(2.5, 3.5) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounded_data_are_not_sent_to_an_alias(dtype):
    x, prior = cosine.sample(3, 200, rng=0).round(3), stats.expon(scale=100)
    post = cosine.posterior(x.astype(dtype), prior)
    assert post.resolution == 0.001
    assert post.mass(2, 4) > 0.999
    exact_formula = cosine.posterior(x, prior, resolution=0)
    assert exact_formula.mean() == pytest.approx(2000 * np.pi, abs=0.1)


@pytest.mark.parametrize(("theta", "step"), [(3, 0.1), (40, 0.01), (40, 1 / 16)])
def test_rounded_data_get_the_likelihood_of_their_intervals(theta, step):
    x = np.append(np.round(cosine.sample(theta, 20, rng=0) / step) * step, [0, 1])
    prior = stats.expon(scale=20)
    post = cosine.posterior(x, prior, resolution=step)
    assert_agree(post, BruteForce(x, prior, np.arange(2000) / 2, step))


def test_tiny_observations_are_not_taken_for_rounded_zeros():
    x = 1e-7 * cosine.sample(0, 20, rng=0)
    assert cosine.posterior(x, stats.expon()).resolution == 0


def test_rounding_that_is_not_decimal_is_named():
    x = np.round(cosine.sample(3, 200, rng=0) * 256) / 256
    with pytest.raises(ValueError, match=r"rounded to multiples of about 0\.00391"):
        cosine.posterior(x, stats.expon(scale=100))


@pytest.mark.parametrize("decimals", [None, 2])
def test_simulation_based_calibration(decimals):
    # With theta drawn from the prior, its posterior cdf is uniform.
    random, prior = np.random.default_rng(0), stats.gamma(1, scale=15)
    levels = []
    for theta in prior.rvs(250, random_state=random):
        x = cosine.sample(theta, random.integers(1, 60), rng=random)
        x, step = (x.round(decimals), 0.01) if decimals else (x, 0)
        post = cosine.posterior(x, prior, upper=250, resolution=step)
        levels.append(post.mass(0, theta))
    assert stats.kstest(levels, "uniform").pvalue > 0.001
    # A posterior that is too wide or too narrow shows in the spread first.
    assert np.var(levels) == pytest.approx(1 / 12, abs=3.3 / (180 * 250) ** 0.5)


def test_order_and_container_do_not_matter():
    x, prior = cosine.sample(3, 40, rng=0), stats.expon(scale=10)
    x.flags.writeable = False
    post = cosine.posterior(x, prior)
    assert cosine.posterior(list(x[::-1]), prior).log_evidence == post.log_evidence


class Twice(stats.rv_continuous):
    def _pdf(self, t):
        return 2 * np.exp(-t)

    def _cdf(self, t):
        return -2 * np.expm1(-t)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"x": [0.2, 1.2]}, ValueError, r"x\[1\] is 1.2, outside \[0, 1\]"),
        ({"x": [np.nan]}, ValueError, r"x\[0\] is NaN"),
        ({"x": np.zeros(10**6 + 1)}, ValueError, "size of x .* limit"),
        ({"prior": stats.norm(5)}, ValueError, "prior has mass .* below 0"),
        ({"prior": stats.poisson(3)}, TypeError, "prior must be a continuous"),
        ({"prior": stats.gamma}, TypeError, "prior .* parameters set"),
        ({"prior": 3}, TypeError, "prior must be a continuous"),
        ({"prior": stats.expon(scale=-1)}, ValueError, "prior has invalid"),
        ({"prior": stats.expon(scale=[1, 2])}, ValueError, "prior must be one"),
        ({"prior": Twice(a=0)}, ValueError, "prior .* integrate to 1"),
        ({"prior": stats.expon(1e12)}, ValueError, "prior .* limit"),
        ({"prior": stats.norm(1e12, 1e6)}, ValueError, "prior .* limit"),
        ({"upper": 0}, ValueError, "upper must be positive"),
        ({"upper": 1e9}, ValueError, "upper .* limit"),
        ({"upper": 1, "prior": stats.expon(2)}, ValueError, "upper must lie"),
        ({"resolution": -0.1}, ValueError, "resolution"),
    ],
)
def test_bad_input(change, error, message):
    with pytest.raises(error, match=message):
        cosine.posterior(**{"x": [0.123456789], "prior": stats.expon(), **change})
