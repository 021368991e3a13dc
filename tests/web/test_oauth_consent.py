"""Discovery, registration and consent on a one-owner server."""

import re
from importlib.metadata import requires
from pathlib import Path

import honcho_mcp
from honcho_mcp.web.oauth import clients
from tests.support.http_site import PUBLIC
from tests.support.oauth_host import CALLBACK, OAuthHost, call, fields_of, query_of, rpc, submit

CURSOR = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
]


def test_a_host_finds_its_way_from_the_first_401(site):
    refused = rpc(site.http, None, "tools/list")
    assert refused.status_code == 401
    location = re.search(r'resource_metadata="([^"]+)"', refused.headers["www-authenticate"])[1]
    resource = site.http.get(location).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{PUBLIC}/mcp", [PUBLIC])
    for name, member, value in [
        ("oauth-protected-resource", "resource", f"{PUBLIC}/mcp"),
        ("oauth-authorization-server", "issuer", PUBLIC),
        ("openid-configuration", "issuer", PUBLIC),
    ]:
        for path in (f"/.well-known/{name}", f"/.well-known/{name}/mcp", f"/mcp/.well-known/{name}"):
            assert site.http.get(path).json()[member] == value


def test_without_a_public_url_the_resource_is_the_one_that_was_typed(open_site):
    site = open_site(None)
    for origin in ("http://localhost:9000", "http://127.0.0.1:8765"):
        found = site.browser(origin=origin).get("/.well-known/oauth-protected-resource/mcp").json()
        assert found["resource"] == f"{origin}/mcp"


def test_cursor_and_grok_bot_register_three_redirects_at_once(site):
    host = site.host(redirect_uris=CURSOR)
    for host.redirect_uri in CURSOR:
        answer = submit(host.http, host.ask(), passcode=site.passcode)
        assert answer.headers["location"].startswith(f"{host.redirect_uri}?code=")
        assert host.exchange(query_of(answer)["code"]).status_code == 200


def test_dangerous_redirects_cannot_be_registered_fastmcp_3963_4419(site):
    for uri in [
        "javascript:alert(1)",
        "JavaScript://host.test/%0aalert(1)",
        "data:text/html,x",
        "data://host.test/x",
        "file:///etc/passwd",
        "vbscript://x/y",
        "https://host.test@other.test/callback",
        "http://localhost:80@other.test/callback",
        "https://host.test/a/../callback",
        "https://host.test/a/%2E%2e/callback",
        "https://host.test\\@other.test/",
        "https://host.test/callback#fragment",
        "https://*.host.test/callback",
        "https:/host.test/callback",
        "http://host.test/callback",
        "http://localhost.host.test/callback",
        "https://host.test/\r\nSet-Cookie: a=b",
        "/callback",
        7,
    ]:
        refused = site.http.post("/register", json={"redirect_uris": [CALLBACK, uri]})
        assert (refused.status_code, refused.json()["error"]) == (400, "invalid_redirect_uri"), uri


def test_a_malformed_registration_is_refused(site):
    for body in (
        b"",
        b"[]",
        b"{",
        b"{}",
        b'{"redirect_uris": []}',
        b'{"client_name": "\\ud800"}',
        b"[" * 9000,
    ):
        assert site.http.post("/register", content=body).status_code == 400
    assert site.http.post("/register", content=b" " * 40_000).status_code == 413
    assert site.http.post("/register", content=iter([b" " * 40_000])).status_code == 413


def test_loopback_redirects_take_any_port_and_nothing_else_fastmcp_3589(site):
    host = site.host(
        redirect_uris=["http://127.0.0.1/callback", "http://localhost:3000/cb", "http://[::1]:1", CALLBACK]
    )
    for uri in ("http://127.0.0.1:51234/callback", "http://localhost:9/cb", "http://[::1]:7/"):
        assert host.exchange(host.code(site.passcode, redirect_uri=uri), redirect_uri=uri).status_code == 200
    for uri in (
        "http://127.0.0.1:51234/other",
        "http://localhost:9/cb?x=1",
        "https://host.test:8443/callback",
    ):
        assert host.ask(redirect_uri=uri).status_code == 400


def test_no_error_goes_to_an_unchecked_redirect_cve_2025_4143(site):
    host = site.host()
    for page in (
        host.ask(redirect_uri="https://other.test/callback"),
        host.ask(redirect_uri="https://other.test/callback", response_type="token"),
        host.ask(redirect_uri="https://host.test/x/../callback"),
        host.ask(redirect_uri=[CALLBACK, "https://other.test/callback"]),
        host.ask(client_id="unknown"),
        host.ask(client_id="\0"),
        host.ask(client_id=None),
    ):
        assert (page.status_code, page.headers.get("location")) == (400, None)


def test_the_redirect_is_checked_again_at_consent_and_exchange_cve_2025_4143(site):
    host = site.host()
    page = host.ask()
    swapped = str(page.url).replace("host.test", "other.test")
    assert host.http.post(swapped, data=fields_of(page) | {"passcode": site.passcode}).status_code == 400
    assert (
        host.exchange(host.code(site.passcode), redirect_uri="https://other.test/callback").status_code == 400
    )


def test_s256_is_required_with_no_downgrade_cve_2025_4144(site):
    host = site.host()
    for changes in (
        {"code_challenge": None, "code_challenge_method": None},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"code_challenge": "short"},
    ):
        assert query_of(host.ask(**changes))["error"] == "invalid_request"
    code = host.code(site.passcode)
    challenge = host.ask().url.params["code_challenge"]
    for verifier in ("", "wrong" * 10, challenge):
        assert host.exchange(code, code_verifier=verifier).status_code == 400
    assert host.exchange(code).status_code == 200


def test_every_answer_names_its_issuer_and_returns_the_state_rfc_9207(site):
    host = site.host(redirect_uris=[f"{CALLBACK}?kept=1"])
    answers = {
        None: submit(host.http, host.ask(), passcode=site.passcode),
        "access_denied": submit(host.http, host.ask(), decision="deny"),
        "unsupported_response_type": host.ask(response_type="token"),
        "invalid_target": host.ask(resource="https://other.test/mcp"),
    }
    for error, answer in answers.items():
        query = query_of(answer)
        assert (query.get("error"), "code" in query) == (error, error is None)
        assert (query["iss"], query["state"], query["kept"]) == (PUBLIC, "a state & more", "1")


def test_an_absent_resource_and_extra_parameters_are_tolerated(site):
    for changes in ({}, {"resource": f"{PUBLIC}/mcp/?kb=1", "ui_locales": "en", "scope": "openid claudeai"}):
        assert (
            call(site.http, site.token(**changes), "honcho_remember", content="Keeps bees").status_code == 200
        )


def test_the_page_names_the_client_and_its_destination_as_text_fastmcp_3418(site):
    host = site.host(client_name='<script>alert(1)</script>"\u202e\x1b[2J')
    page = host.ask(state='"><img src=x>')
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page.text
    assert "<b>host.test</b>" in page.text
    assert not re.search("<script|<img|\u202e|\x1b", page.text)


def test_the_page_denies_framing_and_has_no_form_action(site):
    page = site.host().ask()
    assert page.headers["x-frame-options"] == "DENY"
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "form-action" not in page.headers["content-security-policy"]
    cookie = page.headers["set-cookie"]
    assert re.fullmatch(r"__Host-\S+; HttpOnly; Max-Age=\d+; Path=/; SameSite=lax; Secure", cookie)


def test_consent_needs_this_browsers_cookie_and_form_fastmcp_3519(site):
    host, other = site.host(), site.host()
    page, _ = host.ask(), other.ask()
    assert submit(site.browser(), page, passcode=site.passcode).status_code == 403
    assert submit(other.http, page, passcode=site.passcode).status_code == 403
    assert submit(host.http, page, passcode=site.passcode, csrf="").status_code == 403
    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://localhost:3000"}):
        assert submit(host.http, page, headers, passcode=site.passcode).status_code == 403
    assert "code" in query_of(submit(host.http, page, {"Origin": PUBLIC}, passcode=site.passcode))


def test_loading_consent_twice_leaves_the_first_form_valid_fastmcp_4818(site):
    host = site.host()
    first, _second = host.ask(), host.ask()
    assert "code" in query_of(submit(host.http, first, passcode=site.passcode))


def test_consent_is_always_shown_fastmcp_3960(site):
    host = site.host()
    host.connect(site.passcode)
    submit(host.http, host.http.get("/sign-in"), passcode=site.passcode)
    page = host.ask(prompt="none")
    assert page.status_code == 200
    assert submit(host.http, page).status_code == 403


def test_the_passcode_may_be_typed_loosely_and_works_on_every_replica(site, open_site):
    replica = open_site()
    assert replica.passcode != site.passcode
    assert replica.host().code(f" {site.passcode.upper().replace('-', ' ')} ")
    site.service.passcode.withdraw()
    host = replica.host()
    assert "not the passcode" in submit(host.http, host.ask(), passcode=site.passcode).text


def test_the_passcode_works_at_once_after_a_laptop_has_slept(site, monkeypatch):
    monkeypatch.setattr("honcho_mcp.web.access.passcode._OUTLIVES_A_CRASH_SECONDS", -1)
    site.service.passcode.renew()
    assert site.host().code(site.passcode)


def test_a_chosen_passcode_is_the_only_one(site, open_site, monkeypatch):
    monkeypatch.setenv("HONCHO_MCP_PASSCODE", "crème brûlée at 9")
    host = open_site().host()
    assert host.code("crème brûlée at 9")
    assert submit(host.http, host.ask(), passcode=site.passcode).status_code == 403


def test_wrong_passcodes_are_limited_across_replicas(database_url, open_site):
    replicas = open_site(database_url=database_url), open_site(database_url=database_url)
    passcode = replicas[0].passcode

    def attempt(replica, address, typed):
        http = replica.browser(address)
        return submit(http, http.get("/sign-in"), passcode=typed).status_code

    assert [attempt(replicas[0], "2001:db8::1", passcode) for _ in range(12)] == [303] * 12
    assert [attempt(replicas[n % 2], f"2001:db8::{n}", "guess") for n in range(11)] == [403] * 10 + [429]
    assert attempt(replicas[1], "2001:db8::ffff", passcode) == 429
    assert attempt(replicas[1], "192.0.2.9", passcode) == 303


def test_guessing_from_many_addresses_is_limited_too(site):
    statuses = []
    for number in range(61):
        http = site.browser(f"192.0.2.{number}")
        statuses.append(submit(http, http.get("/sign-in"), passcode="guess").status_code)
    assert statuses == [403] * 60 + [429]


def test_registrations_are_limited_in_rate(site):
    answers = [site.http.post("/register", json={"redirect_uris": [CALLBACK]}) for _ in range(31)]
    assert [answer.status_code for answer in answers] == [201] * 30 + [429]
    assert answers[-1].headers["retry-after"] == "60"
    assert OAuthHost(site.browser("192.0.2.2")).id


def test_registrations_are_bounded_and_approved_clients_stay(database_url, open_site, monkeypatch):
    monkeypatch.setattr(clients, "MOST_UNAPPROVED", 2)
    site = open_site(database_url=database_url)
    approved = site.host()
    approved.connect(site.passcode)
    hosts = [approved, *(site.host() for _ in range(4))]
    assert [host.ask().status_code for host in hosts] == [200, 400, 400, 200, 200]


def test_starlette_has_a_floor_cve_2026_48710():
    (requirement,) = (each for each in requires("honcho-mcp") if re.match(r"starlette\b", each))
    assert tuple(map(int, re.search(r">=([\d.]+)", requirement)[1].split("."))) >= (1, 0, 1)


def test_nothing_is_pickled_cve_2025_69872():
    sources = list(Path(honcho_mcp.__file__).parent.rglob("*.py"))
    assert sources
    assert not [
        path for path in sources if re.search(r"(?i)pickle|\bshelve\b|diskcache", path.read_text("utf-8"))
    ]
