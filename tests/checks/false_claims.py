"""Seeded generators of claims that are false, each for a reason known in advance.

Each takes a ``random.Random`` and returns a check with its arguments. The reason is
a planted point that mpmath evaluates, or the way in which the claim was built.

A long run: python -m tests.checks.false_claims 3000
"""

import contextlib
import io
import random
import sys
from collections import Counter
from functools import partial
from unittest import mock

import mpmath
import sympy as sp

from posterior_consistency import checks
from posterior_consistency.checks import _symbolic

k, m = sp.symbols("k m", positive=True, integer=True)
n, p, x = sp.symbols("n p x", positive=True)
a = sp.Symbol("a", nonnegative=True)
u, j = sp.Symbol("u", real=True), sp.Symbol("j", integer=True)
R = sp.Rational

# Mostly values that the checks' own trial points miss, and the ends of the ranges.
VALUES = {
    k: [1, 2, 5, 97, 10**6],
    m: [1, 6, 31],
    j: [0, -2, 5, -64],
    p: [1, R(17, 13), R(1, 10**7), 10**5],
    x: [R(2, 7), 6, 10**4],
    a: [0, 0, R(5, 11), 300],
    u: [0, R(-13, 7), 9, -(10**4)],
}
UNARY = [
    *[sp.sin, sp.cos, sp.atan, sp.erf, sp.tanh, sp.Abs, sp.sqrt, sp.log, checks.Sinc],
    *[lambda e: 1 / e, lambda e: e**2, lambda e: -e, lambda e: 1 + e, lambda e: e - 1],
    lambda e: sp.exp(sp.atan(e)),
    lambda e: sp.loggamma(2 + sp.sin(e)),
]


def formula(rng, symbols, depth=2):
    if depth == 0:
        return rng.choice([*symbols, *symbols, R(rng.randint(1, 7), rng.randint(1, 3))])
    inner = partial(formula, rng, symbols, depth - 1)
    kind = rng.randrange(5)
    if kind < 2:
        return rng.choice(UNARY)(inner())
    return [sp.Add, sp.Mul, lambda e, f: e / (1 + f**2)][kind - 2](inner(), inner())


def value(expr, point):
    """The value by mpmath, or None where it is not real and finite."""
    expr = sp.S(expr).replace(checks.Sinc, lambda t, _: sp.sinc(t))
    if expr.has(sp.zoo, sp.nan):
        return None
    function = sp.lambdify(list(point), expr, "mpmath")
    with mpmath.workdps(80), contextlib.suppress(ZeroDivisionError, ValueError):
        found = mpmath.mpmathify(
            function(*(mpmath.mpf(v.p) / v.q for v in point.values()))
        )
        if isinstance(found, mpmath.mpf) and abs(found) < 1e30:
            return R(mpmath.nstr(found, 60))
    return None


def planted(rng):
    """A formula, a point of its domain, and its value there."""
    while True:
        symbols = rng.sample(list(VALUES), rng.randint(1, 3))
        point = {s: sp.S(rng.choice(VALUES[s])) for s in symbols}
        expr = formula(rng, symbols, rng.randint(1, 3))
        if expr.free_symbols and (at := value(expr, point)) is not None:
            return expr, point, at


def small(rng):
    return R(1, 10 ** rng.choice([0, 3, 12, 25]))


def perturbed_identity(rng):
    expr, point, _ = planted(rng)
    s, there = rng.choice(list(point.items()))
    rewrite = rng.choice([sp.expand, sp.together, sp.expand_trig])
    # Each is nonzero at the planted point; some are zero nearly everywhere else.
    spike = 1 - 10**3 * abs(s - there)
    change = rng.choice([1, sp.exp(-((s - there) ** 2)), spike + abs(spike)])
    return checks.identity, (expr, rewrite(expr) + small(rng) * change), {}


def wrong_branch(rng):
    """An identity that holds only on one side of a threshold."""
    s = rng.choice([k, p, a, u])
    e = rng.choice([1, 50, 10**4, 10**9]) - s ** rng.choice([1, 2])
    sides = [
        (sp.sqrt(sp.expand(e**2)), e),
        (sp.Abs(e), e),
        (sp.Max(e, 0), e),
        (sp.Min(e, 0), 0),
        (sp.asin(sp.sin(1 / (1 + e**2) + s / 10**4)), 1 / (1 + e**2) + s / 10**4),
        (sp.atan(e) + sp.atan(1 / e), sp.pi / 2),
        ((e**2) ** R(3, 2), e**3),
        (sp.exp(sp.log(e**2) / 2), e),
    ]
    return checks.identity, rng.choice(sides), {}


def bound_broken_at_a_point(rng):
    expr, point, at = planted(rng)
    sign = rng.choice([1, -1])
    slack = rng.choice([0, *((s - there) ** 2 for s, there in point.items())])
    s, there = rng.choice(list(point.items()))
    given = rng.choice(
        [[], [s <= there], [s >= there], [s < there + 1], [sp.Eq(s, there)]]
    )
    bound = sign * at - small(rng) + 10**6 * slack
    return checks.inequality, (sign * expr, bound), {"given": given}


def whole_numbers(rng):
    """Fractions in two whole symbols, whose signs SymPy gets wrong."""
    below = rng.choice([k * m, k + m, k**2 * m, 2 * k + m, (k + m) ** 2])
    gap = rng.randint(1, 3) * (1 / below - 1 / below.subs({k: 1, m: 1}))
    shift = rng.randint(0, 3)
    return rng.choice(
        [
            (checks.inequality, (shift, gap + shift), {}),
            (checks.identity, (abs(gap) + shift, sp.together(gap + shift)), {}),
            (checks.inequality, (abs(gap), gap / 2), {}),
        ]
    )


def vanishing(rng):
    """An expression that is never negative, and is 0 somewhere in its domain."""
    s = rng.choice([k, j, p, a, u])
    return rng.choice(
        [
            a,
            a * p,
            (s - rng.choice(VALUES[s])) ** 2,
            abs(s - rng.choice(VALUES[s])),
            (p - x) ** 2,
            1 + sp.cos(p),
            sp.sin(x) ** 2,
            sp.log(p) ** 2,
        ]
    )


def pole_or_end(rng):
    zero, extra = vanishing(rng), rng.choice([0, 1, x])
    return rng.choice(
        [
            (checks.inequality, (extra, extra + zero), {"strict": True}),
            (checks.inequality, (extra, extra + 1 / zero), {}),
            (checks.inequality, (sp.log(zero), sp.log(zero) + 1), {}),
            (checks.inequality, (sp.sqrt(zero - small(rng)) * -1, extra), {}),
        ]
    )


def exceptional_limit(rng):
    """A limit that is right except where a coefficient vanishes."""
    zero = vanishing(rng)
    big = rng.choice([n, n**2, sp.sqrt(n), sp.log(n), sp.exp(n), n**x, n * sp.log(n)])
    expr, generic = rng.choice(
        [
            (1 / (1 + zero * big), 0),
            (zero ** (1 / big), 1),
            (sp.exp(-zero * big), 0),
            (big**-zero, 0),
            (zero * big + 1, sp.oo),
            (sp.atan(zero * big), sp.pi / 2),
            (sp.erf(zero * big), 1),
            ((zero * big + 1) / (zero * big + 2), 1),
            (sp.log(1 + zero * big) / sp.log(big), 1),
            (1 / big / (zero + 1 / big), 0),
            (sp.Integral(sp.cos(a * big * u), (u, 0, 1)), 0),
        ]
    )
    if rng.random() < 0.3:
        return checks.limit, (expr.subs(n, 1 / n), n, 0, generic), {}
    return checks.limit, (expr, n, sp.oo, generic), {}


def oscillation(rng):
    wave = rng.choice([sp.sin, sp.cos])(rng.choice([n, n**2, sp.log(n), p * n]))
    expr, claimed = rng.choice(
        [
            (wave + 1 / n, 0),
            (sp.exp(-n) / wave, 0),
            (abs(wave) ** (1 / n), 1),
            (n * (1 + wave), sp.oo),
            (1 / (1 + n * wave**2), 0),
            (n**wave / sp.sqrt(n), 0),
            ((1 + wave / n) ** n, 1),
        ]
    )
    return checks.limit, (expr, n, sp.oo, claimed), {}


def perturbed_limit(rng):
    """A textbook limit, in a slower or faster variable, with another value."""
    t = rng.choice([n, n**2, sp.sqrt(n), sp.log(n), 3 * n + 1])
    expr, true = rng.choice(
        [
            ((1 + u / t) ** t, sp.exp(u)),
            (t * ((1 + 1 / t) ** t - sp.E), -sp.E / 2),
            (t**3 * (sp.sin(1 / t) - 1 / t), R(-1, 6)),
            (sp.sqrt(t**2 + p * t) - t, p / 2),
            (t * (sp.pi / 2 - sp.atan(t)), 1),
            (t * sp.exp(t**2) * sp.erfc(t), 1 / sp.sqrt(sp.pi)),
            (sp.gamma(t + p) / sp.gamma(t) / t**p, 1),
            (t * (sp.log(t + p) - sp.log(t)), p),
        ]
    )
    wrong = rng.choice([0, sp.oo, -sp.oo, 2 * true, -true, true + small(rng)])
    return checks.limit, (expr, n, sp.oo, wrong), {}


def divergent_series(rng):
    zero = vanishing(rng)
    term = rng.choice(
        [
            1 / n,
            1 / (n * sp.log(n + 1)),
            n ** (-1 - zero),
            n ** (-1 - 1 / n),
            1 / (n + zero * n**3),
            sp.exp(-zero * n),
            (1 + sp.sin(n)) / n,
            1 / n**2 + small(rng) / n,
            (1 - 1 / n) ** n,
        ]
    )
    power = rng.choice([2, 1 + small(rng), 1 + 1 / n, 1 + zero, 1 + p])
    return checks.summable, (term, n), {"power": power}


def wrong_integral(rng):
    c, r = R(rng.randint(1, 9), 10), rng.randint(1, 3)
    integrand, ends, claimed = rng.choice(
        [
            ((u - c) ** -2, (0, 1), -1 / (1 - c) - 1 / c),  # across a pole
            (1 / (u - c), (0, 1), sp.log((1 - c) / c)),
            (sp.cos(sp.pi * (k - m) * u), (0, 1), 0),  # k = m
            (sp.cos(sp.pi * j * u), (0, 1), 0),
            (1 / (1 + c * sp.cos(u)), (0, 2 * sp.pi * r), 0),  # over a branch cut
            (sp.exp(-(p - c) * u), (0, sp.oo), 1 / (p - c)),  # diverges for p ≤ c
            (u ** (p - 1 - c) * sp.exp(-u), (0, sp.oo), sp.gamma(p + 1 - c) / (p - c)),
            (u**r * sp.exp(-p * u**2), (-sp.oo, sp.oo), sp.gamma(R(r + 1, 2)) / p**r),
        ]
    )
    return checks.identity, (sp.Integral(integrand, (u, *ends)), claimed), {}


def broken_certificate(rng):
    """A bound that fails at an end of the range or inside it, or is undefined."""
    low = R(rng.randint(-6, 6), 3)
    high = low + R(rng.randint(1, 9), 2)
    there = rng.choice([low, high, low + (high - low) * R(rng.randint(1, 6), 7)])
    expr = formula(rng, [u])
    if (at := value(expr, {u: there})) is None:
        hole = expr
    elif rng.random() < 0.7:
        return checks.bounded, (expr, at - small(rng), {u: (low, high)}), {}
    else:
        hole = rng.choice([1 / (u - there), sp.log(abs(u - there))])
    return checks.bounded, (hole, hole + 1, {u: (low, high)}), {}


KINDS = [
    perturbed_identity,
    wrong_branch,
    bound_broken_at_a_point,
    whole_numbers,
    pole_or_end,
    exceptional_limit,
    oscillation,
    perturbed_limit,
    divergent_series,
    wrong_integral,
    broken_certificate,
]


def outcome(kind, seed):
    """How the check ended. On odd seeds it gets no help from its trial points."""
    check, arguments, options = kind(random.Random(seed))
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        if seed % 2:
            for name in ("_seek_counterexample", "_require_sympy_agrees"):
                stack.enter_context(mock.patch.object(_symbolic, name))
            stack.enter_context(mock.patch.object(_symbolic, "_LIMIT_TRIALS", 0))
        try:
            check(*arguments, "claim", **options)
        except (checks.FalseClaim, checks.UndecidedClaim, ValueError) as error:
            return type(error).__name__
    return f"passed: {check.__name__}{arguments} {options}"


if __name__ == "__main__":
    for kind in KINDS:
        seeds = range(int(sys.argv[1]))
        print(kind.__name__, dict(Counter(outcome(kind, s) for s in seeds)), flush=True)
