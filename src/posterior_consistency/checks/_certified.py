"""Inequalities and suprema proved on a whole domain, in ball arithmetic."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import sympy as sp
from flint import arb, ctx
from IPython.display import display

from .._core.inputs import count
from ._domain import assumptions
from ._expressions import define, expression, require_two_sides, unfolded
from ._intervals import (
    INFINITY,
    Box,
    Interval,
    Ranges,
    Undefined,
    Unsupported,
    add,
    hull,
    multiply,
    prepared,
)
from ._signs import assumed_signs
from ._ticks import FalseClaim, Relation, Tick, UndecidedClaim, checking

_Ends = Mapping[sp.Symbol, tuple[Any, Any]]

_BITS = 192  # the 25 digits that may be asked for, and as many again to cancel
_SUPREMUM = define(r"\sup_{#1}#2", lambda variables, expr: expr)
_MOST_BOXES = 20_000  # tuned: some seconds' work
_MOST_CUTS = 120  # of one side of a box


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
        return f"supremum {self.value} near {_show(self.at)}"


def bounded(expr: Any, bound: Any, domain: _Ends, claim: str) -> None:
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
    >>> from posterior_consistency.checks import bounded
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
        search = _Search(sides[0] - sides[1], ends, sides)
        search.refine_until(lambda: search.high <= 0 or search.low > 0)
        if search.low > 0:
            raise FalseClaim(f"over by {float(search.low):.2g} at {_show(search.best)}")
    display(tick)


def supremum(expr: Any, domain: _Ends, claim: str, *, digits: int = 12) -> Supremum:
    """Enclose the supremum of ``expr`` over a box, and print it after the claim.

    The arguments and limits are those of :func:`bounded`. The enclosure is narrower
    than a hundredth of the last of ``digits`` decimal places (at most 25).

    Examples
    --------
    >>> import sympy as sp
    >>> from posterior_consistency.checks import supremum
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
        search = _Search(unfolded(expr), ends)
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


def _ends(domain: _Ends) -> dict[sp.Symbol, sp.Tuple]:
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


class _Search:
    """Branch and bound. Keeps ``low <= sup expr <= high``, ``low`` at ``best``.

    No box is settled until ``expr`` is defined on it, and so is each of ``sides``:
    what is undefined in them may have cancelled from ``expr``.
    """

    def __init__(
        self,
        expr: sp.Expr,
        domain: Mapping[sp.Symbol, sp.Tuple],
        sides: Iterable[sp.Expr] = (),
    ):
        # New coordinates put the finite ends at 0 and 1, so that every point tried
        # lies in the domain, even when an end is irrational.
        self._variables = [sp.Dummy(real=True) for _ in domain]
        charts = list(map(_chart, self._variables, domain.values()))
        self._place = {x: chart[0] for x, chart in zip(domain, charts, strict=True)}
        self._expr = prepared(expr).xreplace(self._place)
        self._gradient = [self._expr.diff(t) for t in self._variables]
        self._whole = tuple(chart[1] for chart in charts)
        self._far_form = self._in_reciprocals(self._expr)
        charted = prepared(sp.Tuple(expr, *sides)).xreplace(self._place)
        self._parts = [
            (part, part.func(*map(self._in_reciprocals, part.args), evaluate=False))
            for part in charted.atoms(sp.Pow, sp.Function)
        ]
        self._queue: list[tuple[arb, int, Box, tuple[int, ...]]] = []
        self._order = itertools.count()
        self._point = tuple(side.centre for side in self._whole)
        self.low = -INFINITY
        self._push(self._whole, (0,) * len(domain))

    @property
    def high(self) -> arb:
        return max(-self._queue[0][0], self.low) if self._queue else self.low

    @property
    def best(self) -> dict[sp.Symbol, float]:
        return self._located(self._point)

    def refine_until(self, done: Callable[[], bool]) -> None:
        """Bisect the box with the highest ceiling until ``done()``."""
        for _ in range(_MOST_BOXES // 2):
            if done():
                return
            _, _, box, cuts = self._queue[0]
            sides = [i for i, side in enumerate(box) if side.low < side.high]
            if not sides or min(cuts[i] for i in sides) == _MOST_CUTS:
                break
            heapq.heappop(self._queue)
            i = min(sides, key=cuts.__getitem__)
            cuts = (*cuts[:i], cuts[i] + 1, *cuts[i + 1 :])
            low, centre, high = box[i].low, box[i].centre, box[i].high
            for half in (Interval(low, centre), Interval(centre, high)):
                self._push((*box[:i], half, *box[i + 1 :]), cuts)
        stuck = self._located(tuple(side.centre for side in self._queue[0][2]))
        raise UndecidedClaim(f"bisection does not settle near {_show(stuck)}")

    def _push(self, box: Box, cuts: tuple[int, ...]) -> None:
        ranges = Ranges(self._variables, box)
        ceiling, slopes = INFINITY, None
        if not all(_is_defined(forms, ranges) for forms in self._parts):
            # Newest first, so that the search soon gives up at a real pole.
            entry = (-ceiling, -next(self._order), box, cuts)
            return heapq.heappush(self._queue, entry)
        with suppress(Undefined, Unsupported):  # as the slope of gamma is
            ceiling = ranges(self._expr).high
            slopes = [ranges(slope) for slope in self._gradient]
        with suppress(Undefined):
            ceiling = min(ceiling, ranges(self._far_form).high)
        if ceiling < self.low:
            return
        if slopes and (face := tuple(map(_uphill_end, box, slopes))) != box:
            return self._push(face, cuts)
        centre = tuple(side.centre for side in box)
        with suppress(Undefined):
            value = Ranges(self._variables, list(map(hull, centre)))(self._expr)
            if value.low > self.low:
                self.low, self._point = value.low, centre
            if slopes:
                # The mean value theorem: its error shrinks like the width squared.
                for side, middle, slope in zip(box, centre, slopes, strict=True):
                    value = add(value, multiply(slope, add(side, hull(-middle))))
                ceiling = min(ceiling, value.high)
        heapq.heappush(self._queue, (-ceiling, next(self._order), box, cuts))

    def _in_reciprocals(self, expr: sp.Expr) -> sp.Expr:
        """Turn t/(t + sin t), which is ∞/∞ on a half-line, into 1/(1 + sin t/t)."""
        for t, side in zip(self._variables, self._whole, strict=True):
            if not side.finite:
                u = sp.Dummy(real=True)
                expr = sp.together(expr.xreplace({t: 1 / u})).xreplace({u: 1 / t})
        return prepared(expr)

    def _located(self, point: tuple[arb, ...]) -> dict[sp.Symbol, float]:
        values = dict(zip(self._variables, map(float, point), strict=True))
        return {x: float(place.subs(values)) for x, place in self._place.items()}


def _show(point: Mapping[sp.Symbol, float]) -> str:
    return ", ".join(f"{x} = {value:.6g}" for x, value in point.items())


def _is_defined(forms: Iterable[sp.Expr], ranges: Ranges) -> bool:
    for form in forms:
        with suppress(Undefined):
            ranges(form)
            return True
    return False


def _chart(t: sp.Symbol, ends: sp.Tuple) -> tuple[sp.Expr, Interval]:
    """A variable in terms of t, and the range of t."""
    low, high = ends
    if low.is_finite and high.is_finite:
        return low + (high - low) * t, Interval(arb(0), arb(1))
    if low.is_finite or high.is_finite:
        return low + t if low.is_finite else high - t, Interval(arb(0), INFINITY)
    return t, Interval(-INFINITY, INFINITY)


def _uphill_end(side: Interval, slope: Interval) -> Interval:
    """Where the expression is monotone in a variable, only one end matters."""
    if slope.low >= 0 and side.high.is_finite():
        return hull(side.high)
    if slope.high <= 0 and side.low.is_finite():
        return hull(side.low)
    return side
