"""Link "a copy of the repository", and say how to install from it, given its URL.

The URL is ``repository.url`` in ``_config.yml``, or else ``$BOOK_REPOSITORY``.
"""

import os
import re
from itertools import groupby

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform

_PHRASE = re.compile(r"(a\s+copy\s+of\s+the\s+repository)", re.IGNORECASE)


def _with_links(paragraph: nodes.paragraph, url: str) -> list[nodes.Node]:
    children = []
    # Each line of the source is a text node, and the phrase may run over two.
    for is_text, run in groupby(paragraph, lambda child: isinstance(child, nodes.Text)):
        if is_text:
            pieces = _PHRASE.split("".join(text.astext() for text in run))
            run = [
                nodes.reference("", piece, refuri=url)
                if index % 2
                else nodes.Text(piece)
                for index, piece in enumerate(pieces)
            ]
        children += run
    return children


def _how_to_install(url: str) -> list[nodes.Element]:
    command = f'pip install "posterior-consistency[chapters] @ git+{url}"'
    return [
        nodes.paragraph("", "Or let pip fetch it:"),
        nodes.literal_block(command, command, language="console"),
    ]


class LinkRepository(SphinxPostTransform):
    default_priority = 5

    def run(self) -> None:
        if not (url := self.config.html_theme_options["repository_url"]):
            return
        for paragraph in list(self.document.findall(nodes.paragraph)):
            if _PHRASE.search(paragraph.astext()):
                paragraph[:] = _with_links(paragraph, url)
                after = paragraph.next_node(descend=False, siblings=True)
                last = after if isinstance(after, nodes.literal_block) else paragraph
                last.parent.insert(last.parent.index(last) + 1, _how_to_install(url))


def _find_url(app: Sphinx, config: Config) -> None:
    if not config.html_theme_options.get("repository_url"):
        config.html_theme_options["repository_url"] = os.getenv("BOOK_REPOSITORY", "")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _find_url)
    app.add_post_transform(LinkRepository)
