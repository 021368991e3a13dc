"""Looks up what bears on a message, and chooses what is worth a model's tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from honcho_mcp.config import limits
from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.context import given, last_chat
from honcho_mcp.memory.context.given import Earlier
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_own_thread
from honcho_mcp.search import embedder, exact, questions, ranking, semantic, similar, subjects
from honcho_mcp.search.fusion import fuse
from honcho_mcp.search.hits import Hit
from honcho_mcp.search.query import Query, prepare
from honcho_mcp.sync import remote
from honcho_mcp.text.stop_words import language_of

_BEFORE_CHARACTERS = 200
# For an ordinary message: the best by words, and the closest in meaning, of which a few are given.
_BY_WORDS, _BY_MEANING, _FROM_HONCHO = 12, 24, 10
_TOKENS_PER_MATCH = 150
_FOCUSED = 3
# A message is no query: it shares words with much that is beside the point. So a hit's merit is its
# closeness, with a little for rare words. benchmarks/life.py measures the outcome.
_ENOUGH = 0.5
_PER_RARE_WORD = 0.2
_AS_FACT, _AS_REPLY, _AS_PAINFUL = 0.15, -0.5, -0.5
# A model finds any short text close to any other.
_PER_MISSING_WORD, _TELLING_WORDS, _SHORT = -0.15, 5, 100
_IF_VAGUE, _VAGUE_WORDS = -0.2, 3
# Where the model cannot tell, a hit that is not weak has just enough. So has one that is this sure anyway.
_PER_SCORE, _SURE = 1.25, 0.75
# For a question about the past: about what a short match costs, and the score that a further one needs.
_TOKENS_PER_ANSWER = 30
_FURTHER_AT_FIRST, _FURTHER_LATER = 0.1, 0.35
_BEST_ANSWERS = 5
# So many answers go ahead of what is merely close.
_FIRST_ANSWERS = 12
# With fewer messages than this an answer is among the best hits, and what ranks below them is filler.
_SMALL_MEMORY = 100

_QUESTION = re.compile(
    r"[?？]|^\W*(?:wh(?:at|en|ere|o|ich|y)|how|did|list|remind me|summari[sz]e)\b", re.IGNORECASE
)
_OF_THE_PAST = re.compile(
    r"\b(?:did|was|were|had|my|our|again|ago|last|earlier|before|remind me|remember|recall|mention\w*"
    r"|when is|when['’]s|have you|(?<!how )(?:have|do|am) (?:I|we)"
    r"|(?:I|we|you)(?:['’]ve| have| said| told| \w+ed))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LookUp:
    # What else the model asked for, and the message unless it is small talk.
    texts: Sequence[str] = ()
    before: Sequence[str] = ()
    # It asks for the last chat, or about the past.
    resumes: bool = False
    is_question: bool = False
    tokens: int = 0
    earlier: Earlier = field(default_factory=Earlier)
    # The row ids of this chat's own entries.
    own: set[int] = field(default_factory=set)
    queries: Sequence[Query] = ()
    hits: Sequence[Hit] = ()
    # The public ids of Honcho's closest fact and message.
    honchos_best: Sequence[str] = ()

    @property
    def limit(self) -> int:
        wanted = self.tokens // (_TOKENS_PER_ANSWER if self.is_question else _TOKENS_PER_MATCH)
        return min(max(wanted, _BY_WORDS), limits.SEARCH_HITS)

    @property
    def most_from_honcho(self) -> int:
        return self.limit if self.is_question else _FROM_HONCHO


def plan(
    db: Db, scope: Scope, earlier: Earlier, message: str, query: str, last_reply: str, tokens: int
) -> LookUp:
    rest = last_chat.without_resuming(message)
    texts = [it for it in dict.fromkeys((query, rest)) if it.strip() and not questions.is_small_talk(it)]
    is_question = bool(query) or any(map(_is_about_the_past, texts))
    look_up = LookUp(texts, _openings(last_reply), rest != message, is_question, tokens, earlier)
    chat = scope.chat if scope.has_handle else None
    if not (chat and (texts or look_up.resumes or earlier.number == 1)):
        return look_up

    in_chat = Within(scope.visibility, sessions=[scope.session], after=chat.started_at, chat=chat.mark)
    own = set(entries.ids(db, in_chat))
    # Another agent may have stored a message first, and one that is retried may be of yesterday's session.
    said = entries.by_ids(db, scope.visibility, [chat.said] if chat.said else [], whole=False)
    own |= {each.id for each in said if each.created_at >= chat.started_at}
    if scope.place.group:
        replies = entries.newest(db, replace(in_chat, role="agent"), len(own), whole=False)
        own |= {reply.reply_to for reply in replies if reply.reply_to}
    latest = entries.newest(db, replace(in_chat, kinds=["message"]), 3, whole=False)
    # A person's message that has no answer yet is this turn's.
    before = latest[1:] if latest and latest[0].role != "agent" else latest[:2]
    said_before = _openings(*(each.content for each in reversed(before)))
    return replace(look_up, before=look_up.before or said_before, own=own)


def _openings(*texts: str) -> list[str]:
    return [text[:_BEFORE_CHARACTERS] for text in texts if text]


def embed_ahead(scope: Scope, message: str, last_reply: str) -> None:
    """While the turn is being saved, another core can run the model, which keeps the vectors."""

    def embed() -> object:
        meaning = semantic.meaning(embedder.loaded(), message, _openings(last_reply))
        return meaning and meaning.vector

    if embedder.loaded() and scope.settings.semantic_search and not questions.is_small_talk(message):
        scope.caller.runtime.in_background("embedding ahead", partial(in_own_thread, embed))


def _is_about_the_past(text: str) -> bool:
    """A question with a past tense, a name or a "my" in it. In another language, any question."""
    if not _QUESTION.search(text := text[-1_000:]):
        return False
    return bool(_OF_THE_PAST.search(text) or exact.names_in(text) or language_of(text) not in (None, "en"))


async def prepared(scope: Scope, look_up: LookUp) -> LookUp:
    """Another core makes the vectors that are still missing, while the search looks up its words."""
    queries = [await prepare(scope, text, look_up.before) for text in look_up.texts]
    if meanings := [query.meaning for query in queries if query.meaning]:
        embed = partial(in_own_thread, lambda: [meaning.vector for meaning in meanings])
        scope.caller.runtime.in_background("embedding queries", embed)
    return replace(look_up, queries=queries)


def searched(db: Db, scope: Scope, look_up: LookUp) -> LookUp:
    find = partial(ranking.find, closest=_BY_MEANING, in_order=look_up.is_question)
    found = [
        find(db, query, scope.within, look_up.limit, scope.zone, look_up.own) for query in look_up.queries
    ]
    return replace(look_up, hits=remote.alternating(*found))


async def with_honchos(scope: Scope, look_up: LookUp, closest: Sequence[Entry]) -> LookUp:
    if not (found := [entry for entry in closest if entry.id not in look_up.own]):
        return look_up
    judged = await ranking.judged(scope, look_up.queries[0], scope.within, found)
    best = {hit.entry.kind: hit.entry.public_id for hit in reversed(judged) if not hit.is_weak}
    hits = fuse(list(look_up.hits), judged, len(look_up.hits) + len(judged))
    return replace(look_up, hits=hits, honchos_best=list(best.values()))


def is_new(scope: Scope, look_up: LookUp, entry: Entry) -> bool:
    """Whether this chat lacks it, and it may be volunteered here."""
    is_known = entry.id in look_up.own or look_up.earlier.has(given.item_of(entry))
    return not (is_known or entry.core or project_labels.is_of_another(scope, entry))


def chosen(db: Db, scope: Scope, look_up: LookUp) -> tuple[list[Entry], set[str]]:
    """Best first, and the public ids of those whose newer statement the chat has had.

    One that the chat has already keeps its place, or a repeat would bring the next best.
    """
    if not (hits := [hit for hit in look_up.hits if not project_labels.is_of_another(scope, hit.entry)]):
        return [], set()
    query = look_up.queries[0]
    ease = _IF_VAGUE * all(len(questions.words_of(text)) < _VAGUE_WORDS for text in look_up.texts)
    merits = {hit.entry.public_id: _merit(hit, ease) for hit in hits}
    good = [hit for hit in hits if merits[hit.entry.public_id] >= _ENOUGH]
    good = sorted(good, key=lambda hit: -merits[hit.entry.public_id])[
        : max(look_up.tokens // _TOKENS_PER_MATCH, 2)
    ]
    if look_up.is_question and not all(hit.is_weak for hit in hits):
        floor = _FURTHER_AT_FIRST if look_up.earlier.number == 1 and _is_large(db, scope) else _FURTHER_LATER
        answers = [hit for hit in hits[: look_up.limit] if hit.score >= floor and not _says_nothing(hit)]
        good = [*answers[:_FIRST_ANSWERS], *good, *answers[_FIRST_ANSWERS:]]
    good[1:1] = [hit for hit in hits if hit.entry.public_id in look_up.honchos_best]

    good = _without_painful(db, scope, look_up, good, merits)
    ranking.focused(query, [hit for hit in good if is_new(scope, look_up, hit.entry)][:_FOCUSED])
    newer = similar.newer_statements(db, query, [hit.entry for hit in good], [hit.entry for hit in hits])
    found = [each for hit in good for each in (*newer.get(hit.entry.public_id, ()), hit.entry)]
    each_once = {remote.sameness(entry): entry for entry in found}
    overtaken = {
        old for old, later in newer.items() if any(map(look_up.earlier.has, map(given.item_of, later)))
    }
    return [entry for entry in each_once.values() if is_new(scope, look_up, entry)], overtaken


def _is_large(db: Db, scope: Scope) -> bool:
    return bool(
        entries.newest(db, Within(scope.visibility, ["message"]), 1, skip=_SMALL_MEMORY - 1, whole=False)
    )


def _without_painful(
    db: Db, scope: Scope, look_up: LookUp, good: list[Hit], merits: dict[str, float]
) -> list[Hit]:
    """What is painful needs a strong match, or a question whose best answers are of that kind."""
    if (meaning := look_up.queries[0].meaning) is None:
        return good
    painful = subjects.painful(db, scope.within, meaning.model, [hit.entry for hit in good])
    if look_up.is_question and any(
        hit.entry.id in painful and not hit.is_weak for hit in good[:_BEST_ANSWERS]
    ):
        return good
    return [
        hit
        for hit in good
        if hit.entry.id not in painful or merits[hit.entry.public_id] + _AS_PAINFUL >= _ENOUGH
    ]


def _merit(hit: Hit, ease: float) -> float:
    entry = hit.entry
    if hit.closeness is None:
        # Honcho gives its closest however far, so beyond its best a hit must hold some of the words.
        return _PER_SCORE * hit.score * (hit.holds_words and not _says_nothing(hit))
    of_kind = _AS_FACT if entry.kind == "fact" else _AS_REPLY * (entry.role == "agent")
    merit = hit.closeness + _PER_RARE_WORD * hit.rare_words + of_kind + ease
    if entry.kind == "message" and merit >= _ENOUGH and len(entry.content) < _SHORT:
        merit += _PER_MISSING_WORD * max(_TELLING_WORDS - len(questions.words_of(entry.content)), 0)
    return max(merit, _ENOUGH) if hit.score >= _SURE and not _says_nothing(hit) else merit


def _says_nothing(hit: Hit) -> bool:
    """Next to a match, a "yes" may be the answer."""
    return not hit.neighbour_of and len(hit.entry.content) < 40 and questions.is_small_talk(hit.entry.content)
