"""Makes tokens. Only their digests are stored."""

import hashlib
import secrets
import time
from typing import Any, Literal

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import grants
from honcho_mcp.journal.auth.grants import Grant, Token, TokenKind
from honcho_mcp.journal.database import Db

# So that people and secret scanners can tell what a token is.
PREFIX = "hmcp_"
READ, READ_WRITE = "read", "read write"
_NAME_CHARACTERS = 80


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


def digest(secret: str) -> str:
    """Our secrets are too random to guess, so they need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def printable(name: str) -> str:
    """A stranger's text, less what could move a terminal's cursor or turn a line around."""
    kept = "".join(filter(str.isprintable, " ".join(name.split())))
    return kept[:_NAME_CHARACTERS].strip()


def new_grant(
    owner: str, kind: Literal["oauth", "token", "browser"], name: str, scope: str, **links: Any
) -> Grant:
    if not (name := printable(name)):
        raise UserError("A token needs a name, so that you can tell later which one to revoke.")
    return Grant(secrets.token_hex(6), owner, kind, name, scope, time.time(), **links)


def issue(db: Db, grant: Grant, kind: TokenKind, seconds: float | None, **details: object) -> str:
    """Stores a new grant with its first token, and returns that."""
    secret = new_secret()
    expires_at = None if seconds is None else time.time() + seconds
    grants.add(db, grant)
    grants.add_tokens(db, Token(digest(secret), grant.id, kind, grant.scope, expires_at, details or None))
    return secret


def issue_again(db: Db, grant_id: str) -> str | None:
    """Another code or cookie for a grant whose first may never have arrived. It lapses with the first.

    The same code would not do: a host that got it twice would use it twice, which revokes the grant.
    """
    if (first := grants.first_token(db, grant_id)) is None:
        return None
    secret = new_secret()
    grants.add_tokens(db, first._replace(digest=digest(secret)))
    return secret
