"""What the person has chosen in Honcho, and an account that is out of credit."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.deliveries import WRITE
from tests.support.honcho_double import Fault
from tests.support.machine import eventually, session_of

UNPAID = "out of credit"


def say(machine, text, **where):
    with machine.serve() as host:
        session = session_of(host.call("honcho_record_turn", user_message=text, reply="Noted", **where))
    machine.run("sync")
    return session.partition("~")[0]


def flags(honcho, session):
    return honcho.request("GET", f"/sessions/{session}/peers/dana/config")


def test_a_persons_choice_not_to_be_observed_is_left_to_apply(machine, honcho):
    honcho.request("POST", "/peers", {"id": "dana", "configuration": {"observe_me": False}})
    session = say(machine.use(honcho), "I keep bees")
    # Any value for the session would win over the peer's.
    assert flags(honcho, session)["observe_me"] is None
    assert honcho.request("POST", "/peers", {"id": "dana"})["configuration"] == {"observe_me": False}


@pytest.mark.parametrize(("in_honcho", "afterwards"), [(True, None), (False, False)])
def test_only_our_own_earlier_override_is_taken_back(machine, honcho, in_honcho, afterwards):
    session = say(machine.use(honcho), "I keep bees", conversation_id="main")
    honcho.request("PUT", f"/sessions/{session}/peers/dana/config", {"observe_me": in_honcho})
    with closing(sqlite3.connect(machine.home / ".honcho/mcp/journal.db")) as db, db:
        db.execute("UPDATE sessions SET joined = json_set(joined, '$.dana.observe_me', json('true'))")
    assert say(machine, "And hens", conversation_id="main") == session
    assert flags(honcho, session)["observe_me"] is afterwards
    assert "dana" in [peer["id"] for peer in honcho.request("GET", f"/sessions/{session}/peers")["items"]]
    assert len(honcho.messages(session)) == 4


@pytest.mark.parametrize("route", ["", WRITE], ids=["everything", "writes"])
def test_a_402_is_explained_and_loses_nothing(machine, double, view, route):
    say(machine, "Hello")
    double.inject(Fault.status(402), route, times=None)
    with machine.serve() as host:
        session = session_of(host.call("honcho_record_turn", user_message="I keep bees", reply="Noted"))
        eventually(lambda: UNPAID in host.call("honcho_status"))
        assert UNPAID in host.call("honcho_turn", message="What do I keep?", conversation_id="next")
    for command in (["sync", "--timeout", "1"], ["doctor"], ["status"]):
        said = machine.run(*command, code=None).stdout
        assert UNPAID in said and "billing" in said, said
    assert machine.json("status")["set_aside"] == 0

    double.clear_faults()
    machine.run("sync")
    assert [text for _, text in view.messages(session)] == ["Hello", "Noted", "I keep bees", "Noted"]
    with machine.serve() as host:
        assert UNPAID not in host.call("honcho_turn", message="And now?", conversation_id="last")
