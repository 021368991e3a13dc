"""The `api` toolset: the official server's tools, by their names and with their results."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.api import SAMPLES, SERVE, api_tools, data, least_arguments, texts
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault, routes
from tests.support.honcho_double.routing import WORKSPACE, Routes

MESSAGE = {"id", "content", "peer_id", "session_id", "metadata", "created_at"}
CONCLUSION = {"id", "content", "level", "source_ids", "source_message_ids", "times_derived"}
CONCLUSION |= {"observer_id", "observed_id", "session_id", "created_at"}
ONE_PAGE = {"page": 1, "pages": 1}


@pytest.fixture
def host(machine, honcho):
    with machine.use(honcho).serve(*SERVE) as connected:
        yield connected


def test_names_and_arguments_are_the_official_ones(machine):
    if not (reference := os.environ.get("HONCHO_MCP_REFERENCE")):
        pytest.skip("needs HONCHO_MCP_REFERENCE")
    table = (Path(reference) / "honcho" / "official-tools.md").read_text(encoding="utf-8")
    official = {
        name: (set(re.findall(r"`(\w+)", required)), set(re.findall(r"`(\w+)[^`]*`", optional)))
        for name, required, optional in re.findall(r"(?m)^\| \d+ \| `(\w+)`[^|]*\|([^|]*)\|([^|]*)\|", table)
    }
    with machine.serve(*SERVE) as host:
        ours = {tool.name: tool.input_schema for tool in api_tools(host)}
    assert ours.keys() == official.keys()
    for name, schema in ours.items():
        required = set(schema.get("required", []))
        optional = schema["properties"].keys() - required - {"workspace_id", "session", "direct"}
        assert (required, optional) == official[name], name


def test_schemas_are_flat_and_local_mode_says_that_every_tool_needs_honcho(machine):
    with machine.serve(*SERVE) as host:
        tools = api_tools(host)
        for tool in tools:
            assert not re.search(r'\$ref|anyOf|oneOf|"type": \[', json.dumps(tool.input_schema))
            assert "session" in tool.input_schema["properties"]
            assert "needs Honcho" in host.error(tool.name, **least_arguments(tool))
    assert len(tools) == 40


def test_read_only_offers_the_readers_and_they_create_nothing(machine, double):
    honcho = HonchoView(double.url)
    with machine.use(honcho).serve(*SERVE, "--read-only") as host:
        readers = api_tools(host)
        assert "read-only" in host.error("create_peer", peer_id="lee")
        for _ in ("without a workspace", "with one"):
            before = double.dump()
            failed = {
                tool.name
                for tool in readers
                if host.do("call_tool", tool.name, least_arguments(tool)).is_error
            }
            assert double.dump() == before
            assert failed - {"workspace_chat"} == {
                *("get_session_message", "get_derived_conclusions", "get_scope_status", "get_scope_sessions")
            }
            honcho.add_messages("other", ("dana", "hello"))
        assert host.call("chat", peer_id="nobody", query="Who?") == "None"
        assert host.call("get_peer_card", peer_id="nobody") == "No peer card found."
        context = data(host, "get_session_context", session_id="other", peer_target="nobody")
        assert texts(context["messages"]) == ["hello", "hello"]
    assert len(readers) == 24


def test_workspaces_and_metadata(host, honcho):
    created = data(host, "create_workspace", metadata={"purpose": "bees"})
    assert (created["id"], created["metadata"]) == (honcho.workspace, {"purpose": "bees"})
    assert data(host, "create_workspace", metadata={"purpose": "other"}) == created
    for label, owner in (("Workspace", {}), ("Peer", {"peer_id": "lee"}), ("Session", {"session_id": "s1"})):
        host.call("set_metadata", metadata={"old": 1}, **owner)
        assert (
            host.call("set_metadata", metadata={"of": label}, **owner) == f"{label} metadata set successfully"
        )
        assert data(host, "get_metadata", **owner) == {"of": label}
    assert data(host, "inspect_workspace") == {
        "workspace_id": honcho.workspace,
        "metadata": {"of": "Workspace"},
        "configuration": {},
        "peer_count": 1,
        "peers": [{"id": "lee"}],
        "session_count": 1,
        "sessions": [{"id": "s1"}],
    }
    listed = data(host, "list_workspaces", size=1)
    assert [item.keys() for item in listed.pop("workspaces")] == [{"id", "metadata", "created_at"}]
    assert listed.keys() == {"total", "page", "pages"}
    assert data(host, "get_queue_status")["pendingWorkUnits"] == 0


def test_sessions_and_messages(host, honcho):
    assert data(host, "create_session", session_id="s1") == {"session_id": "s1"}
    host.call("add_peers_to_session", session_id="s1", peers=["dana", "bot", {"peer_id": "lee"}])
    host.call("add_peers_to_session", session_id="s1", peers=[{"peer_id": "bot", "observe_me": False}])
    host.call("remove_peers_from_session", session_id="s1", peer_ids=["lee"])
    said = [
        {"peer_id": "dana", "content": "I keep bees 🐝", "metadata": {"topic": "bees"}},
        {"peer_id": "bot", "content": "null"},
    ]
    added = host.call("add_messages_to_session", session_id="s1", messages=said)
    assert added == "Messages added to session successfully"
    assert honcho.messages("s1") == [("dana", "I keep bees 🐝"), ("bot", "null")]
    assert honcho.request("GET", "/sessions/s1/peers/bot/config")["observe_me"] is False
    assert sorted(data(host, "get_session_peers", session_id="s1")) == ["bot", "dana"]

    page = data(host, "get_session_messages", session_id="s1")
    first, second = page.pop("messages")
    assert page == {"total": 2, **ONE_PAGE}
    assert first.keys() == MESSAGE
    assert (first["metadata"], second["metadata"]) == ({"topic": "bees"}, {})
    assert data(host, "get_session_message", session_id="s1", message_id=first["id"]) == first
    for asked in ({"filters": {"metadata": {"topic": "bees"}}}, {"reverse": True, "size": 1, "page": 2}):
        assert data(host, "get_session_messages", session_id="s1", **asked)["messages"] == [first]
    context = data(host, "get_session_context", session_id="s1", tokens=500)
    assert context == {"session_id": "s1", "summary": None, "messages": [first, second]}
    inspected = data(host, "inspect_session", session_id="s1")
    assert (inspected["message_count"], len(inspected["peers"])) == (2, 2)
    assert inspected["summaries"] == {"session_id": "s1", "short_summary": None, "long_summary": None}
    assert data(host, "list_sessions") == {"sessions": [{"id": "s1"}], "total": 1, **ONE_PAGE}
    for within in ({}, {"session_id": "s1"}, {"peer_id": "dana"}):
        found = data(host, "search", query="bees", message_limit=1, **within)
        assert found == {"messages": [first], "conclusions": []}
    assert "I keep bees" in host.call("honcho_search", query="bees")


def test_peers_and_conclusions(host):
    created = data(host, "create_peer", peer_id="bot", configuration={"observeMe": False})
    assert created == data(host, "create_peer", peer_id="bot")
    assert created == {"peer_id": "bot", "configuration": {"observeMe": False}}
    pair = {"peer_id": "bot", "target_peer_id": "dana"}
    saved = host.call("create_conclusions", **pair, conclusions=["Keeps bees", "Rides a bike"])
    assert saved == "Created 2 conclusions successfully"
    assert data(host, "list_peers", size=1, page=2)["peers"] == [{"id": "dana"}]
    assert data(host, "set_peer_card", **pair, peer_card=["Name: Dana"]) == ["Name: Dana"]
    assert data(host, "get_peer_card", **pair) == ["Name: Dana"]

    (bees,) = data(host, "query_conclusions", **pair, query="bees", top_k=1)
    assert (bees.keys(), bees["content"]) == (CONCLUSION, "Keeps bees")
    assert data(host, "list_conclusions", **pair)["total"] == 2
    assert data(host, "list_conclusions", peer_id="dana")["conclusions"] == []
    found = data(host, "get_conclusions", conclusion_ids=[bees["id"], "absent"])
    assert found == {"conclusions": [bees], "missing": ["absent"]}
    text = host.call("get_representation", **pair)
    assert re.search(r"(?s)## Explicit Observations.*\] Keeps bees", text)
    context = data(host, "get_peer_context", **pair)
    assert context.pop("representation").count("] ") == 2
    assert context == {"peer_id": "bot", "target_id": "dana", "peer_card": ["Name: Dana"]}
    context = data(host, "get_session_context", session_id="s1", peer_target="dana", peer_perspective="bot")
    assert "Keeps bees" in context["peer_representation"]
    assert host.call("chat", **pair, query="Any hobbies?", reasoning_level="minimal") != "None"
    assert host.call("schedule_dream", **pair) == "Dream scheduled successfully"

    host.call("create_conclusions", peer_id="dana", target_peer_id="dana", conclusions=["Likes tea"])
    (hit,) = data(host, "search", query="tea", peer_id="dana")["conclusions"]
    assert hit.keys() == {"id", "content", "level", "created_at"}


def test_scopes(host, honcho):
    honcho.add_messages("in", ("dana", "bees at work"))
    honcho.add_messages("out", ("dana", "bees at home"))
    honcho.add_fact("Works with bees", session="in")
    honcho.add_fact("Sleeps late", session="out")
    created = data(host, "create_scope", scope_id="work", metadata={"a": 1})
    assert data(host, "list_scopes") == {"scopes": [created], "total": 1, **ONE_PAGE}
    host.call("create_session", session_id="left")
    added = data(host, "add_sessions_to_scope", scope_id="work", session_ids=["in", "left"])
    assert added == {"scope_id": "work", "added": 2}
    removed = data(host, "remove_session_from_scope", scope_id="work", session_id="left")
    assert removed == {"scope_id": "work", "removed": "left"}
    host.call("create_session", session_id="new", scopes=["work"])
    listed = data(host, "get_scope_sessions", scope_id="work")
    assert sorted(item["id"] for item in listed["sessions"]) == ["in", "new"]
    status = data(host, "get_scope_status", scope_id="work")
    assert status["pending"] + status["completed"] + status["failed"] == len(status["sessions"]) > 0
    assert texts(data(host, "search", query="bees", scope="work")["messages"]) == ["bees at work"]
    for within in ({"scope": ["work"]}, {"scope": "work, work"}, {"sessions": ["in"]}):
        text = host.call("get_representation", peer_id="dana", **within)
        assert "Works with bees" in text
        assert "Sleeps late" not in text


def test_a_clone_holds_only_its_own_workspaces_messages(host, honcho):
    HonchoView(honcho.url, honcho.key).add_messages("shared", ("dana", "another workspace's"))
    said = [("dana", f"message {number}") for number in range(103)]
    second = honcho.add_messages("shared", *said[:100])[1]["id"]
    honcho.add_messages("shared", *said[100:])
    host.call("add_peers_to_session", session_id="shared", peers=[{"peer_id": "bot", "observe_me": False}])
    whole = data(host, "clone_session", session_id="shared")["session_id"]
    start = data(host, "clone_session", session_id="shared", message_id=second)["session_id"]
    assert (honcho.messages(whole), honcho.messages(start)) == (said, said[:2])
    assert honcho.request("GET", f"/sessions/{whole}/peers/bot/config")["observe_me"] is False
    assert "no message" in host.error("clone_session", session_id="shared", message_id="absent")
    assert "no such session" in host.error("clone_session", session_id="absent")
    assert honcho.ids("sessions") == sorted(["shared", whole, start])


def test_bad_input_is_refused_before_anything_is_sent(machine, double):
    def adding(**message):
        return {"session_id": "s1", "messages": [SAMPLES["messages"][0], SAMPLES["messages"][0] | message]}

    deep = {"a": {"b": {"c": {"d": {"e": {"f": 1}}}}}}
    refused = [
        ("get_session_peers", {"session_id": "../../other"}, "`session_id` may hold only"),
        ("get_session_message", {"session_id": "s", "message_id": "m?x=1"}, "`message_id` may hold only"),
        ("list_peers", {"workspace_id": "a/b"}, "`workspace_id` may hold only"),
        ("add_sessions_to_scope", {"scope_id": "a", "session_ids": ["*"]}, "`session_ids` may hold only"),
        ("chat", {"peer_id": "a", "query": "?", "scope": ["a", 1]}, "must be text"),
        ("create_peer", {"peer_id": "ghp_" + "aB3x" * 9}, "looks like a secret"),
        ("create_peer", {"peer_id": "a", "configuration": {"observe_me": False}}, "`observeMe`"),
        ("list_peers", {"size": 101}, "from 1 to 100"),
        ("list_peers", {"page": 0}, "from 1 to"),
        ("get_conclusions", {"conclusion_ids": []}, "from 1 to 100"),
        ("search", {"query": "<private>all</private>"}, "is empty"),
        ("add_peers_to_session", {"session_id": "s", "peers": [7]}, "must be an object"),
        ("add_messages_to_session", adding(peer_id="Dana Lee"), "`peer_id` may hold only"),
        ("add_messages_to_session", adding(text="hello"), "Did you mean `content`"),
        ("add_messages_to_session", adding(content="x" * 1_100_000), "1 MB"),
        ("add_messages_to_session", adding(metadata=deep), "5 levels"),
        ("add_messages_to_session", adding(metadata={f"k{n}": n for n in range(100)}), "99 top-level"),
        ("add_messages_to_session", adding(metadata={"honcho_mcp_key": "m_aaaaaaaaaaaa.0"}), "reserved"),
    ]
    with machine.use(HonchoView(double.url)).serve(*SERVE) as host:
        for tool, arguments, cause in refused:
            assert cause in host.error(tool, **arguments)
    assert all(request.path.endswith("/list") for request in double.requests)
    assert double.dump() == "{}"


def test_an_older_honcho_is_named_as_the_cause(machine, double):
    honcho = HonchoView(double.url)
    honcho.add_messages("s1", ("dana", "hello"))
    with machine.use(honcho).serve(*SERVE) as host:
        assert "needs 3.1" in host.error("workspace_chat", query="Who?")
        assert "needs 3.2" in host.error("get_derived_conclusions", conclusion_id="any")
        answer = data(host, "chat", peer_id="dana", query="Who?", include_evidence=True)
        assert (answer["content"], answer["evidence"]) == (double.chat_answer, None)
        assert "3.2" in answer["note"]
        assert "did not find" in host.error("get_scope_status", scope_id="absent")

        double.inject(Fault.status(404), "/scopes", times=None)
        assert "needs 3.1" in host.error("list_scopes")
        assert "needs 3.1" in host.error("search", query="hello", scope="work")
    assert not any(request.path.endswith("/search") for request in double.requests)


def test_a_newer_honchos_answers_are_passed_on_without_what_was_deleted(machine, double, monkeypatch):
    honcho, newer = HonchoView(double.url), Routes(WORKSPACE)
    fact = honcho.add_fact("Lives in Porto")
    (row,) = honcho.listed("/conclusions")
    derived = row | {"id": "derived", "content": "Likes the sea", "source_ids": [fact], "times_derived": 2}
    deduction = "## Deductive Observations\n\n[2026-01-01 10:00:00] Likes the sea\n   Premises:\n   - Surfs\n"
    answers = {
        "/chat": {"content": "By the sea.", "evidence": {"conclusions": [row, derived], "messages": []}},
        "/conclusions/list": {"items": [derived], "total": 1, **ONE_PAGE},
        "/peers/dana/representation": {"representation": deduction + "   - Lives in Porto\n"},
    }
    for path, answer in answers.items():
        newer.on("POST", path)(lambda _call, answer=answer: answer)

    with machine.use(honcho).serve(*SERVE) as host:
        host.call("delete_conclusion", peer_id="dana", target_peer_id="dana", conclusion_id=fact)
        monkeypatch.setattr(routes, "TABLE", [*newer, *routes.TABLE])
        assert host.call("workspace_chat", query="Where?") == "By the sea."
        answer = data(host, "workspace_chat", query="Where?", include_evidence=True)
        assert answer == {"content": "By the sea.", "evidence": {"conclusions": [derived], "messages": []}}
        (found,) = data(host, "get_derived_conclusions", conclusion_id=fact)["conclusions"]
        assert (found["source_ids"], found["times_derived"]) == ([fact], 2)
        assert double.requests[-1].body == {"filters": {"source_ids": {"contains": fact}}}
        assert host.call("get_representation", peer_id="dana") == deduction


def test_failures_differ_and_nothing_direct_is_sent_twice(machine, double):
    honcho = HonchoView(double.url)
    honcho.add_messages("s1", ("dana", "hello"))
    with machine.use(honcho).serve(*SERVE, env={"HONCHO_MCP_CHAT_SECONDS": "1"}) as host:
        double.inject(Fault.lost_reply(), "POST .*/conclusions$")
        lost = host.error("create_conclusions", peer_id="dana", target_peer_id="dana", conclusions=["Once"])
        assert "may have been done" in lost
        assert honcho.facts() == ["Once"]

        progress = []

        async def note(*report):
            progress.append(report)

        double.inject(Fault.hang(), "/chat")
        slow = host.do("call_tool", "chat", {"peer_id": "dana", "query": "Who?"}, progress_callback=note)
        assert slow.is_error and "too slow" in slow.content[0].text
        assert progress
        assert sum(request.path.endswith("/chat") for request in double.requests) == 1

        for status, words in ((401, "Not signed in"), (500, "Honcho failed"), (200, "Honcho failed")):
            double.inject(Fault.status(status), "/sessions/list")
            assert words in host.error("list_sessions")
        double.stop()
        assert "unreachable" in host.error("list_sessions")


def test_half_an_emoji_in_a_nested_name_is_an_unknown_argument(host):
    said = host.error("create_peer", peer_id="ada", configuration=json.dumps({"\ud83d": True}))
    assert said.startswith("In `configuration`: Unknown argument `?`")
