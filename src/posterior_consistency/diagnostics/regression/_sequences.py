"""Limits of sequences in n, taken only where SymPy's algorithm is sound.

Expressions built from arithmetic, exp and log do not oscillate, and Gruntz's algorithm
finds their limits. Others are first reduced to such an expression, or left undecided.
"""

from functools import lru_cache
from typing import Any, TypeAlias

import sympy as sp

Expr: TypeAlias = Any

n = sp.Symbol("n", positive=True, integer=True)
_x = sp.Dummy("x", positive=True)

LONGEST_PERIOD = 12
_MOST_OPERATIONS = 100
_HIGHEST_POWER = 20
_ROUNDOFF = 1e-13  # some 30 units in the last place of a double as large as 20
_DENOMINATOR = 10**5  # under 1 in 1000 floats is that near such a fraction by chance
_ROUNDING = (sp.floor, sp.ceiling)
_COSTLY = (sp.Pow, sp.exp, sp.factorial, sp.gamma, sp.binomial, sp.harmonic)


class Undecided(Exception):
    """No limit can be vouched for; the message says why."""


def sequence(name: str, value: Any) -> Expr:
    """Return ``value`` as an exact expression in our n, whatever the caller's n was."""
    try:
        expr = sp.sympify(value, strict=True)
    except sp.SympifyError:
        expr = None
    if not isinstance(expr, sp.Expr) or expr.is_Matrix:
        raise TypeError(
            f"{name} must be a number or a SymPy expression in n, not {value!r:.60}. "
            "Import n from posterior_consistency.diagnostics.regression, and write "
            f"{name}=n / 3 or {name}=sympy.log(n), with no quotes"
        )
    if others := sorted({str(symbol) for symbol in expr.free_symbols} - {"n"}):
        raise ValueError(f"{name} may depend on n only, not on {', '.join(others)}")
    if expr.has(sp.nan, sp.oo, -sp.oo, sp.zoo, sp.I):
        raise ValueError(f"{name} must be real and finite, not {expr}")
    if sp.count_ops(expr) > _MOST_OPERATIONS:
        raise ValueError(f"{name} is past the limit of {_MOST_OPERATIONS} operations")
    expr = _exact(name, expr.xreplace(dict.fromkeys(expr.free_symbols, n)))
    if _power(expr) > _HIGHEST_POWER:  # SymPy would try to multiply it out
        raise ValueError(f"{name} has a power past the limit of {_HIGHEST_POWER}")
    return expr


def _exact(name: str, expr: Expr, exponent: bool = False) -> Expr:
    """Read each float as the fraction that was meant, before arithmetic rounded it.

    SymPy has already made n**0.1 * n**0.2 / n**0.3 into n**5.6e-17, which is unbounded.
    """
    if not expr.has(sp.Float):
        return expr
    if not expr.is_Float:
        parts = enumerate(expr.args)
        return expr.func(*(_exact(name, x, expr.is_Pow and i == 1) for i, x in parts))
    simple = sp.Rational(expr).limit_denominator(_DENOMINATOR)
    if expr + expr / 2**40 == expr and simple != sp.Rational(expr):
        raise ValueError(f"{name} holds a single-precision float; use a Python float")
    written = sp.nsimplify(expr, rational=True)
    if abs(simple - expr) > _ROUNDOFF:
        return written
    if simple:
        return simple
    if written == sp.Rational(f"{expr:.5e}"):  # few digits, so small on purpose
        return written
    if exponent:
        return sp.S.Zero
    raise ValueError(
        f"{name} holds {expr:.3g}, which may be a 0 spoilt by rounding: write its "
        "numbers exactly, as in sympy.Rational(3, 10)"
    )


def _power(expr: Expr) -> Expr:
    """The highest constant power taken of anything in n, counting powers of powers."""
    inner = max((_power(part) for part in expr.args if part.has(n)), default=1)
    constant = expr.is_Pow and expr.exp.is_comparable and expr.has(n)
    return inner * max(abs(expr.exp), 1) if constant else inner


def value_at(expr: Expr, size: int) -> Expr:
    """One term. Large powers are taken in floating point; astronomical ones are NaN."""
    if expr == n or not expr.has(n):
        return expr.subs(n, size)
    parts = [value_at(part, size) for part in expr.args]
    if sp.nan in parts:
        return sp.nan
    if isinstance(expr, _COSTLY) and parts[0] != -1 and parts[-1].is_comparable:
        if abs(parts[-1]) > 1e20:
            return sp.nan
        if abs(parts[-1]) > 100:
            return expr.func(*parts, evaluate=False).evalf(50)
    return expr.func(*parts)


def period(*sequences: Expr) -> int:
    """The least step along which no sequence oscillates; 1 if there is none."""
    for step in range(1, LONGEST_PERIOD + 1):
        parts = (along(s, step, start) for s in sequences for start in range(step))
        if not any(part.find(_oscillates) for part in parts):
            return step
    return 1


def along(expr: Expr, step: int, start: int) -> Expr:
    """The subsequence of the terms start + step, start + 2 step, and so on."""
    return expr.subs(n, step * n + start).replace(
        lambda part: isinstance(part, sp.sin | sp.cos),
        lambda wave: wave.func(wave.args[0].expand()),
    )


def limit(expr: Expr) -> Expr:
    """The limit as n grows, which may be infinite."""
    return _smooth_limit(equivalent(expr))


def sign(expr: Expr) -> int:
    """The sign that the terms keep from some n on."""
    return _smooth_sign(equivalent(expr))


def rounded_down(expr: Expr) -> Expr:
    """floor(expr) for large n if that is a constant, and otherwise ``expr`` itself."""
    end = limit(expr)
    if end.is_infinite:
        return expr
    return end - 1 if end.is_integer and sign(expr - end) < 0 else sp.floor(end)


def never_falls(expr: Expr) -> bool:
    """Whether the terms are nondecreasing from some n on."""
    if expr.has(*_ROUNDING) and not expr.find(_oscillates):
        keeps_order = isinstance(expr, (*_ROUNDING, sp.Add, sp.Max, sp.Min, sp.log))
        positive = (expr.is_Mul or expr.is_Pow) and all(sign(a) > 0 for a in expr.args)
        if (keeps_order or positive) and all(map(never_falls, expr.args)):
            return True
    rise = expr.subs(n, n + 1) - expr
    step = period(rise)
    return all(sign(along(rise, step, start)) >= 0 for start in range(step))


def equivalent(expr: Expr) -> Expr:
    """An expression in arithmetic, exp and log whose ratio to ``expr`` tends to 1."""
    return _reduce(expr)[0]


@lru_cache(maxsize=1024)
def _reduce(expr: Expr) -> tuple[Expr, bool]:
    """An equivalent, and whether it even equals ``expr`` for large n."""
    if expr == n or (expr.is_number and expr.is_real):
        return expr, True
    if _oscillates(expr):
        raise Undecided(
            f"{expr} may oscillate, and not with a period of {LONGEST_PERIOD} or less"
        )
    known = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.Abs, sp.Max, sp.Min, *_ROUNDING)
    if not isinstance(expr, known):
        raise Undecided(f"the limit of {expr} is beyond this tool")
    parts, equalities = zip(*map(_reduce, expr.args), strict=True)
    first, equal = parts[0], all(equalities)
    if isinstance(expr, _ROUNDING):
        if _smooth_limit(first).is_infinite:
            return first, False
        side = 1 if isinstance(expr, sp.floor) else -1
        return side * rounded_down(side * expr.args[0]), True
    if isinstance(expr, sp.Abs):
        return _smooth_sign(first) * first, equal
    if isinstance(expr, sp.Max | sp.Min):
        side = 1 if isinstance(expr, sp.Max) else -1
        for other in parts[1:]:
            first = other if side * _smooth_sign(other - first) > 0 else first
        return first, equal
    if isinstance(expr, sp.log | sp.Pow) and not _is_real(expr, first):
        raise Undecided(f"{expr} is not a real number for large n")
    if not (equal or _tolerates_rounding(expr, parts)):
        raise Undecided(f"the limit of {expr} depends on how its terms are rounded")
    return expr.func(*parts), equal


def _is_real(expr: Expr, base: Expr) -> bool:
    """Whether a logarithm or power of ``base`` is defined for large n."""
    side = _smooth_sign(base)
    if side > 0 or not expr.is_Pow:
        return side > 0
    return bool(expr.exp.is_Integer if side < 0 else expr.exp.is_positive)


def _tolerates_rounding(expr: Expr, parts: tuple[Expr, ...]) -> bool:
    """Whether a vanishing relative error in the arguments stays one in the result."""
    if expr.is_Add:
        size = sum(_smooth_sign(part) * part for part in parts)
        return bool(_smooth_limit(sp.Add(*parts) / size) != 0)
    if isinstance(expr, sp.log):
        return bool(_smooth_limit(parts[0]) != 1)
    return bool(expr.is_Mul or (expr.is_Pow and expr.exp.is_number))


def _oscillates(part: Expr) -> bool:
    waves = (sp.sin, sp.cos, sp.tan, sp.Mod, sp.Piecewise)
    alternates = part.is_Pow and part.base.is_negative and part.exp.has(n)
    return bool(alternates or (isinstance(part, waves) and part.has(n)))


@lru_cache(maxsize=1024)
def _smooth_limit(expr: Expr) -> Expr:
    try:
        end = sp.gruntz(expr.subs(n, _x), _x, sp.oo)
    except (NotImplementedError, ValueError, RecursionError, sp.PoleError):
        end = sp.nan
    end = sp.simplify(end)
    if not (end.is_number and end.is_extended_real) or end.is_zero is None:
        raise Undecided(f"SymPy finds no limit for {expr}")
    # Floats that stand for irrational powers may cancel, all but their last digits.
    powers = (part.exp for part in expr.atoms(sp.Pow) if part.exp.is_Rational)
    if (end.is_zero or end.is_infinite) and any(x.q > _DENOMINATOR for x in powers):
        nudge = sp.Rational(1, round(1 / _ROUNDOFF)) * (1 if end.is_zero else -1)
        if sp.gruntz(expr.subs(n, _x) * _x**nudge, _x, sp.oo) != end:
            raise Undecided("a limit turns on a power's last digits; write it exactly")
    return end


def _smooth_sign(expr: Expr) -> int:
    end = _smooth_limit(expr)
    if end == 0 and sp.simplify(expr) != 0:
        end = _smooth_limit(1 / expr)
    return int(sp.sign(end))
