"""What the accounts of a multi-user server share, and what they cannot reach."""

import re

from honcho_mcp.tools.server import ToolFilter
from tests.support.honcho import HonchoView
from tests.support.http_members import at_honcho, joined, rows, signed_in, use
from tests.support.machine import eventually, ids_in, session_of
from tests.support.oauth_host import call, fields_of


def test_a_second_host_reaches_the_same_account_and_another_user_does_not(shared, upstream):
    first, second = joined(shared, upstream.key()), joined(shared, upstream.key(workspace="team"))
    use(shared, first, "honcho_set_config", key="timezone", value="Asia/Tokyo")
    assert "Asia/Tokyo" in use(shared, second, "honcho_get_config")
    assert "Asia/Tokyo" not in use(shared, joined(shared, upstream.key(), peer="lee"), "honcho_get_config")


def test_the_header_reaches_only_workspaces_that_the_grants_own_key_does(shared, upstream):
    wide, narrow = joined(shared, upstream.key()), joined(shared, upstream.key(workspace="team"))
    header = {"X-Honcho-Workspace-ID": "private"}
    use(shared, wide, "honcho_record_turn", headers=header, user_message="My diary")
    eventually(lambda: "My diary" in upstream.dump())
    for tool, arguments in (
        ("honcho_search", {"query": "diary"}),
        ("honcho_record_turn", {"user_message": "Planted"}),
    ):
        assert call(shared.http, narrow, tool, header, **arguments).status_code == 403
    assert "diary" not in use(shared, narrow, "honcho_search", query="diary")


def test_the_workspace_user_and_mode_stay_as_signed_in(shared, upstream):
    token = joined(shared, key := upstream.key())
    assert "fixed at sign-in" in use(shared, token, "honcho_set_config", key="mode", value="local")
    use(shared, token, "honcho_set_config", key="peerName", value="lee")
    http = signed_in(shared, key)
    answer = fields_of(http.get("/ui/approvals")) | {"answer": "yes"}
    assert "fixed at sign-in" in http.post("/ui/approvals", data=answer, follow_redirects=True).text
    assert "peerName: dana" in use(shared, token, "honcho_get_config")


def test_one_account_reaches_nothing_of_anothers_through_any_tool_cve_2026_33946(shared_on_both, upstream):
    site, keys = shared_on_both, {name: upstream.key(organisation=name) for name in ("a", "b")}
    a, b = joined(site, keys["a"]), joined(site, keys["b"])
    turn = use(
        site,
        b,
        "honcho_record_turn",
        conversation_id="c1",
        user_message="My quince is ripe",
        reply="Nice quince",
    )
    session, message = session_of(turn), re.search(r"\[(m_\w+)\]", turn)[1]
    use(site, b, "honcho_remember", content="Grows quince trees")
    use(site, b, "honcho_set_config", key="timezone", value="Asia/Tokyo")
    b_pages = signed_in(site, keys["b"])
    b_pages.post("/ui/pins", data={"text": "Mention quince daily"})
    use(site, b, "honcho_pin", action="add", text="More quince")
    (fact,), (pin,) = (
        ids_in(use(site, b, *asked[:1], **asked[1]))
        for asked in (("honcho_list_conclusions", {}), ("honcho_pin", {"action": "list"}))
    )
    b_view = HonchoView(upstream.url, keys["b"], "team")
    eventually(lambda: b_view.facts() and len(b_view.messages(session)) == 2)
    remote = {
        "message_id": b_view.listed(f"/sessions/{session}/messages")[0]["id"],
        "conclusion_id": b_view.listed("/conclusions")[0]["id"],
    }

    def seen_by_b():
        reads = [
            ("honcho_search", {"query": "quince"}),
            ("honcho_get_config", {}),
            ("honcho_pin", {"action": "list"}),
        ]
        stored = b_view.messages(session), b_view.facts(), b_view.ids("sessions"), b_view.ids("peers")
        return [use(site, b, tool, **arguments) for tool, arguments in reads], stored

    before = seen_by_b()
    assert "quince" in use(site, b, "honcho_get_context", session=session, query="ripe")
    values = {
        **remote,
        "session": session,
        "session_id": session,
        "session_ids": [session],
        "workspace_id": "team",
        "peer_id": "dana",
        "target_peer_id": "dana",
        "peer_ids": ["dana"],
        "peers": [{"peer_id": "lee"}],
        "query": "ripe trees daily",
        "content": "Has a cat",
        "user_message": "Hello",
        "text": "Be brief",
        "key": "timezone",
        "value": "Europe/Oslo",
        "scope_id": "s",
        "metadata": {"a": 1},
        "peer_card": ["A"],
        "conclusions": ["Has a dog"],
        "conclusion_ids": [remote["conclusion_id"]],
        "messages": [{"peer_id": "dana", "content": "Hello"}],
    }
    said = []
    for tool in ToolFilter(("memory", "api")).tools:
        given = {name: values[name] for name in tool.arguments.model_fields if name in values}
        variants = [{}]
        if "action" in tool.arguments.model_fields:
            variants = [{"action": "list"}, {"action": "remove", "id": pin}, {"action": "clear"}]
        elif key := next((name for name in ("id", "replaces") if name in tool.arguments.model_fields), None):
            variants = [{key: each} for each in (message, fact, remote["conclusion_id"], session)]
        for variant in variants:
            answer = call(site.http, a, tool.name, **given | variant)
            said.append(answer.text)
            assert answer.status_code == 200 and "hit a bug" not in answer.text, tool.name
            if tool.name == "honcho_forget" and (token := re.search(r"with confirm: (\w+)", answer.text)):
                said.append(use(site, a, tool.name, **given | variant, confirm=token[1]))
    a_pages = signed_in(site, keys["a"])
    for path in (
        "/",
        "/sessions",
        "/facts",
        "/pins",
        "/recall",
        "/backlog",
        "/approvals",
        "/account",
        "/search?q=ripe",
    ):
        said.append(a_pages.get(f"/ui{path}").text)
    for grant in re.findall(r'name="grant" value="(\w+)"', b_pages.get("/ui/account").text):
        a_pages.post("/ui/account/revoke", data=fields_of(a_pages.get("/ui/account")) | {"grant": grant})

    assert len(said) > 60 and not re.search("(?i)quince|Tokyo", "".join(said))
    assert "call again with confirm" in "".join(said)
    assert seen_by_b() == before
    assert "More quince" in b_pages.get("/ui/approvals").text


def test_deleting_an_account_leaves_nothing_of_it(shared_on_both, upstream, machine):
    key, host = upstream.key(), shared_on_both.host()
    other = joined(shared_on_both, upstream.key(organisation="other"), peer="lee")
    use(shared_on_both, other, "honcho_remember", content="Has a cat")
    token = host.confirm(host.http.get(at_honcho(host)))["access_token"]
    use(shared_on_both, token, "honcho_record_turn", user_message="My quince is ripe")
    eventually(lambda: not rows(shared_on_both)["outbox"])
    http = signed_in(shared_on_both, key)
    form = fields_of(http.get("/ui/account"))
    http.follow_redirects = True
    assert http.post("/ui/account/delete", data=form | {"confirm": "lee"}).status_code == 400
    assert "is deleted" in http.post("/ui/account/delete", data=form | {"confirm": "dana"}).text

    assert not re.search("quince|dana", str(rows(shared_on_both)))
    assert [len(rows(shared_on_both)[table]) for table in ("owners", "credentials", "grants")] == [1, 1, 1]
    assert b"quince" not in machine.stored_bytes()
    assert call(shared_on_both.http, token).status_code == 401
    assert upstream.issued[0].revoked and "quince" in upstream.dump()
    assert "Has a cat" in use(shared_on_both, other, "honcho_list_conclusions")
