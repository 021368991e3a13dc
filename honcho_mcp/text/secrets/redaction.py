"""Finds secrets by the rules in `secret_rules`, and replaces each with `[redacted]`."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import re2

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.text.secrets import secret_rules as rules
from honcho_mcp.text.secrets import secret_values as values
from honcho_mcp.text.secrets.named_values import Named, secrets_of
from honcho_mcp.text.secrets.secret_values import REDACTED
from honcho_mcp.text.spans import Span, merge, pieces_around

_RULES = (
    *(*rules.TOKENS, *rules.LIKELY_TOKENS, *rules.PLACES, rules.SEED_PHRASE, rules.CARD),
    *(rules.NAMED_AFTER, *rules.NAMED),
)
# `sk-learn-pipeline-tutorial-2024`, OpenSSH's `sk-ssh-ed25519` and `sk-xxxxxxxx` only start like tokens.
_NOT_A_TOKEN = r"sk(?:-[a-z]{1,12}){3,}(?:-\d{1,4})?$|sk-(?:ssh|ecdsa)-|[\w-]{0,14}x{16,}$"
# Common in sentences, and in no wallet's list of words.
_NOT_SEED_WORDS = frozenset(("the", "and", "for", "was", "are", "with", "not", "your", "from"))

# A payment card's number is given away by its issuer's prefix, its length and its check digit.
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


def redact(text: str, patterns: tuple[str, ...] = ()) -> tuple[str, int]:
    """The text without its secrets, and how many there were. `patterns` are the user's own."""
    hinted = _hints().Match(text.lower().encode(errors="surrogatepass")) or ()
    spans = [span for index in hinted for span in _secrets(_RULES[index], text)]
    for position, pattern in enumerate(patterns, start=1):
        spans += (found.span() for found in _own_pattern(pattern, position).finditer(text) if found.group())
    if not spans:
        return text, 0
    # An earlier placeholder absorbs any match inside it, so that redacting twice changes nothing.
    spans += (found.span() for found in re.finditer(re.escape(REDACTED), text))
    secrets = [(start, end) for start, end in merge(spans) if text[start:end] != REDACTED]
    return REDACTED.join(pieces_around(text, secrets)), len(secrets)


@functools.cache
def _re2(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _own_pattern(pattern: str, position: int) -> Any:
    try:
        return _re2(pattern)
    except (re2.error, UnicodeEncodeError):
        # RE2's own message quotes the pattern, which may spell out the secret.
        raise ConfigError(
            f"Redaction pattern {position} in the settings is not a valid RE2 expression. "
            "Correct or remove it. RE2 has no lookarounds and no backreferences."
        ) from None


@functools.cache
def _hints() -> Any:
    hints = re2.Set.SearchSet()
    for rule in _RULES:
        hints.Add(rule.hint)
    hints.Compile()
    return hints


def _secrets(rule: rules.Rule, text: str) -> Iterator[Span]:
    covered = 0
    for found in _re2(rule.pattern).finditer(text):
        if found.end() >= covered:
            for span in _judged(rule, text, found):
                covered = span[1]
                yield span


def _judged(rule: rules.Rule, text: str, found: Any) -> list[Span]:
    if rule is rules.NAMED_AFTER:
        return secrets_of(Named(text, found[2], found.start(1), found.start(1), rules.Connective.BESIDE))
    if rule.link:
        end = found.start(2) if found.re.groups > 1 else found.end()
        return secrets_of(Named(text, found[1], found.start(), end, rule.link))
    span: Span = found.span(found.lastindex)
    if rule is rules.CARD:
        return _card_numbers(text, span)
    value = text[slice(*span)]
    if rule in rules.LIKELY_TOKENS:
        is_secret = values.is_random(value)
    elif rule is rules.SEED_PHRASE:
        is_secret = _NOT_SEED_WORDS.isdisjoint(value.split())
    elif rule in rules.TOKENS:
        is_secret = not values.matches(_NOT_A_TOKEN, value)
    else:
        is_secret = not values.is_placeholder(value.strip("\"'"))
    return [span] if is_secret else []


def _card_numbers(text: str, span: Span) -> list[Span]:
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
