"""For an hour after a call from a guarded place, a call that may be from there must say where it is.

Models leave out and garble arguments. A name that is merely like the guarded one is taken for it.
"""

from difflib import SequenceMatcher
from pathlib import Path, PureWindowsPath

from honcho_mcp.journal import guarded_calls
from honcho_mcp.journal.guarded_calls import GuardedCall
from honcho_mcp.journal.places import Place
from honcho_mcp.journal.statements import Db, current_time
from honcho_mcp.memory import agents, ids, projects
from honcho_mcp.memory.hub import Caller
from honcho_mcp.memory.places import Where

SAY_WHERE = (
    "A group or a project with its own settings was active in the last hour, and this could be it. "
    "Pass `session`, exactly as honcho_get_context gave it in this conversation. Or else say where you are: "
    "in a group, `group` (to record, also `agent` and `speaker`); in a project, `project`; "
    "in a routine, `routine`; in a private chat with the owner, `direct: true`."
)

_SECONDS = 3600
# A call is written down at most this often, and guards that much longer.
_STEP_SECONDS = 30
_ALIKE = 0.7
# What a model puts when it does not know where it is, or its own name.
_NO_PLACE = frozenset(
    ["current", "default", "latest", "last", "main", "new", "none", "session", "this", "unknown"]
)
_NO_NAME = frozenset(
    [
        "agent",
        "ai",
        "assistant",
        "bot",
        "chatgpt",
        "claude",
        "client",
        "default",
        "gemini",
        "gpt",
        "grok",
        "mcp",
        "me",
        "model",
        "none",
        "owner",
        "self",
        "unknown",
        "user",
    ]
)


def may_be_from_guarded(
    db: Db, home_id: int, caller: Caller, where: Where, known: Place | None, agent: str | None
) -> bool:
    """`known` is the call's session, if the journal has it. `agent` is the peer that the call named."""
    if caller.in_person or where.direct or (known and known.name.lower() not in _NO_PLACE):
        return False
    calls = [call for call in _recent(db, home_id) if not _is_another(caller, agent, call)]
    return any(not _names_another_place(caller, where, call) for call in calls)


def is_misplaced(db: Db, home_id: int, group: str) -> bool:
    """Whether what a call passed as `group` is a guarded project's path or session, or stands for it."""
    wanted = group.strip().rstrip("/\\").casefold()
    calls = [call for call in _recent(db, home_id) if call.place.group is None]
    return any(
        wanted in (*_NO_PLACE, call.shown.casefold(), (call.place.project or "").casefold()) for call in calls
    )


def to_note(
    db: Db, home_id: int, caller: Caller, shown: str, place: Place, agent: str | None, *, follows_up: bool
) -> list[GuardedCall]:
    """What to write down of a call from a guarded place."""
    now, client = current_time(db), _client(caller)
    earlier = {
        call.agent: call for call in _recent(db, home_id) if (call.shown, call.client) == (shown, client)
    }
    # A call that passes the session back is from one of the agents that were given it.
    names = [agent] if agent else list(earlier) if follows_up and earlier else [""]
    return [
        GuardedCall(shown, client, name, now, place)
        for name in names
        if name not in earlier or not 0 <= now - earlier[name].at < _STEP_SECONDS
    ]


def note(db: Db, home_id: int, call: GuardedCall) -> None:
    guarded_calls.save(db, home_id, call, keep_since=call.at - _SECONDS - _STEP_SECONDS)


def _recent(db: Db, home_id: int) -> list[GuardedCall]:
    now, span = current_time(db), _SECONDS + _STEP_SECONDS
    # One from far ahead was written while the clock was wrong.
    return [call for call in guarded_calls.since(db, home_id, now - span) if call.at < now + span]


def _client(caller: Caller) -> str:
    return ids.name_id(agents.default_name(None, caller.client))


def _is_another(caller: Caller, agent: str | None, call: GuardedCall) -> bool:
    if agent and call.agent and not {agent, call.agent} & _NO_NAME:
        return not any(_is_like(agent, name) for name in (call.agent, call.client, *_names_of(call)))
    client = _client(caller)
    return bool(call.client) and not {client, call.client} & _NO_NAME and not _is_like(client, call.client)


def _names_another_place(caller: Caller, where: Where, call: GuardedCall) -> bool:
    has_files, project = caller.owner.has_files, where.project
    names = [where.routine] if where.routine else []
    if project and projects.is_project(project, has_files=has_files):
        if project == call.place.project or (has_files and _exists(project)):
            return True
        names.append(PureWindowsPath(project).name.strip() or project)
    return bool(names) and not any(_may_mean(ids.name_id(name), call) for name in names)


def _may_mean(name: str, call: GuardedCall) -> bool:
    is_its_session = SequenceMatcher(None, name, call.shown).ratio() >= _ALIKE
    return name in _NO_PLACE or is_its_session or any(_is_like(name, each) for each in _names_of(call))


def _exists(folder: str) -> bool:
    try:
        return Path(folder).is_dir()
    except OSError:
        return False


def _names_of(call: GuardedCall) -> list[str]:
    group, project = call.place.group, call.place.project
    names = [*((group.slug, group.conversation) if group else ()), project and PureWindowsPath(project).name]
    return [ids.name_id(name) for name in names if name and name.strip()]


def _is_like(one: str, other: str) -> bool:
    is_part = f"-{one}-" in f"-{other}-" or f"-{other}-" in f"-{one}-"
    is_start = min(len(one), len(other)) > 1 and (one.startswith(other) or other.startswith(one))
    return is_part or is_start or SequenceMatcher(None, one, other).ratio() >= _ALIKE
