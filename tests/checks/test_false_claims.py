"""No false claim passes: neither those that once did, nor generated ones."""

import random

import pytest
import sympy as sp

from posterior_consistency import checks
from posterior_consistency.checks._limits import find_limit
from tests.checks.false_claims import KINDS, a, k, m, n, outcome, p, u, x
from tests.checks.limit_oracle import disagreement, sequence

t, half, oo = sp.Symbol("t"), sp.S.Half, sp.oo
MASS = checks.define("M(#1)", lambda r: sp.Integral(sp.exp(-r * x), (x, 0, oo)))
SLIGHTLY_NEGATIVE = sp.loggamma(1 + sp.Rational(1, 10**6))


@pytest.mark.parametrize(
    "check, arguments",
    [
        (checks.inequality, (1, 1 / (k * m))),
        (checks.inequality, (half, 1 / (k + m))),
        (checks.inequality, (0, SLIGHTLY_NEGATIVE)),
        (checks.inequality, (abs(SLIGHTLY_NEGATIVE), -SLIGHTLY_NEGATIVE / 2)),
        (checks.identity, (abs(1 / (k * m) - 1), 1 / (k * m) - 1)),
        (checks.identity, (abs(1 / (k * m) - 1), (1 - k * m) / (k * m))),
        (lambda *claim: checks.summable(*claim, power=1 + 1 / n), (1 / n, n)),
        (checks.limit, (a ** (1 / n), n, oo, 1)),
        (checks.limit, (abs(sp.cos(sp.pi * k / 2)) ** (1 / k), k, oo, 1)),
        (checks.limit, (sp.exp(-n) / sp.sin(n), n, oo, 0)),
        (checks.limit, ((x - p) / (x - 1), x, p, 0)),
        (checks.limit, (x / sp.sin(x + p), x, 0, 0)),
        (checks.identity, (sp.Limit(1 / (1 + u * n), n, oo), 0)),
        (checks.bounded, (1 - sp.sign(p), half, {p: (0, 1)})),
        (checks.bounded, (sp.log(t), sp.log(t) + 1, {t: (-2, -1)})),
        (checks.limit, (sp.Integral(sp.exp(-a * n * u), (u, 0, 1)), n, oo, 0)),
        (checks.summable, (sp.Integral(sp.cos(a * n * u), (u, 0, 1)) ** 2, n)),
        (checks.identity, (MASS(x), sp.sqrt(sp.pi) / 2)),
        (checks.identity, (sp.Integral(abs(x), (x, -1, 1)), 0)),
        (checks.identity, (sp.Integral(sp.cos(2 * sp.pi * k), (k, 1, 2)), 1)),
        (checks.identity, (sp.Subs(x + sp.sign(x), x, 0), 1)),
        (checks.identity, (sp.Derivative(abs(u), u) ** 2, 1)),
        (checks.identity, (sp.Subs(sp.sin(u) / u, u, 0), 0)),
    ],
)
def test_a_claim_that_misleads_sympy_raises(check, arguments, capsys):
    with pytest.raises((checks.FalseClaim, checks.UndecidedClaim, ValueError)):
        check(*arguments, "claim")
    assert not capsys.readouterr().out


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_no_generated_false_claim_passes(kind):
    outcomes = {outcome(kind, seed) for seed in range(30)}
    assert outcomes <= {"FalseClaim", "UndecidedClaim", "ValueError"}
    assert outcomes != {"ValueError"}  # or the claims never reached a prover


def test_the_limits_found_agree_with_sympy_on_formulas_without_parameters():
    decided = 0
    for seed in range(40):
        expr = sequence(random.Random(seed))
        try:
            found = find_limit(expr, n)
        except checks.UndecidedClaim:
            continue
        decided += 1
        assert not disagreement(expr, found), (expr, found)
    assert decided >= 30
