"""One hook process: whatever goes wrong, its host gets a valid answer in time."""

import gc
import json
import os
import sys
import threading
from contextlib import suppress
from types import ModuleType
from typing import NoReturn

from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.hooks import claude_code, cursor
from honcho_mcp.hosts.hooks.events import Answer, Json, time_limit
from honcho_mcp.hosts.hooks.handling import handle

# Each host's format, as a module with `read` and `write`.
FORMATS: dict[str, ModuleType] = {
    "claude-code": claude_code,
    "cursor": cursor,
    "kilo": claude_code,
    "opencode": claude_code,
    "pi": claude_code,
    "oh-my-pi": claude_code,
}
_EVENT_BYTES = 32 * 1024 * 1024


def run(host: str) -> NoReturn:
    # Collecting while importing, and tearing down at exit, would take a fifth of this short life.
    gc.disable()
    # A host may pass on a project's PYTHONDONTWRITEBYTECODE, and compiling takes seconds at each event.
    sys.dont_write_bytecode = False
    if host not in FORMATS:
        _leave({}, f"There are no hooks for {host!r}. HOST is one of {', '.join(FORMATS)}.")
    hook_run = _HookRun(host)
    # A read of stdin or a wait for the journal's lock cannot be cancelled, so a timer ends the process.
    late = f"Gave up after {time_limit():g} seconds. Run `honcho-mcp doctor` if it happens again."
    threading.Timer(time_limit(), hook_run.leave, [late]).start()
    problem = ""
    try:
        hook_run.handle()
    except UserError as error:
        from honcho_mcp.results.refusals import explain

        problem = explain(error, "terminal")
    except Exception as error:
        from honcho_mcp.config.logs import log_crash

        log_crash("hook crashed", error)
    finally:
        hook_run.leave(problem)


class _HookRun:
    def __init__(self, host: str) -> None:
        self._host = host
        self._format = FORMATS[host]
        self._fields: Json = {}
        self._answers = [Answer()]
        self._leaving = threading.Lock()

    def handle(self) -> None:
        self._fields = _read_event()
        if event := self._format.read(self._host, self._fields):
            handle(event, self._answers.append)

    def leave(self, problem: str) -> NoReturn:
        with self._leaving:
            _leave(self._format.write(self._fields, self._answers[-1]), problem)


def _read_event() -> Json:
    data = sys.stdin.buffer.read(_EVENT_BYTES + 1)
    if len(data) > _EVENT_BYTES:
        # Left unread, the rest would break the host's pipe.
        while sys.stdin.buffer.read(_EVENT_BYTES):
            pass
        raise UserError(f"The event is over the limit of {_EVENT_BYTES >> 20} MB, and was ignored.")
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(data.decode("utf-8-sig", "replace")), dict):
            return fields
    raise UserError("Expected one event on stdin, as a JSON object in UTF-8.")


def _leave(output: Json, problem: str) -> NoReturn:
    with suppress(OSError):
        print(json.dumps(output), flush=True)
        if problem:
            print("honcho-mcp hook:", *problem.split(), file=sys.stderr, flush=True)
    os._exit(0)
