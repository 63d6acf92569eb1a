"""The statement behind a link, shown on hover or focus."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    pass
