"""How a check ends: a tick that says what was checked, or an exception."""

import string
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

import sympy as sp
from IPython.display import display

from posterior_consistency.checks._expressions import terms_behind
from posterior_consistency.checks._printing import Relation, as_latex, as_text, stored

Grade = Literal["symbolic", "certified", "illustrated", "refuted"]


@dataclass(frozen=True, repr=False)
class Tick:
    """What a check examined. Only ``claim`` is typed by hand."""

    grade: Grade
    claim: str
    relation: Relation | None = None
    conditions: Sequence[Relation] = ()
    code: str = ""  # in place of a relation, where only a boolean reached the check
    extent: str = ""  # how many cases, and to what tolerance

    def __repr__(self) -> str:
        return f"{self._heading()}\n  {self._detail(self.code, as_text)}".rstrip()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """Markdown for Jupyter, and the record that the book's build reads."""
        heading = "".join("\\" * (c in string.punctuation) + c for c in self._heading())
        code = f"`` {self.code} ``" * bool(self.code)
        detail = self._detail(code, lambda group: f"${as_latex(group)}$")
        relations = [*filter(None, [self.relation]), *self.conditions]
        sides = sp.Tuple(*(side for each in relations for side in each[::2]))
        meanings = {term: term.opened() for term in terms_behind(sides)}
        record = {
            "grade": self.grade,
            "claim": self.claim,
            "detail": detail,
            "relation": self.relation and stored(*self.relation),
            "conditions": [stored(*each) for each in self.conditions],
            "definitions": [stored(term, "=", to) for term, to in meanings.items()],
        }
        return {"text/markdown": f"{heading}  \n{detail}"}, {"tick": record}

    def _heading(self) -> str:
        return f"{'✗' if self.grade == 'refuted' else '✓'} {self.grade}: {self.claim}"

    def _detail(self, code: str, write: Callable[[list[Relation]], str]) -> str:
        alike = groupby(self.conditions, lambda each: each[1:])
        conditions = "; ".join(write(list(group)) for _, group in alike)
        parts = [
            write([self.relation]) if self.relation else code,
            conditions and f"for {conditions}",
            self.extent and f"({self.extent})",
        ]
        return " ".join(filter(None, parts))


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
