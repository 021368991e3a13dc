"""Finds arguments that a host's parser left inside another, still in the model's tool-call markup.

A model closes an argument wrongly, and the parser takes all that follows for its value. So such markup
closes what the value never opened, or runs to its end. XML that a person pasted or mentioned does neither.
"""

import re
from collections import deque
from collections.abc import Collection, Iterator

_CODE = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^ {0,3}(?P=fence)[`~]* *\r?$|(?P<unclosed>\Z))"
    r"|(?<!`)(?P<ticks>`{1,3})[^`\n]++(?P=ticks)",
    re.MULTILINE,
)
_TAG = r"[^\s<>/=]{1,40}"
# Such as `antml:` or `|DSML|`.
_PREFIX = r"[^\s<>/=]{0,20}?"
_QUOTE = r"""\\?["']?"""
_PARAMETER = r"(?:param(?:eter)?|arg(?:ument)?)"
_OPENING = re.compile(
    rf"<{_PREFIX}{_PARAMETER}(?:\s+name)?\s*=\s*{_QUOTE}(?P<named>\w+){_QUOTE}(?:[^<>\n]{{0,40}}>)?"
    rf"|<{_PREFIX}arg_key>\s*(?P<keyed>\w+)\s*</{_TAG}>(?:\s*<{_PREFIX}arg_value>)?"
    r"|<(?P<element>\w+)>"
    r"""|(?P<quote>"|<\|"\|>|<escape>)\s*,\s*"?(?P<quoted>\w+)"?\s*:\s*(?=["<\[\dtf])""",
    re.IGNORECASE,
)
_CLOSING = re.compile(rf"</({_TAG})>")
_CLOSINGS = re.compile(rf"(?:\s*</{_TAG}>)*+\s*")
_CLOSING_AT_END = re.compile(rf"</({_TAG})[^<>]{{0,40}}>\Z")
_ENDS_ARGUMENT = re.compile(rf"{_PREFIX}(?:{_PARAMETER}|arg_value)", re.IGNORECASE)
# What follows a tag that is only mentioned.
_PROSE = re.compile(r" +\w+ \w|[,.;:?!)]\s| *[.?!]?\s*\Z")
# What was swallowed is at the end, and each look reads the whole text.
_MOST_LOOKS = 20


def swallowed(name: str, value: object, missing: Collection[str]) -> list[str]:
    """The names of the arguments inside `value`. `missing` are those that the tool takes and did not get."""
    found: list[str] = []
    for text in _texts(value):
        text = _CODE.sub(lambda code: "code" if code["unclosed"] is None else code[0], text)
        openings = (
            opening
            for opening in _OPENING.finditer(text)
            if opening["named"] or opening["keyed"] or _name(opening) in missing
        )
        last = deque(openings, _MOST_LOOKS)
        found += [_name(opening) for opening in last if _is_swallowed(opening, name, missing)]
    return list(dict.fromkeys(found))


def ends_in_markup(text: str) -> bool:
    return _unopened_end(text) is not None


def _texts(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, list | dict):
            pending += item.values() if isinstance(item, dict) else item


def _name(opening: re.Match[str]) -> str:
    return opening["named"] or opening["keyed"] or opening["element"] or opening["quoted"]


def _is_swallowed(opening: re.Match[str], holder: str, missing: Collection[str]) -> bool:
    before, after = opening.string[: opening.start()], opening.string[opening.end() :]
    if quote := opening["quote"]:
        # With an even number before it, this quote ends the argument itself.
        return (before.count(quote) - before.count(f"\\{quote}")) % 2 == 0
    closed = _unopened_end(before)
    if closed == holder:
        return True
    if _PROSE.match(after):
        return False
    if closed and _ENDS_ARGUMENT.fullmatch(closed):
        return True
    if opening["element"] or _name(opening) not in missing:
        return False
    return closed is not None or _runs_to_the_end(before, after)


def _runs_to_the_end(before: str, after: str) -> bool:
    """The value is never closed, or only the end of a call follows it."""
    end = _CLOSING.search(after)
    if end is None:
        return True
    rest = after[end.end() :]
    return bool(_CLOSINGS.fullmatch(rest)) and not any(
        _is_open(tag, before) for tag in _CLOSING.findall(rest)[:_MOST_LOOKS]
    )


def _unopened_end(text: str) -> str | None:
    """The closing tag that `text` ends with, if `text` did not open it."""
    text = text.rstrip()
    end = _CLOSING_AT_END.search(text, max(0, len(text) - 100))
    return end[1] if end and not _is_open(end[1], text[: end.start()]) else None


def _is_open(tag: str, text: str) -> bool:
    return text.rfind(f"<{tag}") > text.rfind(f"</{tag}")
