"""A page's HTML as the Markdown that Jupyter renders, cut where its cells end."""

import re
from collections.abc import Callable, Iterator
from html import escape

from bs4 import Tag
from markdownify import ATX, MarkdownConverter

# A cut stands between two Markdown cells, and may name a code cell to put there.
_CUT = re.compile(r"\0(\d*)\0")
_ANCHOR = re.compile(r'<a id="[^"]*"></a>')
_BARS = {r"\|": r"\Vert ", "|": r"\vert "}


def is_fold(element: Tag) -> bool:
    return element.name == "details" or "dropdown" in element.get_attribute_list(
        "class"
    )


def _cut(cell_index: int | str = "") -> str:
    return f"\n\n\0{cell_index}\0\n\n"


def _around_cuts(text: str, wrap: Callable[[str, int], str]) -> str:
    """No markup can span two cells, so each stretch of prose is wrapped alone."""
    parts = _CUT.split(text)
    for place, part in enumerate(parts):
        if place % 2:
            parts[place] = _cut(part)
        elif place == 0 or _ANCHOR.sub("", part).strip():
            parts[place] = f"\n\n{wrap(part.strip(), place)}\n\n"
    return "".join(parts)


def _latex(formula: Tag) -> str:
    """On one line: within a quotation, Jupyter would read each ">" as mathematics."""
    delimited = "".join(formula.find_all(string=True, recursive=False)).strip()
    latex = " ".join(re.sub(r"(?<!\\)%.*", "", delimited[2:-2]).split())
    if formula.find_parent("table"):
        latex = re.sub(r"\\?\|", lambda bar: _BARS[bar[0]], latex).strip()
    return latex


def _summary(title: Tag) -> str:
    """Markdown is not read within a summary, though formulas are."""
    return "".join(
        f"${_latex(text.parent)}$"
        if "math" in text.parent.get_attribute_list("class")
        else escape(text, quote=False).replace("$", "<span>$</span>")
        for text in title.strings
    ).strip()


class JupyterMarkdown(MarkdownConverter):
    """Boxes and steps become quotations, and a fold becomes ``<details>``."""

    class Options:
        bullets = "-"
        code_language_callback = staticmethod(
            lambda pre: "python" if pre.find_parent(class_="highlight-python") else ""
        )
        escape_misc = True
        heading_style = ATX
        wrap = True
        wrap_width = None

    def cells(self, page: Tag) -> Iterator[str | int]:
        """The text of each Markdown cell and the index of each code cell, in order."""
        for place, part in enumerate(_CUT.split(self.convert_soup(page))):
            if part.strip():
                yield (
                    int(part) if place % 2 else re.sub(r"\n{3,}", "\n\n", part.strip())
                )

    def escape(self, text: str, parent_tags: set[str]) -> str:
        # A dollar in an element of its own cannot open a formula.
        return super().escape(text, parent_tags).replace("$", r"<span>\$</span>")

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not el.has_attr("href") and el.has_attr("id"):
            return f'<a id="{escape(el["id"])}"></a>'
        return super().convert_a(el, text, parent_tags)

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = el.get_attribute_list("class")
        if "math" in classes:
            return f"${_latex(el)}$"
        if "caption-number" in classes and "figcaption" in parent_tags:
            return f"**{text.strip()}** "
        return text

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = el.get_attribute_list("class")
        if "rubric" in classes:
            return self.convert_hN(2, el, text, parent_tags)
        if "admonition-title" in classes:
            text = "" if is_fold(el.parent) else f"**{text.strip()}**"
        return super().convert_p(el, text, parent_tags)

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        return _cut() + super().convert_hN(n, el, text, parent_tags)

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        term = text.strip() if el.strong else f"**{text.strip()}**"
        return f"\n\n{term}  \n"

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{text.strip()}\n\n"

    def convert_summary(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""

    def convert_details(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        title = _summary(el.select_one("summary, .admonition-title"))

        def fold(prose: str, place: int) -> str:
            summary = f"<summary><b>{title}</b>{', continued' * (place > 0)}</summary>"
            return f"<details>\n{summary}\n\n{prose}\n\n</details>"

        return _around_cuts(text, fold)

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = el.get_attribute_list("class")
        if el.has_attr("data-cell-index"):
            return _cut(el["data-cell-index"])
        if "math" in classes:
            number = el.select_one(".eqno")
            tag = rf" \tag{{{number.text.strip('()')}}}" if number else ""
            return f"\n\n$${_latex(el)}{tag}$$\n\n"
        if is_fold(el):
            return self.convert_details(el, text, parent_tags)
        if "admonition" in classes or "step" in classes:
            return _around_cuts(
                text, lambda prose, _: self.convert_blockquote(el, prose, parent_tags)
            )
        return super().convert_div(el, text, parent_tags)

    convert_aside = convert_div
