"""Finds the value that goes with a secret's name, and judges it by how the two are joined."""

from collections.abc import Iterator
from dataclasses import dataclass

from honcho_mcp.text.secrets import secret_values as values
from honcho_mcp.text.secrets.secret_rules import Connective
from honcho_mcp.text.secrets.secret_values import JUDGED_LENGTH, REDACTED, Secrecy, compiled, matches, secrecy
from honcho_mcp.text.spans import Span

_QUOTED = (
    r'''(?:[bruLN@]|u8)?(?:"""([^"]+)|\'\'\'([^']+)|"((?>[^"\\\n]|\\.)*+)(?:"|$)|\\"([^"\\\n]*)'''
    r"|'((?>[^'\\\n]|\\.)*+)(?:'|$)|`([^`\n]*)`|[“‘«「„]([^”’»」“\n]*)|\*\*([^\s*]+)\*\*)"
)
# A value without quotes ends at a space, the next `name=`, or the end of what it stands in.
_BARE = (
    r"""["']?((?>(?!&[a-z_]{2,30}=|&& |[;,][A-Za-z][\w -]{1,30}=|,[a-z][\w.]{1,30}[:=(]|;var """
    r"""|["'`](?:[\s,;.)}\]>]|$)"""
    r"""|,["']|\)\.[a-z]|\)\]\(|</|\\n|(?<=[!-<>-~])[\u3040-\u9fff\uac00-\ud7af])[^\s，。])*+)"""
)
_IN_QUERY = r"""((?>(?!\)\]\()[^\s&"'`<>，。])*+)"""
_IN_ELEMENT = r"""\s*+((?>\s*+(?!\]\]>|">|</|<[\w.-]+[\s>])\S)++)\s*+(?:</|\]\]>)"""
_IN_BRACES = r"([^\s}]*)"
_NEXT_ITEM = r"""(?:\[\s*+|["']\s*+,\s*+)(?=["'])|["']?[ \t]*+\r?\n[ \t]*+- ++"""
# What stands before a name in a program, where a value without quotes is never a literal.
_DECLARATION = (
    r"(?:\b(?:const|let|var|val|type|final|auto|mut) [\w:$@\[\].]*"
    r"|^\s*(?:[a-z_.]+, )+|\$|->|\w\.)\Z"
)
_LOGIN = r"(?i)\b(?:user(?:name)?|login|email|admin|root|wi-?fi|ssid)\b"
_CHOSEN = r"(?=\S{8})(?=\S*\d)\S*[A-Za-z]{2}"
# `DB_PASSWORD=` in a call, and not in a shell.
_ARGUMENT = (
    r"""(?:os|process)\.\w*env|(?:settings|config|self)[.\[]|[\w.]+[(\[](?:["']|self\.)|0x[\dA-F]{1,5}\b"""
    r"|[a-z_]+,\r?\n"
)
# People end a password with digits. A bundler ends a name with one.
_NAME = r"[\w$]+(?:\.[A-Za-z_$][\w$]*)+$|[\w$]*[^\W\d]$|[a-z]+(?:[A-Z][a-z]+)+\d$|[A-Za-z]+\$\d$"
# `&sunshine` and `BIG_RED_DOG` are only code where more code follows, or a program's word is in them.
_LAST_WORD = r"[&*@!$]?\w+(?:[:/<]\w+)?[.!]?[ \t]*(?:[\r\n]|$)"
_BOARD_PIN = r"(?i)(?:gpio|gp|io|p[a-k]?|[ad])_?\d{1,3}\b|[\d.]+v\b"
_CODE_GOES_ON = r"[;)]|,[ \t]*(?:[\r\n*]|$|//)| (?:[=|&?{]|\|\||\?\?|&&)(?:\s|$)"
# In `input("Password: ") + "x"` the quote closes a string instead of opening one.
_AFTER_A_STRING = r"\)*[,;+:]?(?:\s|$)|\)\.|\\n|\.format\("
_STATEMENT_START = r"(?i)(?:^|[.!,] |\b(?:and|btw|ok) )(?:my|our|the)(?: [\w-]+){0,2} \Z"
# What merely follows a name: a flag, the next field, a path, a comment, a link, a standard or a pointer.
_ANOTHER_PART = (
    r"-|.*\s|[\w.-]+(?::$|=[^=])|[a-z]+(?:[/_.-][a-z]+\d?){2}|[#(\[]|.*\]\(|[A-Z]+-\d[A-Z]*$|\*\w+(?:\(|$)"
)
_STRONG_PASSWORD = r"(?=.*\d)(?=.*[A-Za-z]{2})[^\W_]+(?:[!@#$&]\w*)+$(?<=.{8})"
# `reset-v2`, `PROJ-12`, `en/v2` and `stage1_args`.
_TECHNICAL_TERM = r"[a-z]+[_-][a-z]*\d{1,2}$(?<!-\d\d)|[A-Z]+-\d+$|.*[\\<>,;|]|\w+/\w|[a-z\d]+_[a-z_]+$"


@dataclass(frozen=True)
class Named:
    """A name in a text. `start` and `end` take in what joins it to its value, which begins at `end`."""

    text: str
    name: str
    start: int
    end: int
    link: Connective

    @property
    def lead(self) -> str:
        """The name and what joins it to the value."""
        return self.text[self.start : self.end]

    @property
    def before(self) -> str:
        return self.text[max(0, self.start - JUDGED_LENGTH) : self.start]

    @property
    def line_before(self) -> str:
        return self.before.rpartition("\n")[2]

    @property
    def in_query(self) -> bool:
        return self.text.endswith(("?", "&"), 0, self.start)

    @property
    def in_braces(self) -> bool:
        """As in `${DB_PASSWORD:-x}`."""
        return self.text.endswith("${", 0, self.start)

    @property
    def is_shell(self) -> bool:
        """After `DB_PASSWORD=` comes a literal, however much it looks like a word or like code."""
        return self.name.isupper() and self.lead == self.name + "=" and secrecy(self.name) >= Secrecy.LIKELY

    def after(self, position: int) -> str:
        return self.text[position : position + JUDGED_LENGTH]


def secrets_of(named: Named) -> list[Span]:
    """Judges a value by its start, so that a long run of harmless names costs no more than its length."""
    level = _level(named)
    if level is Secrecy.NONE:
        return []
    if named.link is Connective.BLOCK:
        return _block(named, level)
    if named.link is Connective.LIST:
        return list(_items(named))
    if named.link is Connective.ELEMENT:
        return _element(named, level)
    span, quoted = _value_at(named, named.end, named.end + JUDGED_LENGTH)
    value = named.text[slice(*span)]
    is_account = matches(r"(?i).* for (?:user|account|e-?mail): +\S+@\w+\.", named.lead + value)
    if is_account or not values.is_secret(level, value) or _is_no_key(named, value):
        return []
    if named.link in (Connective.BESIDE, Connective.LINE):
        accepted = _stands_out(named, level, span, quoted)
    elif quoted:
        is_text = matches(_AFTER_A_STRING, value) or values.is_label(named.name, value)
        accepted = named.is_shell or not is_text
    elif named.link is Connective.QUOTED:
        accepted = False
    elif named.is_shell:
        accepted = value.lower() not in values.ORDINARY and not matches(_ARGUMENT, named.after(named.end))
    elif _is_program(named, level, value, span[1]) or values.is_description(value):
        accepted = False
    elif named.link is Connective.SPOKEN:
        accepted = values.is_unlike_a_word(value) or _is_password_in_words(named, value, span[1])
    elif matches(r"[^\W\d]+(?:'[a-z]+)?[!?:]?$", value) and not values.is_random(value):
        return _plain_words(named, span)
    else:
        accepted = len(value) > 2 and value.lower() not in values.ORDINARY
    return [_value_at(named, named.end, len(named.text))[0]] if accepted else []


def _level(named: Named) -> Secrecy:
    """A short name says more or less by what stands before it."""
    name = named.name.lower()
    if name == "key":
        if word := compiled(r"([A-Za-z]+) \Z").search(named.before[-20:]):
            return secrecy(f"{word[1]} key")
        is_mixed_case = matches(r"""["']?(?=\S*[a-z])(?=\S*\d)[\w+/-]*[A-Z]""", named.after(named.end))
        return Secrecy.POSSIBLE if named.in_query or is_mixed_case else Secrecy.NONE
    if name == "appid":
        return Secrecy.POSSIBLE if named.in_query else Secrecy.NONE
    if name in ("pass", "pw"):
        return _level_of_pass(named)
    if name in ("login", "creds", "credentials") and named.link is Connective.BESIDE:
        return Secrecy.PASSWORD if named.lead.rstrip().endswith(("/", ":")) else Secrecy.NONE
    if matches(r"identified$|(?:\w+ )?pin(?: ?code| ?number)?$", name):
        return Secrecy.NONE if matches(_BOARD_PIN, named.after(named.end)) else Secrecy.PASSWORD
    is_one_time_code = named.link is Connective.SPOKEN and matches(r"\d{6,}\b", named.after(named.end))
    level = secrecy(named.name)
    return Secrecy.CERTAIN if level is Secrecy.LIKELY and (named.is_shell or is_one_time_code) else level


def _level_of_pass(named: Named) -> Secrecy:
    """The word is also a verb, a ticket and a test's result."""
    if compiled(r"(?i)\b(?:first|second|last|boarding|bus|day|season|ski) \Z").search(named.before):
        return Secrecy.NONE
    is_login = named.name.lower() == "pw" or compiled(_LOGIN).search(named.before[-60:])
    is_chosen = matches(_CHOSEN, named.after(named.end))
    if named.link in (Connective.BESIDE, Connective.LINE) or named.lead == "PASS: ":
        return Secrecy.PASSWORD if is_login and is_chosen else Secrecy.NONE
    if named.lead.endswith(":"):  # `.icon-pass:before`
        return Secrecy.LIKELY
    return Secrecy.PASSWORD if is_chosen or (is_login and named.link is Connective.FIELD) else Secrecy.LIKELY


def _is_no_key(named: Named, value: str) -> bool:
    """A password can be anything, but `accesskey="n"`, `token: token2` and a GPG fingerprint are no keys."""
    name = named.name.lower()
    if not name.endswith(("key", "token")):
        return False
    return (
        len(value) < 3
        or (matches(r"\D{,5}$", value) and not named.is_shell)
        or value.rstrip("0123456789") == name
        or (name == "key" and matches(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})$", value))
        or (named.link is Connective.SPOKEN and " " in value)
    )


def _value_at(named: Named, position: int, limit: int) -> tuple[Span, bool]:
    """The span of the value that starts here, and whether it is in quotes."""
    if quoted := compiled(_QUOTED).match(named.text, position, limit):
        return quoted.span(quoted.lastindex or 0), True
    pattern = _IN_BRACES if named.in_braces else _IN_QUERY if named.in_query else _BARE
    bare = compiled(pattern).match(named.text, position, limit)
    assert bare is not None  # it matches the empty string
    return (bare.start(1), bare.start(1) + len(_without_punctuation(bare[1]))), False


def _without_punctuation(value: str) -> str:
    """Less what ends the sentence or the code around it. A bracket that the value opened is its own."""
    if value.endswith(("...", REDACTED)):
        return value
    kept = value.removesuffix("):").rstrip(".,;)]}")
    for closing in value[len(kept) : len(kept) + 3]:
        opening = {")": "(", "]": "[", "}": "{"}.get(closing)
        if not opening or kept.count(opening) <= kept.count(closing):
            break
        kept += closing
    return kept


def _is_program(named: Named, level: Secrecy, value: str, end: int) -> bool:
    if values.is_code(value, named.after(named.end)):
        is_labelled = level is Secrecy.PASSWORD and not (named.lead.endswith("= ") and matches(r"\w", value))
        is_last = is_labelled and matches(_LAST_WORD, named.after(named.end))
        return not is_last or values.has_code_word(value)
    if named.in_braces:
        return matches(r"[?+]|\d+(?::\d+)?$", value)
    if matches(r"""\[(?:["'^]|[a-z]-)""", value):  # A list or a pattern
        return True
    if values.is_random(value) or named.link is not Connective.FIELD:
        return False
    is_name = matches(_NAME, value)
    if named.lead.endswith("= ") and (
        matches(r"(?:self|this|exports)\.", named.name) or compiled(_DECLARATION).search(named.line_before)
    ):
        return is_name or matches(r"\d+$|\[|[\w$.]+\([A-Za-z_]", value)
    # `{"password": sshpass}`
    if named.lead.endswith(('": ', "': ")) and matches(r"[A-Za-z_]+$", value) and values.has_code_word(value):
        return True
    # A type or a variable, by the punctuation after it.
    if not (named.lead.endswith(" ") and is_name and matches(r".+[A-Z_.]", value)):
        return False
    after = named.after(end)
    return matches(_CODE_GOES_ON, after) or (after.startswith(",") and values.has_code_word(value))


def _is_password_in_words(named: Named, word: str, end: int) -> bool:
    """As in "The wifi password is sunflower.": a statement that ends in a word which describes none."""
    starts_statement = compiled(_STATEMENT_START).search(named.line_before) is not None
    return (
        starts_statement
        and matches(r"(?i).*pass(?:word|code|phrase)\b.* is:? $", named.lead)
        and matches(r"[.!]?[ \t]*(?:[\r\n]|$)|\. ", named.after(end))
        and values.is_noun_like(word)
    )


def _stands_out(named: Named, level: Secrecy, span: Span, quoted: bool) -> bool:
    """With only a space or a line break between them, the value must look like a secret by itself."""
    value = named.text[slice(*span)]
    if matches(_ANOTHER_PART, value) or (not quoted and values.is_code(value, named.after(named.end))):
        return False
    if values.is_random(value):
        return True
    if level > Secrecy.POSSIBLE and matches(_STRONG_PASSWORD, value):
        return not values.is_description(value)
    if named.link is Connective.LINE and named.lead.rstrip().endswith(":"):
        return values.is_like_password(value) or (level >= Secrecy.CERTAIN and matches(r"\d{6,}$", value))
    # Keys and tokens are made by machines, so only a password can look chosen.
    looks_chosen = values.is_like_password(value) and not matches(_TECHNICAL_TERM, value)
    return level is Secrecy.PASSWORD and looks_chosen


def _plain_words(named: Named, span: Span) -> list[Span]:
    """A word without digits or quotes may be a password, a variable, or the start of a sentence."""
    start, end = span
    word, after, lead = named.text[start:end], named.after(end), named.lead
    if len(word) < 3 or word.lower().rstrip("!?:") in values.ORDINARY or values.is_variable(word):
        return []
    if not lead.endswith("= ") and not lead.rstrip(" \t*").endswith((":", "：")):
        is_argument = matches(r"\)|,(?:\s|$)", after)
        is_prose = lead.lstrip().startswith("-") and matches(r" (?!-)[a-z]", after)
        return [] if is_argument or is_prose else [span]
    # `"passwd:shell"` is one word.
    if lead.endswith(":") and named.before.endswith(('"', "'", "-")):
        return []
    if matches(r"""[ \t]*(?:[\r\n#]|$)|[.,;] |[."'`}]| and | \w+: """, after):
        return [] if "_" in word and "=" in lead else [span]
    phrase = compiled(r"(?m)(?: [a-z]+){1,23}(?=\r?$)").match(after)
    starts_field = not named.line_before.strip(" \t-") and lead != named.name + "= "
    if phrase and starts_field and values.ORDINARY.isdisjoint(phrase[0].split()) and word.islower():
        return [(start, end + phrase.end())]
    return []


def _element(named: Named, level: Secrecy) -> list[Span]:
    """The text of an XML element. Without a closing tag, `<password>` is a placeholder in a usage line."""
    found = compiled(_IN_ELEMENT).match(named.text, named.end)
    if not found or not values.is_secret(level, found[1]) or values.is_label(named.name, found[1]):
        return []
    return [found.span(1)]


def _block(named: Named, level: Secrecy) -> list[Span]:
    """A YAML block scalar: the lines that are indented as far as its first."""
    first = compiled(r"([ \t]+)(\S[^\r\n]*)").match(named.after(named.end))
    if not first or len(first[1]) <= len(named.line_before):
        return []
    is_prose = len(values.ORDINARY.intersection(first[2].lower().split())) > 1
    if is_prose or not values.is_secret(level, first[2].rstrip()):
        return []
    end = named.end
    while line := compiled(r"(?>\r?\n)*+([ \t]++)\S[^\r\n]*+").match(named.text, end):
        if len(line[1]) < len(first[1]):
            break
        end = line.end()
    return [(named.end + len(first[1]), end)]


def _items(named: Named) -> Iterator[Span]:
    """The secrets that a list begins with."""
    position = named.end
    while item := compiled(_NEXT_ITEM).match(named.text, position):
        span, _ = _value_at(named, item.end(), item.end() + JUDGED_LENGTH)
        value = named.text[slice(*span)]
        is_chosen = "pass" in named.name.lower() and values.is_like_password(value)
        if not values.is_secret(Secrecy.CERTAIN if is_chosen else Secrecy.POSSIBLE, value):
            return
        span, _ = _value_at(named, item.end(), len(named.text))
        yield span
        position = span[1]
