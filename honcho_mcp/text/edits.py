"""What a misspelt word may have been meant as, and how unlikely each slip is."""

import math
import string
from collections.abc import Iterator

from honcho_mcp.text import dictionary

# Costs are about the power of ten by which a slip is rarer than a swap of two letters.
SWAP, DOUBLING = 0.0, 0.1
_MISSING, _VOWEL, _EXTRA, _WRONG = 0.7, 1.0, 1.3, 1.6
_AT_START = 0.8
_SECOND_SLIP = 1.5
_SHORTEST = 4
_VOWELS = "aeiouy"
_ALPHABETS = (string.ascii_lowercase, "абвгдежзийклмнопрстуфхцчшщъыьэюяіїє", "αβγδεζηθικλμνξοπρσςτυφχψω")
# By a word's length, the dearest slip that is undone. Short words are one letter from too many others.
_DEAREST = {_SHORTEST: _MISSING, 5: _WRONG}
# Each key lies between two of the row above.
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, at + row / 2) for row, keys in enumerate(_KEYBOARD) for at, key in enumerate(keys)}
_SOUND_ALIKE = (_VOWELS, "csz", "ckq", "gj", "bp", "dt", "fv")


def of_one_slip(word: str, language: str) -> dict[str, float]:
    """With the cost of each. The word is in lower case."""
    letters = next((each for each in _ALPHABETS if any(map(each.__contains__, word))), "")
    found = [*_common_slips(word), *_other_slips(word, letters + dictionary.ACCENTED.get(language, ""))]
    dearest = _DEAREST.get(len(word), _WRONG + _AT_START)
    # Of two ways to one spelling, the cheaper comes last and stays.
    found.sort(key=lambda each: -each[1])
    return {meant: cost for meant, cost in found if cost <= dearest and meant != word}


def of_two_slips(word: str) -> dict[str, float]:
    """Only those where one is a letter doubled or not, as in "tommorow" and "neccesary"."""
    return {meant: _SECOND_SLIP + cost for half, _ in _doublings(word) for meant, cost in _common_slips(half)}


def is_usual(typed: str, meant: str) -> bool:
    """Whether fingers or ears explain the one slip between them, as they do not for "redis" and "reds"."""
    if sorted(typed) == sorted(meant) or any(each == meant for each, _ in _doublings(typed)):
        return True
    if len(typed) < len(meant):
        return len(typed) > _SHORTEST
    at = next(at for at, letter in enumerate(typed) if letter != meant[at : at + 1])
    letter, is_last = typed[at], at == len(typed) - 1
    if len(typed) > len(meant):
        beside = typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2]
        return any(_are_neighbours(letter, each) for each in beside) or (letter == "e" and not is_last)
    sounds_alike = any(letter in group and meant[at] in group for group in _SOUND_ALIKE)
    return _are_neighbours(letter, meant[at]) or (sounds_alike and not is_last)


def _are_neighbours(one: str, other: str) -> bool:
    """True also for letters whose keys we do not know."""
    return not (one in _KEYS and other in _KEYS) or math.dist(_KEYS[one], _KEYS[other]) < 1.2


def _doublings(word: str) -> Iterator[tuple[str, float]]:
    for at, letter in enumerate(word):
        is_double = word[at + 1 : at + 2] == letter
        yield word[:at] + ("" if is_double else 2 * letter) + word[at + 1 :], DOUBLING


def _common_slips(word: str) -> Iterator[tuple[str, float]]:
    for at, letter in enumerate(word):
        if letter in _VOWELS and at:
            yield from ((word[:at] + vowel + word[at + 1 :], _VOWEL) for vowel in _VOWELS)
        yield word[:at] + word[at + 1 : at + 2] + letter + word[at + 2 :], SWAP
    yield from _doublings(word)


def _other_slips(word: str, letters: str) -> Iterator[tuple[str, float]]:
    for at in range(len(word) + 1):
        head, tail, extra = word[:at], word[at:], 0 if at else _AT_START
        yield from ((head + letter + tail, _MISSING + extra) for letter in letters)
        if tail:
            yield head + tail[1:], _EXTRA + extra
            yield from ((head + letter + tail[1:], _WRONG + extra) for letter in letters)
