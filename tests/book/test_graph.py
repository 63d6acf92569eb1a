from bs4 import BeautifulSoup

from book._ext.companion.graph import dependency_graph
from book._ext.companion.records import Result


def result(name, uses="", paper_uses=""):
    links = {"links": [*uses], "paper_links": [*paper_uses]}
    return Result(label=name, title=name, name=name, verdict="holds", **links)


def test_the_papers_route_is_dashed_and_hides_no_arrow_of_the_books():
    results = [result("a"), result("b", "a"), result("c", "a", paper_uses="b")]
    results.append(result("d", "ac", paper_uses="b"))
    drawing = BeautifulSoup(dependency_graph(results, str), "html.parser")
    arrows = {
        group.a["href"]: sorted(x.has_attr("stroke-dasharray") for x in group("path"))
        for group in drawing("g")
    }
    assert arrows == {"a": [], "b": [False], "c": [False, True], "d": [False]}
