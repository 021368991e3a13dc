"""The `api` toolset's messages and deletions go through the journal, whether or not the user is named."""

import pytest

from tests.support.api import SELF, SERVE, add, data, forget, texts
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.machine import eventually, ids_in, session_of

NAMED = {"HONCHO_PEER_NAME": "dana"}


def words(honcho, session):
    return [text for _, text in honcho.messages(session)]


def test_lost_replies_and_refusals_end_with_each_message_once_and_in_order(machine, double):
    honcho = HonchoView(double.url)
    faults = (Fault.lost_reply(), Fault.lost_reply(502), Fault.status(502), Fault.status(503))
    with machine.use(honcho, user=None).serve(*SERVE) as host:
        for number, fault in enumerate(faults):
            double.inject(fault, "POST .*/messages$")
            add(host, "s1", f"ask {number}", f"answer {number}")
    machine.run("sync")
    assert words(honcho, "s1") == [f"{kind} {number}" for number in range(4) for kind in ("ask", "answer")]
    assert sum(request.path.endswith("/messages") for request in double.requests) == 6


@pytest.mark.parametrize("is_named_meanwhile", [False, True])
def test_an_outage_on_the_first_run_queues_and_turns_still_wait_for_the_user(
    machine, double, is_named_meanwhile
):
    machine.timings["forget_wait"] = 0.3
    honcho = HonchoView(double.url)
    double.stop()
    with machine.use(honcho, user=None).serve(*SERVE) as host:
        turns = session_of(host.call("honcho_record_turn", user_message="whose am I?"))
        assert "queued" in add(host, "s1", "first", "second")
        assert "queued" in add(host, "s2", "the gate opens with walnut")
        assert "deleted successfully" in host.call("delete_session", session_id="s2")
    double.start()
    with machine.serve(*SERVE, env=NAMED if is_named_meanwhile else {}) as host:
        add(host, "s1", "third")
        eventually(lambda: words(honcho, "s1") == ["first", "second", "third"])
        if not is_named_meanwhile:
            assert honcho.ids("sessions") == ["s1"]
    machine.run("sync", env=NAMED)
    assert honcho.messages(turns) == [("dana", "whose am I?")]
    assert "walnut" not in repr(double.requests)


@pytest.mark.parametrize("user", ["dana", None])
def test_an_outage_queues_for_a_workspace_that_was_seen_before(machine, double, user):
    other = HonchoView(double.url)
    other.add_messages("s1", ("dana", "first"))
    with machine.use(HonchoView(double.url), user).serve(*SERVE) as host:
        host.call("list_peers", workspace_id=other.workspace)
        double.stop()
        assert "queued" in add(host, "s1", "second", workspace_id=other.workspace)
        message = [{"peer_id": "dana", "content": "lost"}]
        unseen = {"session_id": "s1", "messages": message, "workspace_id": "unseen"}
        assert "unreachable" in host.error("add_messages_to_session", **unseen)
    double.start()
    machine.run("sync")
    assert words(other, "s1") == ["first", "second"]


def test_deletions_outlast_failures_and_hold_once_the_user_is_named(machine, double):
    machine.timings |= {"api_fact_wait": 0.3, "forget_wait": 0.3}
    honcho = HonchoView(double.url)
    fact = honcho.add_fact("Lives in Porto")
    honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Lives in Porto", "Keeps bees"]})
    with machine.use(honcho, user=None).serve(*SERVE) as host:
        add(host, "s1", "the gate opens with walnut")
        add(host, "s2", "I keep bees", "the shed opens with almond")
        double.inject(Fault.status(500), "DELETE", times=None)
        host.call("delete_session", session_id="s1")
        assert "queued" in host.call("delete_conclusion", **SELF, conclusion_id=fact)

    with machine.serve(*SERVE, env=NAMED) as host:
        recalled = host.call("honcho_get_context", query="walnut Porto bees")
        assert "bees" in recalled
        assert "walnut" not in recalled and "Porto" not in recalled
        forget(host, ids_in(host.call("honcho_search", query="almond"))[0])
        assert b"almond" not in machine.stored_bytes()

    # A host that still has no name for the user respects what the other one forgot.
    with machine.serve(*SERVE) as host:
        assert texts(data(host, "search", query="walnut almond bees")["messages"]) == ["I keep bees"]
        assert data(host, "get_peer_card", peer_id="dana") == ["Keeps bees"]
        double.clear_faults()
        eventually(lambda: (honcho.ids("sessions"), honcho.facts()) == (["s2"], []))


def test_honcho_forget_reaches_honcho_without_a_named_user(machine, double):
    honcho = HonchoView(double.url)
    with machine.use(honcho, user=None).serve(*SERVE) as host:
        add(host, "s1", "I keep bees", "the gate opens with walnut")
        hit = ids_in(host.call("honcho_search", query="walnut"))[0]
        preview = host.call("honcho_forget", id=hit)
        assert "out of Honcho is queued" in host.call(
            "honcho_forget", id=hit, confirm=preview[preview.index("ok-") :][:13]
        )
        assert texts(data(host, "get_session_messages", session_id="s1")["messages"]) == ["I keep bees"]
        forget(host, "s1")
        eventually(lambda: honcho.ids("sessions") == [])


def test_a_session_is_not_cloned_without_its_queued_messages(machine, double):
    machine.timings |= {"api_message_wait": 0.3, "exit_wait": 0.2}
    honcho = HonchoView(double.url)
    honcho.add_messages("s1", ("dana", "first"))
    double.inject(Fault.status(503), "POST .*/messages$", times=None)
    with machine.use(honcho).serve(*SERVE) as host:
        assert "queued" in add(host, "s1", "second")
        assert "still queued" in host.error("clone_session", session_id="s1")
    assert honcho.ids("sessions") == ["s1"]


def test_a_refused_key_is_named_as_the_reason_for_waiting(machine, double):
    double.auth = True
    with machine.use(HonchoView(double.url, "wrong"), user=None).serve(*SERVE) as host:
        said = add(host, "s1", "hello")
    assert "queued" in said
    assert "Not signed in" in said


def test_a_slow_lookup_does_not_fail_a_call_for_a_known_workspace(machine, double):
    honcho = HonchoView(double.url)
    honcho.add_messages("s1", ("dana", "hello"))
    with machine.use(honcho, user=None).serve(*SERVE) as host:
        host.call("list_sessions")
    double.inject(Fault.hang(), "/peers/list", times=None)
    with machine.serve(*SERVE, env={"HONCHO_MCP_RECALL_SECONDS": "0.5"}) as host:
        assert data(host, "list_sessions")["total"] == 1


def test_signed_out_turns_go_to_the_default_workspace_and_not_to_one_that_a_tool_named(machine, double):
    double.auth = True
    key = double.key()
    usual, other = HonchoView(double.url, key, "cursor"), HonchoView(double.url, key)
    for each in (usual, other):
        each.add_messages("a", ("dana", "hello"))
    machine.use(usual).env.pop("HONCHO_WORKSPACE")
    with machine.serve(*SERVE) as host:
        host.call("list_peers", workspace_id=other.workspace)
    with machine.serve(env={"HONCHO_API_KEY": None, "HONCHO_BASE_URL": None}) as host:
        session = session_of(host.call("honcho_record_turn", user_message="hi"))
    machine.run("sync", "--timeout", "20")
    assert (usual.messages(session), other.ids("sessions")) == ([("dana", "hi")], ["a"])
