"""Fails a test if it, or a Python process that it starts, reaches beyond loopback or warns.

sitecustomize.py does the watching. It writes what it sees to a file, since the code under test may
well catch an error and carry on.

PYTEST_DONT_REWRITE, since this is imported before it is loaded as a plugin.
"""

import os
import socket
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.guard import sitecustomize

# Whoever runs the tests may name these servers, and they may be anywhere.
_SERVERS = ("HONCHO_TEST_URL", "HONCHO_MCP_TEST_POSTGRES_URL")
# What a process needs in its environment to be watched.
VARIABLES = ("PYTHONPATH", sitecustomize.REPORT, sitecustomize.ALLOWED)


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ[sitecustomize.REPORT] = str(Path(folder.name, "report"))
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)
    names = set(filter(None, (urlsplit(os.environ.get(name, "")).hostname for name in _SERVERS)))
    addresses = {found[4][0] for name in names for found in socket.getaddrinfo(name, None)}
    os.environ[sitecustomize.ALLOWED] = " ".join(names | addresses)
    sitecustomize.keep_on_loopback()


def take_report():
    """What was seen since the last call."""
    report = Path(os.environ[sitecustomize.REPORT])
    if not report.exists():
        return []
    lines = report.read_text(encoding="utf-8").splitlines()
    report.unlink()
    return lines


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    try:
        return (yield)
    finally:
        if lines := take_report():
            pytest.fail("\n".join(lines), pytrace=False)
