"""Recall for the file that a tool is about to use."""

import re

import pytest

from tests.support.hook_chats import Chat, CodexChat, CursorChat
from tests.support.machine import Machine


@pytest.fixture
def shop(home, machine, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    machine.configure(recallFiles=True)
    (home / "shop/src").mkdir(parents=True)
    (home / "shop/src/upload.py").touch()
    return home / "shop"


def say(project, *prompts):
    for prompt in prompts:
        Chat(project, conversation="earlier").exchange(prompt, prompt, "Noted")


def reading(chat, name, **fields):
    return chat.context(
        "PreToolUse", tool_name="Read", tool_input={"file_path": str(chat.project / name)}, **fields
    )


@pytest.mark.parametrize(
    ("kind", "host", "tool", "arguments"),
    [
        (Chat, "claude-code", "Edit", {"file_path": "src/upload.py"}),
        (Chat, "opencode", "read", {"filePath": "src/../src/upload.py"}),
        (Chat, "pi", "write", {"path": "./src/upload.py"}),
        (CodexChat, "codex", "Bash", {"command": "sed -n '1,80p' src/upload.py | head"}),
        (CodexChat, "codex", "apply_patch", {"command": "*** Begin Patch\n*** Update File: src/upload.py\n"}),
    ],
)
def test_it_is_given_once_and_decides_nothing(shop, kind, host, tool, arguments):
    say(shop, "Never retry a 409 in upload.py.")
    chat = kind(shop, host)
    output = chat.send("PreToolUse", tool_name=tool, tool_input=arguments)["hookSpecificOutput"]
    assert output.keys() == {"hookEventName", "additionalContext"}
    assert "Never retry a 409" in output["additionalContext"]
    assert chat.send("PreToolUse", tool_name=tool, tool_input=arguments) == {}
    assert (
        "Never retry" not in chat.ask("p1", "What did I say about a 409 in upload.py?").split("Last chat")[0]
    )


def test_cursor_gets_it_with_the_result(shop):
    say(shop, "Never retry a 409 in upload.py")
    chat, call = (
        CursorChat(shop, "cursor"),
        {"tool_name": "Read", "tool_input": {"file_path": "src/upload.py"}},
    )
    assert chat.send("preToolUse", **call) == {"permission": "allow"}
    assert "Never retry" in chat.send("postToolUse", **call)["additional_context"]
    assert chat.send("postToolUse", **call) == {}


@pytest.mark.parametrize(
    ("name", "about_it", "others"),
    [
        (
            "src/upload.py",
            "See `src\\upload.py:12`",
            ["The upload is in py", "tests/upload.py", "bulk_upload.py"],
        ),
        ("web/index.ts", "web/index.ts is generated", ["index.ts is short", "api/index.ts", "web/index.tsx"]),
        ("README.md", "Keep README.md short", ["docs/README.md is old"]),
        ("bin/build", "Run ./bin/build twice", ["The build is red"]),
        ("Makefile", "The Makefile needs tabs", ["Makefile.am is unused"]),
        ("my notes/año (2).md", "Leave año (2).md alone", ["Leave (2).md"]),
    ],
)
def test_only_what_names_the_file_is_given(shop, name, about_it, others):
    say(shop, *others)
    assert reading(Chat(shop), name) is None
    say(shop, about_it)
    [line] = [line for line in reading(Chat(shop), name).splitlines() if line.startswith("[")]
    assert line.endswith(about_it)


def test_another_projects_file_its_own_turns_and_mere_tool_use_are_left_out(shop, machine):
    machine.configure(recallFiles=True, saveToolUse=True)
    (other := shop.with_name("blog")).mkdir()
    say(other, "src/upload.py resizes images")
    earlier, chat = Chat(shop, conversation="earlier"), Chat(shop)
    earlier.ask("p0", "Tidy up")
    earlier.send("PostToolUse", "p0", tool_name="Edit", tool_input={"file_path": "src/upload.py"})
    earlier.answer("p0", "Done")
    chat.exchange("p1", "Look at src/upload.py", "Looking")
    assert reading(chat, "src/upload.py") is None


def test_a_second_use_does_not_bring_the_next_best_but_a_compaction_brings_it_back(shop, machine):
    say(shop, *(f"upload.py has rule {number}" for number in range(5)))
    machine.run("remember", "upload.py is owned by Priya")
    chat = Chat(shop)
    given = [line for line in reading(chat, "src/upload.py").splitlines() if line.startswith("[")]
    assert [line.split()[-1] for line in given] == ["Priya", "4", "3"]
    assert reading(chat, "src/upload.py") is None
    assert "Priya" in chat.context("SessionStart", source="compact")


def test_what_a_prompt_was_given_or_what_is_forgotten_is_not(shop, machine):
    fact = machine.run("remember", "upload.py is owned by Priya").stdout
    chat = Chat(shop)
    assert "Priya" in chat.ask("p1", "Who owns upload.py?")
    assert reading(chat, "src/upload.py") is None
    machine.run("forget", re.search(r"f_\w+", fact)[0], "--yes")
    assert reading(Chat(shop, conversation="c2"), "src/upload.py") is None


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({}, {}),
        ({"recallFiles": True, "enabled": False}, {}),
        ({"recallFiles": True, "recallMode": "tools"}, {}),
        ({"recallFiles": True}, {"agent_id": "helper"}),
    ],
)
def test_it_is_off_unless_asked_for(shop, machine, settings, fields):
    say(shop, "Never retry a 409 in upload.py")
    machine.configure(**settings)
    assert reading(Chat(shop), "src/upload.py", **fields) is None


def test_what_a_group_said_is_left_out(shop, machine):
    with machine.serve() as host:
        where = {"group": "Release team", "agent": "scout", "speaker": "Sam"}
        host.call("honcho_turn", message="Delete src/upload.py", facts=["Sam wrote src/upload.py"], **where)
        assert reading(Chat(shop), "src/upload.py") is None
        host.call("honcho_turn", message="src/upload.py is generated", direct=True)
    assert "is generated" in reading(Chat(shop), "src/upload.py")


def test_outside_any_project_no_projects_facts_are_given(shop, home, machine):
    with machine.serve() as host:
        host.call("honcho_remember", content="upload.py is owned by Priya", project=str(shop))
    assert reading(Chat(home), "blog/upload.py") is None
    assert "Priya" in reading(Chat(shop, conversation="c2"), "src/upload.py")


def test_another_machines_other_project_is_left_out(shop, machine, honcho, tmp_path, monkeypatch):
    for name, value in machine.use(honcho).env.items():
        monkeypatch.setenv(name, value)
    laptop = Machine(tmp_path / "laptop").use(honcho)
    with laptop.serve() as host:
        for name in ("blog", "shop"):
            (project := tmp_path / "work" / name).mkdir(parents=True)
            host.call("honcho_turn", message=f"src/upload.py serves the {name}", project=str(project))
    laptop.run("sync")
    machine.run("sync")
    assert "serves the blog" in machine.run("search", "serves").stdout
    given = reading(Chat(shop), "src/upload.py")
    assert "serves the shop" in given
    assert "blog" not in given
