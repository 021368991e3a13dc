"""The first page and the facts: what is known, where it came from, and correcting it."""

import json
from contextlib import ExitStack
from dataclasses import replace

import pytest

from honcho_mcp.memory import facts, searching
from honcho_mcp.scope.session_names import SessionHints
from tests.support.machine import Machine, eventually
from tests.support.pages import MARKUP
from tests.support.person import Person


def test_each_fact_and_pin_says_where_it_came_from(ui, tmp_path):
    ui.open("")
    assert "Nothing is remembered yet" in ui.page.inner_text("main")
    ui.take_turn("I am allergic to peanuts", core=["Allergic to peanuts"], agent="research bot")
    (project := tmp_path / "ledger").mkdir()
    ui.portal.call(facts.remember, ui.model, SessionHints(project=str(project), agent="codex"), "Uses tabs")
    ui.ask_to_pin("Be brief")
    ui.open("")
    ui.press("link", "1 change waits")
    ui.press("button", "Approve")
    ui.open("")
    ui.add("Lives in Porto")

    assert ui.texts("#core .text") == ["Allergic to peanuts", "Lives in Porto"]
    for text, origin in [
        ("peanuts", "Noted by Research bot"),
        ("Porto", "Added by you"),
        ("brief", "Suggested by an assistant, approved by you"),
        ("tabs", "Noted by Codex"),
        ("tabs", "Project ledger"),
    ]:
        assert origin in ui.row(text).inner_text()
    ui.press("link", "See the message")
    assert "I am allergic to peanuts" in ui.page.inner_text(":target")


@pytest.mark.parametrize("kind", ["fact", "pin"])
def test_adding_editing_and_deleting(ui_on_each_database, machine, kind):
    ui = ui_on_each_database
    ui.open("")
    ui.add("first line\nquince line, DB_PASSWORD=plum-42", kind)
    ui.add("Comes second", kind)
    assert ui.texts() == ["first line\nquince line, DB_PASSWORD=[redacted]", "Comes second"]
    assert "quince line" in ui.recall()

    for new in ("medlar line", "Medlar line"):
        ui.edit("line", new)
        assert ui.texts() == [new, "Comes second"]
    assert "Edited by you" in ui.row("Medlar").inner_text()
    assert "Medlar line" in ui.recall()
    assert b"quince" not in machine.stored_bytes()

    ui.edit("Medlar", button="Delete")
    assert (ui.texts(), ui.texts("[role=status]")) == (["Comes second"], [f"That {kind} is deleted."])
    assert "Medlar" not in ui.recall()


def test_a_large_journal_is_cleaned_after_the_page_has_answered(ui, machine, monkeypatch):
    monkeypatch.setattr("honcho_mcp.journal.backends._BYTES_SCRUBBED_A_SECOND", 1)
    runtime = ui.model.runtime
    runtime.is_server, runtime.timings = True, replace(runtime.timings, scrub_pause=0.1)
    ui.open("")
    ui.add("Grows quinces")
    ui.edit("quinces", button="Delete")
    assert "last traces leave" in ui.texts("[role=status]")[0]
    eventually(lambda: b"quince" not in machine.stored_bytes())


def test_a_fact_is_marked_core_only_while_there_is_room(ui):
    ui.take_turn("Things", plain=["Keeps bees", "Has a long story " * 400])
    ui.open("")
    ui.edit("bees", core=True)
    ui.edit("story", core=True)
    assert "kept as an ordinary fact" in ui.texts("[role=status]")[0]
    assert ui.texts("#core .text") == ["Keeps bees"]
    ui.edit("bees", core=False)
    assert (ui.texts("#core .text"), len(ui.texts("#recent .text"))) == ([], 2)


def test_an_error_is_in_sight_on_a_phone_and_what_was_typed_stays(ui):
    ui.take_turn("Hives", core=[f"Hive {number} is full" for number in range(12)])
    ui.page.set_viewport_size({"width": 320, "height": 568})
    too_long = MARKUP * 100
    ui.open("")
    for fail in (lambda: ui.add(too_long, "pin"), lambda: ui.edit("Hive 9", too_long)):
        fail()
        assert "over the limit" in ui.texts("[role=alert]")[0]
        assert ui.page.input_value(":focus") == too_long
        assert ui.is_in_sight("[role=alert]")
    ui.open("")
    ui.add("Be polite\u202e", "pin")
    assert "cannot see" in ui.texts("[role=alert]")[0]
    assert ui.page.input_value(":focus") == "Be polite<U+202E>"


def test_an_edit_of_what_has_gone_meanwhile_loses_no_words(ui):
    ui.take_turn("Bees", core=["Keeps bees"])
    ui.open("")
    ui.portal.call(facts.remember, ui.model, SessionHints(), "Kept bees once", "Keeps bees")
    ui.edit("Keeps bees", "Keeps wasps")
    assert "changed or deleted meanwhile" in ui.texts("[role=alert]")[0]
    assert (ui.texts(), ui.page.input_value(":focus")) == (["Kept bees once"], "Keeps wasps")


def test_an_edit_keeps_whom_a_fact_is_about_and_who_may_read_it(ui, machine):
    machine.configure(observationMode="directional")
    club = SessionHints(group="Club", agent="miso")
    ui.portal.call(facts.remember, ui.model, club, "Plays the oboe", None, "Sam")
    ui.open("facts")
    ui.edit("oboe", "Plays the flute")
    assert "About Sam" in ui.row("flute").inner_text()
    ui.add("Keeps bees")

    def known_in(where):
        return [fact.content for fact in ui.portal.call(searching.list_facts, ui.model, where).hits]

    assert known_in(club) == ["Plays the flute"]
    assert known_in(SessionHints(agent="another", direct=True)) == ["Keeps bees"]


def test_paging_keeps_the_place(ui):
    for start in (0, 20, 40):
        ui.take_turn(
            f"From {start}", plain=[f"Hive {number:02} is full" for number in range(start, start + 20)]
        )
    ui.open("facts")
    ui.press("link", "Older")
    ui.edit("Hive 12", button="Delete")
    assert "Hive 11" in ui.page.inner_text(":target")
    assert ui.is_in_sight(":target") and ui.is_in_sight("[role=status]")
    ui.edit("Hive 14", "Hive 14 is empty")
    assert "page 1" in ui.texts("[role=status]")[0]
    assert "Hive 13" in ui.page.inner_text(":target")
    assert "Page 2" in ui.page.inner_text(".pager")


def test_corrections_reach_honcho_and_another_machine(page, machine, honcho, tmp_path):
    laptop, desktop = machine.use(honcho), Machine(tmp_path / "desktop").use(honcho)
    desktop.run("remember", "Lives in Lyon", "--core")
    desktop.run("pin", "add", "Be brief")
    desktop.run("sync")
    honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dan", "Has a cat", "Likes tea"]})
    laptop.run("sync")
    with ExitStack() as stack:
        person = Person(page, stack)
        person.runs_ui(laptop)

        def edit(old, new, button="Save"):
            eventually(lambda: old in person.reads(""))
            person.row(old).get_by_text("Edit", exact=True).click()
            person.row(old).get_by_role("textbox").fill(new)
            person.press(button, within=person.row(old))

        assert "on another machine" in person.row("Lyon").inner_text()
        assert "From another machine" in person.reads("approvals")
        person.press("Approve")
        edit("Name: Dan", "Name: Dana")
        edit("Has a cat", "", "Delete")
        edit("Lives in Lyon", "Lives in Porto")
        edit("Be brief", "Be terse")
        eventually(lambda: "Likes tea" in person.reads(""))
        assert page.locator("#card .text").all_text_contents() == ["Name: Dana", "Likes tea"]
        eventually(lambda: not laptop.json("status")["backlog"])
    assert honcho.facts() == ["Lives in Porto"]
    assert honcho.request("GET", "/peers/dana/card")["peer_card"] == ["Name: Dana", "Likes tea"]
    desktop.run("sync")
    desktop.run("approve", "--yes")
    kept = [json.loads(line) for line in desktop.run("export").stdout.splitlines()]
    assert {(it["content"], it.get("core")) for it in kept if it.get("content")} == {
        ("Lives in Porto", True),
        ("Be terse", None),
    }


def test_after_back_no_row_holds_what_was_typed_into_another(ui):
    ui.take_turn("Animals", plain=["Keeps bees", "Keeps ducks"])
    ui.open("facts")
    ui.edit("bees", "Keeps wasps")
    ui.page.go_back()
    typed = ui.page.locator(".editor textarea").evaluate_all("all => all.map(each => each.value)")
    assert typed == ui.texts() == ["Keeps wasps", "Keeps ducks"]


def test_an_edit_holds_in_every_group_that_knew_the_fact(ui):
    groups = [SessionHints(group=name, agent="miso") for name in ("Club", "Choir", "Crew")]
    for where in groups[:2]:
        ui.portal.call(facts.remember, ui.model, where, "Plays the oboe", None, "owner")
    ui.open("facts")
    ui.add("Plays the flute")
    ui.edit("oboe", "Plays the flute")
    known = [ui.portal.call(searching.list_facts, ui.model, where).hits for where in groups]
    assert [[fact.content for fact in each] for each in known] == [["Plays the flute"]] * 2 + [[]]
    assert ui.texts() == ["Plays the flute"]


def test_rewording_a_fact_to_match_a_core_one_leaves_that_core(ui):
    ui.take_turn("Food", core=["Allergic to peanuts"], plain=["Allergic to nuts"])
    ui.open("")
    ui.edit("to nuts", "Allergic to peanuts")
    assert ui.texts("#core .text") == ui.texts() == ["Allergic to peanuts"]


def test_marking_a_fact_core_does_not_reword_it(ui):
    ui.take_turn("Things", plain=["Keeps bees\r\nand ducks"], agent="codex")
    ui.open("")
    ui.edit("bees", core=True)
    assert "Noted by Codex" in ui.row("bees").inner_text()


def test_honcho_is_not_named_as_the_author_of_what_another_app_may_have_saved(ui, sign_in):
    honcho = sign_in()
    honcho.add_messages("elsewhere", ("dana", "hello"))
    fact = {"content": "Plays the oboe", "observer_id": "dana", "observed_id": "dana"}
    honcho.request("POST", "/conclusions", {"conclusions": [fact | {"session_id": "elsewhere"}]})
    ui.open("")
    eventually(lambda: "oboe" in ui.reloaded(), 30)
    assert "another app" in ui.row("oboe").inner_text()
