import shutil

import pytest
from browser.driving import LOOPBACK_ONLY, running
from playwright.sync_api import expect, sync_playwright

# A widget's first drawing may have to compile, on a busy machine.
PATIENCE_MS = 180_000


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Run `markov-cpsi class` away from the checkout, which it must leave empty."""
    folder = tmp_path_factory.mktemp("class")
    with running(folder, "-m", "markov_cpsi", "class", "--port", "0", "--no-browser") as server:
        yield server
    assert not list(folder.iterdir())


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium: apt-get install chromium."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[LOOPBACK_ONLY])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def outside_requests():
    """Every address off this computer that a page asks for; none is let through."""
    return []


@pytest.fixture(scope="module")
def visit(browser, outside_requests):
    """Return a function that opens an address as a new visitor, with cookies of their own."""
    pages = []

    def note(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            outside_requests.append(request.url)

    def visit(address):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", note)
        page.goto(address)
        return page

    yield visit
    for page in pages:
        if not page.is_closed():
            page.goto("about:blank")  # Which ends its kernel.
        page.close()
