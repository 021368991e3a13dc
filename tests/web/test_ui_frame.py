"""What every memory page has: the choice of workspace, and forms that may be sent twice."""

import pytest

from honcho_mcp.memory import pins
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.session_names import SessionHints
from tests.support.http_members import joined, signed_in, use
from tests.support.machine import eventually
from tests.support.oauth_host import fields_of


def host_of(ui, **settings):
    return Caller(ui.model.runtime, MachineOwner(overrides=settings), in_person=True)


def pinned(ui, caller):
    return [pin.content for pin in ui.portal.call(pins.listed, caller, SessionHints())[1]]


def test_another_hosts_workspace_is_chosen_and_kept(ui):
    work = host_of(ui, workspace="work", user_peer="dana")
    ui.portal.call(pins.add, work, SessionHints(), "Write in French")
    ui.open("pins")
    assert ui.texts() == []
    assert ui.texts("main .notice a") == ["work"]
    ui.page.click(".chooser summary")
    ui.press("link", "work")
    assert ui.texts() == ["Write in French"]

    other_tab = ui.page.context.new_page()
    other_tab.goto(ui.root)
    assert "cursor" in other_tab.inner_text(".chooser summary")
    ui.add("Sign as Dana", "pin")
    assert pinned(ui, work) == ["Write in French", "Sign as Dana"]
    assert pinned(ui, ui.model) == []
    ui.press("link", "Search")
    ui.page.get_by_role("searchbox").fill("anything")
    ui.press("button", "Search")
    assert "work" in ui.page.inner_text(".chooser summary")

    assert ui.open("?workspace=nowhere").status == 400
    assert ui.texts(".chooser a") == ["cursor", "work"]


def test_a_member_chooses_only_among_their_own_workspaces_that_their_key_reaches(shared, upstream):
    key, header = upstream.key(), {"X-Honcho-Workspace-ID": "private"}
    use(shared, joined(shared, key), "honcho_remember", headers=header, content="Keeps a diary")
    wide = signed_in(shared, key)
    eventually(lambda: "Keeps a diary" in wide.get("/ui/facts?workspace=private").text)

    narrow, stranger = upstream.key(workspace="team"), upstream.key(organisation="other")
    for http in (signed_in(shared, narrow), signed_in(shared, stranger)):
        page = http.get("/ui/facts?workspace=private")
        assert (page.status_code, "diary" in page.text) == (400, False)
        assert http.post("/ui/facts", data={"workspace": "private", "text": "Planted"}).status_code == 400
    assert "private" not in http.get("/ui/").text


def test_a_member_sees_and_answers_no_question_of_a_workspace_that_their_key_does_not_reach(shared, upstream):
    key, header = upstream.key(), {"X-Honcho-Workspace-ID": "private"}
    use(shared, joined(shared, key), "honcho_pin", headers=header, action="add", text="Mind my diary")
    wide, narrow = signed_in(shared, key), signed_in(shared, upstream.key(workspace="team"))
    form = fields_of(wide.get("/ui/approvals")) | {"answer": "no"}
    assert "diary" not in narrow.get("/ui/approvals").text
    assert narrow.post("/ui/approvals", data=form).status_code == 400
    assert "Mind my diary" in wide.get("/ui/approvals").text


def test_a_form_sent_twice_at_once_and_again_later_is_one_click(ui_on_each_database):
    ui = ui_on_each_database
    ui.ask_to_pin("Be brief")
    ui.open("approvals")
    assert ui.send_thrice("form", answer="yes") == ["Approved. The pin is added."] * 3
    ui.open("")
    ui.row("Be brief").locator("textarea").evaluate("field => field.value = 'Be terse, PASSWORD=plum-42'")
    assert ui.send_thrice(".editor form") == ["Saved. Redacted 1 secret."] * 3
    assert pinned(ui, ui.model) == ["Be terse, PASSWORD=[redacted]"]


def test_reload_and_back_repeat_nothing_and_report_no_failure(ui):
    ui.open("")
    ui.add("Keeps bees")
    ui.page.reload()
    assert ui.texts("[role=status]") == ["Saved."]
    ui.page.go_back()
    ui.add("Keeps bees")
    assert (ui.texts("[role=status]"), ui.texts()) == (["Saved."], ["Keeps bees"])
    ui.press("link", "Facts")
    assert ui.texts("[role=status]") == []


@pytest.mark.parametrize("width", [320, 1100])
def test_every_target_is_44_pixels(ui, width):
    ui.portal.call(pins.add, host_of(ui, workspace="work"), SessionHints(), "Write in French")
    ui.ask_to_pin("Be brief")
    ui.take_turn("I keep bees", core=["Keeps bees"], plain=[f"Hive {number} is full" for number in range(20)])
    ui.take_turn("And ducks", plain=[f"Duck {number} is white" for number in range(20)])
    ui.page.set_viewport_size({"width": width, "height": 640})
    for path in ["", "facts", "approvals", "backlog", "nowhere"]:
        ui.open(path)
        ui.page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        sizes = ui.page.locator("a:not(.visually-hidden), button, summary, label, textarea").evaluate_all(
            "all => all.map(each => [each.textContent, each.offsetWidth, each.offsetHeight])"
        )
        assert len(sizes) > 8
        assert [size for size in sizes if min(size[1:]) < 44] == [], path
        assert ui.page.evaluate("document.documentElement.scrollWidth") <= width, path
