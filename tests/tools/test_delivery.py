"""From the journal to Honcho, whatever goes wrong on the way."""

import threading
from datetime import UTC, datetime

import pytest

from tests.support.deliveries import SESSION, WRITE, record, texts, writes
from tests.support.honcho_double import Fault
from tests.support.machine import eventually


@pytest.mark.parametrize(
    "fault",
    [
        Fault.lost_reply(),
        Fault.lost_reply(502),
        Fault.late_commit(0.5),
        *map(Fault.status, (401, 429, 500, 503)),
    ],
    ids=lambda fault: f"{fault.kind}-{fault.code}",
)
def test_a_failed_write_arrives_once_and_in_order(machine, double, view, fault):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "1.5"
    double.inject(fault, WRITE)
    with machine.serve() as host:
        expected = record(host, 1)
        eventually(lambda: writes(double))
        expected += record(host, 2)
        eventually(lambda: "backlog: 0" in host.call("honcho_status"))
    assert texts(view) == expected


def test_a_commit_after_our_timeout_is_not_doubled(machine, double, view):
    double.inject(Fault.delay(2.5), WRITE)
    with machine.serve(env={"HONCHO_MCP_SEND_SECONDS": "1.5", "HONCHO_MCP_SETTLE_SECONDS": "3"}) as host:
        expected = record(host, 1, 2)
        eventually(lambda: "backlog: 0" in host.call("honcho_status"))
    assert texts(view) == expected


def test_a_copy_that_lands_after_the_settling_time_is_hidden(machine, double, view):
    double.inject(Fault.late_commit(2.5), WRITE)
    with machine.serve() as host:
        record(host, 1)
        eventually(lambda: len(texts(view)) == 4)
    with machine.serve(env={"HONCHO_CONFIG_DIR": str(machine.home / "other")}) as host:
        assert host.call("honcho_search", query="q1").count(": q1") == 1


def test_recording_waits_for_no_request_and_a_warm_turn_is_one(machine, double, view):
    double.inject(Fault.hang(), times=None)
    with machine.serve() as host:
        expected = record(host, 1, 2)
        assert [request.status for request in double.requests if request.status] == []
        double.clear_faults()
        eventually(lambda: machine.json("status")["backlog"] == 0)
        double.requests.clear()
        expected += record(host, 3)
        eventually(lambda: double.requests)
    assert double.requests == writes(double)
    assert len(double.requests) == 1
    assert texts(view) == expected


@pytest.mark.stress
def test_a_backlog_survives_an_outage_and_a_kill_while_draining(machine, double, view):
    machine.timings["lease"] = 1.5
    double.stop()
    began = datetime.now(UTC)
    with machine.serve() as host:
        expected = record(host, *range(400))
        status = host.call("honcho_status")
        assert "800 waiting" in status
        assert "unreachable" in status
        assert machine.run("sync", "--timeout", "0.2", code=1)
        recorded = datetime.now(UTC)

        gate = threading.Event()
        double.inject(
            Fault.hold(gate), WRITE, when=lambda request: request.body["messages"][0]["content"] == "q100"
        )
        double.start()
        eventually(lambda: len(writes(double)) == 3, 40)
        host.kill()
        gate.set()
    assert "Nothing waits" in machine.run("sync").stdout
    assert texts(view) == expected
    assert {len(request.body["messages"]) for request in writes(double)} == {100}
    last = view.listed(f"/sessions/{SESSION}/messages")[-1]
    assert began < datetime.fromisoformat(last["created_at"]) < recorded


def test_a_long_message_is_split_for_honcho_and_whole_here(machine, honcho):
    long = " ".join(f"word{number}" for number in range(7_000))
    assert len(long) > 60_000
    with machine.use(honcho).serve() as host:
        expected = record(host, *range(65))
        host.call("honcho_record_turn", agent="miso", conversation_id="c", reply=long)
    machine.run("sync")
    stored = texts(honcho)
    assert (stored[:130], "".join(stored[130:])) == (expected, long)
    assert [hit["content"] for hit in machine.json("search", "word6999")].count(long) == 1


@pytest.mark.parametrize("code", [422, 500])
def test_a_rejected_message_is_set_aside_and_can_be_retried(machine, double, view, code):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "0"
    double.inject(Fault.status(code), WRITE, times=None, when=lambda request: "'a1'" in str(request.body))
    with machine.serve() as host:
        record(host, 1, 2)
        eventually(lambda: "set aside: 1" in host.call("honcho_status"), 60)
    state = machine.json("sync")
    assert state["rejected"][0]["session"] == SESSION
    assert texts(view) == ["q1", "q2", "a2"]
    double.clear_faults()
    assert machine.json("sync", "--retry")["set_aside"] == 0
    assert texts(view) == ["q1", "q2", "a2", "a1"]


def test_an_outage_of_500s_sets_nothing_aside(machine, double, view):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "0"
    double.inject(Fault.status(500), WRITE, times=8)
    with machine.serve() as host:
        expected = record(host, 1, 2)
        eventually(lambda: "backlog: 0" in host.call("honcho_status"), 90)
    assert texts(view) == expected


def test_a_fact_whose_reply_is_lost_is_saved_once(machine, double, view):
    double.inject(Fault.lost_reply(), "POST .*/conclusions$")
    machine.run("remember", "Keeps bees")
    machine.run("sync")
    assert view.facts() == ["Keeps bees"]
