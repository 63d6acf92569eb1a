import math

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from posterior_consistency.checks import (
    FalseClaim,
    Sinc,
    UndecidedClaim,
    bounded,
    supremum,
)
from posterior_consistency.checks._intervals import (
    Interval,
    Ranges,
    Undefined,
    hull,
    prepared,
)

t, x = sp.symbols("t x", real=True)
POSITIVE, WHOLE = sp.Symbol("p", positive=True), sp.Symbol("k", integer=True)
HALF_LINE = {t: (0, sp.oo)}
Z = 1 + Sinc(t)
SQUARED_NORM = (sp.Rational(3, 2) + 2 * Sinc(t) + Sinc(2 * t) / 2) / Z**2


def holds(result, decimal):
    with ctx.workprec(200):
        return result.value.overlaps(arb(decimal) + arb(0, 1e-28))


def test_a_true_bound_prints_its_claim(capsys):
    bounded(SQUARED_NORM, 1.9, HALF_LINE, "c = 1.9")
    assert capsys.readouterr().out.endswith(" ≤ 1.9 for t ≥ 0\n")


@pytest.mark.parametrize("bound", [1.8, 1.80905245911])
def test_a_false_bound_raises_with_its_witness(bound, capsys):
    with pytest.raises(FalseClaim, match=r"at t = 4\b"):
        bounded(SQUARED_NORM, bound, HALF_LINE, "too small")
    assert not capsys.readouterr().out


def test_sharp_constant_of_lemma_2(capsys):
    result = supremum(SQUARED_NORM, HALF_LINE, "c", digits=20)
    assert holds(result, "1.80905245911797544752893022816")
    assert result.value.rad() < 1e-22
    assert result.at[t] == pytest.approx(4.161500841888198, abs=1e-9)
    assert capsys.readouterr().out.startswith(
        "✓ certified: c = 1.80905245911797544753\n"
    )


def test_two_variables_with_the_maximum_on_an_edge():
    slope = (sp.sqrt(2 / Z) * sp.cos(t * x / 2)).diff(t)
    result = supremum(abs(slope), {t: (0, sp.oo), x: (0, 1)}, "slope")
    assert holds(result, "0.781311814530580015268685190401")
    assert result.at[x] == 1


@pytest.mark.parametrize(
    ("expr", "ends", "expected"),
    [
        (2 * t / (t + sp.sin(t)), (1, sp.oo), 2.555040778552607),
        (t / (1 + t), (0, sp.oo), 1),
        (1 / (t**2 - t + 1), (0, sp.oo), 4 / 3),
        (sp.exp(-((t + 3) ** 2)) - 2, (-sp.oo, sp.oo), -1),
        (sp.exp(t), (-sp.oo, 1), math.e),
        (t * sp.sin(t), (0, sp.pi / 2), math.pi / 2),
        (t ** (1 / t), (1, 9), math.exp(1 / math.e)),
        (sp.sqrt(t) - t, (0, 1), 0.25),
        (-abs(t - sp.Rational(1, 3)), (0, 1), 0),
    ],
)
def test_known_suprema(expr, ends, expected):
    result = supremum(expr, {t: ends}, "sup")
    assert float(result.value) == pytest.approx(expected, abs=2e-14)


@pytest.mark.parametrize("centre", [sp.Rational(1, 7), 10**9])
def test_a_spike_that_any_grid_would_miss_is_found(centre):
    with pytest.raises(FalseClaim):
        bounded(sp.exp(-(10**12) * (t - centre) ** 2), 0.5, HALF_LINE, "spike")


@pytest.mark.parametrize(
    ("expr", "bound"),
    [
        (-1 / t, 0),
        (sp.log(t), 1),
        (sp.log(t), sp.log(t) + 1),
        ((2 * t - 1) / (t - sp.Rational(1, 2)), 3),
        (sp.sin(t) / t, 2),
        (sp.sqrt(t - sp.Rational(1, 10**9)), 2),
    ],
)
def test_an_undefined_point_is_never_certified(expr, bound):
    with pytest.raises(UndecidedClaim, match="does not settle"):
        bounded(expr, bound, {t: (0, 1)}, "undefined at 0")


def test_an_unbounded_expression_has_no_supremum():
    with pytest.raises(UndecidedClaim):
        supremum(sp.log(1 + t), HALF_LINE, "log")


def test_the_working_precision_is_restored():
    before = ctx.prec
    with pytest.raises(FalseClaim):
        bounded(t, 0, {t: (0, 1)}, "false")
    assert ctx.prec == before


@pytest.mark.parametrize("k", range(4))
@pytest.mark.parametrize("point", [0, sp.Rational(1, 2**30), -2, 50])
def test_sinc_derivatives_agree_with_mpmath(k, point):
    with mpmath.workdps(60):
        expected = float(mpmath.diff(mpmath.sinc, mpmath.mpf(float(point)), k))
    derivative = Sinc(t).diff(t, k)
    enclosure = Ranges([t], [hull(arb(float(point)))])(derivative)
    for value in (derivative.subs(t, point), *enclosure):
        assert float(value) == pytest.approx(expected, rel=1e-12, abs=1e-15)


expressions = st.recursive(
    st.sampled_from([t, t - 1, t / 3, sp.pi * t]),
    lambda inner: st.one_of(
        st.builds(sp.Add, inner, inner),
        st.builds(sp.Mul, inner, inner),
        st.builds(sp.Pow, inner, st.sampled_from([-2, -1, 2, 3])),
        st.builds(Sinc, inner, st.integers(0, 3)),
        st.builds(
            lambda f, e: f(e), st.sampled_from([sp.sin, sp.cos, abs, sp.atan]), inner
        ),
        st.builds(lambda e: sp.log(1 + e**2) + sp.cbrt(e**2 + 2), inner),
    ),
    max_leaves=4,
)
sixteenths = st.integers(-99, 99).map(lambda k: sp.Rational(2 * k + 1, 16))


@settings(max_examples=60, deadline=None)
@given(expressions, st.lists(sixteenths, min_size=3, max_size=3).map(sorted))
def test_an_enclosure_holds_every_value(expr, points):
    box = [hull(arb(float(points[0])), arb(float(points[2])))]
    try:
        low, high = Ranges([t], box)(prepared(expr))
    except Undefined:
        low, high = -math.inf, math.inf
    value = float(expr.subs(t, points[1]).evalf(30))
    slack = 1e-15 * abs(value)
    assert float(low) - slack <= value <= float(high) + slack


@settings(max_examples=15, deadline=None)
@given(st.integers(-9, 9), st.integers(1, 9))
def test_the_amplitude_of_a_wave(a, b):
    result = supremum(a * sp.sin(t) + b * sp.cos(t), {t: (0, 7)}, "amplitude")
    with ctx.workprec(200):
        assert result.value.overlaps(arb(a * a + b * b).sqrt())


@pytest.mark.parametrize(
    ("expr", "bound", "domain", "error", "words"),
    [
        ("t", 1, HALF_LINE, TypeError, "expr must be"),
        (t, math.nan, HALF_LINE, ValueError, "bound holds NaN"),
        (t, math.inf, HALF_LINE, ValueError, "bound must be real"),
        (t / 3, 1 / 3, HALF_LINE, ValueError, "bound holds the rounded float"),
        (t, sp.Float("1e-400"), HALF_LINE, ValueError, "rounded float"),
        (abs(POSITIVE) - POSITIVE, 1, {POSITIVE: (-1, 1)}, ValueError, "the sign"),
        (POSITIVE, 2, {POSITIVE: (0, 1)}, ValueError, "nonnegative, not positive"),
        (t, t, HALF_LINE, ValueError, "same expression"),
        (sp.sin(sp.pi * WHOLE), 0.5, {WHOLE: (1, 2)}, ValueError, "needs a real k"),
        (t * x, 1, HALF_LINE, ValueError, "no range for x"),
        (sp.floor(t), 1, HALF_LINE, TypeError, "floor"),
        (t, 1, {}, TypeError, "domain"),
        (t, 1, {t: 1}, TypeError, "domain"),
        (t, 1, {t: (1, 0)}, ValueError, "low < high"),
        (t, 1, {t: (0, x)}, ValueError, "low < high"),
    ],
)
def test_bad_input_is_named(expr, bound, domain, error, words):
    with pytest.raises(error, match=words):
        bounded(expr, bound, domain, "claim")


def test_bad_digits_and_order_are_named():
    with pytest.raises(ValueError, match="digits"):
        supremum(t, {t: (0, 1)}, "claim", digits=99)
    with pytest.raises(ValueError, match="k must"):
        Sinc(t, -1)


@pytest.mark.parametrize("k", range(4))
@pytest.mark.parametrize("ends", [(0, 0.25), (1, 1.5), (2, 2.125), (6.125, math.inf)])
def test_sinc_is_enclosed_over_wide_ranges(k, ends):
    low, high = Ranges([t], [Interval(*map(arb, ends))])(Sinc(t, k))
    for point in np.linspace(ends[0], min(ends[1], 9), 11):
        value = float(mpmath.diff(mpmath.sinc, point, k))
        assert float(low) - 1e-15 <= value <= float(high) + 1e-15


@pytest.mark.parametrize("expr", [t + x, t - x, t * x / 3, t / x])
def test_rounding_goes_outwards(expr):
    exact = expr.subs({t: 1, x: sp.Rational(3, 2**99)})
    low, high = Ranges([t, x], [hull(arb(1)), hull(arb(3) / 2**99)])(expr)
    assert sp.Rational(float(low)) <= exact <= sp.Rational(float(high))


def test_a_bound_that_is_met_in_disguise_is_not_refuted():
    with pytest.raises(UndecidedClaim):
        bounded(t + sp.log(6), 1 + sp.log(2) + sp.log(3), {t: (0, 1)}, "equal at 1")
