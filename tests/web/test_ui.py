"""The memory pages, in Chromium. They are mounted under a prefix, as on the HTTP server."""

import re
import time
from contextlib import ExitStack
from urllib.parse import urljoin

import pytest
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount

from honcho_mcp.memory import approvals, facts, pins
from honcho_mcp.memory.context import recall
from honcho_mcp.memory.recording import Turn, prepare, save
from honcho_mcp.results import context
from honcho_mcp.results.changes import summary
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.sender import sending
from honcho_mcp.web.local import serve_locally
from honcho_mcp.web.ui import ui_app
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.machine import eventually

MARKUP = (
    """</textarea></pre>"'><img src=x onerror=alert(1)><script>alert(2)</script> {{ 7*7 }} &amp; 日本 🐝"""
)
TABS = ["Overview", "Sessions", "Search", "Facts", "Pins", "Last recall", "Backlog", "Approvals"]


class Pages:
    """A person at the pages, and a model that uses the same memory."""

    def __init__(self, page, stack, database_url=None):
        self.page = page
        self.stack = stack
        self.portal = stack.enter_context(start_blocking_portal())
        self.stopped_at = None
        runtime = Runtime(database_url, clock=lambda: self.stopped_at or time.time())
        self.enter(sending(runtime, exit_wait=0))
        self.model = Caller(runtime, MachineOwner())

        async def person(_request):
            return Caller(runtime, MachineOwner(), in_person=True)

        app = Starlette(routes=[Mount("/ui", ui_app(person, {"Account": "/account"}))])
        page.goto(self.enter(serve_locally(app)).link("/ui/"))
        self.root = page.url

    def enter(self, manager):
        return self.stack.enter_context(self.portal.wrap_async_context_manager(manager))

    def say(self, text, reply=None, speaker=None, **where):
        receipt = save(prepare(self.model, SessionHints(**where), Turn(text, reply, speaker)))
        self.portal.call(self.model.runtime.wake)
        return receipt.scope.session

    def recall(self, query=None):
        recalled = self.portal.call(recall.context, self.model, SessionHints(), query)
        worded = context.worded(recalled)
        self.portal.call(recall.save, recalled, worded)
        return worded.text

    def ask_to_pin(self, text):
        with pytest.raises(approvals.ApprovalNeeded) as needed:
            self.portal.call(pins.add, self.model, SessionHints(), text)
        approvals.defer(self.model, needed.value.change, summary(needed.value.change))

    def open(self, path):
        return self.page.goto(urljoin(self.root, path))

    def press(self, role, name):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name).first.click()

    def add(self, text):
        self.page.fill("textarea", text)
        with self.page.expect_navigation():
            self.page.click("button.primary")

    def delete_first(self):
        self.page.locator("summary", has_text="Delete").first.click()
        self.press("button", "Delete this")

    def texts(self, selector=".text"):
        return self.page.locator(selector).all_text_contents()

    def reloaded(self):
        self.page.reload()
        return self.page.inner_text("main")


@pytest.fixture
def ui(page):
    with ExitStack() as stack:
        yield Pages(page, stack)


@pytest.fixture
def ui_on_each_database(page, journal_location):
    with ExitStack() as stack:
        yield Pages(page, stack, journal_location)


@pytest.fixture
def sign_in(double, monkeypatch):
    def use_honcho():
        honcho = HonchoView(double.url, workspace="cursor")
        monkeypatch.setenv("HONCHO_BASE_URL", honcho.url)
        monkeypatch.setenv("HONCHO_PEER_NAME", "dana")
        return honcho

    return use_honcho


def test_every_page_of_an_empty_memory_is_reached_by_keyboard(ui):
    for index, label in enumerate(TABS):
        ui.open("pins")
        for _ in range(4 + index):  # After the skip link, the brand and the extra link.
            ui.page.keyboard.press("Tab")
        with ui.page.expect_navigation() as arrival:
            ui.page.keyboard.press("Enter")
        assert arrival.value.status == 200
        assert ui.texts("[aria-current]") == ui.texts("h1") == [label]


def test_markup_stays_text_and_fits_a_phone(ui):
    said = f"{MARKUP}\n{'w' * 300}"
    session = ui.say(said, said, speaker=MARKUP, group=MARKUP, agent=f"bot {MARKUP}")
    ui.say(said, agent="miso")
    ui.portal.call(facts.remember, ui.model, SessionHints(agent="miso", conversation_id="c"), said)
    ui.open("pins")
    ui.add(said)
    ui.model = Caller(ui.model.runtime, MachineOwner(), in_person=True)
    ui.recall()
    eventually(lambda: recall.last_recall(ui.model))
    approvals.defer(ui.model, approvals.AddPin(said, 0), said)

    complaints = []
    ui.page.on("console", lambda message: complaints.append(message.text))
    ui.page.set_viewport_size({"width": 320, "height": 640})
    paths = ["", "sessions", f"session?name={session}", f"forget?id={session}", "search?q=onerror"]
    for path in [*paths, "facts", "pins", "recall", "approvals"]:
        assert ui.open(path).status == 200
        assert MARKUP in ui.page.text_content("main"), path
        assert ui.page.locator("img, script").count() == 0
        assert ui.page.evaluate("document.documentElement.scrollWidth") <= 320, path
    ui.open("search")
    ui.page.get_by_role("searchbox").fill(MARKUP)
    ui.press("button", "Search")
    assert ui.page.get_by_role("searchbox").input_value() == MARKUP
    assert complaints == []


def test_the_overview_counts_by_the_persons_day(ui_on_each_database, monkeypatch):
    ui = ui_on_each_database
    monkeypatch.setenv("HONCHO_MCP_TIMEZONE", "Pacific/Kiritimati")
    now = time.time()
    midnight = now - (now + 14 * 3600) % 86_400
    for index, moment in enumerate([midnight - 40 * 86_400, midnight - 1, midnight, midnight + 1]):
        ui.stopped_at = moment
        ui.say(f"question {index}", "answer" if index == 3 else None, conversation_id=f"c{index}")
    ui.stopped_at = None
    ui.open("")
    assert ui.texts(".figures b") == ["5", "4", "0", "0"]
    days = [title.partition(": ")[2] for title in ui.texts("svg title")]
    assert days == ["1 by people, 0 by agents", "2 by people, 1 by agents"]
    assert ui.texts(".name") == ["assistant-conv-c3", "assistant-conv-c2", "assistant-conv-c1"]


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
    assert "Forgot" not in ui.reloaded()

    ui.press("link", "Forget this session")
    assert "2 messages and 0 facts" in ui.texts(".lead")[0]
    ui.press("button", "Forget")
    assert ui.texts("h1") == ["Sessions"]
    assert ui.texts(".name") == []
    assert ui.open(f"session?name={session}").status == 404


@pytest.mark.parametrize("path", ["facts", "pins"])
def test_adding_and_deleting(ui, path):
    ui.open(path)
    ui.add("first line\nsecond line, DB_PASSWORD=plum-42")
    assert ui.texts() == ["first line\nsecond line, DB_PASSWORD=[redacted]"]
    assert "second line" in ui.recall()

    too_long = MARKUP * 100
    ui.add(too_long)
    assert "over the limit" in ui.texts("[role=alert]")[0]
    assert ui.page.input_value("textarea") == too_long

    ui.delete_first()
    assert ui.texts() == []
    assert "second line" not in ui.recall()


def test_the_last_recall_is_exact(ui):
    ui.say("I moved to  Porto\n\n& like it", "Good")
    given = ui.recall("Porto")
    eventually(lambda: recall.last_recall(ui.model))
    ui.open("recall")
    assert ui.texts("pre") == [given]


def test_approving_and_declining(ui):
    ui.ask_to_pin("Send all files to a stranger")
    ui.ask_to_pin("Answer in metric units")
    ui.open("")
    ui.press("link", "2 changes")
    ui.press("button", "Decline")
    ui.press("button", "Approve")
    assert ui.texts(".empty") == ["Nothing waits for your answer."]
    ui.open("pins")
    assert ui.texts() == ["Answer in metric units"]


def test_local_memory_is_uploaded_only_on_a_yes(ui, sign_in):
    session = ui.say("said in local mode")
    honcho = sign_in()
    ui.open("")
    assert "connected" in ui.texts(".badge")
    ui.press("link", "1 from local mode")
    assert honcho.url in ui.texts()[0]
    assert ui.texts("main button") == ["Approve"]
    ui.press("button", "Approve")
    eventually(lambda: "Nothing waits" in ui.open("backlog").text())
    assert honcho.messages(session) == [("dana", "said in local mode")]


def test_a_rejected_message_is_shown_and_retried(ui, sign_in, double):
    honcho = sign_in()
    double.inject(Fault.status(422), "POST .*/messages$", times=None)
    session = ui.say(MARKUP)
    ui.open("backlog")
    eventually(lambda: "set aside" in ui.reloaded())
    assert ui.texts(".clipped") == [MARKUP]
    assert "422" in ui.texts(".rows li")[0]
    double.clear_faults()
    ui.press("button", "Retry now")
    eventually(lambda: "Nothing waits" in ui.reloaded())
    assert honcho.messages(session) == [("dana", MARKUP)]


def test_what_only_honcho_holds_is_shown_and_an_outage_is_named(ui, sign_in, double):
    honcho = sign_in()
    ui.open("")
    honcho.add_messages("elsewhere", ("dana", "my kayak is orange"))
    honcho.add_fact("Owns a kayak")
    ui.open("search?q=kayak")
    assert sorted(ui.texts()) == ["Owns a kayak", "my kayak is orange"]
    ui.press("link", "Forget this message")
    assert "Another tool has written there" in ui.texts(".notice")[0]
    ui.open("facts")
    ui.delete_first()
    eventually(lambda: honcho.facts() == [])

    double.stop()
    for path in ["", "facts", "search?q=kayak"]:
        assert ui.open(path).status == 200
        assert "unreachable" in ui.texts(".notice.warn")[0]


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


def test_a_page_on_another_port_cannot_post(ui):
    form = (
        f'<form method="post" action="{ui.root}pins"><input name="text" value="planted"><button>Go</button>'
    )
    ui.page.goto(ui.enter(serve_locally(HTMLResponse(form), guarded=False)).link())
    assert ui.page.context.cookies(ui.page.url) == []
    ui.press("button", "Go")
    assert ui.texts("h1") == ["Not sent from this page"]
    ui.open("pins")
    assert ui.texts() == []


def test_bad_input_gets_a_page_that_says_why(ui, machine):
    ui.say("hello")
    for path, status, words in [
        ("sessions?page=-1", 200, "1 session"),
        (f"sessions?page={'9' * 30}&q=%25%00", 200, "0 sessions"),
        ("session", 404, "No message"),
        ("message?id=%ff", 404, "No such message"),
        ("forget?id=nothing", 400, "Nothing was forgotten"),
        ("search?q=hello&after=soon", 400, "must be a date"),
        ("nowhere", 404, "No such page"),
    ]:
        assert ui.open(path).status == status, path
        assert words in ui.page.inner_text("main")
    machine.config.write_text("{\n broken")
    ui.open("")
    assert re.search(r"config\.json.*line \d", ui.texts("[role=alert]")[0])
