"""The state of memory: where it goes, what waits, and what is wrong."""

from dataclasses import dataclass, field, replace
from urllib.parse import quote

from honcho_mcp.config.values import without_userinfo
from honcho_mcp.journal import accounts, entries, outbox
from honcho_mcp.memory import approvals, pulling, uploading
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.forget.rebuilding import hidden
from honcho_mcp.memory.pulling import Copy
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search.readiness import Readiness, readiness
from honcho_mcp.upstream.errors import FailureKind, HonchoFailure, unpaid_from
from honcho_mcp.upstream.links import is_cloud

_SET_ASIDE_SHOWN = 10


@dataclass
class Status:
    """Holds no remembered text and no credential."""

    mode: str
    enabled: bool
    workspace: str
    user: str | None
    agent: str
    server: str | None = None
    # "ok", or the kind of failure. None in local mode.
    connection: FailureKind | str | None = None
    # None for a call that must first say where it is.
    messages: int | None = None
    facts: int | None = None
    # Of what Honcho holds. None in local mode, and for a confined group.
    copy: Copy | None = None
    # Messages, facts and deletions on their way to this workspace.
    backlog: int = 0
    oldest_waiting_seconds: int | None = None
    # The same for other workspaces and sign-ins, and for turns whose store never became known.
    backlog_elsewhere: int = 0
    unclaimed: int = 0
    # Waiting for `honcho-mcp trust`.
    held: int = 0
    local_only: int = 0
    set_aside: int = 0
    # The first few, each with `id`, `session` and `error`.
    rejected: list[dict[str, str]] = field(default_factory=list)
    last_error: str | None = None
    # Sessions of which Honcho still holds a forgotten message: being rebuilt, or waiting for the person.
    rebuilding: list[str] = field(default_factory=list)
    only_hidden: list[str] = field(default_factory=list)
    # Work that Honcho has still to reason over.
    honcho_queue: int | None = None
    approvals: int = 0
    # Part of the journal cannot be read.
    damaged: bool = False
    dashboard: str | None = None
    semantic_search: Readiness | None = None

    @property
    def waiting(self) -> int:
        return self.backlog + self.backlog_elsewhere + self.unclaimed + self.held


@dataclass(frozen=True)
class StatusReport:
    state: Status
    scope: Scope
    failure: HonchoFailure | None
    unclear_sessions: int


async def status(caller: Caller, where: SessionHints | None = None) -> StatusReport:
    scope = await connect(caller, where or SessionHints(), touches_memory=False)
    queue = await attempt(scope.honcho.queue(), scope.deadline) if scope.honcho else None
    failure = first_failure(queue, scope.failure)
    state = await in_thread(from_journal, scope)
    # Honcho may go on answering reads while it takes no write.
    failure = failure or unpaid_from(state.last_error if state.backlog else None)
    if work := result_or(queue, None):
        state.honcho_queue = work.pending_work_units + work.in_progress_work_units
    if scope.identity.mode == "honcho" and scope.settings.enabled:
        state.connection = failure.kind if failure else "ok" if scope.identity.link else "not_signed_in"
    state.damaged = await in_thread(caller.journal.is_damaged)
    state.semantic_search = await in_thread(_readiness, scope)
    return StatusReport(state, scope, failure, await scope.read(scope.unclear_sessions))


def _readiness(scope: Scope) -> Readiness:
    # What waits would tell a group how much is said elsewhere.
    counted = [] if scope.is_confined or scope.objection else scope.identity.account_ids
    found = readiness(scope.journal, scope.settings, counted)
    # A folder's path and a download's error are for whoever runs this machine.
    is_private = not (scope.is_confined or scope.objection or scope.caller.owner.is_member)
    return found if is_private else replace(found, model=None, problem=None)


def from_journal(scope: Scope) -> Status:
    """All that can be said without asking Honcho."""
    identity = scope.identity
    state = Status(identity.mode, scope.settings.enabled, identity.workspace, identity.user, scope.agent)
    if identity.mode == "honcho":
        url = identity.link.url if identity.link else scope.settings.url
        state.server = url and without_userinfo(url)
        if url and is_cloud(url):
            state.dashboard = f"https://app.honcho.dev/explore?workspace={quote(identity.workspace)}"
    with scope.journal.read() as db:
        owned = {account.id: account for account in accounts.of_owner(db, scope.owner)}
        if not scope.objection:
            state.messages = entries.count(db, Within(scope.visibility, ["message"]))
            state.facts = entries.count(db, Within(scope.visibility, ["fact"]))
        if identity.mode == "honcho" and not scope.is_confined:
            state.copy = pulling.copy_of(db, scope)
        held = Visibility.whole([key for key, account in owned.items() if account.kind == "held"])
        state.held = entries.count(db, Within(held))
        for tally in outbox.tallies(db, list(owned)):
            # A long message is several jobs.
            size = tally.entries if tally.action == "message" else tally.jobs
            account = owned[tally.account_id]
            if tally.state == "set_aside":
                state.set_aside += size
            elif account.id in identity.account_ids and account not in identity.unclaimed:
                state.backlog += size
                age = max(int(scope.caller.runtime.clock() - tally.oldest), 0)
                state.oldest_waiting_seconds = max(age, state.oldest_waiting_seconds or 0)
            elif account.kind == "pending":
                state.unclaimed += size
            else:
                state.backlog_elsewhere += size
        jobs = [] if scope.is_confined else outbox.set_aside(db, identity.account_ids, _SET_ASIDE_SHOWN)
        rejected = [job.entry_id for job in jobs if job.entry_id]
        found = entries.by_row_ids(db, Visibility.whole(identity.account_ids), rejected)
        for job in jobs:
            name = found[job.entry_id].public_id if job.entry_id else job.action
            state.rejected.append({"id": name, "session": job.lane, "error": job.error or ""})
        left = hidden(db, scope)
        state.rebuilding, state.only_hidden = left.rebuilding, left.waiting_for_choice
        if not scope.is_confined:
            state.last_error = accounts.state(db, identity.account.id).standing_error
    state.local_only = uploading.local_backlog(scope.caller)
    state.approvals = len(approvals.waiting(scope.caller))
    return state
