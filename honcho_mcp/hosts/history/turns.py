"""Which turns of a conversation are history.

Editing a prompt or asking again makes a conversation a tree, and only the branch that was kept counts.
A turn that asked to forget something names what was to go, so it does not count either. Nor does
anything from where a chat went off the record.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from honcho_mcp.hosts.forget_calls import Unkept, unkept_by
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.values import Unreadable
from honcho_mcp.memory.importing.records import Conversation, Fate, LeftOut, Said
from honcho_mcp.text import scaffolding, wishes

_GIVES_A_ROLE = re.compile(r"\s*(?:You are (?:an?|the) |Your (?:task|job) is )")
_HIDDEN_FOLDER = re.compile(r"[/\\]\.[^/\\.]")
_PLAIN_SENTENCE = re.compile(r"[^\n:<>{}\[\]]{1,200}")
_SECONDS_TO_TYPE = 2


@dataclass
class MessageTree:
    # In the order written, with None for a root.
    parents: dict[str, str | None] = field(default_factory=dict)
    said: dict[str, Said] = field(default_factory=dict)
    forgetting_calls: dict[str, Unkept] = field(default_factory=dict)
    counts: Counter[Fate] = field(default_factory=Counter)

    @property
    def last(self) -> str | None:
        return next(reversed(self.parents), None)

    def branch(self, leaf: str | None = None) -> list[str]:
        """From the root to `leaf`, or else through the last node.

        Where a parent is lost, the branch goes on from the node written before, so damage costs only itself.
        """
        written = list(self.parents)
        if not any(self.parents.values()):
            return written
        before = dict(zip(written[1:], written, strict=False))
        branch: dict[str, None] = {}
        node = self._leaf_under(leaf if leaf in self.parents else written[-1])
        while node is not None and node not in branch:
            branch[node] = None
            parent = self.parents[node]
            node = parent if parent is None or parent in self.parents else before.get(node)
        return list(reversed(branch))

    def _leaf_under(self, node: str) -> str | None:
        """A node without a time can stand ahead of its parent, and a host's mark can lag behind the chat."""
        last_child = {parent: child for child, parent in self.parents.items()}
        while node in last_child:
            node = last_child.pop(node)
        return node

    def add(self, node: str, said: Said) -> None:
        if node in self.said:
            self.counts[LeftOut.REPEATED] += 1
        self.said[node] = said

    def messages(self, nodes: Iterable[str]) -> list[Said]:
        """What was said at these nodes, less each turn that asked to forget, on whichever branch it did."""
        kept = [self.said[node] for node in nodes if node in self.said]
        self.counts[LeftOut.UNDONE] += len(self.said) - len(kept)
        prompts, seen = {}, set()
        for call, unkept in sorted(self.forgetting_calls.items(), key=lambda pair: -pair[1]):
            node: str | None = call
            while node is not None and node not in seen:
                seen.add(node)
                if (message := self.said.get(node)) and message.role == "user":
                    prompts[message] = unkept
                    if not message.is_mid_turn:
                        break
                node = self.parents.get(node)
        return sift(kept, prompts, self.counts)

    def titled(self, conversation: Conversation, title: object) -> Conversation:
        """The host made the title from what was said, so it may tell what was not to be kept."""
        is_secret = bool(
            self.forgetting_calls or self.counts[LeftOut.OFF_RECORD] or self.counts[LeftOut.ASKED_TO_FORGET]
        )
        return replace(
            conversation, title=title if isinstance(title, str) else None, has_secret_title=is_secret
        )


def unkept_by_call(tool: object, arguments: object) -> Unkept:
    """By the rule that hooks apply to a live turn. `arguments` may still be JSON text."""
    if isinstance(arguments, str) and ("honcho" in arguments or "off_record" in arguments):
        with suppress(Unreadable):
            arguments = parse(arguments)
    fields = arguments if isinstance(arguments, dict) else {}
    # Codex has a list of words, or `cmd`. ChatGPT ends a `path` with the tool's name.
    command = fields.get("command") or fields.get("cmd")
    words = " ".join(map(str, command)) if isinstance(command, list) else command
    usual = fields | {"command": words}
    if isinstance(tool, str) and tool.endswith("call_tool"):
        tool = fields.get("path") or fields.get("name") or tool
    return unkept_by(str(tool), usual)


def unkept_by_blocks(content: object) -> Unkept:
    """By the calls among a message's blocks, as Claude, Pi or OpenCode writes them."""
    unkept = Unkept.NOTHING
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict) and block.get("type") in ("tool_use", "toolCall", "tool"):
            holder = state if isinstance(state := block.get("state"), dict) else block
            tool, arguments = (
                block.get("name") or block.get("tool"),
                holder.get("input") or block.get("arguments"),
            )
            unkept = max(unkept, unkept_by_call(tool, arguments))
    return unkept


def note_call(prompts: dict[Said, Unkept], unkept: Unkept, latest_first: Iterable[Said]) -> None:
    """Marks all that the person said in the turn of a call."""
    for said in latest_first:
        if said.role == "user" and said.text:
            prompts[said] = max(unkept, prompts.get(said, unkept))
            if not said.is_mid_turn:
                return


def sift(messages: Iterable[Said], prompts: Mapping[Said, Unkept], counts: Counter[Fate]) -> list[Said]:
    """The messages to pass on. The others are added to `counts`."""
    kept = []
    is_barred = is_off_record = False
    for said in messages:
        if said.role == "user" and said.text:
            unkept = prompts.get(said) if prompts else None
            is_off_record |= unkept is Unkept.REST_OF_CHAT
            is_off_record |= wishes.goes_off_record(scaffolding.typed(said.text))
            is_barred = bool(unkept) or (is_barred and said.is_mid_turn)
        if is_off_record:
            counts[LeftOut.OFF_RECORD] += 1
        elif is_barred or said.left_out:
            counts[said.left_out or LeftOut.ASKED_TO_FORGET] += 1
        else:
            kept.append(said)
    return kept


def typed_pieces(pieces: Iterable[str]) -> list[str]:
    """The pieces of a prompt that hold any of the person's words. Cleaning takes out the rest."""
    return [piece for piece in pieces if scaffolding.typed(piece).strip()]


def is_scripted(prompt: str, folder: str | None) -> bool:
    """For a host that was run without its interface, as both people and programs do."""
    is_in_a_programs_folder = folder and _HIDDEN_FOLDER.search(folder) and "worktrees" not in folder
    return bool(is_in_a_programs_folder or _GIVES_A_ROLE.match(prompt))


def is_chat(messages: list[Said], folder: str | None) -> bool:
    """For a session that came through an SDK, as those of some editors do.

    A program fills in a template, at once. A person reads a reply, and then says something short and new.
    """
    prompts = [scaffolding.typed(said.text).strip() for said in messages if said.role == "user"]
    if len(prompts) < 2 or is_scripted(prompts[0], folder):
        return False
    openings = Counter(_opening(prompt) for prompt in prompts)
    return any(
        _PLAIN_SENTENCE.fullmatch(words := scaffolding.typed(said.text).strip())
        and openings[_opening(words)] == 1
        for reply, said in pairwise(messages)
        if (reply.role, said.role) == ("agent", "user")
        and said.at.timestamp() - reply.at.timestamp() >= _SECONDS_TO_TYPE
    )


def _opening(prompt: str) -> str:
    return " ".join(prompt.split(maxsplit=2)[:2])


def name_by_time(messages: list[Said]) -> str:
    """For a conversation that has no id."""
    return f"{messages[0].at:%Y%m%d-%H%M%S}"
