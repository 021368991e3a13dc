"""The tool list is public API, and every conversation pays for it."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from honcho_mcp.config.paths import SKILL_NAMES, skills_dir
from honcho_mcp.tools.toolsets import TOOLSETS
from tests.support.machine import eventually

SNAPSHOTS = Path(__file__).with_name("snapshots")
# Local mode lists one tool less. Listing makes no request.
WITH_HONCHO = {"HONCHO_MCP_MODE": "honcho", "HONCHO_BASE_URL": "http://127.0.0.1:9"}
MEMORY_TOOLS = [
    "honcho_turn",
    *("honcho_get_context", "honcho_record_turn", "honcho_search", "honcho_read", "honcho_chat"),
    "honcho_remember",
    *("honcho_list_conclusions", "honcho_delete_conclusion", "honcho_get_representation", "honcho_forget"),
    *("honcho_pin", "honcho_setup", "honcho_status", "honcho_get_config", "honcho_set_config"),
]


def listing(host):
    return [
        tool.model_dump(by_alias=True, exclude_none=True, mode="json") for tool in host.do("list_tools").tools
    ]


def keywords(schema):
    if isinstance(schema, dict):
        for name, value in schema.items():
            yield name, value
            yield from keywords(value)


def test_the_default_tools_and_instructions_fit_their_budget(machine):
    with machine.serve(env=WITH_HONCHO) as host:
        tools = listing(host)
        whole = {"tools": tools, "instructions": host.client.instructions}
    assert [tool["name"] for tool in tools] == MEMORY_TOOLS
    assert len(json.dumps(whole, separators=(",", ":")).encode()) < 8_000


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_schemas_are_flat_annotated_and_match_their_snapshot(machine, toolset):
    with machine.serve("--toolsets", toolset, env=WITH_HONCHO) as host:
        tools = listing(host)
    for tool in tools:
        assert tool["title"]
        assert "readOnlyHint" in tool["annotations"]
        for name, value in keywords(tool["inputSchema"]):
            assert name not in ("$ref", "anyOf", "oneOf", "allOf")
            assert not (name == "type" and isinstance(value, list))
    snapshot = SNAPSHOTS / f"{toolset}.json"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(json.dumps(tools, indent=1) + "\n")
    assert tools == json.loads(snapshot.read_text()), "If the change is meant, run with UPDATE_SNAPSHOTS=1"


def test_read_only_hides_and_refuses_writers(machine):
    with machine.serve("--read-only") as host:
        tools = listing(host)
        assert {tool["annotations"]["readOnlyHint"] for tool in tools} == {True}
        assert "honcho_search" in host.tool_names()
        for name in ("honcho_remember", "honcho_add_conclusion"):
            assert "read-only" in host.error(name, content="I keep bees")


def test_a_host_with_hooks_has_no_second_recorder(machine):
    with machine.serve("--capture", "hooks", env=WITH_HONCHO) as host:
        assert set(MEMORY_TOOLS) - set(host.tool_names()) == {"honcho_turn", "honcho_record_turn"}
        assert "hooks" in host.error("honcho_record_turn", reply="hi")


def test_local_mode_does_not_list_honcho_chat_but_answers_it(machine):
    with machine.serve() as host:
        assert set(MEMORY_TOOLS) - set(host.tool_names()) == {"honcho_chat"}
        assert "local mode" in host.call("honcho_chat", query="Who am I?")


@pytest.mark.parametrize("protocol", ["legacy", "auto"])
def test_a_host_is_told_when_honcho_chat_appears(machine, honcho, protocol):
    notices = []

    async def note(message):
        notices.append(getattr(message, "method", None))

    with machine.serve(mode=protocol, message_handler=note) as host, ExitStack() as stack:
        assert host.client.server_capabilities.tools.list_changed
        if protocol == "auto":
            listening = host.client.listen(tools_list_changed=True)
            stack.enter_context(host.portal.wrap_async_context_manager(listening))
        assert "honcho_chat" not in host.tool_names()
        host.call("honcho_status")
        machine.configure(baseUrl=honcho.url)
        host.call("honcho_status")
        eventually(lambda: "notifications/tools/list_changed" in notices)
        assert "honcho_chat" in host.tool_names()
        host.call("honcho_status")
    assert notices.count("notifications/tools/list_changed") == 1


def test_arguments_are_read_as_hosts_send_them(machine):
    with machine.serve() as host:
        absent = {"session": "null", "group": "", "routine": None, "project": "null", "speaker": ""}
        receipt = host.call("honcho_record_turn", user_message="null", conversation_id=42, **absent)
        assert receipt.startswith("session: test-host-conv-42\n")
        assert ": null" in host.call("honcho_search", query="null", limit="5", only_session="false", after="")

        assert "`user_message`" in host.error("honcho_record_turn", message="my words", reply="ok")
        assert "`conversation_id`" in host.error("honcho_get_context", conversationId="c")
        assert "`query` is required" in host.error("honcho_search", query=" ")
        assert "whole number" in host.error("honcho_search", query="x", limit="many")
        assert "1 to 100" in host.error("honcho_search", query="x", limit=101)
        assert "must be a date" in host.error("honcho_search", query="x", after="last week")
        assert "must be text" in host.error("honcho_record_turn", reply=["a", "b"])
        assert "one of: add, list" in host.error("honcho_pin", action="delete")
        assert "Did you mean honcho_search" in host.error("honcho_serch", query="x")
        assert "0 facts" in host.call("honcho_status")
        assert "1 message," in host.call("honcho_status")


@pytest.mark.parametrize("protocol", ["legacy", "auto"])
def test_prompts_and_skills_are_offered(machine, protocol):
    with machine.serve(mode=protocol) as host:
        assert [prompt.name for prompt in host.do("list_prompts").prompts] == [
            "setup",
            "status",
            "about_me",
            "core_facts",
        ]
        assert "honcho_get_representation" in host.do("get_prompt", "about_me").messages[0].content.text
        texts = [
            host.do("read_resource", each.uri).contents[0].text
            for each in host.do("list_resources").resources
        ]
    assert texts == [(skills_dir() / name / "SKILL.md").read_text(encoding="utf-8") for name in SKILL_NAMES]


@pytest.mark.parametrize("name", SKILL_NAMES)
def test_a_skill_is_valid_and_fills_one_screen(name):
    from skills_ref import validate

    assert validate(skills_dir() / name) == []
    assert len((skills_dir() / name / "SKILL.md").read_text(encoding="utf-8").splitlines()) <= 50
