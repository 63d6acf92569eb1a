"""Code that a reader copies from the library's pages runs as it is pasted."""

from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config


def configure(app: Sphinx, config: Config) -> None:
    config.add_module_names = True
    # The copy button takes only the lines with a prompt, and leaves the prompt behind.
    config.copybutton_prompt_text = r">>> |\.\.\. |\.\.\.$"
    config.copybutton_prompt_is_regexp = True


def show_import(
    app: Sphinx, kind: str, name: str, module: Any, options: Any, lines: list[str]
) -> None:
    """End each module's description with the line that imports it."""
    if kind == "module":
        package, _, last = name.rpartition(".")
        lines += ["", ".. code:: python", "", f"   from {package} import {last}", ""]


def setup(app: Sphinx) -> None:
    app.connect("config-inited", configure, priority=400)  # before sphinx-copybutton
    app.connect(
        "autodoc-process-docstring", show_import, priority=600
    )  # after napoleon
