import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from course.notebooks import NBS
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def address():
    """Serve the built site to this computer."""
    handler = partial(SimpleHTTPRequestHandler, directory=NBS.parent / "_docs")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium: apt-get install chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def laptop(browser, address):
    return browser.new_page(base_url=address, viewport={"width": 1366, "height": 768})


@pytest.fixture(scope="session")
def phone(browser, address):
    return browser.new_page(base_url=address, viewport={"width": 390, "height": 844})
