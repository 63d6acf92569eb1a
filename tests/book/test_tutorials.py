"""A reader who copies only the code in sight gets what a tutorial shows."""

import re

import nbformat
import pytest

from tools.refresh import BOOK, execute

TUTORIALS = sorted(BOOK.glob("your-model/*.ipynb"))
BOOK_TOOLS = re.compile(r"\b(checks|table|quote|posterior_consistency\.notebook)\b")


def in_sight(path):
    """Each block of code that is not folded, and whether it is within a solution."""
    in_solution = False
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "markdown":
            for code in re.findall(r"```python\n(.*?)```", cell.source, re.DOTALL):
                yield nbformat.v4.new_code_cell(code), in_solution
            for gate in re.findall(r"\{solution-(start|end)\}", cell.source):
                in_solution = gate == "start"
        elif not any(re.match("hide|remove", t) for t in cell.metadata.get("tags", [])):
            yield cell, in_solution


def printed(cell):
    return [out.get("text") or out.data["text/plain"] for out in cell.outputs]


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_the_visible_cells_run_alone_and_print_what_is_shown(path):
    # Solutions go last, so that no other cell can lean on one.
    shown = [cell for cell, _ in sorted(in_sight(path), key=lambda each: each[1])]
    assert len(shown) >= 10
    assert not [cell.source for cell in shown if BOOK_TOOLS.search(cell.source)]
    copied = [nbformat.v4.new_code_cell(cell.source) for cell in shown]
    execute(nbformat.v4.new_notebook(cells=copied))
    for cell, copy in zip(shown, copied, strict=True):
        if cell.execution_count:  # a block in the prose shows no output
            assert printed(copy) == printed(cell), cell.source
