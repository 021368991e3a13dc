"""Erases a workspace from the journal: its accounts, and what the home account keeps about them."""

from dataclasses import replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, erasure, open_turns, places, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import Change
from honcho_mcp.model import Group, Visibility
from honcho_mcp.scope import groups
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE, asked_workspace
from honcho_mcp.scope.resolve import Scope


def _names_of(scope: Scope) -> set[str]:
    """The default workspace goes by the usual name until Honcho has said which it is."""
    return {scope.identity.workspace, asked_workspace(scope.settings) or DEFAULT_WORKSPACE}


def of_workspace(db: Db, scope: Scope) -> list[Account]:
    """Readable or not. Local mode knows a workspace by name alone; otherwise it is one store's."""
    identity = scope.identity
    store = identity.binding.store if identity.binding else identity.account.store
    url = identity.link.url if identity.link else identity.account.url

    def belongs(account: Account) -> bool:
        if account in identity.readable:
            return True
        if account.kind == "held":
            return not _names_of(scope).isdisjoint(_held_for(db, scope, account))
        workspace = account.workspace or _default_of(db, scope, account)
        if account.kind == "home" or workspace != identity.workspace:
            return False
        if identity.mode == "local" or account.kind == "local":
            return True
        return account.url in ("", url) and account.store in ("", store)

    return list(filter(belongs, accounts.of_owner(db, scope.owner)))


def _default_of(db: Db, scope: Scope, pending: Account) -> str:
    if not asked_workspace(scope.settings):
        return scope.identity.workspace
    binding = Bindings.of_owner(db, scope.owner).of(pending.claim, "")
    return binding.workspace if binding else DEFAULT_WORKSPACE


def _held_for(db: Db, scope: Scope, held: Account) -> set[str]:
    """The workspaces in use when its turns were recorded, or else the one that they would go to now."""
    own = {session.name for session in sessions.every(db, [held.id])}
    named_in = places.workspaces(db, scope.identity.home.id)
    if found := {name for shown, name in named_in.items() if name and shown.rpartition("/")[2] in own}:
        return found
    try:
        settings = scope.caller.owner.settings_in(held.folders)
    except UserError:  # Its policy file cannot be read, so it names no other workspace.
        settings = scope.caller.owner.settings()
    return {asked_workspace(settings) or DEFAULT_WORKSPACE}


def erase(db: Db, scope: Scope, doomed: list[Account]) -> None:
    """What another workspace has a share in, such as the place of a session that both hold, stays."""
    home = scope.identity.home
    others = [account for account in accounts.of_owner(db, scope.owner) if account not in (*doomed, home)]
    names = _names_of(scope)

    erasure.erase(db, home, [])
    kept_groups = _drop_places(db, scope, doomed, others)
    for name in names:
        open_turns.forget(db, home.id, name)
    remaining = [account.id for account in others]
    approvals.withdraw(scope.caller, lambda change: not _outlasts(db, change, names, remaining, kept_groups))
    if bindings := Bindings.load(db, home.id):
        stores = {account.store for account in doomed}
        for key, binding in bindings.known.items():
            bindings.known[key] = replace(binding, renamed={}) if binding.store in stores else binding
        bindings.save(db, home.id)
    for account in doomed:
        accounts.delete(db, account)


def _drop_places(db: Db, scope: Scope, doomed: list[Account], others: list[Account]) -> set[Group | None]:
    """Returns the groups of those that are left. A place knows only the first workspace it was used in."""
    home_id, names = scope.identity.home.id, _names_of(scope)
    every, named_in = places.every(db, home_id), places.workspaces(db, home_id)

    def used_by(holders: list[Account]) -> set[str]:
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
    return {place.group for shown, place in every.items() if shown not in gone}


def _outlasts(db: Db, change: Change, names: set[str], remaining: list[int], kept: set[Group | None]) -> bool:
    """Whether a change that waits for approval is known to be about something else."""
    match change:
        case approvals.AddPin() | approvals.AddSharedPin():
            return change.account_id in remaining
        case approvals.RemovePins():
            return bool(entries.by_ids(db, Visibility.whole(remaining), change.pin_ids))
        case approvals.SaveSettings():
            # The last is the one to be opened.
            opened = change.values.get("openGroups") or []
            return bool(opened) and groups.from_written(opened[-1]) in kept
        case approvals.SetWorkspaceMetadata():
            return change.workspace not in names
        case approvals.UploadLocal(destination=str(destination)):
            return destination.rpartition(" ")[2] not in names
        case _:
            return isinstance(change, approvals.SignIn)
