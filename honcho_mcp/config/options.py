"""The table of settings, and what `config` and the config tools do with it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from honcho_mcp.config import jsonc, values
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.limits import MAX_CONTEXT_TOKENS, MIN_CONTEXT_TOKENS
from honcho_mcp.config.paths import config_file
from honcho_mcp.config.settings import Settings

# Given the value in force and a different one: is the change more private or cheaper?
Direction = Callable[[Any, Any], bool]


def _only_if_unset(old: object, new: object) -> bool:
    return old is None


def _never(old: object, new: object) -> bool:
    return False


def _towards(safest: object) -> Direction:
    return lambda old, new: new == safest


def _only_longer(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return set(new) >= set(old)


def _lower(old: int | None, new: int | None) -> bool:
    return (new or math.inf) < (old or math.inf)


_LEVELS = ("minimal", "low", "medium", "high", "max")
_STRATEGIES = ("per-directory", "per-repo", "git-branch", "per-session", "chat-instance", "global")


@dataclass(frozen=True)
class Option:
    key: str
    field: str
    parse: values.Parser
    help: str
    # None when every value is harmless.
    safer: Direction | None = None
    env: tuple[str, ...] = ()
    # Other spellings in files, in order of precedence.
    aliases: tuple[str, ...] = ()
    # Where memory goes and with what credential: never set by a tool, `config` or a policy file.
    connection: bool = False


# fmt: off
OPTIONS = (
    Option("mode", "mode", values.one_of("local", "honcho"),
           "Keep memory on this machine only, or in Honcho",
           _towards("local"), env=("HONCHO_MCP_MODE",)),
    Option("baseUrl", "url", values.url,
           "The Honcho server",
           _never, env=("HONCHO_BASE_URL", "HONCHO_URL", "HONCHO_API_URL", "HONCHO_ENDPOINT"),
           aliases=("url", "endpoint.baseUrl", "endpoint", "endpoint.environment", "environmentUrl"),
           connection=True),
    Option("apiKey", "api_key", values.key,
           "The key for that server",
           _never, env=("HONCHO_API_KEY",), aliases=("auth.apiKey",), connection=True),
    Option("oauth", "oauth", values.table,
           "The grant that signing in saved",
           _never, aliases=("auth.oauth",), connection=True),
    Option("workspace", "workspace", values.name,
           "The Honcho workspace",
           _only_if_unset, env=("HONCHO_WORKSPACE", "HONCHO_WORKSPACE_ID"), aliases=("workspaceId",)),
    Option("peerName", "user_peer", values.name,
           "The user's peer",
           _only_if_unset, env=("HONCHO_PEER_NAME",)),
    Option("aiPeer", "ai_peer", values.name,
           "The agent's peer, when a call names none",
           _only_if_unset, env=("HONCHO_AI_PEER",)),
    Option("timezone", "timezone", values.time_zone,
           "The time zone of dates in session names and results",
           env=("HONCHO_MCP_TIMEZONE",)),
    Option("enabled", "enabled", values.switch,
           "Off: no recall, no recording, no delivery",
           _towards(False), env=("HONCHO_ENABLED",)),
    Option("saveMessages", "save_messages", values.switch,
           "Off: turns are not recorded, but explicit facts are",
           _towards(False), env=("HONCHO_SAVE_MESSAGES",)),
    Option("disabledProjects", "disabled_projects", values.names,
           "Project folders in which `enabled` is off",
           _only_longer),
    Option("unrecordedProjects", "unrecorded_projects", values.names,
           "Project folders in which `saveMessages` is off",
           _only_longer),
    Option("saveToolUse", "save_tool_use", values.switch,
           "Hooks also record the agent's tool use",
           _towards(False)),
    Option("observationMode", "observation_mode", values.one_of("unified", "directional"),
           "All agents share one picture of the user, or each has its own",
           _towards("unified")),
    Option("agentObserveMe", "agent_observe_me", values.switch,
           "Honcho also models the agent",
           _towards(False)),
    Option("autoConclusions", "auto_conclusions", values.switch,
           "A message that states a preference is also saved as a fact",
           _towards(False)),
    # One pattern can blank every later message.
    Option("redactPatterns", "redact_patterns", values.patterns,
           "Your own regular expressions to redact",
           _never),
    Option("openGroups", "open_groups", values.names,
           "Groups that may read memory from outside the group",
           lambda old, new: set(new) <= set(old)),
    Option("recallMode", "recall_mode", values.one_of("hybrid", "context", "tools"),
           "Memory is given as context, offered through tools, or both"),
    Option("recallFiles", "recall_files", values.switch,
           "Hooks also recall what names a file that a tool is about to use"),
    Option("reasoningLevel", "reasoning_level", values.one_of(*_LEVELS),
           "The default depth, and price, of a chat question",
           lambda old, new: _LEVELS.index(new) < _LEVELS.index(old)),
    Option("contextTokens", "context_tokens", values.whole_number(MIN_CONTEXT_TOKENS, MAX_CONTEXT_TOKENS),
           "The budget for recalled context"),
    Option("messageUpload.maxUserTokens", "max_user_tokens", values.cap,
           "Shorten a person's message to this many tokens for Honcho",
           _lower),
    Option("messageUpload.maxAssistantTokens", "max_assistant_tokens", values.cap,
           "Shorten a reply to this many tokens for Honcho",
           _lower),
    Option("messageUpload.summarizeAssistant", "summarize_assistant", values.switch,
           "Send Honcho only the start of a reply, without its code blocks",
           _towards(True)),
    Option("maxMessageLength", "max_message_length", values.cap,
           "The most characters in a message sent to Honcho",
           _lower, env=("HONCHO_MAX_MESSAGE_LENGTH",)),
    Option("pullDays", "pull_days", values.cap,
           "Copy only this many days of messages from Honcho",
           _lower, env=("HONCHO_MCP_PULL_DAYS",)),
    Option("semanticSearch", "semantic_search", values.switch,
           "Off: search goes by words alone, and no model is downloaded",
           _towards(False), env=("HONCHO_MCP_SEMANTIC_SEARCH",)),
    Option("embeddingModel", "embedding_model", values.model_name,
           "The model for search by meaning: a name on Hugging Face, or a folder",
           _never, env=("HONCHO_MCP_EMBEDDING_MODEL",)),
    Option("sessionStrategy", "session_strategy", values.one_of(*_STRATEGIES),
           "How a project's session is named"),
    Option("sessionPeerPrefix", "session_peer_prefix", values.switch,
           "Start a project's session name with the user's peer"),
    # A fixed name could point a project at a session that a group reads.
    Option("sessions", "session_name", values.session_names,
           "A fixed session name for a folder",
           _never),
    Option("recallSeconds", "recall_seconds", values.seconds(),
           "How long recall waits for Honcho",
           env=("HONCHO_MCP_RECALL_SECONDS",)),
    Option("chatSeconds", "chat_seconds", values.seconds(),
           "How long a chat question may take",
           env=("HONCHO_MCP_CHAT_SECONDS",)),
    Option("sendSeconds", "send_seconds", values.seconds(),
           "How long one write to Honcho may take",
           env=("HONCHO_MCP_SEND_SECONDS",)),
    Option("settleSeconds", "settle_seconds", values.seconds(allow_zero=True),
           "How long to wait before resending a write whose fate is unknown",
           lambda old, new: new > old, env=("HONCHO_MCP_SETTLE_SECONDS",)),
)
# fmt: on

BY_KEY = {option.key: option for option in OPTIONS}


def fold(spelling: object) -> str:
    """What `saveMessages`, `save_messages` and `SAVE-MESSAGES` have in common."""
    return re.sub(r"[\s_-]", "", str(spelling).lower())


_BY_SPELLING = {
    fold(spelling): option
    for option in OPTIONS
    for spelling in (option.key, *option.aliases, *option.env, option.field, option.key.rpartition(".")[2])
}


def find_option(key: str) -> Option:
    """The setting that `key` names, in any spelling."""
    folded = fold(key)
    if option := _BY_SPELLING.get(folded) or _BY_SPELLING.get(folded.partition(".")[0]):
        if option.connection or folded in _BY_SPELLING:
            return option
    elif folded in ("key", "token", "accesstoken", "refreshtoken") or folded.partition(".")[0] == "auth":
        return BY_KEY["apiKey"]
    if folded.partition(".")[0] == "directories":
        raise UserError(f"directories can hold keys, so it is changed only by editing {config_file()}.")

    from difflib import get_close_matches

    (nearest,) = get_close_matches(folded[:100], _BY_SPELLING, n=1, cutoff=0)
    raise UserError(
        f"There is no setting {key[:60]!r}. The nearest is {_BY_SPELLING[nearest].key}; "
        "`honcho-mcp config` lists them all."
    )


def checked(option: Option, value: object) -> Any:
    """The parsed form of a value that a person or a model gave."""
    try:
        return option.parse(value)
    except ValueError as error:
        raise UserError(f"{option.key} {error}.") from None


def as_json(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def parse_value(key: str, text: str) -> tuple[str, object]:
    """The canonical key, and the JSON value to save. "" and "null" give None, which unsets."""
    option = find_option(key)
    if option.connection:
        advice = f"Run `honcho-mcp login`, or edit {config_file()}."
        raise UserError(f"Credentials and the server's URL cannot be set here. {advice}")
    text = text.strip()
    if text.lower() in ("", "null"):
        return option.key, None
    is_list = option.parse in (values.names, values.patterns)
    value: object = text
    # "[A-Z]+" is a pattern, not a list.
    if (is_list and re.match(r"""\[\s*(["']|\]$)""", text)) or option.key == "sessions" or text[0] == '"':
        value = jsonc.parse(text, f"The value of {option.key}")
    elif is_list:
        # The comma in "\d{3,5}" or "[,;]" separates nothing.
        items = re.findall(r"(?:\\.|\{[\d,]*\}|\[[^]\[]*\]|\([^()]*\)|[^,])+", text)
        value = [item.strip() for item in items]
    if values.is_blank(value):
        return option.key, None
    # Saved, it would be expanded, and reading the setting back would show any variable, a key included.
    if "${" in str(value):
        raise UserError(f"To use an environment variable in {option.key}, edit {config_file()}.")
    return option.key, as_json(checked(option, value))


def _in_force(option: Option, settings: Settings) -> Any:
    if option.key == "peerName":
        return settings.user_peer or settings.shared_peer_name
    return getattr(settings, option.field)


def needs_approval(key: str, value: object, current: Settings) -> bool:
    """Whether a tool must have the person's yes to save `value`, as `parse_value` gave it."""
    option = find_option(key)
    if option.safer is None:
        return False
    if option.safer is _never:
        return True
    old = _in_force(option, current)
    if value is None:
        # Unsetting uncovers whatever a lower source says, which may be looser.
        return option.key in current.sources or old != _in_force(option, Settings())
    new = checked(option, value)
    return new != old and not option.safer(old, new)


def describe(settings: Settings) -> list[tuple[str, object, str]]:
    """Every setting as (key, JSON value, source), safe to show to a model."""
    rows = []
    for option in OPTIONS:
        value = _in_force(option, settings)
        if option.key == "baseUrl":
            value = value and values.without_userinfo(value)
        elif option.connection:
            value = "set" if value else "not set"
        elif option.key == "redactPatterns":
            value = [getattr(pattern, "written", pattern) for pattern in value]
        rows.append((option.key, as_json(value), settings.sources.get(option.key, "default")))
    return rows
