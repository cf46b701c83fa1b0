"""A page as its reader meets it: the advice that it gives, and its faults on a phone."""

import re

WIDTH, HEIGHT = 390, 844
_FAULTS = """() => {
    document.querySelectorAll("details").forEach(details => details.open = true);
    const all = selector => [...document.querySelectorAll(selector)];
    const cut = all("html, .scroll, .beside, figure, td").filter(it => it.scrollWidth > it.clientWidth + 1);
    const size = (text, {a, b}) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    const tiny = all("svg text").filter(text => text.textContent && size(text, text.getScreenCTM()) < 9);
    return [
        ...cut.map(each => `cut off: ${each.tagName} ${each.innerText.slice(0, 60)}`),
        ...new Set(tiny.map(text => `tiny labels: ${text.closest("svg").ariaLabel}`)),
    ];
}"""


def faults_on_a_phone(browser, path):
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.goto(path.as_uri())
    leads = [page.locator(".advice h2"), page.locator(".caution dt").first]
    low = [each.inner_text() for each in leads if each.count() and each.bounding_box()["y"] > HEIGHT - 30]
    return [*page.evaluate(_FAULTS), *(f"below the fold: {lead}" for lead in low)]


def verdict_on(path):
    """A study's one verdict, once all other advice on its page and on the index is seen to agree with it."""
    page = " ".join(path.read_text().split())
    (verdict,) = re.findall(r'aria-label="Verdict"> <h2>(.*?)</h2>', page)
    advised = set(re.findall(r"(?:Follow up the top \S+ of \w+ by|These figures are for) (the \w+)", page))
    expected = {"Use it": {"the model"}, "Use the simple rule instead": {"the simple"}}.get(verdict, set())
    assert advised == expected
    assert ("Flag the top" in page) == ("The top " in page) == bool(expected)
    assert f"<strong>{verdict}</strong>" in path.with_name("index.html").read_text()
    return verdict
