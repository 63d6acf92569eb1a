"""Random sequences whose limits need cancellation, and SymPy's opinion of each."""

import sympy as sp

from tests.checks.false_claims import n

OUTER = [
    *[sp.sqrt, sp.log, sp.exp, sp.atan, sp.erf, sp.tanh],
    *[lambda e: 1 / e, lambda e: sp.log(1 + e), lambda e: sp.exp(-e), lambda e: e**2],
]


def _positive(rng, depth):
    """A formula that is positive for large n, unless it holds a logarithm."""
    if depth == 0:
        return rng.choice([n, n, 1 / n, sp.log(n), n + rng.randint(1, 3), sp.S(2)])
    if rng.random() < 0.5:
        return rng.choice(OUTER)(_positive(rng, depth - 1))
    return rng.choice([sp.Add, sp.Mul])(*(_positive(rng, depth - 1) for _ in "ab"))


def sequence(rng):
    expr = _positive(rng, 2)
    later = expr.subs(n, rng.choice([n + 1, 2 * n]))
    return rng.choice([expr, later / expr, n * (later - expr), later - expr])


def disagreement(expr, found):
    """Whether SymPy finds another limit. It has none for some nested arctangents."""
    try:
        second = sp.limit(expr, n, sp.oo)
    except TypeError:
        return False
    if not second.is_comparable:
        return False
    if sp.oo in (abs(second), abs(found)):
        return second != found
    return abs((second - found).evalf(40)) > 1e-30
