"""A transcript of Claude Code: a tree of records.

The tree also forks where nobody undid anything: at parallel tool calls, after a second compaction, and when
a session resumes from an old record. So every branch is kept, except one that the person rewound.
"""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

from honcho_mcp.hosts.history import answers, turns, values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.transcripts import Transcript
from honcho_mcp.hosts.history.values import Json, inner, label
from honcho_mcp.memory.importing.records import Fate, LeftOut, Said
from honcho_mcp.model import Role
from honcho_mcp.text import scaffolding

_FIRST_RECORDS = ("summary", "file-history-snapshot", "queue-operation")
_BOOKKEEPING = (
    *_FIRST_RECORDS,
    *("system", "progress", "file-history-delta", "last-prompt", "ai-title", "custom-title", "tag", "mode"),
    *("permission-mode", "agent-name", "agent-color", "agent-setting", "pr-link", "frame-link", "cost-state"),
    *("worktree-state", "relocated", "continued-in", "fork-context-ref", "bridge-session", "session-owner"),
    *("attribution-snapshot", "content-replacement", "task-summary", "tools-used", "atis-latch", "result"),
    *("api-request", "api-request-blob", "api-request-shape", "api-request-route", "started", "launched"),
    *("api-request-resumed", "call-started"),
)
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_OF_PARTIAL_COMPACTION = ("messagesSummarized", "preservedSegment", "preservedMessages")
_RESUMES = "Continue from where you left off"
# How the output of a command starts that never reached the model, such as `/model`.
_LOCAL_OUTPUT = "<local-command-std"
_EDITORS_SDK = "sdk-ts"


def recognises(fields: Json) -> bool:
    kind = fields.get("type")
    is_turn = kind in ("user", "assistant") and "message" in fields
    return is_turn or kind in _FIRST_RECORDS or "sessionId" in fields or "parentUuid" in fields


@dataclass
class _Rewinds:
    """Finds what the person took back. Nothing marks that: a new prompt just stands in an old one's place."""

    # Each record that carries the conversation on, with the one before it on its branch.
    before: dict[str, str | None] = field(default_factory=dict)
    # For any record, the nearest of those at or above it.
    steps: dict[str | None, str | None] = field(default_factory=dict)
    prompts: set[str] = field(default_factory=set)
    compacted: set[str | None] = field(default_factory=set)
    # The step that the conversation is at. None while the host writes old records again.
    tip: str | None = None
    # Commands that the host answered itself. Such a one may follow an old record.
    commands: set[str] = field(default_factory=set)
    # Each prompt that was taken back, and how many steps there were by then.
    rewound: dict[str, int] = field(default_factory=dict)

    def pass_over(self, node: str, parent: str | None) -> None:
        self.steps[node] = self.steps.get(parent)

    def add_step(self, node: str) -> None:
        self.before[node], self.steps[node], self.tip = self.steps[node], node, node

    def add_prompt(self, node: str) -> None:
        self._go_back_to(self.steps[node])
        self.prompts.add(node)
        self.add_step(node)

    def add_compaction(self, node: str, *, may_rewind: bool) -> None:
        if may_rewind:
            self._go_back_to(self.steps[node])
        self.compacted.add(node)
        self.add_step(node)

    def _go_back_to(self, target: str | None) -> None:
        left, step = [], self.tip
        while step is not None and step != target:
            left.append(step)
            step = self.before[step]
        if step != target or not left or left[-1] not in self.prompts or not self.compacted.isdisjoint(left):
            return
        # A new root after several turns is more likely a chain that broke.
        if target is not None or len(self.prompts.intersection(left)) == 1:
            self.rewound[left[-1]] = len(self.before)

    def undone(self) -> set[str]:
        """A branch that went on afterwards, as in a second terminal, was not given up."""
        latest = {step: number for number, step in enumerate(self.before)}
        steps, goes_on = list(self.before), self.compacted | (self.prompts - self.commands)
        for step, earlier in reversed(self.before.items()):
            if earlier is not None:
                latest[earlier] = max(latest[earlier], latest[step])
                if step in goes_on:
                    goes_on.add(earlier)
        undone = {
            prompt
            for prompt, count in self.rewound.items()
            if latest[prompt] < count and steps[count] in goes_on
        }
        for step, earlier in self.before.items():
            if earlier in undone:
                undone.add(step)
        return undone


@dataclass(kw_only=True)
class ClaudeCodeTranscript(Transcript):
    host: str = "claude-code"
    rewinds: _Rewinds = field(default_factory=_Rewinds)
    # What stands in for each parent that was never written.
    lost: dict[str, str | None] = field(default_factory=dict)
    leaf: str | None = None
    question_calls: set[str] = field(default_factory=set)
    is_automated: bool = False
    # Whether all prompts so far that seemed a program's could be those of a person in an editor.
    may_be_editor: bool = True
    has_own_title: bool = False

    def take(self, record: Record) -> Fate | None:
        fields, kind = record.fields, record.fields.get("type")
        attachment, message = inner(fields, "attachment"), inner(fields, "message")
        is_queued = attachment.get("type") == "queued_command"
        is_turn = kind in ("user", "assistant") or is_queued
        node = label(fields, "uuid") or (f"#{len(self.parents)}" if is_turn else None)
        is_subagents = fields.get("isSidechain")
        unkept = kind == "assistant" and turns.unkept_by_blocks(message.get("content"))
        if unkept and (caller := self.leaf if is_subagents else node):
            self.forgetting_calls[caller] = max(unkept, self.forgetting_calls.get(caller, unkept))
        if is_subagents:
            return LeftOut.SUBAGENT
        if node in self.parents:
            self.rewinds.tip = None
            return LeftOut.REPEATED
        if node is not None:
            self._place(node, fields)
        if node is None or not is_turn:
            return self._take_other(fields, node)
        self.leaf = node
        if kind == "assistant":
            return self._take_reply(record, node, message)
        if is_queued:
            return self._take_prompt(record, node, attachment, attachment.get("prompt"), is_queued=True)
        content = message.get("content")
        # Words beside a tool's result were typed while it ran.
        return self._take_prompt(record, node, fields, content, is_queued=_holds_result(content))

    def _place(self, node: str, fields: Json) -> None:
        if folder := label(fields, "cwd"):
            self.folders[folder] = None
        self.git_branch = self.git_branch or label(fields, "gitBranch")
        # A fork starts with copies of its parent's records, so the last id is this conversation's own.
        self.id = label(fields, "sessionId") or self.id
        is_compaction = fields.get("subtype") == "compact_boundary"
        if "parentUuid" not in fields or is_compaction:
            logical = label(fields, "logicalParentUuid")
            parent = logical if logical in self.parents else self.last
        elif (parent := label(fields, "parentUuid")) and parent not in self.parents:
            parent = self.lost.setdefault(parent, self.last)
        self.parents[node] = parent
        self.rewinds.pass_over(node, parent)
        if is_compaction:
            details = inner(fields, "compactMetadata")
            # A partial one follows the last record that stays, and stands for those after it.
            is_partial = any(map(details.get, _OF_PARTIAL_COMPACTION))
            self.rewinds.add_compaction(node, may_rewind=not is_partial and details.get("trigger") != "auto")
        elif fields.get("isCompactSummary"):
            self.rewinds.add_compaction(node, may_rewind=False)

    def _take_other(self, fields: Json, node: str | None) -> Fate:
        kind = fields.get("type")
        if kind == "custom-title":
            self.title, self.has_own_title = fields.get("customTitle"), True
        elif kind == "ai-title" and not self.has_own_title:
            self.title = fields.get("aiTitle")
        elif node and str(fields.get("content")).startswith(_LOCAL_OUTPUT):
            self._drop_command(self.parents[node])
        if kind == "attachment":
            return LeftOut.SCAFFOLDING
        return LeftOut.BOOKKEEPING if kind in _BOOKKEEPING else values.unknown(kind)

    def _take_reply(self, record: Record, node: str, message: Json) -> Fate | None:
        self.rewinds.add_step(node)
        content = message.get("content")
        for block in content if isinstance(content, list) else ():
            match block:
                case {"name": "AskUserQuestion", "id": str(call)}:
                    self.question_calls.add(call)
        if not _is_speech(record.fields) or message.get("model") == "<synthetic>":
            return LeftOut.SCAFFOLDING
        if not (text := values.joined(values.texts(content))):
            return values.why_wordless(content)
        self._add(record, node, "agent", text)
        return None

    def _take_prompt(
        self, record: Record, node: str, holder: Json, content: object, *, is_queued: bool
    ) -> Fate | None:
        text = values.joined(pieces := values.texts(content))
        if answer := answers.in_claude_code(holder, content, self.question_calls):
            self.rewinds.add_step(node)
            self._add(record, node, "user", values.joined([answer, *turns.typed_pieces(pieces)]), True)
            return None
        origin = origin.get("kind") if isinstance(origin := holder.get("origin"), dict) else None
        if not (
            origin in (None, "human") and _is_speech(holder) and holder.get("commandMode") in (None, "prompt")
        ):
            if text.startswith(_RESUMES):
                self.rewinds.add_step(node)
            return LeftOut.SCAFFOLDING
        if not text:
            fate = values.why_wordless(content)
            is_picture = fate is LeftOut.NO_WORDS and not is_queued
            (self.rewinds.add_prompt if is_picture else self.rewinds.add_step)(node)
            return fate
        if not is_queued:
            self.is_automated = origin is None and self._is_from_a_program(record.fields, text)
            if self.is_automated and (record.fields.get("entrypoint") != _EDITORS_SDK or _is_observers(text)):
                self.may_be_editor = False
        if text.startswith(_LOCAL_OUTPUT):
            self._drop_command(self.parents[node])
        typed = values.joined(turns.typed_pieces(pieces))
        if typed or scaffolding.commands_for(text):
            (self.rewinds.add_step if is_queued else self.rewinds.add_prompt)(node)
        if not typed:
            return self.not_typed()
        self._add(record, node, "user", typed, is_queued)
        return None

    def _is_from_a_program(self, fields: Json, prompt: str) -> bool:
        entry, folder = label(fields, "entrypoint") or "", label(fields, "cwd")
        if _is_observers(prompt):
            return True
        if entry == "sdk-cli":
            return self.is_automated or turns.is_scripted(prompt, folder)
        return entry.startswith("sdk") or (folder or "").endswith("observer-sessions")

    def _drop_command(self, node: str | None) -> None:
        if node and (node not in self.said or scaffolding.commands_for(self.said[node].text)):
            self.rewinds.commands.add(node)
        if node and (said := self.said.get(node)) and scaffolding.commands_for(said.text):
            self.said[node] = replace(said, left_out=LeftOut.SCAFFOLDING)

    def _add(self, record: Record, node: str, role: Role, text: str, is_mid_turn: bool = False) -> None:
        at, key = values.time_of(record.fields, "timestamp"), values.if_unique(node)
        left_out = self.source.unless_included(LeftOut.AUTOMATED) if self.is_automated else None
        said = Said(role, text, at, node, record.position, key, is_mid_turn, left_out=left_out)
        self.add(node, self.next_said(said))

    def kept(self) -> list[Said]:
        undone, seen = self.rewinds.undone(), set()
        if self.is_automated and self.may_be_editor:
            self._admit_chat()
        for node, said in self.said.items():
            # A queued prompt may have no id by which to know it when it is written again.
            mark = (said.at, said.text) if said.is_mid_turn else node
            if node in undone or mark in seen:
                self.said[node] = replace(
                    said, left_out=LeftOut.UNDONE if node in undone else LeftOut.REPEATED
                )
            seen.add(mark)
        return self.messages(self.said)

    def _admit_chat(self) -> None:
        if turns.is_chat(list(self.said.values()), next(iter(self.folders), None)):
            for node, said in self.said.items():
                if said.left_out is LeftOut.AUTOMATED:
                    self.said[node] = replace(said, left_out=None)

    def other_name(self, messages: list[Said]) -> str:
        return PurePath(self.source.file).stem


def _holds_result(content: object) -> bool:
    blocks = content if isinstance(content, list) else ()
    return any(isinstance(block, dict) and block.get("type") == "tool_result" for block in blocks)


def _is_observers(prompt: str) -> bool:
    return "<observed_from_primary_session>" in prompt and not scaffolding.typed(prompt).strip()


def _is_speech(fields: Json) -> bool:
    return not any(map(fields.get, _NOT_SPEECH))
