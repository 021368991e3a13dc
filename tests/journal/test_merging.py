from dataclasses import replace

import pytest

from honcho_mcp.journal import accounts, bulk, cache, entries, lanes, merging, outbox, sessions
from honcho_mcp.journal.outbox import Job
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Visibility, Within
from tests.support.shelf import Shelf


@pytest.fixture
def target(journal):
    return Shelf(journal, user_peer="ana")


def merge(source, target):
    def renamed(old):
        return replace(old, name=(name := old.name.replace("someone", "ana")), base=name)

    with source.journal.write("") as db:
        merging.merge(db, source.account, target.account, renamed)


def queue(shelf, *stored):
    with shelf.journal.write("") as db:
        jobs = [Job(shelf.id, each.session, "message", {"text": each.content}, 0, each.id) for each in stored]
        outbox.add(db, jobs)


def test_everything_moves_and_takes_the_users_name(journal, shelf, target):
    queue(shelf, *shelf.add("my bike", session="someone-app"))
    queue(shelf, *shelf.add("nice bike", session="someone-app", role="agent", peer="bot"))
    with journal.write("") as db:
        sessions.ensure(db, Session(shelf.id, "someone-app", "someone-app", "project", user_prefix="someone"))
        cache.put(db, shelf.id, "seen", {"turns": 1})

    merge(shelf, target)

    with journal.read() as db:
        assert accounts.of_owner(db, "") == [target.account]
        assert sessions.every(db, [target.id]) == [Session(target.id, "ana-app", "ana-app", "project")]
        assert [entry.peer for entry in entries.newest(db, Within(Visibility.whole([target.id])), 10)] == [
            "bot",
            "ana",
        ]
        jobs = outbox.head(db, target.id, "ana-app", 10)
        assert [job.payload["text"] for job in jobs] == ["my bike", "nice bike"]
        assert list(lanes.due(db, target.id, 10)) == ["ana-app"]
        assert cache.value(db, target.id, "seen", "turns") == 1
    assert target.find("bike", sessions=["ana-app"]) == ["my bike", "nice bike"]


def test_what_either_knew_of_conversations_agents_and_deliveries_is_kept(journal, shelf, target):
    [message] = shelf.add("my bike", thread="chat")
    with journal.write("") as db:
        sessions.note_activity(db, shelf.id, "chat", "bot", exchange=["new"], exchanged_at=2)
        sessions.note_activity(db, target.id, "chat", "bot", exchange=["old"], exchanged_at=1, joined=["m"])
        accounts.name_agents(db, shelf.id, {"juniper": "pip"})
        accounts.name_agents(db, target.id, {"mochi": "miso"})
        accounts.note_failure(db, shelf.id, "busy")
        accounts.set_state(db, target.id, delivered_at=5)
        bulk.note_exported(db, shelf.id, [message])

    merge(shelf, target)

    with journal.read() as db:
        [activity] = sessions.activity(db, [target.id], "chat", "bot")
        assert (activity.exchange, activity.exchanged_at, activity.joined) == (["new"], 2, ["m"])
        assert accounts.agent_peers(db, [target.id]) == {"juniper": "pip", "mochi": "miso"}
        state = accounts.state(db, target.id)
        assert (state.error, state.delivered_at) == ("busy", 5)
        message.account_id = target.id
        assert bulk.imported_at(db, message)


def test_an_entry_in_both_is_kept_and_sent_once(journal, shelf, target):
    [twin] = shelf.add("my bike", public_id="same", session="chat")
    [reply] = shelf.add("nice", session="chat", reply_to=twin.id)
    [kept] = target.add("my bike", public_id="same", session="chat")
    queue(target, kept)
    queue(shelf, twin, reply)

    merge(shelf, target)

    assert target.find("bike") == ["my bike"]
    with journal.read() as db:
        assert [job.entry_id for job in outbox.head(db, target.id, "chat", 10)] == [kept.id, reply.id]
        assert [entry.id for entry in entries.replies_to(db, Visibility.whole([target.id]), [kept.id])] == [
            reply.id
        ]


@pytest.mark.parametrize("forgotten_in", ["source", "target"])
def test_what_either_side_forgot_stays_forgotten(journal, shelf, target, forgotten_in):
    for name, side in {"source": shelf, "target": target}.items():
        [entry] = side.add("my bike", public_id="same", session="chat")
        with journal.write("") as db:
            sessions.ensure(db, Session(side.id, "old", "old", "direct"))
            if name == forgotten_in:
                entries.erase(db, [entry.id])
                sessions.change(db, side.id, "old", forgotten_at=5.0, purging=True)
            else:
                queue(side, entry)

    merge(shelf, target)

    assert target.find("bike") == []
    with journal.read() as db:
        assert outbox.head(db, target.id, "chat", 10) == []
        assert [(each.name, each.purging) for each in sessions.forgotten(db, [target.id])] == [("old", True)]
