"""The Markdown of a download, on cases that no chapter has yet."""

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from book._ext.companion.markdown import JupyterMarkdown

JUPYTER = MarkdownIt().enable("table").use(dollarmath_plugin)


def cells(html):
    return [*JupyterMarkdown().cells(BeautifulSoup(html, "html.parser"))]


def rendered(html):
    return BeautifulSoup(JUPYTER.render(*cells(html)), "html.parser")


@pytest.mark.parametrize(
    "text", ["&lt;i&gt;a&lt;/i&gt;", "$1 or $2", "*a* _b_ `c` [d](e)", "1. a", "# a"]
)
@pytest.mark.parametrize(
    "form", ["<p>{}</p>", "<details><summary>{}</summary></details>"]
)
def test_text_stays_text(text, form):
    page = rendered(form.format(text))
    assert page.text.strip() == BeautifulSoup(text, "html.parser").text
    assert not page.select("i, em, code, a, ol, h1, .math")


def test_the_bars_of_a_formula_do_not_split_a_table():
    formula = r'<span class="math">\(|x| \le \|y\|\)</span>'
    page = rendered(f"<table><tr><th>a</th></tr><tr><td>{formula}</td></tr></table>")
    assert page.td.text == r"\vert x\vert  \le \Vert y\Vert"


def test_a_display_in_a_box_takes_one_line_and_loses_only_its_comment():
    display = '<div class="math">\\[a % why\n= 5\\%\\]</div>'
    assert cells(f'<div class="admonition">{display}</div>') == [r"> $$a = 5\%$$"]


def test_a_fold_goes_on_after_its_code():
    first, code, rest = cells(
        '<div class="admonition dropdown"><p class="admonition-title">Solution</p>'
        '<p>One.</p><div data-cell-index="7"></div><p>Two.</p></div>'
    )
    assert code == 7
    folds = [BeautifulSoup(part, "html.parser").details for part in (first, rest)]
    assert [fold.text.split() for fold in folds] == [
        ["Solution", "One."],
        ["Solution,", "continued", "Two."],
    ]
