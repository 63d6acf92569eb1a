"""Run all that guards some chapters, without building the book.

Usage: python -m tools.check [chapter.ipynb ...]; by default, every chapter.
"""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import nbformat

from book._ext.companion.audit import audit, must_be_bound
from book._ext.companion.kernels import execute
from book._ext.companion.page import Block, read_blocks, read_ticks
from tools.refresh import BOOK, chapters

FORM_TESTS = BOOK.parent / "tests/book/test_chapters.py"


def census(blocks: list[Block]) -> str:
    counts = Counter(f"steps {b.argument}" for b in blocks if b.kind == "step")
    for block in blocks:
        for formula in block.formulas:
            if formula.argued or must_be_bound(formula, block):
                kind = "displays" if formula.display else "inline formulas"
                counts[f"{kind} {'argued' if formula.argued else 'bound'}"] += 1
    return ", ".join(f"{counts[kind]} {kind}" for kind in sorted(counts))


def check(path: Path) -> bool:
    start = time.perf_counter()
    commands = [
        ["pytest", "-q", "--nbval", path, FORM_TESTS, "-k", path.stem],
        ["ruff", "check", "--quiet", path],
        ["ruff", "format", "--check", "--quiet", path],
    ]
    others = [subprocess.Popen([sys.executable, "-m", *each]) for each in commands]
    try:
        notebook = nbformat.read(path, as_version=4)
        execute(notebook, path.parent)
    finally:
        failed = [other.wait() for other in others]
    blocks = read_blocks(notebook.cells)
    problems = audit(blocks, list(read_ticks(notebook.cells))).problems
    for problem in problems:
        print(f"{path}: {problem}")
    passed = not (problems or any(failed))
    summary = census(blocks)
    seconds = time.perf_counter() - start
    print(f"{path}: {f'passed; {summary}' if passed else 'FAILED'} ({seconds:.0f} s)")
    return passed


if __name__ == "__main__":
    outcomes = [check(path) for path in [*map(Path, sys.argv[1:])] or chapters()]
    sys.exit(not all(outcomes))
