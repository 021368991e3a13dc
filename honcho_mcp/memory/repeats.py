"""Tells a new message from a retry, and from another agent's report of the same one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.sessions import Activity
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import is_revision

_RETRY_SECONDS = 600
_MOST_JOINED = 200


@dataclass
class _Reports:
    """Which of people's messages one agent has reported of late in one conversation, by public id."""

    agent: str
    # The last from each author.
    latest: dict[str, str] = field(default_factory=dict)
    # Those that another agent had stored first.
    joined: list[str] = field(default_factory=list)

    def has(self, message: Entry) -> bool:
        is_own = message.agent == self.agent and _author(message) in self.latest
        return is_own or message.public_id in self.joined

    def is_latest(self, message: Entry) -> bool:
        return self.latest.get(_author(message)) == message.public_id

    def add(self, message: Entry) -> None:
        self.latest[_author(message)] = message.public_id
        if not self.has(message):
            self.joined = [*self.joined, message.public_id][-_MOST_JOINED:]


def retried(db: Db, scope: Scope, exchange: list[Entry]) -> list[Entry]:
    """This agent's latest exchange, if `exchange` has no id and is the same again."""
    if exchange[0].source_id:
        return []
    last = _activity(db, scope, lambda each: each.exchanged_at, exchange[0].created_at)
    ids = (last and last.exchange) or []
    latest = _reply_last(entries.by_ids(db, scope.visibility, ids, whole=False))
    return latest if len(latest) == len(exchange) and all(map(_is_same, latest, exchange)) else []


def note_latest(db: Db, scope: Scope, exchange: list[Entry]) -> None:
    ids = [message.public_id for message in _reply_last(exchange)]
    _note_activity(db, scope, exchange=ids, exchanged_at=current_time(db))


def earlier_copy(db: Db, scope: Scope, message: Entry) -> Entry | None:
    """The stored message that this one repeats. If there is none, the caller must store this one."""
    if message.role == "agent" and not message.source_id:
        return None
    since = message.created_at - _RETRY_SECONDS
    alike = [it for it in entries.same_words(db, scope.visibility, message, since) if _is_same(it, message)]
    same_id = _by_source_id(db, scope, message, alike) if message.source_id else None
    if message.role == "agent":
        return same_id

    last = _activity(db, scope, lambda each: each.reported_at, message.created_at)
    reports = _Reports(scope.agent, last.reported or {}, last.joined or []) if last else _Reports(scope.agent)
    if same_id and reports.has(same_id):
        return same_id
    earlier = same_id or _by_words(db, scope, message, alike, reports)
    reports.add(earlier or message)
    _note_activity(db, scope, reported=reports.latest, joined=reports.joined, reported_at=current_time(db))
    return earlier


def _by_source_id(db: Db, scope: Scope, message: Entry, alike: list[Entry]) -> Entry | None:
    since = message.created_at - _RETRY_SECONDS
    for copy in alike:
        in_session = is_revision(copy.session, scope.place.name)
        if copy.source_id == message.source_id and (in_session or copy.created_at >= since):
            return copy
    everywhere = Visibility.whole(scope.identity.account_ids)
    return next(iter(entries.by_ids(db, everywhere, [message.public_id])), None)


def _by_words(db: Db, scope: Scope, message: Entry, alike: list[Entry], reports: _Reports) -> Entry | None:
    """The same words are new once this agent has answered them, or reported others from their author."""
    recent = [copy for copy in alike if abs(message.created_at - copy.created_at) <= _RETRY_SECONDS]
    unanswered = _unanswered(db, scope, [it for it in recent if not (message.source_id and it.source_id)])
    retries = [copy for copy in unanswered if reports.is_latest(copy)]
    # Several Bots report a group's message. A late retry must not bring back what was forgotten.
    others = [copy for copy in unanswered if not reports.has(copy) or copy.forgotten_at]
    joined = next(iter(retries + others), None)
    if joined and message.source_id:
        entries.change(db, joined.id, source_id=message.source_id)
    return joined


def open_question(db: Db, scope: Scope, now: float) -> Entry | None:
    """What a reply that comes alone answers: a person's latest message, if this agent has not yet."""
    recent = Within(scope.visibility, ["message"], [scope.session], after=now - 6 * _RETRY_SECONDS)
    said = [message for message in entries.newest(db, recent, 20, whole=False) if message.role != "agent"]
    return next(iter(_unanswered(db, scope, said[:1])), None)


def _unanswered(db: Db, scope: Scope, messages: list[Entry]) -> list[Entry]:
    replies = entries.replies_to(db, scope.visibility, [message.id for message in messages])
    answered = {reply.reply_to for reply in replies if reply.peer == scope.agent}
    return [message for message in messages if message.id not in answered]


def _is_same(one: Entry, other: Entry) -> bool:
    return (one.digest, one.role, _author(one)) == (other.digest, other.role, _author(other))


def _author(message: Entry) -> str:
    # The user is known by role, since their peer's name may arrive later.
    return "" if message.role == "user" else message.peer


def _reply_last(exchange: list[Entry]) -> list[Entry]:
    return sorted(exchange, key=lambda entry: entry.role == "agent")


def _note_activity(db: Db, scope: Scope, **values: object) -> None:
    sessions.note_activity(db, scope.identity.account.id, scope.place.thread, scope.agent, **values)


def _activity(
    db: Db, scope: Scope, time_of: Callable[[Activity], float | None], now: float
) -> Activity | None:
    found = sessions.activity(db, scope.identity.account_ids, scope.place.thread, scope.agent)
    last = max(found, key=lambda each: time_of(each) or 0, default=None)
    return last if last and abs(now - (time_of(last) or 0)) <= _RETRY_SECONDS else None
