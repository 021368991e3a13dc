"""The events that may talk to Honcho: a conversation's start and end, and recall for a prompt."""

from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from pathlib import Path

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.hooks import hurry
from honcho_mcp.hosts.hooks.conversation import HookConversation
from honcho_mcp.hosts.hooks.events import Answer, Event, Respond, time_limit
from honcho_mcp.memory import forking, pulling
from honcho_mcp.memory.connect import locate_query
from honcho_mcp.memory.context import recall
from honcho_mcp.memory.context.honcho_part import RemoteContext
from honcho_mcp.memory.importing.records import Conversation as Transcript
from honcho_mcp.results import context, lines
from honcho_mcp.results.instructions import HOOKS_RECORD, PROMPT_MAY_LACK_CONTEXT
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.search import indexing
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.sender import flush, sending
from honcho_mcp.text.clean import clean

# Claude Code passes on 10,000 characters.
_MOST_TOKENS = 2_400
_Running = AbstractAsyncContextManager[Runtime]


def start(conversation: HookConversation, respond: Respond) -> None:
    event, runtime = conversation.event, conversation.caller.runtime
    if event.is_mid_turn:
        _recall(conversation, runtime.running(), conversation.open_prompt(), respond)
        return
    # Cursor does not wait for this event, so a conversation's first prompt may be here already.
    if event.host != "cursor":
        conversation.drop_turn()
    if event.fork_transcript and conversation.settings.enabled:
        _fork(conversation)
    # The sender runs too, for what a host that was killed has left.
    _recall(conversation, sending(runtime), "", respond)


def recall_for_prompt(conversation: HookConversation, respond: Respond) -> None:
    if query := clean(conversation.event.text, conversation.settings.redact_patterns).text:
        _recall(conversation, conversation.caller.runtime.running(), query, respond)


def send_backlog(caller: Caller) -> None:
    """It pulls a little meanwhile, in case no server runs."""

    async def send() -> bool:
        async with sending(caller.runtime, exit_wait=time_limit() * 0.4):
            with suppress(UserError):
                await pulling.pull_unless_fresh(caller, time_limit() * 0.2)
        return await flush(caller.runtime, 0)

    if not anyio.run(send):
        raise UserError("Some turns have yet to reach Honcho. They are kept: see `honcho-mcp status`.")


def scrub(scope: Scope) -> None:
    async def work() -> None:
        async with scope.caller.runtime.running():
            await scope.write(lambda db: scrubbing.want(db, scope.identity.home))
            await scrubbing.finish(scope.caller, scope.identity.home)

    anyio.run(work)


def embed_backlog(conversation: HookConversation) -> None:
    indexing.catch_up(conversation.caller.journal, conversation.settings, seconds=time_limit() / 8)


def _recall(conversation: HookConversation, running: _Running, query: str, respond: Respond) -> None:
    async def work() -> None:
        async with running as runtime:
            recalled = await _give_context(conversation, query, respond)
            if recalled.failure or recalled.scope.failure:
                runtime.timings = replace(runtime.timings, exit_wait=0)

    if conversation.settings.enabled:
        anyio.run(work)


async def _give_context(conversation: HookConversation, query: str, respond: Respond) -> recall.Recalled:
    event, where = conversation.event, conversation.where()
    scope, asked = await in_thread(locate_query, conversation.caller, where, query, is_turn=True)
    scope, notes = replace(scope, has_handle=True), []
    if event.kind == "start":
        scope = await recall.afresh(scope)
        may_lack = event.host == "cursor" and scope.settings.recall_mode != "tools"
        notes = [HOOKS_RECORD, *[PROMPT_MAY_LACK_CONTEXT] * may_lack]
    tokens = min(conversation.settings.context_tokens, _MOST_TOKENS)
    request = recall.ContextRequest(asked, tokens=tokens, may_be_dropped=event.may_drop_context)
    recalled = await hurry.recalled(conversation, scope, where, request)
    # Cursor runs a conversation's start beside its first prompt, and the start gives these.
    is_beside_start = event.may_drop_context and not (scope.chat and scope.chat.contexts)
    if is_beside_start:
        recalled = replace(recalled, pins=[], core=[], updates=[], remote=RemoteContext())
    worded = context.worded(recalled, lines.as_notes(notes))
    respond(Answer(context=worded.text))
    if _reaches_model(event):
        await recall.save(recalled, worded._replace(sets={}) if is_beside_start else worded)
    return recalled


def _reaches_model(event: Event) -> bool:
    """Pi's plugin passes on a context at a turn's first prompt and after a compaction, but not at a start."""
    return event.host not in ("pi", "oh-my-pi") or event.is_mid_turn == (event.kind == "start")


def _fork(conversation: HookConversation) -> None:
    from honcho_mcp.hosts.history.reading import read_file

    items = read_file(Path(conversation.event.fork_transcript)) if conversation.records else ()
    history = [said for item in items if isinstance(item, Transcript) for said in item.messages]
    forking.fork(conversation.caller, conversation.where(), history)
