"""Says that memory is off and how to turn it on, and what turning it off everywhere means."""

from honcho_mcp.config.settings import Settings
from honcho_mcp.config.shared_file import HOST

_OFF = {
    "enabled": "Memory is turned off here: nothing is recalled or recorded.",
    "saveMessages": "Recording is turned off here: turns are not kept.",
}
_NARROWER = (
    "To keep one thing out of memory, wrap it in <private></private>, or forget it afterwards. "
    "For one project, put {key} in a .honcho-memory.json in its folder."
)
_EVERYWHERE = {
    "enabled": "This stops recall and recording everywhere: in every chat, for every assistant.",
    "saveMessages": "This stops recording everywhere: in every chat, for every assistant.",
    "redactPatterns": "This blanks what it matches everywhere: in every later message, of every assistant.",
}


def off_notice(settings: Settings, *, is_confined: bool = False) -> str | None:
    """None while everything is on. A group is not told of the owner's files."""
    if settings.enabled and settings.save_messages:
        return None
    key = "saveMessages" if settings.enabled else "enabled"
    source = settings.sources.get(key, "")
    if is_confined:
        how = f"The owner can turn it on: `honcho-mcp config {key}` shows where it is set."
    elif source == "account":
        how = f"To turn it on, have an assistant call honcho_set_config with {key} true."
    elif source.endswith(f"(hosts.{HOST})"):
        how = f"To turn it on, the person runs `honcho-mcp config {key} true`."
    else:
        place = "the server's own settings" if source == "server" else source
        how = f"To turn it on, the person sets {key} to true in {place}."
    return f"{_OFF[key]} {how}"


def reach_of(key: str, value: object) -> str | None:
    """For a change that blanks or stops later recording everywhere."""
    is_drastic = bool(value) if key == "redactPatterns" else key in _EVERYWHERE and value is False
    return f"{_EVERYWHERE[key]} {_NARROWER.format(key=key)}" if is_drastic else None
