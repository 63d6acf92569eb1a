import json
import math
import tracemalloc
from dataclasses import FrozenInstanceError
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes

from posterior_consistency import gprior
from posterior_consistency.gprior import EmpiricalBayes, FixedG, HyperG, ZellnerSiow
from tests.gprior.oracles import (
    BASE_X,
    BASE_Y,
    PRIORS,
    ExactFit,
    random_regression,
    regressions,
)

HERE = Path(__file__).parent
FRAME = pd.DataFrame(BASE_X, columns=["x", "z"])


def hard_designs():
    # Longley's employment data, as in R's datasets package.
    longley = np.loadtxt(HERE / "longley.csv", delimiter=",", skiprows=1)
    X, y = random_regression(30, 3, seed=0)
    other = random_regression(30, 1, seed=1)[0][:, 0]
    x = np.linspace(-8.8, -3.1, 30)
    return {
        "longley": (longley[:, :6], longley[:, 6]),
        "quartic in the year": (longley[:, [5]] ** np.arange(1, 5), longley[:, 6]),
        "degree ten": (x[:, None] ** np.arange(1, 11), np.sin(x) + y / 1000),
        "twin columns": (np.column_stack([X, X[:, 0] + 1e-10 * other]), y),
        "cousin columns": (np.column_stack([X, X[:, 0] + 0.02 * other]), y),
        "sibling columns": (
            np.column_stack([X, X[:, 0] + 1e-4 * other]),
            np.cos(x**2),
        ),
        "near-exact fit": (X, X @ [1, 2, 3] + 1e-9 * y),
        "large offsets": (X + 1e12, y + 1e12),
        "mixed units": (X * [1e-30, 1, 1e30], y * 1e-20),
        "variance from a far tail of g": (X[:5, :1], X[:5, 0] + 1e-6 * y[:5]),
    }


def assert_exact(X, y, prior, **options):
    found, exact = gprior.fit(X, y, prior, **options), ExactFit(X, y, prior, **options)
    np.testing.assert_allclose(found.coef, exact.coef, rtol=1e-9)
    np.testing.assert_allclose(found.coef_sd, exact.coef_sd, rtol=1e-9)
    assert found.log_bayes_factor == pytest.approx(exact.log_bayes_factor, 1e-9, 1e-9)
    mean, sd = exact.moments(*exact.at(0 * X[0], noise=0))
    assert found.intercept == pytest.approx(mean, rel=1e-9, abs=1e-5 * sd)


@pytest.mark.parametrize("name", hard_designs())
def test_ill_conditioned_data_against_exact_arithmetic(name):
    assert_exact(*hard_designs()[name], HyperG())


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("intercept", [True, False])
def test_prior_mean_and_hyperparameters(prior, intercept):
    options = {"prior_mean": [0.3, -2], "a": 3, "b": 2, "intercept": intercept}
    assert_exact(BASE_X, BASE_Y, prior, **options)


def test_the_residual_of_a_fit_that_is_exact_to_ten_digits():
    X, y = random_regression(30, 3, seed=0)
    y = X @ [1, 2, 3] + 1e-10 * y
    exact = float(ExactFit(X, y, FixedG(1)).law.noise)
    assert gprior.fit(X, y).residual == pytest.approx(exact, rel=1e-11, abs=0)


@pytest.mark.parametrize("seed", range(12))
def test_any_spread_of_singular_values(seed):
    random = np.random.default_rng(seed)
    X, y = random_regression(20, 6, seed)
    rotation = np.linalg.qr(random.standard_normal((6, 6)))[0]
    X = (X * np.geomspace(1, 10 ** (-0.9 * seed), 6)) @ rotation
    assert_exact(X * 10 ** random.uniform(-8, 8, 6), y, HyperG(), prior_mean=seed % 2)


def test_near_dependence_that_no_pivot_shows():
    def design(p):
        return np.vstack([np.eye(p) - np.triu(np.ones((p, p)), 1), np.zeros((3, p))])

    y = np.arange(38.0)
    found = gprior.fit(design(35), y, intercept=False)
    assert found.residual == pytest.approx(y[35:] @ y[35:], rel=1e-12)
    with pytest.raises(ValueError, match="linearly dependent"):
        gprior.fit(design(60), np.arange(63), intercept=False)


def test_many_dependent_columns_match_the_design_that_they_came_from():
    # Whole numbers make the mixing exact, and it leaves the column space the same.
    random = np.random.default_rng(0)
    X, y = random.integers(-9, 9, (900, 600)), random.standard_normal(900)
    mixed = X[:, :1] * np.geomspace(30, 1e8, 600).round() + X * (np.arange(600) > 0)
    found, expected = gprior.fit(mixed, y), gprior.fit(X, y)
    assert found.residual == pytest.approx(expected.residual, rel=1e-11)
    np.testing.assert_allclose(found.coef_sd[1:], expected.coef_sd[1:], rtol=1e-9)
    np.testing.assert_allclose(found.coef[1:], expected.coef[1:], rtol=1e-9)


def test_a_prior_mean_on_an_ill_conditioned_design():
    X, y = hard_designs()["longley"]
    assert_exact(X, y, ZellnerSiow(), prior_mean=0.01, intercept=False)


@pytest.mark.parametrize(
    ("key", "prior"),
    [
        ("fixed_g_n", FixedG(442)),
        ("local_eb", EmpiricalBayes()),
        ("hyper_g_3", HyperG()),
        ("zellner_siow", ZellnerSiow()),
    ],
)
def test_diabetes_reference(key, prior):
    reference = json.loads((HERE / "diabetes.json").read_text())
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    found, expected = gprior.fit(X, y, prior), reference["priors"][key]
    assert list(found.names) == reference["names"]
    assert found.log_bayes_factor == pytest.approx(expected["log_bf"], rel=1e-10)
    for name in ("shrinkage", "coef", "coef_sd"):
        np.testing.assert_allclose(getattr(found, name), expected[name], rtol=1e-10)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (BASE_X, BASE_Y),
        (BASE_X, BASE_Y + 1e9),
        (BASE_X * [1e-5, 1], BASE_Y),
        (BASE_X.tolist(), BASE_Y.tolist()),
        (BASE_X.astype(np.int8), BASE_Y.astype(np.uint8)),
        (BASE_X.astype(np.float32), BASE_Y.astype(np.float32)),
        (np.asfortranarray(BASE_X), BASE_Y[:, None]),
        (FRAME.astype({"x": "Int64", "z": bool}), pd.Series(BASE_Y)),
        (FRAME, pd.DataFrame({"y": BASE_Y})),
    ],
)
def test_the_same_data_in_any_form(X, y):
    assert gprior.fit(X, y).log_bayes_factor == pytest.approx(2.0920065, abs=1e-7)
    found = gprior.fit(X, y, ZellnerSiow())
    assert found.log_bayes_factor == pytest.approx(2.4505150, abs=1e-7)
    assert found.names == (("x", "z") if hasattr(X, "columns") else ("x0", "x1"))


def test_one_column_that_explains_nothing():
    x, y = pd.Series(BASE_X[:, 0], name="dose"), [1, -1, -1, 1, 1, -1, -1, 1]
    found = gprior.fit(x, y)
    assert found.names == ("dose",)
    assert (found.log_bayes_factor, found.shrinkage) == pytest.approx(
        (-math.log(2), 0.5)
    )
    assert gprior.fit(x, y, ZellnerSiow()).log_bayes_factor == pytest.approx(
        -1.364941265
    )
    flat = gprior.fit(x, y, EmpiricalBayes())
    assert flat.coef == flat.coef_sd == flat.interval().high == 0


def test_a_boolean_array():
    as_float = gprior.fit(BASE_X[:, 1], BASE_Y)
    assert gprior.fit(BASE_X[:, 1] > 0, BASE_Y).coef == as_float.coef


def test_the_intercept_is_the_ordinary_one():
    found = gprior.fit(BASE_X, BASE_Y, FixedG(8))
    assert found.intercept == pytest.approx(0.1092704, abs=1e-7)


@given(regressions(), st.sampled_from(PRIORS), st.floats(-30, 30), st.floats(-99, 99))
def test_row_order_shifts_and_units_change_nothing(data, prior, power, shift):
    X, y = data
    X.setflags(write=False)
    y.setflags(write=False)
    units = 10.0 ** (power * np.linspace(-1, 1, X.shape[1]))
    one = gprior.fit(X, y, prior)
    other = gprior.fit((X[::-1] + shift) * units, -3 * y[::-1] + shift, prior)
    assert other.log_bayes_factor == pytest.approx(one.log_bayes_factor, 1e-8, 1e-8)
    np.testing.assert_allclose(other.coef * units, -3 * one.coef, rtol=1e-8)
    np.testing.assert_allclose(other.coef_sd * units, 3 * one.coef_sd, rtol=1e-8)


def test_an_exact_fit_is_proper_with_fixed_g_or_positive_b():
    y = BASE_X @ [2.0, 1]
    assert_exact(BASE_X, y, FixedG(8))
    assert_exact(BASE_X, y, HyperG(), b=1)


def test_results_are_frozen_and_do_not_share_memory_with_the_input():
    prior_mean = np.zeros(2)
    found = gprior.fit(BASE_X, BASE_Y, prior_mean=prior_mean)
    prior_mean[0] = 1
    assert found.prior_mean[0] == 0
    with pytest.raises(FrozenInstanceError):
        found.n = 3
    with pytest.raises(ValueError, match="read-only"):
        found.coef[0] = 3


@pytest.mark.parametrize("gap", [1, 1e-6], ids=["well", "ill conditioned"])
def test_working_memory_is_within_four_times_x(gap):
    X, y = random_regression(1600, 800, seed=0)
    X[:, 0] = X[:, 1] + gap * X[:, 0]
    tracemalloc.start()
    assert np.isfinite(gprior.fit(X, y).coef_sd).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (FRAME.assign(w=FRAME.x + FRAME.z), BASE_Y, "'x', 'z', 'w' are linearly dep"),
        (FRAME.assign(w=1 - FRAME.z), BASE_Y, "columns 'z', 'w' are linearly dep"),
        (FRAME.assign(w=FRAME.x / 3 + 1e9), BASE_Y, "columns 'x', 'w' are linearly"),
        (FRAME.assign(w=5), BASE_Y, "'w' is constant"),
        (FRAME.assign(w=[0.3, 0.1 + 0.2] * 4), BASE_Y, "'w' is constant"),
        (FRAME.assign(w=1), BASE_Y, "the intercept is already there"),
        (FRAME.assign(w=0), BASE_Y, "'w' is all zeros"),
        (BASE_X[:3], BASE_Y[:3], r"n = 3 rows are too few for p = 2"),
        (BASE_X, np.full(8, 0.1), "y is constant"),
        (BASE_X, BASE_X @ [0.1, 0.7], "exact fit"),
        (FRAME.replace(5, math.nan), BASE_Y, r"column 'x'.* row \[4\] is NaN"),
        (np.where(BASE_X == 0, math.inf, 1), BASE_Y, r"column 1.* row \[1\] is inf"),
        (BASE_X, np.where(BASE_Y == 4, math.nan, 1), r"y\[2\] is NaN"),
        (FRAME.assign(town=list("abcdefgh")), BASE_Y, "column 'town'.* holds text"),
        (FRAME.assign(w=pd.array([None, *range(7)])), BASE_Y, "'w'.* missing"),
        (np.ma.masked_equal(BASE_X, 5), BASE_Y, "X has masked entries"),
        (BASE_X, BASE_Y[:7], "X has 8 rows but y has 7"),
        (BASE_X, BASE_X, "y must be one column"),
        ([[1, 2], [3]], [1, 2], "X has rows of different lengths"),
        (np.ones((8, 0)), BASE_Y, "X must have rows and columns"),
        (np.ones((8, 2, 2)), BASE_Y, "X must have rows and columns"),
        (FRAME, pd.Series(BASE_Y)[::-1], "different indexes"),
        (BASE_X * 1e60, BASE_Y, "X .* outside"),
        (BASE_X, BASE_Y * 1e-200, "y varies by less than 1e-50"),
        (np.broadcast_to(1.0, (10**6, 10**3)), BASE_Y, "past the limit"),
    ],
)
def test_refusals_name_the_cause(X, y, message):
    with pytest.raises(ValueError, match=message):
        gprior.fit(X, y)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"prior": HyperG(0)}, ValueError, "posterior of g is improper"),
        ({"prior": 8}, TypeError, "prior must be"),
        ({"prior_mean": [1, 2, 3]}, ValueError, "prior_mean must be one number or 2"),
        ({"prior_mean": pd.Series({"z": 1, "x": 0})}, ValueError, "is labelled"),
        ({"b": -1}, ValueError, "b is -1"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        gprior.fit(FRAME, BASE_Y, **options)
