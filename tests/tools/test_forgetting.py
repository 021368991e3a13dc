"""What is forgotten leaves every place that we hold, and does not come back."""

import re
import threading

import pytest

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.honcho_double import Fault
from tests.support.machine import eventually, ids_in, session_of

SESSION = "miso-conv-c"
HERE = {"agent": "miso", "conversation_id": "c"}
SECRET = {"user_message": "I have zebrafever", "reply": "Zebrafever passes.", **HERE}
WRITE = "POST .*/messages$"


def forget(host, identifier):
    token = re.search(r"confirm: (\S+)", host.call("honcho_forget", id=identifier))[1]
    return host.call("honcho_forget", id=identifier, confirm=token)


def record(host, **turn):
    return re.search(r"m_\w+", host.call("honcho_record_turn", **turn))[0]


def assert_gone(machine, host):
    texts = [host.call("honcho_get_context", **HERE), host.call("honcho_get_representation")]
    texts += [
        host.call(f"honcho_{tool}", query="fever have passes") for tool in ("get_context", "search", "chat")
    ]
    texts += [host.call("honcho_list_conclusions"), machine.run("recall").stdout]
    assert "zebraf" not in "".join(texts).lower()
    assert b"zebraf" not in machine.stored_bytes().lower()


def test_a_message_goes_with_its_reply_and_only_after_its_preview(machine):
    with machine.serve() as host:
        message = record(host, message_id="1", **SECRET)
        other = record(host, user_message="I keep bees", **HERE)
        host.call("honcho_get_context", query="zebrafever")
        preview = host.call("honcho_forget", id=message)
        assert len(ids_in(preview)) == 2
        for wrong in ("yes", host.call("honcho_forget", id=other).split()[-1]):
            assert "Nothing was forgotten" in host.error("honcho_forget", id=message, confirm=wrong)

        assert "Do not record this turn" in forget(host, message)
        assert "already recorded" in host.call("honcho_record_turn", message_id="1", **SECRET)
        assert_gone(machine, host)
        assert "already" in host.error("honcho_forget", id=message)
        assert ids_in(host.call("honcho_search", query="bees")) == [other]


@pytest.mark.stress
def test_a_large_journal_is_scrubbed_behind_the_answer(machine):
    with machine.serve() as host:
        for number in range(16):
            record(host, user_message=f"filler{number} " * 100_000)
        assert "shortly" in forget(host, record(host, **SECRET))
        assert "zebraf" not in host.call("honcho_search", query="fever have passes")
        eventually(lambda: b"zebraf" not in machine.stored_bytes().lower(), 60)


def test_a_delivered_message_is_hidden_at_once_with_its_summary(machine, double, view):
    with machine.serve() as host:
        message = record(host, **SECRET)
        machine.run("sync")
        double.set_summary(view.workspace, SESSION, "Dana has zebrafever.")
        assert "Dana has" in host.call("honcho_get_context", query="x", **HERE)
        assert "leaves Honcho" in forget(host, message)
        assert_gone(machine, host)


def test_another_tools_message_is_hidden_too(machine, honcho):
    honcho.add_messages(
        SESSION, ("dana", "I have zebrafever"), ("bot", "Zebrafever passes."), ("dana", "Good")
    )
    with machine.use(honcho).serve() as host:
        message = re.search(r"\[(\S+)\] .*I have", host.call("honcho_search", query="zebrafever"))[1]
        assert "Forgot 2 messages" in forget(host, message)
        found = host.call("honcho_search", query="zebrafever") + host.call("honcho_get_context", **HERE)
    assert "Good" in found
    assert "zebrafever" not in found.lower()


def test_a_message_that_waits_is_never_sent(machine, double, view):
    double.stop()
    with machine.serve() as host:
        message = record(host, **SECRET)
        record(host, user_message="I keep bees", **HERE)
        assert "No copy remains" in forget(host, message)
    double.start()
    machine.run("sync")
    assert view.messages(SESSION) == [("dana", "I keep bees")]


def test_a_session_is_gone_at_once_and_the_conversation_goes_on(machine, honcho):
    with machine.use(honcho).serve() as host:
        record(host, **SECRET)
        host.call("honcho_remember", content="Caught zebrafever", session=SESSION)
        machine.run("sync")
        honcho.add_fact("Derived: zebrafever", session=SESSION)
        assert "Derived" in host.call("honcho_get_context", **HERE)
        assert "2 messages and 2 facts" in host.call("honcho_forget", id=SESSION)
        assert "peer card" in forget(host, SESSION)
        assert_gone(machine, host)
        assert (
            session_of(host.call("honcho_record_turn", user_message="Anew", session=SESSION))
            == f"{SESSION}-r2"
        )
    machine.run("sync")
    assert honcho.messages(SESSION) == []
    assert "zebraf" not in "".join(honcho.facts()).lower()
    assert honcho.messages(f"{SESSION}-r2") == [("dana", "Anew")]


def test_forgetting_while_honcho_is_down_holds_through_a_slow_purge(machine, double, view):
    machine.timings["forget_wait"] = 0.3
    double.purge_seconds = 600
    with machine.serve() as host:
        record(host, **SECRET)
        machine.run("sync")
        view.add_fact("Derived: zebrafever", session=SESSION)
        host.call("honcho_get_context", **HERE)
        double.stop()
        assert "stays hidden" in forget(host, SESSION)
        assert_gone(machine, host)
    double.start()
    with machine.serve() as host:
        eventually(lambda: any(request.method == "DELETE" for request in double.requests))
        assert view.messages(SESSION)
        assert_gone(machine, host)


def test_a_send_in_flight_does_not_bring_a_session_or_fact_back(machine, double, view):
    machine.timings["forget_wait"] = 0.3
    gate = threading.Event()
    double.inject(Fault.hold(gate), f"{WRITE}|POST .*/conclusions$", 2, lambda it: CHANGE_LOG not in it.path)
    with machine.serve() as host:
        record(host, **SECRET)
        fact = re.search(r"f_\w+", host.call("honcho_remember", content="Caught zebrafever"))[0]
        eventually(
            lambda: (
                sum("zebrafever" in str(each.body) and each.status is None for each in double.requests) == 2
            )
        )
        forget(host, SESSION)
        assert "queued" in host.call("honcho_delete_conclusion", id=fact)
        gate.set()
        machine.run("sync")
    assert "zebraf" not in double.dump().lower()


def test_a_commit_that_lands_after_the_deletion_is_deleted_too(machine, double, view):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "3"
    double.inject(Fault.late_commit(2), WRITE)
    with machine.serve() as host:
        record(host, **SECRET)
        eventually(lambda: any(request.path.endswith("/messages") for request in double.requests))
        forget(host, SESSION)
    machine.run("sync")
    assert "zebraf" not in double.dump().lower()


def test_the_command_asks_first_and_takes_each_kind(either_mode):
    with either_mode.serve() as host:
        message = record(host, **SECRET)
        record(host, user_message="Zebrafever again", conversation_id="d")
    fact = either_mode.json("remember", "Caught zebrafever")["id"]
    assert "I have zebrafever" in either_mode.run("forget", message, input="n\n", code=1).stderr
    assert either_mode.json("status")["messages"] == 3

    either_mode.run("forget", message, input="y\n")
    either_mode.run("forget", "test-host-conv-d", "--yes")
    either_mode.run("forget", fact, "--yes")
    assert either_mode.json("search", "zebrafever") == []
    assert b"zebraf" not in either_mode.stored_bytes().lower()
    assert "Nothing was forgotten" in either_mode.run("forget", "nope", "--yes", code=1).stderr
    either_mode.run("forget", code=2)


def test_a_workspace_goes_only_once_its_name_is_typed(machine, double, view):
    with machine.serve() as host:
        record(host, **SECRET)
        host.call("honcho_remember", content="Caught zebrafever")
        machine.run("sync")
        machine.run("forget", "--workspace", "--yes", input="y\n", code=1)
        assert view.messages(SESSION)

        machine.run("forget", "--workspace", input=f"{view.workspace}\n")
        assert_gone(machine, host)
        record(host, user_message="Anew", **HERE)
    machine.run("sync")
    assert "zebraf" not in double.dump().lower()
    assert view.messages(SESSION) == [("dana", "Anew")]
