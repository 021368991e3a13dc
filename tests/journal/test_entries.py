from sqlalchemy import inspect

from honcho_mcp.journal import accounts, cache, entries, erasure, outbox, schema, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.outbox import Job
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Group, Visibility, Within
from tests.support.shelf import Shelf

TEAM = Group("team", "team", "1")


def texts(found):
    return [entry.content for entry in found]


def test_an_entry_comes_back_as_it_was_stored(journal, shelf):
    [question] = shelf.add("Olá 世界 🚲\r\n  '; --", created_at=1_700_000_000.123456, remote_id="theirs")
    [reply] = shelf.add(
        "Hi", reply_to=question.id, metadata={"tags": ["é", 1, None]}, thread="t", agent="bot"
    )

    with journal.read() as db:
        assert entries.by_row_ids(db, shelf.whole, [question.id, reply.id]) == {
            question.id: question,
            reply.id: reply,
        }
        assert entries.by_ids(db, shelf.whole, [reply.public_id, "theirs", "unknown"]) == [reply, question]
        assert entries.by_digests(db, shelf.whole, "message", [reply.digest]) == [reply]
        assert entries.by_digests(db, shelf.whole, "fact", [reply.digest]) == []
        assert entries.replies_to(db, shelf.whole, [question.id]) == [reply]


def test_another_account_reads_nothing(journal, shelf):
    [entry] = shelf.add("mine", remote_id="theirs", thread="t")
    other = [Shelf(journal, "other").id]

    with journal.read() as db:
        assert entries.by_ids(db, Visibility.whole(other), [entry.public_id, "theirs"]) == []
        assert entries.by_digests(db, Visibility.whole(other), "message", [entry.digest]) == []
        assert entries.same_words(db, Visibility.whole(other), entry, since=0) == []
        assert entries.newest(db, Within(Visibility.whole(other)), 10) == []


def test_same_words_are_recent_or_share_a_source_id(journal, shelf):
    said = {"digest": "yes", "thread": "t"}
    shelf.add("long ago", created_at=10, **said)
    shelf.add("long ago, same id", created_at=20, source_id="7", **said)
    shelf.add("just now", created_at=1_000, **said)
    shelf.add("elsewhere", created_at=1_000, digest="yes", thread="other")

    with journal.read() as db:
        with_id = entries.same_words(db, shelf.whole, shelf.entry("", source_id="7", **said), since=500)
        without = entries.same_words(db, shelf.whole, shelf.entry("", **said), since=500)
    assert texts(with_id) == ["long ago, same id", "just now"]
    assert texts(without) == ["just now"]


def test_listing_keeps_to_kinds_sessions_and_times(journal, shelf):
    for second, session in [(3, "a"), (1, "a"), (2, "b")]:
        shelf.add(f"{session}{second}", session=session, created_at=second)
    shelf.add("fact", kind="fact", session=None, created_at=4)
    shelf.add("pin", kind="pin", session=None, created_at=5)

    with journal.read() as db:
        for within, expected in [
            (Within(shelf.whole), ["fact", "a3", "b2", "a1"]),
            (Within(shelf.whole, kinds=["pin"]), ["pin"]),
            (Within(shelf.whole, sessions=["a"]), ["a3", "a1"]),
            (Within(shelf.whole, sessions=[]), []),
            (Within(shelf.whole, after=2, before=4), ["a3", "b2"]),
        ]:
            assert texts(entries.newest(db, within, 10)) == expected
            assert entries.count(db, within) == len(expected)
        assert texts(entries.newest(db, Within(shelf.whole), 2, skip=1)) == ["a3", "b2"]


def test_each_reaches_every_entry_while_pages_are_erased(journal, shelf):
    stored = shelf.add(*map(str, range(1_100)))

    seen = []
    with journal.write("") as db:
        for page in entries.each(db, Within(shelf.whole)):
            seen += page
            entries.erase(db, [entry.id for entry in page])

    assert seen == stored


def test_a_tombstone_keeps_its_ids_and_loses_its_text(journal, shelf):
    [message] = shelf.add("green bike", metadata={"colour": "green"})
    [fact] = shelf.add("owns a bike", kind="fact")

    with journal.write("") as db:
        entries.erase(db, [message.id, fact.id])
        [tombstone] = entries.by_ids(db, shelf.whole, [message.public_id])
        assert entries.by_digests(db, shelf.whole, "message", [message.digest]) == [tombstone]
        assert entries.count(db, Within(shelf.whole)) == 0

    assert (tombstone.content, tombstone.metadata) == ("", None)
    assert tombstone.forgotten_at is not None
    assert shelf.find("bike") == []


def test_a_rewritten_entry_is_found_by_its_new_words_only(journal, shelf):
    [entry] = shelf.add("green bike")
    entry.content = "a much longer text, about a red car?"
    with journal.write("") as db:
        entries.rewrite(db, entry)

    assert shelf.find("bike") == []
    assert shelf.find("car") == [entry.content]


def test_an_account_is_made_once_and_belongs_to_its_owner(journal):
    with journal.write("ana") as db:
        first = accounts.ensure(db, Account("ana", "honcho", store="one"))
        second = accounts.ensure(db, Account("ana", "honcho", store="two"))
        accounts.ensure(db, Account("ben", "honcho", store="one"))

        assert accounts.ensure(db, Account("ana", "honcho", store="one")).id == first.id
        assert [account.id for account in accounts.of_owner(db, "ana")] == [first.id, second.id]


def test_deleting_an_account_leaves_none_of_its_rows(journal, shelf):
    shelf.add("green bike")
    with journal.write("") as db:
        sessions.ensure(db, Session(shelf.id, "chat", "chat", "direct"))
        cache.put(db, shelf.id, "person", {"ana": "likes bikes"})
        outbox.add(db, [Job(shelf.id, "chat", "message", {}, 0)])

        accounts.delete(db, shelf.account)

        for table in {*schema.metadata.tables, "entry_terms"} - {schema.revision.name}:
            assert db.exec_driver_sql(f"SELECT * FROM {table}").all() == []


def test_a_session_keeps_what_it_was_first_stored_with(journal, shelf):
    team = Session(shelf.id, "group-team-1", "group-team-1", "group", TEAM, joined={"ana": {"observe": True}})
    with journal.write("") as db:
        sessions.ensure(db, team, Session(shelf.id, "chat", "chat", "direct"))
        sessions.ensure(db, Session(shelf.id, "group-team-1", "group-team-1", "direct"))
        sessions.change(db, shelf.id, "chat", forgotten_at=5.0)

        assert sessions.named(db, [shelf.id], "group-team-1", "unknown") == [team]
        assert sessions.of_group(db, [shelf.id], TEAM) == ["group-team-1"]
        assert [session.name for session in sessions.forgotten(db, [shelf.id])] == ["chat"]
        assert sessions.every(db, [shelf.id + 1]) == []


def test_cached_values_are_replaced_by_account_kind_and_key(journal, shelf):
    with journal.write("") as db:
        for value in [["old"], {"new": "é"}, "007", "", 7, 1_700_000_000.123456, True, None, []]:
            cache.put(db, shelf.id, "person", {"ana": value})
            assert repr(cache.get(db, shelf.id, "person", "ana").value) == repr(value)
        assert cache.get(db, shelf.id + 1, "person", "ana") is None
        assert cache.get(db, shelf.id, "session", "ana") is None


def test_every_table_is_scrubbed_or_exempt(journal):
    with journal.read() as db:
        tables = [name for name in inspect(db).get_table_names() if not name.startswith("entry_terms_")]
    assert sorted([*erasure.TABLES, *erasure.EXEMPT_TABLES]) == sorted(tables)


def test_every_table_goes_with_its_account_or_owner_but_those_that_have_none():
    def cascades(table):
        keys = table.foreign_key_constraints
        return table.name in ("accounts", "owners") or any(
            key.ondelete == "CASCADE" and cascades(key.referred_table) for key in keys
        )

    shared = {table.name for table in schema.metadata.sorted_tables if not cascades(table)}
    assert shared == {"alembic_version", "import_paces", "clients", "tickets", "vector_model"}
