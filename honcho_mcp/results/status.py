"""The state of memory."""

from dataclasses import asdict

from honcho_mcp.memory.pulling import Copy
from honcho_mcp.memory.status import StatusReport
from honcho_mcp.results import lines, readiness
from honcho_mcp.results.lines import Reader
from honcho_mcp.results.rebuilding import sessions


def notes(report: StatusReport, reader: Reader) -> list[str]:
    scope, failure = report.scope, report.failure
    limits = lines.limits_of(scope, reader, report.unclear_sessions)
    if failure and failure.kind != "not_signed_in":
        return [f"{failure}. Turns are kept here until it works.{failure.remedy}", *limits]
    return lines.cautions(scope, reader, failure) + limits


def as_data(report: StatusReport) -> dict[str, object]:
    return asdict(report.state) | {"notes": notes(report, "terminal")}


def progress(copy: Copy, messages: int, facts: int) -> str:
    sessions = f"{copy.sessions - copy.sessions_left:,} of {lines.counted(copy.sessions, 'session')}; "
    return f"Copying from Honcho: {sessions * bool(copy.sessions)}{_kept(messages, facts)} here."


def _kept(messages: int | None, facts: int | None) -> str:
    return f"{lines.counted(messages or 0, 'message')}, {lines.counted(facts or 0, 'fact')}"


def freshness(copy: Copy) -> str:
    limit = f" for messages since {copy.since}" if copy.since else ""
    if copy.caught_up and copy.age_seconds is not None:
        said = f"up to date{limit} as of {lines.duration(copy.age_seconds)} ago"
        if copy.sessions_left:
            said += f", apart from {lines.counted(copy.sessions_left, 'session')} still to be read"
    elif copy.age_seconds is None and not copy.sessions:
        said = "not made yet; it starts with the next turn, or with `honcho-mcp sync`"
    else:
        # With none left, a setting asks for more than was copied, or the pull has yet to list the rest.
        share = f", with {copy.sessions_left:,} of {lines.counted(copy.sessions, 'session')} to go{limit}"
        said = f"incomplete{share * bool(copy.sessions_left)}; it goes on with the next turn, or with "
        said += "`honcho-mcp sync`"
    return said + (f". The last try failed: {copy.error}" if copy.error else "")


def describe(report: StatusReport, reader: Reader) -> str:
    state, runs = report.state, "the person runs" if reader == "model" else "run"
    is_local = state.mode == "local"
    age = f", the oldest for {lines.duration(state.oldest_waiting_seconds or 0)}" if state.backlog else ""
    rejected = "; ".join(f"[{job['id']}] in {job['session']}: {job['error']}" for job in state.rejected)
    search = state.semantic_search
    rows = {
        "mode": "local (nothing is sent to Honcho)" if is_local else state.mode,
        "memory": not state.enabled and "turned off",
        "journal": state.damaged and "damaged, so part of memory may be lost; run `honcho-mcp doctor`",
        "server": state.server and f"{state.server} ({(state.connection or 'not asked').replace('_', ' ')})",
        "workspace": state.workspace,
        "user": state.user or ("unnamed" if is_local else "not known yet"),
        "agent": state.agent,
        "kept here": state.messages is not None and _kept(state.messages, state.facts),
        "copy of Honcho": state.copy and freshness(state.copy),
        "search": search and " ".join(filter(None, (readiness.summary(search), readiness.next_step(search)))),
        "backlog": not is_local and f"{state.backlog} waiting{age}",
        "for other workspaces or sign-ins": state.backlog_elsewhere and f"{state.backlog_elsewhere} waiting",
        "unclaimed": state.unclaimed
        and f"{state.unclaimed} from another key or URL; `honcho-mcp sync --include-unclaimed` sends them",
        "held": state.held and f"{state.held} until `honcho-mcp trust` is run in their project",
        "local only": state.local_only
        and f"{state.local_only}; `honcho-mcp sync --include-local` uploads them",
        "set aside": state.set_aside
        and f"{state.set_aside}; `honcho-mcp sync --retry` tries again. {rejected}",
        "leaving Honcho": state.rebuilding
        and f"forgotten messages, by a rebuild of {sessions(state.rebuilding)}",
        "hidden, but still in Honcho": state.only_hidden
        and f"forgotten messages of {sessions(state.only_hidden)}; {runs} `honcho-mcp rebuild` to erase them",
        "last error": state.last_error,
        "Honcho's queue": state.honcho_queue is not None and f"{state.honcho_queue} to reason over",
        "approvals": state.approvals and f"{state.approvals} waiting; {runs} `honcho-mcp approve`",
        "dashboard": state.dashboard,
    }
    said = [f"{name}: {value}" for name, value in rows.items() if value]
    return "\n".join(said + lines.as_notes(notes(report, reader)))
