"""Changes our block of the shared config file, and no byte outside it."""

import copy
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from honcho_mcp.config import jsonc, values
from honcho_mcp.config.documents import Document, Location, is_yaml, read_document
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import shared_lock, write_atomic
from honcho_mcp.config.layers import block_location, find_spellings, host_blocks, read_root, read_section
from honcho_mcp.config.options import BY_KEY, Option, as_json, checked, find_option
from honcho_mcp.config.paths import config_file, variable
from honcho_mcp.config.settings import CLOUD_URL

_NEWEST_VERSION = 2


def save_settings(changes: Mapping[str, object | None]) -> None:
    """Save these in our block; None removes one. A new `baseUrl` drops the old server's credentials."""
    wanted: dict[str, object] = {}
    for key, value in changes.items():
        option = find_option(key)
        wanted[option.key] = None if value is None else as_json(checked(option, value))
    with editing_block() as block:
        if "baseUrl" in wanted and _moves_server(wanted["baseUrl"]):
            wanted = {"apiKey": None, "oauth": None} | wanted
        for key, value in wanted.items():
            _assign(block, BY_KEY[key], value)


@contextmanager
def editing_block() -> Iterator[dict[str, Any]]:
    """Our block as the file has it, under the lock. Changes are saved unless the body raises."""
    path = config_file()
    with ExitStack() as stack:
        with _explaining(path):
            stack.enter_context(shared_lock(path))
        document = _read_writable(path)
        before = document.at(block_location(document))
        block = copy.deepcopy(before)
        yield block
        if not _same(block, before):
            # An editor takes no lock, and the body may have taken a while.
            document = _read_writable(path)
            location = block_location(document)
            if not document.at(location) and _version(document) == _NEWEST_VERSION:
                block = {"schemaVersion": _NEWEST_VERSION} | block
            text = _apply(document.text, location, before, block)
            with _explaining(path):
                write_atomic(path, text.encode())


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{path} cannot be changed: {error.strerror}.") from None


def _version(document: Document) -> float:
    sections = [*map(document.at, document.roots()), *host_blocks(document).values()]
    try:
        return max(float(section.get("schemaVersion") or 0) for section in sections)
    except (TypeError, ValueError, OverflowError):
        return float("inf")


def _read_writable(path: Path) -> Document:
    document = read_document(path)
    if is_yaml(path):
        raise ConfigError(f"{path} is YAML, which honcho-mcp does not write. Edit it yourself.")
    if _version(document) > _NEWEST_VERSION:
        advice = "Upgrade honcho-mcp, or edit the file yourself."
        raise ConfigError(f"{path} has a newer schemaVersion than this honcho-mcp can write. {advice}")
    return document


def _moves_server(url: object) -> bool:
    document, only_url = read_document(config_file()), [BY_KEY["baseUrl"]]
    try:
        ours = read_section(document, block_location(document), variable, only_url).get("baseUrl")
        inherited = read_root(document, variable, only_url).get("baseUrl", CLOUD_URL)
    except ConfigError:
        return True
    return bool((ours or inherited) != (url or inherited))


def _assign(block: dict[str, Any], option: Option, value: object) -> None:
    found = list(find_spellings(block, option))
    with suppress(ValueError):
        # The same value is left as it is written, which may be as `${VAR}`.
        saved = [as_json(option.parse(values.expand(written, variable))) for _, written in found]
        if value is not None and saved == [value]:
            return
    home = tuple(option.key.split("."))
    for location, _ in found:
        if value is None or location != home:
            parent = block[location[0]] if len(location) > 1 else block
            del parent[location[-1]]
            if not parent and parent is not block:
                del block[location[0]]
    if value is None:
        return
    if len(home) > 1 and not isinstance(block.get(home[0]), dict):
        block[home[0]] = {}
    (block[home[0]] if len(home) > 1 else block)[home[-1]] = value


def _same(one: object, other: object) -> bool:
    # To Python, True == 1.
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _apply(text: str, location: Location, before: dict[str, Any], after: dict[str, Any]) -> str:
    """Edit member by member, so that the comments between them stay."""
    for name in before.keys() - after.keys():
        text = jsonc.remove_value(text, (*location, name))
    for name, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(name), dict):
            text = _apply(text, (*location, name), before[name], value)
        elif name not in before or not _same(before[name], value):
            text = jsonc.set_value(text, (*location, name), value)
    return text
