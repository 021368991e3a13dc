"""Gathers the context for a turn from the journal and Honcho, side by side."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import anyio

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, erasure, notes
from honcho_mcp.journal.database import JournalError
from honcho_mcp.journal.notes import Note
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory import pins, remote_context, searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.remote_context import RECENT_TURNS, RemoteContext
from honcho_mcp.model import Entry
from honcho_mcp.results import lines
from honcho_mcp.results.context import Recalled, compose
from honcho_mcp.scope import projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.scope.stores import Bindings
from honcho_mcp.search import lexical
from honcho_mcp.search.fusion import fuse
from honcho_mcp.sync import remote
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

VISIT_NOTE = "visit "
_LAST_RECALL = f"{erasure.CACHE}last recall "
_REUSE_SECONDS = 60
_REFRESH_SECONDS = 1
_HEAD_START_SECONDS = 0.005
# About what a fact and a match cost, with the other sections' shares.
_TOKENS_PER_FACT = 25
_TOKENS_PER_MATCH = 150
_MOST_FACTS_FROM_HONCHO = 90
_CLOSEST_FACTS = 8
# Honcho's closest facts may be far. Beyond this many, one that is among the newest stays there.
_MATCHES_IF_NEW = 3


async def context(
    caller: Caller, where: SessionHints, query: str | None = None, tokens: int | None = None
) -> str:
    """The text to give a model before it answers. Creates nothing in Honcho."""
    if tokens is not None and not limits.MIN_CONTEXT_TOKENS <= tokens <= limits.MAX_CONTEXT_TOKENS:
        raise UserError(f"`tokens` must be from {limits.MIN_CONTEXT_TOKENS} to {limits.MAX_CONTEXT_TOKENS}.")
    scope = await connect(caller, where, in_loop=True)
    if not scope.settings.enabled:
        return "\n".join(
            [*lines.header(scope), *lines.as_notes(filter(None, [lines.off_notice(scope, "model")]))]
        )
    query = await in_thread(admit_query, query, scope.settings) if query else ""
    text = await _Recall(scope, query, tokens or scope.settings.context_tokens).run()
    return await context(caller, where, query, tokens) if await searching.was_merged(scope) else text


def last_recall(caller: Caller) -> Note | None:
    """The exact text last given to a model, unless no credential in use yields the store that it is from."""
    owner = caller.owner
    home = usual_identity(caller).home
    in_use = {link.fingerprint for link in map(owner.link, owner.every_settings()) if link}
    with caller.journal.read() as db:
        known = Bindings.of_owner(db, owner.name).known
        sources = {"", *in_use, *(each.store for key, each in known.items() if key.split()[0] in in_use)}
        found = [note for source in sources if (note := notes.get(db, home.id, _LAST_RECALL + source))]
    return max(found, key=lambda note: note.updated_at, default=None)


class _Recall:
    def __init__(self, scope: Scope, query: str, tokens: int) -> None:
        self._scope = scope
        self._query = query
        self._tokens = tokens
        self._matches = min(max(tokens // _TOKENS_PER_MATCH, 5), limits.SEARCH_HITS)
        self._newest = min(max(tokens // (3 * _TOKENS_PER_FACT), 10), _MOST_FACTS_FROM_HONCHO)
        self._wants_memory = scope.settings.recall_mode != "tools"
        self._material = Recalled()
        self._limits: list[str] = []
        self._epoch: str | None = None
        self._cached: RemoteContext | None = None
        self._fresh: RemoteContext | None = None
        self._position: list[str] | None = None

    async def run(self) -> str:
        scope = self._scope
        failure = None
        if not (scope.honcho and self._wants_memory):
            text = await in_thread(self._from_journal)
        elif self._query:
            searches = [searching.matching_messages(scope, self._query, scope.within, self._matches)]
            if not scope.is_confined:
                searches.append(searching.matching_facts(scope, self._query, scope.within, _CLOSEST_FACTS))
            context, found, _ = await gather(
                attempt(remote_context.fetch(scope, self._newest), scope.deadline),
                gather(*(attempt(search, scope.deadline) for search in searches)),
                self._read_meanwhile(),
            )
            text, failure = await in_thread(self._merge, context, *found), first_failure(context, *found)
        elif not (text := await in_thread(self._from_journal_if_warm)):
            context = await attempt(remote_context.fetch(scope, self._newest), scope.deadline)
            text, failure = await in_thread(self._merge, context), first_failure(context)
        elif self._age() > _REFRESH_SECONDS:
            scope.caller.runtime.in_background(
                ("refresh", scope.identity.account.id, scope.session), self._refresh
            )
        has_failed = failure is not None
        scope.caller.runtime.in_background(
            object(), lambda: self._write(lambda db: self._save(db, text, has_failed))
        )
        return text

    def _age(self) -> float:
        return (
            abs(self._scope.caller.runtime.clock() - self._cached.taken_at) if self._cached else float("inf")
        )

    async def _read_meanwhile(self) -> None:
        # The requests leave first, or this would hold them up for the interpreter's lock.
        await anyio.sleep(_HEAD_START_SECONDS)
        await in_thread(self._read_here)

    def _read_here(self) -> None:
        scope, material = self._scope, self._material
        with scope.journal.read() as db:
            self._epoch = accounts.state(db, scope.identity.home.id).erasure
            if scope.is_confined or scope.is_off:
                self._limits = lines.limits_of(scope, "model", scope.unclear_sessions(db))
            material.pins = pins.stored(db, scope)
            if not self._wants_memory:
                return
            facts, most = replace(scope.within, kinds=("fact",)), self._tokens // _TOKENS_PER_FACT + 1
            material.facts = entries.newest(db, facts, most)
            material.more_facts = entries.count(db, facts) - most if len(material.facts) == most else 0
            turns = replace(scope.within, kinds=("message",), sessions=[scope.session])
            material.turns = entries.newest(db, turns, RECENT_TURNS, whole=False)
            if self._query:
                material.matches = lexical.find(db, self._query, scope.within, self._matches, scope.zone)
            if scope.identity.mode == "honcho":
                self._cached = remote_context.last_good(db, scope)
            self._notice_visit(db)

    def _notice_visit(self, db: Db) -> None:
        scope, project = self._scope, self._scope.place.project
        if project and scope.caller.owner.has_files and not scope.is_confined:
            before, now = (
                notes.value(db, scope.identity.home.id, VISIT_NOTE + project),
                projects.position(project),
            )
            if now and now != before:
                self._position = now
                patterns = scope.settings.redact_patterns
                self._material.changes = projects.changes(project, before, now, patterns) if before else []

    def _from_journal(self) -> str:
        self._read_here()
        return self._merge()

    def _from_journal_if_warm(self) -> str:
        self._read_here()
        is_warm = self._cached and self._cached.is_reusable and self._age() < _REUSE_SECONDS
        return self._merge() if is_warm else ""

    def _merge(
        self, context: RemoteContext | HonchoFailure | None = None, *searched: list[Entry] | HonchoFailure
    ) -> str:
        scope, material = self._scope, self._material
        fetched = result_or(context, None)
        hits, closest, *_ = [result_or(result, []) for result in searched] + [[], []]
        picture = RemoteContext()
        if source := fetched or self._cached or ((hits or closest) and picture):
            with scope.journal.read() as db:
                picture = remote_context.without_forgotten(db, scope, source)
                hits, closest = (remote.reconcile(db, scope, found) for found in (hits, closest))
        self._fresh = picture if fetched else None

        material.notes = lines.cautions(
            scope, lines.reader_of(scope.caller), first_failure(context, *searched)
        )
        if (
            not fetched
            and (picture.card or picture.facts or picture.summary or picture.turns)
            and material.notes
        ):
            material.notes.append(
                f"Honcho's part is from {lines.counted(int(self._age() // 60), 'minute')} ago."
            )
        material.notes = self._limits + material.notes
        material.card, material.summary = picture.card, picture.summary
        material.facts = searching.newest_first(material.facts, picture.facts)
        material.turns = searching.newest_first(material.turns, picture.turns)[:RECENT_TURNS]
        newest = set(map(remote.sameness, material.facts[: self._newest]))
        related = [
            fact
            for rank, fact in enumerate(closest or [])
            if rank < _MATCHES_IF_NEW or remote.sameness(fact) not in newest
        ]
        theirs = remote.alternating(related, hits or [])
        material.matches = fuse(self._query, material.matches, theirs, self._matches)
        return compose(scope, material, self._query, self._tokens)

    async def _refresh(self) -> None:
        scope = self._scope
        try:
            picture = await remote_context.fetch(scope, self._newest)
        except HonchoFailure:
            await self._write(lambda db: remote_context.mark_failed(db, scope))
        else:
            await self._write(
                lambda db: remote_context.keep(
                    db, scope, remote_context.without_forgotten(db, scope, picture)
                )
            )

    def _save(self, db: Db, text: str, has_failed: bool) -> None:
        scope, material = self._scope, self._material
        link, binding = scope.identity.link, scope.identity.binding
        source = ((binding and binding.store) or link.fingerprint) if link else ""
        notes.put(db, scope.identity.home.id, _LAST_RECALL + source, text)
        if self._position:
            notes.put(db, scope.identity.home.id, f"{VISIT_NOTE}{scope.place.project}", self._position)
        if self._fresh:
            remote_context.keep(db, scope, self._fresh)
        elif has_failed:
            remote_context.mark_failed(db, scope)
        shown: list[Entry] = [*material.facts, *material.matches, *material.turns]
        remote.note_seen(db, scope, shown)

    async def _write(self, change: Callable[[Db], None]) -> None:
        scope = self._scope

        def write() -> None:
            with suppress(JournalError), scope.journal.write(scope.owner, durable=False) as db:
                if accounts.state(db, scope.identity.home.id).erasure == self._epoch:
                    change(db)

        # Shielded, because a hook's process ends as soon as it has its answer.
        with anyio.CancelScope(shield=True):
            await in_thread(write)
