"""Works out the mode, workspace, user and account for some settings. This decides whose data goes where.

`plan` is pure: it gives the identity, and the steps that the journal needs first. `sync/adopt.py` takes them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, lanes
from honcho_mcp.journal.accounts import Account, Binding, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Role
from honcho_mcp.scope.caller import Owner
from honcho_mcp.text import ids
from honcho_mcp.upstream.links import ApiKey, Link

DEFAULT_WORKSPACE = "cursor"
# Stands in for the user's peer in local mode, and until it is known.
UNNAMED_USER = "user"
# The user of a pending account that waits only for its store. No peer can have this id.
ANY_USER = "*"


@dataclass(frozen=True)
class Identity:
    mode: Literal["local", "honcho"]
    workspace: str
    user: str | None
    home: Account
    # Where new rows go.
    account: Account
    # What reads may see: `account`, local mode's memory, and what is kept apart until the user is named.
    readable: tuple[Account, ...]
    # None in local mode and when not signed in.
    link: Link | None = None
    binding: Binding | None = None
    # Honcho is still purging this workspace, so it is neither read nor written.
    erasing: bool = False
    # Those of `readable` whose turns were for a URL that never worked. Only the person sends them here.
    unclaimed: tuple[Account, ...] = ()

    @property
    def user_peer(self) -> str:
        return self.user or UNNAMED_USER

    @property
    def account_ids(self) -> list[int]:
        return [account.id for account in self.readable]

    @property
    def unheld(self) -> "Identity":
        """For deletions, which do not wait for trust: Honcho may hold what came before the policy."""
        return replace(self, account=self.readable[1]) if self.account.kind == "held" else self

    def role_of(self, peer: str) -> Role:
        if peer == self.user:
            return "user"
        return "guest" if peer.startswith("guest-") else "agent"


@dataclass(frozen=True)
class IdentityQuery:
    owner: Owner
    settings: Settings
    # Those whose policies apply, the project first.
    folders: Sequence[str] = ()
    # Whether these are the owner's usual server, key, workspace and user. None compares them.
    is_default: bool | None = None
    # A call that names its own peers does not need the user. Turns go on waiting for the name.
    needs_user: bool = True


@dataclass(frozen=True)
class Situation:
    """All that an identity depends on."""

    owner: str
    settings: Settings
    link: Link | None
    accounts: Sequence[Account]
    # None if Honcho has never been configured.
    bindings: Bindings | None
    is_default: bool = True
    needs_user: bool = True
    folders: Sequence[str] = ()
    # Those of `folders` whose policy is not trusted yet.
    untrusted: Collection[str] = ()
    # Every URL that some setting names, and the pending accounts that have a backlog.
    configured_urls: Collection[str | None] = ()
    with_backlog: Collection[Account] = ()


class Step(NamedTuple):
    """create:    `account` is new
    configure: Honcho is in use from now on, so that losing its key does not bring back local mode
    name_user: `account` had no user, and becomes `target`
    merge:     what waits in the pending `account` is for `target`
    release:   the policy that the held `account` waited for is trusted, and its turns go to `target`
    """

    action: Literal["create", "configure", "name_user", "merge", "release"]
    account: Account
    target: Account | None = None


class Plan(NamedTuple):
    # As it will be once the steps are taken. Until then, a new account has no row id.
    identity: Identity
    steps: list[Step]


def look_up(db: Db, query: IdentityQuery) -> Plan:
    owner, settings = query.owner, query.settings
    stored = accounts.of_owner(db, owner.name)
    home = next((account for account in stored if account.kind == "home"), None)
    pending = [account for account in stored if account.kind == "pending"]
    folders = query.folders if owner.has_files else ()
    return plan(
        Situation(
            owner.name,
            settings,
            owner.link(settings) if settings.mode != "local" else None,
            stored,
            Bindings.load(db, home.id) if home else None,
            _is_default(owner, settings) if query.is_default is None else query.is_default,
            query.needs_user,
            folders,
            [
                folder
                for folder in folders
                if settings.untrusted_policy and owner.settings(folder).untrusted_policy
            ],
            [each.url for each in owner.every_settings()] if pending else (),
            [account for account in pending if lanes.any_open(db, account.id)],
        )
    )


def plan(situation: Situation) -> Plan:
    planner, settings = _Planner(situation), situation.settings
    home = planner.account(Account(situation.owner, "home"))
    is_configured = settings.mode or situation.bindings or situation.link or settings.url
    identity = planner.in_honcho(home) if is_configured and settings.mode != "local" else planner.local(home)
    return Plan(planner.under_policy(identity), planner.steps)


class _Planner:
    def __init__(self, situation: Situation) -> None:
        self.steps: list[Step] = []
        self._given, self._settings, self._link = situation, situation.settings, situation.link
        self._bindings = situation.bindings or Bindings()
        self._asked = asked_workspace(situation.settings)
        self._binding = self._bindings.of(self._link.fingerprint, self._asked) if self._link else None
        # As they will be after the steps so far.
        self._accounts = list(situation.accounts)

    def account(self, wanted: Account) -> Account:
        if wanted not in self._accounts:
            self._accounts.append(wanted)
            self.steps.append(Step("create", wanted))
        return self._accounts[self._accounts.index(wanted)]

    def local(self, home: Account) -> Identity:
        user, workspace = user_of(self._settings, None), self._asked or DEFAULT_WORKSPACE
        account = self.account(Account(home.owner, "local", workspace=workspace, user_peer=user or ""))
        earlier = _local_accounts(self._accounts, {workspace}, user or UNNAMED_USER)
        return Identity("local", workspace, user, home, account, _unique(account, *earlier))

    def in_honcho(self, home: Account) -> Identity:
        link, binding = self._link, self._binding
        if self._given.bindings is None and (link or self._settings.url):
            self.steps.append(Step("configure", home))
        user = user_of(self._settings, binding)
        usual, userless = self._account_of(user), self._account_of(ANY_USER)
        account = self._choose(user, usual, userless)
        if link and account.kind == "honcho":
            self._adopt_waiting(account, link, has_user=user is not None)
            user = account.user_peer or None

        guess = self._asked or (link and link.scoped_workspace) or DEFAULT_WORKSPACE
        workspace = binding.workspace if binding else guess
        waiting = [each for each in self._accounts if each in (usual, userless)]
        misdirected: list[Account] = []
        if link:
            # The account that this credential will have, once its store and user are known.
            store = self._bindings.live_store(binding)
            coming = Account(home.owner, "honcho", link.url, workspace, store, user or "")
            waiting += [
                each
                for each in self._accounts
                if is_made_by(each, self._settings, link)
                or may_adopt(each, coming, link, self._bindings, is_default=self._given.is_default)
            ]
            misdirected = [each for each in self._accounts if self._is_misdirected(each, coming, link)]
        workspaces = {workspace, DEFAULT_WORKSPACE} if self._given.is_default else {workspace}
        readable = _unique(
            account, *waiting, *misdirected, *_local_accounts(self._accounts, workspaces, user)
        )
        is_erasing = binding is not None and binding.store in self._bindings.erased
        unclaimed = tuple(each for each in misdirected if each in self._given.with_backlog)
        return Identity(
            "honcho", workspace, user, home, account, readable, link, binding, is_erasing, unclaimed
        )

    def under_policy(self, identity: Identity) -> Identity:
        """Turns wait in a held account while a folder's policy is not trusted, and leave it once it is."""
        folders = self._given.folders
        # `store` keeps the mode, so that trusting a file never uploads what local mode recorded.
        here = [
            account
            for account in self._accounts
            if folders and (account.kind, account.store) == ("held", identity.mode)
            if account.folders[0] == folders[0] and set(account.folders) <= set(folders)
        ]
        # The settings decide, not the files: one trusted since they were read is still not in them.
        if self._settings.untrusted_policy and folders:
            awaited = dict.fromkeys([folders[0], *(self._given.untrusted or folders)])
            held = self.account(Account.held(identity.home.owner, identity.mode, list(awaited)))
            return replace(identity, account=held, readable=_unique(held, *identity.readable, *here))
        if self._settings.enabled:
            self.steps += [Step("release", held, identity.account) for held in here]
        return identity

    def _account_of(self, user: str | None) -> Account:
        """The store's account for this user, or else the pending one that waits for the store or the user."""
        link, binding, owner = self._link, self._binding, self._given.owner
        if binding and user and (store := self._bindings.live_store(binding)):
            return Account(
                owner, "honcho", binding.url, binding.workspace, store, "" if user == ANY_USER else user
            )
        url = link.url if link else self._settings.url or ""
        # Turns recorded without a working credential are for the store that was last signed in to.
        last = self._bindings.last_used(url, self._asked)
        peer = ANY_USER if user == ANY_USER else _named_user(self._settings)
        claim = link.fingerprint if link else ""
        return Account(owner, "pending", url, self._asked, last.store if last else "", peer, claim)

    def _choose(self, user: str | None, usual: Account, userless: Account) -> Account:
        stored = self._accounts
        if user is None and not self._given.needs_user:
            # The store's account, or one without a user that the first to be named takes over.
            of_store = [each for each in stored if each.kind == userless.kind == "honcho"]
            return self.account(
                next((each for each in of_store[::-1] if each.store == userless.store), userless)
            )
        if user and usual.kind == "honcho" and usual not in stored and userless in stored:
            unnamed = stored.pop(stored.index(userless))
            stored.append(replace(usual, id=unnamed.id))
            self.steps.append(Step("name_user", unnamed, usual))
        return self.account(usual)

    def _adopt_waiting(self, account: Account, link: Link, *, has_user: bool) -> None:
        for waiting in [each for each in self._accounts if has_user or each.user_peer == ANY_USER]:
            is_default = self._given.is_default or is_made_by(waiting, self._settings, link)
            if may_adopt(waiting, account, link, self._bindings, is_default=is_default):
                self._accounts.remove(waiting)
                self.steps.append(Step("merge", waiting, account))

    def _is_misdirected(self, waiting: Account, target: Account, link: Link) -> bool:
        """Recorded with this credential or none, for a URL that never worked and that no setting names."""
        if not self._given.is_default or waiting.kind != "pending" or waiting.url in ("", link.url):
            return False
        corrected = replace(waiting, url=link.url, claim=link.fingerprint)
        return (
            (_had_no_key(waiting) or waiting.claim == replace(link, url=waiting.url).fingerprint)
            and may_adopt(corrected, target, link, self._bindings, is_default=True)
            and not any(
                each.url == waiting.url and each.verified_at for each in self._bindings.known.values()
            )
            and waiting.url not in self._given.configured_urls
        )


def _is_default(owner: Owner, settings: Settings) -> bool:
    """False for a project that names its own server, key, workspace or user."""
    default, fields = owner.settings(), ("url", "api_key", "workspace", "user_peer")
    is_same = all(getattr(settings, name) == getattr(default, name) for name in fields)
    return is_same and not settings.workspace_is_one_off


def _named_user(settings: Settings) -> str:
    return ids.exact_id(settings.user_peer) if settings.user_peer else ""


def user_of(settings: Settings, binding: Binding | None) -> str | None:
    """Never a guess: None when no source names the user, or when those that do disagree."""
    if settings.user_peer:
        return ids.exact_id(settings.user_peer)
    shared = settings.shared_peer_name and ids.exact_id(settings.shared_peer_name)
    names = {name for name in (shared, binding and binding.user_peer) if name}
    return names.pop() if len(names) == 1 else None


def is_userless(account: Account) -> bool:
    return (account.kind, account.user_peer) in (("honcho", ""), ("pending", ANY_USER))


def is_made_by(waiting: Account, settings: Settings, link: Link) -> bool:
    """A folder with its own key and no workspace has a default workspace of its own."""
    made = (link.fingerprint, asked_workspace(settings), _named_user(settings))
    return (waiting.claim, waiting.workspace, waiting.user_peer) == made


def asked_workspace(settings: Settings) -> str:
    return ids.exact_id(settings.workspace) if settings.workspace else ""


def may_adopt(waiting: Account, target: Account, link: Link, bindings: Bindings, *, is_default: bool) -> bool:
    """Whether what waits in a pending account is certain to be meant for `target`."""
    fits = (
        waiting.kind == "pending"
        and waiting.url in ("", target.url)
        and waiting.user_peer in ("", ANY_USER, target.user_peer)
        and (waiting.workspace == target.workspace or (not waiting.workspace and is_default))
    )
    if not fits or waiting.claim == link.fingerprint:
        return fits
    if waiting.claim:
        yielded = bindings.of(waiting.claim, waiting.workspace)
        if store := bindings.live_store(yielded):
            return store == target.store
        if not (yielded and yielded.refused) and not _had_no_key(waiting):
            # A key that Honcho never got to judge may be another organisation's.
            return False
    return waiting.store in ("", target.store)


def _had_no_key(waiting: Account) -> bool:
    return waiting.claim in ("", Link(waiting.url, ApiKey("")).fingerprint)


def with_user(session: str, stand_in: str | None, user: str | None) -> str:
    """A project session's name, with the user in place of the stand-in that it was first named with."""
    return ids.join(user, session.removeprefix(f"{stand_in}-")) if stand_in and user else session


def _local_accounts(stored: list[Account], workspaces: set[str], user: str | None) -> list[Account]:
    return [
        account
        for account in stored
        if account.kind == "local"
        and account.workspace in workspaces
        and (user is None or account.user_peer.lower() in ("", user.lower()))
    ]


def _unique(*found: Account) -> tuple[Account, ...]:
    return tuple(dict.fromkeys(found))
