"""Prove that an expression is zero, or of one sign, by a short list of rules.

SymPy's own ``is_positive`` is not asked: it calls 1/(km) - 1 nonnegative for whole
k and m. SymPy only expands, factors and collects here.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

import sympy as sp
from flint import arb, ctx

from posterior_consistency.checks._intervals import (
    INFINITY,
    Interval,
    Ranges,
    Undefined,
    Unsupported,
    prepared,
)
from posterior_consistency.checks._sinc import Sinc

Signs = frozenset[int]

ANY, NONZERO = frozenset({-1, 0, 1}), frozenset({-1, 1})
POSITIVE, NONNEGATIVE = frozenset({1}), frozenset({0, 1})
NEGATIVE, NONPOSITIVE = frozenset({-1}), frozenset({-1, 0})
ZERO = frozenset({0})

_SIGN_OF_ARGUMENT = (sp.sinh, sp.tanh, sp.atan, sp.asin, sp.erf)


def is_zero(expr: Any) -> bool:
    """Whether ``expr`` is 0, except perhaps where a denominator is."""
    return any(sp.expand(sp.numer(sp.together(form))) == 0 for form in _forms(expr))


def _forms(expr: Any) -> Iterator[Any]:
    yield expr
    expr = sp.expand_func(expr.rewrite(Sinc, sp.sin).rewrite(sp.erfc, sp.erf))
    # Factor under each logarithm and root, so that it splits.
    expr = sp.expand(expr.replace(lambda part: part.is_Add, sp.factor))
    yield expr
    # Write 6^x as exp(x log 2 + x log 3), and merge the exponentials.
    merged = sp.expand_log(expr, factor=True).replace(
        lambda part: part.is_Pow and not part.exp.is_Rational and part.base.is_number,
        lambda part: sp.exp(part.exp * sp.log(part.base)),
    )
    merged = merged.replace(sp.log, _log_of_primes)
    yield sp.powsimp(sp.expand(merged)).replace(sp.exp, lambda z: sp.exp(sp.cancel(z)))
    yield sp.expand(expr.rewrite([sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh], sp.exp))


def _log_of_primes(z: Any) -> Any:
    if not (z.is_Rational and z > 0):
        return sp.log(z)
    return sum(k * sp.log(prime) for prime, k in sp.factorrat(z, limit=1000).items())


@lru_cache(maxsize=4096)
def signs(expr: Any) -> Signs:
    """Every sign that ``expr`` may take where it is defined, and perhaps others."""
    if expr.is_Symbol:
        return assumed_signs(expr)
    if expr.is_Rational:
        return frozenset({(expr.p > 0) - (expr.p < 0)})
    found = _by_rule(expr)
    if len(found) > 1:
        found &= _by_enclosure(expr)
    if len(found) > 1 and expr.is_Add:
        found &= _by_factoring(expr)
    return found or ANY


def assumed_signs(x: sp.Symbol) -> Signs:
    ruled_out = [x.is_negative, x.is_zero, x.is_positive]
    return frozenset(sign for sign in ANY if ruled_out[sign + 1] is not False)


def _by_rule(expr: Any) -> Signs:
    if expr.is_Add:
        terms = list(map(signs, expr.args))
        found = frozenset.union(*terms)
        strict = any(0 not in each for each in terms)
        return ANY if found >= NONZERO else found - ZERO if strict else found
    if expr.is_Mul:
        return frozenset(map(prod, product(*map(signs, expr.args))))
    if expr.is_Pow and expr.exp.is_Integer:
        return frozenset(sign ** abs(int(expr.exp)) for sign in signs(expr.base))
    if expr.is_Pow and signs(expr.base) <= NONNEGATIVE:
        return signs(expr.base) | POSITIVE
    if isinstance(expr, sp.exp | sp.cosh | sp.erfc):
        return POSITIVE
    if isinstance(expr, sp.gamma) and signs(expr.args[0]) == POSITIVE:
        return POSITIVE
    if isinstance(expr, sp.Abs):
        return frozenset(map(abs, signs(expr.args[0])))
    if isinstance(expr, sp.log):
        return signs(expr.args[0] - 1)
    return signs(expr.args[0]) if isinstance(expr, _SIGN_OF_ARGUMENT) else ANY


def _by_enclosure(expr: Any) -> Signs:
    symbols = list(expr.free_symbols)
    box = [
        Interval(-INFINITY if -1 in own else arb(0), INFINITY if 1 in own else arb(0))
        for own in map(assumed_signs, symbols)
    ]
    with suppress(Undefined, Unsupported), ctx.workprec(256):
        low, high = Ranges(symbols, box)(prepared(expr))
        ruled_out = [low >= 0, low > 0 or high < 0, high <= 0]
        return frozenset(sign for sign in ANY if not ruled_out[sign + 1])
    return ANY


def _by_factoring(total: Any) -> Signs:
    top, bottom = sp.fraction(sp.together(total.rewrite(sp.erfc, sp.erf)))
    top = sp.expand(top)
    found = _by_rule(top) if top.is_Add else signs(top)
    if len(found) > 1 and top.is_Add:
        # A factor that is the sum again would send this round in a circle.
        content, rest = sp.factor(top).as_coeff_Mul()
        if not rest.is_Add:
            found &= signs(content * rest)
    return frozenset(map(prod, product(found, signs(bottom) - ZERO)))
