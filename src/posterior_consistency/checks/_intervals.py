"""Enclose the range of a SymPy expression over a box.

An interval is a pair of exact Arb numbers, so that an end can be infinite. Each
operation works on the ends in ball arithmetic and rounds outwards.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import acb, arb, ctx

from ._expressions import Sinc

INFINITY = arb.pos_inf()
_IN_ARB = ["asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma"]


class Interval(NamedTuple):
    low: arb
    high: arb

    @property
    def finite(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    @property
    def centre(self) -> arb:
        """Where to bisect. A half-line is cut twice as far out as its end."""
        if self.finite:
            return ((self.low + self.high) / 2).mid()
        if self.low.is_finite():
            return (2 * self.low + 1).mid()
        return (2 * self.high - 1).mid() if self.high.is_finite() else arb(0)


Box = tuple[Interval, ...]


class Undefined(ArithmeticError):
    """The box may hold a pole, or a point where the expression is not real."""


class Unsupported(TypeError):
    """The expression holds something that has no rule here."""


class _Abs(sp.Function):
    """|t| for real t. SymPy's own would differentiate into re and im."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return _AbsSlope(self.args[0])


class _AbsSlope(sp.Function):
    """The slope of |t|: anything in [-1, 1] at the corner."""


def hull(*balls: arb) -> Interval:
    if any(ball.is_nan() for ball in balls):
        raise Undefined
    return Interval(min(b.lower() for b in balls), max(b.upper() for b in balls))


def add(a: Interval, b: Interval) -> Interval:
    return Interval((a.low + b.low).lower(), (a.high + b.high).upper())


def multiply(a: Interval, b: Interval) -> Interval:
    # An infinite end stands for large finite numbers, so zero times it is zero.
    return hull(*(arb(0) if x == 0 or y == 0 else x * y for x in a for y in b))


def _absolute(a: Interval) -> Interval:
    return Interval(max(a.low, -a.high, arb(0)), max(-a.low, a.high))


def _power(a: Interval, exponent: sp.Rational) -> Interval:
    p, q = exponent.p, exponent.q
    if (p < 0 and a.low <= 0 <= a.high) or (q > 1 and a.low < 0):
        raise Undefined
    if p < 0:
        a, p = hull(1 / a.low, 1 / a.high), -p
    if p % 2 == 0:
        a = _absolute(a)
    return hull(*((x.root(q) ** p if x.is_finite() and x != 0 else x) for x in a))


def _log(a: Interval) -> Interval:
    if a.low <= 0:
        raise Undefined
    return hull(*(x.log() if x.is_finite() else x for x in a))


def _wave(function: Callable[[arb], arb], a: Interval) -> Interval:
    if not a.finite:
        return hull(arb(-1), arb(1))
    low, high = hull(function(a.low.union(a.high)))
    return Interval(max(low, arb(-1)), min(high, arb(1)))


def _on_ball(function: Callable[[arb], arb], a: Interval) -> Interval:
    value = function(a.low.union(a.high))
    if not value.is_finite():
        raise Undefined
    return hull(value)


def _sinc(a: Interval, k: int) -> Interval:
    """Sinc(t, k) is the integral of s^k cos(ts + kπ/2) over s in [0, 1]."""
    nearest = _absolute(a).low

    def ceiling(order: int) -> arb:
        # Bound the cosine by 1, or integrate by parts.
        by_parts = (2 if order else 1) / nearest if nearest > 0 else INFINITY
        return min((1 / arb(order + 1)).upper(), by_parts.upper())

    # sin t / t is negative only past π, so it stays above -1/2.
    floor = max(-ceiling(k), arb(-1 if k else -0.5))
    if not a.finite:
        return Interval(floor, ceiling(k))
    ball = a.low.union(a.high)
    moment = acb(0, ball.mid()).hypgeom_1f1(k + 1, k + 2) / (k + 1)
    value = (acb(0, 1) ** k * moment).real + arb(0, ball.rad() * ceiling(k + 1))
    low, high = hull(value)
    return Interval(max(low, floor), min(high, ceiling(k)))


FUNCTIONS: dict[type, Callable[[Interval], Interval]] = {
    sp.exp: lambda a: hull(a.low.exp(), a.high.exp()),
    sp.log: _log,
    sp.sin: lambda a: _wave(arb.sin, a),
    sp.cos: lambda a: _wave(arb.cos, a),
    sp.loggamma: partial(_on_ball, arb.lgamma),
    **{getattr(sp, name): partial(_on_ball, getattr(arb, name)) for name in _IN_ARB},
    _Abs: _absolute,
    _AbsSlope: lambda a: hull(
        arb(1 if a.low > 0 else -1), arb(-1 if a.high < 0 else 1)
    ),
}


@lru_cache(maxsize=64)
def prepared(expr: sp.Expr) -> sp.Expr:
    """The same function, in terms that can be differentiated and enclosed."""
    return expr.replace(sp.sinc, Sinc).replace(sp.Abs, _Abs)


class Ranges:
    """Ranges of expressions over one box. Shared subexpressions are enclosed once."""

    def __init__(self, variables: Iterable[sp.Symbol], box: Sequence[Interval]):
        self._known = dict(zip(variables, box, strict=True))

    def __call__(self, expr: sp.Expr) -> Interval:
        if expr not in self._known:
            self._known[expr] = self._enclose(expr)
        return self._known[expr]

    def _enclose(self, expr: sp.Expr) -> Interval:
        if expr.is_Rational:
            return hull(arb(expr.p) / expr.q)
        if expr in (sp.pi, sp.E):
            return hull(arb.pi() if expr == sp.pi else arb.const_e())
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else multiply, map(self, expr.args))
        if expr.is_Pow and expr.exp.is_Rational:
            return _power(self(expr.base), expr.exp)
        if expr.is_Pow:
            return FUNCTIONS[sp.exp](multiply(self(expr.exp), _log(self(expr.base))))
        if isinstance(expr, Sinc):
            return _sinc(self(expr.args[0]), int(expr.args[1]))
        if expr.func in FUNCTIONS:
            return FUNCTIONS[expr.func](self(expr.args[0]))
        raise Unsupported(f"expr holds {expr.func.__name__}, which cannot be enclosed")


def ball(expr: Any, point: Mapping[sp.Symbol, Any]) -> arb:
    """Enclose ``expr`` at a point. NaN, which fails every comparison, if we cannot.

    Floating point will not do: it can report digits of a number that is exactly zero.
    """
    with ctx.workprec(256):
        try:
            box = list(map(Ranges([], []), point.values()))
            low, high = Ranges(point, box)(prepared(expr))
        except (Undefined, Unsupported):
            return arb.nan()
        return low.union(high)
