"""Payment card numbers, which their issuer's prefix, length and check digit give away."""

import re

from honcho_mcp.text.spans import Span

_ISSUED = (
    r"(?:4|5[1-5]|2[2-7]|35|6[0245])\d+(?<=^\d{16})"  # Visa, Mastercard, JCB, Discover, UnionPay
    r"|(?:4|62)\d+(?<=^\d{19})|3[47]\d{13}|3[068]\d{12}"  # ...American Express, Diners Club
)
# As printed on a card. An expiry date or a second number may follow, so each length is tried.
_FORMS = (
    r"\d{4}([ -])\d{4}(?:\1\d{4}){2}\1\d{3}",
    r"\d{4}([ -])\d{4}(?:\1\d{4}){2}",
    r"\d{4}([ -])\d{6}\1\d{4,5}",
)
_CARD_WORD = (
    r"(?i)card|visa|amex|credit|debit|karte|carte|tarjeta|cart[aã]|kaart|карт|カード|卡|카드"
    r"|(?<![a-z])(?:cc|pan|cv[vc]|exp(?:ir\w+)?|pay(?:ment)?|charge|bill(?:ing)?)(?![a-z])|\b[01]\d/(?:20)?\d\d\b(?!/)"
)
_OTHER_NUMBER = (
    r"(?i)(?:order|tracking|invoice|serial|imei|ref(?:erence)?|\bid|_id)(?: (?:number|no\.?|is))*\W{0,4}\Z"
)
_NEARBY = 60


def card_numbers(text: str, span: Span) -> list[Span]:
    """The cards in a run of digits, spaces and hyphens."""
    start, end = span
    # Part of a longer number, a UUID or a name.
    if re.search(r"(?:[A-Za-z0-9_][.-]?|\d,)\Z", text[max(0, start - 2) : start]):
        return []
    cards = []
    while card := _card_at(text, start, end):
        cards.append(card)
        start = card[1] + 1
    return cards


def _card_at(text: str, start: int, end: int) -> Span | None:
    before = text[max(0, start - _NEARBY) : start]
    for form in (*_FORMS, r"\d{14,19}"):
        found = re.compile(rf"{form}(?![A-Za-z0-9_]|[.-]\w)").match(text, start, end + 2)
        if not (found and is_issued(re.sub(r"\D", "", found[0]))) or re.search(_OTHER_NUMBER, before):
            continue
        # One id or constant in ten has a right check digit, so plain digits must stand in a sentence, and
        # groups outside a table of numbers. Otherwise it takes a word about cards nearby.
        after = text[found.end() : found.end() + _NEARBY]
        if found[0].isdigit():
            stands_alone = re.search(r"\b(?:is|use|with|on|try) \Z", before) is not None
        else:
            stands_alone = not (re.search(r"\b[\dA-F]{4} \Z", before) or re.match(r" [\dA-F]{4,5}\b", after))
        if stands_alone or re.search(_CARD_WORD, f"{before} {after}"):
            return found.span()
    return None


def is_issued(digits: str) -> bool:
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return luhn % 10 == 0 and re.fullmatch(_ISSUED, digits) is not None
