"""A Claude Code transcript: one conversation, as a tree of records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from honcho_mcp.hosts.history import forgetting, values
from honcho_mcp.hosts.history.records import Record, Records, each
from honcho_mcp.hosts.history.tree import MessageTree
from honcho_mcp.hosts.history.values import Json, inner, label
from honcho_mcp.memory.importing.records import Conversation, Item, Said

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
# What Claude Code itself writes in the person's name, beyond the blocks that cleaning removes.
_NOTICES = (
    "[Request interrupted by user",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<teammate-message",
)


def recognises(fields: Json) -> bool:
    kind = fields.get("type")
    is_turn = kind in ("user", "assistant") and "message" in fields
    return is_turn or kind in _BOOKKEEPING or "sessionId" in fields or "parentUuid" in fields


def read(file: str, records: Records) -> Iterator[Item]:
    transcript = _Transcript()
    yield from each(file, records, transcript.take)
    if messages := transcript.kept():
        name = transcript.session or PurePath(file).stem
        yield Conversation(
            "claude-code", name, file, messages, list(transcript.folders), transcript.git_branch
        )


@dataclass
class _Transcript(MessageTree):
    session: str | None = None
    git_branch: str | None = None
    folders: dict[str, None] = field(default_factory=dict)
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
        forgets = kind == "assistant" and forgetting.has_call(inner(fields, "message").get("content"))
        if forgets and (caller := self.leaf if is_subagents else node):
            self.forgetting_calls.append(caller)
        if node is None or node in self.parents or is_subagents:
            return
        if folder := label(fields, "cwd"):
            self.folders[folder] = None
        self.git_branch = self.git_branch or label(fields, "gitBranch")
        # A fork starts with copies of its parent's records, so the last id is this conversation's own.
        self.session = label(fields, "sessionId") or self.session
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
            self.said[node] = Said(
                "agent" if kind == "assistant" else "user", text, at, node, record.position, key, is_queued
            )

    def kept(self) -> list[Said]:
        branch = set(self.branch(self.leaf))
        replies = {reply for node, reply in self.reply_of.items() if node in branch}
        return self.messages(
            node for node in self.said if node in branch or self.reply_of.get(node) in replies
        )


def _is_speech(fields: Json) -> bool:
    return not any(map(fields.get, _NOT_SPEECH))


def _typed(fields: Json, content: object) -> str:
    """What the person typed, rather than another agent, a finished task or a tool."""
    origin = fields.get("origin")
    is_human = not isinstance(origin, dict) or origin.get("kind") in (None, "human")
    if not (is_human and _is_speech(fields) and fields.get("commandMode") in (None, "prompt")):
        return ""
    return values.joined(text for text in values.texts(content) if not text.lstrip().startswith(_NOTICES))
