"""Tells a tag that belongs to pasted code from one that is addressed to us."""

import re
from functools import cached_property

from honcho_mcp.text.spans import Span, holding

_CODE = r"(?s)```.*?```|~~~.*?~~~|`[^`\n]+`"
_OTHER_MARKUP = r"(?i)\A(?:```|~~~) ?(?:xml|html|[jt]sx|vue|svg)\b|</(?!private\b)[a-z][\w:.-]*+>"
_FLAG = r"(?i)\s*+(?:true|false|yes|no|on|off|[01])?\s*+"
_NEARBY = 80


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

    def is_markup(self, span: Span) -> bool:
        return span in self._markup

    @cached_property
    def _spans(self) -> list[Span]:
        return [found.span() for found in re.finditer(_CODE, self._text)]

    @cached_property
    def _markup(self) -> set[Span]:
        return {span for span in self._spans if re.search(_OTHER_MARKUP, self._text[slice(*span)])}


def may_be_code(tag: re.Match[str]) -> bool:
    """Whether an opening `<private>` reads as a type argument, an include or a placeholder."""
    attributes = (tag[3] or "").strip()
    if attributes and "=" not in attributes:  # `<private key>`
        return True
    before, after = _beside(*tag.span(), tag.string)
    if re.search(r"(?:::|(?:#include|#import|\btemplate) *)\Z", before):
        return True
    # `PKey<Private>`, but not `my PIN<private>1234`.
    is_attached = re.search(r"[A-Za-z0-9_]\Z", before) is not None
    return is_attached and (tag[2] == "Private" or re.match(r"[;(),>&*\[]|::| [={]", after) is not None)


def is_private_element(code: Code, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether a `<private>` block is an element of XML or JSX. In doubt it is not, and so it is hidden."""
    text, start, end = opening.string, opening.start(), closing.end()
    before, after = _beside(start, end, text)
    inside = (opening.end(), closing.start())
    if opening[2] == "Private" and re.compile(r"\s*+(?:<[A-Z]|\{[\w.]+\})").match(text, *inside):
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
    return code.is_markup(sample) and not hides_value


def _beside(start: int, end: int, text: str) -> tuple[str, str]:
    return text[max(0, start - _NEARBY) : start], text[end : end + _NEARBY]
