"""For an hour after a call from a guarded place, a call that may be from there must say where it is.

A guarded place is a confined group, or a project with its own settings. Models leave out and garble
arguments, so a name that is merely like the guarded one is taken for it.
"""

import os
import re
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Literal

from honcho_mcp.config.paths import is_project
from honcho_mcp.journal import places
from honcho_mcp.journal.places import GuardedCall, Place
from honcho_mcp.model import Group
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text import ids

Objection = Literal["say_where", "looks_alike", "which_group"]

_ALIKE = 0.75
# Sessions of one day or one user have much in common anyway.
_SAME_SESSION = 0.85
# What a model puts when it does not know where it is, or its own name.
_NO_PLACE = re.compile("current|default|latest|last|main|new|none|session|this|unknown")
_NO_NAME = re.compile(
    "agent|ai|assistant|bot|chatgpt|claude|client|default|gemini|gpt|grok|mcp|me|model|owner|self|user"
)


@dataclass(frozen=True)
class Claim:
    """What a call says of where it is from, and what the journal makes of that."""

    caller: Caller
    where: SessionHints
    # Its session, if the journal has it.
    known: Place | None
    # Its group, unless only the look of an unknown session suggests one.
    group: Group | None
    is_group_open: bool
    project_has_own_settings: bool
    # The peer that it named.
    agent: str | None


def objection(claim: Claim, calls: list[GuardedCall]) -> Objection | None:
    """What the call must pass first, if it may be from where one of these calls was."""
    where = claim.where
    if claim.caller.in_person or (claim.known and not is_made_up(claim.known)):
        return None
    # A session that spells a guarded place's name gives the call away, whatever else it says.
    spelled = where.session and not claim.group and not claim.project_has_own_settings
    if spelled and any(_may_mean(where.session or "", call) for call in calls):
        return "say_where"
    calls = [call for call in calls if not _is_another(claim, call)]
    if claim.group:
        return _objection_to_group(claim, claim.group, calls)
    if not calls or where.direct or (claim.known and not is_no_place(claim.known.name)):
        return None
    if all(_names_another_place(claim, call) for call in calls):
        return None
    return "looks_alike" if where.routine or _project(claim) else "say_where"


def is_no_place(name: str) -> bool:
    return _NO_PLACE.fullmatch(name.strip().lower()) is not None


def project_of(group: Group, calls: list[GuardedCall]) -> str | None:
    """The project that a group last called from, whose rules hold though a later call leaves it out."""
    latest = max(
        (call for call in calls if call.place.group == group), key=lambda call: call.at, default=None
    )
    return latest.place.project if latest else None


def to_note(calls: list[GuardedCall], call: GuardedCall, *, passes_session: bool) -> list[GuardedCall]:
    """What to write down of a call from a guarded place, given the recent ones."""
    earlier = {each.agent: each for each in calls if (each.shown, each.client) == (call.shown, call.client)}
    # A call that passes the session back is from one of the agents that were given it.
    names = list(earlier) if passes_session and earlier and not call.agent else [call.agent]
    return [
        call._replace(agent=name)
        for name in names
        if name not in earlier or not 0 <= call.at - earlier[name].at < places.CALL_STEP_SECONDS
    ]


def client_of(caller: Caller) -> str:
    return ids.name_id(agents.default_name(None, caller.client))


def _objection_to_group(claim: Claim, group: Group, calls: list[GuardedCall]) -> Objection | None:
    named = claim.where.group
    if named is None or group.conversation:
        return None
    namesakes = {each for call in calls if (each := call.place.group) and each.name == group.name} - {group}
    # Without its id, such a chat would read an open group's memory, or share a session with another.
    if len(namesakes) > (0 if claim.is_group_open else 1):
        return "which_group"
    last = _last_part(named)
    for call in calls:
        if call.place.group is None and (is_no_place(last) or last in (call.shown, *_names_of(call))):
            return "say_where"
    return None


def is_made_up(place: Place) -> bool:
    """A caller chose this id, as it would a garbled one."""
    is_anyones = place.project is None or is_no_place(place.name)
    return place.kind == "conversation" and place.agent is None and is_anyones


def _is_another(claim: Claim, call: GuardedCall) -> bool:
    agent, client = claim.agent, client_of(claim.caller)
    if agent and call.agent and not (_NO_NAME.fullmatch(agent) or _NO_NAME.fullmatch(call.agent)):
        return not any(_is_like(agent, name) for name in (call.agent, call.client, *_names_of(call)))
    is_named = call.client and not (_NO_NAME.fullmatch(client) or _NO_NAME.fullmatch(call.client))
    return bool(is_named) and not _is_like(client, call.client)


def _project(claim: Claim) -> str | None:
    project, has_files = claim.where.project, claim.caller.owner.has_files
    counts = project and (claim.project_has_own_settings or is_project(project, has_files=has_files))
    return project if counts else None


def _names_another_place(claim: Claim, call: GuardedCall) -> bool:
    """Or names the guarded project itself, whose rules then apply."""
    project, routine = _project(claim), claim.where.routine
    if project and project == call.place.project:
        return call.place.group is None
    is_real = project and claim.caller.owner.has_files and os.path.isdir(project)  # noqa: PTH112 - never raises
    if is_real or claim.project_has_own_settings:
        return True
    names = [name for name in (routine, project) if name]
    return bool(names) and not any(_may_mean(name, call) or is_no_place(_last_part(name)) for name in names)


def _may_mean(given: str, call: GuardedCall) -> bool:
    name = _last_part(given)
    is_near = [_ratio(name, each) >= _ALIKE or each.startswith(name) for each in _names_of(call)]
    return any(is_near) or _ratio(name, call.shown) >= _SAME_SESSION


def _last_part(name: str) -> str:
    return ids.name_id(PureWindowsPath(name).name.strip() or name)


def _names_of(call: GuardedCall) -> list[str]:
    group, project = call.place.group, call.place.project
    names = (group.slug, group.conversation, project) if group else (project,)
    return [_last_part(name) for name in names if name]


def _is_like(one: str, other: str) -> bool:
    is_part = f"-{one}-" in f"-{other}-" or f"-{other}-" in f"-{one}-"
    is_start = min(len(one), len(other)) > 1 and (one.startswith(other) or other.startswith(one))
    return is_part or is_start or _ratio(one, other) >= _ALIKE


def _ratio(one: str, other: str) -> float:
    from difflib import SequenceMatcher  # Seldom needed, and a hook pays for every import.

    return SequenceMatcher(None, one, other).ratio()
