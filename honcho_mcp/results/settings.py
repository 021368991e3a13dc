"""What a change of settings means."""

_NARROWER = (
    "To keep one thing out of memory, wrap it in <private></private>, or forget it afterwards. "
    "For one project, put {key} in a .honcho-memory.json in its folder."
)
_EVERYWHERE = {
    "enabled": "This stops recall and recording everywhere: in every chat, for every assistant.",
    "saveMessages": "This stops recording everywhere: in every chat, for every assistant.",
    "redactPatterns": "This blanks what it matches everywhere: in every later message, of every assistant.",
}


def reach_of(key: str, value: object) -> str | None:
    """For a change that blanks or stops later recording everywhere."""
    is_drastic = bool(value) if key == "redactPatterns" else key in _EVERYWHERE and value is False
    return f"{_EVERYWHERE[key]} {_NARROWER.format(key=key)}" if is_drastic else None
