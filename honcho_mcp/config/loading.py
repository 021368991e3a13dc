"""Works out the settings in force. Runs on every tool call, so a result is kept until a source changes."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from honcho_mcp.config import project_switches
from honcho_mcp.config.documents import Location, read_document
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.layers import RESTRICTIONS, SWITCHES, Layer, combine, read_layers, read_values
from honcho_mcp.config.options import BY_KEY, OPTIONS
from honcho_mcp.config.paths import LOCATION_VARIABLES, comparable, config_file, dedicated_file, variable
from honcho_mcp.config.policy import policy_layers
from honcho_mcp.config.settings import CLOUD_URL, Settings

_CACHE_ENTRIES = 256
_DEFAULTS = Settings()
_SECOND = 10**9
_OFF_WINS = (
    "enabled",
    "save_messages",
    "save_tool_use",
    "agent_observe_me",
    "auto_conclusions",
    "semantic_search",
)
_LOWEST_WINS = ("max_user_tokens", "max_assistant_tokens", "max_message_length")

_Stamp = tuple[int, int, int, int]

# Needs no lock: entries are never changed, and two threads that both miss store equal results.
_cache: dict[object, tuple["_Watch", Settings]] = {}


def load_settings(project: Path | None = None, *, overrides: Mapping[str, object] | None = None) -> Settings:
    """The settings for a project, or for none. Raises ConfigError rather than fall back to defaults."""
    key = (project and _identity(project), repr(dict(overrides or {})))
    cached = _cache.get(key)
    if cached and cached[0].unchanged():
        return cached[1]
    watch = _Watch()
    settings = _load(project, overrides or {}, watch)
    if len(_cache) >= _CACHE_ENTRIES:
        _cache.clear()
    _cache[key] = watch, settings
    return settings


def strictest(first: Settings, *others: Settings) -> Settings:
    """For a call in several folders. The first says where memory goes; what any holds back is held back."""
    if all(other == first for other in others):
        return first
    every = (first, *others)

    def values(name: str) -> list[Any]:
        return [getattr(each, name) for each in every]

    limits: dict[str, Any] = {name: all(values(name)) for name in _OFF_WINS}
    limits |= {name: min(filter(None, values(name)), default=None) for name in _LOWEST_WINS}
    sources = dict(first.sources)
    for key in SWITCHES:
        off = next((each for each in every if not getattr(each, BY_KEY[key].field)), first)
        if key in off.sources:
            sources[key] = off.sources[key]
    return replace(
        first,
        mode="local" if "local" in values("mode") else first.mode,
        redact_patterns=tuple(dict.fromkeys(chain(*values("redact_patterns")))),
        summarize_assistant=any(values("summarize_assistant")),
        untrusted_policy=next(filter(None, values("untrusted_policy")), None),
        sources=sources,
        **limits,
    )


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (runs on every tool call)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class _Watch:
    """Remembers which files and variables a result came from, to tell cheaply whether it still holds."""

    def __init__(self) -> None:
        self._variables: dict[str, str | None] = {}
        self._stamps: dict[str, _Stamp | None] = {}
        self._settled = True

    def variable(self, name: str) -> str | None:
        self._variables[name] = os.environ.get(name)
        return variable(name)

    def file(self, path: Path) -> bool:
        """Whether the file exists. Call this before reading it, so that a change in between is noticed."""
        stamp = self._stamps[str(path)] = _stamp(str(path))
        if stamp is None:
            return False
        # File clocks are coarse: a second write within one tick could leave the same stamp.
        tick = _SECOND // 20 if stamp[0] % _SECOND else 2 * _SECOND
        if abs(time.time_ns() - stamp[0]) < tick:
            self._settled = False
        return True

    def unchanged(self) -> bool:
        return (
            self._settled
            and list(map(os.environ.get, self._variables)) == list(self._variables.values())
            and list(map(_stamp, self._stamps)) == list(self._stamps.values())
        )


def _identity(project: Path) -> object:
    """Changes when a link in the path, or the working directory, comes to mean another folder."""
    try:
        status = os.stat(project)  # noqa: PTH116
    except OSError:
        return comparable(project), str(project)
    except ValueError:
        raise ConfigError("The project's path holds a character that no path can.") from None
    return str(project), status.st_dev, status.st_ino, status.st_ctime_ns


def _load(project: Path | None, overrides: Mapping[str, object], watch: _Watch) -> Settings:
    top = [_account(overrides), *_environment(watch)]
    files, directories = _files(watch)
    if project is None:
        return combine([*top, *files])
    policies, untrusted = policy_layers(project, watch.file)
    folder = comparable(project)
    settings = combine([*top, *policies, *_matching(directories, folder), *files], folder)
    return replace(project_switches.applied(settings, folder, has_files=True), untrusted_policy=untrusted)


def directory_settings() -> list[Settings]:
    """The settings under each `directories` entry, before any policy file."""
    watch = _Watch()
    top = _environment(watch)
    files, directories = _files(watch)
    folders = dict.fromkeys(entry.folder for entry in directories)
    return [combine([*top, *_matching(directories, folder), *files], folder) for folder in folders]


def settings_from(values: Mapping[str, object], base: Settings = _DEFAULTS) -> Settings:
    """`values` over `base`, by the same rules, without reading any file or variable."""
    below = [
        Layer(base.sources.get(option.key, "default"), {option.key: value}, base.url or CLOUD_URL)
        for option in OPTIONS
        if option.key != "sessions"
        and (value := getattr(base, option.field)) != getattr(_DEFAULTS, option.field)
    ]
    kept = {name: getattr(base, name) for name in ("shared_peer_name", "session_name", "untrusted_policy")}
    return replace(combine([_account(values), *below]), **kept)


def _account(values: Mapping[str, object]) -> Layer:
    def error(location: Location, problem: str) -> ConfigError:
        return ConfigError(f"The account's setting {'.'.join(location)} {problem}.")

    return Layer("account", read_values(values, error))


def _environment(watch: _Watch) -> list[Layer]:
    """A layer for each variable, so that each is named as a source."""
    layers = []
    for option in OPTIONS:
        for name in option.env:
            if (text := watch.variable(name)) is not None:
                try:
                    layers.append(Layer(name, {option.key: option.parse(text)}))
                except ValueError as problem:
                    raise ConfigError(f"The environment variable {name} {problem}.") from None
                break
    # The key goes above the URL, since a key is for the server that is named at or below it.
    return sorted(layers, key=lambda layer: "apiKey" not in layer.values)


def _files(watch: _Watch) -> tuple[list[Layer], list[Layer]]:
    for name in (*LOCATION_VARIABLES, "HOME", "USERPROFILE"):
        watch.variable(name)
    path = config_file()
    watch.file(path)
    layers, directories = read_layers(read_document(path), watch.variable)
    own = dedicated_file()
    if own and own.is_absolute() and own != path:
        if not watch.file(own):
            raise ConfigError(f"HONCHO_MEMORY_CONFIG names {own}, which does not exist.")
        layers, own_directories = read_layers(read_document(own), watch.variable, below=layers, shared=False)
        directories = own_directories + directories
    return layers, directories


def _matching(directories: Sequence[Layer], folder: str) -> list[Layer]:
    """The longest match applies, as in Honcho's plugins. Shorter ones still restrict."""
    matches = [entry for entry in directories if folder.startswith(entry.folder)]
    longest = max((entry.folder for entry in matches), key=len, default=None)
    layers = [entry for entry in matches if entry.folder == longest]
    for entry in matches:
        if entry.folder != longest:
            limits = {key: value for key, value in entry.values.items() if key in RESTRICTIONS}
            layers.append(replace(entry, values=limits))
    return layers
