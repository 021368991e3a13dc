"""The full-text index of messages and facts.

Both databases hold the same rows, a key and an entry's terms, and only answer which keys hold some terms.
A key is the entry's id with a few traits that never change, so a match is scored without reading its row.
A long message's row has each of its terms once, and each of its passages has a row with them in order.
"""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, text

from honcho_mcp.model import Entry
from honcho_mcp.text import terms

# A key's lowest bits: a length class, whether the text asks something, and whether an agent said it.
_LENGTH = 0b001111
ASKS = 0b010000
BY_AGENT = 0b100000
TRAITS = 0b111111
ID_SHIFT = 6
# Facts lie above all messages, so they are read first, and can be read alone.
FACT = 1 << 50
# Passages lie above all facts. Their key is their message's, then their number.
PASSAGE_SHIFT = 12
LAST_PASSAGE = (1 << PASSAGE_SHIFT) - 1

# While `traces` renews SQLite's index: the new one, which has every row up to its last key, and the old one.
NEXT, RETIRED = "entry_terms_next", "entry_terms_retired"
LAST_IN_NEXT = f"SELECT coalesce(max(id), 0) FROM {NEXT}_content"


def sqlite_table(name: str) -> str:
    options = """tokenize="ascii tokenchars '+#@'", detail=none, columnsize=0"""
    return f"CREATE VIRTUAL TABLE {name} USING fts5(terms, {options})"


# Table and column names are the same in both; `rowid` is FTS5's name for the key.
_CREATE = {
    "sqlite": (
        sqlite_table("entry_terms"),
        # Tells whether a match is in scope without reading the pages that hold its text.
        "CREATE INDEX entries_in_scope ON entries (id, account_id, created_at, session)",
    ),
    "postgresql": (
        "CREATE TABLE entry_terms (rowid bigint PRIMARY KEY, terms text NOT NULL)",
        "CREATE INDEX entry_terms_by_term ON entry_terms USING gin (string_to_array(terms, ' ')) "
        "WITH (gin_pending_list_limit = 256)",
    ),
}
_INSERT = {
    "sqlite": "INSERT INTO entry_terms (rowid, terms) VALUES (?, ?)",
    "postgresql": "INSERT INTO entry_terms (rowid, terms) SELECT * FROM unnest(%b::bigint[], %b::text[])",
}


def create(db: Connection) -> None:
    for statement in _CREATE[db.dialect.name]:
        db.exec_driver_sql(statement)


def add(db: Connection, new: Sequence[Entry]) -> None:
    # FTS5 writes a new segment whenever a key is lower than the one before it.
    rows = sorted(row for entry in new for row in _rows(entry))
    if rows:
        values: Any = rows if db.dialect.name == "sqlite" else tuple(map(list, zip(*rows, strict=True)))
        db.exec_driver_sql(_INSERT[db.dialect.name], values)
    if rows and exists(db, NEXT):
        insert = f"INSERT INTO {NEXT} (rowid, terms) SELECT ?, ? WHERE ? < ({LAST_IN_NEXT})"
        db.exec_driver_sql(insert, [(key, found, key) for key, found in rows])


def remove(db: Connection, entry_ids: Sequence[int]) -> None:
    firsts = [kind | entry_id << ID_SHIFT for kind in (0, FACT) for entry_id in sorted(entry_ids)]
    spans = [(first, first | TRAITS) for first in firsts]
    spans += map(passage_keys, sorted(entry_ids))
    if spans:
        bounds = [{"first": first, "last": last} for first, last in spans]
        for table in ["entry_terms", NEXT] if exists(db, NEXT) else ["entry_terms"]:
            db.execute(text(f"DELETE FROM {table} WHERE rowid BETWEEN :first AND :last"), bounds)


def exists(db: Connection, name: str) -> bool:
    """Whether SQLite has `NEXT` or `RETIRED` just now."""
    query = "SELECT 1 FROM sqlite_master WHERE name = ?"
    return db.dialect.name == "sqlite" and db.exec_driver_sql(query, (name,)).first() is not None


def scrub(db: Connection) -> None:
    """FTS5 records a deletion by writing the terms again, and merging does not always drop them."""
    if db.dialect.name == "sqlite":
        for unfinished in (NEXT, RETIRED):
            db.exec_driver_sql(f"DROP TABLE IF EXISTS {unfinished}")
        db.exec_driver_sql("INSERT INTO entry_terms (entry_terms) VALUES ('rebuild')")


def entry_id(key: int) -> int:
    return (key & ~FACT) >> ID_SHIFT


def length(key: int) -> float:
    """About how many terms the entry has."""
    return 2 * 1.5 ** (key & _LENGTH)


def guest_term(term: str) -> str:
    """The term that marks what is by or about the guest of this name. No text yields it."""
    return f"@{term}"


def passage_key(key: int, number: int) -> int:
    return (FACT | key) << PASSAGE_SHIFT | number


def passage_keys(entry_id: int) -> tuple[int, int]:
    """The lowest and the highest that a passage of this entry can have."""
    return passage_key(entry_id << ID_SHIFT, 0), passage_key(entry_id << ID_SHIFT | TRAITS, LAST_PASSAGE)


def in_passage(found: str) -> str:
    """These terms as a passage's row has them: marked, so that a search for entries never reads one."""
    return "#" + found.replace(" ", " #") if found else ""


def _rows(entry: Entry) -> list[tuple[int, str]]:
    is_long = entry.kind == "message" and terms.is_long(entry.content)
    parts = list(map(terms.of_text, terms.passages(entry.content) if is_long else [entry.content]))
    key = _key(entry, sum(part.count(" ") + 1 for part in parts))
    # Two spaces apart, the terms of a long message form no phrase.
    found = "  ".join(dict.fromkeys(" ".join(parts).split())) if is_long else parts[0]
    if entry.role == "guest":
        found = " ".join([found, *map(guest_term, terms.of_name(entry.peer))])
    rows = [(key, found)]
    if is_long:
        rows += [(passage_key(key, number), in_passage(part)) for number, part in enumerate(parts)]
    # With a space at each end, " a b " finds a phrase anywhere.
    return [(key, f" {found} ") for key, found in rows]


def _key(entry: Entry, term_count: int) -> int:
    length_class = round(math.log(max(term_count, 2) / 2, 1.5))
    key = entry.id << ID_SHIFT | min(length_class, _LENGTH)
    if entry.kind == "fact":
        return key | FACT
    if entry.role == "agent":
        key |= BY_AGENT
    return key | ASKS if "?" in entry.content or "？" in entry.content else key
