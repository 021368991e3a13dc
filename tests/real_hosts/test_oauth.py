"""From `install --url` through the host's own OAuth sign-in to a turn over HTTP."""

import re
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from tests.support.http_server import HttpServer
from tests.support.machine import eventually
from tests.support.oauth_host import submit
from tests.support.real_hosts.checks import (
    ANSWERED,
    ASKED,
    NOTED,
    TOLD,
    both_turns,
    in_hosts,
    said,
    take_turn,
)

pytestmark = pytest.mark.real_hosts

# Codex would rather be known by a document on its maker's site, which cannot be fetched from here.
SIGN_IN = {"codex": ("mcp", "login", "--oauth-client-registration", "dcr"), "opencode": ("mcp", "auth")}


def approve(server, address):
    """What the person and their browser do."""
    # A client's id may be the address of a document, which the server would try to fetch.
    assert "://" not in parse_qs(urlsplit(address).query)["client_id"][0]
    with httpx.Client(base_url=server.origin, trust_env=False, timeout=60) as browser:
        back = submit(browser, browser.get(address), passcode=server.passcode).headers["location"]
        assert urlsplit(back).hostname in ("127.0.0.1", "localhost")
        browser.get(back).raise_for_status()


@in_hosts(*SIGN_IN)
def test_a_host_signs_in_and_remembers(host, machine):
    with HttpServer(machine) as server:
        machine.run("install", host.name, "--url", server.url)
        with host.running(*SIGN_IN[host.name], "honcho-mcp") as printed:
            link = eventually(lambda: re.search(rf"({server.origin}/authorize\S+)\s", printed()), seconds=90)
            approve(server, link[1])

        take_turn(host, TOLD, NOTED)
        before, after, _ = take_turn(host, ASKED, ANSWERED)

    assert "Rakete" not in before.text
    assert TOLD in after.recalled
    assert said(machine) == both_turns(host.name)
