"""The server's own forms under a double click, Reload, Back and an expired sign-in."""

import re

import pytest

from tests.support.http_members import signed_in
from tests.support.http_visits import LocalApp
from tests.support.oauth_host import call, fields_of, query_of, submit

members_only = pytest.mark.parametrize("visit", ["multi-user"], indirect=True)


def test_connect_and_deny(visit):
    visit.page.goto((app := LocalApp(visit)).link)
    with visit.twice():
        visit.says_yes()
    assert [*map(visit.works, app.tokens)] == [True]
    visit.page.go_back()
    assert "Miso is connected" in visit.reads()
    visit.page.goto(app.link)
    assert "Miso is connected" in visit.reads() and not visit.page.get_by_role("button").count()
    assert len(visit.listed("oauth")) == 1 and visit.works(app.tokens[0])

    visit.page.goto((denied := LocalApp(visit, "Atlas")).link)
    visit.reaches_last_step()
    with visit.twice():
        visit.press("Deny|Cancel")
    assert [answer["error"] for answer in denied.answers] == ["access_denied"]


def test_a_host_that_gets_both_answers_has_one_connection_and_each_code_works_once(site):
    host = site.host()
    page = host.ask()
    codes = [query_of(submit(host.http, page, passcode=site.passcode))["code"] for _ in range(2)]
    tokens = [host.exchange(code).json()["access_token"] for code in codes]
    assert "Miso is connected" in submit(host.http, page, passcode=site.passcode).text
    assert submit(host.http, page, passcode="wrong").status_code == 403
    assert [call(site.http, token).status_code for token in tokens] == [200, 200]
    assert host.exchange(codes[0]).status_code == 400
    assert [call(site.http, token).status_code for token in tokens] == [401, 401]
    assert "Miso is not connected" in submit(host.http, page, passcode=site.passcode).text


def test_one_request_that_is_approved_in_two_tabs_makes_one_connection(site):
    host = site.host()
    first = host.ask()
    second = host.http.get(first.url)
    tokens = host.exchange(query_of(submit(host.http, first, passcode=site.passcode))["code"]).json()
    said = submit(host.http, second, passcode=site.passcode, read_only="on").text
    assert "Miso is connected" in said and "read and write" in said
    assert call(site.http, tokens["access_token"]).status_code == 200
    assert "Connect <bdi>Miso" in site.browser().get(first.url).text
    host.revoke(tokens["access_token"])
    assert "Connect <bdi>Miso" in host.http.get(first.url).text


def test_an_app_that_never_took_its_code_is_not_called_connected(shared, upstream):
    host = shared.host()
    page = submit(host.http, host.ask(), key=upstream.key())
    code = query_of(submit(host.http, page, workspace="team", peer="dana"))["code"]
    assert "Miso has not finished connecting" in host.http.get(page.url).text
    host.exchange(code)
    assert "Miso is connected" in host.http.get(page.url).text


def test_signing_in_a_token_revoking_and_signing_out(visit):
    page = visit.page
    page.goto(f"{visit.root}account")
    with visit.twice():
        visit.says_yes()
    page.goto(f"{visit.origin}/sign-in?next=/ui/account")
    visit.says_yes()
    assert len(visit.listed("browser")) == 1

    visit.fill("^Name", "Script")
    page.get_by_label("Only let it read").check()
    with visit.twice():
        visit.press("Create")
    token, shown_at = page.inner_text("#token"), page.url
    page.reload()
    visit.press("Open your memory", "link")
    page.go_back()
    assert page.inner_text("#token") == token and visit.works(token)
    assert [row["scope"] for row in visit.listed("token")] == ["read"]
    assert token.encode() not in visit.machine.stored_bytes()

    with visit.twice():
        visit.press("Revoke Script")
    page.reload()
    assert visit.is_told().startswith("Revoked Script (read only, created") and not visit.works(token)
    page.goto(shown_at)
    assert token not in visit.reads()

    with visit.twice():
        visit.press("Sign out")
    page.reload()
    assert "You are signed out" in visit.reads() and not visit.listed("browser")
    page.go_back()
    assert page.get_by_role("heading").inner_text() == "Sign in"


def test_a_new_token_is_shown_only_to_the_sign_in_that_made_it(site):
    def signing_in():
        submit(site.http, site.http.get("/sign-in"), passcode=site.passcode)

    signing_in()
    form = fields_of(site.http.get("/ui/account")) | {"name": "Script"}
    page = site.http.post("/ui/account/token", data=form, follow_redirects=True)
    assert "hmcp_" in page.text and page.headers["cache-control"] == "no-store"
    signing_in()
    assert "hmcp_" not in site.http.get(page.url).text
    assert "hmcp_" not in site.http.post("/ui/account/token", data=form, follow_redirects=True).text


def test_a_mistake_is_on_a_small_screen_and_can_be_come_back_to(visit):
    page = visit.page
    page.set_viewport_size({"width": 320, "height": 480})
    page.goto((app := LocalApp(visit)).link)
    assert page.evaluate("scrollY") == 0

    def sees_the_mistake():
        page.locator("main :focus").wait_for()
        box = page.get_by_role("alert").bounding_box()
        return box["y"] >= 0 and box["y"] + box["height"] <= 480

    visit.fill("passcode|Honcho key", "wrong")
    visit.press("Allow|Continue")
    assert sees_the_mistake()
    said = visit.is_told("alert")
    page.goto(visit.origin)
    page.go_back()
    assert visit.is_told("alert") == said
    targets = page.locator("button, summary, .choice, [type=password]").all()
    assert min(target.bounding_box()["height"] for target in targets) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    visit.reaches_last_step()
    if visit.key:
        assert "Every app that you connect" in visit.reads()
        visit.fill("^Your peer name", "Miso")
        visit.press("Connect")
        assert sees_the_mistake()
        visit.fill("^Your peer name", "dana")
    visit.press("Allow|Connect")
    assert visit.works(*app.tokens)


@members_only
def test_signing_in_with_honcho_and_deleting_the_account(visit):
    visit.page.goto(f"{visit.root}account")
    visit.press("Sign in with Honcho")
    visit.page.reload()
    visit.chooses_memory()
    assert len(visit.honcho.issued) == 1
    visit.fill("to confirm", "dana")
    with visit.twice():
        visit.press("Delete")
    visit.page.reload()
    assert "Your account is deleted" in visit.reads() and not visit.listed("browser")


def test_another_choice_on_a_page_that_was_answered_is_not_passed_off_as_made(shared, upstream):
    host = shared.host()
    page = submit(host.http, host.ask(), key=upstream.key())
    host.confirm(page)
    for other in ({"workspace": "team", "peer": "lee"}, {"decision": "deny"}):
        said = submit(host.http, page, **other).text
        assert "the workspace team and the name dana" in said and "again from the app" in said


def test_a_form_sent_after_the_sign_in_has_expired_is_finished_after_the_next(visit):
    token = visit.connects(LocalApp(visit))
    visit.signs_in()
    visit.loses_sign_in()
    visit.press("Revoke Miso")
    assert "has not been done" in visit.is_told()
    visit.says_yes()
    assert "Revoke Miso (read and write" in visit.reads() and visit.works(token)
    with visit.twice():
        visit.press("Revoke")
    assert visit.is_told().startswith("Revoked Miso") and not visit.works(token)
    visit.page.go_back()
    visit.press("Revoke")
    assert visit.is_told().startswith("Revoked Miso")

    visit.reads("facts")
    visit.fill("new fact", text := 'Keeps "quince" <trees>')
    visit.loses_sign_in()
    visit.press("Add")
    assert b"quince" not in visit.machine.stored_bytes()
    visit.says_yes()
    assert re.search(rf"Save this fact, in the workspace \w+:\s+{text}", visit.reads())
    visit.press("Save")
    assert text in visit.reads("facts")
    visit.row(text).locator("summary").click()
    visit.loses_sign_in()
    visit.press("Delete", within=visit.row(text))
    assert "has not been done" in visit.is_told()
    visit.says_yes()
    assert visit.page.url == f"{visit.root}facts" and text in visit.reads()

    visit.reads("account")
    visit.loses_sign_in()
    visit.press("Sign out")
    assert "You are signed out" in visit.reads()


@pytest.mark.parametrize("action", ["forget", "approvals", "pins/delete", "account/delete"])
def test_a_form_that_erases_or_approves_is_not_held_but_leads_back_to_its_page(site, action):
    form = fields_of(site.http.get("/sign-in")) | {"text": "Harmless"}
    headers = {"Sec-Fetch-Site": "same-origin", "Referer": f"{site.http.base_url}/ui/forget?pick=m1&q=a+b"}
    page = site.http.post(f"/ui/{action}", data=form, headers=headers, follow_redirects=True)
    assert "has not been done" in page.text
    assert submit(site.http, page, passcode=site.passcode).headers["location"] == "/ui/forget?pick=m1&q=a+b"


def test_a_form_from_another_port_is_not_held_as_the_persons_own(site):
    site.http.get("/sign-in")
    page = site.http.post(
        "/ui/pins", data={"text": "Planted"}, headers={"Sec-Fetch-Site": "same-site"}, follow_redirects=True
    )
    next_page = submit(site.http, page, passcode=site.passcode).headers["location"]
    assert "Planted" not in site.http.get(next_page).text and "you just sent" not in page.text


def test_a_held_form_is_offered_to_no_other_browser_and_one_too_large_is_said_to_be_lost(shared, upstream):
    stranger, person = shared.browser(), signed_in(shared, key := upstream.key())

    def held(text):
        stranger.get("/sign-in")
        return query_of(stranger.post("/ui/pins", data={"text": text}))["next"]

    page = person.get(held("Planted"))
    assert "Planted" not in page.text and "Nothing was changed" in page.text
    link = held("x" * 300_000)
    submit(stranger, submit(stranger, stranger.get("/sign-in"), key=key), workspace="team", peer="dana")
    assert "could not be kept" in stranger.get(link).text


def test_every_refusal_is_in_words_and_has_a_way_on(shared, upstream):
    host = shared.host()
    asked = host.ask()
    refusals = [
        host.http.get("/nowhere"),
        host.http.get("/sign-in/confirm?ticket=old"),
        host.ask(client_id="unknown"),
        host.ask(client_id="https://app.test/client.json"),
        submit(shared.browser(), asked, key="any"),
    ]
    for page in refusals:
        assert page.status_code >= 400 and '<a class="button" href="/' in page.text
    upstream.stop()
    said = re.search('role="alert">([^<]*)', submit(host.http, asked, key="any").text)[1]
    assert "Honcho" in said and "again" in said
