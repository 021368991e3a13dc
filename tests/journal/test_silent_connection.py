"""A connection to PostgreSQL that goes silent holds nobody up for long. One that is only slow is spared."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from sqlalchemy import text

from honcho_mcp.journal import cache
from honcho_mcp.journal.database import Journal, JournalError
from tests.support.http_server import HttpServer
from tests.support.machine import eventually
from tests.support.oauth_host import call, text_of
from tests.support.shelf import Shelf
from tests.support.silent_proxy import SilentProxy

# The message that ends each statement. Without it, PostgreSQL does not count the session as idle.
SYNC_BYTES = 5


@pytest.fixture
def proxy(postgres_url):
    with SilentProxy(postgres_url) as running:
        yield running


@pytest.fixture
def pool():
    threads = ThreadPoolExecutor(12)
    yield threads
    threads.shutdown(wait=False)


@pytest.fixture
def journals(postgres_url, proxy, monkeypatch):
    """One behind the proxy and one beside it, with less patience than a server has."""
    monkeypatch.setattr("honcho_mcp.journal.liveness.SILENT_SECONDS", 1)
    monkeypatch.setattr("honcho_mcp.journal.liveness._CHECK_SECONDS", 0.1)
    with closing(Journal(proxy.url)) as behind, closing(Journal(postgres_url)) as beside:
        yield Shelf(behind), Shelf(beside)


@pytest.mark.parametrize(
    "withhold", [0, SYNC_BYTES, 20], ids=["between statements", "unfinished", "cut short"]
)
def test_both_sides_go_on(journals, proxy, pool, withhold):
    behind, beside = journals
    proxy.silence_at(b"half written", withhold=withhold)
    stuck = pool.submit(behind.add, "half written")
    assert proxy.fell_silent.wait(20)
    pool.submit(beside.add, "written beside").result(20)
    assert isinstance(stuck.exception(20), JournalError)
    behind.add("written later")
    assert sorted(beside.find("written")) == ["written beside", "written later"]


def test_a_silent_replicas_waiting_writers_do_not_get_the_lock_one_by_one(journals, proxy, pool):
    behind, beside = journals
    queued = text(
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"
    )

    def waiting():
        with beside.journal.read() as db:
            return db.scalar(queued)

    def hold():
        with behind.journal.write("") as db:
            for _ in range(8):
                pool.submit(behind.add, "queued")
            eventually(lambda: waiting() == 8)
            proxy.silence_at(b"last words", everything=True)
            cache.put(db, behind.id, "seen", {"last words": 1})

    pool.submit(hold)
    assert proxy.fell_silent.wait(20)
    # One by one, they would take eight seconds.
    pool.submit(beside.add, "written beside").result(6)


@pytest.mark.parametrize("slow", ["client", "statement"])
def test_a_slow_transaction_and_whoever_waits_for_it_are_spared(journals, pool, slow):
    behind, beside = journals
    with behind.journal.write("") as db:
        behind.add("written slowly")
        waiter = pool.submit(beside.add, "written next")
        time.sleep(2.5) if slow == "client" else db.execute(text("SELECT pg_sleep(2.5)"))
        assert not waiter.done()
    waiter.result(20)
    assert sorted(beside.find("written")) == ["written next", "written slowly"]


@pytest.mark.replicas
def test_the_other_replica_serves_and_each_reports_its_own_health(machine, postgres_url, proxy, pool):
    cut_off, other = (
        HttpServer(machine, env={"HONCHO_MCP_DATABASE_URL": url}) for url in (proxy.url, postgres_url)
    )

    def record(server, said):
        with httpx.Client(base_url=server.origin, trust_env=False, timeout=30) as http:
            return call(http, other.token, "honcho_record_turn", user_message=said)

    def health(server):
        return httpx.get(f"{server.origin}/health", trust_env=False, timeout=10).status_code

    with cut_off, other:
        assert "stored" in text_of(record(cut_off, "Before"))
        proxy.silence_at(b"Half written", everything=True)
        stuck = pool.submit(record, cut_off, "Half written")
        assert proxy.fell_silent.wait(20)
        meanwhile = pool.submit(record, other, "Meanwhile")
        assert health(cut_off) == 503
        assert "stored" in text_of(meanwhile.result())
        assert health(other) == 200
        assert "cannot be used" in stuck.result().text
        proxy.recover()
        eventually(lambda: health(cut_off) == 200, 40)
        assert "stored" in text_of(record(cut_off, "Half written"))
