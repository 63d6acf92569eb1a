import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import ndtr

from posterior_consistency._core.laws import Distribution


@pytest.mark.parametrize("source", [stats.norm(), stats.Normal()])
def test_a_mass_keeps_its_digits_in_both_tails(source):
    mass = Distribution("f", source).mass(np.array([-21.0, 20]), np.array([-20.0, 21]))
    assert_allclose(mass, ndtr(-20) - ndtr(-21), rtol=1e-12)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_a_discrete_distribution_is_known_by_its_behaviour():
    poisson = stats.make_distribution(stats.poisson)
    for source in stats.Binomial(n=1, p=0.3), poisson(mu=1e4), stats.poisson(3):
        with pytest.raises(TypeError, match="continuous"):
            Distribution("f", source)
    arcsine = stats.make_distribution(stats.beta)(a=0.5, b=0.5)  # poles at 0 and 1
    for source in arcsine, arcsine / 10, stats.truncate(stats.Normal(), lb=0):
        assert Distribution("f", source).low == 0
