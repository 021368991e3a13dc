"""Looks up what bears on a message, and chooses what is worth a model's tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from honcho_mcp.config import limits
from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.context import given, last_chat
from honcho_mcp.memory.context.given import Earlier
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search import questions, ranking, similar
from honcho_mcp.search.fusion import fuse
from honcho_mcp.search.hits import Hit
from honcho_mcp.search.query import Query, prepare
from honcho_mcp.sync import remote

# About what a short match costs. More are looked up than fit, since some are weak.
_TOKENS_PER_MATCH = 30
_CANDIDATES = 16
_FROM_HONCHO = 10
_BEFORE_CHARACTERS = 400
# How many matches, and how good, for an ordinary message and for a question about the past.
_MOST_MATCHES = 4
_GOOD, _GOOD_FOR_A_QUESTION = 0.4, 0.15
_ABOUT_THE_PAST = re.compile(
    r"^\W*(?:what|when|where|who|which|why|how|did|was|were|has|have|had)\b.*\?", re.I | re.S
)


@dataclass(frozen=True)
class LookUp:
    # The message unless it is small talk, and what else the model asked for.
    texts: Sequence[str] = ()
    before: str = ""
    # It asks for the last chat, or about the past.
    resumes: bool = False
    is_question: bool = False
    limit: int = 0
    earlier: Earlier = field(default_factory=Earlier)
    # The row ids of this chat's own entries.
    own: set[int] = field(default_factory=set)
    queries: Sequence[Query] = ()
    hits: Sequence[Hit] = ()
    # For a hit's public id, the newer hits that may outdate it.
    newer: dict[str, list[Entry]] = field(default_factory=dict)

    @property
    def most_from_honcho(self) -> int:
        return self.limit if self.is_question else _FROM_HONCHO


def plan(
    db: Db, scope: Scope, earlier: Earlier, message: str, query: str, last_reply: str, tokens: int
) -> LookUp:
    rest = last_chat.without_resuming(message)
    texts = [
        text for text in dict.fromkeys((query, rest)) if text.strip() and not questions.is_small_talk(text)
    ]
    is_question = bool(query) or any(map(_ABOUT_THE_PAST.search, texts))
    limit = (
        min(max(tokens // _TOKENS_PER_MATCH, _CANDIDATES), limits.SEARCH_HITS) if is_question else _CANDIDATES
    )
    look_up = LookUp(texts, last_reply, rest != message, is_question, limit, earlier)
    chat = scope.chat if scope.has_handle else None
    if not (chat and (texts or look_up.resumes or earlier.number == 1)):
        return look_up

    in_chat = Within(scope.visibility, sessions=[scope.session], after=chat.started_at, chat=chat.mark)
    # In a group, another agent may have stored the message first.
    said = (
        entries.by_ids(db, scope.visibility, [chat.said], whole=False)
        if chat.said and scope.place.group
        else []
    )
    joined = [each.id for each in said if each.chat != chat.mark]
    latest = entries.newest(db, replace(in_chat, kinds=["message"]), 3, whole=False)
    # A person's message that has no answer yet is this turn's.
    before = latest[1:] if latest and latest[0].role != "agent" else latest[:2]
    said_before = " ".join(each.content[:_BEFORE_CHARACTERS] for each in reversed(before))
    own = {*entries.ids(db, in_chat), *joined}
    return replace(look_up, before=last_reply[:_BEFORE_CHARACTERS] or said_before, own=own)


async def prepared(scope: Scope, look_up: LookUp) -> LookUp:
    return replace(look_up, queries=[await prepare(scope, text, look_up.before) for text in look_up.texts])


def searched(db: Db, scope: Scope, look_up: LookUp) -> LookUp:
    found = [
        ranking.find(db, query, scope.within, look_up.limit, scope.zone, look_up.own)
        for query in look_up.queries
    ]
    hits = {hit.entry.id: hit for hit in remote.alternating(*found)}
    return _with_hits(db, scope, look_up, list(hits.values()))


def with_honchos(db: Db, scope: Scope, look_up: LookUp, closest: Sequence[Entry]) -> LookUp:
    if not (found := [entry for entry in closest if entry.id not in look_up.own]):
        return look_up
    judged = ranking.judge(db, look_up.queries[0], scope.within, scope.zone, found)
    return _with_hits(db, scope, look_up, fuse(list(look_up.hits), judged, look_up.limit + len(judged)))


def _with_hits(db: Db, scope: Scope, look_up: LookUp, hits: list[Hit]) -> LookUp:
    hits = [hit for hit in hits if hit.entry.core or not project_labels.is_of_another(scope, hit.entry)]
    newer = similar.newer_statements(db, look_up.queries[0], [hit.entry for hit in hits]) if hits else {}
    return replace(look_up, hits=hits, newer=newer)


def is_new(scope: Scope, look_up: LookUp, entry: Entry) -> bool:
    """Whether this chat lacks it, and it may be volunteered here."""
    is_known = entry.id in look_up.own or look_up.earlier.has(given.item_of(entry))
    return not (is_known or entry.core or project_labels.is_of_another(scope, entry))


def chosen(scope: Scope, look_up: LookUp) -> list[Entry]:
    """Best first. One that the chat has already keeps its place, or a repeat would bring the next best."""
    hits = look_up.hits
    if look_up.is_question and any(hit.score >= _GOOD for hit in hits):
        good = [hit for hit in hits if hit.score >= _GOOD_FOR_A_QUESTION]
    else:
        good = [hit for hit in hits if hit.score >= _GOOD][:_MOST_MATCHES]
    found = [each for hit in good for each in (*look_up.newer.get(hit.entry.public_id, ()), hit.entry)]
    each_once = {remote.sameness(entry): entry for entry in found}
    return [entry for entry in each_once.values() if is_new(scope, look_up, entry)]
