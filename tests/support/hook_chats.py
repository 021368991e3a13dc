"""Conversations whose hook events are handled in this process."""

from honcho_mcp.hosts.hooks import claude_code, codex, cursor
from honcho_mcp.hosts.hooks.events import Answer
from honcho_mcp.hosts.hooks.process import handle


class Chat:
    """A conversation in Claude Code, or in a host whose plugin speaks its format."""

    format = claude_code

    def __init__(self, project, host="claude-code", conversation="c1"):
        self.project, self.host, self.conversation = project, host, conversation

    def common(self, turn):
        return {"session_id": self.conversation, "cwd": str(self.project), "prompt_id": turn}

    def send(self, name, turn=None, **fields):
        fields = {"hook_event_name": name, **self.common(turn), **fields}
        answers = [Answer()]
        if event := self.format.read(self.host, fields):
            handle(event, answers.append)
        return self.format.write(fields, answers[-1])

    def context(self, name, turn=None, **fields):
        return self.send(name, turn, **fields).get("hookSpecificOutput", {}).get("additionalContext")

    def ask(self, turn, prompt, **fields):
        return self.context("UserPromptSubmit", turn, prompt=prompt, **fields)

    def answer(self, turn, reply, **fields):
        assert self.send("Stop", turn, last_assistant_message=reply, **fields) == {}

    def exchange(self, turn, prompt, reply):
        context = self.ask(turn, prompt)
        self.answer(turn, reply)
        return context


class CursorChat(Chat):
    format = cursor

    def common(self, turn):
        roots = [str(self.project)]
        return {"conversation_id": self.conversation, "workspace_roots": roots, "generation_id": turn}


class CodexChat(Chat):
    format = codex

    def common(self, turn):
        return {"session_id": self.conversation, "cwd": str(self.project), "turn_id": turn}
