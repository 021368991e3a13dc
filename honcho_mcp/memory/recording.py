"""Records one exchange, once: `prepare` places and cleans it, and `save` stores what is new."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, outbox, sessions
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory import repeats
from honcho_mcp.memory.connect import locate, refreshed
from honcho_mcp.model import Entry, Removals, Role
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, name_place
from honcho_mcp.sync import queueing
from honcho_mcp.text.clean import admit, kept_id

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_PREFERENCE = re.compile(
    r"^(?:please,? )?remember that \S|\bI (?:really |strongly |much )?prefer \S"
    r"|^I (?:always|never) (?!mind\b)\S|^from now on\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Turn:
    user_message: str | None = None
    reply: str | None = None
    speaker: str | None = None
    message_id: str | None = None


class Skip(Enum):
    MEMORY_OFF = auto()
    RECORDING_OFF = auto()
    # A routine's prompt is not the user's words.
    ROUTINE_PROMPT = auto()
    # Nothing is left of it once it is clean.
    EMPTY_MESSAGE = auto()
    EMPTY_REPLY = auto()


@dataclass(frozen=True)
class Receipt:
    scope: Scope
    stored: list[Entry]
    # The earlier copies of what this call repeated.
    repeated: list[Entry]
    # Why the rest was left out.
    skipped: tuple[Skip, ...]
    removals: Removals
    # Some of it has yet to reach Honcho.
    queued: bool = False


@dataclass(frozen=True)
class Exchange:
    """A turn that is placed and cleaned, so that the write lock is held only to store it."""

    scope: Scope
    turn: Turn
    skipped: tuple[Skip, ...] = ()
    removals: Removals = field(default_factory=Counter)


def prepare(caller: Caller, where: SessionHints, turn: Turn) -> Exchange:
    if not (turn.user_message or turn.reply):
        raise Refusal(Reason.EMPTY_TURN)
    scope = locate(caller, where, is_turn=True)
    if scope.is_off:
        return Exchange(scope, Turn(), (Skip.RECORDING_OFF if scope.settings.enabled else Skip.MEMORY_OFF,))
    if scope.place.group and not (where.agent and (turn.speaker or not turn.user_message)):
        raise Refusal(Reason.UNSIGNED_GROUP_TURN)
    if turn.user_message and (where.routine or scope.place.kind == "routine"):
        if (turn.speaker or "").strip().lower() != agents.OWNER:
            exchange = cleaned(scope, replace(turn, user_message=None))
            return replace(exchange, skipped=(Skip.ROUTINE_PROMPT, *exchange.skipped))
        if scope.place.kind == "routine":
            scope = _chat_of_the_day(scope)
    return cleaned(scope, turn)


def cleaned(scope: Scope, turn: Turn) -> Exchange:
    said = admit("user_message", turn.user_message, scope.settings)
    reply = admit("reply", turn.reply, scope.settings)
    emptied = {
        Skip.EMPTY_MESSAGE: turn.user_message and not said.text,
        Skip.EMPTY_REPLY: turn.reply and not reply.text,
    }
    message_id = turn.message_id and kept_id(turn.message_id, scope.settings)
    skipped = tuple(skip for skip, applies in emptied.items() if applies)
    turn = Turn(said.text, reply.text, turn.speaker, message_id)
    return Exchange(scope, turn, skipped, said.removals + reply.removals)


def save(exchange: Exchange) -> Receipt:
    """When this returns, the turn is on disk. It makes no request to Honcho."""
    scope, turn = exchange.scope, exchange.turn
    if not (turn.user_message or turn.reply):
        return Receipt(scope, [], [], exchange.skipped, exchange.removals)
    with scope.journal.write(scope.owner) as db:
        scope = refreshed(db, scope)
        stored, repeated = _store_once(db, scope, _messages(scope, turn, current_time(db)))
        if stored and stored[0].role == "user" and scope.settings.auto_conclusions:
            stored += _stated_preferences(db, scope, stored[0])
        is_waiting = stored or outbox.of_entries(db, [entry.id for entry in repeated])
    queued = scope.identity.account.is_for_honcho and bool(is_waiting)
    return Receipt(scope, stored, repeated, exchange.skipped, exchange.removals, queued)


def new_message(
    scope: Scope, role: Role, peer: str, text: str, at: float, source_id: str | None = None
) -> Entry:
    author = "" if role == "user" else peer
    identifying = (scope.place.name, source_id, author, text) if source_id else ()
    message = entries.build(scope.identity.account.id, "message", role, peer, text, at, *identifying)
    message.session, message.thread, message.agent = scope.session, scope.place.thread, scope.agent
    return replace(message, source_id=source_id)


def store(db: Db, scope: Scope, new: list[Entry]) -> None:
    """Adds messages of the scope's session to the journal and, if they are for Honcho, to the outbox."""
    entries.add(db, new)
    _enter_in_session(db, scope, new)


def _enter_in_session(db: Db, scope: Scope, new: list[Entry]) -> None:
    sessions.ensure(db, scope.place.session_row(scope.identity.account.id, scope.session))
    if scope.identity.account.is_for_honcho:
        queueing.enqueue(db, new, scope.settings)


def _chat_of_the_day(routine: Scope) -> Scope:
    chat = name_place(SessionHints(), routine.agent, None, routine.settings, has_files=False)
    where = SessionHints(session=chat.name, agent=routine.agent, project=routine.place.project, direct=True)
    return locate(routine.caller, where, is_turn=True)


def _messages(scope: Scope, turn: Turn, now: float) -> list[Entry]:
    """What was said, then the reply. Either may be missing."""
    messages = []
    if turn.user_message:
        role, peer = agents.speaker_of(scope.identity, turn.speaker, in_group=scope.place.group is not None)
        messages.append(new_message(scope, role, peer, turn.user_message, now, turn.message_id))
    if turn.reply:
        messages.append(new_message(scope, "agent", scope.agent, turn.reply, now, turn.message_id))
    return messages


def _store_once(db: Db, scope: Scope, messages: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that are new, and the earlier copies of the others."""
    if latest := repeats.retried(db, scope, messages):
        return [], latest
    stored, repeated = [], []
    question = None
    for message in messages:
        if message.role == "agent":
            question = question or repeats.open_question(db, scope, message.created_at)
            message.reply_to = question.id if question else None
        if earlier := repeats.earlier_copy(db, scope, message):
            repeated.append(earlier)
        else:
            # One at a time, since a reply needs the row id of what it answers.
            entries.add(db, [message])
            stored.append(message)
        question = earlier or message
    if stored:
        _enter_in_session(db, scope, stored)
    if stored or not messages[0].source_id:
        repeats.note_latest(db, scope, repeated + stored)
    return stored, repeated


def _stated_preferences(db: Db, scope: Scope, said: Entry) -> list[Entry]:
    # It brings in all of search, which a recording hook has no time to load.
    from honcho_mcp.memory import facts

    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(said.content[: limits.FACT_CHARACTERS]))
    stated = [text for text in sentences if not text.endswith("?") and _PREFERENCE.search(text)]
    saved = [facts.save(db, scope, "user", said.peer, text, from_message=said) for text in stated[:3]]
    return [fact for fact, is_new in saved if is_new]
