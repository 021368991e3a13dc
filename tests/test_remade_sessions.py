"""Another tool goes on writing under a forgotten session's id. That is remembered, and nothing earlier."""

import json
import time

import pytest

from honcho_mcp.sync.writers import timestamp
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually

SESSION = "dana-api"


@pytest.fixture
def make(tmp_path):
    return lambda name, honcho: Machine(tmp_path / name, SHORT_TIMINGS).use(honcho, "dana")


def sync(*machines):
    for each in machines:
        each.run("sync")


def lines(machine):
    found = map(json.loads, machine.run("export").stdout.splitlines())
    return {line["content"]: line for line in found if line["kind"] in ("message", "fact")}


def memory(machine):
    return {text: line["session"] for text, line in lines(machine).items()}


def write(honcho, text, days=0):
    message = {"peer_id": "dana", "content": text, "created_at": timestamp(time.time() + days * 86_400)}
    honcho.request("POST", f"/sessions/{SESSION}/messages", {"messages": [message]})


def in_honcho(honcho):
    return sorted([text for name in honcho.ids("sessions") for _, text in honcho.messages(name) if text])


def await_purge(honcho):
    eventually(lambda: not honcho.messages(SESSION), 120)


def forgotten(honcho, first, *others):
    write(honcho, "I have zebrafever")
    sync(first, *others)
    first.run("forget", SESSION, "--yes")
    sync(first)
    await_purge(honcho)


def test_later_messages_and_facts_reach_every_machine_under_the_successor(make, honcho):
    a, b = make("a", honcho), make("b", honcho)
    write(honcho, "Zebrafever lasts", days=2)
    forgotten(honcho, a, b)
    write(honcho, "I kept goats", days=-30)
    write(honcho, "I keep bees")
    honcho.add_fact("Keeps bees", session=SESSION)
    sync(a, b, new := make("new", honcho))
    for each in (a, b, new):
        assert memory(each) == dict.fromkeys(["I kept goats", "I keep bees", "Keeps bees"], f"{SESSION}-r2")
        assert b"ebrafever" not in each.stored_bytes()
    write(honcho, "I sell honey")
    assert "I sell honey" in b.run("search", "honey").stdout


def test_a_running_server_finds_them(make, view):
    forgotten(view, a := make("a", view))
    write(view, "I keep bees")
    view.add_fact("Keeps bees", session=SESSION)
    with a.serve(name="miso") as host:

        def has_both():
            host.call("honcho_turn", message="Hello")
            return {"I keep bees", "Keeps bees"} <= memory(a).keys()

        eventually(has_both, 60)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_old_session_is_never_taken_for_a_new_one(make, view, double, is_deleted):
    a, b = make("a", view), make("b", view)
    double.purge_seconds = 600
    write(view, "I have zebrafever")
    sync(a)
    if not is_deleted:
        double.inject(Fault.status(503), "DELETE .*/sessions/", None)
    write(view, "Zebrafever lasts", days=0.5)
    a.run("forget", SESSION, "--yes")
    a.run("sync", "--timeout", 1, code=None)
    if not is_deleted:
        view.add_fact("Has zebrafever", session=SESSION)
    sync(b)
    assert len(view.messages(SESSION)) == 2
    assert "ebrafever" not in b.run("search", "fever lasts").stdout
    assert b"ebrafever" not in b.stored_bytes()


def test_a_deletion_that_is_tried_again_spares_the_new_session(make, view, double):
    write(view, "I have zebrafever")
    sync(a := make("a", view))
    double.inject(Fault.lost_reply(), "DELETE .*/sessions/", None)
    double.purge_seconds = 3
    a.run("forget", SESSION, "--yes")
    a.run("sync", "--timeout", 0.5, code=None)
    await_purge(view)
    double.clear_faults()
    write(view, "I keep bees")
    sync(a)
    assert (memory(a), in_honcho(view)) == ({"I keep bees": f"{SESSION}-r2"}, ["I keep bees"])


def test_forgetting_the_successor_takes_them_and_the_tool_goes_on_again(make, view):
    a, b = make("a", view), make("b", view)
    forgotten(view, a, b)
    write(view, "I have yakpox")
    sync(a, b)
    b.run("forget", f"{SESSION}-r2", "--yes")
    sync(b)
    assert in_honcho(view) == []
    write(view, "I keep bees")
    sync(a, b, new := make("new", view))
    assert [memory(each) for each in (a, b, new)] == [{"I keep bees": f"{SESSION}-r3"}] * 3


def test_one_of_them_is_forgotten_and_leaves_honcho(make, view, double):
    a, b = make("a", view), make("b", view)
    forgotten(view, a, b)
    write(view, "I have yakpox")
    write(view, "I keep bees")
    double.derive(view.workspace, SESSION, "Has yakpox", "dana")
    sync(a, b)
    a.run("forget", lines(a)["I have yakpox"]["id"], "--yes", "--rebuild")
    sync(a, b, new := make("new", view))
    assert [memory(each) for each in (a, b, new)] == [{"I keep bees": f"{SESSION}-r2"}] * 3
    assert (in_honcho(view), view.facts()) == (["I keep bees"], [])


def test_what_a_machine_that_had_not_heard_sends_there_leaves_and_the_tools_stays(make, view, double):
    a, b = make("a", view), make("b", view)
    write(view, "I have zebrafever")
    sync(a, b)
    double.stop()
    with b.serve(name="miso") as host:
        host.call("honcho_record_turn", session=SESSION, user_message="I have yakpox")
        host.call("honcho_remember", session=SESSION, content="Caught yakpox")
    double.start()
    forgotten(view, a)
    write(view, "I keep bees")
    sync(a)
    # It sends its backlog before it can read the log.
    double.inject(Fault.status(503), "POST .*/honcho-mcp-changes/messages/list", None)
    b.run("sync", "--timeout", 3, code=None)
    assert "I have yakpox" in in_honcho(view)
    double.clear_faults()
    double.derive(view.workspace, SESSION, "Has yakpox", "dana")
    sync(b, a, new := make("new", view))
    assert [memory(each) for each in (a, b, new)] == [{"I keep bees": f"{SESSION}-r2"}] * 3
    assert (in_honcho(view), view.facts()) == (["I keep bees"], [])
