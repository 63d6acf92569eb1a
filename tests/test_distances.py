import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import betaln, digamma, erf, gammaln

from posterior_consistency import cosine
from posterior_consistency.distances import hellinger, kl, l1

few = settings(max_examples=15)
shapes = st.floats(0.05, 30)


def distances(f, g, **options):
    return [metric(f, g, **options) for metric in (hellinger, l1, kl)]


@few
@given(st.floats(-1e3, 1e3), st.floats(-2, 6), st.floats(-3, 2))
def test_normals_at_any_place_and_scale(place, log_scale, log_shift):
    scale, d = 10**log_scale, 10**log_shift
    expected = (-2 * np.expm1(-(d**2) / 8)) ** 0.5, 2 * erf(d / 8**0.5), d**2 / 2
    found = distances(stats.norm(place, scale), stats.norm(place + d * scale, scale))
    assert_allclose(found, expected, rtol=1e-8)


@few
@given(shapes, shapes, shapes, shapes)
def test_betas_with_poles_at_both_ends(a, b, p, q):
    overlap = betaln((a + p) / 2, (b + q) / 2) - (betaln(a, b) + betaln(p, q)) / 2
    entropy = betaln(p, q) - betaln(a, b) + (a - p) * digamma(a) + (b - q) * digamma(b)
    entropy += (p - a + q - b) * digamma(a + b)
    h, variation, divergence = distances(stats.beta(a, b), stats.beta(p, q))
    expected = -2 * np.expm1(overlap), entropy
    assert_allclose([h**2, divergence], expected, rtol=1e-8, atol=1e-12)
    assert h**2 - 1e-9 <= variation <= 2 * h + 1e-9


@pytest.mark.parametrize(("a", "b"), [(2e-6, 2), (1e-7, 0.1), (1e-20, 3e-20)])
def test_gammas_with_nearly_all_their_mass_in_the_pole(a, b):
    overlap = gammaln((a + b) / 2) - (gammaln(a) + gammaln(b)) / 2
    entropy = (a - b) * digamma(a) - gammaln(a) + gammaln(b)
    f, g = stats.gamma(a), stats.gamma(b)
    expected = -2 * np.expm1(overlap), entropy
    assert_allclose([hellinger(f, g) ** 2, kl(f, g)], expected, rtol=1e-8)


@pytest.mark.parametrize("ratio", [1 + 2.0**-30, 1.5, 1e6])
def test_nested_uniforms(ratio):
    narrow, wide = stats.uniform(), stats.uniform(0, ratio)
    h = (-2 * np.expm1(-np.log(ratio) / 2)) ** 0.5
    expected = h, 2 * (ratio - 1) / ratio, np.log(ratio)
    assert_allclose(distances(narrow, wide), expected, rtol=1e-8)
    assert kl(wide, narrow) == np.inf


def test_heavy_tails_and_kinks():
    assert_allclose(kl(stats.cauchy(), stats.cauchy(3, 2)), np.log(18 / 8), 1e-9)
    assert_allclose(l1(stats.cauchy(), stats.cauchy(3)), 4 / np.pi * np.arctan(1.5))
    expected = (2 - 3 * np.exp(-0.5)) ** 0.5, 2 - 2 * np.exp(-0.5), np.exp(-1)
    assert_allclose(distances(stats.laplace(), stats.laplace(1)), expected, 1e-9)
    cross_entropy = (np.log(2 * np.pi) + 3) / 2
    expected = cross_entropy - stats.t(3).entropy()
    assert_allclose(kl(stats.t(3), stats.norm()), expected, 1e-9)


def test_a_finite_divergence_from_a_doubly_exponential_tail():
    expected = np.pi / 2 - stats.logistic(0, 0.5).entropy()  # E exp(-X) is pi / 2
    assert_allclose(kl(stats.logistic(0, 0.5), stats.gumbel_r()), expected, 1e-9)


def test_infinite_divergences():
    gapped = stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3]), density=True)
    assert kl(stats.cauchy(), stats.norm()) == np.inf
    assert kl(stats.expon(), stats.invgamma(2)) == np.inf
    assert kl(stats.uniform(0, 3), gapped) == np.inf
    assert_allclose(distances(stats.uniform(), stats.uniform(2)), [2**0.5, 2, np.inf])


def test_equal_densities_in_different_forms():
    assert_allclose(distances(stats.gamma(1), stats.expon()), 0, atol=1e-14)
    assert_allclose(distances(stats.Normal(), stats.norm()), 0, atol=1e-14)


def test_transformed_laws_and_poles_inside_a_mixture():
    normal = stats.Normal()
    assert_allclose(kl(stats.truncate(normal, lb=0), normal), np.log(2))
    assert_allclose(kl(stats.exp(normal), stats.lognorm(2)), np.log(2) - 3 / 8)
    parts = [stats.make_distribution(stats.gamma)(a=0.3) + 1, stats.Uniform(a=-1, b=0)]
    f, g = stats.Mixture(parts), stats.Mixture(parts, weights=[0.25, 0.75])
    assert_allclose(kl(f, g), np.log(4 / 3) / 2)
    assert kl(stats.uniform(-1, 3), f) == np.inf


def test_an_oscillating_density_agrees_with_the_cosine_model():
    class Waves(stats.rv_continuous):
        def _pdf(self, x):
            return cosine.density(x, 150)

        def _cdf(self, x):
            return cosine.cdf(x, 150)

    expected = cosine.hellinger(150, 0), cosine.l1(150, 0), cosine.kl(150, 0)
    assert_allclose(distances(Waves(a=0, b=1), stats.uniform()), expected, rtol=1e-8)


def test_points_reveal_a_spike():
    parts = [stats.Uniform(a=0, b=1), stats.Uniform(a=0.7, b=0.7 + 1e-6)]
    spiked = stats.Mixture(parts, weights=[0.999, 0.001])
    found = l1(spiked, stats.uniform(), points=[0.7, 0.7 + 1e-6])
    assert_allclose(found, 0.002 * (1 - 1e-6), rtol=1e-8)


def histogram(heights, edges):
    return stats.rv_histogram((heights, edges), density=True)


def test_a_spike_that_the_nodes_miss_is_not_ignored():
    parts = [stats.Uniform(a=0, b=1), stats.Uniform(a=0.7, b=0.7 + 1e-8)]
    found = l1(stats.Mixture(parts, weights=[0.999, 0.001]), stats.uniform())
    assert_allclose(found, 0.002 * (1 - 1e-8), rtol=1e-8)


@pytest.mark.parametrize(("mass", "sd"), [(5e-7, 1e-6), (1e-9, 1e-9)])
def test_a_faint_spike_in_a_mixture_or_a_class(mass, sd):
    parts = [stats.Normal(), stats.Normal(mu=0.3, sigma=sd)]
    mixture = stats.Mixture(parts, weights=[1 - mass, mass])

    class Opaque(stats.rv_continuous):
        def _pdf(self, x):
            return mixture.pdf(x)

        def _cdf(self, x):
            return mixture.cdf(x)

        def _ppf(self, q):  # no quantile gives the spike away
            return stats.norm.ppf(q)

    def gap(x):
        f = mp.npdf(x)
        return (mp.sqrt(f) - mp.sqrt(f + mass * (mp.npdf(x, 0.3, sd) - f))) ** 2

    with mp.workdps(25):
        cuts = [-9, *(0.3 + sd * k for k in range(-12, 13, 3)), 9]
        expected = float(mp.sqrt(mp.quad(gap, cuts)))
    for spiked in mixture, Opaque():
        assert_allclose(hellinger(stats.norm(), spiked), expected, rtol=1e-6)


def test_narrow_bins_that_leave_the_total_mass_alone():
    edges = np.array([0, 0.3, 0.3 + 1e-5, 0.7, 0.7 + 1e-5, 1])
    moved = histogram([1, 0, 1, 2, 1], edges)
    assert_allclose(kl(moved, stats.uniform()), 2e-5 * np.log(2), rtol=1e-7)
    assert kl(stats.uniform(), moved) == np.inf


def test_empty_bins_are_no_part_of_the_support():
    for heights in [0, 1, 0], [0, 0.7, 0.0]:
        f = histogram(heights, [0, 1, 2, 3])
        assert_allclose(kl(f, stats.uniform(1, 1)), 0, atol=1e-14)
    assert_allclose(kl(histogram([0, 1], [0, 1, 2]), stats.expon(1)), 0.5, rtol=1e-9)


def test_a_mass_too_small_for_floats_still_makes_kl_infinite():
    assert kl(stats.norm(100), stats.expon()) == np.inf
    assert kl(stats.moyal(100), stats.expon()) == np.inf
    assert kl(stats.poisson(2), stats.binom(1000, 0.002)) == np.inf


@pytest.mark.parametrize("excess", [1e-3, 0.05, 0.08, 0.3])
def test_tails_that_barely_converge(excess):
    t, b = stats.t(2 + excess), 1 + excess
    expected = (np.log(2 * np.pi) + (2 + excess) / excess) / 2 - t.entropy()
    assert_allclose(kl(t, stats.norm()), expected, rtol=1e-8)
    expected = b / excess + np.log(b) - 1 - 1 / b
    assert_allclose(kl(stats.pareto(b), stats.expon()), expected, rtol=1e-8)


@pytest.mark.parametrize("loc", [0, 1])
@pytest.mark.parametrize("a", [1.15, 2])
def test_a_finite_divergence_where_g_vanishes_faster_than_any_power(a, loc):
    expected = (a + 2) * digamma(a) - a - gammaln(a) + 1 / (a - 1)
    found = kl(stats.gamma(a, loc=loc), stats.invgamma(2, loc=loc))
    assert_allclose(found, expected, rtol=1e-8)


def test_a_tail_that_is_followed_past_the_smallest_float():
    f = stats.invgamma(4)  # its second moment is 1/6
    expected = (np.log(2 * np.pi) + 1 / 6) / 2 - f.entropy()
    assert_allclose(kl(f, stats.norm()), expected, rtol=1e-8)


def test_tails_that_barely_diverge():
    assert kl(stats.t(2), stats.norm()) == np.inf
    assert kl(stats.pareto(0.99), stats.expon()) == np.inf
    assert kl(stats.expon(1), stats.invgamma(2, loc=1)) == np.inf


@pytest.mark.parametrize(("a", "b"), [(2, 3), (1e-3, 40), (1e4, 1.01e4)])
@pytest.mark.parametrize("loc", [0, 0.1])
def test_poissons(a, b, loc):
    h, variation, divergence = distances(stats.poisson(a, loc), stats.poisson(b, loc))
    crossing = np.floor((b - a) / np.log(b / a))
    gap = stats.poisson.cdf(crossing, a) - stats.poisson.cdf(crossing, b)
    overlap = -((a**0.5 - b**0.5) ** 2) / 2
    expected = -2 * np.expm1(overlap), 2 * gap, b - a + a * np.log(a / b)
    assert_allclose([h**2, variation, divergence], expected, rtol=1e-8)


def test_discrete_laws_of_each_style():
    table = stats.rv_discrete(values=([0, 1, 2], [0.25, 0.5, 0.25]))
    newer = stats.make_distribution(stats.binom)(n=2, p=0.5)
    for f in table, table(), newer, stats.binom(2, 0.5):
        assert_allclose(kl(f, stats.randint(0, 3)), np.log(3 / 8**0.5))
        assert kl(f, stats.bernoulli(0.5)) == np.inf
    for g in stats.norm(), stats.poisson(2, loc=0.5):
        assert_allclose(distances(stats.poisson(2), g), [2**0.5, 2, np.inf])


def test_a_heavy_discrete_tail():
    expected = mp.log(mp.zeta(3) / mp.zeta(2)) - mp.zeta(2, derivative=1) / mp.zeta(2)
    assert_allclose(kl(stats.zipf(2), stats.zipf(3)), float(expected), rtol=1e-8)
    assert kl(stats.zipf(2), stats.geom(0.5)) == np.inf


@pytest.mark.parametrize(
    ("f", "g", "error", "message"),
    [
        (stats.poisson([1, 2]), stats.poisson(1), ValueError, "f must be one"),
        (stats.randint(1, 10**7), stats.geom(1e-7), ValueError, "too many atoms"),
        (stats.poisson(900), stats.skellam(1, 1), ValueError, "underflows"),
        (stats.truncpareto(1, 1e150), stats.expon(), ValueError, "no power law"),
        (stats.johnsonsu(2, 6), stats.gumbel_r(), ValueError, "may be infinite"),
        (stats.lognorm(0.15), stats.gompertz(1), ValueError, "may be infinite"),
        (stats.lognorm(0.1), stats.gompertz(1), ValueError, "may be infinite"),
        (stats.lognorm(0.01), stats.gompertz(1), ValueError, "may be infinite"),
        (stats.lognorm(12), stats.norm(), ValueError, "no power law"),
        (stats.norm(), np.exp, TypeError, "g must be a continuous"),
        (stats.norm(0, -1), stats.norm(), ValueError, "f has invalid parameters"),
        (stats.norm([0, 1]), stats.norm(), ValueError, "f must be one"),
        (stats.pareto(0.01), stats.norm(), ValueError, "f has mass past the limit"),
        (stats.t(3), stats.laplace(), ValueError, "g's log density underflows"),
        (stats.logistic(), stats.gumbel_r(), ValueError, "may be infinite"),
        (stats.logistic(0, 2), stats.gumbel_r(), ValueError, "may be infinite"),
        (stats.vonmises(1), stats.vonmises(2), ValueError, "f has a mass other"),
        (stats.expon(0, 1e-120), stats.expon(), ValueError, "f has a scale too small"),
    ],
)
def test_bad_input(f, g, error, message):
    with pytest.raises(error, match=message):
        kl(f, g)


def test_a_pole_that_rounding_blurs_is_refused():
    with pytest.raises(ValueError, match="too rough"):
        kl(stats.arcsine(8.66, 0.014), stats.uniform(8.66, 0.014))


@pytest.mark.parametrize("gap", [1e-4, 1e-6])
def test_a_narrow_gap_in_g_makes_kl_infinite(gap):
    g = stats.rv_histogram(([1, 0, 3], [0, 1, 1 + gap, 3]), density=False)
    assert kl(stats.uniform(0, 3), g) == np.inf


def test_supports_that_differ_by_rounding():
    assert kl(stats.uniform(0.1, 0.2), stats.uniform(0, 0.3)) == pytest.approx(
        np.log(1.5)
    )
    assert l1(stats.uniform(0, 0.3), stats.uniform(0, 0.1 + 0.2)) < 1e-12
