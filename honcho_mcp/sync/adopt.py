"""Takes the steps of an identity's plan: makes its accounts, and hands them what has been waiting."""

from dataclasses import replace

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, entries, erasure, merging, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db, Journal
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.caller import Caller, Owner
from honcho_mcp.scope.identity import Identity, IdentityQuery, Step, is_userless, look_up, with_user
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.scope.session_names import revisions
from honcho_mcp.sync import queueing, scrubbing
from honcho_mcp.text.clean import clean
from honcho_mcp.text.ids import digest_of


def identify(journal: Journal, query: IdentityQuery) -> Identity:
    """Writes only if the plan has steps."""
    with journal.read() as db:
        identity, steps = look_up(db, query)
    if not steps:
        return identity
    with journal.write(query.owner.name) as db:
        # Planned again, since another process may have got there first.
        for step in look_up(db, query).steps:
            _take(db, step, query.settings)
        return look_up(db, query).identity


def usual_identity(caller: Caller) -> Identity:
    """The identity outside any project."""
    return identify(caller.journal, IdentityQuery(caller.owner, caller.owner.settings()))


async def release_trusted(runtime: Runtime, owner: Owner) -> None:
    """Lets go of the turns whose policy is now trusted, and of the traces of what it removes from them."""
    for account in await runtime.read(lambda db: accounts.of_owner(db, owner.name)):
        if account.kind == "held":
            settings = await in_thread(owner.settings_in, account.folders)
            if not settings.untrusted_policy:
                settings = replace(settings, mode="local") if account.store == "local" else settings
                await in_thread(identify, runtime.journal, IdentityQuery(owner, settings, account.folders))
    if home := await runtime.read(lambda db: accounts.home(db, owner.name)):
        await scrubbing.resume(runtime, home)


def _take(db: Db, step: Step, settings: Settings) -> None:
    account = accounts.ensure(db, step.account)
    match step:
        case Step("configure"):
            Bindings().save(db, account.id)
        case Step("name_user", target=Account() as target):
            merging.give_to(db, account, target.user_peer)
        case Step("merge", target=Account() as target):
            move(db, account, accounts.ensure(db, target))
        case Step("release", target=Account() as target):
            _release(db, account, accounts.ensure(db, target), settings)


def _release(db: Db, held: Account, target: Account, settings: Settings) -> None:
    """Applies the policy that the turns were waiting for."""
    for page in entries.each(db, Within(Visibility.whole([held.id]))):
        unwanted = [] if settings.save_messages else [entry for entry in page if entry.kind == "message"]
        entries.erase(db, [entry.id for entry in unwanted])
        has_removed = bool(unwanted)
        kept = [entry for entry in page if entry not in unwanted]
        for entry in kept:
            if (text := clean(entry.content, settings.redact_patterns).text) != entry.content:
                entry.content, entry.digest = text, digest_of(entry.kind, text)
                entries.rewrite(db, entry)
                has_removed = True
        if has_removed:
            # A context may have shown the text, and the files hold its traces.
            erasure.erase(db, home := accounts.ensure_home(db, held.owner), [])
            scrubbing.want(db, home)
        if target.is_for_honcho:
            queueing.enqueue(db, kept, settings)
    move(db, held, target)


def move(db: Db, source: Account, target: Account) -> None:
    """While they were apart, neither account knew which sessions the other had forgotten."""
    here, there = sessions.every(db, [source.id]), sessions.every(db, [target.id])
    gone = {session.name for session in here + there if session.forgotten_at}
    bases = {session.name: session.base for session in here + there}

    def renamed(session: Session) -> Session:
        name = with_user(session.name, session.user_prefix, target.user_peer)
        base = with_user(session.base, session.user_prefix, target.user_peer)
        if name in gone and not session.forgotten_at:
            name = next(new for new in revisions(base) if new not in gone and bases.get(new, base) == base)
        return replace(session, name=name, base=base)

    if purged := [renamed(session).name for session in here if session.purging]:
        home = accounts.ensure_home(db, source.owner)
        for page in entries.each(db, Within(Visibility.whole([target.id]), sessions=purged)):
            erasure.erase(db, home, page)
            scrubbing.want(db, home)
    if is_userless(source):
        merging.mark_user(db, source, target.user_peer)
    merging.merge(db, source, target, renamed)
