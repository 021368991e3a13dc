"""A rollout of Codex: a list of steps, each told in up to three layers.

Events and items hold what was on the screen, and `model` what the model saw. Any turn may lack any of them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import answers, turns, values
from honcho_mcp.hosts.history.records import Record, Records
from honcho_mcp.hosts.history.transcripts import Transcript
from honcho_mcp.hosts.history.values import Json, inner, label
from honcho_mcp.memory.importing.records import Damage, Fate, Item, LeftOut, Said
from honcho_mcp.model import Role
from honcho_mcp.text import scaffolding

Layer = Literal["event", "item", "model"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user_message", "UserMessage", "user"), "user"),
    **dict.fromkeys(("agent_message", "AgentMessage", "assistant"), "agent"),
}
_BLOCKS = ("text", "Text", "input_text", "output_text")
_FIRST_RECORDS = ("session_meta", "response_item", "event_msg", "turn_context")
_BOOKKEEPING = (
    *("turn_context", "compacted", "world_state", "token_usage_record", "token_count", "ghost_snapshot"),
    *("task_started", "task_complete", "turn_started", "turn_complete", "turn_aborted", "undo_completed"),
    *("context_compacted", "context_compaction", "ContextCompaction", "compaction", "compaction_summary"),
    *("thread_name_updated", "thread_goal_updated", "thread_settings_applied", "error", "warning"),
    *("additional_tools", "compaction_trigger"),
    *("entered_review_mode", "exited_review_mode", "EnteredReviewMode", "ExitedReviewMode", "HookPrompt"),
)
_TOOL_USE = re.compile(
    r"(?i).*(?:call(?:_output|_request|_response)?|_begin|_end)|(?:agent_)?reasoning.*|tool_search_output"
    r"|CommandExecution|FileChange|WebSearch|Image(?:View|Generation)|Plan|Extension|guardian_assessment"
)
_SUBAGENTS = re.compile(r"(?i)inter_agent_\w+|sub_?agent_?activity")
# Each release puts new kinds of context before the model in this shape.
_ELEMENT = re.compile(r"\s*<([a-z_]+)[ >].*</\1>\s*", re.DOTALL)
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\r\n]+)")
_COPIED_TURN, _END_OF_COPY = "external-import-turn", "<EXTERNAL SESSION IMPORTED>"
_LAYERS_APART_SECONDS = 2


def recognises(fields: Json) -> bool:
    if "payload" in fields:
        return fields.get("type") in _FIRST_RECORDS
    return _is_bare_header(fields) or "record_type" in fields or fields.keys() == {"session", "items"}


def _is_bare_header(fields: Json) -> bool:
    return "type" not in fields and {"id", "timestamp"} <= fields.keys() <= {
        "id",
        "timestamp",
        "instructions",
        "git",
    }


@dataclass
class _Step:
    said: Said
    layers: set[Layer]
    # What was typed or shown, however it is spaced.
    words: str
    # Counts the changes of speaker before it.
    run: int
    left_out: LeftOut | None = None
    # The strongest call to forget that was made before the next step.
    unkept: Unkept = Unkept.NOTHING


@dataclass(kw_only=True)
class Rollout(Transcript):
    host: str = "codex"
    steps: list[_Step] = field(default_factory=list)
    alike: defaultdict[tuple[Role, str], list[_Step]] = field(default_factory=lambda: defaultdict(list))
    # Rollouts from before September 2025 date only their header.
    started_at: datetime | None = None
    is_headless: bool = False
    is_from_sdk: bool = False
    # Why none of the session is the person's.
    left_out: LeftOut | None = None
    turn: str | None = None
    is_copying: bool = False
    # These number the messages for their ids: within the turn, or else within one moment.
    told_in_turn: int = 0
    told_at: Counter[tuple[datetime, Layer, Role]] = field(default_factory=Counter)
    question_calls: dict[str, Json] = field(default_factory=dict)

    def read(self, records: Records) -> Iterator[Item]:
        return super().read(part for record in records for part in _unpacked(record))

    def take(self, record: Record) -> Fate | None:
        fields = record.fields
        if "payload" in fields:
            kind, payload = label(fields, "type"), inner(fields, "payload")
        elif "record_type" in fields:
            return LeftOut.BOOKKEEPING
        else:
            kind, payload = "session_meta" if _is_bare_header(fields) else "response_item", fields
        event = label(payload, "type")
        if kind in ("session_meta", "turn_context") and (folder := label(payload, "cwd")):
            self.folders[folder] = None
        if (turn := label(payload, "turn_id")) and turn != self.turn:
            self.turn, self.told_in_turn, self.is_copying = turn, 0, turn.startswith(_COPIED_TURN)
        if self.steps and (unkept := _unkept_by(payload)):
            self.steps[-1].unkept = max(unkept, self.steps[-1].unkept)
        if kind == "session_meta":
            # A fork repeats its parent's header after its own.
            if self.id is None:
                self._take_header(payload, is_bare=payload is fields)
            return LeftOut.BOOKKEEPING
        if kind == "response_item":
            return self._take_for_model(record, event, payload)
        return self._take_event(record, event, payload) if kind == "event_msg" else _fate_of(kind)

    def _take_header(self, header: Json, *, is_bare: bool) -> None:
        self.id, self.git_branch = label(header, "id"), label(inner(header, "git"), "branch")
        source = header.get("source")
        self.is_headless = source == "exec"
        if isinstance(source, dict) and ("subagent" in source or "internal" in source):
            self.left_out = LeftOut.SUBAGENT
        self.is_from_sdk = str(header.get("originator")).startswith("codex_sdk")
        self.started_at = values.time_of(header, "timestamp") if is_bare else None

    def _take_for_model(self, record: Record, event: str | None, item: Json) -> Fate | None:
        if event in ("message", None):
            if (speaker := label(item, "role")) in ("developer", "system"):
                return LeftOut.SCAFFOLDING
            return self._take_words(record, "model", speaker, item.get("content"))
        call = label(item, "call_id") or ""
        if item.get("name") == "request_user_input":
            self.question_calls[call] = item
        elif call in self.question_calls and (
            text := answers.in_codex(self.question_calls[call], item.get("output"))
        ):
            said = Said(
                "user", text, self._time_of(record), call, record.position, values.if_unique(call), True
            )
            self._append(said, "event", text)
            return None
        return LeftOut.SUBAGENT if event == "agent_message" else _fate_of(event)

    def _take_event(self, record: Record, event: str | None, payload: Json) -> Fate | None:
        if event == "item_completed":
            item = inner(payload, "item")
            return self._take_words(record, "item", label(item, "type"), item.get("content"))
        if event == "thread_rolled_back":
            self._roll_back(values.whole_number(payload, "num_turns"))
            return LeftOut.BOOKKEEPING
        if event == "thread_name_updated":
            self.title = payload.get("thread_name")
        elif event in ("task_complete", "turn_complete"):
            self.is_copying = False
        return self._take_words(record, "event", event, payload.get("message"))

    def _take_words(self, record: Record, layer: Layer, kind: str | None, content: object) -> Fate | None:
        if (role := _ROLES.get(kind or "")) is None:
            return _fate_of(kind)
        whole = text = values.joined(pieces := values.texts(content, _BLOCKS))
        if role == "user":
            if layer == "model" and not self.folders and (found := _FOLDER.match(whole)):
                self.folders[found[1]] = None
            typed = turns.typed_pieces(pieces)
            plain = [piece for piece in typed if not (layer == "model" and _ELEMENT.fullmatch(piece))]
            text = values.joined(plain or typed)
        elif whole == _END_OF_COPY:
            self._end_copy()
            return LeftOut.BOOKKEEPING
        if not text and layer == "model":
            return LeftOut.SCAFFOLDING if whole else values.why_wordless(content)
        words = " ".join(scaffolding.typed(text).split())
        said = self._numbered(record, layer, role, text)
        if step := self._told_already(said, layer, words):
            if step.layers == {"model"}:
                step.said = said
            step.layers.add(layer)
            return LeftOut.REPEATED
        step = self._append(said, layer, words)
        # A prompt without words still counts as a turn when turns are taken back.
        if not text:
            step.left_out = LeftOut.SCAFFOLDING if whole else LeftOut.NO_WORDS
        return None

    def _time_of(self, record: Record) -> datetime:
        if self.started_at and "timestamp" not in record.fields:
            return self.started_at
        return values.time_of(record.fields, "timestamp")

    def _numbered(self, record: Record, layer: Layer, role: Role, text: str) -> Said:
        at = self._time_of(record)
        if layer == "model" and role == "user" and _ELEMENT.fullmatch(text):
            # It takes no number, so that ids do not depend on how much context a release adds.
            return Said(role, text, at, f"{at.isoformat()} element", record.position)
        turn = self.turn and not self.is_copying and values.if_unique(self.turn)
        key = f"{turn}:{self.told_in_turn}" if turn else None
        self.told_in_turn += 1
        self.told_at[at, layer, role] += 1
        source_id = key or f"{at.isoformat()} {self.told_at[at, layer, role]}"
        return Said(role, text, at, source_id, record.position, key)

    def _told_already(self, said: Said, layer: Layer, words: str) -> _Step | None:
        for step in reversed(self.alike[said.role, words][-3:]):
            is_near = abs(step.said.at.timestamp() - said.at.timestamp()) <= _LAYERS_APART_SECONDS
            if layer not in step.layers and (is_near or step.run == self.steps[-1].run):
                return step
        return None

    def _append(self, said: Said, layer: Layer, words: str) -> _Step:
        last = self.steps[-1] if self.steps else None
        run = last.run + (last.said.role != said.role) if last else 0
        step = _Step(said, {layer}, words, run)
        if self.is_copying:
            step.left_out = self.source.unless_included(LeftOut.COPIED)
        self.steps.append(step)
        self.alike[said.role, words].append(step)
        return step

    def _end_copy(self) -> None:
        self.is_copying = False
        for step in self.steps:
            step.left_out = step.left_out or self.source.unless_included(LeftOut.COPIED)

    def _roll_back(self, count: int) -> None:
        self.told_in_turn += 1
        self._drop_unshown()
        for step in reversed(self.steps):
            is_turn = step.layers != {"model"} or not step.left_out
            if count > 0 and is_turn and step.left_out is not LeftOut.UNDONE:
                step.left_out = LeftOut.UNDONE
                count -= step.said.role == "user" and not step.said.is_mid_turn

    def _drop_unshown(self) -> None:
        """What only the model saw may be context, or a shown message with something added."""
        shown = defaultdict(list)
        for step in self.steps:
            if "model" not in step.layers and step.words:
                shown[step.run].append(f" {step.words} ")
        shows_prompts = any(step.said.role == "user" and step.layers != {"model"} for step in self.steps)
        last_of_run = {step.run: step for step in self.steps}
        for step in self.steps:
            if step.layers != {"model"} or step.left_out:
                continue
            is_beside_prompt = shows_prompts or step is not last_of_run[step.run]
            element = step.said.role == "user" and is_beside_prompt and _ELEMENT.fullmatch(step.said.text)
            own = f" {step.words} "
            if element and "_" in element[1]:
                step.left_out = LeftOut.SCAFFOLDING
            elif any(words in own or own in words for words in shown[step.run]):
                step.left_out = LeftOut.REPEATED

    def _is_from_a_program(self) -> bool:
        spoken, folder = (
            [step.said for step in self.steps if not step.left_out],
            next(iter(self.folders), None),
        )
        if self.is_from_sdk:
            return not turns.is_chat(spoken, folder)
        prompt = next((said.text for said in spoken if said.role == "user"), "")
        return self.is_headless and turns.is_scripted(prompt, folder)

    def kept(self) -> list[Said]:
        self._drop_unshown()
        if self._is_from_a_program():
            self.left_out = self.left_out or self.source.unless_included(LeftOut.AUTOMATED)
        messages: list[Said] = []
        prompts: dict[Said, Unkept] = {}
        for step in self.steps:
            if step.left_out is LeftOut.REPEATED or (step.left_out is LeftOut.SCAFFOLDING and step.said.text):
                self.counts[step.left_out] += 1
            elif left_out := self.left_out or step.left_out:
                self.is_unprompted |= step.left_out is LeftOut.SCAFFOLDING
                messages.append(replace(step.said, left_out=left_out))
            else:
                messages.append(self.next_said(step.said))
            if step.unkept:
                turns.note_call(prompts, step.unkept, reversed(messages))
        return turns.sift(messages, prompts, self.counts)

    def other_name(self, messages: list[Said]) -> str | None:
        return turns.name_by_time(messages) if self.folders else None


def _unpacked(record: Record | Damage) -> list[Record | Damage]:
    """The first releases wrote a rollout as one object."""
    match record:
        case Record(position, {"session": dict(header), "items": list(items)}):
            bare = {name: header.get(name) for name in ("id", "timestamp")}
            parts = (
                Record(f"{position}, item {n}", it if isinstance(it, dict) else {})
                for n, it in enumerate(items, 1)
            )
            return [Record(position, bare), *parts]
    return [record]


def _fate_of(kind: str | None) -> Fate:
    if kind in _BOOKKEEPING:
        return LeftOut.BOOKKEEPING
    if _SUBAGENTS.fullmatch(kind or ""):
        return LeftOut.SUBAGENT
    return LeftOut.TOOL_USE if _TOOL_USE.fullmatch(kind or "") else values.unknown(kind)


def _unkept_by(payload: Json) -> Unkept:
    """A call is told as the model made it, as an event's `invocation`, or as an `item`."""
    return max(
        turns.unkept_by_call(call.get("name") or call.get("tool"), call.get("arguments") or call)
        for call in (payload, payload.get("invocation"), payload.get("item"), payload.get("action"))
        if isinstance(call, dict)
    )
