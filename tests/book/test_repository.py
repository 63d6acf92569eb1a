"""The link to the repository, on a book of one page."""

import pytest
from bs4 import BeautifulSoup
from sphinx.cmd.build import build_main

from tools.refresh import BOOK

CONFIG = """extensions = ["myst_parser"]
html_theme = "sphinx_book_theme"
html_theme_options = {{"repository_url": "{url}"}}
from companion.repository import setup
"""
PAGE = """# Page

From a copy of
the repository:

```console
pip install .
```

The end.
"""
OURS, THEIRS = "https://github.com/us/book", "https://github.com/them/book"


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BOOK / "_ext")
    (tmp_path / "index.md").write_text(PAGE)

    def run(configured, from_workflow):
        monkeypatch.setenv("BOOK_REPOSITORY", from_workflow)
        (tmp_path / "conf.py").write_text(CONFIG.format(url=configured))
        assert build_main(["-qW", str(tmp_path), str(tmp_path / "html")]) == 0
        html = (tmp_path / "html/index.html").read_bytes()
        return BeautifulSoup(html, "html.parser").article

    return run


def test_the_page_follows_the_url_from_one_build_to_the_next(build):
    page = build("", "")
    assert not page.select("p a") and "git+" not in page.text

    for page, url in [(build("", THEIRS), THEIRS), (build(OURS, THEIRS), OURS)]:
        link = page.select_one("p a")
        assert (link["href"], link.text) == (url, "a copy of\nthe repository")
        assert [block.text.strip() for block in page.select("pre")] == [
            "pip install .",
            f'pip install "posterior-consistency[chapters] @ git+{url}"',
        ]
