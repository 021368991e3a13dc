"""Removes hosts' scaffolding, recalled text, private blocks and data URLs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from honcho_mcp.model import Removal, Removals
from honcho_mcp.text import fence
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
_HEADER_LINE = "(?:mode|today|note|noted|pin|skipped|redacted|removed): "
_RECALL_HEADER = rf"\bsession: [\w/-]+(?:~\w+|(?=\s+mode: ))[ \t\r]*\n(?:[ \t]*{_HEADER_LINE}.*\n)*+\s*\Z"
# A context that has nothing to fence.
_BARE_RECALL = (
    r"\bsession: [\w/-]+(?:~\w+)?\r?\nmode: (?:local|honcho), workspace: [\w-]+"
    rf"(?:\r?\n{_HEADER_LINE}[^\r\n]*)*+"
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

_CODE = r"(?s)```.*?```|~~~.*?~~~|(?<!\w)`[^`\n]+`"
_OTHER_MARKUP = r"(?i)\A(?:```|~~~) ?(?:xml|html|[jt]sx|vue|svg)\b|</(?!private\b)[a-z][\w:.-]*+>"
_FLAG = r"(?i)\s*+(?:true|false|yes|no|on|off|[01])?\s*+"
_NEARBY = 80
# Evidence of code, as patterns for what stands before a tag, the tag, and what follows it.
_CODE_TAGS = (
    ("", r"(?i)<private (?:key|ip|repo|registry|subnet)[a-z ]*>", r"(?!\w)"),  # A usage line's placeholder
    (r"#(?:include|import) *", "<private>", ""),
    (r"\w(?:::)?", "<[Pp]rivate>", r"::\w|\(\)| = [^\n]*;"),
    # A type argument: where a type stands, after a name that only a type has, or in a declaration.
    (r"(?:(?:\b(?:let|mut|const|va[lr]) |\w\(|\n[ \t]++)\w+: |-> |\w::|\w<|\W&)\w+", "<Private>", r"(?!\w)"),
    (r"(?:[A-Za-z](?:Key|Ptr|Pointer|Ref|List)|_ptr|\b(?:Rsa|Dsa|Dh|Vec|Arc|Rc))", "<Private>", r"(?!\w)"),
    (r"\b[A-Z]\w*", "<Private>", r"(?m)>|;$| \{$| [&*]?(?:\w;|\w+(?:\(| = |;$))"),
)
_JSX_STARTS = r"(?:=\{|\breturn|=>|\brender\()[\s(]*\Z"
# With no words in it, there is nothing to hide.
_ONLY_JSX = r"(?:\s*+(?:</?[A-Z][\w.]*+(?:\s++\w++=[^<>]*+|\s*+/)?>|\{[a-z][\w.]*+\})){1,20}\s*+"


class _Block(NamedTuple):
    name: str
    opening: re.Match[str]
    closing: re.Match[str]

    @property
    def span(self) -> Span:
        return self.opening.start(), self.closing.end()

    @property
    def inside(self) -> Span:
        return self.opening.end(), self.closing.start()


class _Cut(NamedTuple):
    kind: Removal
    span: Span


class _Code:
    """The code fences and inline code of a text, found only if someone asks."""

    def __init__(self, text: str) -> None:
        self._text = text

    def around(self, start: int, end: int) -> Span | None:
        """The one piece of code that holds all of this. A stray backtick then takes in no real block."""
        span = holding(self._spans, start)
        return span if span and end <= span[1] else None

    def is_just(self, start: int, end: int) -> bool:
        """Whether this is all that a piece of inline code holds."""
        return self.around(start, end) == (start - 1, end + 1)

    @cached_property
    def _spans(self) -> list[Span]:
        return [found.span() for found in re.finditer(_CODE, self._text)]

    @cached_property
    def markup(self) -> set[Span]:
        return {span for span in self._spans if re.search(_OTHER_MARKUP, self._text[slice(*span)])}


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
    code = _Code(text)
    blocks, unclosed_private = _pair(_tags(text, code))
    cuts = [*_recalled_cuts(text, blocks), *_scaffolding_cuts(text, blocks, code)]
    private = [block for block in blocks if block.name == _PRIVATE and not _is_private_element(code, block)]
    cuts += (_Cut(Removal.PRIVATE_BLOCK, block.span) for block in private)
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


def _tags(text: str, code: _Code) -> list[tuple[str, re.Match[str]]]:
    """Our tags by name, less those that are quoted and those that only look like `<private>`."""
    named = [(tag[2].lower(), tag) for tag in re.finditer(_TAG, text)]
    tags = [(name, tag) for name, tag in named if name in _TAG_NAMES and not code.is_just(*tag.span())]
    private = [tag for name, tag in tags if name == _PRIVATE]
    in_code = {tag for tag in private if not tag[1] and _is_code(tag)}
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


def _scaffolding_cuts(text: str, blocks: list[_Block], code: _Code) -> Iterator[_Cut]:
    blocks = [it for it in blocks if it.name not in (_PRIVATE, fence.TAG) and not code.around(*it.span)]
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
        start, end = block.span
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


# Telling a tag that belongs to pasted code from one that is addressed to us


def _is_code(tag: re.Match[str]) -> bool:
    """Whether an opening `<private>` is a type argument, an include or a placeholder. In doubt it is not."""
    before, after = _beside(*tag.span(), tag.string)
    return any(
        re.fullmatch(spelling, tag[0]) and re.match(right, after) and re.search(rf"{left}\Z", before)
        for left, spelling, right in _CODE_TAGS
    )


def _is_private_element(code: _Code, block: _Block) -> bool:
    """Whether a `<private>` block is an element of XML or JSX. In doubt it is not, and so it is hidden."""
    text, (start, end), inside = block.opening.string, block.span, block.inside
    before, after = _beside(start, end, text)
    in_jsx = re.search(_JSX_STARTS, before) and re.compile(r"\s*+[<{]").match(text, *inside)
    if block.opening[2] == "Private" and (in_jsx or re.compile(_ONLY_JSX).fullmatch(text, *inside)):
        return True
    is_flag = re.compile(_FLAG).fullmatch(text, *inside) is not None
    if not (sample := code.around(start, end)):
        return is_flag and before.rstrip().endswith(">") and after.lstrip().startswith("<")
    if is_flag or code.is_just(start, end):
        return True
    # `<note><private>…</private></note>` and `KEY=<private>…</private>` hide a value in what was pasted.
    is_only_child = re.search(r"<[^/<>]+>\Z", before) and after.startswith("</")
    hides_value = is_only_child or not re.search(r"(?:\n|>)[ \t]*\Z", before)
    return sample in code.markup and not hides_value


def _beside(start: int, end: int, text: str) -> tuple[str, str]:
    return text[max(0, start - _NEARBY) : start], text[end : end + _NEARBY]
