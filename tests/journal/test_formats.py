"""A journal of every released format opens whole. The files in formats/ are never changed.

Each was written by that release: chats, a group, a fact, a pin, a forgotten message and session, a token, and
a backlog that no Honcho has seen. Beside it is what `export` printed.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.machine import session_of

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=sorted(FORMATS.glob("*.sqlite")), ids=lambda path: path.stem)
def released(request, machine):
    machine.data.mkdir(parents=True)
    shutil.copy(request.param, machine.data / "journal.db")
    machine.env |= {"HONCHO_PEER_NAME": "dana", "HONCHO_MCP_MODE": "honcho"}
    return request.param


def test_every_entry_and_token_is_there(machine, released):
    expected = map(json.loads, released.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines())
    found = [
        json.loads(line) for line in machine.run("export").stdout.splitlines() if '"tombstone"' not in line
    ]
    for old, new in zip(expected, found, strict=True):
        assert old.items() <= new.items()
    assert "laptop" in machine.run("token", "list").stdout


def test_its_index_tombstones_and_audiences_still_hold(machine, released):
    with machine.serve(name="miso") as host:
        context = host.call("honcho_get_context", query="日本", conversation_id="new")
        assert (
            "pin: Keep answers short" in context and "I keep bees" in context and "Bike is green" in context
        )
        forgotten = {"user_message": "I have zebrafever", "message_id": "m2", "conversation_id": "c"}
        assert "already recorded" in host.call("honcho_record_turn", **forgotten)
        assert session_of(host.call("honcho_get_context", session="miso-conv-gone")) == "miso-conv-gone-r2"
        in_group = host.call("honcho_get_context", query="bees", session="group-family-g")
        assert "shellfish" in in_group and "bees" not in in_group


def test_its_backlog_is_delivered(machine, released, honcho):
    machine.use(honcho).run("sync")
    assert honcho.messages("miso-conv-waiting") == [
        ("dana", "This waits for Honcho"),
        ("miso", "So does this"),
    ]
    assert (honcho.ids("sessions"), honcho.facts()) == (["miso-conv-waiting"], ["Lives in Porto"])


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name")
def test_a_folder_that_is_not_utf8_and_a_visit_without_a_branch_do_not_stop_it(machine, released):
    (folder := machine.home / "caf\udce9").mkdir()
    (folder / ".honcho-memory.json").write_text('{"enabled": false}')
    place = {
        "name": "dana-caf",
        "kind": "project",
        "thread": "dana-caf",
        "group": None,
        "project": str(folder),
    }
    notes = {"place dana-caf": place, "visit /shop": ["0" * 40]}
    with closing(sqlite3.connect(machine.data / "journal.db")) as db, db:
        db.executemany(
            "INSERT INTO notes (account_id, key, value, updated_at) "
            "SELECT id, ?, ?, 1 FROM accounts WHERE kind = 'home'",
            [(key, json.dumps(value)) for key, value in notes.items()],
        )
    with machine.serve(name="miso") as host:
        assert "I keep bees" in host.call("honcho_get_context", query="bees", conversation_id="new")
        assert "I keep bees" not in host.call("honcho_get_context", query="bees", session="dana-caf")


@pytest.mark.parametrize(
    ("session", "folder", "label"),
    [("dana-shop", "shop/", " (project shop)"), ("dana-home", "", ""), ("dana-global", "shop", "")],
)
def test_a_fact_is_labelled_with_its_sessions_project(machine, released, session, folder, label):
    (machine.home / "shop").mkdir()
    place = {"name": session, "kind": "project", "thread": session, "group": None}
    with closing(sqlite3.connect(machine.data / "journal.db")) as db, db:
        db.execute(
            "INSERT INTO notes (account_id, key, value, updated_at) "
            "SELECT id, ?, ?, 1 FROM accounts WHERE kind = 'home'",
            (f"place {session}", json.dumps(place | {"project": f"{machine.home}/{folder}"})),
        )
        db.execute("UPDATE entries SET session = ? WHERE content = 'Bike is green'", [session])
    assert f": Bike is green{label}\n" in machine.run("search", "--facts", "bike").stdout
