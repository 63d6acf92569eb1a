"""Limits that hold for every value of the parameters, by asymptotic expansion.

SymPy's limits are for generic values: it sends 1/(1 + un) to 0 although u may be 0.
Here an expression is expanded as a finite sum of coefficient × scale, with Taylor's
remainders kept as bounded coefficients. Every division, root and logarithm needs a
leading coefficient of proved sign, so no value of a parameter is an exception.

A *scale* is the exponential of a sum of coefficient × scale whose scales tend to
infinity, and is stored as that sum. So x is exp(log x), log x is exp(log log x), and
so on down to ``_DEEPEST``.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import sympy as sp

from ._expressions import Sinc
from ._signs import ANY, NONZERO, POSITIVE, ZERO, Signs, signs
from ._ticks import UndecidedClaim

Scale = frozenset[tuple[Any, Any]]
Series = dict[Scale, Any]

_ONE: Scale = frozenset()
_DEEPEST: Any = "log log log log x"
_X: Scale = reduce(lambda log, _: frozenset({(log, sp.S.One)}), range(4), _DEEPEST)
_BOUNDED = sp.Dummy("O(1)", real=True)
_ORDERS = (1, 3, 6)  # terms of each Taylor series; more only if the first cancel


class _Phase(sp.Dummy):
    """The argument of a wave that never settles: one more real parameter."""


def find_limit(expr: Any, x: sp.Symbol) -> Any:
    """The limit as x tends to infinity."""
    for series in _expansions(expr, x):
        kept = {scale: c for scale, c in series.items() if _growth(scale) != -1}
        if set(kept) <= {_ONE} and _is_fixed(found := kept.get(_ONE, sp.S.Zero)):
            return found
        if direction := _direction(kept):
            return direction * sp.oo
    raise UndecidedClaim("no limit is found that holds for all values of the symbols")


def is_bounded(expr: Any, x: sp.Symbol) -> bool:
    """Whether ``expr`` is shown to stay bounded as x tends to infinity."""
    return any(map(_stays_bounded, _expansions(expr, x)))


def eventual_signs(expr: Any, x: sp.Symbol) -> Signs:
    """The signs that ``expr`` may take for large x."""
    for series in _expansions(expr, x):
        with suppress(UndecidedClaim):
            return signs(_lead(series)[1])
    return ANY


def _expansions(expr: Any, x: sp.Symbol) -> Iterator[Series]:
    for order in _ORDERS:
        with suppress(UndecidedClaim):
            yield _Expansion(x, order)(expr)


class _Expansion:
    """Expands expressions as x tends to infinity."""

    def __init__(self, x: sp.Symbol, order: int):
        self.x, self.order = x, order

    def __call__(self, expr: Any) -> Series:
        if not expr.has(self.x):
            return _sum({_ONE: expr})
        if expr == self.x:
            return {_X: sp.S.One}
        if expr.is_Add:
            return _sum(*map(self, expr.args))
        if expr.is_Mul:
            return reduce(_product, map(self, expr.args))
        if expr.is_Pow and expr.exp.has(self.x):
            return self._exp(_product(self(expr.exp), self._log(self(expr.base))))
        if expr.is_Pow:
            return self._power(self(expr.base), expr.exp)
        inner = self(expr.args[0])
        if isinstance(expr, sp.exp | sp.log):
            return self._exp(inner) if expr.func == sp.exp else self._log(inner)
        if isinstance(expr, sp.Abs):
            return _product(inner, {_ONE: sp.Integer(*signs(_lead(inner)[1]))})
        if _stays_bounded(inner):
            return self._taylor(lambda z: expr.func(z, *expr.args[1:]), inner)
        if isinstance(expr, sp.sin | sp.cos):
            return {_ONE: expr.func(_Phase(real=True))}
        return self._far(expr, _direction(inner))

    def _far(self, expr: Any, direction: int | None) -> Series:
        """A function of an argument that tends to infinity."""
        z = expr.args[0]
        if direction and isinstance(expr, Sinc | sp.sinh | sp.cosh | sp.tanh):
            target = sp.sin if isinstance(expr, Sinc) else sp.exp
            return self(expr.rewrite(type(expr), target, deep=False))
        if direction and isinstance(expr, sp.atan):
            return self(direction * sp.pi / 2 - sp.atan(1 / z))
        if direction and isinstance(expr, sp.erf | sp.erfc):
            tail = sp.exp(-(z**2)) / (sp.sqrt(sp.pi) * z) * (1 + _BOUNDED / z**2)
            erf = direction - tail
            return self(erf if expr.func == sp.erf else 1 - erf)
        if direction == 1 and isinstance(expr, sp.gamma | sp.loggamma):
            stirling = (z - sp.S.Half) * sp.log(z) - z + sp.log(2 * sp.pi) / 2
            series = self(stirling + 1 / (12 * z) + _BOUNDED / z**3)
            return self._exp(series) if expr.func == sp.gamma else series
        raise UndecidedClaim

    def _taylor(self, function: Any, inner: Series) -> Series:
        """A smooth function of an argument that stays bounded."""
        centre, z = inner.get(_ONE, sp.S.Zero), sp.Dummy(real=True)
        step = {scale: c for scale, c in inner.items() if scale != _ONE}
        derivative, power, terms = function(z), {_ONE: sp.S.One}, []
        if isinstance(derivative, sp.gamma | sp.loggamma | sp.asin | sp.acos):
            room = centre if "gamma" in derivative.func.__name__ else 1 - centre**2
            _require(signs(room) == POSITIVE)
        _require(not centre.has(_BOUNDED))
        for k in range(self.order):
            terms.append(_product(power, {_ONE: derivative.subs(z, centre)}))
            derivative, power = derivative.diff(z) / (k + 1), _product(power, step)
        return _sum(*terms, _product(power, {_ONE: _BOUNDED}))

    def _exp(self, series: Series) -> Series:
        large = {scale: c for scale, c in series.items() if _growth(scale) == 1}
        rest = {scale: c for scale, c in series.items() if _growth(scale) in (-1, 0)}
        _require(len(large) + len(rest) == len(series))
        _require(all(map(_is_fixed, large.values())))
        factor = {frozenset(large.items()): sp.S.One}
        return _product(factor, self._taylor(sp.exp, rest))

    def _log(self, series: Series) -> Series:
        scale, c = _lead(series)
        _require(signs(c) == POSITIVE and _DEEPEST not in dict(scale))
        rest = self._taylor(sp.log, _relative(series, scale, c))
        return _sum(dict(scale), {_ONE: sp.log(c)}, rest)

    def _power(self, series: Series, exponent: Any) -> Series:
        if exponent.is_Integer and exponent > 0:
            return reduce(_product, [series] * int(exponent))
        scale, c = _lead(series)
        _require(exponent.is_Integer or signs(c) == POSITIVE)
        rest = self._taylor(lambda z: z**exponent, _relative(series, scale, c))
        return _product({_times(_ONE, scale, exponent): c**exponent}, rest)


def _require(condition: bool) -> None:
    if not condition:
        raise UndecidedClaim


def _is_fixed(c: Any) -> bool:
    return not c.has(_BOUNDED, _Phase)


def _stays_bounded(series: Series) -> bool:
    return all(_growth(scale) in (-1, 0) for scale in series)


def _tidy(c: Any) -> Any:
    return _BOUNDED if c.has(_BOUNDED) else c if c.is_Atom else sp.cancel(sp.expand(c))


def _sum(*parts: Series) -> Series:
    total: Series = {}
    for part in parts:
        for scale, c in part.items():
            # Two remainders must not cancel, so each is tidied before it is added.
            total[scale] = _tidy(total.get(scale, 0) + _tidy(c))
    remainders = [scale for scale, c in total.items() if c == _BOUNDED]
    return {
        scale: c
        for scale, c in total.items()
        if c != 0 and not any(_exceeds(other, scale) for other in remainders)
    }


def _product(a: Series, b: Series) -> Series:
    return _sum(*({_times(s, t): c * d} for s, c in a.items() for t, d in b.items()))


@lru_cache(maxsize=4096)
def _times(a: Scale, b: Scale, power: Any = 1) -> Scale:
    """The scale a × b^power."""
    return frozenset(_sum(dict(a), {scale: power * c for scale, c in b}).items())


def _relative(series: Series, scale: Scale, c: Any) -> Series:
    """The series over its leading term. It starts with an exact 1."""
    return _product(series, {_times(_ONE, scale, -1): 1 / c}) | {_ONE: sp.S.One}


def _exceeds(a: Any, b: Any) -> bool:
    if _DEEPEST in (a, b):
        return a != _DEEPEST
    return _growth(_times(a, b, -1)) == 1


@lru_cache(maxsize=4096)
def _growth(scale: Any) -> int | None:
    """1 if the scale tends to infinity, -1 if to zero, 0 if it is 1; else None."""
    return 1 if scale == _DEEPEST else _direction(dict(scale)) if scale else 0


def _direction(series: Series) -> int | None:
    """1 or -1 if the series tends to that sign of infinity; else None."""
    for sign in (1, -1):
        leaders = [
            s for s, c in series.items() if signs(c) == {sign} and _growth(s) == 1
        ]
        if leaders and all(
            signs(c) <= ZERO | {sign} or any(_exceeds(lead, scale) for lead in leaders)
            for scale, c in series.items()
        ):
            return sign
    return None


def _lead(series: Series) -> tuple[Scale, Any]:
    """The term that outgrows all others, and whose coefficient keeps one sign."""
    for scale, c in series.items():
        others = (other for other in series if other != scale)
        if signs(c) < NONZERO and all(_exceeds(scale, other) for other in others):
            return scale, c
    raise UndecidedClaim
