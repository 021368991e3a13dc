"""A multi-user server: signing in to Honcho, and the life of a credential."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from honcho_mcp.config.errors import UserError
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.http_members import at_honcho, joined, rows, use
from tests.support.machine import eventually, session_of
from tests.support.oauth_host import call, fields_of, query_of, rpc, submit


def test_a_key_typed_on_the_page_is_used_for_that_grant_and_kept_encrypted(shared, upstream, machine):
    key = upstream.key(organisation="acme")
    seen_before = len(upstream.requests)
    token = joined(shared, key)
    session = session_of(use(shared, token, "honcho_record_turn", user_message="I keep bees"))
    eventually(lambda: "I keep bees" in upstream.dump())
    assert HonchoView(upstream.url, key, "team").messages(session) == [("dana", "I keep bees")]
    assert {each.bearer for each in upstream.requests[seen_before:] if each.status != 401} == {key}
    assert key.encode() not in machine.stored_bytes()
    config = use(shared, token, "honcho_get_config")
    assert key not in config and "operator" not in config and "ops" not in config


def test_a_turn_is_delivered_with_the_key_of_the_grant_that_recorded_it(shared_on_both, upstream):
    tokens = {key: joined(shared_on_both, key) for key in (upstream.key(), upstream.key())}
    joined(shared_on_both, upstream.key())

    def writes():
        return [each.bearer for each in upstream.requests if each.path.endswith("/messages")]

    for number, token in enumerate([*tokens.values()] * 2):
        use(shared_on_both, token, "honcho_record_turn", user_message=f"Turn {number}")
        eventually(lambda: not rows(shared_on_both)["outbox"])
    assert writes() == [*tokens] * 2


def test_the_page_suggests_what_other_bots_use_and_creates_nothing(shared, upstream):
    key = upstream.key()
    for name, metadata in (("cursor", {"default_workspace": "home"}), ("home", {"user_peer": "Dana"})):
        view = HonchoView(upstream.url, key, name)
        view.add_messages("earlier", ("Dana", "Hello"))
        view.request("PUT", "", {"metadata": metadata})
    before, host = upstream.dump(), shared.host()
    page = submit(host.http, host.ask(), key=f" {key}\n")
    assert fields_of(page).items() >= {"workspace": "home", "peer": "Dana"}.items()
    assert key not in page.text
    assert query_of(submit(host.http, page, decision="deny"))["error"] == "access_denied"
    assert upstream.dump() == before
    assert "You cancelled" in submit(host.http, page).text


def test_mistakes_on_the_pages_can_be_put_right(shared, upstream):
    host = shared.host()
    for key, said in (("wrong", "did not accept"), ("clé à moi", "Paste your"), ("", "Paste your")):
        assert said in submit(host.http, host.ask(), key=key).text
    page = submit(host.http, host.ask(), key=upstream.key(workspace="team"))
    assert fields_of(page)["workspace"] == "team"
    for typed, said in (
        ({"workspace": "other", "peer": "dana"}, "may not use"),
        ({}, "blank"),
        ({"peer": "Miso"}, "same name"),
    ):
        assert said in submit(host.http, page, **typed).text
    assert "workspace: team" in use(shared, host.confirm(page)["access_token"], "honcho_get_context")


def test_a_key_for_a_workspace_that_does_not_exist_yet_delivers(shared, upstream):
    token = joined(shared, upstream.key(workspace="team"))
    use(shared, token, "honcho_record_turn", user_message="I keep bees")
    eventually(lambda: "I keep bees" in upstream.dump())


def test_a_key_for_one_peer_cannot_sign_in(shared, upstream):
    host = shared.host()
    page = submit(host.http, host.ask(), key=upstream.key(workspace="team", peer="lee"))
    assert submit(host.http, page, workspace="team", peer="dana").status_code == 403


def test_wrong_keys_are_limited(shared):
    host = shared.host()
    assert [submit(host.http, host.ask(), key="guess").status_code for _ in range(11)] == [403] * 10 + [429]


def test_consent_comes_before_honcho_for_every_client_ghsa_c2jp_c369_7pvx(shared, upstream):
    first = shared.host()
    first.confirm(first.http.get(at_honcho(first)))
    second = shared.host(client_name="Stranger")
    second.http = first.http
    page = second.ask()
    assert page.status_code == 200 and "Stranger" in page.text
    assert f"{upstream.url}/authorize" not in page.text
    assert submit(second.http, page, decision="honcho", csrf="").status_code == 403


def test_only_the_browser_that_consented_can_finish_cve_2026_27124(shared, upstream):
    host, other = shared.host(), shared.host()
    other.ask()
    callback = at_honcho(host)
    for http in (shared.browser(), other.http):
        assert http.get(callback).status_code == 403
    assert not upstream.issued
    page = host.http.get(callback, follow_redirects=True)
    assert host.http.get(callback, follow_redirects=True).url == page.url and len(upstream.issued) == 1
    assert other.http.get(page.url).status_code == 403
    stolen = {"csrf": fields_of(other.ask())["csrf"], "workspace": "team", "peer": "dana"}
    assert submit(other.http, page, **stolen).status_code == 403
    assert host.confirm(page)["access_token"]


def test_declining_at_honcho_returns_to_the_consent_page(shared, upstream):
    upstream.organisation = None
    host = shared.host()
    assert "declined" in host.http.get(at_honcho(host)).text


def test_honchos_token_is_refreshed_once_across_replicas(upstream, database_url, open_site, machine):
    replicas = [open_site(multi_user=True, database_url=database_url) for _ in range(2)]
    host = replicas[0].host()
    token = host.confirm(host.http.get(at_honcho(host)))["access_token"]
    HonchoView(upstream.url, upstream.key(), "team").add_messages("earlier", ("dana", "I keep bees"))
    upstream.expire_tokens()
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda replica: use(replica, token, "honcho_search", query="bees"), replicas * 4)
        assert all("I keep bees" in text for text in found)
    assert upstream.refreshes == 1
    assert not any(secret in str(rows(replicas[0])) for secret in upstream.secrets())

    upstream.end(upstream.issued[0])
    assert call(replicas[1].http, token, "honcho_search", query="bees").status_code == 401


def test_a_dead_credential_gives_a_401_but_recording_queues_for_the_next_sign_in(shared_on_both, upstream):
    key, host = upstream.key(), shared_on_both.host()
    tokens = host.join(key)
    token, sibling = tokens["access_token"], joined(shared_on_both, sibling_key := upstream.key())
    upstream.revoke(key)
    for tool, arguments in (
        ("honcho_search", {"query": "bees"}),
        ("honcho_get_config", {}),
        ("honcho_chat", {"query": "?"}),
    ):
        refused = call(shared_on_both.http, token, tool, **arguments)
        assert refused.status_code == 401 and "resource_metadata" in refused.headers["www-authenticate"]
    assert host.refresh(tokens["refresh_token"]).json()["error"] == "invalid_grant"
    assert call(shared_on_both.http, sibling).status_code == 200

    upstream.revoke(sibling_key)
    assert call(shared_on_both.http, sibling, "honcho_chat", query="bees?").status_code == 401
    assert rpc(shared_on_both.http, token, "tools/list").status_code == 200
    assert "queued" in use(shared_on_both, token, "honcho_record_turn", user_message="I keep bees")
    assert call(shared_on_both.http, token, "honcho_turn", message="I sell honey").status_code == 401
    joined(shared_on_both, upstream.key(organisation="other"))
    assert "bees" not in upstream.dump()
    joined(shared_on_both, fresh := upstream.key())
    eventually(lambda: HonchoView(upstream.url, fresh, "team").ids("sessions"))
    eventually(lambda: upstream.dump().count("I keep bees") == upstream.dump().count("I sell honey") == 1)


def test_a_host_that_only_records_loses_its_grant_at_the_next_refresh(shared, upstream):
    host = shared.host()
    tokens = host.refresh(host.join(key := upstream.key())["refresh_token"]).json()
    upstream.revoke(key)
    assert host.refresh(tokens["refresh_token"]).json()["error"] == "invalid_grant"


def test_an_outage_or_a_passing_refusal_does_not_sign_anyone_out(shared, upstream):
    host = shared.host()
    tokens = host.join(key := upstream.key())
    token = tokens["access_token"]
    upstream.revoke(key)
    assert call(shared.http, token, "honcho_search", query="bees").status_code == 401
    upstream.accept(key)
    assert call(shared.http, token).status_code == 200
    upstream.stop()
    assert host.refresh(tokens["refresh_token"]).status_code == 200
    assert "unreachable" in use(shared, token, "honcho_search", query="bees")


def test_revoking_a_grant_delivers_its_backlog_and_then_drops_its_credential(shared_on_both, upstream):
    host = shared_on_both.host()
    tokens = host.confirm(host.http.get(at_honcho(host)))
    upstream.stop()
    use(shared_on_both, tokens["access_token"], "honcho_record_turn", user_message="I keep bees")
    host.revoke(tokens["refresh_token"])
    shared_on_both.portal.call(shared_on_both.service.clean_up)
    upstream.start()
    eventually(lambda: "I keep bees" in upstream.dump())
    eventually(
        lambda: (
            shared_on_both.portal.call(shared_on_both.service.clean_up)
            or not rows(shared_on_both)["credentials"]
        )
    )
    assert upstream.issued[0].revoked


def test_tokens_do_not_cross_between_one_owner_and_multi_user(shared, upstream, open_site, machine):
    made = machine.run("token", "create", "laptop")
    assert "/ui/account" in made.stderr
    assert call(shared.http, made.stdout.strip()).status_code == 401
    single = open_site()
    assert call(shared.http, single.token()).status_code == 401
    assert call(single.http, joined(shared, upstream.key())).status_code == 401


def test_a_key_never_goes_to_another_honcho(shared, upstream, open_site, machine):
    token = joined(shared, key := upstream.key())
    with HonchoDouble(auth=True) as moved:
        machine.configure(baseUrl=moved.url)
        assert call(open_site(multi_user=True).http, token, "honcho_search", query="bees").status_code == 401
        assert key not in {request.bearer for request in moved.requests}


def test_a_honcho_that_accepts_any_key_is_refused_at_start_and_at_sign_in(shared, upstream, open_site):
    upstream.auth = False
    with pytest.raises(UserError, match="accepts any key"):
        open_site(multi_user=True)
    host = shared.host()
    assert "accepts any key" in submit(host.http, host.ask(), key="anything").text


def test_a_honcho_that_was_down_at_start_lets_nobody_in_if_it_comes_up_open(upstream, open_site):
    upstream.stop()
    host = open_site(multi_user=True).host()
    assert submit(host.http, host.ask(), key="anything").status_code == 502
    upstream.auth = False
    upstream.start()
    assert "accepts any key" in submit(host.http, host.ask(), key="anything").text


def test_a_replica_with_another_secret_key_does_not_start(shared, open_site, monkeypatch, machine):
    assert (machine.data / "server.key").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("HONCHO_MCP_SECRET_KEY", "another " * 5)
    with pytest.raises(UserError, match="same HONCHO_MCP_SECRET_KEY"):
        open_site(multi_user=True)
    machine.run("token", "revoke", "--all")
    assert open_site(multi_user=True).http.get("/health").status_code == 200


def test_a_member_cannot_choose_the_model_and_status_does_not_name_its_folder(
    shared, upstream, monkeypatch, tmp_path
):
    monkeypatch.setenv("HONCHO_MCP_EMBEDDING_MODEL", str(tmp_path / "operators-folder"))
    token = joined(shared, upstream.key(organisation="acme"))
    answer = call(shared.http, token, "honcho_set_config", key="embeddingModel", value="someone/else")
    assert "honcho-mcp config" in answer.text
    assert "someone/else" not in str(rows(shared))
    status = use(shared, token, "honcho_status")
    assert "By words alone" in status and "operators-folder" not in status


def test_a_turn_retried_side_by_side_is_one_turn_and_its_handle_is_no_other_accounts(
    shared_on_both, upstream
):
    dana, lee = (joined(shared_on_both, upstream.key(organisation=name)) for name in ("one", "two"))

    def turn(token, **arguments):
        return use(shared_on_both, token, "honcho_turn", **arguments)

    turn(dana, message="My job", core_facts=["Works at Halden Bank"])
    turn(dana, message="News", facts=["Left Halden Bank and works at Orbis"])
    with ThreadPoolExecutor(4) as pool:
        firsts = set(pool.map(lambda _: turn(dana, message="I keep bees"), range(4)))
        [chat] = set(map(session_of, firsts))
        list(pool.map(lambda _: turn(dana, message="Two", last_reply="How many?", session=chat), range(4)))
    assert all(first.index("Orbis") < first.index("Works at") for first in firsts)
    assert "has 3 messages" in use(shared_on_both, dana, "honcho_read", id=chat)

    theirs = turn(lee, message="What do I keep? zebra", session=chat, off_record=True)
    assert "bees" not in theirs and "Halden" not in theirs
    assert "off the record" not in turn(dana, message="Three soon", last_reply="Nice", session=chat)
    assert "zebra" not in upstream.dump() + str(rows(shared_on_both))
