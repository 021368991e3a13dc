"""Which accounts an export covers, and what its lines must say to find their way back."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.identity import ANY_USER, user_of
from honcho_mcp.scope.resolve import Scope


@dataclass(frozen=True)
class ExportSection:
    """Where entries lie. The default is the workspace in use."""

    workspace: str | None = None
    # The project whose policy file they wait for.
    project: str | None = None


@dataclass(frozen=True)
class Selection:
    sections: dict[ExportSection, list[int]]
    # Accounts that are kept from Honcho although it is in use.
    local: set[int]
    # How many entries another sign-in or another user has, by workspace.
    left_out: Counter[str]

    @property
    def account_ids(self) -> list[int]:
        return [account_id for ids in self.sections.values() for account_id in ids]


def select(scope: Scope, *, everywhere: bool, any_store: bool = False) -> Selection:
    """All that is the person's, or only what `scope` reads.

    A store needs a credential that yields it, unless `any_store` says that the record of those may be lost.
    """
    identity = scope.identity
    sections: defaultdict[ExportSection, list[int]] = defaultdict(list, {ExportSection(): []})
    left_out: Counter[str] = Counter()
    with scope.journal.read() as db:
        owned = [account for account in accounts.of_owner(db, scope.owner) if account.kind != "home"]
        access = _Access(db, scope)
        for account in owned:
            if account.kind == "held" and (everywhere or account in identity.readable):
                sections[ExportSection(project=account.folders[0])].append(account.id)
            elif account in identity.readable:
                sections[ExportSection()].append(account.id)
            elif everywhere and access.covers(account, any_store):
                is_usual = account.workspace in ("", identity.workspace)
                sections[ExportSection(None if is_usual else account.workspace)].append(account.id)
            elif everywhere:
                count = entries.count(db, Within(Visibility.whole([account.id]), ["message", "fact", "pin"]))
                left_out[account.workspace or identity.workspace] += count
    local = {
        account.id
        for account in owned
        if identity.mode == "honcho" and "local" in (account.kind, account.store)
    }
    return Selection(dict(sections), local, +left_out)


class _Access:
    def __init__(self, db: Db, scope: Scope) -> None:
        owner = scope.caller.owner
        choices = owner.every_settings()
        self._keys = {link.fingerprint for settings in choices if (link := owner.link(settings))}
        known = (Bindings.load(db, scope.identity.home.id) or Bindings()).known
        bindings = [binding for (key, _), binding in known.items() if key in self._keys]
        self._stores = {binding.store for binding in bindings}
        users = {user_of(settings, binding) for settings in choices for binding in (None, *bindings)}
        self._users = {user.lower() for user in users if user}

    def covers(self, account: Account, any_store: bool) -> bool:
        return (
            (not self._users or account.user_peer.lower() in ("", ANY_USER, *self._users))
            and (any_store or account.store in ("", *self._stores))
            and account.claim in ("", *self._keys)
        )
