"""Honcho stops accepting a key in the middle of a chat, and the person signs in again."""

import httpx
import pytest

from tests.support.authorization_server_visitors import Browser
from tests.support.deliveries import SESSION, WRITE, texts
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.http_server import HttpServer
from tests.support.machine import eventually
from tests.support.oauth_host import call
from tests.support.person import ConnectedApp


class Chat:
    """Turns as a model takes them, and all that was said."""

    def __init__(self, host):
        self._host = host
        self.said = []

    def turn(self, message):
        reply = f"Noted, {len(self.said)}" if self.said else None
        self.said += filter(None, (reply, message))
        words = {"message": message} | ({"last_reply": reply} if reply else {})
        return self._host.call("honcho_turn", agent="miso", conversation_id="c", **words)

    def arrives_once(self, double, view):
        eventually(lambda: self.said[-1] in double.dump())
        assert texts(view) == self.said


def was_refused(double):
    return any(request.status == 401 for request in double.requests if SESSION in request.path)


@pytest.fixture
def key(machine, keyed):
    machine.configure(baseUrl=keyed.url, apiKey=(made := keyed.key()), peerName="dana", workspace="team")
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "0.5"
    return made


@pytest.fixture
def team(keyed):
    return HonchoView(keyed.url, keyed.key(), "team")


def revoke_during(chat, keyed, team, key):
    """Returns the result of a turn after the server has found out."""
    chat.turn("My kayak is yellow")
    chat.arrives_once(keyed, team)
    keyed.revoke(key)
    chat.turn("My canoe is green")
    eventually(lambda: was_refused(keyed))
    return chat.turn("My raft is orange")


def assert_pages_say(person, next_step):
    for path in ("", "backlog"):
        words = person.reads(path)
        assert "Not signed in" in words and next_step in words and "HTTP" not in words, path
    assert "My canoe is green" in words
    assert "My raft is orange" in person.reads("search?q=raft")


def test_over_stdio_the_chat_goes_on_and_a_new_key_is_given_on_the_page(machine, keyed, key, team, person):
    browser = Browser(machine)
    person.runs_ui(machine)
    with machine.serve() as host:
        chat = Chat(host)
        result = revoke_during(chat, keyed, team, key)
        for words in (result, host.call("honcho_status")):
            assert "Not signed in" in words and "honcho_setup with sign_in" in words
        assert "My canoe is green" in host.call("honcho_search", query="canoe")
        status = machine.run("status", code=None).stdout
        assert "Not signed in" in status and "honcho-mcp login" in status and "backlog: 4 waiting" in status
        assert "HTTP" not in status
        assert_pages_say(person, "honcho-mcp login")

        host.call("honcho_setup", sign_in=True)
        person.page.goto(browser.next_link())
        person.fill("Honcho key", keyed.key())
        person.press("Sign in")
        chat.arrives_once(keyed, team)
        assert "sign" not in chat.turn("My dinghy is blue")
        chat.arrives_once(keyed, team)
        assert "Not signed in" not in person.reads("") + person.reads("backlog")


def test_a_server_of_one_owner_keeps_its_apps_and_needs_no_restart(machine, keyed, key, team, stack, person):
    server = stack.enter_context(HttpServer(machine))
    host = ConnectedApp(person, stack, server.url, lambda: person.gives_passcode(server)).host
    person.opens_pages(server.origin, lambda: person.gives_passcode(server))
    chat, next_step = Chat(host), "on the machine that runs this server"
    for words in (revoke_during(chat, keyed, team, key), host.call("honcho_status")):
        assert "Not signed in" in words and f"`honcho-mcp login` {next_step}" in words
    assert_pages_say(person, next_step)
    # The copy of Honcho fails too, which is noted apart from the backlog.
    eventually(lambda: host.call("honcho_get_context") and machine.json("status", code=None)["copy"]["error"])

    machine.run("login", "--key", input=keyed.key())
    chat.arrives_once(keyed, team)
    assert "sign" not in chat.turn("My dinghy is blue")
    chat.arrives_once(keyed, team)
    assert "Not signed in" not in person.reads("") + person.reads("backlog")


def test_a_write_that_landed_as_the_key_died_is_not_sent_again(machine, keyed, key, team):
    def revoke_once_it_has_landed(_request):
        if "canoe" in keyed.dump():
            keyed.revoke(key)

    with machine.serve() as host:
        chat = Chat(host)
        chat.turn("My kayak is yellow")
        chat.arrives_once(keyed, team)
        keyed.inject(Fault.lost_reply(), WRITE)
        # No fault, only a look before each request.
        keyed.inject(Fault.status(503), when=revoke_once_it_has_landed)
        chat.turn("My canoe is green")
        eventually(lambda: "canoe" in keyed.dump())
        chat.turn("My raft is orange")
        eventually(lambda: was_refused(keyed))
    machine.run("login", "--key", input=keyed.key())
    machine.run("sync")
    assert texts(team) == chat.said


def test_a_member_is_asked_to_connect_again_and_others_go_on(machine, keyed, team, stack, person):
    machine.configure(baseUrl=keyed.url)
    server, key = stack.enter_context(HttpServer(machine, "--multi-user")), keyed.key()
    lee = ConnectedApp(person, stack, server.url, lambda: person.gives_key(keyed.key(), "lee")).host
    app = ConnectedApp(person, stack, server.url, lambda: person.gives_key(key))
    person.opens_pages(server.origin, lambda: person.gives_key(key))
    token, chat = person.makes_token("laptop"), Chat(app.host)
    chat.turn("My kayak is yellow")
    chat.arrives_once(keyed, team)

    keyed.revoke(key)
    http = stack.enter_context(httpx.Client(base_url=server.origin, trust_env=False))
    assert call(http, token, "honcho_search", query="kayak").status_code == 401
    words = person.reads("search?q=kayak")
    assert "yellow" not in words and "no longer accepts" in words
    lee.call("honcho_turn", message="My bike is red")
    eventually(lambda: "My bike is red" in keyed.dump())

    def connect_again():
        assert "My canoe is green" not in keyed.dump()
        person.fill("Honcho key", key)
        person.press("Continue")
        assert "did not accept" in person.page.get_by_role("alert").inner_text()
        person.gives_key(keyed.key())

    # The turn is saved before its 401, and the client sends it again once it is connected.
    assert "sign" not in app.asking(connect_again, lambda: chat.turn("My canoe is green"))
    chat.turn("My raft is orange")
    chat.arrives_once(keyed, team)
    assert call(http, token, "honcho_search", query="kayak").status_code == 401
    person.opens_pages(server.origin, lambda: person.gives_key(keyed.key()))
    assert "Not signed in" not in person.reads("")
    assert "My kayak is yellow" in person.reads("search?q=kayak")
