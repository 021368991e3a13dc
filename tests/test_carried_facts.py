"""A fact has a new id in Honcho after each rebuild, and gets its own from the log. It stays one fact."""

import re
import time

import pytest

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.several_machines.actors import exported

TEXT, OWN_ID = "Dana has a marmoset.", "f_aaaaaaaaaaaa"


@pytest.fixture
def pulled(machine, view):
    """Honcho's id for a fact that the pull has met before its record."""
    view.add_messages("chat", ("dana", "Hello"))
    first = view.add_fact(TEXT, session="chat")
    machine.run("sync")
    return first


def carry_over(view):
    view.add_messages(copy := "chat--rebuilt-0123456789", ("dana", "Hello again"))
    return view.add_fact(TEXT, session=copy)


def publish(view, honcho_id):
    record = {"type": "fact", "user": "dana", "id": OWN_ID, "honcho_id": honcho_id, "at": time.time() - 3600}
    messages = [{"peer_id": CHANGE_LOG, "content": "", "metadata": record}]
    view.request("POST", f"/sessions/{CHANGE_LOG}/messages", {"messages": messages})


def fact_ids(machine):
    return [each["id"] for each in exported(machine) if each["kind"] == "fact"]


def test_its_copy_is_not_another_fact(machine, view, pulled):
    carry_over(view)
    machine.run("sync")
    assert fact_ids(machine) == [pulled]


def test_a_record_that_names_its_copy_is_about_it(machine, view, pulled):
    publish(view, carry_over(view))
    machine.run("sync")
    assert fact_ids(machine) == [OWN_ID]


def test_such_a_record_does_not_bring_it_back(machine, view, pulled):
    # Long enough before the copy is made that this could pass for a fact saved anew.
    machine.clock.move(-60)
    machine.run("forget", "-y", pulled)
    machine.clock.move(60)
    publish(view, carry_over(view))
    machine.run("sync")
    assert fact_ids(machine) == []


def test_a_preview_is_renewed_if_it_has_been_given_its_own_id_since(machine, view, pulled):
    with machine.serve() as host:
        answer = host.call("honcho_forget", id=pulled)
        publish(view, pulled)
        machine.run("sync")
        for _ in range(2):
            answer = host.call("honcho_forget", id=pulled, confirm=re.search(r"confirm: (\S+)", answer)[1])
    assert fact_ids(machine) == []


def test_no_saved_recall_quotes_it_once_honcho_has_dropped_it(machine, view, pulled):
    with machine.serve() as host:
        assert TEXT in host.call("honcho_get_context", query="marmoset")
    assert TEXT in machine.run("recall").stdout
    view.request("DELETE", f"/conclusions/{pulled}")
    machine.run("sync")
    assert b"marmoset" not in machine.stored_bytes()
