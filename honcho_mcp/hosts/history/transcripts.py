"""Transcripts, in which the file is one conversation: those of Claude Code, Pi and Codex."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import PurePath
from typing import Literal

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import Record, Records, each
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.hosts.history.values import Json, inner, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said
from honcho_mcp.model import Role

_NO_HEADER = "its first record is lost, so its project's memory policy cannot be checked"

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
# What Claude Code itself writes in the person's name, beyond the blocks that cleaning removes.
_NOTICES = re.compile(r"\[Request interrupted by user|<bash-(?:input|stdout|stderr)>|<teammate-message")

# Pi's `/skill:name` puts the skill's whole text before the person's words.
_SKILL = re.compile(r'\A<skill name="[^"\n]*" location="[^"\n]*">\n.*?\n</skill>\s*', re.DOTALL)

Layer = Literal["event", "item", "model"]

_CODEX_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user_message", "UserMessage", "user"), "user"),
    **dict.fromkeys(("agent_message", "AgentMessage", "assistant"), "agent"),
}
_CODEX_BLOCKS = ("text", "Text", "input_text", "output_text")
# An editor puts its open files and selection before this heading.
_REQUEST = "## My request for Codex:"
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<([a-z_]+)[ >].*</\1>\s*\Z|</?image\b[^>]*>\Z)", re.DOTALL
)


@dataclass
class _Transcript(MessageTree):
    host: str = ""
    id: str | None = None
    git_branch: str | None = None
    folders: dict[str, None] = field(default_factory=dict)

    def read(self, file: str, records: Records) -> Iterator[Item]:
        yield from each(file, records, self.take)
        if not (messages := self.kept()):
            return
        if name := self.id or self.other_name(file, messages):
            yield Conversation(self.host, name, file, messages, list(self.folders), self.git_branch)
        else:
            yield Damage(file, "", _NO_HEADER)

    def take(self, record: Record) -> None:
        raise NotImplementedError

    def kept(self) -> list[Said]:
        return self.messages(self.branch())

    def other_name(self, file: str, messages: list[Said]) -> str | None:
        """For a conversation whose id is lost, if its project is still known."""
        return None


def transcript_of(fields: Json) -> _Transcript | None:
    """A new reader for the host that writes such a record."""
    kind = fields.get("type")
    if "payload" in fields and kind in ("session_meta", "response_item", "event_msg", "turn_context"):
        return _CodexRollout(host="codex")
    if "type" in fields and ("parentId" in fields or (kind == "session" and "id" in fields)):
        return _PiTranscript(host="pi")
    is_turn = kind in ("user", "assistant") and "message" in fields
    if is_turn or kind in _BOOKKEEPING or "sessionId" in fields or "parentUuid" in fields:
        return _ClaudeCodeTranscript(host="claude-code")
    return None


@dataclass
class _ClaudeCodeTranscript(_Transcript):
    # A reply is written a block at a time, and parallel tool calls put some blocks beside the branch.
    reply_of: dict[str, str] = field(default_factory=dict)
    leaf: str | None = None

    def take(self, record: Record) -> None:
        fields, kind = record.fields, record.fields.get("type")
        attachment = inner(fields, "attachment")
        is_queued = attachment.get("type") == "queued_command"
        is_turn = kind in ("user", "assistant") or is_queued
        node = label(fields, "uuid") or (f"#{len(self.parents)}" if is_turn else None)
        is_subagents = fields.get("isSidechain")
        unkept = kind == "assistant" and turns.unkept_by_blocks(inner(fields, "message").get("content"))
        if unkept and (caller := self.leaf if is_subagents else node):
            self.forgetting_calls[caller] = max(unkept, self.forgetting_calls.get(caller, unkept))
        if node is None or node in self.parents or is_subagents:
            return
        if folder := label(fields, "cwd"):
            self.folders[folder] = None
        self.git_branch = self.git_branch or label(fields, "gitBranch")
        # A fork starts with copies of its parent's records, so the last id is this conversation's own.
        self.id = label(fields, "sessionId") or self.id
        if "parentUuid" not in fields or fields.get("subtype") == "compact_boundary":
            logical = label(fields, "logicalParentUuid")
            self.parents[node] = logical if logical in self.parents else self.last
        else:
            self.parents[node] = label(fields, "parentUuid")
        if not is_turn:
            return
        self.leaf = node

        message = inner(fields, "message")
        if kind == "assistant" and (reply := label(message, "id")):
            self.reply_of[node] = reply
        if is_queued:
            text = _typed(attachment, attachment.get("prompt"))
        elif kind == "user":
            text = _typed(fields, message.get("content"))
        elif _is_speech(fields) and message.get("model") != "<synthetic>":
            text = values.joined(values.texts(message.get("content")))
        else:
            return
        if text:
            at, key = values.time_of(fields, "timestamp"), values.if_unique(node)
            role: Role = "agent" if kind == "assistant" else "user"
            self.said[node] = Said(role, text, at, node, record.position, key, is_queued)

    def kept(self) -> list[Said]:
        branch = set(self.branch(self.leaf))
        replies = {reply for node, reply in self.reply_of.items() if node in branch}
        return self.messages(at for at in self.said if at in branch or self.reply_of.get(at) in replies)

    def other_name(self, file: str, messages: list[Said]) -> str:
        return PurePath(file).stem


def _is_speech(fields: Json) -> bool:
    return not any(map(fields.get, _NOT_SPEECH))


def _typed(fields: Json, content: object) -> str:
    """What the person typed, rather than another agent, a finished task or a tool."""
    origin = fields.get("origin")
    is_human = not isinstance(origin, dict) or origin.get("kind") in (None, "human")
    if not (is_human and _is_speech(fields) and fields.get("commandMode") in (None, "prompt")):
        return ""
    return values.joined(text for text in values.texts(content) if not _NOTICES.match(text.lstrip()))


class _PiTranscript(_Transcript):
    """A header, then a tree of entries."""

    def take(self, record: Record) -> None:
        fields = record.fields
        if fields.get("type") == "session":
            self.id, folder = label(fields, "id"), label(fields, "cwd")
            self.folders = {folder: None} if folder else {}
            return
        node = label(fields, "id") or f"#{len(self.parents)}"
        self.parents[node] = label(fields, "parentId") if "parentId" in fields else self.last
        message = inner(fields, "message") if fields.get("type") == "message" else {}
        if message.get("role") not in ("user", "assistant"):
            return
        if unkept := turns.unkept_by_blocks(message.get("content")):
            self.forgetting_calls[node] = unkept
        is_user, text = message["role"] == "user", values.joined(values.texts(message.get("content")))
        if text := _SKILL.sub("", text) if is_user else text:
            at = values.time_of(fields, "timestamp", message)
            # A fork keeps both the id, which is short, and the time.
            key = f"{node} {at.isoformat()}" if len(node) >= 8 else None
            self.said[node] = Said("user" if is_user else "agent", text, at, node, record.position, key)


@dataclass
class _CodexRollout(_Transcript):
    """A list of steps, which the file tells in up to three ways."""

    is_subagent: bool = False
    # A count stands for that many turns taken back.
    steps: list[tuple[Layer, Said] | int] = field(default_factory=list)
    turn: str | None = None
    steps_before_turn: int = 0
    said_at: Counter[tuple[datetime, Layer, Role]] = field(default_factory=Counter)
    # For each call that forgets something, how many steps came before it.
    forgot_after: dict[int, Unkept] = field(default_factory=dict)

    def take(self, record: Record) -> None:
        kind, payload = record.fields.get("type"), inner(record.fields, "payload")
        event = payload.get("type")
        if kind in ("session_meta", "turn_context") and (folder := label(payload, "cwd")):
            self.folders[folder] = None
        if (turn := label(payload, "turn_id")) and turn != self.turn:
            self.turn, self.steps_before_turn = turn, len(self.steps)
        if unkept := _unkept_by(payload):
            self.forgot_after[len(self.steps)] = max(unkept, self.forgot_after.get(len(self.steps), unkept))
        # A fork repeats its parent's header after its own.
        if kind == "session_meta" and self.id is None:
            source = payload.get("source")
            self.is_subagent = isinstance(source, dict) and "subagent" in source
            self.id, self.git_branch = label(payload, "id"), label(inner(payload, "git"), "branch")
        elif kind == "response_item" and event in ("message", None):
            self._add(record, "model", label(payload, "role"), payload.get("content"))
        elif kind == "event_msg" and event == "item_completed":
            item = inner(payload, "item")
            self._add(record, "item", label(item, "type"), item.get("content"))
        elif kind == "event_msg" and event == "thread_rolled_back":
            self.steps.append(optional(payload, "num_turns", int) or 0)
        elif kind == "event_msg":
            self._add(record, "event", label(payload, "type"), payload.get("message"))

    def _add(self, record: Record, layer: Layer, speaker: str | None, content: object) -> None:
        if (role := _CODEX_ROLES.get(speaker or "")) is None:
            return
        pieces = values.texts(content, _CODEX_BLOCKS)
        if role == "user":
            typed = (piece for piece in pieces if not (layer == "model" and _INJECTED.match(piece)))
            pieces = [piece.partition(_REQUEST)[2].strip() if _REQUEST in piece else piece for piece in typed]
        # A prompt that is only an image still counts as a turn when turns are taken back.
        if (text := values.joined(pieces)) or layer != "model":
            turn = self.turn and values.if_unique(self.turn)
            key = turn and f"{turn}:{len(self.steps) - self.steps_before_turn}"
            at = values.time_of(record.fields, "timestamp")
            self.said_at[at, layer, role] += 1
            source_id = key or f"{at.isoformat()} {self.said_at[at, layer, role]}"
            self.steps.append((layer, Said(role, text, at, source_id, record.position, key)))

    def kept(self) -> list[Said]:
        # Events hold what was on the screen. What the model saw has injected text too, so it comes last.
        on_screen = {step[1].role for step in self.steps if isinstance(step, tuple) and step[0] != "model"}
        kept: list[tuple[Layer, Said]] = []
        prompts: dict[Said, Unkept] = {}
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, int):
                while step > 0 and kept:
                    step -= kept.pop()[1].role == "user"
            elif not (kept and _is_echo(step, kept[-1])) and (
                step[0] != "model" or step[1].role not in on_screen
            ):
                kept.append(step)
            if unkept := self.forgot_after.get(number):
                for prompt in islice((said for _, said in reversed(kept) if said.role == "user"), 1):
                    prompts[prompt] = max(unkept, prompts.get(prompt, unkept))
        messages = turns.without_turns((said for _, said in kept), prompts)
        return [] if self.is_subagent else [said for said in messages if said.text]

    def other_name(self, file: str, messages: list[Said]) -> str | None:
        return turns.name_by_time(messages) if self.folders else None


def _is_echo(step: tuple[Layer, Said], previous: tuple[Layer, Said]) -> bool:
    return step[0] != previous[0] and (step[1].role, step[1].text) == (previous[1].role, previous[1].text)


def _unkept_by(payload: Json) -> Unkept:
    """A call is told as the model made it, as an event's `invocation`, or as an `item`."""
    return max(
        turns.unkept_by_call(call.get("name") or call.get("tool"), call.get("arguments") or call)
        for call in (payload, payload.get("invocation"), payload.get("item"), payload.get("action"))
        if isinstance(call, dict)
    )
