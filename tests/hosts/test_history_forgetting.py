"""A turn that asked to forget something is left out, in every format."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.hosts import history_samples as samples
from tests.hosts.history_samples import A1, A2, Q1, Q2, claude_record, write_json, write_lines
from tests.hosts.test_history import read


def chatgpt(path, tool):
    chat = samples.chatgpt()
    call = {"content_type": "code", "text": json.dumps({"path": f"/Honcho/link_1/{tool}", "args": {}})}
    chat["mapping"]["call"]["message"] |= {"recipient": "api_tool.call_tool", "content": call}
    return write_json(path, [chat])


def claude_ai(path, tool):
    chat = samples.claude_ai()
    chat["chat_messages"][2]["content"][1]["name"] = f"Honcho:{tool}"
    return write_json(path, [chat])


def claude_code(path, tool):
    records = samples.claude_code()
    records[4]["message"]["content"][0]["name"] = f"mcp__honcho__{tool}"
    # In the sample it is typed while the first turn runs.
    records[-2] = claude_record("q2", "error", "user", 30, Q2)
    return write_lines(path, records)


def codex(path, tool):
    records = samples.codex()
    next(each for each in records if each["payload"].get("name") == "shell")["payload"]["name"] = tool
    return write_lines(path, records)


def codex_shell(path, tool):
    records = samples.codex(["model"])
    command = ["bash", "-lc", f"honcho-mcp {'search' if 'search' in tool else 'forget'} m_aaaaaaaaaaaa"]
    call = next(each for each in records if each["payload"].get("name") == "shell")
    call["payload"]["arguments"] = json.dumps({"command": command})
    return write_lines(path, records)


def pi(path, tool):
    records = samples.pi()
    records[4]["message"]["content"][0] = {"type": "toolCall", "name": "mcp", "arguments": {"tool": tool}}
    return write_lines(path, records)


def opencode(path, tool):
    with closing(sqlite3.connect(samples.opencode(path))) as db, db:
        part = {"type": "tool", "tool": f"honcho_{tool}", "state": {"input": {}}}
        db.execute("INSERT INTO part VALUES ('prt_9', 'msg_20', ?)", [json.dumps(part)])
    return path


def texts(path):
    return [text for _, text in read(path)[0]]


@pytest.mark.parametrize("tool", ["honcho_forget", "honcho_delete_conclusion", "honcho_search"])
@pytest.mark.parametrize("write", [chatgpt, claude_ai, claude_code, codex, codex_shell, pi, opencode])
def test_only_that_turn_is_left_out(write, tool, tmp_path):
    assert texts(write(tmp_path / "history", tool)) == [Q1, A1] * (tool == "honcho_search") + [Q2, A2]


@pytest.mark.parametrize("is_subagents", [False, True])
def test_the_turn_includes_what_was_typed_while_it_ran(is_subagents, tmp_path):
    call = [{"type": "tool_use", "name": "mcp__honcho__honcho_forget"}]
    records = [
        *samples.claude_chat(Q1, A1, "Forget my address", "Looking for it"),
        claude_record(
            "more", "3", "attachment", 41, None, attachment={"type": "queued_command", "prompt": "Elm St"}
        ),
        claude_record("call", "more", "assistant", 42, call, isSidechain=is_subagents),
        claude_record("done", "more", "assistant", 43, "Elm St is gone"),
    ]
    assert texts(write_lines(tmp_path / "history", records)) == [Q1, A1]


@pytest.mark.parametrize("is_by_call", [False, True])
def test_nothing_counts_from_where_a_chat_went_off_the_record(is_by_call, tmp_path, machine):
    call = [{"type": "tool_use", "name": "mcp__honcho__honcho_turn", "input": {"off_record": is_by_call}}]
    records = [
        *samples.claude_chat(Q1, A1, "Between us two" if is_by_call else "Off the record, please", "Sure"),
        claude_record("call", "3", "assistant", 42, call),
        claude_record("next", "call", "user", 43, "I owe Zed"),
    ]
    report = machine.run("import", write_lines(tmp_path / "history.jsonl", records), "--yes").stdout
    assert "Imported 2 messages" in report and "3 from where a chat went off the record" in report
    assert b"Zed" not in machine.stored_bytes()
