"""Ids: those that Honcho accepts, made from names, and those by which entries are recognised."""

import base64
import hashlib
import os
import re
import unicodedata
from functools import lru_cache

from honcho_mcp.config.errors import UserError
from honcho_mcp.model import Kind
from honcho_mcp.text.secrets.redaction import redact

MAX_LENGTH = 100
_HASH_LENGTH = 10
_ID = re.compile(r"[A-Za-z0-9_-]{1,512}")
# The change log's session in Honcho, and the peer that writes to it.
CHANGE_LOG = "honcho-mcp-changes"
PUBLIC_ID = re.compile(r"[mfp]_[a-z2-7]{12}")


def is_valid(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_HASH_LENGTH]


def join(*parts: str) -> str:
    """Joins ids with `-`. A result that is too long is cut, and ends in a hash of the whole."""
    whole = "-".join(parts)
    return whole if len(whole) <= MAX_LENGTH else _with_hash(whole, of=whole)


@lru_cache(maxsize=256)
def without_secret(name: str) -> str:
    """Ids go into URLs, results and Honcho. The hash keeps names apart that differ only in their secret."""
    rest, secrets = redact(name.encode(errors="replace").decode())
    return f"{rest}-{short_hash(name)}" if secrets else name


def name_id(name: str) -> str:
    """The id of a name, whatever its case, spacing or Unicode form: `Research Bot` is `research-bot`."""
    _refuse_blank(name, "A name")
    name = unicodedata.normalize("NFC", " ".join(without_secret(name).lower().split()))
    return _with_hash(_transliterated_slug(name), of=name) if needs_hash(name) else join(_slug(name))


def needs_hash(name: str) -> bool:
    """Whether its id ends in a hash, because ASCII letters and digits cannot spell it."""
    return not _slug(name) or any(map(_is_lost_in_slug, name))


def exact_id(text: str) -> str:
    """Keeps an id that may already exist in Honcho, and treats anything else as a name."""
    return text if is_valid(text) else name_id(text)


def conversation_id(text: str) -> str:
    """A host's ids are opaque, so two that differ only in case or punctuation stay apart."""
    _refuse_blank(text, "A conversation id")
    text = without_secret(text)
    return text if is_valid(text) else _with_hash(_transliterated_slug(text), of=text)


def _refuse_blank(text: str, what: str) -> None:
    if not text.strip():
        raise UserError(f"{what} cannot be blank. Give one with at least one visible character.")


def _is_lost_in_slug(character: str) -> bool:
    return not character.isascii() and (character.isalnum() or unicodedata.combining(character) > 0)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def _transliterated_slug(text: str) -> str:
    from anyascii import anyascii

    return _slug(anyascii(text))


def _with_hash(readable: str, *, of: str) -> str:
    start = readable[: MAX_LENGTH - _HASH_LENGTH - 1].rstrip("-")
    return f"{start or 'id'}-{short_hash(of)}"


def digest_of(kind: Kind, text: str) -> str:
    """A fact or a pin is the same whatever its case, spacing and final full stop."""
    if kind not in ("message", "summary"):
        text = " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。")
    return _hash(text).hex()


def public_id(kind: Kind, *identifying: str) -> str:
    """Random, unless `identifying` is given: then any journal gives that entry the same id."""
    source = _hash("\0".join(identifying)) if identifying else os.urandom(8)
    return f"{kind[0]}_{base64.b32encode(source).decode()[:12].lower()}"


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()
