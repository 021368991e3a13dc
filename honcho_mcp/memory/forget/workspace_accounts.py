"""Which accounts hold something of the workspace in use, whether or not a call can read them."""

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, places, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE, asked_workspace
from honcho_mcp.scope.resolve import Scope


def names_of(scope: Scope) -> set[str]:
    """The default workspace goes by the usual name until Honcho has said which it is."""
    return {scope.identity.workspace, asked_workspace(scope.settings) or DEFAULT_WORKSPACE}


def of_workspace(db: Db, scope: Scope) -> list[Account]:
    """Local mode knows a workspace by its name alone. Otherwise another store's is another workspace."""
    identity = scope.identity
    store = identity.binding.store if identity.binding else identity.account.store
    url = identity.link.url if identity.link else identity.account.url

    def belongs(account: Account) -> bool:
        if account in identity.readable:
            return True
        if account.kind == "held":
            return not names_of(scope).isdisjoint(_held_for(db, scope, account))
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
