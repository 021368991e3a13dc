"""Searching and forgetting on the pages, and seeing what is left."""

import json
import re
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest

from honcho_mcp.memory import facts
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.sender import flush
from tests.support.chats import Chat
from tests.support.full_journal import full_journal
from tests.support.machine import eventually
from tests.support.pages import HookChat
from tests.support.person import Person

HITS = ".picking > .ticks .text"
IDS_AND_CODES = re.compile(r"honcho_|\b[mfp]_[a-z2-7]{12}|-(chat|conv)-|~|HTTP|\bsession|\bpeer")


@pytest.fixture
def in_honcho(honcho, monkeypatch):
    """The double, or the real Honcho if there is one."""
    monkeypatch.setenv("HONCHO_BASE_URL", honcho.url)
    monkeypatch.setenv("HONCHO_WORKSPACE_ID", honcho.workspace)
    monkeypatch.setenv("HONCHO_PEER_NAME", "dana")
    return honcho


def deliver(ui):
    assert ui.portal.call(flush, ui.model.runtime, 30)


def held(honcho):
    return [text for session in honcho.ids("sessions") for _, text in honcho.messages(session)]


def words(ui):
    text = ui.page.inner_text("main")
    assert not IDS_AND_CODES.search(text), text
    return text


def box(ui, text):
    return ui.page.get_by_role("checkbox", name=text)


def said(ui):
    return ui.texts("[role=status]")


def test_140_matches_are_paged_and_forgetting_one_keeps_the_place(ui_on_each_database):
    ui = ui_on_each_database
    notes = {f"kayak trip {index}" for index in range(140)}
    with ui.model.journal.write(""):
        for index, note in enumerate(notes):
            ui.say(note, conversation_id=f"c{index % 7}")
        ui.say("my tent is green")

    ui.open("search?q=kayak&after=2020-01-01")
    assert ui.texts("h2") == ["140 matches"]
    seen = ui.texts(HITS)
    for _ in range(4):
        ui.press("button", "Next")
        seen += ui.texts(HITS)
    assert sorted(seen) == sorted(notes)

    ui.press("button", "Previous")
    gone = ui.texts(HITS)[0]
    ui.press("link", "Forget this message")
    ui.press("link", "Keep")
    assert ui.texts(HITS)[0] == gone
    ui.press("link", "Forget this message")
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 1 message."]
    assert "91–120 of 139" in words(ui) and gone not in ui.texts(HITS)
    assert ui.page.input_value("[name=after]") == "2020-01-01"

    ui.press("link", "Forget all 139")
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 139 messages."]
    assert ui.texts("h2") == ["Nothing is left here in those dates"]
    ui.open("sessions")
    assert ui.texts(".name") == ["my tent is green"]


def test_ticks_are_kept_from_page_to_page(ui):
    with ui.model.journal.write(""):
        for index in range(35):
            ui.say(f"kayak trip {index}", conversation_id=f"c{index}")
    ui.open("search?q=kayak")
    ui.press("button", "Forget what is ticked")
    assert "Nothing was ticked" in said(ui)[0]
    chosen = ui.texts(HITS)[:1]
    ui.page.get_by_role("checkbox").first.check()
    ui.press("button", "Next")
    chosen += ui.texts(HITS)[:1]
    ui.page.get_by_role("checkbox").first.check()
    ui.press("button", "Previous")
    assert ui.page.get_by_role("checkbox").first.is_checked()
    ui.press("button", "Forget what is ticked")
    assert sorted(ui.texts()) == sorted(chosen)
    ui.press("button", "Forget")
    assert ui.texts("h2") == ["33 matches are still here"]


def test_a_topic_goes_with_its_neighbours_and_facts_but_not_what_is_unticked(ui, machine):
    with machine.serve() as host:
        chat = Chat(host).say("What shall I cook?", "Soup.")
        chat.say("Tobias rang me last night", "How was that?", facts=["Tobias rang in March"])
        chat.say("He shouted and he hung up", "I am sorry.").say("Which tyres suit gravel?")
        Chat(host).say("Tobias Wolff wrote a fine memoir")
        Chat(host).say("I owe Tobias money", facts=["Owes Tobias 40 euros"])
    ui.open("pins")
    ui.add("Never mention Tobias", "pin")

    ui.open("search?q=Tobias")
    assert "He shouted" not in words(ui)
    ui.press("link", "Forget all 5")
    assert set(ui.texts()) == {
        *("Tobias rang me last night", "How was that?", "Tobias rang in March"),
        *("He shouted and he hung up", "I am sorry.", "Tobias Wolff wrote a fine memoir"),
        *("I owe Tobias money", "Owes Tobias 40 euros"),
    }
    assert "1 turn nearby is ticked" in words(ui)
    box(ui, "Wolff").uncheck()
    # A fact has a box of its own once its message is to stay.
    assert not box(ui, "Owes Tobias").is_visible()
    box(ui, "I owe Tobias").uncheck()
    assert box(ui, "Owes Tobias").is_checked()
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 4 messages and 2 facts."]
    assert ui.texts("h2") == ["2 matches are still here"]
    assert set(ui.texts()) == {
        "Tobias Wolff wrote a fine memoir",
        "I owe Tobias money",
        "Never mention Tobias",
    }

    ui.press("link", "Choose among them")
    ui.press("link", "Forget both")
    ui.press("button", "Forget")
    assert ui.texts("h2") == ["No match is left, but it is still mentioned"]
    ui.open("sessions")
    ui.press("link", "What shall I cook?")
    assert ui.texts() == ["What shall I cook?", "Soup.", "Which tyres suit gravel?"]


def test_every_match_brings_its_he_turns_however_many_there_are(ui):
    with ui.model.journal.write(""):
        for index in range(45):
            ui.say(f"Tobias rang on day {index}", conversation_id=f"c{index}")
            ui.say(f"and then he hung up, {index}", conversation_id=f"c{index}")
    ui.open("search?q=Tobias")
    ui.press("link", "Forget all 45")
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 90 messages."]


def test_one_hits_neighbours_are_offered_but_not_ticked(ui):
    ui.say("Tobias rang me last night")
    ui.say("He shouted and he hung up")
    ui.open("search?q=Tobias")
    ui.press("link", "Forget this message")
    assert box(ui, "Tobias").is_checked() and not box(ui, "He shouted").is_checked()
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 1 message."] and "Nothing matches" in words(ui)


def test_weak_hits_are_folded_apart(model, machine, ui):
    ui.say("We got a cat last spring and named her Miso.")
    machine.run("index")

    ui.open("search?q=What is my pet called?")
    assert "Nothing holds these words" in words(ui) and len(ui.texts(HITS)) == 1
    ui.open("search?q=Which tyres suit a mountain bike in spring?")
    assert "Nothing matches" in words(ui) and "Miso" not in words(ui)
    assert len(ui.texts(".loose .text")) == 1 and ui.texts(".loose :is(input, button, .button)") == []


def test_what_tells_the_same_in_other_words_is_offered_but_not_ticked(model, machine, ui):
    said = [
        "Tobias, a six-year-old boy, drowned in a farm pond and we could not revive him",
        "I keep thinking of the boy who drowned in the farm pond",
        "Rain until noon. Rory has swimming at four.",
        "Tobias was his name",
    ]
    for index, text in enumerate(said):
        ui.say(text, conversation_id=f"c{index}")
    machine.run("index")

    ui.open("search?q=drowned")
    assert sorted(ui.texts(HITS)) == sorted(said[:2]) and said[2] in ui.texts(".loose .text")
    ui.open("search?q=Tobias")
    ui.press("link", "Forget both")
    assert ui.texts() == [said[0], said[3], said[1]] and not box(ui, "I keep thinking").is_checked()
    assert "further down, not ticked" in words(ui)
    box(ui, "I keep thinking").check()
    ui.press("button", "Forget")
    ui.open("search?q=drowned")
    assert "Nothing matches" in words(ui)


def test_a_misspelt_word_matches_nothing_but_is_corrected(ui):
    ui.say("We moved to the harbour apartment")
    ui.open("search?q=apartmnet")
    assert "Nothing matches" in words(ui)
    ui.press("link", "apartment")
    assert len(ui.texts(HITS)) == 1


def test_a_message_and_a_conversation_are_forgotten_after_a_preview(ui):
    session = ui.say("my locker is called quokka", "noted, quokka")
    ui.say("and I like wombats", "good")
    ui.open(f"session?name={session}")
    ui.press("link", "Forget this message")
    assert ui.texts() == ["my locker is called quokka", "noted, quokka"]
    ui.press("link", "Keep")
    assert len(ui.texts()) == 4

    ui.press("link", "Forget this message")
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 2 messages."] and ui.texts() == ["and I like wombats", "good"]
    ui.page.go_back()
    assert ui.texts("h1") == ["Already forgotten"]

    ui.open(f"session?name={session}")
    ui.press("link", "Forget this conversation")
    assert "2 messages will be erased" in words(ui)
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 2 messages."] and ui.texts(".name") == []
    ui.page.go_back()
    assert ui.texts("h1") == ["Already forgotten"]
    assert ui.open(f"session?name={session}").status == 404


@pytest.mark.parametrize("where", [{}, {"conversation_id": "c"}], ids=["session", "chat"])
@pytest.mark.parametrize("link", ["Forget this message", "Forget this conversation"])
def test_forget_pressed_again_is_no_failure(ui, link, where):
    ui.say("my locker is called quokka", "noted", **where)
    ui.open("sessions")
    ui.press("link", "my locker")
    ui.press("link", link)
    assert ui.send_thrice("form[method=post]") == ["Forgot 2 messages."] * 3
    # As from another tab.
    ui.page.evaluate("document.querySelector('[name=once]').value = 'another'")
    ui.press("button", "Forget")
    assert said(ui) == ["That is forgotten."] and ui.texts("[role=alert]") == []


@pytest.mark.parametrize("where", [{}, {"conversation_id": "c"}], ids=["session", "chat"])
@pytest.mark.parametrize("link", ["Forget this message", "Forget this conversation"])
def test_what_arrives_after_a_preview_gives_a_new_one(ui, link, where):
    ui.say("my locker is called quokka", **where)
    ui.open("sessions")
    ui.press("link", "my locker")
    ui.press("link", link)
    ui.say(None, "a late reply", **where)
    ui.press("button", "Forget")
    assert "Nothing was forgotten" in ui.texts("[role=alert]")[0]
    assert ui.texts() == ["my locker is called quokka", "a late reply"]
    ui.press("button", "Forget")
    assert said(ui) == ["Forgot 2 messages."]


def test_a_form_cannot_forget_what_its_preview_did_not_show(ui):
    ui.say("my tent is green", conversation_id="a")
    ui.say("my kayak is orange", conversation_id="b")
    ui.open("search?q=tent")
    tent = ui.page.get_by_role("checkbox").get_attribute("value")
    ui.open("search?q=kayak")
    ui.press("link", "Forget this message")
    ui.page.get_by_role("checkbox").evaluate("(box, id) => box.value = id", tent)
    ui.press("button", "Forget")
    assert "Nothing was forgotten" in words(ui) and len(ui.texts()) == 2


def test_a_topic_leaves_honcho_and_the_page_shows_each_step(ui, in_honcho):
    for text in ("my tent is green", "my bike is blue", "I like soup"):
        ui.say(text, "Noted.")
    ui.say("Tobias rang me last night", "How was that?")
    deliver(ui)
    in_honcho.add_messages("elsewhere", ("dana", "hello"), ("dana", "I miss Tobias"))
    in_honcho.add_fact("Has a brother called Tobias")
    in_honcho.add_fact("Plays the oboe")
    in_honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dana", "Brother: Tobias"]})

    ui.open("search?q=qqqzzzxxx")
    assert "Nothing matches" in words(ui) and ui.texts("main :is([type=checkbox], .danger, .quiet)") == []
    ui.open("search?q=Tobias")
    assert {"Tobias rang me last night", "I miss Tobias", "Has a brother called Tobias"} <= {*ui.texts(HITS)}
    ui.press("link", "Forget all")
    assert "1 message to copy" in words(ui) and "Another app has written there" in words(ui)
    ui.press("button", "only hide in Honcho")
    assert ui.texts("h2")[-1] == "Honcho still holds some of it" and "only hidden" in words(ui)
    assert "I miss Tobias" in held(in_honcho) and "Has a brother called Tobias" not in in_honcho.facts()

    assert (
        ui.send_thrice(".card-lines form", line=ui.page.get_attribute("[name=line]", "value"))
        == ["That line is off Honcho's card."] * 3
    )
    assert in_honcho.request("GET", "/peers/dana/card")["peer_card"] == ["Name: Dana"]
    ui.page.reload()
    ui.press("button", "Take out of Honcho")
    clean = ["Nothing is left here", "Nothing is left in Honcho"]
    eventually(lambda: ui.reloaded() and ui.texts("h2") == clean, 90)
    assert "Tobias" not in str(held(in_honcho) + in_honcho.facts())
    assert {"hello", "I like soup"} <= set(held(in_honcho)) and "Plays the oboe" in in_honcho.facts()
    ui.press("link", "Back to your search")
    assert "Nothing matches" in words(ui)


@pytest.mark.parametrize("way", ["rebuild", "forget it all"])
def test_a_conversation_whose_last_message_honcho_holds_does_not_vanish(ui, in_honcho, way):
    ui.say("hello")
    deliver(ui)
    in_honcho.add_messages("elsewhere", ("dana", "my kayak is orange"))
    ui.open("search?q=kayak")
    ui.press("link", "In “my kayak")
    ui.press("link", "Forget this message")
    ui.press("button", "only hide in Honcho")
    assert ui.texts("h2") == ["Forgotten here, but still in Honcho"] and "kayak" not in words(ui)
    assert "my kayak is orange" in held(in_honcho)

    ui.press("link", "All conversations")
    ui.press("link", "See what, and take it out")
    if way == "rebuild":
        ui.press("button", "Take out of Honcho")
    else:
        ui.press("link", "Forget the whole conversation")
        assert "kayak" not in words(ui)
        ui.press("button", "Forget")
    eventually(lambda: held(in_honcho) == ["hello"], 60)
    eventually(lambda: ui.open("forgotten") and "has left Honcho" in words(ui), 90)


def test_a_rebuild_that_costs_is_chosen_in_the_preview(ui, sign_in):
    honcho = sign_in()
    ui.open("")
    honcho.add_messages("elsewhere", ("dana", "my kayak is orange"), ("dana", "hello"))
    ui.open("search?q=kayak")
    ui.press("link", "Forget this message")
    ui.press("button", "Forget and take out of Honcho")
    eventually(lambda: held(honcho) == ["hello"], 40)


def test_nothing_is_called_gone_while_honcho_cannot_be_asked(ui, double, sign_in):
    sign_in()
    ui.say("my kayak is orange")
    ui.portal.call(facts.remember, ui.model, SessionHints(), "Owns a kayak")
    deliver(ui)
    double.stop()
    ui.open("forgotten?q=tent")
    assert ui.texts("h2")[-1] == "Honcho could not be checked"
    ui.open("search?q=kayak")
    ui.press("link", "Forget both")
    ui.press("button", "Forget and take out")
    assert ui.texts("h2") == ["Nothing is left here", "Honcho still holds some of it"]
    assert "1 fact, which no assistant is shown" in words(ui) and "did not answer" in words(ui)


def imported(machine, *lines):
    (history := machine.home / "history.jsonl").write_text("\n".join(map(json.dumps, lines)))
    machine.run("import", str(history), "--yes")


def line(session, content, role="user", **more):
    at = "2024-03-05T00:00:00Z"
    return {"kind": "message", "role": role, "session": session, "content": content, "created_at": at} | more


def test_the_same_words_at_the_same_time_are_not_taken_for_a_fork(ui, machine):
    imported(
        machine,
        *(line("a", text) for text in ("my kayak leaks", "hello", "my kayak leaks")),
    )
    ui.open("search?q=kayak")
    ui.press("link", "Forget this message")
    assert "fork" not in words(ui)
    ui.open("forget?all=yes&q=kayak")
    assert "fork" not in words(ui)
    ui.press("button", "Forget")
    assert ui.texts("h2") == ["Nothing is left here"]


@pytest.mark.parametrize("name", ["Will", "May", "Tobias's", "O'Brien", "李明", "C++"])
def test_a_name_that_is_hard_to_search_for_is_not_called_gone(ui, name):
    ui.say(f"I met {name} at the harbour")
    ui.open("forgotten?" + urlencode({"q": name}))
    assert ui.texts("h2") == ["1 match is still here"]


def test_what_holds_some_of_the_words_is_shown_as_left(ui):
    ui.say("Tobias wants a divorce lawyer", conversation_id="a")
    ui.say("My lawyer owns a kayak", conversation_id="b")
    ui.open("search?q=Tobias divorce lawyer")
    ui.page.get_by_role("checkbox").first.check()
    ui.press("button", "Forget what is ticked")
    ui.press("button", "Forget")
    assert "Nothing is left" not in words(ui) and ui.texts() == ["My lawyer owns a kayak"]
    ui.press("link", "Search for “lawyer”")
    assert ui.texts(HITS) == ["My lawyer owns a kayak"]


def test_a_title_that_names_it_is_shown_as_left(ui, machine):
    about = {"imported_from": "chatgpt", "title": "Leaving Tobias"}
    imported(machine, line("old", "How do I end it kindly?", metadata=about))
    ui.open("forgotten?q=Tobias")
    assert "Nothing is left" not in words(ui)
    ui.press("link", "Leaving Tobias")
    ui.press("link", "Forget this conversation")
    ui.press("button", "Forget")
    ui.open("forgotten?q=Tobias")
    assert ui.texts("h2") == ["Nothing is left here"]


def test_a_waiting_change_that_names_it_is_shown_as_left(ui):
    ui.ask_to_pin("Never mention Tobias")
    ui.open("forgotten?q=Tobias")
    assert "Nothing is left" not in words(ui)
    ui.press("link", "Answer it")
    ui.press("button", "Decline")
    ui.open("forgotten?q=Tobias")
    assert ui.texts("h2") == ["Nothing is left here"]


def test_a_prompt_that_was_never_answered_is_shown_as_left(ui, machine):
    HookChat(machine.home).ask("1", "Tobias rang again")
    ui.open("forgotten?q=Tobias")
    assert "Nothing is left" not in words(ui) and ui.texts() == ["Tobias rang again"]
    ui.press("button", "Forget")
    assert ui.texts("h2") == ["Nothing is left here"]
    assert b"Tobias" not in machine.stored_bytes()


def test_what_the_first_version_only_hid_is_shown_and_taken_out(page, machine):
    with full_journal(machine, None) as old, ExitStack() as stack:
        person = Person(page, stack)
        person.runs_ui(machine)
        eventually(lambda: "Honcho still holds some" in person.reads("sessions"), 30)
        person.press("See what", "link")
        assert "zebrafever" in old.double.dump() and "zebrafever" not in person.reads()
        person.press("Take|Finish now")
        eventually(lambda: "zebrafever" not in old.double.dump(), 60)
