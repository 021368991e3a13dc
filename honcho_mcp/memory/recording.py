"""Records one exchange, once: `prepare` places and cleans it, and `save` stores what is new."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, outbox, recalls, sessions
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory import repeats
from honcho_mcp.memory.connect import locate, refreshed, with_chat
from honcho_mcp.model import Entry, Removals, Role
from honcho_mcp.scope import agents, handles
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, name_place, today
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
    OFF_RECORD = auto()
    # A reply goes with the message that it answers.
    FORGOTTEN_TURN = auto()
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

    @property
    def said(self) -> Entry | None:
        """The person's message, new or not."""
        kept = (*self.stored, *self.repeated)
        return next((entry for entry in kept if entry.kind == "message" and entry.role != "agent"), None)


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
    if not (scope.is_off or scope.is_off_record):
        scope.require_on_record()
    return placed(scope, where, turn)


def placed(scope: Scope, where: SessionHints, turn: Turn) -> Exchange:
    if scope.is_off:
        return Exchange(scope, Turn(), (Skip.RECORDING_OFF if scope.settings.enabled else Skip.MEMORY_OFF,))
    if scope.is_off_record:
        return Exchange(scope, Turn(), (Skip.OFF_RECORD,))
    is_signed = where.agent or (scope.has_handle and scope.chat and scope.chat.id)
    if scope.place.group and not (is_signed and (turn.speaker or not turn.user_message)):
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
        if turn.reply and not turn.user_message and (copy := repeats.brought_already(db, scope, turn.reply)):
            return Receipt(scope, [], [copy], exchange.skipped, exchange.removals)
        receipt = add(db, replace(exchange, scope=scope))
        said = receipt.said
        if receipt.stored:
            mark, first = scope.chat.mark if scope.chat else None, said or receipt.stored[0]
            accounts = scope.identity.account_ids
            recalls.attach(db, accounts, scope.place.thread, scope.agent, mark, first.public_id)
        # A retry of an older turn is not the chat's latest.
        if scope.chat and said and (said in receipt.stored or said.chat != scope.chat.mark):
            with_chat(db, scope, said=said.public_id, said_with=None, said_at=current_time(db))
    return receipt


def add(db: Db, exchange: Exchange) -> Receipt:
    """Stores what is new of an exchange, whose scope was refreshed in this transaction."""
    scope, skipped = exchange.scope, exchange.skipped
    if scope.is_off_record:
        return Receipt(scope, [], [], (Skip.OFF_RECORD,), Counter())
    new = messages(scope, exchange.turn, current_time(db))
    stored, repeated = _store_once(db, scope, new) if new else ([], [])
    if len(stored) + len(repeated) < len(new):
        skipped += (Skip.FORGOTTEN_TURN,)
    if stored and stored[0].role == "user" and scope.settings.auto_conclusions:
        stored += _stated_preferences(db, scope, stored[0])
    is_for_honcho = scope.identity.account.is_for_honcho
    queued = is_for_honcho and bool(stored or outbox.of_entries(db, [entry.id for entry in repeated]))
    return Receipt(scope, stored, repeated, skipped, exchange.removals, queued)


def new_message(
    scope: Scope, role: Role, peer: str, text: str, at: float, source_id: str | None = None
) -> Entry:
    author = "" if role == "user" else peer
    identifying = (scope.place.name, source_id, author, text) if source_id else ()
    message = entries.build(scope.identity.account.id, "message", role, peer, text, at, *identifying)
    message.session, message.thread, message.agent = scope.session, scope.place.thread, scope.agent
    return replace(message, source_id=source_id, chat=scope.chat.mark if scope.chat else None)


def store(db: Db, scope: Scope, new: list[Entry]) -> None:
    """Adds messages of the scope's session to the journal and, if they are for Honcho, to the outbox."""
    entries.add(db, new)
    _enter_in_session(db, scope, new)


def _enter_in_session(db: Db, scope: Scope, new: list[Entry]) -> None:
    sessions.ensure(db, scope.place.session_row(scope.identity.account.id, scope.session))
    if scope.identity.account.is_for_honcho:
        queueing.enqueue(db, new, scope.settings)


def _chat_of_the_day(routine: Scope) -> Scope:
    day = today(routine.caller.runtime.clock(), routine.settings)
    chat = name_place(SessionHints(), routine.agent, None, routine.settings, day, has_files=False)
    handle = handles.join(chat.name, routine.chat.mark if routine.chat else None)
    where = SessionHints(session=handle, agent=routine.agent, project=routine.place.project, direct=True)
    return locate(routine.caller, where, is_turn=True)


def messages(scope: Scope, turn: Turn, now: float) -> list[Entry]:
    """What was said, then the reply. Either may be missing."""
    new = []
    if turn.user_message:
        role, peer = agents.speaker_of(scope.identity, turn.speaker, in_group=scope.place.group is not None)
        new.append(new_message(scope, role, peer, turn.user_message, now, turn.message_id))
    if turn.reply:
        new.append(new_message(scope, "agent", scope.agent, turn.reply, now, turn.message_id))
    return new


def _store_once(db: Db, scope: Scope, messages: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that are new, and the earlier copies of the others."""
    is_reply = messages[0].role == "agent"
    question = repeats.question_of(db, scope, messages[0].created_at) if is_reply else None
    if not (question and scope.chat) and (latest := repeats.retried(db, scope, messages)):
        return [], latest
    stored: list[Entry] = []
    repeated: list[Entry] = []
    for message in messages:
        earlier = None
        if message.role == "agent" and question:
            message.reply_to, message.chat = question.id, message.chat or _chat_of(question, scope)
            answers = [] if question in stored else repeats.replies(db, scope, question)
            earlier = next((reply for reply in answers if reply.digest == message.digest), None)
            if question.forgotten_at and not earlier:
                break
        if earlier := earlier or repeats.earlier_copy(db, scope, message, is_answered=len(messages) > 1):
            repeated.append(earlier)
        else:
            # One at a time, since a reply needs the row id of what it answers.
            entries.insert(db, [message])
            stored.append(message)
        question = earlier or message
    if stored:
        entries.index(db, stored)
        _enter_in_session(db, scope, stored)
    if stored or not messages[0].source_id:
        repeats.note_latest(db, scope, repeated + stored)
    return stored, repeated


def _chat_of(question: Entry, scope: Scope) -> str | None:
    return question.chat if question.agent == scope.agent else None


def _stated_preferences(db: Db, scope: Scope, said: Entry) -> list[Entry]:
    # It brings in all of search, which a recording hook has no time to load.
    from honcho_mcp.memory import facts

    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(said.content[: limits.FACT_CHARACTERS]))
    stated = [text for text in sentences if not text.endswith("?") and _PREFERENCE.search(text)]
    saved = [facts.save(db, scope, "user", said.peer, text, from_message=said) for text in stated[:3]]
    return [each.fact for each in saved if each.is_new]
