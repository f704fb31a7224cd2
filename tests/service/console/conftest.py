"""A real browser on a real server.

MLES_TEST_BROWSER=firefox-esr runs these tests in Debian's Firefox. That needs Playwright 1.60,
since 1.66 sends it a command that it lacks.
"""

import os
import shutil
from urllib.parse import urlencode

import pytest

BROWSER = os.environ.get("MLES_TEST_BROWSER", "chromium")


class Console:
    """A page, with what a user does on it."""

    def __init__(self, page, site):
        self.page, self.site = page, site
        self.status, self.dialog = page.get_by_role("status"), page.get_by_role("dialog")
        self.text, self.rows = page.get_by_label("Text", exact=True), page.get_by_role("treeitem")

    def button(self, name):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").get_by_role(
            "button", name=name, exact=True
        )

    def press(self, name):
        self.button(name).click()

    def append(self, text):
        self.text.press("Control+End")
        self.text.press_sequentially(text)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def field(self, key):
        return self.page.locator(f".rule-form [name={key}]")

    def hit(self, label):
        return self.region("Answer").locator(".hits button").filter(has_text=label)

    def tick(self, label):
        return self.page.get_by_label(f"{label} is right")

    def pick(self, box, typed, option):
        self.page.get_by_role("combobox", name=box).fill(typed)
        self.page.get_by_role("option").filter(has_text=option).first.click()

    def look(self):
        """Have the page ask for news now, and not within three seconds."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def hold(self, pattern):
        """Requests wait until the function that is returned is called."""
        held, is_open = [], []
        self.page.route(pattern, lambda route: route.continue_() if is_open else held.append(route))

        def release():
            is_open.append(True)
            for route in held:
                route.continue_()

        return release

    def fail(self, pattern):
        """Requests fail until the function that is returned is called."""
        self.page.route(pattern, lambda route: route.abort())
        return lambda: self.page.unroute(pattern)

    def rules(self):
        return self.site.editor.get("/rules").json()["rules"]

    def set_rule(self, category, rule):
        """As a colleague."""
        change = {"category": category, "rule": rule, "expected": self.rules().get(category)}
        self.site.editor.put("/rule", json=change).raise_for_status()

    def stored(self, text, id=None):
        return self.site.editor.post("/example/find", json={"text": text, "id": id}).json()[
            "stored"
        ]

    def examples(self):
        return self.site.anyone.get(f"{self.site.url}/api/models").json()["models"][0]["info"][
            "examples"
        ]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (program := shutil.which(BROWSER)):
        pytest.skip(f"{BROWSER} is not on PATH")
    with playwright.sync_playwright() as driver:
        if "firefox" in BROWSER:
            yield driver.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def visit(browser, serve):
    """Open the console as a new user. A script error, alert or outside request fails the test."""
    faults, pages = [], []

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(dialog.message)
        dialog.accept()

    def open_console(site, unlocked=True, size=(1280, 800), **place):
        viewport = {"width": size[0], "height": size[1]}
        pages.append(page := browser.new_page(viewport=viewport))
        page.route(lambda url: not url.startswith(site.url), lambda r: faults.append(r.request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", on_dialog)
        page.on("console", lambda e: "Security Policy" in e.text and faults.append(e.text))
        page.goto(f"{site.url}/#{urlencode(place | ({'token': site.token} if unlocked else {}))}")
        return Console(page, site)

    yield open_console
    for page in pages:
        page.close()
    # Firefox asks for an icon even for the report, whose policy forbids every request.
    assert [each for each in faults if "favicon.ico" not in str(each)] == []
