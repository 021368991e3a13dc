"""Headless Chromium, driven by Playwright's synchronous API.

Playwright holds the main thread's event loop until the end of a module that uses it. In such a module,
run async code in another thread, with `anyio.from_thread.start_blocking_portal`.
"""

import shutil

import pytest

from tests.support.needs import missing
from tests.support.tls import SITE

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name but this machine's resolves, so a test cannot reach another host by accident.
    f"--host-resolver-rules=MAP {SITE} 127.0.0.1, MAP * ~NOTFOUND, "
    "EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE ::1",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        missing("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser):
    """A tab with cookies of its own."""
    with browser.new_context() as context:
        context.set_default_timeout(20_000)
        yield context.new_page()
