"""Write a relation as text, as mathematics, or in a form that SymPy reads back."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.repr import ReprPrinter
from sympy.printing.str import StrPrinter

from posterior_consistency.checks._expressions import HOLE, Term
from posterior_consistency.checks._sinc import Sinc

_LATEX_SIGNS = {
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∼": r"\sim",
    "→": r"\to",
    "↓": r"\downarrow",
    "∈": r"\in",
}
_LONG = 60  # characters of LaTeX
_OPENS = re.compile(r"([({\[|,<>=]|\\[lg]e)\s*$")
_CLOSES = re.compile(r"\s*([)}\]|,<>=]|\\(\||mid|[lg]e))")
_ENCLOSED = re.compile(r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|\|[^|]*\|")
_ONE_PIECE = re.compile(r"\\?[a-zA-Z]+( \w|\{\\?\w+\})?(_\{?#?\w+\}?)?(\([^()]*\))?")


class Relation(NamedTuple):
    left: Any
    sign: str
    right: Any


def _sides(group: list[Relation], write: Callable[[Any], str]) -> tuple[str, str]:
    """The sides of relations that share a sign and a right side, as in "n, p > 0"."""

    def side(expr: Any) -> str:
        if isinstance(expr, sp.Interval) and expr.measure.is_finite:
            return f"[{side(expr.start)}, {side(expr.end)}]"
        if expr.is_Integer and re.fullmatch("10{5,}", str(expr)):
            return write(sp.Pow(10, len(str(expr)) - 1, evaluate=False))
        if expr.is_Rational and expr.q % 5 == 0 and 10**25 % expr.q == 0:
            return f"{Decimal(expr.p) / expr.q:f}"
        return write(expr)

    return ", ".join(side(each.left) for each in group), side(group[0].right)


def as_text(group: list[Relation]) -> str:
    text = f" {group[0].sign} ".join(_sides(group, _Text().doprint))
    return re.sub(r"(?<=[^\W_])\\", " ", text).replace("\\", "")


def as_markdown(group: list[Relation]) -> str:
    left, right = _sides(group, _Latex().doprint)
    sign = _LATEX_SIGNS.get(group[0].sign, group[0].sign)
    # A long relation is two formulas, so that a narrow page can break between them.
    joint = "$ $" if len(left + right) > _LONG else " "
    return f"${left}{joint}{sign} {right}$"


def stored(left: Any, sign: str, right: Any) -> list[str]:
    write = _Stored().doprint
    return [write(left), _LATEX_SIGNS.get(sign, sign), write(right)]


def _filled(term: Term, write: Callable[[Any], str]) -> str:
    """A name with its arguments. One that the name does not enclose may need to be."""

    def argument(hole: re.Match[str]) -> str:
        value = term.args[int(hole[1]) - 1]
        before, after = hole.string[: hole.start()], hole.string[hole.end() :]
        loose = value.is_Add or value.could_extract_minus_sign()
        loose |= after.startswith("^") and not value.is_Atom
        if loose and not (_OPENS.search(before) and _CLOSES.match(after)):
            return f"({write(value)})"
        return " " * (not after or before[-1:].isalpha()) + write(value)

    return HOLE.sub(argument, type(term).__name__)


def _is_loose(name: str, symbol: bool) -> bool:
    """Whether a name would come apart inside a product, as S + b would."""
    while (bare := _ENCLOSED.sub("", name)) != name:
        name = bare
    return bool(re.search(r"[-+/ ]" if symbol else "[-+/]", name))


class _Grouping:
    """Brackets for what SymPy's printers take to be one piece."""

    whole: Any = None

    def doprint(self, expr: Any) -> str:
        self.whole = expr
        return super().doprint(expr)  # type: ignore[misc]

    def grouped(self, text: str, expr: Any, loose: bool) -> str:
        return f"({text})" if loose and expr is not self.whole else text

    def _print_UnevaluatedExpr(self: Any, expr: Any) -> str:
        (inner,) = expr.args
        loose = inner.is_Add or inner.could_extract_minus_sign()
        return self.grouped(self._print(inner), expr, loose)


class _Latex(_Grouping, LatexPrinter):
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        def spelled(letter: re.Match[str]) -> str:
            word = unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "LAMBDA")
            return word.title() if letter[0].isupper() else word.lower()

        text = sp.latex(sp.Symbol(re.sub("[Γ-ω]", spelled, symbol.name)))
        return self.grouped(text, symbol, _is_loose(symbol.name, symbol=True))

    _print_Dummy = _print_Symbol

    def _print_Subs(self, expr: Any) -> str:
        text = super()._print_Subs(expr)
        return self.grouped(text, expr, expr.expr.is_Add)

    def _print_Function(self, expr: Any, exp: str | None = None) -> str:
        name = type(expr).__name__
        if isinstance(expr, Sinc):
            t, k = expr.args
            primes = "'" * k if k < 4 else f"^{{({k})}}"
            text = rf"\operatorname{{sinc}}{primes}\left({self._print(t)}\right)"
        elif isinstance(expr, Term):
            text = _filled(expr, self._print)
        else:
            return super()._print_Function(expr, exp)
        if exp is None:
            return self.grouped(text, expr, _is_loose(name, symbol=False))
        return (
            text if _ONE_PIECE.fullmatch(name) else rf"\left({text}\right)"
        ) + f"^{{{exp}}}"


class _Text(_Grouping, StrPrinter):
    def _print_Function(self, expr: Any) -> str:
        if isinstance(expr, Sinc):
            return "sinc" + "'" * expr.args[1] + f"({self._print(expr.args[0])})"
        if isinstance(expr, Term):
            loose = _is_loose(type(expr).__name__, symbol=False)
            return self.grouped(_filled(expr, self._print), expr, loose)
        return super()._print_Function(expr)


class _Stored(ReprPrinter):
    """What ``sympify`` reads back, with symbols and names called by their LaTeX."""

    def _print_Symbol(self, symbol: Any) -> str:
        return f"Symbol({_Latex().doprint(symbol)!r})"

    _print_Dummy = _print_Symbol

    def _print_Function(self, expr: Any) -> str:
        if expr.args:
            return super()._print_Function(expr)
        return f"Symbol({type(expr).__name__!r})"

    def _print_FunctionClass(self, function: Any) -> str:
        own = issubclass(function, Term | Sinc | AppliedUndef)
        return f"Function({function.__name__!r})" if own else function.__name__
