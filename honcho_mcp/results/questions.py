"""A change that waits, laid out for the person who must answer: all of it, beside what it replaces."""

from dataclasses import dataclass, field
from typing import NamedTuple

from honcho_mcp.config import options
from honcho_mcp.journal import accounts, entries
from honcho_mcp.memory import approvals, pins
from honcho_mcp.memory.approvals import Waiting
from honcho_mcp.memory.configuring import SHARED_KEYS
from honcho_mcp.model import Visibility
from honcho_mcp.results import lines, settings
from honcho_mcp.results.changes import NO_ROOM_FOR_PIN
from honcho_mcp.scope.caller import Caller
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.hidden import revealed

_TITLES = {
    approvals.SwitchProject: "Turn memory on in a project",
    approvals.SignIn: "Use another sign-in to Honcho",
    approvals.UploadLocal: "Send what is kept only here to Honcho",
    approvals.SetWorkspaceMetadata: "Change whose memory Honcho's tools use",
}
_WORDS = {None: "Not set", True: "On", False: "Off"}


class SettingChange(NamedTuple):
    key: str
    meaning: str
    # A line for each item of a list.
    old: list[str]
    new: list[str]


@dataclass(frozen=True)
class ApprovalQuestion:
    """Characters that cannot be seen are written out in all of it."""

    waiting: Waiting
    title: str
    lead: str = ""
    # Empty if it is not for one workspace, or says so itself.
    workspaces: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)
    settings: list[SettingChange] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def question(caller: Caller, waiting: Waiting) -> ApprovalQuestion:
    change, asker = waiting.change, caller.as_asker(waiting.asker)
    if isinstance(change, approvals.SaveSettings):
        return _of_settings(asker, waiting, change)
    if not isinstance(change, approvals.AddPin | approvals.AddSharedPin | approvals.RemovePins):
        return ApprovalQuestion(waiting, _TITLES[type(change)], waiting.summary)
    tokens = asker.settings().context_tokens
    with caller.journal.read() as db:
        owned = {account.id: account.workspace for account in accounts.of_owner(db, caller.owner.name)}
        if isinstance(change, approvals.RemovePins):
            found = entries.by_ids(db, Visibility.whole(list(owned)), change.pin_ids)
            doomed = [pin for pin in found if not pin.forgotten_at]
            return ApprovalQuestion(
                waiting,
                "Remove a pin" if len(doomed) == 1 else f"Remove {lines.counted(len(doomed), 'pin')}",
                "Your assistants would no longer be told:",
                sorted({owned[pin.account_id] for pin in doomed} - {""}),
                [revealed(pin.content) for pin in doomed],
            )
        whole = Visibility.whole([change.account_id])
        too_few = pins.if_too_few(db, whole, entries.pins(db, whole), change.text, tokens)
    is_shared = isinstance(change, approvals.AddSharedPin)
    cautions = ["Anyone who has the key to this Honcho workspace could have written it."] * is_shared
    return ApprovalQuestion(
        waiting,
        "Add a pin",
        "Your assistants would be told to follow this in every conversation:",
        [owned.get(change.account_id) or usual_identity(asker).workspace],
        [revealed(change.text)],
        cautions=cautions + [NO_ROOM_FOR_PIN] * bool(too_few),
    )


def _of_settings(asker: Caller, waiting: Waiting, change: approvals.SaveSettings) -> ApprovalQuestion:
    usual = asker.owner.settings()
    now = {key: value for key, value, _ in options.describe(usual)}
    rows = [
        SettingChange(key, options.BY_KEY[key].help, _lines(now[key]), _lines(value))
        for key, value in change.values.items()
    ]
    cautions = list(map(settings.EVERYWHERE.__getitem__, settings.reaching(change.values)))
    if change.share and usual.names_honcho and not change.values.keys().isdisjoint(SHARED_KEYS):
        cautions.append("The user and workspace are also saved in Honcho, for your other apps.")
    title = "Change a setting" if len(rows) == 1 else f"Change {len(rows)} settings"
    return ApprovalQuestion(waiting, title, settings=rows, cautions=cautions)


def _lines(value: object) -> list[str]:
    if value is None or isinstance(value, bool):
        return [_WORDS[value]]
    items = value if isinstance(value, list) else [value]
    return [revealed(lines.as_text(item)) for item in items] or ["None"]
