"""Every event of Claude Code's hooks, from its process's start to its exit. Other hosts' do the same work."""

import json
import uuid

from rig import Stopwatch, holding, require_all
from workbench import exchanges

from honcho_mcp.hosts.hooks.claude_code import KINDS

_FACT = "The staging database is called walrus, and src/upload.py must never retry against it"
_COMMAND = {"tool_name": "Bash", "tool_input": {"command": "cd src && pytest -q tests/ | tail -5"}}
_FILE = {"tool_name": "Read", "tool_input": {"file_path": "src/upload.py"}}


class _Host:
    def __init__(self, home):
        self._home, self._texts, self.sent = home, exchanges(seed=11), set()
        self._project = home.folder / "shop"
        self._project.mkdir()
        home.run("config", "recallFiles", "true")
        home.run("remember", _FACT)
        home.run("index")

    def send(self, watch, conversation, event, case="", **fields):
        fields |= {"hook_event_name": event, "session_id": conversation, "cwd": str(self._project)}
        self.sent.add(event)
        label = f"`{event}`{case and f', {case}'}"
        return watch(label, self._home.run, "hook", "claude-code", stdin=json.dumps(fields))

    def converse(self, watch):
        """The events that recall or record. Returns the conversation."""
        conversation, (said, reply) = uuid.uuid4().hex, next(self._texts)
        holding(self.send(watch, conversation, "SessionStart"), "session:")
        self.send(watch, conversation, "UserPromptSubmit", prompt=said)
        self.send(watch, conversation, "Stop", last_assistant_message=reply)
        question = "What is the staging database called?"
        unstarted = self.send(watch, uuid.uuid4().hex, "UserPromptSubmit", "with no start", prompt=question)
        holding(unstarted, "walrus")
        holding(self.send(watch, uuid.uuid4().hex, "PreToolUse", "with `recallFiles`", **_FILE), "walrus")
        return conversation


def every_event(home, rounds):
    """Medians in milliseconds."""
    host, watch = _Host(home), Stopwatch(home.settle)
    for _ in range(rounds):
        conversation = host.converse(watch)
        for event in ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"):
            host.send(watch, conversation, event, **_COMMAND)
        for event in ("StopFailure", "Send", "SessionEnd"):
            host.send(watch, conversation, event)
    require_all(KINDS, host.sent)
    return watch.medians()


def without_honcho(home, relay, rounds):
    """Medians in milliseconds, by the state of a Honcho that has been copied."""
    host, columns = _Host(home), {}
    for name, trouble in {"Honcho down": relay.down(), "Honcho 5 s away": relay.delayed(5)}.items():
        watch = Stopwatch(lambda: None)
        with trouble:
            for _ in range(rounds):
                host.converse(watch)
        columns[name] = watch.medians()
    return columns
