"""Whole journeys: real processes, an MCP client, and a person in Chromium."""

from contextlib import ExitStack

import pytest

from tests.support.authorization_server_pages import HonchoWithPages
from tests.support.person import Person


@pytest.fixture
def cloud():
    with HonchoWithPages() as server:
        yield server


@pytest.fixture
def stack(machine):
    """For what a journey starts on its way."""
    with ExitStack() as started:
        yield started


@pytest.fixture
def person(browser, stack):
    # Chromium cannot be given an authority for one context. The MCP client checks the certificate.
    context = stack.enter_context(browser.new_context(ignore_https_errors=True))
    context.set_default_timeout(20_000)
    return Person(context.new_page(), stack)
