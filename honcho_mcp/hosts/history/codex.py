"""A Codex rollout: one conversation, which the file tells in up to three ways."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Literal

from honcho_mcp.hosts.history import forgetting, values
from honcho_mcp.hosts.history.records import Record, Records, each
from honcho_mcp.hosts.history.values import Json, inner, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said
from honcho_mcp.model import Role

Layer = Literal["event", "item", "model"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user_message", "UserMessage", "user"), "user"),
    **dict.fromkeys(("agent_message", "AgentMessage", "assistant"), "agent"),
}
_BLOCKS = ("text", "Text", "input_text", "output_text")
# An editor puts its open files and selection before this heading.
_REQUEST = "## My request for Codex:"
_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<([a-z_]+)[ >].*</\1>\s*\Z|</?image\b[^>]*>\Z)", re.DOTALL
)


def recognises(fields: Json) -> bool:
    return "payload" in fields and fields.get("type") in (
        "session_meta",
        "response_item",
        "event_msg",
        "turn_context",
    )


def read(file: str, records: Records) -> Iterator[Item]:
    rollout = _Rollout()
    yield from each(file, records, rollout.take)
    if rollout.is_subagent or not (messages := rollout.kept()):
        return
    if rollout.id is None and not rollout.folders:
        yield Damage(file, "", "its first record is lost, so its project's memory policy cannot be checked")
    else:
        name = rollout.id or f"{messages[0].at:%Y%m%d-%H%M%S}"
        yield Conversation("codex", name, file, messages, list(rollout.folders), rollout.git_branch)


@dataclass
class _Rollout:
    id: str | None = None
    is_subagent: bool = False
    git_branch: str | None = None
    folders: dict[str, None] = field(default_factory=dict)
    # A count stands for that many turns taken back.
    steps: list[tuple[Layer, Said] | int] = field(default_factory=list)
    turn: str | None = None
    steps_before_turn: int = 0
    said_at: Counter[tuple[datetime, Layer, Role]] = field(default_factory=Counter)
    # For each call that forgets something, how many steps came before it.
    forgetting_calls: set[int] = field(default_factory=set)

    def take(self, record: Record) -> None:
        kind, payload = record.fields.get("type"), inner(record.fields, "payload")
        event = payload.get("type")
        if kind in ("session_meta", "turn_context") and (folder := label(payload, "cwd")):
            self.folders[folder] = None
        if (turn := label(payload, "turn_id")) and turn != self.turn:
            self.turn, self.steps_before_turn = turn, len(self.steps)
        if _forgets(payload):
            self.forgetting_calls.add(len(self.steps))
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
        if (role := _ROLES.get(speaker or "")) is None:
            return
        pieces = values.texts(content, _BLOCKS)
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
        prompts: set[Said] = set()
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, int):
                while step > 0 and kept:
                    step -= kept.pop()[1].role == "user"
            elif not (kept and _is_echo(step, kept[-1])) and (
                step[0] != "model" or step[1].role not in on_screen
            ):
                kept.append(step)
            if number in self.forgetting_calls:
                prompts.update(islice((said for _, said in reversed(kept) if said.role == "user"), 1))
        return [said for said in forgetting.without_turns((said for _, said in kept), prompts) if said.text]


def _is_echo(step: tuple[Layer, Said], previous: tuple[Layer, Said]) -> bool:
    return step[0] != previous[0] and (step[1].role, step[1].text) == (previous[1].role, previous[1].text)


def _forgets(payload: Json) -> bool:
    """A call is told as the model made it, as an event's `invocation`, or as an `item`."""
    return any(
        forgetting.is_call(call.get("name") or call.get("tool"), call.get("arguments") or call)
        for call in (payload, payload.get("invocation"), payload.get("item"), payload.get("action"))
        if isinstance(call, dict)
    )
