"""A search that knows the book's results, terms and functions.

Sphinx's own finds whole pages, drops short words and numbers, and fetches its snippets,
which a page opened from disk may not do. This one lists every passage in one script,
which only the search page loads.
"""

import json
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from .passages import Cutter, prose
from .records import PAPERS

TEMPLATES = Path(__file__).with_name("search_templates")


def _saved(app: Sphinx, docname: str) -> Path:
    """A page's passages outlast the build, since the next may not rewrite the page."""
    return Path(app.doctreedir, f"{docname}.passages.json")


def save_passages(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format == "html":
        cutter = Cutter(app.env, docname)
        cutter.cut(doctree)
        _saved(app, docname).write_text(json.dumps(list(map(vars, cutter.passages))))


def _parts(app: Sphinx) -> dict[str, str]:
    """The caption over each page in the table of contents."""
    return {
        docname: toctree["caption"] or ""
        for toctree in app.env.tocs[app.config.root_doc].findall(addnodes.toctree)
        for docname in toctree["includefiles"]
    }


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    parts, pages = _parts(app), []
    for docname in app.env.collect_relations():
        number = app.env.toc_secnumbers.get(docname, {}).get("")
        pages.append(
            {
                "url": app.builder.get_target_uri(docname),
                "title": prose(app.env.titles[docname]),
                "chapter": number[0] if number else None,
                "part": parts.get(docname, ""),
                "paper": PAPERS.get(Path(docname).parent.name, ""),
                "passages": json.loads(_saved(app, docname).read_text()),
            }
        )
    index = json.dumps(pages, separators=(",", ":"))
    script = Path(app.outdir, "_static", "search-index.js")
    script.write_text(f"const BOOK_PAGES = {index};\n")


def _skip_sphinx_index(app: Sphinx, doctree: nodes.document) -> None:
    app.env.metadata[app.env.docname]["no-search"] = ""


def _use_templates(app: Sphinx, config: Config) -> None:
    config.templates_path.insert(0, str(TEMPLATES))


def setup(app: Sphinx) -> None:
    app.add_css_file("search.css")
    app.connect("config-inited", _use_templates)
    app.connect("doctree-read", _skip_sphinx_index)
    app.connect("doctree-resolved", save_passages, priority=900)
    app.connect("build-finished", write_index)
