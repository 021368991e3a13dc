"""Removes hosts' scaffolding, recalled text, private blocks and data URLs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from honcho_mcp.model import Removal, Removals
from honcho_mcp.text import fence
from honcho_mcp.text.pasted_code import Code, is_code, is_private_element
from honcho_mcp.text.spans import Span, first_within, holding, merge, pieces_around

_PRIVATE = "private"
_QUERY = "user_query"
_WRAPPERS = (_QUERY, "command-args")
_REMINDERS = ("system-reminder", "system_reminder")
# Names that only a host uses.
_HOST_BLOCKS = (
    # Claude Code
    *("local-command-caveat", "local-command-stdout", "local-command-stderr", "command-name"),
    *("command-message", "user-prompt-submit-hook", "task-notification"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics"),
    # Cursor, Codex
    *("open_and_recently_viewed_files", "turn_aborted"),
)
# Names that a person's own XML or prompt may have too. A host puts these ahead of the person's words.
_LEADING_BLOCKS = (
    *("attached_files", "project_layout", "git_status", "agent_skills", "agent_transcripts"),
    *("system_notification", "environment_context", "user_instructions", "collaboration_mode"),
)
# So common in people's own data that leading the message is not enough.
_COMMON_BLOCKS = ("user_info", "additional_data")
_HOST_CONTENT = (
    r"\s*+(?:OS Version: |The user's OS |Below (?:are some|is a snapshot)|This is the git status"
    r"|<(?:cwd|approval_policy|file_contents|code_selection|current_file|attached_files)\b)"
)
_TAG_NAMES = frozenset(
    (_PRIVATE, fence.TAG, *_WRAPPERS, *_REMINDERS, *_HOST_BLOCKS, *_LEADING_BLOCKS, *_COMMON_BLOCKS)
)

# Patterns are compiled on first use, since most messages need none.
_TAG = r"<(/?)([A-Za-z_-]{7,40})(\s[^<>]*+(?<!/))?>"
_RECALL_HEADER = r"\bsession: [\w/-]+[ \t\r]*\n[ \t]*mode: .*\n(?:[ \t]*(?:note|pin): .*\n)*+\s*\Z"
# A context that has nothing to fence.
_BARE_RECALL = (
    r"\bsession: [\w/-]+\r?\nmode: (?:local|honcho), workspace: [\w-]+"
    r"(?:\r?\n(?:note|pin): [^\r\n]*)*+"
)
# Claude Code passes on what the person types during a turn inside a reminder.
_RELAY_START = r"\s*The user (?:sent (?:the following|a new|this) message[^:\n]{0,40}|said|says|wrote):\s*"
_RELAY_END = r"\s*\n(?:IMPORTANT: After completing|Please address this message)"
# A host writes its own reminders as sentences or labels about the conversation. A short line that is
# neither, and is all that a message holds, is what the person said.
_WRAPPED_WORDS = r"\s*+<system[-_]reminder>\s*+([^<>:\n]{0,200}[^<>:.\s])\s*+</system[-_]reminder>\s*+"
_HOST_TALK = (
    r"(?i)\b(?:user|assistant|model|system|remind|tool|todo|task|file|context|mode|instruction|hook|session"
    r"|conversation|token|date|mention|respon|internal|ignore|do not|never|always)"
)
_DATA_URL = (
    r"(?i)\bdata:(?:(?:image|audio|video|font|text|application|model)/[\w.+-]++)?(?:;(?!base64,)[\w.+-]++=?[\w.+-]*+)*+"
    r"(?:;base64,[a-z0-9+/%_-]++(?:\r?\n[a-z0-9+/]{60,}+)*+(?:\r?\n[a-z0-9+/]++(?==))?=*"
    # Markup or a variable after the comma is code, and cutting at its first space would only garble it.
    r"""|(?<!:),(?![<{$])[^\s"'`)]+)"""
)


class _Block(NamedTuple):
    name: str
    opening: re.Match[str]
    closing: re.Match[str]

    @property
    def inside(self) -> Span:
        return self.opening.end(), self.closing.start()


class _Cut(NamedTuple):
    kind: Removal
    span: Span


def remove_blocks(text: str) -> tuple[str, Removals]:
    """One round: what is left, and what went."""
    if "reminder>" in text and (words := re.fullmatch(_WRAPPED_WORDS, text)):
        return "" if re.search(_HOST_TALK, words[1]) else words[1], Counter([Removal.SCAFFOLDING])
    cuts = _tagged_cuts(text) if "<" in text else []
    if not cuts and ", workspace: " in text:
        cuts = [_Cut(Removal.RECALLED, found.span()) for found in re.finditer(_BARE_RECALL, text)]
    if not cuts and "data:" in text.lower():
        cuts = [_Cut(Removal.DATA_URL, found.span()) for found in re.finditer(_DATA_URL, text)]
    if not cuts:
        return text, Counter()
    spans = merge([cut.span for cut in cuts])
    # What lay inside another block is not counted again.
    kinds = {cut.span[0]: cut.kind for cut in cuts}
    pieces = pieces_around(text, spans)
    text = "".join(pieces)
    if not pieces[0].strip():
        # The first line that stays keeps its indentation.
        gap = text[: len(text) - len(text.lstrip())]
        text = text[gap.rfind("\n") + 1 or len(gap) :]
    return text if pieces[-1].strip() else text.rstrip(), Counter(kinds[start] for start, _ in spans)


def _tagged_cuts(text: str) -> list[_Cut]:
    code = Code(text)
    blocks, unclosed_private = _pair(_tags(text, code))
    cuts = [*_recalled_cuts(text, blocks), *_scaffolding_cuts(text, blocks, code)]
    cuts += (
        _Cut(Removal.PRIVATE_BLOCK, (opening.start(), closing.end()))
        for name, opening, closing in blocks
        if name == _PRIVATE and not is_private_element(code, opening, closing)
    )
    spans = merge([cut.span for cut in cuts])
    for tag in unclosed_private:
        if not (holding(spans, tag.start()) or code.around(*tag.span())):
            return [*cuts, _Cut(Removal.UNCLOSED_PRIVATE, (tag.start(), len(text)))]
    return cuts


def _pair(tags: list[tuple[str, re.Match[str]]]) -> tuple[list[_Block], list[re.Match[str]]]:
    """The blocks in the order that they open, and each `<private>` that is never closed.

    A closing tag ends the nearest open one of its name. Any other tag on its own is only a mention.
    """
    blocks = []
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for name, tag in tags:
        if not tag[1]:
            opened[name].append(tag)
        elif opened[name]:
            blocks.append(_Block(name, opened[name].pop(), tag))
    blocks.sort(key=lambda block: block.opening.start())
    return blocks, opened[_PRIVATE]


def _tags(text: str, code: Code) -> list[tuple[str, re.Match[str]]]:
    """Our tags by name, less those that are quoted and those that only look like `<private>`."""
    tags = [
        (name, tag)
        for tag in re.finditer(_TAG, text)
        if (name := tag[2].lower()) in _TAG_NAMES and not code.is_just(*tag.span())
    ]
    private = [tag for name, tag in tags if name == _PRIVATE]
    in_code = {tag for tag in private if not tag[1] and is_code(tag)}
    # A closing tag to spare shows that one of those was meant for us.
    is_meant = sum(1 if tag[1] else -1 for tag in private if tag not in in_code) > 0
    return [(name, tag) for name, tag in tags if is_meant or tag not in in_code]


def _recalled_cuts(text: str, blocks: list[_Block]) -> Iterator[_Cut]:
    searched = 0
    for name, opening, closing in blocks:
        if name == fence.TAG:
            header = re.compile(_RECALL_HEADER).search(text, searched, opening.start())
            yield _Cut(Removal.RECALLED, ((header or opening).start(), closing.end()))
            searched = max(searched, closing.end())


def _scaffolding_cuts(text: str, blocks: list[_Block], code: Code) -> Iterator[_Cut]:
    blocks = [
        block
        for block in blocks
        if block.name not in (_PRIVATE, fence.TAG)
        and not code.around(block.opening.start(), block.closing.end())
    ]
    # A host that wraps the person's words begins or ends the message with a tag.
    starts_with_tag, last = text.lstrip().startswith("<"), len(text.rstrip())
    wrappers = [
        block
        for block in blocks
        if block.name in _WRAPPERS
        and (block.name != _QUERY or starts_with_tag or (block.closing.end() == last and _starts_line(block)))
    ]
    words = merge([block.inside for block in wrappers])
    wrapped = {block.opening.start() for block in wrappers}
    ahead_of_query = words[-1][0] if words and starts_with_tag else 0
    lead = _next_word(text, 0)
    for block in blocks:
        start, end = block.opening.start(), block.closing.end()
        kept = None
        if start in wrapped:
            kept = block.inside
        elif block.name in _REMINDERS:
            kept = first_within(words, block.inside) or _relayed_words(text, *block.inside)
        elif block.name not in _HOST_BLOCKS and not (
            (start < ahead_of_query and not holding(words, start))
            or re.compile(_HOST_CONTENT).match(text, block.opening.end())
            or (block.name in _LEADING_BLOCKS and start == lead and _ends_line(block))
        ):
            continue
        if start == lead:
            lead = _next_word(text, end)
        for span in [(start, kept[0]), (kept[1], end)] if kept else [(start, end)]:
            yield _Cut(Removal.SCAFFOLDING, span)


def _starts_line(block: _Block) -> bool:
    return block.opening.string.endswith(("\n", ">"), 0, block.opening.start())


def _ends_line(block: _Block) -> bool:
    return re.compile(r"[ \t\r]*+(?:[\n<]|\Z)").match(block.closing.string, block.closing.end()) is not None


def _next_word(text: str, position: int) -> int:
    found = re.compile(r"\S").search(text, position)
    return found.start() if found else len(text)


def _relayed_words(text: str, start: int, end: int) -> Span | None:
    introduction = re.compile(_RELAY_START).match(text, start, end)
    if not introduction:
        return None
    instruction = re.compile(_RELAY_END).search(text, max(introduction.end(), end - 300), end)
    return introduction.end(), instruction.start() if instruction else end
