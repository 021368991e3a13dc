"""The journal's tables. A change here needs a migration and a new REVISION. Times are Unix seconds."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    event,
    false,
    text,
)
from sqlalchemy.schema import SchemaItem

REVISION = "0002"

metadata = MetaData()

# SQLite numbers rows by itself only in a column declared exactly INTEGER.
_Key = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)
_ESCAPED = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_UNESCAPED = {private: surrogate for surrogate, private in _ESCAPED.items()}


class PathText(TypeDecorator[str]):
    """A path's bytes that are not UTF-8, which no database takes, are kept as private-use characters."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.translate(_ESCAPED)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.translate(_UNESCAPED)


def _account_id(*, primary_key: bool = False) -> Column[Any]:
    reference = ForeignKey("accounts.id", ondelete="CASCADE")
    return Column("account_id", _Key, reference, nullable=False, primary_key=primary_key)


def _columns(kind: Any, *names: str, **options: Any) -> list[Column[Any]]:
    return [Column(name, kind, **options) for name in names]


def _group() -> list[Column[str]]:
    return _columns(Text, "group_slug", "group_name", "group_conversation")


def _account_table(name: str, *items: SchemaItem) -> Table:
    """Its key starts with the account, and its rows go with it."""
    return Table(name, metadata, _account_id(primary_key=True), *items)


def _of_place() -> ForeignKeyConstraint:
    """Rows go with the place that their `shown` names."""
    theirs = places.c.account_id, places.c.shown
    return ForeignKeyConstraint(["account_id", "shown"], theirs, ondelete="CASCADE")


def _place_table(name: str, *items: SchemaItem) -> Table:
    return Table(name, metadata, Column("account_id", _Key, primary_key=True), *items, _of_place())


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition)}


@event.listens_for(metadata, "before_create")
def _same_conditions_in_postgres(target: MetaData, db: Connection, **_: object) -> None:
    """Declaring `postgresql_where` would load that dialect in every process, a tenth of a hook's time."""
    if db.dialect.name == "postgresql":
        for table in target.tables.values():
            for index in table.indexes:
                index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]


revision = Table("alembic_version", metadata, Column("version_num", Text, primary_key=True))

accounts = Table(
    "accounts",
    metadata,
    Column("id", _Key, primary_key=True),
    *_columns(Text, "owner", "kind", "url", "workspace", "store", "user_peer", "claim", nullable=False),
    UniqueConstraint("owner", "kind", "url", "workspace", "store", "user_peer", "claim", name="one_account"),
    sqlite_autoincrement=True,
)

# Apart from `accounts`, all of whose columns can be read from its index if the table is damaged.
account_states = _account_table(
    "account_states",
    *_columns(Double, "delivered_at", "failed_at", "imported_at"),
    *_columns(Text, "error", "erasure", "scrub", "confirmation_secret"),
    Column("scrub_whole", Boolean),
    Column("erased_stores", _Json),
    Column("log_position", Integer),
    Column("log_last", Text),
    Column("log_key", Text),
    Column("unshared", Boolean),
)

sessions = _account_table(
    "sessions",
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("base", Text, nullable=False, server_default=""),
    *_group(),
    Column("user_prefix", Text),
    Column("joined", _Json),
    Column("hides_messages", Boolean, nullable=False),
    Column("forgotten_at", Double),
    Column("purging", Boolean, nullable=False),
    Column("logged_at", Double),
    Column("shared_audience", Boolean, nullable=False, server_default=false()),
    Column("pulled", Boolean, nullable=False, server_default=false()),
    Index("sessions_of_group", "account_id", "group_name", "group_slug", **_where("group_slug IS NOT NULL")),
    Index("forgotten_sessions", "account_id", **_where("forgotten_at IS NOT NULL")),
)

rebuilds = _account_table(
    "rebuilds",
    Column("session", Text, primary_key=True),
    Column("present", Text, nullable=False),
    Column("ids", JSON, nullable=False),
    Column("claim", Text),
    Column("heard_at", Double, nullable=False),
)

# These belong to an owner's home account, since a session's id decides which account a call uses.

places = _account_table(
    "places",
    # The session's id, after its workspace where that is not the default.
    Column("shown", Text, primary_key=True),
    *_columns(Text, "name", "kind", "thread", nullable=False),
    # The workspace that it was named in, if known.
    Column("workspace", Text),
    *_columns(Text, "agent", "user_prefix"),
    *_columns(PathText, "project", "project_key"),
    *_group(),
)

group_conversations = _place_table(
    "group_conversations",
    *_columns(Text, "conversation", "shown", primary_key=True),
)

guarded_calls = _place_table(
    "guarded_calls",
    *_columns(Text, "client", "caller", primary_key=True),
    Column("at", Double, nullable=False),
    Column("shown", Text, primary_key=True),
)

forks = _place_table(
    "forks",
    # A hash of the host's id for it.
    Column("conversation", Text, primary_key=True),
    Column("shown", Text, nullable=False),
)

chats = Table(
    "chats",
    metadata,
    Column("account_id", _Key, nullable=False),
    *_columns(Text, "shown", "thread", "mark", "agent", nullable=False),
    Column("off_record", Boolean, nullable=False),
    *_columns(Double, "started_at", "active_at", "said_at", nullable=False),
    *_columns(Text, "said", "said_with", "asked"),
    Column("contexts", Integer, nullable=False),
    Column("project", PathText),
    Column("id", _Key, primary_key=True),
    _of_place(),
    UniqueConstraint("account_id", "mark", "thread", "agent", name="one_chat"),
    Index("chats_by_activity", "account_id", "active_at"),
    sqlite_autoincrement=True,
)

context_given = Table(
    "context_given",
    metadata,
    Column("chat_id", _Key, ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True),
    Column("item", Text, primary_key=True),
    Column("context", Integer, nullable=False),
    Column("version", Text, nullable=False),
)

recalls = Table(
    "recalls",
    metadata,
    _account_id(),
    *_columns(Text, "thread", "agent", nullable=False),
    *_columns(Text, "chat", "said"),
    Column("is_sure", Boolean, nullable=False),
    Column("parts", JSON, nullable=False),
    Column("at", Double, nullable=False),
    Column("id", _Key, primary_key=True),
    Index("recalls_of_message", "said", "thread"),
    sqlite_autoincrement=True,
)

project_visits = _account_table(
    "project_visits",
    Column("project", PathText, primary_key=True),
    *_columns(Text, "head", "branch", nullable=False),
)

entries = Table(
    "entries",
    metadata,
    _account_id(),
    *_columns(Text, "kind", "public_id", "role", "peer", "content", "digest", nullable=False),
    Column("created_at", Double, nullable=False),
    *_columns(Text, "session", "thread", "agent", "source_id"),
    Column("reply_to", _Key),
    Column("metadata", _Json),
    Column("remote_id", Text),
    Column("forgotten_at", Double),
    Column("id", _Key, primary_key=True),
    Column("chat", Text),
    Column("core", Boolean, nullable=False, server_default=false()),
    Column("project", PathText),
    Column("origin", Text, nullable=False, server_default="here"),
    UniqueConstraint("public_id", "account_id", name="one_public_id"),
    Index("entries_by_digest", "digest", "created_at"),
    Index("entries_of_session", "account_id", "session", "created_at"),
    Index("entries_of_kind", "account_id", "kind", "created_at", "forgotten_at"),
    Index("entries_by_question", "reply_to", **_where("reply_to IS NOT NULL")),
    Index("entries_of_chat", "chat", "created_at", **_where("chat IS NOT NULL")),
    Index("core_facts", "account_id", "kind", "created_at", "forgotten_at", **_where("core")),
    Index("entries_by_remote_id", "remote_id", **_where("remote_id IS NOT NULL")),
    sqlite_autoincrement=True,
)


def _entry_id(kind: Any) -> Column[Any]:
    return Column("entry_id", kind, ForeignKey("entries.id", ondelete="CASCADE"), primary_key=True)


# In SQLite, these two are not keyed by their row numbers, which a scrub changes.

entry_vectors = Table(
    "entry_vectors",
    metadata,
    _entry_id(BigInteger),
    Column("model", Text, nullable=False),
    Column("block", BigInteger, nullable=False),
    Column("parts", LargeBinary, nullable=False),
)

vector_blocks = Table(
    "vector_blocks",
    metadata,
    Column("name", BigInteger, primary_key=True, autoincrement=False),
    _account_id(),
    Column("model", Text, nullable=False),
    # Random, and new at each change.
    Column("version", BigInteger, nullable=False),
    Column("size", Integer, nullable=False),
    *_columns(LargeBinary, "entry_ids", "signs", nullable=False),
    Index("vector_blocks_of_account", "account_id", "model", "size", "name", "version"),
)

vector_queue = Table(
    "vector_queue",
    metadata,
    _entry_id(_Key),
    Column("created_at", Double, nullable=False),
    Column("claim", BigInteger),
    Column("claimed_at", Double),
    Index("vector_queue_by_time", "created_at", "entry_id"),
)

# One row, once anything has been embedded.
vector_model = Table(
    "vector_model",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("identity", Text, nullable=False),
    Column("requeued", Boolean, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    _account_id(),
    *_columns(Text, "lane", "action", nullable=False),
    Column("payload", JSON, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("entry_id", _Key),
    Column("state", Text, nullable=False),
    Column("failures", Integer, nullable=False),
    *_columns(Double, "attempted_at", "missed_at"),
    Column("error", Text),
    Column("id", _Key, primary_key=True),
    Index("outbox_of_lane", "account_id", "lane", "id"),
    Index("outbox_by_entry", "entry_id"),
    sqlite_autoincrement=True,
)

lanes = _account_table(
    "lanes",
    Column("name", Text, primary_key=True),
    Column("urgency", Double, nullable=False),
    Column("holder", Text),
    *_columns(Double, "busy_since", "busy_until", nullable=False),
    Column("stalls", Integer, nullable=False),
)

pulls = _account_table(
    "pulls",
    *_columns(Text, "holder", "error", "swept_session"),
    *_columns(Double, "held_until", "caught_up_at", "news_at", "since", "news_from", "profile_at"),
    Column("has_shared_view", Boolean),
    Column("frequent", _Json),
    *_columns(BigInteger, "sweep_steps", "swept_fact"),
)

pull_cursors = _account_table(
    "pull_cursors",
    Column("listing", Text, primary_key=True),
    *_columns(Double, "done_to", "top", "until"),
    Column("page", Integer, nullable=False),
)

pulled_sessions = _account_table(
    "pulled_sessions",
    Column("honcho_id", Text, primary_key=True),
    *_columns(Double, "created_at", "active_at", "oldest_at", nullable=False),
    *_columns(Integer, "unread_pages", "read_to", nullable=False),
    *_columns(Text, "first_id", "last_id"),
    Column("has_news", Boolean, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("summarised", Integer, nullable=False),
)

workspaces = _account_table(
    "workspaces",
    *_columns(Text, "credential", "asked", primary_key=True),
    *_columns(Text, "url", "workspace", nullable=False),
    *_columns(Text, "created_at", "user_peer"),
    *_columns(Boolean, "unreadable", "refused", nullable=False),
    Column("renamed", JSON, nullable=False),
    Column("verified_at", Double, nullable=False),
)

agent_names = _account_table(
    "agent_names",
    Column("name", Text, primary_key=True),
    Column("peer", Text, nullable=False),
    # In the order in which they were given, since an agent goes by its latest.
    Column("position", Integer, nullable=False),
)

# What an agent has reported of late in a conversation, by public id.
conversations = _account_table(
    "conversations",
    *_columns(Text, "thread", "agent", primary_key=True),
    *_columns(Double, "exchanged_at", "reported_at"),
    *_columns(_Json, "exchange", "reported", "joined"),
)

# By thread, since a session's name changes once the user's is known.
imported_threads = _account_table(
    "imported_threads",
    Column("thread", Text, primary_key=True),
    Column("imported_at", Double, nullable=False),
)

approvals = _account_table(
    "approvals",
    Column("id", Text, primary_key=True),
    *_columns(Text, "action", "summary", nullable=False),
    *_columns(JSON, "arguments", "removals", nullable=False),
    Column("asker", Text),
    Column("asked_at", Double, nullable=False),
    Column("asked_by", Text),
)

open_turns = _account_table(
    "open_turns",
    # The host, and a hash of its id for the conversation.
    Column("conversation", Text, primary_key=True),
    Column("project", PathText),
    *_columns(Text, "workspace", "session", "recorded_prompt"),
    *_columns(JSON, "ids", "earlier_ids", "prompts", "activity", "replies", "seen", nullable=False),
    Column("state", Text, nullable=False),
    Column("saved_at", Double, nullable=False),
)

cache = _account_table(
    "cache",
    *_columns(Text, "kind", "key", primary_key=True),
    Column("value", JSON, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# By a credential's fingerprint, since Honcho's limit does not know our accounts. A row lapses in a minute.
import_paces = Table(
    "import_paces",
    metadata,
    Column("credential", Text, primary_key=True),
    *_columns(Double, "gap", "next_step_at", "expires_at", nullable=False),
    *_columns(Boolean, "has_stepped", "has_waited", nullable=False),
)

# The rest serves HTTP.

owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
)

credentials = Table(
    "credentials",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("sealed", Text, nullable=False),
    Column("refused", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
)

clients = Table(
    "clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("details", JSON, nullable=False),
    Column("saved_at", Double, nullable=False),
    Column("fresh_until", Double),
    Column("approved", Boolean, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, ForeignKey("owners.name", ondelete="CASCADE"), nullable=False, index=True),
    *_columns(Text, "kind", "name", "scope", nullable=False),
    Column("created_at", Double, nullable=False),
    *_columns(Text, "audience", "client_id"),
    Column("credential_id", Text, ForeignKey("credentials.id", ondelete="CASCADE"), index=True),
    *_columns(Text, "returns_to", "browser", "made_from", "used_from"),
    Column("used_at", Double),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), nullable=False, index=True),
    *_columns(Text, "kind", "scope", nullable=False),
    Column("expires_at", Double),
    Column("details", _Json),
    Column("spent_at", Double),
)

tickets = Table(
    "tickets",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
    Column("expires_at", Double),
)
