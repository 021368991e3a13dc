"""The frame of the memory pages, text that stays text, the status, and errors."""

import re
import time

from starlette.responses import HTMLResponse

from honcho_mcp.memory import approvals, facts
from honcho_mcp.memory.context import recall
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.local import serve_locally
from tests.support.honcho_double import Fault
from tests.support.machine import eventually
from tests.support.pages import MARKUP, TABS


def test_every_page_of_an_empty_memory_is_reached_by_keyboard(ui):
    for index, label in enumerate(TABS):
        ui.open("pins")
        for _ in range(4 + index):  # After the skip link, the brand and the extra link.
            ui.page.keyboard.press("Tab")
        with ui.page.expect_navigation() as arrival:
            ui.page.keyboard.press("Enter")
        assert arrival.value.status == 200
        assert ui.texts("[aria-current]") == [label]


def test_markup_stays_text_and_fits_a_phone(ui):
    said = f"{MARKUP}\n{'w' * 300}"
    session = ui.say(said, said, speaker=MARKUP, group=MARKUP, agent=f"bot {MARKUP}")
    ui.say(said, agent="miso")
    ui.portal.call(facts.remember, ui.model, SessionHints(agent="miso", conversation_id="c"), said)
    ui.open("pins")
    ui.add(said, "pin")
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


def test_the_status_counts_by_the_persons_day(ui_on_each_database, monkeypatch):
    ui = ui_on_each_database
    monkeypatch.setenv("HONCHO_MCP_TIMEZONE", "Pacific/Kiritimati")
    now = time.time()
    midnight = now - (now + 14 * 3600) % 86_400
    for index, moment in enumerate([midnight - 40 * 86_400, midnight - 1, midnight, midnight + 1]):
        ui.stopped_at = moment
        ui.say(f"question {index}", "answer" if index == 3 else None, conversation_id=f"c{index}")
    ui.stopped_at = None
    ui.open("backlog")
    assert "5 messages and 0 facts" in ui.texts("dd")
    days = [title.partition(": ")[2] for title in ui.texts("svg title")]
    assert days == ["1 by people, 0 by assistants", "2 by people, 1 by assistants"]


def test_local_memory_is_uploaded_only_on_a_yes(ui, sign_in):
    session = ui.say("said in local mode")
    honcho = sign_in()
    ui.open("backlog")
    assert "Connected" in ui.texts(".badge")
    ui.press("link", "your approval")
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
    assert "Honcho rejected" in ui.texts(".rows li")[0]
    assert "HTTP" not in ui.reloaded()
    ui.open("")
    ui.press("link", "See the status")
    double.clear_faults()
    ui.press("button", "Retry now")
    eventually(lambda: "Nothing waits" in ui.reloaded() and "set aside" not in ui.reloaded())
    assert honcho.messages(session) == [("dana", MARKUP)]


def test_an_outage_is_named_and_only_the_status_waits_for_honcho(ui, sign_in, double):
    honcho = sign_in()
    honcho.add_fact("Owns a kayak")
    ui.open("")
    assert ui.texts() == ["Owns a kayak"]

    double.stop()
    ui.say("said during the outage")
    for path in ["backlog", "", "facts", "search?q=kayak"]:
        ui.open(path)
        eventually(lambda: "unreachable" in ui.reloaded())


def test_pages_do_not_wait_for_a_silent_honcho(ui, sign_in, double, monkeypatch):
    sign_in().add_fact("Owns a kayak")
    ui.open("")
    # Longer than the browser waits.
    monkeypatch.setenv("HONCHO_MCP_RECALL_SECONDS", "100")
    ui.model.runtime.verified.clear()
    double.inject(Fault.hang(), times=None)
    for path in ["approvals", "facts", ""]:
        ui.open(path)
    ui.edit("kayak", "Owns a canoe", core=True)
    assert ui.texts("#core .text") == ["Owns a canoe"]


def test_memory_that_is_off_or_refused_says_what_to_do(ui, sign_in, double, machine):
    machine.configure(enabled=False)
    ui.open("")
    assert "honcho-mcp config enabled true" in ui.texts(".notice code")
    machine.configure()
    sign_in()
    double.inject(Fault.status(401), times=None)
    for path in ["", "facts", "backlog"]:
        ui.open(path)
        assert ui.texts(".notice code") == ["honcho-mcp login"]
        assert "401" not in ui.page.inner_text("main")


def test_a_page_on_another_port_cannot_post(ui):
    form = (
        f'<form method="post" action="{ui.root}pins"><input name="text" value="planted"><button>Go</button>'
    )
    ui.page.goto(ui.enter(serve_locally(HTMLResponse(form), guarded=False)).link())
    assert ui.page.context.cookies(ui.page.url) == []
    ui.press("button", "Go")
    assert ui.texts("h1") == ["Not sent from this page"]
    ui.press("link", "Go to the first page")
    assert ui.page.url == ui.root and ui.texts() == []


def test_a_used_link_still_leads_its_own_browser_in(ui, browser):
    link = ui.enter(serve_locally(HTMLResponse("<h1>Inside</h1>"))).link()
    for _ in range(2):
        ui.page.goto(link)
        assert ui.texts("h1") == ["Inside"]
    with browser.new_context() as other:
        assert other.new_page().goto(link).status == 403


def test_bad_input_gets_a_page_that_says_why(ui, machine):
    ui.say("hello")
    for path, status, words in [
        ("sessions?page=-1", 200, "1 message"),
        (f"sessions?page={'9' * 30}&q=%25%00", 200, "has that name"),
        ("session", 404, "No message"),
        ("message?id=%ff", 404, "No message"),
        ("forget?id=nothing", 404, "No message"),
        ("search?q=hello&after=soon", 400, "must be a date"),
        ("nowhere", 404, "No such page"),
        ("facts/edit", 404, "No such page"),
        ("facts?page=9999999", 200, "No facts yet"),
    ]:
        assert ui.open(path).status == status, path
        assert words in ui.page.inner_text("main")
        assert ui.page.get_by_role("link", name="About you").is_visible()
    machine.config.write_text("{\n broken")
    ui.open("")
    assert re.search(r"config\.json.*line \d", ui.texts("[role=alert]")[0])
