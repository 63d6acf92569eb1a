"""The reader of displayed formulas, against SymPy objects written by hand."""

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from book._ext.companion.latex import Link, Notation, Unreadable, is_explicit, symbol

x, n, nu, sigma = map(symbol, ["x", "n", r"\nu", r"\sigma_0"])
Z, f, E = map(sp.Function, ["Z(#1)", "f_{#1}(#2)", "E#1"])
NOTATION = Notation(["x", "n", r"\nu", r"\sigma_{0}"], ["Z(#1)", "f_{#1}(#2)", "E#1"])


@pytest.mark.parametrize(
    "latex, expected",
    [
        (r"12\,\nu(\nu+4)\,\sigma_0^8", 12 * nu * (nu + 4) * sigma**8),
        (r"Z(x)(x+1)", Z(x) * (x + 1)),
        (r"\frac12x - \tfrac{x}3", x / 6),
        (r"-x^2 + 2^{-n}", -(x**2) + 2**-n),
        (r"x^23", 3 * x**2),
        (r"1.9 - 1/80", sp.Rational(151, 80)),
        (r"\cos\nu x\sin x", sp.cos(nu * x) * sp.sin(x)),
        (r"\sin x/x", sp.sin(x) / x),
        (r"\log^2(x)\, n", n * sp.log(x) ** 2),
        (r"\Bigl|x - |n|\Bigr| + 2|x|", abs(x - abs(n)) + 2 * abs(x)),
        (r"e^{-\pi}\sqrt n\cdot x", sp.exp(-sp.pi) * sp.sqrt(n) * x),
        (r"f_3(x/2) E x^2 + E(x - Ex)^4", f(3, x / 2) * E(x**2) + E((x - E(x)) ** 4)),
    ],
)
def test_an_expression_is_read_as_a_reader_would(latex, expected):
    assert NOTATION.read(latex) == [Link(expected)]


def test_chains_lists_and_intervals_become_links():
    chain = r"\begin{aligned} x &= n \\ &\quad+1 \le \nu . \qquad (8) \end{aligned}"
    assert NOTATION.read(chain) == [(x, "=", n + 1), (n + 1, r"\le", nu)]
    assert NOTATION.read(r"x, n > 0, \quad \nu \in (0, 2]") == [
        (x, ">", 0),
        (n, ">", 0),
        (nu, ">", 0),
        (nu, r"\le", 2),
    ]


@pytest.mark.parametrize(
    "latex",
    [
        "y = 1",
        "1/2x",
        "x +",
        "(x",
        r"\sigma_1",
        r"x \ll n",
        "x!",
        "x{n+1}",
        r"\sqrt[3]x",
        "",
    ],
)
def test_what_is_unknown_or_ambiguous_is_an_error(latex):
    with pytest.raises(Unreadable):
        NOTATION.read(latex)


expressions = st.recursive(
    st.sampled_from([x, n, nu, x + 1, sp.Rational(2, 3) * n]),
    lambda inner: st.one_of(
        st.builds(lambda a, b: a - 2 * b, inner, inner),
        st.builds(lambda a, b: a * b / (1 + b**2), inner, inner),
        st.builds(lambda g, a: g(a), st.sampled_from([sp.exp, sp.sin, sp.sqrt]), inner),
    ),
    max_leaves=6,
)


@given(expressions)
def test_what_sympy_prints_is_read_back(expr):
    ((found, _, _),) = NOTATION.read(sp.latex(expr))
    at = {x: 0.3, n: 1.7, nu: 0.9}
    assert complex(found.subs(at)) == pytest.approx(complex(expr.subs(at)))


def test_only_a_plain_name_is_not_explicit():
    assert not any(
        map(is_explicit, [r"\beta_0", r"\lambda_{\max}", r"f_{\theta_\star}"])
    )
    assert all(
        map(is_explicit, [r"\sigma_0^2", "V_n/n", r"p \gt n", "a - b", r"a \propto b"])
    )
