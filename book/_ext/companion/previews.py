"""The statement behind a link, shown on hover or focus.

Each page gets a script that lists its results, errata and bibliography entries.
``previews.js`` loads it when a reader first points at a link to that page. It is a
script because a page opened from disk may not fetch anything else.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from .records import Record, by_label


def _statement(box: nodes.Element, record: Record) -> list[nodes.Node]:
    title, *body = box.children
    foot = nodes.paragraph(classes=["preview-source"])
    if "status" in body[-1].get("classes", []):
        for badge in body.pop().findall(nodes.strong):
            foot += [badge.deepcopy(), nodes.Text(" ")]
    foot += nodes.Text(record.source)
    heading = nodes.paragraph(classes=["preview-title"])
    heading += title.deepcopy().children
    return [heading, *(part.deepcopy() for part in body), foot]


def _targets(
    app: Sphinx, doctree: nodes.document
) -> Iterator[tuple[str, list[nodes.Node]]]:
    records = by_label(app.env)
    for node in doctree.findall(nodes.Element):
        if label := node.get("record"):
            yield label, _statement(node, records[label])
        elif isinstance(node, nodes.citation):
            yield node["ids"][0], [node.next_node(nodes.paragraph).deepcopy()]


def _html(app: Sphinx, content: list[nodes.Node]) -> str:
    """Without ids or links, which would not hold on another page."""
    whole = nodes.container("", *content)
    for element in list(whole.findall(nodes.Element)):
        element["ids"] = []
        if isinstance(element, nodes.reference):
            element.parent.replace(element, element.children)
    return app.builder.render_partial(whole)["fragment"]


def write_previews(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    shown = {name: _html(app, content) for name, content in _targets(app, doctree)}
    page = app.builder.get_target_uri(docname)
    script = Path(app.outdir, "_previews", f"{page}.js")
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f"document.currentScript.previews = {json.dumps(shown)};\n")


def _drop_citation_tooltips(app: Sphinx, config: Config) -> None:
    config.bibtex_tooltips = False  # the browser would draw them over the previews


def setup(app: Sphinx) -> None:
    app.add_js_file("previews.js", loading_method="defer")
    app.connect("config-inited", _drop_citation_tooltips)
    app.connect("doctree-resolved", write_previews)
