"""Plant errors in chapters, one at a time, and list those that nothing catches.

Usage: python -m tools.mutate chapter.ipynb ...

An error is caught if a cell raises or the audit objects. The stored outputs play no
part, as after ``make refresh``. Formulas marked as argued are listed, not changed.
"""

import multiprocessing
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from tqdm import tqdm

from book._ext.companion.audit import audit, must_be_bound
from book._ext.companion.page import read_blocks, read_ticks
from tools.mutants import cell_mutants, formula_mutants

SECONDS = 120  # for one mutant, with all the cells after it
CAUGHT, UNSEEN = "caught", "change no tick and no printed number"


class Chapter:
    """A chapter that runs cell by cell in this process, for forks to branch off."""

    def __init__(self, path: Path):
        self.cells = nbformat.read(path, as_version=4).cells
        self.blocks = read_blocks(self.cells)
        self.code = [i for i, cell in enumerate(self.cells) if cell.cell_type == "code"]
        self.shell = InteractiveShell.instance()
        self.shell.restore_sys_module_state()  # it took over __main__, which forks need

    def run(self, index: int, source: str) -> bool:
        with capture_output() as captured:
            result = self.shell.run_cell(source)
        outputs = [{"data": o.data, "metadata": o.metadata} for o in captured.outputs]
        self.cells[index].outputs = [
            *outputs,
            {"data": {"text/plain": captured.stdout}},
        ]
        return result.success

    def run_all(self) -> None:
        for index in self.code:
            if not self.run(index, self.cells[index].source):
                sys.exit(f"cell {index} fails as it stands; run make check")
        if self.objects():
            sys.exit("the audit objects to the chapter as it stands; run make check")
        self.baseline = self.shown()

    def objects(self) -> bool:
        ticks = list(read_ticks(self.cells))
        return bool(audit(self.blocks, ticks).problems)

    def shown(self) -> list[str]:
        return [
            text
            for index in self.code
            for output in self.cells[index].outputs
            for kind, text in output["data"].items()
            if kind.endswith("text/plain")
        ]

    def in_formulas(self) -> Iterator[tuple[str, str]]:
        for block in self.blocks:
            for index, formula in enumerate(list(block.formulas)):
                place = f"cell {block.cell}"
                if formula.argued:
                    yield "are argued formulas", f"{place}: {_one_line(formula.latex)}"
                elif must_be_bound(formula, block):
                    for latex in formula_mutants(formula.latex):
                        block.formulas[index] = replace(formula, latex=latex)
                        fate = CAUGHT if self.objects() else "survive in a formula"
                        block.formulas[index] = formula
                        yield fate, f"{place}: {_one_line(latex)}"

    def in_cells(self) -> Iterator[tuple[str, str]]:
        self.shell.reset()
        for index in self.code:
            source = self.cells[index].source
            if "checks." in source:
                jobs = [(index, *mutant) for mutant in cell_mutants(source)]
                with multiprocessing.get_context("fork").Pool(
                    2, maxtasksperchild=1
                ) as pool:
                    yield from pool.imap(_try_mutant, jobs)
            self.run(index, source)

    def try_mutant(self, index: int, source: str) -> tuple[str, str]:
        if not self.run(index, source) or self.objects():
            return CAUGHT, ""
        later = (self.run(i, self.cells[i].source) for i in self.code if i > index)
        if not all(later) or self.objects():
            return CAUGHT, ""
        new = [text for text in self.shown() if text not in self.baseline]
        if not new:
            return UNSEEN, ""
        return "survive in a cell", f"\n      shows {_one_line(new[0])}"


def _try_mutant(job: tuple[int, str, str]) -> tuple[str, str]:
    index, source, change = job
    late = []

    def give_up(*_: Any) -> None:
        late.append(True)
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SECONDS)
    fate, shows = chapter.try_mutant(index, source)
    signal.alarm(0)
    return "run out of time" if late else fate, f"cell {index}: {change}{shows}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit("name the chapters: make mutate CHAPTERS=book/...ipynb")
    os.environ |= {"POSTERIOR_CONSISTENCY_QUIET": "1", "MPLBACKEND": "agg"}
    for path in map(Path, sys.argv[1:]):
        chapter = Chapter(path)  # a global, so that each fork has it
        chapter.run_all()
        for where, results in [
            ("formulas", chapter.in_formulas),
            ("cells", chapter.in_cells),
        ]:
            fates = list(tqdm(results(), desc=where, disable=None, leave=False))
            counts = Counter(fate for fate, _ in fates)
            planted = len(fates) - counts["are argued formulas"]
            print(f"{path}, {where}: {planted} planted, {counts.pop(CAUGHT, 0)} caught")
            for kind in sorted(counts, reverse=True):
                print(f"  {counts[kind]} {kind}")
                print(
                    *(f"    {text}" for fate, text in fates if fate == kind),
                    sep="\n",
                    flush=True,
                )
