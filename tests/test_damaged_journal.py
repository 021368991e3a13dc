"""Whichever page of the journal is zeroed, `export` saves the rest, and nothing calls the journal healthy."""

import json
import random
import re
import sqlite3
from contextlib import closing

import httpx
import pytest
from click.testing import CliRunner

from honcho_mcp.cli.group import commands
from honcho_mcp.journal.database import Journal, JournalError
from tests.support.full_journal import full_journal
from tests.support.honcho_double import Fault
from tests.support.http_server import HttpServer
from tests.support.oauth_host import submit
from tests.support.shelf import Shelf

PAGE = 4096


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


def contents(exported):
    return sorted(json.loads(line)["content"] for line in exported.splitlines())


def lost_in(warning):
    return re.search(r"The journal is damaged\. .* could not be read: ([\w ,]+)\.", warning)[1]


class Sample:
    def __init__(self, machine):
        self.path = machine.data / "journal.db"
        self.exported = contents(run("export").stdout)
        with closing(sqlite3.connect(self.path)) as db:
            # Each page's number, table or index, kind, place in its tree, and how many rows it has.
            self.pages = db.execute("SELECT pageno, name, pagetype, path, ncell FROM dbstat").fetchall()
        self.whole = self.path.read_bytes()

    def zero(self, number):
        damaged = self.whole[: (number - 1) * PAGE] + bytes(PAGE) + self.whole[number * PAGE :]
        self.path.write_bytes(damaged)
        return damaged

    def find(self, name, kind, place=0):
        return [page for page in self.pages if page[1:3] == (name, kind)][place]


@pytest.fixture
def sample(machine):
    """600 messages, of which one has several overflow pages. No tombstones, so a leaf's rows are all live."""
    chance, history = random.Random(0), machine.home / "history.jsonl"
    texts = [" ".join(f"w{chance.randrange(999)}" for _ in range(30)) for _ in range(599)]
    texts.insert(300, "A long one. " * 1_500)
    common = {"role": "user", "created_at": "2026-03-14T09:30:00Z"}
    lines = [{"session": f"chat-{n // 20}", "content": text, **common} for n, text in enumerate(texts)]
    history.write_text("\n".join(map(json.dumps, lines)))
    machine.run("import", history, "--yes")
    return Sample(machine)


@pytest.mark.stress
def test_export_gives_all_but_the_rows_of_the_lost_page(sample):
    # A page of each kind in every table and index, and the last of the entries' own.
    kinds = {page[1:3] for page in sample.pages}
    chosen = {sample.find(*kind) for kind in kinds}
    chosen |= {sample.find("entries", kind, -1) for kind in ("leaf", "overflow")}
    assert {("entries", "internal"), ("entries", "overflow"), ("entry_terms_data", "leaf")} < kinds
    for number, name, kind, _, rows in sorted(chosen):
        damaged = sample.zero(number)
        lost = {("entries", "leaf"): rows, ("entries", "overflow"): 1}.get((name, kind), 0)
        done, page = run("export"), (number, name, kind)
        found = contents(done.stdout)
        assert len(found) == 600 - lost and set(found) <= set(sample.exported), page
        told = (lost_in(done.stderr), done.exit_code)
        is_uncounted = name == "sqlite_schema" and told == ("an unknown number", 1)
        assert told == (str(lost), min(lost, 1)) or is_uncounted, page
        status = run("status")
        assert "journal: damaged" in status.stdout or "left as it is" in status.stderr, page
        assert sample.path.read_bytes() == damaged, page


def test_a_file_that_was_cut_off_gives_what_is_before_the_cut(sample):
    leaves = [page for page in sample.pages if page[1:3] == ("entries", "leaf")]
    sample.path.write_bytes(sample.whole[: leaves[5][0] * PAGE])
    done = run("export")
    assert len(contents(done.stdout)) == sum(page[4] for page in leaves[:6])
    assert lost_in(done.stderr) and done.exit_code == 1


def test_markdown_keeps_the_messages_of_sessions_whose_rows_are_lost(sample):
    sample.zero(sample.find("sessions", "leaf")[0])
    assert run("export", "--format", "markdown").stdout.count("\n> ") == 600


def test_the_advice_leads_to_a_sound_journal_and_keeps_an_earlier_export(sample, machine):
    earlier, partial = machine.home / "memory.jsonl", machine.home / "memory.partial.jsonl"
    machine.run("export", "-o", earlier)
    number, *_, rows = sample.find("entries", "leaf", 3)
    sample.zero(number)
    assert "honcho-mcp export -o FILE" in machine.run("doctor", code=1).stdout
    assert str(partial) in machine.run("export", "-o", earlier, code=1).stderr
    assert contents(earlier.read_text()) == sample.exported

    sample.path.rename(machine.home / "damaged.db")
    machine.run("import", partial, "--yes")
    status = machine.json("status")
    assert (status["messages"], status["damaged"]) == (600 - rows, False)


def test_what_only_the_log_holds_is_saved_too(sample, machine):
    sample.zero(sample.find("entries", "leaf", 3)[0])
    with machine.serve() as host:
        host.call("honcho_remember", content="Keeps bees")
        assert "journal: damaged" in host.call("honcho_status")
        assert "Keeps bees" in machine.run("export", code=1).stdout


def test_the_page_warns(sample, machine):
    sample.zero(sample.find("entries", "overflow")[0])
    with HttpServer(machine) as server, httpx.Client(base_url=server.origin, trust_env=False) as http:
        submit(http, http.get("/sign-in"), passcode=server.passcode)
        assert "is damaged" in http.get("/ui/").text


@pytest.mark.parametrize("table", ["notes", "accounts", "entries_by_digest"])
def test_an_older_format_is_saved_while_honcho_is_down(machine, table):
    with full_journal(machine, None) as old:
        old.double.inject(Fault.status(503), times=None)
        with old.engine.connect() as db:
            page = db.exec_driver_sql("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).scalar()
        with (machine.data / "journal.db").open("r+b") as file:
            file.seek((page - 1) * PAGE)
            file.write(bytes(PAGE))
        done = machine.run("export")
    assert lost_in(done.stderr) == "0"
    assert set(contents(done.stdout)) >= {line["content"] for line in old.exported}


def test_a_very_large_journal_is_read_only_once_damage_has_been_met(sample, monkeypatch):
    monkeypatch.setattr("honcho_mcp.journal.integrity.damage._QUICKLY_CHECKED_BYTES", 0)
    sample.zero(sample.find("entries", "overflow")[0])
    with closing(Journal(sample.path)) as journal, closing(Journal(sample.path)) as other:
        assert not journal.is_damaged()
        with pytest.raises(JournalError):
            Shelf(other).find("long")
        assert journal.is_damaged()
    sample.path.write_bytes(sample.whole)
    assert "damaged" not in run("status").stdout
