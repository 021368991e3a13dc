"""Codes and tokens: their audience, scope, rotation and revocation."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from honcho_mcp.journal.auth import grants
from honcho_mcp.web.oauth import endpoints, purposes
from tests.support.http_site import PUBLIC
from tests.support.oauth_host import CALLBACK, OAuthHost, call, query_of, rpc, submit, text_of


@pytest.fixture
def on_both(database_url, open_site):
    return open_site(database_url=database_url)


def works(site, tokens):
    return {200: True, 401: False}[rpc(site.http, tokens["access_token"], "ping").status_code]


def test_a_token_is_bound_to_its_resource_on_issue_and_use_cve_2025_69196(site, open_site):
    host = site.host()
    code = host.code(site.passcode, resource=f"{PUBLIC}/mcp")
    for resource in ("https://other.test/mcp", f"{PUBLIC}/other", "nonsense"):
        assert host.exchange(code, resource=resource).json()["error"] == "invalid_target"
    tokens = host.exchange(code, resource=f"{PUBLIC}/mcp").json()
    assert host.refresh(tokens["refresh_token"], resource="https://other.test/mcp").status_code == 400

    neighbour = open_site("https://other.test")
    assert works(site, tokens)
    assert not works(neighbour, tokens)
    assert neighbour.host(host.id).refresh(tokens["refresh_token"]).json()["error"] == "invalid_grant"
    assert neighbour.host(host.id).exchange(host.code(site.passcode)).json()["error"] == "invalid_grant"


def test_each_kind_of_secret_does_only_its_own_job(site):
    host = site.host()
    tokens, code = host.connect(site.passcode), host.code(site.passcode)
    for secret in (code, tokens["refresh_token"]):
        assert not works(site, {"access_token": secret})
    for secret in (code, tokens["access_token"]):
        assert host.refresh(secret).status_code == 400
    assert host.exchange(tokens["refresh_token"]).status_code == 400
    assert site.http.post(f"/mcp?access_token={tokens['access_token']}", json={}).status_code == 401


def test_another_client_can_use_and_revoke_nothing(site):
    host, other = site.host(), site.host()
    other.verifier = host.verifier
    assert other.exchange(host.code(site.passcode)).json()["error"] == "invalid_grant"
    tokens = host.connect(site.passcode)
    assert other.refresh(tokens["refresh_token"]).json()["error"] == "invalid_grant"
    other.revoke(tokens["refresh_token"])
    assert works(site, tokens)


def test_a_code_is_spent_once_even_in_a_race_and_a_replay_revokes(on_both):
    host = on_both.host()
    code = host.code(on_both.passcode)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(host.exchange, [code] * 8))
    assert sorted(answer.status_code for answer in answers) == [200] + [400] * 7
    assert not works(on_both, next(answer.json() for answer in answers if answer.status_code == 200))


def test_a_repeated_refresh_stays_signed_in(on_both):
    host = on_both.host()
    first = host.connect(on_both.passcode)
    with ThreadPoolExecutor(8) as pool:
        answers = [answer.json() for answer in pool.map(host.refresh, [first["refresh_token"]] * 8)]
    time.sleep(0.05)
    again = host.refresh(first["refresh_token"]).json()
    assert answers == [again] * 8
    assert again["refresh_token"] != first["refresh_token"]
    assert works(on_both, again)
    assert works(on_both, host.refresh(again["refresh_token"]).json())


def test_a_refresh_token_replayed_after_the_grace_ends_the_grant(on_both, monkeypatch):
    monkeypatch.setattr(endpoints, "GRACE_SECONDS", 0)
    host = on_both.host()
    first = host.connect(on_both.passcode)
    second = host.refresh(first["refresh_token"]).json()
    assert host.refresh(first["refresh_token"]).json()["error"] == "invalid_grant"
    assert not works(on_both, second)
    assert host.refresh(second["refresh_token"]).status_code == 400


def test_a_new_login_and_a_revocation_leave_sibling_grants_alone_sentry_924(on_both):
    host = on_both.host()
    first, second, third = (host.connect(on_both.passcode) for _ in range(3))
    assert host.revoke(second["refresh_token"]).status_code == 200
    assert host.revoke(third["access_token"]).status_code == 200
    assert [works(on_both, tokens) for tokens in (first, second, third)] == [True, False, False]
    assert [host.refresh(tokens["refresh_token"]).status_code for tokens in (first, second, third)] == [
        200,
        400,
        400,
    ]
    assert host.revoke("never issued").status_code == 200


def test_revocation_is_seen_by_the_very_next_request_under_load(on_both):
    host = on_both.host()
    busy, doomed = host.connect(on_both.passcode), [host.connect(on_both.passcode) for _ in range(5)]
    with ThreadPoolExecutor(6) as pool:
        load = [pool.submit(works, on_both, tokens) for tokens in (busy, *doomed) * 12]
        for tokens in doomed:
            host.revoke(tokens["access_token"])
            assert not works(on_both, tokens)
    assert all(each.result() for each in load[::6])


def test_what_has_expired_is_refused_and_swept(on_both, monkeypatch):
    host = on_both.host()
    monkeypatch.setattr(endpoints, "ACCESS_SECONDS", 0)
    lasting = host.connect(on_both.passcode)
    assert not works(on_both, lasting)
    monkeypatch.setattr(endpoints, "REFRESH_SECONDS", 0)
    assert host.refresh(host.connect(on_both.passcode)["refresh_token"]).status_code == 400
    monkeypatch.setattr(purposes, "CODE_SECONDS", 0)
    assert host.exchange(host.code(on_both.passcode)).status_code == 400
    monkeypatch.undo()

    on_both.portal.call(on_both.service.clean_up)
    with on_both.service.journal.read() as db:
        assert len(grants.listed(db)) == 1
    assert works(on_both, host.refresh(lasting["refresh_token"]).json())


def test_a_read_token_has_no_writing_tool_and_cannot_gain_one(site):
    asking, registered, chosen = site.host(), site.host(scope="read"), site.host()
    ticked = query_of(submit(chosen.http, chosen.ask(), passcode=site.passcode, read_only="on"))["code"]
    for host, tokens in [
        (asking, asking.connect(site.passcode, scope="read")),
        (registered, registered.connect(site.passcode, scope="read write")),
        (chosen, chosen.exchange(ticked).json()),
    ]:
        assert tokens["scope"] == "read"
        listed = rpc(site.http, tokens["access_token"], "tools/list").json()["result"]["tools"]
        assert listed and all(tool["annotations"]["readOnlyHint"] for tool in listed)
        assert "read-only" in text_of(
            call(site.http, tokens["access_token"], "honcho_remember", content="Has a cat")
        )
        # Hosts ask again for what they first asked for.
        assert (
            host.refresh(tokens["refresh_token"], scope="read write offline_access").json()["scope"] == "read"
        )
    assert "cat" not in text_of(call(site.http, site.token(), "honcho_list_conclusions"))


def test_a_refresh_may_narrow_one_token_without_narrowing_the_grant(site):
    host = site.host()
    narrow = host.refresh(host.connect(site.passcode)["refresh_token"], scope="read").json()
    assert (narrow["scope"], host.refresh(narrow["refresh_token"]).json()["scope"]) == ("read", "read write")


def test_a_confidential_client_needs_its_secret_in_either_place(site):
    host = site.host(token_endpoint_auth_method="client_secret_basic")
    secret, code = host.registration["client_secret"], host.code(site.passcode)
    assert host.exchange(code).status_code == 401
    assert host.exchange(code, client_secret="wrong").status_code == 401
    refresh = {
        "grant_type": "refresh_token",
        "refresh_token": host.exchange(code, client_secret=secret).json()["refresh_token"],
    }
    assert host.http.post("/token", data=refresh, auth=(host.id, secret)).status_code == 200
    for header in ("Basic !!!", "Basic /w==", "Basic", "Bearer x y"):
        assert host.http.post("/token", data=refresh, headers={"Authorization": header}).status_code == 401


def test_no_secret_is_stored_in_the_clear(site, machine):
    host = OAuthHost(site.http, token_endpoint_auth_method="client_secret_post", redirect_uris=[CALLBACK])
    secret, code = host.registration["client_secret"], host.code(site.passcode)
    tokens = host.exchange(code, client_secret=secret).json()
    submit(site.http, site.http.get("/sign-in"), passcode=site.passcode)
    cookie = site.http.cookies["__Host-honcho_mcp_session"]
    kept = machine.stored_bytes()
    assert host.id.encode() in kept
    for each in (secret, code, tokens["access_token"], tokens["refresh_token"], cookie, site.passcode):
        assert each.encode() not in kept
