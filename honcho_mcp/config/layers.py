"""What each source says, the shared file in its three generations among them, and how they combine."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from honcho_mcp.config import values
from honcho_mcp.config.documents import Document, Location
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.options import BY_KEY, OPTIONS, Option, fold
from honcho_mcp.config.paths import comparable
from honcho_mcp.config.settings import CLOUD_URL, Settings

Lookup = Callable[[str], str | None]
ErrorAt = Callable[[Location, str], ConfigError]

HOST = "honcho-mcp"
SWITCHES = ("enabled", "saveMessages")
# No source can undo what another says about these.
_ADDED_UP = ("redactPatterns", "disabledProjects", "unrecordedProjects")
RESTRICTIONS = (*SWITCHES, *_ADDED_UP)


# Refresh tokens rotate, so using another program's grant would sign that program out.
_WITHOUT_OAUTH = [option for option in OPTIONS if option.key != "oauth"]


@dataclass(frozen=True)
class Layer:
    source: str
    # Parsed, by canonical key. An `apiKey` of None is one whose `${VAR}` is not set.
    values: Mapping[str, Any] = field(repr=False)
    # The server that this layer's credentials were saved for. None: whichever the layers below name.
    saved_for: str | None = None
    # Read by other Honcho tools too, so its `peerName` is theirs.
    shared: bool = False
    # For a `directories` entry: its folder, as `comparable` spells it.
    folder: str = ""


def find_spellings(raw: Mapping[str, Any], option: Option) -> Iterator[tuple[Location, Any]]:
    """Each place where `raw` sets `option`, nested or dotted and in any case, best spelling first."""
    folded = [(fold(name), name) for name in raw]
    for spelling in (option.key, *option.aliases):
        whole = fold(spelling)
        outer, dot, inner = whole.partition(".")
        for candidate, name in folded:
            value = raw[name]
            if candidate == whole and not (spelling == "endpoint" and isinstance(value, Mapping)):
                yield (name,), value
            elif dot and candidate == outer and isinstance(value, Mapping):
                yield from (((name, child), value[child]) for child in value if fold(child) == inner)


def read_values(
    raw: Mapping[str, Any], error: ErrorAt, lookup: Lookup | None = None, options: Sequence[Option] = OPTIONS
) -> dict[str, Any]:
    """The settings in `raw`, parsed. `${VAR}` is expanded only if `lookup` is given."""
    for name, value in raw.items():
        if fold(name) == "messageupload" and not (values.is_blank(value) or isinstance(value, Mapping)):
            raise error((name,), "must be an object, in { and }")
    parsed: dict[str, Any] = {}
    for option in options if raw else ():
        # "production" is only what plugins write when given no URL, so any URL beside it wins.
        for location, value in sorted(find_spellings(raw, option), key=lambda hit: hit[1] == "production"):
            try:
                if lookup and option.key == "sessions" and isinstance(value, Mapping):
                    value = {values.expand(k, lookup): values.expand(v, lookup) for k, v in value.items()}
                elif lookup:
                    value = values.expand(value, lookup)
                if not values.is_blank(value):
                    parsed[option.key] = option.parse(value)
                    break
            except ValueError as problem:
                # Hosts often start us without the user's shell variables. That means "not signed in".
                if option.key != "apiKey" or not isinstance(problem, values.UnsetVariableError):
                    raise error(location, str(problem)) from None
                parsed[option.key] = None
    return parsed


def first_url(layers: Sequence[Layer]) -> str:
    return next((layer.values["baseUrl"] for layer in layers if "baseUrl" in layer.values), CLOUD_URL)


def _usable(layers: Sequence[Layer]) -> Iterator[tuple[Layer, str, Any]]:
    """Every value, best first, less the credentials that are for another server or outranked."""
    url = first_url(layers)
    signed_in = False
    for index, layer in enumerate(layers):
        same_server = url == (layer.saved_for or first_url(layers[index:]))
        for key, value in layer.values.items():
            if key not in ("apiKey", "oauth") or (same_server and not signed_in):
                yield layer, key, value
        signed_in |= same_server and bool(layer.values.get("oauth"))


def combine(layers: Sequence[Layer], project: str | None = None) -> Settings:
    """The settings that `layers`, highest first, give for the folder `project` (see `comparable`)."""
    fields: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for layer, key, value in _usable(layers):
        name = "shared_peer_name" if key == "peerName" and layer.shared else BY_KEY[key].field
        if key == "sessions":
            value = next((value[path] for path in value if project and comparable(path) == project), None)
            if value is None:
                continue
        if name not in fields:
            fields[name] = value
            sources.setdefault(key, layer.source)
        elif key in SWITCHES and fields[name] and not value:
            fields[name], sources[key] = False, layer.source
        elif key in _ADDED_UP and value:
            fields[name] = tuple(dict.fromkeys(fields[name] + value))
            sources[key] += f" and {layer.source}"
    if "api_key" in fields and fields["api_key"] is None and "mode" not in fields:
        fields["mode"], sources["mode"] = "honcho", sources["apiKey"]
    return Settings(**fields, sources=sources)


def block_location(document: Document) -> Location:
    """Where our block is, or else belongs."""
    places = [(*root, "hosts") for root in document.roots()]
    place = next((place for place in places if HOST in document.at(place)), places[-1])
    return (*place, HOST)


def host_blocks(document: Document) -> dict[str, dict[str, Any]]:
    hosts = [document.at((*root, "hosts")) for root in document.roots()]
    return {host: block for table in hosts for host, block in table.items() if isinstance(block, dict)}


def read_section(
    document: Document, section: Location, lookup: Lookup | None, options: Sequence[Option]
) -> dict[str, Any]:
    def error(location: Location, problem: str) -> ConfigError:
        return document.error((*section, *location), problem)

    return read_values(document.at(section), error, lookup, options)


def read_root(document: Document, lookup: Lookup | None, options: Sequence[Option]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for root in reversed(document.roots()):
        merged |= read_section(document, root, lookup, options)
    return merged


def peer_names(document: Document, lookup: Lookup) -> dict[str, str]:
    """What each other host's block calls the user."""
    names = {}
    for host, block in host_blocks(document).items():
        if host != HOST:
            with suppress(ValueError):
                names[f"hosts.{host}"] = values.name(values.expand(block.get("peerName"), lookup))
    return names


def _borrowed_peer(document: Document, lookup: Lookup) -> list[Layer]:
    """The name that other hosts' blocks give the user. If they disagree, we do not guess."""
    names = peer_names(document, lookup)
    if len(set(names.values())) != 1:
        return []
    where, peer = next(iter(names.items()))
    return [Layer(f"{document.path} ({where})", {"peerName": peer}, shared=True)]


def _directories(document: Document, section: Location, lookup: Lookup, below: list[Layer]) -> list[Layer]:
    found = []
    for written in document.at((*section, "directories")):
        location = (*section, "directories", written)
        try:
            # "~/work/**" means what "~/work" does.
            path = re.sub(r"(?<=[/\\])\*+$", "", values.name(values.expand(written, lookup)))
        except ValueError as problem:
            raise document.error(location, str(problem)) from None
        if "*" in path or not (path.startswith(("~", "/")) or PureWindowsPath(path).is_absolute()):
            raise document.error(location, "must be a folder's full path, or start with ~, without wildcards")
        parsed = read_section(document, location, lookup, _WITHOUT_OAUTH)
        saved_for = parsed.get("baseUrl") or first_url(below)
        found.append(
            Layer(f"{document.path} (directories.{written})", parsed, saved_for, folder=comparable(path))
        )
    return found


def read_layers(
    document: Document, lookup: Lookup, *, below: Sequence[Layer] = (), shared: bool = True
) -> tuple[list[Layer], list[Layer]]:
    """The file's layers, highest first and followed by `below`, and its `directories` entries."""
    location = block_location(document)
    block = read_section(document, location, lookup, OPTIONS if shared else _WITHOUT_OAUTH)
    layers = [
        Layer(f"{document.path} (hosts.{HOST})", block),
        Layer(str(document.path), read_root(document, lookup, _WITHOUT_OAUTH), shared=shared),
        *below,
        *_borrowed_peer(document, lookup),
    ]
    directories = _directories(document, location, lookup, layers)
    for root in document.roots():
        directories += _directories(document, root, lookup, layers[1:])
    return layers, directories
