import subprocess
import sys

import nbformat

from tests.book.small_chapter import CODE, chapter
from tools.refresh import BOOK


def test_mutate_counts_what_is_caught_and_lists_what_survives(tmp_path):
    path = tmp_path / "chapter.ipynb"
    loose = 'checks.observed(0.5 < 3, "a loose bound")'
    nbformat.write(chapter(code=CODE + loose), path)
    command = [sys.executable, "-m", "tools.mutate", path]
    run = subprocess.run(command, cwd=BOOK.parent, capture_output=True, text=True)
    formulas, cells = run.stdout.split(f"{path}, cells")
    planted, caught = (
        word for word in formulas.splitlines()[0].split() if word.isdigit()
    )
    assert planted == caught and int(planted) > 20
    assert r"P(A) \le 1" in formulas
    assert "2 survive in a cell" in cells
    assert "3 → 4" in cells and "0.5 → 1.0" in cells
