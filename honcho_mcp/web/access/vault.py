"""Encrypts the Honcho credentials that a multi-user server holds. Its key is never in the database."""

import base64
import json
import secrets
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir, write_atomic
from honcho_mcp.config.paths import data_dir, variable
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Journal

VARIABLE = "HONCHO_MCP_SECRET_KEY"
TICKET = "vault"
_SHORTEST = 32


class Vault:
    def __init__(self, secret: str, salt: str) -> None:
        key = Scrypt(salt.encode(), length=32, n=2**14, r=8, p=1).derive(secret.encode(errors="replace"))
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

    @classmethod
    def of(cls, journal: Journal) -> "Vault":
        """Refuses another key than the one that this journal was first used with."""
        with journal.write(tickets.LOCK) as db:
            known = tickets.get(db, TICKET)
            salt = known["salt"] if known else secrets.token_hex(16)
            vault = cls(_secret(), salt)
            if known is None:
                tickets.put(db, TICKET, {"salt": salt, "proof": vault.seal(True)}, None)
            elif not vault.open(known["proof"]):
                raise UserError(
                    f"This database's credentials were encrypted with another key. Give every replica the "
                    f"same {VARIABLE}. If the key is lost, run `honcho-mcp token revoke --all`: memory is "
                    "kept, and everyone signs in again."
                )
        return vault

    def seal(self, value: object) -> str:
        return self._cipher.encrypt(json.dumps(value).encode()).decode()

    def open(self, sealed: str) -> Any:
        """None for what this key did not seal."""
        try:
            return json.loads(self._cipher.decrypt(sealed))
        except InvalidToken:
            return None


def _secret() -> str:
    if chosen := variable(VARIABLE):
        if len(chosen) < _SHORTEST:
            raise UserError(f"{VARIABLE} needs at least {_SHORTEST} characters: try `openssl rand -hex 32`.")
        return chosen
    path = data_dir() / "server.key"
    try:
        if not path.exists():
            private_dir(path.parent)
            write_atomic(path, secrets.token_hex(32).encode())
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError as error:
        raise UserError(f"{path} cannot be used: {error.strerror}. Or set {VARIABLE}.") from None
