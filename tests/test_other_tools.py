"""The workspace and peer of the person's other Honcho tools are offered, and taken only on a yes."""

import json
import os
import subprocess

import pytest

from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault, HonchoDouble

OFFER = "(claude_code) use the workspace months, as dana"
SIZE = f"{OFFER}: 2 sessions and 1 fact."
COMMANDS = [("setup",), ("login",), ("install", "cursor")]


def configure(machine, root, **hosts):
    machine.config.parent.mkdir(exist_ok=True)
    ours = {"recallSeconds": 20, "semanticSearch": False} | hosts.pop("ours", {})
    machine.config.write_text(json.dumps({**root, "hosts": {"honcho-mcp": ours, **hosts}}))
    machine.config.chmod(0o600)


def chosen(machine):
    block = json.loads(machine.config.read_text())["hosts"]["honcho-mcp"]
    return block.get("workspace"), block.get("peerName")


def at_a_terminal(machine, command, typed):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    os.write(keyboard, typed.encode())
    try:
        words, options = machine.command(*command), {"env": machine.env, "cwd": machine.home, "timeout": 60}
        return subprocess.check_output(words, stdin=terminal, text=True, **options)
    finally:
        os.close(keyboard)
        os.close(terminal)


def workspace_checks(machine):
    return [each for each in machine.json("doctor", code=None)["checks"] if each["name"] == "workspace"]


@pytest.fixture
def months(double, machine):
    theirs = HonchoView(double.url, workspace="months")
    for session in ("dana-shop", "dana-blog"):
        theirs.add_messages(session, ("dana", "I keep bees"))
    theirs.add_fact("Dana keeps bees")
    theirs.add_fact("Omar keeps goats", "omar")
    configure(machine, {"baseUrl": double.url}, claude_code={"workspace": "months", "peerName": "dana"})
    return theirs


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_only_a_yes_takes_it(machine, months, command):
    said = at_a_terminal(machine, command, "\n")
    assert SIZE in said and "uses the workspace cursor: 0 sessions" in said
    assert chosen(machine) == (None, None)

    at_a_terminal(machine, command, "y\n")
    assert chosen(machine) == ("months", "dana")
    assert "keeps bees" in machine.run("search", "bees").stdout
    assert "Other Honcho tools" not in at_a_terminal(machine, command, "")


def test_without_a_terminal_it_is_named_with_its_command_and_never_taken(machine, months, double):
    double.requests.clear()
    assert OFFER in machine.run("install", "cursor", "--dry-run").stdout
    assert OFFER in machine.run("install", "cursor", "--yes", "--json").stderr
    assert not double.requests
    for command in COMMANDS:
        said = machine.run(*command, input="y\n").stdout
        assert OFFER in said and "`honcho-mcp setup --workspace months --user-peer dana`" in said
    assert chosen(machine) == (None, None)


def test_doctor_warns_until_a_workspace_is_chosen(machine, months):
    [check] = workspace_checks(machine)
    assert check["state"] == "warn" and SIZE in check["detail"] and "config workspace cursor" in check["fix"]
    machine.run("config", "workspace", "cursor")
    assert [each["state"] for each in workspace_checks(machine)] == ["ok"]
    assert "Use the workspace" not in at_a_terminal(machine, ["setup"], "")


def test_the_tool_offers_it_in_private_and_no_group_learns_of_it(machine, months):
    machine.run("setup", "--open-group", "Open")
    with machine.serve() as host:
        said = host.call("honcho_setup")
        assert SIZE in said and "Only on their yes" in said
        assert "claude_code" not in host.call("honcho_setup", group="Open")
        host.call("honcho_turn", message="Hello all", group="Family", speaker="omar", agent="miso")
        for where in ({"group": "Family"}, {}):
            assert not {"months", "claude_code"} & set(host.call("honcho_setup", **where).split())
        assert SIZE in host.call("honcho_setup", direct=True)
    assert chosen(machine) == (None, None)


def test_every_spelling_is_found_and_the_fullest_comes_first(machine, months, double):
    HonchoView(double.url, workspace="codex").add_messages("shop", ("dana", "Hello"))
    configure(
        machine,
        {"baseUrl": double.url, "peerName": "dana", "workspace": "everyones"},
        ours={"workspace": "mine"},
        broken={"workspace": ["a", "list"]},
        unset={"workspace": "${NOT_SET}"},
        codex={"workspace": "codex"},
        pi={"workspaceId": "months"},
        kilo={"workspace": "${THEIRS}"},
    )
    rows = machine.run("setup", env={"THEIRS": "months"}).stdout.splitlines()
    named = [row.split(" use ")[0].partition(" tools ")[2] for row in rows if row.startswith("Other")]
    assert named == ["(pi, kilo)", "(codex)", "(the shared config)"]


def test_a_plugins_default_workspace_is_offered_only_if_it_holds_something(machine, months, double):
    configure(machine, {"baseUrl": double.url, "peerName": "dana"}, months={}, opencode={})
    said = machine.run("setup").stdout
    assert "(months) use the workspace months" in said and "opencode" not in said
    assert "opencode" not in double.dump()


def test_another_peer_in_our_workspace_is_offered(machine, double):
    configure(machine, {"baseUrl": double.url, "peerName": "Dana"}, cursor={"workspace": "cursor"})
    assert "--workspace cursor --user-peer dana`" in machine.run("setup").stdout


def test_another_server_is_not_asked_and_no_secret_is_shown(machine, double):
    with HonchoDouble() as other:
        theirs = {
            "workspace": "months",
            "apiKey": "theirs-1",
            "baseUrl": other.url.replace("//", "//a:theirs-2@"),
        }
        for root in ({"baseUrl": double.url, "peerName": "dana"}, {}):
            configure(machine, root, codex=theirs)
            said = at_a_terminal(machine, ["setup"], "y\n")
            assert f"`honcho-mcp login --url {other.url}`, then" in said and "theirs-" not in said
            assert chosen(machine) == (None, None)
        assert not other.requests
    assert not any(request.bearer for request in double.requests)


def test_it_is_offered_without_counts_when_honcho_gives_none(machine, months, double):
    double.inject(Fault.status(403), "/workspaces/months/", times=None)
    assert f"{OFFER}. To use it too" in machine.run("setup").stdout
    double.stop()
    assert f"{OFFER}. To use it too" in machine.run("setup").stdout
