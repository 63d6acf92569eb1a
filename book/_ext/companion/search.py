"""A search that knows the book's results, terms and functions."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    pass
