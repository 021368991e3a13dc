"""Tells a real word from a misspelt one, by the word lists that come with pyspellchecker.

Its own class takes 0.1 s and 20 MB or more for a language, which a hook would pay at every prompt. The lists
are sorted, a word to a line, so we search them as they are.
"""

import gzip
from bisect import bisect_right
from functools import cache
from importlib import resources

# With the letters that each has beyond a to z. The Russian list is too short to tell that a word is wrong.
ACCENTED = {
    "en": "",
    "de": "äöüß",
    "es": "áéíóúñü",
    "fr": "àâçéèêëîïôùû",
    "it": "àèéìòù",
    "nl": "éëï",
    "pt": "áàâãçéêíóôõú",
}
_BLOCK = 1_024
_MANY_WORDS = 40


def count(word: str, language: str) -> int:
    """How common a lower-case word is in the language. 0 for what is no word, or if there is no list."""
    if language not in ACCENTED:
        return 0
    lines, starts, first_words = _load(language)
    wanted = word.encode()
    block = max(bisect_right(first_words, wanted) - 1, 0)
    found = lines.find(b'\n"%b":' % wanted, starts[block], starts[block + 1])
    return 0 if found < 0 else int(lines[found : lines.index(b"\n", found + 1)].split(b":")[-1].strip(b","))


def could_be_a_word(word: str, language: str) -> bool:
    """Whether each run of three letters is in many of the language's words: "redis", but not "gardxn"."""
    lines, quoted = _load(language if language in ACCENTED else "en")[0], f'"{word}"'
    return all(lines.count(quoted[at : at + 3].encode()) >= _MANY_WORDS for at in range(len(word)))


@cache
def _load(language: str) -> tuple[bytes, list[int], list[bytes]]:
    """The list, where each of its blocks starts, and each block's first word."""
    packed = resources.files("spellchecker") / "resources" / f"{language}.json.gz"
    lines = gzip.decompress(packed.read_bytes())
    starts = [lines.index(b'\n"', offset) for offset in range(0, len(lines) - _BLOCK, _BLOCK)]
    return lines, [*starts, len(lines)], [lines[at + 2 : lines.index(b'":', at)] for at in starts]
