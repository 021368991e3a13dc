"""The settings in force for one call, after every source has had its say."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any, Literal

CLOUD_URL = "https://api.honcho.dev"
DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Settings:
    mode: Literal["local", "honcho"] | None = None
    # Without a trailing slash or /v3. None when no source names one.
    url: str | None = None
    # A credential is set only if it may go to `url` (or to the cloud, when `url` is None).
    api_key: str | None = field(default=None, repr=False)
    oauth: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)

    workspace: str | None = None
    # Chosen by one request, in place of the owner's usual one.
    workspace_is_one_off: bool = False
    # Set for this program. `shared_peer_name` is what other Honcho tools call the user.
    user_peer: str | None = None
    shared_peer_name: str | None = None
    ai_peer: str | None = None
    timezone: str | None = None

    enabled: bool = True
    save_messages: bool = True
    disabled_projects: tuple[str, ...] = ()
    unrecorded_projects: tuple[str, ...] = ()
    save_tool_use: bool = False
    observation_mode: Literal["unified", "directional"] = "unified"
    agent_observe_me: bool = False
    auto_conclusions: bool = False
    redact_patterns: tuple[str, ...] = ()
    open_groups: tuple[str, ...] = ()

    recall_mode: Literal["hybrid", "context", "tools"] = "hybrid"
    recall_files: bool = False
    reasoning_level: Literal["minimal", "low", "medium", "high", "max"] = "low"
    context_tokens: int = 1200
    max_user_tokens: int | None = None
    max_assistant_tokens: int | None = None
    summarize_assistant: bool = False
    max_message_length: int | None = None

    pull_days: int | None = None

    semantic_search: bool = True
    # Read through `embedder.configured`, since only this machine's own value counts.
    embedding_model: str = DEFAULT_EMBEDDING_MODEL

    session_strategy: Literal[
        "per-directory", "per-repo", "git-branch", "per-session", "chat-instance", "global"
    ] = "per-directory"
    session_peer_prefix: bool = True
    # What `sessions` says for the project that these settings were loaded for.
    session_name: str | None = field(default=None, compare=False)

    recall_seconds: float = 3.0
    chat_seconds: float = 180.0
    send_seconds: float = 30.0
    settle_seconds: float = 120.0

    # The project's policy file, when it holds settings that nobody has trusted yet.
    untrusted_policy: Path | None = None
    # Where each value that is not a default came from, by the setting's name in the config file.
    sources: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def names_honcho(self) -> bool:
        """If not, Honcho cannot be asked: this is local mode, or its sign-in is gone."""
        return self.mode == "honcho" or (self.mode is None and bool(self.url or self.api_key or self.oauth))


def zone(settings: Settings) -> tzinfo:
    """The `timezone` setting, else the machine's zone. Without system data, tzdata's is read."""
    if settings.timezone:
        from zoneinfo import ZoneInfo

        return ZoneInfo(settings.timezone)

    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError, OSError):
        # A TZ such as "EST+5" names no zone, but the C library knows its offset.
        return datetime.now(UTC).astimezone().tzinfo or UTC
