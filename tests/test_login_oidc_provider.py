"""`login` against an authorization server that we did not write. `.ci/login` installs it and runs these."""

import html
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.authorization_server_visitors import (
    Browser,
    device_prompt,
    our_block,
    printed_link,
    running_login,
    tab,
)
from tests.support.honcho import HonchoView

FOLDER = os.environ.get("HONCHO_MCP_TEST_OIDC_PROVIDER")
pytestmark = pytest.mark.skipif(not FOLDER, reason="needs npm's oidc-provider: run .ci/login")


@pytest.fixture
def provider(machine, double):
    """The URL of a Honcho that only oidc-provider's tokens open."""
    machine.env |= {"HONCHO_PEER_NAME": "dana", "HONCHO_MCP_RECALL_SECONDS": "20"}
    HonchoView(double.url, workspace="cursor").add_messages("earlier", ("dana", "I keep bees"))
    script = Path(__file__).parent / "support" / "authorization_server.mjs"
    with subprocess.Popen(["node", script, FOLDER, double.url], stdout=subprocess.PIPE, text=True) as node:
        try:
            yield next(line for line in node.stdout if line.startswith("http")).strip()
        finally:
            node.kill()


def say_yes(link):
    """Submits the provider's forms, one after another. Returns the first page that has none."""
    with tab() as client:
        page = client.get(link)
        for _ in range(6):
            if not (form := re.search(r'<form[^>]* action="([^"]+)"', page.text)):
                return page.text
            hidden = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text))
            action = page.url.join(html.unescape(form[1]))
            page = client.post(action, data=hidden | {"login": "dana", "password": "any"})
    raise AssertionError(page.text)


def control(provider, path):
    with tab() as client:
        return client.get(f"{provider}/test/{path}")


def test_registration_code_flow_rotation_and_revocation(machine, provider):
    browser = Browser(machine)
    with running_login(machine, "--url", provider):
        assert "You are signed in" in say_yes(browser.next_link())

    refresh_tokens = {our_block(machine)["oauth"]["refreshToken"]}
    with machine.serve() as one, machine.serve() as two, ThreadPoolExecutor(8) as pool:
        for _ in range(2):
            control(provider, "expire")
            found = pool.map(lambda host: host.call("honcho_search", query="bees"), (one, two) * 4)
            assert all("I keep bees" in text for text in found)
            refresh_tokens.add(our_block(machine)["oauth"]["refreshToken"])
        assert len(refresh_tokens) == 3
        assert control(provider, "seen").json() == {"refreshes": 2, "revocations": 0, "errors": []}

        signed_in = machine.config.read_text()
        machine.run("logout")
        assert control(provider, "seen").json()["revocations"] == 1
        machine.config.write_text(signed_in)
        assert "Not signed in" in one.call("honcho_get_context")


def test_a_client_without_the_device_flow_is_given_a_link(machine, provider):
    with running_login(machine, "--url", provider, "--device") as login:
        assert "You are signed in" in say_yes(printed_link(login))
    assert "Paste its address" in login.said
    assert "I keep bees" in machine.run("search", "bees").stdout


def test_device_flow(machine, provider):
    machine.env["HONCHO_OAUTH_CLIENT_ID"] = "given-client"
    with running_login(machine, "--url", provider, "--device") as login:
        link, code = device_prompt(login)
        assert code in link
        assert "Success" in say_yes(link)
    control(provider, "expire")
    assert "I keep bees" in machine.run("search", "bees").stdout
    assert control(provider, "seen").json()["refreshes"] == 1
