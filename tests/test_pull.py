"""What `sync` copies from Honcho, and what it leaves alone."""

import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from tests.support import rate_limit
from tests.support.honcho_double import Fault
from tests.support.honcho_double.store import now
from tests.support.machine import SHORT_TIMINGS, Machine, eventually, ids_in

LISTS = "messages/list"


def exported(machine):
    return [json.loads(line) for line in machine.run("export").stdout.splitlines()]


def rows(machine, kind="message"):
    """Read from the file, since a command may pull."""
    with closing(sqlite3.connect(machine.data / "journal.db")) as db:
        query = "SELECT content FROM entries WHERE kind = ? AND forgotten_at IS NULL ORDER BY created_at, id"
        return [text for (text,) in db.execute(query, [kind])]


def add_many(honcho, session, count):
    said = [("dana" if n % 2 == 0 else "claude", f"{session} line {n}") for n in range(count)]
    for start in range(0, count, 100):
        honcho.add_messages(session, *said[start : start + 100])
    return [text for _, text in said]


def add_dated(honcho, session, text, days_ago):
    at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    message = {"peer_id": "dana", "content": text, "created_at": at}
    honcho.request("POST", f"/sessions/{session}/messages", {"messages": [message]})


@pytest.fixture
def other(machine, honcho, tmp_path):
    machine.use(honcho)
    return Machine(tmp_path / "other", SHORT_TIMINGS).use(honcho)


def test_the_users_side_is_copied_once_and_other_people_s_is_not(machine, honcho, either_database):
    honcho.add_messages("notes", ("dana", "My kayak is yellow."), ("claude", "A fine colour."))
    honcho.add_messages("bobs", ("bob", "My kayak is stolen."), ("claude", "Sorry, Bob."))
    honcho.add_fact("Dana paddles on Sundays.", session="notes")
    honcho.add_fact("Bob has no kayak.", peer="bob", session="bobs")
    machine.use(honcho)
    assert machine.json("status")["copy"]["age_seconds"] is None

    assert "Copying from Honcho: 1 of 1 session; 2 messages, 1 fact here." in machine.run("sync").stderr
    state = machine.json("sync")
    assert (state["messages"], state["facts"], state["copy"]["caught_up"]) == (2, 1, True)
    assert "copy of Honcho: up to date as of" in machine.run("status").stdout
    assert sorted((line["content"], line["session"]) for line in exported(machine)) == [
        ("A fine colour.", "notes"),
        ("Dana paddles on Sundays.", "notes"),
        ("My kayak is yellow.", "notes"),
    ]
    assert len(honcho.messages("notes")) == 2


def test_a_first_export_makes_the_copy_with_its_card_and_summaries(machine, view, double):
    add_many(view, "notes", 20)
    double.set_summary(view.workspace, "notes", "They counted lines.")
    view.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dana"]})
    assert len(exported(machine)) == 22
    double.stop()
    text = machine.run("export", "--format", "markdown").stdout
    assert all(words in text for words in ("> They counted lines.", "> Name: Dana", "> notes line 19"))


def test_a_long_session_keeps_its_order_and_goes_on(machine, honcho):
    said = add_many(honcho, "long", 230)
    machine.use(honcho).run("sync")
    assert rows(machine) == said
    honcho.add_messages("long", *(("dana", f"more {n}") for n in range(90)))
    machine.run("sync")
    assert rows(machine) == said + [f"more {n}" for n in range(90)]


def test_another_machine_s_entries_keep_their_ids_and_long_ones_are_whole(machine, other):
    essay = " ".join(f"word{n}" for n in range(9_000))
    with other.serve() as host:
        host.call("honcho_record_turn", user_message=essay, reply="That was long.")
        host.call("honcho_remember", content="Dana writes essays.")
    other.run("sync")
    machine.run("sync")
    ours, theirs = ({line["id"]: line["content"] for line in exported(it)} for it in (machine, other))
    assert ours == theirs
    assert sorted(ours.values()) == ["Dana writes essays.", "That was long.", essay]


def test_more_facts_and_sessions_than_a_page_holds(machine, view):
    view.request("POST", "/peers", {"id": "dana"})
    for batch in range(3):
        pair = {"observer_id": "dana", "observed_id": "dana"}
        facts = [{"content": f"Fact {batch} {n}", **pair} for n in range(100 - batch)]
        view.request("POST", "/conclusions", {"conclusions": facts})
    for number in range(120):
        view.add_messages(f"s{number}", ("dana", f"Line {number}"))
    state = machine.json("sync")
    assert (state["messages"], state["facts"]) == (120, 297)


def test_more_facts_of_one_date_than_a_page_holds(machine, other, view, double):
    view.add_fact("The oldest")
    moment = now()
    for number in range(230):
        double.derive(view.workspace, None, f"Fact {number}", at=moment)
    assert machine.json("sync")["facts"] == 231
    # A list asks Honcho itself while the copy is incomplete.
    with other.use(view).serve() as host:
        assert len(ids_in(host.call("honcho_list_conclusions", page=10))) == 6


def test_the_newest_come_first_and_a_killed_pull_goes_on(machine, view, double):
    said, release = add_many(view, "long", 600), Event()
    double.inject(Fault.hold(release), LISTS, when=lambda request: request.query.get("page") == "3")
    machine.forks = False
    with subprocess.Popen(machine.command("sync"), env=machine.env, stderr=subprocess.DEVNULL) as process:
        eventually(lambda: any(it.query.get("page") == "3" for it in double.requests))
        process.kill()
    release.set()
    machine.forks = True
    machine.clock.move(10)
    assert rows(machine) == said[300:]
    assert "incomplete, with 1 of 1 session to go" in machine.run("status").stdout

    double.requests.clear()
    machine.run("sync")
    assert rows(machine) == said
    assert {"4", "5"}.isdisjoint(it.query.get("page") for it in double.requests)


def test_two_processes_share_one_pull(machine, view, double, either_database):
    said = add_many(view, "long", 450)
    machine.run("status")
    double.latency = 0.05
    with ThreadPoolExecutor() as pool:
        states = list(pool.map(lambda _: machine.json("sync"), range(2)))
    assert [state["messages"] for state in states] == [len(said)] * 2
    pages = [it.query.get("page") for it in double.requests if it.path.endswith(f"long/{LISTS}")]
    assert [pages.count(page) for page in "234"] == [1, 1, 1]


def test_hooks_alone_make_the_copy(machine, view, double):
    view.add_messages("notes", ("dana", "My kayak is yellow."))
    event = {"session_id": "one", "cwd": str(machine.home), "hook_event_name": "SessionEnd"}
    machine.run("hook", "claude-code", input=json.dumps(event), env={"HONCHO_MCP_HOOK_SECONDS": "100"})
    assert rows(machine) == ["My kayak is yellow."]


def test_it_keeps_to_a_rate_limit_and_outlasts_faults(machine, view, double):
    for number in range(8):
        add_many(view, f"s{number}", 2)
    double.chaos(1, 0.15)
    rate_limit.limit(double, 15)
    machine.run("sync")
    assert len(rows(machine)) == 16
    assert any(request.status == 429 for request in double.requests)


def test_a_session_that_honcho_fails_on_holds_up_no_other(machine, view, double):
    said = add_many(view, "long", 250)
    add_many(view, "broken", 2)
    machine.timings["longest_backoff"] = 0.01
    double.inject(Fault.status(500), f"broken/{LISTS}", times=None)
    assert not machine.json("sync", code=1)["copy"]["caught_up"]
    assert rows(machine) == said


def test_a_message_of_any_date_can_be_shown(machine, view):
    said = [
        {"peer_id": "dana", "content": f"Kayak {at}", "created_at": at}
        for at in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z")
    ]
    view.request("POST", "/sessions/odd/messages", {"messages": said})
    machine.run("sync")
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        assert len(ids_in(machine.run("search", "kayak", env={"HONCHO_MCP_TIMEZONE": zone}).stdout)) == 2


def test_pull_days_limits_messages_but_not_facts(machine, honcho):
    add_dated(honcho, "notes", "Last week", 7)
    add_dated(honcho, "notes", "Last year", 365)
    honcho.add_fact("Dana keeps notes.")
    machine.use(honcho).configure(pullDays=30)
    assert "for messages since" in machine.run("sync").stdout
    assert (rows(machine), rows(machine, "fact")) == (["Last week"], ["Dana keeps notes."])
    machine.clock.move(10 * 86_400 + 60)
    assert "as of 10 days ago\n" in machine.run("status").stdout
    machine.configure()
    assert "copy of Honcho: incomplete; it goes on with" in machine.run("status").stdout
    machine.run("sync")
    assert rows(machine) == ["Last year", "Last week"]


def test_status_does_not_call_a_session_up_to_date_that_could_not_be_read(machine, view, double):
    view.add_messages("notes", ("dana", "First"))
    machine.use(view, "dana").run("sync")
    view.add_messages("notes", ("dana", "Second"))
    double.inject(Fault.status(400), "POST .*/notes/messages/list", None)
    assert "apart from 1 session still to be read. The last try failed" in machine.run("sync", code=1).stdout


def test_back_dated_messages_and_deletions_by_another_tool_are_found(machine, honcho):
    honcho.add_messages("kept", ("dana", "This stays."))
    honcho.add_messages("doomed", ("dana", "The zeppelin goes."))
    fact = honcho.add_fact("Dana has a marmoset.")
    machine.use(honcho).run("sync")
    add_dated(honcho, "kept", "From long ago.", 100)
    honcho.request("DELETE", "/sessions/doomed")
    honcho.request("DELETE", f"/conclusions/{fact}")
    machine.run("sync")
    assert (rows(machine), rows(machine, "fact")) == (["From long ago.", "This stays."], [])
    assert b"zeppelin" not in machine.stored_bytes()
    assert b"marmoset" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "fault", [Fault.status(500), Fault.other_reply({"items": [], "total": 1, "page": 1, "pages": 1})]
)
@pytest.mark.parametrize("route", ["conclusions/list", "dana/sessions"])
def test_a_failed_or_partial_listing_erases_nothing(machine, view, double, fault, route):
    view.add_messages("kept", ("dana", "This stays."))
    view.add_fact("So does this.")
    machine.run("sync")
    machine.timings["longest_backoff"] = 0.01
    double.inject(fault, route, times=None)
    assert "The last try failed: Honcho failed" in machine.run("sync", code=1).stdout
    assert (rows(machine), rows(machine, "fact")) == (["This stays."], ["So does this."])


def test_a_search_does_not_show_what_was_just_forgotten_elsewhere(machine, other):
    with other.serve() as host:
        host.call("honcho_record_turn", user_message="I have zebrafever.")
    other.run("sync")
    machine.run("sync")
    [message] = ids_in(machine.run("search", "zebrafever").stdout)
    other.run("forget", message, "--yes")
    other.run("sync")
    assert ids_in(machine.run("search", "zebrafever").stdout) == []


def test_what_is_copied_is_cleaned(machine, honcho):
    key = "ghp_" + "aB3dE6gH9" * 4
    honcho.add_messages("notes", ("dana", f"My token is {key} <private>and my pin</private>"))
    honcho.add_fact(f"Dana's token is {key}")
    honcho.request("PUT", "/peers/dana/card", {"peer_card": [f"Token: {key}"]})
    machine.use(honcho).run("sync")
    assert [len(rows(machine, kind)) for kind in ("message", "fact", "card")] == [1, 1, 1]
    assert key.encode() not in machine.stored_bytes()
    assert b"my pin" not in machine.stored_bytes()


def test_a_group_does_not_read_a_session_that_is_only_named_like_it(machine, view):
    view.add_messages("group-family-2020-01-01", ("dana", "The safe is behind the painting."))
    view.add_fact("Dana hides a safe.", session="group-family-2020-01-01")
    machine.run("sync")
    with machine.serve() as host:
        assert ids_in(host.call("honcho_search", query="safe painting", direct=True))
        assert "painting." not in host.call(
            "honcho_turn", message="Where is the safe?", group="Family", agent="bot", speaker="Lee"
        )
        found = host.call("honcho_search", query="safe painting", group="Family", agent="bot")
        assert "behind" not in found
        assert "hides" not in found


def test_the_command_forgets_a_copy_whose_id_starts_with_a_dash(machine, view, monkeypatch):
    view.add_messages("notes", ("dana", "I row on Sundays."))
    with monkeypatch.context() as patch:
        patch.setattr("secrets.token_urlsafe", lambda _: "-lftY0PIm_BuxtEL_P0qH")
        dashed = view.add_messages("notes", ("dana", "I keep bees."))[0]["id"]
    assert dashed.startswith("-")
    machine.run("sync")
    assert "No such option" in machine.run("forget", dashed, "--yse", code=2).stderr
    machine.run("forget", dashed, "--yes")
    exported = machine.run("export").stdout
    assert "Sundays" in exported and "bees" not in exported
