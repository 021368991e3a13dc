"""Erased text leaves SQLite's files in short steps, while others write. The files' bytes are the witness."""

import random
import re
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import islice

import pytest

from honcho_mcp.journal import accounts, cache, entries, erasure, open_turns, outbox, schema, traces
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.open_turns import OpenTurn
from honcho_mcp.journal.outbox import Job
from tests.support.machine import eventually, ids_in
from tests.support.shelf import Shelf


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "journal.db"


@pytest.fixture
def shelf(path):
    with closing(Journal(path)) as journal:
        yield Shelf(journal)


def stored(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def erase(shelf, doomed):
    with shelf.journal.write("", durable=False) as db:
        entries.erase(db, [entry.id for entry in doomed])


def scrub(shelf):
    return list(erasure.scrub_in_steps(shelf.journal))


def rows(path):
    with closing(sqlite3.connect(path)) as db:
        tables = ("accounts", "entries", "cache", "open_turns", "outbox", "entry_terms", "sqlite_sequence")
        names = sorted(db.execute("SELECT name FROM sqlite_master"))
        return names, [db.execute(f"SELECT rowid, * FROM {table}").fetchall() for table in tables]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.stress
def test_random_erasures_leave_nothing_even_of_rows_that_have_moved(path, shelf, seed):
    chance = random.Random(seed)
    # The index has the word in lower case, and may leave out the letters that it shares with another.
    words = [f"Q{chance.getrandbits(60):018}z" for _ in range(2_000)]
    texts = [word + " so" * chance.choice([0, 5, 40, 200]) for word in words]
    live = dict(zip(words, shelf.add(*texts[:1_800]) + shelf.add(*texts[1_800:], kind="fact"), strict=True))
    copied = 0
    for _ in range(4):
        with shelf.journal.write("", durable=False) as db:
            for entry in chance.sample(list(live.values()), 600):
                entries.change(db, entry.id, remote_id="r" * chance.randrange(200))
        shelf.journal.close()
        copies = Counter(re.findall(r"Q\d{18}z", stored(path).decode("latin-1")))
        moved = [word for word in live if copies[word] > 1][:5]
        copied += len(moved)
        start = chance.randrange(len(live))
        doomed = {
            *moved,
            *chance.sample(list(live), 3),
            *islice(live, start, start + chance.choice([1, 150])),
        }
        erase(shelf, [live.pop(word) for word in sorted(doomed)])
        scrub(shelf)
        left = stored(path)
        assert [word for word in doomed if word[-10:].encode() in left] == []
    assert copied, "no row had left a copy, so the hard case was not tried"
    assert all(shelf.find(word) == [live[word].content] for word in chance.sample(list(live), 20))


def test_each_row_near_an_erased_one_fills_a_page_for_a_moment(path, shelf):
    shelf.add("", "short", "é" * 3_000, "long " * 9_000)
    shelf.add("timed", created_at=1.5, reply_to=70_000, remote_id="r" * 21, thread="t" * 60, agent="a" * 99)
    erase(shelf, shelf.add("erased", metadata={"big": "m" * 9_000}, source_id="s" * 4_000))
    shelf.add("described", metadata={"big": "m" * 9_000}, kind="fact", session=None)
    with shelf.journal.write("") as db:
        *padding, _, _ = next(traces._overwrite(db, schema.entries.c.content, [(0, 99)]))
        for statement in padding:
            db.exec_driver_sql(statement)
        leaves = "SELECT ncell, unused FROM dbstat WHERE name = 'entries' AND pagetype = 'leaf'"
        # Fewer bytes than come before a row's text.
        assert [(cells, unused < 44) for cells, unused in db.exec_driver_sql(leaves)] == [(1, True)] * 7


@pytest.mark.parametrize("rows_at_once", [100, 100_000])
def test_cached_values_open_turns_jobs_and_long_texts_leave_nothing(path, shelf, monkeypatch, rows_at_once):
    monkeypatch.setattr("honcho_mcp.journal.traces._ROWS_AT_ONCE", rows_at_once)
    chance = random.Random(0)
    secrets = shelf.add("a long xylograph " * 2_000, metadata={"note": "xylograph"})
    with shelf.journal.write("") as db:
        for _ in range(2_000):
            cache.put(db, shelf.id, "seen", {str(chance.randrange(900)): "plain " * chance.randrange(40)})
            secret = "xylograph " * chance.randrange(20)
            cache.put(db, shelf.id, "person", {str(chance.randrange(300)): secret})
            session, reply = chance.choice([("a", secret), ("b", "plain")])
            turn = OpenTurn(workspace="w", session=session, replies=[reply], state="open")
            open_turns.save(db, shelf.id, str(chance.randrange(600)), turn)
        outbox.add(db, [Job(shelf.id, "lane", "message", {"text": "xylograph"}, 0)])
    erase(shelf, secrets)
    with shelf.journal.write("") as db:
        cache.drop_text(db, [shelf.id])
        open_turns.forget(db, shelf.id, "w", "a")
        outbox.finish(db, outbox.head(db, shelf.id, "lane", 1))
    before = rows(path)
    scrub(shelf)
    assert b"lograph" not in stored(path)
    assert rows(path) == before


def test_rows_that_were_deleted_outright_leave_nothing(path, shelf):
    chance, other = random.Random(0), Shelf(shelf.journal, "other")
    mixed = [chance.choice([shelf.entry("plain " * 30), other.entry("xylograph " * 9)]) for _ in range(2_000)]
    with shelf.journal.write("") as db:
        entries.add(db, mixed)
        for entry in mixed:
            entries.change(db, entry.id, remote_id="r" * chance.randrange(200))
        accounts.delete(db, other.account)
    scrub(shelf)
    assert b"lograph" not in stored(path)


def test_what_another_process_does_between_any_two_steps_is_kept(path, shelf):
    live = shelf.add(*(f"kept {n} " + "filler " * 100 for n in range(500)))
    live += shelf.add(*(f"kept fact {n} " + "filler " * 100 for n in range(500)), kind="fact")
    with closing(Journal(path)) as journal:
        other = Shelf(journal)
        for step, _ in enumerate(erasure.scrub_in_steps(shelf.journal)):
            live += other.add(f"kept message {step}") + other.add(f"kept late fact {step}", kind="fact")
            erase(other, [live.pop(0), live.pop(600)])
            live[0].content = f"kept and rewritten {step}"
            with journal.write("", durable=False) as db:
                entries.rewrite(db, live[0])
            assert other.find(f'"rewritten {step}"') == [live[0].content]
            assert journal.faults() == []
    assert step > 10
    with closing(sqlite3.connect(path)) as db:
        db.execute("INSERT INTO entry_terms (entry_terms) VALUES ('integrity-check')")
        found = db.execute("SELECT rowid >> 6 & 0xffffff FROM entry_terms('keep')").fetchall()
    assert sorted(found) == sorted((entry.id,) for entry in live)


@pytest.mark.parametrize("whole", [False, True])
def test_a_scrub_that_stopped_at_any_step_is_made_good(path, shelf, whole):
    shelf.add(*("filler " * 100 for _ in range(200)))
    names = rows(path)[0]
    for taken in range(1, len(scrub(shelf))):
        secret = shelf.add("xylograph")
        with closing(erasure.scrub_in_steps(shelf.journal)) as steps:
            list(islice(steps, taken))
        erase(shelf, secret)
        assert erasure.scrub(shelf.journal) if whole else scrub(shelf)
        assert b"lograph" not in stored(path)
        assert rows(path)[0] == names


def test_no_step_writes_more_than_a_small_part_of_a_large_journal(path, shelf):
    chance = random.Random(0)
    said = shelf.add(*(" ".join(f"w{chance.randrange(9_999)}" for _ in range(100)) for _ in range(5_000)))
    assert erasure.scrub(shelf.journal)
    erase(shelf, [said[4_000]])
    log = path.with_name("journal.db-wal")
    # The log starts again after each step, so its size is that of the largest.
    assert max(log.stat().st_size for _ in erasure.scrub_in_steps(shelf.journal)) < path.stat().st_size / 5


def test_two_scrubs_take_turns(path, shelf):
    erase(shelf, shelf.add("xylograph"))
    with closing(Journal(path)) as journal:
        first, second = erasure.scrub_in_steps(shelf.journal), erasure.scrub_in_steps(journal)
        next(first)
        before = rows(path)
        list(islice(second, 50))
        assert rows(path) == before
        assert list(first) and list(second)
    assert b"lograph" not in stored(path)


def test_a_reader_in_the_way_is_reported(path, shelf, monkeypatch):
    monkeypatch.setattr("honcho_mcp.journal.backends._CHECKPOINT_SECONDS", 0)
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        with pytest.raises(TimeoutError):
            scrub(shelf)
    assert scrub(shelf)


def test_a_replaced_fact_leaves_the_files_after_the_answer_or_at_the_next_start(machine):
    with closing(Journal(machine.data / "journal.db")) as journal:
        Shelf(journal).add(*("filler " * 100 for _ in range(1_000)))

    def replace(host, old, new):
        host.call("honcho_remember", content=old)
        host.call("honcho_remember", content=new, replaces=ids_in(host.call("honcho_search", query=old))[0])

    with machine.serve() as host:
        replace(host, "Xylographs", "Flutes")
        eventually(lambda: b"lograph" not in machine.stored_bytes())
        replace(host, "Zeppelins", "Kites")
        host.kill()
    assert b"eppelin" in machine.stored_bytes()
    machine.run("sync")
    assert b"eppelin" not in machine.stored_bytes()
