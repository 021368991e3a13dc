"""Finds arguments that a host's parser left inside another, still in the model's tool-call markup.

A model closes an argument wrongly, and the parser takes all that follows for its value. So such markup
closes what the value never opened, or runs to its end. XML that a person pasted or mentioned does neither.
"""

import re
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
    # With any other attribute, such as `value` or `default`, it is somebody's own XML.
    rf"<{_PREFIX}{_PARAMETER}(?:\s+name)?\s*=\s*{_QUOTE}(?P<named>\w++){_QUOTE}"
    r"(?: string=\S{4,9}?)?\s*(?:>|\Z)"
    rf"|<{_PREFIX}arg_key>\s*(?P<keyed>\w+)\s*</{_TAG}>(?:\s*<{_PREFIX}arg_value>)?"
    r"""|(?:<|(?<=>)\s*+"?)(?P<element>\w++)(?:>|"? ?[:=])"""
    r"""|(?P<quote>["'](?=\s*,\s*["'])|<\|"\|>|<escape>)\s*,\s*["']?(?P<quoted>\w+)["']?\s*:\s*""",
    re.IGNORECASE,
)
_STRING = r'"(?>[^"\\]|\\.)*+'
_VALUE = rf'(?:{_STRING}"|[\w.]++|\[[^\]]*+\])'
_LAST_MEMBERS = re.compile(rf'(?:{_VALUE}\s*,\s*"?\w+"?\s*:\s*)*(?:(?P<unclosed>{_STRING})|{_VALUE}[\s}}]*)')
_MENTION = re.compile(r"(?<=\w )<\w+>(?=[ ,.?])")
_CLOSING = re.compile(rf"</({_TAG})>")
_CLOSINGS = re.compile(rf"(?>\s*</{_TAG}>)*+\s*")
_CLOSING_AT_END = re.compile(rf"</({_TAG})[^<>]{{0,40}}>\Z")
_ENDS_ARGUMENT = re.compile(rf"{_PREFIX}(?:{_PARAMETER}|arg_value)", re.IGNORECASE)
# What follows a tag that is only mentioned.
_PROSE = re.compile(r" +[a-z]+ \w|[,.;:?!)]\s| *[.?!]?\s*\Z")
# What was swallowed is at the end, and each look reads the whole text.
_MOST_LOOKS = 20


def swallowed(name: str, value: object, missing: Collection[str]) -> list[str]:
    """The names of the arguments inside `value`. `missing` are those that the tool takes and did not get."""
    found: list[str] = []
    for text in _texts(value):
        text = _CODE.sub(lambda code: "code" if code["unclosed"] is None else code[0], text)
        text = _MENTION.sub("tag", text)
        openings = [
            it for it in _OPENING.finditer(text) if it["named"] or it["keyed"] or _name(it) in missing
        ]
        found += [_name(it) for it in openings[-_MOST_LOOKS:] if _is_swallowed(it, name, missing)]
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
        return _ends_json(before.replace(quote, '"'), after.replace(quote, '"'))
    closed = _unopened_end(before)
    ends_argument = closed and _ENDS_ARGUMENT.fullmatch(closed)
    if closed == holder or (ends_argument and (before.endswith("\n") or not _PROSE.match(after))):
        return True
    if opening["element"] or _name(opening) not in missing or _PROSE.match(after):
        return False
    return closed is not None or _runs_to_the_end(before, after)


def _ends_json(before: str, after: str) -> bool:
    """Only members follow, and they belong to no object that the text itself began."""
    if not (rest := _LAST_MEMBERS.fullmatch(after)):
        return False
    in_object = before.count("{") > before.count("}")
    ends_a_value = before.rpartition('"')[0].rstrip().endswith(":")
    return not (in_object and ends_a_value) if rest["unclosed"] else not (in_object or ends_a_value)


def _runs_to_the_end(before: str, after: str) -> bool:
    """The value is never closed, or only the end of a call follows it."""
    if (end := _CLOSING.search(after)) is None:
        return True
    rest = after[end.end() :]
    tags = _CLOSING.findall(rest)[:_MOST_LOOKS]
    return bool(tags and _CLOSINGS.fullmatch(rest)) and not any(_is_open(tag, before) for tag in tags)


def _unopened_end(text: str) -> str | None:
    """The closing tag that `text` ends with, if `text` did not open it."""
    text = text.rstrip()
    end = _CLOSING_AT_END.search(text, max(0, len(text) - 100))
    return end[1] if end and not _is_open(end[1], text[: end.start()]) else None


def _is_open(tag: str, text: str) -> bool:
    return len(re.findall(rf"<{re.escape(tag)}[\s>=]", text)) > text.count(f"</{tag}>")
