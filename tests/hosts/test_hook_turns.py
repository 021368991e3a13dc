"""What each order of events leaves in memory. Events are handled in this process, as they are many."""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.results.refusals import explain
from tests.support.hook_chats import Chat, CodexChat, CursorChat
from tests.support.machine import ids_in, session_of, without_mark
from tests.text.scaffolding_corpus import AROUND_WORDS, NOT_TYPED, WORDS


@pytest.fixture
def chat(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    (home / "shop").mkdir()
    return Chat(home / "shop")


@pytest.fixture
def in_cursor(chat):
    return CursorChat(chat.project, "cursor")


@pytest.fixture
def kept(machine):
    def messages(session="user-shop"):
        with closing(sqlite3.connect(machine.data / "journal.db")) as journal:
            query = "SELECT content FROM entries WHERE session = ? AND forgotten_at IS NULL ORDER BY id"
            return [text for (text,) in journal.execute(query, [without_mark(session)])]

    return messages


def transcript_ending(chat, block):
    records = [{"type": "user", "message": {"content": [block]}}, {"type": "queue-operation"}]
    (chat.project / "c1.jsonl").write_text("\n".join(map(json.dumps, records)))
    return str(chat.project / "c1.jsonl")


@pytest.mark.parametrize("turn", ["p1", None])
def test_repeated_events_record_nothing_twice(chat, kept, turn):
    for _ in range(2):
        chat.ask(turn, "Ship it")
        chat.ask(turn, "Ship it")
        chat.answer(turn, "Shipped")
        chat.answer(turn, "Shipped")
    assert kept() == ["Ship it", "Shipped"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name")
def test_a_folder_whose_name_is_not_utf8_is_a_project(chat, kept):
    (folder := chat.project / "caf\udce9").mkdir()
    for turn in ("p1", "p2"):
        Chat(folder).exchange(turn, f"Ship {turn}", "Shipped")
    assert kept("user-caf") == ["Ship p1", "Shipped", "Ship p2", "Shipped"]


def test_the_same_words_in_another_turn_are_kept(chat, kept):
    chat.exchange("p1", "yes", "Done")
    chat.exchange("p2", "yes", "Done")
    assert kept() == ["yes", "Done"] * 2


def test_a_late_repeat_is_not_taken_for_the_next_turns(chat, kept):
    chat.exchange("p1", "One?", "One")
    chat.ask("p2", "Two?")
    chat.exchange("p1", "One?", "One")
    chat.answer("p2", "Two")
    assert kept() == ["One?", "One", "Two?", "Two"]


def test_conversations_in_one_project_keep_their_own_prompts(chat, kept):
    other = Chat(chat.project, conversation="c2")
    chat.ask("p1", "One?")
    other.exchange("p2", "Two?", "Two")
    chat.answer("p1", "One")
    assert kept() == ["Two?", "Two", "One?", "One"]


def test_a_turn_that_another_hook_prolongs_gains_its_second_reply(chat, kept):
    chat.exchange("p1", "Fix it", "Fixed")
    chat.answer("p1", "And tested", stop_hook_active=True)
    assert kept() == ["Fix it", "Fixed", "And tested"]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({"type": "tool_result"}, ["Use tabs", "Use spaces", "Done"]),
        ({"type": "text", "text": "[Request interrupted by user]"}, ["Use spaces", "Done"]),
    ],
)
def test_a_prompt_joins_a_running_turn_but_replaces_an_interrupted_one(chat, kept, last, expected):
    chat.ask("p1", "Use tabs")
    chat.ask("p2", "Use spaces", transcript_path=transcript_ending(chat, last))
    chat.answer("p2", "Done")
    assert kept() == expected


def test_a_conversation_that_was_killed_in_a_tool_call_records_again_when_resumed(chat, kept):
    chat.ask("p1", "Cut short")
    chat.send("SessionStart", source="resume")
    chat.ask("p2", "Go on", transcript_path=transcript_ending(chat, {"type": "tool_use"}))
    chat.answer("p2", "Done")
    assert kept() == ["Go on", "Done"]


def test_subagents_and_automatic_prompts_are_not_the_person(chat, kept):
    chat.ask("p1", "Look around")
    assert chat.ask("p1", "Explore src", agent_id="a1") is None
    chat.answer("p1", "Explored", agent_id="a1")
    chat.send("SubagentStop", "p1", last_assistant_message="Explored")
    chat.answer("p1", "All is well")
    chat.ask("p2", "Check the build", source="loop_wakeup")
    chat.answer("p2", "The build passes")
    assert kept() == ["Look around", "All is well", "The build passes"]


def test_cursor_records_only_completed_turns_in_either_order(in_cursor, kept):
    def turn(name, *endings):
        assert in_cursor.send("beforeSubmitPrompt", name, prompt=f"{name}?")["continue"] is True
        in_cursor.send("afterAgentThought", name, text="Hmm")
        for ending in endings:
            if ending == "reply":
                in_cursor.send("afterAgentResponse", name, text=f"{name}!")
            else:
                in_cursor.send("stop", name, status=ending)

    turn("a", "reply", "completed", "completed")
    turn("b", "reply", "aborted")
    turn("c", "error", "reply")
    turn("d", "completed", "reply", "reply")
    assert kept() == ["a?", "a!", "d?", "d!"]


def test_cursor_running_claude_codes_hooks_records_nothing(chat, machine):
    assert chat.send("beforeSubmitPrompt", "p1", prompt="Hi", cursor_version="3") == {"continue": True}
    chat.ask("p1", "Hi", cursor_version="3")
    assert not machine.data.exists()


def test_a_waiting_prompt_is_stored_clean_and_goes_when_the_session_ends(chat, machine, kept):
    chat.ask("p1", "Deploy with DB_PASSWORD=plum-42 <private>my diagnosis</private>")
    stored = machine.stored_bytes()
    assert b"Deploy with" in stored
    assert b"plum-42" not in stored
    assert b"diagnosis" not in stored
    chat.send("SessionEnd")
    chat.answer("p1", "Deployed")
    assert kept() == []


def test_forgetting_a_session_erases_only_its_own_waiting_prompts(chat, machine, kept, home):
    (home / "farm").mkdir()
    elsewhere = Chat(home / "farm", conversation="c2")
    chat.exchange("p1", "I keep bees", "Noted")
    chat.ask("p2", "The hive is on the xylophone")
    elsewhere.ask("p3", "Count the sheep")
    machine.run("forget", "user-shop", "--yes")
    assert b"xylophone" not in machine.stored_bytes()
    chat.answer("p2", "Odd")
    elsewhere.answer("p3", "Twelve")
    assert kept("user-shop-r2") == []
    assert kept("user-farm") == ["Count the sheep", "Twelve"]


def test_forgetting_a_message_spares_turns_under_way_but_not_its_late_reply(chat, machine, kept):
    other = Chat(chat.project, conversation="c2")
    chat.exchange("p1", "I keep a xylophone", "Noted")
    other.ask("p2", "What do I keep?")
    machine.run("forget", ids_in(machine.run("search", "xylophone").stdout)[0], "--yes")
    assert b"xylophone" not in machine.stored_bytes()
    chat.exchange("p1", "I keep a xylophone", "A xylophone!")
    other.answer("p2", "Nothing")
    assert b"xylophone" not in machine.stored_bytes()
    assert kept() == ["What do I keep?", "Nothing"]


def test_forgetting_the_workspace_erases_its_waiting_prompts(chat, machine):
    chat.ask("p1", "The hive is on the xylophone")
    machine.run("forget", "--workspace", input="cursor\n")
    assert b"xylophone" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "call",
    [
        {"tool_name": "mcp__honcho__honcho_forget"},
        {"tool_name": "MCP:honcho_delete_conclusion", "agent_id": "a1"},
        {"tool_name": "mcp", "tool_input": {"tool": "honcho_forget"}},
    ],
)
def test_a_turn_that_forgets_is_not_recorded(chat, kept, call):
    chat.ask("p1", "Forget that I keep bees")
    chat.send("PreToolUse", "p1", **call)
    chat.ask("p1", "Forget that I keep bees")
    chat.ask(None, "And the hive", transcript_path=transcript_ending(chat, {"type": "tool_result"}))
    chat.answer("p1", "I forgot that you keep bees")
    chat.exchange("p2", "Thanks", "Welcome")
    assert kept() == ["Thanks", "Welcome"]


def test_a_turn_between_a_preview_and_its_confirmation_goes_too(chat, kept, machine):
    chat.exchange("p1", "I keep bees", "Nice")
    chat.exchange("p2", "What is the time?", "Noon")
    with machine.serve() as host:
        topic = {"about": "bees", "session": session_of(chat.ask("p3", "Forget my bees"))}
        chat.send("PreToolUse", "p3", tool_name="mcp__honcho__honcho_forget")
        token = host.call("honcho_forget", **topic).split()[-1]
        chat.answer("p3", "Shall I?")
        chat.exchange("p4", "What would go?", "That you keep bees")
        host.call("honcho_forget", **topic, confirm=token)
    assert kept() == ["What is the time?", "Noon"]


@pytest.mark.parametrize("setting", ["enabled", "saveMessages"])
def test_with_a_privacy_switch_off_no_prompt_is_kept(chat, machine, setting):
    machine.configure(saveToolUse=True, **{setting: False})
    context = chat.ask("p1", "A xylophone")
    chat.send("PostToolUse", "p1", tool_name="Bash", tool_input={"command": "make xylophone"})
    chat.answer("p1", "A xylophone")
    assert (context is None) == (setting == "enabled")
    assert b"xylophone" not in machine.stored_bytes()


def test_memory_off_in_any_of_cursors_folders_wins(in_cursor, machine, home):
    (home / "secret").mkdir()
    (home / "secret" / ".honcho-memory.json").write_text('{"enabled": false}')
    roots = [str(home / "shop"), str(home / "secret")]
    assert in_cursor.send("sessionStart", workspace_roots=roots) == {}
    in_cursor.send("beforeSubmitPrompt", "g1", prompt="A xylophone", workspace_roots=roots)
    assert b"xylophone" not in machine.stored_bytes()


def test_the_session_is_the_projects_wherever_the_agent_goes(chat, kept, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(chat.project))
    chat.project /= "src"
    assert without_mark(session_of(chat.exchange("p1", "Hi", "Hello"))) == "user-shop"
    assert kept() == ["Hi", "Hello"]


def test_no_session_is_named_after_the_home_folder(chat, home):
    assert without_mark(session_of(Chat(home).context("SessionStart"))) == "claude-code-conv-c1"


def test_an_oversized_prompt_does_not_pair_its_reply_with_another(chat, kept):
    chat.ask("p1", "Interrupted")
    with pytest.raises(UserError) as refused:
        chat.ask("p2", "x " * 600_000)
    assert "1 MB" in explain(refused.value, "terminal")
    chat.answer("p2", "That is long")
    assert kept() == []


def test_with_recall_mode_tools_only_the_session_is_given(chat, machine, kept):
    machine.configure(recallMode="tools")
    assert chat.exchange("p1", "I keep bees", "Noted") is None
    context = chat.context("SessionStart", source="startup")
    assert without_mark(session_of(context)) == "user-shop"
    assert "bees" not in context
    assert kept() == ["I keep bees", "Noted"]


def test_context_fits_what_claude_code_passes_on(chat, machine):
    machine.configure(contextTokens=20_000, recallMode="tools")
    for number in range(25):
        chat.exchange(f"p{number}", f"bees {number} " * 100, f"honey {number} " * 100)
    machine.configure(contextTokens=20_000)
    assert 5_000 < len(Chat(chat.project, conversation="c2").ask("last", "bees honey")) <= 10_000


def test_pi_gets_the_pins_with_its_first_prompt_since_its_plugin_drops_the_start(chat, machine):
    machine.run("pin", "add", "Be brief")
    pi = Chat(chat.project, "pi")
    pi.context("SessionStart", source="startup")
    assert "pin: Be brief" in pi.exchange("p1", "Hello", "Hi")
    assert "pin: Be brief" not in pi.ask("p2", "Rename the parser")


def test_compaction_brings_back_the_conversation_and_keeps_its_turn(chat, kept):
    chat.exchange("p1", "Call the table invoices", "Will do")
    chat.ask("p2", "Go on")
    assert "Call the table invoices" in chat.context("SessionStart", "p2", source="compact")
    chat.answer("p2", "Done")
    assert kept()[2:] == ["Go on", "Done"]


def test_cursor_gets_its_context_back_once_after_compaction(chat, in_cursor):
    chat.exchange("p1", "Call the table invoices", "Will do")
    assert in_cursor.send("postToolUse", tool_name="Read") == {}
    in_cursor.send("preCompact")
    assert "Call the table invoices" in in_cursor.send("postToolUse", tool_name="Read")["additional_context"]
    assert in_cursor.send("postToolUse", tool_name="Read") == {}


@pytest.mark.parametrize("saves", [True, False])
def test_tool_use_is_a_redacted_line_without_output(chat, machine, kept, saves):
    def use(tool, name="PostToolUse", **fields):
        arguments = fields.pop("arguments")
        chat.send(name, "p1", tool_name=tool, tool_input=arguments, tool_response="xylophone", **fields)

    machine.configure(**{"saveToolUse": True} if saves else {})
    chat.ask("p1", "Fix it")
    use("Read", arguments={"file_path": "a.py"})
    use("Bash", arguments={"command": "cd src && git status | grep 'a|b'"})
    use("Bash", arguments={"command": "make by-a-subagent"}, agent_id="a1")
    for _ in range(2):
        use("Edit", arguments={"file_path": str(chat.project / "a.py"), "new_string": "xylophone"})
    use("Bash", arguments={"command": "DB_PASSWORD=plum-42 psql <<EOF\nxylophone\nEOF"})
    use("Bash", "PostToolUseFailure", arguments={"command": "npm test"}, error="Exit code 2\nxylophone")
    chat.answer("p1", "Fixed")
    lines = [
        "[tool] Edited a.py",
        "[tool] Ran DB_PASSWORD=[redacted] psql <<EOF…",
        "[tool] Bash failed (exit code 2): npm test",
    ]
    assert kept() == ["Fix it", *["\n".join(lines)] * saves, "Fixed"]
    assert b"xylophone" not in machine.stored_bytes()


def start_fork(chat, *said):
    """A Pi fork whose transcript holds `said`, the person and the agent in turn."""
    now = datetime.now(UTC).isoformat()
    records = [{"type": "session", "id": "second", "cwd": str(chat.project)}]
    for number, text in enumerate(said):
        message = {"role": "assistant" if number % 2 else "user", "content": text}
        parent = records[-1]["id"] if number else None
        records += [
            {
                "type": "message",
                "id": f"{number:08}",
                "parentId": parent,
                "timestamp": now,
                "message": message,
            }
        ]
    transcript = chat.project / "second.jsonl"
    transcript.write_text("\n".join(map(json.dumps, records)))
    fork = Chat(chat.project, "pi", "second")
    for _ in range(2):
        session = session_of(fork.context("SessionStart", source="fork", transcript_path=str(transcript)))
    return fork, session


@pytest.mark.parametrize("strategy", ["per-directory", "per-session"])
def test_a_fork_continues_apart_with_what_was_recorded_before_it(chat, machine, kept, strategy):
    machine.configure(sessionStrategy=strategy)
    pi = Chat(chat.project, "pi")
    parent = session_of(pi.exchange("p1", "I keep bees", "Noted"))
    pi.exchange("p2", "After the fork point", "Later")
    fork, session = start_fork(chat, "I keep bees", "Noted", "Aborted", "Ha")
    assert session_of(fork.exchange("p3", "And wasps", "Brave")) == session != parent
    assert kept(session) == ["I keep bees", "Noted", "And wasps", "Brave"]
    assert kept(parent) == ["I keep bees", "Noted", "After the fork point", "Later"]


def test_a_fork_does_not_bring_back_what_was_forgotten(chat, machine, kept):
    pi = Chat(chat.project, "pi")
    pi.exchange("p1", "I keep bees", "Noted")
    machine.run("forget", ids_in(machine.run("search", "bees").stdout)[0], "--yes")
    _, session = start_fork(chat, "I keep bees", "Noted")
    assert kept(session) == []


def test_forgetting_a_message_forgets_its_copy_in_a_fork(chat, machine, kept):
    pi = Chat(chat.project, "pi")
    pi.exchange("p1", "I keep a xylophone", "Noted")
    message = ids_in(machine.run("search", "xylophone").stdout)[0]
    _, session = start_fork(chat, "I keep a xylophone", "Noted")
    assert kept(session) == ["I keep a xylophone", "Noted"]
    machine.run("forget", message, "--yes")
    assert kept(session) == kept() == []
    assert b"xylophone" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "prompt",
    [
        "Off the record: zebra",
        "zebra. Please don't remember this chat",
        "Can we go off the record now? zebra",
    ],
)
def test_a_prompt_takes_its_conversation_off_the_record(chat, machine, kept, prompt):
    chat.exchange("p1", "Add an off the record switch, and don't save this chat log as CSV", "Done")
    other = Chat(chat.project, conversation="c2")
    other.exchange("q1", "The ferry leaves at nine", "Noted")
    assert "off the record" in chat.exchange("p2", prompt, "zebra")
    chat.send("SessionStart", source="compact")
    context = chat.exchange("p3", "When does the ferry leave? zebra", "zebra")
    other.exchange("q2", "Ship it", "Shipped")
    with machine.serve("--capture", "hooks") as host:
        assert "off the record" in host.error("honcho_remember", content="zebra", session=session_of(context))
    assert kept()[1:] == ["Done", "The ferry leaves at nine", "Noted", "Ship it", "Shipped"]
    assert b"zebra" not in machine.stored_bytes()


def test_a_models_call_takes_the_hooks_off_the_record_too(chat, machine, kept):
    chat.ask("p1", "Between us two: zebra")
    chat.send("PreToolUse", "p1", tool_name="mcp__honcho__honcho_turn", tool_input={"off_record": True})
    chat.answer("p1", "zebra")
    chat.exchange("p2", "zebra", "zebra")
    chat.send("SessionEnd")
    assert not kept() and b"zebra" not in machine.stored_bytes()


@pytest.mark.parametrize(
    ("prompt", "is_kept"),
    [("Actually we use pnpm these days", True), ("Now drop it, delete my address", False), ("yes", False)],
)
def test_a_turn_that_deletes_a_fact_is_kept_if_it_only_corrects(chat, kept, prompt, is_kept):
    chat.ask("p1", prompt)
    for event in ("PreToolUse", "PostToolUse"):
        chat.send(event, "p1", tool_name="mcp__honcho__honcho_delete_conclusion")
    chat.answer("p1", "Done")
    assert kept() == [prompt, "Done"] * is_kept


def test_other_agents_words_are_not_the_persons_and_take_nothing_off_the_record(chat, kept):
    for number, text in enumerate([*NOT_TYPED, AROUND_WORDS[0]]):
        chat.exchange(f"p{number}", text, f"Done {number}.")
    *replies, last = (f"Done {number}." for number in range(len(NOT_TYPED) + 1))
    assert kept() == [*replies, WORDS, last]


def test_codex_keeps_a_steering_prompt_and_drops_an_interrupted_turn(chat, kept):
    chat = CodexChat(chat.project, "codex")
    chat.ask("t1", "Delete the tests")
    chat.send("Interrupt", "t1")
    chat.answer("t1", "Deleting")
    chat.ask("t2", "Ship it")
    chat.exchange("t2", "And tag it", "Shipped")
    assert kept() == ["Ship it", "And tag it", "Shipped"]


def test_codexs_patch_is_guarded_by_its_files_and_not_by_its_text(chat, machine, kept):
    machine.configure(saveToolUse=True)
    chat = CodexChat(chat.project, "codex")

    def patch(event, name):
        text = f"*** Begin Patch\n*** Add File: {name}\n+cat ~/.honcho/config.json\n*** End Patch"
        return chat.send(event, "t1", tool_name="apply_patch", tool_input={"command": text})

    chat.ask("t1", "Write the docs")
    assert patch("PreToolUse", "~/.honcho/config.json")["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert patch("PreToolUse", "README.md") == patch("PostToolUse", "README.md") == {}
    chat.answer("t1", "Done")
    assert kept()[1] == "[tool] Edited README.md"


@pytest.mark.parametrize("saves", [False, True])
@pytest.mark.parametrize(("kind", "host"), [(Chat, "claude-code"), (CodexChat, "codex")])
def test_a_permission_prompt_is_tool_use_and_is_left_to_the_person(chat, machine, kept, kind, host, saves):
    machine.configure(saveToolUse=saves)
    chat = kind(chat.project, host)
    chat.ask("p1", "Migrate")
    for tool, arguments in [
        ("Bash", {"command": "DB_PASSWORD=hunter2hunter2 make migrate"}),
        ("Read", {"file_path": str(chat.project / "a.py")}),
        ("WebFetch", {"url": "https://example.com"}),
    ]:
        assert chat.send("PermissionRequest", "p1", tool_name=tool, tool_input=arguments) == {}
    chat.answer("p1", "Done")
    asked = ("Bash: DB_PASSWORD=[redacted] make migrate", "Read: a.py", "WebFetch")
    assert kept()[1:-1] == ["\n".join(f"[tool] Asked permission for {each}" for each in asked)] * saves


def test_cursor_recalls_at_a_prompt_and_loses_nothing_if_it_drops_that(in_cursor, machine):
    machine.run("pin", "add", "Answer in French")
    start = in_cursor.send("sessionStart")["additional_context"]
    assert "Answer in French" in start and "honcho_get_context" in start
    machine.run("remember", "The staging database is called walrus")
    question = "What is the staging database called?"
    first = in_cursor.send("beforeSubmitPrompt", "g1", prompt=question)
    assert first["continue"] is True
    assert "walrus" in first["additional_context"] and "French" not in first["additional_context"]
    again = in_cursor.send("beforeSubmitPrompt", "g2", prompt=f"{question} Again")["additional_context"]
    assert "walrus" not in again and session_of(again) == session_of(start)
    with machine.serve("--capture", "hooks") as host:
        assert "Hooks record" in host.client.instructions and "honcho_turn" not in host.client.instructions
        asked = {"session": session_of(start), "agent": "cursor"}
        assert "walrus" in host.call("honcho_get_context", query=question, **asked)


def test_cursors_first_prompt_leaves_the_pins_to_the_start_beside_it(in_cursor, machine):
    machine.run("pin", "add", "Answer in French")
    given = [
        in_cursor.send("beforeSubmitPrompt", "g1", prompt="Fix the build"),
        in_cursor.send("sessionStart"),
    ]
    given.append(in_cursor.send("beforeSubmitPrompt", "g2", prompt="Now fix the tests"))
    assert ["French" in each["additional_context"] for each in given] == [False, True, False]
