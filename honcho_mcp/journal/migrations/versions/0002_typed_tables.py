"""Moves each kind of note into a table of its own, and tells a group's exact name from its slug."""

import re
from collections import defaultdict
from functools import partial
from itertools import chain
from typing import Any

import sqlalchemy as sa
from alembic import op

from honcho_mcp.config.paths import folder_key
from honcho_mcp.journal import text_index
from honcho_mcp.journal.schema import PathText
from honcho_mcp.text import terms

revision = "0002"
down_revision = "0001"

_KEY = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_NOTES = sa.text(
    "SELECT account_id, substr(key, :start) AS key, value, updated_at FROM notes "
    "WHERE substr(key, 1, :start - 1) = :prefix AND account_id IN (SELECT id FROM accounts) "
    "ORDER BY updated_at"
).columns(value=sa.JSON)

_Row = dict[str, Any]
_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    _upgrade_sessions()
    _add_rebuilds()
    _upgrade_places()
    _add_chats()
    _add_recalls()
    _add_pulls()
    _label_facts()
    _upgrade_states()
    _upgrade_bindings()
    _upgrade_conversations()
    _upgrade_waiting()
    _upgrade_cache()
    _upgrade_grants()
    op.drop_table("notes")
    _index_passages()
    _create_vectors()


def _upgrade_sessions() -> None:
    op.drop_index("sessions_of_group")
    op.execute("ALTER TABLE sessions RENAME COLUMN group_name TO group_slug")
    for column in _columns("group_name group_conversation") + _required("base", server_default=""):
        op.add_column("sessions", column)
    op.add_column("sessions", *_columns("logged_at", sa.Double))
    op.add_column("sessions", *_required("shared_audience", sa.Boolean, server_default=sa.false()))
    is_groups = sa.text("group_slug IS NOT NULL")
    columns = ["account_id", "group_name", "group_slug"]
    op.create_index(
        "sessions_of_group", "sessions", columns, sqlite_where=is_groups, postgresql_where=is_groups
    )

    db = op.get_bind()
    db.execute(sa.text("UPDATE sessions SET base = name"))
    gone = set(db.scalars(sa.text("SELECT name FROM sessions WHERE forgotten_at IS NOT NULL")))
    named_so = {note.value["name"] for note in _notes("place ")}
    for name in db.scalars(sa.text("SELECT DISTINCT name FROM sessions WHERE name LIKE '%-r%'")).all():
        # A project may be called model-r2.
        if (base := re.sub(r"-r\d+$", "", name)) in gone and name not in named_so:
            db.execute(
                sa.text("UPDATE sessions SET base = :base WHERE name = :name"), {"base": base, "name": name}
            )


def _add_rebuilds() -> None:
    ids = _required("present") + _required("ids", sa.JSON)
    _create("rebuilds", [], _key("session"), ids, _columns("claim"), _required("heard_at", sa.Double))


def _upgrade_places() -> None:
    places, seen_in_groups, last_guarded = [], [], {}
    for note in _notes("place "):
        place, slug = note.value, note.value["group"]
        key = {"account_id": note.account_id, "shown": note.key}
        places.append(key | place | {"group_slug": slug, "workspace": note.key.rpartition("/")[0] or None})
        start = f"group-{slug}-"
        if slug and place["name"] == place["thread"] and place["name"].startswith(start):
            seen_in_groups.append(key | {"conversation": place["name"].removeprefix(start)})
        if slug or place["project"]:
            last_guarded[note.account_id] = key
    guarded = [
        last_guarded[note.account_id] | {"client": "", "caller": "", "at": note.updated_at}
        for note in _notes("guarded")
        if note.account_id in last_guarded
    ]
    texts = _columns("workspace agent user_prefix group_slug group_name group_conversation")
    paths = _columns("project project_key", PathText)
    _create("places", places, _key("shown"), _required("name kind thread"), texts, paths)
    _create("group_conversations", seen_in_groups, _key("conversation shown"), of_place=True)
    _create(
        "guarded_calls",
        guarded,
        _key("client caller"),
        _required("at", sa.Double),
        _key("shown"),
        of_place=True,
    )

    known = {(place["account_id"], place["shown"]) for place in places}
    forks = [
        {"account_id": note.account_id, "conversation": note.key, "shown": note.value}
        for note in _notes("fork ")
        if (note.account_id, note.value) in known
    ]
    _create("forks", forks, _key("conversation"), _required("shown"), of_place=True)
    visits = [
        {"account_id": note.account_id, "project": note.key, "head": note.value[0], "branch": note.value[1]}
        for note in _notes("visit ")
        if len(note.value) == 2
    ]
    _create("project_visits", visits, _key("project"), _required("head branch"))


def _add_chats() -> None:
    core = _required("core", sa.Boolean, server_default=sa.false())
    for column in _columns("chat") + core + _columns("project"):
        op.add_column("entries", column)
    in_chat = sa.text("chat IS NOT NULL")
    op.create_index(
        "entries_of_chat", "entries", ["chat", "created_at"], sqlite_where=in_chat, postgresql_where=in_chat
    )
    columns, is_core = ["account_id", "kind", "created_at", "forgotten_at"], sa.text("core")
    op.create_index("core_facts", "entries", columns, sqlite_where=is_core, postgresql_where=is_core)
    op.create_table(
        "chats",
        *_required("account_id", _KEY),
        *_required("shown thread mark agent"),
        *_required("off_record", sa.Boolean),
        *_required("started_at active_at said_at", sa.Double),
        *_columns("said said_with asked"),
        *_required("contexts", sa.Integer),
        *_columns("project", PathText),
        *_key("id", _KEY),
        sa.ForeignKeyConstraint(
            ["account_id", "shown"], ["places.account_id", "places.shown"], ondelete="CASCADE"
        ),
        sa.UniqueConstraint("account_id", "mark", "thread", "agent", name="one_chat"),
        sa.Index("chats_by_activity", "account_id", "active_at"),
        sqlite_autoincrement=True,
    )
    chat = sa.Column("chat_id", _KEY, sa.ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True)
    op.create_table(
        "context_given", chat, *_key("item"), *_required("context", sa.Integer), *_required("version")
    )


def _add_recalls() -> None:
    op.create_table(
        "recalls",
        sa.Column("account_id", _KEY, sa.ForeignKey("accounts.id", ondelete="CASCADE"), nullable=False),
        *_required("thread agent") + _columns("chat said") + _required("is_sure", sa.Boolean),
        *_required("parts", sa.JSON) + _required("at", sa.Double) + _key("id", _KEY),
        sa.Index("recalls_of_message", "said", "thread"),
        sqlite_autoincrement=True,
    )


def _add_pulls() -> None:
    op.add_column("entries", *_required("origin", server_default="here"))
    op.add_column("sessions", *_required("pulled", sa.Boolean, server_default=sa.false()))
    _create(
        "pulls",
        [],
        _columns("holder error swept_session"),
        _columns("held_until caught_up_at news_at since news_from profile_at", sa.Double),
        _columns("has_shared_view", sa.Boolean) + _columns("frequent", _JSON),
        _columns("sweep_steps swept_fact", sa.BigInteger),
    )
    walk = _columns("done_to top until", sa.Double) + _required("page", sa.Integer)
    _create("pull_cursors", [], _key("listing"), walk)
    _create(
        "pulled_sessions",
        [],
        _key("honcho_id") + _required("created_at active_at oldest_at", sa.Double),
        _required("unread_pages read_to", sa.Integer) + _columns("first_id last_id"),
        _required("has_news", sa.Boolean) + _required("checked_at", sa.Double),
        _required("summarised", sa.Integer),
    )


def _label_facts() -> None:
    """Each gets its session's project, unless every project shared that session."""
    db = op.get_bind()
    in_projects = sa.text(
        "SELECT owner, shown, places.name, project FROM places JOIN accounts ON accounts.id = account_id "
        # Another workspace may have a session of the same name. Its own place comes last, and wins.
        "WHERE project IS NOT NULL ORDER BY length(shown)"
    ).columns(project=PathText)
    label = sa.text(
        "UPDATE entries SET project = :project WHERE kind = 'fact' AND session = :session "
        "AND forgotten_at IS NULL "
        "AND account_id IN (SELECT id FROM accounts WHERE owner = :owner AND :workspace IN ('', workspace))"
    ).bindparams(sa.bindparam("project", type_=PathText))
    for owner, shown, name, folder in db.execute(in_projects).all():
        if project := folder_key(folder, name, may_be_here=not owner):
            workspace, _, session = shown.rpartition("/")
            db.execute(
                label, {"project": project, "session": session, "owner": owner, "workspace": workspace}
            )


def _upgrade_states() -> None:
    states: defaultdict[int, _Row] = defaultdict(dict)
    for key, column in {
        "last delivered": "delivered_at",
        "last error": "error",
        "imported": "imported_at",
        "erased": "erasure",
        "scrub pending": "scrub",
        "confirmation secret": "confirmation_secret",
    }.items():
        for note in _notes(key):
            states[note.account_id][column] = note.value
    for note in _notes("last error"):
        states[note.account_id]["failed_at"] = note.updated_at
    for note in _notes("bindings"):
        states[note.account_id]["erased_stores"] = note.value["erased"]
    for account_id in op.get_bind().scalars(sa.text("SELECT id FROM accounts WHERE kind = 'honcho'")):
        states[account_id]["unshared"] = True
    _create(
        "account_states",
        [{"account_id": account_id, **state} for account_id, state in states.items()],
        _columns("delivered_at failed_at imported_at", sa.Double),
        _columns("error erasure scrub confirmation_secret"),
        _columns("scrub_whole", sa.Boolean),
        _columns("erased_stores", _JSON),
        _columns("log_position", sa.Integer)
        + _columns("log_last log_key")
        + _columns("unshared", sa.Boolean),
    )


def _upgrade_bindings() -> None:
    bindings = []
    for note in _notes("bindings"):
        for key, binding in note.value["known"].items():
            credential, _, asked = key.partition(" ")
            bindings.append(
                {"account_id": note.account_id, "credential": credential, "asked": asked} | binding
            )
    _create(
        "workspaces",
        bindings,
        _key("credential asked"),
        _required("url workspace"),
        _columns("created_at user_peer"),
        _required("unreadable refused", sa.Boolean),
        _required("renamed", sa.JSON),
        _required("verified_at", sa.Double),
    )
    names = [
        {"account_id": note.account_id, "name": name, "peer": peer, "position": position}
        for note in _notes("renamed agents")
        for position, (name, peer) in enumerate(note.value.items())
    ]
    _create("agent_names", names, _key("name"), _required("peer"), _required("position", sa.Integer))


def _upgrade_conversations() -> None:
    latest = []
    for note in _notes("latest "):
        thread, _, agent = note.key.rpartition(" ")
        key = {"account_id": note.account_id, "thread": thread, "agent": agent}
        latest.append(key | {"exchange": note.value, "exchanged_at": note.updated_at})
    times, ids = _columns("exchanged_at reported_at", sa.Double), _columns("exchange reported joined", _JSON)
    _create("conversations", latest, _key("thread agent"), times, ids)
    _create("imported_threads", [], _key("thread"), _required("imported_at", sa.Double))


def _upgrade_waiting() -> None:
    approvals: list[_Row] = [row | {"removals": {}} for row in _rows("approval ", "id", "asked_at")]
    change = _required("action summary") + _required("arguments removals", sa.JSON)
    asking = _columns("asker") + _required("asked_at", sa.Double) + _columns("asked_by")
    _create("approvals", approvals, _key("id"), change, asking)
    _create(
        "open_turns",
        _rows("turn ", "conversation", "saved_at"),
        _key("conversation"),
        _columns("project", PathText),
        _columns("workspace session recorded_prompt"),
        _required("ids earlier_ids prompts activity replies seen", sa.JSON),
        _required("state"),
        _required("saved_at", sa.Double),
    )


def _upgrade_cache() -> None:
    kinds = ("last recall", "wrote")
    cached = [{**note._asdict(), "kind": kind} for kind in kinds for note in _notes(f"cache {kind} ")]
    _create(
        "cache", cached, _key("kind key"), _required("value", sa.JSON), _required("updated_at", sa.Double)
    )
    times, flags = (
        _required("gap next_step_at expires_at", sa.Double),
        _required("has_stepped has_waited", sa.Boolean),
    )
    op.create_table("import_paces", *_key("credential"), *times, *flags)


def _upgrade_grants() -> None:
    for column in _columns("returns_to browser made_from used_from") + _columns("used_at", sa.Double):
        op.add_column("grants", column)


def _index_passages() -> None:
    db = op.get_bind()
    long = sa.text("SELECT id FROM entries WHERE kind = 'message' AND length(content) > :most")
    one = sa.text("SELECT id, kind, role, peer, content FROM entries WHERE id = :id")
    for entry_id in db.scalars(long, {"most": terms.LONGEST_WHOLE}).all():
        message: Any = db.execute(one, {"id": entry_id}).one()
        text_index.remove(db, [entry_id])
        text_index.add(db, [message])


def _create_vectors() -> None:
    def reference(name: str, kind: Any, target: str, **options: Any) -> sa.Column[Any]:
        return sa.Column(name, kind, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)

    op.create_table(
        "entry_vectors",
        reference("entry_id", sa.BigInteger, "entries.id", primary_key=True),
        *_required("model") + _required("block", sa.BigInteger) + _required("parts", sa.LargeBinary),
    )
    op.create_table(
        "vector_blocks",
        *_key("name", sa.BigInteger, autoincrement=False),
        reference("account_id", _KEY, "accounts.id"),
        *_required("model") + _required("version", sa.BigInteger) + _required("size", sa.Integer),
        *_required("entry_ids signs", sa.LargeBinary),
    )
    columns = ["account_id", "model", "size", "name", "version"]
    op.create_index("vector_blocks_of_account", "vector_blocks", columns)
    op.create_table(
        "vector_queue",
        reference("entry_id", _KEY, "entries.id", primary_key=True),
        *_required("created_at", sa.Double),
        *_columns("claim", sa.BigInteger) + _columns("claimed_at", sa.Double),
    )
    op.execute(
        "INSERT INTO vector_queue (entry_id, created_at) "
        "SELECT id, created_at FROM entries WHERE kind != 'pin' AND forgotten_at IS NULL"
    )
    op.create_index("vector_queue_by_time", "vector_queue", ["created_at", "entry_id"])
    only_row = _key("id", sa.Integer, autoincrement=False)
    op.create_table("vector_model", *only_row, *_required("identity"), *_required("requeued", sa.Boolean))


def _notes(prefix: str) -> list[sa.Row[Any]]:
    """Oldest first, each with the rest of its key."""
    return list(op.get_bind().execute(_NOTES, {"prefix": prefix, "start": len(prefix) + 1}))


def _rows(prefix: str, key: str, time: str) -> list[_Row]:
    """For notes whose value is a row, but for the columns that take their key and their time."""
    return [
        {"account_id": note.account_id, key: note.key, time: note.updated_at} | note.value
        for note in _notes(prefix)
    ]


def _columns(names: str, kind: Any = sa.Text, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **options) for name in names.split()]


_key = partial(_columns, primary_key=True)
_required = partial(_columns, nullable=False)


def _create(name: str, rows: list[_Row], *columns: list[sa.Column[Any]], of_place: bool = False) -> None:
    """A table whose rows go with their account, or with their place. It starts with `account_id`."""
    ours = ["account_id", "shown"] if of_place else ["account_id"]
    theirs = ["places.account_id", "places.shown"] if of_place else ["accounts.id"]
    parent = sa.ForeignKeyConstraint(ours, theirs, ondelete="CASCADE")
    table = op.create_table(name, *chain(_key("account_id", _KEY), *columns), parent)
    op.bulk_insert(table, [{column.name: row.get(column.name) for column in table.c} for row in rows])
