"""Inequalities and suprema proved on a whole domain, in ball arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import sympy as sp
from flint import arb, ctx
from IPython.display import display

from posterior_consistency._inputs import count
from posterior_consistency.checks._domain import assumptions
from posterior_consistency.checks._expressions import (
    define,
    expression,
    require_two_sides,
    unfolded,
)
from posterior_consistency.checks._printing import Relation
from posterior_consistency.checks._search import Search, show
from posterior_consistency.checks._signs import assumed_signs
from posterior_consistency.checks._ticks import FalseClaim, Tick, checking

Box = Mapping[sp.Symbol, tuple[Any, Any]]

_BITS = 192
_SUPREMUM = define(r"\sup_{#1}#2", lambda variables, expr: expr)


@dataclass(frozen=True)
class Supremum:
    """What :func:`supremum` proved.

    Attributes
    ----------
    value : flint.arb
        A ball that contains the supremum. ``float(value)`` is its centre.
    at : mapping from symbol to float
        A point where the expression takes a value in that ball. At a smooth peak it
        agrees with the maximiser to about half as many digits as ``value`` has.
    """

    value: arb
    at: Mapping[sp.Symbol, float]

    def __repr__(self) -> str:
        return f"supremum {self.value} near {show(self.at)}"


def bounded(expr: Any, bound: Any, domain: Box, claim: str) -> None:
    """Prove that ``expr <= bound`` at every point of a box, by bisection.

    Parameters
    ----------
    expr, bound : SymPy expressions or numbers
        Built from arithmetic, powers, ``exp``, ``log``, ``sin``, ``cos``, ``Abs``
        and :class:`Sinc`. A float stands for its decimal, of at most 15 digits.
    domain : mapping from symbol to (low, high)
        Finite ends are included; an end may be ``sympy.oo`` or ``-sympy.oo``.
        The range must agree with the symbol's own assumptions: one that starts at
        0 needs a symbol that is nonnegative or just real, not positive.
    claim : str
        The line to print.

    Raises
    ------
    FalseClaim
        With a point where the bound fails.
    UndecidedClaim
        When 20,000 boxes do not settle it. The usual causes are a bound that is
        attained, a side that is not real and finite throughout, or
        sin(t)/t at 0 (write ``Sinc(t)``).

    Examples
    --------
    >>> import sympy as sp
    >>> t = sp.Symbol("t")
    >>> bounded(-sp.sinc(t), 0.22, {t: (0, sp.oo)}, "sin t / t ≥ −0.22")
    ✓ certified: sin t / t ≥ −0.22
      -sinc(t) ≤ 0.22 for t ≥ 0
    """
    ends = _ends(domain)
    expr, bound = _exact("expr", expr, ends), _exact("bound", bound, ends)
    require_two_sides(expr, bound)
    tick = Tick("certified", claim, Relation(expr, "≤", bound), _conditions(ends))
    with checking(tick), ctx.workprec(_BITS):
        sides = unfolded(expr), unfolded(bound)
        search = Search(sides[0] - sides[1], ends, sides)
        search.refine_until(lambda: search.high <= 0 or search.low > 0)
        if search.low > 0:
            raise FalseClaim(f"over by {float(search.low):.2g} at {show(search.best)}")
    display(tick)


def supremum(expr: Any, domain: Box, claim: str, *, digits: int = 12) -> Supremum:
    """Enclose the supremum of ``expr`` over a box, and print it after the claim.

    The arguments and limits are those of :func:`bounded`. The enclosure is narrower
    than a hundredth of the last of ``digits`` decimal places (at most 25).

    Examples
    --------
    >>> import sympy as sp
    >>> t = sp.Symbol("t")
    >>> trough = supremum(-sp.sinc(t), {t: (0, sp.oo)}, "depth of sinc", digits=10)
    ✓ certified: depth of sinc = 0.2172336282
      sup_{t}(-sinc(t)) ≈ 0.2172336282 for t ≥ 0
    >>> round(trough.at[t], 3)
    4.493
    """
    ends = _ends(domain)
    expr = _exact("expr", expr, ends)
    digits = count("digits", digits, 1, 25)
    tick = Tick("certified", claim, conditions=_conditions(ends))
    with checking(tick), ctx.workprec(_BITS):
        width = arb(10) ** -(digits + 2)
        search = Search(unfolded(expr), ends)
        search.refine_until(lambda: search.high - search.low < width)
        value = search.low.union(search.high)
        scaled = (value.mid() * 10**digits + 0.5).mid().floor().unique_fmpz()
    whole, decimals = divmod(abs(int(scaled)), 10**digits)
    sign = "-" if scaled < 0 else ""
    text = f"{sign}{whole}.{decimals:0{digits}d}"
    variables = sp.Tuple(*ends) if len(ends) > 1 else next(iter(ends))
    found = Relation(_SUPREMUM(variables, expr), "≈", sp.Rational(text))
    display(replace(tick, claim=f"{claim} = {text}", relation=found))
    return Supremum(value, MappingProxyType(search.best))


def _exact(name: str, value: Any, domain: Mapping[sp.Symbol, Any]) -> sp.Expr:
    expr = expression(name, value, decimals=True)
    opened = unfolded(expr)
    if opened.has(sp.oo, -sp.oo, sp.I):
        raise ValueError(f"{name} must be real and finite, not {expr}")
    if missing := sorted(map(str, opened.free_symbols - set(domain))):
        raise ValueError(f"domain gives no range for {', '.join(missing)} in {name}")
    return expr


def _ends(domain: Box) -> dict[sp.Symbol, sp.Tuple]:
    if not isinstance(domain, Mapping) or not domain:
        raise TypeError("domain must map one or more symbols to (low, high)")
    ends = {}
    for x, pair in domain.items():
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (isinstance(x, sp.Symbol) and is_pair):
            raise TypeError(f"domain must map symbols to (low, high), not {x}: {pair}")
        low, high = (expression(f"domain[{x}]", end, decimals=True) for end in pair)
        if not (low.is_comparable and high.is_comparable and low < high):
            raise ValueError(f"domain[{x}] must be numbers low < high, not {pair}")
        assumptions(x)
        if x.is_integer:
            raise ValueError(f"domain[{x}] needs a real {x}, not a whole one")
        # SymPy has already simplified without the values that x cannot take.
        if not set(range(sp.sign(low), sp.sign(high) + 1)) <= assumed_signs(x):
            raise ValueError(
                f"domain[{x}] goes against the sign that is assumed of {x}; a symbol "
                "that reaches 0 is nonnegative, not positive"
            )
        ends[x] = sp.Tuple(low, high)
    return ends


def _conditions(ends: Mapping[sp.Symbol, sp.Tuple]) -> list[Relation]:
    conditions = []
    for x, pair in ends.items():
        limits = zip("≥≤", pair, strict=True)
        finite = [Relation(x, sign, end) for sign, end in limits if end.is_finite]
        conditions += finite or [Relation(x, "∈", sp.Reals)]
    return conditions
