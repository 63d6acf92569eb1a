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

from ._expressions import Sinc
from ._intervals import INFINITY, Interval, Ranges, Undefined, Unsupported, prepared

Signs = frozenset[int]

ANY, NONZERO = frozenset({-1, 0, 1}), frozenset({-1, 1})
POSITIVE, NONNEGATIVE = frozenset({1}), frozenset({0, 1})
NEGATIVE, NONPOSITIVE = frozenset({-1}), frozenset({-1, 0})
ZERO = frozenset({0})
# The signs that left - right may have.
ALLOWED = {
    ">": POSITIVE,
    "≥": NONNEGATIVE,
    "<": NEGATIVE,
    "≤": NONPOSITIVE,
    "≠": NONZERO,
    "=": ZERO,
}

_MOST_DEGREE = 60  # SymPy factors exp(600 x) as a 600th power, which takes minutes
_SIGN_OF_ARGUMENT = (sp.sinh, sp.tanh, sp.atan, sp.asin, sp.erf)


def is_zero(expr: Any) -> bool:
    """Whether ``expr`` is 0, except perhaps where a denominator is."""
    return any(sp.expand(sp.numer(sp.together(form))) == 0 for form in _forms(expr))


def _forms(expr: Any) -> Iterator[Any]:
    yield expr
    expr = sp.expand_func(expr.rewrite(Sinc, sp.sin).rewrite(sp.erfc, sp.erf))
    # Factor under each logarithm and root, so that it splits.
    expr = sp.expand(expr.replace(lambda part: part.is_Add, _factored))
    yield expr
    # Write 6^x as exp(x log 2 + x log 3), and merge the exponentials.
    merged = sp.expand_log(expr, factor=True).replace(
        lambda z: z.is_Pow and not z.exp.is_Rational and signs(z.base) == POSITIVE,
        lambda z: sp.exp(z.exp * sp.log(_factored(sp.together(z.base)))),
    )
    merged = sp.expand_log(merged).replace(sp.log, _log_of_primes)
    yield sp.powsimp(sp.expand(merged)).replace(sp.exp, lambda z: sp.exp(sp.cancel(z)))
    yield sp.expand(expr.rewrite([sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh], sp.exp))


def _factored(total: Any) -> Any:
    exponents = sp.Tuple(
        *(sp.expand(power.exp) for power in total.atoms(sp.exp, sp.Pow))
    )
    degrees = (abs(number.p) for number in exponents.atoms(sp.Rational))
    return total if max(degrees, default=0) > _MOST_DEGREE else sp.factor(total)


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
    # A wave is bounded whatever its argument, though that may have no enclosure.
    waves = [w for w in expr.atoms(sp.sin, sp.cos, Sinc) if w.args[0].free_symbols]
    expr = expr.xreplace({w: w.func(sp.Dummy(real=True), *w.args[1:]) for w in waves})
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
    if all(signs(wave.args[0]) <= NONZERO for wave in total.atoms(Sinc)):
        total = total.rewrite(Sinc, sp.sin)
    top, bottom = sp.fraction(sp.together(total.rewrite(sp.erfc, sp.erf)))
    top = sp.expand(top)
    found = _by_rule(top) & _by_enclosure(top) if top.is_Add else signs(top)
    if len(found) > 1 and top.is_Add:
        found &= _by_extremes(top)
    if len(found) > 1 and top.is_Add:
        # A factor that is the sum again would send this round in a circle.
        content, rest = _factored(top).as_coeff_Mul()
        found &= _by_discriminant(top) if rest.is_Add else signs(content * rest)
    return frozenset(map(prod, product(found, signs(bottom) - ZERO)))


def _by_extremes(total: Any) -> Signs:
    """A sum that is linear in a wave lies between its values at -1 and 1."""
    level = sp.Dummy(real=True)
    for wave in sorted(total.atoms(sp.sin, sp.cos), key=str):
        line = total.xreplace({wave: level})
        if line.is_polynomial(level) and sp.degree(line, level) == 1:
            ends = signs(line.subs(level, 1)) | signs(line.subs(level, -1))
            return ANY if ends >= NONZERO else ends
    return ANY


def _by_discriminant(total: Any) -> Signs:
    """A quadratic in one symbol keeps its leading sign if it has no two roots."""
    found = ANY
    for x in total.free_symbols:
        if total.is_polynomial(x) and sp.degree(total, x) == 2:
            a, b, c = sp.Poly(total, x).all_coeffs()
            room = signs(sp.expand(4 * a * c - b**2))
            if signs(a) < NONZERO and room <= NONNEGATIVE:
                found &= signs(a) | (room & ZERO)
    return found
