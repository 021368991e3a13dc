"""Gives places a table, and tells a group's exact name from its slug, which is all that 0001 kept."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op

from honcho_mcp.journal import text_index
from honcho_mcp.model import Entry
from honcho_mcp.text import passages

revision = "0002"
down_revision = "0001"

_KEY = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_NOTES = sa.table(
    "notes", sa.column("account_id"), sa.column("key"), sa.column("value", sa.JSON), sa.column("updated_at")
)


def upgrade() -> None:
    _upgrade_sessions()
    _upgrade_places()
    _index_passages()


def _texts(*names: str, **options: Any) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, **options) for name in names]


def _upgrade_sessions() -> None:
    op.drop_index("sessions_of_group")
    op.execute("ALTER TABLE sessions RENAME COLUMN group_name TO group_slug")
    for column in (
        *_texts("group_name", "group_conversation"),
        *_texts("base", nullable=False, server_default=""),
    ):
        op.add_column("sessions", column)
    is_groups = sa.text("group_slug IS NOT NULL")
    columns = ["account_id", "group_name", "group_slug"]
    op.create_index(
        "sessions_of_group", "sessions", columns, sqlite_where=is_groups, postgresql_where=is_groups
    )

    db = op.get_bind()
    db.execute(sa.text("UPDATE sessions SET base = name"))
    gone = set(db.scalars(sa.text("SELECT name FROM sessions WHERE forgotten_at IS NOT NULL")))
    named_so = {note.value["name"] for note in _take_notes("place ", keep=True)}
    for name in db.scalars(sa.text("SELECT DISTINCT name FROM sessions WHERE name LIKE '%-r%'")).all():
        # A project may be called model-r2.
        if (base := re.sub(r"-r\d+$", "", name)) in gone and name not in named_so:
            db.execute(
                sa.text("UPDATE sessions SET base = :base WHERE name = :name"), {"base": base, "name": name}
            )


def _upgrade_places() -> None:
    places = op.create_table(
        "places",
        sa.Column("account_id", _KEY, sa.ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
        *_texts("shown", primary_key=True),
        *_texts("name", "kind", "thread", nullable=False),
        *_texts("workspace", "agent", "project", "project_key", "user_prefix"),
        *_texts("group_slug", "group_name", "group_conversation"),
    )
    conversations = _create_table_of_places("group_conversations", *_texts("conversation", primary_key=True))
    guarded_calls = _create_table_of_places(
        "guarded_calls",
        *_texts("client", "caller", primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )

    rows, seen_in_groups, last_guarded = [], [], {}
    for note in _take_notes("place "):
        place, shown = note.value, note.key.removeprefix("place ")
        key, slug = {"account_id": note.account_id, "shown": shown}, place.pop("group")
        rows.append(key | place | {"group_slug": slug, "workspace": shown.rpartition("/")[0] or None})
        start = f"group-{slug}-"
        if slug and place["name"] == place["thread"] and place["name"].startswith(start):
            seen_in_groups.append(key | {"conversation": place["name"].removeprefix(start)})
        if slug or place["project"]:
            last_guarded[note.account_id] = key
    op.bulk_insert(places, rows)
    op.bulk_insert(conversations, seen_in_groups)
    guarded = [
        last_guarded[note.account_id] | {"client": "", "caller": "", "at": note.updated_at}
        for note in _take_notes("guarded")
        if note.account_id in last_guarded
    ]
    op.bulk_insert(guarded_calls, guarded)


def _index_passages() -> None:
    db = op.get_bind()
    long = sa.text("SELECT id FROM entries WHERE kind = 'message' AND length(content) > :most")
    one = sa.text("SELECT role, peer, content FROM entries WHERE id = :id")
    for entry_id in db.scalars(long, {"most": passages.LONGEST_WHOLE}).all():
        role, peer, content = db.execute(one, {"id": entry_id}).one()
        text_index.remove(db, [entry_id])
        text_index.add(db, [Entry(0, "message", "", role, peer, content, "", 0, id=entry_id)])


def _create_table_of_places(name: str, *columns: sa.Column[Any]) -> sa.Table:
    return op.create_table(
        name,
        sa.Column("account_id", _KEY, primary_key=True),
        *columns,
        *_texts("shown", primary_key=True),
        sa.ForeignKeyConstraint(
            ["account_id", "shown"], ["places.account_id", "places.shown"], ondelete="CASCADE"
        ),
    )


def _take_notes(prefix: str, *, keep: bool = False) -> list[sa.Row[Any]]:
    """Oldest first."""
    db, is_wanted = op.get_bind(), sa.func.substr(_NOTES.c.key, 1, len(prefix)) == prefix
    found = list(db.execute(sa.select(_NOTES).where(is_wanted).order_by(_NOTES.c.updated_at)))
    if not keep:
        db.execute(sa.delete(_NOTES).where(is_wanted))
    return found
