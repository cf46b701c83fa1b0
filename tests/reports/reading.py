"""A page as its reader meets it: the advice that it gives, and its faults on a phone."""

import re

from playwright.sync_api import sync_playwright

from tests.support import chromium

WIDTH, HEIGHT = 390, 844
_FAULTS = """() => {
    document.querySelectorAll("details").forEach(details => details.open = true);
    const all = selector => [...document.querySelectorAll(selector)];
    const cut = all("html, .scroll, .beside, figure, td").filter(it => it.scrollWidth > it.clientWidth + 1);
    const size = (text, {a, b}) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    const tiny = all("svg text").filter(text => text.textContent && size(text, text.getScreenCTM()) < 9);
    return [
        ...cut.map(each => `cut off: ${each.tagName} ${each.innerText.slice(0, 60)}`),
        ...all("th:empty").map(each => `empty heading: ${each.closest("table").innerText.slice(0, 60)}`),
        ...new Set(tiny.map(text => `tiny labels: ${text.closest("svg").ariaLabel}`)),
    ];
}"""


def faults_on_a_phone(browser, path):
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.goto(path.as_uri())
    leads = [page.locator(".advice h2"), page.locator(".caution dt").first]
    low = [each.inner_text() for each in leads if each.count() and each.bounding_box()["y"] > HEIGHT - 30]
    return [*page.evaluate(_FAULTS), *(f"below the fold: {lead}" for lead in low)]


def assert_fit_a_phone(*paths):
    assert paths
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        assert [(path.name, fault) for path in paths for fault in faults_on_a_phone(browser, path)] == []


def _text(path):
    return " ".join(path.read_text().split())


def _assert_the_list_agrees(path, verdict):
    """Unless the verdict is to use the model, the list says what ranks it, in the report's words."""
    listed = _text(path.parents[1] / "worklist/index.html")
    told = "".join(re.findall(rf'<li><a href="../reports/{path.name}">.*?</a>: (.*?)</li>', listed))
    if not re.search(rf'<li id="{path.stem}">(?:(?!</li>).)* listed as of', listed):
        assert told == ""
        return
    ranking = re.findall(r"<dt>([\w ]+ are (?:not flagged|(?:still )?ranked by)[^<]*)</dt>", _text(path))
    assert len(ranking) == (verdict != "Use it")
    assert all(each in told for each in ranking)
    assert (verdict in told) == (verdict == "Do not use it yet" or "still ranked" in told)


def verdict_on(path):
    """A study's one verdict, once its page, the index and the worklist are seen to agree with it."""
    page = _text(path)
    (verdict,) = re.findall(r'aria-label="Verdict"> <h2>(.*?)</h2>', page)
    advised = set(re.findall(r"(?:Follow up the top \S+ of \w+ by|These figures are for) (the \w+)", page))
    expected = {"Use it": {"the model"}, "Use the simple rule instead": {"the simple"}}.get(verdict, set())
    expected = set() if "does not say how many the calls would reach" in page else expected
    assert advised == expected
    assert ("Flag the top" in page) == ("The top " in page) == bool(expected)
    (row,) = re.findall(rf'<td><a href="{path.name}">.*?</tr>', _text(path.with_name("index.html")))
    assert f"<strong>{verdict}</strong>" in row
    if "External validation" not in page:
        _assert_the_list_agrees(path, verdict)
    return verdict
