"""When two relations say the same thing, whatever the order and form of their terms."""

from functools import cache
from typing import Any

import sympy as sp

from .latex import Link

_TURNED = {">": "<", r"\ge": r"\le"}


@cache
def link_key(link: Link) -> tuple[Any, ...]:
    """Equal for two links that are rearrangements of each other."""
    left, sign, right = link
    if sign in _TURNED:
        left, sign, right = right, _TURNED[sign], left
    if not sign:
        return sign, canonical(left)
    both = sp.Tuple(left, right)
    if sign not in ("=", "<", r"\le", r"\ne") or both.has(sp.oo, sp.MatrixBase):
        return sign, canonical(left), canonical(right)
    gap = canonical(right - left)
    if gap.is_number:  # or 1 = 1 would bind 2 = 2
        return sign, canonical(left), canonical(right)
    return sign, frozenset([gap, canonical(-gap)]) if sign in ("=", r"\ne") else gap


@cache
def canonical(expr: Any) -> Any:
    """One form for expressions that differ only by the rules of arithmetic."""
    if expr.is_Atom or not isinstance(expr, sp.Expr) or expr.is_Matrix:
        return expr
    opaque: dict[Any, Any] = {}

    def polynomial(part: Any) -> Any:
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(polynomial, part.args))
        if part.is_Pow or part.is_Function:
            part = part.func(*map(canonical, part.args))
        if part.is_Atom:
            return part
        return opaque.setdefault(part, sp.Symbol(f"[{sp.srepr(part)}]"))

    found = sp.cancel(polynomial(expr))
    return found.xreplace({symbol: part for part, symbol in opaque.items()})
