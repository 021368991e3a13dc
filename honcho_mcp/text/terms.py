"""Turns text into the terms that the index holds, the same way for entries, queries and both databases.

A long message is indexed in passages too, so that a search reads only the one that it shows.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

import Stemmer

_LONGEST = 64
# A text of up to this many characters is read whole.
LONGEST_WHOLE = 8_000
# Passage `n` lies within the `PASSAGE_WIDTH` characters from `n * PASSAGE_STEP`.
PASSAGE_STEP = 4_000
# Passages overlap by more than the longest phrase, and end with a whole word.
_OVERLAP = 400
PASSAGE_WIDTH = PASSAGE_STEP + _OVERLAP + _LONGEST
_REST_OF_WORD = re.compile(rf"\w{{0,{_LONGEST}}}")

# Scripts that leave out spaces, or glue particles to words: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x30FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0x20000, 0x323AF),
)
# Vowel signs are part of a word in Indic scripts. These marks are not: accents, Hebrew and Arabic pointing,
# variation selectors and skin tones.
_OPTIONAL_MARKS = ((0x0300, 0x036F), (0x0591, 0x06ED), (0x20D0, 0x20FF), (0xFE00, 0xFE0F), (0x1F3FB, 0x1F3FF))
# Letters whose accent Unicode does not take apart.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LANGUAGE_OF_SCRIPT = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}

# What a stemmer cannot join: a question asks "when did she buy", and the answer says "I bought".
_IRREGULAR = """become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven
    eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
    forget:forgot,forgotten get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hear:heard
    hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent lose:lost make:made
    man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen
    seek:sought sell:sold send:sent shoot:shot sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
    spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke wear:wore,worn win:won
    woman:women write:wrote,written"""
_BASE_FORM = {
    form: base
    for base, forms in (line.split(":") for line in _IRREGULAR.split())
    for form in forms.split(",")
}

# These two read a text's shape, in which one letter stands for each character: A capital, a any other
# letter, 0 digit, u letter of an unspaced script, e emoji or other symbol.
_WORD = re.compile(r"u+|e|[Aa0][Aa0_]*(?:(?<=[Aa])(?:\+\+|#(?![Aa0])))?")
_PART = re.compile(r"A{2,}a(?!a)|A+(?!a)|A?a+|0+")
_PLAIN_WORD = re.compile(r"""[("'*`]*([A-Za-z][a-z]*|[0-9]+)[.,;:!?)"'*`]*""")
# "Won't" is not "won".
_NEGATION = re.compile(r"n['’]t\b", re.IGNORECASE)

_Key = TypeVar("_Key", str, int)


class _Memo(dict[_Key, str]):
    """A cache that is read at the speed of a dict, and does not keep long texts."""

    def __init__(self, compute: Callable[[_Key], str], size: int = 5_000) -> None:
        self._compute: Callable[[_Key], str] = compute
        self.size = size

    def __missing__(self, key: _Key) -> str:
        value = self._compute(key)
        if len(value) <= _LONGEST and (isinstance(key, int) or len(key) <= _LONGEST):
            if len(self) >= self.size:
                self.clear()
            self[key] = value
        return value


def of_text(text: str) -> str:
    """The terms in order, with one space between them."""
    # Otherwise the memo would hold most words three times.
    chunks = text.replace(". ", " ").replace(", ", " ").split()
    return " ".join(filter(None, map(_TERMS_OF_CHUNK.__getitem__, chunks)))


def words(text: str) -> list[tuple[str, str]]:
    """Each word without accents, and its shape. A run of an unspaced script counts as one word."""
    text = _NEGATION.sub(r"n_t", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_BARE))
    shape = text.translate(_SHAPES)
    return [(text[slice(*found.span())], found[0]) for found in _WORD.finditer(shape)]


def of_word(word: str, shape: str) -> list[str]:
    """The whole word, then any parts that it has. For an unspaced script, characters and their pairs."""
    if shape[0] == "u":
        return [word[start : start + size] for start in range(len(word)) for size in (1, 2)][:-1]
    whole = _STEMS[word.replace("_", "")]
    if is_negation(word) or len(word) > _LONGEST:
        return [whole]
    parts = [word[slice(*found.span())] for found in _PART.finditer(shape)]
    return [whole, *map(_STEMS.__getitem__, parts)] if len(parts) > 1 else [whole]


def of_plain_word(word: str) -> str:
    """The term of a word of letters alone. Made-up spellings would crowd real ones out of the memos."""
    return _stem(word if word.isascii() else unicodedata.normalize("NFC", word.translate(_BARE)))


def folded(word: str) -> str:
    """One of `words` in lower case and plain letters, but not stemmed."""
    return word.lower() if word.isascii() else word.casefold().translate(_PLAIN_LETTERS)


def is_negation(word: str) -> bool:
    """Whether this is what `words` makes of "didn't" and the like."""
    return word[-3:].lower() == "n_t"


def of_name(peer: str) -> list[str]:
    """The terms that a question would call this peer by."""
    return of_text(peer.removeprefix("guest-")).split()


def is_long(text: str) -> bool:
    return len(text) > LONGEST_WHOLE


def passages(text: str) -> list[str]:
    def edge(offset: int) -> int:
        rest = _REST_OF_WORD.match(text, offset)
        return rest.end() if rest and offset else offset

    return [text[edge(at) : edge(at + PASSAGE_STEP + _OVERLAP)] for at in range(0, len(text), PASSAGE_STEP)]


def _of_chunk(chunk: str) -> str:
    # Nearly every chunk is one plain word, which has no parts.
    if plain := _PLAIN_WORD.fullmatch(chunk):
        return _stem(plain[1])
    return " ".join([term for word, shape in words(chunk) for term in of_word(word, shape)])


def _stem(word: str) -> str:
    word, script = word.casefold()[:_LONGEST], "LATIN"
    if not word.isascii():
        word = word.translate(_PLAIN_LETTERS)[:_LONGEST]
        script = unicodedata.name(word[0], "").partition(" ")[0]
    # A stemmer must not be shared between threads, and takes a microsecond to make.
    stemmer = Stemmer.Stemmer(_LANGUAGE_OF_SCRIPT.get(script, "english"), 0)
    stem: str = stemmer.stemWord(_BASE_FORM.get(word, word))
    return stem or word


def _is_among(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code <= last for first, last in ranges)


def _bare(code: int) -> str:
    """The character in its plainest form: no accent, no ligature, normal width."""
    character = chr(code)
    category = unicodedata.category(character)
    if category == "Cf":
        return " " if character == "\u200b" else ""
    if category == "So" or character in "йЙ":
        return character
    return "".join(
        piece
        for piece in unicodedata.normalize("NFKD", character)
        if not (_is_among(ord(piece), _OPTIONAL_MARKS) and unicodedata.category(piece) in ("Mn", "Me", "Sk"))
    )


def _shape(code: int) -> str:
    character = chr(code)
    category = unicodedata.category(character)
    if category[0] in "LM":
        return "u" if _is_among(code, _UNSPACED) else "A" if category == "Lu" else "a"
    if category[0] == "N":
        return "0"
    # Python does not know the emoji that are newer than it is.
    if category == "So" or 0x1F300 <= code <= 0x1FAFF:
        return "e"
    return character if character in "_+#" else " "


def expect_much_text() -> None:
    """Trades about 20 MB for speed, which suits an import but not a server."""
    _TERMS_OF_CHUNK.size, _STEMS.size = 150_000, 20_000


_TERMS_OF_CHUNK = _Memo(_of_chunk, 15_000)
_STEMS = _Memo(_stem)
_BARE = _Memo(_bare)
_SHAPES = _Memo(_shape)
