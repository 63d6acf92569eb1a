"""Symbolic checks, certificates in ball arithmetic, and likelihood peaks."""

import contextlib
import io
from functools import partial

import numpy as np
import sympy as sp

from benchmarks.by_hand import balls
from benchmarks.harness import Race, cases
from benchmarks.notes import agree
from posterior_consistency import checks
from posterior_consistency.cosine import peaks

TITLE = "The book's checks, and far peaks of the likelihood"

BISECTION = "Bisection in FLINT's interval arithmetic"
theta, x = sp.symbols("theta x", real=True)
Z = 1 + checks.Sinc(theta)
# A name, the function for each side, and a domain that plain bisection can handle.
FUNCTIONS = {
    "norm": (
        "the squared norm of the cosine density, for θ from 1 to 32",
        (2 * Z + (checks.Sinc(2 * theta) - 1) / 2) / Z**2,
        balls.squared_norm,
        {theta: (1, 32)},
    ),
    "slope": (
        "the slope in θ of the cosine density's root, for θ from 1 to 32 and all x",
        abs((sp.sqrt(2 / Z) * sp.cos(theta * x / 2)).diff(theta)),
        balls.slope,
        {theta: (1, 32), x: (0, 1)},
    ),
}


def quietly(check, *arguments, **options):
    with contextlib.redirect_stdout(io.StringIO()):
        return check(*arguments, "claim", **options)


def question(kind, n, a):
    """A task, the library's call, the baseline's name, and its call."""
    moment, term = n * (n + 2) * (n + 4) / (n + a) ** 3, (n + 4) / (n + 1) ** 3
    expanded, share = sp.expand(moment), n / (n + a)
    return {
        "identity": (
            "Prove two rational functions equal",
            partial(quietly, checks.identity, moment, expanded),
            "SymPy's `cancel`",
            lambda: sp.cancel(moment - expanded) == 0,
        ),
        "inequality": (
            "Prove a bound on a rational function",
            partial(quietly, checks.inequality, share, 1),
            "SymPy's `factor`, then the signs of the factors",
            lambda: sp.factor(1 - share).is_nonnegative,
        ),
        "limit": (
            "Prove the limit of a rational function",
            partial(quietly, checks.limit, moment, n, sp.oo, 1),
            "SymPy's `limit`",
            lambda: sp.limit(moment, n, sp.oo) == 1,
        ),
        "summable": (
            "Prove that a series of rational terms converges",
            partial(quietly, checks.summable, term, n),
            "SymPy's `is_convergent`",
            lambda: bool(sp.Sum(term, (n, 1, sp.oo)).is_convergent()),
        ),
    }[kind]


def symbolic(kind):
    # The same question in other letters pays for SymPy's lazy imports.
    for call in question(kind, *sp.symbols("m b", positive=True))[1::2]:
        call()
    return Race(
        *question(kind, *sp.symbols("n a", positive=True)),
        lambda a, proved: "Both succeed." if proved else "The baseline fails.",
        once=True,
    )


def warm_up():
    quietly(checks.supremum, sp.sin(x), {x: (0, 1)}, digits=2)


def bounded(function, bound):
    name, expr, plain, domain = FUNCTIONS[function]
    warm_up()
    return Race(
        f"Prove the bound {bound} on {name}",
        partial(quietly, checks.bounded, expr, bound, domain),
        BISECTION,
        partial(balls.bounded, plain, bound, tuple(domain.values())),
        lambda a, b: "Both succeed. Only the library can also cover all θ ≥ 0.",
        once=True,
    )


def supremum(function, decimals):
    name, expr, plain, domain = FUNCTIONS[function]
    warm_up()
    return Race(
        f"Enclose to {decimals} decimals the maximum of {name}",
        # The library's enclosure is a hundredth as wide as its last digit.
        lambda: quietly(checks.supremum, expr, domain, digits=decimals - 2).value,
        BISECTION,
        partial(balls.supremum, plain, tuple(domain.values()), 10**-decimals),
        agree,
        once=True,
    )


def peak(n):
    sample = peaks.extend(np.random.default_rng(0).random(n), rng=1)
    return Race(
        f"Find a θ where the cosine likelihood of {n} points is near its ceiling",
        lambda: peaks.find(sample).theta,
        "FLINT's lattice reduction, afresh at each scale",
        partial(balls.peak, sample, 2 * peaks.BITS),
        lambda a, b: (
            f"Both verify their peak. The library's θ has {len(str(a))} digits, and "
            f"the baseline's {len(str(b))}."
        ),
    )


JOBS = [
    *cases(symbolic, "identity", "inequality", "limit", "summable"),
    *cases(bounded, ("norm", 1.9), ("norm", 1.80906), ("slope", 0.78132)),
    *cases(supremum, ("norm", 6), ("slope", 6)),
    *cases(peak, 10, 40, 60),
]
