"""Works out the mode, workspace, user and account for some settings, without asking Honcho."""

from dataclasses import dataclass, replace
from typing import Literal

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, entries, erasure, lanes, merging, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.sessions import Session
from honcho_mcp.journal.statements import Db
from honcho_mcp.model import Role, Visibility, Within
from honcho_mcp.scope.owners import Owner
from honcho_mcp.scope.runtime import Caller
from honcho_mcp.scope.stores import DEFAULT_WORKSPACE, Binding, Bindings, asked_workspace
from honcho_mcp.sync import scrubbing
from honcho_mcp.text import ids
from honcho_mcp.upstream.links import ApiKey, Link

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

    def role_of(self, peer: str) -> Role:
        if peer == self.user:
            return "user"
        return "guest" if peer.startswith("guest-") else "agent"


def identify(
    journal: Journal,
    owner: Owner,
    settings: Settings,
    *,
    is_default: bool | None = None,
    needs_user: bool = True,
) -> Identity:
    """Also hands the account whatever has been waiting for it to become known.

    A call that names its own peers does not need the user. While none is known it gets the store's account,
    or one without a user that the first to be named takes over. Turns go on waiting for the name.
    """
    if is_default is None:
        is_default = _is_default(owner, settings)
    with journal.read() as db:
        identity = _identify(db, owner, settings, is_default, needs_user, may_write=False)
    if identity is None:
        with journal.write(owner.name) as db:
            identity = _identify(db, owner, settings, is_default, needs_user, may_write=True)
    assert identity is not None
    return identity


def usual_identity(caller: Caller) -> Identity:
    """The identity outside any project."""
    return identify(caller.journal, caller.owner, caller.owner.settings())


def _identify(
    db: Db, owner: Owner, settings: Settings, is_default: bool, needs_user: bool, *, may_write: bool
) -> Identity | None:
    """None when something must first be written and `may_write` is false."""
    stored = accounts.of_owner(db, owner.name)

    def find(wanted: Account) -> Account | None:
        found = next((account for account in stored if account == wanted), None)
        return found or (accounts.ensure(db, wanted) if may_write else None)

    if (home := find(Account(owner.name, "home"))) is None:
        return None
    bindings = Bindings.load(db, home.id)
    link = owner.link(settings) if settings.mode != "local" else None
    asked = asked_workspace(settings)

    if settings.mode == "local" or not (settings.mode or bindings or link or settings.url):
        user = user_of(settings, None)
        account = find(
            Account(owner.name, "local", workspace=asked or DEFAULT_WORKSPACE, user_peer=user or "")
        )
        if account is None:
            return None
        earlier = _local_accounts(stored, {account.workspace}, user or UNNAMED_USER)
        return Identity("local", account.workspace, user, home, account, _unique(account, *earlier))

    if bindings is None:
        bindings = Bindings()
        if link or settings.url:
            if not may_write:
                return None
            bindings.save(db, home.id)
    binding = bindings.of(link.fingerprint, asked) if link else None
    user = user_of(settings, binding)
    wanted = usual = _wanted(owner, settings, link, bindings, user)
    userless = _wanted(owner, settings, link, bindings, ANY_USER)
    if user is None and not needs_user:
        of_store = [each for each in stored if each.kind == userless.kind == "honcho"]
        wanted = next((each for each in reversed(of_store) if each.store == userless.store), userless)
    elif user and wanted.kind == "honcho" and wanted not in stored and userless in stored:
        if not may_write:
            return None
        merging.give_to(db, stored.pop(stored.index(userless)), user)
    if (account := find(wanted)) is None:
        return None

    if link and account.kind == "honcho":
        for waiting in [each for each in stored if user or each.user_peer == ANY_USER]:
            is_its_default = is_default or is_made_by(waiting, settings, link)
            if may_adopt(waiting, account, link, bindings, is_default=is_its_default):
                if not may_write:
                    return None
                move(db, waiting, account)
                stored.remove(waiting)
        user = account.user_peer or None

    workspace = (
        binding.workspace if binding else asked or (link and link.scoped_workspace) or DEFAULT_WORKSPACE
    )
    local = _local_accounts(stored, {workspace, DEFAULT_WORKSPACE} if is_default else {workspace}, user)
    erasing = binding is not None and binding.store in bindings.erased
    # What this credential recorded before its store was known waits in a pending account of its own.
    apart = [
        each for each in stored if each in (usual, userless) or (link and is_made_by(each, settings, link))
    ]
    misdirected: list[Account] = []
    if link:
        # The account that this credential will have, once its store and user are known.
        coming = Account(owner.name, "honcho", link.url, workspace, bindings.live_store(binding), user or "")
        apart += [each for each in stored if may_adopt(each, coming, link, bindings, is_default=is_default)]
        misdirected = [
            each for each in stored if is_default and _is_misdirected(owner, each, coming, link, bindings)
        ]
    readable = _unique(account, *apart, *misdirected, *local)
    unclaimed = tuple(each for each in misdirected if lanes.any_open(db, each.id))
    return Identity("honcho", workspace, user, home, account, readable, link, binding, erasing, unclaimed)


def user_of(settings: Settings, binding: Binding | None) -> str | None:
    """Never a guess: None when no source names the user, or when those that do disagree."""
    if settings.user_peer:
        return ids.exact_id(settings.user_peer)
    shared = settings.shared_peer_name and ids.exact_id(settings.shared_peer_name)
    names = {name for name in (shared, binding and binding.user_peer) if name}
    return names.pop() if len(names) == 1 else None


def _wanted(
    owner: Owner, settings: Settings, link: Link | None, bindings: Bindings, user: str | None
) -> Account:
    asked = asked_workspace(settings)
    binding = bindings.of(link.fingerprint, asked) if link else None
    if binding and user and (store := bindings.live_store(binding)):
        peer = "" if user == ANY_USER else user
        return Account(owner.name, "honcho", binding.url, binding.workspace, store, peer)
    url = link.url if link else settings.url or ""
    # Turns recorded without a working credential are for the store that was last signed in to.
    last = bindings.last_used(url, asked)
    named = ids.exact_id(settings.user_peer) if settings.user_peer else ""
    peer, claim = ANY_USER if user == ANY_USER else named, link.fingerprint if link else ""
    return Account(owner.name, "pending", url, asked, last.store if last else "", peer, claim)


def is_userless(account: Account) -> bool:
    return (account.kind, account.user_peer) in (("honcho", ""), ("pending", ANY_USER))


def is_made_by(waiting: Account, settings: Settings, link: Link) -> bool:
    """A folder with its own key and no workspace has a default workspace of its own."""
    named = ids.exact_id(settings.user_peer) if settings.user_peer else ""
    asked = asked_workspace(settings)
    return (waiting.claim, waiting.workspace, waiting.user_peer) == (link.fingerprint, asked, named)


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


def _is_misdirected(owner: Owner, waiting: Account, target: Account, link: Link, bindings: Bindings) -> bool:
    """Recorded with this credential or none, for a URL where no Honcho ever took it and no setting points."""
    if waiting.kind != "pending" or waiting.url in ("", link.url):
        return False
    corrected = replace(waiting, url=link.url, claim=link.fingerprint)
    return (
        (_had_no_key(waiting) or waiting.claim == replace(link, url=waiting.url).fingerprint)
        and may_adopt(corrected, target, link, bindings, is_default=True)
        and not any(known.url == waiting.url and known.verified_at for known in bindings.known.values())
        and all(settings.url != waiting.url for settings in owner.every_settings())
    )


def move(db: Db, source: Account, target: Account) -> None:
    """While they were apart, neither account knew which sessions the other had forgotten."""
    from honcho_mcp.scope.session_names import revisions

    here, there = sessions.every(db, [source.id]), sessions.every(db, [target.id])
    gone = {session.name for session in here + there if session.forgotten_at}
    bases = {session.name: session.base for session in here + there}

    def renamed(session: Session) -> Session:
        name, base = (
            with_user(each, session.user_prefix, target.user_peer) for each in (session.name, session.base)
        )
        if name in gone and not session.forgotten_at:
            name = next(
                each for each in revisions(base) if each not in gone and bases.get(each, base) == base
            )
        return replace(session, name=name, base=base)

    if purged := [renamed(session).name for session in here if session.purging]:
        home = accounts.ensure_home(db, source.owner)
        for page in entries.each(db, Within(Visibility.whole([target.id]), sessions=purged)):
            erasure.erase(db, home, page)
            scrubbing.want(db, home)
    if is_userless(source):
        merging.mark_user(db, source, target.user_peer)
    merging.merge(db, source, target, renamed)


def with_user(session: str, stand_in: str | None, user: str | None) -> str:
    """A project session's name, with the user in place of the stand-in that it was first named with."""
    return ids.join(user, session.removeprefix(f"{stand_in}-")) if stand_in and user else session


def _is_default(owner: Owner, settings: Settings) -> bool:
    """False for a project that names its own server, key, workspace or user."""
    if settings.workspace_is_one_off:
        return False
    default = owner.settings()
    fields = ("url", "api_key", "workspace", "user_peer")
    return all(getattr(settings, name) == getattr(default, name) for name in fields)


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
