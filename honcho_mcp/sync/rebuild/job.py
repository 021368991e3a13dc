"""The steps of a rebuild: claim, copy, switch, delete, end. docs/sync-protocol.md explains each.

Each run starts from the log and from Honcho's listings, so it may be cut short anywhere.
"""

from functools import partial
from typing import Any

import anyio

from honcho_mcp.journal import accounts, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import rebuilds
from honcho_mcp.journal.mirror.rebuilds import Rebuilds
from honcho_mcp.journal.outbox import Job
from honcho_mcp.sync import queueing, scrubbing, session_ids
from honcho_mcp.sync.changes import claims
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.changes.records import Checked, Rebuild, Stage, publish
from honcho_mcp.sync.rebuild import copying, listing, reconciling, selection
from honcho_mcp.sync.rebuild.listing import Listing
from honcho_mcp.sync.rebuild.progress import Checkpoint, PauseError, Progress
from honcho_mcp.sync.rebuild.selection import Moves
from honcho_mcp.sync.writers import Route, UnpurgedError
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.errors import HonchoFailure

# For our own records to reach the log, before the job gives up its turn.
_RECORD_SECONDS = 3.0


async def run(route: Route, job: Job) -> float | None:
    rebuilder = _Rebuilder(route, job)
    try:
        try:
            await rebuilder.run()
        except HonchoFailure as failure:
            if failure.kind == "rejected":
                await rebuilder.give_up()
            raise
    except PauseError as pause:
        return max([route.runtime.timings.deletion_poll, *pause.args])
    return None


class _Rebuilder:
    def __init__(self, route: Route, job: Job) -> None:
        self._route = route
        self._runtime = route.runtime
        self._account = route.account
        self._checkpoint = Checkpoint(route, job)
        self._session = self._checkpoint.now.session

    @property
    def _progress(self) -> Progress:
        return self._checkpoint.now

    @property
    def _is_watching(self) -> bool:
        # The time has a limit, in case the clock has jumped back.
        return 0 < self._progress.watch_until - self._runtime.clock() <= self._route.settings.settle_seconds

    async def run(self) -> None:
        while not await self._route.write(self._hand_on, durable=True):
            state = await self._news()
            if state is None:
                return await self._route.write(self._delete_all, durable=True)
            await copying.settle(self._route, self._checkpoint)
            if state.claim and state.claim == self._progress.claim:
                await self._carry_on(state)
            elif self._progress.claim:
                await self._checkpoint.save(claim=None, target=None, sources=[])
            elif state.claim and not claims.is_abandoned(self._route, state):
                raise PauseError
            elif await self._inspect(state):
                break
        return None

    async def give_up(self) -> None:
        """Leaves no partial copy, and no claim for another machine to take over and fail at."""
        state, claim = await self._news(), self._progress.claim
        if state and claim and state.claim == claim:
            if state.present != claim:
                await self._route.honcho.delete_session(claim)
            await self._tell("ended", claim)

    def _hand_on(self, db: Db) -> bool:
        """True if a later job will do this one's work, so that several forgettings share a rebuild."""
        progress, job = self._progress, self._checkpoint.job
        if progress.claim or progress.attempt or progress.has_late:
            return False
        later = [each for each in outbox.head(db, job.account_id, job.lane, 2) if each.id > job.id]
        if later:
            self._checkpoint.write(db)
            theirs = Progress.model_validate(later[0].payload)
            theirs.chosen |= progress.chosen
            theirs.follows_up &= progress.follows_up
            theirs.watch_until = max(theirs.watch_until, progress.watch_until)
            outbox.change(db, later[:1], payload=theirs.model_dump(mode="json"))
            outbox.finish(db, [job])
        return bool(later)

    async def _news(self) -> Rebuilds | None:
        """What the log says once it has all our records. None if the session is forgotten."""
        self._runtime.wake()
        with anyio.move_on_after(_RECORD_SECONDS) as waited:
            while await self._runtime.read(partial(outbox.head, **self._log_lane, limit=1)):
                await anyio.sleep(self._runtime.timings.batch_window)
        if waited.cancelled_caught:
            raise PauseError
        await catch_up(self._route)
        return await self._runtime.read(self._state)

    @property
    def _log_lane(self) -> dict[str, Any]:
        return {"account_id": self._account.id, "lane": queueing.CHANGES_LANE}

    def _state(self, db: Db) -> Rebuilds | None:
        if any(row.forgotten_at for row in sessions.named(db, [self._account.id], self._session)):
            return None
        return rebuilds.of_session(db, self._account.id, self._session)

    def _delete_all(self, db: Db) -> None:
        """Whoever forgot the session may not have known of the copy, and a write to that may yet land."""
        if self._progress.claim:
            in_flight = self._progress.attempt is not None
            queueing.add_job(db, self._account.id, self._session, "delete_session", in_flight=in_flight)

    async def _tell(self, stage: Stage, claim: str, after: str | None = None, **changes: object) -> None:
        def write(db: Db) -> None:
            self._checkpoint.write(db, claim=claim, **changes)
            publish(db, self._account, Rebuild(self._session, claim, stage, after))

        await self._route.write(write, durable=True)

    async def _survey(self, state: Rebuilds) -> tuple[list[Listing], Moves]:
        # Oldest first, which is the way that messages move.
        found = [
            await listing.read(self._route.honcho, each) for each in await self._route.every_id(self._session)
        ]
        return found, await self._runtime.read(lambda db: selection.plan(db, self._route, state, found))

    async def _inspect(self, state: Rebuilds) -> bool:
        """Claims the session if there is anything to move. True if the job is done."""
        progress, honcho = self._progress, self._route.honcho
        if not state.claim and any([await listing.is_purging(honcho, each) for each in progress.purging]):
            raise PauseError if self._is_watching else UnpurgedError
        is_watching = self._is_watching
        expected = await self._runtime.read(lambda db: reconciling.delivered(db, self._route, self._session))
        found, plan = await self._survey(state)
        is_begun = state.claim or progress.has_late
        # Whoever forgets a message rebuilds for it. Otherwise one could take out what another sends again.
        is_wanted = (
            plan.has_strays if progress.follows_up and not progress.watch_until else bool(plan.sources)
        )
        if is_begun or (is_wanted and (progress.chosen or not plan.needs_consent)):
            await self._tell("claimed", session_ids.new(self._session), state.ids[-1])
            return False
        has_moved = state.present != self._session or state.ids[0] != self._session
        if has_moved and not await self._square(state, expected, found):
            return False
        purging = [each.id for each in found if each.is_purging]
        await self._checkpoint.save(purging=purging)
        if purging or is_watching:
            raise PauseError
        if not plan.sources:
            await self._delete_leftovers(set(state.ids) - {each.id for each in found})
            await self._route.write(partial(self._release, state.present), durable=True)
            self._runtime.wake()
        return True

    async def _delete_leftovers(self, retired: set[str]) -> None:
        """Honcho's purge fails for good if its deriver saves a fact at that moment. Facts can still go."""
        honcho = self._route.honcho
        for fact in await honcho.all_conclusions({"session_id": {"in": sorted(retired)}}) if retired else ():
            # A tool may have made the session anew since it was looked for.
            if fact.session_id in retired and not await honcho.find(endpoints.SESSIONS, fact.session_id):
                await honcho.delete_conclusion(fact.id)

    async def _square(self, state: Rebuilds, expected: set[int], found: list[Listing]) -> bool:
        """False if the listings are out of date."""
        route, live = self._route, [each for each in found if each.record]
        facts = [fact for each in live for fact in await listing.facts(route.honcho, each.id)]
        if await self._news() != state:
            return False
        if any(each.id == state.present for each in live):
            square = partial(reconciling.square, route=route, session=self._session, expected=expected)
            await route.write(partial(square, found=live, facts=facts), durable=True)
            self._runtime.wake()
            if home := await self._runtime.read(lambda db: accounts.home(db, self._account.owner)):
                await scrubbing.resume(self._runtime, home)
        # Deleted while it was being carried over.
        for fact in (fact for each in live if each.id == state.present for fact in each.saved):
            if await self._runtime.read(partial(selection.is_deleted, route=route, fact=fact)):
                await route.honcho.delete_conclusion(fact.id)
        return True

    def _release(self, present: str, db: Db) -> None:
        job = self._checkpoint.job
        if not self._progress.follows_up:
            publish(db, self._account, Checked(self._session))
        # A later job is for a message that has been forgotten since the listing.
        if len(outbox.head(db, job.account_id, job.lane, 2)) == 1:
            reconciling.release(db, self._route, self._session, present)

    async def _carry_on(self, state: Rebuilds) -> None:
        """The next step of a rebuild whose claim holds."""
        claim, target = self._progress.claim or "", self._progress.target
        if target is None:
            found, plan = await self._survey(state)
            has_present = any(each.id == state.present and each.record for each in found)
            is_new = plan.needs_new_id or (not has_present and self._progress.has_late)
            target = claim if is_new else state.present
            await self._checkpoint.save(target=target, sources=plan.sources)
        copier = copying.Copier(self._route, self._checkpoint, target, self._confirm)
        if target != state.present:
            await copier.create(like=state.present)
            for source in sorted(self._progress.sources, key=lambda each: each != state.present):
                await copier.copy(source)
            return await self._tell("switched", claim)
        if not await self._route.honcho.find(endpoints.SESSIONS, target):
            # Another tool has deleted it. What is left to move needs a new claim, and a new id.
            return await self._tell("ended", claim)
        while self._progress.sources:
            await copier.retire(self._progress.sources[0])
            await self._checkpoint.save(sources=self._progress.sources[1:])
        await copier.send_late()
        facts = await listing.facts(self._route.honcho, target)
        await self._route.write(
            lambda db: reconciling.relink(db, self._route, self._session, facts, publish=True), durable=True
        )
        return await self._tell("ended", claim, chosen=False, follows_up=True)

    async def _confirm(self) -> None:
        """Stops if the session is forgotten or the claim is lost, and shows that we are alive."""
        state = await self._news()
        if not (state and state.claim and state.claim == self._progress.claim):
            raise PauseError
        if claims.is_abandoned(self._route, state, share=1 / 3):
            await self._tell("claimed", state.claim)
