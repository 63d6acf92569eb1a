import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from posterior_consistency import weak

BOTH = [weak.levy, weak.levy_prokhorov]


def step_cdf(atoms, masses):
    return lambda x: (x[:, None] >= atoms) @ masses


def least_delta(violation):
    low, high = 0.0, 1.0
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if violation(middle) > middle else (low, middle)
    return high


def brute_prokhorov(a, p, b, q):
    """The definition: every subset of the atoms, in both directions."""

    def one_way(a, p, b, q, delta):
        subsets = np.array(list(itertools.product([0, 1], repeat=len(a))))
        reached = subsets @ (np.abs(a[:, None] - b) < delta) > 0
        return np.max(subsets @ p - reached @ q)

    return least_delta(lambda d: max(one_way(a, p, b, q, d), one_way(b, q, a, p, d)))


def brute_levy(a, p, b, q):
    F, G = step_cdf(a, p), step_cdf(b, q)
    return least_delta(lambda d: max(*(F(a) - G(a + d)), *(G(b) - F(b + d))))


@st.composite
def discrete_laws(draw):
    atoms = draw(st.lists(st.integers(-60, 60), min_size=1, max_size=6, unique=True))
    weights = np.array([draw(st.integers(1, 9)) for _ in atoms])
    return np.array(atoms) / 97, weights / weights.sum()


@settings(max_examples=40, deadline=None)
@given(discrete_laws(), discrete_laws())
def test_discrete_laws_match_brute_force(first, second):
    for distance, brute in zip(BOTH, [brute_levy, brute_prokhorov], strict=True):
        bounds = distance(step_cdf(*first), step_cdf(*second))
        exact = brute(*first, *second)
        assert bounds.lower == pytest.approx(exact, abs=1e-9)
        assert bounds.upper == pytest.approx(exact, abs=1e-9)


@settings(max_examples=25, deadline=None)
@given(discrete_laws(), discrete_laws())
def test_coarse_cells_still_bracket(first, second):
    F, G = step_cdf(*first), step_cdf(*second)
    for distance, brute in zip(BOTH, [brute_levy, brute_prokhorov], strict=True):
        bounds = distance(F, G, (-1, 1), cells=16)
        assert bounds.lower - 1e-10 <= brute(*first, *second) <= bounds.upper + 1e-10


@pytest.mark.parametrize("distance", BOTH)
@pytest.mark.parametrize("law", [stats.norm, stats.cauchy, stats.laplace])
@pytest.mark.parametrize(
    "centre, shift, scale", [(0, 1, 1), (1e6, 0.1, 1), (0, 1e-3, 1e-4)]
)
def test_shift_of_a_symmetric_law(distance, law, centre, shift, scale):
    # The worst set is the half-line that ends midway between the two laws.
    exact = optimize.brentq(
        lambda d: 2 * law.cdf((shift - d) / (2 * scale)) - 1 - d, 0, 1, xtol=1e-15
    )
    bounds = distance(law(centre, scale).cdf, law(centre + shift, scale).cdf)
    assert bounds.lower <= exact <= bounds.upper
    assert bounds.lower == pytest.approx(exact, rel=1e-4)
    assert bounds.upper - bounds.lower < 0.025


@pytest.mark.parametrize("distance", BOTH)
@pytest.mark.parametrize("centre", [1e9, 1e13, 1e15])
def test_bounds_hold_where_floats_are_coarse(distance, centre):
    exact = optimize.brentq(lambda d: 2 * stats.norm.cdf((1 - d) / 2) - 1 - d, 0, 1)
    bounds = distance(stats.norm(centre).cdf, stats.norm(centre + 1).cdf)
    assert bounds.lower <= exact <= bounds.upper


@pytest.mark.parametrize("distance", BOTH)
def test_the_upper_bound_allows_for_mass_past_the_last_cell(distance):
    F = step_cdf(np.array([0, 1e30]), np.array([1 - 1e-7, 1e-7]))
    assert distance(F, step_cdf(np.zeros(1), np.ones(1))).upper >= 1e-7


@pytest.mark.parametrize("k", [1, 5, 40])
def test_many_intervals_beat_a_half_line(k):
    # Density 2 on k teeth, each centred in a cell of width 1/k, against the uniform
    # law. The gaps give 1/2 - 4 k delta and the teeth 1/2 - 2 k delta, which decides.
    def comb(x):
        whole, part = np.divmod(k * x, 1)
        return (whole + np.clip(2 * part - 0.5, 0, 1)) / k

    for F, G in [(comb, lambda x: x), (lambda x: x, comb)]:
        for distance, exact in zip(BOTH, [1 / (8 * k), 1 / (4 * k + 2)], strict=True):
            bounds = distance(F, G, (0, 1))
            assert bounds.lower <= exact <= bounds.upper < bounds.lower + 5e-4


@pytest.mark.parametrize("j", [1, 7, 50])
def test_smooth_waves(j):
    def wave(x):
        return x - np.sin(2 * np.pi * j * x) / (2 * np.pi * j)

    # Widened by delta, the j crests keep an excess of 1/pi - 2 j delta.
    bounds = weak.levy_prokhorov(wave, lambda x: x, (0, 1))
    assert bounds.lower <= 1 / (np.pi * (2 * j + 1)) <= bounds.upper
    assert bounds.upper < bounds.lower + 5e-4


@pytest.mark.parametrize("distance", BOTH)
def test_atoms_at_the_ends_of_the_support(distance):
    F = step_cdf(np.array([0.0]), np.array([1.0]))
    G = step_cdf(np.array([0.3]), np.array([1.0]))
    for pair in [(F, G), (G, F)]:
        bounds = distance(*pair, (0, 0.3))
        assert (bounds.lower, bounds.upper) == pytest.approx((0.3, 0.3), abs=1e-9)


@pytest.mark.parametrize("distance", BOTH)
def test_equal_and_distant_laws(distance):
    assert distance(stats.norm.cdf, stats.norm.cdf).lower == 0
    far = distance(stats.norm.cdf, stats.norm(100).cdf)
    assert (far.lower, far.upper) == pytest.approx((1, 1), abs=1e-9)


@pytest.mark.parametrize("distance", BOTH)
@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"F": 0.5}, TypeError, "F must be a function"),
        ({"F": stats.poisson}, TypeError, "F needs its parameters"),
        ({"F": stats.poisson(-1)}, ValueError, "F has invalid parameters"),
        ({"F": stats.zipf(1.1)}, ValueError, "F has too many atoms"),
        ({"F": lambda x: np.mean(x > 0)}, ValueError, "np.vectorize"),
        ({"F": stats.norm.pdf}, ValueError, "F decreases"),
        ({"G": lambda x: x * np.nan}, ValueError, r"G\(x\).* is NaN"),
        ({"G": lambda x: x[:1]}, TypeError, "G must return one value for each"),
        ({"G": math.erf}, TypeError, "G must map an array"),
        ({"G": lambda x: 0.5}, ValueError, "G runs from 0.5 to 0.5"),
        ({"support": (0, 1)}, ValueError, "F runs from 0 to 0.84"),
        ({"support": (1, 0)}, ValueError, "support must be"),
        ({"cells": 1e9}, ValueError, "cells .* past the limit"),
    ],
)
def test_bad_input(distance, change, error, message):
    with pytest.raises(error, match=message):
        distance(**{"F": stats.norm.cdf, "G": stats.norm.cdf} | change)


@pytest.mark.parametrize("distance", BOTH)
def test_continuous_distributions_of_each_style(distance):
    exact = optimize.brentq(lambda d: 2 * stats.norm.cdf((1 - d) / 2) - 1 - d, 0, 1)
    for F in stats.norm(), stats.Normal(), stats.Mixture([stats.Normal()] * 2):
        bounds = distance(F, stats.norm(1))
        assert bounds.lower <= exact <= bounds.upper < bounds.lower + 1e-3


@pytest.mark.parametrize(
    "law",
    [
        stats.hypergeom(20, 7, 4),  # its cdf is NaN between atoms
        stats.make_distribution(stats.binom)(n=4, p=0.3),
        stats.rv_discrete(values=([0, 1, 4], [0.2, 0.5, 0.3])),
    ],
)
def test_discrete_distributions_match_brute_force(law):
    k, other = np.arange(5.0), stats.binom(4, 0.4)
    for distance, brute in zip(BOTH, [brute_levy, brute_prokhorov], strict=True):
        exact = brute(k, law.pmf(k), k + 0.125, other.pmf(k))
        bounds = distance(law, stats.binom(4, 0.4, loc=0.125))
        assert (bounds.lower, bounds.upper) == pytest.approx((exact, exact), abs=1e-9)


def test_the_bounds_allow_for_atoms_left_off_the_list():
    bounds = weak.levy_prokhorov(stats.zipf(2), stats.randint(1, 2))
    assert bounds.lower <= 1 - 6 / np.pi**2 <= bounds.upper < bounds.lower + 1e-5
