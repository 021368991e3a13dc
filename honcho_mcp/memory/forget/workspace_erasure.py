"""Erases a workspace from the journal: its accounts, and what the home account keeps about them."""

from collections.abc import Sequence
from dataclasses import replace

from honcho_mcp.journal import accounts, entries, erasure, open_turns, places, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.places import Place
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import Change
from honcho_mcp.memory.forget.workspace_accounts import names_of
from honcho_mcp.model import Visibility
from honcho_mcp.scope import groups
from honcho_mcp.scope.resolve import Scope


def erase(db: Db, scope: Scope, doomed: Sequence[Account]) -> None:
    """What another workspace has a share in, such as the place of a session that both hold, stays."""
    home = scope.identity.home
    others = [account for account in accounts.of_owner(db, scope.owner) if account not in (*doomed, home)]
    names = names_of(scope)

    erasure.erase(db, home, [])
    kept = _drop_places(db, scope, names, doomed, others)
    for name in names:
        open_turns.forget(db, home.id, name)
    approvals.withdraw(scope.caller, lambda change: not _outlasts(db, change, names, others, kept))
    if bindings := Bindings.load(db, home.id):
        stores = {account.store for account in doomed}
        for key, binding in bindings.known.items():
            bindings.known[key] = replace(binding, renamed={}) if binding.store in stores else binding
        bindings.save(db, home.id)
    for account in doomed:
        accounts.delete(db, account)


def _drop_places(
    db: Db, scope: Scope, names: set[str], doomed: Sequence[Account], others: Sequence[Account]
) -> dict[str, Place]:
    """Returns those that are left. A place knows only the first workspace that it was used in."""
    home_id = scope.identity.home.id
    every, named_in = places.every(db, home_id), places.workspaces(db, home_id)

    def used_by(holders: Sequence[Account]) -> set[str]:
        return {
            shown if (shown := f"{account.workspace}/{name}") in every else name
            for account in holders
            for session in sessions.every(db, [account.id])
            for name in (session.name, session.base)
        }

    # The first format noted no workspace for the default one.
    ours = {shown for shown, name in named_in.items() if name in names or not (name or scope.prefix)}
    gone = (ours | used_by(doomed)) - used_by(others)
    places.drop(db, home_id, gone)
    return {shown: place for shown, place in every.items() if shown not in gone}


def _outlasts(
    db: Db, change: Change, names: set[str], others: Sequence[Account], kept: dict[str, Place]
) -> bool:
    """Whether a change that waits for approval is known to be about something else."""
    remaining = [account.id for account in others]
    match change:
        case approvals.AddPin():
            return change.account_id in remaining
        case approvals.RemovePins():
            return bool(entries.by_ids(db, Visibility.whole(remaining), change.pin_ids))
        case approvals.SaveSettings():
            # The last is the one to be opened.
            opened = change.values.get("openGroups") or []
            known = {place.group for place in kept.values()}
            return bool(opened) and groups.from_written(opened[-1]) in known
        case approvals.SetWorkspaceMetadata():
            return change.workspace not in names
        case approvals.UploadLocal(destination=str(destination)):
            return destination.rpartition(" ")[2] not in names
        case _:
            return isinstance(change, approvals.SignIn)
