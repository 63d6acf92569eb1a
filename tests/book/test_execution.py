"""When a chapter runs again, and what stops it."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book._ext.companion.execution import ChapterError, executed
from book._ext.companion.runs import Runs

NEW_EACH_RUN = "import uuid; print(uuid.uuid4())"


@pytest.fixture
def shown(tmp_path):
    """Write a chapter, and get what the next build would show for its last cell."""
    (tmp_path / "src").mkdir()
    (tmp_path / "src/library.py").write_text("one")

    def build(code, prose="Words", timeout=None):
        path, cells = tmp_path / "chapter.ipynb", [new_markdown_cell(prose)]
        nbformat.write(new_notebook(cells=[*cells, new_code_cell(code)]), path)
        notebook = executed(path, Runs(tmp_path, tmp_path / "_build"), timeout)
        assert notebook.cells[0].source == prose
        return notebook.cells[-1].outputs[0].text

    return build


def test_new_prose_keeps_the_outputs_and_new_code_does_not(shown):
    first = shown(NEW_EACH_RUN)
    assert shown(NEW_EACH_RUN, "Other words") == first
    assert shown(f"{NEW_EACH_RUN}  # edited") != first


def test_a_file_edited_added_or_removed_in_src_runs_it_again(shown, tmp_path):
    seen = [shown(NEW_EACH_RUN)]
    for change in (
        lambda: (tmp_path / "src/library.py").write_text("two"),
        lambda: (tmp_path / "src/data.csv").write_text("1, 2"),
        lambda: (tmp_path / "src/library.py").unlink(),
    ):
        change()
        seen.append(shown(NEW_EACH_RUN))
    assert len(set(seen)) == 4


def test_a_new_package_runs_it_again(shown, tmp_path, monkeypatch):
    first = shown(NEW_EACH_RUN)
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert shown(NEW_EACH_RUN) != first


def test_a_chapter_inherits_nothing_from_the_one_before(shown):
    assert shown("import sympy; left = sympy.left = 1; print(left)") == "1\n"
    code = "import sympy; print('left' in globals(), hasattr(sympy, 'left'))"
    assert shown(code) == "False False\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import numpy; numpy.log(0)", "(?s)stderr.*divide by zero"),
        ("import os, signal; os.kill(os.getpid(), signal.SIGKILL)", "Kernel died"),
    ],
)
def test_a_failure_stops_this_build_and_the_next(shown, code, message):
    for _ in range(2):
        with pytest.raises(ChapterError, match=message):
            shown(code)


def test_a_cell_that_never_ends_stops_the_build(shown):
    with pytest.raises(ChapterError, match="timed out"):
        shown("import threading; threading.Event().wait()", timeout=1)
