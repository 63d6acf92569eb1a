"""Turn a side of a claim into the few forms that the provers know.

Names are unfolded, symbols are charted, and derivatives, substitutions, integrals and
sums are carried out. Each denominator, root and logarithm on the way is noted, with
what it needs in order to be real and finite.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from sympy.simplify.fu import TR8

from ._expressions import Sinc
from ._intervals import FUNCTIONS, ball
from ._limits import find_limit
from ._signs import ALLOWED, POSITIVE, assumed_signs, is_zero, signs
from ._ticks import UndecidedClaim

Point = dict[sp.Symbol, Any]

_KNOWN: Any = (sp.Add, sp.Mul, sp.Pow, sp.Abs, Sinc, *FUNCTIONS)
_SYNONYMS: dict[Any, Any] = {
    sp.UnevaluatedExpr: lambda inner: inner,
    sp.sinc: Sinc,
    sp.tan: lambda z: sp.sin(z) / sp.cos(z),
    sp.factorial: lambda z: sp.gamma(z + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / sp.gamma(k + 1) / sp.gamma(n - k + 1),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.Max: lambda *args: sp.Max(*args, evaluate=False).rewrite(sp.Abs),
    sp.Min: lambda *args: sp.Min(*args, evaluate=False).rewrite(sp.Abs),
}


class Need(NamedTuple):
    """A part of an expression that must compare with 0 in this way."""

    part: Any
    sign: str
    charted: Any


def reduced(expr: Any, chart: Point) -> Any:
    """The value of ``expr`` in the chart's coordinates."""
    if expr.is_Symbol:
        return chart.get(expr, expr)
    if expr.is_Rational or expr in (sp.pi, sp.E):
        return expr
    if expr.func in _SYNONYMS:
        return reduced(_SYNONYMS[expr.func](*expr.args), chart)
    if isinstance(expr, _KNOWN):
        return _vetted(expr.func(*(reduced(arg, chart) for arg in expr.args)))
    if isinstance(expr, sp.Derivative) and all(
        x.is_Symbol and order.is_Integer for x, order in expr.variable_count
    ):
        free = {x: _like(x, chart.get(x, x)) for x in expr.variables}
        inner = reduced(expr.expr, chart | free)
        slope = inner.diff(*map(free.get, expr.variables), simplify=False)
        return reduced(slope, {new: chart.get(x, x) for x, new in free.items()})
    if isinstance(expr, sp.Integral):
        return _integral(expr, tuple(chart.items()))
    if isinstance(expr, sp.Subs | sp.Sum):
        return sp.Add(*(reduced(part, at) for part, at in _instances(expr, chart)))
    raise UndecidedClaim(f"the checks cannot vouch for {expr}")


def unmet(expr: Any, chart: Point, smooth: bool = False) -> Iterator[Need]:
    """What ``expr`` needs in order to be defined, less what is proved to hold."""
    parts = [(arg, chart) for arg in expr.args]
    if expr.func in _SYNONYMS:
        parts.append((_SYNONYMS[expr.func](*expr.args), chart))
    elif isinstance(expr, sp.Derivative):
        parts, smooth = [(expr.expr, chart)], True
    elif isinstance(expr, sp.Subs | sp.Sum | sp.Integral):
        bound = expr.variables
        ends = (
            expr.point
            if isinstance(expr, sp.Subs)
            else sp.flatten(each[1:] for each in expr.limits)
        )
        parts = [(end, chart) for end in ends]
        for part, inside in _instances(expr, chart):
            for need in unmet(part, inside, smooth):
                if need.part.has(*bound):
                    raise UndecidedClaim(f"{expr} needs {need.part} {need.sign} 0")
                yield need
    for part, at in parts:
        yield from unmet(part, at, smooth)
    for part, sign in _needs(expr, chart, smooth):
        charted = reduced(part, chart)
        if not signs(charted) <= ALLOWED[sign]:
            yield Need(part, sign, charted)


def _vetted(expr: Any) -> Any:
    """Refuse a number whose sign SymPy mistakes, as it does loggamma(1.000001)."""
    if expr.is_Function and expr.is_number:
        value = ball(expr, {})
        if (expr.is_nonnegative and value < 0) or (expr.is_nonpositive and value > 0):
            raise UndecidedClaim(f"SymPy mistakes the sign of {expr}")
    return expr


def _needs(expr: Any, chart: Point, smooth: bool) -> Iterator[tuple[Any, str]]:
    if expr.is_Pow and expr.exp.is_Integer:
        if expr.exp < 0:
            yield expr.base, "≠"
    elif expr.is_Pow:
        vanishes = not smooth and signs(reduced(expr.exp, chart)) == POSITIVE
        yield expr.base, "≥" if vanishes else ">"
    elif isinstance(expr, sp.log | sp.gamma | sp.loggamma):
        yield expr.args[0], ">"
    elif isinstance(expr, sp.asin | sp.acos):
        yield 1 - expr.args[0] ** 2, ">" if smooth else "≥"
    elif isinstance(expr, sp.Abs) and smooth:
        yield expr.args[0], "≠"
    elif isinstance(expr, sp.Subs):
        # SymPy has already simplified without the values that a symbol cannot take.
        for x, value in zip(expr.variables, expr.point, strict=True):
            if x.is_integer and not value.is_integer:
                raise ValueError(f"{x} is whole, and {value} may not be")
            own = assumed_signs(x)
            yield from ((value, sign) for sign in ALLOWED if ALLOWED[sign] == own)


def _like(x: sp.Symbol, value: Any) -> sp.Symbol:
    return sp.Dummy(
        x.name, **{"positive" if signs(value) == POSITIVE else "real": True}
    )


def _instances(expr: Any, chart: Point) -> list[tuple[Any, Point]]:
    """The body of a substitution, sum or integral, with each chart it is read in."""
    if isinstance(expr, sp.Subs):
        values = (reduced(value, chart) for value in expr.point)
        return [(expr.expr, chart | dict(zip(expr.variables, values, strict=True)))]
    body, x, low, high = _outermost(expr, chart)
    if isinstance(expr, sp.Integral):
        return [(body, chart | {x: _fit(x, _between(low, high))})]
    if not (low.is_Integer and high.is_Integer and low <= high):
        raise UndecidedClaim(f"the checks cannot vouch for {expr}")
    return [(body, chart | {x: _fit(x, k)}) for k in sp.Range(low, high + 1)]


def _fit(x: sp.Symbol, value: Any) -> Any:
    """Refuse a range that x cannot take."""
    if not signs(value) <= assumed_signs(x) or (x.is_integer and not value.is_Integer):
        raise ValueError(f"{x} is given values that go against what is assumed of it")
    return value


def _outermost(expr: Any, chart: Point) -> tuple[Any, Any, Any, Any]:
    *inner, (x, *ends) = expr.limits
    if len(ends) != 2:
        raise ValueError(f"{expr} needs both ends of its range")
    low, high = (end if abs(end) == sp.oo else reduced(end, chart) for end in ends)
    return expr.func(expr.function, *inner) if inner else expr.function, x, low, high


def _between(low: Any, high: Any) -> Any:
    """An expression that ranges over the open interval."""
    s = sp.Dummy(positive=True)
    ends = [end for end in (low, high) if abs(end) != sp.oo]
    if len(ends) == 2:
        return (low + high * s) / (1 + s)
    return ends[0] + s * sp.sign(low + high - ends[0]) if ends else sp.Dummy(real=True)


@lru_cache(maxsize=256)
def _integral(expr: Any, chart_items: tuple[tuple[Any, Any], ...]) -> Any:
    chart = dict(chart_items)
    body, variable, low, high = _outermost(expr, chart)
    x = _like(variable, _between(low, high))
    integrand = reduced(body, chart | {variable: x})
    # An inner integral's formula may have a hole that this one would not bridge.
    if body.has(sp.Integral) and any(unmet(integrand, {x: _between(low, high)})):
        raise UndecidedClaim(f"the checks cannot vouch for {expr}")
    constant, rest = integrand.as_independent(x, as_Add=False)
    value = _gauss_or_gamma(rest, x, low) if high == sp.oo else None
    return constant * (
        _by_antiderivative(rest, x, low, high) if value is None else value
    )


def _gauss_or_gamma(integrand: Any, x: sp.Symbol, low: Any) -> Any:
    """Integrate a polynomial × x^s × an exponential to infinity, if it is standard."""
    factors = sp.Mul.make_args(sp.expand_power_base(integrand))
    exponent = sp.expand(sum(f.args[0] for f in factors if isinstance(f, sp.exp)))
    s = sum(f.exp for f in factors if f.is_Pow and f.base == x)
    rest = [
        f for f in factors if not (isinstance(f, sp.exp) or f.is_Pow and f.base == x)
    ]
    if not sp.Mul(*rest).is_polynomial(x) or sp.S(s).has(x):
        return None
    terms = [(c, s + k) for (k,), c in sp.Poly(sp.Mul(*rest), x).terms()]
    whole = all(sp.S(k).is_Integer and k >= 0 for _, k in terms)
    if (
        low == -sp.oo
        and whole
        and exponent.is_polynomial(x)
        and sp.degree(exponent, x) == 2
    ):
        a, b, level = map(sp.factor, sp.Poly(exponent, x).all_coeffs())
        _require_convergence(integrand, -a)
        tilt = sp.Dummy(real=True)
        mass = sp.sqrt(sp.pi / -a) * sp.exp(level - tilt**2 / (4 * a))
        return sum(c * mass.diff(tilt, k).xreplace({tilt: b}) for c, k in terms)
    level, varying = exponent.as_independent(x, as_Add=True)
    rate, order = sp.factor(-varying).as_coeff_exponent(x)
    if low == 0 and order.is_Rational and order and not rate.has(x):
        shapes = [(c, (k + 1) / order) for c, k in terms]
        _require_convergence(integrand, rate, *(shape for _, shape in shapes))
        total = sum(c * sp.gamma(shape) / rate**shape for c, shape in shapes)
        return sp.exp(level) * total / abs(order)
    return None


def _require_convergence(integrand: Any, *parameters: Any) -> None:
    if any(signs(parameter) != POSITIVE for parameter in parameters):
        raise UndecidedClaim(f"the integral of {integrand} may diverge")


def _by_antiderivative(integrand: Any, x: sp.Symbol, low: Any, high: Any) -> Any:
    """SymPy proposes an antiderivative, which is verified before it is used."""
    # SymPy's two general methods can run for ever; only waves need one of them.
    wavy = integrand.has(sp.sin, sp.cos)
    waves = TR8(sp.expand(integrand)) if wavy else integrand
    methods = {"meijerg": False, "heurisch": None if wavy else False}
    proposal = sp.integrate(waves, x, conds="none", **methods)
    if proposal.has(sp.Integral):
        raise UndecidedClaim(f"SymPy finds no antiderivative of {integrand}")
    primitive, anywhere = reduced(proposal, {}), {x: sp.Dummy(real=True)}
    # A proper integral is continuous in its parameters. So a formula for it holds
    # also where that formula has a removable hole, as sin(θ)/θ has.
    finite = sp.oo not in (abs(low), abs(high))
    proper = finite and not any(unmet(integrand, anywhere))
    for need in unmet(primitive, {x: _between(low, high)}, smooth=True):
        removable = need.sign == "≠" and need.part.is_polynomial()
        if need.part.has(x) or not (proper and removable):
            raise UndecidedClaim(f"an antiderivative needs {need.part} {need.sign} 0")
    if not is_zero(primitive.diff(x) - waves):
        raise UndecidedClaim(f"the antiderivative of {integrand} is not verified")
    if finite and not any(need.part.has(x) for need in unmet(primitive, anywhere)):
        return primitive.xreplace({x: high}) - primitive.xreplace({x: low})
    far = sp.Dummy(positive=True)

    def at(end: Any, other: Any) -> Any:
        inward = other - end if finite else sp.sign(other)
        path = sp.sign(end) * far if abs(end) == sp.oo else end + inward / far
        value = find_limit(primitive.xreplace({x: path}), far)
        if abs(value) == sp.oo:
            raise UndecidedClaim(f"the integral of {integrand} diverges")
        return value

    return at(high, low) - at(low, high)
