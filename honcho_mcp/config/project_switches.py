"""The projects in which memory, or only recording, is turned off by a list in the settings."""

from dataclasses import replace
from pathlib import PureWindowsPath

from honcho_mcp.config.options import BY_KEY
from honcho_mcp.config.paths import path_key
from honcho_mcp.config.settings import Settings

# Each switch, and the setting that lists the projects where it is off.
PROJECT_LISTS = {"enabled": "disabledProjects", "saveMessages": "unrecordedProjects"}


def listed(settings: Settings, key: str) -> tuple[str, ...]:
    folders: tuple[str, ...] = getattr(settings, BY_KEY[PROJECT_LISTS[key]].field)
    return folders


def covering(settings: Settings, key: str, project: str, *, has_files: bool) -> dict[str, bool]:
    """The listed folders that hold the project, each with whether it is the project itself."""

    def parts(folder: str) -> tuple[str, ...]:
        return PureWindowsPath(path_key(folder, has_files=has_files)).parts

    pairs = ((folder, parts(folder), parts(project)) for folder in listed(settings, key))
    return {folder: theirs == own for folder, theirs, own in pairs if theirs == own[: len(theirs)]}


def applied(settings: Settings, project: str, *, has_files: bool) -> Settings:
    for key, list_key in PROJECT_LISTS.items():
        name = BY_KEY[key].field
        if getattr(settings, name) and covering(settings, key, project, has_files=has_files):
            settings = replace(settings, sources={**settings.sources, key: list_key}, **{name: False})  # type: ignore[arg-type]
    return settings
