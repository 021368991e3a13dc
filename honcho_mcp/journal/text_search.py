"""Reads the full-text index, and never beyond what a `Within` admits."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import TextClause, text

from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_index import (
    FACT,
    ID_SHIFT,
    LAST_PASSAGE,
    PASSAGE_SHIFT,
    TRAITS,
    entry_id,
    in_passage,
    passage_keys,
)
from honcho_mcp.model import Kind, Role, Within

# Up to this many entries are counted for each search. A larger count is reused.
_SMALL = 2_000
_RECOUNT_EVERY = 1_000
# By the field of a `Within` that each needs.
_TESTS = {
    "after": "e.created_at >= :after",
    "before": "e.created_at < :before",
    "role": "e.role = :role",
    "chat": "e.chat = :chat",
}
_IN_VIEW = "(e.agent IS NULL OR e.agent = :observer)"

Phrase = tuple[str, ...]
_Span = tuple[int, int]


class Position(NamedTuple):
    """Where an entry stands, without its text."""

    id: int
    account_id: int
    session: str | None
    kind: Kind
    role: Role
    peer: str
    created_at: float


class IndexReader:
    """The index as one search sees it. `size` is about how many entries that is."""

    def __init__(self, db: Db, within: Within) -> None:
        self._db = db
        self._is_sqlite = db.dialect.name == "sqlite"
        self._kinds = [kind for kind in ("message", "fact") if kind in within.kinds]
        self._values: dict[str, Any] = {name: getattr(within, name) for name in _TESTS}
        # The same, from an index, for the reason given in `_rows_by_id`.
        self._is_live = (
            "EXISTS (SELECT 1 FROM entries AS l INDEXED BY entries_of_kind WHERE (l.account_id, l.kind, "
            "l.created_at) = (e.account_id, e.kind, e.created_at) AND l.forgotten_at IS NULL AND l.id = e.id)"
            if self._is_sqlite
            else "e.forgotten_at IS NULL"
        )
        self._values["observer"] = self._observer = within.visibility.observer
        self._by_session = within.sessions is not None
        self._accounts = self._among("accounts", within.account_ids, "bigint")
        narrowed = "".join(f" AND {_TESTS[name]}" for name in _TESTS if self._values[name] is not None)
        self._admitted = f"e.account_id {self._accounts}{narrowed}"
        if within.sessions is not None:
            self._admitted += f" AND e.session {self._among('sessions', within.sessions, 'text')}"

        self.size, self._first_id, self._last_id = self._measure() if self._kinds else (0, 0, 0)
        self._is_everything = not self._by_session and not narrowed and not self._has_strangers()

    def holding(self, phrases: Sequence[Phrase], limit: int) -> list[int]:
        """The keys of entries that hold all of these phrases: facts first, then the latest stored."""
        if not self.size:
            return []
        keys = self._latest_holding(phrases, self._keys(), 0, limit)
        if "message" in self._kinds and any(len(phrase) > 1 for phrase in phrases):
            span = passage_keys(self._first_id)[0], passage_keys(self._last_id)[1]
            found = self._latest_holding(phrases, span, PASSAGE_SHIFT, limit)
            keys = sorted({*keys, *(key >> PASSAGE_SHIFT & ~FACT for key in found)}, reverse=True)[:limit]
        return keys

    def holding_each(self, phrases: Sequence[Phrase], limit: int) -> dict[Phrase, list[int]]:
        """`holding` for each phrase. All that are one term share a statement."""
        found = {phrase: self.holding([phrase], limit) for phrase in phrases if len(phrase) > 1}
        if self.size and (terms := [phrase[0] for phrase in phrases if len(phrase) == 1]):
            each, wanted = self._each_of(terms)
            latest = self._joined(f"{self._matches((), 0, 'w.value')} ORDER BY n DESC LIMIT :limit")
            values = {"wanted": wanted, "limit": limit, **self._bounds(self._keys())}
            rows = self._rows(f"SELECT w.value, ({latest}) FROM {each}", **values)
            found |= {(term.strip('"'),): _split(keys) for term, keys in rows}
        return {phrase: found.get(phrase, []) for phrase in phrases}

    def held(self, terms: Collection[str]) -> set[str]:
        """Those of these terms that some entry holds."""
        if not self.size or not terms:
            return set()
        (each, wanted), holders = self._each_of(terms), self._matches((), 0, "w.value")
        if not self._is_sqlite:
            # Planned for its first row alone, the query would scan the table in hope of an early match.
            holders = f"WITH m AS MATERIALIZED ({holders}) SELECT n FROM m"
        query = f"SELECT w.value FROM {each} WHERE EXISTS ({holders})"
        rows = self._rows(query, wanted=wanted, **self._bounds(self._keys()))
        return {row[0].strip('"') for row in rows}

    def passages_holding(self, phrase: Phrase, entry_ids: Collection[int]) -> dict[int, list[int]]:
        """For those of these long messages that hold the phrase, the numbers of the passages that do."""
        span = passage_keys(min(entry_ids))[0], passage_keys(max(entry_ids))[1]
        rows, values = self._rows_holding([phrase], span, PASSAGE_SHIFT)
        wanted = f"{_id_in('n', PASSAGE_SHIFT)} {self._among('ids', entry_ids)}"
        found: defaultdict[int, list[int]] = defaultdict(list)
        for key in self._numbers(f"SELECT n FROM ({rows}) AS every WHERE {wanted}", **values):
            found[entry_id(key >> PASSAGE_SHIFT)].append(key & LAST_PASSAGE)
        return found

    def share_since(self, first_id: int) -> float:
        """About what share of the scope was stored from this entry on."""
        return (self._last_id - first_id + 1) / (self._last_id - self._first_id + 1)

    def terms_of(self, keys: Collection[int]) -> list[tuple[int, str]]:
        """Each entry's terms, with a space before and after each."""
        return self._rows(f"SELECT rowid, terms FROM entry_terms WHERE rowid {self._among('ids', keys)}")

    def keys_of(self, entry_ids: Collection[int]) -> list[int]:
        return self._numbers(f"SELECT {self._indexed('rowid', entry_ids)}")

    def terms_by_id(self, entry_ids: Collection[int]) -> dict[int, str]:
        return dict(
            self._rows(f"SELECT e.id, {self._indexed('c0' if self._is_sqlite else 'terms', entry_ids)}")
        )

    def between(self, start: float, end: float, limit: int) -> list[int]:
        """The ids of the latest entries of a period."""
        found: list[int] = []
        for kind in self._kinds:
            in_view = f"AND {_IN_VIEW} " if kind == "fact" and self._observer else ""
            found += self._numbers(
                f"SELECT e.id AS n FROM entries AS e WHERE {self._admitted} AND e.kind = '{kind}' "
                "AND e.created_at >= :start AND e.created_at < :end AND e.forgotten_at IS NULL "
                f"{in_view}ORDER BY e.created_at DESC LIMIT :limit",
                start=start,
                end=end,
                limit=limit,
            )
        return found

    def places(self, entry_ids: Collection[int]) -> dict[int, Position]:
        """Leaves out tombstones and all that is out of scope."""
        rows = self._rows(
            f"SELECT {', '.join(Position._fields)} FROM {self._rows_by_id(entry_ids)} "
            f"AND {self._admitted} AND {self._is_live}"
        )
        return {row[0]: Position(*row) for row in rows}

    def around(
        self, entry_ids: Collection[int], after: int, before: int = 2
    ) -> dict[int, tuple[int | None, ...]]:
        """For each message, the ids of so many before it in its session and so many after, in order."""
        nearby = ", ".join(
            "(SELECT n.id FROM entries AS n WHERE n.account_id = e.account_id AND n.session = e.session "
            f"AND n.kind || '' = 'message' AND {side} ORDER BY n.created_at {order}, n.id {order} "
            f"LIMIT 1 OFFSET {skip})"
            for side, order, skip in (
                *(
                    ("(n.created_at, n.id) < (e.created_at, e.id)", "DESC", skip)
                    for skip in range(before)[::-1]
                ),
                *(("(n.created_at, n.id) > (e.created_at, e.id)", "ASC", skip) for skip in range(after)),
            )
        )
        rows = self._rows(f"SELECT e.id, {nearby} FROM {self._rows_by_id(entry_ids)}")
        return {row[0]: tuple(row[1:]) for row in rows}

    def _indexed(self, column: str, entry_ids: Collection[int]) -> str:
        """The end of a query whose `n` is a column of each entry's row in the index."""
        first = f"(CASE e.kind WHEN 'fact' THEN {FACT} ELSE 0 END + (CAST(e.id AS bigint) << {ID_SHIFT}))"
        table = "entry_terms_content" if self._is_sqlite else "entry_terms"
        value = f"SELECT t.{column} FROM {table} AS t WHERE t.rowid BETWEEN {first} AND {first} + {TRAITS}"
        return f"({value}) AS n FROM {self._rows_by_id(entry_ids)} AND {self._admitted}"

    def _keys(self) -> _Span:
        low = (0 if "message" in self._kinds else FACT) | self._first_id << ID_SHIFT
        return low, (FACT if "fact" in self._kinds else 0) | self._last_id << ID_SHIFT | TRAITS

    def _bounds(self, keys: _Span) -> dict[str, int]:
        return {"low": keys[0], "high": keys[1], "first": self._first_id, "last": self._last_id}

    def _latest_holding(self, phrases: Sequence[Phrase], keys: _Span, shift: int, limit: int) -> list[int]:
        rows, values = self._rows_holding(phrases, keys, shift)
        return self._numbers(f"{rows} ORDER BY n DESC LIMIT :limit", limit=limit, **values)

    def _rows_holding(self, phrases: Sequence[Phrase], keys: _Span, shift: int) -> tuple[str, dict[str, Any]]:
        """A query and its values. `shift` is `PASSAGE_SHIFT` for the rows of passages, and otherwise 0."""
        texts = [in_passage(" ".join(phrase)) if shift else " ".join(phrase) for phrase in phrases]
        wanted = dict.fromkeys(term for each in texts for term in each.split(" "))
        runs = {f"run{n}": f" {each} " for n, each in enumerate(texts) if " " in each}
        terms = " ".join(f'"{term}"' if self._is_sqlite else term for term in wanted)
        return self._matches(runs, shift, ":terms"), {"terms": terms, **self._bounds(keys), **runs}

    def _each_of(self, terms: Collection[str]) -> tuple[str, str]:
        """A table `w` with each term as a `value` to match, and its parameter `wanted`."""
        if self._is_sqlite:
            return "json_each(:wanted) AS w", json.dumps([f'"{term}"' for term in terms])
        return "unnest(string_to_array(:wanted, ' ')) AS w (value)", " ".join(terms)

    def _matches(self, runs: Collection[str], shift: int, terms: str) -> str:
        return (self._sqlite_matches if self._is_sqlite else self._postgres_matches)(runs, shift, terms)

    def _sqlite_matches(self, runs: Collection[str], shift: int, terms: str) -> str:
        source = "entry_terms AS t"
        tests = [f"entry_terms MATCH {terms}", "t.rowid BETWEEN :low AND :high"]
        if not self._is_everything:
            source += " CROSS JOIN entries AS e INDEXED BY entries_in_scope"
            tests += [f"e.id = {_id_in('t.rowid', shift)}", self._admitted]
        tests += self._in_view("t.rowid", shift)
        tests += [f"instr(t.terms, :{name})" for name in runs]
        return f"SELECT t.rowid AS n FROM {source} WHERE {' AND '.join(tests)}"

    def _postgres_matches(self, runs: Collection[str], shift: int, terms: str) -> str:
        """The subqueries and `+ 0` leave the planner one way: the index, then scope checks up to the limit.

        Given the choice, it splits every row's terms to find a common one, which is far slower.
        """
        rowid = "rowid + 0" if "message" in self._kinds else "rowid"
        tests = [
            f"string_to_array(terms, ' ') @> (SELECT string_to_array({terms}, ' '))",
            f"{rowid} BETWEEN :low AND :high",
            f"{_id_in('rowid', shift)} BETWEEN :first AND :last",
            *self._in_view("rowid + 0", shift),
            *(f"strpos(terms, :{name}) > 0" for name in runs),
        ]
        holders = f"SELECT rowid + 0 AS n FROM entry_terms WHERE {' AND '.join(tests)}"
        if self._is_everything:
            return holders
        is_admitted = f"SELECT {self._admitted} FROM entries AS e WHERE e.id = {_id_in('n', shift)}"
        return f"SELECT n FROM ({holders} ORDER BY n DESC OFFSET 0) AS latest WHERE ({is_admitted})"

    def _in_view(self, key: str, shift: int) -> list[str]:
        """Another agent's facts must take no place among the matches, and change no word's weight."""
        if shift or not self._observer:
            return []
        is_ours = f"SELECT {_IN_VIEW} FROM entries AS e WHERE e.id = {_id_in(f'({key})', 0)}"
        return [f"({key} < {FACT} OR ({is_ours}))"]

    def _rows_by_id(self, entry_ids: Collection[int]) -> str:
        # SQLite would rather scan an account's index than look up a list of unknown length. To reach a
        # column that comes after a long text, it reads all of that text's pages.
        hint = " INDEXED BY entries_in_scope" if self._is_sqlite else ""
        return f"entries AS e{hint} WHERE e.id {self._among('ids', entry_ids)}"

    def _measure(self) -> tuple[int, int, int]:
        """How many entries there are, and bounds for their ids."""
        members = f"SELECT e.id FROM entries AS e WHERE {self._admitted}"
        if not self._by_session or "message" not in self._kinds:
            members += f" AND e.kind IN ({', '.join(map(repr, self._kinds))})"
        if self._observer and "fact" in self._kinds:
            members += f" AND (e.kind <> 'fact' OR {_IN_VIEW})"
        newest = self._rows("SELECT coalesce(max(id), 0) FROM entries")[0][0]
        counted = (members, dict(self._values), newest // _RECOUNT_EVERY)
        if self._db.info.get("counted") != counted:
            totals = "count(*), coalesce(min(id), 0), coalesce(max(id), 0)"
            size, first, last = self._rows(f"SELECT {totals} FROM ({members} LIMIT {_SMALL}) AS members")[0]
            if size < _SMALL:
                return size, first, last
            size = self._rows(f"SELECT count(*) FROM ({members}) AS members")[0][0]
            self._db.info.update(counted=counted, count=size)
        return self._db.info["count"], 0, newest

    def _has_strangers(self) -> bool:
        """Whether another account has entries. If none has, a match needs no check."""
        return bool(
            self._rows(
                f"SELECT 1 FROM accounts AS a WHERE NOT a.id {self._accounts} AND EXISTS (SELECT 1 FROM "
                "entries AS e WHERE e.account_id = a.id AND e.kind IN ('message', 'fact')) LIMIT 1"
            )
        )

    def _among(self, name: str, values: Collection[Any], of_type: str = "bigint") -> str:
        """Tests a column against a list, as one parameter, so that the statement is the same for any list."""
        if self._is_sqlite:
            self._values[name] = json.dumps(list(values))
            return f"IN (SELECT value FROM json_each(:{name}))"
        self._values[name] = list(values)
        return f"= ANY(CAST(:{name} AS {of_type}[]))"

    def _numbers(self, query: str, **values: object) -> list[int]:
        """The query's column `n`, highest first."""
        return _split(self._rows(self._joined(query), **values)[0][0])

    def _joined(self, query: str) -> str:
        """Fetching a column as one value is ten times as fast as rows."""
        gather = "group_concat(n)" if self._is_sqlite else "string_agg(CAST(n AS text), ',')"
        return f"SELECT {gather} FROM ({query}) AS found"

    def _rows(self, query: str, **values: object) -> list[Any]:
        values = {**self._values, **values}
        if self._is_sqlite:
            return list(self._db.exec_driver_sql(query, values).all())
        return list(self._db.execute(_statement(query), values).all())


def _split(joined: str | None) -> list[int]:
    return sorted(json.loads(f"[{joined or ''}]"), reverse=True)


def _id_in(key: str, shift: int) -> str:
    return f"((({key} >> {shift}) & {FACT - 1}) >> {ID_SHIFT})"


@lru_cache(maxsize=256)
def _statement(query: str) -> TextClause:
    return text(query)
