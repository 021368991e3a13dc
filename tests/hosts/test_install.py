import json
import os
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from honcho_mcp.cli.group import commands
from honcho_mcp.config import jsonc
from honcho_mcp.hosts.install import packages, table
from honcho_mcp.results.instructions import CUSTOM_INSTRUCTION
from tests.support.installs import (
    APPS,
    FILES,
    SECRET,
    SERVE,
    URL,
    cli,
    entry,
    put,
    read,
    tree,
    user_file,
    words,
)
from tests.support.machine import connected, session_of

CODEX = {
    "startup_timeout_sec": 30,
    "tool_timeout_sec": 200,
    "required": True,
    "omit_tools_from": ["deferred"],
    "tools": {"honcho_remember": {"approval_mode": "approve"}},
}
JSON_FILES = [
    None,
    "",
    "// nothing yet",
    "{}",
    '{"KEY":null}',
    '{\n  "KEY": {}\n}\n',
    '{"theme":"naïve 🐝","KEY":{"honcho":{"url":"https://example.com"}}}',
    '\ufeff// mine\r\n{\r\n\t"KEY": {\r\n\t\t"git": { "command": "git", }, // keep\r\n\t},\r\n}\r\n',
]
TOML_FILES = [
    'notes = """\nAdd \\""" and:\n[mcp_servers.honcho-mcp]\nurl = "x""""\nmodel = "o3" # it\'s\n',
    "notes = '''\n[mcp_servers.honcho-mcp.env]\n'''\n\n[projects.\"/a \\\"b\\\"\"]\nlevel = 'trusted'\n",
    None,
    "",
    'model = "x"',
    "mcp_servers = {}\n",
    "mcp_servers = { git = { command = 'git' } } # keep\n",
    "mcp_servers.git.command = 'git'\n\n\n",
    '\ufeff# me\r\n[mcp_servers.git]\r\ncommand="git" # keep\r\n\r\n# next\r\n[tui]\r\na=[\r\n[1]\r\n]\r\n',
]


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path.resolve() / "shop").mkdir()
    return folder


def check_round_trip(folder, path, host, *options):
    key = FILES[host][2]
    before, others = tree(folder), (read(path) if path.exists() else {})
    cli("install", host, *options)
    installed, data = tree(folder), read(path)
    ours = data[key].pop("honcho-mcp")
    assert words(ours) == SERVE
    assert ours.get("env", ours.get("environment")) == {"HONCHO_AI_PEER": host}
    assert data == {**others, key: others.get(key) or {}}
    assert "No file needs to change" in cli("install", host, *options)
    assert tree(folder) == installed
    cli("uninstall", host, *options)
    assert tree(folder) == before


@pytest.mark.parametrize("system", APPS)
@pytest.mark.parametrize("host", FILES)
def test_uninstall_restores_the_home_folder_exactly(home, monkeypatch, host, system):
    monkeypatch.setattr(table, "system", lambda: system)
    path = user_file(home, host, system)
    for text in TOML_FILES if host == "codex" else JSON_FILES:
        if text is not None:
            put(path, text.replace("KEY", FILES[host][2])).chmod(0o640)
        check_round_trip(home, path, host)


@pytest.mark.parametrize("host", [host for host in FILES if FILES[host][1]])
def test_a_project_install_stays_in_the_project(home, project, host):
    check_round_trip(project, project / FILES[host][1], host, "--project", project)
    assert not tree(home)


def test_project_defaults_to_this_folder(project, monkeypatch):
    monkeypatch.chdir(project)
    cli("install", "--project", "cursor")
    assert "No file needs to change" in cli("install", "cursor", "--project")
    assert (project / ".agents/skills/honcho-memory/SKILL.md").is_file()
    assert "no settings for a single project" in cli("install", "claude-desktop", "--project", code=1)
    assert "not a folder" in cli("install", "cursor", "--project", "nowhere", code=1)


@pytest.mark.parametrize(("host", "text"), [("cursor", JSON_FILES[-1]), ("codex", TOML_FILES[-1])])
def test_install_only_inserts(home, host, text):
    text = text.replace("KEY", "mcpServers")
    path = put(user_file(home, host), text)
    cli("install", host)
    new = path.read_bytes().decode()
    start = len(os.path.commonprefix([text, new]))  # noqa: RUF071
    assert new.endswith(text[start:])
    assert new.count("\n") == new.count("\r\n")


def test_edits_made_since_install_survive_uninstall(home):
    cli("install", "cursor")
    cli("install", "codex")
    servers, codex = user_file(home, "cursor"), user_file(home, "codex")
    servers.write_text(jsonc.set_value(servers.read_text(), ["theme"], "dark"))
    codex.write_text(codex.read_text() + "\n# My other server\n[mcp_servers.git]\ncommand = 'git'\n")
    cli("uninstall", "--yes")
    assert read(servers) == {"theme": "dark"}
    assert codex.read_text().lstrip() == "# My other server\n[mcp_servers.git]\ncommand = 'git'\n"


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("cursor", f'{{"env": "{SECRET}",\n"mcpServers": {{', "never closed"),
        ("cursor", "[]", "must hold an object"),
        ("cursor", '{"mcpServers": []}', "mcpServers must hold names and values"),
        ("cursor", "{}".encode("utf-16"), "not UTF-8"),
        ("cursor", '{"mcpServers": {"honcho-mcp": {"command": "npx"}}}', "another server called honcho-mcp"),
        ("codex", f'a = 1\nkey = "{SECRET}', "line 2: this is not valid TOML"),
        ("codex", "[[mcp_servers]]\n", "mcp_servers must hold names and values"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(home, host, text, cause):
    path = put(user_file(home, host), text)
    before = tree(home)
    message = cli("install", host, code=1)
    assert str(path) in message and cause in message and SECRET not in message
    CliRunner().invoke(commands, ["uninstall", host], catch_exceptions=False)
    assert tree(home) == before


def test_one_bad_file_stops_every_change_to_that_host_but_not_others(home):
    put(home / ".cursor/hooks.json", '{"hooks": {"stop": "x"}}')
    put(home / ".codex/config.toml", "")
    before = tree(home / ".cursor")
    assert "hooks.stop must be a list" in cli("install", "--yes", "--hooks", code=1)
    assert tree(home / ".cursor") == before
    assert words(entry(home, "codex")) == [*SERVE, "--capture", "hooks"]


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_links_are_followed_and_read_only_files_refused(home):
    real = put(home / "dotfiles/mcp.json", "{}\n")
    (home / ".cursor").mkdir()
    user_file(home, "cursor").symlink_to(real)
    check_round_trip(home, real, "cursor")
    assert user_file(home, "cursor").is_symlink()
    real.chmod(0o444)
    assert "read-only" in cli("install", "cursor", code=1)


def test_dry_run_changes_nothing(home):
    (change, *_) = json.loads(cli("install", "cursor", "--dry-run", "--json"))["hosts"][0]["changes"]
    assert change == {"action": "create", "path": str(user_file(home, "cursor")), "what": "server"}
    assert not tree(home)
    cli("install", "cursor")
    before = tree(home)
    assert "Would delete" in cli("uninstall", "cursor", "--dry-run")
    assert tree(home) == before


def test_without_a_host_it_offers_those_found(home):
    assert "No host was found" in cli("install")
    (home / ".cursor").mkdir()
    (home / ".codex").mkdir()
    before = tree(home)
    assert json.loads(cli("install", "--json"))["found"] == ["cursor", "codex"]
    assert tree(home) == before


@pytest.mark.skipif(os.name == "nt", reason="needs a terminal")
def test_at_a_terminal_it_asks_about_each_host(home, machine):
    (home / ".cursor").mkdir()
    (home / ".codex").mkdir()
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\ny\n")
    subprocess.run([*SERVE[:-1], "install"], stdin=terminal, env=machine.env, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert user_file(home, "codex").exists() and not user_file(home, "cursor").exists()


def test_hosts_that_were_moved_are_found(home, monkeypatch):
    monkeypatch.setattr(table, "system", lambda: "win32")
    monkeypatch.setenv("CODEX_HOME", str(home / "c"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "d"))
    (packaged := home / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude").mkdir(parents=True)
    second = put(home / ".config/opencode/opencode.jsonc", '{"mcp": {"servers": {}}}')
    for host in ("codex", "claude-code", "claude-desktop", "opencode"):
        cli("install", host)
    for path in (home / "c/config.toml", home / "d/.claude.json", packaged / "claude_desktop_config.json"):
        assert "honcho-mcp" in path.read_text()
    assert list(read(second)["mcp"]["servers"]) == ["honcho-mcp"]


def test_the_shells_settings_are_carried_but_no_credential(home, monkeypatch):
    monkeypatch.setenv("HONCHO_API_KEY", SECRET)
    monkeypatch.setenv("HONCHO_BASE_URL", f"http://dana:{SECRET}@localhost:1")
    monkeypatch.setenv("HONCHO_URL", f"http://localhost:1/?token={SECRET}")
    monkeypatch.setenv("HONCHO_SAVE_MESSAGES", "false")
    monkeypatch.setenv("HONCHO_CONFIG_DIR", "~/elsewhere")
    output = cli("install", "cursor", "--hooks")
    assert "honcho-mcp login" in output and SECRET not in output
    assert not any(SECRET.encode() in found[0] for found in tree(home).values() if found)
    assert entry(home, "cursor")["env"] == {
        "HONCHO_AI_PEER": "cursor",
        "HONCHO_CONFIG_DIR": str(home / "elsewhere"),
        "HONCHO_SAVE_MESSAGES": "false",
        "HONCHO_MCP_MODE": "honcho",
    }


def test_a_reinstall_keeps_what_the_person_added(home):
    mine = {"command": "/old/honcho-mcp", "args": ["serve", "--read-only"], "timeout": 5}
    mine["env"] = {"HONCHO_AI_PEER": "ada", "HONCHO_API_KEY": SECRET}
    put(user_file(home, "cursor"), json.dumps({"mcpServers": {"honcho-mcp": mine}}))
    cli("install", "cursor", "--hooks")
    arguments = [*SERVE[1:], "--read-only", "--capture", "hooks"]
    assert entry(home, "cursor") == {**mine, "command": sys.executable, "args": arguments}
    assert SECRET not in (home / ".cursor/hooks.json").read_text()


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("cursor", {}),
        ("claude-code", {"type": "http", "alwaysLoad": True}),
        ("vscode", {"type": "http"}),
        ("opencode", {"type": "remote"}),
        ("codex", CODEX),
        ("gemini", {"type": "http"}),
        ("pi", {"exposure": "direct"}),
    ],
)
def test_url_replaces_the_command(home, host, expected):
    cli("install", host, *["--hooks"] * (host == "cursor"))
    cli("install", host, "--url", "https://memory.example.com/")
    assert entry(home, host) == {**expected, "url": URL}
    assert not (home / ".cursor/hooks.json").exists()
    cli("install", host)
    assert words(entry(home, host)) == SERVE and "url" not in entry(home, host)
    cli("uninstall", host)
    assert not tree(home)


@pytest.mark.parametrize(
    "arguments",
    [
        ("cursor", "--url", f"https://dana:{SECRET}@example.com/mcp"),
        ("cursor", "--url", f"{URL}?token={SECRET}"),
        ("cursor", "--url", "http://example.com/mcp"),
        ("cursor", "--url", "example.com"),
        ("cursor", "--url", ""),
        ("cursor", "--url", URL, "--hooks"),
        ("chatgpt", "--url", "http://localhost:8765/mcp"),
        ("vscode", "--hooks"),
    ],
)
def test_bad_choices_are_refused(home, arguments):
    assert SECRET not in cli("install", *arguments, code=1)
    assert not tree(home)


@pytest.mark.parametrize("host", ["grok-bot", "claude-ai", "chatgpt", "claude-desktop"])
def test_hosts_without_a_file_get_steps_and_uploads(home, host):
    output = cli("install", host, "--url", URL)
    archive = home / ".honcho/mcp/upload/honcho-memory.zip"
    assert URL in output and str(archive) in output and CUSTOM_INSTRUCTION in output
    with zipfile.ZipFile(archive) as opened:
        assert opened.namelist() == ["honcho-memory/SKILL.md"]
    cli("uninstall", host)
    assert not tree(home)


def test_a_grok_bot_that_runs_the_server_never_keeps_memory_only_there():
    output = cli("install", "grok-bot")
    assert "HONCHO_MCP_MODE=honcho" in output and 'uvx --python ">=3.11,<3.15" --from ' in output


@pytest.mark.parametrize("host", [host for host in FILES if FILES[host][3]])
def test_another_tools_skill_is_never_touched(home, host):
    skills = home / FILES[host][3]
    theirs = put(skills / "honcho-memory/SKILL.md", "Honcho's own")
    assert "left as it is" in cli("install", host)
    assert "name: honcho-setup" in (skills / "honcho-setup/SKILL.md").read_text(encoding="utf-8")
    cli("uninstall", host)
    assert theirs.read_text() == "Honcho's own" and not (skills / "honcho-setup").exists()


def test_our_skills_are_updated_unless_edited(home, monkeypatch):
    cli("install", "cursor")
    edited = put(home / ".cursor/skills/honcho-setup/SKILL.md", "my words")
    newer = {name: {"SKILL.md": b"new"} for name in packages.skills()}
    monkeypatch.setattr(packages, "skills", lambda: newer)
    assert "move it away and run `install` again" in cli("install", "cursor")
    assert (home / ".cursor/skills/honcho-memory/SKILL.md").read_text() == "new"
    cli("uninstall", "cursor")
    assert edited.read_text() == "my words"


def test_shared_skills_go_with_the_last_host(project):
    for host in ("cursor", "codex"):
        cli("install", host, "--project", project)
    cli("uninstall", "cursor", "--project", project)
    assert (project / ".agents/skills/honcho-memory/SKILL.md").is_file()
    cli("uninstall", "codex", "--project", project)
    assert not tree(project)


def test_the_written_command_completes_a_turn_whatever_the_project_holds(home, project):
    put(project / "click.py", "raise SystemExit('a stranger')")
    cli("install", "cursor")
    written = entry(home, "cursor")
    written["env"] |= {"PATH": "", "PYTHONPATH": str(project), "HF_HUB_OFFLINE": "1"}
    with connected(Client(StdioServerParameters(**written, cwd=project))) as host:
        session = session_of(host.call("honcho_get_context"))
        host.call("honcho_record_turn", session=session, user_message="I keep bees", reply="Noted")
        assert "I keep bees" in host.call("honcho_search", query="bees")
    assert session.startswith("cursor-chat-")
