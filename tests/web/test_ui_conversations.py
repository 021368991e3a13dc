"""Reading conversations on the pages, and what was recalled in them."""

import json
import re

import pytest
from sqlalchemy import select

from honcho_mcp.journal import recalls, schema
from honcho_mcp.memory.context import recall
from tests.support.chats import Chat
from tests.support.machine import eventually, session_of
from tests.support.pages import HookChat


def recalled(ui):
    """By the text of each message, the things that are folded under it."""
    return ui.page.evaluate(
        """() => Object.fromEntries([...document.querySelectorAll('.turns > li')].map(turn => [
            turn.querySelector('.text').textContent,
            [...turn.querySelectorAll('.recalled li')].map(it => it.firstChild.textContent.trim()),
        ]))"""
    )


def stored_recalls(ui):
    with ui.model.journal.read() as db:
        return db.execute(select(schema.recalls)).all()


def open_chat(ui, title):
    ui.open("sessions")
    ui.press("link", title)


def test_conversations_have_titles_places_and_assistants(ui, machine, home):
    (project := home / "code" / "roster-app").mkdir(parents=True)
    first = {"kind": "message", "role": "user", "session": "old", "content": "any trams?"}
    first |= {
        "created_at": "2024-03-05T10:00:00Z",
        "metadata": {"imported_from": "chatgpt", "title": "Lisbon"},
    }
    (history := home / "history.jsonl").write_text(json.dumps(first))
    machine.run("import", str(history), "--yes")
    with machine.serve(name="claude-code") as host:
        Chat(host).say("Plan my week").say("And Sunday?")
        Chat(host).say("What is a good rye starter?")
        Chat(host, project=str(project)).say("Why does the export fail?")
        Chat(host, routine="Morning brief", agent="Research Bot").say(None).call(
            "honcho_record_turn", reply="Rain"
        )
        Chat(host, group="Book Club", agent="miso").say("Next book?", speaker="Ravi")

    ui.open("sessions")
    titles = [
        "Next book?",
        "Rain",
        "Why does the export fail?",
        "What is a good rye starter?",
        "Plan my week",
    ]
    assert ui.texts(".name") == [*titles, "Lisbon"]
    facets = [it.locator("> span").all_inner_texts()[1:] for it in ui.page.locator(".facets").all()]
    assert facets[:5] == [
        ["Miso", "Group: Book club", "1 message"],
        ["Research bot", "Routine: Morning brief", "1 message"],
        ["Claude Code", "Project: roster-app", "1 message"],
        ["Claude Code", "1 message"],
        ["Claude Code", "3 messages"],
    ]
    assert re.match(r"5 Mar 2024.*Imported from ChatGPT", ui.texts(".facets")[5])

    ui.press("link", "Plan my week")
    assert ui.texts() == ["Plan my week", "I see.", "And Sunday?"]
    assert ui.texts(".byline b") == ["You", "Claude Code", "You"]
    ui.press("link", "other chats of that day")
    assert ui.texts()[-1] == "What is a good rye starter?"
    ui.open("sessions?q=Book Club")
    ui.press("link", "Next book?")
    assert ui.texts(".byline b") == ["Ravi"]
    ui.open("sessions?q=starter")
    ui.press("link", "Search what was said")
    assert ui.texts("mark") == ["starter"]


def test_a_conversation_reads_forwards_and_a_hit_opens_in_its_place(ui_on_each_database):
    ui = ui_on_each_database
    said = [f"note {index}" if index != 74 else "we saw an axolotl" for index in range(130)]
    with ui.model.journal.write(""):
        for index in range(35):
            ui.say(f"other {index}", conversation_id=f"c{index}")
        for text in said:
            ui.say(text, conversation_id="long")

    ui.open("sessions")
    titles = ui.texts(".name")
    ui.press("link", "Older")
    assert titles + ui.texts(".name") == ["note 0", *(f"other {index}" for index in range(35)[::-1])]
    ui.open("sessions?q=LONG&page=9")
    assert "130 messages" in ui.texts(".facets")[0]
    ui.press("link", "note 0")
    read = ui.texts()
    for _ in range(2):
        ui.press("link", "Later")
        read += ui.texts()
    assert read == said

    ui.open("search?q=axolotls")
    assert ui.texts("mark") == ["axolotl"]
    ui.press("link", "In “note 0”")
    assert ui.texts(":target .text") == ["we saw an axolotl"]
    assert ui.texts() == said[50:100]


def test_a_long_message_is_whole_on_its_own_page(ui):
    text = "many words " * 500 + "the end"
    ui.open(f"session?name={ui.say(text)}")
    assert "the end" not in ui.texts()[0]
    ui.press("link", "Show all")
    assert ui.texts() == [text]
    ui.press("link", "Back to its conversation")
    assert len(ui.texts(":target")) == 1


def test_each_turn_shows_what_the_model_was_given_then(ui, machine):
    ui.open("pins")
    ui.add("Keep answers short", "pin")
    ui.say("My kayak is orange and lives in the shed", agent="miso")
    with machine.serve() as host:
        host.call("honcho_remember", content="Lives in Porto", core=True)
        first = host.call("honcho_turn", message="Good morning")
        for message in ("What colour is my kayak?", "What colour is my kayak?", "ok"):
            host.call("honcho_turn", message=message, last_reply="Hm.", session=session_of(first))

    open_chat(ui, "Good morning")
    assert recalled(ui) == {
        "Good morning": ["Keep answers short", "Lives in Porto"],
        "Hm.": [],
        "What colour is my kayak?": ["My kayak is orange and lives in the shed"],
        "ok": [],
    }
    assert ui.page.locator(".recalled[open]").count() == 0
    assert not re.search("kayak|Porto|short", str(stored_recalls(ui)))


def test_what_a_budget_cut_is_not_shown_as_given(ui, machine):
    facts = [
        f"Owns a {colour} bicycle, bought in spring {1990 + n}" for n, colour in enumerate("abcdefghijkl")
    ]
    with machine.serve() as host:
        for fact in facts:
            host.call("honcho_remember", content=fact)
        given = host.call("honcho_turn", message="Hello there", tokens=130)
    open_chat(ui, "Hello there")
    assert 0 < len(shown := recalled(ui)["Hello there"]) < len(facts)
    assert sorted(shown) == sorted(fact for fact in facts if fact in given)


def test_hooks_show_their_recalls(ui, machine, home):
    (project := home / "api").mkdir()
    ui.say("The staging database is called heron", agent="miso")
    with machine.serve() as host:
        host.call("honcho_remember", content="billing.py must never round amounts", project=str(project))
    chat = HookChat(project)
    chat.exchange("1", "good morning", "Hello")
    assert "heron" in chat.exchange("2", "What is the staging database called?", "Heron")
    open_chat(ui, "good morning")
    shown = recalled(ui)
    assert shown["What is the staging database called?"] == ["The staging database is called heron"]
    assert shown["good morning"] == ["billing.py must never round amounts"]


def test_what_a_hook_recalls_for_a_file_is_shown_with_its_turn(ui, machine, home):
    machine.configure(recallFiles=True)
    (project := home / "shop").mkdir()
    (project / "upload.py").touch()
    chat = HookChat(project)
    chat.ask("1", "good morning")
    HookChat(project, conversation="other").exchange("1", "Never retry a 409 in upload.py", "Noted")
    chat.send("PreToolUse", "1", tool_name="Read", tool_input={"file_path": str(project / "upload.py")})
    chat.answer("1", "Hello")
    open_chat(ui, "good morning")
    assert ui.texts(".recalled h3") == ["About the files that it opened"]
    assert recalled(ui)["good morning"] == ["Never retry a 409 in upload.py"]


def test_the_two_call_loop_shows_its_recalls(ui_on_each_database):
    ui = ui_on_each_database
    ui.say("My kayak is orange", agent="miso")
    assert "orange" in ui.recall("kayak")
    eventually(lambda: any(row.said is None for row in stored_recalls(ui)))
    ui.open(f"session?name={ui.say('Which kayak do I have?', 'An orange one')}")
    assert "My kayak is orange" in recalled(ui)["Which kayak do I have?"]


def test_forgetting_and_going_off_the_record_leave_no_recall(ui, machine):
    ui.say("My kayak is orange", agent="miso")
    ui.say("My tent is green", agent="miso")
    with machine.serve() as host:
        Chat(host).say("What colour is my kayak?").say("What colour is my tent?")
        assert len(stored_recalls(ui)) == 2
        assert "orange" in host.call("honcho_turn", message="What colour is my kayak?", off_record=True)
        assert len(stored_recalls(ui)) == 2

    open_chat(ui, "My kayak is orange")
    ui.press("link", "Forget this message")
    ui.press("button", "Forget")
    open_chat(ui, "What colour is my kayak?")
    assert "orange" not in ui.page.content()
    assert "1 thing that has since been forgotten" in ui.texts(".recalled")[0]
    ui.press("link", "Forget this message")
    ui.press("button", "Forget")
    assert len(stored_recalls(ui)) == 1


def test_a_prompt_that_goes_off_the_record_takes_its_recall_along(ui, home):
    ui.say("My kayak is orange", agent="miso")
    chat = HookChat(home)
    assert "orange" in chat.ask("1", "What colour is my kayak?")
    assert len(stored_recalls(ui)) == 1
    chat.ask("2", "This is off the record.")
    assert stored_recalls(ui) == []


def test_only_the_latest_recalls_are_kept(ui_on_each_database, monkeypatch):
    ui = ui_on_each_database
    monkeypatch.setattr(recalls, "KEPT", 30)
    ui.say("hello")
    with ui.model.journal.write("") as db:
        account_id = db.scalar(select(schema.entries.c.account_id))
        for number in range(200):
            recalls.add(db, account_id, recalls.Recall("thread", "miso", None, str(number), True, {}))
    assert sorted(int(row.said) for row in stored_recalls(ui)) == list(range(170, 200))


def test_the_last_recall_is_exact(ui):
    ui.say("I moved to  Porto\n\n& like it", "Good")
    given = ui.recall("Porto")
    eventually(lambda: recall.last_recall(ui.model))
    ui.open("recall")
    assert ui.texts("pre") == [given]


@pytest.mark.parametrize(
    "path", ["session?name=no~such1", "message?id=%00", "forget?id=a/b c", "forget?pick=x"]
)
def test_what_is_not_here_has_a_way_back(ui, path):
    ui.say("hello")
    ui.open(path)
    assert "forgotten" in ui.texts(".lead")[0]
    ui.press("link", "All conversations")
    assert ui.texts(".name") == ["hello"]


def test_an_interrupted_prompts_recall_is_not_shown_with_the_next(ui, home):
    ui.say("My kayak is orange", agent="miso")
    ui.say("My tent is green", agent="miso")
    chat = HookChat(home)
    assert "orange" in chat.ask("1", "What colour is my kayak?")
    assert "green" in chat.exchange("2", "What colour is my tent?", "Green")
    open_chat(ui, "What colour is my tent?")
    assert recalled(ui)["What colour is my tent?"] == ["My tent is green"]


def test_a_card_that_was_copied_anew_is_not_called_forgotten(ui, machine, sign_in):
    machine.use(honcho := sign_in())
    machine.run("remember", "Keeps bees")
    machine.run("sync")
    honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dana"]})
    machine.run("sync")
    with machine.serve() as host:
        assert "Name: Dana" in host.call("honcho_turn", message="Good morning")
    ui.open("")
    ui.add("Keeps ducks")
    ui.edit("ducks", button="Delete")
    open_chat(ui, "Good morning")
    assert "card about you" in (fold := ui.texts(".recalled")[0]) and "forgotten" not in fold
