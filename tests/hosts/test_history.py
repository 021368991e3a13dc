"""Each reader yields what the person and the assistant said on the branch that was kept, and nothing else."""

import json
import sys
import zipfile
from datetime import datetime

import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.history import records
from honcho_mcp.hosts.history.finding import find
from honcho_mcp.hosts.history.reading import read_file
from honcho_mcp.memory.importing.records import Conversation, Damage, Line
from honcho_mcp.text import scaffolding
from tests.hosts import history_samples as samples
from tests.hosts.history_samples import A1, A2, Q1, Q2, SAID, SAMPLES, START, write_json, write_lines

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def read(path):
    """What was said, and each piece of damage as it is reported."""
    said, damage = [], []
    for item in read_file(path):
        if isinstance(item, Damage):
            place = ", ".join(filter(None, (item.file, item.position)))
            damage.append(f"{place}: {item.problem}".removeprefix(str(path)))
        elif isinstance(item, Line):
            said.append((item.role, item.content))
        elif isinstance(item, Conversation):
            said += [(message.role, scaffolding.typed(message.text)) for message in item.messages]
    return said, damage


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("host", SAMPLES)
def test_only_speech_on_the_kept_branch_with_its_times(host, tmp_path):
    conversation, *_ = read_file(path := SAMPLES[host](tmp_path))
    assert (conversation.host, conversation.id) == (host, "bees")
    assert read(path) == (SAID, [])
    assert [message.at.timestamp() - START for message in conversation.messages] == [10, 20, 30, 40]
    assert len({message.source_id for message in conversation.messages}) == 4
    assert conversation.folders == ([] if host in ("chatgpt", "claude-ai") else ["/srv/apiary"])


@pytest.mark.parametrize("layers", [["model"], ["model", "item"], ["event", "item", "model"]], ids="+".join)
def test_codex_says_each_thing_once_in_any_history_mode(layers, tmp_path):
    assert read(write_lines(tmp_path / "rollout.jsonl", samples.codex(layers))) == (SAID, [])


def test_a_codex_subagents_prompts_are_not_the_persons(tmp_path):
    rollout = samples.codex(source={"subagent": "review"})
    assert read(write_lines(tmp_path / "rollout.jsonl", rollout)) == ([], [])


def test_a_compressed_rollout(tmp_path):
    path = tmp_path / "rollout.jsonl.zst"
    path.write_bytes(packed := zstd.compress(SAMPLES["codex"](tmp_path).read_bytes()))
    assert read(path) == (SAID, [])
    path.write_bytes(packed[:-20])
    assert read(path)[1] == [": it is cut off or damaged"]


def test_opencodes_newer_tables(tmp_path):
    assert read(samples.opencode(tmp_path / "opencode.db", ["session_message"])) == (SAID, [])


def test_claudes_words_outside_text_blocks(tmp_path):
    chat = samples.claude_ai()
    chat["chat_messages"][1] |= {"text": "", "content": [{"type": "voice_note", "text": Q1}]}
    chat["chat_messages"][-1]["content"] = [{"type": "text", "text": ""}]
    assert read(write_json(tmp_path / "conversations.json", [chat])) == (SAID, [])


def test_text_beside_parallel_tool_calls_is_kept(tmp_path):
    chat = samples.claude_chat(Q1, "Reading both files.")
    beside = samples.claude_record("beside", "1", "assistant", 11, "And the third.")
    beside["message"]["id"] = chat[1]["message"]["id"]
    chat += [beside, samples.claude_record("end", "1", "assistant", 12, A1)]
    said, _ = read(write_lines(tmp_path / "chat.jsonl", chat))
    assert [text for _, text in said] == [Q1, "Reading both files.", "And the third.", A1]


def test_zips_as_downloaded(tmp_path):
    shards = {f"export/conversations-00{n}.json": json.dumps([samples.chatgpt(f"c{n}")]) for n in (0, 1)}
    clutter = {"user.json": "{}", "shared_conversations.json": "[1]", "__MACOSX/._conversations.json": "\0"}
    export = zipped(tmp_path / "export.zip", shards | clutter)
    assert read(export) == (SAID * 2, [])
    portal = zipped(
        tmp_path / "portal.zip", {"Activity/Conversations_1-chatgpt-0001.zip": export.read_bytes()}
    )
    assert read(portal) == (SAID * 2, [])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n \n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", "\n\ufeff"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", ",\n"),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=2),
        lambda text: "\n".join(json.dumps(json.loads(line), indent=2) for line in text.splitlines()),
    ],
    ids=[
        "bom",
        "crlf",
        "cr",
        "blank-lines",
        "joined-files",
        "no-last-newline",
        "commas",
        "as-a-list",
        "pretty",
    ],
)
@pytest.mark.parametrize("sample", [samples.own_lines, samples.claude_code, samples.codex, samples.pi])
def test_json_lines_as_people_save_them(sample, saved, tmp_path):
    path = write_lines(tmp_path / "history.txt", sample())
    path.write_bytes(saved(path.read_bytes().decode()).encode())
    assert read(path) == (SAID, [])


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: {"conversations": [one]}, lambda one: [one]])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_in_other_shapes(wrap, indent, tmp_path):
    assert read(write_json(tmp_path / "chats.json", wrap(samples.claude_ai()), indent=indent)) == (SAID, [])


def test_a_list_is_read_across_the_edges_of_its_window(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK", 1)
    for padding in range(0, 2_000, 37):
        chats = [{"note": "x" * padding, **samples.chatgpt()}, samples.chatgpt(), samples.chatgpt()]
        assert read(write_json(tmp_path / "conversations.json", chats)) == (SAID * 3, [])


def test_half_a_surrogate_pair_does_not_stop_an_export(tmp_path):
    chat = samples.claude_ai()
    chat["chat_messages"][-1]["text"] = "cut \udc1d"
    assert read(write_json(tmp_path / "conversations.json", [chat])) == (
        [*SAID[:3], ("agent", "cut \udc1d")],
        [],
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T09:30:00Z",
        "2026-03-14 10:30:00+01:00",
        "2026-03-14 09:30:00 UTC",
        "20260314T093000Z",
        "2026/03/14 09:30 +0000",
        "Sat, 14 Mar 2026 09:30:00 GMT",
        "Sat Mar 14 2026 10:30:00 GMT+0100 (Central European Standard Time)",
        "March 14th, 2026 at 4:30 AM -05:00",
        "14.03.2026 09:30Z",
        "3/14/2026 9:30:00 am UTC",
        START,
        int(START) * 1000,
        str(int(START)),
    ],
)
def test_other_spellings_of_a_time(spelling, tmp_path):
    [line] = read_file(write_lines(tmp_path / "lines.jsonl", [samples.line("Hi", created_at=spelling)]))
    assert line.created_at.timestamp() == START


def test_a_time_without_a_zone_is_left_for_the_users_zone(tmp_path):
    [line] = read_file(
        write_lines(tmp_path / "lines.jsonl", [samples.line("Hi", created_at="1:56 pm on 8 May, 2023")])
    )
    assert line.created_at == datetime.fromisoformat("2023-05-08T13:56")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"created_at": "03/04/2026 09:30"}, "its day or its month first"),
        ({"created_at": "2026-03-14 09:30 PST"}, "`created_at` is not a date"),
        ({"created_at": 46095}, "`created_at` is not a date"),
        ({"created_at": None}, "`created_at` is missing"),
        ({"role": "narrator"}, "`role` must be"),
        ({"kind": "note"}, "`kind` must be"),
        ({"content": ["Hi"]}, "`content` is not text"),
    ],
)
def test_a_bad_line_is_named_and_costs_only_itself(change, problem, tmp_path):
    lines = samples.own_lines()
    said, [damage] = read(write_lines(tmp_path / "lines.jsonl", [lines[0], lines[0] | change, *lines[1:]]))
    assert said == SAID
    assert damage.startswith(", line 2: ") and problem in damage


@pytest.mark.parametrize(("sample", "index"), [(samples.claude_code, 6), (samples.pi, 3), (samples.codex, 7)])
@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        (b'{"type": "us', "cut off"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested"),
        (b"7", "object"),
    ],
    ids=["cut", "latin-1", "nested", "number"],
)
def test_a_damaged_record_does_not_break_the_branch(sample, index, broken, problem, tmp_path):
    path = write_lines(tmp_path / "chat.jsonl", sample())
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:index], broken, *lines[index + 1 :]]))
    said, [damage] = read(path)
    assert said == SAID
    assert damage.startswith(f", line {index + 1}: ") and problem in damage


def test_a_cut_off_last_line(tmp_path):
    path = SAMPLES["claude-code"](tmp_path)
    path.write_bytes(path.read_bytes()[:-30])
    assert read(path) == (SAID[:3], [", line 17: it is cut off, or is not valid JSON"])


def test_a_transcript_whose_folder_is_lost_is_not_imported(tmp_path):
    said, [damage] = read(write_lines(tmp_path / "chat.jsonl", samples.pi()[1:]))
    assert not said and "policy cannot be checked" in damage


def test_an_export_goes_on_after_a_damaged_conversation(tmp_path):
    good = json.dumps(samples.claude_ai())
    path = tmp_path / "conversations.json"
    chats = [good, good.replace('"name": ', '"name" ', 1), "null", '{"chat_messages": 3}', good, good[:-40]]
    path.write_text("[" + ",\n".join(chats))
    said, damage = read(path)
    assert said == SAID * 2
    assert damage == [
        ", record 2 (line 2): it is not valid JSON",
        ", record 3 (line 4): `chat_messages` is not a list",
        ", record 5 (line 6): it is cut off, or is not valid JSON",
    ]


@pytest.mark.parametrize("end", ["", ",", "} , 1"])
def test_a_list_that_does_not_end_is_reported(end, tmp_path):
    (path := tmp_path / "conversations.json").write_text("[" + json.dumps(samples.chatgpt()) + end)
    said, [damage] = read(path)
    assert said == SAID and "cut off" in damage


def test_a_damaged_message_costs_only_itself(tmp_path):
    chat = samples.chatgpt()
    chat["mapping"]["a1"]["message"]["content"] = "text"
    said, [damage] = read(write_json(tmp_path / "conversations.json", [chat]))
    assert [text for _, text in said] == [Q1, Q2, A2]
    assert "record 1, message 6" in damage


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"[" * 5_000_000, "lists within lists"),
        (b"[" + b'{"a":' * 1_000_000, "nested too deeply"),
        (b'{"a":' * 1_000_000, "nested too deeply"),
        (b"name,text\n" * 1_000, "not valid JSON"),
        (b'{"name": "a package"}', "not a history"),
        ('{"kind": "message"}'.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04 and no more", "zip is cut off"),
        (b"SQLite format 3\0" + b"\1" * 200, "database cannot be read"),
    ],
    ids=["lists", "objects-in-a-list", "objects", "csv", "other-json", "utf-16", "zip", "database"],
)
def test_what_is_no_history_is_refused_with_the_cause(content, problem, tmp_path):
    path = tmp_path / "file"
    path.write_bytes(content)
    said, damage = read(path)
    assert not said and len(damage) == 1
    assert problem in damage[0]


def test_bombs_are_refused(tmp_path):
    spaces = b"[" + b" " * 40_000_000
    bomb = zipped(tmp_path / "bomb.zip", {"conversations.json": spaces})
    nested = zipped(tmp_path / "nested.zip", {"conversations.zip": bomb.read_bytes()})
    (packed := tmp_path / "bomb.zst").write_bytes(zstd.compress(spaces))
    for path in (bomb, nested, packed):
        assert "times its size" in read(path)[1][0]
    unusual = zipped(tmp_path / "bzip2.zip", {"conversations.json": "[]"}, zipfile.ZIP_BZIP2)
    assert "unzip it" in read(unusual)[1][0]


def test_a_record_over_the_limit_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RECORD_CHARACTERS", 10_000)
    monkeypatch.setattr(records, "_CHUNK", 1_000)
    lines = [*samples.own_lines()[:2], samples.line("x" * 50_000), *samples.own_lines()[2:]]
    for path in (write_lines(tmp_path / "lines.jsonl", lines), write_json(tmp_path / "list.json", lines)):
        said, [damage] = read(path)
        assert said == SAID and "over the limit" in damage


def test_a_hosts_name_finds_its_history(home, monkeypatch):
    transcript = write_lines(home / ".claude/projects/-srv-apiary/bees.jsonl", samples.claude_code())
    write_lines(transcript.with_suffix("") / "subagents/agent-1.jsonl", samples.claude_code())
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    expected = {
        "claude-code": [transcript],
        "codex": [
            write_lines(home / "moved/sessions/2026/03/14/rollout-a.jsonl.zst", []),
            write_lines(home / "moved/archived_sessions/rollout-b.jsonl", []),
        ],
        "pi": [write_lines(home / ".pi/agent/sessions/--srv-apiary--/bees.jsonl", [])],
        "kilo": [samples.opencode(home / ".local/share/kilo/kilo.db")],
    }
    assert {host: find(host).files for host in expected} == expected
    assert isinstance(next(read_file(transcript)), Conversation)
    for source, advice in {
        "opencode": "No history was found",
        "chatgpt": "Export data",
        "nowhere": "claude-code",
    }.items():
        with pytest.raises(UserError, match=advice):
            find(source)
