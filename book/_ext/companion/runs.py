"""The outputs of each chapter's last run, kept while nothing behind them changes."""

import hashlib
import json
import sys
from collections.abc import Iterable
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

Outputs = list[list[Any]]  # a list for each code cell


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


def files_digest(folder: Path) -> str:
    return digest(
        (path.relative_to(folder).as_posix(), path.read_bytes())
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    )


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


class Runs:
    """A run holds for one chapter's code, one ``src``, and one set of packages."""

    def __init__(self, root: Path, build: Path):
        self.root, self.folder = root.resolve(), build / "runs"
        packages = {(each.name, each.version) for each in distributions()}
        # Kernels import this one, which is in src/ only if the install is editable.
        library = Path(find_spec("posterior_consistency").origin).parent
        runner = sorted(Path(__file__).parent.glob("kernel*.py"))
        self.version = digest(
            [
                sys.version,
                sorted(packages),
                files_digest(root / "src"),
                files_digest(library),
                *map(Path.read_bytes, runner),
            ]
        )

    def save(self, path: Path, notebook: NotebookNode, outputs: Outputs) -> None:
        file = self._file(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".part")  # an interrupted build leaves no half file
        draft.write_text(json.dumps({self._key(notebook): outputs}), encoding="utf-8")
        draft.replace(file)

    def restore(self, path: Path, notebook: NotebookNode) -> bool:
        """Fill in the notebook's outputs, if the last run still holds."""
        file = self._file(path)
        saved = json.loads(file.read_bytes()) if file.exists() else {}
        if (outputs := saved.get(self._key(notebook))) is None:
            return False
        for cell, shown in zip(code_cells(notebook), outputs, strict=True):
            cell.outputs = nbformat.from_dict(shown)
        return True

    def _file(self, path: Path) -> Path:
        return self.folder / path.resolve().relative_to(self.root).with_suffix(".json")

    def _key(self, notebook: NotebookNode) -> str:
        return digest([self.version, *(cell.source for cell in code_cells(notebook))])
