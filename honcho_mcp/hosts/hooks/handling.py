"""Decides what an event needs. Most tool events need no journal, and are answered without loading it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.forget_calls import is_forgetting
from honcho_mcp.hosts.hooks import tool_use
from honcho_mcp.hosts.hooks.events import Answer, Event

if TYPE_CHECKING:
    from honcho_mcp.hosts.hooks.conversation import HookConversation

Respond = Callable[[Answer], None]


def handle(event: Event, respond: Respond) -> None:
    """An answer given to `respond` stands, even if what follows it fails or runs out of time."""
    if event.kind == "before_tool":
        from honcho_mcp.hosts.hooks import guard

        respond(Answer(refusal=guard.refusal(event)))
    if event.kind in ("before_tool", "after_tool") and is_forgetting(event.tool, event.arguments):
        # Also when a subagent does it: the turn's words name what the person wants gone.
        _conversation(event).bar_turn()
    elif event.is_subagent or event.kind == "before_tool":
        return
    elif not event.conversation.strip():
        raise UserError("The event names no conversation, and was ignored.")
    elif event.kind == "after_tool":
        _after_tool(event, respond)
    elif event.kind == "compacting":
        from honcho_mcp.config.files import private_dir

        private_dir(data_dir())
        _compaction_mark(event).touch(mode=0o600)
    else:
        _converse(event, respond)


def _after_tool(event: Event, respond: Respond) -> None:
    if (line := tool_use.describe(event)) and _saves_tool_use(event):
        _conversation(event).add_activity(line)
    if event.takes_context and (mark := _compaction_mark(event)).exists():
        mark.unlink(missing_ok=True)
        _converse(event._replace(kind="start", is_mid_turn=True), respond)


def _converse(event: Event, respond: Respond) -> None:
    conversation = _conversation(event)
    if event.kind in ("reply", "stop"):
        conversation.add_reply()
    elif event.kind == "abort":
        conversation.drop_turn()
    elif event.kind == "prompt":
        conversation.add_prompt()
        if event.takes_context and event.text and conversation.settings.recall_mode != "tools":
            from honcho_mcp.hosts.hooks import online

            online.recall_for_prompt(conversation, respond)
    else:
        from honcho_mcp.hosts.hooks import online

        if event.kind == "start":
            online.start(conversation, respond)
            return
        if event.kind == "end":
            _compaction_mark(event).unlink(missing_ok=True)
            conversation.drop_turn()
        online.send_backlog(conversation.caller.runtime)


def _conversation(event: Event) -> "HookConversation":
    from honcho_mcp.hosts.hooks.conversation import HookConversation

    return HookConversation(event)


def _saves_tool_use(event: Event) -> bool:
    from honcho_mcp.config.loading import load_settings, strictest

    folders: list[Path | None] = [Path(folder) for folder in event.folders]
    return strictest(*map(load_settings, folders or [None])).save_tool_use


def _compaction_mark(event: Event) -> Path:
    """Cursor takes no context at compaction, only after a tool. A file is cheap to look for that often."""
    return data_dir() / f"compacted-{event.conversation.encode(errors='replace')[:64].hex()}"
