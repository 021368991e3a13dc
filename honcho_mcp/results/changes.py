"""What a change that needs approval would do, and what it did."""

from typing import TYPE_CHECKING

from honcho_mcp.config import options
from honcho_mcp.memory import approvals, pins, uploading
from honcho_mcp.memory.approvals import Change
from honcho_mcp.memory.configuring import SHARED_KEYS, SavedSettings, SwitchedProject
from honcho_mcp.memory.signing_in import SignedIn
from honcho_mcp.model import Written
from honcho_mcp.results import lines, settings
from honcho_mcp.results.lines import as_json, as_text
from honcho_mcp.text.hidden import revealed

if TYPE_CHECKING:
    # It loads Honcho's SDK, which a command that only pins or searches should not wait for.
    from honcho_mcp.memory.changes import Applied

NO_ROOM_FOR_PIN = (
    "With the other pins and the core facts, this pin is more than a chat has room for, so some of them may "
    "never reach an assistant. Shorten or delete some."
)


def summary(change: Change) -> str:
    """All that the person sees before answering. It also quotes what is stored, or what a server has said."""
    return revealed(_summary(change))


def _summary(change: Change) -> str:
    match change:
        case approvals.AddPin():
            # The caution comes first, since the pin's own text runs to the end.
            pin = f"Pin for every conversation in workspace {change.workspace}: {lines.flat(change.text)}"
            return lines.sentences(_caution(change), pin)
        case approvals.RemovePins(texts=texts):
            return f"Remove {lines.counted(len(texts), 'pin')}: {' | '.join(map(lines.flat, texts))}"
        case approvals.SaveSettings(values=values):
            steps = ", ".join(
                f"unset {key}" if value is None else f"set {key} to {settings.shown(value)}"
                for key, value in values.items()
            )
            meanings = "; ".join(f"{key}: {options.BY_KEY[key].help}" for key in values)
            is_shared = change.share and change.uses_honcho and any(key in values for key in SHARED_KEYS)
            return lines.sentences(
                f"Change memory's settings: {steps}. ({meanings}.)",
                "The user and workspace are also saved in Honcho, for your other hosts." * is_shared,
                _caution(change),
            )
        case approvals.SwitchProject():
            return f"Turn {settings.switch(change)}"
        case approvals.SignIn():
            age = f"created {change.created_at[:10]}" if change.created_at else "not created yet"
            user = f", user {change.user[:100]}" if change.user else ""
            return (
                f"Sign in to {change.place} ({age}{user}) in place of the memory in use now. "
                "New turns would go there. It may be someone else's, whatever its name: "
                "approve only if you have just signed in."
            )
        case approvals.UploadLocal():
            return f"Upload local mode's messages and facts ({change.count:,}) to {change.place}."
        case approvals.SetWorkspaceMetadata(metadata=metadata, identity_keys=keys):
            steps = " and ".join(f"{key} to {lines.flat(as_json(metadata[key]))}" for key in keys)
            others = {key: value for key, value in metadata.items() if key not in keys}
            return (
                f"Change whose memory Honcho tools use: in the workspace {change.workspace}, "
                f"set {steps}. Its other metadata becomes {lines.flat(as_json(others))}."
            )
    raise TypeError(change.action)


def while_waiting(change: Change) -> str:
    """What the model that asked should know meanwhile."""
    return lines.sentences(_caution(change), lines.with_removals("", change.removals))


def _caution(change: Change) -> str:
    if isinstance(change, approvals.AddPin):
        return _lack_of_room(change.too_few_tokens)
    return settings.reach(change.values) if isinstance(change, approvals.SaveSettings) else ""


def _lack_of_room(tokens: int | None) -> str:
    if tokens is None:
        return ""
    return (
        f"This pin does not fit in a context of {tokens:,} tokens beside the earlier pins and the core "
        "facts, so it or they may never reach a model. Remove or shorten some, or raise contextTokens."
    )


def describe(applied: "Applied | None") -> str:
    match applied:
        case pins.Pinned(pin=pin):
            return lines.sentences(
                f"{'Already pinned' if applied.was_known else 'Pinned'} as [{pin.public_id}].",
                _lack_of_room(applied.too_few_tokens),
                lines.with_removals("", applied.removals),
            )
        case pins.Unpinned(count=None):
            return "There are no pins."
        case pins.Unpinned(count=int(count)):
            removed = f"Removed {lines.counted(count, 'pin')}."
            return lines.sentences(removed, lines.traces(applied.is_scrubbed))
        case SavedSettings() | SwitchedProject():
            return settings.saved(applied)
        case SignedIn():
            return f"Signed in to {applied.place}."
        case uploading.Uploaded():
            return f"Queued local mode's messages and facts ({applied.count:,}) for Honcho."
        case Written():
            return lines.with_removals(as_text(applied.reply), applied.removals)
    return "Declined. Nothing was changed."


def for_person(applied: "Applied | None") -> str:
    """What a page says after an answer. It quotes nothing, since it travels in a cookie."""
    match applied:
        case pins.Pinned():
            return lines.sentences(
                "Approved. The pin is added.", NO_ROOM_FOR_PIN * bool(applied.too_few_tokens)
            )
        case SavedSettings(values=values):
            outranked = [
                f"`{key}` stays as it was, since {by} sets it." for key, (_, by) in values.items() if by
            ]
            return lines.sentences("Approved, and saved.", *outranked)
        case uploading.Uploaded():
            return "Approved. It is on its way to Honcho."
        case Written():
            return "Approved, and saved in Honcho."
    return f"{'Approved. ' * bool(applied)}{describe(applied)}"
