"""Gathers the context for a turn from the journal, and from Honcho where the journal's copy will not do.

A caller gets it from `context` or `in_scope`, words it with results/context.py, and hands both to `save`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import anyio

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, cache, entries, places
from honcho_mcp.journal.accounts import Bindings
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.journal.recalls import ContextPart
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import locate_query, reach, with_fresh_chat
from honcho_mcp.memory.context import given, honcho_part, last_chat, matching, updates
from honcho_mcp.memory.context.given import Earlier
from honcho_mcp.memory.context.honcho_part import CopyVersion, RemoteContext
from honcho_mcp.memory.context.last_chat import LastChat
from honcho_mcp.memory.context.matching import LookUp
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import project_labels, projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope, completed
from honcho_mcp.scope.runtime import gather, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import embedder, subjects
from honcho_mcp.sync import remote
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.sync.pull import schedule
from honcho_mcp.upstream.errors import HonchoFailure, unpaid_from

# About what a fact costs, with the other sections' shares.
_TOKENS_PER_FACT = 25
_FEW_FACTS = 5
# How many facts of other projects are looked past.
_OF_OTHER_PROJECTS = 500
# Messages of the last chat: as a reminder, and where it may be the one that goes on.
_LAST_TURNS, _RESUMED_TURNS = 4, 12
# Reading the journal would hold up requests that have yet to leave.
_SENDING_SECONDS = 0.01


class ContextRequest(NamedTuple):
    """Its texts are cleaned."""

    message: str = ""
    # What else to look up.
    query: str = ""
    tokens: int | None = None
    # The model's previous answer, where the journal does not have it.
    last_reply: str = ""
    # The host may not pass this context on, so a tool call must still give what it holds.
    may_be_dropped: bool = False
    # Honcho has just been too slow, so it is not waited for again.
    skips_honcho: bool = False
    # Another process has just fetched it.
    skips_news: bool = False


@dataclass(frozen=True)
class Recalled:
    """Lists are in order of worth: newest first, or best first. Only the sets may have been given before."""

    scope: Scope
    request: ContextRequest = field(default_factory=ContextRequest)
    earlier: Earlier = field(default_factory=Earlier)
    look_up: LookUp = field(default_factory=LookUp)
    pins: list[Entry] = field(default_factory=list)
    core: list[Entry] = field(default_factory=list)
    # Ordinary facts that may outdate one of those.
    updates: list[Entry] = field(default_factory=list)
    last_chat: LastChat = field(default_factory=LastChat)
    matches: list[Entry] = field(default_factory=list)
    # The public ids of matches that would read as news, though the chat has had a newer statement.
    overtaken: set[str] = field(default_factory=set)
    facts: list[Entry] = field(default_factory=list)
    more_facts: int = 0
    # Where there are few facts: what the person has said of themselves.
    personal: list[Entry] = field(default_factory=list)
    # Where the project's repository stands if it has moved since the last visit, and how it has.
    position: list[str] | None = None
    changes: list[str] = field(default_factory=list)
    remote: RemoteContext = field(default_factory=RemoteContext)
    # Whether the pull has copied all that Honcho held.
    is_caught_up: bool = False
    is_embedded: bool = False
    # On a first turn, of what the pull has copied.
    version: CopyVersion | None = None
    failure: HonchoFailure | None = None
    # Why Honcho takes no write, where only the person can change that.
    unpaid: HonchoFailure | None = None
    unclear_sessions: int = 0
    # The latest erasure at the time of reading. After another, none of this may be saved.
    erasure: str | None = None

    @property
    def tokens(self) -> int:
        return self.request.tokens or self.scope.settings.context_tokens

    @property
    def is_first(self) -> bool:
        return self.earlier.number == 1

    @property
    def remote_age(self) -> float:
        return abs(self.scope.caller.runtime.clock() - (self.remote.taken_at or 0))

    def is_own(self, entry: Entry) -> bool:
        chat = self.scope.chat
        return bool(self.scope.has_handle and chat and entry.chat == chat.mark)


class Worded(NamedTuple):
    text: str
    # What survived the budget: entries, and the version of each set.
    shown: Sequence[Entry] = ()
    sets: Mapping[str, str] = {}
    parts: Mapping[ContextPart, Sequence[Entry]] = {}


def check_tokens(tokens: int | None) -> None:
    if tokens is not None and not limits.MIN_CONTEXT_TOKENS <= tokens <= limits.MAX_CONTEXT_TOKENS:
        raise UserError(f"`tokens` must be from {limits.MIN_CONTEXT_TOKENS} to {limits.MAX_CONTEXT_TOKENS}.")


async def context(
    caller: Caller, where: SessionHints, query: str | None = None, tokens: int | None = None
) -> Recalled:
    """What a model should know before it answers. Creates nothing in Honcho."""
    check_tokens(tokens)
    scope, query = await in_thread(locate_query, caller, where, query, is_turn=True)
    return await in_scope(scope, where, ContextRequest(query, tokens=tokens))


async def in_scope(scope: Scope, where: SessionHints, request: ContextRequest) -> Recalled:
    """With a handle, only what is new to its chat. Without one, everything."""
    if not scope.settings.enabled:
        return Recalled(scope)
    names_session = bool(where.session)
    if scope.has_handle:
        where = replace(where, session=scope.handle)
    asked = await scope.read(lambda db: _begun(db, scope, request))
    if not (asked.is_caught_up or request.skips_honcho) and scope.identity.link:
        scope = await reach(scope, where)
        asked = await scope.read(lambda db: _begun(db, scope, request))
    if scope.settings.recall_mode == "tools":
        schedule.behind_call(scope)
        return asked

    # Otherwise Honcho is asked whatever the model makes of the message, and it can load meanwhile.
    if asked.is_embedded:
        asked = await _prepared(asked)
    recalled = await _gathered(asked, where, names_session=names_session)
    scope = recalled.scope
    if await searching.was_merged(scope):
        scope, _ = await in_thread(locate_query, scope.caller, where, None, is_turn=True)
        return await in_scope(scope, where, request)
    return recalled


async def afresh(scope: Scope) -> Scope:
    """For a model that no longer has what its chat was given, as after a compaction."""
    return await scope.write(lambda db: given.start_afresh(db, with_fresh_chat(db, scope)), durable=False)


async def save(recalled: Recalled, worded: Worded) -> None:
    """Notes what was given, and keeps what the next recall can use. Only a chat's next call needs to wait."""
    scope, home = recalled.scope, recalled.scope.identity.home.id
    link, binding = scope.identity.link, scope.identity.binding
    source = ((binding and binding.store) or link.fingerprint) if link else ""

    def change(db: Db) -> None:
        if scope.has_handle:
            fresh, is_sure = with_fresh_chat(db, scope), not recalled.request.may_be_dropped
            given.note(db, fresh, recalled.earlier, worded.sets, worded.shown, is_sure=is_sure)
        if _has_erased_since(db, recalled):
            return
        given.note_for_person(db, scope, worded.parts, is_sure=not recalled.request.may_be_dropped)
        if recalled.position and scope.place.project:
            places.save_visit(db, home, scope.place.project, recalled.position)
        if not (scope.is_off_record or scope.may_be_off_record):
            cache.put(db, home, "last recall", {source: worded.text})

    if scope.has_handle and scope.settings.enabled:
        await _write(scope, change)
    elif scope.settings.enabled:
        scope.caller.runtime.in_background(object(), lambda: _write(scope, change))


def last_recall(caller: Caller) -> cache.Cached | None:
    """The exact text last given to a model, unless no credential in use yields the store that it is from."""
    home, in_use = usual_identity(caller).home, caller.owner.fingerprints()
    with caller.journal.read() as db:
        known = Bindings.of_owner(db, caller.owner.name).known
        sources = {"", *in_use, *(each.store for key, each in known.items() if key[0] in in_use)}
        found = [each for source in sources if (each := cache.get(db, home.id, "last recall", source))]
    return max(found, key=lambda each: each.updated_at, default=None)


def _begun(db: Db, scope: Scope, request: ContextRequest) -> Recalled:
    """What is needed before anything is looked up, and all that `recallMode: tools` gives."""
    chat = scope.chat if scope.has_handle else None
    if chat and request.may_be_dropped:
        earlier = given.so_far(db, chat)
    else:
        earlier = given.earlier(db, chat, *request[:3]) if chat else Earlier()
    tokens = request.tokens or scope.settings.context_tokens
    is_caught_up = scope.identity.mode == "honcho" and honcho_part.is_caught_up(db, scope)
    # Before what they vouch for is read.
    erasure = accounts.state(db, scope.identity.home.id).erasure
    version = honcho_part.version(db, scope) if is_caught_up and earlier.number == 1 else None
    return Recalled(
        scope,
        request,
        earlier,
        matching.plan(db, scope, earlier, request.message, request.query, request.last_reply, tokens),
        entries.pins(db, scope.visibility),
        unpaid=_unpaid(db, scope),
        is_caught_up=is_caught_up,
        is_embedded=is_caught_up and honcho_part.is_embedded(db, scope),
        version=version,
        unclear_sessions=scope.unclear_sessions(db) if scope.is_confined or scope.is_off else 0,
        erasure=erasure,
    )


def _unpaid(db: Db, scope: Scope) -> HonchoFailure | None:
    if scope.identity.link is None or scope.is_confined:
        return None
    return unpaid_from(accounts.state(db, scope.identity.account.id).standing_error)


def _read(db: Db, asked: Recalled) -> Recalled:
    scope, look_up = asked.scope, asked.look_up
    core = entries.core_facts(db, scope.visibility)
    found = replace(
        asked,
        look_up=matching.searched(db, scope, look_up),
        core=core,
        updates=updates.of(db, scope, core),
        remote=honcho_part.copied(db, scope) if scope.identity.mode == "honcho" else asked.remote,
    )
    if asked.is_first or look_up.resumes:
        count = _RESUMED_TURNS if look_up.resumes or not scope.has_handle else _LAST_TURNS
        last = last_chat.find(db, scope, look_up.own, count, is_asked_for=look_up.resumes)
        found = replace(found, last_chat=last)
    if not asked.is_first:
        return found
    facts, more = _other_facts(db, asked)
    position, changes = _since_last_visit(db, scope)
    return replace(found, facts=facts, more_facts=more, position=position, changes=changes)


def _other_facts(db: Db, asked: Recalled) -> tuple[list[Entry], int]:
    """The newest that may be volunteered here, and about how many more there are."""
    scope, most = asked.scope, asked.tokens // _TOKENS_PER_FACT + 1
    ordinary = Within(scope.visibility, ["fact"], core=False)
    tried = most + _OF_OTHER_PROJECTS * bool(project_labels.current(scope))
    newest = entries.newest(db, ordinary, tried)
    often = [fact for fact in honcho_part.frequent_facts(db, scope) if not fact.core]
    own, by_worth = asked.look_up.own, {fact.id: fact for fact in (*often, *newest)}.values()
    facts = [it for it in by_worth if it.id not in own and not project_labels.is_of_another(scope, it)]
    untried = entries.count(db, ordinary) - tried if len(newest) == tried else 0
    return facts[:most], len(facts[most:]) + untried


def _since_last_visit(db: Db, scope: Scope) -> tuple[list[str] | None, list[str]]:
    project = scope.place.project
    if not project or not scope.caller.owner.has_files or scope.is_confined:
        return None, []
    before, now = places.last_visit(db, scope.identity.home.id, project), projects.position(project)
    if not now or now == before:
        return None, []
    return now, projects.changes(project, before, now, scope.settings.redact_patterns) if before else []


async def _gathered(asked: Recalled, where: SessionHints, *, names_session: bool) -> Recalled:
    """Asks Honcho only where the journal will not do."""
    scope, look_up, is_caught_up = asked.scope, asked.look_up, asked.is_caught_up
    if scope.identity.link is None:
        return await _from_journal(asked)
    is_understood = asked.is_embedded and all(query.meaning for query in look_up.queries)
    for_matches = bool(look_up.texts) and not is_understood
    is_due = asked.is_first and not asked.request.skips_news
    for_news = is_due and honcho_part.wants_news(
        scope, names_session=names_session, is_caught_up=is_caught_up
    )
    if not (for_matches or for_news):
        schedule.behind_call(scope)
        return await _from_journal(asked)
    if asked.request.skips_honcho:
        return await _from_journal(replace(asked, failure=HonchoFailure("too_slow")))

    if is_caught_up:
        scope = await reach(scope, where, math.inf if for_matches else scope.caller.runtime.timings.news_wait)
    asked, early = replace(asked, scope=scope), None
    asking = honcho_part.ask(
        scope, look_up, for_matches=for_matches, for_news=for_news, is_caught_up=is_caught_up
    )
    if is_caught_up and not for_matches:
        # Mostly there is no news, and then what was read during the wait stands.
        answers, early = await gather(asking, _while_waiting(asked))
    else:
        answers = await asking
    schedule.behind_call(scope, has_asked=for_matches)
    closest = answers.closest
    if await scope.read(lambda db: _is_outdated(db, asked, for_news=for_news)):
        if early:
            await honcho_part.embed_news(scope)
        asked, closest = await scope.read(lambda db: _begun_again(db, asked, answers.closest))
    elif early:
        return replace(early, failure=answers.failure)
    return await _from_journal(replace(asked, failure=answers.failure), closest)


async def _prepared(asked: Recalled) -> Recalled:
    if asked.look_up.queries:
        return asked
    return replace(asked, look_up=await matching.prepared(asked.scope, asked.look_up))


async def _while_waiting(asked: Recalled) -> Recalled:
    await anyio.sleep(_SENDING_SECONDS)
    return await _from_journal(asked)


def _is_outdated(db: Db, asked: Recalled, *, for_news: bool) -> bool:
    """After a wait, in which news or another call may have erased something or given a session away."""
    scope = asked.scope
    return (
        _has_erased_since(db, asked)
        or (for_news and (asked.version is None or honcho_part.has_changed(db, scope, asked.version)))
        or (scope.is_confined and set(completed(db, scope).group_sessions) != set(scope.group_sessions))
    )


def _begun_again(db: Db, asked: Recalled, closest: Sequence[Entry]) -> tuple[Recalled, Sequence[Entry]]:
    """With those of `closest` that may still be given."""
    scope = completed(db, asked.scope)
    begun, kept = _begun(db, scope, asked.request), entries.among(db, scope.within, [it.id for it in closest])
    look_up = replace(begun.look_up, queries=asked.look_up.queries)
    return replace(begun, look_up=look_up), [entry for entry in closest if entry.id in kept]


async def _from_journal(asked: Recalled, closest: Sequence[Entry] = ()) -> Recalled:
    """`closest` has Honcho's closest facts and messages, if it was asked."""
    scope, asked = asked.scope, await _prepared(asked)
    if not closest:
        return await scope.read(lambda db: _chosen(db, _read(db, asked)))
    local = await scope.read(lambda db: _read(db, asked))
    local = replace(local, look_up=await matching.with_honchos(scope, local.look_up, closest))
    return await scope.read(lambda db: _chosen(db, local))


def _chosen(db: Db, found: Recalled) -> Recalled:
    """Chooses the matches, and what a first turn volunteers: nothing painful that was not asked about."""
    scope, look_up = found.scope, found.look_up
    matches, overtaken = matching.chosen(db, scope, look_up)
    found = replace(found, matches=matches, overtaken=overtaken)
    has_few_facts = len(found.core) + len(found.facts) + len(found.remote.card) < _FEW_FACTS
    wants_personal = (
        has_few_facts and scope.has_handle and not scope.place.group and scope.place.kind != "project"
    )
    if not (found.is_first and (found.facts or wants_personal)) or not (
        model := embedder.for_settings(scope.settings)
    ):
        return found
    said: list[Entry] = []
    if wants_personal:
        own_words = Within(scope.visibility, ["message"], role="user")
        said = remote.alternating(*subjects.personal(db, own_words, model))
    painful = subjects.painful(db, scope.within, model, [*found.facts, *said])
    return replace(
        found,
        facts=[fact for fact in found.facts if fact.id not in painful],
        personal=[each for each in said if each.id not in painful and each.id not in look_up.own],
    )


def _has_erased_since(db: Db, recalled: Recalled) -> bool:
    return accounts.state(db, recalled.scope.identity.home.id).erasure != recalled.erasure


async def _write(scope: Scope, change: Callable[[Db], None]) -> None:
    # Shielded, because a hook's process ends as soon as it has its answer.
    with anyio.CancelScope(shield=True), suppress(JournalError):
        await scope.write(change, durable=False)
