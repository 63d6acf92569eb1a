import pytest
from playwright.sync_api import expect

from tests.site.pages import PAGES, SITE, SLIDER_PAGES
from tests.site.probes import CUT_OFF, DRAWN, UNRENDERED


def visit(page, url):
    page.goto(url)
    page.evaluate("document.fonts.ready")


@pytest.mark.parametrize("name", PAGES)
def test_page_is_clean_on_a_phone_with_every_fold_tapped_open(phone, site, name):
    visit(phone, site + name)
    if phone.locator(".cell_input").count():
        phone.get_by_role("radio", name="all").tap()
    closed = phone.locator("article details:not([open]) > summary")
    for left in reversed(range(closed.count())):
        closed.first.tap()
        expect(closed).to_have_count(left)
    assert phone.url == site + name
    assert phone.evaluate(UNRENDERED) == []
    phone.evaluate(DRAWN)
    assert phone.evaluate(CUT_OFF) == []
    assert phone.faults == []


@pytest.mark.parametrize("name", SLIDER_PAGES)
def test_sliders_work_from_disk_by_keyboard(phone, name):
    visit(phone, (SITE / name).as_uri())
    assert phone.locator(".katex").count() > 0
    sliders = phone.locator(".slider:visible").all()
    assert sliders
    for slider in sliders:
        seen = []
        for key in ("Home", "ArrowRight"):
            slider.locator("input").press(key)
            frame = slider.locator("img:visible")
            assert frame.evaluate("image => image.naturalWidth") > 0
            seen += [frame.get_attribute("src"), slider.locator("output").inner_text()]
        assert len(set(seen)) == 4
    assert phone.faults == []


def test_search_finds_zellner_siow(phone, site):
    visit(phone, site + "book/index.html")
    phone.locator("button.search-button__button:visible").click()
    phone.keyboard.type("Zellner-Siow")
    phone.keyboard.press("Enter")
    phone.wait_for_url("**/search.html*")
    hit = phone.locator("#search-results a[href*='gprior/zellner-siow']")
    expect(hit.first).to_be_visible(timeout=30_000)
    assert phone.faults == []


def test_the_menu_opens_on_a_phone(phone, site):
    visit(phone, site + "book/index.html")
    phone.locator("button.primary-toggle:visible").click()
    expect(phone.locator("nav.bd-links a[href$='primer.html']")).to_be_in_viewport()
