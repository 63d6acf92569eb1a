"""The markup of a proof: ``step``, ``bound`` and ``argued``."""

from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, SphinxRole

from .records import link


class Passage(SphinxDirective):
    """Prose whose formulas are all bound. A step gets its number and mark later."""

    optional_arguments = 1
    has_content = True
    option_spec = {"of": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        passage = nodes.container(classes=[self.name])
        self.set_source_info(passage)
        self.state.nested_parse(self.content, self.content_offset, passage)
        return [passage]


class ArguedDisplay(SphinxDirective):
    has_content = True

    def run(self) -> list[nodes.Node]:
        latex = "\n".join(self.content)
        display = nodes.math_block(latex, latex, nowrap=False, number=None)
        mark = nodes.paragraph(
            "", "", link("evidence-marks", "argued"), classes=["step-mark"]
        )
        return [nodes.container("", display, mark, classes=["argued"])]


class ArguedInline(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[Any]]:
        formula = nodes.math(self.text, self.text)
        why = "Assumed or argued: no check stands behind this formula"
        return [
            nodes.abbreviation("", "", formula, explanation=why, classes=["argued"])
        ], []


def setup(app: Sphinx) -> None:
    app.add_directive("step", Passage, override=True)  # sphinx-design has one too
    app.add_directive("bound", Passage)
    app.add_directive("argued", ArguedDisplay)
    app.add_role("argued", ArguedInline())
