"""Facts that Honcho derived. With HONCHO_TEST_URL its deriver makes them, and needs a model that quotes."""

import os

import pytest

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.machine import SHORT_TIMINGS, Machine, eventually
from tests.support.several_machines.actors import exported

SAID = ("Lately I keep bees", "Lately I keep axolotls", "Lately I live in Lyon")


class Deriver:
    """Waits for a real Honcho's, or plays it for the double: one fact for each of the user's messages."""

    def __init__(self, honcho, double):
        self._honcho, self._double = honcho, double
        self._read = set()

    def fact_about(self, word):
        return eventually(
            lambda: self._run() or next((it for it in self._honcho.facts() if word in it), ""), 90
        )

    def _run(self):
        for session in self._honcho.ids("sessions") if self._double else ():
            for number, (peer, text) in enumerate(self._honcho.messages(session)):
                if peer == "dana" and (session, number) not in self._read:
                    self._read.add((session, number))
                    self._double.derive(self._honcho.workspace, session, f"dana said: {text}")


@pytest.fixture
def deriver(request, honcho):
    return Deriver(honcho, None if "HONCHO_TEST_URL" in os.environ else request.getfixturevalue("double"))


@pytest.fixture
def host(machine, honcho, stack):
    started = stack.enter_context(machine.use(honcho).serve())
    for text in SAID:
        started.call("honcho_record_turn", agent="miso", conversation_id="c", user_message=text, reply="Oh")
    eventually(lambda: not machine.json("status")["backlog"])
    return started


@pytest.fixture
def derived(host, deriver):
    """By the last word of what was said."""
    return {word: deriver.fact_about(word) for word in ("bees", "axolotls", "Lyon")}


@pytest.fixture
def desktop(honcho, tmp_path):
    return Machine(tmp_path / "desktop", SHORT_TIMINGS).use(honcho)


def facts_after_a_pull(machine):
    machine.run("sync")
    with machine.serve() as host:
        return host.call("honcho_list_conclusions")


def test_they_reach_a_chat_and_the_page_where_they_are_corrected_and_deleted(
    machine, honcho, host, derived, desktop, person
):
    desktop.run("remember", "Plays the cello")
    desktop.run("sync")
    context = host.call("honcho_turn", message="What do I keep?", conversation_id="next")
    assert derived["bees"] in context.partition("<recalled-memory")[2]

    machine.run("sync")
    person.runs_ui(machine)
    person.reads("facts")
    assert "derived" in person.row(derived["bees"]).inner_text().lower()
    assert "derived" not in person.row("Plays the cello").inner_text().lower()
    person.deletes_fact(derived["axolotls"])
    person.corrects_fact(derived["Lyon"], "Lives in Porto")
    assert "derived" not in person.row("Lives in Porto").inner_text().lower()

    for facts in (
        facts_after_a_pull(machine),
        facts_after_a_pull(desktop),
        str(honcho.facts()),
        person.reads("facts"),
    ):
        assert derived["bees"] in facts and "Lives in Porto" in facts
        assert "axolotls" not in facts and "Lyon" not in facts
    context = host.call("honcho_turn", message="Where do I live?", conversation_id="third")
    assert "Lives in Porto" in context and derived["Lyon"] not in context


def test_they_go_with_their_message_and_the_rest_are_derived_anew(
    machine, honcho, host, derived, deriver, desktop, person
):
    assert derived["axolotls"] in facts_after_a_pull(desktop)
    machine.run("sync")
    person.runs_ui(machine)
    assert derived["axolotls"] in person.reads("facts")
    person.forgets_message("Lately I keep axolotls")
    machine.run("sync")
    deriver.fact_about("bees")

    for facts in (
        facts_after_a_pull(machine),
        facts_after_a_pull(desktop),
        str(honcho.facts()),
        person.reads("facts"),
    ):
        assert facts.count(derived["bees"]) == 1 and "axolotls" not in facts
    assert "axolotls" not in host.call("honcho_turn", message="What do I keep?", conversation_id="next")
    assert b"axolotls" not in machine.stored_bytes() + desktop.stored_bytes()


def ids_by_text(machine):
    return {it["content"]: it["id"] for it in exported(machine)}


def forget(machine, *texts):
    return machine.run("forget", "--yes", ",".join(map(ids_by_text(machine).get, texts))).stdout


def say(machine, text):
    with machine.serve() as host:
        host.call("honcho_record_turn", agent="miso", conversation_id="c", user_message=text, reply="Oh")
    machine.run("sync")


@pytest.mark.parametrize("is_together", [False, True])
def test_a_deleted_one_stays_gone_through_a_rebuild_until_it_is_said_again(
    machine, honcho, host, derived, deriver, desktop, tmp_path, is_together
):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "0.1"
    machine.run("sync")
    if is_together:
        forget(machine, derived["bees"], SAID[1])
    else:
        forget(machine, derived["bees"])
        say(machine, "Lately I keep busy")
        forget(machine, SAID[1])
    machine.run("sync")
    deriver.fact_about("Lyon")
    # It has never held the text, so only the log can tell it.
    desktop.run("sync")

    machine.run("sync")
    assert "bees" not in str(honcho.facts())
    for each in (machine, desktop, Machine(tmp_path / "new", SHORT_TIMINGS).use(honcho)):
        each.run("sync")
        assert ids_by_text(each).keys() & derived.values() == {derived["Lyon"]}
    assert "bees" not in str(honcho.listed(f"/sessions/{CHANGE_LOG}/messages"))

    say(machine, SAID[0])
    assert deriver.fact_about("bees") == derived["bees"]
    for each in (machine, desktop):
        assert derived["bees"] in facts_after_a_pull(each)


def test_they_are_withheld_while_a_rebuild_is_declined(machine, honcho, host, derived, deriver, desktop):
    [session] = set(honcho.ids("sessions")) - {CHANGE_LOG}
    honcho.add_messages(session, ("plugin", "Noted"))
    honcho.add_fact("Rows on Sundays", session=session)
    assert all(derived["axolotls"] in facts_after_a_pull(each) for each in (machine, desktop))

    assert "not recalled meanwhile" in forget(machine, SAID[1])
    assert "axolotls" not in host.call("honcho_search", query="What do I keep?")
    for each in (machine, desktop):
        facts = facts_after_a_pull(each)
        assert "Rows on Sundays" in facts and "axolotls" not in facts
        assert b"axolotls" not in each.stored_bytes()
    assert derived["axolotls"] in honcho.facts()

    machine.run("rebuild", "--yes")
    machine.run("sync")
    deriver.fact_about("bees")
    for each in (machine, desktop):
        facts = facts_after_a_pull(each)
        assert "Rows on Sundays" in facts and derived["bees"] in facts and "axolotls" not in facts
