"""JSON as people save it (comments, trailing commas, BOM, CRLF), and edits that touch one member."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from honcho_mcp.config.errors import ConfigError

_BOM = "\ufeff"
_MAX_DEPTH = 200
_STRING = r""""(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+'"""
_COMMENT = r"//[^\r\n\u2028\u2029]*+|/\*.*?\*/"
_GAP = re.compile(rf"(?>[\s\ufeff]++|{_COMMENT})*+", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\]:,]|[^\s\ufeff{{}}\[\]:,/]++", re.DOTALL)
_TO_BRACKET = re.compile(rf"""(?>[^"'/{{}}\[\]]++|{_STRING}|{_COMMENT})*+([{{}}\[\]])""", re.DOTALL)
_REST_OF_LINE = re.compile(rf"(?>[ \t]*+(?:{_COMMENT}))*+(?:[ \t]*+(?=[\r\n]))?", re.DOTALL)
_NEWLINE = re.compile(r"\r\n|\n|\r")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_BAD_ESCAPE = re.compile(r"\\(?!u[0-9A-Fa-f]{4})[uUx]")
_BACKSLASH_ADVICE = r"a backslash in a string must be doubled (C:\\Users)"
_STRAY = {
    "“”‘’": 'curly quotes must be straight ones (")',
    "#": "a comment must start with //, not #",
    "\"'{[": "a comma or a colon is missing before this",
}


def parse(text: str, source: object = "The file") -> Any:
    """The value in `text`; {} if there is none. Errors name `source` and never quote the text."""
    text = text.removeprefix(_BOM)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if _skip(text, 0) == len(text):
            return {}

    import pyjson5

    # Line ends close a last comment, and let an open string fail before the stream is used up.
    stream = io.StringIO(text + "\n\n\n", newline="")
    try:
        value = pyjson5.decode_io(stream, maxdepth=_MAX_DEPTH, some=False)
    except (pyjson5.Json5Exception, ValueError) as error:
        position, cause = _explain(error, stream.getvalue(), stream.tell())
        raise ConfigError(f"{source}, line {_line_at(text, position)}: {cause}.") from None
    # JSON5 would quietly read "C:\dana" as "C:dana".
    for token in _tokens(text, 0):
        if any(escaped not in "\"'\\/bfnrtu\r\n" for escaped in _ESCAPE.findall(token[0])):
            raise ConfigError(f"{source}, line {_line_at(text, token.start())}: {_BACKSLASH_ADVICE}.")
    return value


def _explain(error: Exception, text: str, read: int) -> tuple[int, str]:
    """Where the fault is and what it is, given how many characters the library had read."""
    import pyjson5

    if isinstance(error, pyjson5.Json5EOF):
        if read == len(text):
            return _never_closed(text), "a bracket or comment is never closed"
        # An open string is noticed one character after its line's end.
        return read - 2, "a closing quote is missing"
    if isinstance(error, pyjson5.Json5NestingTooDeep):
        return read - 1, "values are nested too deeply"
    if isinstance(error, pyjson5.Json5ExtraData):
        return read - 1, "there is text after the closing bracket"
    if escape := _BAD_ESCAPE.search(text, max(read - 10, 0), read):
        return escape.start(), _BACKSLASH_ADVICE
    found = (cause for characters, cause in _STRAY.items() if text[read - 1] in characters)
    return read - 1, next(found, "this is not valid JSON; check its quotes, commas and brackets")


def _never_closed(text: str) -> int:
    """Where the comment or the innermost bracket starts that is still open at the end."""
    opened, end = [0], 0
    for token in _tokens(text, 0):
        if token[0] in ("{", "["):
            opened.append(token.start())
        elif token[0] in ("}", "]"):
            del opened[-1:]
        end = token.end()
    return rest if (rest := _skip(text, end)) < len(text) else max(opened, default=0)


def _line_at(text: str, position: int) -> int:
    return len(_NEWLINE.findall(text, 0, position)) + 1


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _skip(text: str, position: int) -> int:
    return _end_of(_GAP, text, position)


def _tokens(text: str, position: int) -> Iterator[re.Match[str]]:
    while token := _TOKEN.match(text, _skip(text, position)):
        yield token
        position = token.end()


@dataclass
class _Member:
    name: str | None  # None in an array.
    after_previous: int  # Where the comma or brace before it ends.
    start: int
    value_start: int
    end: int
    comma: int | None = None


@dataclass
class _Object:
    start: int
    close: int = 0
    members: list[_Member] = field(default_factory=list)


def _scan(text: str, start: int) -> _Object:
    """The members of the object or array at `start`, in text that is known to be valid."""
    found = _Object(start)
    tokens = _tokens(text, start + 1)
    previous = start + 1
    while (key := next(tokens))[0] not in ("}", "]"):
        name, first = None, key
        if text[start] == "{":
            (name,) = parse(f"{{{key[0]}:0}}")
            next(tokens)
            first = next(tokens)
        end = first.end()
        if first[0] in ("{", "["):
            end = _after_close(text, end)
            tokens = _tokens(text, end)
        found.members.append(_Member(name, previous, key.start(), first.start(), end))
        if (key := next(tokens))[0] != ",":
            break
        found.members[-1].comma, previous = key.span()
    found.close = key.start()
    return found


def _after_close(text: str, position: int) -> int:
    """The end of the object or array that `position` is in."""
    depth = 1
    while depth and (found := _TO_BRACKET.match(text, position)):
        depth += 1 if found[1] in "{[" else -1
        position = found.end()
    return position


def _descend(text: str, path: Sequence[str]) -> tuple[_Object, _Member | None, int]:
    """Follow `path` as far as objects go: the last object, its member on the path, and that one's index."""
    start = _skip(text, 0)
    if text[start] != "{":
        raise ConfigError("The file must hold a JSON object, in { and }.")
    for index, name in enumerate(path):
        parent = _scan(text, start)
        # Of two members with one name, readers take the last.
        member = next((each for each in reversed(parent.members) if each.name == name), None)
        if member is None or index == len(path) - 1 or text[member.value_start] != "{":
            return parent, member, index
        start = member.value_start
    raise ValueError("The path is empty.")


def line_of(text: str, path: Sequence[str]) -> int:
    """The line of the member at `path`, or of its nearest parent."""
    parent, member, _ = _descend(text, path)
    return _line_at(text, member.start if member else parent.start)


def _line_up_to(text: str, position: int) -> str:
    return text[max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1 : position]


def _indent_at(text: str, position: int) -> str:
    line = _line_up_to(text, position)
    return line.removesuffix(line.lstrip(" \t"))


def _own_indent(text: str, member: _Member) -> str | None:
    """None for a member that shares its line with something before it."""
    line = _line_up_to(text, member.start)
    return None if line.strip(" \t") else line


def _newline(text: str) -> str:
    first = _NEWLINE.search(text)
    return first[0] if first else "\n"


def _indent_step(text: str) -> str | None:
    """One level of the file's indentation; None when it keeps its members on one line."""
    root = _scan(text, _skip(text, 0))
    steps = (indent for member in root.members if (indent := _own_indent(text, member)) is not None)
    return next(steps, None if root.members else "  ")


def _render(text: str, value: object, indent: str | None) -> str:
    """`value` for a member on its own line at `indent`, or for one that shares a line (None)."""
    step = None if indent is None else _indent_step(text)
    dumped = json.dumps(value, indent=step, ensure_ascii=False, allow_nan=False)
    # A lone surrogate cannot be saved as UTF-8, and JSON5 takes the other two for line ends.
    dumped = re.sub("[\ud800-\udfff\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", dumped)
    return dumped.replace("\n", _newline(text) + (indent or ""))


def set_value(text: str, path: Sequence[str], value: object) -> str:
    """`text` with the member at `path` set, and any missing parents added."""
    parse(text)
    if _skip(text, 0) == len(text):
        separator = _newline(text) if text.strip(_BOM) and text[-1] not in "\r\n" else ""
        text += separator + "{}" + _newline(text)
    parent, member, index = _descend(text, path)
    for name in reversed(path[index + 1 :]):
        value = {name: value}
    if member is None:
        return _add(text, parent, path[index], value)
    if index < len(path) - 1 and text[member.value_start : member.end] != "null":
        where = ".".join(path[: index + 1])
        raise ConfigError(f"Line {_line_at(text, member.start)}: {where} must be an object, in {{ and }}.")
    return text[: member.value_start] + _render(text, value, _own_indent(text, member)) + text[member.end :]


def append_item(text: str, path: Sequence[str], value: object) -> str:
    """`text` with `value` at the end of the array at `path`, which is added if it is missing."""
    array = _array(text, path)
    return _add(text, array, None, value) if array else set_value(text, path, [value])


def remove_item(text: str, path: Sequence[str], index: int) -> str:
    array = _array(text, path)
    return _cut(text, array, array.members[index]) if array else text


def _array(text: str, path: Sequence[str]) -> _Object | None:
    _, member = _find(text, path) or (None, None)
    if member is None or text[member.value_start : member.end] == "null":
        return None
    if text[member.value_start] != "[":
        where = ".".join(path)
        raise ConfigError(f"Line {_line_at(text, member.start)}: {where} must be a list, in [ and ].")
    return _scan(text, member.value_start)


def _find(text: str, path: Sequence[str]) -> tuple[_Object, _Member] | None:
    """The member at `path`, and the object that it is in."""
    if not parse(text):
        return None
    parent, member, index = _descend(text, path)
    return (parent, member) if member and index == len(path) - 1 else None


def is_empty(text: str, path: Sequence[str]) -> bool:
    """Whether the value at `path` is an object or array with nothing in it, not even a comment."""
    found = _find(text, path)
    return found is not None and "".join(text[found[1].value_start : found[1].end].split()) in ("{}", "[]")


def _new_member(text: str, name: str | None, value: object, indent: str | None) -> str:
    lead = " " if indent is None else _newline(text) + indent
    label = "" if name is None else f"{_render(text, name, None)}: "
    return lead + label + _render(text, value, indent)


def _add(text: str, parent: _Object, name: str | None, value: object) -> str:
    if not parent.members:
        return _fill(text, parent, name, value)
    last = parent.members[-1]
    at = last.end if last.comma is None else last.comma + 1
    if (indent := _own_indent(text, last)) is not None:
        at = _end_of(_REST_OF_LINE, text, at)
    member = _new_member(text, name, value, indent)
    if last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"
    return f"{text[:at]}{member},{text[at:]}"


def _closing_lines(text: str, start: int, close: int) -> int:
    """How many line ends an object holds, if it holds nothing else but its brace's indentation."""
    inside, newline = text[start + 1 : close], _newline(text)
    count = inside.count(newline)
    return count if inside == newline * count + _indent_at(text, start) else 0


def _fill(text: str, parent: _Object, name: str | None, value: object) -> str:
    """Give an empty object its first member."""
    at, step, outer = parent.start + 1, _indent_step(text), _indent_at(text, parent.start)
    inside = text[at : parent.close]
    if step is None or (inside and not _NEWLINE.search(inside)):
        return text[:at] + _new_member(text, name, value, None) + text[at:]
    member = _new_member(text, name, value, outer + step)
    # Always one line end more, so that removal can tell "{}" from "{\n}".
    if not inside:
        member += _newline(text) + outer
    elif _closing_lines(text, parent.start, parent.close):
        member += _newline(text)
    at = _end_of(_REST_OF_LINE, text, at)
    return text[:at] + member + text[at:]


def remove_value(text: str, path: Sequence[str]) -> str:
    """`text` without the member at `path`. Its parents and the comments around it stay."""
    while found := _find(text, path):
        text = _cut(text, *found)
    return text


def _cut(text: str, parent: _Object, member: _Member) -> str:
    head, tail = text[: member.start], text[member.end :]
    if member.comma is not None:
        tail = text[member.end : member.comma] + text[member.comma + 1 :]
    following = tail.lstrip(" \t")
    own_line = _own_indent(text, member) is not None
    line_above = head.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    # A brace must not move up into a // comment.
    brace_can_move = _skip(line_above + "}", member.after_previous) == len(line_above)
    if own_line and (following[0] in "\r\n" or (following[0] in "}]" and brace_can_move)):
        head = line_above
    elif own_line or (member is parent.members[0] and len(parent.members) > 1):
        tail = following
    else:
        head = head.rstrip(" \t")
    if member.comma is None and len(parent.members) > 1:
        head = head[: member.after_previous - 1] + head[member.after_previous :]
    result = head + tail
    if own_line and len(parent.members) == 1:
        close = parent.close - (len(text) - len(result))
        if lines := _closing_lines(result, parent.start, close):
            rest = close if lines == 1 else parent.start + 1 + len(_newline(result))
            return result[: parent.start + 1] + result[rest:]
    return result
