"""`honcho_setup(sign_in)`: the person signs in, and the model holds nothing that could."""

import re
from contextlib import ExitStack

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from mcp_types import ElicitResult

from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.web.sign_in import chat
from tests.support.authorization_server import HonchoWithOAuth
from tests.support.authorization_server_visitors import NO_BROWSER, Browser, final_url, our_block, tab
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.http_visits import clicking_twice
from tests.support.machine import eventually
from tests.support.person import Person


@pytest.fixture
def cloud():
    """Two organisations, each with a workspace `cursor`."""
    with HonchoWithOAuth() as server:
        for organisation in ("default", "other"):
            HonchoView(server.url, server.key(organisation=organisation), "cursor").add_fact(
                f"is {organisation}"
            )
        yield server


@pytest.fixture
def keyed(keyed, machine):
    machine.configure(baseUrl=keyed.url)
    return keyed


@pytest.fixture(autouse=True)
def chrome(machine):
    machine.env |= {"HONCHO_PEER_NAME": "dana", "HONCHO_MCP_RECALL_SECONDS": "20"}
    return Browser(machine)


def facts(host):
    return host.call("honcho_list_conclusions")


def device_code(host):
    return re.search(r"CODE-\d+", host.call("honcho_setup", sign_in=True))[0]


def test_the_key_page_signs_in_and_offers_the_upload(machine, chrome, page):
    with HonchoDouble(auth=True) as honcho, machine.serve() as host:
        host.call("honcho_remember", content="keeps bees")
        machine.configure(baseUrl=honcho.url)
        said = host.call("honcho_setup", sign_in=True)
        assert said == host.call("honcho_setup", sign_in=True)
        link = chrome.next_link()
        assert "http" not in said

        page.goto(link)
        with tab() as stranger:
            assert stranger.get(link).status_code == 403
            assert stranger.post(page.url, data={"key": honcho.key()}).status_code == 403
        page.get_by_label("Honcho key").fill("mistyped-key")
        page.get_by_role("button", name="Sign in").click()
        assert "refused that key" in page.get_by_role("alert").inner_text()
        assert "mistyped-key" not in page.content()
        assert "apiKey" not in our_block(machine)

        page.get_by_label("Honcho key").fill(key := honcho.key())
        page.get_by_role("button", name="Sign in").click()
        assert "Signed in to workspace cursor" in page.get_by_role("status").inner_text()
        assert our_block(machine)["apiKey"] == key
        assert "keeps bees" not in honcho.dump()
        page.get_by_role("button", name="Approve").click()
        page.get_by_role("heading", name="Done").wait_for()
        eventually(lambda: "keeps bees" in honcho.dump())
        assert (
            key not in host.call("honcho_status") + host.call("honcho_get_config") + host.log_file.read_text()
        )


def test_the_key_page_survives_a_double_click_reload_and_back(machine, chrome, page):
    with HonchoDouble(auth=True) as honcho, machine.serve() as host, ExitStack() as stack:
        host.call("honcho_remember", content="keeps bees")
        machine.configure(baseUrl=honcho.url)
        host.call("honcho_setup", sign_in=True)
        person = Person(page, stack)
        page.goto(chrome.next_link())
        with clicking_twice(page):
            for key in ("mistyped-key", honcho.key()):
                person.fill("Honcho key", key)
                person.press("Sign in")
            person.press("Approve")
        done = person.reads()
        assert "Done" in done and "Signed in to" not in done
        for move in (page.reload, page.go_back, page.go_back):
            move()
            assert "You can close this tab" in person.reads()
        assert our_block(machine)["apiKey"] == key
        eventually(lambda: host.call("honcho_setup", sign_in=True) and chrome.unvisited)


def test_a_key_that_comes_too_late_is_refused_in_words(machine, chrome, keyed, monkeypatch):
    monkeypatch.setenv("BROWSER", machine.env["BROWSER"])
    monkeypatch.setattr(chat, "OPEN_SECONDS", 0.1)
    with (
        start_blocking_portal() as portal,
        tab() as client,
        portal.wrap_async_context_manager(Runtime().running()) as runtime,
    ):
        portal.call(chat.begin, Caller(runtime, MachineOwner()))
        url = client.get(chrome.next_link()).url
        eventually(lambda: "has expired" in client.get(url).text)
        assert "Nothing was saved" in client.post(url, data={"key": keyed.key()}).text
    assert "apiKey" not in our_block(machine)


def test_the_key_page_closes_by_itself(machine, chrome, keyed, monkeypatch):
    monkeypatch.setenv("BROWSER", machine.env["BROWSER"])
    monkeypatch.setattr(chat, "OPEN_SECONDS", 0.1)
    monkeypatch.setattr(chat, "LINGER_SECONDS", 0.1)

    def is_closed(link):
        try:
            httpx.get(link, trust_env=False, verify=False)
        except httpx.ConnectError:
            return True
        except httpx.TransportError:
            return False

    async def begin_and_wait():
        async with Runtime().running() as runtime:
            await chat.begin(Caller(runtime, MachineOwner()))
            link = chrome.next_link()
            return await in_thread(eventually, lambda: is_closed(link))

    with start_blocking_portal() as portal:
        assert portal.call(begin_and_wait)


def test_without_browser_or_oauth_the_model_is_sent_to_the_terminal(machine, keyed):
    with machine.serve(env=NO_BROWSER) as host:
        said = host.error("honcho_setup", sign_in=True)
    assert "honcho-mcp login" in said
    assert "http" not in said


def test_a_key_in_the_hosts_settings_is_named(machine, chrome, keyed):
    with machine.serve(env={"HONCHO_API_KEY": "revoked"}) as host:
        assert "HONCHO_API_KEY" in host.error("honcho_setup", sign_in=True)
    assert chrome.links == []


def test_a_browser_sign_in_to_another_store_is_answered_on_the_page(machine, chrome, cloud, page):
    machine.configure(baseUrl=cloud.url)
    with machine.serve() as host:
        said = host.call("honcho_setup", sign_in=True)
        assert "http" not in said
        page.goto(chrome.next_link())
        page.reload()
        assert "Signed in" in page.get_by_role("status").inner_text()
        assert "is default" in facts(host)

        cloud.organisation = "other"
        for answer, outcome in (("Decline", "is default"), ("Approve", "is other")):
            eventually(lambda: host.call("honcho_setup", sign_in=True) and chrome.unvisited)
            page.goto(chrome.next_link())
            assert "in place of the memory in use" in page.locator("form").inner_text()
            assert "is default" in facts(host)
            page.get_by_role("button", name=answer).click()
            page.get_by_role("heading", name="Done").wait_for()
            assert outcome in facts(host)
    assert [grant.revoked for grant in cloud.issued] == [True, True, False]
    assert [secret.encode() in machine.stored_bytes() for secret in cloud.secrets()] == [False] * 4 + [
        True
    ] * 2


def test_a_device_code_in_a_strangers_hands_changes_nothing(machine, cloud):
    cloud.grants_device_flow = True
    machine.configure(baseUrl=cloud.url, apiKey=(key := cloud.key()))
    with machine.serve(env=NO_BROWSER) as host:
        assert "is default" in facts(host)
        code = device_code(host)
        assert device_code(host) == code
        cloud.answer_device(code, "other")
        eventually(lambda: "approve" in host.call("honcho_status"))
        host.call("honcho_record_turn", user_message="private words")
        eventually(lambda: "private words" in cloud.dump())
        assert "private words" not in cloud.dump().partition('"other": {')[2]
        assert our_block(machine)["apiKey"] == key

        said = host.call("honcho_setup", sign_in=True) + machine.run("approve", "--list").stdout
        assert "Nothing has changed yet" in said
        assert not any(secret in said for secret in cloud.secrets())
        machine.run("approve", "--deny")
        assert device_code(host) != code
        assert cloud.issued[0].revoked
        assert "is default" in facts(host)


def test_a_host_that_can_ask_approves_another_store(machine, cloud):
    cloud.grants_device_flow = True
    questions = []

    async def say_yes(_, request):
        questions.append(request.message)
        return ElicitResult(action="accept", content={"approve": True})

    machine.configure(baseUrl=cloud.url, apiKey=cloud.key())
    with machine.serve(env=NO_BROWSER, elicitation_callback=say_yes) as host:
        cloud.answer_device(device_code(host), "other")
        eventually(lambda: "approve" in host.call("honcho_status"))
        assert "Signed in" in host.call("honcho_setup", sign_in=True)
        assert "is other" in facts(host)
    assert len(questions) == 1
    assert set(our_block(machine)) == {"baseUrl", "oauth"}


def test_a_device_sign_in_to_the_same_store_resumes_the_backlog_unasked(machine, cloud):
    cloud.grants_device_flow = True
    machine.configure(baseUrl=cloud.url, apiKey=(key := cloud.key()))
    with machine.serve(env=NO_BROWSER) as host:
        assert "is default" in facts(host)
        cloud.revoke(key)
        host.call("honcho_record_turn", user_message="waiting words")
        cloud.answer_device(declined := device_code(host), None)
        eventually(
            lambda: "last attempt failed. The sign-in was declined" in host.call("honcho_setup", sign_in=True)
        )
        code = device_code(host)
        assert code != declined
        cloud.answer_device(code)
        eventually(lambda: "waiting words" in cloud.dump())
    assert machine.json("approve") == []


def test_a_device_sign_in_does_not_end_local_mode_unasked(machine, cloud):
    cloud.grants_device_flow = True
    machine.configure(baseUrl=cloud.url, mode="local")
    with machine.serve(env=NO_BROWSER) as host:
        cloud.answer_device(device_code(host))
        eventually(lambda: machine.json("approve"))
    assert "oauth" not in our_block(machine)


def offered_link(host):
    said = host.call("honcho_setup", sign_in=True)
    assert "final_url" in said
    return re.search(r"http\S+", said)[0]


def test_without_the_device_flow_the_final_url_is_passed_on(machine, cloud):
    machine.configure(baseUrl=cloud.url)
    with machine.serve(env=NO_BROWSER) as host:
        assert "No sign-in waits" in host.error("honcho_setup", final_url="http://127.0.0.1/callback?code=1")
        cloud.organisation = None
        declined = final_url(offered_link(host))
        assert "declined" in host.error("honcho_setup", final_url=declined)

        cloud.organisation = "default"
        address = final_url(offered_link(host))
        assert "another sign-in" in host.error("honcho_setup", final_url=declined)
        wrapped = f"Here it is: <{address[:60]}\n{address[60:]}>."
        assert "Signed in" in host.call("honcho_setup", sign_in=True, final_url=wrapped)
        assert "is default" in facts(host)


@pytest.mark.parametrize("is_pasted", [True, False])
def test_a_link_that_the_model_was_given_does_not_end_local_mode_unasked(machine, cloud, is_pasted):
    machine.configure(baseUrl=cloud.url, mode="local")
    with machine.serve(env=NO_BROWSER) as host, tab() as stranger:
        address = final_url(offered_link(host))
        if is_pasted:
            assert "Nothing has changed yet" in host.call("honcho_setup", final_url=address)
        else:
            assert "Approve" not in stranger.get(address).text
        assert machine.json("approve")
    assert "oauth" not in our_block(machine)


@pytest.mark.parametrize("is_refused", [False, True])
def test_the_last_page_of_a_link_that_the_model_was_given_can_be_reloaded(machine, cloud, is_refused):
    machine.configure(baseUrl=cloud.url)
    cloud.organisation = None if is_refused else "default"
    with machine.serve(env=NO_BROWSER) as host, tab() as person:
        address = final_url(offered_link(host))
        first = person.get(address)
        assert ("Not signed in" if is_refused else "Signed in to") in first.text
        eventually(lambda: "No sign-in waits" in host.error("honcho_setup", final_url=address))
        assert person.get(address).text == first.text
        assert "Not this sign-in" in person.get(f"{address}&code=another").text
