"""The project that a fact is labelled with, and whether that is the one that a call is from."""

from pathlib import PureWindowsPath

from honcho_mcp.config.paths import is_project, path_key
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text import budget, ids

_LABEL_WIDTH = 40


def current(scope: Scope) -> str | None:
    """What `Entry.project` is for a fact that is saved in this scope. Runs no git."""
    has_files = scope.caller.owner.has_files
    if scope.place.project_key or not (scope.project and is_project(scope.project, has_files=has_files)):
        return scope.place.project_key
    return path_key(scope.project, has_files=has_files)


def is_of_another(scope: Scope, fact: Entry) -> bool:
    """Whether both are of a project, and not of the same. It does not ask whether the fact is core."""
    here = fact.project and current(scope)
    # A session that is named after a repository also holds what was saved in its other worktrees.
    if not (here and fact.project) or (scope.place.project_key and fact.session == scope.session):
        return False
    return not is_same(here, fact.project)


def is_same(one: str, other: str) -> bool:
    """A folder belongs to the project above it, and a bare name fits any folder that has it."""
    shorter, longer = sorted((_parts(one), _parts(other)), key=len)
    return shorter in (longer[: len(shorter)], longer[-1:])


def label(scope: Scope, fact: Entry) -> str | None:
    """Its folder's name, after the parent's if the scope's own project is a namesake."""
    if not fact.project:
        return None
    parts = _parts(fact.project)
    is_namesake = is_of_another(scope, fact) and _parts(current(scope) or "")[-1:] == parts[-1:]
    return budget.shorten(ids.without_secret("/".join(parts[-2 if is_namesake else -1 :])), _LABEL_WIDTH)


def folder_name(project: str | None) -> str | None:
    """All that leaves this machine of a project's path."""
    return next(map(ids.without_secret, _parts(project or "")[-1:]), None)


def _parts(project: str) -> tuple[str, ...]:
    return PureWindowsPath(project).parts
