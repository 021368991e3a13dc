"""Removes hosts' scaffolding, recalled text, private blocks and data URLs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from honcho_mcp.model import Removal, Removals
from honcho_mcp.text import fence, scaffolding, tags
from honcho_mcp.text.spans import Span, holding, merge
from honcho_mcp.text.tags import Block, Code, Tag

_PRIVATE = "private"

# Patterns are compiled on first use, since most messages need none.
_HEADER_LINE = "(?:mode|today|note|noted|pin|skipped|redacted|removed): "
_RECALL_HEADER = rf"\bsession: [\w/-]+(?:~\w+|(?=\s+mode: ))[ \t\r]*\n(?>[ \t]*{_HEADER_LINE}.*\n)*+\s*\Z"
# A context that has nothing to fence.
_BARE_RECALL = (
    r"\bsession: [\w/-]+(?:~\w+)?\r?\nmode: (?:local|honcho), workspace: [\w-]+"
    rf"(?>\r?\n{_HEADER_LINE}[^\r\n]*)*+"
)
_DATA_URL = (
    r"(?i)\bdata:(?:(?:image|audio|video|font|text|application|model)/[\w.+-]++)?(?>;(?!base64,)[\w.+-]++=?[\w.+-]*+)*+"
    r"(?:;base64,[a-z0-9+/%_-]++(?>\r?\n[a-z0-9+/]{60,}+)*+(?:\r?\n[a-z0-9+/]++(?==))?=*"
    # Markup or a variable after the comma is code, and cutting at its first space would only garble it.
    r"""|(?<!:),(?![<{$])[^\s"'`)]+)"""
)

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


class _Cut(NamedTuple):
    kind: Removal
    span: Span


def remove_blocks(text: str) -> tuple[str, Removals]:
    """One round: what is left, and what went."""
    if (words := scaffolding.unwrapped(text)) is not None:
        return words, Counter([Removal.SCAFFOLDING])
    code = Code(text)
    cuts = [_Cut(Removal.SCAFFOLDING, span) for span in scaffolding.spans(text, code)]
    if "<" in text:
        cuts = _with_tagged_cuts(text, code, cuts)
    if not cuts and ", workspace: " in text:
        cuts = [_Cut(Removal.RECALLED, found.span()) for found in re.finditer(_BARE_RECALL, text)]
    if not cuts and "data:" in text.lower():
        cuts = [_Cut(Removal.DATA_URL, found.span()) for found in re.finditer(_DATA_URL, text)]
    if not cuts:
        return text, Counter()
    spans = merge([cut.span for cut in cuts])
    # What lay inside another block is not counted again.
    kinds = {cut.span[0]: cut.kind for cut in cuts}
    return tags.without(text, spans), Counter(kinds[start] for start, _ in spans)


def _with_tagged_cuts(text: str, code: Code, others: list[_Cut]) -> list[_Cut]:
    blocks, unclosed = tags.pair(_tags(text, code))
    cuts = [*_recalled_cuts(text, blocks), *others]
    private = [block for block in blocks if block.name == _PRIVATE and not _is_private_element(code, block)]
    cuts += (_Cut(Removal.PRIVATE_BLOCK, block.span) for block in private)
    spans = merge([cut.span for cut in cuts])
    for tag in unclosed[_PRIVATE]:
        if not (holding(spans, tag.start()) or code.around(*tag.span())):
            return [*cuts, _Cut(Removal.UNCLOSED_PRIVATE, (tag.start(), len(text)))]
    return cuts


def _tags(text: str, code: Code) -> list[Tag]:
    """Our tags by name, less those that are quoted and those that only look like `<private>`."""
    ours = tags.named(text, (_PRIVATE, fence.TAG), code)
    private = [tag for name, tag in ours if name == _PRIVATE]
    in_code = {tag for tag in private if not tag[1] and _is_code(tag)}
    # A closing tag to spare shows that one of those was meant for us.
    is_meant = sum(1 if tag[1] else -1 for tag in private if tag not in in_code) > 0
    return [(name, tag) for name, tag in ours if is_meant or tag not in in_code]


def _recalled_cuts(text: str, blocks: list[Block]) -> Iterator[_Cut]:
    searched = 0
    for name, opening, closing in blocks:
        if name == fence.TAG:
            header = re.compile(_RECALL_HEADER).search(text, searched, opening.start())
            yield _Cut(Removal.RECALLED, ((header or opening).start(), closing.end()))
            searched = max(searched, closing.end())


# Telling a tag that belongs to pasted code from one that is addressed to us


def _is_code(tag: re.Match[str]) -> bool:
    """Whether an opening `<private>` is a type argument, an include or a placeholder. In doubt it is not."""
    before, after = _beside(*tag.span(), tag.string)
    return any(
        re.fullmatch(spelling, tag[0]) and re.match(right, after) and re.search(rf"{left}\Z", before)
        for left, spelling, right in _CODE_TAGS
    )


def _is_private_element(code: Code, block: Block) -> bool:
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
