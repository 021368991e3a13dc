"""Judges one name or value by its shape: a secret's, or a placeholder, a path, a label or a piece of code.

Only the start of a value is judged, so these patterns can be Python's, which has lookarounds.
"""

import functools
import re
from enum import IntEnum

REDACTED = "[redacted]"
JUDGED_LENGTH = 120

# On first use, since most messages need none.
compiled = functools.cache(re.compile)

# "Password" in other languages, in lower case.
PASSWORD_WORDS = (
    *("passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "hasło", "lösenord"),
    *("salasana", "şifre", "mật khẩu", "пароль", "密码", "密碼", "パスワード", "비밀번호"),
)
# "API key" and "token".
KEY_WORDS = ("api-schlüssel", "clave de api", "clé api", "chave de api", "токен", "密钥", "令牌", "apiキー")


class Secrecy(IntEnum):
    """How much a name, such as a variable's or a label, says about the value that goes with it."""

    NONE = 0
    POSSIBLE = 1  # `stripe_key`, but also `issue_key`
    LIKELY = 2  # `token`, which parsers have too
    CERTAIN = 3  # `api_key`
    PASSWORD = 4  # A person chose it, so it may look like anything.


def words_of(name: str) -> str:
    """`X-Api-Key` and `xApiKey` are `x_api_key`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower().strip("_")


_SUFFIX = r"(?:_?\d++|_(?:prod|production|dev|test|staging|live|old|new|value|base|b64|hex|confirmation))+$"
_ENDINGS = {
    Secrecy.NONE: r"(?:^|_)(?:public|pub|publishable|cache|idempotency|foreign|partition|sort|host|object|row"
    r"|dedupe?|lookup|unique)_key$"
    r"|(?:^|_)(?:first|second|last|boarding|render|single|multi)_pass$"
    r"|(?:^|_)(?:page|next|continuation|pad|[be]os|max)_token$|^(?:primary_key|nopasswd|with_credentials)$|existing_secret$"
    r"|^(?:has|is|use|show|hide|requires?|forgot)_|(?:^|_)err?_\w+_"
    r"|^(?:label|ask|no|skip|remove|disabled)_password$",
    Secrecy.PASSWORD: rf"(?:pass(?:word|wd|_?phrase|code)|{'|'.join(map(words_of, PASSWORD_WORDS))}"
    r"|_pwd?|^pwd|_pass|(?:db|store|key|ssh|require)pass|^(?:wpa_|wifi_)?psk)$",
    Secrecy.CERTAIN: r"(?:(?:_|client|app|api)secret|masterauth"
    r"|(?:api|access|secret|private|signing|encryption|master|account|licen[cs]e|pre_?shared)_?key"
    r"|(?:api|access|auth|refresh|bearer|bot|session|private)_?token)$",
    Secrecy.LIKELY: r"(?:token|secret|(?:^|_)(?:auth|authorization|credentials?|cookie|pw)|sessid|jsessionid"
    rf"|(?:password|secret|api_?key)s|{'|'.join(map(words_of, KEY_WORDS))})$",
    Secrecy.POSSIBLE: r"(?:_key|_key_data|(?:^|_)(?:pass|sig|pat|tokens)|amz_signature|goog_signature"
    r"|^sessionid)$",
}


def secrecy(name: str) -> Secrecy:
    return _secrecy(name[-JUDGED_LENGTH:])


@functools.lru_cache(maxsize=512)
def _secrecy(name: str) -> Secrecy:
    words = re.sub(_SUFFIX, "", words_of(name))
    return next((level for level, ending in _ENDINGS.items() if re.search(ending, words)), Secrecy.NONE)


_PLACEHOLDER = (
    r"(?i)\[redacted\]|\$[{(]|\{[{%]|%\(|#\{|<%|&(?:lt|#x3c);|[a-z]+://|arn:aws|ENC[(\[]"
    r"|(?:your|insert|paste)[_ -]?(?:\w+[_ -]){0,2}(?:api|key|token|pass|secret)\D*$"
    r"|(?:\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_:]+|\d)|\$env:\w+|@(?-i:[A-Z]+(?:_[A-Z\d]+)+|[A-Z\d_]*(?:TOKEN|KEY|PASSWORD))@?"
    r"|%\w+%|(?:%[sv]\W?)+|<[\w |-]*>|<[a-z_-]*"
    r"|\([a-z -]+\)|--[a-z-]+(?:=.*)?|\{(?:[a-z_.-]*|\d)(?:![rs])?\}?|\[[a-z ]*\]?|\W{0,3}|[*•●x_.-]+"
    r"|[\w-]{0,12}(?:\.\.\.|…|\*{3,}|x{8,})|[*•●]{4,}\w{0,4}"
    r"|none|null|nil|true|false|undefined|redacted|pass(?:w(?:or)?d)?|pwd?)$"
)
_PATH = r"(?:~|\.{1,2})/|/(?:[a-z.]{3,}|Users)/|/(?:app|root|tmp)$|[A-Z]:\\"
_FILE = (
    r"[\w./ -]+\.(?:pem|key|crt|pub|p8|p12|pfx|jks|json|ya?ml|txt|csv|pdf|png|jpe?g|zip|gz|html|md|py|js)"
    r"(?:$|:)|id_(?:rsa|ecdsa|ed25519)$"
)
# `8+`, `12-character` and `SHA-256` describe a secret.
_DESCRIPTION = (
    r"(?i)(?:\d{1,3}\+|\d{1,3}-\d{1,2}|\d+\+?-?(?:char|digit|bit|byte|word|letter|min|hour|day|factor)[a-z]*"
    r"|(?:sha|bcrypt|aes|utf|base|argon|pbkdf|rsa|oauth|wpa|pkcs|tls)-?\d+(?:id?|d)?(?:-[a-z]+|(?-i:[A-Z][a-z]+))*"
    r"|v\d\d?|[hre]s(?:256|384|512)|ed25519|md5|1password|2fa)$"
)
# A date, a version or an address is a password only after a plain label.
_DETAIL = r"\d{4}-\d\d-\d\d|[Vv]-?\d+[a-z-]*$|[a-z][a-z.]*@[a-z-]+\.(?:com|org|net|io)$"
# `ERC-20`, `#f8f8f2` and `0x0800` could be passwords, but no issuer makes tokens like them.
_CONSTANT = r"(?:[A-Z]{2,6}-?[Vv]?\d{1,4}[A-Za-z]?|#[0-9A-Fa-f]{3,8}|0x[0-9A-Fa-f]{1,16})$"
_CODE_LIKE = r".*[\s\\]|\$[A-Za-z]+=|(?!(?>.*?\d[A-Za-z]){3})(?:.*[(){}\[\]<>]|\d\*)"
_TOKEN_CHARACTERS = r"(?:base64:)?[\w.~+/%-]+=*$"
_WORD = r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])"
_UNPRONOUNCEABLE = r"(?i)[^aeiouy]+$|.*(?:[^aeiouy]{5}|q[^ul]|[^aeiouyb]j|j[^aeious]|[^aeiouynt][xz])"

_CODE_WORD = (
    r"(?i:self|this|env|conf|opt|args|param|setting|req|res|data"
    r"|pass|pw|key|token|secret|auth|cred|buf|str|byte|type)"
)
# `&[u8]`, `*const`, `[]byte`, `(bool`, `$db->`, `@password`, `s:name`, `qr/`, and the rest of `==` or `::`.
_CODE_START = (
    r"[&*]+(?:\[|'|(?:mut|const|str|char|dyn|string)\b|[a-z_.]+$|[A-Z][a-z]+(?:[A-Z][a-z]+)*(?:<|$))"
    r"|\[\](?:byte|string)|\[(?:u8|\d+\]byte)|\([a-z_.]+(?:[A-Z][a-z]+)*(?:[:.]|$)|\\[&$@]|\(['\"]"
    r"|\$\w+(?:->|::|\[['\"$]|\{)|\$[a-z]+(?:[A-Z][a-z]+)+$|@[a-z_]+$|[abglsw]:\w+(?:\.\w+)*$|q[qrw]?[{(/]|/\^"
    r"|=[=`'\"]|=+[a-z_.]*$|:\w+|![01a-z.]+$|0x(?:[0-9A-F]{1,4}|0[0-9A-F]{4,7})$|\d+<<\d"
    r"|[CL]\{[A-Za-z.]+\}|Buffer$|\(b[\"']"
)
# `DB_PASSWORD`, `self.password`, `std::string`, `Vec<u8>`, and type names such as `SecretStr`.
_IDENTIFIER = (
    rf"(?=.*(?:{_CODE_WORD}|_))(?![A-Z][a-z]+\.[A-Za-z]+\d+$)[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$"
    r"|[A-Z]+(?:_[A-Z]+)+$|[A-Z]+(?:_[A-Z]+\d*){2,}(?:_\d+)?$|_[A-Za-z_]+$|[a-z]+(?:::\w+)+|[a-z-]+\{[a-z-]+:"
    r"|[A-Za-z:.]{3,}<(?:[A-Z][a-z]{2}|[A-Z]+\b(?![-.@#$%^&])|[{&\[(']|[uif]\d|[a-z]{3,}[>,])"
    r"|(?:[A-Z]{1,5}[a-z]+\d*)+(?:Str|String|Types?|Bytes|Buffer|Token|Auth|Key|Credentials?|Field|Mgr|Generator|Provider)$"
)
# `get_password()` and `row[0]`: a callee that reads as a word, and arguments without a password's symbols.
_CALL = (
    r"[(\[{*&]?(?:_?[a-z]{1,3}|(?=[\w.:>-]*(?:[a-z]{4}|[a-z][._][a-z]|[a-z][A-Z][a-z]{2}))[A-Za-z_](?:[\w.:>-]|\$\d\b)*!?"
    r"|[A-Z][a-z](?=\([a-z],)|[a-z]+\.[A-Z][a-z]+|[A-Z]+(?:_[A-Z]+)+|Some|List|Set|Map|N?(?:VAR)?CHAR2?)"
    r"[(\[](?:[\w.()\[\],=:*&$>-]*(?:[\"'{]|[,)\]](?![\w!@#$%^&+])|\s[|+*-]\s)|[a-z_.]* or |\s|$)"
)
# `Summer(2024)` and `Blue[42]` are shaped like calls, but a call's word is a type or its number is small.
_WORD_WITH_BRACKETS = (
    r"(?!(?i:str|(?:n?var)?char|text|bytes?|some|option|secret|column|field|list|array|buffer|mapped|union"
    r"|annotated|callable|type|tuple|dict|set|sequence|literal|final|box|rand|gen|read|get))"
    r"(?:[A-Z][a-z]+(?:[A-Z][a-z]+)?[(\[](?:\d\w*|[A-Z][a-z]+\d*(?=\)))|[a-z]+[(\[]\d{4,})[)\]]\d*[!?]*$"
    r"|\w+[(\[]\w+[)\]]\w+[!?]*$"
)
_VARIABLE = (
    r"(?:[a-z_]*_)?(?:passw(?:or)?d|passphrase|pwd?|token|key|credentials)$|[a-z]+_secret$"
    r"|[a-z]+(?:[A-Z][a-z]+)+$"
)
_PASSWORD_WORD = "|".join(("password", *PASSWORD_WORDS))
# "Enter your password"
_LABEL = (
    rf"(?i)(?=[^\d@#$^&+=]+$|(?:\S+ ){{4}})(?:.*[ _])?"
    rf"(?:{_PASSWORD_WORD}|(?:api|access|refresh|client)[ _](?:key|token|secret))\b(?!-)"
)
_UNLIKE_A_WORD = r"(?=.{4})(?:.*[\d@#$%^&+=]|.*\w[!*(\[{]\w|(?:.*?[a-z][A-Z]){2})"
_ORDINARY_WORDS = """
a an the it i you we they this that there what which how if when is are was not no yes ok on off and or to
for in of at as see use set ask must should can cannot can't don't it's i'm please same any one only just
also well required optional missing empty blank unset hidden invalid incorrect wrong expired changed
unchanged reset unknown forgotten help enter minimum str string bytes int bool boolean number text object
dict list bytearray varchar value data new await lambda function self input default name auth key
with from your be enabled disabled basic plain oauth none todo tbd n/a below above attached encrypted hashed
added removed updated rotated fixed deprecated option options flag argument command
"""
ORDINARY = frozenset(_ORDINARY_WORDS.split())
_NOUN = r"[A-Za-z]{6,}$|[A-Za-z]{4,}(?:-[A-Za-z]{4,}){2,}$|[A-Za-z]+(?:[_.][A-Za-z]|-[A-Z][a-z])"
# What is said of a password, beyond the words that their ending gives away.
_ADJECTIVE = (
    r"(?i)(?:.*(?:ed|ing|ly|ble|ive|al|ous|ful|less|[ae]nt|ic|[ao]ry|ate|ile|en|own|est|where|thing|text)"
    r"|(?:strong|long|short|weak|simpl|easi|hard|saf|bett|old|new|secur|insecur)e?r?|secret|correct|complex|unique"
    r"|random|garbage|perfect|stupid|lengthy|tricky|unsafe|enough|inside|online|offline|public|common|obscure"
    r"|overdue|needed|mismatch|problem|history|lowercase|uppercase|standard|intact|absurd|awesome|rubbish)$"
)


def matches(pattern: str, text: str) -> bool:
    return compiled(pattern).match(text[:JUDGED_LENGTH]) is not None


def is_placeholder(value: str) -> bool:
    return matches(_PLACEHOLDER, value)


def is_secret(level: Secrecy, value: str) -> bool:
    """Whether a literal value is a secret, given how much its name says."""
    if level is Secrecy.NONE or is_placeholder(value) or matches(_PATH, value):
        return False
    if level is not Secrecy.PASSWORD and matches(_FILE, value):
        return False
    if level >= Secrecy.CERTAIN:
        return True
    if level is Secrecy.POSSIBLE:
        return is_random(value) and not matches(r"[a-z_-]{3,}/", value)
    if matches(_CODE_LIKE, value) or matches(_CONSTANT, value):
        return False
    return is_random(value) or (is_like_password(value) and not matches(r"(?:[A-Za-z]+\d?[_.:/-]){2}", value))


def is_random(value: str) -> bool:
    """Whether a machine made it: long, of a token's characters, and not mostly words."""
    value = value[:JUDGED_LENGTH]
    if len(value) < 16 or not matches(_TOKEN_CHARACTERS, value) or not matches(r".*[A-Za-z]", value):
        return False
    if matches(r"(?:0x)?[0-9a-fA-F-]+$|(?:[A-Za-z]++\d++){3}[A-Za-z\d]*$", value):
        return True
    if matches(r"[A-Z]{2,}(?:_[A-Z]+\d*){2,}(?:_\d+)?$|[a-z\d]{1,9}(?:_[a-z\d]{1,9}){3,}$", value):
        return False
    if matches(r"[a-z._/-]+$", value) and matches(r".*[._/-]", value):
        return False
    words = (word for word in compiled(_WORD).findall(value) if not matches(_UNPRONOUNCEABLE, word))
    in_words = sum(map(len, words))
    letters = sum(map(str.isalpha, value))
    # Digits strewn among the letters are a sign of chance too.
    return in_words < letters * (0.85 if matches(r"(?:\D*\d+[A-Za-z]){2}", value) else 0.7)


def is_like_password(value: str) -> bool:
    """Letters with a digit or a symbol, as people choose them."""
    is_mixed = matches(r"(?=.{6})(?=.*[^\W\d])(?:.*\d|.*\w[@#$%&!*]+\w)", value)
    return is_mixed and not (is_description(value) or matches(_DETAIL, value))


def is_unlike_a_word(value: str) -> bool:
    return matches(_UNLIKE_A_WORD, value) or is_random(value)


def is_noun_like(word: str) -> bool:
    is_adjective = word.isalpha() and matches(_ADJECTIVE, word)
    return matches(_NOUN, word) and word.lower() not in ORDINARY and not is_adjective


def is_description(value: str) -> bool:
    return matches(_DESCRIPTION, value)


def is_label(name: str, value: str) -> bool:
    """Whether a quoted value names a secret: "Enter your password", or `API_KEY = "x-api-key"`."""
    words = words_of(value).removeprefix("x_")
    return (
        matches(_LABEL, value)
        or matches(
            r"(?:string|str|text|required|optional|function|object|boolean|always|never|define)\??$"
            r"|\{[a-z_]+\(|[A-Z\d -]+ KEY-*$|.* .*%(?:\(\w+\))?s",
            value,
        )
        or (value.isupper() and value == name.rpartition("_")[2] != name)
        or ("_" in words and set(words.split("_")) <= {"password", *words_of(name).split("_")})
        or (matches(r"[A-Z]+(?:_[A-Z]+)+$", value) and secrecy(value) is not Secrecy.NONE)
    )


def is_code(value: str, source: str) -> bool:
    """Whether a value without quotes is an expression or a type. `source` goes on past the value's end."""
    if matches(_WORD_WITH_BRACKETS, value):
        return False
    if matches(_CODE_START, value) or matches(_CALL, source):
        return not matches(r".{20}", value) or not is_random(value.lstrip("=:"))
    return matches(_IDENTIFIER, value) and not (is_random(value) and matches(r"(?:\D++\d++){3}", value))


def is_variable(word: str) -> bool:
    """Such as `new_password` or `newPassword`, but not `mysecretpassword`."""
    return matches(_VARIABLE, word) and secrecy(word) is not Secrecy.NONE


def has_code_word(value: str) -> bool:
    return matches(f".*{_CODE_WORD}", value)
