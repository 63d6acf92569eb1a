"""Run the chapters on every core, while Sphinx reads those that have finished.

This takes the place of MyST-NB's execution, which runs one chapter at a time, and
whose cache would keep old outputs after a change in ``src``.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from .kernels import execute
from .runs import Runs, code_cells, files_digest


class ChapterError(SphinxError):
    category = "A chapter failed"


def executed(path: Path, runs: Runs, timeout: int | None = None) -> NotebookNode:
    """The chapter with current outputs. It runs unless its last run still holds."""
    notebook = nbformat.read(path, as_version=4)
    if not runs.restore(path, notebook):
        try:
            execute(notebook, path.parent, timeout)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            raise ChapterError(f"{path}: {error}") from None
        runs.save(path, notebook, [c.outputs for c in code_cells(notebook)])
    for count, cell in enumerate(code_cells(notebook), 1):
        cell.execution_count = count
        for output in cell.outputs:
            if output.output_type == "execute_result":
                output.execution_count = count
            elif output.get("name") == "stderr":
                report = f"{cell.source}\n\n{output.text}"
                raise ChapterError(f"{path}: a cell wrote to stderr\n{report}")
    return notebook


class Execution:
    def __init__(self, app: Sphinx):
        self.config = app.config
        self.runs = Runs(Path(app.srcdir), Path(app.outdir).parent)
        # One to spare, since a kernel idles while it starts and stops.
        self.pool = ThreadPoolExecutor((os.cpu_count() or 1) + 1)
        self.started: dict[str, Future[NotebookNode]] = {}

    def configure(self, app: Sphinx, config: Config) -> None:
        config.nb_execution_mode = "off"
        # Sphinx reads every page again when this changes.
        config.code_version = self.runs.version + files_digest(Path(__file__).parent)

    def start(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        """Long chapters go first, so that the cores finish together."""
        paths = {name: Path(env.doc2path(name)) for name in docnames}
        chapters = [name for name in docnames if paths[name].suffix == ".ipynb"]
        chapters.sort(key=lambda name: -paths[name].stat().st_size)
        docnames[:] = [name for name in docnames if name not in chapters] + chapters
        for name in chapters:
            self.started[name] = self.pool.submit(self.executed, paths[name])

    def supply(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if docname in self.started:
            self.started.pop(docname).result()
            # Asked again, since the chapter may have been edited while it waited.
            source[0] = nbformat.writes(self.executed(Path(app.env.doc2path(docname))))

    def stop(self, app: Sphinx, _: object) -> None:
        self.pool.shutdown(cancel_futures=True)

    def executed(self, path: Path) -> NotebookNode:
        return executed(path, self.runs, self.config.nb_execution_timeout)


def setup(app: Sphinx) -> None:
    execution = Execution(app)
    app.add_config_value("code_version", "", "env")
    app.connect("config-inited", execution.configure)
    app.connect("env-before-read-docs", execution.start)
    app.connect("source-read", execution.supply, priority=100)
    app.connect("env-updated", execution.stop)
    app.connect("build-finished", execution.stop)
