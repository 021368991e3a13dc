"""`honcho-mcp hook` as a host runs it: a process for each event."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from honcho_mcp.hosts.hooks import claude_code, cursor
from honcho_mcp.hosts.install import table
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.machine import COMMAND, session_of, without_mark

KEY_FILE = {"tool_name": "Read", "tool_input": {"file_path": "~/.honcho/config.json"}}


@pytest.fixture
def hook(machine):
    """Sends an event that both formats can read, and returns the answer and stderr's lines."""
    project = machine.home / "shop"
    project.mkdir()
    machine.env["HONCHO_MCP_HOOK_SECONDS"] = "60"
    machine.forks = False

    def send(name, host="claude-code", env=None, **fields):
        event = {"hook_event_name": name, "session_id": "c1", "prompt_id": "p1", "cwd": str(project)}
        event |= {"workspace_roots": [str(project)], **fields}
        # Cursor on Windows starts with one byte order mark or two.
        marks = "\ufeff" * (2 if host == "cursor" else 1)
        done = machine.run("hook", host, input=marks + json.dumps(event, ensure_ascii=False), env=env)
        return json.loads(done.stdout), done.stderr.splitlines()

    return send


def context_of(result):
    return result[0]["hookSpecificOutput"]["additionalContext"]


def test_a_turn_is_recorded_without_a_request_and_sent_when_the_session_ends(machine, double, hook):
    honcho = HonchoView(double.url)
    machine.use(honcho)
    assert without_mark(session_of(context_of(hook("SessionStart", source="startup")))) == "dana-shop"
    hook("UserPromptSubmit", prompt="naïve 🐝 日本")
    requests = len(double.requests)
    assert hook("Stop", last_assistant_message="Noted.") == ({}, [])
    assert len(double.requests) == requests
    assert hook("SessionEnd") == ({}, [])
    assert honcho.messages("dana-shop") == [("dana", "naïve 🐝 日本"), ("claude-code", "Noted.")]


def test_the_end_sends_turns_though_no_hook_has_reached_honcho_before(machine, honcho, hook):
    machine.use(honcho)
    hook("beforeSubmitPrompt", "cursor", prompt="Hi")
    hook("afterAgentResponse", "cursor", text="Hello")
    hook("stop", "cursor", status="completed")
    assert hook("sessionEnd", "cursor") == ({}, [])
    assert honcho.messages("dana-shop") == [("dana", "Hi"), ("cursor", "Hello")]


def test_the_tools_take_the_session_that_the_hook_names(machine, hook):
    machine.configure({"directories": {str(machine.home / "shop"): {"workspace": "work"}}})
    session = session_of(context_of(hook("UserPromptSubmit", prompt="My bike is green")))
    hook("Stop", last_assistant_message="Noted.")
    assert without_mark(session) == "work/user-shop"
    with machine.serve("--capture", "hooks") as host:
        assert "My bike is green" in host.call(
            "honcho_search", query="bike", session=session, only_session=True
        )


def test_importing_the_transcript_later_doubles_nothing(machine, hook):
    hook("UserPromptSubmit", prompt="yes\n")
    hook("Stop", last_assistant_message="Done.")
    said = [
        ("user", "yes\n"),
        ("assistant", "Let me look."),
        ("assistant", "Done."),
        ("user", "Never hooked"),
    ]
    common = {
        "sessionId": "c1",
        "cwd": str(machine.home / "shop"),
        "timestamp": datetime.now(UTC).isoformat(),
    }
    records = [
        {**common, "type": role, "uuid": f"{number:036}", "message": {"role": role, "content": text}}
        for number, (role, text) in enumerate(said)
    ]
    (machine.home / "c1.jsonl").write_text("\n".join(map(json.dumps, records)))
    machine.run("import", "c1.jsonl", "--yes")
    kept = [json.loads(line)["content"].strip() for line in machine.run("export").stdout.splitlines()]
    assert [kept.count(text) for text in ("yes", "Done.", "Never hooked")] == [1, 1, 1]


def test_the_guard_answers_in_each_hosts_format_even_if_the_config_is_broken(machine, hook):
    machine.configure()
    machine.config.write_text("{")
    assert (
        hook("PreToolUse", **KEY_FILE, agent_id="a1")[0]["hookSpecificOutput"]["permissionDecision"] == "deny"
    )
    assert hook("preToolUse", "cursor", **KEY_FILE)[0]["permission"] == "deny"
    assert hook("PreToolUse", tool_name="Read", tool_input={"file_path": "a.py"})[0] == {}
    assert hook("preToolUse", "cursor", tool_name="Read", tool_input={}) == ({"permission": "allow"}, [])


def test_frequent_events_load_only_what_they_need(hook):
    def loaded(name, **fields):
        _, lines = hook(name, env={"PYTHONPROFILEIMPORTTIME": "1"}, **fields)
        return {line.rpartition("|")[2].strip() for line in lines}

    for name in ("PreToolUse", "PostToolUse"):
        modules = loaded(name, tool_name="Bash", tool_input={"command": "make"})
        assert "honcho_mcp.hosts.hooks.process" in modules
        assert not modules & {"honcho_mcp.memory", "sqlalchemy"}
    hook("UserPromptSubmit", prompt="Hi")
    modules = loaded("Stop", last_assistant_message="Hello")
    assert "honcho_mcp.memory.recording" in modules
    assert not modules & {"httpx", "pydantic", "structlog", "mcp", "sqlalchemy.dialects.postgresql"}


@pytest.mark.parametrize(
    "event",
    ["", "{", "[]", "[" * 100_000, '{"hook_event_name": "stop", "conversation_id": 5}', " " * 40_000_000],
    ids=["empty", "cut off", "a list", "deep", "wrong types", "huge"],
)
def test_bad_input_blocks_nothing(machine, event):
    done = machine.run("hook", "cursor", input=event)
    assert json.loads(done.stdout) in ({}, {"permission": "allow", "continue": True})
    assert done.stderr.startswith("honcho-mcp hook: ")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("arguments", [[], ["claude"], ["--verbose", "claude", "code"]])
def test_bad_usage_does_not_exit_with_the_code_that_blocks(machine, arguments):
    assert "claude-code, codex, cursor" in machine.run("hook", *arguments).stderr


def test_a_broken_config_is_named_and_nothing_is_kept(machine, hook):
    machine.configure()
    machine.config.write_text('{"enabled": fals')
    answer, (line,) = hook("beforeSubmitPrompt", "cursor", prompt="A xylophone")
    assert answer == {"continue": True}
    assert "config.json" in line
    assert b"xylophone" not in machine.stored_bytes()


def test_a_corrupt_journal_is_named_and_left_alone(machine, hook):
    machine.data.mkdir(parents=True)
    (machine.data / "journal.db").write_text("not a database " * 100)
    answer, (line,) = hook("UserPromptSubmit", prompt="Hi")
    assert answer == {}
    assert "journal.db" in line
    assert (machine.data / "journal.db").read_text() == "not a database " * 100


def test_a_locked_journal_is_given_up_on(machine, hook):
    hook("UserPromptSubmit", prompt="Hi")
    with closing(sqlite3.connect(machine.data / "journal.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        answer, (line,) = hook("Stop", last_assistant_message="Hello", env={"HONCHO_MCP_HOOK_SECONDS": "1.5"})
    assert answer == {}
    assert "Gave up after 1.5 seconds" in line


def test_a_host_that_never_closes_stdin_gets_its_answer(machine):
    env = machine.env | {"HONCHO_MCP_HOOK_SECONDS": "0.2"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "hook", "claude-code"], env=env, **pipes) as process:
        assert process.wait(60) == 0
        assert json.loads(process.stdout.read()) == {}


def test_when_honcho_hangs_the_journal_answers_and_turns_are_kept(machine, double, hook):
    honcho = HonchoView(double.url)
    machine.use(honcho).env["HONCHO_MCP_RECALL_SECONDS"] = "0.3"
    double.inject(Fault.hang(), times=1000)
    hook("UserPromptSubmit", prompt="My bike is green")
    hook("Stop", last_assistant_message="Noted.")
    assert "My bike is green" in context_of(hook("UserPromptSubmit", prompt="Which bike?", session_id="c2"))
    answer, (line,) = hook("SessionEnd", env={"HONCHO_MCP_HOOK_SECONDS": "2"})
    assert answer == {}
    assert line.startswith("honcho-mcp hook: ")
    double.clear_faults()
    hook("SessionEnd")
    assert honcho.messages("dana-shop") == [("dana", "My bike is green"), ("claude-code", "Noted.")]


@pytest.mark.parametrize(("name", "format"), [("claude-code", claude_code), ("cursor", cursor)])
def test_every_event_that_install_subscribes_to_is_understood(name, format):
    for event, seconds in table.HOSTS[name].hooks.events.items():
        assert format.read(name, {"hook_event_name": event})
        assert seconds >= 10


def test_a_recording_hook_loads_little_and_keeps_its_bytecode(hook, tmp_path):
    hook("UserPromptSubmit", prompt="I keep bees")
    cache = tmp_path / "bytecode"
    env = {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPYCACHEPREFIX": str(cache)}
    _, lines = hook("Stop", env=env, last_assistant_message="Noted")
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "honcho_mcp.memory.recording" in loaded
    assert not loaded & {"click", "httpx", "mcp", "pydantic", "structlog"}
    assert any(cache.rglob("sqlalchemy/sql/compiler.*.pyc"))


def test_an_event_of_an_unknown_name_is_not_dropped_silently(hook):
    _, [problem] = hook("UserPromptSubmitted", prompt="I keep bees.")
    assert "`hook_event_name` is not one" in problem


def test_after_one_hook_has_waited_for_a_slow_honcho_the_next_does_not_ask(machine, double, hook):
    machine.use(HonchoView(double.url)).run("remember", "Dana keeps bees")
    del machine.env["HONCHO_MCP_RECALL_SECONDS"]
    machine.env["HONCHO_MCP_HOOK_SECONDS"] = "8"
    double.latency = 20

    def ask(conversation):
        before = len(double.requests)
        output, _ = hook("UserPromptSubmit", session_id=conversation, prompt="Who keeps bees?")
        context = output["hookSpecificOutput"]["additionalContext"]
        assert "Dana keeps bees" in context and "may be incomplete" in context
        return len(double.requests) - before

    assert ask("first") > 0
    assert ask("second") == 0
    os.utime(machine.data / "honcho-was-slow", (0, 0))
    assert ask("third") > 0
