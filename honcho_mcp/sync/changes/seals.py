"""Tells whoever saved a fact that it was deleted, when neither side knows the other's id for it.

A conclusion carries no key of ours. If the reply to its write is lost, only its text links it to the
fact, and the log must hold no hash of that. So each machine that saves facts has an X25519 key, and
the hash is keyed with a secret that only the deleting machine and that one can compute.
"""

import hashlib
from collections.abc import Collection
from contextlib import suppress

from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.sync.changes import forgetting, log
from honcho_mcp.sync.changes.records import Deleted, MachineKey
from honcho_mcp.sync.writers import Route, pair_of
from honcho_mcp.text.ids import CHANGE_LOG


async def publish_key(route: Route) -> None:
    """Before the first fact is sent."""
    account_id = route.account.id
    if not (await route.runtime.read(lambda db: accounts.state(db, account_id))).log_key:
        private, public = _new_key()
        await log.append(route, [MachineKey(public)])
        await route.write(lambda db: accounts.set_state(db, account_id, log_key=private), durable=True)


async def seal(route: Route, tombstone: Entry, sessions: Collection[str | None], at: float) -> list[Deleted]:
    """A record for each session that a copy is deleted from. Empty if no other machine saves facts."""
    page = await route.honcho.messages(CHANGE_LOG, {"metadata": {"type": MachineKey.type}}, reverse=True)
    logged = [it.record for it in map(log.parse, page.items) if it and it.user == route.account.user_peer]
    keys = {record.key for record in logged if isinstance(record, MachineKey)}
    if own := (await route.runtime.read(lambda db: accounts.state(db, route.account.id))).log_key:
        keys.discard(_public(own))
    records = []
    for session in sessions if keys else ():
        private, public = _new_key()
        secrets = filter(None, (_secret(private, key) for key in keys))
        records.append(Deleted(public, sorted(_seal(each, tombstone) for each in secrets), at, session))
    return records


def apply(db: Db, account: Account, record: Deleted) -> None:
    """Erases what had been saved here by then. A later fact is a correction, or is said anew."""
    own = accounts.state(db, account.id).log_key
    if not (own and (secret := _secret(own, record.key))):
        return
    sessions = [record.session] if record.session else None
    within = Within(Visibility.whole([account.id]), ["fact"], sessions, before=record.at)
    saved = (it for page in entries.each(db, within) for it in page if it.origin == "here")
    meant = [it for it in saved if it.session == record.session and _seal(secret, it) in record.seals]
    for fact in meant:
        # A look by its text may have found such a later one.
        fact.remote_id = None
        entries.change(db, fact.id, remote_id=None)
    forgetting.erase_everywhere(db, account, meant, record.at)


def _seal(secret: bytes, fact: Entry) -> str:
    text = " ".join([*pair_of(fact).values(), fact.digest])
    return hashlib.blake2b(text.encode(), key=secret, digest_size=12).hexdigest()


# A recording hook has no time to load `cryptography`. Keys are in hex.


def _new_key() -> tuple[str, str]:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    private = X25519PrivateKey.generate().private_bytes_raw().hex()
    return private, _public(private)


def _public(private: str) -> str:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    return X25519PrivateKey.from_private_bytes(bytes.fromhex(private)).public_key().public_bytes_raw().hex()


def _secret(private: str, public: str) -> bytes | None:
    """None if `public` is no key: anyone may have written it."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

    with suppress(ValueError):
        theirs = X25519PublicKey.from_public_bytes(bytes.fromhex(public))
        return X25519PrivateKey.from_private_bytes(bytes.fromhex(private)).exchange(theirs)
    return None
