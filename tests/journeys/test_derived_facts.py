"""Facts that Honcho derived. With HONCHO_TEST_URL its deriver makes them, and needs a model that quotes."""

import os

import pytest

from tests.support.machine import SHORT_TIMINGS, Machine, eventually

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
            for peer, text in self._honcho.messages(session):
                if peer == "dana" and (session, text) not in self._read:
                    self._read.add((session, text))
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
