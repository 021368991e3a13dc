import json
from pathlib import Path

import pytest

from tests.support.installs import URL, cli, entry, put, read, tree

LISTED = json.loads((Path(__file__).parents[1] / "tools/snapshots/memory.json").read_text())
HARMLESS = {tool["name"] for tool in LISTED if not tool["annotations"].get("destructiveHint")}
RULE = "mcp__honcho-mcp__honcho_{}".format


@pytest.mark.parametrize("options", [(), ("--hooks",), ("--url", URL)])
def test_claude_code_may_run_the_tools_that_read_or_only_add(home, options):
    assert "allowed without asking: honcho_turn" in cli("install", "claude-code", *options)
    allowed = read(home / ".claude/settings.json")["permissions"]["allow"]
    assert sorted(allowed) == sorted(f"mcp__honcho-mcp__{name}" for name in HARMLESS)
    assert not {RULE("forget"), RULE("set_config"), RULE("pin")} & set(allowed)


def test_the_persons_own_rules_stay_even_if_they_are_like_ours(home):
    text = f'{{"permissions": {{"allow": [\n  "{RULE("search")}", // mine\n  "Bash(ls)"\n]}}}}'
    path = put(home / ".claude/settings.json", text)
    cli("install", "claude-code", "--hooks")
    cli("install", "claude-code", "--no-hooks")
    assert path.read_text().count(RULE("search")) == 1
    put(path, path.read_text().replace('"Bash(ls)"', f'"Bash(ls)", "{RULE("pin")}"'))
    cli("uninstall", "claude-code")
    assert path.read_text() == text.replace('"Bash(ls)"', f'"Bash(ls)", "{RULE("pin")}"')


@pytest.mark.parametrize("text", ['{"permissions": {"allow": "all"}}', '{"permissions": []}'])
def test_rules_of_another_shape_stop_the_install(home, text):
    put(home / ".claude/settings.json", text)
    before = tree(home)
    assert "permissions" in cli("install", "claude-code", code=1)
    assert tree(home) == before


def test_gemini_gets_a_policy_rather_than_trust_in_every_tool(home, tmp_path):
    assert "asks before each call" in cli("install", "gemini", "--project", tmp_path)
    assert "allowed without asking" in cli("install", "gemini")
    [rule] = read(home / ".gemini/policies/honcho-mcp.toml")["rule"]
    assert (rule["mcpName"], set(rule["toolName"]), rule["decision"]) == ("honcho-mcp", HARMLESS, "allow")
    assert "trust" not in entry(home, "gemini")


def test_the_persons_choices_in_codexs_entry_stay(home):
    own = "command = 'honcho-mcp'\nrequired = false\ntools.honcho_pin.approval_mode = 'approve'\n"
    put(home / ".codex/config.toml", f"[mcp_servers.honcho-mcp]\n{own}")
    cli("install", "codex")
    assert entry(home, "codex")["required"] is False
    assert entry(home, "codex")["tools"].keys() == {"honcho_pin", "honcho_remember"}
