import os
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import cache, entries, erasure, outbox, schema
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.outbox import Job
from tests.support.shelf import Shelf


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "journal.db"


@pytest.fixture
def on_disk(path):
    with closing(Journal(path)) as journal:
        yield journal


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_a_failure_undoes_inner_writes_too(journal, shelf):
    with pytest.raises(RuntimeError), journal.write("") as db:
        shelf.add("half done")
        assert shelf.find("half") == ["half done"]
        cache.put(db, shelf.id, "seen", {"step": 1})
        raise RuntimeError

    assert shelf.find("half") == []
    with journal.read() as db:
        assert cache.get(db, shelf.id, "seen", "step") is None


def test_writers_on_separate_connections_exclude_each_other(journal_location, shelf):
    def count_up(_):
        with closing(Journal(journal_location)) as own:
            for _ in range(10):
                with own.write("", durable=False) as db:
                    count = cache.value(db, shelf.id, "seen", "count") or 0
                    cache.put(db, shelf.id, "seen", {"count": count + 1})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))

    with shelf.journal.read() as db:
        assert cache.value(db, shelf.id, "seen", "count") == 40


def test_processes_that_start_together_share_one_new_journal(journal_location, journal):
    script = """
import sys
from pathlib import Path
from honcho_mcp.journal import accounts
from honcho_mcp.journal.database import Journal

journal = Journal(sys.argv[1] if "://" in sys.argv[1] else Path(sys.argv[1]))
print("ready", flush=True)
sys.stdin.read()
with journal.write("") as db:
    print(accounts.ensure(db, accounts.Account("", "local")).id)
"""
    command = [sys.executable, "-c", script, str(journal_location)]
    started = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in started:
        process.stdout.readline()
    for process in started:
        process.stdin.close()

    for process in started:
        with process:
            assert process.stdout.read().strip() == b"1"
    assert journal.faults() == []


def test_a_database_error_does_not_quote_the_row(shelf):
    with pytest.raises(JournalError, match="Nothing was changed") as raised:
        shelf.add("my diagnosis", peer=None)

    assert "diagnosis" not in str(raised.value)


def test_a_newer_journal_is_refused_and_left_alone(journal_location, journal, shelf):
    shelf.add("from the future")
    with journal.write("") as db:
        db.execute(schema.revision.update().values(version_num="9999"))

    with closing(Journal(journal_location)) as older, pytest.raises(JournalError, match="newer honcho-mcp"):
        Shelf(older, "other")

    with journal.read() as db:
        assert db.execute(schema.revision.select()).all() == [("9999",)]
        assert len(db.execute(schema.accounts.select()).all()) == 1
    assert shelf.find("future") == ["from the future"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: b"Dear diary, this is no database. " * 200,
        lambda good: good[: len(good) // 2],
        lambda good: good[:100] + b"\xff" * (len(good) - 100),
    ],
    ids=["another file", "cut off", "overwritten"],
)
def test_a_corrupt_journal_is_refused_and_left_alone(path, on_disk, damage):
    Shelf(on_disk).add("kept")
    on_disk.close()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)

    with closing(Journal(path)) as again, pytest.raises(JournalError, match="left as it is") as raised:
        Shelf(again).add("more")

    assert str(path) in str(raised.value)
    assert path.read_bytes() == damaged


def test_faults_reports_what_the_integrity_check_finds(path, on_disk):
    Shelf(on_disk).add("kept")
    assert on_disk.faults() == []
    on_disk.close()
    with path.open("r+b") as file:
        # The header's count of free pages.
        file.seek(32)
        file.write((2).to_bytes(4) + (7).to_bytes(4))

    assert on_disk.faults() != []


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").write_text("")

    with pytest.raises(UserError, match="taken"):
        Shelf(Journal(tmp_path / "taken" / "journal.db"))


@pytest.mark.parametrize("url", ["mysql://ana:plum-42@127.0.0.1/memory", "plum-42", ""])
def test_only_postgresql_urls_are_taken(url):
    with pytest.raises(UserError, match="postgresql://") as raised:
        Journal(url)

    assert "plum-42" not in str(raised.value)


def test_a_failure_to_connect_hides_the_password(postgres_url):
    with pytest.raises(JournalError, match="_missing") as raised:
        Shelf(Journal(f"postgresql://ana:plum-42@{postgres_url.rpartition('@')[2]}_missing"))

    assert "plum-42" not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_files_are_private_from_creation(path, on_disk):
    before = os.umask(0o022)
    try:
        Shelf(on_disk).add("private")
    finally:
        os.umask(before)

    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes.keys() >= {"journal.db", "journal.db-wal", "journal.db-shm"}
    assert set(modes.values()) == {0o600}
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_scrub_leaves_no_trace_of_erased_text(path, on_disk):
    shelf = Shelf(on_disk)
    shelf.add(*(f"ordinary message {number}" for number in range(300)))
    secrets = shelf.add("xylograph", "a long xylograph " * 2_000, metadata={"note": "xylograph"})
    job = Job(shelf.id, "lane", "message", {"content": "xylograph"}, 0)
    with on_disk.write("") as db:
        outbox.add(db, [job])
    shelf.add("said later")
    assert b"xylograph" in bytes_in(path.parent)

    with on_disk.write("") as db:
        entries.erase(db, [secret.id for secret in secrets])
        outbox.finish(db, outbox.head(db, shelf.id, "lane", 1))
    assert erasure.scrub(on_disk)

    # The index stores a term without the letters that it shares with the one before.
    assert b"lograph" not in bytes_in(path.parent)


def test_scrub_says_so_when_a_reader_is_in_the_way(path, monkeypatch):
    monkeypatch.setattr("honcho_mcp.journal.backends._CHECKPOINT_SECONDS", 0)
    with closing(Journal(path)) as journal:
        Shelf(journal).add("kept")
        with closing(sqlite3.connect(path)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM entries").fetchall()
            assert not erasure.scrub(journal)
        assert erasure.scrub(journal)


def test_search_works_after_a_scrub(journal, shelf):
    gone, _ = shelf.add("red bike", "blue bike")
    with journal.write("") as db:
        entries.erase(db, [gone.id])

    assert erasure.scrub(journal)
    assert shelf.find("bike") == ["blue bike"]
