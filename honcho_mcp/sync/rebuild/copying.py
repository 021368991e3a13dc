"""Copies what is kept of one session in Honcho to another, each item once, and then deletes the first."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import anyio

from honcho_mcp.scope.runtime import attempt
from honcho_mcp.sync import remote
from honcho_mcp.sync.message_metadata import DELIVERY_KEY
from honcho_mcp.sync.rebuild import listing, selection
from honcho_mcp.sync.rebuild.listing import Listing
from honcho_mcp.sync.rebuild.progress import Attempt, Checkpoint, PauseError
from honcho_mcp.sync.session_ids import ORIGINAL_KEY
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage, Json
from honcho_mcp.upstream.errors import HonchoFailure, unless_missing
from honcho_mcp.upstream.workspace import PAGE_SIZE

T = TypeVar("T", Conclusion, HonchoMessage)
_CHARACTERS_IN_A_REQUEST = 500_000
# How long a process that is asked to end stays, to read a session that it has just deleted.
_LAST_READ_SECONDS = 10


async def settle(route: Route, checkpoint: Checkpoint) -> None:
    """Returns once the last write is known to have landed, or has had its time to."""
    if (doubt := checkpoint.now.attempt) is None:
        return
    began, found = route.runtime.clock(), await listing.read(route.honcho, doubt.target)
    if doubt.key not in {*map(selection.key, found.messages), *map(selection.key, found.saved)}:
        # A time in the future is from before the clock jumped back.
        if doubt.missed_at is None or doubt.missed_at > began:
            await checkpoint.save(attempt=doubt.model_copy(update={"missed_at": route.runtime.clock()}))
            raise PauseError(route.settings.settle_seconds)
        if (wait := doubt.missed_at + route.settings.settle_seconds - began) > 0:
            raise PauseError(wait)
    await checkpoint.save(attempt=None)


@dataclass(frozen=True)
class Copier:
    route: Route
    checkpoint: Checkpoint
    target: str
    # Awaited before each write and deletion. It raises if this rebuild must stop.
    confirm: Callable[[], Awaitable[None]]

    async def create(self, like: str) -> None:
        """With the metadata and the configuration of `like`, and in its scopes."""
        honcho = self.route.honcho
        record = await honcho.find(endpoints.SESSIONS, like)
        settings = record.model_dump(include={"metadata", "configuration"}) if record else {}
        scopes = await listing.scopes_of(honcho, like) or None
        await honcho.send(endpoints.CREATE_SESSION, body={"id": self.target, "scopes": scopes, **settings})

    async def copy(self, source: str) -> None:
        honcho = self.route.honcho
        found = await listing.read(honcho, source)
        await self._send(source, await self._lacking(found, await listing.read(honcho, self.target)))

    async def retire(self, source: str) -> None:
        """Deletes it only when the target's own listing shows all that is kept of it."""
        honcho, sent = self.route.honcho, set[str]()
        await self._send(source, Listing(source, [], [], None))
        while True:
            await self.confirm()
            there = await listing.read(honcho, self.target)
            found = await listing.read(honcho, source)
            missing = await self._lacking(found, there)
            if found.record is None:
                return await self._keep(missing)
            keys = {*map(selection.key, missing.messages), *map(selection.key, missing.saved)}
            if there.record is None or keys & sent:
                raise HonchoFailure("broken")
            if not keys:
                return await self._delete(found)
            await self._send(source, missing)
            sent |= keys

    async def send_late(self) -> None:
        progress = self.checkpoint.now
        if progress.has_late:
            late = Listing(self.target, progress.late_messages, progress.late_facts, None)
            await self._write(await self._lacking(late, await listing.read(self.route.honcho, self.target)))
            await self.checkpoint.save(late_messages=[], late_facts=[])

    async def _delete(self, copied: Listing) -> None:
        """Only deleting stops writes to it, so it is read again afterwards, before Honcho purges it."""
        honcho, poll = self.route.honcho, self.route.runtime.timings.deletion_poll
        with anyio.move_on_after(_LAST_READ_SECONDS, shield=True):
            failure = await attempt(honcho.delete_session(copied.id))
            # A write that Honcho had begun may commit a moment later.
            for pause in (0, poll / 4, poll):
                await anyio.sleep(pause)
                late = await attempt(listing.read_on(honcho, copied))
                if isinstance(late, Listing) and late.record is None:
                    await self._keep(late)
            if failure or isinstance(late, HonchoFailure):
                raise failure or HonchoFailure("broken")
            return
        raise HonchoFailure("too_slow")

    async def _keep(self, late: Listing) -> None:
        if late.messages or late.saved:
            progress = self.checkpoint.now
            messages = {it.id: it for it in (*progress.late_messages, *late.messages)}
            facts = {it.id: it for it in (*progress.late_facts, *late.saved)}
            await self.checkpoint.save(late_messages=[*messages.values()], late_facts=[*facts.values()])

    async def _lacking(self, source: Listing, there: Listing) -> Listing:
        missing = selection.lacking(source, there)
        return await self.route.runtime.read(lambda db: selection.kept(db, self.route, missing))

    async def _send(self, source: str, missing: Listing) -> None:
        """Members join first: a message would add its author as observed. Those who had left then leave."""
        honcho = self.route.honcho
        members, joined = [
            {peer.id for peer in await listing.every(honcho, endpoints.MEMBERS, each)}
            for each in (source, self.target)
        ]
        departed = {message.peer_id for message in missing.messages} - members - joined
        flags: dict[str, Json] = {}
        for peer in sorted(members - joined | departed):
            flags[peer] = await unless_missing(honcho.send(endpoints.MEMBER_FLAGS, source, peer)) or {}
            flags[peer] |= {"observe_others": False} if peer in departed else {}
        if flags:
            await honcho.join(self.target, flags)
        await self._write(missing)
        if departed:
            await honcho.send(endpoints.REMOVE_MEMBERS, self.target, body=sorted(departed))

    async def _write(self, missing: Listing) -> None:
        parts = [replace(missing, messages=some, saved=[]) for some in _batches(missing.messages)]
        parts += [replace(missing, messages=[], saved=some) for some in _batches(missing.saved)]
        for part in parts:
            await self.confirm()
            # More may have been forgotten meanwhile.
            left = await self.route.runtime.read(partial(selection.kept, route=self.route, found=part))
            batch: list[HonchoMessage | Conclusion] = [*left.messages, *left.saved]
            if not batch:
                continue
            await self.checkpoint.save(attempt=Attempt(target=self.target, key=selection.key(batch[0])))
            copies = [self._copy_of(item) for item in batch]
            try:
                added = await self.route.honcho.add_conclusions(copies) if left.saved else []
                if left.messages:
                    await self.route.honcho.add_messages(self.target, copies)
            except HonchoFailure as failure:
                if not failure.may_have_landed:
                    await self.checkpoint.save(attempt=None)
                raise
            await self.checkpoint.save(attempt=None)
            if added:
                await self._take_back(left, added)

    async def _take_back(self, sent: Listing, added: Sequence[Conclusion]) -> None:
        """Copies of facts that were deleted meanwhile. The log names only the originals."""
        await self.confirm()
        left = await self.route.runtime.read(partial(selection.kept, route=self.route, found=sent))
        deleted = set(map(selection.key, sent.saved)) - set(map(selection.key, left.saved))
        for copy in added:
            if selection.key(copy) in deleted:
                await self.route.honcho.delete_conclusion(copy.id)

    def _copy_of(self, item: HonchoMessage | Conclusion) -> Json:
        if isinstance(item, Conclusion):
            fields = item.model_dump(include={"content", "observer_id", "observed_id"})
            return fields | {"session_id": self.target}
        known_as = remote.message_id(item)
        is_keyed = str(item.metadata.get(DELIVERY_KEY)).startswith(known_as)
        fields = item.model_dump(mode="json", include={"peer_id", "content", "created_at"})
        return fields | {"metadata": item.metadata | ({} if is_keyed else {ORIGINAL_KEY: known_as})}


def _batches(items: Sequence[T]) -> Iterator[list[T]]:
    batch: list[T] = []
    for item in items:
        if len(batch) == PAGE_SIZE or sum(len(each.content) for each in batch) > _CHARACTERS_IN_A_REQUEST:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
