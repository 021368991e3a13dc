"""Groups and projects that 0.1.0 stored are read from the right place. test_full_journal.py lists them."""

import pytest

from tests.support.full_journal import full_journal
from tests.support.machine import session_of

WORDS = ("Middlemarch", "Persuasion", "gasket", "piñata", "axolotl", "pangolin", "carabiner", "Ottoline")


@pytest.fixture(params=["sqlite", "postgres"])
def old(request, machine):
    database_url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with full_journal(machine, database_url) as opened:
        yield opened


@pytest.fixture
def host(old, machine):
    with machine.serve(name="miso") as connected:
        yield connected


def heard(host, **where):
    text = host.call("honcho_search", query=" ".join(WORDS), limit=100, **where)
    return {word for word in WORDS if word in text}


def test_a_group_reads_what_can_only_be_its_own(old, host):
    assert heard(host, conversation_id="t2") == {"pangolin"}
    assert heard(host, group="book club") == heard(host, session=old.sessions["Book Club"]) == {"Middlemarch"}
    assert heard(host, group="Book Club", conversation_id="b1") == {"Persuasion"}
    assert heard(host, group="Team", conversation_id="t1") == {"axolotl"}
    assert heard(host, group="Team", conversation_id="t3") == set()
    turn = {"group": "Team", "conversation_id": "t1", "agent": "miso", "reply": "Hello again"}
    assert session_of(host.call("honcho_record_turn", **turn)) == old.sessions["Team t1"]
    assert heard(host, session=old.sessions["Team t1"]) == {"axolotl"}


def test_a_session_that_fits_several_groups_waits_for_the_owner(old, machine, host):
    mixed = old.sessions["Family 🏠"]
    assert "Pass `group` too" in host.error("honcho_get_context", session=mixed)
    for name in ("Family 🏠", "Family 🎉", "Family"):
        assert heard(host, group=name) == heard(host, group=name, session=mixed) == set()
    assert "Pass `group` too" in host.error("honcho_get_context", session=mixed)
    assert "`honcho-mcp assign`" in host.call("honcho_get_context", group="Family 🏠")
    assert "`honcho-mcp assign`" in machine.run("status").stdout
    assert [each["session"] for each in machine.json("assign")] == [mixed]

    machine.run("assign", mixed, "--group", "Family 🎉")
    assert heard(host, group="Family 🎉") == {"gasket", "piñata"}
    assert heard(host, group="Family 🏠") == set()
    assert machine.json("assign") == []
    assert "no group's" in machine.run("assign", old.sessions["conversation"], "--group", "x", code=1).stderr


def test_a_group_that_now_has_an_id_is_told_of_its_sessions_without_one(old, machine, host):
    assert "`honcho-mcp assign`" in host.call(
        "honcho_get_context", group="Climbing Crew", conversation_id="c"
    )
    machine.run("assign", old.sessions["Climbing Crew"], "--group", "Climbing Crew")
    assert heard(host, conversation_id="c") == {"carabiner"}


def test_a_group_that_was_opened_by_its_slug_is_closed_until_it_is_opened_by_name(machine, host):
    assert heard(host, group="Climbing Crew") == {"carabiner"}
    machine.run("setup", "--open-group", "Climbing Crew")
    assert "Ottoline" in heard(host, group="Climbing Crew")


def test_a_project_keeps_its_session_and_a_namesake_gets_its_own(old, machine, host):
    def named(folder):
        return session_of(host.call("honcho_get_context", project=str(machine.home / folder)))

    assert [named(each) for each in ("code/garden", "code/model-r2")] == ["dana-garden", "dana-model-r2"]
    assert named("code/api") != named("work/api") == "dana-api"
    assert "Erlang" in host.call("honcho_search", query="Erlang", session=named("code/api"))
    machine.run("assign", "dana-api", "--project", machine.home / "code/api")
    assert named("work/api") != named("code/api") == "dana-api"
