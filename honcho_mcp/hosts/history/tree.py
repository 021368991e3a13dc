"""Editing a prompt or asking again makes a conversation a tree. Only the branch that was kept is history."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from honcho_mcp.hosts.history.forgetting import without_turns
from honcho_mcp.memory.importing.records import Said


@dataclass
class MessageTree:
    # In the order written, with None for a root.
    parents: dict[str, str | None] = field(default_factory=dict)
    said: dict[str, Said] = field(default_factory=dict)
    forgetting_calls: list[str] = field(default_factory=list)

    @property
    def last(self) -> str | None:
        return next(reversed(self.parents), None)

    def branch(self, leaf: str | None = None) -> list[str]:
        """From the root to `leaf`, or to the last node.

        Where a parent is lost, the branch goes on from the node written before, so damage costs only itself.
        """
        written = list(self.parents)
        if not any(self.parents.values()):
            return written
        before = dict(zip(written[1:], written, strict=False))
        branch: dict[str, None] = {}
        node: str | None = leaf if leaf in self.parents else written[-1]
        while node is not None and node not in branch:
            branch[node] = None
            parent = self.parents[node]
            node = parent if parent is None or parent in self.parents else before.get(node)
        return list(reversed(branch))

    def messages(self, nodes: Iterable[str]) -> list[Said]:
        """What was said at these nodes, less each turn that asked to forget, on whichever branch it did."""
        prompts, seen = set(), set()
        for call in self.forgetting_calls:
            node: str | None = call
            while node is not None and node not in seen:
                seen.add(node)
                if (message := self.said.get(node)) and message.role == "user":
                    prompts.add(message)
                    if not message.is_mid_turn:
                        break
                node = self.parents.get(node)
        return list(without_turns((self.said[node] for node in nodes if node in self.said), prompts))
