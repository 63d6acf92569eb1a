"""The code switch, folds, links, wide things, drawers and printing."""

import pytest
from playwright.sync_api import expect

from tests.site.probes import CUT_OFF, DRAWN

MOMENTS = "book/gprior/sup-norm-and-moments.html"
FIXED_G = "book/gprior/fixed-g.html"
DESK = {"width": 1280, "height": 800}


def choose(page, code):
    """By its place on the screen: Playwright would scroll to the fixed header."""
    box = page.get_by_role("radio", name=code).bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.get_by_role("radio", name=code)).to_be_checked()


def count(page, selector):
    return page.locator(f"article :is({selector}):visible").count()


def assert_landed(page, anchor):
    page.evaluate(DRAWN)
    target = page.locator(f"[id='{anchor}']")
    top = target.evaluate("target => target.getBoundingClientRect().top")
    assert target.evaluate("target => target.checkVisibility()")
    # Just under the header, or as near as the end of the page allows.
    at_end = page.evaluate("scrollY + innerHeight >= document.body.scrollHeight - 1")
    assert 48 <= top <= (page.viewport_size["height"] - 48 if at_end else 160)


def test_the_switch_hides_or_shows_all_code_and_nothing_else(phone, site):
    phone.goto(site + FIXED_G)
    cells, main = phone.locator(".cell_input").count(), count(phone, ".cell_input")
    results = ".tick, figure, table, .slider, .cell_output pre"
    before = count(phone, results)
    assert 0 < main < cells

    choose(phone, "none")
    assert count(phone, ".cell_input, .cell summary") == 0
    assert count(phone, results) == before > 0

    choose(phone, "all")
    folded_prose = phone.locator("details:not([open]) .cell_input").count()
    assert phone.locator("details.above-input:not([open])").count() == 0
    assert count(phone, ".cell_input") == cells - folded_prose > main

    phone.keyboard.press("ArrowLeft")
    assert count(phone, ".cell_input") == main
    assert phone.faults == []


def test_the_switch_is_remembered(phone, site):
    phone.goto(site + MOMENTS)
    choose(phone, "none")
    phone.locator("a.right-next").tap()
    phone.wait_for_url(site + FIXED_G)
    expect(phone.get_by_role("radio", name="none")).to_be_checked()
    assert count(phone, ".cell_input") == 0

    choose(phone, "all")
    phone.go_back()
    expect(phone.get_by_role("radio", name="all")).to_be_checked()
    expect(phone.locator(".above-input .cell_input").first).to_be_visible()


def test_the_switch_keeps_the_readers_place(phone, site):
    phone.goto(f"{site}{FIXED_G}#the-theorem")
    for code in ("none", "all", "main"):
        choose(phone, code)
        assert_landed(phone, "the-theorem")
    phone.keyboard.press("ArrowLeft")
    assert_landed(phone, "the-theorem")


def test_each_part_of_a_solutions_bar_toggles_that_solution_alone(phone, site):
    phone.goto(site + FIXED_G)
    solution = phone.locator(".solution").nth(1)
    bar = solution.locator("> summary")
    width = bar.bounding_box()["width"]
    for x in (10, width / 2, width - 15):
        bar.tap(position={"x": x, "y": 15})
        expect(solution.locator("p").first).to_be_visible()
        assert phone.locator(".solution[open]").count() == 1
        bar.press("Enter")
        expect(solution.locator("p").first).to_be_hidden()
    assert (phone.url, phone.faults) == (site + FIXED_G, [])


def follow_link_in_fold(page, ending):
    link = f"a[href$='{ending}']"
    page.locator(f"details:has({link}) > summary").tap()
    page.locator(link).tap()
    page.wait_for_url(lambda url: url.endswith(ending))


@pytest.mark.parametrize(
    "anchor", ["gprior-erratum-noncentrality", "check-gprior-erratum-noncentrality"]
)
def test_the_links_of_a_folded_erratum_reach_its_chapter(phone, site, anchor):
    phone.goto(site + "book/reference/errata.html")
    follow_link_in_fold(phone, f".html#{anchor}")
    assert_landed(phone, anchor)
    expect(phone.locator(f"#{anchor} > p").first).to_be_in_viewport()
    assert phone.faults == []


@pytest.mark.parametrize("code", ["main", "none"])
def test_a_link_opens_the_fold_that_holds_its_target(phone, site, code):
    anchor = "check-gprior-erratum-hyper-g-typos"
    phone.goto(site + "book/gprior/hyper-g.html")
    choose(phone, code)
    follow_link_in_fold(phone, f"#{anchor}")
    assert_landed(phone, anchor)

    # Again, with the address as it already is.
    phone.locator(f"details:has(#{anchor}) > summary").tap()
    expect(phone.locator(f"#{anchor}")).to_be_hidden()
    phone.locator(f"a[href='#{anchor}']").tap()
    assert_landed(phone, anchor)

    phone.goto(site + "book/reference/errata.html")
    follow_link_in_fold(phone, f".html#{anchor}")
    assert_landed(phone, anchor)
    assert phone.faults == []


@pytest.mark.parametrize("size", [None, DESK], ids=["phone", "desk"])
@pytest.mark.parametrize("anchor", ["gprior-theorem-1", "gprior-fixed-exercise-1"])
def test_a_link_from_another_page_lands_in_place(phone, site, size, anchor):
    if size:
        phone.set_viewport_size(size)
    phone.goto(f"{site}{FIXED_G}#{anchor}")
    assert_landed(phone, anchor)


def test_a_screen_reader_gets_the_formulas(phone, site):
    phone.goto(site + "book/primer.html")
    expect(phone.locator("article p").get_by_role("math").first).to_be_attached()


def test_a_wide_graph_says_that_it_scrolls_and_does(phone, site):
    phone.goto(site + "book/reference/results.html")
    graph = phone.locator("#part-ii-regression-under-g-priors .dependencies").first
    hint = "graph => getComputedStyle(graph, '::before').content"
    expect(graph).to_have_attribute("data-more", "right")
    assert "Scroll sideways" in graph.evaluate(hint)

    graph.hover()
    phone.mouse.wheel(2000, 0)
    expect(graph).to_have_attribute("data-more", "left")

    phone.set_viewport_size(DESK)
    expect(graph).to_have_attribute("data-more", "")
    assert graph.evaluate(hint) == "none"


def test_the_notation_fits_a_phone_without_scrolling(phone, site):
    phone.goto(site + "book/reference/notation.html")
    phone.evaluate(DRAWN)
    assert count(phone, "table") >= 3
    assert count(phone, "[data-more~=right]") == 0


def test_the_contents_drawer_closes_on_a_choice(phone, site):
    phone.goto(site + FIXED_G)
    for _ in range(2):  # the second time, the address does not change
        phone.locator("button.secondary-toggle").tap()
        phone.locator("dialog[open] a[href='#the-theorem']").tap()
        expect(phone.locator("dialog[open]")).to_have_count(0)
        assert_landed(phone, "the-theorem")


def test_paper_gets_colours_whole_lines_and_solutions(phone, site):
    phone.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    phone.goto(site + FIXED_G)
    phone.emulate_media(media="print")
    phone.evaluate(DRAWN)
    expect(phone.locator(".badge-status").first).to_have_css(
        "print-color-adjust", "exact"
    )
    assert phone.evaluate(CUT_OFF) == []
    assert count(phone, "[data-more~=right], .cell summary") == 0

    phone.evaluate("""addEventListener("beforeprint", () => {
        window.closedOnPaper = document.querySelectorAll(".fold:not([open])").length;
    })""")
    phone.pdf(page_ranges="1")
    assert phone.evaluate("closedOnPaper") == 0
    assert phone.locator(".fold[open]").count() == 0 < phone.locator(".fold").count()
