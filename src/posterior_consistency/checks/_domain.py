"""The values that a claim's symbols range over, and a few points among them."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from ._expressions import expression, require_distinct_names, unfolded
from ._reduce import Point, reduced
from ._signs import (
    ALLOWED,
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    assumed_signs,
    signs,
)
from ._ticks import Relation

_SPELLED = {"<=": "≤", ">=": "≥", "==": "=", "<": "<", ">": ">"}
_KINDS = {
    POSITIVE: "positive",
    NONNEGATIVE: "nonnegative",
    NEGATIVE: "negative",
    NONPOSITIVE: "nonpositive",
    NONZERO: "nonzero",
    ANY: "real",
}
_TRIAL_VALUES = [
    sp.Rational(text)
    for text in "1 2 3 4 7 12 40 1001 1/50 1/3 3/5 9/10 5/2 0 -1/4 -1 -3 -11".split()  # noqa: SIM905
]
_TRIAL_POINTS = 24


class Domain:
    """The points that meet the symbols' assumptions and the given hypotheses.

    ``chart`` writes each symbol in coordinates that are free but for their sign: if
    p < n is given, n becomes p plus a positive coordinate. The chart covers the
    domain, and may cover more. A proof holds on all of it; a counterexample must
    also meet ``conditions``.
    """

    def __init__(self, symbols: Iterable[sp.Symbol], given: Iterable[Any] = ()):
        given = [given] if isinstance(given, sp.Basic) else given
        hypotheses = [_hypothesis(each) for each in given if each is not sp.true]
        sides = [unfolded(side) for each in hypotheses for side in each[::2]]
        everything = sp.Tuple(*symbols, *sides)
        require_distinct_names(everything)
        self.symbols = sorted(everything.free_symbols, key=str)
        self._whole: set[sp.Symbol] = set()
        self.chart = {x: self._coordinate(x) for x in self.symbols}
        self._solved: set[sp.Symbol] = set()
        self._implied: set[sp.Symbol] = set()  # whose sign a hypothesis already gives
        for hypothesis in hypotheses:
            self._solve(hypothesis)
        assumed = [
            each
            for x in self.symbols
            for each in assumptions(x)
            if x not in self._implied or each.right == sp.Integers
        ]
        self.conditions = sorted(assumed, key=lambda each: str(each[1:])) + hypotheses

    def points(self) -> Iterator[Point]:
        """The same few values of the coordinates each time, the likeliest first."""
        coordinates = sp.Tuple(*self.chart.values()).free_symbols
        choices = {x: self._values(x) for x in sorted(coordinates, key=str)}
        # Claims most often fail where a symbol is 0 or 1, or two are equal.
        for edge in map(sp.Integer, (1, 0, -1) if choices else (1,)):
            yield {x: edge if edge in own else own[0] for x, own in choices.items()}
        # Then every value of every coordinate, in a scrambled order.
        scrambled = random.Random(0).sample
        columns = [
            scrambled((own * _TRIAL_POINTS)[:_TRIAL_POINTS], _TRIAL_POINTS)
            for own in choices.values()
        ]
        for row in dict.fromkeys(zip(*columns, strict=True)):
            yield dict(zip(choices, row, strict=True))

    def where(self, point: Point) -> str:
        """The end of a message that names the point."""
        values = (f"{x} = {self.chart[x].xreplace(point)}" for x in self.symbols)
        return f" at {', '.join(values)}" if self.symbols else ""

    def _coordinate(self, x: sp.Symbol) -> Any:
        own = assumed_signs(x)
        if x.is_integer and own == POSITIVE:
            offset, free = 1, sp.Dummy(x.name, nonnegative=True)
        else:
            offset, free = 0, sp.Dummy(x.name, **{_KINDS[own]: True})
        if x.is_integer:
            self._whole.add(free)
        return offset + free

    def _values(self, x: sp.Symbol) -> list[sp.Rational]:
        values = [value for value in _TRIAL_VALUES if signs(value) <= signs(x)]
        return [value for value in values if value.is_Integer or x not in self._whole]

    def _solve(self, hypothesis: Relation) -> None:
        """Use a hypothesis to write one symbol in terms of the others."""
        small, sign, large = hypothesis
        if sign in ">≥":
            small, large = large, small
        for x, side in [(small, large), (large, small)][:: 1 if sign == "=" else -1]:
            if x not in self.chart or x in self._solved:
                continue
            other = reduced(unfolded(side), self.chart)
            (old,) = self.chart[x].free_symbols
            if not other.has(old):
                break
        else:
            raise ValueError(
                f"given: one side of {small} and {large} must be a symbol that no "
                "earlier hypothesis has used up, and that the other side is free "
                "of. For 0 < x < 1, make x positive and give x < 1"
            )
        strict = sign in "<>"
        slack = sp.Dummy(f"{x}+", **{"positive" if strict else "nonnegative": True})
        if sign == "=":
            value = other
        elif x == large:
            value = other + slack
        elif x.is_positive:
            value = other / (1 + slack)
        elif x.is_nonnegative:  # a share that can be 0, and can be 1 unless strict
            s = sp.Dummy(f"{x}+", nonnegative=True)
            value = other * (s / (1 + s) if strict else 2 * s / (1 + s**2))
        else:
            value = other - slack
        if (sign == "=" or x == large) and signs(value) <= assumed_signs(x):
            self._implied.add(x)
        new = {old: value - (self.chart[x] - old)}
        self.chart = {y: place.xreplace(new) for y, place in self.chart.items()}
        self._solved.add(x)


def assumptions(x: sp.Symbol) -> list[Relation]:
    """All that is assumed of a symbol, or an error if a tick could not say it."""
    own = assumed_signs(x)
    kinds = {_KINDS.get(own, "real"): True} | (
        {"integer": True} if x.is_integer else {}
    )
    if x.assumptions0 not in (sp.Symbol("x", **k).assumptions0 for k in (kinds, {})):
        raise ValueError(f"{x} must be real; assume only its sign, or that it is whole")
    found = [Relation(x, sign, sp.S.Zero) for sign in ALLOWED if ALLOWED[sign] == own]
    if x.is_integer or not found:
        found.append(Relation(x, "∈", sp.Integers if x.is_integer else sp.Reals))
    return found


def _hypothesis(given: Any) -> Relation:
    if not (isinstance(given, sp.Rel) and given.rel_op in _SPELLED):
        raise TypeError(f"given must hold relations such as p < n, not {given!r:.60}")
    sides = (expression("given", side, decimals=True) for side in given.args)
    return Relation(next(sides), _SPELLED[given.rel_op], next(sides))
