"""Tells a new message from a retry, and from another agent's report of the same one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from honcho_mcp.journal import chats, entries, sessions
from honcho_mcp.journal.chats import Chat
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.sessions import Activity
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope.handles import ACTIVE_SECONDS
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import is_revision
from honcho_mcp.text.ids import digest_of, short_hash

_RETRY_SECONDS = 600
_MOST_JOINED = 200
_SHORT_ANSWER = 80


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
    is_same = len(latest) == len(exchange) and all(map(_is_same, latest, exchange))
    return latest if is_same and not any(_is_of_another_chat(scope, each) for each in latest) else []


def note_latest(db: Db, scope: Scope, exchange: list[Entry]) -> None:
    ids = [message.public_id for message in _reply_last(exchange)]
    _note_activity(db, scope, exchange=ids, exchanged_at=current_time(db))


def earlier_copy(db: Db, scope: Scope, message: Entry, *, is_answered: bool) -> Entry | None:
    """The stored message that this one repeats. If there is none, the caller must store this one."""
    if message.role == "agent" and not message.source_id:
        return None
    # An answer may take hours, but the same words without one are a retry only for a while.
    if (said := _still_open(db, scope, message)) and (
        is_answered or _is_recent(said.created_at, message.created_at)
    ):
        return said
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
    recent = [copy for copy in alike if _is_recent(copy.created_at, message.created_at)]
    recent = [
        it for it in recent if not ((message.source_id and it.source_id) or _is_of_another_chat(scope, it))
    ]
    unanswered = _unanswered(db, scope, recent)
    retries = [copy for copy in unanswered if reports.is_latest(copy)]
    # Several Bots report a group's message. A late retry must not bring back what was forgotten.
    others = [copy for copy in unanswered if not reports.has(copy) or copy.forgotten_at]
    joined = next(iter(retries + others), None)
    if joined and message.source_id:
        entries.change(db, joined.id, source_id=message.source_id)
    return joined


def _still_open(db: Db, scope: Scope, message: Entry) -> Entry | None:
    """The chat's latest message, if this is the same and has no answer yet."""
    said = None if message.source_id else latest_said(db, scope, scope.chat)
    return said if said and _is_same(said, message) and _unanswered(db, scope, [said]) else None


def _is_recent(then: float, now: float) -> bool:
    return abs(now - then) <= _RETRY_SECONDS


def is_retried_turn(db: Db, scope: Scope, message: Entry | None, last_reply: str | None) -> bool:
    """Whether a call before an answer repeats one of its chat's. The same words after a new reply do not."""
    if message and message.source_id:
        for copy in entries.by_ids(db, scope.visibility, [message.public_id], whole=False):
            if copy.agent == scope.agent:
                return copy.chat == message.chat
    chat = scope.chat
    if not (chat and _is_recent(chat.said_at, current_time(db))):
        return False
    said = latest_said(db, scope, chat)
    answers = replies(db, scope, said) if said else []
    if last_reply and _is_new_reply(db, scope, last_reply, answers):
        return False
    if said and message:
        is_same = _is_same(said, message) and message.source_id in (None, said.source_id)
        return is_same and bool(last_reply or not answers)
    # A call that only looks something up, or notes a fact, is part of the turn under way.
    return not message and awaits_reply(db, scope)


def _is_new_reply(db: Db, scope: Scope, last_reply: str, answers: list[Entry]) -> bool:
    """Whether it is the answer to the chat's latest turn, and not to the one before."""
    assert scope.chat
    digest = digest_of("message", last_reply)
    if any(answer.digest == digest for answer in answers):
        return True
    if scope.chat.takes_turns:
        return short_hash(last_reply) != scope.chat.said_with
    return bool(answers) or not _latest_reply(db, scope, digest)


def _latest_reply(db: Db, scope: Scope, digest: str) -> Entry | None:
    """The chat's latest saved reply, if it has this digest."""
    assert scope.chat
    own = Within(scope.visibility, ["message"], [scope.session], chat=scope.chat.mark, role="agent")
    return next((each for each in entries.newest(db, own, 1, whole=False) if each.digest == digest), None)


def brought_already(db: Db, scope: Scope, reply: str) -> Entry | None:
    """Its copy, if this turn came with it as `last_reply`. A short answer may well be given twice."""
    was_brought = len(reply) > _SHORT_ANSWER and scope.chat and scope.chat.said_with == short_hash(reply)
    return _latest_reply(db, scope, digest_of("message", reply)) if was_brought else None


def awaits_reply(db: Db, scope: Scope) -> bool:
    """Whether this agent's answer to the turn before is not saved yet."""
    now, chat = current_time(db), scope.chat
    if question := question_of(db, scope, now):
        return not replies(db, scope, question)
    # A routine's turn has no message, and a chat that is not known has no turn.
    since = chat.said_at if chat and chat.id else now - ACTIVE_SECONDS
    later = entries.newest(
        db, Within(scope.visibility, ["message"], [scope.session], after=since), 20, whole=False
    )
    marks = (None, chat.mark) if chat and chat.id else [each.chat for each in later]
    return not any(each.peer == scope.agent and each.chat in marks for each in later)


def _is_of_another_chat(scope: Scope, copy: Entry) -> bool:
    """Other agents in a group report the same message, each from a chat of its own."""
    return copy.agent == scope.agent and scope.chat is not None and copy.chat not in (None, scope.chat.mark)


def latest_said(db: Db, scope: Scope, chat: Chat | None) -> Entry | None:
    """The person's latest message in this chat, or its tombstone."""
    found = entries.by_ids(db, scope.visibility, [chat.said], whole=False) if chat and chat.said else []
    return next(iter(found), None)


def question_of(db: Db, scope: Scope, now: float) -> Entry | None:
    """What a reply that comes alone answers, or its tombstone.

    If the call names no known chat, that is a person's latest message here, unless this agent has answered.
    """
    if scope.chat and scope.chat.id:
        return latest_said(db, scope, scope.chat)
    recent = Within(scope.visibility, ["message"], [scope.session], after=now - ACTIVE_SECONDS)
    said = [message for message in entries.newest(db, recent, 20, whole=False) if message.role != "agent"][:1]
    for chat in chats.latest(db, scope.identity.home.id, scope.place.thread, scope.agent, ACTIVE_SECONDS)[:1]:
        last = latest_said(db, scope, chat)
        if last and last.forgotten_at and all(last.id > message.id for message in said):
            return last
    return next(iter(_unanswered(db, scope, said)), None)


def replies(db: Db, scope: Scope, question: Entry) -> list[Entry]:
    """This agent's, tombstones included."""
    following = entries.replies_to(db, scope.visibility, [question.id])
    return [reply for reply in following if (reply.kind, reply.peer) == ("message", scope.agent)]


def _unanswered(db: Db, scope: Scope, messages: list[Entry]) -> list[Entry]:
    return [message for message in messages if not replies(db, scope, message)]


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
    return last if last and _is_recent(time_of(last) or 0, now) else None
