"""The pull behind a server's calls, and when a turn still asks Honcho."""

import time
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from tests.support.chats import Chat
from tests.support.honcho_double import Fault, routes
from tests.support.honcho_double.routing import WORKSPACE, Routes
from tests.support.honcho_double.store import stamp
from tests.support.machine import eventually, ids_in


def is_caught_up(machine):
    return machine.json("status")["copy"]["caught_up"]


def queries(double):
    """What Honcho was asked to search for, other than news."""
    asked = [it.body["query"] for it in double.requests if it.path.endswith(("/search", "/query"))]
    return [text for text in asked if text.strip()]


def settled(double):
    """The number of requests, once no more come."""
    count = None
    while count != (count := len(double.requests)):
        time.sleep(0.7)
    return count


@pytest.fixture
def caught_up(machine, view, model):
    view.add_messages("notes", ("dana", "I have been learning the cello since March."))
    machine.run("sync")
    machine.run("index")


def test_a_server_pulls_only_behind_a_call(machine, view, double):
    view.add_messages("notes", ("dana", "My kayak is yellow."))
    with machine.serve() as host:
        host.tool_names()
        settled(double)
        assert machine.json("status")["messages"] == 0
        host.call("honcho_get_context")
        eventually(lambda: is_caught_up(machine))
        settled(double)
        double.requests.clear()
        machine.clock.move(86_400)
        assert settled(double) == 0
        double.stop()
        assert "yellow" in host.call("honcho_get_context", query="What colour is my kayak?")


def test_an_ordinary_turn_needs_no_answer_from_honcho(machine, double, caught_up):
    with machine.serve() as host:
        chat = Chat(host).say("Good morning")
        double.inject(Fault.hang(), times=None)
        context = chat.call("honcho_turn", message="Which instrument do I play?")
        assert "cello" in context
        assert "note:" not in context
        assert queries(double) == []
        double.clear_faults()


def test_a_first_turn_gets_the_news_in_one_round_trip(machine, view, double, caught_up):
    machine.timings["news_wait"] = 20
    with machine.serve() as host:
        host.call("honcho_status")
        view.add_messages("new", ("dana", "We adopted a greyhound today."))
        view.add_fact("Dana works nights.")
        view.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dana Okafor"]})
        double.requests.clear()
        double.inject(Fault.hold(gate := Event()), times=None)
        call = host.portal.start_task_soon(
            host.client.call_tool, "honcho_get_context", {"query": "What breed is our dog?"}
        )
        eventually(lambda: len(double.requests) == 4)
        double.inject(Fault.hang(), times=None, when=lambda _: gate.is_set())
        gate.set()
        context = call.result().content[0].text
        double.clear_faults()
    assert all(words in context for words in ("greyhound", "works nights", "Okafor"))
    assert "note:" not in context


def test_a_fact_that_appears_after_a_newer_one_is_not_lost(machine, view, double, caught_up, monkeypatch):
    view.add_fact("Dana works nights.")
    machine.run("sync")
    with monkeypatch.context() as patch:
        earlier = stamp(datetime.now(UTC) - timedelta(seconds=60))
        patch.setattr("tests.support.honcho_double.double.now", lambda: earlier)
        double.derive(view.workspace, None, "Dana drives a tram.")
    with machine.serve() as host:
        chat = Chat(host)
        eventually(lambda: chat.say("Thanks!") and "tram" in machine.run("export").stdout)


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("My greyhound Biscuit hates thunderstorms.", "Biscuit the greyhound hid from a thunderstorm."),
        ("The gate's code is in the red lantern.", '"red lantern"'),
        ("Order INV-2024-0042 was paid twice.", "Refund INV-2024-0042"),
    ],
)
@pytest.mark.parametrize("has_vector", [True, False])
def test_a_message_that_is_no_question_gets_only_its_groups_match(machine, model, said, message, has_vector):
    # A server that embeds nothing by itself.
    prelude = "from honcho_mcp.search import background; background.start = lambda runtime: None\n"
    with machine.serve(prelude=prelude) as host:
        ours, theirs = ({"group": name, "agent": "miso", "speaker": "owner"} for name in ("Books", "Chess"))
        Chat(host, **theirs).say(f"{said} Keep it secret.")
        for words in ("Hello", said, "Thanks!", "Great!", "Cool!"):
            host.call("honcho_record_turn", user_message=words, reply="I see.", **ours)
        if has_vector:
            machine.run("index")
        context = host.call("honcho_turn", message=message, **ours)
    assert said in context.partition("Matches")[2]
    assert "secret" not in context


def test_honcho_is_asked_in_a_language_that_the_model_lacks_and_by_a_search(machine, double, caught_up):
    with machine.serve() as host:
        chat = Chat(host).say("Welches Instrument spiele ich denn eigentlich?")
        chat.call("honcho_search", query="instrument")
    assert set(queries(double)) == {"Welches Instrument spiele ich denn eigentlich?", "instrument"}


@pytest.mark.parametrize("has_model", [True, False])
def test_a_turn_costs_at_most_four_requests(machine, view, double, request, has_model):
    for number in range(30):
        view.add_messages(f"s{number}", ("dana", f"Note number {number}."))
    if has_model:
        request.getfixturevalue("caught_up")
    machine.run("sync")
    machine.timings |= {"news_reuse": 60, "pull_pause": 0}
    with machine.serve() as host:
        chat = Chat(host).say("Good morning")
        before = settled(double)
        view.add_messages("s3", ("dana", "The boiler is leaking."))
        for number in range(20):
            chat.say(f"Tell me about the weather on day {number}.")
            time.sleep(0.2)
        assert settled(double) - before <= 4 * 20
        double.stop()
        assert "leaking" in chat.call("honcho_search", query="boiler")


def test_a_burst_of_news_in_many_sessions_is_found_without_a_sweep(machine, honcho):
    for session in "abc":
        honcho.add_messages(session, ("dana", "Hello there."))
    machine.use(honcho).run("sync")
    for session in "abcd":
        honcho.add_messages(session, *[("dana", f"Line {number} of {session}") for number in range(70)])
    honcho.add_messages("bobs", *[("bob", f"Line {number}") for number in range(100)])
    with machine.serve() as host:
        host.call("honcho_get_context", session="a")
        eventually(lambda: machine.json("status")["messages"] == 283)


def test_other_people_s_sessions_are_neither_shown_nor_kept(machine, view):
    view.add_messages("bobs", ("bob", "My kayak is stolen."))
    view.add_messages("shared", ("dana", "Hello."), ("bob", "Your kayak is here."))
    with machine.serve() as host:
        found = host.call("honcho_turn", message="Where is my kayak?") + host.call(
            "honcho_search", query="kayak"
        )
        assert "Your kayak is here." in found
        assert "stolen" not in found
        assert "Nothing was read" in host.error("honcho_read", id="bobs")
    assert b"stolen" not in machine.stored_bytes()


def test_a_group_gets_what_honcho_derived_in_its_own_sessions(machine, view, double):
    with machine.serve() as host:
        where = {"group": "Book club", "agent": "miso"}
        session = Chat(host, **where).say("Hello all", speaker="owner").handle.partition("~")[0]
        machine.run("sync")
        view.add_fact("Dana is reading Middlemarch.", session=session)
        view.add_fact("Dana is reading her biopsy report.")
        double.derive(view.workspace, session, "Dana reads to forget her illness.", level="deductive")
        view.request("PUT", "/peers/dana/card", {"peer_card": ["Health: in treatment"]})
        machine.run("sync")
        given = host.call("honcho_get_context", **where) + host.call("honcho_get_representation", **where)
        given += host.call("honcho_search", query="illness biopsy", **where).replace("Middlemarch", "")
        assert "her illness" in host.call("honcho_get_context", direct=True)
    assert "her illness" not in given
    assert given.count("Middlemarch") == 2
    assert "biopsy report" not in given
    assert "treatment" not in given
    machine.run("forget", session, "--yes")
    assert b"her illness" not in machine.stored_bytes()


def test_a_fact_that_honcho_met_often_outranks_newer_ones(machine, view, monkeypatch):
    often = view.add_fact("Dana is vegetarian.")
    view.add_fact("Dana once wore a hat.")
    for number in range(60):
        view.add_fact(f"Dana mentioned errand number {number} in passing.")
    markdown = (
        "## Explicit Observations\n\n[2026-01-02 10:00:00] Dana mentioned errand number 59 in passing.\n\n"
        "## Deductive Observations\n\n[2026-01-01 10:00:00] Dana is vegetarian.\n   Premises:\n"
        "   - Dana once wore a hat.\n"
    )
    derived = Routes(WORKSPACE)
    reply = {"peer_id": "dana", "target_id": "dana", "representation": markdown}
    derived.on("GET", "/peers/dana/context")(lambda _call: reply)
    monkeypatch.setattr(routes, "TABLE", [*derived, *routes.TABLE])
    machine.run("sync")
    with machine.serve() as host:
        context = host.call("honcho_get_context", tokens=400)
    assert ids_in(context)[-1] == often
    assert "number 59" in context
    assert "a hat" not in context
