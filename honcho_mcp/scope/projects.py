"""Which project a folder is, and what git says about it."""

import os
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import path_key
from honcho_mcp.config.settings import Settings
from honcho_mcp.text import ids
from honcho_mcp.text.clean import clean

_NEW_COMMITS_SHOWN = 5


class Project(NamedTuple):
    name: str
    # The same however its path is spelled, and for every worktree of a repository. None for a bare name.
    key: str | None
    is_repository: bool = False


def directory(project: str) -> str:
    """A relative path would be read against the process's own directory, which hosts choose at random."""
    path = Path(os.path.expanduser(project))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    if not path.is_absolute() or "\0" in project:
        raise UserError("`project` must be the absolute path of the project's directory.")
    folder = os.path.normpath(path)
    # A real folder's path must stay whole, for its policy. It never leaves the machine.
    veiled = ids.without_secret(folder)
    return folder if veiled == folder or os.path.isdir(folder) else veiled  # noqa: PTH112 - never raises


def identify(project: str, settings: Settings, *, has_files: bool) -> Project:
    """May run git, so no transaction should be open."""
    # Windows rules accept both separators, and over HTTP the path is another machine's.
    path = PureWindowsPath(project)
    if not has_files:
        return Project(path.name, path_key(project, has_files=False) if len(path.parts) > 1 else None)
    if settings.session_strategy in ("per-repo", "git-branch") and (
        common := _git(project, "rev-parse", "--path-format=absolute", "--git-common-dir")
    ):
        folder = Path(common)
        root = folder.parent if folder.name.startswith(".") else folder
        name = root.name if root != folder else root.name.removesuffix(".git")
        return Project(name, path_key(str(root), has_files=True), is_repository=True)
    return Project(path.name, path_key(project, has_files=True))


def branch(project: str) -> str | None:
    return _git(project, "branch", "--show-current") or None


def position(project: str) -> list[str] | None:
    """The commit and the branch that are checked out."""
    lines = _git(project, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").splitlines()
    # A tag called HEAD leaves the branch out.
    return lines if len(lines) == 2 else None


def changes(project: str, before: list[str], now: list[str], patterns: tuple[str, ...]) -> list[str]:
    (old_commit, old_branch), (commit, current_branch) = before, now
    if old_branch != current_branch:
        return [f"Switched from branch {old_branch} to {current_branch}."]
    subjects = _git(
        project, "rev-list", "--no-commit-header", "--format=%s", f"{old_commit}..{commit}"
    ).splitlines()
    if not subjects:
        return []
    shown = "; ".join(clean(subject, patterns).text[:80] for subject in subjects[:_NEW_COMMITS_SHOWN])
    noun = "commit" if len(subjects) == 1 else "commits"
    return [f"{len(subjects)} new {noun} on {current_branch}: {shown}"]


def _git(project: str, *arguments: str) -> str:
    """Empty when there is no git, no repository or no answer."""
    import subprocess

    # A host started from a git hook passes these on, and they would override the directory.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            ["git", "-C", project, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=2,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
