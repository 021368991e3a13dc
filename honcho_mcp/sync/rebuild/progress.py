"""How far a rebuild has got. It is kept in its job, so that any process can go on from there."""

from pydantic import BaseModel

from honcho_mcp.journal import outbox
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Job
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage


class PauseError(Exception):
    """The job cannot go on yet, and runs again later."""


class Attempt(BaseModel):
    """A write whose fate is unknown. It lands whole or not at all, so one of its keys tells which."""

    target: str
    key: str
    # When a look first failed to find it.
    missed_at: float | None = None


class Progress(BaseModel):
    session: str
    # The person has accepted its cost.
    chosen: bool = False
    # It was queued by the end of a rebuild, not by a forgetting.
    follows_up: bool = False
    # Until then a forgotten message that was being sent may still land.
    watch_until: float = 0.0
    claim: str | None = None
    target: str | None = None
    sources: list[str] = []
    attempt: Attempt | None = None
    # What a source gained just before it was deleted. Once that is purged, this may be the only copy.
    late_messages: list[HonchoMessage] = []
    late_facts: list[Conclusion] = []
    # Deleted sessions that can still be read.
    purging: list[str] = []
    saves: int = 0

    @property
    def has_late(self) -> bool:
        return bool(self.late_messages or self.late_facts)


class Checkpoint:
    def __init__(self, route: Route, job: Job) -> None:
        self._route = route
        self.job = job
        self.now = Progress.model_validate(job.payload)

    async def save(self, **changes: object) -> None:
        await self._route.write(lambda db: self.write(db, **changes), durable=True)

    def write(self, db: Db, **changes: object) -> None:
        """Stops a process whose lane has passed to another, which has saved since."""
        stored = outbox.head(db, self.job.account_id, self.job.lane, 1)
        if [(job.id, job.payload.get("saves", 0)) for job in stored] != [(self.job.id, self.now.saves)]:
            raise PauseError
        self.now = self.now.model_copy(update={**changes, "saves": self.now.saves + 1})
        outbox.change(db, [self.job], payload=self.now.model_dump(mode="json"))
