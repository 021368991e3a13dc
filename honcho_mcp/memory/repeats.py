"""Tells a new message from a retry, and from another agent's report of the same one."""

from typing import Any

from honcho_mcp.journal import entries, notes
from honcho_mcp.journal.records import Entry, Visibility, Within
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory.places import without_revision
from honcho_mcp.memory.scope import Scope

_RETRY_SECONDS = 600


def retried(db: Db, scope: Scope, exchange: list[Entry]) -> list[Entry]:
    """This agent's latest exchange, if `exchange` has no id and is the same again."""
    if exchange[0].source_id:
        return []
    ids = _recent_note(db, scope, "latest", exchange[0].created_at) or []
    latest = _reply_last(entries.by_ids(db, scope.visibility, ids))
    return latest if len(latest) == len(exchange) and all(map(_is_same, latest, exchange)) else []


def note_latest(db: Db, scope: Scope, exchange: list[Entry]) -> None:
    ids = [message.public_id for message in _reply_last(exchange)]
    notes.put(db, scope.identity.account.id, _key(scope, "latest"), ids)


def earlier_copy(db: Db, scope: Scope, message: Entry) -> Entry | None:
    if message.role == "agent" and not message.source_id:
        return None
    since = message.created_at - _RETRY_SECONDS
    twins = [
        twin for twin in entries.same_words(db, scope.visibility, message, since) if _is_same(twin, message)
    ]
    if message.source_id:
        session = without_revision(scope.session)
        for twin in twins:
            in_session = without_revision(twin.session or "") == session
            if twin.source_id == message.source_id and (in_session or twin.created_at >= since):
                return twin
        if same_id := entries.by_ids(db, Visibility.whole(scope.identity.account_ids), [message.public_id]):
            return same_id[0]
    if message.role == "agent":
        return None

    # Several Bots report a group's message. The same words after this Bot's answer are a new message.
    recent = [
        twin
        for twin in twins
        if abs(message.created_at - twin.created_at) <= _RETRY_SECONDS
        and not (message.source_id and twin.source_id)
    ]
    joined = next(iter(_unanswered(db, scope, recent)), None)
    if joined and message.source_id:
        entries.change(db, joined.id, source_id=message.source_id)
    return joined


def open_question(db: Db, scope: Scope, now: float) -> Entry | None:
    """What a reply that comes alone answers: a person's latest message, if this agent has not yet."""
    recent = Within(scope.visibility, ["message"], [scope.session], after=now - 6 * _RETRY_SECONDS)
    said = [message for message in entries.newest(db, recent, 20) if message.role != "agent"]
    return next(iter(_unanswered(db, scope, said[:1])), None)


def _unanswered(db: Db, scope: Scope, messages: list[Entry]) -> list[Entry]:
    replies = entries.replies_to(db, scope.visibility, [message.id for message in messages])
    answered = {reply.reply_to for reply in replies if reply.peer == scope.agent}
    return [message for message in messages if message.id not in answered]


def _is_same(one: Entry, other: Entry) -> bool:
    # The user is known by role, since their peer's name may arrive later.
    return (
        one.digest == other.digest
        and one.role == other.role
        and (one.role == "user" or one.peer == other.peer)
    )


def _reply_last(exchange: list[Entry]) -> list[Entry]:
    return sorted(exchange, key=lambda entry: entry.role == "agent")


def _key(scope: Scope, name: str) -> str:
    return f"{name} {scope.place.thread} {scope.agent}"


def _recent_note(db: Db, scope: Scope, name: str, now: float) -> Any:
    key = _key(scope, name)
    found = [note for account_id in scope.identity.account_ids if (note := notes.get(db, account_id, key))]
    note = max(found, key=lambda note: note.updated_at, default=None)
    return note.value if note and abs(now - note.updated_at) <= _RETRY_SECONDS else None
