"""A write lands unknown to its sender, and another machine acts on it before the sender looks."""

import json
import re
import sqlite3
import threading
from contextlib import closing

import pytest

from honcho_mcp.text.ids import CHANGE_LOG, digest_of
from tests.support.deliveries import SESSION, record
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually
from tests.support.several_machines.actors import exported

TEXT = "Dana keeps axolotls"
FACT, MESSAGE = "POST .*/conclusions$", f"POST .*/sessions/{SESSION}/messages$"
# Only `sync` starts a rebuild, and a killed sender's lanes are soon free.
TIMINGS = SHORT_TIMINGS | {"rebuild_pause": 600, "lease": 1.0}


@pytest.fixture
def make(tmp_path, view):
    return lambda name: Machine(tmp_path / name, TIMINGS).use(view)


@pytest.fixture
def a(make):
    with (machine := make("a")).serve() as host:
        record(host, 1, 2)
    sync(machine)
    return machine


@pytest.fixture
def b(make):
    return make("b")


def sync(*machines):
    for each in machines:
        each.run("sync")


def held(machine, kind="fact"):
    return sorted(each["content"] for each in exported(machine) if each["kind"] == kind)


def id_of(machine, text):
    return next(each["id"] for each in exported(machine) if each["content"] == text)


def said_in_honcho(view):
    return [text for session in view.ids("sessions") for _, text in view.messages(session)]


def writes(double, route):
    return [each for each in double.requests if re.search(route, each.route)]


def lose_reply(double, machine, route, call, *, lands=True, meanwhile=lambda: None):
    """The machine is killed while its write is under way."""
    release, earlier = threading.Event(), len(writes(double, route))
    double.inject(Fault.hold(release) if lands else Fault.hang(), route)
    with machine.serve() as host:
        call(host)
        [write] = eventually(lambda: writes(double, route)[earlier:])
        host.kill()
    meanwhile()
    release.set()
    eventually(lambda: write.status == 201 or not lands)


def remember(text):
    return lambda host: host.call("honcho_remember", content=text, agent="miso", conversation_id="c")


@pytest.mark.parametrize("correction", [None, "Dana keeps bees", "Dana keeps Axolotls.", TEXT])
def test_a_fact_that_was_forgotten_meanwhile_is_not_sent_again(a, b, make, view, double, correction):
    lose_reply(double, a, FACT, remember(TEXT))
    sync(b)
    if correction in (None, TEXT):
        b.run("forget", "-y", id_of(b, TEXT))
    if correction:
        replaces = ["--replaces", id_of(b, TEXT)] if correction != TEXT else []
        b.run("remember", correction, "--session", SESSION, *replaces)
    sync(b)
    sent = len(writes(double, FACT))
    sync(a)
    left = [correction] if correction else []
    assert (view.facts(), held(a), len(writes(double, FACT))) == (left, left, sent)
    sync(b, new := make("new"))
    assert [held(b), held(new), view.facts()] == [left] * 3
    assert digest_of("fact", TEXT) not in json.dumps(view.listed(f"/sessions/{CHANGE_LOG}/messages"))


def test_a_fact_that_never_landed_is_sent_though_another_was_forgotten(a, b, view, double):
    lose_reply(double, a, FACT, remember(TEXT), lands=False)
    other = view.add_fact("Dana keeps ocelots!", session=SESSION)
    sync(b)
    b.run("forget", "-y", other)
    sync(b, a, b)
    assert [held(a), held(b), view.facts()] == [[TEXT]] * 3


def test_a_fact_that_is_saved_after_the_same_was_forgotten_is_sent(a, b, view, double):
    a.run("remember", "Dana rows")
    old = view.add_fact(TEXT, session=SESSION)
    sync(b)
    b.run("forget", "-y", old)
    sync(b)
    lose_reply(double, a, FACT, remember(TEXT), lands=False)
    sync(a, b)
    assert [held(a), held(b), sorted(view.facts())] == [[TEXT, "Dana rows"]] * 3


@pytest.mark.parametrize("again", [TEXT, "Dana keeps Axolotls."])
def test_a_machine_that_hears_late_keeps_what_was_saved_after_the_forgetting(a, b, view, again):
    old = view.add_fact(TEXT, session=SESSION)
    sync(a, b)
    b.run("forget", "-y", old)
    b.run("remember", again, "--session", SESSION)
    sync(b, a)
    assert [held(a), held(b), view.facts()] == [[again]] * 3


def test_a_rebuilds_copy_of_such_a_fact_is_forgotten_too(a, b, make, view, double):
    lose_reply(double, a, FACT, remember(TEXT))
    sync(b)
    b.run("forget", "-y", id_of(b, "q2"))
    sync(b, new := make("new"))
    new.run("forget", "-y", id_of(new, TEXT))
    sync(new, a, b)
    assert [held(a), held(b), held(new), view.facts()] == [[]] * 4


def test_a_fact_that_went_to_its_sessions_old_id_is_not_sent_again(a, b, view, double):
    def rebuild_and_make_the_old_id_anew():
        sync(b)
        view.request("POST", "/sessions", {"id": SESSION})

    sync(b)
    b.run("forget", "-y", id_of(b, "q2"))
    lose_reply(double, a, FACT, remember(TEXT), meanwhile=rebuild_and_make_the_old_id_anew)
    sync(a, b)
    assert [held(a), held(b), view.facts()] == [[TEXT]] * 3


def test_a_fact_is_copied_by_a_rebuild_while_its_deletion_waits(a, b, view, double):
    old = view.add_fact(TEXT, session=SESSION)
    sync(a, b)
    b.clock.move(-60)
    double.stop()
    b.run("forget", "-y", old)
    double.start()
    b.clock.move(60)
    a.run("forget", "-y", id_of(a, "q2"))
    sync(a)
    # So that the pull meets the copy first.
    double.inject(Fault.status(503), "/conclusions/list", None, when=lambda it: "observer_id" in str(it.body))
    b.run("sync", "--timeout", 1, code=None)
    with b.serve() as host:
        assert TEXT not in host.call("honcho_search", query="axolotls")
    double.clear_faults()
    sync(b, a)
    assert [held(a), held(b), view.facts()] == [[]] * 3


@pytest.mark.parametrize(
    ("forgotten", "left"), [("q3", ["q1", "a1", "q2", "a2"]), ("q2", ["q1", "a1", "q3", "a3"])]
)
def test_a_message_that_was_forgotten_or_moved_meanwhile_is_not_sent_again(
    a, b, view, double, forgotten, left
):
    lose_reply(double, a, MESSAGE, lambda host: record(host, 3))
    sync(b)
    b.run("forget", "-y", id_of(b, forgotten))
    sync(b)
    sent = len(writes(double, MESSAGE))
    sync(a)
    assert (said_in_honcho(view), held(a, "message")) == (left, sorted(left))
    assert len(writes(double, MESSAGE)) == sent


def test_a_machines_private_key_is_never_sent_or_exported_and_goes_with_its_workspace(a, view, double):
    a.run("remember", TEXT)
    sync(a)
    with closing(sqlite3.connect(a.data / "journal.db")) as db:
        [(key,)] = db.execute("SELECT log_key FROM account_states WHERE log_key IS NOT NULL")
    assert key.encode() in a.stored_bytes()
    assert key not in a.run("export").stdout + a.run("status", "--json").stdout + double.dump()
    a.run("forget", "--workspace", input=f"{view.workspace}\n")
    assert key.encode() not in a.stored_bytes()
