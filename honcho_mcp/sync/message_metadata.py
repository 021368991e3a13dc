"""What we keep in the metadata of a message in Honcho, beside whatever its writer put there."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from honcho_mcp.config import limits
from honcho_mcp.model import Entry, Role
from honcho_mcp.scope import handles
from honcho_mcp.sync.session_ids import ORIGINAL_KEY
from honcho_mcp.text import ids

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import HonchoMessage

# Top-level, because Honcho's filters silently match nothing below that.
DELIVERY_KEY = "honcho_mcp_key"
FORGOTTEN = "honcho_mcp_forgotten"
DETAILS = "honcho_mcp_details"
RESERVED = (DELIVERY_KEY, FORGOTTEN, DETAILS, ORIGINAL_KEY)
# Honcho's limit.
MOST_KEYS = 100
# Honcho does not show which messages a fact was derived from, but filters on it. A saved fact has none.
SAVED_FACTS = {"level": "explicit", "NOT": [{"metadata": {"message_ids": []}}]}


@dataclass(frozen=True)
class Details:
    """What another machine needs to store a message as we do. Named as in `Entry`, and free of paths."""

    role: Role | None = None
    agent: str | None = None
    thread: str | None = None
    chat: str | None = None
    source_id: str | None = None
    # The public id of the message that it answers.
    answers: str | None = None


def is_foreign(message: "HonchoMessage") -> bool:
    """Another tool wrote it there, and may go on using that id."""
    return DELIVERY_KEY not in message.metadata and ORIGINAL_KEY not in message.metadata


def is_marked_forgotten(message: "HonchoMessage") -> bool:
    return message.metadata.get(FORGOTTEN) is True


def without_ours(metadata: dict[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (metadata or {}).items() if key not in RESERVED}


def to_send(message: Entry, key: str, answers: str | None) -> dict[str, Any]:
    metadata = without_ours(message.metadata) | {DELIVERY_KEY: key}
    if not ids.PUBLIC_ID.fullmatch(message.public_id):
        # Another tool's, which an export has brought from another store.
        metadata[ORIGINAL_KEY] = message.public_id
    details = Details(message.role, message.agent, message.thread, message.chat, message.source_id, answers)
    # The mark has first claim on the last free key.
    if len(metadata) + 2 <= MOST_KEYS:
        metadata[DETAILS] = {name: value for name, value in vars(details).items() if value}
    return metadata


def details_of(message: "HonchoMessage") -> Details:
    """Anyone with the key may have written them, so what is malformed is left out."""
    tests = {
        "role": get_args(Role).__contains__,
        "agent": ids.is_valid,
        "thread": ids.is_valid,
        "chat": handles.is_mark,
        "source_id": lambda text: len(text) <= limits.NAME_CHARACTERS and text.isprintable(),
        "answers": ids.is_valid,
    }
    given = message.metadata.get(DETAILS)
    texts: dict[str, Any] = given if isinstance(given, dict) else {}
    return Details(
        **{
            name: texts[name]
            for name, fits in tests.items()
            if isinstance(texts.get(name), str) and fits(texts[name])
        }
    )
