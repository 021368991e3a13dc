import json
import os
import shlex
import subprocess
import sys

import pytest

from honcho_mcp.hosts.hooks import claude_code, cursor
from honcho_mcp.hosts.install import table
from honcho_mcp.hosts.install.table import HOSTS
from tests.support.installs import (
    SERVE,
    cli,
    entry,
    put,
    read,
    tree,
    words,
)


@pytest.mark.parametrize(
    ("host", "name", "texts"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            ['{"hooks": {\n  "Stop": [ // mine\n    {"hooks": [{"command": "say done"}]}\n  ]}}', '{"a":1}'],
        ),
        ("cursor", ".cursor/hooks.json", ['{"version":1,"hooks":{"stop":[{"command":"say done"},]}}', "{}"]),
    ],
)
def test_hooks_come_and_go_with_the_recording_tool(home, host, name, texts):
    for text in [None, *texts]:
        path = home / name if text is None else put(home / name, text)
        before = tree(home)
        cli("install", host, "--hooks")
        assert "No file needs to change" in cli("install", host)
        assert words(entry(home, host)) == [*SERVE, "--capture", "hooks"]
        assert path.read_text().count(f"honcho_mcp hook {host}") == len(read(path)["hooks"]) >= 7
        assert ("say done" in path.read_text()) == ("say done" in (text or ""))
        assert read(path).get("version") == (1 if host == "cursor" else None)
        cli("install", host, "--no-hooks")
        assert words(entry(home, host)) == SERVE
        assert (path.read_text() if path.exists() else None) == text
        cli("install", host, "--hooks")
        cli("uninstall", host)
        assert tree(home) == before


@pytest.mark.parametrize(
    ("host", "reader", "slow", "quick"),
    [
        (
            "claude-code",
            claude_code,
            "SessionStart UserPromptSubmit Stop SessionEnd",
            "PreToolUse PostToolUse PostToolUseFailure StopFailure",
        ),
        (
            "cursor",
            cursor,
            "sessionStart beforeSubmitPrompt stop sessionEnd",
            "preToolUse postToolUse postToolUseFailure afterAgentResponse preCompact",
        ),
    ],
)
def test_the_installed_events_are_those_that_the_hook_handles(host, reader, slow, quick):
    events = HOSTS[host].hooks.events
    assert events.keys() == reader.KINDS.keys() - {"Send"}
    assert events == dict.fromkeys(slow.split(), 15) | dict.fromkeys(quick.split(), 10)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_written_hooks_record_a_turn(home, tmp_path):
    cli("install", "claude-code", "--hooks")
    hooks = read(home / ".claude/settings.json")["hooks"]
    fields = {
        "session_id": "s",
        "cwd": str(tmp_path),
        "prompt": "I keep bees",
        "last_assistant_message": "Noted",
    }
    for event in ("UserPromptSubmit", "Stop"):
        line, given = hooks[event][0]["hooks"][0]["command"], json.dumps({**fields, "hook_event_name": event})
        subprocess.run(line, shell=True, input=given, text=True, env={"HOME": str(home)}, check=True)
    assert "I keep bees" in cli("search", "bees")


def test_a_project_uses_the_users_hooks_rather_than_a_second_set(tmp_path):
    def options():
        return read(tmp_path / ".cursor/mcp.json")["mcpServers"]["honcho-mcp"]["args"][5:]

    cli("install", "cursor", "--hooks")
    cli("install", "cursor", "--hooks", "--project", tmp_path)
    assert not (tmp_path / ".cursor/hooks.json").exists()
    assert options() == ["--capture", "hooks"]
    assert "Run `honcho-mcp install cursor --project " in cli("uninstall", "cursor")
    cli("install", "cursor", "--project", tmp_path)
    assert options() == []


@pytest.mark.parametrize(
    ("system", "python", "line"),
    [
        ("linux", "/a b/$(x)'/python", None),
        ("win32", r"C:\env\python.exe", "C:/env/python.exe"),
        ("win32", r"C:\O'Neil x\python.exe", "& 'C:/O''Neil x/python.exe'"),
    ],
)
def test_a_hooks_path_stays_one_word(home, monkeypatch, system, python, line):
    monkeypatch.setattr(table, "system", lambda: system)
    monkeypatch.setattr(sys, "executable", python)
    cli("install", "cursor", "--hooks")
    start = read(home / ".cursor/hooks.json")["hooks"]["stop"][0]["command"].partition(" -E ")[0]
    assert start == line if line else shlex.split(start) == ["/usr/bin/env", "HONCHO_AI_PEER=cursor", python]


@pytest.mark.parametrize(
    ("host", "name", "settings", "workspace"),
    [
        ("claude-code", ".claude/settings.json", {"enabledPlugins": {"honcho@honcho": True}}, "claude_code"),
        ("cursor", ".cursor/hooks.json", {"hooks": {"stop": [{"command": "bun /x/cursor-honcho/a"}]}}, "ide"),
        ("cursor", ".cursor/plugins/local/honcho/hooks/hooks.json", {}, "ide"),
        ("codex", ".codex/hooks.json", {"hooks": {"Stop": [{"command": "codex-honcho flush"}]}}, "codex"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            {"plugin": ["@honcho-ai/opencode-honcho"]},
            "opencode",
        ),
    ],
)
def test_where_honchos_own_plugin_records_we_do_not(home, host, name, settings, workspace):
    put(home / name, json.dumps(settings))
    put(home / ".honcho/config.json", '{"hosts": {"cursor": {"workspace": "ide"}}}')
    output = cli("install", host, *["--hooks"] * (host in ("claude-code", "cursor")))
    assert "already records" in output and f"--workspace {workspace}`" in output
    assert words(entry(home, host))[-2:] == ["--capture", "hooks"]
    assert not any(b"honcho_mcp hook" in found[0] for found in tree(home).values() if found)
    assert "--workspace" not in cli("install", host, "--workspace", workspace)
    ours = entry(home, host)
    assert ours.get("env", ours.get("environment"))["HONCHO_WORKSPACE"] == workspace


@pytest.mark.parametrize(
    ("settings", "shared"),
    [
        ({"enabledPlugins": {"honcho@honcho": False, "honcho-dev@honcho": True}}, {}),
        ({"hooks": {"Stop": [{"command": "honcho start"}]}}, {}),
        ({"enabledPlugins": {"honcho@honcho": True}}, {"hosts": {"claude_code": {"saveMessages": False}}}),
    ],
)
def test_a_plugin_that_does_not_record_leaves_it_to_us(home, settings, shared):
    put(home / ".claude/settings.json", json.dumps(settings))
    put(home / ".honcho/config.json", json.dumps(shared))
    cli("install", "claude-code")
    assert words(entry(home, "claude-code")) == SERVE
