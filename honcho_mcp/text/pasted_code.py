"""Tells a tag that belongs to pasted code from one that is addressed to us."""

import re
from functools import cached_property

from honcho_mcp.text.spans import Span, holding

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


class Code:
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


def is_code(tag: re.Match[str]) -> bool:
    """Whether an opening `<private>` is a type argument, an include or a placeholder. In doubt it is not."""
    before, after = _beside(*tag.span(), tag.string)
    return any(
        re.fullmatch(spelling, tag[0]) and re.match(right, after) and re.search(rf"{left}\Z", before)
        for left, spelling, right in _CODE_TAGS
    )


def is_private_element(code: Code, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether a `<private>` block is an element of XML or JSX. In doubt it is not, and so it is hidden."""
    text, start, end = opening.string, opening.start(), closing.end()
    before, after = _beside(start, end, text)
    inside = (opening.end(), closing.start())
    in_jsx = re.search(_JSX_STARTS, before) and re.compile(r"\s*+[<{]").match(text, *inside)
    if opening[2] == "Private" and (in_jsx or re.compile(_ONLY_JSX).fullmatch(text, *inside)):
        return True
    is_flag = re.compile(_FLAG).fullmatch(text, *inside) is not None
    if not (sample := code.around(start, end)):
        return is_flag and before.rstrip().endswith(">") and after.lstrip().startswith("<")
    if is_flag or code.is_just(start, end):
        return True
    # `<note><private>…</private></note>` and `KEY=<private>…</private>` hide a value in what was pasted.
    hides_value = not re.search(r"(?:\n|>)[ \t]*\Z", before) or (
        re.search(r"<[^/<>]+>\Z", before) and after.startswith("</")
    )
    return sample in code.markup and not hides_value


def _beside(start: int, end: int, text: str) -> tuple[str, str]:
    return text[max(0, start - _NEARBY) : start], text[end : end + _NEARBY]
