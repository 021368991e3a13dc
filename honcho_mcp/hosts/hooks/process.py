"""One hook process: whatever goes wrong, its host gets a valid answer in time.

Most tool events need no journal, and are answered without loading it.
"""

import gc
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.forget_calls import Unkept, unkept_by
from honcho_mcp.hosts.hooks import claude_code, codex, cursor, tool_use
from honcho_mcp.hosts.hooks.events import Answer, Event, Json, Respond, text_of, time_limit

if TYPE_CHECKING:
    from honcho_mcp.config.settings import Settings
    from honcho_mcp.hosts.hooks.conversation import HookConversation

# Each host's format, as a module with `read` and `write`.
FORMATS = {"claude-code": claude_code, "codex": codex, "cursor": cursor}
FORMATS |= dict.fromkeys(("kilo", "opencode", "pi", "oh-my-pi"), claude_code)
_EVENT_BYTES = 32 * 1024 * 1024


def run(host: str, *settings: str) -> NoReturn:
    """Each setting is `HONCHO_NAME=value`, since most hosts let a hook have no variables of its own."""
    pairs = (setting.partition("=") for setting in settings)
    os.environ.update({name: value for name, _, value in pairs if name.startswith("HONCHO_")})
    # Collecting while importing, and tearing down at exit, would take a fifth of this short life.
    gc.disable()
    # A host may pass on a project's PYTHONDONTWRITEBYTECODE, and compiling takes seconds at each event.
    sys.dont_write_bytecode = False
    # httpx would load its own command line, with click, rich and pygments. It does without if that fails.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    if host not in FORMATS:
        _leave({}, f"There are no hooks for {host!r}. HOST is one of {', '.join(FORMATS)}.")
    fields: Json = {}
    answers, leaving = [Answer()], threading.Lock()

    def leave(problem: str) -> NoReturn:
        with leaving:
            _leave(FORMATS[host].write(fields, answers[-1]), problem)

    # A read of stdin or a wait for the journal's lock cannot be cancelled, so a timer ends the process.
    late = f"Gave up after {time_limit():g} seconds. Run `honcho-mcp doctor` if it happens again."
    threading.Timer(time_limit(), leave, [late]).start()
    problem = ""
    try:
        fields = _read_event()
        if event := FORMATS[host].read(host, fields):
            handle(event, answers.append)
        elif not any(text_of(fields, "hook_event_name") in each.KINDS for each in FORMATS.values()):
            problem = "The event's `hook_event_name` is not one that is handled, so it was ignored."
    except UserError as error:
        from honcho_mcp.results.refusals import explain

        problem = explain(error, "terminal")
    except Exception as error:
        from honcho_mcp.config.logs import log_crash

        log_crash("hook crashed", error)
    finally:
        leave(problem)


def _read_event() -> Json:
    data = sys.stdin.buffer.read(_EVENT_BYTES + 1)
    if len(data) > _EVENT_BYTES:
        # Left unread, the rest would break the host's pipe.
        while sys.stdin.buffer.read(_EVENT_BYTES):
            pass
        raise UserError(f"The event is over the limit of {_EVENT_BYTES >> 20} MB, and was ignored.")
    with suppress(ValueError, RecursionError):
        # On Windows, each program that passes the event on may add a byte order mark.
        if isinstance(fields := json.loads(data.decode(errors="replace").lstrip("\ufeff")), dict):
            return fields
    raise UserError("Expected one event on stdin, as a JSON object in UTF-8.")


def _leave(output: Json, problem: str) -> NoReturn:
    with suppress(OSError):
        print(json.dumps(output), flush=True)
        if problem:
            print("honcho-mcp hook:", *problem.split(), file=sys.stderr, flush=True)
    os._exit(0)


def handle(event: Event, respond: Respond) -> None:
    """An answer given to `respond` stands, even if what follows it fails or runs out of time."""
    refusal = ""
    if event.kind == "before_tool":
        from honcho_mcp.hosts.hooks import guard

        respond(Answer(refusal=(refusal := guard.refusal(event))))
    if event.kind in ("before_tool", "after_tool") and (unkept := unkept_by(event.tool, event.arguments)):
        # Also when a subagent does it: the turn's words name what the person wants gone.
        _leave_out(_conversation(event), unkept)
    elif event.is_subagent or refusal:
        return
    elif event.kind == "before_tool":
        _recall_files(event, respond)
    elif not event.conversation.strip():
        raise UserError("The event names no conversation, and was ignored.")
    elif event.kind in ("permission", "after_tool"):
        _after_tool(event, respond)
    elif event.kind == "compacting":
        from honcho_mcp.config.files import private_dir

        private_dir(data_dir())
        _compaction_mark(event).touch(mode=0o600)
    else:
        _converse(event, respond)


def _leave_out(conversation: "HookConversation", unkept: Unkept) -> None:
    from honcho_mcp.text import wishes

    if unkept is Unkept.REST_OF_CHAT:
        from honcho_mcp.hosts.hooks import online

        if scope := conversation.go_off_record():
            online.scrub(scope)
    elif unkept is Unkept.ITS_TURN or not wishes.only_corrects(conversation.open_prompt()):
        conversation.bar_turn()


def _after_tool(event: Event, respond: Respond) -> None:
    if (line := tool_use.describe(event)) and _settings(event).save_tool_use:
        _conversation(event).add_activity(line)
    if event.takes_context and (mark := _compaction_mark(event)).exists():
        mark.unlink(missing_ok=True)
        _converse(event._replace(kind="start", is_mid_turn=True), respond)
    else:
        _recall_files(event, respond)


def _recall_files(event: Event, respond: Respond) -> None:
    if not (event.takes_context and event.conversation.strip() and (paths := tool_use.files(event))):
        return
    settings = _settings(event)
    if settings.enabled and settings.recall_files and settings.recall_mode != "tools":
        from honcho_mcp.hosts.hooks import file_recall

        respond(Answer(context=file_recall.context(_conversation(event), paths)))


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
        try:
            online.send_backlog(conversation.caller)
        finally:
            online.embed_backlog(conversation)


def _conversation(event: Event) -> "HookConversation":
    from honcho_mcp.hosts.hooks.conversation import HookConversation

    return HookConversation(event)


def _settings(event: Event) -> "Settings":
    from honcho_mcp.config.loading import load_settings, strictest

    folders: list[Path | None] = [Path(folder) for folder in event.folders]
    return strictest(*map(load_settings, folders or [None]))


def _compaction_mark(event: Event) -> Path:
    """Cursor takes no context at compaction, only after a tool. A file is cheap to look for that often."""
    return data_dir() / f"compacted-{event.conversation.encode(errors='replace')[:64].hex()}"
