"""Parsers for settings. Each raises ValueError with the end of a sentence that never quotes the value."""

import ipaddress
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from honcho_mcp.config.limits import NAME_CHARACTERS
from honcho_mcp.config.settings import CLOUD_URL

Parser = Callable[[object], Any]

_NAMED_SERVERS = {"production": CLOUD_URL, "local": "http://localhost:8000"}
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_MAX_SECONDS = 86_400


class UnsetVariableError(ValueError):
    pass


class Expanded(str):
    """Text that came out of `${VAR}`, and how the file spells it."""

    written: str


def expand(value: Any, lookup: Callable[[str], str | None] = os.environ.get) -> Any:
    """`value` with each `${VAR}` or `${VAR:-default}` in its text, or its items' text, filled in."""

    def fill(reference: re.Match[str]) -> str:
        found = lookup(reference[1]) or reference[2]
        if found is None:
            raise UnsetVariableError(f"uses the environment variable {reference[1]}, which is not set")
        return found

    def expand_text(item: object) -> object:
        if not isinstance(item, str) or not _REFERENCE.search(item):
            return item
        expanded = Expanded(_REFERENCE.sub(fill, item))
        expanded.written = item
        return expanded

    return [expand_text(item) for item in value] if isinstance(value, list) else expand_text(value)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def switch(value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | int) else ""
    if word in ("true", "yes", "on", "1"):
        return True
    if word in ("false", "no", "off", "0"):
        return False
    raise ValueError("must be true or false")


def name(value: object) -> str:
    text = str(value).strip() if isinstance(value, str | int) and not isinstance(value, bool) else ""
    if not text or len(text) > NAME_CHARACTERS or re.search("[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise ValueError(f"must be one line of text, of at most {NAME_CHARACTERS:,} characters")
    return text


def model_name(value: object) -> str:
    text = name(value)
    on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?", text, re.ASCII)
    if not (on_hub or text.startswith("~") or Path(text).is_absolute()):
        raise ValueError("must be a model's owner/name on Hugging Face, or a folder's full path")
    return text


def one_of(*choices: str) -> Parser:
    def parse(value: object) -> str:
        word = re.sub("[ _]", "-", value.strip().lower()) if isinstance(value, str) else ""
        if word not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return word

    return parse


def _number(value: object) -> float:
    """NaN, which is in no range, for anything that is not a number."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            return float(value)
    return float("nan")


def whole_number(lowest: int, highest: int) -> Parser:
    def parse(value: object) -> int:
        number = _number(value)
        if not (lowest <= number <= highest and number.is_integer()):
            raise ValueError(f"must be a whole number from {lowest} to {highest}")
        return int(number)

    return parse


def cap(value: object) -> int | None:
    """A maximum, where 0 means none."""
    return whole_number(0, 10**9)(value) or None


def seconds(*, allow_zero: bool = False) -> Parser:
    def parse(value: object) -> float:
        number = _number(value)
        if not 0 <= number <= _MAX_SECONDS or (number == 0 and not allow_zero):
            lowest = "from 0" if allow_zero else "above 0 and up"
            raise ValueError(f"must be a number of seconds {lowest} to {_MAX_SECONDS}, such as 2.5")
        return number

    return parse


def _items(value: object) -> list[Any]:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if not is_blank(item)]


def names(value: object) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(map(name, _items(value))))
    except ValueError:
        raise ValueError("must be a list of names") from None


def patterns(value: object) -> tuple[str, ...]:
    items = _items(value)
    for number, item in enumerate(items, 1):
        if not isinstance(item, str) or not _compiles(item):
            kind = "RE2 regular expressions (no look-around or back-references)"
            raise ValueError(f"must be a list of {kind}, and number {number} is not one")
    return tuple(dict.fromkeys(items))


def _compiles(pattern: str) -> bool:
    import re2

    options = re2.Options()
    options.log_errors = False  # RE2 would print the pattern, which may spell out a secret.
    try:
        re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        return False
    return True


def time_zone(value: object) -> str:
    import zoneinfo

    wanted = name(value).replace(" ", "_")
    with suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(wanted).key
    for known in zoneinfo.available_timezones():
        if known.lower() == wanted.lower():
            return known
    raise ValueError("must be an IANA time zone, such as Europe/Lisbon or UTC")


def url(value: object) -> str:
    """One spelling per server, since a key is bound to its server by comparing these."""
    text = value.strip() if isinstance(value, str) else ""
    if text.lower() in _NAMED_SERVERS:
        return _NAMED_SERVERS[text.lower()]
    with suppress(ValueError):
        parts = urlsplit(text)
        default_port = {"http": 80, "https": 443}.get(parts.scheme)
        if default_port and parts.hostname and text.isprintable() and not re.search(r"[ ?#\\]", text):
            userinfo, at, host = parts.netloc.rpartition("@")
            if parts.port == default_port:
                host = host.rpartition(":")[0]
            path = parts.path.rstrip("/").removesuffix("/v3").rstrip("/")
            return f"{parts.scheme}://{userinfo}{at}{host.lower()}{path}"
    raise ValueError("must be a URL that starts with https:// or http:// and has no query")


def without_userinfo(url: str) -> str:
    """For showing: the user name goes with the password, since either may be a token."""
    return re.sub("//[^/]*@", "//", url, count=1)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def key(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch("[!-~]+", value.strip()):
        raise ValueError("must be the key alone, without spaces or special characters")
    return value.strip()


def table(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("must be an object, in { and }")
    return dict(value)


def session_names(value: object) -> dict[str, str]:
    try:
        return {name(path): name(session) for path, session in table(value).items() if not is_blank(session)}
    except ValueError:
        raise ValueError('must map folders to session names, as in {"~/code/shop": "shop"}') from None
