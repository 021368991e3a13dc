"""How much a name, such as a variable's or a label, says about the value that goes with it."""

import functools
import re
from enum import IntEnum

# "Password" in other languages, in lower case.
PASSWORD_WORDS = (
    *("passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "hasło", "lösenord"),
    *("salasana", "şifre", "mật khẩu", "пароль", "密码", "密碼", "パスワード", "비밀번호"),
)
# "API key" and "token".
KEY_WORDS = ("api-schlüssel", "clave de api", "clé api", "chave de api", "токен", "密钥", "令牌", "apiキー")

_JUDGED_LENGTH = 120


class Secrecy(IntEnum):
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
    return _secrecy(name[-_JUDGED_LENGTH:])


@functools.lru_cache(maxsize=512)
def _secrecy(name: str) -> Secrecy:
    words = re.sub(_SUFFIX, "", words_of(name))
    return next((level for level, ending in _ENDINGS.items() if re.search(ending, words)), Secrecy.NONE)
