"""Finds the place that a call's arguments stand for. Arguments that contradict each other are refused."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import places, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.places import Place
from honcho_mcp.model import Group
from honcho_mcp.scope import groups, guard, projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.session_names import SessionHints, infer_place, revisions, set_apart
from honcho_mcp.text import ids


def stored_place(db: Db, identity: Identity, shown: str) -> Place | None:
    if place := places.get(db, identity.home.id, shown):
        return place
    # The `api` toolset stores messages in sessions that no turn has named.
    for row in sessions.named(db, identity.account_ids, shown):
        return replace(infer_place(row.base), group=row.group)
    return None


def passed_back(db: Db, identity: Identity, session: str) -> tuple[Place, bool]:
    """Its place, and whether the journal knows it."""
    workspace, _, name = session.strip().rpartition("/")
    name = ids.exact_id(name)
    known = stored_place(db, identity, f"{workspace}/{name}" if workspace else name)
    if known is None and workspace:
        if workspace != identity.workspace:
            raise Refusal(Reason.UNKNOWN_SESSION)
        known = stored_place(db, identity, name)
    if known is None and ids.without_secret(name) != name:
        name = ids.name_id(name)
    return known or infer_place(name), known is not None


def settle_group(
    db: Db, identity: Identity, where: SessionHints, place: Place | None, *, is_known: bool
) -> tuple[Place | None, Group | None]:
    """The passed-back place if it can stand, and the call's group if it is in one."""
    home = identity.home.id
    group = groups.named(where.group, where.conversation_id) if where.group else None
    own = place.group if place else None
    seen: dict[str, Place] = {}
    # A model in any chat may make up an id such as `current`.
    if where.conversation_id and (group or not guard.is_no_place(where.conversation_id)):
        seen = places.of_conversation(db, home, ids.conversation_id(where.conversation_id))
    if where.direct and (group or own or seen):
        raise Refusal(Reason.DIRECT_IN_GROUP)

    if group and place and is_known:
        if own and own.name is None and group.slug in (own.slug, own.slug[: len(group.slug)]):
            return None, group
        is_its_own = own and own.name == group.name and None in (own.conversation, group.conversation)
        if not (is_its_own or own == group):
            raise Refusal(Reason.NOT_THE_GROUPS, argument="group")
        return place, own
    if group:
        # The id may have been seen in this group before a call gave the two together.
        earlier = [each.group for each in seen.values() if each.group and each.group.name == group.name]
        return None, group if group in earlier else next(iter(earlier), group)
    if seen:
        found = {each.group for each in seen.values()}
        if place and is_known:
            if own not in found:
                raise Refusal(Reason.NOT_THE_GROUPS, argument="conversation_id")
            return place, own
        exact = {each for each in found if each and each.name}
        if len(exact) > 1:
            raise Refusal(Reason.SHARED_CONVERSATION)
        return (None, exact.pop()) if exact else ((first := next(iter(seen.values()))), first.group)
    if (
        place
        and is_known
        and own
        and own.name is None
        and groups.is_unclaimed(place.name, own, places.groups(db, home))
    ):
        raise Refusal(Reason.UNCLEAR_SESSION)
    return place, own


def unless_taken(
    place: Place, holder_of: Callable[[str], Place | None], caller: Caller, settings: Settings
) -> Place:
    """Two places that spell the same name share it only if they have the same audience, project and rules."""
    while (holder := holder_of(place.name)) and (reason := _why_apart(place, holder, caller, settings)):
        place = set_apart(place, reason)
    return place


def _why_apart(place: Place, holder: Place, caller: Caller, settings: Settings) -> str:
    group = place.group
    # Only a conversation id is proof enough to go on writing where an unnamed group did.
    inherits = group and group.conversation and groups.can_only_be(group, holder.name, holder.group, ())
    if (holder.group != group and not inherits) or (holder.kind == "routine") != (place.kind == "routine"):
        return f"{place.kind} {group and groups.written(group)}"
    reason = place.project_key or place.project or "no project"
    if holder.name != place.name:
        return reason
    if holder.project == place.project and place.project:
        return ""
    if place.project_key and holder.kind == "project":
        theirs = holder.project_key
        if theirs is None and holder.project:
            theirs = projects.identify(holder.project, settings, has_files=caller.owner.has_files).key
        if theirs not in (None, place.project_key):
            return reason
    with suppress(UserError):
        if holder.project == place.project or caller.settings(holder.project) == settings:
            return ""
    return reason


def live_session(db: Db, identity: Identity, prefix: str, name: str, forgotten: Collection[str]) -> str:
    """A forgotten session's id is never used again, and nor is one that is another place's own name."""
    if name not in forgotten:
        return name
    base = (stored_place(db, identity, prefix + name) or infer_place(name)).name

    def is_free(session: str) -> bool:
        holder = stored_place(db, identity, prefix + session)
        return holder is None or holder.name == base or holder == infer_place(session)

    return next(session for session in revisions(base) if session not in forgotten and is_free(session))
