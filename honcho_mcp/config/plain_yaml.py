"""YAML whose scalars stay text, so that a workspace called `no` or `007` keeps its name. Import it lazily."""

from collections.abc import Sequence
from typing import Any

from ruamel import yaml
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.resolver import VersionedResolver

from honcho_mcp.config.errors import ConfigError

_MAX_ALIASES = 10
_MAX_DEPTH = 20


class _TextResolver(VersionedResolver):
    def add_version_implicit_resolver(self, version: Any, tag: str, regexp: Any, first: Any) -> None:
        if tag.endswith((":null", ":merge")):
            super().add_version_implicit_resolver(version, tag, regexp, first)


class _LastKeyWins(SafeConstructor):
    def check_mapping_key(self, *_: Any, **__: Any) -> bool:
        return True


def _loader() -> yaml.YAML:
    loader = yaml.YAML(typ="safe", pure=True)
    loader.Resolver, loader.Constructor = _TextResolver, _LastKeyWins
    loader.composer.warn_double_anchors = False
    return loader


def _refuse_bombs(text: str, source: object) -> None:
    aliases = depth = 0
    for event in _loader().parse(text):
        aliases += isinstance(event, yaml.AliasEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if aliases > _MAX_ALIASES or depth > _MAX_DEPTH:
            problem = f"the limit is {_MAX_ALIASES} aliases and {_MAX_DEPTH} levels of nesting"
            raise ConfigError(f"{source}, line {event.start_mark.line + 1}: {problem}.")


def parse(text: str, source: object) -> Any:
    try:
        _refuse_bombs(text, source)
        data = _loader().load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark
        line, stray = (mark.line + 1, text[mark.index : mark.index + 1]) if mark else (1, "")
        problem = error.problem or "this is not valid YAML"
        # The library's own words for a bad alias or tag quote the value, which could be a key.
        if stray in ("*", "!", "&"):
            problem = "a value that starts with * or ! needs quotes"
        elif stray == "\t":
            problem = "YAML needs spaces here, not a tab"
        elif ":\xa0" in text:
            line = text.count("\n", 0, text.index(":\xa0")) + 1
            problem = "a no-break space follows the colon; type an ordinary one"
        raise ConfigError(f"{source}, line {line}: {problem}.") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(f"{source}, line {line}: remove the control character.") from None
    except (ValueError, LookupError, AttributeError, TypeError, AssertionError):
        raise ConfigError(f"{source}: a value does not fit its !! tag. Remove the tag.") from None
    return {} if data is None else data


def nodes(text: str) -> Any:
    """The tree of what `parse` has accepted, with each node's place in `text`."""
    return _loader().compose(text)


def line_of(text: str, path: Sequence[str]) -> int:
    node, line = nodes(text), 1
    for name in path:
        members = node.value if isinstance(node, yaml.MappingNode) else []
        for key, value in members:
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line
