"""A morning's work in a real browser."""

import shutil
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.serving.servers import add_settings, nginx, serving
from tests.support import chromium

pytestmark = pytest.mark.slow
TOKEN = "a+b&c=d;é/%41"


@pytest.fixture(scope="module")
def server(finished_project, tmp_path_factory):
    folder = shutil.copytree(finished_project, tmp_path_factory.mktemp("morning") / "copy", symlinks=True)
    add_settings(folder, '[worklist]\ncalls_per_day = 5\n[serve]\nuser_header = "X-Readmit-User"')
    with serving(folder, TOKEN) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # Under a name other than localhost's, plain HTTP gets no Sec-Fetch headers.
        yield chromium(
            playwright, args=["--host-resolver-rules=MAP ward.test 127.0.0.1", "--no-proxy-server"]
        )


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


def tab_to(page, selector):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reached {selector}")


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_morning_by_keyboard_then_on_a_phone_behind_nginx(page, server, tmp_path):
    page.goto(server.address)
    tab_to(page, "nav [href$='worklist/index.html']")
    press_enter(page)
    expect(page.locator("#summary")).to_contain_text("5 of 5 still to make")
    first, second, *_ = page.locator(".who").all_inner_texts()
    tab_to(page, ".who")
    press_enter(page)
    tab_to(page, "[name=outcome]")
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    tab_to(page, "textarea")
    page.keyboard.type("After two")
    tab_to(page, "button")
    press_enter(page)
    expect(page.get_by_role("status")).to_contain_text("Recorded: Call back on")
    press_enter(page)
    expect(page.locator("#summary")).to_contain_text("4 of 5 still to make")
    expect(page.locator(".who").last).to_have_text(first)
    page.emulate_media(media="print")
    expect(page.locator("form:visible, nav:visible")).to_have_count(0)
    page.emulate_media(media="screen")

    page.set_viewport_size({"width": 390, "height": 800})
    page.set_extra_http_headers({"X-Readmit-User": "forged"})
    with nginx(tmp_path, server.origin, TOKEN, "ward.nurse") as port:
        root = f"http://ward.test:{port}/readmit"
        page.goto(f"{root}/worklist/")
        page.get_by_label("Search everyone").fill(second.lower())
        page.get_by_role("button", name="Show").click()
        page.get_by_role("link", name=second).click()
        page.get_by_label("Reached").check()
        page.get_by_role("button", name="Record").dblclick()
        expect(page.locator("#calls tbody tr")).to_have_count(1)
        expect(page.locator("#calls")).to_contain_text("by ward.nurse")
        page.get_by_role("link", name="Correct").click()
        page.get_by_label("No answer").check()
        page.get_by_role("button", name="Record the correction").click()
        expect(page.locator("#calls s")).to_have_text("Reached")
        for go in (page.reload, page.go_back, page.go_back):
            go()
            expect(page.locator("#calls tbody tr")).to_have_count(2)

        page.get_by_role("link", name="Open the form").click()
        recorded = page.locator("#risk").inner_text()
        page.get_by_role("button", name="Predict").click()
        page.get_by_role("link", name="How good this model is").click()
        page.go_back()
        expect(page.locator("#risk")).to_have_text(recorded)
        page.go_back()
        page.go_back()
        page.get_by_role("link", name="Back to the list").click()
        expect(page.get_by_label("Search everyone")).to_have_value(second.lower())
        with page.expect_download() as download:
            page.get_by_role("link", name="Export").click()
        assert download.value.path().read_text().splitlines()[1].startswith(second)
        page.goto(f"{root}/docs/")
        assert page.url == f"{root}/docs"


def test_every_page_has_the_navigation_fits_a_phone_and_has_no_serious_barrier(page, server):
    page.goto(server.address)
    page.goto(f"{server.origin}/worklist/index.html")
    patient = "worklist/" + page.locator(".who").first.get_attribute("href")
    lists = ["worklist/index.html?status=all", "worklist/inpatients.html", "worklist/impact.html"]
    page.set_viewport_size({"width": 390, "height": 800})
    for address in ("", *lists, patient, "form/stays", "docs", "no/such/page", "worklist/index.html?page=0"):
        page.goto(f"{server.origin}/{address}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert page.locator(".site a").last.evaluate("link => link.href") == f"{server.origin}/docs"
        found = Axe().run(page).response["violations"]
        assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == [], address
    page.goto(f"{server.origin}/reports/stays.html")
    expect(page.get_by_role("link", name="To call")).to_be_visible()


@pytest.mark.scenario
def test_an_address_signs_in_from_another_site_with_any_token_beside_another_server(
    page, server, finished_project
):
    elsewhere = f"{server.origin.replace('127.0.0.1', 'localhost')}/"
    for address in (
        server.address,
        *(f"{server.origin}/?token={each}" for each in (TOKEN, quote(TOKEN, safe=""))),
    ):
        page.context.clear_cookies()
        page.goto(elsewhere)
        expect(page.locator("h1")).to_have_text("Sign in")
        page.evaluate("to => document.body.innerHTML = `<a href='${to}'>Open</a>`", address)
        page.get_by_role("link", name="Open").click()
        expect(page.locator("h1")).to_have_text("readmit-dag")
        assert "token" not in page.url
    with serving(finished_project) as other:
        page.goto(other.address)
        assert page.goto(server.origin).status == page.goto(other.origin).status == 200
