"""Branch and bound for the supremum of an expression over a box."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import sympy as sp
from flint import arb

from posterior_consistency.checks._intervals import (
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
from posterior_consistency.checks._ticks import UndecidedClaim

MOST_BOXES = 20_000
MOST_CUTS = 120  # of one side of a box


class Search:
    """Keeps ``low <= sup expr <= high``, with expr >= low at the point ``best``.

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
        for _ in range(MOST_BOXES // 2):
            if done():
                return
            _, _, box, cuts = self._queue[0]
            sides = [i for i, side in enumerate(box) if side.low < side.high]
            if not sides or min(cuts[i] for i in sides) == MOST_CUTS:
                break
            heapq.heappop(self._queue)
            i = min(sides, key=cuts.__getitem__)
            cuts = (*cuts[:i], cuts[i] + 1, *cuts[i + 1 :])
            low, centre, high = box[i].low, box[i].centre, box[i].high
            for half in (Interval(low, centre), Interval(centre, high)):
                self._push((*box[:i], half, *box[i + 1 :]), cuts)
        stuck = self._located(tuple(side.centre for side in self._queue[0][2]))
        raise UndecidedClaim(f"bisection does not settle near {show(stuck)}")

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


def show(point: Mapping[sp.Symbol, float]) -> str:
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
