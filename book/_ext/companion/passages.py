"""Cut a page into what a search can find: paragraphs, boxes, terms and functions."""

import re
from dataclasses import dataclass

from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment

from .records import Erratum, by_label

# Formulas travel inside the text, between two of these control characters.
FORMULA = "\x1f"
_CODE = nodes.literal_block | nodes.doctest_block
_SILENT = _CODE | nodes.Invisible | nodes.raw | nodes.image | nodes.label
_NOT_PROSE = {"status", "step-mark", "results", "toctree-wrapper"}
_CODE_WORD = re.compile(r"[^\W\d]\w{2,}|\d+\.\d+")


@dataclass
class Passage:
    anchor: str
    title: str
    text: str  # empty for a heading
    # What the passage defines: each name, with a kind that search.js ranks.
    names: dict[str, str]
    source: str = ""  # the paper, for a box
    code: str = ""  # the words of the code and output that follow


def _is_silent(node: nodes.Element) -> bool:
    return isinstance(node, _SILENT) or not _NOT_PROSE.isdisjoint(node["classes"])


def _raw_prose(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math):
        return FORMULA + node.astext() + FORMULA
    if isinstance(node, nodes.math_block):
        return f" {FORMULA}{node.astext()}{FORMULA} "
    if _is_silent(node) or isinstance(node, nodes.rubric | addnodes.desc):
        return ""
    parts = map(_raw_prose, node.children)
    if isinstance(node, nodes.row):
        return " · ".join(filter(str.strip, parts))
    return ("" if isinstance(node, nodes.TextElement) else " ").join(parts)


def prose(*parts: nodes.Node) -> str:
    return re.sub(r"[ \n]+", " ", " ".join(map(_raw_prose, parts))).strip(" ")


def _terms(node: nodes.Element) -> dict[str, str]:
    """The book defines a term by setting it in bold or italics."""
    return {
        prose(phrase).rstrip(".:"): kind
        for style, kind in ((nodes.emphasis, "italic"), (nodes.strong, "bold"))
        for phrase in node.findall(style)
    }


class Cutter:
    """Walks a resolved page. A passage that has no anchor is given one."""

    def __init__(self, env: BuildEnvironment, docname: str):
        self.records = by_label(env)
        self.own = {record.label for record in env.companion_records.get(docname, [])}
        self.numbers = {
            anchor: ".".join(map(str, number))
            for numbered in env.toc_fignumbers.get(docname, {}).values()
            for anchor, number in numbered.items()
        }
        self.passages: list[Passage] = []

    def add(
        self, node: nodes.Element, title: str, text: str, names: dict[str, str]
    ) -> Passage:
        if not node["ids"]:
            # The slash marks an id as the build's own, which downloads leave out.
            node["ids"].append(f"passage/{len(self.passages)}")
        self.passages.append(Passage(node["ids"][0], title, text, names))
        return self.passages[-1]

    def cut(self, node: nodes.Element, heading: str = "") -> None:
        if "cell" in node["classes"] or "tick" in node["classes"]:
            self.cell(node)
        elif isinstance(node, _CODE):
            self.note_code(node)
        elif _is_silent(node) or isinstance(node, nodes.title | nodes.thead):
            pass
        elif node.get("record"):
            self.box(node)
        elif isinstance(node, addnodes.desc):
            self.python_object(node)
        elif isinstance(node, nodes.definition_list_item):
            term, text = prose(node[0]), prose(*node[1:])
            name = re.split(f",? (?={FORMULA})", term)[0]  # without its formula
            self.add(node[0], term, text, _terms(node[-1]) | {name: "term"})
        elif isinstance(node, nodes.math_block) or self.continues_display(node):
            self.passages[-1].text += " " + prose(node)
            self.passages[-1].names |= _terms(node)
        elif isinstance(node, nodes.paragraph | nodes.row | nodes.citation):
            if text := prose(node):
                is_row = isinstance(node, nodes.row)  # where bold defines nothing
                self.add(node, heading, text, {} if is_row else _terms(node))
        elif "exercise" in node["classes"] and (number := self.number(node)):
            name = f"Exercise {number}"
            self.add(node, name, prose(*node[1:]), {name: "numbered"})
        else:
            self.descend(node, heading)

    def descend(self, node: nodes.Element, heading: str) -> None:
        if node.children and isinstance(node[0], nodes.title):
            heading = prose(node[0])
            if isinstance(node, nodes.section):
                self.add(node, heading, "", {heading: "heading"})
        for child in node.children:
            if isinstance(child, nodes.rubric):
                heading = prose(*child.children)
                self.add(child, heading, "", {heading: "heading"})
            elif isinstance(child, nodes.Element):
                self.cut(child, heading)

    def continues_display(self, node: nodes.Element) -> bool:
        return isinstance(node, nodes.paragraph) and (
            isinstance(node.previous_sibling(), nodes.math_block)
            and prose(node)[:1].islower()
        )

    def number(self, node: nodes.Element) -> str | None:
        return next(filter(None, map(self.numbers.get, node["ids"])), None)

    def box(self, box: nodes.Element) -> None:
        record = self.records[box["record"]]
        if record.label not in self.own:
            return  # the errata page's copy
        title = prose(box[0])
        if isinstance(record, Erratum):
            title = f"Erratum: {title}"
            kind = "refutation" if record.severity == "statement" else "erratum"
            names = {self.records[label].name: kind for label in record.links}
        else:
            subject = title.removeprefix(record.name).strip(" ()")
            kind = "definition" if record.name.startswith("Definition") else "subject"
            names = _terms(box) | {subject: kind, record.name: "numbered"}
        self.add(box, title, prose(*box[1:]), names).source = record.source

    def python_object(self, description: addnodes.desc) -> None:
        signature, content = description[0], description[-1]
        if signature["ids"]:
            path = signature["ids"][0].removeprefix("posterior_consistency.")
            is_member = description["objtype"] in ("attribute", "property")
            kind = "attribute" if is_member else "function"
            self.add(signature, path, prose(content), {path: kind})
        for member in content.children:
            if isinstance(member, addnodes.desc):
                self.python_object(member)

    def cell(self, cell: nodes.Element) -> None:
        for figure in cell.findall(nodes.figure):
            if number := self.number(figure):
                name, caption = f"Plot {number}", figure.next_node(nodes.caption)
                self.add(figure, name, prose(caption), {name: "numbered"})
        self.note_code(cell)

    def note_code(self, node: nodes.Element) -> None:
        shown = node.findall(lambda part: isinstance(part, _CODE | nodes.paragraph))
        last = self.passages[-1]
        text = " ".join([last.code, *(part.astext() for part in shown)])
        last.code = " ".join(dict.fromkeys(_CODE_WORD.findall(text)))
