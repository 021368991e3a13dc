"""Reading, searching and forgetting conversations on the pages."""

from honcho_mcp.memory.context import recall
from tests.support.machine import eventually


def test_paging_shows_everything_once_and_a_hit_opens_in_its_place(ui_on_each_database):
    ui = ui_on_each_database
    said = [f"note {index}" if index != 4 else "we saw an axolotl" for index in range(55)]
    with ui.model.journal.write(""):
        for index, text in enumerate(said):
            ui.say(text, conversation_id="long")
            ui.say(f"other {index}", conversation_id=f"c{index}")

    ui.open("sessions")
    names = ui.texts(".name")
    ui.press("link", "Older")
    assert len(names + ui.texts(".name")) == len({*names, *ui.texts(".name")}) == 56
    ui.open("sessions?q=LONG&page=9")
    assert "55 messages" in ui.texts(".rows li")[0]
    ui.press("link", "assistant-conv-long")
    newest = ui.texts()
    ui.press("link", "Older")
    assert ui.texts() + newest == said

    ui.open("search?q=axolotls")
    assert ui.texts("mark") == ["axolotl"]
    ui.press("link", "assistant-conv-long")
    assert ui.texts(":target .text") == ["we saw an axolotl"]


def test_the_search_page_says_what_is_weak_and_what_lacks_the_words(model, machine, ui):
    ui.say("We got a cat last spring and named her Miso.")
    machine.run("index")

    ui.open("search?q=What is my pet called?")
    assert "Nothing holds these words" in ui.texts("main")[0] and ui.texts(".badge") == []
    ui.open("search?q=Which tyres suit a mountain bike in spring?")
    assert "Nothing holds these words" not in ui.texts("main")[0] and ui.texts(".badge") == ["weak match"]


def test_a_long_message_is_whole_on_its_own_page(ui):
    text = "many words " * 500 + "the end"
    ui.open(f"session?name={ui.say(text)}")
    assert "the end" not in ui.texts()[0]
    ui.press("link", "Show all")
    assert ui.texts() == [text]


def test_forgetting_comes_after_a_preview(ui, machine):
    session = ui.say("my locker is called quokka", "noted, quokka")
    ui.say("and I like wombats", "good")
    ui.open(f"session?name={session}")
    ui.press("link", "Forget this message")
    assert ui.texts() == ["my locker is called quokka", "noted, quokka"]
    ui.press("link", "Keep")
    assert len(ui.texts()) == 4

    ui.press("link", "Forget this message")
    ui.press("button", "Forget")
    assert ui.texts("[role=status]")[0].startswith("Forgot 2 messages")
    assert ui.texts() == ["and I like wombats", "good"]
    assert "Forgot" in ui.reloaded()

    ui.press("link", "Forget this session")
    assert "2 messages and 0 facts" in ui.texts(".lead")[0]
    ui.press("button", "Forget")
    assert ui.texts("h1") == ["Sessions"]
    assert ui.texts(".name") == []
    assert ui.open(f"session?name={session}").status == 404


def test_the_last_recall_is_exact(ui):
    ui.say("I moved to  Porto\n\n& like it", "Good")
    given = ui.recall("Porto")
    eventually(lambda: recall.last_recall(ui.model))
    ui.open("recall")
    assert ui.texts("pre") == [given]


def test_a_rebuild_that_costs_is_chosen_on_the_page(ui, sign_in):
    honcho = sign_in()
    ui.open("")
    honcho.add_messages("elsewhere", ("dana", "my kayak is orange"), ("dana", "hello"))
    ui.open("search?q=kayak")
    ui.page.get_by_role("link", name="Forget this message").first.click()
    assert "1 message to copy" in ui.page.locator(".notice.warn").inner_text()
    ui.press("button", "Forget and rebuild")
    eventually(lambda: not honcho.messages("elsewhere"), 40)
    assert [honcho.messages(each) for each in honcho.ids("sessions")] == [[("dana", "hello")]]
