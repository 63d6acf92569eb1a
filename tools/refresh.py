"""Re-execute chapters and store their text outputs, which are nbval's baseline.

Usage: python -m tools.refresh [chapter.ipynb ...]; by default, every chapter.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat

from book._ext.companion.kernels import execute

BOOK = Path(__file__).parents[1] / "book"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def chapters() -> list[Path]:
    return sorted([*BOOK.glob("*.ipynb"), *BOOK.glob("[a-z]*/*.ipynb")])


def keep_only_text(notebook: nbformat.NotebookNode) -> None:
    """Drop images, and all else that would differ between two equal runs."""
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 4  # the last version without random cell ids
    for cell in notebook.cells:
        cell.pop("id", None)
        for output in cell.get("outputs", []):
            if "data" in output:
                output.metadata.pop("tick", None)
                output.data = {
                    kind: content
                    for kind, content in output.data.items()
                    if kind.endswith("text/plain")
                }


def refresh(path: Path) -> str:
    start = time.perf_counter()
    notebook = nbformat.read(path, as_version=4)
    execute(notebook, path.parent)
    keep_only_text(notebook)
    nbformat.write(notebook, path)
    return f"{time.perf_counter() - start:5.1f} s  {os.path.relpath(path)}"


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(refresh, [*map(Path, sys.argv[1:])] or chapters()):
            print(line)
