"""Servers embed what any process stores, behind their calls."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import func, select

from honcho_mcp.journal import schema, vector_index
from honcho_mcp.journal.database import Journal
from honcho_mcp.search import indexing
from tests.support.http_server import HttpServer
from tests.support.machine import eventually
from tests.support.model import FOLDER
from tests.support.shelf import Shelf


@pytest.fixture
def own_journal(machine, model):
    machine.timings["embedding_poll"] = 0.1
    with closing(Journal(machine.data / "journal.db")) as journal:
        yield journal


def embedded(journal):
    """How many entries each model has embedded."""
    column = schema.entry_vectors.c.model
    with journal.read() as db:
        return dict(db.execute(select(column, func.count()).group_by(column)).all())


def another_model(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "another")
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"document": "Note: "}}')
    return str(folder)


def test_a_call_wakes_the_server_to_embed_what_it_stored(machine, model, own_journal):
    machine.timings["embedding_poll"] = 600
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="We got a beagle", reply="Lovely")
        eventually(lambda: embedded(own_journal) == {model.identity: 2})
        host.call("honcho_remember", content="Has a dog")
        eventually(lambda: embedded(own_journal) == {model.identity: 3})


def test_an_http_server_embeds_what_another_process_stored_and_then_writes_nothing(
    machine, model, own_journal
):
    with HttpServer(machine):
        Shelf(own_journal).add("one", "two")
        eventually(lambda: embedded(own_journal) == {model.identity: 2})
        with own_journal.read() as db:
            version = db.exec_driver_sql("PRAGMA data_version").scalar()
            time.sleep(0.5)
            assert db.exec_driver_sql("PRAGMA data_version").scalar() == version


def test_without_a_server_a_command_and_a_conversations_end_embed(machine, model, own_journal):
    machine.run("remember", "Has a dog")
    assert embedded(own_journal) == {model.identity: 1}
    Shelf(own_journal).add("We got a beagle")
    machine.run("hook", "claude-code", input=json.dumps({"hook_event_name": "SessionEnd", "session_id": "s"}))
    assert embedded(own_journal) == {model.identity: 2}


def test_without_a_server_a_search_embeds_the_newest_and_says_what_is_left(machine, model, own_journal):
    def imported(*texts):
        lines = [
            {
                "kind": "message",
                "session": "s",
                "role": "user",
                "peer": "user",
                "created_at": "2026-05-01",
                "content": it,
            }
            for it in texts
        ]
        (file := machine.home / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
        machine.run("import", str(file), "--yes")

    imported("We got a beagle")
    found = machine.run("search", "dog")
    assert "beagle" in found.stdout
    assert "only by words" not in found.stderr

    imported(*(f"Note number {number}" for number in range(70)))
    assert "6 records could be searched only by words" in machine.run("search", "dog").stderr


def test_a_running_server_follows_a_change_of_model(machine, model, own_journal, tmp_path):
    Shelf(own_journal).add("one", "two")
    with machine.serve():
        eventually(lambda: embedded(own_journal) == {model.identity: 2})
        machine.run("config", "embeddingModel", another_model(tmp_path))
        eventually(lambda: [name != model.identity for name in embedded(own_journal)] == [True])


def test_a_server_leaves_another_model_alone_until_nobody_embeds_with_it(
    machine, model, own_journal, tmp_path
):
    machine.timings["model_takeover"] = 1
    shelf = Shelf(own_journal)
    shelf.add("one")
    with machine.serve() as host:
        eventually(lambda: embedded(own_journal) == {model.identity: 1})
        machine.run("index", env={"HONCHO_MCP_EMBEDDING_MODEL": another_model(tmp_path)})
        time.sleep(1.5)
        assert "another model" in host.call("honcho_status")
        shelf.add("two")
        eventually(lambda: embedded(own_journal) == {model.identity: 2})


def test_several_processes_embed_each_entry_once(journal, journal_location, model, monkeypatch):
    texts, seen, embed_parts = [f"note {n}" for n in range(60)], [], model.embed_parts
    Shelf(journal).add(*texts)
    monkeypatch.setattr(indexing, "_BATCH_ENTRIES", 4)
    monkeypatch.setattr(model, "embed_parts", lambda text: seen.append(text) or embed_parts(text))

    def work(_):
        with closing(Journal(journal_location)) as own:
            indexing.adopt(own, model)
            indexing.embed_all(own, model, lambda count: None)

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(3)))
    assert sorted(seen) == sorted(texts)
    assert embedded(journal) == {model.identity: 60}
    with journal.read() as db:
        assert vector_index.count_waiting(db) == 0


def test_a_group_is_not_told_how_much_waits_elsewhere(machine, model):
    machine.timings["embedding_poll"] = 600
    with machine.serve() as host:
        machine.run("config", "semanticSearch", "false")
        machine.run("remember", "Has a beagle")
        machine.run("config", "semanticSearch", "true")
        assert "1 record still to embed" in host.call("honcho_status")
        assert "to embed" not in host.call("honcho_status", group="Club", agent="Bot")


def test_forgetting_the_workspace_leaves_no_vector(machine, own_journal):
    machine.run("remember", "Has a dog")
    with own_journal.read() as db:
        stored = [
            db.scalar(select(each)) for each in (schema.entry_vectors.c.parts, schema.vector_blocks.c.signs)
        ]
    own_journal.close()
    assert all(each in machine.stored_bytes() for each in stored)
    machine.run("forget", "--workspace", input="cursor\n")
    assert not any(each in machine.stored_bytes() for each in stored)
