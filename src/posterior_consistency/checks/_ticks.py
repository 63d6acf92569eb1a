"""How a check ends: a tick that says what was checked, or an exception."""

import string
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

import sympy as sp
from IPython.display import display
from sympy.core.function import AppliedUndef

from posterior_consistency.checks._expressions import Term, terms_behind
from posterior_consistency.checks._printing import (
    Relation,
    as_markdown,
    as_text,
    stored,
)

Grade = Literal["symbolic", "certified", "illustrated", "refuted"]

_SHORT = 20  # operations; a longer meaning would bury the tick, and stays in the code


@dataclass(frozen=True, repr=False)
class Tick:
    """What a check examined. Only ``claim`` is typed by hand."""

    grade: Grade
    claim: str
    relation: Relation | None = None
    conditions: Sequence[Relation] = ()
    cases: Sequence[Relation] = ()  # the values tried, shown in place of the conditions
    code: str = ""  # in place of a relation, where only a boolean reached the check
    extent: str = ""  # how many cases, and to what tolerance

    def __repr__(self) -> str:
        return f"{self._heading()}\n  {self._detail(self.code, as_text)}".rstrip()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """Markdown for Jupyter, and the record that the book's build reads."""
        heading = "".join("\\" * (c in string.punctuation) + c for c in self._heading())
        code = f"`` {self.code} ``" * bool(self.code)
        detail = self._detail(code, as_markdown)
        relations = [*filter(None, [self.relation]), *self.conditions, *self.cases]
        sides = sp.Tuple(*(side for each in relations for side in each[::2]))
        meanings = {term: term.opened() for term in terms_behind(sides)}
        record = {
            "grade": self.grade,
            "claim": self.claim,
            "detail": detail,
            "relation": self.relation and stored(*self.relation),
            "conditions": [stored(*each) for each in self.conditions],
            "cases": [stored(*each) for each in self.cases],
            "definitions": [stored(term, "=", to) for term, to in meanings.items()],
        }
        return {"text/markdown": f"{heading}  \n{detail}"}, {"tick": record}

    def _heading(self) -> str:
        return f"{'✗' if self.grade == 'refuted' else '✓'} {self.grade}: {self.claim}"

    def _detail(self, code: str, write: Callable[[list[Relation]], str]) -> str:
        def listed(word: str, relations: Sequence[Relation]) -> str:
            alike = groupby(relations, lambda each: each[1:])
            text = "; ".join(write(list(group)) for _, group in alike)
            return text and f"{word} {text}"

        parts = [
            write([self.relation]) if self.relation else code,
            listed("at", self.cases) or listed("for", self.conditions),
            listed("with", list(self._short_meanings())),
            self.extent and f"({self.extent})",
        ]
        return " ".join(filter(None, parts))

    def _short_meanings(self) -> Iterator[Relation]:
        """So that a bound does not hide behind its name."""
        sides = sp.Tuple(*self.relation[::2]) if self.relation else sp.Tuple()
        for term in sorted(sides.atoms(Term), key=str):
            meaning = term.opened()
            plain = not meaning.has(AppliedUndef, sp.Derivative, sp.Integral, Term)
            if plain and meaning not in term.args and sp.count_ops(meaning) <= _SHORT:
                yield Relation(term, "=", meaning)


class FalseClaim(AssertionError):
    """The check found a counterexample."""

    tick: Tick | None = None


class UndecidedClaim(AssertionError):
    """The check found neither a proof nor a counterexample."""


@contextmanager
def checking(tick: Tick) -> Iterator[None]:
    """Put the claim in the message of any failure in the block."""
    if not isinstance(tick.claim, str):
        raise TypeError(f"claim must be a line of text, not {tick.claim!r:.60}")
    try:
        yield
    except (FalseClaim, UndecidedClaim) as error:
        error.args = (": ".join([tick.claim, *error.args]),)
        if isinstance(error, FalseClaim):
            error.tick = replace(tick, grade="refuted", claim=str(error))
        raise


@contextmanager
def refuted() -> Iterator[None]:
    """Require the check in the block to find its claim false, and show why."""
    try:
        yield
    except FalseClaim as error:
        display(error.tick or Tick("refuted", str(error)))
    else:
        raise FalseClaim("the claim in this block was expected to fail, and passed")
