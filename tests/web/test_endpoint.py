"""`/mcp` and the signed-in pages of a one-owner server."""

import json
import re

import pytest

from tests.support.honcho import HonchoView
from tests.support.http_site import PUBLIC
from tests.support.machine import eventually, session_of
from tests.support.oauth_host import ACCEPT, call, fields_of, rpc, submit, text_of

WORK = {"X-Honcho-Workspace-ID": "work"}


def signed_in(site):
    http = site.browser()
    assert submit(http, http.get("/sign-in"), passcode=site.passcode).status_code == 303
    return http


@pytest.mark.parametrize("public", [PUBLIC, None])
def test_host_and_origin_are_checked_on_every_route_cve_2025_66416(open_site, public):
    site = open_site(public)
    token = site.token()
    for path in (
        "/mcp",
        "/health",
        "/authorize",
        "/token",
        "/ui/",
        "/.well-known/oauth-authorization-server",
    ):
        for host in (
            "other.test",
            "localhost.other.test",
            "memory.test.other.test",
            "localhost:1@other.test",
            "",
        ):
            assert site.http.post(path, headers={"Host": host}).status_code == 421
        for origin in ("https://other.test", "http://memory.test", "null", "http://localhost.other.test"):
            assert site.http.post(path, headers={"Origin": origin}).status_code == 403
    for headers in ({"Origin": public or "http://localhost:6274"}, {"Host": "127.0.0.1:8765"}):
        assert rpc(site.http, token, "ping", headers=headers).status_code == 200


def test_a_load_balancer_may_probe_health_by_address(site):
    assert site.http.get("/health", headers={"Host": "192.0.2.7:8765"}).json() == {"status": "ok"}
    assert site.http.post("/mcp", headers={"Host": "192.0.2.7:8765"}).status_code == 421


def test_a_honcho_key_is_refused_and_no_bearer_is_passed_upstream(machine, keyed, open_site):
    key = keyed.key()
    machine.configure(baseUrl=keyed.url, apiKey=key, peerName="dana")
    site = open_site()
    for bearer in (key, "hch-v3-" + "a" * 40):
        refused = call(site.http, bearer)
        assert refused.status_code == 401
        assert "honcho-mcp token create" in refused.json()["error_description"]
        assert bearer not in refused.text
    text_of(call(site.http, site.token(), "honcho_record_turn", user_message="I keep bees"))
    eventually(lambda: "I keep bees" in keyed.dump())
    assert {request.bearer for request in keyed.requests} == {key}


def test_a_dead_credential_names_login_and_recording_still_queues(machine, keyed, open_site):
    machine.configure(baseUrl=keyed.url, apiKey=(key := keyed.key()), peerName="dana")
    site = open_site()
    token = site.token()
    text_of(call(site.http, token, "honcho_record_turn", user_message="I keep bees"))
    eventually(lambda: "I keep bees" in keyed.dump())
    keyed.revoke(key)
    assert "queued" in text_of(call(site.http, token, "honcho_record_turn", user_message="And two goats"))
    assert "honcho-mcp login" in text_of(call(site.http, token, "honcho_search", query="goats"))
    assert "honcho-mcp login" in text_of(call(site.http, token, "honcho_setup", sign_in=True))
    machine.configure(baseUrl=keyed.url, apiKey=keyed.key(), peerName="dana")
    eventually(lambda: "two goats" in keyed.dump())


def test_the_header_chooses_the_workspace(machine, double, open_site):
    machine.configure(baseUrl=double.url, peerName="dana", workspace="home")
    site = open_site()
    token = site.token()
    session = session_of(
        text_of(call(site.http, token, "honcho_record_turn", WORK, user_message="Ship on Friday"))
    )
    eventually(lambda: HonchoView(double.url, workspace="work").ids("sessions") == [session])
    assert "Friday" in text_of(call(site.http, token, "honcho_search", WORK, query="ship"))
    for headers in ({}, {"X-Honcho-Workspace-ID": "${HONCHO_WORKSPACE_ID}"}):
        elsewhere = text_of(call(site.http, token, "honcho_get_context", headers, query="ship"))
        assert "workspace: home" in elsewhere and "Friday" not in elsewhere


def test_the_header_takes_nothing_that_was_recorded_without_it(machine, double, open_site):
    site = open_site()
    token = site.token()
    text_of(call(site.http, token, "honcho_record_turn", user_message="I keep bees"))
    machine.configure(baseUrl=double.url, peerName="dana")
    assert "keep" in text_of(call(site.http, token, "honcho_search", query="bees"))
    assert "keep" not in text_of(call(site.http, token, "honcho_search", WORK, query="bees"))


def test_a_project_is_only_a_name(site, home):
    project = home / "Shop"
    project.mkdir()
    (project / ".honcho-memory.json").write_text('{"enabled": false}')
    token = site.token()
    for name in (str(project), "Shop"):
        said = text_of(
            call(site.http, token, "honcho_record_turn", project=name, user_message=f"About {len(name)}")
        )
        assert session_of(said) == "user-shop" and "stored: [" in said


def test_a_project_name_does_not_release_turns_held_for_its_policy(machine, double, open_site, home):
    machine.configure(baseUrl=double.url, peerName="dana")
    project = home / "shop"
    project.mkdir()
    (project / ".honcho-memory.json").write_text('{"workspace": "client"}')
    with machine.serve() as host:
        host.call("honcho_record_turn", project=str(project), user_message="The launch is secret")
    site = open_site()
    context = text_of(
        call(site.http, site.token(), "honcho_get_context", project=str(project), query="launch")
    )
    assert "secret" not in context


def test_settings_belong_to_the_account_and_no_file_is_written(machine, open_site):
    machine.configure(contextTokens=700)
    before, site = machine.config.read_bytes(), open_site()
    token = site.token()
    assert "is now Europe/Lisbon" in text_of(
        call(site.http, token, "honcho_set_config", key="timezone", value="Europe/Lisbon")
    )
    shown = text_of(call(open_site().http, token, "honcho_get_config"))
    assert "timezone: Europe/Lisbon (account)" in shown and "contextTokens: 700 (server)" in shown
    assert machine.config.read_bytes() == before


def test_set_up_over_http_names_the_user_for_waiting_turns(machine, double, open_site):
    machine.configure(baseUrl=double.url)
    site = open_site()
    token = site.token()
    session = session_of(text_of(call(site.http, token, "honcho_record_turn", user_message="I keep bees")))
    text_of(call(site.http, token, "honcho_setup", user_peer="dana", workspace="home"))
    eventually(lambda: "I keep bees" in double.dump())
    assert HonchoView(double.url, workspace="home").messages(session) == [("dana", "I keep bees")]


def test_no_tool_shows_a_path_of_the_server(machine, open_site, home):
    machine.configure(contextTokens=700)
    site = open_site()
    token = site.token()
    said = [
        text_of(call(site.http, token, tool))
        for tool in ("honcho_status", "honcho_get_config", "honcho_setup")
    ]
    for key, value in (("apiKey", "x"), ("directories", "x"), ("aiPeer", "${HOME}")):
        said.append(text_of(call(site.http, token, "honcho_set_config", key=key, value=value)))
    machine.config.write_text('{\n"workspace": oops}')
    said.append(text_of(call(site.http, token, "honcho_get_context")))
    assert re.search(r"server's config file.*line 2", said[-1])
    assert str(home) not in "".join(said)


def test_bad_requests_get_clear_refusals(site):
    headers = ACCEPT | {"Authorization": f"Bearer {site.token()}", "Content-Type": "application/json"}
    for body in (b"", b"{", b"[]", b"7", b'{"method": "tools/call", "params": 3}', b"\xff", b"[" * 50_000):
        assert site.http.post("/mcp", content=body, headers=headers).status_code == 400
    for body in (b" " * (4 * 1024 * 1024 + 1), iter([b" " * (4 * 1024 * 1024 + 1)])):
        refused = site.http.post("/mcp", content=body, headers=headers)
        assert refused.status_code == 413 and "4 MiB" in refused.text
    assert site.http.get("/mcp", headers=headers).status_code == 405


def test_a_journal_that_fails_gives_a_503_and_signs_nobody_out(site, machine):
    host = site.host()
    tokens, pages = host.connect(site.passcode), signed_in(site)

    def rename(old, new):
        with site.service.journal.write("") as db:
            db.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    rename("owners", "away")
    answers = [call(site.http, tokens["access_token"]), host.refresh(tokens["refresh_token"])]
    answers += [pages.get(path) for path in ("/health", "/ui/", "/ui/account")]
    assert [answer.status_code for answer in answers] == [503] * 5
    assert not any(str(machine.home) in answer.text for answer in answers)
    rename("away", "owners")
    assert call(site.http, tokens["access_token"]).status_code == 200


def test_a_lone_surrogate_does_not_lose_the_turn(site):
    params = {"name": "honcho_record_turn", "arguments": {"user_message": "naïve 🐝 \ud83d cut"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    token = site.token()
    headers = ACCEPT | {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    assert "stored: [" in text_of(site.http.post("/mcp/", content=body, headers=headers))
    assert "naïve 🐝" in text_of(call(site.http, token, "honcho_search", query="cut"))


def test_only_a_call_that_may_need_progress_is_streamed(site):
    token = site.token()
    plain = call(site.http, token)
    assert plain.headers["content-type"] == "application/json" and "mcp-session-id" not in plain.headers
    for streamed in (
        call(site.http, token, "honcho_chat", query="bees?"),
        rpc(site.http, token, "tools/call", {"name": "honcho_status", "_meta": {"progressToken": 1}}),
    ):
        assert streamed.headers["content-type"].startswith("text/event-stream")
        assert '"result"' in streamed.text


def test_no_auth_serves_no_proxy_and_keeps_the_pages_closed(open_site):
    site = open_site(None, no_auth=True)
    assert "mode: local" in text_of(call(site.http, None))
    assert call(site.http, None, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403
    assert site.http.get("/.well-known/oauth-protected-resource").status_code == 404
    assert site.http.get("/ui/").status_code == 303
    assert signed_in(site).get("/ui/").status_code == 200


def test_a_token_opens_no_page_and_a_cookie_calls_no_tool(site):
    token = site.token()
    for path in ("/ui/", "/ui/approvals", "/ui/account"):
        for headers in (
            {"Authorization": f"Bearer {token}"},
            {"Cookie": f"__Host-honcho_mcp_session={token}"},
        ):
            assert site.http.get(path, headers=headers).headers["location"].startswith("/sign-in?")
    http = signed_in(site)
    assert call(http, None).status_code == 401
    assert call(http, http.cookies["__Host-honcho_mcp_session"]).status_code == 401


def test_an_approval_is_answered_on_the_page_after_signing_in(site):
    token = site.token()
    deferred = text_of(call(site.http, token, "honcho_pin", action="add", text="Answer in French"))
    assert "French" not in text_of(call(site.http, token, "honcho_pin", action="list"))
    http = site.browser()
    form = http.get(re.search(r"https://\S+", deferred)[0], follow_redirects=True)
    page = http.get(submit(http, form, passcode=site.passcode).headers["location"])
    http.post("/ui/approvals", data=fields_of(page) | {"answer": "yes"})
    assert "French" in text_of(call(site.http, token, "honcho_pin", action="list"))


def test_signing_in_leads_only_to_our_own_pages(site):
    for target in ("https://other.test/", "//other.test/", "/ui@other.test", "/ui/\\other.test"):
        page = site.http.get("/sign-in", params={"next": target})
        assert submit(site.http, page, passcode=site.passcode).headers["location"] == "/ui/"


def test_on_loopback_the_session_cookie_does_not_reach_a_hosts_callback(open_site):
    site = open_site(None)
    answer = submit(site.http, site.http.get("/sign-in"), passcode=site.passcode)
    assert "Path=/ui;" in answer.headers["set-cookie"]


def test_the_connections_page_makes_and_revokes_tokens_and_signs_out(site):
    http = signed_in(site)
    form = fields_of(http.get("/ui/account"))
    assert http.post("/ui/account/token", data={"name": "Script"}).status_code == 403
    page = http.post("/ui/account/token", data=form | {"name": "Script"}, follow_redirects=True)
    token = re.search(r'id="token">([^<]+)', page.text)[1]
    assert call(site.http, token).status_code == 200

    own, made = re.findall(r'name="grant" value="(\w+)"', page.text)
    cookie = {"Cookie": f"__Host-honcho_mcp_session={http.cookies['__Host-honcho_mcp_session']}"}
    http.post("/ui/account/revoke", data=form | {"grant": made})
    assert call(site.http, token).status_code == 401
    assert site.http.get("/ui/", headers=cookie).status_code == 200
    http.post("/ui/account/revoke", data=form | {"grant": own})
    assert site.http.get("/ui/", headers=cookie).status_code == 303


def test_the_command_approves_a_change_for_the_account_that_asked(machine, site):
    token = site.token()
    for value in ("false", "true"):
        said = text_of(call(site.http, token, "honcho_set_config", key="saveMessages", value=value))
    assert "waits for the person's approval" in said
    text_of(call(site.http, token, "honcho_pin", WORK, action="add", text="Answer in French"))
    machine.run("approve", "--yes")
    assert "saveMessages: true (account)" in text_of(call(site.http, token, "honcho_get_config"))
    assert "French" in text_of(call(site.http, token, "honcho_pin", WORK, action="list"))
    assert "French" not in text_of(call(site.http, token, "honcho_pin", action="list"))
    assert not machine.config.exists()


def test_the_page_approves_a_stdio_hosts_change_for_the_machine(machine, site):
    machine.configure(saveMessages=False)
    with machine.serve() as host:
        host.call("honcho_set_config", key="saveMessages", value="true")
        http = signed_in(site)
        http.post("/ui/approvals", data=fields_of(http.get("/ui/approvals")) | {"answer": "yes"})
        assert "saveMessages: true" in host.call("honcho_get_config")


def test_the_command_finds_a_change_that_waits_in_postgresql(machine, postgres_url, open_site):
    site = open_site(database_url=postgres_url)
    token = site.token()
    text_of(call(site.http, token, "honcho_pin", action="add", text="Answer in French"))
    machine.run("approve", "--yes", env={"HONCHO_MCP_DATABASE_URL": postgres_url})
    assert "French" in text_of(call(site.http, token, "honcho_pin", action="list"))


def test_memory_is_turned_off_for_one_project_by_its_path(site):
    token = site.token()
    call(site.http, token, "honcho_set_config", key="enabled", value="false", project="C:\\Code\\shop")
    for project, is_stored in (("c:/code/shop/src", False), ("C:\\Code\\blog", True)):
        receipt = text_of(call(site.http, token, "honcho_record_turn", reply="Done", project=project))
        assert ("stored: [" in receipt) == is_stored


@pytest.mark.parametrize("mode", ["local", "honcho"])
def test_honcho_chat_is_listed_only_with_honcho(open_site, monkeypatch, mode):
    monkeypatch.setenv("HONCHO_MCP_MODE", mode)
    site = open_site()
    tools = rpc(site.http, site.token(), "tools/list").json()["result"]["tools"]
    assert ("honcho_chat" in [tool["name"] for tool in tools]) == (mode == "honcho")
