"""The Sphinx extension behind the boxes, proofs, ticks, results map and errata."""

from typing import Any

from sphinx.application import Sphinx

from . import boxes, evidence, overviews, pdf, records, site, steps


def setup(app: Sphinx) -> dict[str, Any]:
    for module in (records, boxes, steps, evidence, overviews, site, pdf):
        module.setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
