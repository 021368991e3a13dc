"""A turn in one call, before the answer: saves the last reply, the message and its facts, then recalls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from honcho_mcp.journal import chats
from honcho_mcp.journal.chats import Chat
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory import recording, repeats, turn_facts
from honcho_mcp.memory.connect import locate, refreshed, with_chat
from honcho_mcp.memory.context import matching, recall
from honcho_mcp.memory.context.recall import Recalled
from honcho_mcp.memory.recording import Exchange, Receipt, Turn
from honcho_mcp.memory.turn_facts import Noted, Stated
from honcho_mcp.scope import handles
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit_query


@dataclass(frozen=True)
class TurnRequest:
    message: str | None = None
    last_reply: str | None = None
    facts: Sequence[str] = ()
    core_facts: Sequence[str] = ()
    query: str | None = None
    off_record: bool = False
    speaker: str | None = None
    message_id: str | None = None
    tokens: int | None = None


@dataclass(frozen=True)
class TurnTaken:
    # The message's, with what cleaning took out of the whole call.
    receipt: Receipt
    noted: Noted
    recalled: Recalled
    # The chat has just gone off the record, after turns that stay saved.
    has_earlier_turns: bool


@dataclass(frozen=True)
class _Prepared:
    """Placed and cleaned. The two scopes differ only where the owner speaks up in a routine."""

    message: Exchange
    last_reply: Exchange
    stated: Stated
    # To recall by, also where they are not kept.
    asked: recall.ContextRequest
    # The call is from a chat under way, whether or not it says which.
    continues: bool
    # Neither a handle nor a conversation id gave its chat's mark.
    is_unmarked: bool


async def take(caller: Caller, where: SessionHints, request: TurnRequest) -> TurnTaken:
    recall.check_tokens(request.tokens)
    prepared = await in_thread(_prepare, caller, where, request)
    message = prepared.message
    if message.scope.settings.enabled:
        last_reply = prepared.last_reply.turn.reply or prepared.asked.last_reply
        matching.embed_ahead(message.scope, prepared.asked.message, last_reply)
        receipt, noted = await caller.runtime.commit(caller.owner.name, partial(_save, prepared))
    else:
        receipt, noted = recording.save(message), Noted()
    scope = receipt.scope
    try:
        recalled = await recall.in_scope(scope, where, prepared.asked)
    finally:
        # Only now, or delivery would compete with the recall.
        if receipt.queued:
            caller.runtime.wake()
    has_earlier_turns = request.off_record and bool(scope.chat and scope.chat.said)
    return TurnTaken(receipt, await turn_facts.with_outdated(scope, noted), recalled, has_earlier_turns)


def _prepare(caller: Caller, where: SessionHints, request: TurnRequest) -> _Prepared:
    scope = locate(caller, where, is_turn=True)
    continues, is_unmarked = bool(where.session or request.last_reply), scope.chat is None
    if continues and not (scope.is_off or scope.is_off_record or request.off_record):
        scope.require_on_record()
    chat = scope.chat or Chat(scope.place.thread, handles.mark_of(), scope.agent)
    chat = replace(chat, off_record=chat.off_record or request.off_record)
    scope = replace(scope, chat=chat, has_handle=scope.settings.enabled, may_be_off_record=False)

    turn = Turn(request.message, speaker=request.speaker, message_id=request.message_id)
    message = recording.placed(scope, where, turn)
    last_reply = recording.placed(scope, where, Turn(reply=request.last_reply))
    if not scope.settings.enabled:
        return _Prepared(message, last_reply, Stated(), recall.ContextRequest(), continues, is_unmarked)
    # Facts may repeat what a message that is wholly private said.
    is_kept = not (scope.is_off or chat.off_record or recording.Skip.EMPTY_MESSAGE in message.skipped)
    stated = turn_facts.cleaned(scope, request.facts, request.core_facts) if is_kept else Stated()
    words = admit_query(message.turn.user_message or request.message, scope.settings)
    unsaved_reply = admit_query(request.last_reply, scope.settings) if scope.is_off or chat.off_record else ""
    asked = recall.ContextRequest(
        words, admit_query(request.query, scope.settings), request.tokens, unsaved_reply
    )
    return _Prepared(message, last_reply, stated, asked, continues, is_unmarked)


def _save(prepared: _Prepared) -> tuple[Receipt, Noted]:
    message, last_reply = prepared.message, prepared.last_reply
    with message.scope.journal.write(message.scope.owner) as db:
        scope = _in_chat(db, refreshed(db, last_reply.scope), prepared)
        assert scope.chat
        if scope.is_off_record:
            return recording.add(db, replace(message, scope=with_chat(db, scope, off_record=True))), Noted()

        is_retry = _is_retry(db, scope, prepared)
        is_new_reply = last_reply.turn.reply and not is_retry and repeats.awaits_reply(db, scope)
        replied = recording.add(db, replace(last_reply, scope=scope)) if is_new_reply else None

        if message.scope is not last_reply.scope:
            scope = replace(refreshed(db, message.scope), has_handle=True)
        if is_retry and not message.turn.message_id:
            # Its message is the chat's latest, also if that has been answered since, or the call has none.
            known = repeats.latest_said(db, scope, scope.chat)
            repeated = [known] if known and (message.turn.user_message or not scope.place.group) else []
            receipt = Receipt(scope, [], repeated, message.skipped, message.removals)
        else:
            receipt = recording.add(db, replace(message, scope=scope))
        said = receipt.said
        if is_retry and scope.chat and scope.chat.id:
            scope = with_chat(db, scope)
        else:
            brought = ids.short_hash(last_reply.turn.reply) if last_reply.turn.reply else ""
            scope = with_chat(
                db, scope, said=said and said.public_id, said_with=brought, said_at=current_time(db)
            )
        noted = turn_facts.save(db, scope, prepared.stated, said)

    removals = receipt.removals + prepared.stated.removals + (replied.removals if replied else Counter())
    queued = scope.identity.account.is_for_honcho and bool(receipt.queued or replied or noted.saved)
    return replace(receipt, scope=scope, removals=removals, queued=queued), noted


def _is_retry(db: Db, scope: Scope, prepared: _Prepared) -> bool:
    message = next(iter(recording.messages(scope, prepared.message.turn, current_time(db))), None)
    return repeats.is_retried_turn(db, scope, message, prepared.last_reply.turn.reply)


def _in_chat(db: Db, scope: Scope, prepared: _Prepared) -> Scope:
    """A call without a handle starts a chat, unless it is sure to belong to the agent's latest one here."""
    assert scope.chat
    goes_off_record = prepared.last_reply.scope.is_off_record
    scope = replace(scope, chat=replace(scope.chat, off_record=scope.is_off_record or goes_off_record))
    if not prepared.is_unmarked:
        return scope
    for chat in chats.latest(
        db, scope.identity.home.id, scope.place.thread, scope.agent, handles.ACTIVE_SECONDS
    ):
        if goes_off_record:
            # The model may go on with the handle that it has left out this once.
            return replace(scope, chat=replace(chat, off_record=True)) if prepared.continues else scope
        # The first result was lost, and the handle with it.
        earlier = replace(scope, chat=chat)
        is_alike = bool(chat.said) == bool(prepared.message.turn.user_message)
        if is_alike and chat.contexts <= 1 and not chat.off_record and _is_retry(db, earlier, prepared):
            return earlier
    return scope
