import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from honcho_mcp.config import jsonc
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

# The folder that each host loads plugins from, for the user and for a project.
PLUGINS = {
    "kilo": (".config/kilo/plugins", ".kilo/plugins"),
    "opencode": (".config/opencode/plugins", ".opencode/plugins"),
    "pi": (".pi/agent/extensions", ".pi/extensions"),
    "oh-my-pi": (".omp/agent/extensions", ".omp/extensions"),
}


@pytest.mark.parametrize(
    ("host", "name", "texts"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            ['{"hooks": {\n  "Stop": [ // mine\n    {"hooks": [{"command": "say done"}]}\n  ]}}', '{"a":1}'],
        ),
        ("cursor", ".cursor/hooks.json", ['{"version":1,"hooks":{"stop":[{"command":"say done"},]}}', "{}"]),
        ("codex", ".codex/hooks.json", ['{"hooks":{"Stop":[{"hooks":[{"command":"say done"}]}]}}', "{}"]),
    ],
)
def test_hooks_come_and_go_with_the_recording_tool(home, host, name, texts):
    for text in [None, *texts]:
        path = home / name if text is None else put(home / name, text)
        before = tree(home)
        cli("install", host, "--hooks")
        assert "No file needs to change" in cli("install", host)
        assert words(entry(home, host)) == [*SERVE, "--capture", "hooks"]
        assert path.read_text().count("honcho_mcp") == len(read(path)["hooks"]) >= 7
        assert ("say done" in path.read_text()) == ("say done" in (text or ""))
        assert read(path).get("version") == (1 if host == "cursor" else None)
        cli("install", host, "--no-hooks")
        assert words(entry(home, host)) == SERVE
        if host == "claude-code":
            assert read(path).get("hooks") == jsonc.parse(text or "").get("hooks")
        else:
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
            "PreToolUse PermissionRequest PostToolUse PostToolUseFailure StopFailure",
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
@pytest.mark.parametrize(
    ("host", "name"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_the_written_hooks_record_a_turn_with_the_entrys_settings(home, tmp_path, monkeypatch, host, name):
    monkeypatch.setenv("HONCHO_CONFIG_DIR", str(home / "my $(notes) 'x'"))
    cli("install", host, "--hooks")
    hooks = read(home / name)["hooks"]
    fields = {
        "session_id": "s",
        "cwd": str(tmp_path),
        "prompt": "I keep bees",
        "last_assistant_message": "Noted",
    }
    for event in ("UserPromptSubmit", "Stop"):
        hook, given = hooks[event][0]["hooks"][0], json.dumps({**fields, "hook_event_name": event})
        command = (
            [hook["command"], *hook["args"]] if host == "claude-code" else ["/bin/sh", "-c", hook["command"]]
        )
        subprocess.run(command, input=given, text=True, env={"HOME": str(home)}, check=True)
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
    output = cli("install", host, "--hooks")
    assert "already records" in output and f"--workspace {workspace}`" in output
    assert words(entry(home, host))[-2:] == ["--capture", "hooks"]
    assert not any(re.search(rb"honcho_mcp\W+hook", found[0]) for found in tree(home).values() if found)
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


@pytest.mark.parametrize("host", PLUGINS)
@pytest.mark.parametrize("in_project", [False, True])
def test_a_plugin_comes_and_goes_in_one_command(home, tmp_path, host, in_project):
    (project := tmp_path.resolve() / "shop").mkdir()
    folder, options = (project, ["--project", project]) if in_project else (home, [])
    path = folder / PLUGINS[host][in_project] / "honcho-mcp.ts"
    put(path.with_name("mine.ts"), "// mine")
    before = tree(folder)
    cli("install", host, "--hooks", *options)
    assert json.dumps([*SERVE[:-1], "hook", host, f"HONCHO_AI_PEER={host}"]) in path.read_text()
    assert "No file needs to change" in cli("install", host, *options)
    assert "--capture hooks" in cli("install", host, "--dry-run", *options)
    cli("install", host, "--no-hooks", *options)
    assert not path.exists() and "--capture" not in cli("install", host, "--dry-run", *options)
    cli("install", host, "--hooks", *options)
    cli("uninstall", host, *options)
    assert tree(folder) == before


def test_an_edited_plugin_stays_and_is_still_the_recorder(home):
    cli("install", "pi", "--hooks")
    path = home / PLUGINS["pi"][0] / "honcho-mcp.ts"
    put(path, edited := path.read_text() + "// mine\n")
    assert "was edited" in cli("install", "pi", "--no-hooks")
    assert words(entry(home, "pi"))[-2:] == ["--capture", "hooks"]
    assert "was edited" in cli("uninstall", "pi")
    assert path.read_text() == edited


def test_a_deleted_plugin_gives_recording_back_to_the_model(home):
    cli("install", "pi", "--hooks")
    (home / PLUGINS["pi"][0] / "honcho-mcp.ts").unlink()
    cli("install", "pi")
    assert words(entry(home, "pi")) == SERVE


@pytest.mark.parametrize(
    ("host", "name", "problem"),
    [
        ("pi", ".pi/agent/extensions/honcho/honcho-hook.ts", "forwards the same events"),
        ("opencode", "my plugins/honcho-hook.ts", "forwards the same events"),
        ("kilo", ".config/kilo/plugins/honcho-mcp.ts", "is another plugin"),
    ],
)
def test_no_plugin_is_added_beside_or_over_the_persons(home, host, name, problem):
    plugin = put(home / name, "// mine").with_name("opencode.ts")
    put(home / ".config/opencode/opencode.json", json.dumps({"plugin": [plugin.as_uri()]}))
    before = tree(home)
    assert problem in cli("install", host, "--hooks", code=1)
    assert tree(home) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hooks = {}\n",
        "[hooks]\nstate = { other = { enabled = false } } # keep\n",
        '# me\r\n[hooks.state]\r\n\r\n[hooks.state."a:stop:0:0"]\r\ntrusted_hash = "x" # keep\r\n[tui]',
    ],
)
def test_codex_is_told_to_trust_our_hooks_and_no_others(home, text):
    config, hooks = put(home / ".codex/config.toml", text), home / ".codex/hooks.json"
    put(hooks, '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}')
    before, known = tree(home), read(config).get("hooks", {}).get("state", {})
    cli("install", "codex", "--hooks")
    added = read(config)["hooks"]["state"].keys() - known.keys()
    assert len(added) == len(HOSTS["codex"].hooks.events)
    assert f"{hooks}:stop:1:0" in added and f"{hooks}:stop:0:0" not in added
    assert "No file needs to change" in cli("install", "codex", "--hooks")
    cli("uninstall", "codex")
    assert tree(home) == before


@pytest.mark.parametrize(
    "command", [("uninstall",), ("install", "--no-hooks"), ("install", "--workspace", "w")]
)
def test_a_later_hook_of_the_persons_keeps_its_trust_when_ours_move(home, command):
    cli("install", "codex", "--hooks")
    config, hooks = home / ".codex/config.toml", home / ".codex/hooks.json"
    put(hooks, jsonc.append_item(hooks.read_text(), ["hooks", "Stop"], {"hooks": [{"command": "say done"}]}))
    put(config, config.read_text() + f"[hooks.state.'{hooks}:stop:1:0']\ntrusted_hash = 'mine'\n")
    cli(*command, "codex")
    state = read(config)["hooks"]["state"]
    assert read(hooks)["hooks"]["Stop"][0] == {"hooks": [{"command": "say done"}]}
    assert state.pop(f"{hooks}:stop:0:0") == {"trusted_hash": "mine"}
    assert len(state) == len(HOSTS["codex"].hooks.events) * ("w" in command)


def test_a_projects_shared_settings_can_switch_the_hooks_off(tmp_path):
    put(tmp_path / ".claude/settings.json", '{"disableAllHooks": true}')
    put(tmp_path / ".claude/settings.local.json", "{}")
    assert "switches all hooks off" in cli("install", "claude-code", "--hooks", "--project", tmp_path, code=1)
    put(tmp_path / ".claude/settings.local.json", '{"disableAllHooks": false}')
    cli("install", "claude-code", "--hooks", "--project", tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_program_whose_path_looks_like_a_variable_runs(home, tmp_path, monkeypatch):
    python = put(tmp_path / "env=dev/python", '#!/bin/sh\necho "$@"\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    cli("install", "cursor", "--hooks")
    [hook] = read(home / ".cursor/hooks.json")["hooks"]["stop"]
    ran = subprocess.run(["/bin/sh", "-c", hook["command"]], capture_output=True, text=True, check=True)
    assert ran.stdout.endswith("honcho_mcp hook cursor HONCHO_AI_PEER=cursor\n")
