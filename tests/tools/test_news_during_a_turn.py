"""What changes while a turn waits for Honcho is reflected in that turn."""

import time
from contextlib import contextmanager
from threading import Event

import pytest

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.chats import Chat, id_of
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually, session_of, without_mark

GROUP = {"group": "Book club", "agent": "miso", "speaker": "owner"}


@pytest.fixture
def here(machine, view, model):
    """Its turns wait as long as it takes, and no pull behind a call brings the news first."""
    machine.timings |= {"news_wait": 60, "pull_pause": 600}
    machine.env["HONCHO_MCP_RECALL_SECONDS"] = "60"
    return machine


@pytest.fixture
def elsewhere(view, tmp_path):
    return Machine(tmp_path / "elsewhere", SHORT_TIMINGS).use(view)


def catch_up(*machines):
    for each in machines:
        each.run("sync")
    machines[-1].run("index")


@contextmanager
def waiting_turn(host, double, route=f"{CHANGE_LOG}/messages/list", **arguments):
    """Holds the turn's request to `route` during the block. The list that it gives then has the result."""
    gate, held, result = Event(), [], []
    double.inject(Fault.hold(gate), route, when=lambda request: not held.append(request))
    call = host.portal.start_task_soon(host.client.call_tool, "honcho_turn", arguments)
    try:
        eventually(lambda: held or call.done())
        assert held, call.result().content[0].text
        # For the turn to read the journal.
        time.sleep(0.5)
        yield result
        assert not call.done()
    finally:
        gate.set()
    result.append(call.result().content[0].text)


def record(machine, said, **where):
    with machine.serve() as host:
        handle = session_of(host.call("honcho_record_turn", user_message=said, reply="Noted.", **where))
        return without_mark(handle), id_of(host, said, session=handle)


@pytest.mark.parametrize("change", ["message", "session", "fact", "replaced"])
@pytest.mark.parametrize("is_here", [True, False], ids=["here", "elsewhere"])
def test_what_is_forgotten_or_replaced_is_not_given(here, elsewhere, double, change, is_here):
    session, message = record(elsewhere, "My kayak is a yellow one from Norway.", conversation_id="c")
    fact = elsewhere.json("remember", "Dana keeps the kayak in Bergen.")["id"]
    catch_up(elsewhere, here)
    command, gone, kept = {
        "message": (["forget", message, "--yes"], "Norway", "Bergen"),
        "session": (["forget", session, "--yes"], "Norway", "Bergen"),
        "fact": (["forget", fact, "--yes"], "Bergen", "Norway"),
        "replaced": (["remember", "Dana keeps the kayak in Oslo.", "--replaces", fact], "Bergen", "Oslo"),
    }[change]
    with here.serve() as host, waiting_turn(host, double, message="What did I say of my kayak?") as result:
        (here if is_here else elsewhere).run(*command)
    assert gone not in result[0]
    assert kept in result[0]


@pytest.mark.parametrize("lines", [["Home: Oslo"], []])
def test_a_changed_card_takes_the_place_of_the_old_one(here, view, double, lines):
    view.add_messages("notes", ("dana", "Hello."))
    view.request("PUT", "/peers/dana/card", {"peer_card": ["Home: Bergen"]})
    catch_up(here)
    assert "Bergen" in here.run("export").stdout
    with here.serve() as host, waiting_turn(host, double, "GET .*/card", message="Hello") as result:
        view.request("PUT", "/peers/dana/card", {"peer_card": lines})
    assert "Bergen" not in result[0]
    assert ("Oslo" in result[0]) == bool(lines)


@pytest.mark.parametrize("kind", ["message", "fact"])
def test_what_another_tool_adds_is_found_by_its_meaning(here, view, double, kind):
    view.add_messages("notes", ("dana", "Hello."))
    catch_up(here)
    route = {"message": "/search", "fact": "/conclusions/list"}[kind]
    with here.serve() as host, waiting_turn(host, double, route, message="What breed is my dog?") as result:
        if kind == "fact":
            view.add_fact("Dana adopted a greyhound.")
        else:
            view.add_messages("new", ("dana", "We adopted a greyhound today."))
    assert "greyhound" in result[0]


def test_a_fact_that_becomes_core_elsewhere_is_given_with_the_core_facts(here, elsewhere, double):
    elsewhere.run("remember", "Dana is allergic to nuts.")
    elsewhere.run("remember", "Dana is left-handed.", "--core")
    catch_up(elsewhere, here)
    with here.serve() as host, waiting_turn(host, double, message="Hello", tokens=1_000) as result:
        elsewhere.run("remember", "Dana is allergic to nuts.", "--core")
        elsewhere.run("sync")
    [paragraph] = [it for it in result[0].split("\n\n") if "left-handed" in it]
    assert "nuts" in paragraph


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
@pytest.mark.parametrize("group", ["Book club", "Chess club"])
def test_a_session_that_goes_to_another_group_is_not_given(here, double, is_first, group):
    session, _ = record(here, "Our locker code is zebra nine.", **GROUP)
    here.clock.move(2 * 86_400)
    record(here, "See you all next week.", **GROUP)
    catch_up(here)
    # So that the log does not tell of it.
    double.inject(Fault.status(503), f"{CHANGE_LOG}/messages$", times=None)
    with here.serve() as host:
        if is_first:
            turn = waiting_turn(host, double, message="What was our locker code?", **GROUP)
        else:
            where = GROUP | {"session": Chat(host, **GROUP).say("Hello").handle}
            turn = waiting_turn(
                host, double, "/conclusions/query", message="Wie war der locker code?", **where
            )
        with turn as result:
            here.run("assign", session, "--group", group)
    assert ("zebra" in result[0]) == (group == GROUP["group"])


def test_a_later_turn_that_asks_honcho_gives_nothing_that_is_removed_meanwhile(here, view, double):
    view.add_messages("notes", ("dana", "Mein Kajak ist gelb und kommt aus Norwegen."))
    catch_up(here)
    with here.serve() as host:
        message = id_of(host, "Mein Kajak", direct=True)
        chat = Chat(host).say("Hello")
        here.run("pin", "add", "Answer in zebra units")
        asked = "Woher kommt denn eigentlich mein Kajak?"
        with waiting_turn(host, double, "/conclusions/query", message=asked, session=chat.handle) as result:
            here.run("forget", message, "--yes")
            here.run("pin", "clear")
    assert "Norwegen" not in result[0]
    assert "zebra" not in result[0]
