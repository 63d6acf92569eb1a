"""A tick shows the objects that were checked."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from IPython.core.formatters import DisplayFormatter

from posterior_consistency import checks
from posterior_consistency.checks import _symbolic
from posterior_consistency.checks._ticks import Relation, as_markdown

theta, n = sp.symbols("θ n", positive=True)
k, x = sp.Symbol("k", integer=True), sp.Symbol("x", real=True)
B = checks.define("B(#1)", lambda n: 3 / n)


@pytest.mark.parametrize(
    "check, arguments, options, detail",
    [
        (checks.inequality, (0, k**2), {}, "0 ≤ k**2 for k ∈ Integers"),
        (checks.inequality, (0, x), {"given": [x > 2]}, "0 ≤ x for x > 2"),
        (checks.inequality, (1 / n, B(n)), {}, "1/n ≤ B(n) for n > 0 with B(n) = 3/n"),
        (checks.identity, (sp.log(2 * x), sp.log(x) + sp.log(2)), {}, "; 2*x, x > 0"),
        (checks.limit, (1 / n + theta, n, 0, sp.oo), {}, "→ oo for n ↓ 0; θ > 0"),
        (checks.summable, (1 / (n - 3) ** 2, n), {}, "large}} (n - 3)**(-2) < oo"),
        (checks.bounded, (x, 2.1, {x: (-1, 2)}), {}, "x ≤ 2.1 for x ≥ -1; x ≤ 2"),
    ],
)
def test_a_tick_gives_its_relation_and_domain(
    check, arguments, options, detail, capsys
):
    check(*arguments, "claim", **options)
    assert capsys.readouterr().out.endswith(f"{detail}\n")


def test_a_comparison_shows_its_code_its_constants_and_its_extent(capsys):
    share, ceiling, errors = Fraction(2, 3), 0.25, np.array([0.1, 0.2])
    checks.exact(share < 1, "claim")
    checks.observed(errors < ceiling, "claim")
    checks.close([share for share in errors], errors, "claim", rtol=0.5)
    assert capsys.readouterr().out.splitlines()[1::2] == [
        "  share < 1; share = 2/3",
        "  errors < ceiling; ceiling = 0.25 (2 cases)",
        "  [share for share in errors] ≈ errors (2 cases; relative error at most 0.5)",
    ]


def test_a_refutation_shows_the_false_relation(capsys):
    with checks.refuted():
        checks.inequality(n, n**2, "claim")
    assert capsys.readouterr().out.endswith("\n  n ≤ n**2 for n > 0\n")


def test_in_a_notebook_the_relation_is_typeset_and_the_label_stays_text(monkeypatch):
    shown = []
    monkeypatch.setattr(_symbolic, "display", shown.append)
    checks.inequality(0, theta**2, "<b>$a_1$</b>", strict=True)
    data, _ = DisplayFormatter().format(*shown)
    heading, detail = data["text/markdown"].splitlines()
    assert heading.strip() == r"✓ symbolic\: \<b\>\$a\_1\$\<\/b\>"
    assert detail == r"$0 < \theta^{2}$ for $\theta > 0$"


def test_a_name_with_arguments_needs_a_function():
    with pytest.raises(TypeError, match="meaning must be a function"):
        checks.define("B(#1)", n)


E = checks.define("E#1", lambda y: y)


@pytest.mark.parametrize(
    "expr, latex",
    [
        (E(x + 1) ** 2, r"\left(E(x + 1)\right)^{2}"),
        (E((x + 1) ** 2), r"E \left(x + 1\right)^{2}"),
        (E(-x), "E(- x)"),
        (n - sp.UnevaluatedExpr(x + 1), "n - (x + 1)"),
        (checks.define("#1^2", lambda y: y**2)(x + n), "(n + x)^2"),
        (2 * checks.define("S+b", x), "2 (S+b)"),
        (sp.Symbol(r"\liminf D") ** 2, r"(\liminf D)^{2}"),
        (B(x + 1) ** 2, "B(x + 1)^{2}"),
    ],
)
def test_a_name_keeps_its_meaning_inside_a_formula(expr, latex):
    assert as_markdown([Relation(expr, "<", n)]) == f"${latex} < n$"


def test_one_name_cannot_stand_for_two_things():
    with pytest.raises(ValueError, match="two different things are named n"):
        checks.inequality(n, checks.define("n", n + 1), "claim")
