"""Turns wait in a held account while their project's policy file is not trusted."""

from collections.abc import Sequence
from dataclasses import replace

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.statements import Db
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.identity import Identity, identify, move
from honcho_mcp.scope.owners import Owner, settings_in
from honcho_mcp.sync import queueing
from honcho_mcp.text.clean import clean
from honcho_mcp.text.ids import digest_of


def apply(
    journal: Journal, owner: Owner, identity: Identity, settings: Settings, folders: Sequence[str]
) -> Identity:
    """The identity to use in `folders`: a held one, or else the given one with what was held for them."""
    if not folders:
        return identity
    with journal.read() as db:
        stored = accounts.of_owner(db, owner.name)
    # `store` keeps the mode, so that trusting a file never uploads what local mode recorded.
    here = [
        account
        for account in stored
        if (account.kind, account.store) == ("held", identity.mode)
        and account.folders[0] == folders[0]
        and set(account.folders) <= set(folders)
    ]
    if settings.untrusted_policy:
        waiting = [folder for folder in folders[1:] if owner.settings(folder).untrusted_policy]
        wanted = Account.held(owner.name, identity.mode, [folders[0], *waiting])
        if (held := next((account for account in here if account == wanted), None)) is None:
            with journal.write(owner.name) as db:
                held = accounts.ensure(db, wanted)
        earlier = [account for account in here if account != held]
        return replace(identity, account=held, readable=(held, *identity.readable, *earlier))
    for account in here if settings.enabled else ():
        with journal.write(owner.name) as db:
            _release(db, account, identity.account, settings)
    return identity


def lifted(identity: Identity) -> Identity:
    """For deletions, which do not wait for trust: Honcho may hold what came before the policy."""
    return replace(identity, account=identity.readable[1]) if identity.account.kind == "held" else identity


def release_trusted(journal: Journal, owner: Owner) -> None:
    with journal.read() as db:
        held = [account for account in accounts.of_owner(db, owner.name) if account.kind == "held"]
    for account in held:
        settings = settings_in(owner, account.folders)
        if not settings.untrusted_policy:
            settings = replace(settings, mode="local") if account.store == "local" else settings
            apply(journal, owner, identify(journal, owner, settings), settings, account.folders)


def _release(db: Db, held: Account, target: Account, settings: Settings) -> None:
    """Applies the policy that the turns were waiting for."""
    for page in entries.each(db, Within(Visibility.whole([held.id]))):
        unwanted = [] if settings.save_messages else [entry for entry in page if entry.kind == "message"]
        entries.erase(db, [entry.id for entry in unwanted])
        kept = [entry for entry in page if entry not in unwanted]
        for entry in kept:
            if (text := clean(entry.content, settings.redact_patterns).text) != entry.content:
                entry.content, entry.digest = text, digest_of(entry.kind, text)
                entries.rewrite(db, entry)
        if queueing.is_bound_for_honcho(target):
            queueing.enqueue(db, kept, settings)
    move(db, held, target)
