"""Tells groups apart, and says which sessions are each one's."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import places, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Group
from honcho_mcp.scope.identity import Identity
from honcho_mcp.text import ids

_LONGEST_NAME = 200
_UNSTORABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_SPELLED_BY_SLUG = re.compile(r"[a-z0-9]+( [a-z0-9]+)*|[a-z0-9]+(-[a-z0-9]+)*")
# Names that differ only in such punctuation are seldom two groups. An emoji or a `++` often tells two apart.
_ORDINARY = re.compile(r"[a-z0-9]+([ '’&.,:/_-]+[a-z0-9]+)*")
# Of a session that was set apart from a namesake, or follows a forgotten one.
_ENDING = r"(-[0-9a-f]{10})*(-r\d+)?"
_WITH_ID = re.compile(r"(.+) \(id: (.*)\)")


def named(name: str, conversation_id: str | None = None) -> Group:
    exact = unicodedata.normalize("NFD", ids.without_secret(name.strip())).casefold()
    exact = unicodedata.normalize("NFC", exact)
    if len(exact) > _LONGEST_NAME or _UNSTORABLE.search(exact):
        exact = f"{_UNSTORABLE.sub(' ', exact[: _LONGEST_NAME - 20])} {ids.short_hash(exact)}"
    return Group(ids.name_id(name), exact, ids.conversation_id(conversation_id) if conversation_id else None)


def session_parts(group: Group) -> tuple[str, ...]:
    """What its sessions are named after. It is the same on every machine, and differs for `C++` and `C#`."""
    if group.name is None:
        return ("group", group.slug)
    slug = ids.name_id(group.name)
    if group.conversation:
        return ("group", slug, group.conversation)
    is_distinct = _SPELLED_BY_SLUG.fullmatch(group.name) or ids.needs_hash(group.name)
    return ("group", slug if is_distinct else ids.join(slug, ids.short_hash(group.name)))


def written(group: Group) -> str:
    """As in `openGroups`."""
    name = group.name or group.slug
    return (
        f"{name} (id: {group.conversation or ''})" if group.conversation or _WITH_ID.fullmatch(name) else name
    )


def from_written(text: str) -> Group:
    found = _WITH_ID.fullmatch(text.strip())
    return named(found[1], found[2].strip()) if found else named(text)


def is_open(group: Group, settings: Settings) -> bool:
    return group in map(from_written, settings.open_groups)


def own_sessions(db: Db, identity: Identity, group: Group) -> list[str]:
    if group.name is None:
        return []
    alike = sessions.unassigned(db, identity.account_ids, _slugs(group))
    known = places.groups(db, identity.home.id) if alike else set()
    inherited = [it.name for it in alike if not it.pulled and can_only_be(group, it.base, it.group, known)]
    return sessions.of_group(db, identity.account_ids, group) + inherited


def unclear_sessions(db: Db, identity: Identity, group: Group | None = None) -> list[Session]:
    """Those that a known group, or else `group`, may have written but does not read."""
    alike = sessions.unassigned(db, identity.account_ids, [group.slug] if group else None)
    known = places.groups(db, identity.home.id) if alike else set()
    slugs = {each.slug for each in known}
    return [
        session
        for session in alike
        if session.group and session.group.slug in slugs and not session.forgotten_at
        if session.pulled or is_unclaimed(session.base, session.group, known)
    ]


def can_only_be(group: Group, session: str, stored: Group | None, known: Collection[Group]) -> bool:
    """Whether a session that has only a slug for its group is this group's, and no other's."""
    if stored is None or stored.name is not None or group.name is None or stored.slug not in _slugs(group):
        return False
    if group.conversation:
        return session == ids.join("group", group.slug, group.conversation) and not _is_dated(session, stored)
    if not _is_dated(session, stored):
        return False
    if stored.slug != group.slug:
        # It ends in the hash of this very name.
        return True
    is_plain = _ORDINARY.fullmatch(group.name) or ids.needs_hash(group.name)
    return bool(is_plain) and _namesakes(stored, known) <= {group}


def may_have_named(group: Group, session: str) -> bool:
    """Whether the session's id is one that this group's sessions get."""
    if group.conversation and re.fullmatch(f"{ids.join(*session_parts(group))}{_ENDING}", session):
        return True
    starts = [f"group-{slug}" for slug in _slugs(group)]
    # A long id is cut, and ends in a hash.
    is_cut = len(session) >= ids.MAX_LENGTH - 1
    return any(
        re.fullmatch(rf"{start}-\d{{4}}-\d\d-\d\d{_ENDING}", session)
        or (is_cut and start.startswith(session[:70]))
        for start in starts
    )


def is_unclaimed(session: str, stored: Group, known: Collection[Group]) -> bool:
    """Whether several groups may have written this session, and no known one is sure to have."""
    return _is_dated(session, stored) and not any(can_only_be(each, session, stored, known) for each in known)


def _namesakes(stored: Group, known: Collection[Group]) -> set[Group]:
    return {group for group in known if group.slug == stored.slug and not group.conversation}


def _is_dated(session: str, stored: Group) -> bool:
    """False if it is named after a conversation id."""
    rest = session.removeprefix(f"group-{stored.slug}")
    return rest == session or re.match(r"-\d{4}-\d\d-\d\d", rest) is not None


def _slugs(group: Group) -> Sequence[str]:
    """What may stand between `group-` and the date in one of its sessions' ids."""
    return [group.slug, "-".join(session_parts(group)[1:])]
