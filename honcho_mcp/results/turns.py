"""What a turn's calls say of what they stored."""

from honcho_mcp.memory.context.recall import Worded
from honcho_mcp.memory.recording import Receipt, Skip
from honcho_mcp.memory.turn import TurnTaken
from honcho_mcp.model import Entry
from honcho_mcp.results import context, facts, lines

_SKIPPED = {
    Skip.MEMORY_OFF: "the turn, as memory is off",
    Skip.RECORDING_OFF: "the turn, as saveMessages is off",
    Skip.OFF_RECORD: "the turn, as this chat is off the record",
    Skip.FORGOTTEN_TURN: "reply, as the message that it answers was forgotten",
    Skip.ROUTINE_PROMPT: "user_message, as a routine's prompt is not the user's words",
    Skip.EMPTY_MESSAGE: "user_message, as nothing is left once private and recalled text is removed",
    Skip.EMPTY_REPLY: "reply, as nothing is left once private and recalled text is removed",
}
_EARLIER_TURNS = "Its earlier turns are saved. If the person wants them gone, call honcho_forget with id: {}"
_SKIPPED_IN_TURN = {
    each: _SKIPPED[each].replace("user_message", "message")
    for each in (Skip.ROUTINE_PROMPT, Skip.EMPTY_MESSAGE)
}


def receipt(saved: Receipt) -> str:
    """What was stored, skipped, redacted and removed."""
    scope = saved.scope
    rows = {
        "stored": ", ".join(map(_part, saved.stored)),
        "skipped as already recorded": ", ".join(map(_part, saved.repeated)),
        "skipped": "; ".join(_SKIPPED[each] for each in saved.skipped),
        **lines.removal_rows(saved.removals),
        "Honcho": "queued" if saved.queued else None,
    }
    notes = [lines.off_notice(scope, "model")] if scope.is_off else lines.cautions(scope, "model")
    said = [f"{name}: {value}" for name, value in rows.items() if value]
    return "\n".join([*lines.header(scope), *said, *lines.as_notes(notes)])


def _part(entry: Entry) -> str:
    name = {"agent": "reply", "guest": f"user_message by {entry.peer}"}.get(entry.role, "user_message")
    if entry.forgotten_at:
        name = "which was forgotten and stays so"
    elif entry.kind == "fact":
        name = "fact"
    return f"[{entry.public_id}] {name}"


def taken(turn: TurnTaken) -> Worded:
    """The context, and of the receipt only what is out of the ordinary."""
    saved = turn.receipt
    rows = {
        "skipped": "; ".join(_SKIPPED_IN_TURN[each] for each in saved.skipped if each in _SKIPPED_IN_TURN)
    }
    said = [
        f"{name}: {value}" for name, value in (rows | lines.removal_rows(saved.removals)).items() if value
    ]
    said += facts.noted(saved.scope, turn.noted)
    if turn.has_earlier_turns:
        said += lines.as_notes([_EARLIER_TURNS.format(saved.scope.handle)])
    return context.worded(turn.recalled, said)
