"""Adjustments to what Jupyter Book's pages load."""

from typing import Any

from sphinx.application import Sphinx


def drop_thebe(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Thebe is unused, and its script throws an error on every page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]


def setup(app: Sphinx) -> None:
    # The errata page gets its formulas too late for Sphinx to see that it has any.
    app.set_html_assets_policy("always")
    app.connect("html-page-context", drop_thebe, priority=900)
