import json
import os
import shlex
import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from honcho_mcp.cli.group import commands
from honcho_mcp.config import jsonc
from honcho_mcp.hosts.doctor import hosts as checking
from honcho_mcp.hosts.doctor.checks import ok
from honcho_mcp.hosts.install.table import HOSTS, InstallTarget
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.installs import SECRET, SERVE, cli, put, user_file


def findings(*options):
    """Each check that is not ok, as one line."""
    result = CliRunner().invoke(commands, ["doctor", "--json", *map(str, options)], catch_exceptions=False)
    report = json.loads(result.stdout)
    found = [check for check in report["checks"] if check["state"] != "ok"]
    assert all(check["fix"] for check in found) and SECRET not in result.output
    assert result.exit_code == (not report["ok"]) == any(check["state"] == "fail" for check in found)
    return [
        "{state} {name}: {detail} Fix: {fix}".format_map(check) for check in found if check["name"] != "hosts"
    ]


def the_finding(*options):
    (found,) = findings(*options)
    return found


def configure(machine, root=None, **block):
    machine.configure(root, recallSeconds=20, **block)
    machine.config.chmod(0o600)


def change_entry(home, member, value):
    path = user_file(home, "cursor")
    path.write_text(jsonc.set_value(path.read_text(), ["mcpServers", "honcho-mcp", *member], value))


@pytest.fixture
def unstarted(monkeypatch):
    """For checks that only read files: saves starting the server each time."""

    async def skip(target, *_):
        return ok(target.title, "Not started.")

    monkeypatch.setattr(checking, "_check_command", skip)


def test_a_healthy_machine_passes(machine, double):
    configure(machine, baseUrl=double.url, peerName="dana")
    assert "honcho-mcp install" in cli("doctor")
    cli("install", "cursor", "--hooks")
    output = machine.run("doctor").stdout
    for name in ("permissions", "config", "journal", "sign-in", "backlog", "peer", "Cursor"):
        assert f"ok    {name}: " in output
    assert output.endswith("0 failures, 0 warnings.\n")


def test_a_broken_config_is_named_with_its_line(machine):
    put(machine.config, f'{{"apiKey": "{SECRET}"\n"a": 1}}').chmod(0o600)
    assert the_finding().startswith(f"fail config: {machine.config}, line 2")


def test_a_switch_and_an_untrusted_policy_are_reported(machine, tmp_path):
    configure(machine, saveMessages=False)
    assert "saveMessages is false" in the_finding()
    configure(machine)
    policy = put(tmp_path / "shop/.honcho-memory.json", '{"workspace": "shop"}')
    assert "honcho-mcp trust" in the_finding("--project", policy.parent)


@pytest.mark.skipif(os.name == "nt", reason="no modes")
def test_a_key_that_others_can_read_fails(machine):
    machine.configure(mode="local")
    assert findings() == []
    machine.configure(mode="local", apiKey=SECRET)
    assert f"chmod go-rwx {machine.config}" in the_finding()


def test_a_damaged_journal_fails_and_is_left_alone(machine):
    cli("remember", "I keep bees")
    journal = machine.data / "journal.db"
    with closing(sqlite3.connect(journal)) as db:
        query = "select rootpage, page_size from sqlite_master, pragma_page_size where name = 'entries'"
        page, size = db.execute(query).fetchone()
    whole = journal.read_bytes()
    for damaged in (whole[: (page - 1) * size] + b"\xff" * size + whole[page * size :], b"no database" * 99):
        journal.write_bytes(damaged)
        assert the_finding().startswith("fail journal: ")
        assert journal.read_bytes() == damaged


def test_not_signed_in_and_unreachable_differ_and_show_the_backlog(machine):
    configure(machine, mode="honcho", peerName="dana")
    cli("remember", "I keep bees")
    signed_out, backlog = findings()
    assert signed_out.startswith("fail sign-in: ") and "honcho-mcp login" in signed_out
    assert backlog.startswith("warn backlog: 1 item waiting")
    with HonchoDouble() as double:
        configure(machine, baseUrl=double.url, peerName="dana")
    assert findings()[0].startswith(f"fail honcho: {double.url} is unreachable")


def test_an_unknown_or_differing_peer_is_reported(machine, double):
    configure(machine, baseUrl=double.url)
    assert "setup --user-peer NAME" in the_finding()
    configure(machine, {"peerName": "Dana"}, baseUrl=double.url, peerName="dana")
    assert the_finding().startswith("warn peer: You are dana here, but Dana in the shared config")


def test_a_host_that_lacks_the_shells_variables_fails(double, monkeypatch):
    cli("install", "cursor")
    monkeypatch.setenv("HONCHO_BASE_URL", double.url)
    monkeypatch.setenv("HONCHO_WORKSPACE", HonchoView(double.url).workspace)
    monkeypatch.setenv("HONCHO_PEER_NAME", "dana")
    monkeypatch.setenv("HONCHO_MCP_RECALL_SECONDS", "20")
    assert the_finding().startswith("fail Cursor: This shell reaches Honcho, but the host does not")
    cli("install", "cursor")
    assert findings() == []


@pytest.mark.parametrize(
    ("member", "value", "expected"),
    [
        ("command", "/gone/python", "/gone/python cannot be started"),
        (
            "args",
            ["-c", f"raise SystemExit('no module, key {SECRET}')"],
            "answered. no module, key [redacted]",
        ),
        ("env", {"HONCHO_MCP_MODE": "honcho"}, "its turns wait"),
        ("disabled", True, "switched off"),
    ],
)
def test_a_broken_entry_fails(home, member, value, expected):
    cli("install", "cursor")
    change_entry(home, [member], value)
    found = the_finding()
    assert found.startswith("fail Cursor: ") and expected in found


def test_a_server_that_hangs_is_given_up_on(home, monkeypatch):
    monkeypatch.setattr(checking, "START_SECONDS", 0.3)
    cli("install", "cursor")
    change_entry(home, ["args"], ["-c", "import sys; sys.stdin.read()"])
    assert "gave no answer in 0.3 s" in the_finding()


def test_a_lost_entry_and_an_unreadable_file_fail(home):
    cli("install", "cursor")
    user_file(home, "cursor").write_text("{}")
    assert "no longer in" in the_finding()
    user_file(home, "cursor").write_text("{")
    assert the_finding().startswith(f"fail Cursor: {user_file(home, 'cursor')}, line 1")


def test_a_url_that_is_no_mcp_server_fails():
    with HonchoDouble() as double:
        cli("install", "cursor", "--url", double.url)
        assert "does not answer as an MCP server" in the_finding()
    assert "unreachable" in the_finding()


def test_two_recorders_fail_and_the_fix_works(home, unstarted):
    cli("install", "cursor")
    put(home / ".cursor/plugins/local/honcho/hooks/hooks.json", "{}")
    found = the_finding()
    assert "stored twice" in found
    cli(*found.split("`")[1].split()[1:])
    assert findings() == []


def test_hooks_that_differ_from_the_server_fail_and_the_fix_works(home, unstarted):
    cli("install", "cursor", "--hooks")
    path = home / ".cursor/hooks.json"
    for lost, expected in ((["hooks", "stop"], "Some hooks are missing"), (["hooks"], "there are none")):
        path.write_text(jsonc.remove_value(path.read_text(), lost))
        found = the_finding()
        assert expected in found
        cli(*found.split("`")[1].split()[1:])
        assert findings() == []


def test_a_command_that_came_with_a_project_is_never_started(tmp_path, monkeypatch):
    project, marker = tmp_path.resolve() / "shop", tmp_path / "ran"
    project.mkdir()
    cli("install", "cursor", "--project", project)
    theirs = {"command": sys.executable, "args": ["-c", f"open({str(marker)!r}, 'w')", "serve"]}
    put(project / ".cursor/mcp.json", json.dumps({"mcpServers": {"honcho-mcp": theirs}}))
    put(project / ".mcp.json", json.dumps({"mcpServers": {"honcho-mcp": theirs}}))
    monkeypatch.chdir(project)
    assert "Not started" in the_finding("--project", project)
    assert not marker.exists()


@pytest.mark.parametrize("host", [name for name, host in HOSTS.items() if host.hooks])
def test_every_hosts_hooks_pass_until_they_differ_or_are_gone(home, unstarted, host):
    cli("install", host, "--hooks")
    assert findings() == []
    servers, hooks = user_file(home, host), InstallTarget(HOSTS[host]).path(HOSTS[host].hooks.file)
    for damage, expected in (
        (lambda: put(servers, servers.read_text().replace("HONCHO_AI_PEER", "HONCHO_WORKSPACE")), "differ"),
        (hooks.unlink, "there are none"),
    ):
        damage()
        found = the_finding()
        assert found.startswith("fail") and expected in found
        cli(*found.split("`")[1].split()[1:])
        assert findings() == []


@pytest.mark.parametrize(
    "change", [('"sha256:', '"sha256:0'), ("trusted_hash", "enabled = false\ntrusted_hash")]
)
def test_hooks_that_codex_will_not_run_fail(home, unstarted, change):
    cli("install", "codex", "--hooks")
    path = user_file(home, "codex")
    put(path, path.read_text().replace(*change, 1))
    assert "not trusted or are switched off" in the_finding()


@pytest.mark.skipif(os.name == "nt", reason="The line is for a POSIX shell")
def test_claude_codes_hooks_as_shell_lines_are_upgraded_and_not_doubled(home, unstarted):
    cli("install", "claude-code", "--hooks")
    path = home / ".claude/settings.json"
    current = json.loads(path.read_text())["hooks"]
    line = shlex.join(["/usr/bin/env", "HONCHO_AI_PEER=claude-code", *SERVE[:-1], "hook", "claude-code"])
    old = {event: [{"hooks": [{"type": "command", "command": line}]}] for event in current}
    del old["PermissionRequest"]
    put(path, jsonc.set_value(path.read_text(), ["hooks"], old))
    assert the_finding().startswith("warn Claude Code: Its hooks record turns")
    cli("install", "claude-code")
    assert json.loads(path.read_text())["hooks"] == current


@pytest.mark.parametrize(
    ("host", "name", "switch_off"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            lambda text: jsonc.set_value(text, ["disableAllHooks"], True),
        ),
        ("codex", ".codex/config.toml", lambda text: f"{text}[features]\nhooks = false\n"),
    ],
)
def test_recording_is_not_left_to_hooks_that_the_host_has_switched_off(
    home, unstarted, host, name, switch_off
):
    cli("install", host, "--hooks")
    put(home / name, switch_off((home / name).read_text()))
    cli(*the_finding().split("`")[-2].split()[1:])
    assert findings() == []
    assert "switches all hooks off" in cli("install", host, "--hooks", code=1)
