"""The token of a preview, and what the journal keeps so that any process can act on it. That is no text."""

import hmac
import secrets
from dataclasses import asdict, dataclass

from honcho_mcp.journal import accounts, cache
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.forget.asking import Ask
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text import ids

_KEPT_SECONDS = 86_400


@dataclass(frozen=True)
class Shown:
    # Keyed hashes of the topics that led to it.
    topics: list[str]
    ids: list[str]
    ask: Ask | None
    # A token works once: the asking turns have no end of their own.
    is_used: bool = False


def save(db: Db, target: ForgetTarget, about: str | None) -> str:
    """Returns its token."""
    scope, token = target.scope, token_of(db, target)
    earlier = get(db, scope, token)
    topics = {*(earlier.topics if earlier else ()), *([topic_of(db, scope, about)] if about else ())}
    shown = Shown(sorted(topics), target.ids, target.ask)
    keys = [token, *([target.ask.mark] if target.ask else [])]
    cache.drop_older(db, scope.identity.account.id, "preview", _KEPT_SECONDS)
    cache.put(db, scope.identity.account.id, "preview", dict.fromkeys(keys, asdict(shown)))
    return token


def get(db: Db, scope: Scope, key: str) -> Shown | None:
    """By its token, or the latest of the chat with this mark."""
    stored = cache.value(db, scope.identity.account.id, "preview", key) if ids.is_valid(key) else None
    return Shown(**stored | {"ask": stored["ask"] and Ask(**stored["ask"])}) if stored else None


def use_up(db: Db, scope: Scope, token: str) -> None:
    cache.put(db, scope.identity.account.id, "preview", {token: asdict(Shown([], [], None, is_used=True))})


def token_of(db: Db, target: ForgetTarget) -> str:
    """Keyed, so that nobody has it who has not been shown the preview."""
    start = target.ask and (target.ask.mark, target.ask.since)
    return "ok-" + _keyed(db, target.scope, f"{start} {sorted(target.covered)}")


def topic_of(db: Db, scope: Scope, about: str) -> str:
    return _keyed(db, scope, " ".join(about.casefold().split()))


def _keyed(db: Db, scope: Scope, subject: str) -> str:
    identity = scope.identity
    if (secret := accounts.state(db, identity.home.id).confirmation_secret) is None:
        accounts.set_state(db, identity.home.id, confirmation_secret=(secret := secrets.token_hex(16)))
    return hmac.new(secret.encode(), f"{identity.workspace} {subject}".encode(), "sha256").hexdigest()[:10]
