"""The room in a context for what every chat is given: pins and core facts. In quarters of a token."""

from collections.abc import Iterable

from honcho_mcp.model import Entry
from honcho_mcp.text import budget

# The header, the fence, a heading and a note or two.
_FRAME = 450
_PROJECT_LABEL = 30


def cost(pins: Iterable[str], core: Iterable[Entry]) -> int:
    lines = [f"pin: {text}" for text in pins]
    lines += [
        f"[{fact.public_id}] {fact.content}{' ' * _PROJECT_LABEL * bool(fact.project)}" for fact in core
    ]
    # A line break is shown as a sign between two spaces.
    return sum(budget.cost(line) + 2 * line.count("\n") + 1 for line in lines)


def room(tokens: int) -> int:
    """Beyond this, a context cannot give them all."""
    whole = budget.room_for(tokens)
    return whole - min(_FRAME, whole * 3 // 4)


def room_for_core(tokens: int) -> int:
    """No fact is made core beyond this, which leaves a third for what bears on the message."""
    return min(room(tokens), budget.room_for(tokens) * 2 // 3)
