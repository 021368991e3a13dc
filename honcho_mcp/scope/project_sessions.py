"""Which sessions are a project's."""

from honcho_mcp.config.paths import is_project, path_key
from honcho_mcp.journal import places, sessions
from honcho_mcp.journal.places import Place
from honcho_mcp.scope import projects
from honcho_mcp.scope.identity import with_user
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, name_place, today


def of_project(scope: Scope, project: str) -> list[str] | None:
    """With its other branches and worktrees where sessions are named after the repository. May run git.

    None for a folder that is no project.
    """
    identity, has_files = scope.identity, scope.caller.owner.has_files
    folder = projects.directory(project) if has_files else project
    if not is_project(folder, has_files=has_files):
        return None
    # Another machine may have written to it, so it counts even if no call here has used it.
    where, day = SessionHints(project=folder), today(scope.caller.runtime.clock(), scope.settings)
    usual = name_place(where, scope.agent, identity.user, scope.settings, day, has_files=has_files)
    found = projects.identify(folder, scope.settings, has_files=has_files)
    keys = {found.key, path_key(folder, has_files=has_files)} - {None}

    def is_its(place: Place) -> bool:
        own = place.project and path_key(place.project, has_files=has_files)
        return bool(keys & {place.project_key, own})

    def name_of(place: Place) -> str:
        prefix = place.user_prefix
        return with_user(place.name, prefix, identity.user) if prefix and identity.user else place.name

    with scope.journal.read() as db:
        known, rows = places.every(db, identity.home.id), sessions.every(db, identity.account_ids)
    here = [place for shown, place in known.items() if shown.rpartition("/")[0] == scope.prefix.rstrip("/")]
    namesakes = {name_of(place) for place in here if found.key and place.project_key and not is_its(place)}
    names = {name_of(place) for place in here if is_its(place)} | ({usual.name} - namesakes)
    return sorted(names | {row.name for row in rows if row.base in names})
