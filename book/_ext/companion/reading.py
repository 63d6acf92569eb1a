"""What a page does in the reader's browser."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    pass
