"""Real Chromium, and steps that the report's and the app's tests share."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = 1280, 390
MARKUP = '</script><img src=x onerror="document.title=1"><!--'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", no_names]
        )


@pytest.fixture
def visit(browser):
    """Opens a file or an address. A script error, or a request elsewhere, fails the test."""
    context, faults = browser.new_context(has_touch=True), []

    def note_request(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            faults.append(request.url)

    def note_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_page(place, width=DESKTOP):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("console", note_message)
        page.on("request", note_request)
        page.goto(place.as_uri() if isinstance(place, Path) else place)
        page.wait_for_selector("h1")
        return page

    yield open_page
    context.close()
    assert not faults


def row(page, words, photo=0):
    return page.locator(".photo").nth(photo).locator(".relation:visible", has_text=words).first


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def correct(page, line, predicate, new=False):
    line.click()
    field = page.locator("li:focus-within .correct input")
    field.fill(predicate)
    field.press("Enter")
    if new:
        press(page, f"Add “{predicate}”")


def lit_objects(page):
    return page.locator(".lit .object").evaluate_all("all => all.map(one => one.dataset.object)")


def is_uncovered(locator):
    """Its top and its bottom are on the screen, with nothing over them."""
    return locator.evaluate(
        """element => {
            const { left, right, top, bottom } = element.getBoundingClientRect();
            const at = y => document.elementFromPoint((left + right) / 2, y);
            return [top + 2, bottom - 2].every(y => element.contains(at(y)));
        }"""
    )
