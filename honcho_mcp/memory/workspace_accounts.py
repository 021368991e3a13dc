"""Which accounts hold something of the workspace in use, whether or not a call can read them."""

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory.owners import settings_in
from honcho_mcp.memory.scope import Scope
from honcho_mcp.memory.stores import DEFAULT_WORKSPACE, Bindings, asked_workspace


def of_workspace(db: Db, scope: Scope) -> list[Account]:
    """Local mode knows a workspace by its name alone. Otherwise another store's is another workspace."""
    identity = scope.identity
    store = identity.binding.store if identity.binding else identity.account.store
    url = identity.link.url if identity.link else identity.account.url
    bindings = Bindings.of_owner(db, scope.owner)

    def belongs(account: Account) -> bool:
        if account in identity.readable:
            return True
        if account.kind == "home" or _workspace_of(account, scope, bindings) != identity.workspace:
            return False
        if identity.mode == "local" or account.kind in ("local", "held"):
            return True
        return account.url in ("", url) and account.store in ("", store)

    return list(filter(belongs, accounts.of_owner(db, scope.owner)))


def _workspace_of(account: Account, scope: Scope, bindings: Bindings) -> str:
    named = account.workspace
    if account.kind == "held":
        try:
            named = asked_workspace(settings_in(scope.caller.owner, account.folders))
        except UserError:  # Its policy file cannot be read, so it names no other workspace.
            named = asked_workspace(scope.caller.owner.settings())
    if named:
        return named
    if not asked_workspace(scope.settings):
        return scope.identity.workspace
    default = bindings.of(
        account.claim or (scope.identity.link.fingerprint if scope.identity.link else ""), ""
    )
    return default.workspace if default else DEFAULT_WORKSPACE
