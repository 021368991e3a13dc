"""Another tool goes on writing under a forgotten session's id. That is remembered, and nothing earlier."""

import json
import time

import pytest

from honcho_mcp.sync.writers import timestamp
from tests.support.api import SELF, SERVE, add, data, texts
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually

SESSION, SUCCESSOR = "dana-api", "dana-api-r2"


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
        assert memory(each) == dict.fromkeys(["I kept goats", "I keep bees", "Keeps bees"], SUCCESSOR)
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
    with b.serve(*SERVE) as host:
        shown = host.call("search", query="fever") + host.call("get_session_messages", session_id=SESSION)
    assert "ebrafever" not in shown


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
    assert (memory(a), in_honcho(view)) == ({"I keep bees": SUCCESSOR}, ["I keep bees"])


def test_forgetting_the_successor_takes_them_and_the_tool_goes_on_again(make, view):
    a, b = make("a", view), make("b", view)
    forgotten(view, a, b)
    write(view, "I have yakpox")
    sync(a, b)
    b.run("forget", SUCCESSOR, "--yes")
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
    assert [memory(each) for each in (a, b, new)] == [{"I keep bees": SUCCESSOR}] * 3
    assert (in_honcho(view), view.facts()) == (["I keep bees"], [])


def strayed(make, view, double, speaks=True):
    """`b` has written to the session, but has yet to send that and to hear that it is forgotten."""
    a, b = make("a", view), make("b", view)
    write(view, "I have zebrafever")
    sync(a, b)
    double.stop()
    with b.serve(name="miso") as host:
        if speaks:
            host.call("honcho_record_turn", session=SESSION, user_message="I have yakpox")
        host.call("honcho_remember", session=SESSION, content="Caught yakpox")
    double.start()
    forgotten(view, a)
    return a, b


def send_unheard(machine, double):
    double.inject(Fault.status(503), "POST .*/honcho-mcp-changes/messages/list", None)
    machine.run("sync", "--timeout", 3, code=None)
    double.clear_faults()


def test_strays_in_another_tools_session_are_hidden_until_the_person_rebuilds_it(make, view, double):
    a, b = strayed(make, view, double)
    write(view, "I keep bees")
    sync(a)
    send_unheard(b, double)
    double.set_summary(view.workspace, SESSION, "Of bees and yakpox")
    sync(a)
    assert b"yakpox" not in a.stored_bytes()
    with a.serve(*SERVE) as host:
        shown = host.call("get_session_context", session_id=SESSION) + host.call("search", query="yakpox")
        assert "I keep bees" in shown and "yakpox" not in shown

    double.derive(view.workspace, SESSION, "Has yakpox", "dana")
    sync(b)
    assert view.messages(SESSION) == [("dana", "I keep bees"), ("dana", "I have yakpox")]
    assert b.json("status")["only_hidden"] == [SUCCESSOR]
    b.run("rebuild", "--yes")
    sync(b, a, new := make("new", view))
    assert [memory(each) for each in (a, b, new)] == [{"I keep bees": SUCCESSOR}] * 3
    assert (in_honcho(view), view.facts()) == (["I keep bees"], [])


def save_fact(honcho, text):
    honcho.request("POST", "/sessions", {"id": SESSION})
    honcho.add_fact(text, session=SESSION)


def test_one_that_holds_only_facts_is_copied(make, honcho):
    forgotten(honcho, a := make("a", honcho))
    save_fact(honcho, "Keeps bees")
    sync(a, new := make("new", honcho), a)
    assert [memory(each) for each in (a, new)] == [{"Keeps bees": SUCCESSOR}] * 2


def test_a_stray_fact_does_not_pass_for_the_tools_nor_take_that_with_it(make, view, double):
    a, b = strayed(make, view, double, speaks=False)
    save_fact(view, "Keeps bees")
    send_unheard(b, double)
    assert "Caught yakpox" in view.facts()
    sync(a)
    assert memory(a) == {"Keeps bees": SUCCESSOR}
    sync(b, a)
    assert (memory(a), memory(b)) == ({"Keeps bees": SUCCESSOR},) * 2
    assert view.facts() == ["Keeps bees"]


def test_stray_messages_do_not_take_the_tools_facts_with_them(make, view, double):
    a, b = strayed(make, view, double)
    save_fact(view, "Keeps bees")
    send_unheard(b, double)
    double.derive(view.workspace, SESSION, "Has yakpox", "dana")
    sync(b, a, new := make("new", view))
    assert (in_honcho(view), view.facts()) == ([], ["Keeps bees"])
    assert [memory(each) for each in (a, b, new)] == [{"Keeps bees": SUCCESSOR}] * 3


def test_its_summary_is_the_successors(make, view, double):
    forgotten(view, a := make("a", view))
    write(view, "I keep bees")
    double.set_summary(view.workspace, SESSION, "They talked of bees.")
    sync(a)
    [summary] = [it for it in map(json.loads, a.run("export").stdout.splitlines()) if it["kind"] == "summary"]
    assert (summary["content"], summary["session"]) == ("They talked of bees.", SUCCESSOR)
    with a.serve(*SERVE) as host:
        add(host, SESSION, "I sell honey")
        for tool in ("inspect_session", "get_session_context"):
            assert "They talked of bees." in host.call(tool, session_id=SESSION)


def test_the_api_toolset_shows_it_as_a_part_of_the_successor(make, honcho):
    forgotten(honcho, a := make("a", honcho))
    theirs, ours = [f"Hive {n}" for n in range(5)], [f"Jar {n}" for n in range(3)]
    sent = honcho.add_messages(SESSION, *(("dana", text) for text in theirs))
    honcho.add_fact("Keeps bees", session=SESSION)
    # Without the memory toolset nothing is pulled, so the journal knows nothing of it.
    with a.serve("--toolsets", "api") as host:

        def said(tool="get_session_messages", **more):
            return texts(data(host, tool, session_id=SESSION, **more)["messages"])

        assert data(host, "list_sessions")["sessions"] == [{"id": SUCCESSOR}]
        assert {it["session_id"] for it in data(host, "search", query="Hive")["messages"]} == {SUCCESSOR}
        assert said() == theirs

        add(host, SESSION, *ours)
        listed = data(host, "list_sessions")
        assert (listed["sessions"], listed["total"]) == ([{"id": SUCCESSOR}], 1)
        assert [it for page in range(1, 6) for it in said(page=page, size=2)] == ours + theirs
        assert said(reverse=True, size=6) == (ours + theirs)[::-1][:6]
        assert said("get_session_context") == theirs + ours
        assert said("get_session_context", tokens=7) in (ours, ours[1:])
        assert {"Hive 1", "Jar 1"} <= set(said("search", query="1"))
        assert data(host, "get_session_peers", session_id=SESSION) == ["dana"]
        assert "Hive 0" in host.call("get_session_message", session_id=SESSION, message_id=sent[0]["id"])
        facts = data(host, "list_conclusions", session_id=SESSION, **SELF)["conclusions"]
        assert "Keeps bees" in texts(facts)


def test_the_api_toolset_shows_what_a_tool_writes_under_a_rebuilt_sessions_old_id(make, view):
    write(view, "I have yakpox")
    write(view, "I keep bees")
    sync(a := make("a", view))
    a.run("forget", lines(a)["I have yakpox"]["id"], "--yes", "--rebuild")
    sync(a)
    await_purge(view)
    write(view, "I sell honey")
    with a.serve("--toolsets", "api") as host:
        found = data(host, "get_session_messages", session_id=SESSION)["messages"]
    assert texts(found) == ["I keep bees", "I sell honey"]
