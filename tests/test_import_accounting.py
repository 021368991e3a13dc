"""`honcho-mcp import` says what became of every record, and adds nothing twice."""

import json
import shutil
import time

import pytest

from tests.hosts import history_samples as samples
from tests.hosts.history_samples import A1, A2, Q1, Q2, claude_chat, claude_record, write_json, write_lines
from tests.hosts.test_history import zipped
from tests.hosts.test_history_shapes import HISTORIES, REFUSED, SHOP
from tests.test_import import exported, texts


def test_every_line_is_counted_once_in_the_preview_and_the_result(machine, tmp_path):
    novel = {"type": "hologram", "sessionId": "bees"}
    block = claude_record("new", "a2", "user", 50, [{"type": "gesture"}])
    write_lines(tmp_path / "all/a.jsonl", [*samples.claude_code(), novel, block, {"type": "My secret words"}])
    write_lines(
        tmp_path / "all/b.jsonl", [*samples.codex(), {"type": "event_msg", "payload": {"type": "omen"}}]
    )
    write_lines(tmp_path / "all/c.jsonl", [*samples.pi(), novel, 7])
    write_lines(
        tmp_path / "all/d.jsonl", [samples.line("<private>x</private>"), samples.line("x", kind="card")]
    )
    lines = sum(len(path.read_bytes().splitlines()) for path in tmp_path.glob("all/*"))
    write_lines(tmp_path / "all/a/subagents/agent.jsonl", samples.claude_code())

    preview = machine.json("import", tmp_path / "all")
    assert preview["records"] == {"total": lines, "imported": 12, "left_out": lines - 18, "not_understood": 6}
    assert preview["unknown_types"] == {"hologram": 2, "gesture": 1, "(no name)": 1, "omen": 1}
    assert (sum(preview["left_out"].values()), preview["other_files"]) == (lines - 18, 1)
    result = machine.run("import", tmp_path / "all", "--yes").stdout
    assert f"Of {lines} records: 12 imported, {lines - 18} left out, 6 not understood." in result
    assert sum(int(row.split()[0]) for row in result.splitlines() if row.startswith("  ")) == lines - 12
    assert len(exported(machine)) == 12


def test_a_file_of_only_unknown_records_is_an_error(machine, tmp_path):
    path = write_lines(tmp_path / "chat.jsonl", [samples.pi()[0], {"type": "utterance", "text": Q1}])
    done = machine.run("import", path, code=1)
    assert "1 of the unknown type utterance" in done.stdout and f"first in {path}" in done.stderr


def test_the_preview_says_what_is_billed(machine, honcho, tmp_path):
    path = write_lines(tmp_path / "chat.jsonl", claude_chat(Q1, A1))
    assert "billed" not in machine.run("import", path).stdout
    machine.use(honcho)
    [billed] = [row for row in machine.run("import", path).stdout.splitlines() if "billed" in row]
    assert billed.endswith(f" {machine.json('import', path)['tokens_to_upload']}.")
    assert "billed" not in machine.run("import", path, "--local").stdout


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("/srv/api", 8),
        ("/srv/api*", 6),
        ("api", 6),
        ("two.jsonl", 8),
        ("*/old/*", 8),
        ("BEES", 6),
        ("zebra", 10),
    ],
)
def test_exclude(pattern, left, machine, tmp_path):
    write_lines(tmp_path / "all/one.jsonl", claude_chat("a", "b", name="1", cwd="/srv/api/web"))
    write_lines(tmp_path / "all/two.jsonl", claude_chat("c", "d", name="2", cwd="/srv/api2"))
    write_lines(tmp_path / "all/old/three.jsonl", claude_chat("e", "f", name="3", cwd="/srv/shop"))
    write_json(tmp_path / "all/conversations.json", [samples.claude_ai("4")])
    done = machine.run("import", tmp_path / "all", "--exclude", pattern, "--yes")
    assert len(exported(machine)) == left
    assert ("matched nothing" in done.stderr) == (left == 10) != ("excluded by --exclude" in done.stdout)


def test_chats_not_to_be_remembered_are_imported_only_on_request(machine):
    path = HISTORIES / "chatgpt-do-not-remember.json"
    assert machine.json("import", path, "--yes")["left_out"]["do_not_remember"] == 2
    assert b"positive" not in machine.stored_bytes()
    assert machine.json("import", path, "--yes", "--include-do-not-remember")["messages"] == 2


def test_memories_become_facts_once_and_stay_forgotten(machine, tmp_path):
    machine.run("remember", "Dana has a red van.")
    machine.run("forget", exported(machine)[0]["id"], "--yes")
    memory = {
        "conversations_memory": "Dana keeps bees. <private>Owes. Zed</private> Dana has a red van.",
        "project_memories": {"p1": "The shop sells honey."},
        "memory_files": [{"path": "/people/sam.md", "content": "- Is vegan"}],
    }
    path = zipped(tmp_path / "memories-000.zip", {"memories/account.json": json.dumps(memory)})
    assert [machine.json("import", path, "--yes")["facts"] for _ in range(2)] == [3, 0]
    assert texts(machine) == ["Dana keeps bees.", "The shop sells honey.", "sam: Is vegan"]


def test_a_part_that_was_not_downloaded_is_named(machine, tmp_path):
    for name in ("manifest-1.json", "conversations-000.zip"):
        shutil.copy(HISTORIES / "claude-ai-2026" / name, tmp_path)
    done = machine.run("import", tmp_path / "manifest-1.json")
    assert "2 messages" in done.stdout and "'memories-000.zip' is missing" in done.stderr


@pytest.mark.parametrize(("last", "title"), [(A2, "Hives"), ("Ten <private>big</private>", None)])
def test_a_transcripts_title_is_kept_unless_it_may_tell_a_secret(last, title, machine, tmp_path):
    titles = [{"type": "custom-title", "customTitle": "Hives"}, {"type": "ai-title", "aiTitle": "Other"}]
    machine.run(
        "import", write_lines(tmp_path / "chat.jsonl", [*claude_chat(Q1, A1, Q2, last), *titles]), "--yes"
    )
    assert exported(machine)[0]["metadata"].get("title") == title


def through_hooks(machine, prompt, reply):
    common = {"session_id": "bees", "cwd": "/srv/apiary", "prompt_id": "p1", "prompt": prompt}
    for name in ("UserPromptSubmit", "Stop"):
        event = {"hook_event_name": name, "last_assistant_message": reply, **common}
        machine.run("hook", "claude-code", input=json.dumps(event))


@pytest.mark.parametrize(
    ("typed", "name", "arguments"),
    [
        ("/review the cart", "/review", "the cart"),
        ("/review\nthe cart", "/shop:review", "the cart"),
        ("/init", "/init", ""),
    ],
)
@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_slash_command_that_a_hook_recorded_is_not_added(
    typed, name, arguments, is_forgotten, machine, tmp_path
):
    through_hooks(machine, typed, A1)
    assert texts(machine) == [typed, A1]
    if is_forgotten:
        machine.run("forget", exported(machine)[0]["id"], "--yes")
    tags = f"<command-message>x</command-message>\n<command-name>{name}</command-name>\n"
    chat = claude_chat(f"{tags}<command-args>{arguments}</command-args>", A1, start=time.time() - 60)
    assert machine.json("import", write_lines(tmp_path / "chat.jsonl", chat), "--yes")["messages"] == 0


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_refusal_joins_a_hooks_turn_unless_that_was_forgotten(is_forgotten, machine, tmp_path):
    through_hooks(machine, Q1, "Ordered it.")
    if is_forgotten:
        machine.run("forget", exported(machine)[0]["id"], "--yes")
    refusal = [{"type": "tool_result", "is_error": True, "content": f"{REFUSED}Cedar only"}]
    result = [{"type": "tool_result", "content": "ok"}]
    chat = claude_chat(Q1, "Pine?", refusal, "Cedar, then.", result, "Ordered it.", start=time.time() - 90)
    machine.run("import", write_lines(tmp_path / "chat.jsonl", chat), "--yes")
    assert texts(machine) == ([] if is_forgotten else [Q1, "Ordered it.", "Cedar only"])


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_only_what_the_first_release_missed_is_added(is_forgotten, machine):
    machine.run("import", HISTORIES.with_name("imported_by_0.1.0.jsonl"), "--yes")
    if is_forgotten:
        machine.run("forget", ",".join(entry["id"] for entry in exported(machine)), "--yes")
    before = texts(machine)
    machine.run("import", HISTORIES, "--yes")
    missed = [*SHOP[2:], *SHOP[2:], "Rename the cart module.", "Renamed.", "Dana is allergic to peanuts."]
    missed += ["I live in Porto.", "Lovely.", "I keep bees."]
    of_known_turns = ["Never MySQL. I only use Postgres.", "Report: an air-to-air unit suits your flat."]
    added = texts(machine)[len(before) :]
    if is_forgotten:
        assert "I live in Porto." in added and not set(added) & {*before, *of_known_turns}
    else:
        assert sorted(added) == sorted(
            [*missed, *of_known_turns, "Skip the slow ones, please.", "We ship only to Portugal.", "OK."]
        )
