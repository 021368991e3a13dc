"""Delivers one lane's jobs in order, each once.

Honcho has no idempotency key. So each attempt is saved before it is sent, and a job that has been
attempted is sent again only after a look has shown that it is not there.
"""

import time
import uuid
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import anyio

from honcho_mcp.config.logs import logger
from honcho_mcp.journal import accounts, entries, lanes, outbox
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope import rate_limit
from honcho_mcp.scope.runtime import attempt, in_thread
from honcho_mcp.sync import queueing
from honcho_mcp.sync.changes import publishing, seals
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.idempotent_jobs import IDEMPOTENT_JOBS
from honcho_mcp.sync.writers import FactWriter, JobEntry, Landed, MessageWriter, Route, UnpurgedError
from honcho_mcp.upstream.errors import HonchoFailure

Writer = MessageWriter | FactWriter

_STEPS_PER_LEASE = 10
_CHARACTERS_IN_A_REQUEST = 500_000
# After this many 500s in a row a message goes alone, and then is set aside if another write has succeeded.
_ALONE, _SET_ASIDE = 2, 5
# The next message is tried only this rarely, since the two swap places if Honcho recovers just then.
_PROBE_EVERY = 6


class LaneDelivery:
    def __init__(self, route: Route, lane: str, settling: dict[int, float], *, is_urgent: bool) -> None:
        """`settling` is the process's: when each job may be sent again, on a clock that cannot jump."""
        self._settling = settling
        self._route = route
        self._runtime = route.runtime
        self._timings = route.runtime.timings
        self._account_id = route.account.id
        self._lane = lane
        self._is_urgent = is_urgent
        self._lease = route.account.id, lane, uuid.uuid4().hex
        self._stalls = 0
        self._began = route.runtime.clock()

    async def run(self) -> HonchoFailure | None:
        """Works until the lane is empty or must rest. Returns the failure that stopped it."""
        stalls = await self._route.write(lambda db: lanes.take(db, *self._lease, self._timings.lease))
        if stalls is None:
            return None
        self._stalls = stalls
        rest, failure = self._timings.backoff(stalls + 1), None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_lease)
                try:
                    rest = await self._work()
                except HonchoFailure as error:
                    self._stalls += 1
                    rest, failure = self._timings.backoff(self._stalls, error.retry_after), error
                    if error.kind == "missing":
                        # Another machine may have forgotten the session. If so, the log says where to go on.
                        await attempt(catch_up(self._route))
                finally:
                    tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await self._route.write(partial(self._release, rest, failure))
        return failure

    async def _work(self) -> float:
        for _ in range(_STEPS_PER_LEASE):
            jobs, found = await self._runtime.read(self._load)
            if jobs and not self._is_urgent and await self._wait_for_room():
                jobs, found = await self._runtime.read(self._load)
            if not jobs:
                break
            if (rest := await self._step(jobs, found)) is not None:
                return rest
        return 0.0

    async def _wait_for_room(self) -> bool:
        """True if it had to wait. No attempt is saved yet, so a process that ends here leaves no doubt."""
        has_waited, link = False, self._route.honcho.link
        while seconds := await in_thread(rate_limit.take_step, self._runtime.journal, link):
            has_waited = True
            await anyio.sleep(seconds)
        return has_waited

    async def _step(self, jobs: list[Job], found: dict[int, Entry]) -> float | None:
        first = jobs[0]
        if run_job := IDEMPOTENT_JOBS.get(first.action):
            try:
                rest = await run_job(self._route, first, found.get(first.entry_id or 0))
            except UnpurgedError:
                return await self._await_purge(first)
            except HonchoFailure as failure:
                if failure.kind != "rejected":
                    raise
                await self._route.write(partial(self._change, [first], state="set_aside", error=str(failure)))
                return None
            if rest is not None:
                self._stalls += 1
                return rest and max(rest, self._timings.backoff(self._stalls))
            await self._route.write(partial(self._finish, [first], {first.id: None}))
            return None

        is_message = first.action == "message"
        writer = MessageWriter(self._route, self._lane) if is_message else FactWriter(self._route)
        alike = takewhile(lambda job: job.action == first.action, jobs)
        items = [(job, found[job.entry_id or 0]) for job in alike]
        if attempted := [item for item in items if item[0].state != "waiting"]:
            return await self._settle(writer, attempted)
        try:
            await self._attempt(writer, _batch(items, writer.most_in_a_request))
        except HonchoFailure as failure:
            if failure.status == 500 and (first.failures + 1) % _PROBE_EVERY == 0 and len(items) > 1:
                # Either Honcho is failing or this message breaks it. Only another write can tell which.
                await self._attempt(writer, [min(items[1:], key=lambda item: item[0].failures)])
            raise
        return None

    async def _await_purge(self, job: Job) -> float:
        """A Honcho whose deriver is off never purges, and an idle server should make no requests."""
        self._stalls += 1
        now = self._runtime.clock()
        if job.missed_at is None:
            await self._route.write(partial(self._change, [job], missed_at=now))
        elif self._runtime.is_server and abs(now - job.missed_at) > self._timings.purge_patience:
            return lanes.PARKED
        return max(self._timings.deletion_poll, self._timings.backoff(self._stalls))

    async def _settle(self, writer: Writer, items: list[JobEntry]) -> float | None:
        began, now = self._runtime.clock(), time.monotonic()
        heard = await self._runtime.read(self._last_heard)
        if landed := await writer.look(items):
            # What has a fact's text may have been saved after that fact was forgotten.
            if isinstance(writer, FactWriter) and await self._has_news(heard):
                return None
            await self._route.write(partial(self._finish, [job for job, _ in items], landed))

        settle_seconds = self._route.settings.settle_seconds
        missing = [job for job, _ in items if job.id not in landed]
        unknown = [job for job in missing if job.state == "sent"]
        # A time in the future is from before the clock jumped back.
        first_miss = [job for job in unknown if job.missed_at is None or job.missed_at > began]
        for job_id in [job_id for job_id, until in self._settling.items() if until <= now]:
            del self._settling[job_id]
        if first_miss:
            self._settling.update((job.id, time.monotonic() + settle_seconds) for job in first_miss)
            await self._route.write(partial(self._change, first_miss, missed_at=self._runtime.clock()))
            return settle_seconds
        waits = [settle_seconds - (began - (job.missed_at or 0)) for job in unknown]
        waits += [self._settling[job.id] - now for job in unknown if job.id in self._settling]
        if (wait := max(waits, default=0.0)) > 0:
            return wait
        # It may have landed, and have been forgotten or moved by another machine since.
        if unknown and await self._has_news(heard):
            return None
        await self._route.write(partial(self._change, missing, state="waiting", missed_at=None))
        return None

    async def _has_news(self, heard: str | None) -> bool:
        """Whichever task or process has read it."""
        await catch_up(self._route)
        return await self._runtime.read(self._last_heard) != heard

    async def _attempt(self, writer: Writer, items: list[JobEntry]) -> None:
        jobs = [job for job, _ in items]
        saved = False
        try:
            if not (landed := await writer.prepare(items)):
                if isinstance(writer, FactWriter):
                    await seals.publish_key(self._route)
                    # Facts take three requests, and a turn has one to spare. The pull gives up another.
                    self._runtime.pull_budgets[self._account_id].add(-1)
                if not (saved := await self._route.write(partial(self._save_attempt, jobs), durable=True)):
                    return
                landed = await writer.send(items)
        except HonchoFailure as failure:
            note_failure = partial(self._note_failure, jobs, failure)
            if (saved or failure.kind == "rejected") and await self._route.write(note_failure):
                return
            raise
        with anyio.CancelScope(shield=True):
            await self._route.write(partial(self._finish, jobs, landed))

    async def _keep_lease(self) -> None:
        while True:
            await anyio.sleep(self._timings.lease / 4)
            await self._route.write(self._renew)

    # Only saving an attempt waits for the disk. Losing any other step to a power cut costs one more look.

    def _renew(self, db: Db) -> bool:
        return lanes.renew(db, *self._lease, self._timings.lease)

    def _last_heard(self, db: Db) -> str | None:
        return accounts.state(db, self._account_id).log_last

    def _load(self, db: Db) -> tuple[list[Job], dict[int, Entry]]:
        jobs = outbox.head(db, self._account_id, self._lane, MessageWriter.most_in_a_request)
        wanted = [job.entry_id for job in jobs if job.entry_id]
        return jobs, entries.by_row_ids(db, Visibility.whole([self._account_id]), wanted) if wanted else {}

    def _save_attempt(self, jobs: Sequence[Job], db: Db) -> bool:
        """False if the lease was lost, or a job was forgotten or attempted, since the jobs were read."""
        current = outbox.of_entries(db, [job.entry_id or 0 for job in jobs])
        if any(job not in current for job in jobs) or not self._renew(db):
            return False
        outbox.change(db, jobs, state="sent", attempted_at=self._runtime.clock(), missed_at=None)
        return True

    def _change(self, jobs: Sequence[Job], db: Db, **values: object) -> None:
        # A sender that has lost its lease knows too little to reopen a job.
        if self._renew(db):
            outbox.change(db, jobs, **values)

    def _finish(self, jobs: Sequence[Job], landed: Landed, db: Db) -> None:
        self._stalls = 0
        done = [job for job in jobs if job.id in landed]
        for job in done:
            if job.entry_id and (remote_id := landed[job.id]):
                entries.change(db, job.entry_id, remote_id=remote_id)
        outbox.finish(db, done)
        publishing.landed(db, self._route.account, done)
        if done[0].action not in IDEMPOTENT_JOBS:
            accounts.set_state(db, self._account_id, delivered_at=self._runtime.clock())

    def _note_failure(self, jobs: Sequence[Job], failure: HonchoFailure, db: Db) -> bool:
        """True if the fault is the jobs' own, so that the lane can go on."""
        failures = jobs[0].failures + 1 if failure.status == 500 else 0
        delivered_at = accounts.state(db, self._account_id).delivered_at or 0
        breaks_honcho = failures >= _SET_ASIDE and delivered_at > (jobs[0].attempted_at or 0)
        if len(jobs) == 1 and (failure.kind == "rejected" or breaks_honcho):
            self._change(jobs, db, state="set_aside", error=str(failure))
            logger().warning("set aside", lane=self._lane, error=str(failure))
            return True
        if failure.kind == "rejected":
            self._change(jobs, db, state="waiting", failures=_ALONE)
            return True
        self._change(jobs, db, state="sent" if failure.may_have_landed else "refused", failures=failures)
        return False

    def _release(self, rest: float, failure: HonchoFailure | None, db: Db) -> None:
        if rest == lanes.PARKED and any(job.queued_at >= self._began for job in self._load(db)[0]):
            rest = 0.0
        lanes.release(db, *self._lease, rest=rest, stalls=self._stalls)
        if failure:
            accounts.note_failure(db, self._account_id, str(failure))


def _batch(items: list[JobEntry], most: int) -> list[JobEntry]:
    batch, characters = items[:1], 0
    if items[0][0].failures < _ALONE:
        for job, entry in items[1:most]:
            characters += len(queueing.upload_text(job, entry))
            if job.failures >= _ALONE or characters > _CHARACTERS_IN_A_REQUEST:
                break
            batch.append((job, entry))
    return batch
