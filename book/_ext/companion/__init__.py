"""The Sphinx extension behind the book's proofs, reference pages and site."""

from importlib import import_module
from typing import Any

from sphinx.application import Sphinx

_PROOFS = ("records", "boxes", "steps", "evidence", "overviews")
_OUTPUTS = ("site", "reading", "previews", "search", "examples", "downloads", "pdf")


def setup(app: Sphinx) -> dict[str, Any]:
    for name in ("execution", "writing", *_PROOFS, *_OUTPUTS):
        import_module(f".{name}", __name__).setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
