"""The commands that no tool's test covers."""

from click.testing import CliRunner

from honcho_mcp import __version__
from honcho_mcp.cli import COMMANDS
from honcho_mcp.cli.group import commands

NAMES = [name for area in COMMANDS.values() for name in area]


def test_every_command_is_listed_and_explains_itself(machine):
    machine.forks = False
    overview = machine.run("--help").stdout
    for name in NAMES:
        assert f"  {name} " in overview
        result = CliRunner().invoke(commands, [name, "--help"])
        assert result.exit_code == 0, name
        assert len(result.output.splitlines()) > 4
    assert __version__ in machine.run("--version").stdout


def test_bad_usage_exits_with_two_and_a_failure_with_one(machine):
    assert "needs --http" in machine.run("serve", "--port", "9", code=2).stderr
    assert "memory, api, skills" in machine.run("--toolsets", "all", code=2).stderr
    assert "stdio only" in machine.run("serve", "--http", "--toolsets", "skills", code=2).stderr
    machine.run("search", code=2)
    assert "--limit must be from 1 to 100" in machine.run("search", "x", "--limit", "0", code=1).stderr
    assert "--before must be a date" in machine.run("search", "x", "--before", "soon", code=1).stderr
    assert "nearest is timezone" in machine.run("config", "timezon", code=1).stderr
    assert "timezone" in machine.run("setup", "--timezone", "Mars/Olympus", code=1).stderr
    assert not machine.config.exists()


def test_remember_search_and_status_agree(either_mode):
    old = either_mode.json("remember", "Lives", "in", "Porto")
    new = either_mode.json("remember", "Lives in \x1b[2JLyon", "--replaces", old["id"])
    assert [hit["id"] for hit in either_mode.json("search", "lives", "--facts")] == [new["id"]]
    shown = either_mode.run("search", "lives").stdout
    assert shown.startswith(f"[{new['id']}] ")
    assert "[2JLyon" in shown and "\x1b" not in shown
    state = either_mode.json("sync")
    assert (state["facts"], state["backlog"]) == (1, 0)
    assert state["connection"] == (None if state["mode"] == "local" else "ok")
    assert either_mode.json("recall") == {"text": None, "at": None}


def test_the_person_changes_settings_without_approval(machine, honcho):
    machine.use(honcho, user=None)
    assert "Missing: `user_peer`" in machine.run("setup").stdout
    for name in ("dana", "dee"):
        machine.run("setup", "--user-peer", name)
        machine.run("sync")
        assert honcho.request("PUT", "", {})["metadata"] == {"user_peer": name}
    machine.run("config", "context_tokens", "500")
    assert machine.json("config")["contextTokens"]["value"] == 500
    machine.run("config", "contextTokens", "")
    assert machine.json("config", "contextTokens") == {"contextTokens": {"value": 1200, "source": "default"}}


def test_a_person_is_told_of_commands_and_not_of_tools(machine, honcho):
    assert "run `honcho-mcp login`" in machine.run("setup").stdout
    signed_out = machine.run("status", env={"HONCHO_MCP_MODE": "honcho"}).stdout
    assert "Run `honcho-mcp login`" in signed_out
    machine.use(honcho, user=None)
    for said in (machine.run("status").stdout, machine.run("setup").stdout):
        assert "`honcho-mcp setup --user NAME`" in said
        assert "honcho_setup" not in said + signed_out


def test_a_person_is_given_a_step_of_their_own(machine):
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="My locker is called quokka")
    [message] = machine.json("search", "quokka")
    fact = machine.json("remember", "Keeps bees")
    machine.run("pin", "add", "Be brief")
    [pin] = machine.json("pin")
    secret = "sk-ant-api03-" + "Zq7xW2" * 12
    steps = [
        (("forget", pin["id"]), 1, "`honcho-mcp pin remove`"),
        (("forget", "nothing"), 1, "`honcho-mcp search`"),
        (("forget", "elsewhere/nothing"), 1, "No such session"),
        (("forget", message["id"], "--yes"), 0, "delete that too"),
        (("forget", fact["id"], "--yes"), 0, "forget that too"),
        (("setup", "--display-name", "Pip"), 1, "Give --agent"),
        (("setup", "--workspace", secret), 1, "`honcho-mcp login --key`"),
        (("config", "peerName", secret), 1, "`honcho-mcp login --key`"),
        (("pin", "add", f"Be{' ' * 90}kind"), 1, "blank space"),
    ]
    for command, code, step in steps:
        done = machine.run(*command, code=code)
        said = done.stdout + done.stderr
        assert step in said, command
        assert "honcho_" not in said and "the person" not in said, command
