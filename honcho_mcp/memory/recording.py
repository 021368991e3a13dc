"""Records one exchange, once."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, outbox, sessions
from honcho_mcp.journal.statements import Db, current_time
from honcho_mcp.memory import repeats
from honcho_mcp.memory.connect import locate, refreshed
from honcho_mcp.model import Entry, Role
from honcho_mcp.results import lines
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, name_place
from honcho_mcp.sync import queueing
from honcho_mcp.text.clean import admit, kept_id
from honcho_mcp.text.ids import digest_of, public_id
from honcho_mcp.text.removals import Removals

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


@dataclass
class Receipt:
    scope: Scope
    stored: list[Entry] = field(default_factory=list)
    # The earlier copies of what this call repeated.
    repeated: list[Entry] = field(default_factory=list)
    # Why the rest was left out.
    skipped: list[str] = field(default_factory=list)
    removals: Removals = field(default_factory=Counter)
    # Some of it has yet to reach Honcho.
    queued: bool = False


@dataclass(frozen=True)
class Exchange:
    """A turn that is placed and cleaned, so that the write lock is held only to store it."""

    scope: Scope
    turn: Turn
    skipped: tuple[str, ...] = ()
    removals: Removals = field(default_factory=Counter)


def prepare(caller: Caller, where: SessionHints, turn: Turn) -> Exchange:
    if not (turn.user_message or turn.reply):
        raise Refusal(Reason.EMPTY_TURN)
    scope = locate(caller, where, in_loop=True)
    if not (scope.settings.enabled and scope.settings.save_messages):
        switch = "saveMessages" if scope.settings.enabled else "memory"
        return Exchange(scope, Turn(), (f"the turn, as {switch} is off",))
    if scope.place.group and not (where.agent and (turn.speaker or not turn.user_message)):
        raise Refusal(Reason.UNSIGNED_GROUP_TURN)
    if turn.user_message and (where.routine or scope.place.kind == "routine"):
        if (turn.speaker or "").strip().lower() != agents.OWNER:
            exchange = cleaned(scope, replace(turn, user_message=None))
            why = "user_message, as a routine's prompt is not the user's words"
            return replace(exchange, skipped=(why, *exchange.skipped))
        if scope.place.kind == "routine":
            scope = _chat_of_the_day(scope)
    return cleaned(scope, turn)


def cleaned(scope: Scope, turn: Turn) -> Exchange:
    texts, skipped = {}, []
    removals: Removals = Counter()
    for name in ("user_message", "reply"):
        result = admit(name, getattr(turn, name), scope.settings)
        texts[name] = result.text if result.text.strip() else None
        removals += result.removals
        if getattr(turn, name) and not texts[name]:
            skipped.append(f"{name}, as nothing is left once private and recalled text is removed")
    message_id = turn.message_id and kept_id(turn.message_id, scope.settings)
    return Exchange(scope, replace(turn, message_id=message_id, **texts), tuple(skipped), removals)


def save(exchange: Exchange) -> Receipt:
    """When this returns, the turn is on disk. It makes no request to Honcho."""
    scope, turn = exchange.scope, exchange.turn
    receipt = Receipt(scope, skipped=list(exchange.skipped), removals=exchange.removals)
    if turn.user_message or turn.reply:
        with scope.journal.write(scope.owner) as db:
            receipt.scope = refreshed(scope)
            _record(db, receipt, turn)
    return receipt


def new_message(
    scope: Scope, role: Role, peer: str, text: str, at: float, source_id: str | None = None
) -> Entry:
    author = "" if role == "user" else peer
    identifying = (scope.place.name, source_id, author, text) if source_id else ()
    return Entry(
        scope.identity.account.id,
        "message",
        public_id("message", *identifying),
        role,
        peer,
        text,
        digest_of("message", text),
        at,
        session=scope.session,
        thread=scope.place.thread,
        agent=scope.agent,
        source_id=source_id,
    )


def store(db: Db, scope: Scope, new: list[Entry]) -> None:
    """Adds messages of the scope's session to the journal and, if they are for Honcho, to the outbox."""
    sessions.ensure(db, scope.place.session_row(scope.identity.account.id, scope.session))
    entries.add(db, new)
    if scope.identity.account.is_for_honcho:
        queueing.enqueue(db, new, scope.settings)


def describe(receipt: Receipt) -> str:
    """What was stored, skipped, redacted and removed."""
    # This and `facts` bring in all of search, which a recording hook has no time to load.

    def listed(found: list[Entry]) -> str:
        return ", ".join(f"[{entry.public_id}] {_part(entry)}" for entry in found)

    scope = receipt.scope
    rows = {
        "stored": listed(receipt.stored),
        "skipped as already recorded": listed(receipt.repeated),
        "skipped": "; ".join(receipt.skipped),
        **lines.removal_rows(receipt.removals),
        "Honcho": "queued" if receipt.queued else None,
    }
    said = [f"{name}: {value}" for name, value in rows.items() if value]
    return "\n".join(
        [
            *lines.header(scope),
            *said,
            *lines.as_notes(
                [lines.off_notice(scope, "model")]
                if scope.is_off
                else lines.cautions(scope, lines.reader_of(scope.caller))
            ),
        ]
    )


def _part(entry: Entry) -> str:
    if entry.forgotten_at:
        return "which was forgotten and stays so"
    if entry.kind == "fact":
        return "fact"
    if entry.role == "agent":
        return "reply"
    return f"user_message by {entry.peer}" if entry.role == "guest" else "user_message"


def _chat_of_the_day(routine: Scope) -> Scope:
    chat = name_place(SessionHints(), routine.agent, None, routine.settings, has_files=False)
    where = SessionHints(session=chat.name, agent=routine.agent, project=routine.place.project, direct=True)
    return locate(routine.caller, where, in_loop=True)


def _record(db: Db, receipt: Receipt, turn: Turn) -> None:
    scope, now = receipt.scope, current_time(db)
    source_id = turn.message_id
    said = reply = None
    if turn.user_message:
        role, peer = agents.speaker_of(scope.identity, turn.speaker, in_group=scope.place.group is not None)
        said = new_message(scope, role, peer, turn.user_message, now, source_id)
    if turn.reply:
        reply = new_message(scope, "agent", scope.agent, turn.reply, now, source_id)
    exchange = [message for message in (said, reply) if message]

    if latest := repeats.retried(db, scope, exchange):
        receipt.repeated = latest
    else:
        question = said and _store_once(db, receipt, said)
        if reply:
            question = question or repeats.open_question(db, scope, now)
            reply.reply_to = question.id if question else None
            _store_once(db, receipt, reply)
        if receipt.stored or not source_id:
            repeats.note_latest(db, scope, receipt.repeated + receipt.stored)
        if said in receipt.stored and said.role == "user" and scope.settings.auto_conclusions:
            receipt.stored += _stated_preferences(db, scope, said)

    if scope.identity.account.is_for_honcho:
        receipt.queued = bool(
            receipt.stored or outbox.of_entries(db, [entry.id for entry in receipt.repeated])
        )


def _store_once(db: Db, receipt: Receipt, message: Entry) -> Entry:
    if earlier := repeats.earlier_copy(db, receipt.scope, message):
        receipt.repeated.append(earlier)
        return earlier
    store(db, receipt.scope, [message])
    receipt.stored.append(message)
    return message


def _stated_preferences(db: Db, scope: Scope, said: Entry) -> list[Entry]:
    from honcho_mcp.memory import facts

    sentences = (sentence.strip() for sentence in _SENTENCE_END.split(said.content[: limits.FACT_CHARACTERS]))
    stated = [
        sentence for sentence in sentences if not sentence.endswith("?") and _PREFERENCE.search(sentence)
    ]
    saved = [facts.save(db, scope, "user", said.peer, sentence, from_message=said) for sentence in stated[:3]]
    return [fact for fact, is_new in saved if is_new]
