"""Chapters as plain, executed notebooks, for readers to take away."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    pass
