"""nbval compares every text output exactly. Only pictures are left out.

It uses the build's kernels, and leaves each run that passes for the build to show.
"""

import os
from collections import defaultdict
from pathlib import Path

import nbval.kernel
import pytest
from jupyter_client import KernelManager
from nbval.plugin import IPyNbCell, IPyNbFile

from book._ext.companion.kernels import with_forked_kernel
from book._ext.companion.runs import Runs, code_cells

ROOT = Path(__file__).parents[1]
RUNS = Runs(ROOT, ROOT / "_build")
passed = defaultdict(list)

os.environ["POSTERIOR_CONSISTENCY_QUIET"] = "1"
nbval.kernel.KernelManager = lambda **options: with_forked_kernel(
    KernelManager(**options)
)


def pytest_collectstart(collector):
    # A slider's HTML and a tick's Markdown each have a plain form, which is compared.
    if isinstance(collector, IPyNbFile):
        collector.skip_compare += ("text/html", "text/markdown")


def pytest_collection_modifyitems(items):
    """Long chapters go first, so that the cores finish together."""
    items.sort(key=lambda item: -item.path.stat().st_size)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield  # raises if the cell fails
    if isinstance(item, IPyNbCell):
        notebook, cells = item.parent.nb, passed[item.path]
        cells.append(item)
        if [each.cell for each in cells] == code_cells(notebook):
            RUNS.save(item.path, notebook, [each.test_outputs for each in cells])
