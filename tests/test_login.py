"""`honcho-mcp login` and `logout`, as spawned commands beside spawned servers."""

import json
import os
import select
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.authorization_server import HonchoWithOAuth
from tests.support.authorization_server_visitors import (
    NO_BROWSER,
    Browser,
    device_prompt,
    final_url,
    log_in,
    our_block,
    printed_link,
    running_login,
    tab,
    type_line,
)
from tests.support.honcho import HonchoView
from tests.support.honcho_double.wire import Reply
from tests.support.machine import COMMAND, eventually

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file modes or terminals")


@pytest.fixture
def cloud():
    with HonchoWithOAuth() as server:
        yield server


@pytest.fixture(autouse=True)
def chrome(machine):
    machine.env |= {"HONCHO_PEER_NAME": "dana", "HONCHO_MCP_RECALL_SECONDS": "20"}
    return Browser(machine)


def holds(server, text, organisation="default"):
    return text in json.dumps(json.loads(server.dump()).get(organisation, {}))


def test_browser_sign_in_then_logout(machine, chrome, cloud):
    machine.config.parent.mkdir()
    machine.config.write_text('{\n  // mine\n  "hosts": {"pi": {"workspace": "x"}}\n}')
    with running_login(machine, "--url", f"{cloud.url}/v3/") as login, tab() as client:
        link = chrome.next_link()
        callback = client.get(link, follow_redirects=False).headers["Location"]
        assert client.get(callback.replace("state=", "state=x")).status_code == 400
        assert "You are signed in to workspace cursor" in client.get(callback).text
    assert f"Signed in to workspace cursor at {cloud.url}." in login.said
    assert not any(secret in login.said for secret in cloud.secrets())
    assert set(our_block(machine)) == {"baseUrl", "oauth"}
    assert our_block(machine)["baseUrl"] == cloud.url
    assert "// mine" in machine.config.read_text()
    assert cloud.dump() == "{}"

    assert "revoked" in machine.run("logout").stdout
    assert cloud.issued[0].revoked
    assert our_block(machine) == {"baseUrl": cloud.url}
    assert b"hch-" not in machine.stored_bytes()


@posix_only
def test_everything_saved_is_private(machine, chrome, cloud):
    log_in(machine, chrome, cloud.url)
    saved = [machine.config.parent, *machine.config.parent.rglob("*")]
    assert machine.config in saved
    assert [path for path in saved if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_device_flow_where_no_browser_opens_with_a_given_client(machine, cloud):
    machine.env |= NO_BROWSER | {"HONCHO_OAUTH_CLIENT_ID": "given-client"}
    with running_login(machine, "--url", cloud.url) as login:
        link, code = device_prompt(login)
        assert link == f"{cloud.url}/device"
        cloud.answer_device(code)
    assert our_block(machine)["oauth"]["clientId"] == "given-client"
    assert list(cloud.clients) == ["given-client"]


def test_where_the_device_flow_is_not_ours_the_final_url_is_pasted(machine, cloud):
    with running_login(machine, "--url", cloud.url, "--no-browser", answers=None) as login:
        address = final_url(link := printed_link(login))
        for line in ("", link, "hch-a-key", address.replace("state=", "state=é"), f' "{address}"\r'):
            type_line(login, line)
    assert login.said.count("Paste it again") == 3
    assert "hch-" not in login.said
    registered = cloud.clients[our_block(machine)["oauth"]["clientId"]]
    assert (registered["client_name"], registered["scope"]) == ("honcho-mcp", "write")


@pytest.mark.parametrize("refusal", [Reply(404), Reply(403, {"detail": "No"}), Reply(400, {"error": "no"})])
def test_the_printed_link_also_works_on_this_machine(machine, cloud, refusal):
    cloud.scripted["/oauth/device_authorization"] = [refusal]
    with running_login(machine, "--url", cloud.url, "--no-browser", answers=None) as login, tab() as client:
        assert "You are signed in" in client.get(printed_link(login)).text


def test_a_device_flow_that_is_refused_only_at_the_token_gives_way_to_pasting(machine, cloud):
    cloud.grants_device_flow = True
    cloud.scripted["/oauth/token"] = [Reply(400, {"error": "unauthorized_client"})]
    with running_login(machine, "--url", cloud.url, "--device", answers=None) as login:
        device_prompt(login)
        type_line(login, final_url(printed_link(login)))
    assert "Signed in" in login.said


def test_a_declined_sign_in_saves_nothing(machine, chrome, cloud):
    cloud.organisation = None
    assert "declined" in log_in(machine, chrome, cloud.url, code=1)
    assert not machine.config.exists()


def test_a_grant_that_honcho_refuses_is_revoked_and_not_saved(machine, chrome, cloud):
    cloud.accept = lambda *_: None
    assert "refused that sign-in" in log_in(machine, chrome, cloud.url, code=1)
    assert cloud.issued[0].revoked
    assert not machine.config.exists()


@pytest.mark.parametrize("refusal", ["registration", "client", "address"])
def test_a_server_that_refuses_us_gets_a_key(machine, chrome, cloud, refusal):
    if refusal == "registration":
        cloud.scripted["/oauth/register"] = [Reply(403, {"detail": "Closed"})]
    elif refusal == "client":
        machine.env |= NO_BROWSER | {"HONCHO_OAUTH_CLIENT_ID": "unknown"}
    else:
        cloud.metadata = {"authorization_endpoint": "file:///etc/passwd"}
    key = cloud.key()
    machine.run("login", "--url", cloud.url, input=key)
    assert our_block(machine) == {"baseUrl": cloud.url, "apiKey": key}
    assert chrome.links == []


def test_a_keyed_honcho_on_loopback_takes_a_scoped_key_as_windows_pipes_it(machine, keyed):
    key = keyed.key("home")
    done = machine.run("login", "--url", keyed.url, input=f"\ufeff{key} \r\n")
    assert "workspace home" in done.stdout
    assert key not in done.stdout + done.stderr
    assert our_block(machine) == {"baseUrl": keyed.url, "apiKey": key}
    assert "Removed the saved key" in machine.run("logout").stdout
    assert key.encode() not in machine.stored_bytes()


def test_a_keyless_honcho_is_asked_for_nothing(machine, double):
    assert "needs no key" in machine.run("login", "--url", double.url).stdout
    assert our_block(machine) == {"baseUrl": double.url}


def test_a_url_that_is_not_honchos_is_named_as_such(machine, double):
    assert "Check the URL" in machine.run("login", "--url", f"{double.url}/dashboard", code=1).stderr
    assert "https://" in machine.run("login", "--url", "127.0.0.1:8000", code=1).stderr
    assert not machine.config.exists()


def test_a_workspace_given_at_login_is_checked_and_saved(machine, keyed):
    arguments = "login", "--key", "--url", keyed.url, "--workspace"
    assert (
        "may not use the workspace work"
        in machine.run(*arguments, "work", input=keyed.key("home"), code=1).stderr
    )
    machine.run(*arguments, "work", input=keyed.key())
    assert our_block(machine)["workspace"] == "work"


def test_a_bad_key_leaves_the_saved_one(machine, keyed):
    machine.configure(baseUrl=keyed.url, apiKey=keyed.key())
    before = machine.config.read_bytes()
    causes = {
        "wrong": "refused that key",
        keyed.key("home", "dana"): "not one peer",
        "": "No key",
        "a b": "alone",
    }
    for key, cause in causes.items():
        assert cause in machine.run("login", "--key", input=key, code=1).stderr
    keyed.stop()
    assert "unreachable" in machine.run("login", "--key", input=keyed.key(), code=1).stderr
    assert machine.config.read_bytes() == before


@posix_only
def test_a_terminal_hides_the_key_and_gives_another_try(machine, keyed):
    terminal, inside = os.openpty()
    shown = bytearray()

    def shows(text, times=1):
        while select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 4096))
        return shown.count(text) >= times

    command = [*COMMAND, "login", "--url", keyed.url]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inside)
    login = subprocess.Popen(command, env=machine.env, start_new_session=True, **streams)
    try:
        for attempt, key in enumerate(["mistyped-key", keyed.key()], 1):
            eventually(lambda: shows(b"(hidden): ", attempt), seconds=60)  # noqa: B023
            os.write(terminal, f"{key}\n".encode())
        assert login.wait(60) == 0
        assert shows(b"Signed in")
    finally:
        login.kill()
        os.close(terminal)
        os.close(inside)
    assert b"mistyped-key" not in shown
    assert key.encode() not in shown


def test_local_memory_is_uploaded_only_after_a_yes(machine, chrome, cloud):
    machine.run("remember", "keeps bees")
    assert "Nothing was uploaded" in log_in(machine, chrome, cloud.url)
    machine.run("sync")
    assert not holds(cloud, "keeps bees")
    log_in(machine, chrome, cloud.url, answers="y\n")
    machine.run("sync")
    assert holds(cloud, "keeps bees")
    assert [grant.revoked for grant in cloud.issued] == [True, False]


def test_a_key_for_one_server_does_not_follow_a_sign_in_to_another(machine, keyed, double):
    machine.configure(baseUrl=keyed.url)
    refused = machine.run("login", "--url", double.url, env={"HONCHO_API_KEY": keyed.key()}, code=1)
    assert "HONCHO_API_KEY holds a key for another server" in refused.stderr
    machine.configure(baseUrl=keyed.url, directories={"~/work": {"apiKey": keyed.key()}})
    assert "its own baseUrl" in machine.run("login", "--url", double.url, code=1).stderr
    assert double.requests == []


def test_a_key_in_the_environment_wins_and_login_says_so(machine, chrome, cloud):
    key = cloud.key()
    machine.env |= {"HONCHO_BASE_URL": cloud.url, "HONCHO_API_KEY": key}
    assert "HONCHO_API_KEY wins" in log_in(machine, chrome, cloud.url)
    cloud.requests.clear()
    machine.run("search", "bees")
    assert {request.bearer for request in cloud.requests} == {key}


def test_a_grant_goes_only_to_its_server_and_only_if_it_is_ours(machine, chrome, cloud, double):
    log_in(machine, chrome, cloud.url)
    grant = our_block(machine)["oauth"]
    machine.configure(baseUrl=double.url, oauth=grant)
    machine.run("search", "bees", code=None)
    assert not any(request.bearer for request in double.requests)

    cloud.requests.clear()
    machine.configure({"oauth": grant, "environmentUrl": cloud.url})
    machine.run("search", "bees", code=None)
    assert {request.bearer for request in cloud.requests} == {None}
    assert "no sign-in of its own" in machine.run("logout").stdout
    assert not cloud.issued[0].revoked


def test_logout_says_when_it_could_not_revoke(machine, chrome, cloud):
    log_in(machine, chrome, cloud.url)
    cloud.stop()
    assert "could not revoke" in machine.run("logout", code=1).stderr
    assert "oauth" not in our_block(machine)


@pytest.mark.parametrize("known_to_us", [True, False])
def test_eight_calls_in_two_processes_refresh_once(machine, chrome, cloud, known_to_us):
    HonchoView(cloud.url, cloud.key(), "cursor").add_messages("earlier", ("dana", "I keep bees"))
    log_in(machine, chrome, cloud.url)
    with machine.serve() as one, machine.serve() as two, ThreadPoolExecutor(8) as pool:
        for host in (one, two):
            host.call("honcho_status")
        cloud.refresh_gate.clear()
        cloud.expire_tokens()
        if known_to_us:
            machine.configure(baseUrl=cloud.url, oauth=our_block(machine)["oauth"] | {"accessExpiresAt": 1})
        calls = [pool.submit(host.call, "honcho_search", query="bees") for host in (one, two) * 4]
        eventually(lambda: cloud.refreshes)
        cloud.refresh_gate.set()
        assert all("I keep bees" in call.result() for call in calls)
    assert cloud.refreshes == 1
    assert our_block(machine)["oauth"]["refreshToken"] == cloud.issued[0].refresh_tokens[-1]


def test_a_running_server_sends_its_backlog_only_after_a_sign_in_to_the_same_store(machine, chrome, cloud):
    HonchoView(cloud.url, cloud.key(organisation="other"), "cursor").add_fact("is someone else")
    log_in(machine, chrome, cloud.url)
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="first words")
        eventually(lambda: holds(cloud, "first words"))
        cloud.end(cloud.issued[0])
        host.call("honcho_record_turn", user_message="waiting words")
        assert "Not signed in" in host.call("honcho_get_context")

        cloud.organisation = "other"
        log_in(machine, chrome, cloud.url)
        host.call("honcho_record_turn", user_message="other words")
        eventually(lambda: holds(cloud, "other words", "other"))
        assert "waiting words" not in host.call("honcho_search", query="words")
        assert "waiting words" not in cloud.dump()

        cloud.organisation = "default"
        log_in(machine, chrome, cloud.url)
        eventually(lambda: holds(cloud, "waiting words"))
    assert not holds(cloud, "waiting words", "other")
    assert not holds(cloud, "other words")


def test_memory_uploaded_before_the_user_is_named_stays_in_view(machine, keyed):
    del machine.env["HONCHO_PEER_NAME"]
    machine.run("remember", "Keeps bees")
    machine.run("login", "--url", keyed.url, "--key", input=f"{keyed.key('new')}\ny\n")
    machine.run("sync", "--timeout", "1", code=1)
    state = machine.json("status")
    assert (state["facts"], state["backlog"], state["unclaimed"]) == (1, 1, 0)
    assert "Keeps bees" in machine.run("search", "bees").stdout
    machine.run("setup", "--user", "dana")
    machine.run("sync")
    assert HonchoView(keyed.url, keyed.key("new"), "new").facts() == ["Keeps bees"]
