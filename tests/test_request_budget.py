"""A server asks little of Honcho for a turn, and nothing when it is idle."""

import time

import pytest

from tests.support.deliveries import SESSION, record
from tests.support.machine import eventually, ids_in, session_of


def wait_for_silence(double, seconds):
    def is_silent():
        before = len(double.requests)
        time.sleep(seconds)
        return len(double.requests) == before

    eventually(is_silent, 30)


def test_facts_that_are_sent_together_are_each_stored_once(machine, honcho):
    facts = ["Keeps bees", "Rows on Sundays", "*", "Lives in Porto"]
    honcho.add_fact("Rows on Sundays")
    with machine.use(honcho).serve(name="miso") as host:
        host.call("honcho_turn", message="About me", facts=facts)
    machine.run("sync")
    listed = honcho.listed("/conclusions")
    assert sorted(each["content"] for each in listed) == sorted(facts)


def test_turns_with_facts_cost_at_most_four_requests_each(machine, view, double, model):
    machine.run("index")
    machine.run("sync")
    turns = 24
    with machine.serve(name="miso") as host:
        session = session_of(host.call("honcho_turn", message="Hello", facts=["Has a name"]))
        for number in range(-6, turns):
            if number == 0:
                # The first pull is over, and what the pull had saved up is spent.
                double.requests.clear()
            facts = [f"Owns boat {number}", f"Owns bike {number}"] if number % 3 == 0 else []
            host.call(
                "honcho_turn",
                session=session,
                message=f"What shall I do on day {number}?",
                last_reply=f"a{number}",
                facts=facts,
            )
            wait_for_silence(double, 0.25)
    assert sum(each.path.endswith("/conclusions") for each in double.requests) == turns // 3
    assert len(double.requests) <= 4 * turns


@pytest.mark.parametrize("forgotten", ["session", "message"])
def test_an_idle_server_stops_waiting_for_a_purge_and_looks_again_behind_calls(
    machine, view, double, forgotten
):
    purges = []
    double.defer = lambda _, purge: purges.append(purge)
    machine.timings |= {"purge_patience": 0.5, "rebuild_pause": 0.1}
    with machine.serve() as host:
        record(host, 1, 2)
        eventually(lambda: len(view.messages(SESSION)) == 4)
        wanted = SESSION if forgotten == "session" else ids_in(host.call("honcho_search", query="q2"))[0]
        host.call("honcho_forget", id=wanted, confirm=host.call("honcho_forget", id=wanted).split()[-1])
        eventually(lambda: SESSION not in view.ids("sessions"))
        wait_for_silence(double, 3)
        assert machine.json("status")["backlog"]

        purges[0]()
        eventually(lambda: host.call("honcho_get_context") and not machine.json("status")["backlog"], 60)
