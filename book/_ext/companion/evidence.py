"""Audit each page as it is built, and show its ticks, marks and counts."""

import re
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from .audit import Findings, audit
from .boxes import add_evidence
from .page import Block, Tick, read_blocks, read_ticks
from .records import Erratum, link, on_page

_CODE_OR_FORMULA = re.compile(r"`` (.*?) ``|\$(.*?)\$")


class EvidenceError(SphinxError):
    category = "Missing evidence"


class Page:
    """A page's doctree, beside its blocks and ticks."""

    def __init__(self, app: Sphinx, doctree: nodes.document):
        self.env, self.doctree = app.env, doctree
        cells = _executed_cells(app)
        self.blocks, self.ticks = read_blocks(cells), list(read_ticks(cells))
        self.findings: Findings = audit(self.blocks, self.ticks)
        self.shown: dict[Tick, nodes.Element] = {}

    def require_sound(self) -> None:
        problems = self.findings.problems
        audited = sum(f.display for block in self.blocks for f in block.formulas)
        notebook = Path(self.env.doc2path(self.env.docname)).suffix == ".ipynb"
        if notebook and audited != len(list(self.doctree.findall(nodes.math_block))):
            problems.append("a display is written in a way that the audit cannot see")
        if problems:
            raise EvidenceError("\n- ".join([f"{self.env.docname}:", *problems]))

    def show_ticks(self) -> None:
        outputs = [
            bundle
            for bundle in self.doctree.findall(nodes.container)
            if bundle.get("nb_element") == "mime_bundle" and _is_tick(bundle)
        ]
        for tick, bundle in zip(self.ticks, outputs, strict=True):
            # A cell with a caption wraps each of its outputs in a figure.
            whole = bundle.parent if isinstance(bundle.parent, nodes.figure) else bundle
            self.shown[tick] = _tick_node(tick)
            whole.parent.replace(whole, self.shown[tick])

    def show_steps(self) -> None:
        steps = [block for block in self.blocks if block.kind == "step"]
        written = [
            n for n in self.doctree.findall(nodes.container) if "step" in n["classes"]
        ]
        places = dict(zip(steps, written, strict=True))
        for result in self.blocks:
            for number, step in enumerate(result.steps, 1):
                own = self.anchor(places[step], f"{result.label}-step-{number}")
                target = "evidence-marks"
                for index, tick in enumerate(self.findings.proofs.get(step, [])):
                    if index == 0:
                        target = self.anchor(self.shown[tick], f"check-{own}")
                    name = result.argument.split(" (")[0]
                    self.shown[tick][0] += [
                        nodes.Text(" · "),
                        link(own, f"{name}, step {number}"),
                    ]
                places[step]["classes"].append(f"step-{step.argument}")
                title = nodes.strong("", f"Step {number}"), nodes.Text(" · ")
                mark = link(target, step.argument)
                places[step].insert(
                    0, nodes.paragraph("", "", *title, mark, classes=["step-mark"])
                )

    def show_evidence(self) -> None:
        boxes = {
            box.get("record"): box for box in self.doctree.findall(nodes.admonition)
        }
        blocks = {block.label: block for block in self.blocks}
        for record in on_page(self.env, self.env.docname):
            record.evidence = self.evidence(blocks[record.label])
            status = boxes[record.label][-1]
            add_evidence(status, record)
            if isinstance(record, Erratum):
                record.keep_copy(boxes[record.label])
            if not status.children:
                status.parent.remove(status)

    def evidence(self, box: Block) -> list[tuple[str, str]]:
        """A tick in a tagged cell earns a link at most, and never a count."""
        tagged = [tick for tick in self.ticks if box.label in tick.tags]
        # The ticks that follow the box are its own; earlier ones only prepare for it.
        tagged = [tick for tick in tagged if tick.cell > box.cell] or tagged[::-1]
        found = []
        if box.steps:
            checked = [
                n for n, step in enumerate(box.steps, 1) if step.argument == "checked"
            ]
            target = (
                f"{'check-' * bool(checked)}{box.label}-step-{min(checked, default=1)}"
            )
            found.append((f"{len(checked)} of {len(box.steps)} steps checked", target))
            tagged = [tick for tick in tagged if tick.grade == "illustrated"]
        if tagged:
            words = "illustrated" if box.steps else "related checks"
            anchor = self.anchor(self.shown[tagged[0]], f"check-{box.label}")
            found.append(("Check" if box.kind == "erratum" else words, anchor))
        return found

    def anchor(self, node: nodes.Element, label: str) -> str:
        node["ids"].append(label)
        self.env.get_domain("std").note_hyperlink_target(label, self.env.docname, label)
        return label


def _executed_cells(app: Sphinx) -> list[Any]:
    source = Path(app.env.doc2path(app.env.docname))
    if source.suffix != ".ipynb":
        return [nbformat.v4.new_markdown_cell(source.read_text(encoding="utf-8"))]
    executed = Path(app.outdir).parent / "jupyter_execute" / f"{app.env.docname}.ipynb"
    return nbformat.read(executed, as_version=4).cells


def _is_tick(bundle: nodes.container) -> bool:
    kinds = {part["mime_type"]: part.astext() for part in bundle.children}
    return "text/markdown" in kinds and kinds["text/plain"].startswith(("✓", "✗"))


def _tick_node(tick: Tick) -> nodes.container:
    grade = nodes.strong("", f"{'✗' if tick.grade == 'refuted' else '✓'} {tick.grade}")
    heading = nodes.paragraph("", "", grade, nodes.Text(f": {tick.claim}"))
    detail = nodes.paragraph()
    kinds = [nodes.inline, nodes.literal, nodes.math]
    for index, text in enumerate(_CODE_OR_FORMULA.split(tick.detail)):
        if text:
            detail += kinds[index % 3](text, text)
    return nodes.container("", heading, detail, classes=["tick", f"tick-{tick.grade}"])


def show_audit(app: Sphinx, doctree: nodes.document) -> None:
    page = Page(app, doctree)
    page.require_sound()
    page.show_ticks()
    page.show_steps()
    page.show_evidence()


def setup(app: Sphinx) -> None:
    # Before Sphinx collects the page's figures and anchors.
    app.connect("doctree-read", show_audit, priority=400)
