"""Finds characters that a model reads but a person cannot see, or that change what the person sees.

Some are part of ordinary writing, such as the joiners in emoji and in Persian. Those are allowed one at a
time, and only beside what they belong to, where they have no room to spell anything.
"""

import re
import unicodedata
from collections.abc import Iterator

from honcho_mcp.config.errors import UserError
from honcho_mcp.text.spans import pieces_around

# They show nothing, though Unicode counts them as letters or marks, or has not assigned them.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0f\uffa0\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_NOT_PLAIN = re.compile(r"\r(?!\n)|[^\t\r\n -~\w]|[\u115f\u1160\u3164\uffa0]")
# Format characters that are drawn: Arabic number signs and the like.
_DRAWN = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u08e2"
# The only flags that are written with tag characters.
_FLAGS = re.compile(
    "|".join(
        "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
        for region in ("gbeng", "gbsct", "gbwls")
    )
)
_EMOJI_STYLES = "\ufe0e\ufe0f"


def refuse_hidden(what: str, text: str) -> None:
    if (position := next(_positions(text), None)) is not None:
        raise UserError(
            f"{what} holds a character that a person cannot see ({_code(text[position])}, at character "
            f"{position + 1:,}), so nothing was changed. Leave it out."
        )


def revealed(text: str) -> str:
    """With each hidden character written out, as in `<U+202E>`."""
    characters = list(text)
    for position in _positions(text):
        characters[position] = f"<{_code(text[position])}>"
    return "".join(characters)


def without_hidden(text: str) -> str:
    return "".join(pieces_around(text, [(position, position + 1) for position in _positions(text)]))


def _code(character: str) -> str:
    return f"U+{ord(character):04X}"


def _positions(text: str) -> Iterator[int]:
    text = _FLAGS.sub(lambda flag: "🏴" * len(flag[0]), text)
    has_right_to_left = not text.isascii() and any(map(_is_right_to_left, set(text)))
    for found in _NOT_PLAIN.finditer(text):
        character, position = found[0], found.start()
        before, after = text[position - 1 : position] or " ", text[position + 1 : position + 2] or " "
        if character in "\u200e\u200f\u061c":  # Direction marks, which reverse nothing
            is_hidden = not has_right_to_left or _is_invisible(after)
        elif unicodedata.category(character) == "Co":  # Private use: alone it is an icon, in a row a cipher
            is_hidden = unicodedata.category(after) == "Co"
        else:
            is_hidden = _is_invisible(character) and not _belongs(character, before, after)
        if is_hidden:
            yield position


def _is_invisible(character: str) -> bool:
    if character in "\t\n" or character in _DRAWN:
        return False
    return unicodedata.category(character) in ("Cc", "Cf", "Cs") or _BLANK.match(character) is not None


def _belongs(character: str, before: str, after: str) -> bool:
    if character in _EMOJI_STYLES:
        return _is_emoji(before) or (before in "0123456789#*" and after == "\u20e3")
    if character == "\u200d" and (_is_emoji(before) or before in _EMOJI_STYLES):
        return _is_emoji(after)
    if _is_invisible(before):
        return False
    if character in "\u200c\u200d":  # Joiners: Arabic script, and the scripts of South and South-East Asia
        return "\u0600" <= before <= "\u109f" or "\u1780" <= before <= "\u18af"
    if character == "\u200b":  # Ends a word in Thai, Lao, Tibetan, Burmese and Khmer
        return "\u0e00" <= before <= "\u109f" or "\u1780" <= before <= "\u17ff"
    if "\u180b" <= character <= "\u180f":  # Mongolian letter forms
        return "\u1820" <= before <= "\u18af"
    if "\ufe00" <= character <= "\ufe02" or "\U000e0100" <= character <= "\U000e010f":  # Forms of a kanji
        return unicodedata.name(before, "").startswith("CJK")
    return character == "\xad" and before.isalpha() and after.isalpha()  # A soft hyphen


def _is_emoji(character: str) -> bool:
    """By range too, since Python may not know the newest."""
    if "\U0001f000" <= character <= "\U0001faff" or character in "‼⁉ℹ〰〽":
        return True
    return not character.isascii() and unicodedata.category(character) in ("So", "Sm")


def _is_right_to_left(character: str) -> bool:
    return character.isalpha() and unicodedata.bidirectional(character) in ("R", "AL")
