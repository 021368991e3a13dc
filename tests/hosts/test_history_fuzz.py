"""However a history is damaged, reading and importing it report the damage and never crash."""

import copy
import io
import json
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from honcho_mcp.cli.common import person
from honcho_mcp.hosts.history.reading import read_file
from honcho_mcp.memory.importing.importer import import_items
from honcho_mcp.memory.importing.records import Damage, RecordCounts
from tests.hosts import history_samples as samples

ODD = [
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    float("nan"),
    "",
    " ",
    "\0",
    "\ud83d",
    "/\0",
    "/\ud83d",
    "C:\\x",
    "x" * 600,
]
ODD += [[], [None], [[]], {}, {"type": []}, [{"type": "text", "text": 3}], "user", "guest", "pin", "fact"]
ODD += ["0001-01-01T00:00:00+14:00", "9999-12-31", samples.uid("beesa2"), "a2", "m_aaaaaaaaaaaa"]
EXTRA = {"id": "m_aaaaaaaaaaaa", "group": "hive", "project": "/srv/a", "metadata": {"a": 1}, "thread": "t"}
EXTRA |= {"agent": "miso", "reply_to": "m_bbbbbbbbbbbb", "session_kind": "group"}
RECORDS = {
    "chatgpt": [samples.chatgpt()],
    "claude-ai": [samples.claude_ai()],
    "claude-code": samples.claude_code(),
    "codex": samples.codex(("event", "item", "model")),
    "pi": samples.pi(),
    "ours": [*samples.own_lines(), samples.line("Hi", **EXTRA), samples.line("Keeps bees", kind="fact")],
}


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


def with_odd_values(chance, records):
    records = copy.deepcopy(records)
    for parent, key in chance.choices(list(slots(records)), k=chance.randint(1, 12)):
        if isinstance(parent, dict) and chance.random() < 0.2:
            parent.pop(key, None)
        else:
            parent[key] = copy.deepcopy(chance.choice(ODD))
    return records


def with_odd_bytes(chance, content):
    content = bytearray(content)
    for _ in range(chance.randint(1, 5)):
        start = chance.randrange(len(content))
        size = chance.choice((0, 1, 1, 1, 40))
        content[start : start + size] = chance.choice(
            [chance.randbytes(size), b"", b'"', b"{", b"]", b"\\", b"\n"]
        )
    return bytes(content)


def survives(path, caller):
    """Whether anything was still read."""
    items = list(read_file(path))
    outcome = import_items(caller, items, write=True)
    for damage in outcome.damage:
        assert damage.file.startswith(str(path)) and damage.problem
        assert "Langstroth" not in str(damage)
    assert not import_items(caller, items, write=False).added
    return any(not isinstance(item, Damage | RecordCounts) for item in items)


@pytest.fixture
def caller():
    caller = person()
    yield caller
    caller.journal.close()


@pytest.mark.parametrize("name", RECORDS)
def test_text_formats(name, tmp_path, caller):
    chance, path, readable = random.Random(name), tmp_path / "history", 0
    for number in range(120):
        records = with_odd_values(chance, RECORDS[name]) if number % 3 else RECORDS[name]
        content = (json.dumps(records) if number % 2 else "\n".join(map(json.dumps, records))).encode()
        path.write_bytes(content if number % 3 else with_odd_bytes(chance, content))
        readable += survives(path, caller)
    assert readable > 40


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi", "ours"])
def test_every_line_is_accounted_for(name, tmp_path, caller):
    chance = random.Random(name)
    for _ in range(100):
        first, *others = RECORDS[name]
        records = [first, *with_odd_values(chance, chance.choices(others, k=20))]
        (path := tmp_path / "history").write_text("\n".join(map(json.dumps, records)))
        assert import_items(caller, read_file(path), write=False).records == len(records)


@pytest.mark.parametrize(("name", "member"), [("chatgpt", "mapping"), ("claude-ai", "chat_messages")])
def test_every_message_is_accounted_for(name, member, tmp_path, caller):
    chance, [chat] = random.Random(name), RECORDS[name]
    for _ in range(200):
        messages = with_odd_values(chance, chat[member])
        (path := tmp_path / "history").write_text(json.dumps([chat | {member: messages}]))
        assert import_items(caller, read_file(path), write=False).records == len(messages)


def test_zips(tmp_path, caller):
    chance, path, packed = random.Random(1), tmp_path / "export.zip", io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(3):
            member = zipfile.ZipInfo(f"conversations-00{number}.json")
            archive.writestr(member, json.dumps(RECORDS["claude-ai"]), zipfile.ZIP_DEFLATED)
    readable = 0
    for _ in range(150):
        path.write_bytes(with_odd_bytes(chance, packed.getvalue()))
        readable += survives(path, caller)
    assert readable > 20


def test_databases(tmp_path, caller):
    chance, readable = random.Random(2), 0
    whole = samples.opencode(tmp_path / "whole.db", ("message", "session_message")).read_bytes()
    for number in range(80):
        (path := tmp_path / f"{number}.db").write_bytes(
            whole if number % 2 else with_odd_bytes(chance, whole)
        )
        if number % 2:
            with closing(sqlite3.connect(path)) as db, db:
                db.execute("PRAGMA synchronous=OFF")
                for table in ("message", "part", "session_message"):
                    rows = db.execute(f"SELECT rowid, data FROM {table}").fetchall()
                    odd = with_odd_values(chance, [json.loads(data) for _, data in rows])
                    changes = [(json.dumps(data), row) for (row, _), data in zip(rows, odd, strict=True)]
                    db.executemany(f"UPDATE {table} SET data = ? WHERE rowid = ?", changes)
        readable += survives(path, caller)
    assert readable > 30
