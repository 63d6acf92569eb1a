"""A chapter of one lemma, in the form that the audit asks for."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.refresh import METADATA

PAGE = r"""# Chapter

:::{result} Lemma 7 (Small)
:label: paper-lemma-7
:verdict: hypothesis

For $x > 0$,

$$
x \le (x^2 + 1)/2 .
$$
:::

:::{step} checked
We have $(x - 1)^2 = x^2 - 2x + 1$.
:::

:::{step} argued
A square is not negative. A statement about measures:

```{argued}
P(A) \le 1
```
:::

:::{erratum} A mild slip
:label: paper-erratum-mild
:severity: gap
:place: Section 1

See {ref}`paper-lemma-7`.
:::

:::{erratum} A grave slip
:label: paper-erratum-grave
:severity: statement
:place: Section 2

At $x = 3$ we have $x^2 > 2x$.
:::
"""
CODE = """import sympy as sp
from posterior_consistency import checks
x = sp.Symbol("x", positive=True)
checks.inequality(x, (x**2 + 1) / 2, "the <b>lemma</b>")
checks.identity((x - 1) ** 2, x**2 - 2 * x + 1, "the square")
checks.inequality(2 * x, x**2, "the slip", given=[sp.Eq(x, 3)], strict=True)
"""
TAGS = ["check:paper-lemma-7", "check:paper-erratum-grave"]


def chapter(page=PAGE, code=CODE, tags=TAGS):
    cells = [new_markdown_cell(page), new_code_cell(code, metadata={"tags": tags})]
    return new_notebook(cells=cells, metadata=METADATA)
