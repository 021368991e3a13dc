"""Fixtures that run a test on SQLite and, where HONCHO_MCP_TEST_POSTGRES_URL names a server, PostgreSQL."""

import os

import pytest

from honcho_mcp.journal.database import Journal
from tests.support.clock import MovableClock
from tests.support.needs import missing
from tests.support.scratch_database import scratch_database

# Read at import, before any fixture clears our variables from the environment.
_SERVER_URL = os.environ.get("HONCHO_MCP_TEST_POSTGRES_URL")


@pytest.fixture
def postgres_url():
    """The URL of a fresh, empty database."""
    if not _SERVER_URL:
        missing("HONCHO_MCP_TEST_POSTGRES_URL names no PostgreSQL server")
    with scratch_database(_SERVER_URL) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def journal_location(request, tmp_path):
    """Where `journal` is, for a test that opens it a second time."""
    if request.param == "sqlite":
        return tmp_path / "journal" / "journal.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def clock(tmp_path):
    """That of `journal`."""
    return MovableClock(tmp_path / "clock")


@pytest.fixture
def journal(journal_location, clock):
    opened = Journal(journal_location, clock)
    yield opened
    opened.close()


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request, machine):
    """Has `machine` keep its journal once in each."""
    if request.param == "postgres":
        machine.env["HONCHO_MCP_DATABASE_URL"] = request.getfixturevalue("postgres_url")
